#include "raster/curves/segment_setup.h"

#include "raster/curves/curve_pass.h"

#include <string.h>

static_assert(sizeof(CurveSegment) == 7 * sizeof(TinctQuad), "append_segments writes seven quads");

constexpr size_t PACKET_PREFETCH_DISTANCE = 2;
constexpr int RADIX_BITS = 8;

// A SIMD vector of the segments of a packet.
typedef struct SegmentSource {
    const CurvePoints *points; // the start points
    int first_lane;
    bool has_predecessor, has_successor;
    uint32_t record_id, normal_offset;
    vec2 tile_origin;
} SegmentSource;

TINCT_INLINE vec4 load_point_rows(const SegmentSource *source, int point_offset, int first_row) {
    const float (*rows)[CURVE_GROUP_SIZE] = source->points[point_offset].rows + first_row;
    const int lane = source->first_lane;
    return (vec4){load(rows[0], lane), load(rows[1], lane), load(rows[2], lane), load(rows[3], lane)};
}

// Returns x and y relative to the tile, the depth and the radius.
TINCT_INLINE vec4 load_point(const SegmentSource *source, int point_offset) {
    const vec4 point = load_point_rows(source, point_offset, CURVE_ROW_X);
    return (vec4){point.x - source->tile_origin.x, point.y - source->tile_origin.y, point.z, point.w};
}

TINCT_INLINE vec2 compute_direction(vec4 start, vec4 end) {
    return normalize2(make2(end.x - start.x, end.y - start.y));
}

// Both segments at `joint` compute a bit-identical line. Without a neighbor, the line has the constant value
// `cap_line_constant`, which leaves a round cap.
TINCT_INLINE vec3 compute_joint_line(vec4 previous_point, vec4 joint, vec4 next_point,
                                     float cap_line_constant) {
    const vec2 normal = add2(compute_direction(previous_point, joint), compute_direction(joint, next_point));
    return select3((previous_point.w >= 0.0F) & (next_point.w >= 0.0F),
                   make3(normal.x, normal.y, -dot2(normal, make2(joint.x, joint.y))),
                   make3(0.0F, 0.0F, cap_line_constant));
}

// Packs the inclusive range of blocks into bytes, and clears `lanes` where the range is outside the band.
TINCT_INLINE vint compute_block_range(const TileState *tile, vec4 start, vec4 end, unsigned *lanes) {
    const vfloat left = vmax(vmin(start.x - start.w, end.x - end.w), 0.0F);
    const vfloat top = vmax(vmin(start.y - start.w, end.y - end.w), 0.0F);
    const vfloat right = vmin(vmax(start.x + start.w, end.x + end.w), (float)tile->width - 0.5F);
    const vfloat bottom = vmin(vmax(start.y + start.w, end.y + end.w), (float)tile->height - 0.5F);
    *lanes &= lane_bits((vfloor(left) <= right) & (vfloor(top) <= bottom));
    return (vint)((vuint)to_int(left * (1.0F / BLOCK_WIDTH)) |
                  (vuint)to_int(top * (1.0F / BLOCK_HEIGHT)) << 8 |
                  (vuint)to_int(right * (1.0F / BLOCK_WIDTH)) << 16 |
                  (vuint)to_int(bottom * (1.0F / BLOCK_HEIGHT)) << 24);
}

// Writes all but the last quad of each record.
TINCT_INLINE void write_segment_attributes(TinctQuad *records, const uint32_t *record_offsets,
                                           const SegmentSource *source, vec4 start, vec4 end) {
    const vec4 absent_point = make4(grey3(0.0F), -1.0F);
    const vec4 previous_point = source->has_predecessor ? load_point(source, -1) : absent_point;
    const vec4 next_point = source->has_successor ? load_point(source, 2) : absent_point;
    const vec4 delta = sub4(end, start);
    const vfloat squared_length = vmad(delta.x, delta.x, vmad(delta.y, delta.y, 1e-12F));
    const vfloat block_extent =
        vmad(vabs(delta.y), 0.5F * (BLOCK_WIDTH - 1), vabs(delta.x) * (0.5F * (BLOCK_HEIGHT - 1)));
    const vfloat block_distance_limit =
        vmad(vmax(start.w, end.w) + 0.5F, vsqrt(squared_length), block_extent);
    const vec4 color = load_point_rows(source, 0, CURVE_ROW_COLOR);
    scatter4(records, record_offsets, (vec4){start.x, start.y, delta.x, delta.y});
    scatter4(records + 1, record_offsets,
             make4(compute_joint_line(previous_point, start, end, 1), -1.0F / squared_length));
    scatter4(records + 2, record_offsets,
             make4(compute_joint_line(start, end, next_point, -1), block_distance_limit));
    scatter4(records + 3, record_offsets, (vec4){start.w, delta.w, start.z, delta.z});
    scatter4(records + 4, record_offsets, color);
    scatter4(records + 5, record_offsets, sub4(load_point_rows(source, 1, CURVE_ROW_COLOR), color));
}

TINCT_INLINE void append_segments(TileState *tile, const SegmentSource *source) {
    const vec4 start = load_point(source, 0);
    const vec4 end = load_point(source, 1);
    const vfloat alpha_sum =
        load_point_rows(source, 0, CURVE_ROW_COLOR).w + load_point_rows(source, 1, CURVE_ROW_COLOR).w;
    unsigned lanes = lane_bits((vmin(start.w, end.w) >= 0.0F) & ((start.w + end.w) * alpha_sum > 0.0F));
    const vint block_range = compute_block_range(tile, start, end, &lanes);
    if (!lanes)
        return;
    // The inactive lanes write to a record past the records of the active lanes.
    IntLanes record_offsets;
    enumerate_lanes((uint32_t *)record_offsets.lanes, lanes, 0, sizeof(CurveSegment));
    record_offsets.vector = select_int_lanes(make_lane_mask(lanes), record_offsets.vector,
                                             splat_int((int)(LANES * sizeof(CurveSegment))));
    TinctQuad *records = (TinctQuad *)(tile->curves.segments.items + tile->curves.segments.count);
    write_segment_attributes(records, (uint32_t *)record_offsets.lanes, source, start, end);
    scatter4(records + 6, (uint32_t *)record_offsets.lanes,
             (vec4){(vfloat)block_range, (vfloat) ~(vint)vmax(start.z + end.z, 0.0F),
                    (vfloat)splat_int((int32_t)source->record_id),
                    (vfloat)(lane_index() + ((int)source->normal_offset + source->first_lane))});
    tile->curves.segments.count += (size_t)count_lanes(lanes);
}

// Also returns true if `packet` is outside the band.
static bool is_packet_occluded(const TileState *tile, const SegmentPacket *packet) {
    const int left = MAX(packet->left - tile->x, 0);
    const int top = MAX(packet->top - tile->y, 0);
    const int right = MIN(packet->right - tile->x, tile->width);
    const int bottom = MIN(packet->bottom - tile->y, tile->height);
    for (int row = top / BLOCK_HEIGHT; row * BLOCK_HEIGHT < bottom; row++) {
        UNROLLED
        for (int column = 0; column < BLOCKS_PER_ROW; column += LANES) {
            const vint x = (lane_index() + column) * BLOCK_WIDTH;
            const vfloat depth = load_floats(&tile->curves.occluder_depth[row * BLOCKS_PER_ROW + column]);
            if (any((x > left - BLOCK_WIDTH) & (x < right) & (depth < packet->nearest_depth)))
                return false;
        }
    }
    return true;
}

// Curves supply node IDs as triangles do: through a record whose first quad references DrawConstants. Returns
// the record ID, or 0 if allocation fails.
static uint32_t write_draw_record(TileState *tile, const DrawItem *item) {
    constexpr size_t quad_count = 1 + sizeof(DrawConstants) / sizeof(TinctQuad);
    tile->peak_record_count = MAX(tile->peak_record_count, tile->records.count + quad_count);
    if (tile->peak_record_count > INT32_MAX / sizeof(TinctQuad) ||
        !array_reserve(&tile->records, tile->peak_record_count))
        return 0;
    const uint32_t record_id = get_next_record_id(tile);
    const uint32_t record[4] = {[DRAW_CONSTANTS_SLOT] = record_id + sizeof(TinctQuad)};
    memcpy(&tile->records.items[tile->records.count], record, sizeof record);
    *(DrawConstants *)&tile->records.items[tile->records.count + 1] =
        (DrawConstants){.node_id = item->node_id};
    tile->records.count += quad_count;
    return record_id;
}

static void append_packet(TileState *tile, uint32_t packet_index, uint32_t record_id) {
    const CurvePass *curve_pass = tile->context->curves;
    const SegmentPacket *packet = &curve_pass->packets.items[packet_index];
    const int point_count = get_curve_plan(&curve_pass->draws.items[packet->draw_index])->curve_point_count;
    SegmentSource source = {&curve_pass->points[packet_index],
                            .has_predecessor = packet->point_index > 0,
                            .has_successor = packet->point_index + 2 < point_count,
                            .record_id = record_id,
                            .normal_offset =
                                (packet_index - packet->point_index - tile->context->needs_normals) *
                                (uint32_t)(sizeof(CurvePoints) / sizeof(float)),
                            .tile_origin = make2((float)tile->x, (float)tile->y)};
    for (; source.first_lane < CURVE_GROUP_SIZE; source.first_lane += LANES)
        append_segments(tile, &source);
}

// Writes the indices of the unoccluded packets to `packet_indices`, and returns their count.
static size_t cull_packets(const TileState *tile, const uint32_t *bin_entries, size_t entry_count,
                           uint64_t *packet_indices) {
    size_t packet_count = 0;
    for (size_t i = 0; i < entry_count; i++) {
        packet_indices[packet_count] = bin_entries[i];
        packet_count += !is_packet_occluded(tile, &tile->context->curves->packets.items[bin_entries[i]]);
    }
    return packet_count;
}

static bool append_packets(TileState *tile, const uint64_t *packet_indices, size_t packet_count) {
    const CurvePass *curve_pass = tile->context->curves;
    uint32_t record_id = 0;
    for (size_t i = 0; i < packet_count; i++) {
        if (i + PACKET_PREFETCH_DISTANCE < packet_count)
            prefetch_bytes(&curve_pass->points[packet_indices[i + PACKET_PREFETCH_DISTANCE]],
                           2 * sizeof(CurvePoints));
        const uint32_t draw_index = curve_pass->packets.items[packet_indices[i]].draw_index;
        if (i == 0 || draw_index != curve_pass->packets.items[packet_indices[i - 1]].draw_index)
            record_id = write_draw_record(tile, curve_pass->draws.items[draw_index].state.item);
        if (record_id == 0)
            return false;
        append_packet(tile, (uint32_t)packet_indices[i], record_id);
    }
    return true;
}

// ---- Sorting ----

// Performs one stable pass of a least-significant-digit radix sort.
static void sort_by_digit(const uint64_t *source_keys, size_t segment_count, int shift,
                          uint64_t *target_keys) {
    uint32_t digit_offsets[(1 << RADIX_BITS) + 1] = {};
    for (size_t i = 0; i < segment_count; i++)
        digit_offsets[(uint8_t)(source_keys[i] >> shift) + 1]++;
    for (int digit = 1; digit < 1 << RADIX_BITS; digit++)
        digit_offsets[digit] += digit_offsets[digit - 1];
    for (size_t i = 0; i < segment_count; i++)
        target_keys[digit_offsets[(uint8_t)(source_keys[i] >> shift)]++] = source_keys[i];
}

// Equal keys retain the order of emission, so the order is identical in adjacent tiles.
static void sort_segments(CurveTile *curves) {
    const size_t segment_count = curves->segments.count;
    uint64_t *source_keys = curves->sort_buffer.items;
    uint64_t *target_keys = source_keys + segment_count;
    uint32_t differing_bits = 0;
    for (size_t i = 0; i < segment_count; i++) {
        source_keys[i] = (uint64_t)curves->segments.items[i].sort_key << 32 | i;
        differing_bits |= curves->segments.items[i].sort_key ^ curves->segments.items[0].sort_key;
    }
    for (int shift = 32; differing_bits; shift += RADIX_BITS, differing_bits >>= RADIX_BITS) {
        sort_by_digit(source_keys, segment_count, shift, target_keys);
        uint64_t *const output_keys = target_keys;
        target_keys = source_keys;
        source_keys = output_keys;
    }
    curves->sorted_keys = source_keys;
}

bool segment_setup_collect(TileState *tile, size_t tile_index) {
    CurveTile *curves = &tile->curves;
    const CurvePass *curve_pass = tile->context->curves;
    const uint32_t first_entry = curve_pass->bin_offsets.items[tile_index];
    const size_t entry_count = curve_pass->bin_offsets.items[tile_index + 1] - first_entry;
    curves->segments.count = 0;
    curves->peak_segment_count = MAX(curves->peak_segment_count, (entry_count + 1) * CURVE_GROUP_SIZE + 1);
    if (!array_reserve(&curves->segments, curves->peak_segment_count) ||
        !array_reserve(&curves->sort_buffer, 2 * curves->peak_segment_count))
        return false;
    const size_t packet_count = cull_packets(tile, curve_pass->bin_entries.items + first_entry, entry_count,
                                             curves->sort_buffer.items);
    if (!append_packets(tile, curves->sort_buffer.items, packet_count))
        return false;
    sort_segments(curves);
    return true;
}
