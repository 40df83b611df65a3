// A penumbra is always the same number of texels wide, so a softer shadow has a smaller and cheaper map.
#include "render/lighting/shadow_maps.h"

#include "render/lighting/shadow_casters.h"
#include "render/primitive_size.h"

constexpr int MIN_MAP_SIZE = 32;
constexpr int CUBE_FACE_COUNT = 6;
constexpr int CUBE_FACE_POSITIVE_Z = 4;
constexpr double NORMAL_OFFSET_IN_TEXELS = 1.7;

bool render_caster_depth(RenderDevice *device, const ShadowScene *scene, const Projection *projection,
                         Attachment depth, TinctError *error) {
    const FrameState *state = scene->state;
    const double pixel_scale = (double)depth.height / state->settings.height;
    const RasterPass pass = {.kind = RASTER_PASS_SHADOW,
                             .draw_list = {state->items, state->item_count},
                             .frame = &state->frame,
                             .view = &scene->view->plugin_view,
                             .projection = *projection,
                             .caster_filter = scene->caster_filter,
                             .width = depth.width,
                             .height = depth.height,
                             .samples = 1,
                             .supersample = 1,
                             .primitive_sizes = compute_primitive_sizes(&state->settings, pixel_scale),
                             .framebuffer.depth = depth};
    RasterResult raster_result;
    return raster_execute_pass(device->raster, &pass, &raster_result, error);
}

// ---- Map layout ----

static int round_up_map_size(double texel_count) {
    return (int)ceil(fmax(texel_count, MIN_MAP_SIZE) / SHADOW_SIZE_ALIGNMENT) * SHADOW_SIZE_ALIGNMENT;
}

static int get_face_count(const ShadowFrustum *frustum) {
    return frustum->kind == TINCT_SHADOW_CUBE ? CUBE_FACE_COUNT : 1;
}

// The size is independent of the positions of the casters, so that motion causes no allocation. If
// `map_count` exceeds 2, the maps share a fixed texel budget.
static int get_max_face_size(const ShadowScene *scene, int face_count, int map_count) {
    const double size_limit = MAX_SHADOW_MAP_SIZE / sqrt(face_count * fmax(map_count / 2.0, 1));
    return round_up_map_size(fmin(3 * get_shadow_resolution(scene), size_limit));
}

// Selects a face size of at most `max_size`, and adjusts the texel size and projection of `frustum` to match.
static ShadowFilter make_shadow_filter(ShadowFrustum *frustum, int max_size) {
    const double *half_size = frustum->half_size;
    frustum->texel_size =
        fmax(frustum->texel_size, 2 * fmax(half_size[0], half_size[1]) / (max_size - 2 * SHADOW_BORDER_SIZE));
    int face_sizes[2];
    for (int axis = 0; axis < 2; axis++)
        face_sizes[axis] = MIN(
            round_up_map_size(2 * half_size[axis] / frustum->texel_size + 2 * SHADOW_BORDER_SIZE), max_size);
    frustum->projection.half_height = face_sizes[1] * frustum->texel_size / 2;
    // Depths are mapped to [-1, 0.9], because 1 denotes the absence of a caster.
    const double depth_scale = 1.9 / (frustum->projection.far - frustum->receiver_distance);
    return (ShadowFilter){.width = face_sizes[0],
                          .height = face_sizes[1],
                          .depth_scale = (float)depth_scale,
                          .depth_offset = (float)(-1 - frustum->receiver_distance * depth_scale)};
}

// Appends to `light_from_source` the rotation into cube map face `face`, in the convention of lanes/shadow.h.
static Affine rotate_to_cube_face(int face, const Affine *light_from_source) {
    const int axis = face / 2;
    const double sign = face % 2 ? -1 : 1;
    Affine face_from_light = {};
    face_from_light.m[0][(axis + 1) % 3] = sign;
    face_from_light.m[1][(axis + 2) % 3] = -1;
    face_from_light.m[2][axis] = -sign;
    return affine_multiply(&face_from_light, light_from_source);
}

// The outermost rendered texels serve as the texture's border.
static TinctShadow make_plugin_shadow(const ShadowFrustum *frustum, const ShadowFilter *filter,
                                      const Projection *camera_projection) {
    const int width = filter->width - 2;
    const int height = get_face_count(frustum) * filter->height - 2;
    TinctShadow shadow = {
        .kind = frustum->kind,
        .uv_scale = {(float)(1 / (frustum->texel_size * width)), (float)(1 / (frustum->texel_size * height))},
        .face_step = (float)filter->height / (float)height,
        .depth_scale = filter->depth_scale,
        .depth_offset = filter->depth_offset,
        .blur = (float)(NORMAL_OFFSET_IN_TEXELS * frustum->texel_size),
        .map = {filter->texels, TINCT_TEXEL_F32, .width = width, .height = height, .level_count = 1}};
    const Affine world_from_view = affine_invert_rigid(&camera_projection->view_from_world);
    Affine light_from_view = affine_multiply(&frustum->projection.view_from_world, &world_from_view);
    if (frustum->kind != TINCT_SHADOW_CUBE)
        light_from_view = rotate_to_cube_face(CUBE_FACE_POSITIVE_Z, &light_from_view);
    affine_store_floats(&light_from_view, shadow.light_from_view);
    return shadow;
}

// ---- Rendering ----

static bool render_faces(RenderDevice *device, const ShadowScene *scene, const ShadowFrustum *frustum,
                         ShadowFilter filter, TinctError *error) {
    const ShadowKernels *kernels = ISA_SELECT(shadow_kernels, device->isa);
    const Attachment depth =
        attachment_wrap_memory(filter.depths, PIXEL_FORMAT_R32F, SHADOW_SUPERSAMPLE * filter.width,
                               SHADOW_SUPERSAMPLE * filter.height, 0);
    for (int face = 0; face < get_face_count(frustum); face++) {
        Projection projection = frustum->projection;
        if (frustum->kind == TINCT_SHADOW_CUBE)
            projection.view_from_world = rotate_to_cube_face(face, &frustum->projection.view_from_world);
        if (!render_caster_depth(device, scene, &projection, depth, error))
            return false;
        thread_pool_run(device->pool, (size_t)filter.height, 32, kernels->filter_horizontally, &filter);
        thread_pool_run(device->pool, (size_t)filter.height, 32, kernels->filter_vertically, &filter);
        filter.texels += SHADOW_MOMENT_COUNT * filter.width * filter.height;
        filter.lit_depths += filter.width * filter.height;
    }
    return true;
}

// Covers every input of render_faces, unless plugins affect the casters' coverage.
static Hash compute_map_key(const ShadowScene *scene, const ShadowFrustum *frustum,
                            const ShadowFilter *filter, int max_size) {
    const Projection *projection = &frustum->projection;
    const CasterFilter *caster_filter = &scene->caster_filter;
    const double scalar_inputs[] = {scene->geometry_version,
                                    scene->state->settings.height,
                                    frustum->kind,
                                    projection->half_height,
                                    projection->near,
                                    projection->far,
                                    filter->width,
                                    filter->height,
                                    filter->depth_scale,
                                    filter->depth_offset,
                                    max_size,
                                    scene->state->has_programmable_coverage};
    Hash key = hash_bytes(scalar_inputs, sizeof scalar_inputs);
    hash_append(&key, &projection->view_from_world, sizeof projection->view_from_world);
    hash_append(&key, caster_filter->excluded_items, sizeof caster_filter->excluded_items);
    return key;
}

static bool render_shadow_map(ShadowMaps *shadow_maps, RenderDevice *device, const ShadowScene *scene,
                              int light_index, int map_count, TinctError *error) {
    ShadowFrustum frustum = fit_shadow_frustum(scene, light_index);
    if (!(frustum.texel_size > 0 && frustum.projection.far > frustum.receiver_distance))
        return true;
    const int max_size = get_max_face_size(scene, get_face_count(&frustum), map_count);
    const int depth_size = SHADOW_SUPERSAMPLE * max_size;
    Attachment depth_attachment = make_unbound_attachment(PIXEL_FORMAT_R32F, depth_size, depth_size);
    Attachment moment_attachment = make_unbound_attachment(
        PIXEL_FORMAT_R32F, (SHADOW_MOMENT_COUNT + 1) * max_size, get_face_count(&frustum) * max_size);
    if (!attachment_pool_bind(&device->attachments, SLOT_LIGHTING_SCRATCH, &depth_attachment, error) ||
        !attachment_pool_bind(&device->attachments, SLOT_FIRST_SHADOW_MAP + light_index, &moment_attachment,
                              error))
        return false;
    ShadowFilter filter = make_shadow_filter(&frustum, max_size);
    filter.depths = depth_attachment.data;
    filter.texels = moment_attachment.data;
    filter.lit_depths =
        filter.texels + SHADOW_MOMENT_COUNT * get_face_count(&frustum) * filter.width * filter.height;
    shadow_maps->maps[light_index] = make_plugin_shadow(&frustum, &filter, &scene->view->projection);
    shadow_maps->lights[light_index].shadow = &shadow_maps->maps[light_index];
    const Hash key = compute_map_key(scene, &frustum, &filter, max_size);
    if (!scene->state->has_programmable_coverage && hash_is_equal(key, shadow_maps->map_keys[light_index]))
        return true;
    shadow_maps->map_keys[light_index] = (Hash){};
    if (!render_faces(device, scene, &frustum, filter, error))
        return false;
    shadow_maps->map_keys[light_index] = key;
    return true;
}

static bool is_shadow_casting_light(const ShadowScene *scene, int light_index) {
    if (light_index >= scene->state->light_count)
        return light_index == scene->state->light_count && scene->view->has_key_shadow;
    const float *color = scene->view->lights[light_index].color;
    return color[0] + color[1] + color[2] > 0 && scene->state->lights[light_index].light.casts_shadow;
}

// Imported lights are positioned so that no visible face occludes them, often inside a single-sided fixture.
static ShadowScene make_light_scene(const ShadowScene *scene, int light_index) {
    ShadowScene light_scene = *scene;
    light_scene.caster_filter.culls_faces =
        light_index < scene->state->light_count && scene->state->lights[light_index].light.is_imported;
    select_shadow_casters(&light_scene, light_index);
    return light_scene;
}

bool shadow_maps_render(ShadowMaps *shadow_maps, RenderDevice *device, const ShadowScene *scene,
                        TinctError *error) {
    shadow_maps->plugin_view = scene->view->plugin_view;
    shadow_maps->plugin_view.lights = shadow_maps->lights;
    int map_count = 0;
    for (int i = 0; i < shadow_maps->plugin_view.light_count; i++) {
        shadow_maps->lights[i] = scene->view->lights[i];
        map_count += is_shadow_casting_light(scene, i);
    }
    for (int i = 0; i < shadow_maps->plugin_view.light_count; i++) {
        if (!is_shadow_casting_light(scene, i))
            continue;
        const ShadowScene light_scene = make_light_scene(scene, i);
        if (box_get_radius(&light_scene.caster_bounds) > 0 &&
            !render_shadow_map(shadow_maps, device, &light_scene, i, map_count, error))
            return false;
    }
    return true;
}
