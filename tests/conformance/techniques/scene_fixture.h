// INI fragments and rendering helpers for the technique tests, and the mapping from world to pixel
// coordinates.
#pragma once

#include "base/math.h"
#include "base/memory.h"
#include "support/test_image.h"

// The front view: 128 by 128 pixels, one sample, sRGB arithmetic, a black background, and an orthographic
// camera at z = 10 whose view volume spans x and y from -2 to 2.
enum { FRONT_SIZE = 128, PIXELS_PER_UNIT = 32, CAMERA_Z = 10 };
#define FRONT_RENDER \
    "[render]\nwidth = 128\nheight = 128\nsamples = 1\ncolorspace = display\nbackground = #000000\n"
#define FRONT_CAMERA "[camera]\nprojection = orthographic\nheight = 4\nposition = 0 0 10\ntarget = 0 0 0\n"
#define FRONT_VIEW FRONT_RENDER FRONT_CAMERA

// The shaded color equals the base color.
#define AMBIENT_LIGHT "[environment]\nambient = 1\n[light off]\nintensity = 0\n"
// The shaded color is the base color times the normal's z.
#define HEAD_LIGHT "[environment]\nambient = 0\n[light head]\ndirection = 0 0 -1\n"

// The square from -1 to 1 that faces the camera, and the unit sphere, both with the material `m`.
#define SQUARE "[node square]\nmesh = plane\nrotation = 90 0 0\nmaterial = m\n"
#define SPHERE "[node ball]\nmesh = sphere\ndivisions = 96\nmaterial = m\n"

// A list of overrides in the syntax of --set.
#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, nullptr})

// `overrides` may be nullptr. Warnings fail the test.
TestImage render_file(const char *path, const char *const *overrides, double time);
TestImage render_ini_at_time(const char *ini, const char *const *overrides, double time);
TestImage render_ini(const char *ini, const char *const *overrides);
// Returns the error message of the scene `ini`, which must fail to load or render.
const char *get_render_error(const char *ini);

// The world coordinate of the center of `column` or `row` in the front view.
double convert_column_to_x(int column);
double convert_row_to_y(int row);
// The index of the front view's pixel that contains the world point (`x`, `y`).
int get_pixel_index(double x, double y);

// Writes the `width` by `height` texels of `rgb`, top row first, as the uncompressed TGA file `name` in the
// temporary directory, which also contains the scene files.
void write_temporary_texture(const char *name, int width, int height, const uint8_t *rgb);
