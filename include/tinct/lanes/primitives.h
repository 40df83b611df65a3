// The SIMD vector types, and the operations that have a separate implementation for each instruction set.
//
// + - * / and comparisons apply to each lane of a vfloat, and either operand may be a scalar. A comparison
// returns a vint mask with all bits set in the lanes where it is true, for vselect, &, | and ~.
#ifndef TINCT_LANES_PRIMITIVES_H
#define TINCT_LANES_PRIMITIVES_H

#include "../plugin.h"

#if TINCT_LANES > 4
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

// A sanitizer build defines TINCT_INLINE as `static inline`; otherwise a large shader takes minutes to
// compile.
#ifndef TINCT_INLINE
#define TINCT_INLINE static inline __attribute__((always_inline))
#endif

typedef float vfloat __attribute__((vector_size(4 * TINCT_LANES)));
typedef int32_t vint __attribute__((vector_size(4 * TINCT_LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * TINCT_LANES)));

typedef struct vec2 {
    vfloat x, y;
} vec2;
typedef struct vec3 {
    vfloat x, y, z;
} vec3;
typedef struct vec4 {
    vfloat x, y, z, w;
} vec4;

#if TINCT_LANES == 16
#define TINCT_X86(operation) _mm512_##operation
#elif TINCT_LANES == 8
#define TINCT_X86(operation) _mm256_##operation
#elif defined(__SSE2__)
#define TINCT_X86(operation) _mm_##operation
#endif

TINCT_INLINE vfloat vzero(void) {
    const vfloat zero = {0};
    return zero;
}

// Broadcasts a scalar `value` to every lane, and returns a vector `value` unchanged. The macros below use
// splat to accept both.
#define splat(value) ((value) - vzero())
#define splat_int(value) ((value) + (vint)vzero())

// Iterates over `batch`: `i` is the index of the first element of each SIMD vector.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name to declare
#define TINCT_FOR_LANES(i, batch) for (int i = 0, i##_end = (batch)->count; i < i##_end; i += TINCT_LANES)

// `row + i` must be aligned for a SIMD vector, as it is in a batch.
TINCT_INLINE vfloat load(const float *row, int i) {
    return *(const vfloat *)(row + i);
}

// An unaligned load.
TINCT_INLINE vfloat load_floats(const float *floats) {
    vfloat value;
    __builtin_memcpy(&value, floats, sizeof value);
    return value;
}

TINCT_INLINE void store(float *row, int i, vfloat value) {
    *(vfloat *)(row + i) = value;
}

TINCT_INLINE vint lane_index(void) {
    static const int32_t indices[16]
        __attribute__((aligned(64))) = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const vint *)indices;
}

TINCT_INLINE vfloat to_float(vint value) {
    return __builtin_convertvector(value, vfloat);
}

// Truncates `value` toward zero. The result is unspecified in lanes that are out of range.
TINCT_INLINE vint to_int(vfloat value) {
#ifdef TINCT_X86
    return (vint)TINCT_X86(cvttps_epi32)(value);
#else
    return __builtin_convertvector(value, vint);
#endif
}

// Packs `condition` into one bit per lane, with lane 0 in the lowest bit.
TINCT_INLINE unsigned lane_bits(vint condition) {
#if TINCT_LANES == 16
    return _mm512_movepi32_mask((__m512i)condition);
#elif defined(TINCT_X86)
    return (unsigned)TINCT_X86(movemask_ps)((vfloat)condition);
#else
    const vint bits = (condition >> 31) & (splat_int(1) << lane_index());
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

TINCT_INLINE bool any(vint condition) {
    return lane_bits(condition) != 0;
}

TINCT_INLINE bool all(vint condition) {
    return lane_bits(condition) == (1U << TINCT_LANES) - 1;
}

TINCT_INLINE vint select_int(vint condition, vint if_true, vint if_false) {
    return (condition & if_true) | (~condition & if_false);
}

#define vselect(condition, if_true, if_false) \
    ((vfloat)select_int(condition, (vint)splat(if_true), (vint)splat(if_false)))

// min and max return `rhs` where `lhs` is NaN, so clamping also removes NaN.
TINCT_INLINE vfloat tinct_min(vfloat lhs, vfloat rhs) {
#ifdef TINCT_X86
    return TINCT_X86(min_ps)(lhs, rhs);
#else
    return vselect(lhs < rhs, lhs, rhs);
#endif
}

TINCT_INLINE vfloat tinct_max(vfloat lhs, vfloat rhs) {
#ifdef TINCT_X86
    return TINCT_X86(max_ps)(lhs, rhs);
#else
    return vselect(lhs > rhs, lhs, rhs);
#endif
}

// value * factor + offset, fused if the instruction set has FMA.
TINCT_INLINE vfloat tinct_mad(vfloat value, vfloat factor, vfloat offset) {
#if TINCT_LANES > 4
    return TINCT_X86(fmadd_ps)(value, factor, offset);
#else
    return value * factor + offset;
#endif
}

#define vmin(lhs, rhs) tinct_min(splat(lhs), splat(rhs))
#define vmax(lhs, rhs) tinct_max(splat(lhs), splat(rhs))
#define vmad(value, factor, offset) tinct_mad(splat(value), splat(factor), splat(offset))
#define vclamp(value, low, high) vmin(vmax(value, low), high)

TINCT_INLINE vfloat vabs(vfloat value) {
    return (vfloat)((vint)value & 0x7fffffff);
}

TINCT_INLINE vfloat vsqrt(vfloat value) {
#ifdef TINCT_X86
    return TINCT_X86(sqrt_ps)(value);
#else
    for (int lane = 0; lane < TINCT_LANES; lane++)
        value[lane] = __builtin_sqrtf(value[lane]);
    return value;
#endif
}

// 1 / sqrt(value) for a positive, finite `value`. Relative error 1e-6.
TINCT_INLINE vfloat vinversesqrt(vfloat value) {
#if TINCT_LANES == 16
    const vfloat estimate = _mm512_rsqrt14_ps(value);
#elif defined(TINCT_X86)
    const vfloat estimate = TINCT_X86(rsqrt_ps)(value);
#else
    const vfloat estimate = 1.0F / vsqrt(value);
#endif
    return estimate * vmad(value * estimate, estimate * -0.5F, 1.5F);
}

TINCT_INLINE vfloat vfloor(vfloat value) {
#if TINCT_LANES == 16
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif TINCT_LANES == 8
    return _mm256_floor_ps(value);
#else
    const vfloat truncated_value = to_float(to_int(value));
    return vselect(vabs(value) < 0x1p23F, truncated_value - vselect(truncated_value > value, 1.0F, 0.0F),
                   value);
#endif
}

typedef float TinctQuad __attribute__((vector_size(16), aligned(4), may_alias));

// Concatenates the 4-float records of lanes `first_lane`, `first_lane + 4` and so on.
TINCT_INLINE vfloat tinct_load_quads(const char *base, const uint32_t *indices, size_t stride,
                                     int first_lane) {
#define TINCT_QUAD(lane) (*(const TinctQuad *)(base + indices[first_lane + (lane)] * stride))
#if TINCT_LANES == 16
    __m512 quads = _mm512_broadcast_f32x4(TINCT_QUAD(0));
    quads = _mm512_mask_broadcast_f32x4(quads, 0x00f0, TINCT_QUAD(4));
    quads = _mm512_mask_broadcast_f32x4(quads, 0x0f00, TINCT_QUAD(8));
    return _mm512_mask_broadcast_f32x4(quads, 0xf000, TINCT_QUAD(12));
#elif TINCT_LANES == 8
    return _mm256_insertf128_ps(_mm256_castps128_ps256(TINCT_QUAD(0)), TINCT_QUAD(4), 1);
#else
    return TINCT_QUAD(0);
#endif
#undef TINCT_QUAD
}

// Transposes each group of four lanes across `row0`, `row1`, `row2` and `row3`.
TINCT_INLINE vec4 tinct_transpose(vfloat row0, vfloat row1, vfloat row2, vfloat row3) {
#ifdef TINCT_X86
    const vfloat rows01_low = TINCT_X86(unpacklo_ps)(row0, row1);
    const vfloat rows01_high = TINCT_X86(unpackhi_ps)(row0, row1);
    const vfloat rows23_low = TINCT_X86(unpacklo_ps)(row2, row3);
    const vfloat rows23_high = TINCT_X86(unpackhi_ps)(row2, row3);
    const vec4 columns = {TINCT_X86(shuffle_ps)(rows01_low, rows23_low, 0x44),
                          TINCT_X86(shuffle_ps)(rows01_low, rows23_low, 0xee),
                          TINCT_X86(shuffle_ps)(rows01_high, rows23_high, 0x44),
                          TINCT_X86(shuffle_ps)(rows01_high, rows23_high, 0xee)};
#else
    const vec4 columns = {{row0[0], row1[0], row2[0], row3[0]},
                          {row0[1], row1[1], row2[1], row3[1]},
                          {row0[2], row1[2], row2[2], row3[2]},
                          {row0[3], row1[3], row2[3], row3[3]}};
#endif
    return columns;
}

// For each lane, loads the four floats at `base + indices[lane] * stride` bytes. Contiguous loads and a
// transpose are several times faster than four gather instructions.
TINCT_INLINE vec4 gather4_at(const void *base, const uint32_t *indices, size_t stride) {
    const char *bytes = (const char *)base;
    return tinct_transpose(
        tinct_load_quads(bytes, indices, stride, 0), tinct_load_quads(bytes, indices, stride, 1),
        tinct_load_quads(bytes, indices, stride, 2), tinct_load_quads(bytes, indices, stride, 3));
}

// Indices spilled to memory, for gather4_at.
typedef union TinctIndices {
    vint vector;
    uint32_t lanes[TINCT_LANES];
} TinctIndices;

TINCT_INLINE void spill_indices(TinctIndices *spilled_indices, vint indices) {
    spilled_indices->vector = indices;
    // Reloading lanes from memory is cheaper than the extract instructions that the compiler would emit.
    __asm__("" : "+m"(*spilled_indices));
}

TINCT_INLINE vec4 gather4(const void *base, vint indices, size_t stride) {
    TinctIndices spilled_indices;
    spill_indices(&spilled_indices, indices);
    return gather4_at(base, spilled_indices.lanes, stride);
}

#endif
