// Selects the triangles whose samples may be merged with those of adjacent triangles. A merged fragment is
// shaded at the pixel center, which can be outside its triangle, and is one shading sample instead of
// several.
#pragma once

#include "raster/pipeline_state.h"
#include "raster/simd.h"

constexpr float MAX_SAMPLE_OFFSET = 0.375F; // from the pixel center along each axis, in pixels
// The maximum changes over MAX_SAMPLE_OFFSET of a barycentric coordinate and of a component of the normal.
// These limits exclude slivers, narrow bevels and strongly curved triangles, whose reflections would alias.
constexpr float MAX_BARYCENTRIC_CHANGE = 0.25F;
constexpr float MAX_NORMAL_CHANGE = 0.02F;

typedef struct MergeCandidates {
    unsigned lanes;
    vfloat barycentric_change; // an upper bound for any coordinate, from a sample to its pixel center
} MergeCandidates;

// `barycentric_planes` yield the barycentric coordinates divided by w; `corners` are the screen positions.
TINCT_INLINE MergeCandidates find_merge_candidates(const vec3 barycentric_planes[3], const vec4 corners[3],
                                                   unsigned lanes) {
    vfloat max_gradient = vzero();
    UNROLLED
    for (int k = 0; k < 3; k++)
        max_gradient = vmax(max_gradient, vabs(barycentric_planes[k].x) + vabs(barycentric_planes[k].y));
    const vfloat barycentric_change =
        MAX_SAMPLE_OFFSET * max_gradient / vmin(corners[0].w, vmin(corners[1].w, corners[2].w));
    return (MergeCandidates){
        lanes & get_mask_bits(compare_greater(splat(MAX_BARYCENTRIC_CHANGE), barycentric_change)),
        barycentric_change};
}

// Returns the lanes that `plane`, with `corner_values`, excludes from merging. A color or a varying must not
// be extrapolated below 0 or above 1 if no corner is, because a shader may rely on that, as in sqrt(varying).
TINCT_INLINE unsigned find_rejected_lanes(const PipelineState *pipeline, int plane, vec3 corner_values,
                                          vfloat barycentric_change) {
    const bool is_normal = pipeline->fragment_inputs & TINCT_IN_NORMAL &&
                           plane >= pipeline->first_normal_plane && plane < pipeline->first_normal_plane + 3;
    if (!is_normal && (plane < pipeline->first_color_plane || plane >= pipeline->plane_count))
        return 0;
    const vfloat min_value = vmin(corner_values.x, vmin(corner_values.y, corner_values.z));
    const vfloat max_value = vmax(corner_values.x, vmax(corner_values.y, corner_values.z));
    const vfloat max_change = (max_value - min_value) * barycentric_change;
    if (is_normal)
        return get_mask_bits(compare_greater(max_change, splat(MAX_NORMAL_CHANGE)));
    return get_mask_bits(
        clear_lanes(compare_greater(max_change, min_value), compare_greater(vzero(), min_value)) |
        clear_lanes(compare_greater(max_value + max_change, splat(1.0F)),
                    compare_greater(max_value, splat(1.0F))));
}

// `corners` are the values of the four planes from `first_plane` on.
TINCT_INLINE void filter_merge_candidates(MergeCandidates *candidates, const PipelineState *pipeline,
                                          int first_plane, const vec4 corners[3]) {
    const vec3 corner_values[] = {{corners[0].x, corners[1].x, corners[2].x},
                                  {corners[0].y, corners[1].y, corners[2].y},
                                  {corners[0].z, corners[1].z, corners[2].z},
                                  {corners[0].w, corners[1].w, corners[2].w}};
    UNROLLED
    for (int k = 0; k < 4; k++)
        candidates->lanes &=
            ~find_rejected_lanes(pipeline, first_plane + k, corner_values[k], candidates->barycentric_change);
}
