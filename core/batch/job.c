#include "batch/job.h"

#include "api/json_text.h"
#include "base/cpu.h"
#include "batch/job_outputs.h"
#include "batch/job_scene.h"
#include "batch/variant_list.h"

#include <string.h>

typedef struct RenderJob {
    Worker *worker;
    Job input;        // a copy, whose values have the current view and variant
    const View *view; // of the current files; nullptr unless the pattern has {view}
    JobOutputs outputs;
    JobScene scene; // of the current variant; loaded for the first file that is not skipped
    SceneSummary scene_summary;
    bool has_skipped_files; // --skip-existing kept the current files without loading the scene
    TinctWriter *writers[OUTPUT_KIND_COUNT];     // one for each OutputGroup
    json_t *geometry_description, *output_paths; // for the report; nullptr without one
} RenderJob;

static bool send_reference(void *worker, const char *path, bool, TinctError *) {
    worker_send_message(worker, MESSAGE_REFERENCE, path);
    return true;
}

MessageType job_list_references(Worker *worker, const Job *job, TinctError *error) {
    const TinctLoadOptions *options = &worker->plan->options.load_options;
    return job->search_errno ||
                   tinct_list_input_files(worker->engine, job->input, options, send_reference, worker, error)
               ? MESSAGE_COMPLETED
               : MESSAGE_FAILED;
}

// Opens the files that begin with `scheduled_frame`, and appends the buffers of all its files to `outputs`.
static bool begin_frame(const RenderJob *job, ScheduledFrame scheduled_frame, TinctRenderOutput *outputs,
                        size_t *output_count, TinctError *error) {
    const BatchPlan *plan = job->worker->plan;
    const bool is_first_in_file = plan->pattern.has_frame || scheduled_frame.frame == 0;
    for (size_t i = 0; i < plan->group_count; i++) {
        if (!(scheduled_frame.group_mask >> i & 1))
            continue;
        if (is_first_in_file &&
            !job_outputs_open_file(&job->outputs, job->writers[i], (OutputFileId){scheduled_frame.frame, i},
                                   job->scene_summary, error))
            return false;
        for (size_t k = 0; k < plan->groups[i].kind_count; k++)
            outputs[(*output_count)++] = tinct_writer_get_output(job->writers[i], k);
    }
    return true;
}

static bool render_frame(RenderJob *job, ScheduledFrame scheduled_frame, TinctError *error) {
    TinctRenderOutput outputs[OUTPUT_KIND_COUNT];
    size_t output_count = 0;
    if (!begin_frame(job, scheduled_frame, outputs, &output_count, error) ||
        !job_scene_render(&job->scene, job->view, scheduled_frame.frame, outputs, output_count, error))
        return false;
    for (size_t i = 0; i < job->worker->plan->group_count; i++)
        if (scheduled_frame.group_mask >> i & 1 && !tinct_writer_submit(job->writers[i], error))
            return false;
    job_stats_add_frame(&job->worker->progress.stats, job->scene.scene);
    worker_send_message(job->worker, MESSAGE_FRAME, "");
    return true;
}

// All views and variants of an input have the same size, so they share the writers.
static bool ensure_writers(RenderJob *job, TinctError *error) {
    const BatchPlan *plan = job->worker->plan;
    const TinctSceneInfo *scene_info = &job->scene.output_info;
    const TinctWriterOptions options = {.format = plan->format,
                                        .width = scene_info->width,
                                        .height = scene_info->height,
                                        .fps = scene_info->fps,
                                        .transparent = scene_info->transparent,
                                        .quality = plan->options.quality,
                                        .threads = job->worker->thread_count};
    for (size_t i = 0; i < plan->group_count; i++) {
        const OutputGroup *group = &plan->groups[i];
        if (!job->writers[i])
            job->writers[i] =
                tinct_writer_create_for_outputs(&options, group->kinds, group->kind_count, error);
        if (!job->writers[i])
            return false;
    }
    return true;
}

static bool render_scheduled_frames(RenderJob *job, TinctError *error) {
    JobProgress *progress = &job->worker->progress;
    progress->scheduled_frame_count += (int)job->outputs.scheduled_frames.count;
    for (size_t i = 0; i < job->outputs.scheduled_frames.count; i++)
        if (!render_frame(job, job->outputs.scheduled_frames.items[i], error))
            return false;
    progress->stats.encode_seconds = 0;
    for (size_t i = 0; i < job->worker->plan->group_count; i++) {
        if (!tinct_writer_flush(job->writers[i], error))
            return false;
        progress->stats.encode_seconds += tinct_writer_seconds(job->writers[i]);
    }
    return true;
}

static bool check_frame_count(const BatchPlan *plan, int frame_count, TinctError *error) {
    if (plan->pattern.has_frame || frame_count == 1)
        return true;
    if (plan->frame_shard.count > 1)
        return set_error(
            error, TINCT_ERROR_INVALID_ARGUMENT,
            "the %d frames of one animated file cannot be sharded; put {frame} in -o, or remove --shard",
            frame_count);
    return plan->format->animates || set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                                               "one %s file cannot contain %d frames; put {frame} in -o",
                                               plan->format->name, frame_count);
}

// Takes ownership of `description`. If `description` is nullptr, `error` has been set.
static bool send_description(const Worker *worker, json_t *description, TinctError *error) {
    if (!description)
        return false;
    char *text = format_json_line(description);
    json_decref(description);
    if (!text)
        return set_memory_error(error);
    worker_send_description(worker, text);
    free(text);
    return true;
}

static bool ensure_geometry_description(RenderJob *job, TinctError *error) {
    if (!job->worker->plan->options.report_path || job->geometry_description)
        return true;
    job->geometry_description = scene_describe_geometry(job->scene.scene, error);
    return job->geometry_description != nullptr;
}

// Lists the files of the current view and variant, with {frame} unexpanded.
static bool record_output_paths(RenderJob *job, TinctError *error) {
    const BatchPlan *plan = job->worker->plan;
    if (!plan->options.report_path)
        return true;
    job->output_paths = job->output_paths ? job->output_paths : json_array();
    for (size_t i = 0; i < plan->group_count; i++) {
        char path[PATH_MAX];
        batch_plan_get_path(plan, &job->input, (OutputFileId){UNEXPANDED_FRAME, i}, path);
        if (json_array_append_new(job->output_paths, encode_json_text(path)) != 0)
            return set_memory_error(error);
    }
    return true;
}

static bool send_report_fields(const RenderJob *job, TinctError *error) {
    if (!job->geometry_description && !job->output_paths)
        return true;
    json_t *report_fields = json_pack("{s:O*}", "files", job->output_paths);
    if (report_fields &&
        (!job->geometry_description || json_object_update(report_fields, job->geometry_description) == 0))
        return send_description(job->worker, report_fields, error);
    json_decref(report_fields);
    return set_memory_error(error);
}

static bool load_scene(RenderJob *job, const Variant *variant, TinctError *error) {
    Worker *worker = job->worker;
    const double start_seconds = get_monotonic_seconds();
    if (!job_outputs_hash_sources(&job->outputs, error) ||
        !job_scene_load(&job->scene, variant->selector, error))
        return false;
    worker->progress.stats.load_seconds += get_monotonic_seconds() - start_seconds;
    // Only a strict load decodes every image, so another load may not have found a corrupt image.
    const bool has_unvalidated_images = !worker->plan->options.load_options.strict &&
                                        job->scene.scene->scene->image_cache->deferred_pixel_count > 0;
    const bool may_have_warnings = worker->warning_count > 0 || has_unvalidated_images;
    // The input may have changed since it was listed.
    for (size_t i = 0; tinct_scene_file(job->scene.scene, i); i++)
        if (!file_set_add(&job->outputs.source_files, tinct_scene_file(job->scene.scene, i), error))
            return false;
    if (!ensure_geometry_description(job, error) || !job_scene_prepare(&job->scene, error))
        return false;
    job->scene_summary =
        (SceneSummary){.frame_count = job->scene.output_info.frames, .may_have_warnings = may_have_warnings};
    return check_frame_count(worker->plan, job->scene_summary.frame_count, error);
}

// A directory may contain any zip archive, so a discovered archive fails only if it has exactly one model.
static MessageType handle_load_error(const Worker *worker, const Job *job, const TinctError *error) {
    if (!job->is_discovered_archive || worker->plan->options.load_options.strict ||
        import_is_archive_with_one_model(job->input))
        return MESSAGE_FAILED;
    worker_send_message(worker, MESSAGE_WARNING, error->message);
    return MESSAGE_SKIPPED;
}

// Renders the file, or the numbered frames, of the current view and variant.
static MessageType render_files(RenderJob *job, const Variant *variant, TinctError *error) {
    JobOutputs *outputs = &job->outputs;
    int skipped_frame_count = 0;
    if (!job_outputs_query_skippable(outputs, &skipped_frame_count, error))
        return MESSAGE_FAILED;
    job->has_skipped_files = skipped_frame_count > 0;
    if (job->has_skipped_files)
        return job_outputs_warn_stale_frames(outputs, skipped_frame_count, error) ? MESSAGE_SKIPPED
                                                                                  : MESSAGE_FAILED;
    if (overwrite_guard_needs_references(job->worker->guard, job->worker->plan, outputs->job))
        return MESSAGE_DEFERRED;
    if (!job->scene.scene && !load_scene(job, variant, error))
        return job->scene.scene ? MESSAGE_FAILED : handle_load_error(job->worker, outputs->job, error);
    if (!job_outputs_schedule_frames(outputs, job->scene_summary.frame_count, error) ||
        !job_outputs_warn_stale_frames(outputs, job->scene_summary.frame_count, error))
        return MESSAGE_FAILED;
    if (outputs->scheduled_frames.count == 0)
        return MESSAGE_SKIPPED;
    return ensure_writers(job, error) && render_scheduled_frames(job, error) ? MESSAGE_COMPLETED
                                                                             : MESSAGE_FAILED;
}

// The job is skipped if all its files are.
static MessageType render_variants(RenderJob *job, const VariantList *variant_list, TinctError *error) {
    const BatchPlan *plan = job->worker->plan;
    const size_t view_count = plan->pattern.has_view ? plan->views.count : 1;
    MessageType job_result = MESSAGE_SKIPPED;
    for (size_t i = 0; i < variant_list->variants.count * view_count; i++) {
        const Variant *variant = &variant_list->variants.items[i / view_count];
        if (i % view_count == 0) {
            tinct_scene_destroy(job->scene.scene);
            job->scene.scene = nullptr;
        }
        job->view = plan->pattern.has_view ? plan->views.items[i % view_count] : nullptr;
        job->input.values.view = job->view ? job->view->name : nullptr;
        job->input.values.variant = variant->file_name;
        const MessageType file_result = render_files(job, variant, error);
        if (file_result == MESSAGE_FAILED || file_result == MESSAGE_DEFERRED)
            return file_result;
        const bool has_files = job->scene.scene || job->has_skipped_files;
        if (has_files && !record_output_paths(job, error))
            return MESSAGE_FAILED;
        job_result = file_result == MESSAGE_COMPLETED ? file_result : job_result;
    }
    return job_result;
}

static bool check_search_status(const Job *job, TinctError *error) {
    return !job->search_errno || set_error_at(error, TINCT_ERROR_IO, (SourceLocation){.file = job->input},
                                              "cannot search the directory: %s", strerror(job->search_errno));
}

MessageType job_render(Worker *worker, const Job *job, TinctError *error) {
    RenderJob render_job = {.worker = worker, .input = *job, .scene = {.worker = worker, .job = job}};
    render_job.outputs = (JobOutputs){.worker = worker, .job = &render_job.input};
    VariantList variants = {};
    MessageType job_result =
        check_search_status(job, error) && variant_list_initialize(&variants, worker, job, error)
            ? render_variants(&render_job, &variants, error)
            : MESSAGE_FAILED;
    if (!send_report_fields(&render_job, error))
        job_result = MESSAGE_FAILED;
    json_decref(render_job.geometry_description);
    json_decref(render_job.output_paths);
    for (size_t i = 0; i < COUNT_OF(render_job.writers); i++)
        tinct_writer_destroy(render_job.writers[i]);
    tinct_scene_destroy(render_job.scene.scene);
    job_outputs_release(&render_job.outputs);
    variant_list_release(&variants);
    return job_result;
}

MessageType job_describe(Worker *worker, const Job *job, TinctError *error) {
    TinctScene *scene = check_search_status(job, error)
                            ? job_load_input(worker, job, &worker->plan->options.load_options, true, error)
                            : nullptr;
    if (!scene)
        return handle_load_error(worker, job, error);
    const bool is_sent = send_description(worker, scene_describe(scene, error), error);
    tinct_scene_destroy(scene);
    return is_sent ? MESSAGE_COMPLETED : MESSAGE_FAILED;
}
