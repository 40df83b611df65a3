// Resolves the settings `point_size` and `line_width`, which are 0 for "fit", to the sizes of a raster pass.
#pragma once

#include "raster/pass.h"
#include "scene/scene.h"

// Fitted sizes are in pixels up to this image size, and grow in proportion beyond it.
constexpr double FITTED_LINE_WIDTH = 1.5;
constexpr double LINE_REFERENCE_IMAGE_SIZE = 720;
constexpr double MAX_FITTED_POINT_SIZE = 3;
constexpr double POINT_REFERENCE_IMAGE_SIZE = 256;
constexpr double MIN_FITTED_POINT_SIZE = 1.5;

// `pixel_scale` is the size of the pass relative to the image.
static inline PrimitiveSizes compute_primitive_sizes(const RenderSettings *settings, double pixel_scale) {
    const double min_image_dimension = MIN(settings->width, settings->height);
    const double max_fitted_point_size =
        MAX_FITTED_POINT_SIZE * fmax(min_image_dimension / POINT_REFERENCE_IMAGE_SIZE, 1);
    const double fitted_line_width =
        FITTED_LINE_WIDTH * fmax(min_image_dimension / LINE_REFERENCE_IMAGE_SIZE, 1);
    const bool is_point_size_fitted = settings->point_size == 0;
    return (PrimitiveSizes){
        .min_point_size = pixel_scale * (is_point_size_fitted ? MIN_FITTED_POINT_SIZE : settings->point_size),
        .max_point_size = pixel_scale * (is_point_size_fitted ? max_fitted_point_size : settings->point_size),
        .line_width = pixel_scale * (settings->line_width > 0 ? settings->line_width : fitted_line_width)};
}
