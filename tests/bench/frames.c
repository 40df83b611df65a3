// The frames suite: Tinct against llvmpipe, or alone with the time of each phase.
#include "bench/bench_renderer.h"
#include "bench/chart.h"

#include <math.h>
#include <spng.h>
#include <string.h>
#include <sys/stat.h>

typedef ARRAY(FrameResult) FrameResultArray;

static void save_image(const char *path, const uint8_t *pixels) {
    FILE *file = create_file_or_exit(path);
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    struct spng_ihdr header = {FRAME_WIDTH, FRAME_HEIGHT, 8, .color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    if (!png || spng_set_png_file(png, file) || spng_set_ihdr(png, &header) ||
        spng_encode_image(png, pixels, (size_t)4 * FRAME_WIDTH * FRAME_HEIGHT, SPNG_FMT_PNG,
                          SPNG_ENCODE_FINALIZE))
        exit_with_error("cannot write %s", path);
    spng_ctx_free(png);
    close_or_exit(file);
}

// Overwrites the pixels of `peer` with their absolute difference from `tinct_renderer`, multiplied by 8.
static void save_comparison_images(const char *path_prefix, const BenchRenderer *tinct_renderer,
                                   BenchRenderer *peer) {
    save_image(format_string("%s-tinct.png", path_prefix), tinct_renderer->pixels);
    if (!peer)
        return;
    const size_t byte_count = (size_t)4 * FRAME_WIDTH * FRAME_HEIGHT;
    for (size_t i = 3; i < byte_count; i += 4)
        peer->pixels[i] = 255;
    save_image(format_string("%s-llvmpipe.png", path_prefix), peer->pixels);
    for (size_t i = 0; i < byte_count; i++)
        if (i % 4 != 3)
            peer->pixels[i] = (uint8_t)MIN(255, 8 * abs(peer->pixels[i] - tinct_renderer->pixels[i]));
    save_image(format_string("%s-difference.png", path_prefix), peer->pixels);
}

static void print_phase_times(FILE *output, const BenchRenderer *tinct_renderer) {
    const double total_ms = get_median_ms(tinct_renderer, total);
    fprintf(output, "%8.2f | %8.2f | %7.2f | %8.2f | %5.1f%% |\n", total_ms,
            get_median_ms(tinct_renderer, pose), get_median_ms(tinct_renderer, bin),
            get_median_ms(tinct_renderer, tiles), 100 * get_median_ms(tinct_renderer, serial) / total_ms);
}

static double print_comparison(FILE *output, const BenchRenderer *tinct_renderer, const BenchRenderer *peer) {
    const double tinct_ms = get_median_ms(tinct_renderer, total);
    const double peer_ms = get_median_ms(peer, total);
    fprintf(output, "%8.2f | %11.2f | %-7s | %5.1f | %7.1f |\n", tinct_ms, peer_ms, peer->name,
            peer_ms / tinct_ms, compute_renderer_psnr(tinct_renderer, peer));
    return peer_ms / tinct_ms;
}

// Starts Tinct, then llvmpipe of each Mesa version. Returns the renderer count.
static size_t start_renderers(BenchRenderer renderers[3], const BenchOptions *options,
                              const Workload *workload, int sample_count) {
    const char *scene_path = write_workload_scene(workload, sample_count);
    size_t renderer_count = 0;
    renderers[renderer_count++] = create_tinct_renderer(scene_path, options->thread_count);
    if (options->skip_peers)
        return renderer_count;
    if (!create_llvmpipe_renderer(&renderers[renderer_count++], scene_path, workload->covers_frame,
                                  options->thread_count, nullptr))
        exit_with_error("llvmpipe is not available; install libegl-dev, libopengl-dev and libgl1-mesa-dri, "
                        "or pass --alone");
    if (options->mesa_prefix &&
        !create_llvmpipe_renderer(&renderers[renderer_count++], scene_path, workload->covers_frame,
                                  options->thread_count, options->mesa_prefix))
        exit_with_error("--mesa %s has no llvmpipe driver", options->mesa_prefix);
    return renderer_count;
}

static FrameResult measure_workload(const BenchOptions *options, const Workload *workload, int sample_count,
                                    FILE *output) {
    BenchRenderer renderers[3];
    const size_t renderer_count = start_renderers(renderers, options, workload, sample_count);
    measure_renderers_interleaved(renderers, renderer_count, options->round_count);
    BenchRenderer *peer = nullptr;
    for (size_t i = 1; i < renderer_count; i++)
        if (!peer || get_median_ms(&renderers[i], total) < get_median_ms(peer, total))
            peer = &renderers[i];

    FrameResult result = {.name = workload->name, .sample_count = sample_count};
    fprintf(output, "| %-14s | %7d | ", workload->name, sample_count);
    if (peer)
        result.speedup = print_comparison(output, &renderers[0], peer);
    else
        print_phase_times(output, &renderers[0]);
    if (options->image_directory)
        save_comparison_images(
            format_string("%s/%s-%d", options->image_directory, workload->name, sample_count), &renderers[0],
            peer);
    for (size_t i = 0; i < renderer_count; i++)
        release_renderer(&renderers[i]);
    return result;
}

// The geometric mean of the results with `sample_count`, or of all results if `sample_count` is 0.
static void print_geometric_mean(FILE *output, const FrameResultArray *results, int sample_count,
                                 const char *label) {
    double log_sum = 0;
    int result_count = 0;
    for (const FrameResult *result = results->items; result < results->items + results->count; result++) {
        if (sample_count == 0 || result->sample_count == sample_count) {
            log_sum += log(result->speedup);
            result_count++;
        }
    }
    if (result_count > 0)
        fprintf(output, "| %s | %.1f |\n", label, exp(log_sum / result_count));
}

static void print_summary(FILE *output, const FrameResultArray *results) {
    const FrameResult *min_speedup_result = results->items;
    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].speedup < min_speedup_result->speedup)
            min_speedup_result = &results->items[i];
    fputs("\n| Times as fast as llvmpipe | Result |\n|---|--:|\n", output);
    print_geometric_mean(output, results, 0, "Geometric mean");
    print_geometric_mean(output, results, 1, "Geometric mean, 1 sample");
    print_geometric_mean(output, results, 4, "Geometric mean, 4 samples");
    fprintf(output, "| Lowest: %s, %s | %.1f |\n", min_speedup_result->name,
            min_speedup_result->sample_count == 1 ? "1 sample" : "4 samples", min_speedup_result->speedup);
}

void run_frames_suite(const BenchOptions *options, FILE *output) {
    if (options->image_directory)
        mkdir(options->image_directory, 0777);
    fputs(options->skip_peers
              ? "| Scene          | Samples | Tinct ms |Evaluate |     Bin |    Tiles | Serial |\n"
                "|----------------|--------:|---------:|---------:|--------:|---------:|-------:|\n"
              : "| Scene          | Samples | Tinct ms | llvmpipe ms | Mesa    | Ratio | PSNR dB |\n"
                "|----------------|--------:|---------:|------------:|---------|------:|--------:|\n",
          output);
    FrameResultArray results = {0};
    for (const Workload *workload = select_workloads(options); workload->name; workload++)
        for (int sample_count = 1; sample_count <= 4; sample_count += 3)
            if (options->sample_count == 0 || options->sample_count == sample_count)
                push_or_exit(&results, measure_workload(options, workload, sample_count, output));
    if (results.count > 0 && !options->skip_peers) {
        print_summary(output, &results);
        if (options->chart_path)
            chart_write(options->chart_path, results.items, results.count,
                        "Times as fast as llvmpipe, at 1920×1080");
    }
    free(results.items);
}
