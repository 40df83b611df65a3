#include "model_view.h"

#include <tinct/tinct.h>

static Arena view_arena;

const ModelView *render_model(ViewOptions options) {
    const char *path = require_shared_model(format_string("gltf/%s", options.model_path));
    const char *overrides[16] = {format_string("render.width=%d", VIEW_SIZE),
                                 format_string("render.height=%d", VIEW_SIZE),
                                 "render.background=transparent"};
    size_t override_count = 3;
    if (options.camera_height > 0) {
        overrides[override_count++] = format_string(
            "camera.position=%s", options.camera_position ? options.camera_position : "0 0 500");
        overrides[override_count++] = "camera.target=0 0 0";
        overrides[override_count++] = "camera.projection=orthographic";
        overrides[override_count++] = format_string("camera.height=%g", options.camera_height);
    }
    for (size_t i = 0; i < COUNT_OF(options.overrides); i++)
        overrides[override_count++] = options.overrides[i];
    ModelView *view = arena_allocate(&view_arena, 1, sizeof *view);
    view->pixels_per_unit = VIEW_SIZE / (options.camera_height > 0 ? options.camera_height : 2);
    TinctError error;
    TinctEngine *engine = tinct_engine_create(nullptr, &error);
    TinctScene *scene =
        tinct_scene_load(engine, path, &(TinctLoadOptions){.overrides = overrides, .strict = true}, &error);
    assert_ok(scene, error);
    view->image = render_test_image(scene, options.time);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
    return view;
}

Region get_full_region(const ModelView *view) {
    return (Region){view, 0, 0, VIEW_SIZE / view->pixels_per_unit / 2};
}

static int get_region_side_length(Region region) {
    return MAX((int)lround(2 * region.half_size * region.view->pixels_per_unit), 1);
}

// `pixel_index` counts the region's pixels in row-major order.
static const uint8_t *get_region_pixel(Region region, int pixel_index) {
    const long column =
        lround(VIEW_SIZE / 2.0 + (region.x - region.half_size) * region.view->pixels_per_unit) +
        pixel_index % get_region_side_length(region);
    const long row = lround(VIEW_SIZE / 2.0 - (region.y + region.half_size) * region.view->pixels_per_unit) +
                     pixel_index / get_region_side_length(region);
    return get_pixel(region.view->image, (int)column, (int)row);
}

const uint8_t *get_view_pixel(const ModelView *view, double x, double y) {
    return get_region_pixel((Region){view, x, y, 0}, 0);
}

bool is_covered(const uint8_t *pixel) {
    return pixel[3] > 127;
}

static bool is_dominant_channel(const uint8_t *pixel, int channel) {
    return is_covered(pixel) && pixel[channel] > 60 + MAX(pixel[(channel + 1) % 3], pixel[(channel + 2) % 3]);
}

bool is_red(const uint8_t *pixel) {
    return is_dominant_channel(pixel, 0);
}

bool is_green(const uint8_t *pixel) {
    return is_dominant_channel(pixel, 1);
}

bool is_blue(const uint8_t *pixel) {
    return is_dominant_channel(pixel, 2);
}

bool is_dark(const uint8_t *pixel) {
    return is_covered(pixel) && pixel[0] + pixel[1] + pixel[2] < 120;
}

double measure_pixel_fraction(Region region, PixelPredicate predicate) {
    const int pixel_count = get_region_side_length(region) * get_region_side_length(region);
    double match_count = 0;
    for (int i = 0; i < pixel_count; i++)
        match_count += predicate(get_region_pixel(region, i));
    return match_count / pixel_count;
}

double measure_mean_difference(Region first_region, Region second_region) {
    const int pixel_count = get_region_side_length(first_region) * get_region_side_length(first_region);
    double difference_sum = 0;
    for (int i = 0; i < pixel_count; i++) {
        const uint8_t *first_pixel = get_region_pixel(first_region, i);
        const uint8_t *second_pixel = get_region_pixel(second_region, i);
        for (int channel = 0; channel < 4; channel++)
            difference_sum += abs(first_pixel[channel] - second_pixel[channel]);
    }
    return difference_sum / pixel_count / 4;
}

Box measure_covered_bounds(const ModelView *view) {
    return measure_matching_bounds(view, is_covered);
}

Box measure_matching_bounds(const ModelView *view, PixelPredicate predicate) {
    Box box = BOX_EMPTY;
    for (int row = 0; row < VIEW_SIZE; row++)
        for (int column = 0; column < VIEW_SIZE; column++)
            if (predicate(get_pixel(view->image, column, row)))
                box_add_point(&box, vector_scale((Vector){column + 0.5 - VIEW_SIZE / 2.0,
                                                          VIEW_SIZE / 2.0 - row - 0.5, 0},
                                                 1 / view->pixels_per_unit));
    return box;
}
