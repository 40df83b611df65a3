#include "image/postprocess.h"

#include "base/memory.h"
#include "image/byte_reader.h"

#include <math.h>

constexpr float MAX_HALF_FLOAT = 65504;

static void swap_byte_ranges(void *first_range, void *second_range, size_t byte_count) {
    for (size_t offset = 0; offset < byte_count;) {
        char buffer[1024];
        const size_t chunk_size = MIN(byte_count - offset, sizeof buffer);
        memcpy(buffer, (char *)first_range + offset, chunk_size);
        memmove((char *)first_range + offset, (char *)second_range + offset, chunk_size);
        memcpy((char *)second_range + offset, buffer, chunk_size);
        offset += chunk_size;
    }
}

static void flip_level(ImageView level, bool flips_x, bool flips_y) {
    for (int y = 0; flips_y && y < level.height / 2; y++)
        swap_byte_ranges(get_texel_address(level, 0, y), get_texel_address(level, 0, level.height - 1 - y),
                         (size_t)level.stride);
    for (int y = 0; flips_x && y < level.height; y++)
        for (int x = 0; x < level.width / 2; x++)
            swap_byte_ranges(get_texel_address(level, x, y), get_texel_address(level, level.width - 1 - x, y),
                             get_texel_size(level.encoding));
}

static bool transpose_image(const Decoder *decoder) {
    const ImageView source = image_get_level(decoder->image, 0);
    const bool is_allocated = decoder_allocate_pixels(decoder, source.height, source.width);
    if (is_allocated) {
        const ImageView target = image_get_level(decoder->image, 0);
        for (int y = 0; y < source.height; y++)
            for (int x = 0; x < source.width; x++)
                memcpy(get_texel_address(target, y, x), get_texel_address(source, x, y),
                       get_texel_size(source.encoding));
    }
    free(source.pixels);
    return is_allocated;
}

bool decoder_allocate_oriented_pixels(const Decoder *decoder, int64_t width, int64_t height,
                                      Orientation orientation) {
    const bool is_swapped = decoder->is_size_only && orientation.swaps_axes;
    return decoder_allocate_pixels(decoder, is_swapped ? height : width, is_swapped ? width : height);
}

bool decoder_apply_orientation(const Decoder *decoder, Orientation orientation) {
    for (int i = 0; i <= decoder->image->mipmap_count; i++)
        flip_level(image_get_level(decoder->image, i), orientation.flips_x, orientation.flips_y);
    return !orientation.swaps_axes || transpose_image(decoder);
}

// Returns the length of a prefix of `pixels` that is opaque, in whole blocks. The inner loop is vectorized.
static size_t count_leading_opaque_pixels(const uint8_t *pixels, size_t pixel_count) {
    constexpr size_t BLOCK_PIXEL_COUNT = 64;
    size_t block_start_index = 0;
    for (; block_start_index + BLOCK_PIXEL_COUNT <= pixel_count; block_start_index += BLOCK_PIXEL_COUNT) {
        uint32_t common_bits = UINT32_MAX;
        for (size_t i = 0; i < BLOCK_PIXEL_COUNT; i++)
            common_bits &= load_uint32(pixels + 4 * (block_start_index + i));
        if (common_bits >> 24 != UINT8_MAX)
            break;
    }
    return block_start_index;
}

bool has_translucent_pixel(const Image *image) {
    const uint8_t *bytes = image->pixels;
    const float *float_components = image->pixels;
    const size_t pixel_count = (size_t)image->width * (size_t)image->height;
    for (size_t i = image->is_hdr ? 0 : count_leading_opaque_pixels(bytes, pixel_count); i < pixel_count; i++)
        if (image->is_hdr ? float_components[4 * i + 3] < 1 : bytes[4 * i + 3] != UINT8_MAX)
            return true;
    return false;
}

void image_unpremultiply(Image *image) {
    uint8_t *bytes = image->pixels;
    float *float_components = image->pixels;
    const size_t component_count = 4 * image_get_pixel_count(image);
    for (size_t i = 0; i < component_count; i += 4) {
        for (size_t k = i; k < i + 3; k++) {
            if (image->is_hdr && float_components[i + 3] > 0 && float_components[i + 3] < 1)
                float_components[k] = MIN(float_components[k] / float_components[i + 3], MAX_HALF_FLOAT);
            else if (!image->is_hdr && bytes[i + 3] > 0)
                bytes[k] = (uint8_t)MIN((bytes[k] * UINT8_MAX + bytes[i + 3] / 2) / bytes[i + 3], UINT8_MAX);
        }
    }
}

void image_make_opaque(Image *image) {
    const ImageView level = image_get_level(image, 0);
    for (int i = 0; i < level.width * level.height; i++) {
        if (level.encoding == TEXEL_FLOAT32)
            ((float *)level.pixels)[4 * i + 3] = 1;
        else
            ((uint8_t *)level.pixels)[4 * i + 3] = UINT8_MAX;
    }
}

void image_discard_unused_alpha(Image *image) {
    uint8_t (*pixels)[4] = image->pixels;
    const size_t pixel_count = image_get_pixel_count(image);
    uint8_t min_alpha = UINT8_MAX;
    uint8_t max_alpha = 0;
    for (size_t i = 0; i < pixel_count; i++) {
        min_alpha = MIN(min_alpha, pixels[i][3]);
        max_alpha = MAX(max_alpha, pixels[i][3]);
    }
    const bool is_cutout = min_alpha == 0 && max_alpha == UINT8_MAX;
    if (min_alpha < UINT8_MAX && !is_cutout)
        image_make_opaque(image);
}

void image_clamp_floats(Image *image) {
    float (*pixels)[4] = image->pixels;
    const size_t pixel_count = image_get_pixel_count(image);
    for (size_t i = 0; i < pixel_count; i++) {
        for (int k = 0; k < 4; k++)
            pixels[i][k] = pixels[i][k] == INFINITY ? MAX_HALF_FLOAT : MAX(pixels[i][k], 0);
        pixels[i][3] = MIN(pixels[i][3], 1);
    }
}
