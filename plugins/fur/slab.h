// The segment of a view ray in one shell's slab, in the 2D grid of the strands. All lengths are in cells.
#pragma once

#include <tinct/lanes.h>

constexpr int MAX_VECTOR_COUNT = TINCT_BATCH / TINCT_LANES;

constexpr float MAX_SLAB_COUNT = 4; // in a merged slab
// The range of the length of a ray segment, in slab thicknesses.
constexpr float MIN_RAY_DISPLACEMENT = 0.6F;
constexpr float MAX_RAY_DISPLACEMENT = 10;

// Scales a hash, as a signed integer, to -0.5..0.5.
constexpr float HASH_SCALE = 0x1p-32F;

typedef struct StrandParameters {
    float thickness, tufts, bump;
    TinctMap pattern;
    float slab_thickness;   // the distance between shells
    float half_slab_height; // half of slab_thickness, as a fraction of the fur length
} StrandParameters;

typedef struct Slab {
    vec2 root;             // the surface point below the midpoint of the ray segment
    vec2 ray_displacement; // the ray segment, projected onto the surface
    vec2 light_direction;  // projected onto the surface
    vfloat pixel_size;
    vfloat height;     // 0 at the roots, 1 at the longest tips
    vfloat slab_count; // the thickness, in units of slab_thickness
    vfloat opacity;    // scales the optical depth
    vfloat brightness; // of the tuft
} Slab;

TINCT_INLINE vfloat compute_cross_product(vec2 first_vector, vec2 second_vector) {
    return first_vector.x * second_vector.y - first_vector.y * second_vector.x;
}

// ---- Planar projection along the normal's dominant axis, which needs no UVs ----

typedef struct Projection {
    vint is_x_dominant, is_y_dominant;
} Projection;

// The differences between the component magnitudes of `normal`, which determine its dominant axis.
TINCT_INLINE vec2 compute_axis_dominance(vec3 normal) {
    // The bias breaks ties, which rounding would otherwise resolve differently in each fragment.
    return make2(vabs(normal.x) - vabs(normal.z) + 0.001F, vabs(normal.y) - vabs(normal.z) + 0.002F);
}

TINCT_INLINE Projection select_projection(vec2 axis_dominance) {
    const Projection projection = {axis_dominance.x > vmax(axis_dominance.y, 0.0F),
                                   axis_dominance.y > vmax(axis_dominance.x, 0.0F)};
    return projection;
}

// Includes a small rotation, so that an axis-aligned view is not parallel to the grid rows.
TINCT_INLINE vec2 project_vector(Projection projection, vec3 vector) {
    const vec2 planar_vector = make2(vselect(projection.is_x_dominant, vector.z, vector.x),
                                     vselect(projection.is_y_dominant, vector.z, vector.y));
    return make2(vmad(planar_vector.x, 0.96F, planar_vector.y * -0.28F),
                 vmad(planar_vector.x, 0.28F, planar_vector.y * 0.96F));
}
