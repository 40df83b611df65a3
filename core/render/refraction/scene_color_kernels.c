#include "render/refraction/scene_color_kernels.h"

#include "base/math.h"
#include "base/memory.h"

#include <string.h>
#include <tinct/lanes/maths.h>

// Returns the channels of `texels`, in the range from 0 to 255.
TINCT_INLINE vec4 unpack_texels(vuint texels) {
    return (vec4){to_float((vint)(texels & 255)), to_float((vint)(texels >> 8 & 255)),
                  to_float((vint)(texels >> 16 & 255)), to_float((vint)(texels >> 24))};
}

TINCT_INLINE vuint pack_texels(vec4 channels) {
    return (vuint)to_int(channels.x + 0.5F) | (vuint)to_int(channels.y + 0.5F) << 8 |
           (vuint)to_int(channels.z + 0.5F) << 16 | (vuint)to_int(channels.w + 0.5F) << 24;
}

TINCT_INLINE void store_texels(uint32_t *row, int x, int width, vuint texels) {
    if (x + TINCT_LANES <= width)
        memcpy(row + x, &texels, sizeof texels);
    else
        memcpy(row + x, &texels, (size_t)(width - x) * sizeof *row);
}

// Repeats the first and the last of `valid_texel_count` texels up to and including the borders.
static void extend_row(uint32_t *row, int valid_texel_count, int width) {
    row[-1] = row[0];
    for (int x = valid_texel_count; x <= width; x++)
        row[x] = row[valid_texel_count - 1];
}

static vuint premultiply_texels(vuint texels) {
    const vec4 straight_color = scale4(unpack_texels(texels), 1.0F / 255);
    vec3 color = xyz(straight_color);
    // Most translucent texels belong to the shadow catcher and are black, which needs no conversion.
    if (any((texels & 0xffffff) != 0))
        color = srgb_encode3(scale3(srgb_decode3(color), straight_color.w));
    return pack_texels(scale4(make4(color, vsrgb_encode(straight_color.w)), 255.0F));
}

static void premultiply_rows(void *context, size_t begin, size_t end, int) {
    const SceneColorJob *job = context;
    const int width = job->frame_width;
    for (int y = (int)begin; y < (int)end; y++) {
        uint32_t *row = get_level_row(&job->destination, y);
        for (int x = 0; x < width; x += TINCT_LANES) {
            vuint texels = {};
            if (x + TINCT_LANES <= width)
                memcpy(&texels, row + x, sizeof texels);
            else
                memcpy(&texels, row + x, (size_t)(width - x) * sizeof *row);
            if (any((texels != 0) & (texels < 0xff000000)))
                store_texels(row, x, width, premultiply_texels(texels));
        }
        extend_row(row, width, job->destination.width);
    }
}

// Squares approximate linear light, so that blur preserves brightness.
TINCT_INLINE vec4 add_squared_texels(vec4 sum_of_squares, vfloat texels, float weight) {
    const vec4 channels = unpack_texels((vuint)texels);
    return mad4(mul4(channels, channels), weight, sum_of_squares);
}

TINCT_INLINE vuint filter_texels(const SceneColorLevel *source, const TinctIndices *columns, int y,
                                 bool is_box_filter) {
    vec4 sum_of_squares = {};
    for (int tap = is_box_filter; tap < 4 - is_box_filter; tap++) {
        const vec4 quad = gather4_at(get_level_row(source, 2 * y - 1 + tap) - 1, columns->lanes, 8);
        if (!any(((vint)quad.x | (vint)quad.y | (vint)quad.z | (vint)quad.w) != 0))
            continue;
        const float inner_weight = is_box_filter ? 0.25F : tap == 0 || tap == 3 ? 3.0F / 64 : 9.0F / 64;
        sum_of_squares = add_squared_texels(add_squared_texels(sum_of_squares, quad.y, inner_weight), quad.z,
                                            inner_weight);
        if (!is_box_filter)
            sum_of_squares = add_squared_texels(add_squared_texels(sum_of_squares, quad.x, inner_weight / 3),
                                                quad.w, inner_weight / 3);
    }
    if (!any(sum_of_squares.w > 0.0F))
        return (vuint){};
    return pack_texels((vec4){vsqrt(sum_of_squares.x), vsqrt(sum_of_squares.y), vsqrt(sum_of_squares.z),
                              vsqrt(sum_of_squares.w)});
}

TINCT_INLINE void downsample_rows(const SceneColorJob *job, int begin, int end, bool is_box_filter) {
    const int width = job->destination.width;
    for (int y = begin; y < end; y++) {
        uint32_t *row = get_level_row(&job->destination, y);
        for (int x = 0; x < width; x += TINCT_LANES) {
            const vint column = lane_index() + x;
            TinctIndices columns;
            spill_indices(&columns, column & (column < width));
            store_texels(row, x, width, filter_texels(&job->source, &columns, y, is_box_filter));
        }
        extend_row(row, width, width);
    }
}

static void downsample_with_box_filter(void *context, size_t begin, size_t end, int) {
    downsample_rows(context, (int)begin, (int)end, true);
}

static void downsample_with_binomial_filter(void *context, size_t begin, size_t end, int) {
    downsample_rows(context, (int)begin, (int)end, false);
}

const SceneColorKernels TINCT_ISA_NAME(scene_color_kernels) = {premultiply_rows, downsample_with_box_filter,
                                                               downsample_with_binomial_filter};
