// The input of the rasterizer. The caller has already resolved all material policy.
#pragma once

#include "geometry/mesh.h"

// The vertex attributes that deformation can change: the mesh's rest-pose arrays, or deformed copies.
typedef struct VertexStreams {
    const float *positions, *normals;
    const float *smooth_normals, *tangents; // nullptr unless a plan requests them
    Box bounds; // of `positions`, except those that camera fitting ignores; not read by the rasterizer
} VertexStreams;

// Applied to the alpha of the base color before the fragment shader reads it.
typedef enum AlphaOperation : uint8_t {
    ALPHA_OPERATION_NONE,
    ALPHA_OPERATION_FORCE_OPAQUE, // alpha = 1
    ALPHA_OPERATION_CUTOFF,       // alpha = alpha >= alpha_cutoff ? 1 : 0
} AlphaOperation;

typedef struct PatternProgram {
    const TinctPlugin *plugin;
    const void *state;
    const TinctPlan *plan;
    int first_varying; // the number of varyings of the surface and the preceding patterns
} PatternProgram;

// A surface plugin with its uniforms and fixed-function state. Any number of draw items may share one
// program.
typedef struct ShaderProgram {
    const TinctPlugin *plugin;
    const void *state;
    const TinctPlan *plan;    // no layer has TINCT_CULL_AS_MATERIAL
    TinctBlend default_blend; // replaces TINCT_BLEND_AS_MATERIAL in the layers of `plan`
    AlphaOperation alpha_operation;
    float alpha_cutoff;
    float color[4];   // base color in the frame's color space, and opacity
    TinctMap texture; // multiplies `color`
    bool ignores_vertex_colors;
    int pattern_count;
    const PatternProgram *patterns; // run before the surface shader
} ShaderProgram;

// The values of one draw item that only patterns, curves and model-space inputs need.
typedef struct ItemUniforms {
    float model_from_mesh[3][4];
    float model_normal_matrix[3][3];                   // does not preserve length
    const float *pattern_attributes[MAX_CHAIN_LENGTH]; // as DrawItem.attributes, for each pattern
    const struct CurveRoots *curve_roots;
} ItemUniforms;

// One instance of one submesh. The fields before the transform fill one cache line.
typedef struct DrawItem {
    const Mesh *mesh;       // the attributes that are not in `streams`
    const Submesh *submesh; // its meshlets must have been built
    const ShaderProgram *program;
    const VertexStreams *streams;
    const float *attributes;      // output of the plugin's `prepare`, from the submesh's first vertex
    const TinctMesh *plugin_mesh; // the rest pose of the submesh, as plugins receive it
    void *user_data;              // not read by the rasterizer
    uint32_t node_id;             // written to the node ID attachment
    bool is_deformed;             // `streams` is not the rest pose, so bounds and normal cones do not apply
    uint8_t user_tag;             // not read by the rasterizer
    // The item is drawn behind all others, regardless of its depth, as a shadow catcher is. The item writes
    // color only, and does not count toward RasterResult.has_visible_fragments.
    bool is_backdrop;
    bool is_shadowless;     // shadow passes skip the item
    Affine world_from_mesh; // includes the mesh's origin
    const ItemUniforms
        *uniforms; // may be nullptr if the program has no patterns, curves or model-space inputs
} DrawItem;

static inline bool has_curves(const DrawItem *item) {
    return item->program->plan->curve_density > 0 && item->submesh->primitive == PRIMITIVE_TRIANGLES;
}

// The order of the items is the last criterion that resolves a depth tie: see depth_ties.h.
typedef struct DrawList {
    const DrawItem *items;
    size_t count;
} DrawList;
