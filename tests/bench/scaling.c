// The scaling and memory suites: frame time against thread count and node count, and peak memory of large
// frames.
#include "bench/bench_renderer.h"
#include "bench/command.h"

static int get_sample_count(const BenchOptions *options) {
    return options->sample_count ? options->sample_count : 4;
}

static void compare_thread_counts(const BenchOptions *options, const char *name, FILE *output) {
    const Workload *workload = is_selected(options, name) ? find_workload(name) : nullptr;
    if (!workload)
        return;
    const char *scene_path = write_workload_scene(workload, get_sample_count(options));
    BenchRenderer renderers[] = {create_tinct_renderer(scene_path, 1), create_tinct_renderer(scene_path, 2)};
    measure_renderers_interleaved(renderers, 2, options->round_count);
    const double one_thread_ms = get_median_ms(&renderers[0], total);
    const double two_thread_ms = get_median_ms(&renderers[1], total);
    print_measurement(output, format_string("%s: two threads against one", name), "%.2f× (%.1f and %.1f ms)",
                      one_thread_ms / two_thread_ms, two_thread_ms, one_thread_ms);
    print_measurement(output, format_string("%s: serial fraction", name), "%.1f%%",
                      100 * get_median_ms(&renderers[1], serial) / two_thread_ms);
    release_renderer(&renderers[0]);
    release_renderer(&renderers[1]);
}

static void compare_node_counts(const BenchOptions *options, FILE *output) {
    BenchRenderer renderers[] = {
        create_tinct_renderer(write_node_scene(10000, get_sample_count(options)), options->thread_count),
        create_tinct_renderer(write_node_scene(100000, get_sample_count(options)), options->thread_count)};
    measure_renderers_interleaved(renderers, 2, options->round_count);
    const double small_scene_ms = get_median_ms(&renderers[0], total);
    const double large_scene_ms = get_median_ms(&renderers[1], total);
    print_measurement(output, "100,000 moving nodes against 10,000", "%.1f× (%.1f and %.1f ms)",
                      large_scene_ms / small_scene_ms, large_scene_ms, small_scene_ms);
    release_renderer(&renderers[0]);
    release_renderer(&renderers[1]);
}

void run_scaling_suite(const BenchOptions *options, FILE *output) {
    static const char *const WORKLOAD_NAMES[] = {"bunny-fur",    "bunny-pbr", "2m-triangles",
                                                 "36-instances", "room",      "10k-nodes"};
    print_measurement_heading(output);
    for (size_t i = 0; i < COUNT_OF(WORKLOAD_NAMES); i++)
        compare_thread_counts(options, WORKLOAD_NAMES[i], output);
    if (is_selected(options, "100k-nodes"))
        compare_node_counts(options, output);
}

void run_memory_suite(const BenchOptions *options, FILE *output) {
    static const struct {
        const char *name, *workload_name, *arguments;
    } rows[] = {
        {"Gouraud bunny, 1920×1080", "bunny-gouraud", ""},
        {"Fur bunny, 1920×1080", "bunny-fur", ""},
        {"Gouraud bunny, 7680×4320", "bunny-gouraud", "--size 7680x4320"},
        {"Fur bunny, 7680×4320", "bunny-fur", "--size 7680x4320"},
        {"Fur on 2M triangles, 1920×1080", "2m-triangles", "--shader fur"},
    };
    print_measurement_heading(output);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const Workload *workload =
            is_selected(options, rows[i].name) ? find_workload(rows[i].workload_name) : nullptr;
        if (!workload)
            continue;
        const ResourceUsage usage = measure_command(1, "tinct render '%s' %s --threads %d -o out.png",
                                                    write_workload_scene(workload, get_sample_count(options)),
                                                    rows[i].arguments, options->thread_count);
        print_measurement(output, rows[i].name, "%.0f MB", usage.peak_mb);
    }
}
