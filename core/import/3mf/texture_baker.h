// Flattens a stack of layers to one texture.
#pragma once

#include "import/3mf/layers.h"
#include "import/3mf/model.h"

// Returns the linear color and alpha of `layer`, a texture layer, at `uv`.
Texel layer_sample_texture(const PropertyLayer *layer, const float uv[2], const float linear_from_byte[256]);

// Sets `*material` to a material whose texture equals the blended `stack` at the coordinates of
// `texture_layer`, an element of `stack`. Sets `*material` to nullptr if no single texture can represent
// `stack`, or if the limit on baked pixels is reached. Triangles with the same layers share one material.
bool bake_layers(ModelReader *model, const LayerStack *stack, const PropertyLayer *texture_layer,
                 Material **material);
