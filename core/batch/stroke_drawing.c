#include "batch/stroke_drawing.h"

#include <math.h>

// A glyph is polylines, separated by spaces. Each vertex is two digits: x from 0 to 4, and y upward from 0
// to 8.
constexpr int GLYPH_HEIGHT = 8;
constexpr int GLYPH_SPACING = 2;
constexpr int SPACE_WIDTH = 2;

static const char *const GLYPH_STROKES[128] = {
    ['0'] = "103041473818070110",
    ['1'] = "062820 0040",
    ['2'] = "0718384745010040",
    ['3'] = "07183847463515 354441301001",
    ['4'] = "30380242",
    ['5'] = "48080415354441301001",
    ['6'] = "473818070110304144351504",
    ['7'] = "084810",
    ['8'] = "15060718384746351504011030414435",
    ['9'] = "011030414738180704133344",
    ['.'] = "0000",
    ['+'] = "0444 2226",
    ['-'] = "0444",
    ['c'] = "4435150401103041",
    ['e'] = "034344351504011040",
    ['f'] = "10172838 0535",
    ['i'] = "0005 0707",
    ['m'] = "0005 0415242024354440",
    ['n'] = "0005 0415354440",
    ['t'] = "17112030 0535",
    ['u'] = "0501103041 4540",
};

static double compute_segment_distance(ImagePoint point, ImagePoint start, ImagePoint end) {
    const ImagePoint direction = {end.x - start.x, end.y - start.y};
    const ImagePoint offset = {point.x - start.x, point.y - start.y};
    const double squared_length = fmax(direction.x * direction.x + direction.y * direction.y, 1e-12);
    const double fraction =
        fmin(fmax((offset.x * direction.x + offset.y * direction.y) / squared_length, 0), 1);
    return hypot(offset.x - fraction * direction.x, offset.y - fraction * direction.y);
}

// The over operator for straight alpha.
static void blend_pixel(uint8_t pixel[4], const uint8_t color[3], double coverage) {
    const double destination_weight = (1 - coverage) * pixel[3] / UINT8_MAX;
    const double alpha = coverage + destination_weight;
    for (int i = 0; i < 3; i++)
        pixel[i] = (uint8_t)lround((coverage * color[i] + destination_weight * pixel[i]) / alpha);
    pixel[3] = (uint8_t)lround(alpha * UINT8_MAX);
}

static int clamp_coordinate(double coordinate, int image_extent) {
    return (int)fmin(fmax(coordinate, 0), image_extent);
}

void canvas_draw_line(const Canvas *canvas, ImagePoint start, ImagePoint end) {
    const double radius = (canvas->stroke_width + 1) / 2;
    const int first_x = clamp_coordinate(fmin(start.x, end.x) - radius, canvas->width);
    const int end_x = clamp_coordinate(fmax(start.x, end.x) + radius + 1, canvas->width);
    const int end_y = clamp_coordinate(fmax(start.y, end.y) + radius + 1, canvas->height);
    for (int y = clamp_coordinate(fmin(start.y, end.y) - radius, canvas->height); y < end_y; y++) {
        for (int x = first_x; x < end_x; x++) {
            const double coverage =
                radius - compute_segment_distance((ImagePoint){x + 0.5, y + 0.5}, start, end);
            if (coverage > 0)
                blend_pixel(canvas->pixels + (size_t)y * canvas->stride + 4 * (size_t)x, canvas->stroke_color,
                            fmin(coverage, 1));
        }
    }
}

static const char *get_glyph(char character) {
    const char *glyph = GLYPH_STROKES[character & 0x7f];
    return glyph ? glyph : "";
}

static int compute_glyph_advance(const char *glyph) {
    int width = *glyph ? 0 : SPACE_WIDTH;
    for (; *glyph; glyph += *glyph == ' ' ? 1 : 2)
        if (*glyph - '0' > width)
            width = *glyph - '0';
    return width + GLYPH_SPACING;
}

// Maps the font's grid to the image.
typedef struct TextTransform {
    ImagePoint center;
    ImagePoint origin; // of the current glyph, on the grid and relative to `center`
    double scale;
    bool is_vertical;
} TextTransform;

static ImagePoint transform_vertex(const TextTransform *transform, const char digits[2]) {
    const double x = (transform->origin.x + (digits[0] - '0')) * transform->scale;
    const double y = (transform->origin.y + (digits[1] - '0')) * transform->scale;
    const ImagePoint center = transform->center;
    return transform->is_vertical ? (ImagePoint){center.x - y, center.y - x}
                                  : (ImagePoint){center.x + x, center.y - y};
}

static void draw_glyph(const Canvas *canvas, const char *glyph, const TextTransform *transform) {
    for (; *glyph; glyph += *glyph == ' ' ? 1 : 2)
        if (*glyph != ' ' && glyph[2] && glyph[2] != ' ')
            canvas_draw_line(canvas, transform_vertex(transform, glyph),
                             transform_vertex(transform, glyph + 2));
}

void canvas_draw_text(const Canvas *canvas, const char *text, ImagePoint center, double digit_height,
                      bool is_vertical) {
    int width = -GLYPH_SPACING;
    for (const char *cursor = text; *cursor; cursor++)
        width += compute_glyph_advance(get_glyph(*cursor));
    TextTransform transform = {
        center, {-width / 2.0, -GLYPH_HEIGHT / 2.0}, digit_height / GLYPH_HEIGHT, is_vertical};
    for (; *text; text++) {
        draw_glyph(canvas, get_glyph(*text), &transform);
        transform.origin.x += compute_glyph_advance(get_glyph(*text));
    }
}
