// Shading once per pixel across shared edges, and once per face, each compared with a formula or with shading
// once per triangle and pixel.
#include "fixture.h"

#include "geometry/meshlets.h"

#include <string.h>

constexpr int GRID_COLUMN_COUNT = 12;
constexpr int GRID_ROW_COUNT = 8;
constexpr int GRID_VERTEX_COUNT = 6 * GRID_COLUMN_COUNT * GRID_ROW_COUNT;
constexpr int PIXEL_COUNT = WIDTH * HEIGHT;

// Returns `vertex` with the color of the grid vertex at (`x`, `y`), in pixels, for the cell in `column`.
typedef Vertex (*ColorFunction)(Vertex vertex, double x, double y, int column);

// Returns vertex (`grid_x`, `grid_y`) of a jittered grid that extends beyond the frame, at distance 2.
static Vertex make_grid_vertex(int grid_x, int grid_y, int column, ColorFunction set_color) {
    uint64_t random_state = (uint64_t)(grid_y * 100 + grid_x + 1) * 0x9e3779b97f4a7c15U;
    const double x = -9 + 14 * grid_x + generate_uniform(&random_state, -3, 3);
    const double y = -9 + 15 * grid_y + generate_uniform(&random_state, -3, 3);
    return set_color(unproject_vertex(x, y, 2), x, y, column);
}

// The returned vertices are valid until the next call.
static DrawOptions generate_grid(ColorFunction set_color) {
    static Vertex vertices[GRID_VERTEX_COUNT];
    static const int corner_offsets[6][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 0}, {0, 1}, {1, 1}};
    for (int i = 0; i < GRID_VERTEX_COUNT; i++) {
        const int column = i / 6 % GRID_COLUMN_COUNT;
        vertices[i] =
            make_grid_vertex(column + corner_offsets[i % 6][0],
                             i / 6 / GRID_COLUMN_COUNT + corner_offsets[i % 6][1], column, set_color);
    }
    return (DrawOptions){
        .vertices = vertices, .vertex_count = GRID_VERTEX_COUNT, .has_black_background = true};
}

static bool is_same_vertex(const Vertex *vertex, const Vertex *other_vertex) {
    bool is_same = true;
    for (int k = 0; k < 3; k++)
        is_same &=
            vertex->position[k] == other_vertex->position[k] && vertex->color[k] == other_vertex->color[k];
    return is_same;
}

// Assigns one index in `draw` to each set of equal `vertices`.
static void weld_vertices(TestDraw *draw, const Vertex *vertices) {
    for (uint32_t i = 0; i < draw->mesh.index_count; i++)
        for (uint32_t j = i; j-- > 0;)
            if (is_same_vertex(&vertices[i], &vertices[j]))
                draw->mesh.indices[i] = j;
    free(draw->mesh.submeshes.items[0].meshlets);
    draw->mesh.submeshes.items[0].meshlets = nullptr;
    assert_true(mesh_ensure_meshlets(&draw->mesh, nullptr, nullptr));
}

typedef struct TestShader {
    TinctStage shade_fragments; // nullptr outputs the base color
    uint32_t extra_inputs;
    bool has_face_values;
    bool merges_textured_samples;
    float normal_slope; // the rotation of the vertex normals, in radians per unit of x
} TestShader;

// A pseudorandom color from the position of the face.
static void shade_faces(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++)
        for (int k = 0; k < 3; k++)
            batch->face_value[k][i] = 0.6F + 0.7F * sinf(9 * batch->position[k % 2][i] + (float)k);
}

static void initialize_draw(TestDraw *draw, const DrawOptions *options, TestShader shader) {
    test_draw_initialize(draw, options);
    if (shader.shade_fragments)
        draw->plugin.shade_fragments = shader.shade_fragments;
    draw->plugin.shade_faces = shade_faces;
    draw->plan.fragment_inputs |= shader.extra_inputs;
    draw->plan.face_value_count = shader.has_face_values ? 3 : 0;
    draw->plan.merges_textured_samples = shader.merges_textured_samples;
    for (size_t i = 0; i < options->vertex_count; i++) {
        const float angle = shader.normal_slope * options->vertices[i].position[0];
        memcpy(draw->mesh.normals + 3 * i, (const float[]){sinf(angle), 0, cosf(angle)}, 3 * sizeof(float));
    }
}

static const RenderedFrame *render_mesh(const DrawOptions *options, TestShader shader, bool is_welded) {
    TestDraw draw;
    initialize_draw(&draw, options, shader);
    if (is_welded)
        weld_vertices(&draw, options->vertices);
    const RenderedFrame *frame = render_draw_list(options, (DrawList){&draw.item, 1});
    test_draw_release(&draw);
    return frame;
}

static const uint8_t *get_pixel(const RenderedFrame *frame, int pixel_index) {
    return frame->pixels[pixel_index / WIDTH][pixel_index % WIDTH];
}

static void assert_frames_near(const RenderedFrame *frame, const RenderedFrame *expected_frame) {
    for (int i = 0; i < PIXEL_COUNT; i++)
        for (int channel = 0; channel < 4; channel++)
            assert_near(get_pixel(frame, i)[channel], get_pixel(expected_frame, i)[channel], 1);
}

// Asserts that welding the vertices of `options` changes no pixel.
static void check_welding_has_no_effect(DrawOptions options, TestShader shader) {
    static RenderedFrame expected_frame;
    while (select_next_variant(&options)) {
        expected_frame = *render_mesh(&options, shader, false);
        assert_frames_near(render_mesh(&options, shader, true), &expected_frame);
    }
}

// ---- Once per pixel ----

static Vertex set_ramp_color(Vertex vertex, double x, double y, int) {
    return set_vertex_color(vertex, 0.1 + x / 200, 0.1 + y / 150, 0.5, 1);
}

// Blue is 1 for a fragment at the center of its pixel, and 0 for an off-center fragment.
static void mark_centered_fragments(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        batch->result[0][i] = batch->color[0][i];
        batch->result[1][i] = batch->color[1][i];
        batch->result[2][i] = batch->pixel[0][i] - floorf(batch->pixel[0][i]) == 0.5F &&
                              batch->pixel[1][i] - floorf(batch->pixel[1][i]) == 0.5F;
    }
}

// Counts the pixels that have an off-center fragment, and compares red and green with set_ramp_color.
static int count_multifragment_pixels(const RenderedFrame *frame) {
    int multifragment_pixel_count = 0;
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const int y = i / WIDTH;
        assert_near(get_pixel(frame, i)[0], 255 * (0.1 + (i % WIDTH + 0.5) / 200), 0.6);
        assert_near(get_pixel(frame, i)[1], 255 * (0.1 + (y + 0.5) / 150), 0.6);
        multifragment_pixel_count += get_pixel(frame, i)[2] < 255;
    }
    return multifragment_pixel_count;
}

static void test_smooth_mesh_is_shaded_once_at_pixel_centers(void **) {
    const TestShader shader = {mark_centered_fragments, TINCT_IN_PIXEL | TINCT_IN_NORMAL | TINCT_IN_UV0,
                               .merges_textured_samples = true, .normal_slope = 0.3F};
    for (DrawOptions options = generate_grid(set_ramp_color); select_next_variant(&options);) {
        if (options.sample_count == 1)
            continue;
        const int edge_pixel_count = count_multifragment_pixels(render_mesh(&options, shader, false));
        assert_true(edge_pixel_count > PIXEL_COUNT / 10);
        assert_true(count_multifragment_pixels(render_mesh(&options, shader, true)) < edge_pixel_count / 10);
    }
}

static void test_discontinuous_and_uv_inputs_prevent_merging(void **) {
    const uint32_t input_flags[] = {TINCT_IN_BARYCENTRIC, TINCT_IN_EDGE_DISTANCE, TINCT_IN_GRADIENTS,
                                    TINCT_IN_UV0};
    for (size_t i = 0; i <= COUNT_OF(input_flags); i++)
        check_welding_has_no_effect(
            generate_grid(set_ramp_color),
            (TestShader){mark_centered_fragments,
                         TINCT_IN_PIXEL | (i < COUNT_OF(input_flags) ? input_flags[i] : 0),
                         .has_face_values = i == COUNT_OF(input_flags)});
}

// The normal rotates by 0.125 radians per pixel.
static void test_strong_curvature_prevents_merging(void **) {
    check_welding_has_no_effect(
        generate_grid(set_ramp_color),
        (TestShader){mark_centered_fragments, TINCT_IN_PIXEL | TINCT_IN_NORMAL, .normal_slope = 4});
}

static Vertex set_stripe_color(Vertex vertex, double, double, int column) {
    return set_vertex_color(vertex, column / 2 % 2, 0.5, 0.5, 1);
}

static void test_seam_is_antialiased_per_sample(void **) {
    check_welding_has_no_effect(generate_grid(set_stripe_color), (TestShader){});
}

// Red is 0 and green is 1 on every second column of vertices, and both are 0.5 on the other columns.
static Vertex set_triangle_wave_color(Vertex vertex, double x, double, int) {
    const double red_value = lround((x + 9) / 14) % 2 == 0 ? 0 : 0.5;
    return set_vertex_color(vertex, red_value, 1 - red_value, 0, 1);
}

static void mark_colors_in_range(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++)
        batch->result[0][i] = batch->color[0][i] > -1e-5F && batch->color[1][i] < 1 + 1e-5F;
}

static void test_merging_does_not_extrapolate_beyond_0_or_1(void **) {
    for (DrawOptions options = generate_grid(set_triangle_wave_color); select_next_variant(&options);) {
        const RenderedFrame *frame =
            render_mesh(&options, (TestShader){.shade_fragments = mark_colors_in_range}, true);
        for (int i = 0; i < PIXEL_COUNT; i++)
            assert_int_equal(get_pixel(frame, i)[0], 255);
    }
}

// A bright strip between two dark faces, 0.8 pixels wide.
static void test_thin_triangles_are_shaded_at_their_samples(void **) {
    static const double x_offsets[] = {0, 40, 40.4, 40.8, 80};
    static const int corner_offsets[6][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 0}, {0, 1}, {1, 1}};
    Vertex vertices[24];
    for (int i = 0; i < 24; i++) {
        const int column = i / 6 + corner_offsets[i % 6][0];
        const int row = corner_offsets[i % 6][1];
        vertices[i] = set_vertex_color(unproject_vertex(20 + x_offsets[column] + 11 * row, 5 + 90 * row, 2),
                                       column == 2 ? 0.7 : 0.4, 0.5, 0.5, 1);
    }
    check_welding_has_no_effect((DrawOptions){.vertices = vertices, .vertex_count = COUNT_OF(vertices)},
                                (TestShader){});
}

// Two draws of one mesh, with different pipeline states or only different colors, intersect along a line.
static const RenderedFrame *render_intersecting_instances(const DrawOptions *options, bool has_two_pipelines,
                                                          bool is_welded) {
    TestDraw draw;
    initialize_draw(&draw, options, (TestShader){});
    if (is_welded)
        weld_vertices(&draw, options->vertices);
    ShaderProgram zero_red_program = draw.program;
    zero_red_program.color[0] = 0;
    zero_red_program.state = has_two_pipelines ? &zero_red_program : nullptr;
    DrawItem items[] = {draw.item, draw.item};
    items[1].program = &zero_red_program;
    items[1].world_from_mesh.m[2][0] = 0.02;
    items[1].world_from_mesh.m[2][1] = 0.01;
    const RenderedFrame *frame = render_draw_list(options, (DrawList){items, COUNT_OF(items)});
    test_draw_release(&draw);
    return frame;
}

static void test_instances_do_not_merge(void **) {
    static RenderedFrame expected_frame;
    for (DrawOptions options = generate_grid(set_ramp_color); select_next_variant(&options);) {
        expected_frame = *render_intersecting_instances(&options, false, false);
        assert_true((expected_frame.pixels[50][10][0] == 0) != (expected_frame.pixels[50][140][0] == 0));
        assert_frames_near(render_intersecting_instances(&options, false, true), &expected_frame);
        assert_frames_near(render_intersecting_instances(&options, true, true), &expected_frame);
    }
}

// ---- Once per face ----

static int shaded_fragment_count;

static void modulate_face_color(const void *, TinctBatch *batch) {
    assert_null(batch->node);
    shaded_fragment_count += batch->count;
    for (int i = 0; i < batch->count; i++)
        for (int k = 0; k < 3; k++)
            batch->result[k][i] =
                batch->face_value[k][i] * batch->color[k][i] * batch->color[3][i] * batch->facing[i];
}

// Draws the upper half of the grid with face colors and, if `has_vertex_color_draw`, the lower half with
// vertex colors. TINCT_IN_PIXEL in `extra_inputs` forces shading per fragment.
static const RenderedFrame *render_face_colors(DrawOptions options, uint32_t extra_inputs,
                                               bool has_vertex_color_draw) {
    TestDraw draws[2];
    options.vertex_count = GRID_VERTEX_COUNT / 2;
    initialize_draw(
        &draws[0], &options,
        (TestShader){modulate_face_color, TINCT_IN_FACING | extra_inputs, .has_face_values = true});
    draws[0].program.ignores_vertex_colors = true;
    draws[0].program.alpha_operation = ALPHA_OPERATION_FORCE_OPAQUE;
    memcpy(draws[0].program.color, (const float[]){1, 0.8F, 0.6F, 0.5F}, sizeof draws[0].program.color);
    options.vertices += GRID_VERTEX_COUNT / 2;
    initialize_draw(&draws[1], &options, (TestShader){});
    weld_vertices(&draws[1], options.vertices);
    const DrawItem items[] = {draws[0].item, draws[1].item};
    shaded_fragment_count = 0;
    const RenderedFrame *frame = render_draw_list(&options, (DrawList){items, has_vertex_color_draw ? 2 : 1});
    test_draw_release(&draws[0]);
    test_draw_release(&draws[1]);
    return frame;
}

static void test_shading_per_face_matches_shading_per_fragment(void **) {
    static RenderedFrame expected_frame;
    for (DrawOptions options = generate_grid(set_ramp_color); select_next_variant(&options);) {
        for (int i = 0; i < 2; i++) {
            expected_frame = *render_face_colors(options, TINCT_IN_PIXEL, i == 1);
            assert_true(shaded_fragment_count > PIXEL_COUNT / 3);
            assert_true(expected_frame.pixels[20][20][0] + expected_frame.pixels[20][90][0] > 0);
            const RenderedFrame *frame = render_face_colors(options, 0, i == 1);
            assert_true(shaded_fragment_count < PIXEL_COUNT / 20);
            assert_true(frame->has_visible_fragments);
            assert_frames_near(frame, &expected_frame);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_smooth_mesh_is_shaded_once_at_pixel_centers),
        cmocka_unit_test(test_discontinuous_and_uv_inputs_prevent_merging),
        cmocka_unit_test(test_strong_curvature_prevents_merging),
        cmocka_unit_test(test_seam_is_antialiased_per_sample),
        cmocka_unit_test(test_merging_does_not_extrapolate_beyond_0_or_1),
        cmocka_unit_test(test_thin_triangles_are_shaded_at_their_samples),
        cmocka_unit_test(test_instances_do_not_merge),
        cmocka_unit_test(test_shading_per_face_matches_shading_per_fragment),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
