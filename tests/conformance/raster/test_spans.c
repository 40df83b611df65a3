// Scan conversion of many small triangles at once, compared with the reference rasterizer.
#include "fixture.h"
#include "reference.h"

#include <string.h>

constexpr int TRIANGLE_COUNT = 300;

typedef struct TriangleSoup {
    Vertex vertices[3 * TRIANGLE_COUNT];
    Polygon polygons[TRIANGLE_COUNT];
} TriangleSoup;

// The extents and `grid_spacing` are in pixels.
typedef struct SoupOptions {
    double min_extent, max_extent;
    double grid_spacing; // of the vertices
    bool has_slivers;
} SoupOptions;

// The extents include both limits of the span method, at which rounding errors are largest.
static constexpr SoupOptions SOUP_OPTIONS[] = {
    {0.2, 3, 1.0 / 256, false}, {1, 12, 1.0 / 8, false},     {2, 24, 0.5, false},
    {60, 66, 1.0 / 256, true},  {120, 130, 1.0 / 256, true}, {60, 130, 1.0 / 8, true},
};

// The distances are powers of two, so that unprojection is exact.
static double get_triangle_distance(int triangle_index) {
    return exp2(triangle_index % 5);
}

static void generate_triangle(uint64_t *random_state, const SoupOptions *options, double distance,
                              Vertex triangle[3]) {
    const double extent = generate_uniform(random_state, options->min_extent, options->max_extent);
    const double left = generate_uniform(random_state, -extent, WIDTH);
    const double top = generate_uniform(random_state, -extent, HEIGHT);
    const bool is_mirrored = generate_unit_random(random_state) < 0.5;
    for (int k = 0; k < 3; k++) {
        const double y_fraction = options->has_slivers
                                      ? (k == 0 ? 0 : generate_uniform(random_state, 0.97, 1))
                                      : generate_unit_random(random_state);
        const double x_fraction = options->has_slivers
                                      ? (k == 0 ? 0 : generate_uniform(random_state, 0.97, 1))
                                      : generate_unit_random(random_state);
        const double x = left + extent * (is_mirrored ? 1 - x_fraction : x_fraction);
        triangle[k] = set_vertex_color(
            unproject_vertex(
                round(x / options->grid_spacing) * options->grid_spacing,
                round((top + extent * y_fraction) / options->grid_spacing) * options->grid_spacing, distance),
            4.0 / 255, 0, 0, 1);
    }
}

static void generate_soup(TriangleSoup *soup, const SoupOptions *options) {
    uint64_t random_state = 5;
    for (int i = 0; i < TRIANGLE_COUNT; i++) {
        Vertex *triangle = &soup->vertices[3 * (size_t)i];
        generate_triangle(&random_state, options, get_triangle_distance(i), triangle);
        soup->polygons[i] = make_reference_polygon(triangle);
    }
}

typedef struct ReferenceFrame {
    int fragment_counts[HEIGHT][WIDTH]; // summed over the samples
    unsigned sample_masks[HEIGHT][WIDTH];
    float distances[HEIGHT][WIDTH];
} ReferenceFrame;

static bool is_pixel_near_polygon(const Polygon *polygon, int x, int y) {
    const int64_t center_x = (2 * x + 1 - WIDTH) * 128LL;
    const int64_t center_y = (2 * y + 1 - HEIGHT) * 128LL;
    return center_x + 128 >= MIN(MIN(polygon->x[0], polygon->x[1]), polygon->x[2]) &&
           center_x - 128 <= MAX(MAX(polygon->x[0], polygon->x[1]), polygon->x[2]) &&
           center_y + 128 >= MIN(MIN(polygon->y[0], polygon->y[1]), polygon->y[2]) &&
           center_y - 128 <= MAX(MAX(polygon->y[0], polygon->y[1]), polygon->y[2]);
}

static void render_reference_pixel(ReferenceFrame *frame, const TriangleSoup *soup, int sample_count, int x,
                                   int y) {
    frame->distances[y][x] = INFINITY;
    for (int i = 0; i < TRIANGLE_COUNT; i++) {
        if (!is_pixel_near_polygon(&soup->polygons[i], x, y))
            continue;
        const unsigned sample_mask = compute_reference_sample_mask(&soup->polygons[i], sample_count, x, y);
        frame->fragment_counts[y][x] += __builtin_popcount(sample_mask);
        frame->sample_masks[y][x] |= sample_mask;
        if (sample_mask)
            frame->distances[y][x] = fminf(frame->distances[y][x], (float)get_triangle_distance(i));
    }
}

static void check_pixel_value(const DrawOptions *options, const char *quantity_name, int pixel_index,
                              double actual_value, double expected_value) {
    if (actual_value != expected_value && !(fabs(actual_value / expected_value - 1) < 1e-5))
        fail_msg("%s of pixel (%d, %d) is %g, expected %g (isa=%d, sample_count=%d)", quantity_name,
                 pixel_index % WIDTH, pixel_index / WIDTH, actual_value, expected_value, options->isa,
                 options->sample_count);
}

static const uint8_t *get_pixel(const RenderedFrame *frame, int pixel_index) {
    return frame->pixels[pixel_index / WIDTH][pixel_index % WIDTH];
}

static void check_opaque_pass(DrawOptions options, const ReferenceFrame *reference_frame) {
    const RenderedFrame *frame = render_primitives(options);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int covered_sample_count =
            __builtin_popcount(reference_frame->sample_masks[i / WIDTH][i % WIDTH]);
        check_pixel_value(&options, "alpha", i, get_pixel(frame, i)[3],
                          floor(255.0 * covered_sample_count / options.sample_count + 0.5));
        check_pixel_value(&options, "depth", i, frame->depth[i / WIDTH][i % WIDTH],
                          reference_frame->distances[i / WIDTH][i % WIDTH]);
    }
}

// Without node IDs, the pass stores no triangle records.
static void check_depth_only_pass(DrawOptions options, const ReferenceFrame *reference_frame) {
    static float depth[HEIGHT][WIDTH];
    options.pass_kind = RASTER_PASS_DEPTH;
    TestDraw draw;
    test_draw_initialize(&draw, &options);
    const Framebuffer framebuffer = {.depth =
                                         attachment_wrap_memory(depth, PIXEL_FORMAT_R32F, WIDTH, HEIGHT, 0)};
    TinctError error;
    assert_ok(execute_test_pass(&options, (DrawList){&draw.item, 1}, framebuffer, &(RasterResult){}, &error),
              error);
    test_draw_release(&draw);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        check_pixel_value(&options, "depth", i, depth[i / WIDTH][i % WIDTH],
                          reference_frame->distances[i / WIDTH][i % WIDTH]);
}

// Each fragment adds 4 to the red channel of its sample.
static void check_additive_pass(DrawOptions options, const ReferenceFrame *reference_frame) {
    options.blend = TINCT_BLEND_ADD;
    options.has_black_background = true;
    const RenderedFrame *frame = render_primitives(options);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int expected_red =
            reference_frame->fragment_counts[i / WIDTH][i % WIDTH] * 4 / options.sample_count;
        check_pixel_value(&options, "red", i, get_pixel(frame, i)[0], expected_red);
    }
}

static void test_triangle_soups_match_reference(void **) {
    static TriangleSoup soup;
    static ReferenceFrame reference_frames[2];
    for (size_t i = 0; i < COUNT_OF(SOUP_OPTIONS); i++) {
        generate_soup(&soup, &SOUP_OPTIONS[i]);
        memset(reference_frames, 0, sizeof reference_frames);
        for (int k = 0; k < 2 * WIDTH * HEIGHT; k++)
            render_reference_pixel(&reference_frames[k % 2], &soup, k % 2 ? 4 : 1, k / 2 % WIDTH,
                                   k / 2 / WIDTH);
        for (DrawOptions options = {.vertices = soup.vertices, .vertex_count = COUNT_OF(soup.vertices)};
             select_next_variant(&options);) {
            const ReferenceFrame *reference_frame = &reference_frames[options.sample_count > 1];
            check_opaque_pass(options, reference_frame);
            check_depth_only_pass(options, reference_frame);
            check_additive_pass(options, reference_frame);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_triangle_soups_match_reference)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
