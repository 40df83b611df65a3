// Renders the Khronos sample models, and measures the images in model coordinates.
#pragma once

#include "support/test_image.h"

#include "base/math.h"
#include "base/memory.h"

constexpr int VIEW_SIZE = 600;

typedef struct ViewOptions {
    const char *model_path; // relative to the directory of the glTF samples
    // Height of an orthographic camera that targets the origin; 0 selects the default camera.
    double camera_height;
    const char *camera_position; // nullptr: on the +z axis
    const char *overrides[4];
    double time;
} ViewOptions;

// A rendered model on a transparent background. The view is valid until the process exits.
typedef struct ModelView {
    double pixels_per_unit;
    TestImage image;
} ModelView;

// A warning fails the test.
const ModelView *render_model(ViewOptions options);
#define RENDER_MODEL(...) render_model((ViewOptions){.model_path = __VA_ARGS__})
// The path of the GLB file, or of the glTF file, of the sample model `name`.
#define GLB_PATH(name) name "/glTF-Binary/" name ".glb"
#define GLTF_PATH(name) name "/glTF/" name ".gltf"

// A square region of the view.
typedef struct Region {
    const ModelView *view;
    double x, y, half_size;
} Region;

Region get_full_region(const ModelView *view);
const uint8_t *get_view_pixel(const ModelView *view, double x, double y);

typedef bool (*PixelPredicate)(const uint8_t *pixel);
bool is_covered(const uint8_t *pixel);
bool is_red(const uint8_t *pixel);
bool is_green(const uint8_t *pixel);
bool is_blue(const uint8_t *pixel);
bool is_dark(const uint8_t *pixel);

// The fraction of the pixels in `region` that satisfy `predicate`.
double measure_pixel_fraction(Region region, PixelPredicate predicate);
// The mean absolute difference of `first_region` and `second_region`, which have equal size, in 8-bit levels.
double measure_mean_difference(Region first_region, Region second_region);
// The bounding box of the covered pixels of `view`, in model units.
Box measure_covered_bounds(const ModelView *view);
// The bounding box of the pixels of `view` that satisfy `predicate`, in model units.
Box measure_matching_bounds(const ModelView *view, PixelPredicate predicate);
