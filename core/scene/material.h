// A material: a chain of plugin names, and named parameter values for those plugins.
#pragma once

#include "base/limits.h"
#include "base/memory.h"
#include "geometry/mesh.h"
#include "image/image.h"

#include <tinct/plugin.h>

// Scale, then a counterclockwise rotation in radians (v points down), then the offset.
typedef struct UvTransform {
    double offset[2], rotation, scale[2];
} UvTransform;

void uv_transform_compute_matrix(const UvTransform *transform, float matrix[2][3]);

typedef struct ImageMap {
    const Image *image; // owned by the scene; may be nullptr
    TinctSampler sampler;
    int uv_set;
    float transform[2][3];
    bool has_animated_transform; // a clip writes `animated_transform`, which then replaces `transform`
    bool is_black_if_corrupt;    // otherwise the map is omitted if decoding of a deferred image fails
    UvTransform animated_transform;
} ImageMap;

#define IMAGE_MAP(source_image) ((ImageMap){.image = (source_image), .transform = {{1, 0, 0}, {0, 1, 0}}})

typedef enum ValueKind {
    VALUE_NUMBER, // also a boolean, or the index of a choice
    VALUE_VECTOR,
    VALUE_COLOR, // linear
    VALUE_MAP,
    VALUE_MESH,
} ValueKind;

typedef struct Value {
    ValueKind kind;
    double numbers[3];
    ImageMap map;
    const Mesh *mesh;
} Value;

// Applies to each plugin of the chain that declares a parameter of this name and kind. A parameter with a
// `plugin` takes precedence over an unqualified parameter, and a user's parameter over an imported parameter.
typedef struct MaterialParameter {
    const char *name;
    const char *plugin; // nullptr for any plugin
    bool is_imported;   // read from a model file; `value` is clamped to the declared range, not validated
    Value value;
} MaterialParameter;

typedef enum AlphaMode {
    ALPHA_AUTO, // blended if the opacity, the texture or the vertex colors are not opaque
    ALPHA_OPAQUE,
    ALPHA_MASK,
    ALPHA_BLEND,
} AlphaMode;

typedef struct Material {
    const char *name;
    size_t index;            // in the scene
    size_t model_index;      // in the source model of an imported material; otherwise 0
    SourceLocation location; // of the `shader` key, for error messages
    const char *chain[MAX_CHAIN_LENGTH];
    int chain_length;
    bool is_effect; // only the plugin name and the parameters are used

    double color[3]; // linear
    double opacity;
    ImageMap texture;
    double texture_offset[2]; // added to the transformed UVs of `texture` and of every map parameter
    bool ignores_vertex_colors;
    AlphaMode alpha_mode;
    double alpha_cutoff;
    TinctCull cull; // never TINCT_CULL_AS_MATERIAL
    ARRAY(MaterialParameter) parameters;

    unsigned revision; // incremented by every change
} Material;

// Adds `parameter`, or replaces the existing parameter with the same `name`, `plugin` and `is_imported`. The
// strings of `parameter` must outlive `material`.
bool material_set_parameter(Material *material, MaterialParameter parameter, TinctError *error);
