// Texture sampling. Any coordinate is safe, including NaN.
#ifndef TINCT_LANES_TEXTURE_H
#define TINCT_LANES_TEXTURE_H

#include "texel_filter.h"

// Trilinear sample at level of detail `lod`: 0 is the base level, 1 is half its size, and so on.
TINCT_INLINE vec4 texture_lod(const TinctTexture *texture, vec2 uv, vfloat lod) {
    TinctFootprint footprint;
    tinct_find_footprint(texture, tinct_wrap_uv(texture, uv), lod, &footprint);
    return tinct_filter(texture, &footprint);
}

// Bilinear sample of the base level.
TINCT_INLINE vec4 texture2d(const TinctTexture *texture, vec2 uv) {
    return texture_lod(texture, uv, vzero());
}

// The level of detail for the per-pixel UV gradients `dx` and `dy`. Absolute error 0.005.
TINCT_INLINE vfloat texture_level(const TinctTexture *texture, vec2 dx, vec2 dy) {
    const float width = (float)texture->width;
    const float height = (float)texture->height;
    dx = make2(dx.x * width, dx.y * height);
    dy = make2(dy.x * width, dy.y * height);
    const vint length_squared_bits = (vint)vmax(vmad(dx.x, dx.x, dx.y * dx.y), vmad(dy.x, dy.x, dy.y * dy.y));
    // A float's bit pattern approximates its logarithm; a quadratic term corrects the mantissa.
    const vfloat mantissa = to_float(length_squared_bits & 0x7fffff) * 0x1p-23F;
    return vmad(mantissa * (1.0F - mantissa), 0.1733F, vmad(to_float(length_squared_bits), 0x1p-24F, -63.5F));
}

TINCT_INLINE vec4 texture_grad(const TinctTexture *texture, vec2 uv, vec2 dx, vec2 dy) {
    return texture_lod(texture, uv, texture_level(texture, dx, dy));
}

// The input flag that a plan must request to sample `map`.
TINCT_INLINE uint32_t map_input(const TinctMap *map) {
    return map->texture ? (uint32_t)TINCT_IN_UV0 << map->uv_set : 0;
}

TINCT_INLINE vec2 tinct_map_direction(const TinctMap *map, vec2 direction) {
    return make2(vmad(direction.x, map->transform[0][0], direction.y * map->transform[0][1]),
                 vmad(direction.x, map->transform[1][0], direction.y * map->transform[1][1]));
}

// The transformed UV coordinates of `map` for the vertices or fragments at `i`.
TINCT_INLINE vec2 map_uv(const TinctMap *map, TinctBatch *batch, int i) {
    const vec2 transformed_uv = tinct_map_direction(map, load2(batch->uv[map->uv_set], i));
    return make2(transformed_uv.x + map->transform[0][2], transformed_uv.y + map->transform[1][2]);
}

TINCT_INLINE vfloat tinct_map_level(const TinctMap *map, TinctBatch *batch, int i) {
    TinctRow *gradient = batch->uv_gradient[map->uv_set];
    return texture_level(map->texture, tinct_map_direction(map, load2(gradient, i)),
                         tinct_map_direction(map, load2(gradient + 2, i)));
}

// Samples `map`, which must have a texture, for the fragments at `i`.
TINCT_INLINE vec4 sample_map(const TinctMap *map, TinctBatch *batch, int i) {
    return texture_lod(map->texture, map_uv(map, batch, i), tinct_map_level(map, batch, i));
}

// ---- Whole batches. Short loops increase instruction-level parallelism. ----

// Prefetches every fifth lane of `square`: the lanes on a diagonal of a pixel block access most of the
// block's cache lines.
TINCT_INLINE void tinct_prefetch_square(const TinctTexture *texture, const TinctSquare *square) {
    const size_t texel_size = tinct_get_texel_size(texture->format);
#pragma GCC unroll 4
    for (int lane = 0; lane < TINCT_LANES; lane += 5) {
        __builtin_prefetch((const char *)texture->texels + square->upper.lanes[lane] * texel_size);
        __builtin_prefetch((const char *)texture->texels + square->lower.lanes[lane] * texel_size);
    }
}

// In the functions below, `rows` has `vector_count` vectors of coordinates, as for texture_rows.
TINCT_INLINE void tinct_sample_any_levels(const TinctTexture *texture, int vector_count, TinctRow *rows) {
    TinctFootprint footprints[TINCT_BATCH / TINCT_LANES];
    for (int k = 0; k < vector_count; k++)
        tinct_find_footprint(texture, load2(rows, k * TINCT_LANES), load(rows[2], k * TINCT_LANES),
                             &footprints[k]);
    for (int k = 0; texture->width * texture->height > 128 * 128 && k < vector_count; k++) {
        tinct_prefetch_square(texture, &footprints[k].fine);
        if (footprints[k].blends)
            tinct_prefetch_square(texture, &footprints[k].coarse);
    }
    for (int k = 0; k < vector_count; k++)
        store4(rows, k * TINCT_LANES, tinct_filter(texture, &footprints[k]));
}

// Bilinear samples of `level`, which is not tiled, with texel positions in 16.16 fixed point. The results
// equal those of tinct_filter_square.
TINCT_INLINE void tinct_filter_level(const TinctTexture *texture, TinctTexelFormat format, int level,
                                     int vector_count, TinctRow *rows, TinctPacked *samples) {
    const int32_t width = texture->width >> level > 1 ? texture->width >> level : 1;
    const int32_t height = texture->height >> level > 1 ? texture->height >> level : 1;
    TinctIndices indices[TINCT_BATCH / TINCT_LANES];
    TinctHalves weights[TINCT_BATCH / TINCT_LANES][2];
    for (int k = 0; k < vector_count; k++) {
        const vint x = to_int(vmad(load(rows[0], k * TINCT_LANES), (float)(width << 16), 32768.0F));
        const vint y = to_int(vmad(load(rows[1], k * TINCT_LANES), (float)(height << 16), 32768.0F));
        spill_indices(&indices[k], (y >> 16) * (width + 2) + (x >> 16));
        weights[k][0] = tinct_repeat_low_half(x);
        weights[k][1] = tinct_repeat_low_half(y);
    }
    const char *upper_texels =
        (const char *)texture->texels + (size_t)texture->level_start[level] * tinct_get_texel_size(format);
    const char *lower_texels = upper_texels + (size_t)(width + 2) * tinct_get_texel_size(format);
    for (int k = 0; k < vector_count; k++)
        samples[k] = tinct_mix_packed(tinct_filter_row(upper_texels, format, &indices[k], weights[k][0]),
                                      tinct_filter_row(lower_texels, format, &indices[k], weights[k][0]),
                                      weights[k][1]);
}

// For levels of detail that all round down to `level`. `level_count` is 2 if any level of detail has a
// fractional part, and otherwise 1.
TINCT_INLINE void tinct_sample_uniform_level(const TinctTexture *texture, TinctTexelFormat format, int level,
                                             int level_count, int vector_count, TinctRow *rows) {
    TinctPacked samples[2][TINCT_BATCH / TINCT_LANES];
    for (int k = 0; k < level_count; k++)
        tinct_filter_level(texture, format, level + k, vector_count, rows, samples[k]);
    for (int k = 0; level_count == 2 && k < vector_count; k++)
        samples[0][k] = tinct_mix_packed(samples[0][k], samples[1][k],
                                         tinct_pack_weight(load(rows[2], k * TINCT_LANES) - (float)level));
    for (int k = 0; k < vector_count; k++)
        store4(rows, k * TINCT_LANES, tinct_convert_to_floats(samples[0][k], format));
}

static inline void tinct_sample_vectors(const TinctTexture *source_texture, int vector_count,
                                        TinctRow *rows) {
    // A local copy cannot alias the stores.
    const TinctTexture texture = *source_texture;
    const float max_level = (float)(texture.level_count - 1);
    // With one level, a nearest sampler still distinguishes a positive level of detail.
    const float lod_limit = texture.sampler.nearest ? (float)TINCT_MAX_LEVELS : max_level;
    vfloat min_lod = splat(max_level);
    vfloat max_lod = vzero();
    for (int i = 0; i < vector_count * TINCT_LANES; i += TINCT_LANES) {
        const vfloat lod = vclamp(load(rows[2], i), 0.0F, lod_limit);
        store2(rows, i, tinct_wrap_uv(&texture, load2(rows, i)));
        store(rows[2], i, lod);
        min_lod = vmin(min_lod, lod);
        max_lod = vmax(max_lod, lod);
    }
    const int level = (int)min_lod[0];
    const int level_count = any(max_lod > (float)level) ? 2 : 1;
    if (any((min_lod < (float)level) | (max_lod >= (float)(level + 1))) || texture.level_start[level] < 0 ||
        texture.sampler.nearest || texture.format == TINCT_TEXEL_F32)
        tinct_sample_any_levels(&texture, vector_count, rows);
    else if (texture.format == TINCT_TEXEL_GAMMA8)
        tinct_sample_uniform_level(&texture, TINCT_TEXEL_GAMMA8, level, level_count, vector_count, rows);
    else if (texture.format == TINCT_TEXEL_U8)
        tinct_sample_uniform_level(&texture, TINCT_TEXEL_U8, level, level_count, vector_count, rows);
    else
        tinct_sample_uniform_level(&texture, TINCT_TEXEL_U16, level, level_count, vector_count, rows);
}

// texture_lod for a whole batch, with equal results, and faster. On entry `rows` contains u, v
// and the level of detail, and on return the four channels.
static inline void texture_rows(const TinctTexture *source_texture, const TinctBatch *batch, TinctRow *rows) {
    tinct_sample_vectors(source_texture, batch->count / TINCT_LANES, rows);
}

// ---- Anisotropic filtering ----

// A pixel's footprint is covered by two pairs of trilinear samples, at plus and minus each offset from its
// center. The pairs are equal where two samples suffice, and the offsets are zero where one sample suffices.
typedef struct TinctSampleLine {
    vec2 center, offsets[2];
    vfloat lod;
} TinctSampleLine;

// The samples are along the longer of the UV gradients `dx` and `dy`.
TINCT_INLINE TinctSampleLine tinct_fit_sample_line(const TinctTexture *texture, vec2 center, vec2 dx,
                                                   vec2 dy) {
    const vec2 texture_size = make2((float)texture->width, (float)texture->height);
    const vec2 texel_dx = mul2(dx, texture_size);
    const vec2 texel_dy = mul2(dy, texture_size);
    const vint is_x_major = dot2(texel_dx, texel_dx) > dot2(texel_dy, texel_dy);
    const vec2 major_axis = select2(is_x_major, dx, dy);
    const vfloat length_squared = vmax(dot2(texel_dx, texel_dx), dot2(texel_dy, texel_dy));
    const vfloat footprint_area = vabs(texel_dx.x * texel_dy.y - texel_dx.y * texel_dy.x);
    // Each sample covers this fraction of the major axis: 1.5 times the width, or the size of a texel.
    const vfloat axis_fraction =
        vmax(vmin(1.5F * vmax(footprint_area, vsqrt(length_squared)) / length_squared, 1.0F), 0.25F);
    const vec2 sample_extent = scale2(major_axis, axis_fraction);
    // Four samples are at 1 and 3 steps. Two samples at sqrt(5) steps have the same variance.
    const vfloat sample_step = (1.0F - axis_fraction) * (1.0F / 6);
    const vint needs_four_samples = axis_fraction < 0.5F;
    const TinctSampleLine line = {
        center,
        {scale2(major_axis, sample_step * vselect(needs_four_samples, 3.0F, 2.236068F)),
         scale2(major_axis, sample_step * vselect(needs_four_samples, 1.0F, 2.236068F))},
        texture_level(texture, sample_extent, sample_extent)};
    return line;
}

// Indices of SIMD vectors in a batch.
typedef struct TinctVectorList {
    int vector_count;
    int indices[TINCT_BATCH / TINCT_LANES];
} TinctVectorList;

// Samples the vectors of `vector_list` at `sign` times their offset `pair_index`, into consecutive vectors of
// `samples`.
TINCT_INLINE void tinct_sample_offsets(const TinctTexture *texture, const TinctSampleLine *lines,
                                       const TinctVectorList *vector_list, int pair_index, float sign,
                                       TinctRow *samples) {
    for (int k = 0; k < vector_list->vector_count; k++) {
        const TinctSampleLine *line = &lines[vector_list->indices[k]];
        store2(samples, k * TINCT_LANES, add2(line->center, scale2(line->offsets[pair_index], sign)));
        store(samples[2], k * TINCT_LANES, line->lod);
    }
    tinct_sample_vectors(texture, vector_list->vector_count, samples);
}

// Replaces the vectors of `vector_list` in `rows` by their mean with the consecutive vectors of `samples`.
TINCT_INLINE void tinct_average_samples(const TinctVectorList *vector_list, TinctRow *samples,
                                        TinctRow *rows) {
    for (int k = 0; k < vector_list->vector_count; k++) {
        const int i = vector_list->indices[k] * TINCT_LANES;
        store4(rows, i, scale4(add4(load4(rows, i), load4(samples, k * TINCT_LANES)), 0.5F));
    }
}

// A lane that needs fewer samples than its vector averages equal values, so its result does not depend on the
// other lanes.
static inline void tinct_sample_map_anisotropically(const TinctMap *map, TinctBatch *batch, TinctRow *rows) {
    TinctSampleLine lines[TINCT_BATCH / TINCT_LANES];
    TinctVectorList pair_lists[2]; // the vectors that need each pair
    pair_lists[0].vector_count = pair_lists[1].vector_count = 0;
    TinctRow *gradient = batch->uv_gradient[map->uv_set];
    TINCT_FOR_LANES(i, batch) {
        const TinctSampleLine line = tinct_fit_sample_line(map->texture, map_uv(map, batch, i),
                                                           tinct_map_direction(map, load2(gradient, i)),
                                                           tinct_map_direction(map, load2(gradient + 2, i)));
        lines[i / TINCT_LANES] = line;
        store2(rows, i, sub2(line.center, line.offsets[0]));
        store(rows[2], i, line.lod);
        const vec2 offset_differences[2] = {line.offsets[0], sub2(line.offsets[0], line.offsets[1])};
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            pair_lists[k].indices[pair_lists[k].vector_count] = i / TINCT_LANES;
            pair_lists[k].vector_count +=
                any((offset_differences[k].x != 0.0F) | (offset_differences[k].y != 0.0F));
        }
    }
    TinctRow samples[2][4];
    texture_rows(map->texture, batch, rows);
    tinct_sample_offsets(map->texture, lines, &pair_lists[0], 0, 1.0F, samples[0]);
    tinct_average_samples(&pair_lists[0], samples[0], rows);
    for (int k = 0; k < 2; k++)
        tinct_sample_offsets(map->texture, lines, &pair_lists[1], 1, k ? 1.0F : -1.0F, samples[k]);
    for (int i = 0; i < pair_lists[1].vector_count * TINCT_LANES; i += TINCT_LANES)
        store4(samples[0], i, scale4(add4(load4(samples[0], i), load4(samples[1], i)), 0.5F));
    tinct_average_samples(&pair_lists[1], samples[0], rows);
}

// sample_map for a whole batch, into four `rows`, with anisotropic filtering if the frame enables it.
static inline void sample_map_rows(const TinctMap *source_map, TinctBatch *batch, TinctRow *rows) {
    const TinctMap map = *source_map;
    if (batch->frame->uses_anisotropic_filtering && map.texture->level_count > 1) {
        tinct_sample_map_anisotropically(&map, batch, rows);
        return;
    }
    TINCT_FOR_LANES(i, batch) {
        store2(rows, i, map_uv(&map, batch, i));
        store(rows[2], i, tinct_map_level(&map, batch, i));
    }
    texture_rows(map.texture, batch, rows);
}

#endif
