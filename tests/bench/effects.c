// The CPU time of a turntable frame in the default look, with each effect and without effects.
#include "bench/workloads.h"

#include <string.h>
#include <time.h>

constexpr int FRAMES_PER_ROUND = 12;

// The first effect is the baseline.
static const char *const EFFECT_NAMES[] = {"none", "bloom", "outline", "grade", "depth_of_field"};
constexpr size_t EFFECT_COUNT = COUNT_OF(EFFECT_NAMES);

static double get_cpu_milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

// The mean over one orbit, after a frame that allocates the effect's buffers.
static double measure_frame_milliseconds(TinctScene *scene, const char *effect_name,
                                         const TinctTarget *target) {
    TinctError error;
    require_success(tinct_scene_set(scene, format_string("render.effects=%s", effect_name), &error), error);
    const TinctSceneInfo scene_info = tinct_scene_info(scene);
    const double time_step = scene_info.frames / scene_info.fps / FRAMES_PER_ROUND;
    require_success(tinct_render(scene, 0, target, &error), error);
    const double start_milliseconds = get_cpu_milliseconds();
    for (int frame_index = 1; frame_index <= FRAMES_PER_ROUND; frame_index++)
        require_success(tinct_render(scene, frame_index * time_step, target, &error), error);
    return (get_cpu_milliseconds() - start_milliseconds) / FRAMES_PER_ROUND;
}

// The effects alternate within each round, so that a change of machine load affects all effects equally.
static void print_effect_cells(TinctScene *scene, size_t round_count, FILE *output) {
    const TinctTarget target = {.pixels = allocate_or_exit((size_t)FRAME_WIDTH * FRAME_HEIGHT, 4)};
    double *frame_times_ms = allocate_or_exit(EFFECT_COUNT * round_count, sizeof *frame_times_ms);
    for (size_t round_index = 0; round_index < round_count; round_index++)
        for (size_t i = 0; i < EFFECT_COUNT; i++)
            frame_times_ms[i * round_count + round_index] =
                measure_frame_milliseconds(scene, EFFECT_NAMES[i], &target);
    const double baseline_milliseconds = compute_median(frame_times_ms, round_count);
    fprintf(output, " %.1f |", baseline_milliseconds);
    for (size_t i = 1; i < EFFECT_COUNT; i++) {
        const double median_milliseconds = compute_median(frame_times_ms + i * round_count, round_count);
        fprintf(output, " %.1f (%+.0f%%) |", median_milliseconds,
                100 * (median_milliseconds / baseline_milliseconds - 1));
    }
    free(frame_times_ms);
    free(target.pixels);
}

static void measure_model(const BenchOptions *options, const char *path, FILE *output) {
    TinctEngine *engine = create_bench_engine(options->thread_count);
    TinctError error;
    TinctScene *scene = tinct_scene_load(engine, path, &(TinctLoadOptions){.turntable = true}, &error);
    require_success(scene && tinct_scene_set_size(scene, FRAME_WIDTH, FRAME_HEIGHT, &error), error);
    fprintf(output, "| %s |", basename(path));
    print_effect_cells(scene, (size_t)options->round_count, output);
    fputc('\n', output);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
}

void run_effects_suite(const BenchOptions *options, FILE *output) {
    const char *const model_names[] = {BUNNY_MODEL, "meshes/spot/spot_triangulated.obj",
                                       "gltf/Avocado/glTF/Avocado.gltf"};
    fputs("| CPU ms per frame | No effect | bloom | outline | grade | depth_of_field "
          "|\n|---|--:|--:|--:|--:|--:|\n",
          output);
    for (size_t i = 0; i < (options->mesh_path ? 1 : COUNT_OF(model_names)); i++) {
        const char *path = options->mesh_path ? options->mesh_path : find_shared_model(model_names[i]);
        if (path && is_selected(options, path))
            measure_model(options, path, output);
    }
}
