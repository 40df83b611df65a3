#include "output/quantize.h"

#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

static void store_pixel(void *pixels, size_t pixel_index, unsigned red, unsigned green, unsigned blue) {
    const uint8_t bytes[] = {(uint8_t)red, (uint8_t)green, (uint8_t)blue, UINT8_MAX};
    memcpy((uint8_t *)pixels + pixel_index * sizeof bytes, bytes, sizeof bytes);
}

static DepthRange find_depth_range(const float *depths, size_t pixel_count) {
    DepthRange range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < pixel_count; i++)
        if (isfinite(depths[i]))
            range = (DepthRange){MIN(range.min, depths[i]), MAX(range.max, depths[i])};
    return isinf(range.min) ? (DepthRange){} : range;
}

DepthRange quantize_depth(void *pixels, size_t pixel_count, bool is_16_bit) {
    const float *depths = pixels;
    const DepthRange range = find_depth_range(depths, pixel_count);
    const unsigned max_level = is_16_bit ? UINT16_MAX : UINT8_MAX;
    const double scale = range.max > range.min ? (max_level - 1) / ((double)range.max - range.min) : 0;
    for (size_t i = 0; i < pixel_count; i++) {
        const double step_count = ((double)depths[i] - range.min) * scale + 0.5;
        const unsigned gray_level = isfinite(depths[i]) ? max_level - (unsigned)step_count : 0;
        store_pixel(pixels, i, is_16_bit ? gray_level >> 8 : gray_level, gray_level, gray_level);
    }
    return range;
}

// Returns 0 if `component` is NaN.
static unsigned quantize_component(float component) {
    return component > -1 ? (unsigned)(MIN(component, 1) * 127.5F + 128) : 0;
}

void quantize_normals(void *pixels, size_t pixel_count) {
    for (size_t i = 0; i < pixel_count; i++) {
        const float *normal = (const float *)pixels + 3 * i;
        if (normal[0] == 0 && normal[1] == 0 && normal[2] == 0)
            store_pixel(pixels, i, 0, 0, 0);
        else
            store_pixel(pixels, i, quantize_component(normal[0]), quantize_component(normal[1]),
                        quantize_component(normal[2]));
    }
}

void quantize_ids(void *pixels, size_t pixel_count) {
    static_assert(MAX_NODES < 1 << 24);
    for (size_t i = 0; i < pixel_count; i++) {
        const uint32_t id = ((const uint32_t *)pixels)[i];
        store_pixel(pixels, i, id, id >> 8, id >> 16);
    }
}
