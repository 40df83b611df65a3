// The planes of a uniform packet, whose fragments belong to one triangle, are broadcast. Otherwise each lane
// gathers its own planes. Each input has a separate loop over the batch, and each such loop runs first for
// the uniform packets and then for the non-uniform packets, because a branch on uniformity would be
// unpredictable.
#include "raster/interpolate.h"

#include "raster/base_color.h"
#include "raster/gradients.h"

// The values of a batch that several inputs need.
typedef struct FragmentPositions {
    vec2 points[BLOCKS_PER_STRIP]; // in pixels of the tile
    vfloat w[BLOCKS_PER_STRIP];
} FragmentPositions;

// The records and positions of one packet.
typedef struct InterpolationContext {
    const TinctQuad *records;
    const uint32_t *record_ids;
    bool is_uniform;
    vfloat x, y; // in pixels of the tile
} InterpolationContext;

TINCT_INLINE vec4 fetch_record_quad(const InterpolationContext *packet, int quad_index) {
    if (!packet->is_uniform)
        return gather4_at(packet->records + quad_index, packet->record_ids, 1);
    const float *quad_values = get_record(packet->records + quad_index, packet->record_ids[0]);
    return (vec4){splat(quad_values[0]), splat(quad_values[1]), splat(quad_values[2]), splat(quad_values[3])};
}

TINCT_INLINE vfloat evaluate_plane(const InterpolationContext *packet, vec4 plane) {
    return vmad(plane.x, packet->x, vmad(plane.y, packet->y, plane.z));
}

// Evaluates the four planes that start at `quad_index`. A non-uniform packet is evaluated in the records'
// layout, so that only the results are transposed.
TINCT_INLINE vec4 evaluate_four_planes(const InterpolationContext *packet, int quad_index) {
    if (packet->is_uniform)
        return mad4(fetch_record_quad(packet, quad_index), packet->x,
                    mad4(fetch_record_quad(packet, quad_index + 1), packet->y,
                         fetch_record_quad(packet, quad_index + 2)));
    const char *quads = (const char *)(packet->records + quad_index);
    const uint32_t *record_ids = packet->record_ids;
    vfloat quad_values[4];
    UNROLLED
    for (int k = 0; k < 4; k++)
        quad_values[k] = vmad(tinct_load_quads(quads, record_ids, 1, k), broadcast_within_quads(packet->x, k),
                              vmad(tinct_load_quads(quads + sizeof(TinctQuad), record_ids, 1, k),
                                   broadcast_within_quads(packet->y, k),
                                   tinct_load_quads(quads + 2 * sizeof(TinctQuad), record_ids, 1, k)));
    return tinct_transpose(quad_values[0], quad_values[1], quad_values[2], quad_values[3]);
}

// ---- Positions ----

// Centroid sampling: the mean of the covered samples is inside the triangle, so attributes are not
// extrapolated on slivers. The sums of x, y and 1 over the samples occupy one byte each.
TINCT_INLINE vec2 compute_centroid(const LaneMask coverage[MAX_SAMPLES]) {
    vint packed_sums = {};
    UNROLLED
    for (int sample = 0; sample < MAX_SAMPLES; sample++) {
        const SamplePosition position = get_sample_position(sample, true);
        packed_sums += (vint)zero_inactive_lanes(coverage[sample],
                                                 (vfloat)splat_int(position.x | position.y << 8 | 1 << 16));
    }
    const vfloat scale = 0.125F / vmax(to_float(packed_sums >> 16), 1.0F);
    return make2(to_float(packed_sums & 0xff) * scale, to_float(packed_sums >> 8 & 0xff) * scale);
}

// Returns the center of each lane's pixel in `block`, in pixels of the tile.
TINCT_INLINE vec2 get_pixel_centers(unsigned block) {
    return make2(to_float(get_lane_x() + (int)(block % BLOCKS_PER_ROW * BLOCK_WIDTH)) + 0.5F,
                 to_float(get_lane_y() + (int)(block / BLOCKS_PER_ROW * BLOCK_HEIGHT)) + 0.5F);
}

// Offsets `points` by the position of `block` within its strip. The table replaces an int-to-float
// conversion.
TINCT_INLINE vec2 add_block_offset(vec2 points, int block) {
    static constexpr float integer_table[BLOCKS_PER_ROW] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                            8, 9, 10, 11, 12, 13, 14, 15};
    return make2(vmad(integer_table[(unsigned)block % BLOCKS_PER_ROW], (float)BLOCK_WIDTH, points.x),
                 BLOCKS_PER_STRIP > BLOCKS_PER_ROW
                     ? vmad(integer_table[(unsigned)block / BLOCKS_PER_ROW], (float)BLOCK_HEIGHT, points.y)
                     : points.y);
}

static void compute_packet_points(const TileState *tile, const PipelineState *pipeline, vec2 *points) {
    const FragmentPackets *packets = &tile->strip.packets;
    const bool is_multisampled = tile->context->sample_count > 1 && pipeline->blend != TINCT_BLEND_SOFT;
    const int centered_packet_count = is_multisampled ? packets->full_packet_count : packets->count;
    const vec2 pixel_centers = get_pixel_centers((unsigned)tile->strip.first_block);
    const vec2 pixel_corners = sub2(pixel_centers, make2(0.5F, 0.5F));
    for (int i = 0; i < centered_packet_count; i++)
        points[i] = add_block_offset(pixel_centers, packets->blocks[i]);
    for (int i = centered_packet_count, packet_count = packets->count; i < packet_count; i++)
        points[i] =
            add_block_offset(add2(pixel_corners, compute_centroid(packets->coverage[i])), packets->blocks[i]);
}

static void store_view_positions(TileState *tile, const FragmentPositions *positions) {
    TinctBatch *batch = &tile->fragment_batch;
    const TinctView *view = &tile->context->view;
    const bool is_orthographic = view->orthographic;
    const vec2 offset =
        make2((float)tile->x - view->principal_point[0], view->principal_point[1] - (float)tile->y);
    const vec2 pixel_size = make2(view->pixel_width, view->pixel_size);
    TINCT_FOR_LANES(i, batch) {
        const vec2 point = positions->points[i / LANES];
        const vfloat w = positions->w[i / LANES];
        store2(batch->position, i,
               mul2(make2(point.x + offset.x, offset.y - point.y),
                    is_orthographic ? pixel_size : scale2(pixel_size, w)));
        if (!is_orthographic)
            store(batch->position[2], i, -w);
    }
}

static void store_pixel_coordinates(TileState *tile, const FragmentPositions *positions) {
    const vec2 origin = make2((float)tile->x, (float)tile->y);
    TINCT_FOR_LANES(i, &tile->fragment_batch) {
        store2(tile->fragment_batch.pixel, i, add2(positions->points[i / LANES], origin));
    }
}

// ---- The inputs that are read from records ----

// The inputs that one loop over the packets computes.
typedef enum InputGroup {
    INPUT_GROUP_FIRST_FOUR_PLANES,         // w and planes 1 to 3
    INPUT_GROUP_FIRST_EIGHT_PLANES,        // w and planes 1 to 7
    INPUT_GROUP_FIRST_FOUR_PLANES_WITH_UV, // w, planes 1 to 3, and the gradients of planes 1 and 2
    INPUT_GROUP_ADDITIONAL_PLANES,         // four planes from `quad_index` on
    INPUT_GROUP_SECOND_UV_GRADIENTS,       // of planes 3 and 4
    INPUT_GROUP_FLAT_VALUES,               // one quad
    INPUT_GROUP_BARYCENTRICS,              // barycentric coordinates and edge distances
} InputGroup;

// The constants of one loop over the packets. A local copy cannot alias the stores to the batch.
typedef struct InputLoop {
    TinctBatch *batch;
    FragmentPositions *positions;
    int quad_index; // the first quad that is read from each record
    float *rows[8];
    TinctRow *uv_gradient_rows;
    const PolygonEdges *polygon_edges; // nullptr if the tile has no polygon edges
} InputLoop;

TINCT_INLINE void store_four_rows(float *const rows[4], int fragment_index, vec4 quad_values) {
    store(rows[0], fragment_index, quad_values.x);
    store(rows[1], fragment_index, quad_values.y);
    store(rows[2], fragment_index, quad_values.z);
    store(rows[3], fragment_index, quad_values.w);
}

// `planes` are 1 / w and three attributes divided by w. Returns w and the attributes.
TINCT_INLINE vec4 store_first_four_planes(const InputLoop *loop, int fragment_index, vec4 planes) {
    const vfloat w = 1.0F / planes.x;
    const vec4 quad_values = {w, planes.y * w, planes.z * w, planes.w * w};
    loop->positions->w[fragment_index / LANES] = w;
    store(loop->rows[1], fragment_index, quad_values.y);
    store(loop->rows[2], fragment_index, quad_values.z);
    store(loop->rows[3], fragment_index, quad_values.w);
    return quad_values;
}

// The second four planes are evaluated during the latency of the division.
TINCT_INLINE void store_first_eight_planes(const InputLoop *loop, const InterpolationContext *packet,
                                           int fragment_index) {
    const vec4 first_planes = evaluate_four_planes(packet, 1);
    const vec4 second_planes = evaluate_four_planes(packet, 1 + PLANE_QUAD_COUNT);
    store_four_rows(loop->rows + 4, fragment_index,
                    scale4(second_planes, store_first_four_planes(loop, fragment_index, first_planes).x));
}

// The quotient rule: stores the gradient of texture coordinate `attribute_value`, from the gradients of its
// plane and of 1 / w. `rows` begins at the coordinate's x gradient.
TINCT_INLINE void store_uv_gradient(TinctRow *rows, int fragment_index, vfloat attribute_value,
                                    vec2 plane_gradient, vec2 inverse_w_gradient, vfloat w) {
    store(rows[0], fragment_index, vmad(-attribute_value, inverse_w_gradient.x, plane_gradient.x) * w);
    store(rows[2], fragment_index, vmad(-attribute_value, inverse_w_gradient.y, plane_gradient.y) * w);
}

TINCT_INLINE void store_first_four_planes_with_uv(const InputLoop *loop, const InterpolationContext *packet,
                                                  int fragment_index) {
    const vec4 ddx = fetch_record_quad(packet, 1);
    const vec4 ddy = fetch_record_quad(packet, 2);
    const vec4 quad_values = store_first_four_planes(
        loop, fragment_index, mad4(ddx, packet->x, mad4(ddy, packet->y, fetch_record_quad(packet, 3))));
    const vec2 inverse_w_gradient = make2(ddx.x, ddy.x);
    store_uv_gradient(loop->uv_gradient_rows, fragment_index, quad_values.y, make2(ddx.y, ddy.y),
                      inverse_w_gradient, quad_values.x);
    store_uv_gradient(loop->uv_gradient_rows + 1, fragment_index, quad_values.z, make2(ddx.z, ddy.z),
                      inverse_w_gradient, quad_values.x);
}

TINCT_INLINE void store_second_uv_gradients(const InputLoop *loop, const InterpolationContext *packet,
                                            int fragment_index) {
    const vec4 ddx = fetch_record_quad(packet, 1);
    const vec4 ddy = fetch_record_quad(packet, 2);
    const vec2 v_gradient = make2(fetch_record_quad(packet, 1 + PLANE_QUAD_COUNT).x,
                                  fetch_record_quad(packet, 2 + PLANE_QUAD_COUNT).x);
    const vec2 uv = load2(loop->batch->uv[1], fragment_index);
    const vfloat w = loop->positions->w[fragment_index / LANES];
    store_uv_gradient(loop->batch->uv_gradient[1], fragment_index, uv.x, make2(ddx.w, ddy.w),
                      make2(ddx.x, ddy.x), w);
    store_uv_gradient(loop->batch->uv_gradient[1] + 1, fragment_index, uv.y, v_gradient, make2(ddx.x, ddy.x),
                      w);
}

TINCT_INLINE void store_barycentrics(const InputLoop *loop, const InterpolationContext *packet,
                                     int fragment_index) {
    vfloat polygon_edge_distance = splat(MAX_EDGE_DISTANCE);
    vfloat triangle_edge_distance = polygon_edge_distance;
    for (int corner = 0; corner < 3; corner++) {
        const vec4 plane = fetch_record_quad(packet, loop->quad_index + corner);
        const vfloat weight = evaluate_plane(packet, plane);
        // Prescaled, because the square of a gradient proportional to 1 / w may overflow or underflow.
        const vfloat scale = 1.0F / (vabs(plane.x) + vabs(plane.y));
        const vec2 gradient = make2(plane.x * scale, plane.y * scale);
        const vfloat distance =
            vabs(weight * scale) * vinversesqrt(vmad(gradient.x, gradient.x, gradient.y * gradient.y));
        store(loop->batch->barycentric[corner], fragment_index,
              weight * loop->positions->w[fragment_index / LANES]);
        polygon_edge_distance = vmin(distance + plane.w, polygon_edge_distance);
        triangle_edge_distance = vmin(distance, triangle_edge_distance);
    }
    // An edge of another triangle can be nearer only where the nearest edge of this triangle is a diagonal.
    const PolygonEdges *edge_grid = loop->polygon_edges;
    if (edge_grid && any(triangle_edge_distance < vmin(polygon_edge_distance, edge_grid->search_radius)))
        polygon_edge_distance =
            vmax(polygon_edges_reduce_distance(edge_grid, make2(packet->x, packet->y),
                                               xyz(fetch_record_quad(packet, loop->quad_index + 3)),
                                               polygon_edge_distance),
                 triangle_edge_distance);
    store2(loop->batch->edge_distance, fragment_index, make2(polygon_edge_distance, triangle_edge_distance));
}

TINCT_INLINE void store_input_group(InputGroup group, const InputLoop *loop,
                                    const InterpolationContext *packet, int fragment_index) {
    if (group == INPUT_GROUP_FIRST_FOUR_PLANES)
        store_first_four_planes(loop, fragment_index, evaluate_four_planes(packet, 1));
    else if (group == INPUT_GROUP_FIRST_EIGHT_PLANES)
        store_first_eight_planes(loop, packet, fragment_index);
    else if (group == INPUT_GROUP_FIRST_FOUR_PLANES_WITH_UV)
        store_first_four_planes_with_uv(loop, packet, fragment_index);
    else if (group == INPUT_GROUP_ADDITIONAL_PLANES)
        store_four_rows(loop->rows, fragment_index,
                        scale4(evaluate_four_planes(packet, loop->quad_index),
                               loop->positions->w[fragment_index / LANES]));
    else if (group == INPUT_GROUP_SECOND_UV_GRADIENTS)
        store_second_uv_gradients(loop, packet, fragment_index);
    else if (group == INPUT_GROUP_FLAT_VALUES)
        store_four_rows(loop->rows, fragment_index, fetch_record_quad(packet, loop->quad_index));
    else
        store_barycentrics(loop, packet, fragment_index);
}

TINCT_INLINE void interpolate_packet_set(const TileState *tile, InputGroup group, const InputLoop *loop,
                                         uint64_t packet_bits, bool is_uniform) {
    const FragmentPackets *packets = &tile->strip.packets;
    const TinctQuad *records = tile->records.items;
    const size_t id_stride = is_uniform && packets->is_full_strip ? 0 : 1;
    for (; packet_bits; packet_bits &= packet_bits - 1) {
        const size_t i = (size_t)__builtin_ctzll(packet_bits);
        const vec2 *point = &loop->positions->points[i];
        const InterpolationContext packet = {records, packets->record_ids[i * id_stride].lanes, is_uniform,
                                             point->x, point->y};
        store_input_group(group, loop, &packet, (int)i * LANES);
    }
}

// Computes `group` for the whole batch, from the records' quad `quad_index` on, into `rows`.
TINCT_INLINE void interpolate_input_group(TileState *tile, const PipelineState *pipeline, InputGroup group,
                                          FragmentPositions *positions, int quad_index,
                                          const RowOffset *rows) {
    const FragmentPackets *packets = &tile->strip.packets;
    TinctBatch *batch = &tile->fragment_batch;
    InputLoop loop = {batch, positions, quad_index,
                      .uv_gradient_rows =
                          batch->uv_gradient[pipeline->fragment_inputs & TINCT_IN_UV0 ? 0 : 1],
                      .polygon_edges = tile->has_polygon_edges ? tile->polygon_edges : nullptr};
    UNROLLED
    for (int k = 0; k < (group == INPUT_GROUP_FIRST_EIGHT_PLANES ? 8 : 4); k++)
        loop.rows[k] = get_batch_row(batch, rows[k]);
    interpolate_packet_set(tile, group, &loop, packets->uniform_bits, true);
    interpolate_packet_set(tile, group, &loop, get_nonuniform_packets(packets), false);
}

static void interpolate_packet_planes(TileState *tile, const PipelineState *pipeline,
                                      FragmentPositions *positions) {
    const RowOffset *rows = pipeline->plane_rows;
    if (pipeline->uv_plane_count > 0)
        interpolate_input_group(tile, pipeline, INPUT_GROUP_FIRST_FOUR_PLANES_WITH_UV, positions, 1, rows);
    else if (pipeline->plane_count > 4)
        interpolate_input_group(tile, pipeline, INPUT_GROUP_FIRST_EIGHT_PLANES, positions, 1, rows);
    else
        interpolate_input_group(tile, pipeline, INPUT_GROUP_FIRST_FOUR_PLANES, positions, 1, rows);
    for (int plane = pipeline->uv_plane_count > 0 ? 4 : 8; plane < pipeline->plane_count; plane += 4)
        interpolate_input_group(tile, pipeline, INPUT_GROUP_ADDITIONAL_PLANES, positions,
                                1 + plane / 4 * PLANE_QUAD_COUNT, rows + plane);
    if (pipeline->uv_plane_count > 2)
        interpolate_input_group(tile, pipeline, INPUT_GROUP_SECOND_UV_GRADIENTS, positions, 1, rows);
}

// Auxiliary inputs are the inputs that are not interpolated vertex attributes.
TINCT_INLINE bool has_auxiliary_inputs(const PipelineState *pipeline) {
    return pipeline->flat_value_count > get_first_flat_input(pipeline) || has_barycentric_planes(pipeline) ||
           pipeline->fragment_inputs & (TINCT_IN_POSITION | TINCT_IN_PIXEL);
}

static void store_auxiliary_inputs(TileState *tile, const PipelineState *pipeline,
                                   FragmentPositions *positions) {
    for (int i = get_first_flat_input(pipeline); i < pipeline->flat_value_count; i += 4)
        interpolate_input_group(tile, pipeline, INPUT_GROUP_FLAT_VALUES, positions,
                                get_flat_value_quad(pipeline, i), pipeline->flat_rows + i);
    if (pipeline->fragment_inputs & TINCT_IN_POSITION)
        store_view_positions(tile, positions);
    if (pipeline->fragment_inputs & TINCT_IN_PIXEL)
        store_pixel_coordinates(tile, positions);
    if (!has_barycentric_planes(pipeline))
        return;
    // Edge distances alone need no w, but the loop also stores the barycentric coordinates.
    for (int i = 0; pipeline->plane_count == 0 && i < tile->strip.packets.count; i++)
        positions->w[i] = vzero();
    interpolate_input_group(tile, pipeline, INPUT_GROUP_BARYCENTRICS, positions,
                            pipeline->first_barycentric_quad, pipeline->plane_rows);
}

// ---- A strip that one triangle covers: each of its planes is broadcast only once ----

// Returns the gradients of `plane`, and its value in the strip's first block.
TINCT_INLINE vec3 broadcast_plane(const TileState *tile, int plane) {
    const float *coefficients = get_record(tile->records.items + 1 + plane / 4 * PLANE_QUAD_COUNT,
                                           tile->strip.packets.record_ids[0].lanes[0]) +
                                plane % 4;
    const vec2 pixel_centers = get_pixel_centers((unsigned)tile->strip.first_block);
    return make3(
        coefficients[0], coefficients[4],
        vmad(coefficients[0], pixel_centers.x, vmad(coefficients[4], pixel_centers.y, coefficients[8])));
}

// Stores `plane` times `w` in `row`, or the reciprocal of `plane` if `w` is nullptr. Unless `gradient_rows`
// is nullptr, also stores the gradient in `gradient_rows`, using `inverse_w_plane`, the plane of 1 / w.
TINCT_INLINE void evaluate_plane_over_strip(vec3 plane, const vfloat *w, float *row, TinctRow *gradient_rows,
                                            vec3 inverse_w_plane) {
    for (int block = 0; block < BLOCKS_PER_STRIP; plane.z = vmad(plane.y, (float)BLOCK_HEIGHT, plane.z)) {
        UNROLLED
        for (int column = 0; column < BLOCKS_PER_ROW; column++, block++) {
            const vfloat plane_value = vmad(plane.x, (float)(column * BLOCK_WIDTH), plane.z);
            const vfloat attribute_value = w ? plane_value * w[block] : 1.0F / plane_value;
            if (gradient_rows)
                store_uv_gradient(gradient_rows, block * LANES, attribute_value, make2(plane.x, plane.y),
                                  make2(inverse_w_plane.x, inverse_w_plane.y), w[block]);
            store(row, block * LANES, attribute_value);
        }
    }
}

static void interpolate_strip_planes(TileState *tile, const PipelineState *pipeline,
                                     vfloat w[static BLOCKS_PER_STRIP]) {
    TinctBatch *batch = &tile->fragment_batch;
    const vec3 inverse_w_plane = broadcast_plane(tile, 0);
    evaluate_plane_over_strip(inverse_w_plane, nullptr, (float *)w, nullptr, inverse_w_plane);
    for (int i = 0; i < pipeline->uv_plane_count; i++) {
        const int uv_set = i >= 2 || !(pipeline->fragment_inputs & TINCT_IN_UV0);
        evaluate_plane_over_strip(broadcast_plane(tile, 1 + i), w, batch->uv[uv_set][i % 2],
                                  batch->uv_gradient[uv_set] + i % 2, inverse_w_plane);
    }
    for (int i = 1 + pipeline->uv_plane_count; i < pipeline->plane_count; i++)
        evaluate_plane_over_strip(broadcast_plane(tile, i), w, get_batch_row(batch, pipeline->plane_rows[i]),
                                  nullptr, inverse_w_plane);
}

static void interpolate_full_strip(TileState *tile, const PipelineState *pipeline) {
    FragmentPositions positions;
    if (pipeline->plane_count > 0)
        interpolate_strip_planes(tile, pipeline, positions.w);
    if (!has_auxiliary_inputs(pipeline))
        return;
    const vec2 pixel_centers = get_pixel_centers((unsigned)tile->strip.first_block);
    for (int block = 0; block < BLOCKS_PER_STRIP; block++)
        positions.points[block] = add_block_offset(pixel_centers, block);
    store_auxiliary_inputs(tile, pipeline, &positions);
}

static void interpolate_packets(TileState *tile, const PipelineState *pipeline) {
    FragmentPositions positions;
    compute_packet_points(tile, pipeline, positions.points);
    if (pipeline->plane_count > 0)
        interpolate_packet_planes(tile, pipeline, &positions);
    if (has_auxiliary_inputs(pipeline))
        store_auxiliary_inputs(tile, pipeline, &positions);
}

void interpolate_fragment_inputs(TileState *tile, const PipelineState *pipeline) {
    tile->fragment_batch.count = tile->strip.packets.count * LANES;
    if (tile->strip.packets.is_full_strip)
        interpolate_full_strip(tile, pipeline);
    else
        interpolate_packets(tile, pipeline);
    if (pipeline->fragment_inputs & INPUTS_WITH_GRADIENT_PASS)
        gradients_compute_rows(tile, pipeline);
    if (pipeline->fragment_inputs & TINCT_IN_COLOR && !pipeline->is_shaded_per_face)
        base_color_compute_rows(tile, pipeline);
}
