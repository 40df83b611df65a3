// Analytic screen-space derivatives. A plane equation yields a value divided by w, so by the quotient rule
// the value's gradient is (plane gradient - value * gradient of 1 / w) * w.
#include "raster/gradients.h"

typedef struct PerspectiveRows {
    TinctRow w;
    TinctRow inverse_w_gradient[2];
} PerspectiveRows;

// Returns the x and y gradients of `plane` for the fragments at `fragment_index`.
TINCT_INLINE vec2 fetch_plane_gradient(const TileState *tile, int plane, int fragment_index) {
    const FragmentPackets *packets = &tile->strip.packets;
    const float *x_gradients =
        (const float *)(tile->records.items + 1 + plane / 4 * PLANE_QUAD_COUNT) + plane % 4;
    const uint32_t *record_ids =
        packets->record_ids[packets->is_full_strip ? 0 : fragment_index / LANES].lanes;
    if (!(packets->uniform_bits >> fragment_index / LANES & 1))
        return make2(gather4_at(x_gradients, record_ids, 1).x, gather4_at(x_gradients + 4, record_ids, 1).x);
    const float *gradients = (const float *)((const char *)x_gradients + record_ids[0]);
    return make2(gradients[0], gradients[4]);
}

static void load_perspective_rows(const TileState *tile, PerspectiveRows *rows) {
    const TinctBatch *batch = &tile->fragment_batch;
    TINCT_FOR_LANES(i, batch) {
        store(rows->w, i, batch->view->orthographic ? splat(1.0F) : -load(batch->position[2], i));
        store2(rows->inverse_w_gradient, i, fetch_plane_gradient(tile, 0, i));
    }
}

static void store_plane_gradient(const TileState *tile, PerspectiveRows *perspective_rows, int plane,
                                 const float *plane_values, float *x_gradients, float *y_gradients) {
    TINCT_FOR_LANES(i, &tile->fragment_batch) {
        const vec2 gradient_over_w =
            sub2(fetch_plane_gradient(tile, plane, i),
                 scale2(load2(perspective_rows->inverse_w_gradient, i), load(plane_values, i)));
        store(x_gradients, i, gradient_over_w.x * load(perspective_rows->w, i));
        store(y_gradients, i, gradient_over_w.y * load(perspective_rows->w, i));
    }
}

// The position is the pixel's ray times w, plus in an orthographic view an interpolated z.
static void store_position_gradients(TileState *tile, const PipelineState *pipeline,
                                     PerspectiveRows *perspective_rows) {
    TinctBatch *batch = &tile->fragment_batch;
    TinctRow(*gradient)[3] = batch->position_gradient;
    TINCT_FOR_LANES(i, batch) {
        const vfloat w = load(perspective_rows->w, i);
        const vfloat pixel_height = w * batch->view->pixel_size;
        const vec2 relative_w_gradient = scale2(load2(perspective_rows->inverse_w_gradient, i), -w);
        const vec3 position = load3(batch->position, i);
        store3(gradient[0], i,
               mad3(position, relative_w_gradient.x, make3(w * batch->view->pixel_width, 0.0F, 0.0F)));
        store3(gradient[1], i, mad3(position, relative_w_gradient.y, make3(0.0F, -pixel_height, 0.0F)));
    }
    if (batch->view->orthographic)
        store_plane_gradient(tile, perspective_rows, pipeline->first_varying_plane - 1, batch->position[2],
                             gradient[0][2], gradient[1][2]);
}

void gradients_compute_rows(TileState *tile, const PipelineState *pipeline) {
    TinctBatch *batch = &tile->fragment_batch;
    PerspectiveRows perspective_rows;
    load_perspective_rows(tile, &perspective_rows);
    for (int k = 0; pipeline->fragment_inputs & TINCT_IN_MODEL_POSITION && k < 3; k++)
        store_plane_gradient(tile, &perspective_rows, 1 + pipeline->uv_plane_count + k,
                             batch->model_position[k], batch->model_position_gradient[0][k],
                             batch->model_position_gradient[1][k]);
    for (int k = 0; pipeline->fragment_inputs & TINCT_IN_NORMAL_GRADIENT && k < 3; k++)
        store_plane_gradient(tile, &perspective_rows, pipeline->first_normal_plane + k, batch->normal[k],
                             batch->normal_gradient[0][k], batch->normal_gradient[1][k]);
    if (!(pipeline->fragment_inputs & TINCT_IN_GRADIENTS))
        return;
    store_position_gradients(tile, pipeline, &perspective_rows);
    for (int k = 0; pipeline->first_varying_plane + k < pipeline->plane_count; k++)
        store_plane_gradient(tile, &perspective_rows, pipeline->first_varying_plane + k, batch->varying[k],
                             batch->varying_gradient[0][k], batch->varying_gradient[1][k]);
}
