// The depth test and order-independent transparency, compared with a ray cast.
#include "fixture.h"

constexpr size_t MAX_TRIANGLE_COUNT = 48;

// Triangles of one color each. The opaque triangles have alpha 1, and precede the translucent triangles.
typedef struct TriangleScene {
    Vertex vertices[MAX_TRIANGLE_COUNT][3];
    size_t triangle_count, opaque_triangle_count;
} TriangleScene;

typedef struct RayHit {
    double distance;
    const float *color;
} RayHit;

typedef struct ReferencePixel {
    double red_value;
    double distance;   // the minimum distance at which a sample's transmittance is <= 0.5
    bool is_ambiguous; // rounding could change the coverage or the order at a sample
} ReferencePixel;

static int compare_hit_distances(const void *first_hit, const void *second_hit) {
    const double distance_difference =
        ((const RayHit *)first_hit)->distance - ((const RayHit *)second_hit)->distance;
    return (distance_difference > 0) - (distance_difference < 0);
}

static void add_reference_sample(const TriangleScene *scene, double x, double y, ReferencePixel *pixel) {
    RayHit hits[MAX_TRIANGLE_COUNT];
    size_t hit_count = 0;
    for (size_t i = 0; i < scene->triangle_count; i++) {
        double weights[3];
        hits[hit_count] = (RayHit){cast_ray(scene->vertices[i], x, y, weights), scene->vertices[i][0].color};
        const double min_weight = fmin(fmin(weights[0], weights[1]), weights[2]);
        pixel->is_ambiguous |= fabs(min_weight) < 2e-4;
        hit_count += min_weight > 0;
    }
    qsort(hits, hit_count, sizeof *hits, compare_hit_distances);
    double transmittance = 1;
    for (size_t i = 0; i < hit_count; i++) {
        pixel->is_ambiguous |= i > 0 && hits[i].distance - hits[i - 1].distance < 2e-4;
        pixel->red_value += transmittance * hits[i].color[3] * hits[i].color[0];
        transmittance *= 1 - hits[i].color[3];
        if (transmittance <= 0.5)
            pixel->distance = fmin(pixel->distance, hits[i].distance);
    }
}

// The returned pixels are valid until the next call.
static const ReferencePixel *compute_reference_frame(const TriangleScene *scene, int sample_count) {
    static ReferencePixel pixels[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int y = i / WIDTH;
        pixels[i] = (ReferencePixel){.distance = INFINITY};
        for (int sample = 0; sample < sample_count; sample++)
            add_reference_sample(scene, i % WIDTH + get_sample_x(sample_count, sample),
                                 y + get_sample_y(sample_count, sample), &pixels[i]);
        pixels[i].red_value /= sample_count;
    }
    return pixels;
}

static void check_frame_against_reference(const ReferencePixel *expected_pixels, const RenderedFrame *frame,
                                          bool has_depth) {
    int checked_pixel_count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int y = i / WIDTH;
        if (expected_pixels[i].is_ambiguous)
            continue;
        assert_near(frame->pixels[y][i % WIDTH][0], 255 * expected_pixels[i].red_value, 0.51);
        if (has_depth)
            assert_near(1 / frame->depth[y][i % WIDTH], 1 / expected_pixels[i].distance, 1e-4);
        checked_pixel_count++;
    }
    assert_true(checked_pixel_count > WIDTH * HEIGHT * 9 / 10);
}

// Without a depth output, the rasterizer may composite all samples of a pixel at once.
static const RenderedFrame *render_color_only(const DrawOptions *options, DrawList draw_list) {
    static RenderedFrame frame;
    const Framebuffer framebuffer = {
        .color = attachment_wrap_memory(frame.pixels, PIXEL_FORMAT_RGBA8, WIDTH, HEIGHT, 0),
        .depth = {.width = WIDTH, .height = HEIGHT}};
    TinctError error;
    assert_ok(execute_test_pass(options, draw_list, framebuffer, &(RasterResult){}, &error), error);
    return &frame;
}

static void check_scene_against_reference(const TriangleScene *scene) {
    static TestDraw draws[MAX_TRIANGLE_COUNT];
    DrawItem items[MAX_TRIANGLE_COUNT];
    for (size_t i = 0; i < scene->triangle_count; i++) {
        const TinctBlend blend = i < scene->opaque_triangle_count ? TINCT_BLEND_OPAQUE : TINCT_BLEND_ALPHA;
        test_draw_initialize(&draws[i], &(DrawOptions){scene->vertices[i], 3, .blend = blend});
        items[i] = draws[i].item;
    }
    const DrawList draw_list = {items, scene->triangle_count};
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        const ReferencePixel *expected_pixels = compute_reference_frame(scene, sample_count);
        for (DrawOptions options = {.has_black_background = true}; select_next_variant(&options);) {
            if (options.sample_count != sample_count)
                continue;
            check_frame_against_reference(expected_pixels, render_draw_list(&options, draw_list), true);
            check_frame_against_reference(expected_pixels, render_color_only(&options, draw_list), false);
        }
    }
    for (size_t i = 0; i < scene->triangle_count; i++)
        test_draw_release(&draws[i]);
}

// Adds to `scene` a triangle with a random red value, whose corners are `radius` pixels from the frame's
// center.
static void add_triangle(TriangleScene *scene, uint64_t *random_state, double radius, double min_distance,
                         double max_distance, double alpha) {
    const double red_value = generate_unit_random(random_state);
    for (int k = 0; k < 3; k++) {
        const double angle = k * 2.1 + generate_unit_random(random_state);
        const Vertex corner = unproject_vertex(75 + radius * cos(angle), 50 + radius * sin(angle),
                                               generate_uniform(random_state, min_distance, max_distance));
        scene->vertices[scene->triangle_count][k] = set_vertex_color(corner, red_value, 0, 0, alpha);
    }
    scene->triangle_count++;
    scene->opaque_triangle_count += alpha == 1;
}

static void check_intersecting_triangles(uint64_t random_state, double radius, double alpha) {
    TriangleScene scene = {};
    for (int i = 0; i < 6; i++)
        add_triangle(&scene, &random_state, radius, 2, 4, alpha);
    check_scene_against_reference(&scene);
}

static void test_depth_test_runs_per_sample(void **) {
    check_intersecting_triangles(4, 80, 1);
    check_intersecting_triangles(5, 80, 1);
}

static void test_intersecting_translucent_triangles_sort_per_sample(void **) {
    check_intersecting_triangles(6, 80, 0.5);
    check_intersecting_triangles(7, 80, 0.3);
}

static void test_intersecting_triangles_that_cover_tiles_sort_per_sample(void **) {
    check_intersecting_triangles(8, 150, 0.3);
    check_intersecting_triangles(9, 400, 0.3);
}

// The large triangles are in front of, among and behind the small triangles. The triangle at distance 7
// intersects the opaque triangle, and the triangle at distance 1 is clipped by the guard band.
static void test_triangles_that_cover_tiles_interleave_with_small_triangles(void **) {
    for (uint64_t seed = 1; seed <= 2; seed++) {
        uint64_t random_state = seed;
        TriangleScene scene = {};
        add_triangle(&scene, &random_state, 40, 6, 8, 1);
        static const double distances[] = {5, 1, 7, 3, 9, 1.5};
        for (size_t i = 0; i < COUNT_OF(distances); i++)
            add_triangle(&scene, &random_state, i == 1 ? 40000 : 300, distances[i], distances[i] + 0.2, 0.2);
        for (int i = 0; i < 2; i++)
            add_triangle(&scene, &random_state, 50, 2, 4, 0.4);
        check_scene_against_reference(&scene);
    }
}

// The triangle count exceeds the capacity of a band's list of covering triangles.
static void test_many_triangles_that_cover_tiles_are_sorted(void **) {
    uint64_t random_state = 10;
    TriangleScene scene = {};
    for (int i = 0; i < 37; i++)
        add_triangle(&scene, &random_state, 400, 2 + i * 10 % 37, 2.5 + i * 10 % 37, 0.05);
    check_scene_against_reference(&scene);
}

// The stack is deep enough to split a tile into bands, and the random slopes make its fragment order
// unsorted.
static void test_deep_translucent_stack_is_sorted(void **) {
    constexpr int LAYER_COUNT = 800;
    static Vertex vertices[3 * LAYER_COUNT];
    const double alpha = 0.004;
    double expected_red = 0;
    uint64_t random_state = 8;
    for (size_t layer_index = 0; layer_index < LAYER_COUNT; layer_index++) {
        const double distance = 2 + (double)layer_index;
        const double red_value = layer_index % 200 < 100;
        const double inverse_distance_offset = generate_uniform(&random_state, 0, 1e-3);
        // 1 / distance is linear in screen space, so the vertical center line is at `distance`.
        vertices[3 * layer_index] =
            set_vertex_color(unproject_vertex(70.5, 20.5, distance), red_value, 0, 0, alpha);
        vertices[3 * layer_index + 1] =
            set_vertex_color(unproject_vertex(50.5, 60.5, 1 / (1 / distance + inverse_distance_offset)),
                             red_value, 0, 0, alpha);
        vertices[3 * layer_index + 2] =
            set_vertex_color(unproject_vertex(90.5, 60.5, 1 / (1 / distance - inverse_distance_offset)),
                             red_value, 0, 0, alpha);
        expected_red += red_value * alpha * pow(1 - alpha, (double)layer_index);
    }
    DrawOptions options = {.vertices = vertices,
                           .vertex_count = COUNT_OF(vertices),
                           .blend = TINCT_BLEND_SOFT,
                           .has_black_background = true};
    while (select_next_variant(&options)) {
        const RenderedFrame *frame = render_primitives(options);
        for (int y = 22; y < 60; y++)
            assert_near(frame->pixels[y][70][0], 255 * expected_red, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_depth_test_runs_per_sample),
        cmocka_unit_test(test_intersecting_translucent_triangles_sort_per_sample),
        cmocka_unit_test(test_intersecting_triangles_that_cover_tiles_sort_per_sample),
        cmocka_unit_test(test_triangles_that_cover_tiles_interleave_with_small_triangles),
        cmocka_unit_test(test_many_triangles_that_cover_tiles_are_sorted),
        cmocka_unit_test(test_deep_translucent_stack_is_sorted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
