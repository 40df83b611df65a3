// Tinct's frames against those of an independent rasterizer.
#include "bench/bench_renderer.h"

static size_t count_lit_pixels(const BenchRenderer *renderer) {
    size_t pixel_count = 0;
    for (size_t i = 0; i < (size_t)FRAME_WIDTH * FRAME_HEIGHT; i++)
        pixel_count += renderer->pixels[4 * i] > 0;
    return pixel_count;
}

static void test_frame_matches_llvmpipe(void **state) {
    const Workload *workload = find_workload(*state);
    if (!workload) {
        skip();
        return;
    }
    const char *scene_path = write_workload_scene(workload, 1);
    BenchRenderer renderers[2];
    if (!create_llvmpipe_renderer(&renderers[1], scene_path, false, 2, nullptr))
        skip();
    renderers[0] = create_tinct_renderer(scene_path, 2);
    measure_renderers_interleaved(renderers, 2, 0);
    const double psnr = compute_renderer_psnr(&renderers[0], &renderers[1]);
    const size_t lit_pixel_count = count_lit_pixels(&renderers[0]);
    release_renderer(&renderers[0]);
    release_renderer(&renderers[1]);
    // Two black frames would match too.
    assert_true(lit_pixel_count > FRAME_WIDTH * FRAME_HEIGHT / 6);
    if (psnr < 45)
        fail_msg("PSNR is %.1f dB; expected at least 45", psnr);
}

#define LLVMPIPE_TEST(workload_name) \
    {.name = (workload_name), .test_func = test_frame_matches_llvmpipe, .initial_state = (workload_name)}

int main(void) {
    const struct CMUnitTest tests[] = {LLVMPIPE_TEST("spot-flat"), LLVMPIPE_TEST("spot-gouraud"),
                                       LLVMPIPE_TEST("spot-metallic"), LLVMPIPE_TEST("bunny-flat"),
                                       LLVMPIPE_TEST("bunny-gouraud")};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
