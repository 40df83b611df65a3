// SIMD primitives of the rasterizer, per instruction set: lane masks, transposes and vertex tables. A quad is
// four consecutive floats.
#pragma once

#include "geometry/meshlets.h"

#include <tinct/lanes.h>

constexpr int LANES = TINCT_LANES;
constexpr unsigned ALL_LANES = (1U << LANES) - 1;

// For loops over lanes, samples or corners, whose arrays are allocated to registers only if the loop is
// unrolled.
#define UNROLLED _Pragma("GCC unroll 16")

// Vectors with scalar access to their lanes.
typedef union IntLanes {
    vint vector;
    int32_t lanes[LANES];
} IntLanes;

typedef union FloatLanes {
    vfloat vector;
    float lanes[LANES];
} FloatLanes;

// Combine masks with &, | and clear_lanes. AVX-512 stores masks in mask registers.
#if TINCT_LANES == 16
typedef __mmask16 LaneMask;

TINCT_INLINE LaneMask compare_greater(vfloat left, vfloat right) {
    return _mm512_cmp_ps_mask(left, right, _CMP_GT_OQ);
}

TINCT_INLINE LaneMask compare_equal(vint left, vint right) {
    return _mm512_cmpeq_epi32_mask((__m512i)left, (__m512i)right);
}

TINCT_INLINE LaneMask compare_greater_int(vint left, vint right) {
    return _mm512_cmpgt_epi32_mask((__m512i)left, (__m512i)right);
}

TINCT_INLINE unsigned get_mask_bits(LaneMask mask) {
    return mask;
}

TINCT_INLINE LaneMask make_lane_mask(unsigned bits) {
    return (LaneMask)bits;
}

TINCT_INLINE vfloat select_lanes(LaneMask mask, vfloat if_true, vfloat if_false) {
    return _mm512_mask_blend_ps(mask, if_false, if_true);
}

TINCT_INLINE vint min_int(vint left, vint right) {
    return (vint)_mm512_min_epi32((__m512i)left, (__m512i)right);
}

TINCT_INLINE vint max_int(vint left, vint right) {
    return (vint)_mm512_max_epi32((__m512i)left, (__m512i)right);
}
#else
typedef vint LaneMask;

TINCT_INLINE LaneMask compare_greater(vfloat left, vfloat right) {
    return left > right;
}

TINCT_INLINE LaneMask compare_equal(vint left, vint right) {
    return left == right;
}

TINCT_INLINE LaneMask compare_greater_int(vint left, vint right) {
    return left > right;
}

TINCT_INLINE unsigned get_mask_bits(LaneMask mask) {
    return lane_bits(mask);
}

TINCT_INLINE LaneMask make_lane_mask(unsigned bits) {
    const vint lane_flags = splat_int(1) << lane_index();
    return (lane_flags & (int)bits) == lane_flags;
}

TINCT_INLINE vfloat select_lanes(LaneMask mask, vfloat if_true, vfloat if_false) {
#if TINCT_LANES == 8
    return _mm256_blendv_ps(if_false, if_true, (vfloat)mask);
#else
    return vselect(mask, if_true, if_false);
#endif
}

TINCT_INLINE vint min_int(vint left, vint right) {
#if TINCT_LANES == 8
    return (vint)_mm256_min_epi32((__m256i)left, (__m256i)right);
#else
    return select_int(left < right, left, right);
#endif
}

TINCT_INLINE vint max_int(vint left, vint right) {
#if TINCT_LANES == 8
    return (vint)_mm256_max_epi32((__m256i)left, (__m256i)right);
#else
    return select_int(left > right, left, right);
#endif
}
#endif

TINCT_INLINE LaneMask clear_lanes(LaneMask mask, LaneMask cleared_mask) {
    return mask & ~cleared_mask;
}

TINCT_INLINE vint select_int_lanes(LaneMask mask, vint if_true, vint if_false) {
    return (vint)select_lanes(mask, (vfloat)if_true, (vfloat)if_false);
}

// Returns `if_negative` in the lanes where `signs` < 0, and else `if_nonnegative`.
TINCT_INLINE vfloat select_by_sign(vint signs, vfloat if_negative, vfloat if_nonnegative) {
#if TINCT_LANES == 8
    return _mm256_blendv_ps(if_nonnegative, if_negative, (vfloat)signs);
#else
    return select_lanes(compare_greater_int(splat_int(0), signs), if_negative, if_nonnegative);
#endif
}

TINCT_INLINE vfloat zero_inactive_lanes(LaneMask mask, vfloat value) {
#if TINCT_LANES == 16
    return select_lanes(mask, value, vzero());
#else
    return (vfloat)(mask & (vint)value);
#endif
}

TINCT_INLINE vfloat zero_masked_lanes(LaneMask mask, vfloat value) {
#if TINCT_LANES == 16
    return select_lanes(mask, vzero(), value);
#else
    return zero_inactive_lanes(~mask, value);
#endif
}

TINCT_INLINE int find_first_lane(unsigned bits) {
    return __builtin_ctz(bits);
}

// Returns one bit for each of the first `lane_count` lanes; `lane_count` may exceed LANES.
TINCT_INLINE unsigned make_prefix_bits(int lane_count) {
    return lane_count < LANES ? (1U << lane_count) - 1 : ALL_LANES;
}

TINCT_INLINE int count_lanes(unsigned bits) {
    return LANES > 4 ? __builtin_popcount(bits) : (int)(0x4332322132212110 >> (4 * bits) & 15);
}

TINCT_INLINE vint load_unaligned(const uint32_t *values) {
    vint vector;
    __builtin_memcpy(&vector, values, sizeof vector);
    return vector;
}

// Returns the positions of the set bits of `bits`, which is below 16, one per byte from the lowest byte on.
TINCT_INLINE uint32_t list_bit_positions(unsigned bits) {
    static constexpr uint32_t positions[] = {0,      0x00,     0x01,     0x0100,    0x02,   0x0200,
                                             0x0201, 0x020100, 3,        0x0300,    0x0301, 0x030100,
                                             0x0302, 0x030200, 0x030201, 0x03020100};
    return positions[bits];
}

// Stores the `values` of `lanes` contiguously. `output` must have capacity for a full vector.
TINCT_INLINE void compress_lanes(uint32_t *output, unsigned lanes, const uint32_t *values) {
#if TINCT_LANES == 16
    _mm512_storeu_si512(output, _mm512_maskz_compress_epi32((LaneMask)lanes, _mm512_loadu_si512(values)));
#elif TINCT_LANES == 8
    const uint64_t high_indices = list_bit_positions(lanes >> 4) + 0x04040404;
    const uint64_t indices = list_bit_positions(lanes & 15) | high_indices << 8 * count_lanes(lanes & 15);
    _mm256_storeu_si256((__m256i *)output, _mm256_permutevar8x32_epi32(
                                               (__m256i)load_unaligned(values),
                                               _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)indices))));
#else
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        *output = values[lane];
        output += lanes >> lane & 1;
    }
#endif
}

// Assigns `first_value`, `first_value + step`, ... to the `values` of `lanes`, in lane order.
TINCT_INLINE void enumerate_lanes(uint32_t values[LANES], unsigned lanes, uint32_t first_value,
                                  uint32_t step) {
#if TINCT_LANES == 16
    _mm512_storeu_si512(values, _mm512_maskz_expand_epi32(
                                    (LaneMask)lanes, (__m512i)((vuint)lane_index() * step + first_value)));
#else
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        values[lane] = first_value;
        first_value += step & -(lanes >> lane & 1);
    }
#endif
}

// Returns lanes 4 * `quad_index` to 4 * `quad_index` + 3.
TINCT_INLINE TinctQuad extract_quad(vfloat vector, [[maybe_unused]] int quad_index) {
#if TINCT_LANES == 16
    return quad_index == 0   ? _mm512_castps512_ps128(vector)
           : quad_index == 1 ? _mm512_extractf32x4_ps(vector, 1)
           : quad_index == 2 ? _mm512_extractf32x4_ps(vector, 2)
                             : _mm512_extractf32x4_ps(vector, 3);
#elif TINCT_LANES == 8
    return quad_index == 0 ? _mm256_castps256_ps128(vector) : _mm256_extractf128_ps(vector, 1);
#else
    return vector;
#endif
}

// Returns `values[i * stride]` in each lane of quad i.
TINCT_INLINE vuint broadcast_to_quads(const uint32_t *values, [[maybe_unused]] size_t stride) {
    vint quads = splat_int((int32_t)values[0]);
#if TINCT_LANES == 8
    quads = (vint)_mm256_blend_epi32((__m256i)quads, _mm256_set1_epi32((int32_t)values[stride]), 0xf0);
#else
    UNROLLED
    for (size_t i = 1; i < LANES / 4; i++)
        quads = select_int_lanes(make_lane_mask(15U << 4 * i), splat_int((int32_t)values[i * stride]), quads);
#endif
    return (vuint)quads;
}

// Quad j of `input[i]` becomes quad i of `output[j]`, for LANES / 4 vectors.
TINCT_INLINE void transpose_quads(const vfloat *input, vfloat *output) {
#if TINCT_LANES == 16
    const vfloat low_halves[2] = {_mm512_shuffle_f32x4(input[0], input[1], 0x44),
                                  _mm512_shuffle_f32x4(input[2], input[3], 0x44)};
    const vfloat high_halves[2] = {_mm512_shuffle_f32x4(input[0], input[1], 0xee),
                                   _mm512_shuffle_f32x4(input[2], input[3], 0xee)};
    output[0] = _mm512_shuffle_f32x4(low_halves[0], low_halves[1], 0x88);
    output[1] = _mm512_shuffle_f32x4(low_halves[0], low_halves[1], 0xdd);
    output[2] = _mm512_shuffle_f32x4(high_halves[0], high_halves[1], 0x88);
    output[3] = _mm512_shuffle_f32x4(high_halves[0], high_halves[1], 0xdd);
#elif TINCT_LANES == 8
    output[0] = _mm256_permute2f128_ps(input[0], input[1], 0x20);
    output[1] = _mm256_permute2f128_ps(input[0], input[1], 0x31);
#else
    output[0] = input[0];
#endif
}

// The inverse of gather4_at. `offsets` are in bytes.
TINCT_INLINE void scatter4(TinctQuad *base, const uint32_t *offsets, vec4 value) {
    char *bytes = (char *)base;
    const vec4 quads = tinct_transpose(value.x, value.y, value.z, value.w);
    UNROLLED
    for (int lane = 0; lane < LANES; lane += 4) {
        *(TinctQuad *)(bytes + offsets[lane]) = extract_quad(quads.x, lane / 4);
        *(TinctQuad *)(bytes + offsets[lane + 1]) = extract_quad(quads.y, lane / 4);
        *(TinctQuad *)(bytes + offsets[lane + 2]) = extract_quad(quads.z, lane / 4);
        *(TinctQuad *)(bytes + offsets[lane + 3]) = extract_quad(quads.w, lane / 4);
    }
}

// Broadcasts element `component_index` of each quad to the four lanes of that quad.
TINCT_INLINE vfloat broadcast_within_quads(vfloat vector, int component_index) {
    const vec4 broadcasts = tinct_transpose(vector, vector, vector, vector);
    return component_index == 0   ? broadcasts.x
           : component_index == 1 ? broadcasts.y
           : component_index == 2 ? broadcasts.z
                                  : broadcasts.w;
}

// Returns the horizontal maximum of each component of `value`.
TINCT_INLINE TinctQuad reduce_max4(vec4 value) {
    const vec4 quads = tinct_transpose(value.x, value.y, value.z, value.w);
    vfloat max_values = vmax(vmax(quads.x, quads.y), vmax(quads.z, quads.w));
#if TINCT_LANES == 16
    max_values = vmax(max_values, _mm512_shuffle_f32x4(max_values, max_values, 0x4e));
    max_values = vmax(max_values, _mm512_shuffle_f32x4(max_values, max_values, 0xb1));
#elif TINCT_LANES == 8
    max_values = vmax(max_values, _mm256_permute2f128_ps(max_values, max_values, 1));
#endif
    return extract_quad(max_values, 0);
}

// Four floats per meshlet vertex, in the layout that is fastest to gather by triangle corner.
#if TINCT_LANES == 16
typedef struct VertexTable {
    vfloat columns[4][MESHLET_MAX_VERTICES / LANES];
} VertexTable;

TINCT_INLINE void store_table_vertices(VertexTable *table, int first_vertex, vec4 value) {
    table->columns[0][first_vertex / LANES] = value.x;
    table->columns[1][first_vertex / LANES] = value.y;
    table->columns[2][first_vertex / LANES] = value.z;
    table->columns[3][first_vertex / LANES] = value.w;
}

TINCT_INLINE vec4 load_table_vertices(const VertexTable *table, int first_vertex) {
    const int i = first_vertex / LANES;
    return (vec4){table->columns[0][i], table->columns[1][i], table->columns[2][i], table->columns[3][i]};
}

TINCT_INLINE vfloat gather_table_column(const vfloat column[4], __m512i indices) {
    return select_lanes(_mm512_test_epi32_mask(indices, _mm512_set1_epi32(32)),
                        _mm512_permutex2var_ps(column[2], indices, column[3]),
                        _mm512_permutex2var_ps(column[0], indices, column[1]));
}

// Returns the values at `corner` of LANES packed `triangles`.
TINCT_INLINE vec4 gather_table_corner(const VertexTable *table, const uint32_t *triangles, int corner) {
    const __m512i indices = (__m512i)(load_unaligned(triangles) >> (CORNER_BITS * corner));
    return (vec4){
        gather_table_column(table->columns[0], indices), gather_table_column(table->columns[1], indices),
        gather_table_column(table->columns[2], indices), gather_table_column(table->columns[3], indices)};
}
#else
typedef struct VertexTable {
    TinctQuad rows[MESHLET_MAX_VERTICES];
} VertexTable;

static constexpr uint32_t SEQUENTIAL_QUAD_OFFSETS[] = {0, 16, 32, 48, 64, 80, 96, 112};

TINCT_INLINE void store_table_vertices(VertexTable *table, int first_vertex, vec4 value) {
    scatter4(table->rows + first_vertex, SEQUENTIAL_QUAD_OFFSETS, value);
}

TINCT_INLINE vec4 load_table_vertices(const VertexTable *table, int first_vertex) {
    return gather4_at(table->rows + first_vertex, SEQUENTIAL_QUAD_OFFSETS, 1);
}

TINCT_INLINE vec4 gather_table_corner(const VertexTable *table, const uint32_t *triangles, int corner) {
    // x86 scales an index register by at most 8, so the indices are doubled, all corners at once.
    union {
        vuint vector;
        uint8_t corners[LANES][4];
    } doubled_indices = {(vuint)load_unaligned(triangles) << 1};
    __asm__("" : "+m"(doubled_indices));
    uint32_t indices[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        indices[lane] = doubled_indices.corners[lane][corner];
    return gather4_at(table->rows, indices, sizeof(TinctQuad) / 2);
}
#endif
