#include "render/lighting/shadow_catcher.h"

#include "render/lighting/backdrop.h"
#include "render/lighting/shadow_catcher_kernels.h"

#include <tinct/lanes/maths.h>

// The blur radius per unit of distance from the occluder, at shadow_softness 1.
constexpr double PENUMBRA_SLOPE = 0.1;
// The strength exceeds 1, because the blur halves the occlusion at an object's silhouette, which is the only
// visible part.
constexpr double CONTACT_STRENGTH = 1.5;
// A smaller alpha rounds to 0 in 8 bits.
constexpr float MIN_VISIBLE_ALPHA = 0.5F / 255;
constexpr size_t ROWS_PER_TASK = 16;

struct ShadowCatcher {
    const CatcherKernels *kernels;
    CatcherTexture texture;
    bool has_visible_texels;
    // The bounds of the visible texels as rays: see CatcherTexture.texel_from_ray. The z axis is unused.
    Box ray_bounds;
    Backdrop backdrop;
};

// ---- The plane ----

// The maximum horizontal length of a shadow, per unit of occluder height.
static double compute_shadow_slope(const FrameState *state, const ViewState *view, Vector top_center) {
    const Affine world_from_view = affine_invert_rigid(&view->projection.view_from_world);
    double max_slope = 1;
    for (int i = 0; state->frame.shadows && i < view->plugin_view.light_count; i++) {
        const TinctLight *light = &view->lights[i];
        Vector ray = affine_transform_direction(&world_from_view, vector_load_floats(light->direction));
        if (light->positional)
            ray = vector_subtract(
                top_center, affine_transform_point(&world_from_view, vector_load_floats(light->position)));
        if (!light->in_environment && ray.y < 0)
            max_slope = fmax(max_slope, 1.4 * hypot(ray.x, ray.z) / -ray.y);
    }
    return fmin(max_slope, 4);
}

static bool is_camera_above(const Projection *projection, double ground_level) {
    const Affine world_from_view = affine_invert_rigid(&projection->view_from_world);
    return projection->orthographic ? world_from_view.m[1][2] > 0 : world_from_view.m[1][3] > ground_level;
}

CatcherPlane fit_catcher_plane(const FrameState *state, const ViewState *view, double ground_level) {
    const Box *bounds = &state->framed_bounds;
    if (!state->settings.has_ground || box_get_radius(bounds) == 0 ||
        !is_camera_above(&view->projection, ground_level))
        return (CatcherPlane){};
    const Vector extent = vector_subtract(bounds->max, bounds->min);
    const Vector center = box_get_center(bounds);
    // `ground_level` has single precision relative to the center of the camera fit. Rounding `ground_level`
    // makes the plane independent of that center.
    const double level_step = exp2(logb(vector_compute_length(extent)) - 16);
    ground_level = round(ground_level / level_step) * level_step;
    // The vertical offset moves a flat bottom face in front of the near plane of render_occluder_heights.
    CatcherPlane plane = {
        true, .center = {center.x, ground_level - 5e-4 * vector_compute_length(extent), center.z}};
    plane.scene_height = bounds->max.y - plane.center.y;
    const double slope = compute_shadow_slope(state, view, (Vector){center.x, bounds->max.y, center.z});
    plane.half_size = 0.85 * hypot(extent.x, extent.z) + slope * plane.scene_height;
    return plane;
}

Box compute_receiver_bounds(const FrameState *state, const CatcherPlane *plane) {
    Box bounds = state->bounds;
    if (plane->is_visible) {
        const Vector half_diagonal = {plane->half_size, 0, plane->half_size};
        box_add_point(&bounds, vector_subtract(plane->center, half_diagonal));
        box_add_point(&bounds, vector_add(plane->center, half_diagonal));
    }
    return bounds;
}

static bool is_small_frame(const RenderSettings *settings) {
    return MIN(settings->width, settings->height) <= 2 * MAX_CATCHER_SIZE;
}

// The view is upward through the plane, with +x to the right and +z at the top.
bool render_occluder_heights(RenderDevice *device, const ShadowScene *scene, const CatcherPlane *plane,
                             Attachment *heights, TinctError *error) {
    const Vector target = vector_add(plane->center, (Vector){0, plane->half_size, 0});
    const Projection projection = {affine_look_at(plane->center, target, (Vector){0, 0, 1}),
                                   .orthographic = true, .half_height = plane->half_size,
                                   .far = 2 * plane->scene_height};
    const int texture_size = MAX_CATCHER_SIZE >> is_small_frame(&scene->state->settings);
    *heights = make_unbound_attachment(PIXEL_FORMAT_R32F, texture_size, texture_size);
    return attachment_pool_bind(&device->attachments, SLOT_OCCLUDER_HEIGHTS, heights, error) &&
           render_caster_depth(device, scene, &projection, *heights, error);
}

// ---- The draw item ----

static bool initialize_catcher(ShadowCatcher *catcher, TinctIsa isa, TinctError *error) {
    static const TinctPlan plan = {.fragment_inputs = TINCT_IN_PIXEL,
                                   .layer_count = 1,
                                   .layers = {{.cull = TINCT_CULL_BACK, .blend = TINCT_BLEND_SOFT}}};
    catcher->kernels = ISA_SELECT(catcher_kernels, isa);
    const TinctPlugin plugin = {.name = "shadow_catcher",
                                .shade_fragments = catcher->kernels->shade_fragments};
    return backdrop_initialize(&catcher->backdrop, &plugin, &plan, &catcher->texture, error);
}

ShadowCatcher *shadow_catcher_create(TinctIsa isa, TinctError *error) {
    ShadowCatcher *catcher = allocate_zeroed(1, sizeof *catcher);
    if (catcher ? initialize_catcher(catcher, isa, error) : set_memory_error(error))
        return catcher;
    shadow_catcher_destroy(catcher);
    return nullptr;
}

void shadow_catcher_destroy(ShadowCatcher *catcher) {
    if (catcher)
        backdrop_release(&catcher->backdrop);
    free(catcher);
}

const DrawItem *shadow_catcher_get_item(const ShadowCatcher *catcher) {
    return catcher->has_visible_texels ? &catcher->backdrop.item : nullptr;
}

// ---- The texture ----

// Texel space has its origin at the center of the first texel, and its unit is one texel along x and z.
static Affine compute_world_from_texel(const CatcherPlane *plane, int texture_size) {
    const double texel_size = 2 * plane->half_size / texture_size;
    const double offset = texel_size / 2 - plane->half_size;
    return affine_compose(vector_add(plane->center, (Vector){offset, 0, offset}), QUATERNION_IDENTITY,
                          (Vector){texel_size, texel_size, texel_size});
}

// The contact shadow of a flat scene has little weight in the widely blurred layers.
static void compute_contact_weights(CatcherTexture *texture, double scene_height) {
    double weight_sum = 0;
    for (int k = 0; k < texture->layer_count; k++) {
        const double height_ratio = scene_height / ((double)(2 << k) * texture->texel_size);
        weight_sum += texture->contact_weights[k] =
            (float)((k == 0 ? 1 : fmin(height_ratio * height_ratio, 1)) * pow(0.8, k));
    }
    for (int k = 0; k < texture->layer_count; k++)
        texture->contact_weights[k] *= (float)(CONTACT_STRENGTH / weight_sum);
}

// A ray hits the plane where its y in texel space is 0.
static void compute_texel_from_ray(CatcherTexture *texture, const Affine *view_from_texel,
                                   bool is_orthographic) {
    Affine texel_from_view = {};
    affine_invert(view_from_texel, &texel_from_view);
    const double (*matrix)[4] = texel_from_view.m;
    // The ray is p + t * q, where p is constant and q is linear in (x, y, 1), or the reverse.
    const int constant_column = is_orthographic ? 2 : 3;
    for (int k = 0; k < 3; k++) {
        const int column = k < 2 ? k : is_orthographic ? 3 : 2;
        const double scale = (column == 2 ? 1 : -1) / matrix[1][constant_column];
        for (int axis = 0; axis < 2; axis++) {
            const double determinant = matrix[2 * axis][constant_column] * matrix[1][column] -
                                       matrix[2 * axis][column] * matrix[1][constant_column];
            texture->texel_from_ray[axis][k] = determinant * scale;
        }
        texture->texel_from_ray[2][k] = is_orthographic ? k == 2 : matrix[1][column] * scale;
    }
}

static void classify_lights(CatcherTexture *texture, const CatcherInputs *inputs) {
    const TinctView *view = inputs->view;
    const float mean_ambient = (view->ambient[0] + view->ambient[1] + view->ambient[2]) / 3;
    texture->uniform_irradiance = MAX(mean_ambient, 1e-3F) + inputs->indirect_irradiance;
    for (const TinctLight *light = view->lights; light < view->lights + view->light_count; light++) {
        const double cosine =
            -vector_dot(vector_load_floats(light->direction), vector_load_floats(texture->normal));
        const float irradiance = luminance(splat3(light->color))[0] * (float)fmax(cosine, 0);
        if (light->positional || light->shadow)
            texture->varying_lights[texture->varying_light_count++] = (CatcherLight){light, irradiance};
        else
            texture->uniform_irradiance += irradiance;
    }
}

static CatcherTexture make_catcher_texture(const CatcherInputs *inputs, const Affine *world_from_texel) {
    const RenderSettings *settings = &inputs->state->settings;
    CatcherTexture texture = {.size = inputs->occluder_heights.width,
                              .layer_count = MAX_CATCHER_LAYER_COUNT - is_small_frame(settings),
                              .occluder_heights = inputs->occluder_heights.data,
                              .texel_size = (float)world_from_texel->m[0][0],
                              .penumbra_slope = (float)(PENUMBRA_SLOPE * settings->shadow_softness),
                              .encodes_srgb = settings->is_transparent && settings->is_linear};
    const Affine view_from_texel = affine_multiply(&inputs->projection->view_from_world, world_from_texel);
    vector_store_floats(affine_get_column(&view_from_texel, 0), texture.step_x);
    vector_store_floats(affine_get_column(&inputs->projection->view_from_world, 1), texture.normal);
    vector_store_floats(affine_get_column(&view_from_texel, 2), texture.step_y);
    vector_store_floats(affine_get_column(&view_from_texel, 3), texture.origin);
    compute_texel_from_ray(&texture, &view_from_texel, inputs->projection->orthographic);
    classify_lights(&texture, inputs);
    compute_contact_weights(&texture, inputs->plane->scene_height);
    return texture;
}

static bool bind_layers(CatcherTexture *texture, AttachmentPool *pool, TinctError *error) {
    Attachment layers =
        make_unbound_attachment(PIXEL_FORMAT_R32F, texture->size, (texture->layer_count + 1) * texture->size);
    if (!attachment_pool_bind(pool, SLOT_CATCHER_LAYERS, &layers, error))
        return false;
    texture->scratch = layers.data;
    for (int k = 0; k < texture->layer_count; k++)
        texture->layers[k] = texture->scratch + (k + 1) * texture->size * texture->size;
    return true;
}

// The texel-space bounds of the texels in row `y` that are visible after bilinear filtering.
static Box compute_visible_span(const CatcherTexture *texture, int y) {
    const float *row = texture->layers[0] + y * texture->size;
    int begin = 0;
    int end = texture->size;
    while (begin < end && !any(load(row, begin) >= MIN_VISIBLE_ALPHA))
        begin += TINCT_LANES;
    while (begin < end && !any(load(row, end - TINCT_LANES) >= MIN_VISIBLE_ALPHA))
        end -= TINCT_LANES;
    return begin < end ? (Box){{begin - 1, 0, y - 1}, {end, 1, y + 1}} : BOX_EMPTY;
}

static void add_ray_bounds(Box *ray_bounds, const Box *span_bounds, const Affine *view_from_texel,
                           bool is_orthographic) {
    for (int k = 0; k < 4 && !box_is_empty(span_bounds); k++) {
        const Vector corner = {k & 1 ? span_bounds->max.x : span_bounds->min.x, 0,
                               k & 2 ? span_bounds->max.z : span_bounds->min.z};
        const Vector point = affine_transform_point(view_from_texel, corner);
        if (is_orthographic || point.z < 0)
            box_add_point(ray_bounds, vector_scale(point, is_orthographic ? 1 : -1 / point.z));
        else
            *ray_bounds = (Box){{-INFINITY, -INFINITY, 0}, {INFINITY, INFINITY, 0}};
    }
}

// Shrinks the item and the ray bounds to the visible texels, because every covered pixel requires a blend.
static void crop_to_visible_texels(ShadowCatcher *catcher, const Affine *world_from_texel,
                                   const Projection *projection) {
    const Affine view_from_texel = affine_multiply(&projection->view_from_world, world_from_texel);
    Box bounds = catcher->ray_bounds = BOX_EMPTY;
    for (int y = 0; y < catcher->texture.size; y++) {
        const Box span = compute_visible_span(&catcher->texture, y);
        box_add_box(&bounds, &span);
        add_ray_bounds(&catcher->ray_bounds, &span, &view_from_texel, projection->orthographic);
    }
    const Affine texel_from_mesh =
        affine_compose(bounds.min, QUATERNION_IDENTITY, vector_subtract(bounds.max, bounds.min));
    catcher->backdrop.item.world_from_mesh = affine_multiply(world_from_texel, &texel_from_mesh);
    catcher->has_visible_texels = !box_is_empty(&bounds);
}

static int clamp_pixel_coordinate(double coordinate, int pixel_count) {
    return (int)fmin(fmax(coordinate, 0), pixel_count);
}

BackgroundShadow shadow_catcher_get_background_shadow(const ShadowCatcher *catcher, const TinctView *view) {
    const Box *ray_bounds = &catcher->ray_bounds;
    const float *principal_point = view->principal_point;
    const int left =
        clamp_pixel_coordinate(principal_point[0] + ray_bounds->min.x / view->pixel_width, view->width);
    const int right =
        clamp_pixel_coordinate(principal_point[0] + ray_bounds->max.x / view->pixel_width + 1, view->width);
    const int top =
        clamp_pixel_coordinate(principal_point[1] - ray_bounds->max.y / view->pixel_size, view->height);
    const int bottom =
        clamp_pixel_coordinate(principal_point[1] - ray_bounds->min.y / view->pixel_size + 1, view->height);
    return (BackgroundShadow){
        catcher->kernels->sample_alphas, &catcher->texture, {left, top, right - left, bottom - top}};
}

bool shadow_catcher_update(ShadowCatcher *catcher, RenderDevice *device, const CatcherInputs *inputs,
                           TinctError *error) {
    const Affine world_from_texel = compute_world_from_texel(inputs->plane, inputs->occluder_heights.width);
    CatcherTexture *texture = &catcher->texture;
    *texture = make_catcher_texture(inputs, &world_from_texel);
    if (!bind_layers(texture, &device->attachments, error))
        return false;
    const size_t row_count = (size_t)texture->size;
    thread_pool_run(device->pool, row_count, ROWS_PER_TASK, catcher->kernels->distribute_occlusion, texture);
    for (int layer = texture->layer_count - 1; layer >= 0; layer--) {
        texture->current_layer = layer;
        thread_pool_run(device->pool, row_count, ROWS_PER_TASK, catcher->kernels->blur_horizontally, texture);
        thread_pool_run(device->pool, row_count, ROWS_PER_TASK, catcher->kernels->blur_vertically, texture);
    }
    crop_to_visible_texels(catcher, &world_from_texel, inputs->projection);
    return true;
}
