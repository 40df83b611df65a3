// KTX 2.0 decoding: decompresses and decodes each mip level, then applies the swizzle and the orientation.
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/ktx2/block.h"
#include "image/ktx2/etc1s.h"
#include "image/ktx2/header.h"
#include "image/ktx2/uastc.h"

#include <libdeflate.h>
#include <zstd.h>

#define ZSTD_FUNCTIONS(X) X(ZSTD_decompress) X(ZSTD_isError) X(ZSTD_getErrorName)

static const SharedLibrary ZSTD_LIBRARY = {
    ZSTD_SONAME, "KTX2 images with Zstandard",
    (const char *const[]){ZSTD_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

static bool decompress_zstandard(const Decoder *decoder, Bytes compressed_bytes, uint8_t *output,
                                 size_t *output_size) {
    struct {
        ZSTD_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } zstd;
    if (!shared_library_load(&ZSTD_LIBRARY, &zstd, decoder->location, decoder->error))
        return false;
    *output_size = zstd.ZSTD_decompress(output, *output_size, compressed_bytes.data, compressed_bytes.size);
    return !zstd.ZSTD_isError(*output_size) ||
           decoder_set_data_error(decoder, "Zstandard: %s", zstd.ZSTD_getErrorName(*output_size));
}

static bool decompress_zlib(const Decoder *decoder, Bytes compressed_bytes, uint8_t *output,
                            size_t *output_size) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return decoder_set_memory_error(decoder);
    const enum libdeflate_result status = libdeflate_zlib_decompress(
        decompressor, compressed_bytes.data, compressed_bytes.size, output, *output_size, output_size);
    libdeflate_free_decompressor(decompressor);
    return status == LIBDEFLATE_SUCCESS ||
           decoder_set_data_error(decoder, "invalid zlib data, libdeflate status %d", (int)status);
}

// Replaces `level_bytes` by its decompressed content, which is written to `buffer`.
static bool decompress_level(const Decoder *decoder, Ktx2Supercompression scheme, uint8_t *buffer,
                             size_t capacity, Bytes *level_bytes) {
    const Bytes compressed_bytes = *level_bytes;
    *level_bytes = (Bytes){buffer, capacity};
    return scheme == KTX2_SUPERCOMPRESSION_ZLIB
               ? decompress_zlib(decoder, compressed_bytes, buffer, &level_bytes->size)
               : decompress_zstandard(decoder, compressed_bytes, buffer, &level_bytes->size);
}

static size_t compute_level_size(const Ktx2Header *header, ImageView level) {
    if (header->encoding == KTX2_UASTC)
        return (size_t)(count_blocks(level.width) * count_blocks(level.height)) * UASTC_BLOCK_SIZE;
    return (size_t)(level.width * level.height) * header->channel_count;
}

static void copy_channels(Bytes level_bytes, size_t channel_count, uint8_t *pixel) {
    if (channel_count == 4) {
        memcpy(pixel, level_bytes.data, level_bytes.size);
        return;
    }
    for (size_t offset = 0; offset < level_bytes.size; offset += channel_count, pixel += 4)
        for (size_t k = 0; k < 4; k++)
            pixel[k] = k < channel_count ? level_bytes.data[offset + k] : 0;
}

// `buffer` is nullptr without supercompression.
static bool decode_level(const Decoder *decoder, const Ktx2Header *header, int level_index, uint8_t *buffer) {
    const ImageView level = image_get_level(decoder->image, level_index);
    const size_t expected_size = compute_level_size(header, level);
    Bytes level_bytes = header->levels[level_index];
    if (buffer && !decompress_level(decoder, header->supercompression, buffer, expected_size, &level_bytes))
        return false;
    if (level_bytes.size != expected_size)
        return decoder_set_data_error(decoder, "level %d has %zu bytes, expected %zu", level_index,
                                      level_bytes.size, expected_size);
    if (header->encoding == KTX2_UNCOMPRESSED) {
        copy_channels(level_bytes, header->channel_count, level.pixels);
        return true;
    }
    size_t block_index = 0;
    return uastc_decode_level(level_bytes.data, header->is_srgb, level, &block_index) ||
           decoder_set_data_error(decoder, "UASTC block %zu of level %d is invalid", block_index,
                                  level_index);
}

static bool decode_fixed_rate_levels(const Decoder *decoder, const Ktx2Header *header) {
    uint8_t *buffer = nullptr;
    if (header->supercompression != KTX2_SUPERCOMPRESSION_NONE) {
        buffer = allocate_aligned(compute_level_size(header, image_get_level(decoder->image, 0)), 1);
        if (!buffer)
            return decoder_set_memory_error(decoder);
    }
    bool has_succeeded = true;
    for (int i = 0; has_succeeded && i < header->level_count; i++)
        has_succeeded = decode_level(decoder, header, i, buffer);
    free(buffer);
    return has_succeeded;
}

static bool decode_etc1s_levels(const Decoder *decoder, const Ktx2Header *header) {
    Etc1sCodebook codebook = {};
    bool has_succeeded = etc1s_read_codebook(decoder, header->global_data, &codebook);
    for (int i = 0; has_succeeded && i < header->level_count; i++)
        has_succeeded = etc1s_decode_level(decoder, &codebook, header->levels[i], i);
    arena_free(&codebook.arena);
    return has_succeeded;
}

static void swizzle_image(Image *image, const char *swizzle) {
    if (memcmp(swizzle, "rgba", 4) == 0)
        return;
    ptrdiff_t source_indices[4];
    for (int k = 0; k < 4; k++)
        source_indices[k] = strchr(KTX2_SWIZZLE_SOURCES, swizzle[k]) - KTX2_SWIZZLE_SOURCES;
    uint8_t *pixel = image->pixels;
    for (const uint8_t *pixels_end = pixel + image_get_byte_count(image); pixel < pixels_end; pixel += 4) {
        const uint8_t source_channels[] = {pixel[0], pixel[1], pixel[2], pixel[3], 0, UINT8_MAX};
        for (int k = 0; k < 4; k++)
            pixel[k] = source_channels[source_indices[k]];
    }
}

bool decode_ktx2(const Decoder *decoder) {
    Ktx2Header header;
    if (!ktx2_read_header(decoder, &header))
        return false;
    decoder->image->mipmap_count = header.level_count - 1;
    decoder->image->has_alpha = true;
    if (decoder->traits)
        *decoder->traits = (DecodeTraits){.is_deferrable = true};
    if (!decoder_allocate_pixels(decoder, header.width, header.height) ||
        !(header.encoding == KTX2_ETC1S ? decode_etc1s_levels : decode_fixed_rate_levels)(decoder, &header))
        return false;
    swizzle_image(decoder->image, header.format_swizzle);
    swizzle_image(decoder->image, header.metadata_swizzle);
    if (header.is_premultiplied)
        image_unpremultiply(decoder->image);
    return decoder_apply_orientation(decoder, header.orientation);
}
