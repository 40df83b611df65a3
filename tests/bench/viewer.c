// The viewer suite: the viewer under Xvfb, and the plugin template.
#include "bench/bench.h"

#include "base/cpu.h"
#include "bench/workloads.h"
#include "support/window.h"

#include <string.h>
#include <unistd.h>

constexpr int MAX_ROUND_COUNT = 1000;
constexpr int TEMPLATE_FRAME_COUNT = 40;
constexpr int DRAG_SECONDS = 3;

static void run_or_exit(const char *command) {
    const CommandResult result = run_command("%s", command);
    if (result.exit_status != 0)
        exit_with_error("%s: exit status %d\n%s%s", command, result.exit_status, result.standard_output,
                        result.standard_error);
}

// Hashes only two rows, so that polling barely competes with the viewer for CPU time.
static uint64_t hash_center_rows(void) {
    uint64_t hash = 0;
    for (int y = SCREEN_HEIGHT / 2; y < SCREEN_HEIGHT / 2 + 2; y++)
        for (int x = 0; x < SCREEN_WIDTH; x++)
            hash = hash * 31 + get_screen_pixel(x, y);
    return hash;
}

// Measures from the write to the new pixels on the screen: debounce, compilation, validation, loading and
// rendering.
static double measure_reload_seconds(const BenchOptions *options) {
    double duration_seconds[MAX_ROUND_COUNT];
    const char *source = read_text_file(get_temporary_path("stripes/stripes.c"));
    const char *edited_literal = strstr(source, "0.27F");
    if (!edited_literal)
        exit_with_error("the template has no 0.27F to change");
    start_viewer(format_string("stripes/stripes.ini --plugin-source stripes/stripes.c --threads %d",
                               options->thread_count));
    for (int round_index = 0; round_index < options->round_count; round_index++) {
        usleep(300000);
        const uint64_t previous_hash = hash_center_rows();
        const double start_seconds = get_monotonic_seconds();
        write_temporary_text(
            "stripes/stripes.c",
            format_string("%.*s%s", (int)(edited_literal - source), source,
                          round_index % 2 ? edited_literal : format_string("0.5F%s", edited_literal + 5)));
        wait_until(hash_center_rows() != previous_hash);
        duration_seconds[round_index] = get_monotonic_seconds() - start_seconds;
    }
    quit_viewer();
    write_temporary_text("stripes/stripes.c", source);
    return compute_median(duration_seconds, (size_t)options->round_count);
}

static double read_title_milliseconds(void) {
    const char *title = get_window_title();
    return strtod(strrchr(title, '|') + 1, nullptr);
}

// Counts the displayed frames while mouse drag events arrive faster than the display rate.
static void measure_orbit_drag(const BenchOptions *options, const char *bunny_path, FILE *output) {
    start_viewer(format_string("'%s' --shader metallic --size %dx%d --set render.samples=4 --threads %d",
                               bunny_path, SCREEN_WIDTH, SCREEN_HEIGHT, options->thread_count));
    FILE *script = create_file_or_exit(get_temporary_path("drag"));
    fputs("mousedown 1\n", script);
    for (int event_index = 0; event_index < 250 * (DRAG_SECONDS + 1); event_index++)
        fprintf(script, "mousemove_relative -- %d 0 sleep 0.004\n", event_index / 250 % 2 ? -2 : 2);
    fputs("mouseup 1\n", script);
    close_or_exit(script);
    run_or_exit("(xdotool - <drag; touch dragged) &");
    usleep(500000);
    int frame_count = 0;
    uint64_t previous_hash = hash_center_rows();
    const double start_seconds = get_monotonic_seconds();
    while (get_monotonic_seconds() < start_seconds + DRAG_SECONDS) {
        usleep(2000);
        const uint64_t current_hash = hash_center_rows();
        frame_count += current_hash != previous_hash;
        previous_hash = current_hash;
    }
    wait_until(access(get_temporary_path("dragged"), F_OK) == 0);
    double frame_milliseconds[15];
    for (size_t i = 0; i < COUNT_OF(frame_milliseconds); i++) {
        run_or_exit("xdotool mousedown 1 mousemove_relative 20 0 mouseup 1 sleep 0.1");
        frame_milliseconds[i] = read_title_milliseconds();
    }
    quit_viewer();
    fprintf(output, "| Metallic bunny dragged at 1280×720, 4 samples: displayed frames per second | %.0f |\n",
            (double)frame_count / DRAG_SECONDS);
    fprintf(output, "| The same: one frame rendered and displayed | %.1f ms |\n",
            compute_median(frame_milliseconds, COUNT_OF(frame_milliseconds)));
}

static double measure_template_frame_seconds(const BenchOptions *options, const char *plugin_directory) {
    TinctError error;
    const TinctEngineOptions engine_options = {
        .threads = options->thread_count,
        .plugin_dirs = (const char *[]){get_temporary_path(plugin_directory), nullptr}};
    TinctEngine *engine = tinct_engine_create(&engine_options, &error);
    require_success(engine, error);
    TinctScene *scene = tinct_scene_load(engine, get_temporary_path("stripes/stripes.ini"), nullptr, &error);
    require_success(scene, error);
    const TinctSceneInfo scene_info = tinct_scene_info(scene);
    const TinctTarget target = {
        .pixels = allocate_or_exit((size_t)scene_info.width * (size_t)scene_info.height, 4)};
    double duration_seconds[TEMPLATE_FRAME_COUNT];
    for (int frame_index = 0; frame_index < TEMPLATE_FRAME_COUNT; frame_index++) {
        require_success(tinct_render(scene, 0, &target, &error), error);
        duration_seconds[frame_index] = tinct_scene_stats(scene).total;
    }
    free(target.pixels);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
    return compute_median(duration_seconds, TEMPLATE_FRAME_COUNT);
}

static void compare_template_builds(const BenchOptions *options, FILE *output) {
    write_temporary_text("tinct.pc",
                         "plugindir=/\nName: tinct\nDescription: tinct\nVersion: 0\nCflags: -I" SOURCE_DIR
                         "/include\n");
    run_or_exit(
        "export PKG_CONFIG_PATH=\"$PWD\"; cd stripes && meson setup build && meson compile -C build && "
        "cc -O2 -shared -fPIC $(pkg-config --cflags tinct) stripes.c -o stripes.so -lm");
    double baseline_seconds[MAX_ROUND_COUNT];
    double multiversion_seconds[MAX_ROUND_COUNT];
    for (int round_index = 0; round_index < options->round_count; round_index++) {
        baseline_seconds[round_index] = measure_template_frame_seconds(options, "stripes");
        multiversion_seconds[round_index] = measure_template_frame_seconds(options, "stripes/build");
    }
    const double baseline_median = compute_median(baseline_seconds, (size_t)options->round_count);
    const double multiversion_median = compute_median(multiversion_seconds, (size_t)options->round_count);
    fprintf(
        output,
        "| The template's frame, built by the `cc` line and for every instruction set | %.2f ms and %.2f ms: "
        "%.2f times |\n",
        1e3 * baseline_median, 1e3 * multiversion_median, baseline_median / multiversion_median);
}

void run_viewer_suite(const BenchOptions *options, FILE *output) {
    if (!start_x_server())
        exit_with_error("the viewer suite requires Xvfb, xdotool and the viewer");
    run_or_exit("tinct plugin new stripes");
    fputs("| Measurement | Result |\n|---|---|\n", output);
    fprintf(output, "| From saving the template's source to the updated frame | %.2f s |\n",
            measure_reload_seconds(options));
    const char *bunny_path = find_shared_model(BUNNY_MODEL);
    if (bunny_path)
        measure_orbit_drag(options, bunny_path, output);
    compare_template_builds(options, output);
}
