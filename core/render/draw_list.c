#include "render/draw_list.h"

#include "geometry/mesh_batch.h"
#include "geometry/meshlets.h"
#include "render/curve_links.h"
#include "render/shader_program.h"

// The plan requirements for which the items of a material were linked.
typedef struct LinkRequirements {
    unsigned generation;
    uint32_t surface_inputs, deformer_inputs;
    bool needs_world_transform, needs_uniforms;
    GeometryRequirements geometry;
    float curve_density;
} LinkRequirements;

struct MaterialUse {
    const Material *material;
    bool has_translucent_colors; // of the submeshes that are drawn with `material`
    MaterialProgram program;
    uint64_t primitive_count; // per layer
    LinkRequirements requirements;
    PatternProgram patterns[MAX_CHAIN_LENGTH - 1];
};

// Shared by all nodes that draw the mesh.
struct RestPoseMesh {
    VertexStreams streams;
    TinctMesh plugin_meshes[]; // by submesh index
};

void draw_list_release(DrawListBuilder *builder) {
    model_cache_release(&builder->model_cache, builder->material_cache);
    for (size_t i = 0; i < builder->meshes.count; i++)
        free(builder->meshes.items[i]);
    void *arrays[] = {builder->meshes.items, builder->material_uses.items, builder->material_use_indices,
                      builder->items,        builder->item_ends,           builder->deformed_nodes.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    arena_free(&builder->uniform_arena);
}

void draw_list_release_mesh(DrawListBuilder *builder, const Mesh *mesh) {
    model_cache_invalidate_mesh(&builder->model_cache, mesh);
    if (mesh->index >= builder->meshes.count)
        return;
    free(builder->meshes.items[mesh->index]);
    builder->meshes.items[mesh->index] = nullptr;
}

// ---- Building: once for each structure of the scene ----

// Returns nullptr if an allocation fails.
static RestPoseMesh *get_or_create_rest_pose(DrawListBuilder *builder, const Mesh *mesh) {
    while (builder->meshes.count <= mesh->index)
        if (!array_push(&builder->meshes, nullptr))
            return nullptr;
    RestPoseMesh **rest_pose = &builder->meshes.items[mesh->index];
    if (*rest_pose)
        return *rest_pose;
    *rest_pose = allocate_zeroed(1, sizeof **rest_pose + mesh->submeshes.count * sizeof(TinctMesh));
    for (size_t i = 0; *rest_pose && i < mesh->submeshes.count; i++)
        (*rest_pose)->plugin_meshes[i] = mesh_get_plugin_view(mesh, &mesh->submeshes.items[i]);
    return *rest_pose;
}

// Returns nullptr if an allocation fails.
static MaterialUse *get_or_create_material_use(DrawListBuilder *builder, const Scene *scene,
                                               const DrawItem *item) {
    const MaterialUse material_use = {
        .material = scene_get_submesh_material(scene, get_item_node(item), item->submesh),
        .has_translucent_colors = item->submesh->has_translucent_colors};
    uint32_t *use_index =
        &builder
             ->material_use_indices[2 * material_use.material->index + material_use.has_translucent_colors];
    if (*use_index == 0 && array_push(&builder->material_uses, material_use))
        *use_index = (uint32_t)builder->material_uses.count;
    return *use_index ? &builder->material_uses.items[*use_index - 1] : nullptr;
}

static bool add_node_items(DrawListBuilder *builder, const Scene *scene, Node *node, size_t *item_count) {
    const Mesh *mesh = node->mesh;
    const RestPoseMesh *rest_pose = get_or_create_rest_pose(builder, mesh);
    for (size_t i = 0; rest_pose && i < mesh->submeshes.count; i++) {
        const Submesh *submesh = &mesh->submeshes.items[i];
        if (submesh->index_count == 0)
            continue;
        DrawItem *item = &builder->items[(*item_count)++];
        *item = (DrawItem){.user_data = node,
                           .mesh = mesh,
                           .submesh = submesh,
                           .plugin_mesh = &rest_pose->plugin_meshes[i],
                           .user_tag = item->user_tag,
                           .is_shadowless = node->has_shadowless_ancestry};
        MaterialUse *material_use = get_or_create_material_use(builder, scene, item);
        if (!material_use)
            return false;
        material_use->primitive_count += submesh->index_count / submesh->primitive;
    }
    return rest_pose != nullptr;
}

static bool allocate_items(DrawListBuilder *builder, const Scene *scene, TinctError *error) {
    size_t submesh_count = 0;
    for (size_t i = 0; i < scene->nodes.count; i++)
        submesh_count += scene->nodes.items[i]->mesh ? scene->nodes.items[i]->mesh->submeshes.count : 0;
    if (submesh_count > MAX_DRAW_ITEMS)
        return set_error(error, TINCT_ERROR_LIMIT_EXCEEDED,
                         "the scene draws %zu submesh instances; the limit is %d", submesh_count,
                         MAX_DRAW_ITEMS);
    // Items of an unchanged structure retain their ItemFraming, since the camera fit is not repeated.
    if (!builder->items || builder->item_capacity != submesh_count + MAX_BACKDROP_COUNT ||
        builder->structure_revision != scene->structure_revision) {
        free(builder->items);
        builder->item_capacity = submesh_count + MAX_BACKDROP_COUNT;
        builder->structure_revision = scene->structure_revision;
        builder->items = allocate_zeroed(builder->item_capacity, sizeof *builder->items);
    }
    free(builder->item_ends);
    free(builder->material_use_indices);
    builder->item_ends = allocate_zeroed(scene->nodes.count + 1, sizeof *builder->item_ends);
    builder->material_use_indices =
        allocate_zeroed(2 * scene->materials.count, sizeof *builder->material_use_indices);
    builder->material_uses.count = 0;
    return (builder->items && builder->item_ends && builder->material_use_indices) || set_memory_error(error);
}

bool draw_list_build(DrawListBuilder *builder, const Scene *scene, FrameState *state, TinctError *error) {
    builder->is_linked = false;
    state->item_count = 0;
    if (!allocate_items(builder, scene, error))
        return false;
    state->items = builder->items;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        Node *node = scene->nodes.items[i];
        if (node->mesh && !node->is_hidden && !add_node_items(builder, scene, node, &state->item_count))
            return set_memory_error(error);
        builder->item_ends[i + 1] = (uint32_t)state->item_count;
    }
    return true;
}

// ---- Planning: for each time ----

// The inputs whose vertex streams are computed on demand.
constexpr uint32_t DERIVED_INPUTS = TINCT_IN_TANGENT | TINCT_IN_SMOOTH_NORMAL;

// Returns true if `requirements` changed. Inputs that a plan stops requesting are retained, which avoids a
// relink.
static bool merge_requirements(LinkRequirements *requirements, const ShaderChain *chain) {
    const LinkRequirements previous_requirements = *requirements;
    requirements->generation = chain->generation;
    requirements->geometry = get_geometry_requirements(chain);
    requirements->surface_inputs |= chain->shading_inputs & DERIVED_INPUTS;
    requirements->curve_density = chain->surface->plan.curve_density;
    requirements->needs_uniforms |= needs_item_uniforms(chain);
    for (int i = 0; i < chain->deformer_count; i++) {
        requirements->deformer_inputs |= chain->deformers[i].plan.vertex_inputs & DERIVED_INPUTS;
        requirements->needs_world_transform |= chain->deformers[i].plan.needs_placement;
    }
    return requirements->generation != previous_requirements.generation ||
           requirements->geometry.needs_whole_model != previous_requirements.geometry.needs_whole_model ||
           requirements->geometry.max_edge_length != previous_requirements.geometry.max_edge_length ||
           requirements->surface_inputs != previous_requirements.surface_inputs ||
           requirements->deformer_inputs != previous_requirements.deformer_inputs ||
           requirements->curve_density != previous_requirements.curve_density ||
           requirements->needs_uniforms != previous_requirements.needs_uniforms ||
           requirements->needs_world_transform != previous_requirements.needs_world_transform;
}

static bool is_single_opaque_layer(const ShaderProgram *program) {
    const TinctLayer *layer = &program->plan->layers[0];
    const TinctBlend blend = layer->blend == TINCT_BLEND_AS_MATERIAL ? program->default_blend : layer->blend;
    return program->plan->layer_count == 1 && blend == TINCT_BLEND_OPAQUE && !layer->displaced &&
           !layer->no_shadow && program->plan->curve_density == 0;
}

static void merge_program_flags(FrameState *state, const MaterialProgram *material_program) {
    const ShaderProgram *program = &material_program->program;
    state->needs_environment |= program->plan->needs_environment;
    state->needs_scene_color |= program->plan->needs_scene_color;
    state->needs_scene_blur |= program->plan->needs_scene_blur;
    state->has_vertex_plugins |= material_program->chain->deformer_count > 0 || program->plan->reach != 0 ||
                                 find_outermost_displaced_layer(program) >= 0;
    state->has_programmable_coverage |= !is_single_opaque_layer(program);
}

static bool plan_materials(DrawListBuilder *builder, FrameState *state, TinctError *error) {
    uint64_t primitive_count = 0;
    state->needs_environment = state->has_vertex_plugins = state->has_programmable_coverage = false;
    state->needs_scene_color = state->needs_scene_blur = false;
    for (size_t i = 0; i < builder->material_uses.count; i++) {
        MaterialUse *material_use = &builder->material_uses.items[i];
        ShaderChain *chain =
            material_cache_update(builder->material_cache, material_use->material, &state->frame, error);
        if (!chain)
            return false;
        material_use->program = (MaterialProgram){
            shader_program_make(chain, material_use->has_translucent_colors, material_use->patterns), chain};
        if (merge_requirements(&material_use->requirements, chain))
            builder->is_linked = false;
        merge_program_flags(state, &material_use->program);
        primitive_count += material_use->primitive_count * (uint64_t)chain->surface->plan.layer_count;
    }
    return primitive_count <= MAX_DRAWN_TRIANGLES ||
           set_error(error, TINCT_ERROR_LIMIT_EXCEEDED,
                     "a frame would draw %llu triangles, and the limit is %llu; use fewer nodes or layers",
                     (unsigned long long)primitive_count, (unsigned long long)MAX_DRAWN_TRIANGLES);
}

// ---- Linking: whenever the requirements of a chain change ----

static void restore_scene_mesh(DrawListBuilder *builder, const Scene *scene, DrawItem *item) {
    const ptrdiff_t submesh_index = item->submesh - item->mesh->submeshes.items;
    item->mesh = get_item_node(item)->mesh;
    item->submesh = &item->mesh->submeshes.items[submesh_index];
    item->plugin_mesh = &builder->meshes.items[item->mesh->index]->plugin_meshes[submesh_index];
    item->program = &get_or_create_material_use(builder, scene, item)->program.program;
}

static bool link_derived_meshes(DrawListBuilder *builder, const Scene *scene, FrameState *state,
                                TinctError *error) {
    bool has_derived_meshes = builder->model_cache.entries.count > 0;
    for (size_t i = 0; i < builder->material_uses.count; i++)
        has_derived_meshes |= builder->material_uses.items[i].requirements.geometry.needs_whole_model;
    if (!has_derived_meshes)
        return true;
    for (size_t i = 0; i < state->item_count; i++)
        restore_scene_mesh(builder, scene, &builder->items[i]);
    return model_cache_link(&builder->model_cache, scene, builder->material_cache, builder->items,
                            state->item_count, error) &&
           plan_materials(builder, state, error);
}

static Mesh *get_drawn_mesh(const DrawItem *item) {
    DerivedMesh *derived_mesh = get_derived_mesh(item->mesh);
    return derived_mesh ? &derived_mesh->mesh : get_item_node(item)->mesh;
}

static bool prepare_meshes(const DrawListBuilder *builder, const FrameState *state, TinctError *error) {
    ARRAY(Mesh *) meshes = {};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < state->item_count; i++) {
        Mesh *mesh = get_drawn_mesh(&builder->items[i]);
        const bool is_prepared = builder->items[i].submesh->meshlets && mesh->has_framed_bounds;
        if (!is_prepared && (meshes.count == 0 || meshes.items[meshes.count - 1] != mesh))
            succeeded = array_push(&meshes, mesh) || set_memory_error(error);
    }
    succeeded = succeeded && meshes_prepare_drawing(meshes.items, meshes.count, builder->pool, error);
    free((void *)meshes.items);
    return succeeded;
}

static bool link_item(DrawListBuilder *builder, const Scene *scene, DrawItem *item, TinctError *error) {
    const MaterialUse *material_use = get_or_create_material_use(builder, scene, item);
    const uint32_t inputs =
        material_use->requirements.surface_inputs | material_use->requirements.deformer_inputs;
    DerivedMesh *derived_mesh = get_derived_mesh(item->mesh);
    Mesh *mesh = get_drawn_mesh(item);
    if ((inputs & TINCT_IN_SMOOTH_NORMAL && !mesh_ensure_smooth_normals(mesh, error)) ||
        (inputs & TINCT_IN_TANGENT && !mesh_ensure_tangents(mesh, error)))
        return false;
    VertexStreams *streams =
        derived_mesh ? &derived_mesh->streams : &builder->meshes.items[mesh->index]->streams;
    *streams = (VertexStreams){mesh->positions, mesh->normals, mesh->smooth_normals, mesh->tangents,
                               mesh->framed_bounds};
    item->streams = streams;
    item->program = &material_use->program.program;
    item->is_deformed = false;
    if (material_use->requirements.needs_uniforms &&
        !shader_program_link_uniforms(item, &builder->uniform_arena, error))
        return false;
    return chain_stage_get_attributes(material_use->program.chain->surface, mesh, item->submesh,
                                      &item->attributes, error);
}

static bool collect_deformed_nodes(DrawListBuilder *builder, const Scene *scene, TinctError *error) {
    builder->deformed_nodes.count = 0;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const uint32_t first_item_index = builder->item_ends[i];
        if (first_item_index < builder->item_ends[i + 1] && builder->items[first_item_index].is_deformed &&
            !array_push(&builder->deformed_nodes, scene->nodes.items[i]))
            return set_memory_error(error);
    }
    return true;
}

static bool link_items(DrawListBuilder *builder, const Scene *scene, FrameState *state, TinctError *error) {
    state->binding_revision++;
    if (!link_derived_meshes(builder, scene, state, error) || !prepare_meshes(builder, state, error))
        return false;
    arena_free(&builder->uniform_arena);
    for (size_t i = 0; i < builder->material_uses.count; i++) {
        MaterialUse *material_use = &builder->material_uses.items[i];
        material_use->requirements = (LinkRequirements){};
        merge_requirements(&material_use->requirements, material_use->program.chain);
    }
    for (size_t i = 0; i < state->item_count; i++)
        if (!link_item(builder, scene, &builder->items[i], error))
            return false;
    builder->is_linked =
        curve_links_assign_roots(builder->items, state->item_count, &builder->uniform_arena, error) &&
        deformations_link(builder->deformations, builder->items, state->item_count, error) &&
        collect_deformed_nodes(builder, scene, error);
    return builder->is_linked;
}

bool draw_list_update(DrawListBuilder *builder, const Scene *scene, FrameState *state, TinctError *error) {
    return plan_materials(builder, state, error) &&
           (builder->is_linked || link_items(builder, scene, state, error));
}
