// Resolves the material policy of a shader chain into the rasterizer's ShaderProgram.
#pragma once

#include "render/scene_item.h"

// `has_translucent_colors` describes the submeshes that `chain` draws. The result points to `patterns`, which
// receives chain->pattern_count elements.
ShaderProgram shader_program_make(const ShaderChain *chain, bool has_translucent_colors,
                                  PatternProgram *patterns);

// Whether the items of `chain` require ItemUniforms.
static inline bool needs_item_uniforms(const ShaderChain *chain) {
    return chain->pattern_count > 0 || chain->surface->plan.curve_density > 0 ||
           chain->shading_inputs & (TINCT_IN_MODEL_POSITION | TINCT_IN_MODEL_NORMAL);
}

// Allocates `item->uniforms` from `arena`, and runs the `prepare` of each pattern.
[[nodiscard]] bool shader_program_link_uniforms(DrawItem *item, Arena *arena, TinctError *error);
