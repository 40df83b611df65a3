#include "raster/spans.h"

#include "raster/span_list.h"
#include "raster/span_setup.h"
#include "raster/triangle_batch.h"

#include <string.h>

// LANES triangles. Each stage is a separate loop over the batches, because the processor overlaps the
// iterations of a short loop, whereas one long loop would run at the latency of its dependency chain.
typedef struct SpanBatch {
    vec4 corners[3];
    vfloat doubled_area;
    ScreenPoint points[3]; // in the order of order_points, from the origin of set_up_span_edge
    SpanEdges edges;
    vint first_row, last_row; // block rows of the tile
    DepthPlanes planes;       // the planes start at the tile's first pixel
} SpanBatch;

TINCT_INLINE void store_lanes(void *destination, vint values) {
    memcpy(destination, &values, sizeof values);
}

// ---- Setup ----

TINCT_INLINE void gather_batch(SpanBatch *batch, const TileState *tile, const uint32_t *triangles) {
    vec4 corners[3];
    gather_triangle_corners(&tile->projected_meshlet.screen_positions, triangles, corners);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        batch->corners[k].x = corners[k].x;
        batch->corners[k].y = corners[k].y;
        batch->corners[k].z = corners[k].z;
    }
    batch->doubled_area = to_float(compute_small_doubled_area(corners));
}

// Only the first `triangle_count` lanes have rows.
TINCT_INLINE void set_up_rows(SpanBatch *batch, const RasterState *state, int triangle_count) {
    const ScreenBox subpixel_bounds = compute_subpixel_bounds(batch->corners);
    const ScreenBox bounds = compute_pixel_bounds(state, &subpixel_bounds);
    batch->first_row = (vint)((vuint)bounds.min.y / BLOCK_HEIGHT);
    batch->last_row = (vint)((vuint)bounds.max.y / BLOCK_HEIGHT) | (lane_index() >= triangle_count);
    const SamplePosition position = get_sample_position(0, state->is_multisampled);
    const int origin_x = state->origin_x + SPAN_ORIGIN_X * SUBPIXELS + position.x * (SUBPIXELS / 8);
    const vint origin_y =
        batch->first_row * (BLOCK_HEIGHT * SUBPIXELS) + (state->origin_y + position.y * (SUBPIXELS / 8));
    ScreenPoint points[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        points[k] = (ScreenPoint){(vint)batch->corners[k].x - origin_x, (vint)batch->corners[k].y - origin_y};
    order_points(points, subpixel_bounds.min.y - origin_y, compare_greater(batch->doubled_area, vzero()),
                 batch->points);
}

// `first_triangle_index` is the index of `batch` in `triangles`.
TINCT_INLINE void set_up_depth(SpanBatch *batch, const RasterState *state, SpanTriangles *triangles,
                               int first_triangle_index) {
    const DepthPlanes planes =
        compute_depth_planes(state, batch->corners, batch->doubled_area, (ScreenPoint){});
    batch->planes = planes;
    store(triangles->depth_steps_x, first_triangle_index, planes.step_x);
    store(triangles->depth_steps_y, first_triangle_index, planes.step_y);
    UNROLLED
    for (int sample = 1; sample < (state->is_multisampled ? MAX_SAMPLES : 1); sample++)
        store(triangles->sample_depth_offsets[sample - 1], first_triangle_index,
              compute_sample_depth_offset(planes, sample, true));
}

TINCT_INLINE void assign_records(SpanList *span_list, TileState *tile, const RasterState *state,
                                 const SpanBatch *batch, const TriangleList *triangles,
                                 int first_triangle_index) {
    const int triangle_count = MIN(triangles->count - first_triangle_index, LANES);
    vfloat tie_tolerance = vzero();
    span_list->tests_ties |= append_tie_batch(tile, state, batch->corners, batch->doubled_area, batch->planes,
                                              triangles->indices + first_triangle_index,
                                              make_prefix_bits(triangle_count), &tie_tolerance);
    store(span_list->triangles.tie_tolerances, first_triangle_index, tie_tolerance);
    store_lanes(span_list->triangles.record_ids + first_triangle_index,
                allocate_records(tile, state, triangle_count));
    store_lanes(span_list->triangles.written_lanes + first_triangle_index, splat_int(0));
}

// ---- Runs ----

// Stores span word `word_index` of the runs from `run_index` on, and extends `bounds` by its spans.
TINCT_INLINE void store_span_words(SpanList *span_list, size_t run_index, const SpanEdges *edges,
                                   vec3 *numerators, bool is_multisampled, int word_index, vfloat max_end,
                                   BiasedSpan *bounds) {
    // `biased_zero` also cancels the ROUNDING_BIAS of each span.
    const vuint biased_zero = (vuint)splat(ROUNDING_BIAS) + SPAN_BYTE_BIAS;
    vuint start_words = {};
    vuint end_words = {};
    vuint minuends = {};
    UNROLLED
    for (int i = 0; i < (is_multisampled ? SPANS_PER_WORD : BLOCK_HEIGHT); i++) {
        const BiasedSpan span = compute_next_span(edges, numerators, is_multisampled ? i : 0, max_end);
        *bounds = i + word_index == 0
                      ? span
                      : (BiasedSpan){vmin(span.start, bounds->start), vmax(span.end, bounds->end)};
        start_words += (vuint)span.start << 8 * i;
        end_words += (vuint)span.end << 8 * i;
        minuends += biased_zero << 8 * i;
    }
    store_lanes(&span_list->start_words[word_index][run_index], (vint)(minuends - start_words));
    store_lanes(&span_list->end_words[word_index][run_index], (vint)(minuends - end_words));
}

// Stores the block columns that `bounds` overlaps.
TINCT_INLINE void store_run_blocks(SpanList *span_list, size_t run_index, vint run_entry_offsets,
                                   BiasedSpan bounds) {
    const vint bias = (vint)splat(ROUNDING_BIAS);
    const vint first_column = (vint)((vuint)((vint)bounds.start - bias) / BLOCK_WIDTH);
    const vint end_column = (vint)((vuint)((vint)bounds.end - (bias - (BLOCK_WIDTH - 1))) / BLOCK_WIDTH);
    const vint first_entries = run_entry_offsets + first_column;
    store_lanes(span_list->first_entries + run_index, first_entries | first_entries << 16);
    store_lanes(span_list->block_counts + run_index, max_int(end_column - first_column, splat_int(0)));
}

// Appends one run per lane and block row; a run past its triangle's last row is empty.
// `first_triangle_index` is the index of `batch` in `span_list->triangles`.
TINCT_INLINE void append_runs(SpanList *span_list, const RasterState *state, const SpanBatch *batch,
                              int first_triangle_index) {
    const vfloat max_end = splat(ROUNDING_BIAS + (float)(state->max_x + 1));
    const vint triangle_indices = lane_index() + first_triangle_index;
    size_t run_index = span_list->run_count;
    vint run_entry_offsets = (lane_index() + (int)run_index) * BLOCKS_PER_ROW;
    const SpanEdges *edges = &batch->edges;
    vec3 numerators = {edges->left.numerator, edges->right.numerator, edges->bottom.numerator};
    vint row = batch->first_row;
    LaneMask is_finished = compare_greater_int(row, batch->last_row);
    do {
        BiasedSpan bounds = {};
        UNROLLED
        for (int i = 0; i < (state->is_multisampled ? BLOCK_HEIGHT : 1); i++)
            store_span_words(span_list, run_index, edges, &numerators, state->is_multisampled, i,
                             zero_masked_lanes(is_finished, max_end), &bounds);
        store_run_blocks(span_list, run_index, run_entry_offsets, bounds);
        store_lanes(&span_list->row_depths[run_index],
                    (vint)vmad(batch->planes.step_y, to_float(row * BLOCK_HEIGHT), batch->planes.start));
        store_lanes(&span_list->locations[run_index], triangle_indices + row * (BLOCKS_PER_ROW << 16));
        run_index += LANES;
        run_entry_offsets += LANES * BLOCKS_PER_ROW;
        row += 1;
        is_finished = compare_greater_int(row, batch->last_row);
    } while (get_mask_bits(is_finished) != ALL_LANES);
    span_list->run_count = run_index;
    span_list->triangle_count += LANES;
}

// ---- Stages ----

TINCT_INLINE void set_up_batches(SpanBatch *batches, SpanList *span_list, TileState *tile,
                                 const RasterState *state, const TriangleList *triangles) {
    const int triangle_count = triangles->count;
    SpanBatch *batch = batches;
    for (int i = 0; i < triangle_count; i += LANES)
        gather_batch(batch++, tile, triangles->triangles + i);
    batch = batches;
    for (int i = 0; i < triangle_count; i += LANES, batch++) {
        set_up_depth(batch, state, &span_list->triangles, i);
        set_up_rows(batch, state, triangle_count - i);
    }
    batch = batches;
    for (int i = 0; i < triangle_count; i += LANES, batch++) {
        set_up_span_edges(&batch->edges, batch->points, state->is_multisampled);
        assign_records(span_list, tile, state, batch, triangles, i);
    }
}

static void append_visible_batches(TileState *tile, const SpanBatch *batch,
                                   const SpanTriangles *span_triangles, const TriangleList *triangles) {
    for (int i = 0; i < triangles->count; i += LANES, batch++) {
        const vint written_lanes = load_unaligned(span_triangles->written_lanes + i);
        append_visible_triangles(tile, get_mask_bits(compare_greater_int(written_lanes, splat_int(0))),
                                 get_mask_bits(compare_greater(batch->doubled_area, vzero())),
                                 triangles->triangles + i, span_triangles->record_ids + i);
    }
}

TINCT_INLINE void rasterize_spans(TileState *tile, const RasterState *shared_state,
                                  const TriangleList *triangles, bool is_multisampled) {
    RasterState state = *shared_state;
    state.is_multisampled = is_multisampled;
    SpanBatch batches[MESHLET_MAX_TRIANGLES / LANES];
    SpanList span_list;
    span_list.run_count = span_list.triangle_count = 0;
    span_list.tests_ties = false;
    set_up_batches(batches, &span_list, tile, &state, triangles);
    const int triangle_count = triangles->count;
    int block_count = 0;
    SpanBatch *batch = batches;
    for (int i = 0; i < triangle_count; i += LANES) {
        append_runs(&span_list, &state, batch++, i);
        if (span_list.run_count + MAX_BATCH_RUNS > RUN_CAPACITY || i + LANES >= triangle_count)
            block_count += (int)span_list_flush(&span_list, tile, shared_state);
    }
    tile->traversed_block_count += MAX(block_count - triangle_count * MAX_SMALL_TRIANGLE_BLOCKS, 0);
    if (state.record_size > 0)
        append_visible_batches(tile, batches, &span_list.triangles, triangles);
}

void spans_rasterize_triangles(TileState *tile, const RasterState *state, const TriangleList *triangles) {
    if (state->is_multisampled)
        rasterize_spans(tile, state, triangles, true);
    else
        rasterize_spans(tile, state, triangles, false);
}
