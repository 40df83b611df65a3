// Shadow map sampling. The map stores the first four moments of depth, prefiltered, so one sample yields a
// soft edge: Peters and Klein, "Moment Shadow Mapping".
#ifndef TINCT_LANES_SHADOW_H
#define TINCT_LANES_SHADOW_H

#include "maths.h"
#include "texture.h"

typedef enum TinctShadowKind {
    TINCT_SHADOW_PARALLEL,
    TINCT_SHADOW_CONE,
    TINCT_SHADOW_CUBE, // six perspective faces, stacked vertically in the map: +x, -x, +y, -y, +z, -z
} TinctShadowKind;

struct TinctShadow {
    TinctShadowKind kind;
    float light_from_view[3][4];     // light space: x right, y down, z away from the light
    float uv_scale[2];               // from x and y, after any perspective division
    float face_step;                 // the v distance between cube faces
    float depth_scale, depth_offset; // from z to the map's depth range of -1..1
    float blur;                      // the filter width; with perspective, at distance 1
    // The texels are followed by the lit depths: for each texel, including the border, the maximum
    // receiver depth that is unshadowed, as a float.
    TinctTexture map;
};

// The filtered moments at a receiver.
typedef struct TinctShadowSample {
    vec4 moments;
    vfloat depth; // of the receiver
} TinctShadowSample;

// Transforms `point` to the space of the cube face that contains it, and sets `face` to that face's index.
TINCT_INLINE vec3 tinct_onto_cube(vec3 point, vfloat *face) {
    const vint is_x_major = vabs(point.x) >= vmax(vabs(point.y), vabs(point.z));
    const vint is_y_major = vabs(point.y) >= vabs(point.z);
    point = select3(is_x_major, make3(point.y, point.z, point.x),
                    select3(is_y_major, make3(point.z, point.x, point.y), point));
    *face = vselect(is_x_major, 0.0F, vselect(is_y_major, 2.0F, 4.0F)) + vselect(point.z < 0.0F, 1.0F, 0.0F);
    return make3(tinct_flip_sign(point.x, (vuint)point.z), point.y, vabs(point.z));
}

// Returns the shadow map UV coordinates and depth of the receiver at `position`. An offset of one filter
// width along `normal` prevents self-shadowing.
TINCT_INLINE vec3 tinct_project_receiver(const TinctShadow *shadow, vec3 position, vec3 normal) {
    vec3 point;
    vec2 center = make2(0.5F, 0.5F);
    if (shadow->kind == TINCT_SHADOW_PARALLEL) {
        point = transform_point(shadow->light_from_view, mad3(normal, shadow->blur, position));
    } else {
        point = transform_point(shadow->light_from_view, position);
        point =
            mad3(transform_direction(shadow->light_from_view, normal), shadow->blur * length3(point), point);
        if (shadow->kind == TINCT_SHADOW_CUBE) {
            vfloat face;
            point = tinct_onto_cube(point, &face);
            center.y = vmad(face - 2.5F, shadow->face_step, 0.5F);
        }
        const vfloat inverse_z = 1.0F / point.z;
        point = make3(point.x * inverse_z, point.y * inverse_z, point.z);
    }
    return make3(vsaturate(vmad(point.x, shadow->uv_scale[0], center.x)),
                 vsaturate(vmad(point.y, shadow->uv_scale[1], center.y)),
                 vmad(point.z, shadow->depth_scale, shadow->depth_offset));
}

// Writes the texel addresses for the receiver at `position` to `square`, and returns the receiver's depth.
TINCT_INLINE vfloat tinct_find_in_shadow(const TinctShadow *shadow, vec3 position, vec3 normal,
                                         TinctSquare *square) {
    const vec3 receiver = tinct_project_receiver(shadow, position, normal);
    tinct_find_square(&shadow->map, xy(receiver), splat_int(0), splat_int(0), square);
    return receiver.z;
}

// `receiver` is a result of tinct_project_receiver.
TINCT_INLINE TinctShadowSample tinct_sample_moments(const TinctShadow *shadow, vec3 receiver) {
    TinctSquare square;
    tinct_find_square(&shadow->map, xy(receiver), splat_int(0), splat_int(0), &square);
    const TinctShadowSample sample = {tinct_float_square(shadow->map.texels, &square), receiver.z};
    return sample;
}

// The index of the nearest texel to `receiver`, in the lit depths.
TINCT_INLINE vint tinct_find_shadow_texel(const TinctShadow *shadow, vec3 receiver) {
    const float width = (float)shadow->map.width;
    const vfloat row = to_float(to_int(vmad(receiver.y, (float)shadow->map.height, 1.0F)));
    return to_int(row * (width + 2)) + to_int(vmad(receiver.x, width, 1.0F));
}

// A conservative test of `depth` against the lit depths at `texel_indices`, which most lit receivers pass.
// The remaining receivers require tinct_visibility.
TINCT_INLINE vint tinct_is_trivially_lit(const TinctShadow *shadow, const uint32_t *texel_indices,
                                         vfloat depth) {
    const float *lit_depths =
        (const float *)shadow->map.texels + 4 * (shadow->map.width + 2) * (shadow->map.height + 2);
    return vmin(depth, 0.97F) <= gather4_at(lit_depths, texel_indices, sizeof(float)).x;
}

TINCT_INLINE TinctShadowSample tinct_sample_shadow(const TinctShadow *shadow, vec3 position, vec3 normal) {
    return tinct_sample_moments(shadow, tinct_project_receiver(shadow, position, normal));
}

// The lower bound on the occluded fraction of the filter region, given `sample.moments` (Hamburger 4MSM).
// The bound is attained by a distribution on three depths: the receiver's, and the two roots of a quadratic.
TINCT_INLINE vfloat tinct_hidden_part(TinctShadowSample sample) {
    // A small bias toward a wide distribution makes the system solvable in single precision.
    const float moment_bias = 4e-6F;
    const vfloat moment1 = sample.moments.x * (1 - moment_bias);
    const vfloat moment2 = vmad(sample.moments.y, 1 - moment_bias, 0.375F * moment_bias);
    const vfloat moment3 = sample.moments.z * (1 - moment_bias);
    const vfloat moment4 = vmad(sample.moments.w, 1 - moment_bias, 0.375F * moment_bias);
    const vfloat depth = vclamp(sample.depth, -1.0F, 0.97F);

    // Cholesky decomposition of the moments' Hankel matrix.
    const vfloat variance = vmad(-moment1, moment1, moment2);
    const vfloat covariance = vmad(-moment1, moment2, moment3);
    const vfloat inverse_variance = 1.0F / variance;
    const vfloat slope = covariance * inverse_variance;
    const vfloat residual_variance = vmax(vmad(-covariance, slope, vmad(-moment2, moment2, moment4)), 1e-9F);
    const vfloat depth_offset = depth - moment1;
    const vfloat quadratic_coefficient =
        (vmad(depth, depth, -moment2) - slope * depth_offset) / residual_variance;
    const vfloat linear_coefficient = depth_offset * inverse_variance - slope * quadratic_coefficient;
    const vfloat constant_coefficient = 1.0F - linear_coefficient * moment1 - quadratic_coefficient * moment2;

    const vfloat inverse_quadratic_coefficient = 1.0F / quadratic_coefficient;
    const vfloat root_midpoint = -0.5F * linear_coefficient * inverse_quadratic_coefficient;
    const vfloat root_product = constant_coefficient * inverse_quadratic_coefficient;
    const vfloat root_half_distance = vsqrt(vmax(vmad(root_midpoint, root_midpoint, -root_product), 0.0F));
    const vfloat near_root = root_midpoint - root_half_distance;
    const vfloat far_root = root_midpoint + root_half_distance;
    // Behind both roots, all weight but the receiver's occludes. Between the roots, only the near root's
    // weight occludes.
    const vint is_behind_roots = depth > far_root;
    const vfloat support_depth = vselect(is_behind_roots, near_root, depth);
    const vfloat support_weight =
        (support_depth * far_root - moment1 * (support_depth + far_root) + moment2) /
        ((far_root - vselect(is_behind_roots, depth, near_root)) * (depth - near_root));
    return vselect(depth > near_root, support_weight + vselect(is_behind_roots, 1.0F, 0.0F), 0.0F);
}

// Rescales the occlusion of `sample` to reduce light bleeding.
TINCT_INLINE vfloat tinct_visibility(TinctShadowSample sample) {
    return 1.0F - vsaturate(vmad(tinct_hidden_part(sample), 1.06F, -0.01F));
}

// The unoccluded fraction of the light at `position`, from 0 to 1. `normal` must have unit length.
TINCT_INLINE vfloat shadow_visibility(const TinctShadow *shadow, vec3 position, vec3 normal) {
    const vec3 receiver = tinct_project_receiver(shadow, position, normal);
    TinctIndices texel_indices;
    spill_indices(&texel_indices, tinct_find_shadow_texel(shadow, receiver));
    const vint is_lit = tinct_is_trivially_lit(shadow, texel_indices.lanes, receiver.z);
    return all(is_lit) ? splat(1.0F)
                       : vselect(is_lit, 1.0F, tinct_visibility(tinct_sample_moments(shadow, receiver)));
}

// shadow_visibility for the positions of a whole batch and the three rows `normals`; faster, because its
// loads overlap. If `weights` is not NULL, the result is 1 where the weight is not positive.
// `shadowed_vectors` receives the vectors in which `visibility_row` may be below 1.
static inline void tinct_sample_shadow_rows(const TinctShadow *source_shadow, TinctBatch *batch,
                                            TinctRow *normals, const float *weights, float *visibility_row,
                                            TinctVectorList *shadowed_vectors) {
    const TinctShadow shadow = *source_shadow;
    TinctRow receivers[3], moments[4];
    TinctIndices texel_indices[TINCT_BATCH / TINCT_LANES];
    TINCT_FOR_LANES(i, batch) {
        const vec3 receiver = tinct_project_receiver(&shadow, load3(batch->position, i), load3(normals, i));
        store3(receivers, i, receiver);
        texel_indices[i / TINCT_LANES].vector = tinct_find_shadow_texel(&shadow, receiver);
    }
    int vector_count = 0;
    TINCT_FOR_LANES(i, batch) {
        vint is_lit =
            tinct_is_trivially_lit(&shadow, texel_indices[i / TINCT_LANES].lanes, load(receivers[2], i));
        if (weights)
            is_lit |= ~(load(weights, i) > 0.0F);
        store(visibility_row, i, vselect(is_lit, 1.0F, 0.0F));
        shadowed_vectors->indices[vector_count] = i / TINCT_LANES;
        vector_count += !all(is_lit);
    }
    shadowed_vectors->vector_count = vector_count;
    for (int k = 0; k < vector_count; k++) {
        const int i = shadowed_vectors->indices[k] * TINCT_LANES;
        store4(moments, i, tinct_sample_moments(&shadow, load3(receivers, i)).moments);
    }
    for (int k = 0; k < vector_count; k++) {
        const int i = shadowed_vectors->indices[k] * TINCT_LANES;
        const TinctShadowSample sample = {load4(moments, i), load(receivers[2], i)};
        store(visibility_row, i, vmax(tinct_visibility(sample), load(visibility_row, i)));
    }
}

// tinct_sample_shadow_rows with the normals of `batch`.
static inline void shadow_visibility_row(const TinctShadow *shadow, TinctBatch *batch, float *row) {
    TinctRow normals[3];
    TinctVectorList shadowed_vectors;
    TINCT_FOR_LANES(i, batch) {
        store3(normals, i, normalize3(load3(batch->normal, i)));
    }
    tinct_sample_shadow_rows(shadow, batch, normals, NULL, row, &shadowed_vectors);
}

#endif
