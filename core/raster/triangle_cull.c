#include "raster/triangle_cull.h"

#include <string.h>

// Appends `lanes` of the LANES triangles from `first_index` on. Returns the new `list_length`.
TINCT_INLINE int append_triangles(TriangleList *triangle_list, int list_length, unsigned lanes,
                                  const uint32_t *triangles, int first_index) {
    compress_lanes(triangle_list->triangles + list_length, lanes, triangles + first_index);
    UNROLLED
    for (int lane = 0; lane < LANES; lane += 4) {
        const unsigned quad_lanes = lanes >> lane & 15;
        const uint32_t index_bytes =
            list_bit_positions(quad_lanes) + (uint32_t)(first_index + lane) * 0x01010101;
        memcpy(triangle_list->indices + list_length, &index_bytes, sizeof index_bytes);
        list_length += count_lanes(quad_lanes);
    }
    return list_length;
}

TINCT_INLINE void finalize_triangle_list(TriangleList *triangle_list, int list_length) {
    triangle_list->count = list_length;
    if (list_length == 0)
        return;
    const vint padding = splat_int((int32_t)triangle_list->triangles[0]);
    memcpy(triangle_list->triangles + list_length, &padding, sizeof padding);
}

// One bit per lane of a vector of triangles.
typedef struct LaneClasses {
    unsigned unculled_lanes, large_lanes, clipped_lanes;
} LaneClasses;

// Large triangles are not culled by facing, because their area can overflow.
TINCT_INLINE LaneClasses classify_triangles(const ProjectedMeshlet *projected_meshlet,
                                            const RasterState *state, const uint32_t *triangles) {
    vec4 corners[3];
    gather_triangle_corners(&projected_meshlet->screen_positions, triangles, corners);
    const ScreenBox bounds = compute_subpixel_bounds(corners);
    const vuint extents =
        ((vuint)bounds.max.x - (vuint)bounds.min.x) | ((vuint)bounds.max.y - (vuint)bounds.min.y);
    const unsigned large_lanes = get_mask_bits(
        compare_greater_int((vint)extents, splat_int(get_max_span_extent(state->is_multisampled) - 1)));
    const ScreenBox pixel_bounds = compute_pixel_bounds(state, &bounds);
    const unsigned facing_lanes =
        find_enabled_facing_lanes(state, to_float(compute_small_doubled_area(corners)));
    return (LaneClasses){(facing_lanes | large_lanes) & ~find_empty_lanes(&pixel_bounds), large_lanes,
                         find_clipped_lanes(projected_meshlet, corners)};
}

// Classification and compaction are separate loops, so that the processor overlaps their iterations.
void triangle_cull_partition(const ProjectedMeshlet *projected_meshlet, const RasterState *shared_state,
                             TrianglePartition *partition) {
    const RasterState state = *shared_state; // no store can alias a local copy
    const int triangle_count = projected_meshlet->triangle_count;
    const uint32_t *triangles = projected_meshlet->triangles;
    LaneClasses batch_classes[MESHLET_MAX_TRIANGLES / LANES];
    LaneClasses *classes = batch_classes;
    for (int i = 0; i < triangle_count; i += LANES)
        *classes++ = classify_triangles(projected_meshlet, &state, triangles + i);
    int small_triangle_count = 0;
    int large_triangle_count = 0;
    int clipped_triangle_count = 0;
    classes = batch_classes;
    for (int i = 0; i < triangle_count; i += LANES, classes++) {
        const unsigned valid_lanes = make_prefix_bits(triangle_count - i);
        const unsigned clipped_lanes = classes->clipped_lanes & valid_lanes;
        const unsigned lanes = classes->unculled_lanes & valid_lanes & ~clipped_lanes;
        const unsigned large_lanes = lanes & classes->large_lanes;
        small_triangle_count = append_triangles(&partition->small_triangles, small_triangle_count,
                                                lanes & ~large_lanes, triangles, i);
        if (large_lanes | clipped_lanes) {
            large_triangle_count = append_triangles(&partition->large_triangles, large_triangle_count,
                                                    large_lanes, triangles, i);
            clipped_triangle_count = append_triangles(&partition->clipped_triangles, clipped_triangle_count,
                                                      clipped_lanes, triangles, i);
        }
    }
    finalize_triangle_list(&partition->small_triangles, small_triangle_count);
    finalize_triangle_list(&partition->large_triangles, large_triangle_count);
    finalize_triangle_list(&partition->clipped_triangles, clipped_triangle_count);
}
