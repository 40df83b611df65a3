// Whole commands at 512x512, from start to exit, against f3d.
#include "bench/command.h"
#include "bench/generated_inputs.h"
#include "bench/textured_inputs.h"
#include "bench/workloads.h"

#include "support/window.h"

typedef struct TinctUsage {
    ResourceUsage usage;
    double serial_fraction;
} TinctUsage;

// The serial fraction is the Karp-Flatt metric: Amdahl's law, solved from the speedup over one thread.
static TinctUsage measure_tinct(const BenchOptions *options, const char *input_path, const char *arguments) {
    const char *command =
        format_string("tinct render '%s' --size 512x512 %s --threads", input_path, arguments);
    const int thread_count = options->thread_count;
    const ResourceUsage usage = measure_command(options->round_count, "%s %d", command, thread_count);
    if (thread_count == 1)
        return (TinctUsage){usage, 1};
    const double inverse_speedup =
        usage.wall_ms / measure_command(options->round_count, "%s 1", command).wall_ms;
    return (TinctUsage){usage, (thread_count * inverse_speedup - 1) / (thread_count - 1)};
}

// With --dry-run, no configuration file adds effects.
static ResourceUsage measure_f3d(const BenchOptions *options, const char *input_path) {
    if (options->skip_peers)
        return (ResourceUsage){0};
    return measure_command(options->round_count,
                           "env LP_NUM_THREADS=%d f3d '%s' --dry-run --resolution 512,512 --output f3d.png",
                           options->thread_count, input_path);
}

static void print_row(FILE *output, const char *name, TinctUsage tinct_usage, ResourceUsage f3d_usage) {
    fprintf(output, "| %s | %.1f | %.0f | %.0f%% | ", name, tinct_usage.usage.wall_ms,
            tinct_usage.usage.peak_mb, 100 * tinct_usage.serial_fraction);
    if (f3d_usage.wall_ms > 0)
        fprintf(output, "%.0f | %.0f | %.1f |\n", f3d_usage.wall_ms, f3d_usage.peak_mb,
                f3d_usage.wall_ms / tinct_usage.usage.wall_ms);
    else
        fprintf(output, " | | |\n");
}

static void compare_bunny(const BenchOptions *options, FILE *output) {
    const char *bunny_path = find_shared_model(BUNNY_MODEL);
    if (!bunny_path)
        return;
    const ResourceUsage f3d_usage = measure_f3d(options, bunny_path);
    print_row(output, "Bunny, OBJ", measure_tinct(options, bunny_path, "-o out.png"), f3d_usage);
    print_row(output, "Bunny, 60-frame turntable to APNG, against one f3d image",
              measure_tinct(options, bunny_path, "--turntable -o out.apng"), f3d_usage);
}

static void compare_model(const BenchOptions *options, const char *name, const char *path, FILE *output) {
    const TinctUsage tinct_usage = measure_tinct(options, path, "-o out.png");
    print_row(output, name, tinct_usage, measure_f3d(options, path));
}

static void compare_generated_models(const BenchOptions *options, FILE *output) {
    if (is_selected(options, "obj-50k"))
        compare_model(options, "50,000 triangles, OBJ", generate_torus_file(50'000, ".obj"), output);
    if (is_selected(options, "stl-1m"))
        compare_model(options, "1M triangles, binary STL", generate_torus_file(1'000'000, ".stl"), output);
    if (is_selected(options, "stl-10m")) {
        const char *path = generate_torus_file(10'000'000, ".stl");
        compare_model(options, "10M triangles, binary STL", path, output);
        remove(path);
    }
    if (is_selected(options, "textures-2k-jpeg"))
        compare_model(options, "GLB, five 2K JPEG textures", generate_textured_glb(1, 5, 2048, "jpg"),
                      output);
    if (is_selected(options, "textures-8k-jpeg"))
        compare_model(options, "OBJ, one 8K JPEG texture", generate_textured_obj(8192, "jpg"), output);
    if (is_selected(options, "textures-8k-png"))
        print_row(output, "GLB, twelve 8K PNG textures",
                  measure_tinct(options, generate_textured_glb(4, 3, 8192, "png"), "-o out.png"),
                  (ResourceUsage){});
}

static TinctUsage measure_thumbnails(const BenchOptions *options, int model_count) {
    TinctUsage tinct_usage =
        measure_tinct(options, generate_model_directory(model_count), "-o 'thumbnails/{name}.png'");
    tinct_usage.usage.wall_ms /= model_count;
    return tinct_usage;
}

static void compare_thumbnails(const BenchOptions *options, FILE *output) {
    const ResourceUsage f3d_usage =
        measure_f3d(options, format_string("%s/0.stl", generate_model_directory(100)));
    print_row(output, "100 small STL thumbnails, each", measure_thumbnails(options, 100), f3d_usage);
}

void run_processes_suite(const BenchOptions *options, FILE *output) {
    if (!options->skip_peers && !start_x_server())
        exit_with_error("f3d requires an X server; install xvfb and xdotool, or pass --alone");
    fputs("| Job | Tinct ms | Tinct MB | Serial | f3d ms | f3d MB | Ratio |\n|---|--:|--:|--:|--:|--:|--:|\n",
          output);
    if (is_selected(options, "bunny"))
        compare_bunny(options, output);
    compare_generated_models(options, output);
    if (is_selected(options, "thumbnails"))
        compare_thumbnails(options, output);
}
