#include "batch/dimensions.h"

#include "api/api.h"

#include <stdio.h>
#include <string.h>

// A fraction of the image's shorter side. All other lengths are multiples of the digit height.
constexpr double DIGIT_HEIGHT_FRACTION = 0.026;
constexpr double MIN_DIGIT_HEIGHT = 5;

constexpr double LINE_OFFSET = 1.6; // from the model
constexpr double TEXT_OFFSET = 2.7;
constexpr double EXTENSION_GAP = 0.4;
constexpr double ARROW_LENGTH = 0.8;
constexpr double ARROW_HALF_WIDTH = 0.2;

// A horizontal dimension is below the model, and a vertical dimension to its right.
typedef struct Dimension {
    bool is_vertical;
    double start, end;    // pixel coordinates along the dimension line
    double edge_position; // pixel coordinate of the bounding box edge, across the dimension line
    double length;        // in the model's units
} Dimension;

// One-pixel-wide lines are sharpest through pixel centers.
static ImagePoint get_dimension_point(const Dimension *dimension, double position, double offset) {
    const double normal_position = floor(dimension->edge_position + offset) + 0.5;
    return dimension->is_vertical ? (ImagePoint){normal_position, position}
                                  : (ImagePoint){position, normal_position};
}

// Draws an extension line at `position`, and an arrowhead whose tail is in `direction` (1 or -1).
static void draw_terminator(const Canvas *canvas, const Dimension *dimension, double position,
                            double direction, double digit_height) {
    position = floor(position) + 0.5;
    canvas_draw_line(canvas, get_dimension_point(dimension, position, EXTENSION_GAP * digit_height),
                     get_dimension_point(dimension, position, (LINE_OFFSET + EXTENSION_GAP) * digit_height));
    const ImagePoint tip = get_dimension_point(dimension, position, LINE_OFFSET * digit_height);
    for (int side = -1; side <= 1; side += 2) {
        ImagePoint tail = get_dimension_point(dimension, position + direction * ARROW_LENGTH * digit_height,
                                              LINE_OFFSET * digit_height);
        *(dimension->is_vertical ? &tail.x : &tail.y) += side * ARROW_HALF_WIDTH * digit_height;
        canvas_draw_line(canvas, tip, tail);
    }
}

static void draw_dimension(const Canvas *canvas, const Dimension *dimension, const char *units,
                           double digit_height) {
    const double direction = dimension->end - dimension->start > 2 * ARROW_LENGTH * digit_height ? 1 : -1;
    draw_terminator(canvas, dimension, dimension->start, direction, digit_height);
    draw_terminator(canvas, dimension, dimension->end, -direction, digit_height);
    canvas_draw_line(canvas, get_dimension_point(dimension, dimension->start, LINE_OFFSET * digit_height),
                     get_dimension_point(dimension, dimension->end, LINE_OFFSET * digit_height));
    char text[48];
    snprintf(text, sizeof text, "%.*g%s%s", dimension->length < 1000 ? 4 : 6, dimension->length,
             units ? " " : "", units ? units : "");
    canvas_draw_text(
        canvas, text,
        get_dimension_point(dimension, (dimension->start + dimension->end) / 2, TEXT_OFFSET * digit_height),
        digit_height, dimension->is_vertical);
}

// The stroke is light on an opaque, dark background, and otherwise dark.
static void set_stroke_style(Canvas *canvas, double digit_height) {
    const uint8_t *background = canvas->pixels;
    const bool is_background_dark =
        background[3] == UINT8_MAX && 2 * background[0] + 7 * background[1] + background[2] < 1280;
    memset(canvas->stroke_color, is_background_dark ? 0xf0 : 0x20, sizeof canvas->stroke_color);
    canvas->stroke_width = fmax(digit_height / 11, 1);
}

void draw_dimensions(Canvas canvas, const TinctCamera *camera, const Box *bounds, const char *units) {
    if (box_is_empty(bounds))
        return;
    const Affine view_from_world =
        affine_look_at(vector_load_doubles(camera->position), vector_load_doubles(camera->target),
                       vector_load_doubles(camera->up));
    const Box view_bounds = box_transform(&view_from_world, bounds);
    const double pixels_per_unit = canvas.height / camera->height;
    const ImagePoint top_left = {canvas.width / 2.0 + pixels_per_unit * view_bounds.min.x,
                                 canvas.height / 2.0 - pixels_per_unit * view_bounds.max.y};
    const ImagePoint bottom_right = {canvas.width / 2.0 + pixels_per_unit * view_bounds.max.x,
                                     canvas.height / 2.0 - pixels_per_unit * view_bounds.min.y};
    const Dimension dimensions[] = {
        {false, top_left.x, bottom_right.x, bottom_right.y, view_bounds.max.x - view_bounds.min.x},
        {true, top_left.y, bottom_right.y, bottom_right.x, view_bounds.max.y - view_bounds.min.y}};
    const double digit_height =
        fmax(DIGIT_HEIGHT_FRACTION * fmin(canvas.width, canvas.height), MIN_DIGIT_HEIGHT);
    set_stroke_style(&canvas, digit_height);
    for (int i = 0; i < 2; i++)
        if (dimensions[i].length > 1e-9 * camera->height) // the thickness of a flat model is rounding error
            draw_dimension(&canvas, &dimensions[i], units, digit_height);
}
