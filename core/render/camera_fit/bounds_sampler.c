#include "render/camera_fit/bounds_sampler.h"

#include "render/camera_fit/framed_items.h"
#include "render/camera_fit/motion_range.h"
#include "render/frame_order.h"

// Costs are expressed in vertices.
constexpr uint32_t VERTICES_PER_RANGE = 16384;
constexpr size_t RANGE_OVERHEAD_IN_VERTICES = 32;
constexpr size_t FRAME_OVERHEAD_IN_VERTICES = 2048;
constexpr size_t MEASUREMENT_BUDGET = (size_t)1 << 28;
// Above MAX_MEASURED_VERTEX_COUNT instanced vertices in a frame, each item is measured by its bounding box.
// The limit exceeds MAX_VERTICES, so only instancing can exceed it.
constexpr size_t MAX_MEASURED_VERTEX_COUNT = (size_t)1 << 27;
// The number of frames that are measured regardless of MEASUREMENT_BUDGET.
constexpr size_t MIN_MEASURED_FRAME_COUNT = 720;

// Up to VERTICES_PER_RANGE vertices of one draw item.
typedef struct VertexRange {
    uint32_t item_index, first_vertex;
} VertexRange;

typedef struct SamplerWorker {
    Support support;
    TinctBatch batch;
} SamplerWorker;

struct BoundsSampler {
    const Scene *scene;
    SceneEvaluator *evaluator;
    const FrameState *state;
    ThreadPool *pool;
    const atomic_bool *is_cancelled;
    AccumulateSupport *accumulate_support;
    SamplerWorker *workers;
    bool has_reported_skipped_frames, has_reported_outliers;

    // Set by bounds_sampler_begin.
    bool has_motion;
    bool uses_bounding_boxes;
    double scene_radius; // of frame 0, or 1 if the geometry has no extent
    ARRAY(VertexRange) ranges;
    unsigned binding_revision; // of the items that `ranges` indexes
    size_t ranges_per_task;
    uint64_t outlier_count;   // of primitives
    int measured_frame_count; // measured regardless of their MotionRange

    // Set by bounds_sampler_measure.
    const SupportQuery *query;
};

BoundsSampler *bounds_sampler_create(const Scene *scene, SceneEvaluator *evaluator, ThreadPool *pool,
                                     TinctIsa isa, const atomic_bool *is_cancelled, TinctError *error) {
    BoundsSampler *sampler = allocate_zeroed(1, sizeof *sampler);
    if (sampler) {
        *sampler = (BoundsSampler){
            .scene = scene,
            .evaluator = evaluator,
            .state = scene_evaluator_get_state(evaluator),
            .pool = pool,
            .is_cancelled = is_cancelled,
            .accumulate_support = ISA_SELECT(accumulate_support, isa),
            .workers = allocate_aligned((size_t)thread_pool_get_thread_count(pool), sizeof(SamplerWorker))};
        if (sampler->workers)
            return sampler;
    }
    free(sampler);
    set_memory_error(error);
    return nullptr;
}

void bounds_sampler_destroy(BoundsSampler *sampler) {
    if (!sampler)
        return;
    free(sampler->ranges.items);
    free(sampler->workers);
    free(sampler);
}

// ---- Planning ----

static size_t count_instanced_vertices(const FrameState *state) {
    size_t vertex_count = 0;
    for (size_t i = 0; i < state->item_count; i++)
        vertex_count += state->items[i].submesh->vertex_count;
    return vertex_count;
}

static bool build_ranges(BoundsSampler *sampler) {
    sampler->ranges.count = 0;
    sampler->binding_revision = sampler->state->binding_revision;
    for (uint32_t i = 0; i < sampler->state->item_count; i++) {
        const uint32_t end_vertex =
            sampler->uses_bounding_boxes ? 1 : sampler->state->items[i].submesh->vertex_count;
        for (uint32_t first_vertex = 0; first_vertex < end_vertex; first_vertex += VERTICES_PER_RANGE)
            if (!array_push(&sampler->ranges, (VertexRange){i, first_vertex}))
                return false;
    }
    return true;
}

static bool plan_measurements(BoundsSampler *sampler) {
    const size_t instanced_vertex_count = count_instanced_vertices(sampler->state);
    sampler->uses_bounding_boxes = instanced_vertex_count > MAX_MEASURED_VERTEX_COUNT;
    if (!build_ranges(sampler))
        return false;
    const size_t vertex_count = sampler->uses_bounding_boxes ? 0 : instanced_vertex_count;
    sampler->ranges_per_task =
        1 + VERTICES_PER_RANGE / (vertex_count / MAX(sampler->ranges.count, 1) + RANGE_OVERHEAD_IN_VERTICES);
    const size_t frame_cost =
        vertex_count + RANGE_OVERHEAD_IN_VERTICES * sampler->ranges.count + FRAME_OVERHEAD_IN_VERTICES;
    const size_t budgeted_frame_count = MAX(MEASUREMENT_BUDGET / frame_cost, MIN_MEASURED_FRAME_COUNT);
    sampler->measured_frame_count = MIN((int)budgeted_frame_count, sampler->state->settings.frame_count);
    return true;
}

const FrameState *bounds_sampler_begin(BoundsSampler *sampler, TinctError *error) {
    const FrameState *state = scene_evaluate(sampler->evaluator, 0, error);
    if (state && framed_items_classify(state, sampler->scene))
        state = scene_evaluate(sampler->evaluator, 0, error);
    if (!state || !(plan_measurements(sampler) || set_memory_error(error)))
        return nullptr;
    sampler->outlier_count = framed_items_count_outliers(state);
    const double radius = box_get_radius(&state->framed_bounds);
    sampler->scene_radius = radius > 1e-30 ? radius : 1;
    sampler->has_motion = state->settings.frame_count > 1 && !has_static_geometry(state);
    return state;
}

bool bounds_sampler_has_motion(const BoundsSampler *sampler) {
    return sampler->has_motion;
}

bool bounds_sampler_report_skipped_frames(BoundsSampler *sampler, TinctError *error) {
    const int frame_count = sampler->state->settings.frame_count;
    if (sampler->has_reported_skipped_frames || !sampler->state->has_vertex_plugins ||
        sampler->measured_frame_count == frame_count)
        return true;
    sampler->has_reported_skipped_frames =
        emit_warning(&sampler->scene->reporter, error, (SourceLocation){.file = sampler->scene->path},
                     "the camera is fitted to the plugins' vertex motion in %d of %d frames, so other frames "
                     "may be cropped; set camera.position, or reduce render.frames",
                     sampler->measured_frame_count, frame_count);
    return sampler->has_reported_skipped_frames;
}

bool bounds_sampler_report_outliers(BoundsSampler *sampler, TinctError *error) {
    if (sampler->has_reported_outliers || sampler->outlier_count == 0)
        return true;
    sampler->has_reported_outliers =
        emit_warning(&sampler->scene->reporter, error, (SourceLocation){.file = sampler->scene->path},
                     "the camera fit ignores negligible geometry far from the model (primitives: %llu); set "
                     "camera.position to view it",
                     (unsigned long long)sampler->outlier_count);
    return sampler->has_reported_outliers;
}

// ---- Per-frame measurement ----

static void measure_ranges(void *context, size_t begin, size_t end, int worker_index) {
    const BoundsSampler *sampler = context;
    SamplerWorker *worker = &sampler->workers[worker_index];
    for (size_t i = begin; i < end; i++) {
        const VertexRange range = sampler->ranges.items[i];
        const DrawItem *item = &sampler->state->items[range.item_index];
        const uint32_t vertex_count =
            MIN(VERTICES_PER_RANGE, item->submesh->vertex_count - range.first_vertex);
        sampler->accumulate_support(sampler->query, item, range.first_vertex, vertex_count, &worker->support,
                                    &worker->batch);
    }
}

// Broadcasts the maximum support over all workers, which improves each worker's culling.
static void merge_worker_supports(BoundsSampler *sampler) {
    Support *merged_support = &sampler->workers[0].support;
    for (int worker_index = 1; worker_index < thread_pool_get_thread_count(sampler->pool); worker_index++)
        for (int k = 0; k < MAX_DIRECTION_COUNT; k++)
            merged_support->values[k] =
                MAX(merged_support->values[k], sampler->workers[worker_index].support.values[k]);
    for (int worker_index = 1; worker_index < thread_pool_get_thread_count(sampler->pool); worker_index++)
        sampler->workers[worker_index].support = *merged_support;
}

static bool measure_frame(BoundsSampler *sampler, const SupportDirections *support, SupportQuery *query,
                          double time, TinctError *error) {
    if (!check_not_cancelled(sampler->is_cancelled, error) ||
        (sampler->has_motion && !scene_evaluate(sampler->evaluator, time, error)))
        return false;
    if (sampler->binding_revision != sampler->state->binding_revision && !build_ranges(sampler))
        return set_memory_error(error);
    query->query_from_world = support->compute_space_from_world(support->context, time);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            query->query_from_world.m[row][column] *= query->scale;
    sampler->query = query;
    thread_pool_run(sampler->pool, sampler->ranges.count, sampler->ranges_per_task, measure_ranges, sampler);
    sampler->query = nullptr;
    merge_worker_supports(sampler);
    return true;
}

// ---- Frame selection ----

static bool measure_first_frames(BoundsSampler *sampler, const SupportDirections *support,
                                 SupportQuery *query, int frame_count, TinctError *error) {
    for (int frame = 0; frame < frame_count; frame++)
        if (!measure_frame(sampler, support, query, frame / sampler->state->settings.fps, error))
            return false;
    return true;
}

// In low-discrepancy order, the expected number of frames that extend a range grows only logarithmically.
static bool measure_extremal_frames(BoundsSampler *sampler, const SupportDirections *support,
                                    SupportQuery *query, TinctError *error) {
    const FrameOrder order = make_frame_order(sampler->state->settings.frame_count);
    MotionRange motion_range;
    bool succeeded = motion_range_initialize(&motion_range, sampler->scene, error);
    for (int i = 0; succeeded && i < order.frame_count; i++) {
        const double time = frame_order_get_frame(order, i) / sampler->state->settings.fps;
        scene_evaluate_nodes(sampler->evaluator, time);
        const Affine space_from_world = support->compute_space_from_world(support->context, time);
        motion_range_load_pose(&motion_range, sampler->scene, &space_from_world);
        if (i >= sampler->measured_frame_count && motion_range_contains_pose(&motion_range)) {
            succeeded = check_not_cancelled(sampler->is_cancelled, error);
            continue;
        }
        motion_range_add_pose(&motion_range);
        succeeded = measure_frame(sampler, support, query, time, error);
    }
    motion_range_release(&motion_range);
    return succeeded;
}

// Approximates the view that will be fitted, for plugins that size a layer in pixels.
static TinctView estimate_view(const RenderSettings *settings, double scene_radius) {
    const int min_dimension = MIN(settings->width, settings->height) * settings->supersample_factor;
    return (TinctView){.width = settings->width * settings->supersample_factor,
                       .height = settings->height * settings->supersample_factor,
                       .supersample = settings->supersample_factor,
                       .orthographic = true,
                       .pixel_size = (float)(scene_radius * M_SQRT2 / min_dimension),
                       .nearest = (float)(3 * scene_radius),
                       .farthest = (float)(5 * scene_radius),
                       .world_from_view = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

static void set_query_directions(SupportQuery *query, const SupportDirections *support) {
    query->direction_count = support->direction_count;
    query->is_revolved = support->is_revolved;
    for (int k = 0; k < support->direction_count; k++) {
        query->directions[0][k] = (float)support->directions[k].x;
        query->directions[1][k] = (float)support->directions[k].y;
        query->directions[2][k] = (float)support->directions[k].z;
        query->lengths[k] = (float)vector_compute_length(support->directions[k]);
    }
}

bool bounds_sampler_measure(BoundsSampler *sampler, SupportDirections *support, TinctError *error) {
    const TinctView view = estimate_view(&sampler->state->settings, sampler->scene_radius);
    SupportQuery query = {.scale = 1 / sampler->scene_radius,
                          .uses_bounding_boxes = sampler->uses_bounding_boxes,
                          .frame = &sampler->state->frame,
                          .view = &view};
    set_query_directions(&query, support);
    for (int worker_index = 0; worker_index < thread_pool_get_thread_count(sampler->pool); worker_index++)
        for (int k = 0; k < MAX_DIRECTION_COUNT; k++)
            sampler->workers[worker_index].support.values[k] = -INFINITY;
    const int frame_count = support->samples_all_frames ? sampler->state->settings.frame_count : 1;
    if (!(frame_count <= sampler->measured_frame_count
              ? measure_first_frames(sampler, support, &query, frame_count, error)
              : measure_extremal_frames(sampler, support, &query, error)))
        return false;
    for (int k = 0; k < support->direction_count; k++) {
        const double extent = sampler->workers[0].support.values[k] * sampler->scene_radius;
        support->extents[k] = isfinite(extent) ? extent : 0;
    }
    return true;
}
