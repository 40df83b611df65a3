// The property resources of the core specification and the materials extension.
#pragma once

#include "import/reader.h"

static constexpr size_t MAX_LAYERS = 16;

// An entry of a property group.
typedef struct GroupEntry {
    Material *material;     // of a base material
    float color[4];         // linear
    float encoded_color[3]; // sRGB, in which gradients are interpolated
    float uv[2];            // with the origin at the top left
} GroupEntry;

typedef struct Texture2d {
    Material *material; // nullptr if the image is missing
    bool is_untiled[2]; // the tile style in u and v is "none": transparent outside 0 to 1
} Texture2d;

typedef enum GroupKind { GROUP_MATERIALS, GROUP_COLORS, GROUP_TEXTURE, GROUP_MULTI } GroupKind;

typedef struct PropertyGroup PropertyGroup;

// A constituent of a composite or multiproperties group.
typedef struct GroupSource {
    const PropertyGroup *group;
    double index;       // of a composite's base material
    bool is_multiplied; // a layer's blend method is "multiply", not "mix"
} GroupSource;

struct PropertyGroup {
    GroupKind kind;
    size_t entry_count;
    ARRAY(GroupEntry) entries;     // except in GROUP_MULTI
    ARRAY(uint32_t) layer_indices; // in GROUP_MULTI: `source_count` for each entry
    Texture2d texture;
    GroupSource *sources;
    size_t source_count;
};

// The properties of a triangle's corners.
typedef struct PropertyReference {
    const PropertyGroup *group; // nullptr for none
    uint32_t indices[3];
} PropertyReference;

// Parses #RRGGBB or #RRGGBBAA at the start of `text`.
bool parse_hex_color(const char *text, GroupEntry *property);
// Adds a material with the color and opacity of `property`. Returns nullptr on failure.
Material *add_solid_material(Import *import, const char *name, const GroupEntry *property,
                             SourceLocation location);

// False if neither the color nor the blending of layers can vary over a triangle with `properties`.
static inline bool can_have_gradient(const PropertyReference *properties) {
    const uint32_t *indices = properties->indices;
    return properties->group && properties->group->kind != GROUP_TEXTURE &&
           (indices[0] != indices[1] || indices[0] != indices[2]);
}
