#include "raster/curves/curve_pass.h"
#include "raster/curves/segment_setup.h"
#include "raster/overdraw.h"

// Early termination: a block is skipped once the transmittance of all its pixels is below
// MIN_CURVE_TRANSMITTANCE.
constexpr float MIN_CURVE_TRANSMITTANCE = 1.0F / 512;
constexpr size_t BLOCK_QUEUE_CAPACITY = 128;
constexpr size_t ENQUEUE_CHUNK_SIZE = 8;
constexpr size_t SEGMENT_PREFETCH_DISTANCE = 4;

void curve_tile_release(CurveTile *curves) {
    free(curves->segments.items);
    free(curves->sort_buffer.items);
    free(curves->intervals);
}

// Does not preserve the content of curves->intervals.
static bool reserve_intervals(CurveTile *curves, size_t interval_capacity) {
    if (interval_capacity <= curves->interval_capacity)
        return true;
    free(curves->intervals);
    curves->intervals = allocate_sparse(interval_capacity, sizeof *curves->intervals);
    curves->interval_capacity = curves->intervals ? interval_capacity : 0;
    return curves->intervals != nullptr;
}

bool curve_tile_match_capacity(CurveTile *curves, const CurveTile *source_curves) {
    curves->peak_segment_count = MAX(curves->peak_segment_count, source_curves->peak_segment_count);
    return array_reserve(&curves->segments, curves->peak_segment_count) &&
           array_reserve(&curves->sort_buffer, 2 * curves->peak_segment_count) &&
           reserve_intervals(curves, source_curves->interval_capacity);
}

// ---- Depth intervals ----

// The far bound of interval 2k is the nearest sample of surface k, and that of interval 2k + 1 is the
// farthest sample. The surfaces are the A-buffer's layers, and then the opaque surface.
static vfloat compute_far_bound(const TileState *tile, int block, uint32_t interval_index) {
    const int sample_count = tile->context->sample_count;
    const uint32_t surface_index = interval_index / 2;
    const FragmentLayer *fragments = surface_index < tile->curves.layer_counts[block / BLOCKS_PER_STRIP]
                                         ? a_buffer_get_layer(&tile->a_buffer, surface_index + 1, block)
                                         : nullptr;
    vfloat nearest_depth = vzero();
    vfloat farthest_depth = splat(INFINITY);
    for (int sample = 0; sample < sample_count; sample++) {
        vfloat depth = tile->depth[block * sample_count + sample];
        if (fragments)
            depth = vmax(depth, fragments[tile->a_buffer.sample_count > 1 ? sample : 0].depth);
        nearest_depth = vmax(nearest_depth, depth);
        farthest_depth = vmin(farthest_depth, depth);
    }
    return interval_index % 2 ? farthest_depth : nearest_depth;
}

TINCT_INLINE void clear_interval(CurveInterval *interval) {
    *interval = (CurveInterval){.transmittance = splat(1.0F)};
}

static void compute_occluder_depths(TileState *tile) {
    CurveTile *curves = &tile->curves;
    const int sample_count = tile->context->sample_count;
    for (int first_block = 0; first_block < get_tile_block_count(tile); first_block += 4) {
        vfloat *depths = &curves->farthest_opaque_depth[first_block];
        UNROLLED
        for (int k = 0; k < 4; k++) {
            const vfloat *samples = &tile->depth[(first_block + k) * sample_count];
            depths[k] = sample_count == 1 ? samples[0]
                                          : vmin(vmin(samples[0], samples[1]), vmin(samples[2], samples[3]));
        }
        *(TinctQuad *)&curves->occluder_depth[first_block] =
            -reduce_max4((vec4){-depths[0], -depths[1], -depths[2], -depths[3]});
    }
}

static bool begin_intervals(TileState *tile) {
    CurveTile *curves = &tile->curves;
    const int block_count = get_tile_block_count(tile);
    uint32_t max_layer_count = 0;
    for (int block = 0; block < block_count; block += BLOCKS_PER_STRIP) {
        uint32_t layer_count = tile->has_translucency ? a_buffer_sort_strip(&tile->a_buffer, block) : 0;
        layer_count = curves->layer_counts[block / BLOCKS_PER_STRIP] =
            MIN(layer_count, MAX_CURVE_PARTITION_LAYERS);
        max_layer_count = MAX(max_layer_count, layer_count);
    }
    if (!reserve_intervals(curves, 2 * ((size_t)max_layer_count + 1) * BLOCKS_PER_TILE))
        return false;
    for (int block = 0; block < block_count; block++) {
        curves->nearest_surface_depth[block] = compute_far_bound(tile, block, 0);
        curves->interval_counts[block] = 1;
        clear_interval(&curves->intervals[block]);
        // The first interval is in front of all surfaces, so compositing needs no exact depth.
        curves->intervals[block].depth = splat(needs_curve_depth(tile->context) ? 0.0F : 2.0F);
        const int row = block / BLOCKS_PER_ROW;
        curves->block_origins[block][0] = (float)(block % BLOCKS_PER_ROW * BLOCK_WIDTH) + 0.5F;
        curves->block_origins[block][1] = (float)(row * BLOCK_HEIGHT) + 0.5F;
    }
    return true;
}

// ---- Fragments ----

// Blocks of segments, in drawing order. The blocks are drawn in several short loops, because one loop over
// all the steps would run at the latency of its dependency chain.
typedef struct BlockQueue {
    size_t block_count;
    const CurveSegment *segments[BLOCK_QUEUE_CAPACITY];
    uint32_t blocks[BLOCK_QUEUE_CAPACITY];
    vfloat positions[BLOCK_QUEUE_CAPACITY];         // of the nearest point of the segment, from 0 to 1
    vfloat squared_distances[BLOCK_QUEUE_CAPACITY]; // from that point; infinite beyond a joint
    vfloat alphas[BLOCK_QUEUE_CAPACITY];
} BlockQueue;

typedef struct CurveFragments {
    vfloat position, alpha, depth;
} CurveFragments;

TINCT_INLINE vec2 get_pixel_centers(const CurveTile *curves, uint32_t block) {
    return make2(to_float(get_lane_x()) + curves->block_origins[block][0],
                 to_float(get_lane_y()) + curves->block_origins[block][1]);
}

TINCT_INLINE vfloat evaluate_line(const float line[3], vec2 pixel_center) {
    return vmad(pixel_center.x, line[0], vmad(pixel_center.y, line[1], line[2]));
}

TINCT_INLINE void find_nearest_points(const CurveTile *curves, BlockQueue *queue) {
    for (size_t i = 0, queued_block_count = queue->block_count; i < queued_block_count; i++) {
        const CurveSegment *segment = queue->segments[i];
        const vec2 pixel_center = get_pixel_centers(curves, queue->blocks[i]);
        const vec2 direction = make2(segment->direction[0], segment->direction[1]);
        const vec2 offset = make2(segment->start[0] - pixel_center.x, segment->start[1] - pixel_center.y);
        const vfloat position = vsaturate(dot2(offset, direction) * segment->projection_scale);
        const vec2 residual =
            make2(vmad(position, direction.x, offset.x), vmad(position, direction.y, offset.y));
        const LaneMask is_between_joints =
            clear_lanes(compare_greater(vzero(), evaluate_line(segment->end_line, pixel_center)),
                        compare_greater(vzero(), evaluate_line(segment->start_line, pixel_center)));
        queue->positions[i] = position;
        queue->squared_distances[i] =
            select_lanes(is_between_joints, dot2(residual, residual), splat(INFINITY));
    }
}

// The coverage is that of a box filter, one pixel wide, across the segment.
TINCT_INLINE void compute_alphas(BlockQueue *queue) {
    for (size_t i = 0, queued_block_count = queue->block_count; i < queued_block_count; i++) {
        const CurveSegment *segment = queue->segments[i];
        const vfloat radius = vmad(queue->positions[i], segment->radius_delta, segment->radius);
        const vfloat coverage =
            vclamp(radius + 0.5F - vsqrt(queue->squared_distances[i]), 0.0F, vmin(radius + radius, 1.0F));
        queue->alphas[i] = coverage * vmad(queue->positions[i], segment->color_delta[3], segment->color[3]);
    }
}

// The "under" operator.
TINCT_INLINE void blend_fragments(CurveInterval *interval, const CurveSegment *segment,
                                  CurveFragments fragments, LaneMask lanes) {
    const vfloat transmittance = interval->transmittance;
    const vfloat weight = zero_inactive_lanes(lanes, transmittance * fragments.alpha);
    const vec3 color = mad3(splat3(segment->color_delta), fragments.position, splat3(segment->color));
    interval->color = mad3(color, weight, interval->color);
    interval->transmittance = transmittance - weight;
}

// Must precede blend_fragments.
TINCT_INLINE void update_interval_depth(const CurveTile *curves, CurveInterval *interval,
                                        const CurveSegment *segment, vfloat depth, LaneMask lanes) {
    const LaneMask is_visible =
        lanes & compare_greater(interval->transmittance, splat(DEPTH_TRANSMITTANCE_THRESHOLD));
    interval->depth = select_lanes(is_visible, depth, interval->depth);
    interval->segment_indices = select_int_lanes(
        is_visible, splat_int((int32_t)(segment - curves->segments.items)), interval->segment_indices);
}

// Blends the `lanes` that are behind a sample of some surface, but not behind all opaque samples.
[[gnu::noinline]] static void blend_later_intervals(TileState *tile, int block, const CurveSegment *segment,
                                                    const CurveFragments *fragments, unsigned lanes) {
    CurveTile *curves = &tile->curves;
    for (uint32_t interval_index = 1; lanes; interval_index++) {
        CurveInterval *interval = &curves->intervals[interval_index * BLOCKS_PER_TILE + (uint32_t)block];
        if (interval_index == curves->interval_counts[block]) {
            clear_interval(interval);
            curves->interval_counts[block]++;
        }
        const LaneMask is_inside =
            make_lane_mask(lanes) &
            compare_greater(fragments->depth, compute_far_bound(tile, block, interval_index));
        update_interval_depth(curves, interval, segment, fragments->depth, is_inside);
        blend_fragments(interval, segment, *fragments, is_inside);
        lanes &= ~get_mask_bits(is_inside);
    }
}

TINCT_INLINE void blend_block(TileState *tile, const BlockQueue *queue, size_t queue_index,
                              bool needs_depth) {
    CurveTile *curves = &tile->curves;
    const CurveSegment *segment = queue->segments[queue_index];
    const uint32_t block = queue->blocks[queue_index];
    CurveInterval *interval = &curves->intervals[block];
    const CurveFragments fragments = {
        queue->positions[queue_index], queue->alphas[queue_index],
        vmad(queue->positions[queue_index], segment->depth_delta, segment->depth)};
    const LaneMask is_covered = compare_greater(fragments.alpha, vzero());
    const LaneMask is_in_front = compare_greater(fragments.depth, curves->nearest_surface_depth[block]);
    const unsigned later_interval_lanes = get_mask_bits(clear_lanes(
        is_covered & compare_greater(fragments.depth, curves->farthest_opaque_depth[block]), is_in_front));
    if (needs_depth)
        update_interval_depth(curves, interval, segment, fragments.depth, is_covered & is_in_front);
    blend_fragments(interval, segment, fragments, is_in_front);
    const bool is_saturated =
        !get_mask_bits(compare_greater(interval->transmittance, splat(MIN_CURVE_TRANSMITTANCE)));
    // Branchless: the last element is padding.
    curves->occluder_depth[is_saturated ? block : COUNT_OF(curves->occluder_depth) - 1] = INFINITY;
    if (__builtin_expect(later_interval_lanes != 0, false)) {
        const CurveFragments fragments_copy = fragments;
        blend_later_intervals(tile, (int)block, segment, &fragments_copy, later_interval_lanes);
    }
}

static void flush_queue(TileState *tile, BlockQueue *queue) {
    find_nearest_points(&tile->curves, queue);
    compute_alphas(queue);
    const size_t queued_block_count = queue->block_count;
    if (needs_curve_depth(tile->context)) {
        for (size_t i = 0; i < queued_block_count; i++)
            blend_block(tile, queue, i, true);
    } else {
        for (size_t i = 0; i < queued_block_count; i++)
            blend_block(tile, queue, i, false);
    }
    overdraw_add_cost(tile->context, tile->worker, queued_block_count * LANES);
    queue->block_count = 0;
}

// ---- Segments ----

// Returns a bit mask of the blocks of the region at `column` and `row` that are within the bounds of
// `segment`, do not occlude it, and are near its line: the cross product of the direction and a block's
// center is below `block_distance_limit`.
TINCT_INLINE uint32_t find_overlapped_blocks(const CurveTile *curves, const CurveSegment *segment, int column,
                                             int row) {
    static constexpr uint32_t lane_rows[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    const vfloat nearest_depth = splat(segment->depth) + vmax(segment->depth_delta, 0.0F);
    const float *region_origin = curves->block_origins[row * BLOCKS_PER_ROW + column];
    const vfloat x = to_float(get_lane_x()) * BLOCK_WIDTH + 0.5F * (BLOCK_WIDTH - 1) +
                     (region_origin[0] - segment->start[0]);
    const vfloat y = to_float(get_lane_y()) * BLOCK_HEIGHT + 0.5F * (BLOCK_HEIGHT - 1) +
                     (region_origin[1] - segment->start[1]);
    const vfloat cross_product = y * segment->direction[0] - x * segment->direction[1];
    uint32_t block_bits = 0;
    UNROLLED
    for (int k = 0; k < REGION_ROW_COUNT; k += LANES / REGION_COLUMN_COUNT) {
        const vfloat distance = vabs(vmad(segment->direction[0], (float)(k * BLOCK_HEIGHT), cross_product));
        const vfloat occluder_depth =
            tinct_load_quads((const char *)&curves->occluder_depth[(row + k) * BLOCKS_PER_ROW + column],
                             lane_rows, sizeof(float[BLOCKS_PER_ROW]), 0);
        block_bits |= get_mask_bits(compare_greater(splat(segment->block_distance_limit), distance) &
                                    compare_greater(nearest_depth, occluder_depth))
                      << k * REGION_COLUMN_COUNT;
    }
    const int column_count = MIN(segment->last_column + 1 - column, REGION_COLUMN_COUNT);
    const int row_count = MIN(segment->last_row + 1 - row, REGION_ROW_COUNT);
    return block_bits &
           ((1U << column_count) - 1) * (0x11111111U >> (REGION_ROW_COUNT - row_count) * REGION_COLUMN_COUNT);
}

// Writes multiples of ENQUEUE_CHUNK_SIZE elements, so that the number of iterations is predictable.
TINCT_INLINE size_t enqueue_blocks(BlockQueue *queue, size_t queued_block_count, const CurveSegment *segment,
                                   uint32_t first_block, uint32_t region_bits) {
    const size_t final_block_count = queued_block_count + (size_t)__builtin_popcount(region_bits);
    uint64_t remaining_bits = region_bits;
    do {
        UNROLLED
        for (size_t k = 0; k < ENQUEUE_CHUNK_SIZE; k++, remaining_bits &= remaining_bits - 1) {
            const uint32_t bit_index = (uint32_t)__builtin_ctzll(remaining_bits | 1ULL << 32);
            queue->segments[queued_block_count + k] = segment;
            queue->blocks[queued_block_count + k] =
                first_block + bit_index +
                bit_index / REGION_COLUMN_COUNT * (BLOCKS_PER_ROW - REGION_COLUMN_COUNT);
        }
        queued_block_count += ENQUEUE_CHUNK_SIZE;
    } while (remaining_bits);
    return final_block_count;
}

TINCT_INLINE void enqueue_segment(TileState *tile, BlockQueue *queue, const CurveSegment *segment) {
    for (int row = segment->first_row; row <= segment->last_row; row += REGION_ROW_COUNT) {
        for (int column = segment->first_column; column <= segment->last_column;
             column += REGION_COLUMN_COUNT) {
            queue->block_count =
                enqueue_blocks(queue, queue->block_count, segment, (uint32_t)(row * BLOCKS_PER_ROW + column),
                               find_overlapped_blocks(&tile->curves, segment, column, row));
            if (queue->block_count > BLOCK_QUEUE_CAPACITY - REGION_ROW_COUNT * REGION_COLUMN_COUNT)
                flush_queue(tile, queue);
        }
    }
}

static void draw_segments(TileState *tile) {
    const CurveTile *curves = &tile->curves;
    const size_t segment_count = curves->segments.count;
    BlockQueue queue;
    queue.block_count = 0;
    for (size_t i = 0; i < segment_count; i++) {
        const uint32_t next_index =
            (uint32_t)curves->sorted_keys[MIN(i + SEGMENT_PREFETCH_DISTANCE, segment_count - 1)];
        prefetch_bytes(&curves->segments.items[next_index], sizeof(CurveSegment));
        enqueue_segment(tile, &queue, &curves->segments.items[(uint32_t)curves->sorted_keys[i]]);
    }
    flush_queue(tile, &queue);
}

bool curve_tile_rasterize(TileState *tile) {
    const size_t tile_index =
        (size_t)(tile->y / TILE_SIZE * tile->context->viewport.tile_column_count + tile->x / TILE_SIZE);
    if (!has_binned_curves(tile->context, tile_index))
        return true;
    compute_occluder_depths(tile);
    if (!segment_setup_collect(tile, tile_index))
        return false;
    if (tile->curves.segments.count == 0)
        return true;
    if (!begin_intervals(tile))
        return false;
    draw_segments(tile);
    if (!tile->has_translucency)
        tile->a_buffer.max_layer_count = 0;
    tile->has_curves = tile->has_translucency = tile->has_surfaces = true;
    return true;
}
