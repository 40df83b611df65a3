#include "batch/job_scene.h"

#include "batch/clip_timing.h"
#include "batch/dimensions.h"
#include "render/frame_loop.h"
#include "scene/measurements.h"

#include <stdio.h>
#include <tinct/views.h>

TinctScene *job_load_input(const Worker *worker, const Job *job, const TinctLoadOptions *options,
                           bool skips_images, TinctError *error) {
    const SceneSource source = {job->input, worker->plan->standard_input, skips_images,
                                .has_no_directory = true};
    return scene_load_source(worker->engine, &source, options, error);
}

bool job_scene_load(JobScene *job_scene, const char *variant, TinctError *error) {
    TinctLoadOptions options = job_scene->worker->plan->options.load_options;
    size_t override_count = 0;
    while (options.overrides && options.overrides[override_count])
        override_count++;
    const char **overrides = allocate_zeroed(override_count + 2, sizeof *overrides);
    if (!overrides)
        return set_memory_error(error);
    for (size_t i = 0; i < override_count; i++)
        overrides[i] = options.overrides[i];
    char assignment[PATH_MAX];
    snprintf(assignment, sizeof assignment, "node.variant=%s", variant ? variant : "");
    overrides[override_count] = variant ? assignment : nullptr;
    options.overrides = overrides;
    job_scene->scene = job_load_input(job_scene->worker, job_scene->job, &options, false, error);
    free(overrides);
    return job_scene->scene != nullptr;
}

// A rotating or moving model has no fixed dimensions.
static bool measure_dimension_bounds(JobScene *job_scene, TinctError *error) {
    TinctScene *scene = job_scene->scene;
    TinctValue dimensions_flag;
    if (!tinct_scene_get_property(scene, &(TinctPropertyPath){.kind = "render", .key = "dimensions"},
                                  &dimensions_flag, error))
        return false;
    Measurements measurements = {.bounds = BOX_EMPTY};
    const bool succeeded = dimensions_flag.numbers[0] == 0 || tinct_scene_info(scene).animated ||
                           scene_measure(scene->scene, scene->engine->pool, &measurements, error);
    job_scene->dimension_bounds = measurements.bounds;
    return succeeded;
}

static bool compute_output_info(JobScene *job_scene, TinctError *error) {
    const BatchPlan *plan = job_scene->worker->plan;
    TinctSceneInfo scene_info = tinct_scene_info(job_scene->scene);
    const int *still_frame = plan->options.still_frame;
    if (still_frame && *still_frame >= scene_info.frames && scene_info.animated)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "--frame must be from 0 to %d for this input, not %d", scene_info.frames - 1,
                         *still_frame);
    scene_info.frames = batch_plan_is_still(plan) ? 1 : scene_info.frames;
    if (batch_plan_is_contact_sheet(plan)) {
        scene_info.width *= view_list_get_column_count(&plan->views);
        scene_info.height *= view_list_get_row_count(&plan->views);
    }
    job_scene->output_info = scene_info;
    return scene_info.frames == 1 || !batch_plan_is_contact_sheet(plan) ||
           set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                     "a contact sheet cannot contain %d frames; put {view} in -o, or select one with --frame",
                     scene_info.frames);
}

bool job_scene_prepare(JobScene *job_scene, TinctError *error) {
    const BatchPlan *plan = job_scene->worker->plan;
    job_scene->current_view = nullptr;
    job_scene->has_nonempty_view = false;
    return adjust_clip_timing(job_scene->scene, plan, error) && compute_output_info(job_scene, error) &&
           (plan->views.count == 0 ||
            (measure_dimension_bounds(job_scene, error) &&
             view_setup_compute(&job_scene->view_setup, job_scene->scene, &plan->views, error)));
}

static bool draw_output_dimensions(const JobScene *job_scene, const TinctRenderOutput *output,
                                   TinctError *error) {
    if (output->kind != TINCT_OUTPUT_COLOR || box_is_empty(&job_scene->dimension_bounds))
        return true;
    TinctCamera camera;
    if (!tinct_camera_get(job_scene->scene, 0, &camera, error))
        return false;
    const TinctSceneInfo scene_info = tinct_scene_info(job_scene->scene);
    const Canvas canvas = {.pixels = output->data,
                           .stride = output->stride,
                           .width = scene_info.width,
                           .height = scene_info.height};
    draw_dimensions(canvas, &camera, &job_scene->dimension_bounds,
                    scene_get_model_metadata(job_scene->scene)->units);
    return true;
}

static TinctRenderOutput get_cell_output(const JobScene *job_scene, TinctRenderOutput output,
                                         size_t cell_index) {
    const TinctSceneInfo cell_info = tinct_scene_info(job_scene->scene);
    const size_t column_count = (size_t)(job_scene->output_info.width / cell_info.width);
    const size_t row_size = get_output_pixel_size(output.kind) * (size_t)cell_info.width;
    output.stride = output.stride ? output.stride : row_size * column_count;
    output.data = (char *)output.data + cell_index / column_count * (size_t)cell_info.height * output.stride +
                  cell_index % column_count * row_size;
    return output;
}

// Unlike tinct_render_outputs, tinct_render_views does not report an empty view.
static bool render_unchecked_view(JobScene *job_scene, const View *view, double time,
                                  const TinctRenderOutput *outputs, size_t output_count, TinctError *error) {
    TinctScene *scene = job_scene->scene;
    if (view != job_scene->current_view && !view_apply(view, &job_scene->view_setup, scene, error))
        return false;
    job_scene->current_view = view;
    if (!tinct_render_views(scene, time, &(TinctViewBatch){.view_count = 1}, outputs, output_count, error))
        return false;
    job_scene->has_nonempty_view |= !renderer_is_last_view_empty(scene->renderer);
    return true;
}

// A planar model is empty when seen edge-on, so an empty view is reported only if all views are empty.
static bool check_empty_view(JobScene *job_scene, const View *view, double time,
                             const TinctRenderOutput *outputs, size_t output_count, TinctError *error) {
    const ViewList *views = &job_scene->worker->plan->views;
    for (size_t i = 0; i < views->count && !job_scene->has_nonempty_view; i++)
        if (!render_unchecked_view(job_scene, views->items[i], time, outputs, output_count, error))
            return false;
    return render_unchecked_view(job_scene, view, time, outputs, output_count, error) &&
           (job_scene->has_nonempty_view ||
            tinct_render_outputs(job_scene->scene, time, outputs, output_count, error));
}

static bool render_view(JobScene *job_scene, const View *view, double time, const TinctRenderOutput *outputs,
                        size_t output_count, TinctError *error) {
    if (!render_unchecked_view(job_scene, view, time, outputs, output_count, error) ||
        (!job_scene->has_nonempty_view &&
         !check_empty_view(job_scene, view, time, outputs, output_count, error)))
        return false;
    for (size_t i = 0; view->is_axis_aligned && i < output_count; i++)
        if (!draw_output_dimensions(job_scene, &outputs[i], error))
            return false;
    return true;
}

static double get_frame_time(const JobScene *job_scene, int frame) {
    const TinctBatchOptions *options = &job_scene->worker->plan->options;
    return options->still_seconds
               ? *options->still_seconds
               : (options->still_frame ? *options->still_frame : frame) / job_scene->output_info.fps;
}

bool job_scene_render(JobScene *job_scene, const View *view, int frame, const TinctRenderOutput *outputs,
                      size_t output_count, TinctError *error) {
    const double time = get_frame_time(job_scene, frame);
    const ViewList views = view ? (ViewList){{view}, 1} : job_scene->worker->plan->views;
    if (views.count == 0)
        return tinct_render_outputs(job_scene->scene, time, outputs, output_count, error);
    for (size_t i = 0; i < views.count; i++) {
        if (i > 0) // the caller adds the last view, as the frame
            job_stats_add_cell(&job_scene->worker->progress.stats, job_scene->scene);
        TinctRenderOutput cell_outputs[OUTPUT_KIND_COUNT];
        for (size_t k = 0; k < output_count; k++)
            cell_outputs[k] = get_cell_output(job_scene, outputs[k], i);
        if (!render_view(job_scene, views.items[i], time, cell_outputs, output_count, error))
            return false;
    }
    return true;
}
