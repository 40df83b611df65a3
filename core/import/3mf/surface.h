// Maps the properties of a triangle to a material, vertex colors and texture coordinates.
#pragma once

#include "import/3mf/layers.h"
#include "import/3mf/model.h"

typedef enum ColorSource {
    COLOR_FROM_MATERIAL,
    COLOR_FROM_VERTICES, // times the texture of `texture_layer`, unless that is nullptr
    COLOR_RESAMPLED,     // the vertex colors include samples of the textures
} ColorSource;

typedef struct SurfaceShading {
    LayerStack stack; // empty for a triangle without properties
    ColorSource color_source;
    Material *material;                 // nullptr if `stack` is empty
    const PropertyLayer *texture_layer; // the source of texture coordinates, or nullptr
} SurfaceShading;

bool surface_initialize(SurfaceShading *surface, ModelReader *model, const PropertyReference *properties);
// Returns the linear vertex color at the barycentric coordinates `weights`.
Texel surface_compute_color(const SurfaceShading *surface, const ModelReader *model, const float weights[3]);
