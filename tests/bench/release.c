// The release suite: this build against the last release. Unlike a ratio to llvmpipe, this ratio is
// comparable between processors.
#include "bench/bench_renderer.h"
#include "bench/command.h"
#include "bench/generated_inputs.h"
#include "bench/textured_inputs.h"

#include <math.h>
#include <string.h>

// The results of the scenes whose names match `pattern`.
typedef struct SceneGroup {
    const char *label, *pattern;
    double log_speedup_sum, min_speedup, min_psnr;
    int comparison_count;
} SceneGroup;

typedef struct FrameComparison {
    double speedup, psnr;
} FrameComparison;

// Prints one row to standard output. Both builds are shared libraries, so that they differ only in their
// code.
static FrameComparison compare_frames(const BenchOptions *options, const Workload *workload,
                                      const Workload *release_workload, int sample_count) {
    BenchRenderer renderers[2];
    renderers[0] = create_library_renderer(BUILD_DIR, write_workload_scene(workload, sample_count),
                                           options->thread_count);
    renderers[1] =
        create_library_renderer(options->release_directory,
                                write_workload_scene(release_workload, sample_count), options->thread_count);
    measure_renderers_interleaved(renderers, COUNT_OF(renderers), options->round_count);
    const double current_ms = get_median_ms(&renderers[0], total);
    const double release_ms = get_median_ms(&renderers[1], total);
    const FrameComparison comparison = {release_ms / current_ms,
                                        compute_renderer_psnr(&renderers[0], &renderers[1])};
    printf("| %s | %d | %.2f | %.2f | %.2f | %.1f |\n", workload->name, sample_count, current_ms, release_ms,
           comparison.speedup, comparison.psnr);
    fflush(stdout);
    release_renderer(&renderers[0]);
    release_renderer(&renderers[1]);
    return comparison;
}

static void add_comparison(SceneGroup *group, FrameComparison comparison) {
    const bool is_first = group->comparison_count++ == 0;
    group->log_speedup_sum += log(comparison.speedup);
    group->min_speedup = is_first ? comparison.speedup : fmin(group->min_speedup, comparison.speedup);
    group->min_psnr = is_first ? comparison.psnr : fmin(group->min_psnr, comparison.psnr);
}

// `groups` ends with a group whose label is nullptr.
static void compare_workload(const BenchOptions *options, const Workload *workload,
                             const Workload *release_workload, SceneGroup *groups) {
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        if (options->sample_count != 0 && options->sample_count != sample_count)
            continue;
        const FrameComparison comparison = compare_frames(options, workload, release_workload, sample_count);
        for (SceneGroup *group = groups; group->label; group++)
            if (is_selected(&(BenchOptions){.filter = group->pattern}, workload->name))
                add_comparison(group, comparison);
    }
}

// The release has no strands, so strands are compared with its fur.
static void compare_strands_with_fur(const BenchOptions *options, const char *model_name,
                                     SceneGroup *groups) {
    const char *name = format_string("%s-strands", model_name);
    const Workload *fur_workload =
        is_selected(options, name) ? find_workload(format_string("%s-fur", model_name)) : nullptr;
    if (!fur_workload)
        return;
    Workload strands_workload = *fur_workload;
    strands_workload.name = name;
    strands_workload.shader = "strands";
    compare_workload(options, &strands_workload, fur_workload, groups);
}

// `output` receives the summary only.
static void compare_workloads(const BenchOptions *options, FILE *output) {
    SceneGroup groups[] = {{"All", .pattern = "-(flat|gouraud|metallic|fur|blend|pbr)$|^[0-9]|^room"},
                           {"`flat`, `gouraud` and `metallic`", .pattern = "-(flat|gouraud|metallic)$"},
                           {"`fur`", .pattern = "-fur$"},
                           {"`pbr`", .pattern = "-pbr$"},
                           {"`strands`, against the release's `fur`", .pattern = "-strands$"},
                           {}};
    puts("| Scene | Samples | This build ms | Release ms | Speedup | PSNR dB |\n|---|--:|--:|--:|--:|--:|");
    for (const Workload *workload = select_workloads(options); workload->name; workload++)
        compare_workload(options, workload, workload, groups);
    compare_strands_with_fur(options, "spot", groups);
    compare_strands_with_fur(options, "bunny", groups);
    putchar('\n');
    fputs("| Scenes, at 1 and 4 samples | Geometric mean speedup | Lowest speedup | Lowest PSNR dB "
          "|\n|---|--:|--:|--:|\n",
          output);
    for (const SceneGroup *group = groups; group->label; group++)
        if (group->comparison_count > 0)
            fprintf(output, "| %s | %.2f | %.2f | %.1f |\n", group->label,
                    exp(group->log_speedup_sum / group->comparison_count), group->min_speedup,
                    group->min_psnr);
}

static void update_fastest_run(ResourceUsage *fastest_usage, ResourceUsage usage) {
    if (usage.wall_ms < fastest_usage->wall_ms)
        *fastest_usage = usage;
}

// `output_name` is the value of -o.
static void compare_command(const BenchOptions *options, const char *name, const char *arguments,
                            const char *output_name, FILE *output) {
    const char *command =
        format_string("render %s --threads %d -o %s", arguments, options->thread_count, output_name);
    ResourceUsage current_usage = {.wall_ms = INFINITY};
    ResourceUsage release_usage = {.wall_ms = INFINITY};
    for (int round_index = 0; round_index < options->round_count; round_index++) {
        remove(get_temporary_path(output_name));
        update_fastest_run(&current_usage, measure_command(1, "env -u TINCT_PLUGIN_PATH tinct %s", command));
        remove(get_temporary_path(output_name));
        update_fastest_run(&release_usage,
                           measure_command(1, "env -u TINCT_PLUGIN_PATH '%s/core/cli/tinct' %s",
                                           options->release_directory, command));
    }
    fprintf(output, "| %s | %.1f | %.1f | %.2f | %.0f | %.0f |\n", name, current_usage.wall_ms,
            release_usage.wall_ms, release_usage.wall_ms / current_usage.wall_ms, current_usage.peak_mb,
            release_usage.peak_mb);
}

static void compare_thumbnail(const BenchOptions *options, const char *name, const char *path, FILE *output) {
    compare_command(options, format_string("512×512: %s", name), format_string("'%s' --size 512x512", path),
                    "out.png", output);
}

static void compare_thumbnails(const BenchOptions *options, FILE *output) {
    static const struct {
        uint32_t triangle_count;
        const char *extension;
    } MESH_CASES[] = {
        {2000, ".stl"},      {50'000, ".obj"},    {1'000'000, ".stl"}, {1'000'000, ".ascii.stl"},
        {1'000'000, ".obj"}, {1'000'000, ".ply"}, {1'000'000, ".glb"}, {500'000, ".3mf"}};
    for (size_t i = 0; i < COUNT_OF(MESH_CASES); i++) {
        const char *name =
            format_string("%uk triangles, %s", MESH_CASES[i].triangle_count / 1000, MESH_CASES[i].extension);
        if (is_selected(options, format_string("command %s", name)))
            compare_thumbnail(options, name,
                              generate_torus_file(MESH_CASES[i].triangle_count, MESH_CASES[i].extension),
                              output);
    }
    if (is_selected(options, "command textures-2k-jpeg"))
        compare_thumbnail(options, "GLB, five 2K JPEG textures", generate_textured_glb(1, 5, 2048, "jpg"),
                          output);
    if (is_selected(options, "command textures-8k-jpeg"))
        compare_thumbnail(options, "OBJ, one 8K JPEG texture", generate_textured_obj(8192, "jpg"), output);
}

static void compare_turntables(const BenchOptions *options, const char *model_name, FILE *output) {
    const char *path = find_shared_model(model_name);
    if (!path)
        return;
    if (is_selected(options, format_string("command turntable %s", model_name)))
        compare_command(
            options, format_string("%s: 60-frame turntable, 1920×1080, not encoded", basename(path)),
            format_string("'%s' --size 1920x1080 --turntable --format rgba", path), "- >/dev/null", output);
    if (is_selected(options, format_string("command gif %s", model_name)))
        compare_command(options, format_string("%s: 30-frame turntable, 1280×720, GIF", basename(path)),
                        format_string("'%s' --size 1280x720 --turntable --frames 30", path), "out.gif",
                        output);
}

static void compare_commands(const BenchOptions *options, FILE *output) {
    fputs("\n| Command | This build ms | Release ms | Speedup | This build MB | Release MB |\n"
          "|---|--:|--:|--:|--:|--:|\n",
          output);
    compare_thumbnails(options, output);
    compare_turntables(options, "gltf/Avocado/glTF/Avocado.gltf", output);
    compare_turntables(options, "gltf/Suzanne/glTF/Suzanne.gltf", output);
    if (is_selected(options, "command nodes"))
        compare_command(options, "100,000 nodes in a scene file",
                        format_string("'%s'", write_node_scene(100'000, 4)), "out.png", output);
}

void run_release_suite(const BenchOptions *options, FILE *output) {
    if (!options->release_directory)
        exit_with_error("the release suite requires --release DIR");
    compare_workloads(options, output);
    compare_commands(options, output);
}
