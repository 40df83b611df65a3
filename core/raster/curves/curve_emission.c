#include "raster/curves/curve_emission.h"

#include "raster/curves/root_inputs.h"
#include "raster/tile_state.h"

// In pixels. Below MAX_POINT_COORDINATE, squared distances have enough precision for the coverage.
constexpr float MAX_POINT_COORDINATE = 1e5F;

// The bounds of the points of one group, as maxima.
typedef struct PointBounds {
    TinctQuad extents; // -left, -top, right, bottom
    float nearest_depth;
} PointBounds;

typedef struct BatchEmitter {
    const RasterContext *context;
    const CurveDraw *draw;
    TinctBatch *batch;
    int curve_count;
    size_t first_packet, group_stride;
    PointBounds previous_bounds[TINCT_BATCH / CURVE_GROUP_SIZE];
} BatchEmitter;

TINCT_INLINE vfloat transform_to_clip(const float matrix_row[4], vec3 position) {
    return vmad(position.x, matrix_row[0],
                vmad(position.y, matrix_row[1], vmad(position.z, matrix_row[2], matrix_row[3])));
}

// Returns x, y, depth and radius. A point that is padding, not finite, or outside the near plane or the guard
// band gets a negative radius.
TINCT_INLINE vec4 project_points(const BatchEmitter *emitter, int first_curve) {
    const Viewport *viewport = &emitter->context->viewport;
    const float (*clip_from_mesh)[4] = emitter->draw->state.clip_from_mesh;
    const vec4 point = load4(emitter->batch->curve_point, first_curve);
    const vfloat inverse_w = 1.0F / transform_to_clip(clip_from_mesh[3], xyz(point));
    const vfloat pixel_scale = inverse_w * (1.0F / SUBPIXELS);
    const vfloat x =
        vmad(transform_to_clip(clip_from_mesh[0], xyz(point)), pixel_scale, 0.5F * (float)viewport->width);
    const vfloat y =
        vmad(transform_to_clip(clip_from_mesh[1], xyz(point)), pixel_scale, 0.5F * (float)viewport->height);
    const vfloat depth = transform_to_clip(clip_from_mesh[2], xyz(point)) * inverse_w;
    const vfloat radius_weight = vselect((lane_index() & 1) == 0, 1.0F, emitter->draw->odd_curve_weight);
    const vfloat radius = vmax(point.w, 0.0F) * radius_weight * inverse_w *
                          (float)(emitter->draw->scale * viewport->focal_length);
    const vint is_drawn = (lane_index() + first_curve < emitter->curve_count) & (inverse_w > 0.0F) &
                          (depth <= 1.0F) & (vabs(x) + vabs(y) + radius < MAX_POINT_COORDINATE);
    return select4(is_drawn, (vec4){x, y, depth, radius}, make4(grey3(0.0F), -1.0F));
}

TINCT_INLINE void store_point_rows(CurvePoints *points, int first_row, int lane, vec4 row_values) {
    store(points->rows[first_row], lane, row_values.x);
    store(points->rows[first_row + 1], lane, row_values.y);
    store(points->rows[first_row + 2], lane, row_values.z);
    store(points->rows[first_row + 3], lane, row_values.w);
}

TINCT_INLINE vec4 compute_componentwise_max(vec4 first_vector, vec4 second_vector) {
    return make4(max3(xyz(first_vector), xyz(second_vector)), vmax(first_vector.w, second_vector.w));
}

TINCT_INLINE PointBounds store_group_points(const BatchEmitter *emitter, int first_curve,
                                            CurvePoints *points) {
    const vec4 empty_extents = make4(grey3(-MAX_POINT_COORDINATE), -MAX_POINT_COORDINATE);
    vec4 extents = empty_extents;
    vfloat nearest_depth = vzero();
    UNROLLED
    for (int lane = 0; lane < CURVE_GROUP_SIZE; lane += LANES) {
        const vec4 point = project_points(emitter, first_curve + lane);
        const vec4 color = load4(emitter->batch->result, first_curve + lane);
        store_point_rows(points, CURVE_ROW_X, lane, point);
        store_point_rows(points, CURVE_ROW_COLOR, lane,
                         make4(clamp3(xyz(color), 0.0F, 1.0F), vsaturate(color.w)));
        const vec4 disk_extents = {point.w - point.x, point.w - point.y, point.w + point.x,
                                   point.w + point.y};
        extents = compute_componentwise_max(extents, select4(point.w >= 0.0F, disk_extents, empty_extents));
        nearest_depth = vmax(nearest_depth, point.z);
    }
    return (PointBounds){reduce_max4(extents),
                         reduce_max4((vec4){nearest_depth, nearest_depth, nearest_depth, nearest_depth})[0]};
}

// A pixel has coverage if its center is less than half a pixel outside a segment.
TINCT_INLINE SegmentPacket make_segment_packet(const Viewport *viewport, PointBounds start_bounds,
                                               PointBounds end_bounds) {
    int extents[4];
    UNROLLED
    for (int k = 0; k < 4; k++)
        extents[k] = (int)MAX(start_bounds.extents[k], end_bounds.extents[k]);
    const int left = MAX(-extents[0], 0);
    const int top = MAX(-extents[1], 0);
    const int right = MIN(extents[2] + 1, viewport->width);
    const int bottom = MIN(extents[3] + 1, viewport->height);
    if (left >= right || top >= bottom)
        return (SegmentPacket){};
    return (SegmentPacket){(uint16_t)left, (uint16_t)top, (uint16_t)right, (uint16_t)bottom,
                           .nearest_depth = MAX(start_bounds.nearest_depth, end_bounds.nearest_depth)};
}

// Stores the point that the plugin emitted last, and completes the packets that end at that point.
static void store_points(BatchEmitter *emitter) {
    const CurvePass *curve_pass = emitter->context->curves;
    const size_t point_index = (size_t)emitter->batch->layer_index;
    size_t packet_index = emitter->first_packet + emitter->context->needs_normals + point_index;
    for (int i = 0; i < emitter->batch->count; i += CURVE_GROUP_SIZE, packet_index += emitter->group_stride) {
        const PointBounds bounds = store_group_points(emitter, i, &curve_pass->points[packet_index]);
        PointBounds *previous_bounds = &emitter->previous_bounds[i / CURVE_GROUP_SIZE];
        curve_pass->packets.items[packet_index] = (SegmentPacket){};
        if (point_index > 0) {
            SegmentPacket packet = make_segment_packet(&emitter->context->viewport, *previous_bounds, bounds);
            packet.draw_index = (uint32_t)(emitter->draw - curve_pass->draws.items) & 0xffffff;
            packet.point_index = (uint8_t)(point_index - 1);
            curve_pass->packets.items[packet_index - 1] = packet;
        }
        *previous_bounds = bounds;
    }
}

// A curve that is rooted behind the silhouette has its normal mirrored toward the viewer.
static void store_normals(const BatchEmitter *emitter) {
    const CurvePass *curve_pass = emitter->context->curves;
    TINCT_FOR_LANES(i, emitter->batch) {
        const size_t packet_index =
            emitter->first_packet + (size_t)(i / CURVE_GROUP_SIZE) * emitter->group_stride;
        const vec3 normal = rotate3(emitter->draw->state.normal_matrix, load3(emitter->batch->normal, i));
        store_point_rows(&curve_pass->points[packet_index], 0, i % CURVE_GROUP_SIZE,
                         make4(normalize3(make3(normal.x, normal.y, vabs(normal.z))), 0.0F));
        curve_pass->packets.items[packet_index] = (SegmentPacket){};
    }
}

static void emit_batch(const RasterContext *context, const CurveDraw *draw, uint32_t first_curve,
                       TinctBatch *batch) {
    const ShaderProgram *program = draw->state.item->program;
    const size_t group_stride = count_group_packets(context, draw);
    BatchEmitter emitter = {context,
                            draw,
                            batch,
                            .curve_count = (int)MIN(draw->curve_count - first_curve, TINCT_BATCH),
                            .first_packet =
                                draw->first_packet + first_curve / CURVE_GROUP_SIZE * group_stride,
                            .group_stride = group_stride};
    root_inputs_load(batch, draw, first_curve, emitter.curve_count);
    if (context->needs_normals)
        store_normals(&emitter);
    if (program->plan->curve_varying_count > 0)
        program->plugin->shade_roots(program->state, batch);
    for (int point_index = 0; point_index < program->plan->curve_point_count; point_index++) {
        batch->layer_index = point_index;
        program->plugin->emit_curves(program->state, batch);
        store_points(&emitter);
    }
}

// Returns the last draw that begins at or before `batch_index`.
static const CurveDraw *find_draw(const CurvePass *curve_pass, size_t batch_index) {
    const CurveDraw *draw = curve_pass->draws.items;
    for (size_t draw_count = curve_pass->draws.count; draw_count > 1; draw_count -= draw_count / 2)
        if (draw[draw_count / 2].first_batch <= batch_index)
            draw += draw_count / 2;
    return draw;
}

void curve_emission_emit_batches(void *task_context, size_t begin_batch, size_t end_batch, int worker_index) {
    const RasterContext *context = task_context;
    for (size_t batch_index = begin_batch; batch_index < end_batch && !is_pass_aborted(context);
         batch_index++) {
        const CurveDraw *draw = find_draw(context->curves, batch_index);
        emit_batch(context, draw, (uint32_t)(batch_index - draw->first_batch) * TINCT_BATCH,
                   &context->workers[worker_index].tile->vertex_batch);
    }
}
