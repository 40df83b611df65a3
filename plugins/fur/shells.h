// The parameters of the fur, the layout of its batch rows, and the shape of its shells.
#pragma once

#include "strands.h"

#include <math.h>

typedef struct Fur {
    int shells;
    float length, density;
    StrandParameters strand_parameters;
    float root_darkness, sheen;
    float gravity, tousle;
    float wind[3], wind_speed;
    TinctMap mask;
    bool merge_shells;

    float gust_phase;
    float max_slab_count; // see merging.h
} Fur;

// The first row of each value among the attributes, the varyings, the corner values and the face values.
enum { TOUSLE_ROW = 0, REST_DOMINANCE_ROW = 3, CURVATURE_ROW = 5, EDGE_LENGTH_ROW = 6, ATTRIBUTE_COUNT = 7 };
enum {
    ROOT_ROW = 0,
    DOMINANCE_ROW = 3,
    LIGHT_ROW = 5,
    PIXEL_SIZE_ROW = 8,
    SLAB_CENTER_ROW = 9,
    SLAB_COUNT_ROW = 10,
    VARYING_COUNT = 11
};
enum {
    CORNER_ROOT_ROW = 0,
    CORNER_SLAB_COUNT_ROW = 3,
    CORNER_PIXEL_ROW = 4,
    CORNER_PARALLAX_ROW = 6,
    CORNER_VALUE_COUNT = 8
};
enum { RAY_DISPLACEMENT_ROW = 0, OPACITY_SCALE_ROW = 3, LIGHT_DIRECTION_ROW = 4, FACE_VALUE_COUNT = 7 };

TINCT_INLINE bool has_merged_slabs(const Fur *fur) {
    return fur->max_slab_count > 1;
}

// The height of the batch's shell, from 0 at the roots to 1 at the longest tips.
TINCT_INLINE float get_shell_height(const Fur *fur, const TinctBatch *batch) {
    return (float)batch->layer_index / (float)fur->shells;
}

// `position` relative to the model's center, in bounding radii.
TINCT_INLINE vec3 normalize_position(const TinctMesh *mesh, vec3 position) {
    return scale3(sub3(position, splat3(mesh->center)), mesh->radius > 1e-30F ? 1 / mesh->radius : 0);
}

// The bounding radius in view space.
TINCT_INLINE float compute_view_space_radius(const TinctNodeInfo *node) {
    const float (*view_from_mesh)[4] = node->view_from_mesh;
    return node->mesh->radius *
           sqrtf(view_from_mesh[0][0] * view_from_mesh[0][0] + view_from_mesh[1][0] * view_from_mesh[1][0] +
                 view_from_mesh[2][0] * view_from_mesh[2][0]);
}

// Multiplies `direction` by the transpose of view_from_mesh, which is exact for normals, and for directions
// under uniform scale.
TINCT_INLINE vec3 transform_to_mesh_space(const TinctNodeInfo *node, vec3 direction) {
    const float (*view_from_mesh)[4] = node->view_from_mesh;
    return normalize3(
        mad3(splat3(view_from_mesh[0]), direction.x,
             mad3(splat3(view_from_mesh[1]), direction.y, scale3(splat3(view_from_mesh[2]), direction.z))));
}

// The mean forces on the hairs, in mesh space.
typedef struct Forces {
    vec3 wind_direction;
    vfloat wind_strength;
    vec3 total_force; // the sum of gravity and wind
} Forces;

TINCT_INLINE Forces compute_forces(const Fur *fur, const TinctNodeInfo *node) {
    const vec3 gravity_direction = normalize3(rotate3(node->mesh_from_world, make3(0.0F, -1.0F, 0.0F)));
    const vec3 wind_direction = normalize3(rotate3(node->mesh_from_world, splat3(fur->wind)));
    const vfloat wind_strength = length3(splat3(fur->wind));
    return (Forces){wind_direction, wind_strength,
                    mad3(wind_direction, wind_strength, scale3(gravity_direction, fur->gravity))};
}

// The offset, of length `height`, from a hair's root. `force` bends the hair in proportion to `height`, but
// never into the surface.
TINCT_INLINE vec3 compute_hair_offset(vec3 normal, vec3 force, float height) {
    const vfloat normal_weight = vmax(1.0F, 0.5F - height * dot3(force, normal));
    return scale3(normalize3(mad3(force, height, scale3(normal, normal_weight))), height);
}

// The force on the hairs of vector `i` of a vertex batch, in mesh space.
TINCT_INLINE vec3 compute_vertex_force(const Fur *fur, const Forces *forces, TinctBatch *batch, int i) {
    const vec3 tousle_force = load3(batch->attribute + TOUSLE_ROW, i);
    const vec3 force = mad3(tousle_force, fur->tousle, forces->total_force);
    if (!(forces->wind_strength[0] > 0))
        return force;
    // Gusts are a sine wave that travels downwind.
    const vfloat downwind_distance =
        dot3(normalize_position(batch->node->mesh, load3(batch->rest_position, i)), forces->wind_direction);
    const vfloat gust_factor = vsin(5.0F * downwind_distance + tousle_force.x - fur->gust_phase);
    return mad3(forces->wind_direction, 0.5F * forces->wind_strength * gust_factor, force);
}

// The derivative of compute_hair_offset with respect to `height`.
TINCT_INLINE vec3 compute_hair_tangent(vec3 normal, vec3 force, float height) {
    return scale3(sub3(compute_hair_offset(normal, force, height + 0.05F),
                       compute_hair_offset(normal, force, height - 0.05F)),
                  10.0F);
}
