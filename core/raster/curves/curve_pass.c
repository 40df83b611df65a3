#include "raster/curves/curve_pass.h"

#include "raster/overdraw.h"

#include <string.h>

static_assert(MAX_DRAW_ITEMS < 1 << 24 && TINCT_MAX_CURVE_POINTS <= 1 << 8,
              "SegmentPacket's fields overflow");

// A shadow map is filtered over several pixels, so a shadow pass needs fewer curves.
constexpr double SHADOW_SPACING_FACTOR = 2;

void curve_pass_release(CurvePass *curve_pass) {
    free(curve_pass->draws.items);
    free(curve_pass->packets.items);
    free(curve_pass->points);
    free(curve_pass->bin_offsets.items);
    free(curve_pass->bin_entries.items);
}

// ---- Level of detail ----

// The root mean square of the scale factors of `transform`.
static double compute_rms_scale(const Affine *transform) {
    double sum_of_squares = 0;
    for (int row = 0; row < 3; row++)
        sum_of_squares += vector_dot(affine_get_row(transform, row), affine_get_row(transform, row));
    return sqrt(sum_of_squares / 3);
}

// The root fraction depends on the eye distance, not on the view direction, so the fraction is constant in an
// orbit.
static double compute_root_fraction(const RasterContext *context, const CurveDraw *draw) {
    const RasterPass *pass = context->pass;
    const DrawItem *item = draw->state.item;
    const Vector world_center =
        affine_transform_point(&item->world_from_mesh, box_get_center(&item->streams->bounds));
    const double eye_distance =
        vector_compute_length(affine_transform_point(&pass->projection.view_from_world, world_center)) -
        0.5 * draw->scale * box_get_radius(&item->streams->bounds);
    const double min_spacing = get_curve_plan(draw)->curve_min_spacing *
                               (pass->kind == RASTER_PASS_SHADOW ? SHADOW_SPACING_FACTOR : 1) *
                               (pass->projection.orthographic ? 1 : eye_distance) /
                               context->viewport.focal_length;
    const double root_spacing = item->uniforms->curve_roots->spacing * draw->scale;
    return root_spacing >= min_spacing ? 1 : root_spacing * root_spacing / (min_spacing * min_spacing);
}

static bool collect_draws(CurvePass *curve_pass, const RasterContext *context) {
    const DrawList *draw_list = &context->pass->draw_list;
    curve_pass->draws.count = 0;
    for (const DrawItem *item = draw_list->items; item < draw_list->items + draw_list->count; item++) {
        CurveDraw draw = {};
        if (!has_curves(item) || (context->is_duplicate && context->is_duplicate[item - draw_list->items]) ||
            !draw_state_initialize(&draw.state, context->pass, &context->viewport, item))
            continue;
        draw.scale = compute_rms_scale(&item->world_from_mesh);
        draw.root_fraction = compute_root_fraction(context, &draw);
        if (!array_push(&curve_pass->draws, draw))
            return false;
    }
    return true;
}

static void select_root_subset(CurveDraw *draw) {
    const uint32_t root_count = draw->state.item->uniforms->curve_roots->count;
    draw->root_stride = 1;
    while (draw->root_stride <= root_count && 2 * draw->root_fraction * draw->root_stride <= 1)
        draw->root_stride *= 2;
    draw->curve_count = root_count / draw->root_stride;
    draw->odd_curve_weight = (float)(2 * draw->root_fraction * draw->root_stride - 1);
}

// Multiplies each draw's root fraction by `fraction_factor`, and returns the number of packets.
static size_t assign_draw_ranges(CurvePass *curve_pass, const RasterContext *context,
                                 double fraction_factor) {
    size_t packet_count = 0;
    curve_pass->batch_count = 0;
    for (CurveDraw *draw = curve_pass->draws.items; draw < curve_pass->draws.items + curve_pass->draws.count;
         draw++) {
        draw->root_fraction *= fraction_factor;
        select_root_subset(draw);
        draw->first_batch = curve_pass->batch_count;
        draw->first_packet = packet_count;
        curve_pass->batch_count += (draw->curve_count + TINCT_BATCH - 1) / TINCT_BATCH;
        packet_count += (draw->curve_count + CURVE_GROUP_SIZE - 1) / CURVE_GROUP_SIZE *
                        count_group_packets(context, draw);
    }
    return packet_count;
}

static bool allocate_packets(CurvePass *curve_pass, const RasterContext *context) {
    size_t packet_count = assign_draw_ranges(curve_pass, context, 1);
    while (packet_count > MAX_DRAWN_CURVE_POINTS / CURVE_GROUP_SIZE)
        packet_count = assign_draw_ranges(curve_pass, context, 0.5);
    curve_pass->packets.count = packet_count;
    if (packet_count > curve_pass->point_capacity) {
        free(curve_pass->points);
        curve_pass->points = allocate_aligned(packet_count, sizeof *curve_pass->points);
        curve_pass->point_capacity = curve_pass->points ? packet_count : 0;
    }
    return packet_count <= curve_pass->point_capacity && array_reserve(&curve_pass->packets, packet_count);
}

// ---- Binning, by counting sort ----

// Increments the counter of each tile that a packet overlaps. If `bin_entries` is not nullptr, the packet's
// index is first stored at the counter's value. Stops when the number of entries exceeds `max_entry_count`.
static size_t distribute_packets(const CurvePass *curve_pass, int column_count, uint32_t *tile_counters,
                                 uint32_t *bin_entries, size_t max_entry_count) {
    size_t entry_count = 0;
    for (uint32_t packet_index = 0;
         packet_index < curve_pass->packets.count && entry_count <= max_entry_count; packet_index++) {
        const SegmentPacket *packet = &curve_pass->packets.items[packet_index];
        for (int row = packet->top / TILE_SIZE; row * TILE_SIZE < packet->bottom; row++) {
            for (int column = packet->left / TILE_SIZE; column * TILE_SIZE < packet->right; column++) {
                const uint32_t entry_index = tile_counters[row * column_count + column]++;
                if (bin_entries)
                    bin_entries[entry_index] = packet_index;
                entry_count++;
            }
        }
    }
    return entry_count;
}

static RasterError bin_packets(CurvePass *curve_pass, const RasterContext *context) {
    const size_t counter_count = (size_t)context->viewport.tile_count + 2;
    const int column_count = context->viewport.tile_column_count;
    const size_t max_entry_count =
        MIN(context->overdraw_budget / (CURVE_GROUP_SIZE * TRIANGLE_BINNING_COST), INT32_MAX);
    if (!array_reserve(&curve_pass->bin_offsets, counter_count))
        return RASTER_ERROR_OUT_OF_MEMORY;
    uint32_t *tile_counters = memset(curve_pass->bin_offsets.items, 0, counter_count * sizeof *tile_counters);
    const size_t entry_count =
        distribute_packets(curve_pass, column_count, tile_counters + 2, nullptr, max_entry_count);
    if (entry_count > max_entry_count)
        return RASTER_ERROR_OVERDRAW;
    // `entry_count` varies between frames, so excess capacity avoids allocations in later frames.
    if (entry_count > curve_pass->bin_entries.capacity &&
        !array_reserve(&curve_pass->bin_entries, 2 * entry_count))
        return RASTER_ERROR_OUT_OF_MEMORY;
    for (size_t i = 1; i < counter_count; i++)
        tile_counters[i] += tile_counters[i - 1];
    distribute_packets(curve_pass, column_count, tile_counters + 1, curve_pass->bin_entries.items,
                       max_entry_count);
    return RASTER_ERROR_NONE;
}

void curve_pass_build(CurvePass *curve_pass, RasterContext *context, ThreadPool *pool,
                      ParallelTask emit_batches) {
    if (!collect_draws(curve_pass, context) || !allocate_packets(curve_pass, context)) {
        context->error = RASTER_ERROR_OUT_OF_MEMORY;
        return;
    }
    context->curves = curve_pass;
    thread_pool_run(pool, curve_pass->batch_count, 2, emit_batches, context);
    if (!is_pass_aborted(context))
        context->error = bin_packets(curve_pass, context);
}
