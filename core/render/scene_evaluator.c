#include "render/scene_evaluator.h"

#include "render/draw_list.h"
#include "render/item_transform.h"
#include "scene/pose.h"

constexpr size_t NODES_PER_TASK = 256;

struct SceneEvaluator {
    Scene *scene;
    ThreadPool *pool;
    TransformItems *transform_items;
    BoundsAccumulator *accumulators; // one per worker

    bool has_draw_list;
    unsigned structure_revision;  // the scene's revision when `hierarchy` was sorted
    unsigned visibility_revision; // the scene's revision when the draw list was built
    Hierarchy hierarchy;
    DrawListBuilder draw_list_builder;

    uint64_t edit_count; // get_edit_count when `state.is_animated` was computed
    bool has_reported_non_finite_position;
    FrameState state;
};

static bool create_components(SceneEvaluator *evaluator, PluginRegistry *registry, TinctIsa isa,
                              TinctError *error) {
    DrawListBuilder *builder = &evaluator->draw_list_builder;
    const size_t worker_count = (size_t)thread_pool_get_thread_count(evaluator->pool);
    evaluator->accumulators = allocate_aligned(worker_count, sizeof *evaluator->accumulators);
    if (!evaluator->accumulators)
        return set_memory_error(error);
    builder->material_cache = material_cache_create(registry, evaluator->pool, error);
    if (!builder->material_cache)
        return false;
    TextureCache *textures = material_cache_get_textures(builder->material_cache);
    textures->images = evaluator->scene->image_cache;
    evaluator->state.has_texture_requests = &textures->has_requests;
    material_cache_set_reporter(builder->material_cache, &evaluator->scene->reporter);
    builder->deformations = deformations_create(evaluator->pool, isa, error);
    return builder->deformations != nullptr;
}

SceneEvaluator *scene_evaluator_create(Scene *scene, PluginRegistry *registry, ThreadPool *pool, TinctIsa isa,
                                       TinctError *error) {
    SceneEvaluator *evaluator = allocate_zeroed(1, sizeof *evaluator);
    if (!evaluator) {
        set_memory_error(error);
        return nullptr;
    }
    evaluator->scene = scene;
    evaluator->pool = evaluator->draw_list_builder.pool = pool;
    evaluator->transform_items = ISA_SELECT(transform_items, isa);
    evaluator->hierarchy.isa = isa;
    if (create_components(evaluator, registry, isa, error))
        return evaluator;
    scene_evaluator_destroy(evaluator);
    return nullptr;
}

void scene_evaluator_destroy(SceneEvaluator *evaluator) {
    if (!evaluator)
        return;
    deformations_destroy(evaluator->draw_list_builder.deformations);
    draw_list_release(&evaluator->draw_list_builder);
    material_cache_destroy(evaluator->draw_list_builder.material_cache);
    hierarchy_release(&evaluator->hierarchy);
    free(evaluator->accumulators);
    free(evaluator);
}

void scene_evaluator_release_image(SceneEvaluator *evaluator, const Image *image) {
    material_cache_evict_image(evaluator->draw_list_builder.material_cache, image);
    evaluator->has_draw_list = false;
}

void scene_evaluator_release_mesh(SceneEvaluator *evaluator, const Mesh *mesh) {
    material_cache_evict_mesh(evaluator->draw_list_builder.material_cache, mesh);
    deformations_release_mesh(evaluator->draw_list_builder.deformations, mesh);
    draw_list_release_mesh(&evaluator->draw_list_builder, mesh);
    evaluator->has_draw_list = false;
}

void scene_evaluator_release_material(SceneEvaluator *evaluator, const Material *material) {
    material_cache_evict_material(evaluator->draw_list_builder.material_cache, material);
    evaluator->has_draw_list = false;
}

const FrameState *scene_evaluator_get_state(const SceneEvaluator *evaluator) {
    return &evaluator->state;
}

MaterialCache *scene_evaluator_get_material_cache(const SceneEvaluator *evaluator) {
    return evaluator->draw_list_builder.material_cache;
}

// ---- Animation ----

static bool update_structure(SceneEvaluator *evaluator, TinctError *error) {
    const Scene *scene = evaluator->scene;
    const bool is_hierarchy_sorted =
        evaluator->has_draw_list && evaluator->structure_revision == scene->structure_revision;
    if (is_hierarchy_sorted && evaluator->visibility_revision == scene->visibility_revision)
        return true;
    evaluator->structure_revision = scene->structure_revision;
    evaluator->visibility_revision = scene->visibility_revision;
    evaluator->has_draw_list = false;
    if (!is_hierarchy_sorted && !hierarchy_sort(&evaluator->hierarchy, scene, error))
        return false;
    hierarchy_update_visibility(&evaluator->hierarchy);
    evaluator->has_draw_list =
        draw_list_build(&evaluator->draw_list_builder, scene, &evaluator->state, error);
    return evaluator->has_draw_list;
}

// scene_is_animated may visit every node, so it is called once per edit.
static void update_is_animated(SceneEvaluator *evaluator) {
    const uint64_t edit_count = get_edit_count(evaluator->scene);
    if (!evaluator->has_draw_list || evaluator->edit_count != edit_count)
        evaluator->state.is_animated = scene_is_animated(evaluator->scene);
    evaluator->edit_count = edit_count;
}

bool scene_evaluate_animation(SceneEvaluator *evaluator, double time, TinctError *error) {
    Scene *scene = evaluator->scene;
    FrameState *state = &evaluator->state;
    scene_animate(scene, time, evaluator->pool);
    state->settings = scene->settings;
    state->effects = scene->effects;
    state->frame = (TinctFrame){time,
                                .linear = scene->settings.is_linear,
                                .shadows = scene->settings.has_shadows,
                                .has_occlusion = scene->settings.has_occlusion,
                                .uses_anisotropic_filtering = scene->settings.uses_anisotropic_filtering,
                                .uses_specular_antialiasing = scene->settings.uses_specular_antialiasing};
    update_is_animated(evaluator);
    return update_structure(evaluator, error) &&
           draw_list_update(&evaluator->draw_list_builder, scene, state, error);
}

// ---- Geometry ----

static void apply_animated_projection(Camera *camera, const AnimatedProjection *animated_projection) {
    camera->fov =
        animated_projection->fov > 0 ? fmin(animated_projection->fov, MAX_FOV_DEGREES) : camera->fov;
    camera->height = animated_projection->height > 0 ? animated_projection->height : camera->height;
    camera->near = animated_projection->near > 0 ? animated_projection->near : camera->near;
    camera->far = animated_projection->far > 0 ? animated_projection->far : camera->far;
}

static void copy_visible_lights(FrameState *state, const Scene *scene) {
    state->light_count = 0;
    state->has_custom_lights = false;
    for (size_t i = 0; i < scene->lights.count; i++) {
        const Light *light = scene->lights.items[i];
        state->has_custom_lights |= !light->is_imported;
        if (!light->node || !light->node->is_hidden)
            state->lights[state->light_count++] =
                (LightInstance){*light, light->node ? light->node->world_from_node : AFFINE_IDENTITY};
    }
    // A black light disables the studio lights whenever an animation hides all custom lights.
    if (state->light_count == 0 && state->has_custom_lights && scene_has_visibility_tracks(scene))
        state->lights[state->light_count++] = (LightInstance){{.direction = {0, 0, -1}}, AFFINE_IDENTITY};
    state->has_custom_lights &= state->light_count > 0;
}

static void transform_camera_to_world(Camera *camera) {
    if (camera->parent) {
        const Affine *world_from_parent = &camera->parent->world_from_node;
        camera->position = affine_transform_point(world_from_parent, camera->position);
        camera->target = affine_transform_point(world_from_parent, camera->target);
        camera->up = affine_transform_direction(world_from_parent, camera->up);
    }
    if (camera->target_node)
        camera->target = affine_get_column(&camera->target_node->world_from_node, 3);
    camera->parent = camera->target_node = nullptr;
    camera->target_name = nullptr;
}

static void copy_camera_and_lights(FrameState *state, const Scene *scene) {
    state->environment = scene->environment;
    state->camera = scene->camera;
    transform_camera_to_world(&state->camera);
    if (scene->camera.node)
        state->world_from_camera_node = scene->camera.node->world_from_node;
    if (scene->camera.model_camera)
        apply_animated_projection(&state->camera, &scene->camera.model_camera->animated_projection);
    copy_visible_lights(state, scene);
}

static void transform_rigid_items(void *context, Node *const *nodes, size_t node_count, int worker_index) {
    const SceneEvaluator *evaluator = context;
    const DrawListBuilder *builder = &evaluator->draw_list_builder;
    evaluator->transform_items(builder->items, builder->item_ends, nodes, node_count, false,
                               &evaluator->accumulators[worker_index]);
}

static void transform_deformed_items(void *context, size_t begin, size_t end, int worker_index) {
    const SceneEvaluator *evaluator = context;
    const DrawListBuilder *builder = &evaluator->draw_list_builder;
    evaluator->transform_items(builder->items, builder->item_ends, builder->deformed_nodes.items + begin,
                               end - begin, true, &evaluator->accumulators[worker_index]);
}

static BoundsAccumulator make_empty_accumulator(void) {
    return (BoundsAccumulator){
        .framed_bounds = BOX_EMPTY, .excluded_bounds = BOX_EMPTY, .collapsed_bounds = BOX_EMPTY};
}

static bool merge_bounds(SceneEvaluator *evaluator, TinctError *error) {
    BoundsAccumulator merged_bounds = make_empty_accumulator();
    for (int i = 0; i < thread_pool_get_thread_count(evaluator->pool); i++) {
        box_add_box(&merged_bounds.framed_bounds, &evaluator->accumulators[i].framed_bounds);
        box_add_box(&merged_bounds.excluded_bounds, &evaluator->accumulators[i].excluded_bounds);
        box_add_box(&merged_bounds.collapsed_bounds, &evaluator->accumulators[i].collapsed_bounds);
        record_out_of_range_node(&merged_bounds, evaluator->accumulators[i].out_of_range_node);
    }
    // If every item has scale zero, the collapsed items determine the bounds.
    evaluator->state.bounds = evaluator->state.framed_bounds = box_is_empty(&merged_bounds.framed_bounds)
                                                                   ? merged_bounds.collapsed_bounds
                                                                   : merged_bounds.framed_bounds;
    box_add_box(&evaluator->state.bounds, &merged_bounds.excluded_bounds);
    return !merged_bounds.out_of_range_node ||
           set_error(error, TINCT_ERROR_LIMIT_EXCEEDED,
                     "node '%s' extends more than %g units from the origin; check its position and scale",
                     node_get_label(merged_bounds.out_of_range_node), MAX_WORLD_COORDINATE);
}

static bool report_non_finite_position(SceneEvaluator *evaluator, TinctError *error) {
    const Node *node = deformations_find_non_finite_node(evaluator->draw_list_builder.deformations);
    if (!node || evaluator->has_reported_non_finite_position)
        return true;
    evaluator->has_reported_non_finite_position = emit_warning(
        &evaluator->scene->reporter, error, (SourceLocation){.file = evaluator->scene->path},
        "node '%s': a morph target, skin or deformer yields non-finite positions; those vertices "
        "are drawn at their rest positions",
        node_get_label(node));
    return evaluator->has_reported_non_finite_position;
}

bool scene_evaluate_geometry(SceneEvaluator *evaluator, TinctError *error) {
    FrameState *state = &evaluator->state;
    for (int i = 0; i < thread_pool_get_thread_count(evaluator->pool); i++)
        evaluator->accumulators[i] = make_empty_accumulator();
    scene_update_world_transforms(&evaluator->hierarchy, state->frame.time, evaluator->pool,
                                  transform_rigid_items, evaluator);
    deformations_run(evaluator->draw_list_builder.deformations, &state->frame);
    thread_pool_run(evaluator->pool, evaluator->draw_list_builder.deformed_nodes.count, NODES_PER_TASK,
                    transform_deformed_items, evaluator);
    copy_camera_and_lights(state, evaluator->scene);
    return merge_bounds(evaluator, error) && report_non_finite_position(evaluator, error);
}

const FrameState *scene_evaluate(SceneEvaluator *evaluator, double time, TinctError *error) {
    return scene_evaluate_animation(evaluator, time, error) && scene_evaluate_geometry(evaluator, error)
               ? &evaluator->state
               : nullptr;
}

void scene_evaluate_nodes(SceneEvaluator *evaluator, double time) {
    scene_animate(evaluator->scene, time, evaluator->pool);
    scene_update_world_transforms(&evaluator->hierarchy, time, evaluator->pool, nullptr, nullptr);
    copy_camera_and_lights(&evaluator->state, evaluator->scene);
}
