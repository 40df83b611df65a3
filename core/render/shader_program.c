#include "render/shader_program.h"

#include "image/deferred_image.h"
#include "render/deform/derived_mesh.h"
#include "scene/model_space.h"

static bool is_translucent(const ShaderChain *chain, bool has_translucent_colors) {
    const Material *material = chain->material;
    if (material->alpha_mode != ALPHA_AUTO)
        return material->alpha_mode != ALPHA_OPAQUE;
    return chain->color[3] < 1 || (has_translucent_colors && !material->ignores_vertex_colors) ||
           (chain->texture.texture && image_is_translucent(material->texture.image));
}

static ShaderProgram make_surface_program(const ShaderChain *chain, bool has_translucent_colors) {
    const Material *material = chain->material;
    return (ShaderProgram){
        .plugin = chain->surface->plugin,
        .state = chain->surface->state,
        .plan = &chain->surface->plan,
        .default_blend =
            is_translucent(chain, has_translucent_colors) ? TINCT_BLEND_ALPHA : TINCT_BLEND_OPAQUE,
        .alpha_operation = material->alpha_mode == ALPHA_OPAQUE ? ALPHA_OPERATION_FORCE_OPAQUE
                           : material->alpha_mode == ALPHA_MASK ? ALPHA_OPERATION_CUTOFF
                                                                : ALPHA_OPERATION_NONE,
        .alpha_cutoff = (float)material->alpha_cutoff,
        .color = {chain->color[0], chain->color[1], chain->color[2], chain->color[3]},
        .texture = chain->texture,
        .ignores_vertex_colors = material->ignores_vertex_colors,
    };
}

// A pattern's alpha makes any material translucent, and replaces the base color's alpha in the alpha test.
static void apply_pattern_blend(ShaderProgram *program, const TinctPlan *plan) {
    if (plan->pattern_outputs & TINCT_OUT_ALPHA && program->alpha_operation == ALPHA_OPERATION_CUTOFF) {
        program->alpha_operation = ALPHA_OPERATION_NONE;
        program->default_blend = TINCT_BLEND_MASK;
    } else if (plan->pattern_outputs & TINCT_OUT_ALPHA && program->default_blend == TINCT_BLEND_OPAQUE) {
        program->default_blend = TINCT_BLEND_ALPHA;
    }
    if (plan->layers[0].blend != TINCT_BLEND_AS_MATERIAL)
        program->default_blend = plan->layers[0].blend;
}

ShaderProgram shader_program_make(const ShaderChain *chain, bool has_translucent_colors,
                                  PatternProgram *patterns) {
    ShaderProgram program = make_surface_program(chain, has_translucent_colors);
    program.patterns = patterns;
    program.pattern_count = chain->pattern_count;
    int varying_count = program.plan->varying_count;
    for (int k = 0; k < chain->pattern_count; k++) {
        const ChainStage *stage = &chain->patterns[k];
        patterns[k] = (PatternProgram){stage->plugin, stage->state, &stage->plan, varying_count};
        varying_count += stage->plan.varying_count;
        apply_pattern_blend(&program, &stage->plan);
    }
    return program;
}

// The cofactor matrix of `transform` is divided by its largest element, so that any scale fits single
// precision.
static void compute_normal_matrix(const Affine *transform, float rows[3][3]) {
    const Affine cofactors = affine_compute_cofactors(transform);
    double max_element = 1e-300;
    for (int k = 0; k < 9; k++)
        max_element = fmax(max_element, fabs(cofactors.m[k / 3][k % 3]));
    const double scale = copysign(1 / max_element, affine_compute_determinant(transform));
    for (int row = 0; row < 3; row++)
        vector_store_floats(vector_scale(affine_get_row(&cofactors, row), scale), rows[row]);
}

bool shader_program_link_uniforms(DrawItem *item, Arena *arena, TinctError *error) {
    ItemUniforms *uniforms = arena_allocate(arena, 1, sizeof *uniforms);
    if (!uniforms)
        return set_memory_error(error);
    item->uniforms = uniforms;
    const Affine model_from_node = model_space_get_transform(get_item_node(item));
    const Affine model_from_mesh = append_mesh_transform(&model_from_node, item->mesh);
    affine_store_floats(&model_from_mesh, uniforms->model_from_mesh);
    compute_normal_matrix(&model_from_mesh, uniforms->model_normal_matrix);
    ShaderChain *chain = get_item_chain(item);
    for (int k = 0; k < chain->pattern_count; k++)
        if (!chain_stage_get_attributes(&chain->patterns[k], item->mesh, item->submesh,
                                        &uniforms->pattern_attributes[k], error))
            return false;
    return true;
}
