// Sample coverage, compared with the reference rasterizer.
#include "fixture.h"
#include "reference.h"

static int compute_reference_alpha(const Polygon *polygon, int sample_count, int x, int y) {
    const int covered_sample_count =
        __builtin_popcount(compute_reference_sample_mask(polygon, sample_count, x, y));
    return (int)(255.0 * covered_sample_count / sample_count + 0.5);
}

// Returns the number of pixels that `triangle` covers.
static int check_coverage_against_reference(const Vertex triangle[3]) {
    const Polygon polygon = make_reference_polygon(triangle);
    static uint8_t expected_alphas[2][HEIGHT][WIDTH];
    int covered_pixel_count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        expected_alphas[0][i / WIDTH][i % WIDTH] =
            (uint8_t)compute_reference_alpha(&polygon, 1, i % WIDTH, i / WIDTH);
        expected_alphas[1][i / WIDTH][i % WIDTH] =
            (uint8_t)compute_reference_alpha(&polygon, 4, i % WIDTH, i / WIDTH);
        covered_pixel_count += expected_alphas[1][i / WIDTH][i % WIDTH] > 0;
    }
    for (DrawOptions options = {.vertices = triangle, .vertex_count = 3}; select_next_variant(&options);) {
        const RenderedFrame *frame = render_primitives(options);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            if (frame->pixels[i / WIDTH][i % WIDTH][3] !=
                expected_alphas[options.sample_count > 1][i / WIDTH][i % WIDTH])
                fail_msg("alpha of pixel (%d, %d) is %d, expected %d (isa=%d, sample_count=%d)", i % WIDTH,
                         i / WIDTH, frame->pixels[i / WIDTH][i % WIDTH][3],
                         expected_alphas[options.sample_count > 1][i / WIDTH][i % WIDTH], options.isa,
                         options.sample_count);
    }
    return covered_pixel_count;
}

typedef void (*TriangleGenerator)(uint64_t *random_state, Vertex triangle[3]);

static void check_random_triangles(TriangleGenerator generate_triangle) {
    constexpr int TRIANGLE_COUNT = 80;
    uint64_t random_state = 1;
    int visible_triangle_count = 0;
    for (int i = 0; i < TRIANGLE_COUNT; i++) {
        Vertex triangle[3];
        generate_triangle(&random_state, triangle);
        visible_triangle_count += check_coverage_against_reference(triangle) > 0;
    }
    assert_true(visible_triangle_count > TRIANGLE_COUNT / 4);
}

static Vertex generate_nearby_vertex(uint64_t *random_state, double x, double y, double max_offset) {
    x += generate_uniform(random_state, -max_offset, max_offset);
    y += generate_uniform(random_state, -max_offset, max_offset);
    return unproject_vertex(x, y, generate_uniform(random_state, 0.5, 20));
}

static void generate_in_frame_triangle(uint64_t *random_state, Vertex triangle[3]) {
    const double x = generate_uniform(random_state, 0, WIDTH);
    const double y = generate_uniform(random_state, 0, HEIGHT);
    const double max_offset = exp2(generate_uniform(random_state, -1, 8));
    for (int k = 0; k < 3; k++)
        triangle[k] = generate_nearby_vertex(random_state, x, y, max_offset);
}

// Vertices on the sample grid cause many samples to be exactly on an edge.
static void generate_grid_aligned_triangle(uint64_t *random_state, Vertex triangle[3]) {
    const double offset = floor(generate_uniform(random_state, 0, 8)) / 8;
    for (int k = 0; k < 3; k++) {
        const double x = 56 + 4 * floor(generate_uniform(random_state, 0, 5));
        triangle[k] = unproject_vertex(
            x + offset, 56.5 + 4 * floor(generate_uniform(random_state, 0, 5)) + (offset - 0.5) * (k > 0), 1);
    }
}

static void generate_sliver_triangle(uint64_t *random_state, Vertex triangle[3]) {
    const double x = generate_uniform(random_state, 0, WIDTH);
    const double y = generate_uniform(random_state, 0, HEIGHT);
    const double angle = generate_uniform(random_state, 0, 7);
    const double length = exp2(generate_uniform(random_state, 5, 13.9));
    const double width = exp2(generate_uniform(random_state, -7, 0));
    triangle[0] = generate_nearby_vertex(random_state, x + length * cos(angle), y + length * sin(angle), 0);
    for (int k = 1; k < 3; k++)
        triangle[k] =
            generate_nearby_vertex(random_state, x - length * cos(angle), y - length * sin(angle), width);
}

// The edge from vertex 0 to vertex 1 crosses the frame.
static void generate_guard_band_triangle(uint64_t *random_state, Vertex triangle[3]) {
    const double max_offset = exp2(generate_uniform(random_state, 10, 22));
    const double x = generate_uniform(random_state, -max_offset, max_offset);
    const double y = generate_uniform(random_state, -max_offset, max_offset);
    triangle[0] = generate_nearby_vertex(random_state, x, y, 50);
    triangle[1] = generate_nearby_vertex(random_state, WIDTH - x, HEIGHT - y, 50);
    triangle[2] = generate_nearby_vertex(random_state, 0, 0, max_offset);
}

static void generate_near_clipped_triangle(uint64_t *random_state, Vertex triangle[3]) {
    for (int k = 0; k < 3; k++) {
        triangle[k] = unproject_vertex(0, 0, 0);
        triangle[k].position[0] = (float)generate_uniform(random_state, -1, 1);
        triangle[k].position[1] = (float)generate_uniform(random_state, -1, 1);
        triangle[k].position[2] =
            (float)generate_uniform(random_state, k == 1 ? -NEAR_DISTANCE : -3, k == 0 ? -NEAR_DISTANCE : 2);
    }
}

static void test_random_triangles_match_reference(void **) {
    const TriangleGenerator generators[] = {generate_in_frame_triangle, generate_grid_aligned_triangle,
                                            generate_sliver_triangle, generate_guard_band_triangle,
                                            generate_near_clipped_triangle};
    for (size_t i = 0; i < COUNT_OF(generators); i++)
        check_random_triangles(generators[i]);
}

static void test_distant_vertices_match_reference(void **) {
    for (int direction_index = 0; direction_index < 27; direction_index++) {
        const int axis_signs[3] = {direction_index % 3 - 1, direction_index / 3 % 3 - 1,
                                   direction_index / 9 - 1};
        for (int corner = 0; corner < 3 && direction_index != 13; corner++) {
            Vertex triangle[3] = {unproject_vertex(40, 30, 2), unproject_vertex(110, 45, 3),
                                  unproject_vertex(70, 80, 2.5)};
            for (int k = 0; k < 3; k++)
                triangle[corner].position[k] += (float)(axis_signs[k] * pow(1000, corner + 1));
            assert_true(check_coverage_against_reference(triangle) > 0);
        }
    }
}

constexpr int GRID_SIZE = 24;
constexpr int GRID_VERTEX_COUNT = 6 * GRID_SIZE * GRID_SIZE;

// Fills `vertices` with translucent triangles that tessellate the square from -1 to 1 in x and y.
static void generate_grid(uint64_t *random_state, double jitter, Vertex *vertices) {
    float corners[GRID_SIZE + 1][GRID_SIZE + 1][2];
    for (int i = 0; i < 2 * (GRID_SIZE + 1) * (GRID_SIZE + 1); i++) {
        const int grid_coordinates[2] = {i / 2 % (GRID_SIZE + 1), i / 2 / (GRID_SIZE + 1)};
        corners[grid_coordinates[1]][grid_coordinates[0]][i % 2] =
            (float)((grid_coordinates[i % 2] + generate_uniform(random_state, -jitter, jitter)) * 2 /
                        GRID_SIZE -
                    1);
    }
    const int corner_indices[6] = {0, 1, 2, 2, 1, 3};
    for (int i = 0; i < GRID_VERTEX_COUNT; i++) {
        const float *corner = corners[i / 6 / GRID_SIZE + corner_indices[i % 6] / 2]
                                     [i / 6 % GRID_SIZE + corner_indices[i % 6] % 2];
        vertices[i] = (Vertex){{corner[0], corner[1]}, .color = {1, 1, 1, 0.4F}};
    }
}

static void check_samples_are_covered_once(Vertex *vertices, const Affine *view_from_grid) {
    for (int i = 0; i < GRID_VERTEX_COUNT; i++)
        vector_store_floats(affine_transform_point(view_from_grid, vector_load_floats(vertices[i].position)),
                            vertices[i].position);
    for (DrawOptions options = {.vertices = vertices,
                                .vertex_count = GRID_VERTEX_COUNT,
                                .blend = TINCT_BLEND_ALPHA};
         select_next_variant(&options);) {
        const RenderedFrame *frame = render_primitives(options);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            assert_int_equal(frame->pixels[i / WIDTH][i % WIDTH][3], 102);
    }
}

static void test_shared_edges_cover_each_sample_once(void **) {
    static Vertex vertices[GRID_VERTEX_COUNT];
    uint64_t random_state = 2;
    // Axis-aligned and diagonal edges through pixel centers, at each multiple of 90 degrees.
    for (int degrees = 0; degrees < 360; degrees += 90) {
        generate_grid(&random_state, 0, vertices);
        const Affine view_from_grid = affine_compose(
            (Vector){0.5 / FOCAL_LENGTH, 0, -1},
            quaternion_create_from_euler_degrees((Vector){0, 0, degrees}), (Vector){1.5, 1.5, 1});
        check_samples_are_covered_once(vertices, &view_from_grid);
    }
    // The larger grids extend behind the eye and beyond the guard band.
    for (int i = 0; i < 24; i++) {
        generate_grid(&random_state, 0.2, vertices);
        const double grid_scale = 6 * exp2(i / 2.0);
        const Vector angles = {generate_uniform(&random_state, -20, 20),
                               generate_uniform(&random_state, -20, 20),
                               generate_uniform(&random_state, 0, 360)};
        const Affine view_from_grid =
            affine_compose((Vector){0, 0, -1}, quaternion_create_from_euler_degrees(angles),
                           (Vector){grid_scale, grid_scale, 1});
        check_samples_are_covered_once(vertices, &view_from_grid);
    }
}

static void test_sample_positions_match_standard_pattern(void **) {
    for (DrawOptions options = {.vertex_count = 3}; select_next_variant(&options);) {
        int sample_hit_count = 0;
        for (int i = 0; i < 64; i++) {
            const int row = i / 8;
            const double x = 70 + i % 8 / 8.0;
            const double y = 66 + row / 8.0;
            options.vertices =
                (const Vertex[]){unproject_vertex(x - 0.04, y - 0.02, 1),
                                 unproject_vertex(x + 0.04, y - 0.02, 1), unproject_vertex(x, y + 0.04, 1)};
            bool is_sample_position = false;
            for (int sample = 0; sample < options.sample_count; sample++)
                is_sample_position |= x == 70 + get_sample_x(options.sample_count, sample) &&
                                      y == 66 + get_sample_y(options.sample_count, sample);
            assert_int_equal(render_primitives(options)->pixels[66][70][3] > 0, is_sample_position);
            sample_hit_count += is_sample_position;
        }
        assert_int_equal(sample_hit_count, options.sample_count);
    }
}

static void test_front_faces_are_counterclockwise(void **) {
    const Vertex front_face[] = {unproject_vertex(10, 90, 1), unproject_vertex(140, 90, 1),
                                 unproject_vertex(75, 10, 1)};
    const Vertex back_face[] = {front_face[0], front_face[2], front_face[1]};
    for (int i = 0; i < 4; i++) {
        const DrawOptions options = {.vertices = i % 2 ? back_face : front_face,
                                     .vertex_count = 3,
                                     .sample_count = 1,
                                     .cull = i / 2 ? TINCT_CULL_FRONT : TINCT_CULL_BACK};
        assert_int_equal(render_primitives(options)->pixels[50][75][3], i % 2 == i / 2 ? 255 : 0);
    }
}

static double measure_covered_area(const RenderedFrame *frame) {
    double area = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            area += frame->pixels[y][x][3] / 255.0;
    return area;
}

static void test_point_and_line_size_is_independent_of_distance(void **) {
    const Vertex endpoints[] = {unproject_vertex(20.5, 20.5, 1), unproject_vertex(101.5, 79.5, 30)};
    for (DrawOptions options = {.vertices = endpoints, .vertex_count = 2}; select_next_variant(&options);) {
        options.primitive = PRIMITIVE_POINTS;
        assert_near(measure_covered_area(render_primitives(options)), 2 * 3 * 3, 1e-9);
        options.primitive = PRIMITIVE_LINES;
        assert_near(measure_covered_area(render_primitives(options)), 100 * 2, 3);
    }
}

static void test_non_finite_vertices_discard_triangle(void **) {
    const float non_finite_values[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < 9; i++) {
        const Vertex finite_triangle[] = {unproject_vertex(0, 0, 1), unproject_vertex(20, 0, 1),
                                          unproject_vertex(0, 20, 1)};
        Vertex vertices[] = {finite_triangle[0],          finite_triangle[1],
                             finite_triangle[2],          unproject_vertex(90, 90, 1),
                             unproject_vertex(50, 90, 1), unproject_vertex(90, 50, 1)};
        vertices[4].position[i % 3] = non_finite_values[i / 3];
        for (DrawOptions options = {.vertices = vertices, .vertex_count = 6}; select_next_variant(&options);)
            assert_near(measure_covered_area(render_primitives(options)), 200, 10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_triangles_match_reference),
        cmocka_unit_test(test_distant_vertices_match_reference),
        cmocka_unit_test(test_shared_edges_cover_each_sample_once),
        cmocka_unit_test(test_sample_positions_match_standard_pattern),
        cmocka_unit_test(test_front_faces_are_counterclockwise),
        cmocka_unit_test(test_point_and_line_size_is_independent_of_distance),
        cmocka_unit_test(test_non_finite_vertices_discard_triangle),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
