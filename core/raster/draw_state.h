// Per-pass state derived from a draw item: its transforms, after frustum culling.
#pragma once

#include "raster/viewport.h"

typedef struct DrawState {
    const DrawItem *item;
    float clip_from_mesh[4][4];
    float normal_matrix[3][3]; // to view space; does not preserve length
    TinctNodeInfo node;
    float eye[4];            // homogeneous, in mesh space
    float depth;             // of the mesh's center
    float position_error;    // the rounding error of a single-precision vertex, in view-space units
    float fitted_point_size; // in clip space, before it is clamped; set for points only
    bool is_mirrored;        // front faces are clockwise
} DrawState;

// Returns false, leaving `draw` unset, if the bounding sphere of `item` is outside the frustum.
bool draw_state_initialize(DrawState *draw, const RasterPass *pass, const Viewport *viewport,
                           const DrawItem *item);

static inline bool has_triangles(const DrawItem *item) {
    return item->submesh->primitive == PRIMITIVE_TRIANGLES;
}

static inline TinctBlend get_layer_blend(const DrawItem *item, int layer_index) {
    const TinctBlend blend = item->program->plan->layers[layer_index].blend;
    return blend == TINCT_BLEND_AS_MATERIAL ? item->program->default_blend : blend;
}

// Depth peeling and partial shadows need the fragments of an opaque refractive layer in the A-buffer.
static inline TinctBlend get_pass_blend(const RasterPass *pass, const DrawItem *item, int layer_index) {
    const TinctBlend blend = get_layer_blend(item, layer_index);
    if (blend != TINCT_BLEND_OPAQUE || !item->program->plan->needs_scene_color)
        return blend;
    const bool has_partial_shadow =
        pass->kind == RASTER_PASS_SHADOW && item->program->plugin->cover_fragments;
    // The scene color is resampled by refraction, so one fragment per pixel suffices for refractive layers.
    if (pass->peel_mode == PEEL_FRONT)
        return TINCT_BLEND_SOFT;
    return has_partial_shadow || pass->peel_mode != PEEL_NONE ? TINCT_BLEND_ALPHA : blend;
}

static inline TinctCull get_layer_cull(const RasterPass *pass, const DrawItem *item, int layer_index) {
    return (pass->kind == RASTER_PASS_SHADOW && !pass->caster_filter.culls_faces) || !has_triangles(item)
               ? TINCT_CULL_NONE
               : item->program->plan->layers[layer_index].cull;
}
