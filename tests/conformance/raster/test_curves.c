// Compares the curve primitive and its roots with scalar references.
#include "fixture.h"

#include "geometry/curve_roots.h"

#include <string.h>

constexpr int CURVE_COUNT = 41;
constexpr int POINT_COUNT = 4;
constexpr int MAX_BAND_COUNT = 3;

// A polyline parallel to the image plane, so that the order of the curves is unambiguous.
typedef struct TestCurve {
    double x[POINT_COUNT], y[POINT_COUNT], radii[POINT_COUNT]; // in pixels
    double distance, color[4];
} TestCurve;

// A rectangle that spans the height of the frame.
typedef struct Band {
    double left, right, distance, color[4];
} Band;

typedef struct CurveScene {
    TestCurve curves[CURVE_COUNT];
    const Band *bands;
    int band_count;
    TestDraw draws[1 + MAX_BAND_COUNT];
    DrawItem items[1 + MAX_BAND_COUNT];
    ItemUniforms uniforms;
    Arena arena;
} CurveScene;

static const Band BANDS[] = {{20.3, 70.6, 3, {0.2, 0.9, 0.4, 1}},
                             {50.45, 110.7, 2.2, {0.9, 0.3, 0.1, 0.4}},
                             {90.2, 130.5, 3.6, {0.1, 0.2, 1, 0.7}}};

static TestCurve generate_curve(uint64_t *random_state, int curve_index) {
    TestCurve curve = {.distance = 1.51 + 0.07 * (curve_index * 17 % CURVE_COUNT)};
    double angle = generate_uniform(random_state, 0, 2 * M_PI);
    const double segment_length = generate_uniform(random_state, 8, 40);
    const double radius = generate_uniform(random_state, 0.1, 3);
    for (int k = 0; k < POINT_COUNT; k++) {
        curve.x[k] =
            k ? curve.x[k - 1] + segment_length * cos(angle) : generate_uniform(random_state, 0, WIDTH);
        curve.y[k] =
            k ? curve.y[k - 1] + segment_length * sin(angle) : generate_uniform(random_state, 0, HEIGHT);
        curve.radii[k] = radius * (1 - 0.02 * segment_length * k / POINT_COUNT);
        curve.color[k] = generate_uniform(random_state, k == 3 ? 0.6 : 0, 1);
        angle += generate_uniform(random_state, -0.3, 0.3);
    }
    return curve;
}

// All curves fit one batch, so an element's index equals the index of its curve.
static void emit_test_curves(const void *state, TinctBatch *batch) {
    const int point_index = batch->layer_index;
    for (int i = 0; i < batch->count; i++) {
        const TestCurve *curve = (const TestCurve *)state + i % CURVE_COUNT;
        const Vertex point = unproject_vertex(curve->x[point_index], curve->y[point_index], curve->distance);
        for (int row = 0; row < 4; row++) {
            batch->curve_point[row][i] =
                row < 3 ? point.position[row]
                        : (float)(curve->radii[point_index] * curve->distance / FOCAL_LENGTH);
            batch->result[row][i] = (float)curve->color[row];
        }
    }
}

static void initialize_band(TestDraw *draw, const Band *band) {
    Vertex vertices[6];
    for (int k = 0; k < 6; k++)
        vertices[k] = set_vertex_color(unproject_vertex(0x16 >> k & 1 ? band->right : band->left,
                                                        0x34 >> k & 1 ? HEIGHT + 1 : -1, band->distance),
                                       band->color[0], band->color[1], band->color[2], band->color[3]);
    test_draw_initialize(draw,
                         &(DrawOptions){vertices, 6, .blend = band->color[3] < 1 ? TINCT_BLEND_ALPHA : 0});
    draw->item.node_id = 2;
}

// The triangle that has the roots is behind the camera.
static void initialize_scene(CurveScene *scene, int band_count) {
    static const Vertex triangle[] = {
        {.position = {0, 0, 1}}, {.position = {1, 0, 1}}, {.position = {0, 1, 1}}};
    *scene = (CurveScene){.bands = BANDS, .band_count = band_count};
    uint64_t random_state = 5;
    for (int i = 0; i < CURVE_COUNT; i++)
        scene->curves[i] = generate_curve(&random_state, i);
    TestDraw *draw = &scene->draws[0];
    test_draw_initialize(draw, &(DrawOptions){.vertices = triangle, .vertex_count = 3});
    scene->uniforms.curve_roots =
        curve_roots_sample(&draw->mesh, draw->item.submesh, 0.5, CURVE_COUNT, &scene->arena);
    draw->item.uniforms = &scene->uniforms;
    draw->plugin.emit_curves = emit_test_curves;
    draw->program.state = scene->curves;
    draw->plan.reach = 20;
    draw->plan.curve_density = 1;
    draw->plan.curve_point_count = POINT_COUNT;
    for (int i = 0; i < band_count; i++)
        initialize_band(&scene->draws[1 + i], &BANDS[i]);
}

static const RenderedFrame *render_scene(CurveScene *scene, const DrawOptions *options) {
    for (int i = 0; i <= scene->band_count; i++)
        scene->items[i] = scene->draws[i].item;
    return render_draw_list(options, (DrawList){scene->items, (size_t)scene->band_count + 1});
}

static void release_scene(CurveScene *scene) {
    for (int i = 0; i <= scene->band_count; i++)
        test_draw_release(&scene->draws[i]);
    arena_free(&scene->arena);
}

// ---- The reference ----

// The overlap of a one-pixel box filter at (`x`, `y`) with the cross section of `curve`, at the nearest
// point of the polyline.
static double compute_curve_coverage(const TestCurve *curve, double x, double y) {
    double min_distance = INFINITY;
    double radius = 0;
    for (int k = 0; k + 1 < POINT_COUNT; k++) {
        const double dx = curve->x[k + 1] - curve->x[k];
        const double dy = curve->y[k + 1] - curve->y[k];
        const double segment_fraction =
            fmin(fmax(((x - curve->x[k]) * dx + (y - curve->y[k]) * dy) / (dx * dx + dy * dy), 0), 1);
        const double distance =
            hypot(x - curve->x[k] - segment_fraction * dx, y - curve->y[k] - segment_fraction * dy);
        if (distance < min_distance)
            radius = curve->radii[k] + segment_fraction * (curve->radii[k + 1] - curve->radii[k]);
        min_distance = fmin(min_distance, distance);
    }
    return fmax(fmin(min_distance + 0.5, radius) - fmax(min_distance - 0.5, -radius), 0);
}

typedef struct Fragment {
    double distance, alpha;
    const double *color;
    uint32_t node_id;
} Fragment;

static int compare_front_to_back(const void *left_fragment, const void *right_fragment) {
    return ((const Fragment *)left_fragment)->distance < ((const Fragment *)right_fragment)->distance ? -1
                                                                                                      : 1;
}

typedef struct ReferenceSample {
    double color[3];
    Fragment visible_fragment;
    bool is_ambiguous; // a transmittance is close to one half
} ReferenceSample;

static ReferenceSample composite_sample(const CurveScene *scene, int x, int y, double sample_x) {
    Fragment fragments[CURVE_COUNT + MAX_BAND_COUNT];
    size_t fragment_count = 0;
    for (const TestCurve *curve = scene->curves; curve < scene->curves + CURVE_COUNT; curve++) {
        fragments[fragment_count] =
            (Fragment){curve->distance, curve->color[3] * compute_curve_coverage(curve, x + 0.5, y + 0.5),
                       curve->color, 1};
        fragment_count += fragments[fragment_count].alpha > 0;
    }
    for (const Band *band = scene->bands; band < scene->bands + scene->band_count; band++)
        if (x + sample_x > band->left && x + sample_x < band->right)
            fragments[fragment_count++] = (Fragment){band->distance, band->color[3], band->color, 2};
    qsort(fragments, fragment_count, sizeof *fragments, compare_front_to_back);
    ReferenceSample sample = {.visible_fragment.distance = INFINITY};
    double transmittance = 1;
    for (size_t i = 0; i < fragment_count; i++) {
        for (int channel = 0; channel < 3; channel++)
            sample.color[channel] += transmittance * fragments[i].alpha * fragments[i].color[channel];
        if (transmittance > 0.5 && transmittance * (1 - fragments[i].alpha) <= 0.5)
            sample.visible_fragment = fragments[i];
        transmittance *= 1 - fragments[i].alpha;
        sample.is_ambiguous |= fabs(transmittance - 0.5) < 0.02;
    }
    return sample;
}

// ---- Curves ----

static void assert_pixel_matches_reference(const CurveScene *scene, const uint8_t *pixel, int sample_count,
                                           int x, int y) {
    double channel_sums[3] = {};
    for (int sample = 0; sample < sample_count; sample++) {
        const ReferenceSample expected_sample =
            composite_sample(scene, x, y, get_sample_x(sample_count, sample));
        for (int channel = 0; channel < 3; channel++)
            channel_sums[channel] += expected_sample.color[channel];
    }
    for (int channel = 0; channel < 3; channel++)
        assert_near(pixel[channel], 255 * channel_sums[channel] / sample_count, 2);
}

static void test_curves_composite_in_depth_order_with_surfaces(void **) {
    static CurveScene scene;
    initialize_scene(&scene, MAX_BAND_COUNT);
    for (DrawOptions options = {.has_black_background = true}; select_next_variant(&options);) {
        const RenderedFrame *frame = render_scene(&scene, &options);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                assert_pixel_matches_reference(&scene, frame->pixels[y][x], options.sample_count, x, y);
    }
    release_scene(&scene);
}

static void test_curves_write_depth_and_node_id_at_half_transmittance(void **) {
    static CurveScene scene;
    initialize_scene(&scene, 1);
    for (RasterPassKind pass_kind = RASTER_PASS_COLOR; pass_kind <= RASTER_PASS_SHADOW; pass_kind++) {
        const RenderedFrame *frame =
            render_scene(&scene, &(DrawOptions){.pass_kind = pass_kind, .sample_count = 1});
        int curve_pixel_count = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            const ReferenceSample expected_sample = composite_sample(&scene, i % WIDTH, i / WIDTH, 0.5);
            if (expected_sample.is_ambiguous)
                continue;
            assert_int_equal(frame->node_ids[i / WIDTH][i % WIDTH], expected_sample.visible_fragment.node_id);
            assert_near(1 / frame->depth[i / WIDTH][i % WIDTH], 1 / expected_sample.visible_fragment.distance,
                        1e-5);
            curve_pixel_count += expected_sample.visible_fragment.node_id == 1;
        }
        assert_true(curve_pixel_count > 1000);
    }
    release_scene(&scene);
}

static void test_curves_with_invalid_points_are_not_drawn(void **) {
    static CurveScene scene;
    initialize_scene(&scene, 0);
    assert_true(render_scene(&scene, &(DrawOptions){.sample_count = 4})->has_visible_fragments);
    static const double invalid_distances[] = {NAN, INFINITY, -1, 0, NEAR_DISTANCE / 2};
    for (size_t i = 0; i < CURVE_COUNT; i++)
        scene.curves[i].distance = invalid_distances[i % COUNT_OF(invalid_distances)];
    assert_false(render_scene(&scene, &(DrawOptions){.sample_count = 4})->has_visible_fragments);
    release_scene(&scene);
}

// ---- Roots ----

static float recorded_rotation[3][3];

static void record_root_rotation(const void *, TinctBatch *batch) {
    for (int k = 0; k < 9; k++)
        recorded_rotation[k / 3][k % 3] = batch->root_rotation[k / 3][k % 3][7];
}

static void test_root_rotation_matches_deformation(void **) {
    static CurveScene scene;
    initialize_scene(&scene, 0);
    // The pose maps the axes x, y and z to y, z and x.
    static const float positions[9 + SIMD_PADDING] = {1, 0, 0, 1, 1, 0, 1, 0, 1};
    static const float normals[9 + SIMD_PADDING] = {1, 0, 0, 1, 0, 0, 1, 0, 0};
    TestDraw *draw = &scene.draws[0];
    for (int k = 0; k < 3; k++)
        draw->mesh.normals[3 * k + 2] = 1;
    draw->streams = (VertexStreams){.positions = positions, .normals = normals};
    draw->item.is_deformed = true;
    draw->plugin.shade_roots = record_root_rotation;
    draw->plan.curve_varying_count = 1;
    render_scene(&scene, &(DrawOptions){.sample_count = 1});
    for (int k = 0; k < 9; k++)
        assert_near(recorded_rotation[k / 3][k % 3], k / 3 == (k % 3 + 1) % 3, 1e-3);
    release_scene(&scene);
}

// The unit square as three triangles of unequal area. Independent samples would have a standard deviation of
// the square root of the expected count.
static void test_every_nth_root_is_stratified_by_area(void **) {
    static const float corners[9][2] = {{0, 0}, {1, 0}, {0.1F, 1}, {0, 0},   {0.1F, 1},
                                        {0, 1}, {1, 0}, {1, 1},    {0.1F, 1}};
    Vertex vertices[9] = {};
    for (int k = 0; k < 9; k++)
        memcpy(vertices[k].position, corners[k], sizeof corners[k]);
    TestDraw draw;
    Arena arena = {};
    test_draw_initialize(&draw, &(DrawOptions){.vertices = vertices, .vertex_count = 9});
    const double area = curve_roots_measure_area(&draw.mesh, draw.item.submesh);
    const CurveRoots *roots = curve_roots_sample(&draw.mesh, draw.item.submesh, area, 160'000, &arena);
    assert_near(area, 1, 1e-6);
    assert_int_equal(roots->count, 160'000);
    assert_near(roots->spacing, 1.0 / 400, 1e-8);
    for (uint32_t stride = 1; stride <= 4; stride *= 2) {
        int cell_counts[25] = {};
        for (uint32_t i = 0; i < roots->count; i += stride) {
            const CurveRoot *root = &roots->items[i];
            const double u = (double)(root->weights & UINT16_MAX) / ROOT_WEIGHT_SCALE;
            const double v = (double)(root->weights >> 16) / ROOT_WEIGHT_SCALE;
            int cell_index = 0;
            for (int axis = 0; axis < 2; axis++)
                cell_index =
                    5 * cell_index + (int)(4.99999 * ((1 - u - v) * corners[root->vertices[0]][axis] +
                                                      u * corners[root->vertices[1]][axis] +
                                                      v * corners[root->vertices[2]][axis]));
            cell_counts[cell_index]++;
        }
        for (size_t cell_index = 0; cell_index < COUNT_OF(cell_counts); cell_index++)
            assert_near(cell_counts[cell_index], 6400.0 / stride, 0.6 * sqrt(6400.0 / stride));
    }
    arena_free(&arena);
    test_draw_release(&draw);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_curves_composite_in_depth_order_with_surfaces),
        cmocka_unit_test(test_curves_write_depth_and_node_id_at_half_transmittance),
        cmocka_unit_test(test_curves_with_invalid_points_are_not_drawn),
        cmocka_unit_test(test_root_rotation_matches_deformation),
        cmocka_unit_test(test_every_nth_root_is_stratified_by_area),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
