// MAX_OVERDRAW and MAX_TRANSLUCENT_DEPTH: coincident geometry is rejected, and non-coincident scenes of high
// depth complexity are accepted.
#include "fixture.h"

#include "base/cpu.h"
#include "raster/overdraw.h"

// The passes are small, and their budget is MAX_OVERDRAW per pixel unless `has_default_budget` is set.
constexpr int FRAME_SIZE = 128;
constexpr int MAX_TRANSLUCENT_OVERDRAW = MAX_OVERDRAW / TRANSLUCENT_OVERDRAW_WEIGHT;

// Instances of a mesh of identical triangles, at increasing depth.
typedef struct TriangleStack {
    int instance_count;
    int triangle_count; // per instance; 0 selects 1
    int layer_count;    // of the plan; 0 selects 1
    float half_size;    // of the centered square that the triangle contains, at distance 1; 0 fills the frame
    float
        vertex_z_offset; // moves one vertex toward the eye, so that equal triangles cannot occlude each other
    double depth_spacing; // between instances
    TinctBlend blend;
    RasterPassKind pass_kind;
    int width, height; // 0 selects FRAME_SIZE
    int thread_count;
    bool has_default_budget;
} TriangleStack;

static void initialize_stack_draw(TestDraw *draw, const TriangleStack *stack) {
    const float half_size = stack->half_size > 0 ? stack->half_size : 8;
    const Vertex triangle[] = {
        {{-half_size, -half_size, -1}, .color = {1, 1, 1, 1}},
        {{3 * half_size, -half_size, stack->vertex_z_offset - 1}, .color = {1, 1, 1, 1}},
        {{-half_size, 3 * half_size, -1}, .color = {1, 1, 1, 1}}};
    const size_t vertex_count = 3 * (size_t)MAX(stack->triangle_count, 1);
    Vertex *vertices = allocate_zeroed(vertex_count, sizeof *vertices);
    assert_non_null(vertices);
    for (size_t i = 0; i < vertex_count; i++)
        vertices[i] = triangle[i % 3];
    test_draw_initialize(draw, &(DrawOptions){vertices, vertex_count, .blend = stack->blend});
    free(vertices);
    for (; draw->plan.layer_count < stack->layer_count; draw->plan.layer_count++)
        draw->plan.layers[draw->plan.layer_count] = draw->plan.layers[0];
}

static DrawItem *create_instances(const TestDraw *draw, const TriangleStack *stack) {
    DrawItem *items = allocate_zeroed((size_t)stack->instance_count, sizeof *items);
    assert_non_null(items);
    for (int i = 0; i < stack->instance_count; i++) {
        items[i] = draw->item;
        items[i].world_from_mesh.m[2][3] = -i * stack->depth_spacing;
    }
    return items;
}

// If the pass succeeds, checks that the nearest instance of `stack` is visible.
static bool draw_stack(TriangleStack stack, TinctError *error) {
    const int width = stack.width ? stack.width : FRAME_SIZE;
    const int height = stack.height ? stack.height : FRAME_SIZE;
    const size_t pixel_count = (size_t)width * (size_t)height;
    float *depth = allocate_zeroed(pixel_count, sizeof *depth);
    uint32_t *pixels =
        stack.pass_kind == RASTER_PASS_COLOR ? allocate_zeroed(pixel_count, sizeof *pixels) : nullptr;
    const Framebuffer framebuffer = {
        .color = attachment_wrap_memory(pixels, PIXEL_FORMAT_RGBA8, width, height, 0),
        .depth = attachment_wrap_memory(depth, PIXEL_FORMAT_R32F, width, height, 0)};
    DrawOptions options = {.pass_kind = stack.pass_kind,
                           .sample_count = 1,
                           .thread_count = stack.thread_count,
                           .overdraw_budget = stack.has_default_budget ? 0 : MAX_OVERDRAW * pixel_count};
    assert_true(cpu_select_isa(&options.isa, nullptr));
    TestDraw draw;
    initialize_stack_draw(&draw, &stack);
    DrawItem *items = create_instances(&draw, &stack);
    const bool succeeded = execute_test_pass(&options, (DrawList){items, (size_t)stack.instance_count},
                                             framebuffer, &(RasterResult){}, error);
    if (succeeded)
        assert_near(depth[height / 2 * width + width / 2], 1, 1e-5);
    test_draw_release(&draw);
    free(items);
    free(pixels);
    free(depth);
    return succeeded;
}

static void check_stack_is_drawn(TriangleStack stack) {
    TinctError error;
    assert_ok(draw_stack(stack, &error), error);
}

static void check_stack_is_rejected(TriangleStack stack, const char *expected_message) {
    TinctError error = {};
    assert_false(draw_stack(stack, &error));
    assert_int_equal(error.code, TINCT_ERROR_LIMIT_EXCEEDED);
    assert_contains(error.message, expected_message);
}

static void check_overdraw_is_rejected(TriangleStack stack) {
    check_stack_is_rejected(stack, format_string("overdraw exceeds the limit of %d", MAX_OVERDRAW));
}

static void test_exactly_coincident_opaque_instances_are_drawn_once(void **) {
    for (RasterPassKind pass_kind = RASTER_PASS_COLOR; pass_kind <= RASTER_PASS_SHADOW; pass_kind++)
        check_stack_is_drawn((TriangleStack){.instance_count = 40'000, .pass_kind = pass_kind});
    // Too few instances for sampling, so the duplicates are detected after the budget is exceeded.
    check_stack_is_drawn(
        (TriangleStack){.instance_count = 200, .triangle_count = 50, .vertex_z_offset = 1e-5F});
    check_overdraw_is_rejected((TriangleStack){.instance_count = 40'000, .blend = TINCT_BLEND_ALPHA});
}

static void test_nearly_coincident_instances_are_rejected_in_every_pass_kind(void **) {
    for (RasterPassKind pass_kind = RASTER_PASS_COLOR; pass_kind <= RASTER_PASS_SHADOW; pass_kind++) {
        check_overdraw_is_rejected(
            (TriangleStack){.instance_count = 40'000, .pass_kind = pass_kind, .depth_spacing = 1e-7});
        check_overdraw_is_rejected((TriangleStack){.instance_count = 40'000,
                                                   .pass_kind = pass_kind,
                                                   .blend = TINCT_BLEND_ALPHA,
                                                   .depth_spacing = 1e-7});
    }
    check_overdraw_is_rejected((TriangleStack){.instance_count = 20'000,
                                               .depth_spacing = 1e-7,
                                               .width = 1024,
                                               .height = 1024,
                                               .has_default_budget = true});
}

// The triangles fill few meshlets, so the limit is reached during traversal, not during binning.
static void test_coincident_triangles_of_one_mesh_are_rejected(void **) {
    check_overdraw_is_rejected((TriangleStack){.instance_count = 1,
                                               .triangle_count = 2 * MAX_OVERDRAW,
                                               .vertex_z_offset = 0.01F,
                                               .pass_kind = RASTER_PASS_DEPTH});
}

// The pixel cost is within the budget, and the triangle cost exceeds it.
static void test_finely_tessellated_coincident_instances_are_rejected(void **) {
    check_overdraw_is_rejected((TriangleStack){.instance_count = 200,
                                               .triangle_count = 21'000,
                                               .half_size = 0.05F,
                                               .depth_spacing = 1e-9,
                                               .pass_kind = RASTER_PASS_DEPTH});
}

static void test_translucent_fragments_have_lower_limit(void **) {
    static_assert(MAX_TRANSLUCENT_OVERDRAW * 3 / 4 >= 300, "a volume of 300 slices must render at any size");
    check_stack_is_drawn(
        (TriangleStack){.instance_count = MAX_TRANSLUCENT_OVERDRAW * 3 / 4, .blend = TINCT_BLEND_ALPHA});
    check_overdraw_is_rejected(
        (TriangleStack){.instance_count = MAX_TRANSLUCENT_OVERDRAW + 1, .blend = TINCT_BLEND_ALPHA});
}

static void test_shell_layers_do_not_count_as_overdraw(void **) {
    check_stack_is_drawn((TriangleStack){.instance_count = 2 * MAX_TRANSLUCENT_OVERDRAW / TINCT_MAX_LAYERS,
                                         .layer_count = TINCT_MAX_LAYERS,
                                         .blend = TINCT_BLEND_SOFT});
}

// Each instance is binned, and only the nearest instance is set up and traversed in each tile.
static void test_overdraw_threshold_is_independent_of_thread_count(void **) {
    constexpr int pixel_count = FRAME_SIZE * FRAME_SIZE;
    constexpr int traversal_cost = pixel_count + pixel_count / (TILE_SIZE * TILE_SIZE) * TRIANGLE_SETUP_COST;
    constexpr int max_instance_count = (MAX_OVERDRAW * pixel_count - traversal_cost) /
                                       (pixel_count / PIXELS_PER_OCCLUSION_COST + TRIANGLE_BINNING_COST);
    for (int thread_count = 1; thread_count <= 5; thread_count += 4) {
        check_stack_is_drawn((TriangleStack){
            .instance_count = max_instance_count, .depth_spacing = 1e-3, .thread_count = thread_count});
        check_overdraw_is_rejected((TriangleStack){
            .instance_count = max_instance_count + 1, .depth_spacing = 1e-3, .thread_count = thread_count});
    }
}

static void test_overdraw_budget_scales_with_frame_size(void **) {
    const uint64_t min_budget = (uint64_t)MAX_OVERDRAW * MIN_OVERDRAW_PIXELS;
    assert_int_equal(overdraw_compute_budget(&(Viewport){.width = 64, .height = 64}), min_budget);
    assert_int_equal(
        overdraw_compute_budget(&(Viewport){.width = 4096, .height = 3 * MIN_OVERDRAW_PIXELS / 4096}),
        3 * min_budget);
}

static void test_thumbnail_of_100000_instances_is_drawn(void **) {
    check_stack_is_drawn((TriangleStack){.instance_count = 100'000,
                                         .depth_spacing = 1e-5,
                                         .width = 64,
                                         .height = 64,
                                         .has_default_budget = true});
}

static void test_thumbnail_of_5000_translucent_layers_is_drawn(void **) {
    check_stack_is_drawn((TriangleStack){.instance_count = 5000,
                                         .depth_spacing = 1e-3,
                                         .blend = TINCT_BLEND_ALPHA,
                                         .width = 32,
                                         .height = 32,
                                         .has_default_budget = true});
}

static void test_translucent_depth_above_limit_is_rejected(void **) {
    const TriangleStack stack = {.instance_count = 1,
                                 .triangle_count = MAX_TRANSLUCENT_DEPTH + 1000,
                                 .half_size = 0.016F,
                                 .has_default_budget = true,
                                 .blend = TINCT_BLEND_ALPHA};
    check_stack_is_rejected(stack, "16384 translucent surfaces");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exactly_coincident_opaque_instances_are_drawn_once),
        cmocka_unit_test(test_nearly_coincident_instances_are_rejected_in_every_pass_kind),
        cmocka_unit_test(test_coincident_triangles_of_one_mesh_are_rejected),
        cmocka_unit_test(test_finely_tessellated_coincident_instances_are_rejected),
        cmocka_unit_test(test_translucent_fragments_have_lower_limit),
        cmocka_unit_test(test_shell_layers_do_not_count_as_overdraw),
        cmocka_unit_test(test_overdraw_threshold_is_independent_of_thread_count),
        cmocka_unit_test(test_overdraw_budget_scales_with_frame_size),
        cmocka_unit_test(test_thumbnail_of_100000_instances_is_drawn),
        cmocka_unit_test(test_thumbnail_of_5000_translucent_layers_is_drawn),
        cmocka_unit_test(test_translucent_depth_above_limit_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
