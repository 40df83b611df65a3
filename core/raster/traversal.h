// Traversal of large triangles: evaluates the edge functions over the blocks of a bounding box.
#pragma once

#include "raster/fragment_output.h"

// The edge functions and depth of a triangle over one block, or their increments.
typedef struct EdgeValues {
    vuint edges[3];
    vfloat depth;
} EdgeValues;

TINCT_INLINE EdgeValues add_edge_values(EdgeValues edge_values, const EdgeValues *step) {
    return (EdgeValues){{edge_values.edges[0] + step->edges[0], edge_values.edges[1] + step->edges[1],
                         edge_values.edges[2] + step->edges[2]},
                        edge_values.depth + step->depth};
}

TINCT_INLINE vuint broadcast_lane(const IntLanes *values, int lane) {
    return (vuint)splat_int(values->lanes[lane]);
}

// Evaluates the triangle in `lane` at sample 0 of pixels (`x`, `y`), relative to its first block.
TINCT_INLINE EdgeValues evaluate_edges(const TriangleSetup *setup, int lane, vint x, vint y) {
    EdgeValues edge_values;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const EdgeSetup *edge = &setup->edges[k];
        edge_values.edges[k] = broadcast_lane(&edge->start[0], lane) +
                               broadcast_lane(&edge->step_x, lane) * (vuint)x +
                               broadcast_lane(&edge->step_y, lane) * (vuint)y;
    }
    edge_values.depth =
        vmad(setup->depth_step_x.lanes[lane], to_float(x),
             vmad(setup->depth_step_y.lanes[lane], to_float(y), setup->depth_start[0].lanes[lane]));
    return edge_values;
}

// Returns the increments for a step of `delta_x` or `delta_y` pixels, one of which must be 0.
TINCT_INLINE EdgeValues compute_edge_step(const TriangleSetup *setup, int lane, unsigned delta_x,
                                          unsigned delta_y) {
    EdgeValues step;
    UNROLLED
    for (int k = 0; k < 3; k++)
        step.edges[k] = broadcast_lane(&setup->edges[k].step_x, lane) * delta_x +
                        broadcast_lane(&setup->edges[k].step_y, lane) * delta_y;
    step.depth = splat(delta_x ? setup->depth_step_x.lanes[lane] : setup->depth_step_y.lanes[lane]) *
                 (float)(delta_x + delta_y);
    return step;
}

// Returns the pixels of `block` in which a sample was written.
TINCT_INLINE LaneMask rasterize_block(FragmentWriter *writer, TraversalVariant variant,
                                      const TriangleSetup *setup, int lane, int block, EdgeValues edge_values,
                                      uint32_t record_id) {
    const EdgeSetup *edges = setup->edges;
    const float tie_tolerance = variant.tests_ties ? setup->tie_tolerance.lanes[lane] : 0;
    LaneMask coverage = make_lane_mask(0);
    UNROLLED
    for (int sample = 0; sample < variant.sample_count; sample++) {
        const EdgeValues sample_step = {{broadcast_lane(&edges[0].start[sample], lane),
                                         broadcast_lane(&edges[1].start[sample], lane),
                                         broadcast_lane(&edges[2].start[sample], lane)},
                                        splat(setup->depth_start[sample].lanes[lane])};
        const EdgeValues sample_values =
            sample == 0 ? edge_values : add_edge_values(edge_values, &sample_step);
        const vint edge_signs =
            (vint)(sample_values.edges[0] | sample_values.edges[1] | sample_values.edges[2]);
        coverage |= write_fragments(
            writer, variant,
            (SlotFragments){(size_t)(block * variant.sample_count + sample),
                            select_by_sign(edge_signs, splat(UNCOVERED_DEPTH), sample_values.depth),
                            splat_int((int32_t)record_id), tie_tolerance});
    }
    return coverage;
}

// Traverses the bounding box of the triangle in `lane` incrementally. Returns whether it wrote a sample.
TINCT_INLINE bool traverse_triangle(TileState *tile, TraversalVariant variant, const TriangleSetup *setup,
                                    int lane, uint32_t record_id) {
    FragmentWriter writer = begin_fragment_output(tile, variant);
    EdgeValues row_values = evaluate_edges(setup, lane, get_lane_x(), get_lane_y());
    const EdgeValues column_step = compute_edge_step(setup, lane, BLOCK_WIDTH, 0);
    const EdgeValues row_step = compute_edge_step(setup, lane, 0, BLOCK_HEIGHT);
    const int column_count = setup->column_count.lanes[lane];
    tile->traversed_block_count += column_count * setup->row_count.lanes[lane];
    LaneMask coverage = make_lane_mask(0);
    int row_first_block = setup->first_block.lanes[lane];
    for (int remaining_row_count = setup->row_count.lanes[lane]; remaining_row_count > 0;
         remaining_row_count--, row_first_block += BLOCKS_PER_ROW) {
        EdgeValues edge_values = row_values;
        reserve_queue_blocks(&writer, variant, BLOCKS_PER_ROW);
        for (int block = row_first_block; block < row_first_block + column_count;
             block++, edge_values = add_edge_values(edge_values, &column_step))
            coverage |= rasterize_block(&writer, variant, setup, lane, block, edge_values, record_id);
        row_values = add_edge_values(row_values, &row_step);
    }
    end_fragment_output(&writer, variant);
    return get_mask_bits(coverage) != 0;
}

// Returns the subset of `lanes` that wrote a sample.
TINCT_INLINE unsigned traverse_large_triangles(TileState *tile, TraversalVariant variant,
                                               const TriangleSetup *setup, unsigned lanes,
                                               const uint32_t *record_ids) {
    unsigned visible_lanes = 0;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = find_first_lane(lanes);
        if (variant.bypasses_queue) // preserves the insertion order
            a_buffer_flush_queue(&tile->a_buffer);
        visible_lanes |= (unsigned)traverse_triangle(tile, variant, setup, lane, record_ids[lane]) << lane;
    }
    return visible_lanes;
}
