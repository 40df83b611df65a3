// Owns the buffers of a pass, and runs its phases on the thread pool.
#include "raster/raster.h"

#include "raster/curves/curve_pass.h"
#include "raster/downsample.h"
#include "raster/duplicates.h"
#include "raster/kernels.h"
#include "raster/overdraw.h"

#include <string.h>

// The initial count is large, because unaccessed pages use no memory and an overflow repeats the binning.
constexpr size_t INITIAL_CHUNK_COUNT = 1 << 14;
constexpr size_t MAX_CHUNK_COUNT = 1 << 28;
// Prevents false sharing between the bin heads of different threads.
constexpr size_t BIN_HEAD_PADDING = CACHE_LINE_SIZE / sizeof(uint32_t);

typedef ARRAY(uint8_t) ByteArray;

struct Rasterizer {
    ThreadPool *pool;
    const RasterKernels *kernels;
    const atomic_bool *cancellation_flag;

    RasterWorker *workers;
    ARRAY(DrawState) draws;
    ARRAY(LargeDraw) large_draws;
    ARRAY(BinChunk) chunks;
    ARRAY(uint32_t) bin_heads;
    CurvePass curves;
    ARRAY(bool) is_duplicate;
    ByteArray supersampled_depth, supersampled_node_id, supersampled_normal;
    HdrFrame *supersampled_frames; // one per worker; allocated on first use
};

static bool create_workers(Rasterizer *raster) {
    const int worker_count = thread_pool_get_thread_count(raster->pool);
    raster->workers = allocate_aligned((size_t)worker_count, sizeof *raster->workers);
    bool is_successful = raster->workers != nullptr;
    for (int i = 0; raster->workers && i < worker_count; i++) {
        raster->workers[i] = (RasterWorker){.tile = raster->kernels->create_tile()};
        is_successful &= raster->workers[i].tile != nullptr;
    }
    return is_successful;
}

Rasterizer *raster_create(ThreadPool *pool, TinctIsa isa, const atomic_bool *cancellation_flag,
                          TinctError *error) {
    Rasterizer *raster = allocate_zeroed(1, sizeof *raster);
    if (raster)
        *raster = (Rasterizer){
            .pool = pool, .kernels = ISA_SELECT(raster_kernels, isa), .cancellation_flag = cancellation_flag};
    if (raster && create_workers(raster))
        return raster;
    raster_destroy(raster);
    set_memory_error(error);
    return nullptr;
}

void raster_destroy(Rasterizer *raster) {
    if (!raster)
        return;
    for (int i = 0; raster->workers && i < thread_pool_get_thread_count(raster->pool); i++)
        raster->kernels->destroy_tile(raster->workers[i].tile);
    for (int i = 0; raster->supersampled_frames && i < thread_pool_get_thread_count(raster->pool); i++)
        hdr_frame_release(&raster->supersampled_frames[i]);
    free(raster->supersampled_frames);
    free(raster->workers);
    free(raster->draws.items);
    free(raster->large_draws.items);
    free(raster->chunks.items);
    free(raster->bin_heads.items);
    curve_pass_release(&raster->curves);
    free(raster->is_duplicate.items);
    free(raster->supersampled_normal.items);
    free(raster->supersampled_depth.items);
    free(raster->supersampled_node_id.items);
    free(raster);
}

// ---- Setup ----

static bool validate_attachment(const RasterPass *pass, const Attachment *attachment,
                                const char *attachment_name, PixelFormat format, TinctError *error) {
    if (!attachment->data || (attachment->format == format && attachment->width == pass->width &&
                              attachment->height == pass->height))
        return true;
    return set_error(
        error, TINCT_ERROR_INVALID_ARGUMENT,
        "raster_execute_pass: the %s attachment must be %dx%d with format %d (size=%dx%d, format=%d)",
        attachment_name, pass->width, pass->height, format, attachment->width, attachment->height,
        attachment->format);
}

static bool validate_framebuffer(const RasterPass *pass, TinctError *error) {
    const Framebuffer *framebuffer = &pass->framebuffer;
    const int expected_target_count = pass->kind == RASTER_PASS_COLOR;
    const int color_target_count =
        (framebuffer->color.data != nullptr) + hdr_frame_has_image(pass->hdr_frame, FRAME_IMAGE_COLOR);
    if (color_target_count != expected_target_count)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "raster_execute_pass: a pass with kind=%d requires %d color targets, each a color "
                         "attachment or an HDR color image (color_target_count=%d)",
                         pass->kind, expected_target_count, color_target_count);
    return validate_attachment(pass, &framebuffer->color, "color", PIXEL_FORMAT_RGBA8, error) &&
           validate_attachment(pass, &framebuffer->depth, "depth", PIXEL_FORMAT_R32F, error) &&
           validate_attachment(pass, &framebuffer->node_id, "node_id", PIXEL_FORMAT_R32UI, error) &&
           validate_attachment(pass, &framebuffer->normal, "normal", PIXEL_FORMAT_RGB32F, error);
}

TinctView raster_make_plugin_view(const RasterPass *pass) {
    const Viewport viewport = viewport_compute_for_pass(pass);
    TinctView view = *pass->view;
    view.width = viewport.width;
    view.height = viewport.height;
    view.is_hdr = hdr_frame_has_image(pass->hdr_frame, FRAME_IMAGE_COLOR);
    view.supersample = pass->supersample;
    view.orthographic = pass->projection.orthographic;
    view.pixel_size = (float)(1 / viewport.focal_length);
    view.pixel_width = (float)(1 / viewport.horizontal_focal_length);
    view.principal_point[0] = (float)(viewport.width * 0.5 + viewport.principal_offset[0]);
    view.principal_point[1] = (float)(viewport.height * 0.5 + viewport.principal_offset[1]);
    for (int row = 0; row < 3; row++)
        vector_store_floats(affine_get_column(&pass->projection.view_from_world, row),
                            view.world_from_view[row]);
    const Affine world_from_view = affine_invert_rigid(&pass->projection.view_from_world);
    vector_store_floats(affine_get_column(&world_from_view, 3), view.camera_position);
    if (pass->kind == RASTER_PASS_SHADOW)
        view.light_count = 0;
    return view;
}

// Replaces a bound `attachment` with an attachment of the same format and the size of `viewport`, backed by
// `storage`.
static bool bind_supersampled_attachment(Attachment *attachment, ByteArray *storage,
                                         const Viewport *viewport) {
    if (!attachment->data)
        return true;
    *attachment = attachment_wrap_memory(nullptr, attachment->format, viewport->width, viewport->height, 0);
    if (!array_reserve(storage, attachment->stride * (size_t)attachment->height))
        return false;
    attachment->data = storage->items;
    return true;
}

static bool bind_supersampled_frames(Rasterizer *raster, RasterContext *context) {
    const RasterPass *pass = context->pass;
    if (!raster->supersampled_frames)
        raster->supersampled_frames = allocate_zeroed((size_t)context->worker_count, sizeof(HdrFrame));
    context->supersampled_frames = raster->supersampled_frames;
    context->framebuffer.color.data = nullptr;
    const int frame_size = pass->supersample * TILE_SIZE;
    bool is_successful = raster->supersampled_frames != nullptr;
    for (int i = 0; is_successful && i < context->worker_count; i++) {
        HdrFrame *frame = &raster->supersampled_frames[i];
        frame->image_bits = (pass->hdr_frame ? pass->hdr_frame->image_bits : 0) | 1U << FRAME_IMAGE_COLOR;
        is_successful = hdr_frame_reset(frame, frame_size, frame_size, pass->background);
    }
    return is_successful;
}

static bool reset_hdr_frame(const RasterPass *pass) {
    float background[4];
    for (int k = 0; k < 4; k++)
        background[k] = pass->frame->linear || k == 3 ? pass->background[k]
                                                      : (float)convert_srgb_to_linear(pass->background[k]);
    return hdr_frame_reset(pass->hdr_frame, pass->width, pass->height, background);
}

static bool bind_framebuffer(Rasterizer *raster, RasterContext *context) {
    const RasterPass *pass = context->pass;
    Framebuffer *framebuffer = &context->framebuffer;
    const Viewport *viewport = &context->viewport;
    *framebuffer = pass->framebuffer;
    if (pass->hdr_frame && !reset_hdr_frame(pass))
        return false;
    return pass->supersample == 1 ||
           ((pass->kind != RASTER_PASS_COLOR || bind_supersampled_frames(raster, context)) &&
            bind_supersampled_attachment(&framebuffer->depth, &raster->supersampled_depth, viewport) &&
            bind_supersampled_attachment(&framebuffer->node_id, &raster->supersampled_node_id, viewport) &&
            bind_supersampled_attachment(&framebuffer->normal, &raster->supersampled_normal, viewport));
}

// ---- Phases ----

// Runs `task` with a grain size that balances the load and amortizes scheduling, clamped to
// [`min_grain_size`, `max_grain_size`].
static void run_phase(Rasterizer *raster, RasterContext *context, ParallelTask task, size_t task_count,
                      size_t min_grain_size, size_t max_grain_size) {
    const size_t grain_size = task_count / (32 * (size_t)context->worker_count);
    thread_pool_run(raster->pool, task_count, MIN(MAX(grain_size, min_grain_size), max_grain_size), task,
                    context);
    for (int i = 0; i < context->worker_count; i++)
        overdraw_flush_cost(context, &context->workers[i]);
}

static size_t get_bin_head_stride(const RasterContext *context) {
    return (size_t)context->viewport.tile_count + BIN_HEAD_PADDING;
}

static void reset_bins(Rasterizer *raster, RasterContext *context) {
    context->chunks = raster->chunks.items;
    context->chunk_capacity = MIN(raster->chunks.capacity, MAX_CHUNK_COUNT);
    context->chunk_count = 1;
    context->large_draw_count = 0;
    context->overdraw = 0;
    const size_t stride = get_bin_head_stride(context);
    memset(raster->bin_heads.items, 0, stride * (size_t)context->worker_count * sizeof(uint32_t));
    for (int i = 0; i < context->worker_count; i++) {
        RasterWorker *worker = &context->workers[i];
        *worker =
            (RasterWorker){.tile = worker->tile, .bin_heads = raster->bin_heads.items + (size_t)i * stride};
        raster->kernels->begin_pass(worker->tile, context, worker);
    }
}

static void fill_bins(Rasterizer *raster, RasterContext *context) {
    run_phase(raster, context, raster->kernels->bin_items, context->pass->draw_list.count, 16, 256);
    size_t meshlet_count = 0;
    for (size_t i = 0; i < context->large_draw_count; i++)
        meshlet_count = context->large_draws[i].meshlet_end += meshlet_count;
    run_phase(raster, context, raster->kernels->bin_large_draws, meshlet_count, 32, 512);
}

// Returns false if allocation fails.
static bool bin_draw_list(Rasterizer *raster, RasterContext *context) {
    const size_t draw_count = context->pass->draw_list.count;
    if (!array_reserve(&raster->draws, draw_count) || !array_reserve(&raster->large_draws, draw_count) ||
        !array_reserve(&raster->bin_heads, get_bin_head_stride(context) * (size_t)context->worker_count))
        return false;
    context->draws = raster->draws.items;
    context->large_draws = raster->large_draws.items;
    for (size_t capacity = INITIAL_CHUNK_COUNT; capacity <= MAX_CHUNK_COUNT;
         capacity = 2 * context->chunk_count) {
        if (!array_reserve(&raster->chunks, capacity))
            return false;
        reset_bins(raster, context);
        fill_bins(raster, context);
        if (context->chunk_count <= context->chunk_capacity || context->error != RASTER_ERROR_NONE)
            return true;
    }
    return false;
}

static void bin_curves(Rasterizer *raster, RasterContext *context) {
    bool has_curve_items = false;
    for (int i = 0; i < context->worker_count; i++)
        has_curve_items |= context->workers[i].has_curves;
    if (has_curve_items && !is_pass_aborted(context))
        curve_pass_build(&raster->curves, context, raster->pool, raster->kernels->emit_curves);
}

static void draw_tiles(Rasterizer *raster, RasterContext *context) {
    const RasterPass *pass = context->pass;
    if (pass->hdr_frame || context->supersampled_frames) {
        run_phase(raster, context, raster->kernels->draw_float_tiles,
                  (size_t)count_tiles(pass->width) * (size_t)count_tiles(pass->height), 1, 1);
        return;
    }
    const size_t tile_count = (size_t)context->viewport.tile_count;
    // Runs of adjacent tiles write memory faster, but cause load imbalance when tiles are expensive.
    const bool has_expensive_tiles = context->chunk_count > 2 * tile_count || context->curves;
    run_phase(raster, context, raster->kernels->draw_tiles, tile_count, 1, has_expensive_tiles ? 1 : 6);
}

// Reserves in every worker the maximum buffer capacities, so that no tile-to-thread assignment allocates when
// the pass is repeated.
static bool equalize_worker_capacities(Rasterizer *raster, const RasterContext *context) {
    TileState *first_tile = context->workers[0].tile;
    bool is_successful = true;
    for (int i = 1; is_successful && i < context->worker_count; i++)
        is_successful = raster->kernels->match_capacity(first_tile, context->workers[i].tile);
    for (int i = 1; is_successful && i < context->worker_count; i++)
        is_successful = raster->kernels->match_capacity(context->workers[i].tile, first_tile);
    return is_successful;
}

static bool check_pass_status(const RasterContext *context, TinctError *error) {
    switch ((RasterError)context->error) {
    case RASTER_ERROR_OUT_OF_MEMORY:
        return set_memory_error(error);
    case RASTER_ERROR_TRANSLUCENT_DEPTH:
        return set_error(error, TINCT_ERROR_LIMIT_EXCEEDED,
                         "depth complexity exceeds the limit of %d translucent surfaces at one pixel; remove "
                         "coincident geometry or make it opaque",
                         MAX_TRANSLUCENT_DEPTH);
    case RASTER_ERROR_OVERDRAW:
        return set_error(
            error, TINCT_ERROR_LIMIT_EXCEEDED,
            "mean overdraw exceeds the limit of %d triangles or %d translucent fragments per pixel "
            "(draw items: %zu); remove coincident or duplicated geometry",
            MAX_OVERDRAW, MAX_OVERDRAW / TRANSLUCENT_OVERDRAW_WEIGHT, context->pass->draw_list.count);
    case RASTER_ERROR_NONE:
        break;
    }
    return check_not_cancelled(context->cancellation_flag, error);
}

static RasterResult collect_result(const RasterContext *context, double bin_seconds, double tile_seconds) {
    RasterResult result = {.bin_seconds = bin_seconds, .tile_seconds = tile_seconds};
    for (int i = 0; i < context->worker_count; i++) {
        result.triangle_count += context->workers[i].triangle_count;
        result.has_visible_fragments |= context->workers[i].has_visible_fragments;
    }
    return result;
}

static void initialize_context(RasterContext *context, const Rasterizer *raster, const RasterPass *pass) {
    const Viewport viewport = viewport_compute_for_pass(pass);
    *context = (RasterContext){
        .pass = pass,
        .viewport = viewport,
        .view = raster_make_plugin_view(pass),
        .needs_normals = needs_normals(pass),
        .needs_visible_samples = hdr_frame_has_image(pass->hdr_frame, FRAME_IMAGE_DEPTH) ||
                                 hdr_frame_has_image(pass->hdr_frame, FRAME_IMAGE_NODE_ID),
        .sample_count = pass->samples,
        .background_pixel = convert_premultiplied_to_rgba8(pass->background, pass->frame->linear),
        .cancellation_flag = raster->cancellation_flag,
        .workers = raster->workers,
        .worker_count = thread_pool_get_thread_count(raster->pool),
        .overdraw_budget = pass->overdraw_budget ? pass->overdraw_budget : overdraw_compute_budget(&viewport),
    };
}

// Sets `*bin_end_time`. Returns false if allocation fails.
static bool draw_items(Rasterizer *raster, RasterContext *context, double *bin_end_time) {
    if (!bin_draw_list(raster, context))
        return false;
    bin_curves(raster, context);
    *bin_end_time = get_monotonic_seconds();
    if (!is_pass_aborted(context))
        draw_tiles(raster, context);
    return true;
}

// Sets `context->is_duplicate` if there are duplicates. Returns false if allocation fails.
static bool mark_duplicates(Rasterizer *raster, RasterContext *context) {
    const DrawList draw_list = context->pass->draw_list;
    size_t duplicate_count = 0;
    if (!array_reserve(&raster->is_duplicate, draw_list.count) ||
        !duplicates_find_items(draw_list, raster->is_duplicate.items, &duplicate_count))
        return false;
    context->is_duplicate = duplicate_count > 0 ? raster->is_duplicate.items : nullptr;
    return true;
}

// Searches for duplicates only if they are frequent, or the overdraw budget is exceeded. Returns false if
// allocation fails.
static bool draw_distinct_items(Rasterizer *raster, RasterContext *context, double *bin_end_time) {
    if (!has_frequent_duplicates(context->pass->draw_list)) {
        if (!draw_items(raster, context, bin_end_time))
            return false;
        if (context->error != RASTER_ERROR_OVERDRAW)
            return true;
    }
    if (!mark_duplicates(raster, context))
        return false;
    if (context->error != RASTER_ERROR_NONE && !context->is_duplicate)
        return true;
    context->error = RASTER_ERROR_NONE;
    return draw_items(raster, context, bin_end_time);
}

bool raster_execute_pass(Rasterizer *raster, const RasterPass *pass, RasterResult *result,
                         TinctError *error) {
    if (!validate_framebuffer(pass, error))
        return false;
    const double start_time = get_monotonic_seconds();
    RasterContext context;
    initialize_context(&context, raster, pass);
    double bin_end_time = start_time;
    if (!bind_framebuffer(raster, &context) || !draw_distinct_items(raster, &context, &bin_end_time))
        return set_memory_error(error);
    if (!check_pass_status(&context, error))
        return false;
    if (!equalize_worker_capacities(raster, &context))
        return set_memory_error(error);
    if (pass->supersample > 1)
        downsample_framebuffer(pass, &context.framebuffer, raster->pool);
    *result = collect_result(&context, bin_end_time - start_time, get_monotonic_seconds() - bin_end_time);
    return true;
}
