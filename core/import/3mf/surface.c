#include "import/3mf/surface.h"

#include "import/3mf/texture_baker.h"
#include "import/materials.h"

static constexpr float CORNER_WEIGHTS[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static Texel blend_with_constant_texture(const LayerStack *stack, const float weights[3],
                                         Texel texture_color) {
    Texel colors[MAX_LAYERS];
    for (size_t i = 0; i < stack->layer_count; i++)
        colors[i] = is_texture_layer(&stack->layers[i]) ? texture_color
                                                        : layer_interpolate_color(&stack->layers[i], weights);
    return blend_layers(stack, colors);
}

static bool is_same_color(Texel left, Texel right) {
    return left[0] == right[0] && left[1] == right[1] && left[2] == right[2];
}

// Whether the blended `stack` is a vertex color times the color of `texture_layer`, its only texture.
// Blending is affine in that color and in its alpha, so testing the extreme values suffices.
static bool is_modulated_texture(const LayerStack *stack, const PropertyLayer *texture_layer) {
    const float min_alpha = layer_is_opaque(texture_layer) ? 1 : 0;
    for (size_t i = 0; i < 3; i++) {
        const float *weights = CORNER_WEIGHTS[i];
        if (!is_same_color(blend_with_constant_texture(stack, weights, (Texel){0, 0, 0, 1}), (Texel){}) ||
            !is_same_color(blend_with_constant_texture(stack, weights, (Texel){0, 0, 0, min_alpha}),
                           (Texel){}) ||
            !is_same_color(blend_with_constant_texture(stack, weights, (Texel){1, 1, 1, min_alpha}),
                           blend_with_constant_texture(stack, weights, (Texel){1, 1, 1, 1})))
            return false;
    }
    return true;
}

static bool assign_vertex_color_material(SurfaceShading *surface, Import *import, ColorSource color_source) {
    surface->color_source = color_source;
    surface->texture_layer = nullptr;
    surface->material = import_get_vertex_color_material(import);
    return surface->material != nullptr;
}

static bool flatten_layers(SurfaceShading *surface, ModelReader *model, bool has_gradient) {
    Import *import = model->import;
    for (const PropertyLayer *layer = surface->stack.layers;
         layer < surface->stack.layers + surface->stack.layer_count; layer++)
        if (is_texture_layer(layer) && !import_load_pixels(import, layer_get_map(layer)->image))
            return false;
    if (!bake_layers(model, &surface->stack, surface->texture_layer, &surface->material))
        return false;
    return surface->material ||
           (assign_vertex_color_material(surface, import, COLOR_RESAMPLED) &&
            (!has_gradient ||
             import_warn_once(
                 import, "resampled layers", import_get_location(import),
                 "texture layers that are blended with a gradient, with other texture coordinates "
                 "or with many colors are drawn at a reduced resolution")));
}

bool surface_initialize(SurfaceShading *surface, ModelReader *model, const PropertyReference *properties) {
    const LayerStack *stack = &surface->stack;
    collect_layers(properties, &surface->stack);
    surface->color_source = COLOR_FROM_MATERIAL;
    surface->texture_layer = nullptr;
    surface->material = stack->layer_count == 1 ? stack->layers[0].corners[0]->material : nullptr;
    if (stack->layer_count == 0 || surface->material)
        return true;
    size_t texture_count = 0;
    for (size_t i = 0; i < stack->layer_count; i++) {
        texture_count += is_texture_layer(&stack->layers[i]);
        surface->texture_layer =
            is_texture_layer(&stack->layers[i]) ? &stack->layers[i] : surface->texture_layer;
    }
    if (!surface->texture_layer)
        return assign_vertex_color_material(surface, model->import, COLOR_FROM_VERTICES);
    if (stack->layer_count > 1 && (texture_count > 1 || !is_modulated_texture(stack, surface->texture_layer)))
        return flatten_layers(surface, model, can_have_gradient(properties));
    surface->color_source = stack->layer_count > 1 ? COLOR_FROM_VERTICES : COLOR_FROM_MATERIAL;
    surface->material = surface->texture_layer->group->texture.material;
    return true;
}

Texel surface_compute_color(const SurfaceShading *surface, const ModelReader *model, const float weights[3]) {
    const LayerStack *stack = &surface->stack;
    if (surface->color_source != COLOR_RESAMPLED)
        return blend_with_constant_texture(stack, weights, (Texel){1, 1, 1, 1});
    Texel colors[MAX_LAYERS];
    for (size_t i = 0; i < stack->layer_count; i++) {
        const PropertyLayer *layer = &stack->layers[i];
        float uv[2];
        layer_interpolate_uv(layer, weights, uv);
        colors[i] = is_texture_layer(layer) ? layer_sample_texture(layer, uv, model->linear_from_byte)
                                            : layer_interpolate_color(layer, weights);
    }
    return blend_layers(stack, colors);
}
