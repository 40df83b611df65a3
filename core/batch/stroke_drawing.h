// Antialiased lines, and numbers in a single-stroke font, drawn over an 8-bit image.
#pragma once

#include <stddef.h>
#include <stdint.h>

// In pixels from the top left corner of the image.
typedef struct ImagePoint {
    double x, y;
} ImagePoint;

typedef struct Canvas {
    uint8_t *pixels; // as in TinctTarget
    size_t stride;
    int width, height;
    uint8_t stroke_color[3];
    double stroke_width; // in pixels
} Canvas;

void canvas_draw_line(const Canvas *canvas, ImagePoint start, ImagePoint end);

// Centers `text` on `center`; if `is_vertical`, the text reads upward. `digit_height` is in pixels. The font
// has the characters of %g and of the length units, and any other character is a space.
void canvas_draw_text(const Canvas *canvas, const char *text, ImagePoint center, double digit_height,
                      bool is_vertical);
