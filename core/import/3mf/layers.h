// The color of a point on a triangle, as chapters 1.2 and 5 of the materials extension define it: each layer
// is interpolated in sRGB, and the layers are blended in linear light.
#pragma once

#include "image/image_view.h"
#include "import/3mf/properties.h"

typedef struct PropertyLayer {
    const PropertyGroup *group;
    bool is_multiplied;
    const GroupEntry *corners[3];
} PropertyLayer;

// Excludes the layers that are occluded or whose image is missing.
typedef struct LayerStack {
    size_t layer_count;
    PropertyLayer layers[MAX_LAYERS];
} LayerStack;

void collect_layers(const PropertyReference *properties, LayerStack *stack);

// `colors` has the linear color and alpha of each layer of `stack`. The result is opaque.
Texel blend_layers(const LayerStack *stack, const Texel *colors);

// The `weights` parameters below are barycentric coordinates.

// `layer` must not be a texture layer.
Texel layer_interpolate_color(const PropertyLayer *layer, const float weights[3]);
void layer_interpolate_uv(const PropertyLayer *layer, const float weights[3], float uv[2]);

// Whether the triangle extends beyond an untiled edge of `layer`, a texture layer.
bool layer_exceeds_texture(const PropertyLayer *layer);
// Whether the alpha of `layer` is 1 on the whole triangle.
bool layer_is_opaque(const PropertyLayer *layer);

static inline bool is_texture_layer(const PropertyLayer *layer) {
    return layer->group->kind == GROUP_TEXTURE;
}

static inline const ImageMap *layer_get_map(const PropertyLayer *layer) {
    return &layer->group->texture.material->texture;
}
