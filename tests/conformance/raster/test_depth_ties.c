// Coplanar surfaces are resolved by priority, and non-coplanar surfaces by depth.
#include "fixture.h"

constexpr int MAX_DIVISION_COUNT = 8;
constexpr int MAX_SQUARE_VERTEX_COUNT = 6 * MAX_DIVISION_COUNT * MAX_DIVISION_COUNT;
constexpr uint32_t BASE_NODE_ID = 1;
constexpr uint32_t DECAL_NODE_ID = 2;

// A square in the xy plane of its transform, counterclockwise from +z.
typedef struct Square {
    double half_size;
    double z;
    double slope;       // dz / dx
    int division_count; // 0 selects 1
    bool has_reversed_winding;
    TinctBlend blend;
    float color[3];
} Square;

static constexpr Square BASE_SQUARE = {.half_size = 1, .color = {1, 0, 0}};
static constexpr Square DECAL_SQUARE = {.half_size = 0.55, .color = {0, 0, 1}};

// Returns the vertex count. `transform` is applied in double precision, as an exporter would.
static size_t write_square_vertices(Vertex *vertices, Square square, const Affine *transform) {
    static constexpr int corners[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    const int division_count = MAX(square.division_count, 1);
    const int vertex_count = 6 * division_count * division_count;
    for (int i = 0; i < vertex_count; i++) {
        const int *corner = corners[square.has_reversed_winding ? 5 - i % 6 : i % 6];
        const int column = i / 6 % division_count + corner[0];
        const int row = i / 6 / division_count + corner[1];
        const double x = square.half_size * (2.0 * column / division_count - 1);
        const double y = square.half_size * (2.0 * row / division_count - 1);
        vertices[i] = (Vertex){.color = {square.color[0], square.color[1], square.color[2], 1}};
        vector_store_floats(affine_transform_point(transform, (Vector){x, y, square.z + square.slope * x}),
                            vertices[i].position);
    }
    return (size_t)vertex_count;
}

static void initialize_square(TestDraw *draw, Square square, const Affine *transform, uint32_t node_id) {
    Vertex vertices[MAX_SQUARE_VERTEX_COUNT];
    const size_t vertex_count = write_square_vertices(vertices, square, transform);
    test_draw_initialize(draw, &(DrawOptions){vertices, vertex_count, .blend = square.blend});
    draw->item.node_id = node_id;
}

// The squares face the eye, at up to 78 degrees from the view axis. Every fourth square is parallel to the
// image plane.
static Affine generate_transform(uint64_t *random_state, int case_index) {
    const double scale = pow(10, generate_uniform(random_state, 0, 4));
    const double max_angle = case_index % 4 == 0 ? 0 : 62;
    const Vector angles = {generate_uniform(random_state, -max_angle, max_angle),
                           generate_uniform(random_state, -max_angle, max_angle),
                           generate_uniform(random_state, 0, 360)};
    return affine_compose((Vector){0, 0, -scale * generate_uniform(random_state, 1.8, 4)},
                          quaternion_create_from_euler_degrees(angles), (Vector){scale, scale, scale});
}

static int count_pixels_of_node(const RenderedFrame *frame, uint32_t node_id) {
    int pixel_count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        pixel_count += frame->node_ids[i / WIDTH][i % WIDTH] == node_id;
    return pixel_count;
}

// Checks that each pixel fully covered by `visible_surface` has the same color as in a render of
// `visible_surface` alone.
static void check_surface_is_unoccluded(const DrawOptions *options, DrawList draw_list,
                                        const DrawItem *visible_surface) {
    static RenderedFrame expected_frame;
    expected_frame = *render_draw_list(options, (DrawList){visible_surface, 1});
    assert_true(count_pixels_of_node(&expected_frame, visible_surface->node_id) > 10);
    const RenderedFrame *frame = render_draw_list(options, draw_list);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            if (expected_frame.pixels[y][x][3] < 255)
                continue;
            assert_memory_equal(frame->pixels[y][x], expected_frame.pixels[y][x], 4);
            assert_int_equal(frame->node_ids[y][x], visible_surface->node_id);
            assert_near(frame->depth[y][x] / expected_frame.depth[y][x], 1, 2e-3);
        }
}

// Checks that `visible_surface` occludes `hidden_surface` in both draw orders, under random transforms.
static void check_tie_resolution(Square hidden_surface, Square visible_surface) {
    uint64_t random_state = 1;
    for (DrawOptions options = {}; select_next_variant(&options);)
        for (int i = 0; i < 4; i++) {
            const Affine transform = generate_transform(&random_state, i);
            TestDraw draws[2];
            initialize_square(&draws[0], hidden_surface, &transform, BASE_NODE_ID);
            initialize_square(&draws[1], visible_surface, &transform, DECAL_NODE_ID);
            const DrawItem items[] = {draws[0].item, draws[1].item, draws[0].item};
            check_surface_is_unoccluded(&options, (DrawList){items, 2}, &draws[1].item);
            check_surface_is_unoccluded(&options, (DrawList){items + 1, 2}, &draws[1].item);
            test_draw_release(&draws[0]);
            test_draw_release(&draws[1]);
        }
}

static void test_decal_takes_precedence_for_each_pair_of_blend_modes(void **) {
    for (int i = 0; i < 4; i++) {
        Square base = BASE_SQUARE;
        Square decal = DECAL_SQUARE;
        base.blend = i & 1 ? TINCT_BLEND_ALPHA : TINCT_BLEND_OPAQUE;
        decal.blend = i & 2 ? TINCT_BLEND_ALPHA : TINCT_BLEND_OPAQUE;
        check_tie_resolution(base, decal);
    }
}

// The fixture's triangles share no vertices, so each triangle is a connected component.
static void test_tessellated_decal_takes_precedence(void **) {
    Square decal = DECAL_SQUARE;
    decal.division_count = MAX_DIVISION_COUNT;
    check_tie_resolution(BASE_SQUARE, decal);
}

static void test_decal_takes_precedence_over_base_that_crosses_near_plane(void **) {
    Square base = BASE_SQUARE;
    base.half_size = 300;
    check_tie_resolution(base, DECAL_SQUARE);
}

static void test_front_face_takes_precedence_over_back_face(void **) {
    Square back_face = DECAL_SQUARE;
    back_face.has_reversed_winding = true;
    check_tie_resolution(back_face, BASE_SQUARE);
    back_face.half_size = BASE_SQUARE.half_size;
    check_tie_resolution(back_face, BASE_SQUARE);
}

static void test_translucent_overlay_takes_precedence_over_equal_opaque_surface(void **) {
    Square overlay = DECAL_SQUARE;
    overlay.half_size = BASE_SQUARE.half_size;
    overlay.blend = TINCT_BLEND_ALPHA;
    check_tie_resolution(BASE_SQUARE, overlay);
}

// The gap is at most 1/30 of a pixel.
static void test_decal_slightly_behind_base_is_hidden(void **) {
    for (TinctBlend blend = TINCT_BLEND_OPAQUE; blend <= TINCT_BLEND_ALPHA; blend++) {
        Square decal = DECAL_SQUARE;
        decal.z = -1e-3;
        decal.blend = blend;
        check_tie_resolution(decal, BASE_SQUARE);
    }
}

static void test_decal_in_same_submesh_takes_precedence(void **) {
    uint64_t random_state = 2;
    for (DrawOptions options = {}; select_next_variant(&options);)
        for (int i = 0; i < 8; i++) {
            const Affine transform = generate_transform(&random_state, i);
            Vertex vertices[12];
            write_square_vertices(vertices, i < 4 ? BASE_SQUARE : DECAL_SQUARE, &transform);
            write_square_vertices(vertices + 6, i < 4 ? DECAL_SQUARE : BASE_SQUARE, &transform);
            TestDraw combined_draw;
            TestDraw decal_draw;
            test_draw_initialize(
                &combined_draw,
                &(DrawOptions){vertices, 12, .blend = i % 2 ? TINCT_BLEND_ALPHA : TINCT_BLEND_OPAQUE});
            initialize_square(&decal_draw, DECAL_SQUARE, &transform, combined_draw.item.node_id);
            check_surface_is_unoccluded(&options, (DrawList){&combined_draw.item, 1}, &decal_draw.item);
            test_draw_release(&combined_draw);
            test_draw_release(&decal_draw);
        }
}

static void test_areas_are_compared_in_world_space(void **) {
    TestDraw draws[2];
    initialize_square(&draws[0], DECAL_SQUARE, &AFFINE_IDENTITY, BASE_NODE_ID);
    initialize_square(&draws[1], BASE_SQUARE, &AFFINE_IDENTITY, DECAL_NODE_ID);
    const Quaternion rotation = quaternion_create_from_euler_degrees((Vector){30, 40, 0});
    draws[0].item.world_from_mesh = affine_compose((Vector){0, 0, -2}, rotation, (Vector){2, 2, 0.01});
    draws[1].item.world_from_mesh = affine_compose((Vector){0, 0, -2}, rotation, (Vector){0.5, 0.5, 50});
    const DrawItem items[] = {draws[0].item, draws[1].item};
    for (DrawOptions options = {}; select_next_variant(&options);)
        check_surface_is_unoccluded(&options, (DrawList){items, 2}, &draws[1].item);
    test_draw_release(&draws[0]);
    test_draw_release(&draws[1]);
}

// A shadow pass without node IDs resolves no ties, and so yields the minimum of the depths.
static void test_ties_do_not_change_depth(void **) {
    static float expected_depth[HEIGHT][WIDTH];
    uint64_t random_state = 3;
    const Affine transform = generate_transform(&random_state, 1);
    TestDraw draws[2];
    initialize_square(&draws[0], BASE_SQUARE, &transform, BASE_NODE_ID);
    initialize_square(&draws[1], DECAL_SQUARE, &transform, DECAL_NODE_ID);
    const DrawList draw_list = {(DrawItem[]){draws[0].item, draws[1].item}, 2};
    const Framebuffer framebuffer = {
        .depth = attachment_wrap_memory(expected_depth, PIXEL_FORMAT_R32F, WIDTH, HEIGHT, 0)};
    for (DrawOptions options = {}; select_next_variant(&options);) {
        options.pass_kind = RASTER_PASS_SHADOW;
        assert_true(execute_test_pass(&options, draw_list, framebuffer, &(RasterResult){}, nullptr));
        options.pass_kind = RASTER_PASS_COLOR;
        assert_memory_equal(render_draw_list(&options, draw_list)->depth, expected_depth,
                            sizeof expected_depth);
    }
    test_draw_release(&draws[0]);
    test_draw_release(&draws[1]);
}

// The planes meet at 1 degree, along the boundary between the two central columns of the frame.
static void test_shallow_intersection_is_not_displaced(void **) {
    const Affine transform = affine_compose(
        (Vector){0, 0, -2}, quaternion_create_from_euler_degrees((Vector){40, 0, 0}), (Vector){1, 1, 1});
    Square decal = DECAL_SQUARE;
    decal.slope = 0.0175;
    TestDraw draws[2];
    initialize_square(&draws[0], BASE_SQUARE, &transform, BASE_NODE_ID);
    initialize_square(&draws[1], decal, &transform, DECAL_NODE_ID);
    for (DrawOptions options = {}; select_next_variant(&options);) {
        const RenderedFrame *frame =
            render_draw_list(&options, (DrawList){(DrawItem[]){draws[0].item, draws[1].item}, 2});
        for (int y = HEIGHT / 2 - 8; y <= HEIGHT / 2 + 8; y++) {
            assert_int_equal(frame->pixels[y][WIDTH / 2 - 2][0], 255);
            assert_int_equal(frame->pixels[y][WIDTH / 2 + 1][2], 255);
        }
    }
    test_draw_release(&draws[0]);
    test_draw_release(&draws[1]);
}

static void test_backdrop_is_drawn_behind_farther_items(void **) {
    const Affine transform = affine_compose(
        (Vector){0, 0, -2}, quaternion_create_from_euler_degrees((Vector){60, 0, 0}), (Vector){1, 1, 1});
    for (int i = 0; i < 2; i++) {
        TestDraw draws[2];
        initialize_square(&draws[0], (Square){.half_size = 3, .z = 0.1, .blend = TINCT_BLEND_SOFT},
                          &transform, 0);
        initialize_square(
            &draws[1],
            (Square){.half_size = 1, .color = {1}, .blend = i ? TINCT_BLEND_ALPHA : TINCT_BLEND_OPAQUE},
            &transform, BASE_NODE_ID);
        draws[0].item.is_backdrop = true;
        for (DrawOptions options = {}; select_next_variant(&options);)
            check_surface_is_unoccluded(&options, (DrawList){(DrawItem[]){draws[0].item, draws[1].item}, 2},
                                        &draws[1].item);
        test_draw_release(&draws[0]);
        test_draw_release(&draws[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decal_takes_precedence_for_each_pair_of_blend_modes),
        cmocka_unit_test(test_tessellated_decal_takes_precedence),
        cmocka_unit_test(test_decal_takes_precedence_over_base_that_crosses_near_plane),
        cmocka_unit_test(test_front_face_takes_precedence_over_back_face),
        cmocka_unit_test(test_translucent_overlay_takes_precedence_over_equal_opaque_surface),
        cmocka_unit_test(test_decal_slightly_behind_base_is_hidden),
        cmocka_unit_test(test_decal_in_same_submesh_takes_precedence),
        cmocka_unit_test(test_areas_are_compared_in_world_space),
        cmocka_unit_test(test_ties_do_not_change_depth),
        cmocka_unit_test(test_shallow_intersection_is_not_displaced),
        cmocka_unit_test(test_backdrop_is_drawn_behind_farther_items),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
