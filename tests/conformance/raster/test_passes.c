// Pass kinds, attachments, backdrops, and the visibility result.
#include "fixture.h"

// Initializes `draw` with a counterclockwise triangle that covers pixel (`center_x`, 50).
static void initialize_triangle(TestDraw *draw, DrawOptions options, double center_x, double distance,
                                float alpha) {
    const Vertex vertices[] = {unproject_vertex(center_x - 50, 95, distance),
                               unproject_vertex(center_x + 50, 90, distance),
                               unproject_vertex(center_x, 5, distance)};
    options.vertices = vertices;
    options.vertex_count = COUNT_OF(vertices);
    test_draw_initialize(draw, &options);
    draw->program.color[3] = alpha;
}

static void test_depth_pass_matches_color_pass(void **) {
    static RenderedFrame expected_frame;
    TestDraw draws[3];
    initialize_triangle(&draws[0], (DrawOptions){}, 50, 4, 1);
    initialize_triangle(&draws[1], (DrawOptions){.blend = TINCT_BLEND_ALPHA}, 100, 3, 0.6F);
    initialize_triangle(&draws[2], (DrawOptions){.blend = TINCT_BLEND_ALPHA}, 60, 2, 0.2F);
    draws[1].item.node_id = 2;
    draws[2].item.node_id = 3;
    const DrawItem items[] = {draws[0].item, draws[1].item, draws[2].item};
    for (DrawOptions options = {}; select_next_variant(&options);) {
        options.pass_kind = RASTER_PASS_COLOR;
        expected_frame = *render_draw_list(&options, (DrawList){items, COUNT_OF(items)});
        options.pass_kind = RASTER_PASS_DEPTH;
        const RenderedFrame *frame = render_draw_list(&options, (DrawList){items, COUNT_OF(items)});
        assert_memory_equal(frame->depth, expected_frame.depth, sizeof expected_frame.depth);
        assert_memory_equal(frame->node_ids, expected_frame.node_ids, sizeof expected_frame.node_ids);
        assert_int_equal(frame->node_ids[50][50], 1);
        assert_int_equal(frame->node_ids[50][100], 2);
        assert_int_equal(frame->node_ids[0][0], 0);
        assert_near(frame->depth[50][50], 4, 1e-4);
        assert_near(frame->depth[50][100], 3, 1e-4);
    }
    for (size_t i = 0; i < COUNT_OF(draws); i++)
        test_draw_release(&draws[i]);
}

static void fail_test_if_shaded(const void *, TinctBatch *) {
    fail_msg("shade_fragments was called for an opaque item in a depth or shadow pass");
}

static bool is_center_covered(RasterPassKind pass_kind, const DrawItem *item) {
    const DrawOptions options = {.pass_kind = pass_kind, .sample_count = 1};
    return isfinite(render_draw_list(&options, (DrawList){item, 1})->depth[50][75]);
}

static void test_depth_and_shadow_passes_skip_opaque_shading(void **) {
    TestDraw draw;
    initialize_triangle(&draw, (DrawOptions){}, 75, 2, 1);
    draw.plugin.shade_fragments = fail_test_if_shaded;
    assert_true(is_center_covered(RASTER_PASS_DEPTH, &draw.item));
    assert_true(is_center_covered(RASTER_PASS_SHADOW, &draw.item));
    test_draw_release(&draw);
}

static void test_shadow_pass_ignores_culling_and_skips_no_shadow_layers(void **) {
    TestDraw draw;
    initialize_triangle(&draw, (DrawOptions){.cull = TINCT_CULL_FRONT}, 75, 2, 1);
    assert_false(is_center_covered(RASTER_PASS_DEPTH, &draw.item));
    assert_true(is_center_covered(RASTER_PASS_SHADOW, &draw.item));
    draw.plan.layers[0] = (TinctLayer){.cull = TINCT_CULL_NONE, .no_shadow = true};
    assert_true(is_center_covered(RASTER_PASS_DEPTH, &draw.item));
    assert_false(is_center_covered(RASTER_PASS_SHADOW, &draw.item));
    test_draw_release(&draw);
}

static void test_backdrop_writes_color_only(void **) {
    for (TinctBlend blend = TINCT_BLEND_OPAQUE; blend <= TINCT_BLEND_SOFT; blend++) {
        TestDraw draw;
        initialize_triangle(&draw, (DrawOptions){.blend = blend}, 75, 2, 1);
        draw.item.is_backdrop = true;
        for (DrawOptions options = {}; select_next_variant(&options);) {
            const RenderedFrame *frame = render_draw_list(&options, (DrawList){&draw.item, 1});
            assert_int_equal(frame->pixels[50][75][3], 255);
            assert_true(isinf(frame->depth[50][75]));
            assert_int_equal(frame->node_ids[50][75], 0);
            assert_false(frame->has_visible_fragments);
        }
        assert_false(is_center_covered(RASTER_PASS_SHADOW, &draw.item));
        test_draw_release(&draw);
    }
}

static void test_visibility_requires_covered_sample_with_nonzero_alpha(void **) {
    const struct {
        TinctBlend blend;
        TinctCull cull;
        double center_x;
        float alpha, alpha_cutoff;
        bool is_visible;
    } test_cases[] = {
        {TINCT_BLEND_OPAQUE, .center_x = 75, .alpha = 0, .is_visible = true},
        {TINCT_BLEND_OPAQUE, .center_x = 500, .alpha = 1},
        {TINCT_BLEND_OPAQUE, TINCT_CULL_FRONT, .center_x = 75, .alpha = 1},
        {TINCT_BLEND_ALPHA, .center_x = 75, .alpha = 0},
        {TINCT_BLEND_ALPHA, .center_x = 75, .alpha = 0.01F, .is_visible = true},
        {TINCT_BLEND_SOFT, .center_x = 75, .alpha = 0},
        {TINCT_BLEND_ALPHA, .center_x = 75, .alpha = 0.4F, .alpha_cutoff = 0.5F},
        {TINCT_BLEND_ALPHA, .center_x = 75, .alpha = 0.6F, .alpha_cutoff = 0.5F, .is_visible = true},
    };
    for (size_t i = 0; i < COUNT_OF(test_cases); i++) {
        TestDraw draw;
        initialize_triangle(&draw, (DrawOptions){.blend = test_cases[i].blend, .cull = test_cases[i].cull},
                            test_cases[i].center_x, 2, test_cases[i].alpha);
        draw.program.alpha_cutoff = test_cases[i].alpha_cutoff;
        draw.program.alpha_operation =
            test_cases[i].alpha_cutoff > 0 ? ALPHA_OPERATION_CUTOFF : ALPHA_OPERATION_NONE;
        for (DrawOptions options = {.thread_count = 3}; select_next_variant(&options);)
            assert_int_equal(render_draw_list(&options, (DrawList){&draw.item, 1})->has_visible_fragments,
                             test_cases[i].is_visible);
        test_draw_release(&draw);
    }
}

static void test_attachment_stride_preserves_row_padding(void **) {
    constexpr int PADDED_WIDTH = WIDTH + 3;
    static float depth[HEIGHT][PADDED_WIDTH];
    const Framebuffer framebuffer = {
        .depth = attachment_wrap_memory(depth, PIXEL_FORMAT_R32F, WIDTH, HEIGHT, sizeof depth[0])};
    const DrawOptions options = {.pass_kind = RASTER_PASS_DEPTH, .sample_count = 1};
    TestDraw draw;
    initialize_triangle(&draw, options, 120, 2, 1);
    TinctError error;
    assert_ok(execute_test_pass(&options, (DrawList){&draw.item, 1}, framebuffer, &(RasterResult){}, &error),
              error);
    const RenderedFrame *expected_frame = render_draw_list(&options, (DrawList){&draw.item, 1});
    for (int y = 0; y < HEIGHT; y++) {
        assert_memory_equal(depth[y], expected_frame->depth[y], sizeof expected_frame->depth[y]);
        for (int x = WIDTH; x < PADDED_WIDTH; x++)
            assert_true(depth[y][x] == 0);
    }
    test_draw_release(&draw);
}

static void check_framebuffer_is_rejected(RasterPassKind pass_kind, Framebuffer framebuffer,
                                          const char *expected_message) {
    TinctError error = {};
    const DrawOptions options = {.pass_kind = pass_kind, .sample_count = 1};
    assert_false(execute_test_pass(&options, (DrawList){}, framebuffer, &(RasterResult){}, &error));
    assert_int_equal(error.code, TINCT_ERROR_INVALID_ARGUMENT);
    assert_contains(error.message, expected_message);
}

static void test_pass_rejects_mismatched_attachments(void **) {
    uint32_t pixel_memory[4];
    const Attachment color_attachment = attachment_wrap_memory(pixel_memory, PIXEL_FORMAT_RGBA8, 2, 2, 0);
    const Attachment depth_attachment = attachment_wrap_memory(pixel_memory, PIXEL_FORMAT_R32F, 2, 2, 0);
    const Attachment undersized_node_id_attachment =
        attachment_wrap_memory(pixel_memory, PIXEL_FORMAT_R32UI, 2, 1, 0);
    check_framebuffer_is_rejected(RASTER_PASS_COLOR, (Framebuffer){.depth = depth_attachment},
                                  "color attachment");
    check_framebuffer_is_rejected(RASTER_PASS_SHADOW,
                                  (Framebuffer){.color = color_attachment, .depth = depth_attachment},
                                  "color attachment");
    check_framebuffer_is_rejected(RASTER_PASS_DEPTH, (Framebuffer){.depth = color_attachment},
                                  "depth attachment");
    check_framebuffer_is_rejected(
        RASTER_PASS_DEPTH, (Framebuffer){.depth = depth_attachment, .node_id = undersized_node_id_attachment},
        "node_id attachment must be 2x2");
}

static void check_background_fill(const DrawOptions *options, int width, int first_index) {
    constexpr int ROW_LENGTH = 96;
    alignas(64) float depth[3 * ROW_LENGTH] = {};
    const Framebuffer framebuffer = {.depth = attachment_wrap_memory(depth + first_index, PIXEL_FORMAT_R32F,
                                                                     width, 2, sizeof(float[ROW_LENGTH]))};
    TinctError error;
    assert_ok(execute_test_pass(options, (DrawList){}, framebuffer, &(RasterResult){}, &error), error);
    for (int i = 0; i < 3 * ROW_LENGTH; i++) {
        const int x = i % ROW_LENGTH - first_index;
        const bool is_inside = i < 2 * ROW_LENGTH && x >= 0 && x < width;
        if (depth[i] != (is_inside ? INFINITY : 0))
            fail_msg("depth[%d] is %g, expected %g (width=%d, first_index=%d, isa=%d)", i, depth[i],
                     is_inside ? INFINITY : 0.0, width, first_index, options->isa);
    }
}

static void test_background_fills_exactly_the_rows_at_any_alignment(void **) {
    constexpr int widths[] = {1, 7, 8, 9, 16, 21, 70};
    for (DrawOptions options = {.pass_kind = RASTER_PASS_DEPTH}; select_next_variant(&options);)
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            for (int first_index = 0; first_index < 16; first_index += 3)
                check_background_fill(&options, widths[i], first_index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_background_fills_exactly_the_rows_at_any_alignment),
        cmocka_unit_test(test_depth_pass_matches_color_pass),
        cmocka_unit_test(test_depth_and_shadow_passes_skip_opaque_shading),
        cmocka_unit_test(test_shadow_pass_ignores_culling_and_skips_no_shadow_layers),
        cmocka_unit_test(test_backdrop_writes_color_only),
        cmocka_unit_test(test_visibility_requires_covered_sample_with_nonzero_alpha),
        cmocka_unit_test(test_attachment_stride_preserves_row_padding),
        cmocka_unit_test(test_pass_rejects_mismatched_attachments),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
