// The rasterizer interpolates vertex colors in linear light, whereas 3MF interpolates in sRGB. A triangle is
// bisected until the difference is below COLOR_TOLERANCE.
#include "import/3mf/subdivision.h"

// The limit for all gradients of a model. In a mesh with more triangles, each triangle covers only a few
// pixels.
static constexpr size_t MAX_GRADIENT_SUBTRIANGLES = 1 << 18;
static constexpr int MAX_GRADIENT_DEPTH = 16;
static constexpr double COLOR_TOLERANCE = 1 / 255.0;
// A smaller texture is resampled as if it had this size, which preserves sharp texel edges.
static constexpr int MIN_RESAMPLED_SIZE = 256;

int model_get_max_gradient_depth(const ModelReader *model) {
    int depth = 0;
    while (model->gradient_triangle_count > 0 && depth < MAX_GRADIENT_DEPTH &&
           model->gradient_triangle_count << (depth + 1) <= MAX_GRADIENT_SUBTRIANGLES)
        depth++;
    return depth;
}

// The error of linear interpolation at the midpoint of `start` and `end`, in multiples of COLOR_TOLERANCE.
static double compute_interpolation_error(const ModelReader *model, const SurfaceShading *surface,
                                          SubtriangleCorner start, SubtriangleCorner end) {
    float weights[3];
    for (size_t i = 0; i < 3; i++)
        weights[i] = (start.weights[i] + end.weights[i]) / 2;
    const Texel expected_color = surface_compute_color(surface, model, weights);
    const Texel actual_color = (surface_compute_color(surface, model, start.weights) +
                                surface_compute_color(surface, model, end.weights)) /
                               2;
    double max_error = 0;
    for (int channel = 0; channel < 3; channel++)
        if (actual_color[channel] != expected_color[channel])
            max_error = fmax(max_error, fabs(convert_linear_to_srgb(actual_color[channel]) -
                                             convert_linear_to_srgb(expected_color[channel])));
    return max_error / COLOR_TOLERANCE;
}

// The distance from `start` to `end`, in texels of the highest-resolution texture of `surface`.
static double compute_resampling_error(const SurfaceShading *surface, SubtriangleCorner start,
                                       SubtriangleCorner end) {
    double max_length = 0;
    for (size_t i = 0; i < surface->stack.layer_count; i++) {
        const PropertyLayer *layer = &surface->stack.layers[i];
        if (!is_texture_layer(layer))
            continue;
        float start_uv[2];
        float end_uv[2];
        layer_interpolate_uv(layer, start.weights, start_uv);
        layer_interpolate_uv(layer, end.weights, end_uv);
        const Image *image = layer_get_map(layer)->image;
        max_length = fmax(max_length,
                          hypot((double)(end_uv[0] - start_uv[0]) * MAX(image->width, MIN_RESAMPLED_SIZE),
                                (double)(end_uv[1] - start_uv[1]) * MAX(image->height, MIN_RESAMPLED_SIZE)));
    }
    return max_length;
}

// Returns the index of the edge with the greatest error, or 3 if all edges are within the tolerance.
static size_t select_edge_to_split(const ModelReader *model, const SurfaceShading *surface,
                                   const Subtriangle *subtriangle) {
    size_t edge_index = 3;
    double max_error = 1;
    for (size_t i = 0; i < 3; i++) {
        const SubtriangleCorner start = subtriangle->corners[i];
        const SubtriangleCorner end = subtriangle->corners[(i + 1) % 3];
        double error =
            surface->color_source == COLOR_RESAMPLED ? compute_resampling_error(surface, start, end) : 0;
        error = error > 0 ? error : compute_interpolation_error(model, surface, start, end);
        if (error > max_error) {
            max_error = error;
            edge_index = i;
        }
    }
    return edge_index;
}

static bool refine_subtriangle(Subdivision *subdivision, const Subtriangle *subtriangle,
                               const SurfaceShading *surface, int depth, int max_depth) {
    const size_t edge_index =
        depth < max_depth ? select_edge_to_split(subdivision->model, surface, subtriangle) : 3;
    if (edge_index == 3)
        return depth == 0 || subdivision_add_subtriangle(subdivision, subtriangle);
    SubtriangleCorner midpoint;
    if (!subdivision_split_edge(subdivision, subtriangle->corners[edge_index],
                                subtriangle->corners[(edge_index + 1) % 3], &midpoint))
        return false;
    for (size_t i = 0; i < 2; i++) {
        const Subtriangle half_subtriangle = subtriangle_bisect(subtriangle, edge_index, midpoint, i);
        if (!refine_subtriangle(subdivision, &half_subtriangle, surface, depth + 1, max_depth))
            return false;
    }
    return true;
}

bool subdivision_add_gradient(Subdivision *subdivision, const Subtriangle *triangle,
                              const SurfaceShading *surface) {
    return surface->color_source == COLOR_FROM_MATERIAL ||
           refine_subtriangle(subdivision, triangle, surface, 0,
                              model_get_max_gradient_depth(subdivision->model));
}
