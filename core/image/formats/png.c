// PNG decoding. libspng reads the header, and the pixels of the files that png_rows.h does not support.
#include "image/formats/png_rows.h"

#include <spng.h>

// Text chunks and color profiles are compressed, so their decompressed size needs a limit.
constexpr size_t MAX_METADATA_SIZE = 64 << 20;

static bool check_png_status(const Decoder *decoder, int status) {
    if (status == SPNG_EMEM)
        return decoder_set_memory_error(decoder);
    return status == SPNG_OK || decoder_set_data_error(decoder, "%s", spng_strerror(status));
}

static bool decode_rows_with_spng(const Decoder *decoder, spng_ctx *context) {
    const int flags = SPNG_DECODE_TRNS | SPNG_DECODE_PROGRESSIVE;
    if (!check_png_status(decoder, spng_decode_image(context, nullptr, 0, SPNG_FMT_RGBA8, flags)))
        return false;
    for (int y = 0; y < decoder_get_row_range(decoder).end; y++) {
        const int status =
            spng_decode_row(context, decoder_get_row(decoder, y), 4 * (size_t)decoder->image->width);
        if ((status != SPNG_EOI && !check_png_status(decoder, status)) || !decoder_emit_row(decoder, y))
            return false;
    }
    return true;
}

static bool decode_pixels(const Decoder *decoder, spng_ctx *context, struct spng_ihdr header) {
    const int transparency_status = spng_get_trns(context, &(struct spng_trns){});
    if (transparency_status != SPNG_ECHUNKAVAIL && !check_png_status(decoder, transparency_status))
        return false;
    const bool has_transparency_chunk = transparency_status == SPNG_OK;
    const bool has_alpha_channel = header.color_type & 4;
    Image *image = decoder->image;
    image->has_alpha = has_alpha_channel || has_transparency_chunk;
    if (decoder->traits)
        *decoder->traits = (DecodeTraits){.is_deferrable = true,
                                          .is_streamable = header.interlace_method == SPNG_INTERLACE_NONE,
                                          .has_invalid_structure = !png_has_valid_chunks(decoder->bytes)};
    if (!decoder_allocate_pixels(decoder, header.width, header.height))
        return false;
    if (header.interlace_method != SPNG_INTERLACE_NONE)
        return check_png_status(decoder,
                                spng_decode_image(context, image->pixels, image_get_byte_count(image),
                                                  SPNG_FMT_RGBA8, SPNG_DECODE_TRNS));
    if (has_transparency_chunk || header.bit_depth < 8 || header.color_type == SPNG_COLOR_TYPE_INDEXED)
        return decode_rows_with_spng(decoder, context);
    return png_decode_rows(decoder, (header.color_type & 2 ? 3 : 1) + has_alpha_channel,
                           header.bit_depth / 8);
}

bool decode_png(const Decoder *decoder) {
    spng_ctx *context = spng_ctx_new(0);
    struct spng_ihdr header = {};
    const bool has_succeeded =
        check_png_status(decoder, context ? SPNG_OK : SPNG_EMEM) &&
        check_png_status(decoder, spng_set_chunk_limits(context, MAX_METADATA_SIZE, MAX_METADATA_SIZE)) &&
        check_png_status(decoder, spng_set_png_buffer(context, decoder->bytes.data, decoder->bytes.size)) &&
        check_png_status(decoder, spng_get_ihdr(context, &header)) &&
        image_check_size(header.width, header.height, decoder->location, decoder->error) &&
        decode_pixels(decoder, context, header);
    spng_ctx_free(context);
    return has_succeeded;
}
