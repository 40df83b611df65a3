// Texel addressing and filtering for one SIMD vector: the internals of texture.h.
#ifndef TINCT_LANES_TEXEL_FILTER_H
#define TINCT_LANES_TEXEL_FILTER_H

#include "maths.h"

// Maps `coordinate` to 0..1 according to `wrap`.
TINCT_INLINE vfloat tinct_wrap(vfloat coordinate, TinctWrap wrap) {
    if (wrap == TINCT_WRAP_REPEAT)
        coordinate -= vfloor(coordinate);
    else if (wrap == TINCT_WRAP_MIRROR)
        coordinate = vabs(coordinate - 2.0F * vfloor(vmad(coordinate, 0.5F, 0.5F)));
    return vclamp(coordinate, 0.0F, 1.0F);
}

TINCT_INLINE vint tinct_level_start(const TinctTexture *texture, vint level) {
#if TINCT_LANES == 16
    return (vint)_mm512_permutexvar_epi32((__m512i)level, _mm512_loadu_si512(texture->level_start));
#elif TINCT_LANES == 8
    const float *level_starts = (const float *)texture->level_start;
    return (vint)_mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(level_starts), (__m256i)level),
                                  _mm256_permutevar8x32_ps(_mm256_loadu_ps(level_starts + 8), (__m256i)level),
                                  (vfloat)(level << 28));
#else
    for (int lane = 0; lane < TINCT_LANES; lane++)
        level[lane] = texture->level_start[level[lane]];
    return level;
#endif
}

TINCT_INLINE vec2 tinct_wrap_uv(const TinctTexture *texture, vec2 uv) {
    return make2(tinct_wrap(uv.x, texture->sampler.wrap[0]), tinct_wrap(uv.y, texture->sampler.wrap[1]));
}

// ---- Texel addressing, for wrapped coordinates ----

// The 2x2 texels of a bilinear sample: the index of the left texel in each row.
typedef struct TinctSquare {
    TinctIndices upper, lower;
    vec2 t; // interpolation weights of the right column and the lower row
} TinctSquare;

typedef struct TinctFootprint {
    TinctSquare fine, coarse;
    vfloat between; // interpolation weight of `coarse`
    bool blends;    // if false, `coarse` is uninitialized
} TinctFootprint;

// Replaces the indices in `square` for the lanes whose `level` is stored in tiles, in a virtual texture.
static __attribute__((noinline, unused)) void tinct_locate_in_tiles(const void *texels, vint column, vint row,
                                                                    vint level, TinctSquare *square) {
    const vint coordinates[3] = {column, row, level};
    ((const TinctTexelLocator *)texels)[-1].locate_texels(texels, TINCT_LANES, (const int32_t *)coordinates,
                                                          square->upper.lanes, square->lower.lanes);
}

// With a nearest sampler, the lanes set in `is_magnified` use the nearest texel.
TINCT_INLINE void tinct_find_square(const TinctTexture *texture, vec2 uv, vint level, vint is_magnified,
                                    TinctSquare *square) {
    const vfloat level_scale = (vfloat)((127 - level) << 23);
    const vfloat width = vmax(to_float(to_int((float)texture->width * level_scale)), 1.0F);
    const vfloat height = vmax(to_float(to_int((float)texture->height * level_scale)), 1.0F);
    // The offset is -0.5 for the texel center, plus 1 for the border.
    const vec2 texel_position = make2(vmad(uv.x, width, 0.5F), vmad(uv.y, height, 0.5F));
    const vint column = to_int(texel_position.x);
    const vint row = to_int(texel_position.y);
    vec2 weights = make2(texel_position.x - to_float(column), texel_position.y - to_float(row));
    if (texture->sampler.nearest)
        weights = make2(vselect(is_magnified, vfloor(weights.x + 0.5F), weights.x),
                        vselect(is_magnified, vfloor(weights.y + 0.5F), weights.y));
    const vint pitch = to_int(width) + 2;
    const vint level_start = tinct_level_start(texture, level);
    const vint texel_index = level_start + row * pitch + column;
    spill_indices(&square->upper, texel_index);
    spill_indices(&square->lower, texel_index + pitch);
    square->t = weights;
    if (__builtin_expect(any(level_start < 0), 0))
        tinct_locate_in_tiles(texture->texels, column, row, level, square);
}

TINCT_INLINE void tinct_find_footprint(const TinctTexture *texture, vec2 uv, vfloat lod,
                                       TinctFootprint *footprint) {
    const vint is_magnified = lod <= 0.0F;
    lod = vclamp(lod, 0.0F, (float)(texture->level_count - 1));
    const vint level = to_int(lod);
    footprint->between = lod - to_float(level);
    const vint is_between_levels = footprint->between > 0.0F;
    footprint->blends = any(is_between_levels);
    tinct_find_square(texture, uv, level, is_magnified, &footprint->fine);
    if (footprint->blends)
        tinct_find_square(texture, uv, level - is_between_levels, is_magnified, &footprint->coarse);
}

// ---- Filtering: F32 in floats, and the other formats in 16-bit fixed point with two channels per lane ----

typedef uint16_t TinctHalves __attribute__((vector_size(4 * TINCT_LANES)));

typedef struct TinctPacked {
    TinctHalves first, second;
} TinctPacked;

// lhs * rhs / 65536
TINCT_INLINE TinctHalves tinct_scale_halves(TinctHalves lhs, TinctHalves rhs) {
#if TINCT_LANES == 16
    return (TinctHalves)_mm512_mulhi_epu16((__m512i)lhs, (__m512i)rhs);
#elif TINCT_LANES == 8
    return (TinctHalves)_mm256_mulhi_epu16((__m256i)lhs, (__m256i)rhs);
#elif defined(__SSE2__)
    return (TinctHalves)_mm_mulhi_epu16((__m128i)lhs, (__m128i)rhs);
#else
    typedef uint32_t WideLanes __attribute__((vector_size(8 * TINCT_LANES)));
    return __builtin_convertvector(
        __builtin_convertvector(lhs, WideLanes) * __builtin_convertvector(rhs, WideLanes) >> 16, TinctHalves);
#endif
}

// Copies the low 16 bits of each lane of `fixed_point` to its high 16 bits.
TINCT_INLINE TinctHalves tinct_repeat_low_half(vint fixed_point) {
#if TINCT_LANES == 8
    const __m256i byte_order =
        _mm256_broadcastsi128_si256(_mm_setr_epi32(0x01000100, 0x05040504, 0x09080908, 0x0d0c0d0c));
    return (TinctHalves)_mm256_shuffle_epi8((__m256i)fixed_point, byte_order);
#else
    return (TinctHalves)(((vuint)fixed_point & 0xffff) | (vuint)fixed_point << 16);
#endif
}

TINCT_INLINE TinctHalves tinct_pack_weight(vfloat weight) {
    return tinct_repeat_low_half(to_int(vmin(weight * 65536.0F, 65535.0F)));
}

// Exact where `start_texel` equals `end_texel`, so that a uniform color is preserved.
TINCT_INLINE TinctPacked tinct_mix_packed(TinctPacked start_texel, TinctPacked end_texel,
                                          TinctHalves weight) {
    const TinctPacked mixed_texel = {start_texel.first - tinct_scale_halves(start_texel.first, weight) +
                                         tinct_scale_halves(end_texel.first, weight),
                                     start_texel.second - tinct_scale_halves(start_texel.second, weight) +
                                         tinct_scale_halves(end_texel.second, weight)};
    return mixed_texel;
}

TINCT_INLINE size_t tinct_get_texel_size(TinctTexelFormat format) {
    return format == TINCT_TEXEL_GAMMA8 ? 4 : (size_t)4 << format;
}

// Returns (red, blue), (green, alpha), with a maximum of 255 * 256 for U8, and 255 * 255 for GAMMA8.
TINCT_INLINE TinctPacked tinct_unpack_bytes(vfloat texel, TinctTexelFormat format) {
    const TinctPacked channels = {(TinctHalves)texel << 8, (TinctHalves)texel & 0xff00};
    if (format == TINCT_TEXEL_U8)
        return channels;
    const TinctPacked linear_channels = {
        tinct_scale_halves(channels.first, channels.first),
        tinct_scale_halves(channels.second, (TinctHalves)((vuint)channels.second | 0xff000000U))};
    return linear_channels;
}

// Interpolates each texel of `row` and its right neighbor by `weight`. A single load fetches both.
TINCT_INLINE TinctPacked tinct_filter_row(const void *texels, TinctTexelFormat format,
                                          const TinctIndices *row, TinctHalves weight) {
    const vec4 texel_pair = gather4_at(texels, row->lanes, tinct_get_texel_size(format));
    if (format != TINCT_TEXEL_U16)
        return tinct_mix_packed(tinct_unpack_bytes(texel_pair.x, format),
                                tinct_unpack_bytes(texel_pair.y, format), weight);
    const TinctPacked left_texel = {(TinctHalves)texel_pair.x, (TinctHalves)texel_pair.y};
    const TinctPacked right_texel = {(TinctHalves)texel_pair.z, (TinctHalves)texel_pair.w};
    return tinct_mix_packed(left_texel, right_texel, weight);
}

TINCT_INLINE TinctPacked tinct_filter_square(const void *texels, TinctTexelFormat format,
                                             const TinctSquare *square) {
    const TinctHalves weight = tinct_pack_weight(square->t.x);
    return tinct_mix_packed(tinct_filter_row(texels, format, &square->upper, weight),
                            tinct_filter_row(texels, format, &square->lower, weight),
                            tinct_pack_weight(square->t.y));
}

TINCT_INLINE vec4 tinct_convert_to_floats(TinctPacked texel, TinctTexelFormat format) {
    const bool is_8_bit = format != TINCT_TEXEL_U16;
    const vfloat first_high = to_float((vint)((vuint)texel.first >> 16));
    const vfloat second_low = to_float((vint)texel.second & 65535);
    const vec4 channels = {to_float((vint)texel.first & 65535), is_8_bit ? second_low : first_high,
                           is_8_bit ? first_high : second_low, to_float((vint)((vuint)texel.second >> 16))};
    return scale4(channels, format == TINCT_TEXEL_U8 ? 1.0F / 0xff00
                            : is_8_bit               ? 1.0F / (255 * 255)
                                                     : 1.0F / 0xffff);
}

TINCT_INLINE vec4 tinct_filter_fixed_point(const void *texels, TinctTexelFormat format,
                                           const TinctFootprint *footprint) {
    TinctPacked texel = tinct_filter_square(texels, format, &footprint->fine);
    if (footprint->blends)
        texel = tinct_mix_packed(texel, tinct_filter_square(texels, format, &footprint->coarse),
                                 tinct_pack_weight(footprint->between));
    return tinct_convert_to_floats(texel, format);
}

TINCT_INLINE vec4 tinct_filter_packed(const void *texels, bool is_8_bit, const TinctFootprint *footprint) {
    return tinct_filter_fixed_point(texels, is_8_bit ? TINCT_TEXEL_U8 : TINCT_TEXEL_U16, footprint);
}

TINCT_INLINE vec4 tinct_float_row(const void *texels, const TinctIndices *row, vfloat weight) {
    return mix4(gather4_at(texels, row->lanes, 16), gather4_at((const float *)texels + 4, row->lanes, 16),
                weight);
}

TINCT_INLINE vec4 tinct_float_square(const void *texels, const TinctSquare *square) {
    return mix4(tinct_float_row(texels, &square->upper, square->t.x),
                tinct_float_row(texels, &square->lower, square->t.x), square->t.y);
}

TINCT_INLINE vec4 tinct_filter(const TinctTexture *texture, const TinctFootprint *footprint) {
    if (texture->format == TINCT_TEXEL_GAMMA8)
        return tinct_filter_fixed_point(texture->texels, TINCT_TEXEL_GAMMA8, footprint);
    if (texture->format == TINCT_TEXEL_U8)
        return tinct_filter_packed(texture->texels, true, footprint);
    if (texture->format == TINCT_TEXEL_U16)
        return tinct_filter_packed(texture->texels, false, footprint);
    const vec4 fine_sample = tinct_float_square(texture->texels, &footprint->fine);
    return footprint->blends ? mix4(fine_sample, tinct_float_square(texture->texels, &footprint->coarse),
                                    footprint->between)
                             : fine_sample;
}

#endif
