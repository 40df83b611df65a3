#include "bench/bench_renderer.h"

#include "base/cpu.h"
#include "bench/llvmpipe/protocol.h"

#include <dlfcn.h>
#include <math.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t FRAME_BYTE_COUNT = (size_t)4 * FRAME_WIDTH * FRAME_HEIGHT;
constexpr double TIME_SLICE_SECONDS = 0.15; // a time slice has at least one frame

static BenchRenderer create_renderer(TinctFunctions functions, const char *build_directory,
                                     const char *scene_path, int thread_count) {
    const char *plugin_directories[] = {format_string("%s/plugins", build_directory), nullptr};
    BenchRenderer renderer = {
        .name = "Tinct", .pixels = allocate_or_exit(FRAME_BYTE_COUNT, 1), .functions = functions};
    TinctError error;
    renderer.engine = functions.engine_create(
        &(TinctEngineOptions){.threads = thread_count, .plugin_dirs = plugin_directories}, &error);
    require_success(renderer.engine, error);
    renderer.scene = functions.scene_load(renderer.engine, scene_path, nullptr, &error);
    require_success(renderer.scene, error);
    return renderer;
}

BenchRenderer create_tinct_renderer(const char *scene_path, int thread_count) {
    const TinctFunctions functions = {tinct_engine_create, tinct_engine_destroy, tinct_scene_load,
                                      tinct_scene_destroy, tinct_render,         tinct_scene_stats};
    return create_renderer(functions, BUILD_DIR, scene_path, thread_count);
}

BenchRenderer create_library_renderer(const char *build_directory, const char *scene_path, int thread_count) {
    void *library = dlopen(format_string("%s/core/libtinct.so", build_directory), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        exit_with_error("%s", dlerror());
    const TinctFunctions functions = {
        dlsym(library, "tinct_engine_create"), dlsym(library, "tinct_engine_destroy"),
        dlsym(library, "tinct_scene_load"),    dlsym(library, "tinct_scene_destroy"),
        dlsym(library, "tinct_render"),        dlsym(library, "tinct_scene_stats")};
    return create_renderer(functions, build_directory, scene_path, thread_count);
}

static bool receive_bytes(const BenchRenderer *renderer, void *data, size_t byte_count) {
    return recv(renderer->socket, data, byte_count, MSG_WAITALL) == (ssize_t)byte_count;
}

// Each Mesa version needs a separate process, because the versions have the same sonames.
static void start_llvmpipe(BenchRenderer *renderer, const char *scene_path, bool covers_frame,
                           int thread_count, const char *mesa_prefix) {
    const char *arguments[12] = {"env", "LIBGL_ALWAYS_SOFTWARE=1", "GALLIUM_DRIVER=llvmpipe",
                                 format_string("LP_NUM_THREADS=%d", thread_count)};
    size_t argument_count = 4;
    if (mesa_prefix) {
        arguments[argument_count++] = format_string("LD_LIBRARY_PATH=%s/lib", mesa_prefix);
        arguments[argument_count++] =
            format_string("__EGL_VENDOR_LIBRARY_DIRS=%s/share/glvnd/egl_vendor.d", mesa_prefix);
    }
    arguments[argument_count++] = BUILD_DIR "/tests/bench/bench-llvmpipe";
    arguments[argument_count++] = scene_path;
    arguments[argument_count++] = covers_frame ? "covers-frame" : nullptr;

    int descriptors[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, descriptors) != 0)
        exit_with_error("cannot create a socket pair");
    TinctError error;
    const StandardStreams streams = {descriptors[1], SUBPROCESS_INHERIT, SUBPROCESS_INHERIT};
    require_success(subprocess_start_program(&renderer->process, arguments, streams, &error), error);
    close(descriptors[1]);
    renderer->socket = descriptors[0];
}

static int stop_llvmpipe(BenchRenderer *renderer) {
    shutdown(renderer->socket, SHUT_RDWR);
    close(renderer->socket);
    return subprocess_wait(&renderer->process);
}

bool create_llvmpipe_renderer(BenchRenderer *renderer, const char *scene_path, bool covers_frame,
                              int thread_count, const char *mesa_prefix) {
    if (!HAS_EGL)
        return false;
    *renderer = (BenchRenderer){0};
    start_llvmpipe(renderer, scene_path, covers_frame, thread_count, mesa_prefix);
    if (!receive_bytes(renderer, renderer->name, MESA_VERSION_SIZE)) {
        if (WEXITSTATUS(stop_llvmpipe(renderer)) != EXIT_NO_LLVMPIPE)
            exit_with_error("llvmpipe cannot draw %s", scene_path);
        return false;
    }
    renderer->pixels = allocate_or_exit(FRAME_BYTE_COUNT, 1);
    return true;
}

void release_renderer(BenchRenderer *renderer) {
    if (renderer->process.pid) {
        stop_llvmpipe(renderer);
    } else {
        renderer->functions.scene_destroy(renderer->scene);
        renderer->functions.engine_destroy(renderer->engine);
    }
    free(renderer->pixels);
    free(renderer->frame_stats.items);
}

static TinctStats render_tinct_frame(const BenchRenderer *renderer, double time) {
    TinctError error;
    const double start_seconds = get_monotonic_seconds();
    require_success(
        renderer->functions.render(renderer->scene, time, &(TinctTarget){.pixels = renderer->pixels}, &error),
        error);
    const double elapsed_seconds = get_monotonic_seconds() - start_seconds;
    TinctStats stats = renderer->functions.scene_stats(renderer->scene);
    stats.total = elapsed_seconds;
    return stats;
}

static TinctStats render_timed_frame(const BenchRenderer *renderer, int frame_index, bool needs_pixels) {
    const FrameRequest request = {frame_index / 30.0, needs_pixels};
    if (!renderer->process.pid)
        return render_tinct_frame(renderer, request.time);
    TinctStats stats = {0};
    if (send(renderer->socket, &request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
        !receive_bytes(renderer, &stats.total, sizeof stats.total) ||
        (needs_pixels && !receive_bytes(renderer, renderer->pixels, FRAME_BYTE_COUNT)))
        exit_with_error("%s: socket send or receive failed (frame_index=%d)", renderer->name, frame_index);
    return stats;
}

// Every renderer cycles through the same four frames in a round, regardless of its speed.
static void measure_time_slice(BenchRenderer *renderer, int round_index) {
    const double deadline_seconds = get_monotonic_seconds() + TIME_SLICE_SECONDS;
    for (int frame_index = 0; frame_index == 0 || get_monotonic_seconds() < deadline_seconds; frame_index++)
        push_or_exit(&renderer->frame_stats,
                     render_timed_frame(renderer, 1 + 4 * round_index + frame_index % 4, false));
}

void measure_renderers_interleaved(BenchRenderer *renderers, size_t renderer_count, int round_count) {
    for (size_t i = 0; i < renderer_count; i++)
        render_timed_frame(&renderers[i], 0, true);
    for (int round_index = 0; round_index < round_count; round_index++)
        for (size_t i = 0; i < renderer_count; i++)
            measure_time_slice(&renderers[i], round_index);
    for (size_t i = 0; i < renderer_count; i++)
        if (!renderers[i].process.pid)
            render_timed_frame(&renderers[i], 0, true);
}

double get_median_ms_of_field(const BenchRenderer *renderer, size_t field_offset) {
    double *frame_seconds = allocate_or_exit(renderer->frame_stats.count, sizeof *frame_seconds);
    for (size_t i = 0; i < renderer->frame_stats.count; i++)
        frame_seconds[i] = *(const double *)((const char *)&renderer->frame_stats.items[i] + field_offset);
    const double median_seconds = compute_median(frame_seconds, renderer->frame_stats.count);
    free(frame_seconds);
    return 1000 * median_seconds;
}

double compute_renderer_psnr(const BenchRenderer *first_renderer, const BenchRenderer *second_renderer) {
    double squared_error_sum = 0;
    for (size_t i = 0; i < FRAME_BYTE_COUNT; i++) {
        const double difference = i % 4 == 3 ? 0 : first_renderer->pixels[i] - second_renderer->pixels[i];
        squared_error_sum += difference * difference;
    }
    return 10 * log10(255.0 * 255.0 * 3 * FRAME_WIDTH * FRAME_HEIGHT / squared_error_sum);
}
