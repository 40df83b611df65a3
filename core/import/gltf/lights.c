// Cameras, and the lights of KHR_lights_punctual.
#include "import/gltf/gltf.h"
#include "scene/pose.h"

#include <float.h>

// The maximum irradiance at the model's center. At 1, a surface renders in its base color.
constexpr double MAX_IRRADIANCE = 1.5;

static double convert_radians_to_degrees(double radians) {
    return radians / convert_degrees_to_radians(1);
}

static void register_instance(GltfValue list_element, GltfList list, void *object) {
    void **list_head = &list_element.gltf->object_cache[list][list_element.index];
    ObjectInstance *instance = gltf_allocate_scratch(list_element, 1, sizeof *instance);
    if (!instance)
        return;
    *instance = (ObjectInstance){object, *list_head};
    *list_head = instance;
}

void gltf_add_camera(GltfValue node_object, const Node *node) {
    static const char *const type_names[] = {"perspective", "orthographic", nullptr};
    GltfReader *gltf = node_object.gltf;
    const GltfValue camera_object =
        gltf_get_list_element(gltf, GLTF_CAMERAS, gltf_get_index(node_object, "camera", GLTF_CAMERAS));
    char name_buffer[GLTF_NAME_SIZE];
    const char *name = gltf_get_name(camera_object, "camera", name_buffer);
    gltf_warn_about_extensions(camera_object);
    if (!camera_object.json || gltf->has_failed)
        return;
    Camera *camera = scene_add_model_camera(
        gltf->scene, name == name_buffer && node->name ? node->name : name, gltf->import->error);
    if (!gltf_check_result(gltf, camera != nullptr))
        return;
    const int type_index = gltf_get_enum(camera_object, "type", type_names, -1);
    const GltfValue projection = gltf_get_object(camera_object, type_names[type_index]);
    register_instance(camera_object, GLTF_CAMERAS, camera);
    camera->node = node;
    camera->is_orthographic = type_index == 1;
    camera->fov = convert_radians_to_degrees(
        gltf_get_number(projection, "yfov", convert_degrees_to_radians(camera->fov)));
    camera->height = 2 * fabs(gltf_get_number(projection, "ymag", 0));
    camera->near = fmax(gltf_get_number(projection, "znear", 0), 0);
    // A near distance of 0 would be fitted to the scene, which can extend behind an orthographic camera.
    if (camera->is_orthographic)
        camera->near = fmax(camera->near, FLT_MIN);
    camera->far = fmax(gltf_get_number(projection, "zfar", 0), 0);
    // Clamped rather than rejected, because the camera may never be used.
    camera->fov = fmin(fmax(camera->fov, 0.001), MAX_FOV_DEGREES);
}

static void read_light(GltfValue light_object, Light *light) {
    static const char *const type_names[] = {"directional", "point", "spot", nullptr};
    const GltfValue spot_object = gltf_get_object(light_object, "spot");
    light->kind = (LightKind)gltf_get_enum(light_object, "type", type_names, -1);
    gltf_read_numbers(light_object, "color", light->color, 3);
    for (int i = 0; i < 3; i++)
        light->color[i] = fmin(fmax(light->color[i], 0), 1);
    // In glTF's units, an intensity of pi renders a surface in its base color.
    light->intensity = fmax(gltf_get_number(light_object, "intensity", 1), 0) / M_PI;
    light->falloff = light->kind == LIGHT_DIRECTIONAL ? 0 : 2;
    light->range = fmax(gltf_get_number(light_object, "range", 0), 0);
    light->inner_cone_degrees = convert_radians_to_degrees(gltf_get_number(spot_object, "innerConeAngle", 0));
    light->outer_cone_degrees =
        convert_radians_to_degrees(gltf_get_number(spot_object, "outerConeAngle", M_PI / 4));
}

void gltf_add_light(GltfValue node_object, const Node *node) {
    GltfReader *gltf = node_object.gltf;
    const size_t light_index =
        gltf_get_index(gltf_get_extension(node_object, "KHR_lights_punctual"), "light", GLTF_LIGHTS);
    const GltfValue light_object = gltf_get_list_element(gltf, GLTF_LIGHTS, light_index);
    char name_buffer[GLTF_NAME_SIZE];
    const char *name = gltf_get_name(light_object, "light", name_buffer);
    if (light_object.json && gltf->scene->lights.count >= MAX_LIGHTS)
        gltf_warn_once(node_object, "light limit",
                       "this light and later ones are ignored: the limit is %d lights", MAX_LIGHTS);
    gltf_warn_about_extensions(light_object);
    if (!light_object.json || gltf->has_failed || gltf->scene->lights.count >= MAX_LIGHTS)
        return;
    Light *light = scene_add_light(gltf->scene, name, gltf->import->error);
    if (!gltf_check_result(gltf, light != nullptr))
        return;
    register_instance(light_object, GLTF_LIGHTS, light);
    light->node = node;
    read_light(light_object, light);
}

// Approximate bounds, from two corners of each mesh's rest-pose bounding box.
static Box estimate_model_bounds(const Scene *scene, size_t first_node_index) {
    Box bounds = BOX_EMPTY;
    for (size_t i = first_node_index; i < scene->nodes.count; i++) {
        const Node *node = scene->nodes.items[i];
        if (!node->mesh)
            continue;
        const Affine world_from_mesh = affine_pretranslate(&node->world_from_node, node->mesh->origin);
        box_add_point(&bounds, affine_transform_point(&world_from_mesh, node->mesh->bounds.min));
        box_add_point(&bounds, affine_transform_point(&world_from_mesh, node->mesh->bounds.max));
    }
    return bounds;
}

static double estimate_irradiance(const Light *light, double intensity, const Box *model_bounds) {
    const Vector offset =
        vector_subtract(affine_get_column(&light->node->world_from_node, 3), box_get_center(model_bounds));
    const double distance = fmax(vector_compute_length(offset), box_get_radius(model_bounds) / 2);
    const double max_channel_intensity =
        intensity * fmax(light->color[0], fmax(light->color[1], light->color[2]));
    return light->range > 0 && light->falloff > 0 && distance > light->range + box_get_radius(model_bounds)
               ? 0
               : max_channel_intensity / pow(distance, light->falloff);
}

typedef void (*IntensityVisitor)(Track *track, double *context);

// The values of an intensity track are never shared, because the reader converts their unit.
static void visit_intensity_tracks(const Scene *scene, const Light *light, IntensityVisitor visitor,
                                   double *context) {
    for (size_t i = 0; i < scene->clips.count; i++)
        for (size_t k = 0; k < scene->clips.items[i]->tracks.count; k++)
            if (scene->clips.items[i]->tracks.items[k].target == &light->intensity)
                visitor(&scene->clips.items[i]->tracks.items[k], context);
}

static void update_peak_intensity(Track *track, double *peak_intensity) {
    for (size_t i = 0; i < track->key_count; i++) {
        double intensity = 0;
        track_sample(track, track->times[i], &intensity);
        *peak_intensity = fmax(*peak_intensity, intensity);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void scale_intensity_keys(Track *track, double *intensity_scale) {
    for (size_t i = 0; i < track->key_count * (track->interpolation == INTERPOLATE_CUBIC ? 3 : 1); i++)
        ((double *)track->values)[i] *= *intensity_scale;
}

// Sums the irradiance of each light at its peak intensity. Permanently hidden lights are excluded.
static double estimate_total_irradiance(const GltfReader *gltf, size_t first_light_index,
                                        size_t first_node_index) {
    const Scene *scene = gltf->scene;
    const Box model_bounds = estimate_model_bounds(scene, first_node_index);
    double total_irradiance = 0;
    for (size_t i = first_light_index; i < scene->lights.count; i++) {
        const Light *light = scene->lights.items[i];
        double peak_intensity = light->intensity;
        visit_intensity_tracks(scene, light, update_peak_intensity, &peak_intensity);
        if (!light->node->is_hidden || gltf->has_visibility_tracks)
            total_irradiance += estimate_irradiance(light, peak_intensity, &model_bounds);
    }
    return total_irradiance;
}

// Intensities are in lux and candela, often in the thousands, and glTF stores no exposure.
bool gltf_limit_light_exposure(GltfReader *gltf, size_t first_light_index, size_t first_node_index) {
    Scene *scene = gltf->scene;
    if (scene->lights.count == first_light_index)
        return true;
    Hierarchy hierarchy = {};
    const bool is_sorted = hierarchy_sort(&hierarchy, scene, gltf->import->error);
    if (is_sorted) {
        hierarchy_update_visibility(&hierarchy);
        scene_update_world_transforms(&hierarchy, 0, gltf->import->options->pool, nullptr, nullptr);
    }
    hierarchy_release(&hierarchy);
    double intensity_scale =
        MAX_IRRADIANCE / estimate_total_irradiance(gltf, first_light_index, first_node_index);
    for (size_t i = first_light_index; intensity_scale > 0 && intensity_scale < 1 && i < scene->lights.count;
         i++) {
        scene->lights.items[i]->intensity *= intensity_scale;
        visit_intensity_tracks(scene, scene->lights.items[i], scale_intensity_keys, &intensity_scale);
    }
    return is_sorted;
}
