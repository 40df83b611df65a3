// WebP decoding with libwebp.
#include "image/byte_reader.h"
#include "image/decoder.h"

#include <webp/decode.h>

bool decode_webp(const Decoder *decoder) {
    const Bytes bytes = decoder->bytes;
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(bytes.data, bytes.size, &features) != VP8_STATUS_OK)
        return decoder_set_data_error(decoder, "libwebp rejects the header of the %zu bytes", bytes.size);
    if (features.has_animation)
        return set_error_at(decoder->error, TINCT_ERROR_UNSUPPORTED, decoder->location,
                            "animated WebP is not supported; save one frame");
    Image *image = decoder->image;
    image->has_alpha = features.has_alpha;
    // A lossless file needs a second buffer in libwebp. Bytes 4 to 7 are the size of the RIFF chunk.
    if (decoder->traits)
        *decoder->traits =
            (DecodeTraits){.is_deferrable = true,
                           .has_invalid_structure = load_uint32(bytes.data + 4) > bytes.size - 8,
                           .scratch_byte_count = 4 * (size_t)features.width * (size_t)features.height};
    return decoder_allocate_pixels(decoder, features.width, features.height) &&
           (WebPDecodeRGBAInto(bytes.data, bytes.size, image->pixels, image_get_byte_count(image),
                               image->width * 4) ||
            decoder_set_data_error(decoder, "invalid data for the %dx%d pixels", features.width,
                                   features.height));
}
