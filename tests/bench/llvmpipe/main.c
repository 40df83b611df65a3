// bench-llvmpipe SCENE [covers-frame]: renders and times the frames that the benchmark requests.
#include "bench/llvmpipe/llvmpipe.h"

#include "api/api.h"
#include "base/cpu.h"
#include "bench/llvmpipe/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

static TinctScene *load_scene(const char *path) {
    TinctError error;
    TinctScene *scene = tinct_scene_load(create_bench_engine(1), path, nullptr, &error);
    require_success(scene, error);
    return scene;
}

// Tinct's own passes evaluate the scene, outside the timed region.
static RasterPass prepare_pass(const TinctScene *scene, double time) {
    TinctError error;
    RasterPass pass;
    require_success(renderer_prepare_color_pass(scene->renderer, time, &pass, &error), error);
    return pass;
}

// Tinct renders fur shells at one sample per pixel, so they are drawn after the MSAA resolve.
static double draw_timed_frame(const RenderTarget *target, const BatchList *batches, const RasterPass *pass,
                               bool covers_frame) {
    const double start_seconds = get_monotonic_seconds();
    glBindFramebuffer(GL_FRAMEBUFFER, target->multisample_framebuffer);
    glDepthMask(GL_TRUE);
    glClear(GL_DEPTH_BUFFER_BIT | (covers_frame ? 0 : GL_COLOR_BUFFER_BIT));
    size_t batch_index = 0;
    while (batch_index < batches->count && !batches->items[batch_index].is_shell_batch)
        batch_draw(&batches->items[batch_index++], pass);
    render_target_resolve(target, batch_index < batches->count);
    while (batch_index < batches->count)
        batch_draw(&batches->items[batch_index++], pass);
    glFinish();
    return get_monotonic_seconds() - start_seconds;
}

static void send_response(const void *data, size_t byte_count) {
    const GLenum gl_error = glGetError();
    if (gl_error != GL_NO_ERROR)
        exit_with_error("glGetError returned 0x%x", gl_error);
    if (send(STDIN_FILENO, data, byte_count, 0) != (ssize_t)byte_count)
        exit_with_error("cannot send the response; standard input must be a socket from tinct-bench");
}

static void send_pixels(const RenderTarget *target) {
    const size_t byte_count = (size_t)4 * target->width * target->height;
    uint8_t *pixels = allocate_or_exit(byte_count, 1);
    glReadPixels(0, 0, target->width, target->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    send_response(pixels, byte_count);
    free(pixels);
}

int main(int argc, char **argv) {
    if (argc < 2)
        exit_with_error("usage: bench-llvmpipe SCENE [covers-frame]");
    const char *mesa_version = create_gl_context();
    if (!mesa_version)
        _exit(EXIT_NO_LLVMPIPE);
    const TinctScene *scene = load_scene(argv[1]);
    RasterPass pass = prepare_pass(scene, 0);
    BatchList batches = batch_list_create(&pass);
    batch_list_update(&batches, &pass);
    const RenderTarget target = render_target_create(&scene->scene->settings, !batches.items[0].is_blended);

    char version_field[MESA_VERSION_SIZE] = "";
    snprintf(version_field, sizeof version_field, "%s", mesa_version);
    send_response(version_field, sizeof version_field);
    FrameRequest request;
    while (recv(STDIN_FILENO, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        pass = prepare_pass(scene, request.time);
        batch_list_update(&batches, &pass);
        const double frame_seconds = draw_timed_frame(&target, &batches, &pass, argc > 2);
        send_response(&frame_seconds, sizeof frame_seconds);
        if (request.needs_pixels)
            send_pixels(&target);
    }
    _exit(0); // all resources have process lifetime
}
