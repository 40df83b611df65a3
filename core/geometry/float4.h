// Vectors of four lanes, which every supported processor has. Mesh processing is bound by indexed loads, so
// wider vectors do not accelerate mesh processing.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef float Float4 __attribute__((vector_size(16)));
typedef int32_t Int4 __attribute__((vector_size(16)));
typedef uint32_t Uint4 __attribute__((vector_size(16)));

// Four 3D vectors as a structure of arrays.
typedef struct Vector4 {
    Float4 x, y, z;
} Vector4;

// Lane 3 is unspecified. `triples` must be padded, as the arrays of base/memory.h are.
static inline Float4 float4_load_triple(const float *triples, size_t triple_index) {
    Float4 lanes;
    memcpy(&lanes, triples + 3 * triple_index, sizeof lanes);
    return lanes;
}

static inline Float4 float4_select_lanes(Int4 mask, Float4 true_lanes, Float4 false_lanes) {
    return (Float4)(((Int4)true_lanes & mask) | ((Int4)false_lanes & ~mask));
}

// Returns the lanes of `right` where `left` or `right` is NaN.
static inline Float4 float4_select_min(Float4 left, Float4 right) {
    return float4_select_lanes(left < right, left, right);
}

static inline Float4 float4_select_max(Float4 left, Float4 right) {
    return float4_select_lanes(left > right, left, right);
}

static inline Float4 float4_clear_sign(Float4 lanes) {
    return (Float4)((Int4)lanes & INT32_MAX);
}

static inline Float4 float4_compute_sqrt(Float4 lanes) {
    return (Float4){sqrtf(lanes[0]), sqrtf(lanes[1]), sqrtf(lanes[2]), sqrtf(lanes[3])};
}

static inline float float4_sum_lanes(Float4 lanes) {
    const Float4 pair_sums = lanes + __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1);
    return pair_sums[0] + pair_sums[1];
}

static inline void float4_transpose_matrix(Float4 row0, Float4 row1, Float4 row2, Float4 row3,
                                           Float4 columns[4]) {
    const Float4 xy01 = __builtin_shufflevector(row0, row1, 0, 4, 1, 5);
    const Float4 xy23 = __builtin_shufflevector(row2, row3, 0, 4, 1, 5);
    const Float4 zw01 = __builtin_shufflevector(row0, row1, 2, 6, 3, 7);
    const Float4 zw23 = __builtin_shufflevector(row2, row3, 2, 6, 3, 7);
    columns[0] = __builtin_shufflevector(xy01, xy23, 0, 1, 4, 5);
    columns[1] = __builtin_shufflevector(xy01, xy23, 2, 3, 6, 7);
    columns[2] = __builtin_shufflevector(zw01, zw23, 0, 1, 4, 5);
    columns[3] = __builtin_shufflevector(zw01, zw23, 2, 3, 6, 7);
}

// Converts lanes 0 to 2 of the four `vectors`, and multiplies each component by `scale`.
static inline Vector4 vector4_load_scaled(const Float4 vectors[4], float scale) {
    Float4 columns[4];
    float4_transpose_matrix(vectors[0], vectors[1], vectors[2], vectors[3], columns);
    return (Vector4){columns[0] * scale, columns[1] * scale, columns[2] * scale};
}

static inline Float4 vector4_compute_dot(Vector4 left, Vector4 right) {
    return left.x * right.x + left.y * right.y + left.z * right.z;
}

static inline Vector4 vector4_compute_cross(Vector4 left, Vector4 right) {
    return (Vector4){left.y * right.z - left.z * right.y, left.z * right.x - left.x * right.z,
                     left.x * right.y - left.y * right.x};
}

static inline Vector4 vector4_scale_lanes(Vector4 vectors, Float4 factors) {
    return (Vector4){vectors.x * factors, vectors.y * factors, vectors.z * factors};
}

// Returns 0 for a length below FLT_MIN. Scaling by a power of two near the inverse of the L1 norm prevents
// the squares from overflowing or underflowing.
static inline Float4 vector4_compute_lengths(Vector4 vectors) {
    constexpr int32_t exponent_mask = 0x7f800000;
    constexpr int32_t doubled_exponent_bias = 0x7f000000;
    const Int4 exponent_bits =
        (Int4)(float4_clear_sign(vectors.x) + float4_clear_sign(vectors.y) + float4_clear_sign(vectors.z)) &
        exponent_mask;
    const Vector4 scaled_vectors =
        vector4_scale_lanes(vectors, (Float4)(doubled_exponent_bias - exponent_bits));
    return float4_compute_sqrt(vector4_compute_dot(scaled_vectors, scaled_vectors)) * (Float4)exponent_bits;
}

// Returns a zero vector in each lane where `lengths` is 0.
static inline Vector4 vector4_divide_by_lengths(Vector4 vectors, Float4 lengths) {
    return vector4_scale_lanes(vectors, float4_select_lanes(lengths > 0, 1 / lengths, (Float4){}));
}

// Returns the scale factor for edges within a sphere of `radius`. The factor centers the edge products in the
// exponent range of float. A power of two preserves exact collinearity.
static inline float compute_edge_scale(double radius) {
    return radius > 0x1p-80 ? ldexpf(1, 40 - ilogb(radius)) : 0x1p120F;
}
