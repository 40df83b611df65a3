// Describes a scene as JSON.
#include "api/description.h"

#include "api/json_text.h"
#include "config/model_instance.h"
#include "scene/measurements.h"

#include <tinct/info.h>

static const Model *find_standalone_model(const TinctScene *scene) {
    const ModelInstance *instance =
        scene->scene->is_standalone_model ? scene->config->sections[OBJECT_NODE].head->instance : nullptr;
    return instance ? instance->model : nullptr;
}

const ModelMetadata *scene_get_model_metadata(const TinctScene *scene) {
    static const ModelMetadata EMPTY_METADATA = {};
    const Model *model = find_standalone_model(scene);
    return model ? &model->metadata : &EMPTY_METADATA;
}

// The root of a model has only the rotation that makes y its up axis.
static Vector compute_size_on_file_axes(const TinctScene *scene, const Box *world_bounds) {
    if (box_is_empty(world_bounds))
        return (Vector){};
    const Model *model = find_standalone_model(scene);
    const Affine *world_from_file = model ? model->content->nodes.items[0]->matrix : nullptr;
    const Affine file_from_world = world_from_file ? affine_invert_rigid(world_from_file) : AFFINE_IDENTITY;
    const Box bounds = box_transform(&file_from_world, world_bounds);
    return vector_subtract(bounds.max, bounds.min);
}

// JSON has no infinity, which nested scales can produce.
static json_t *encode_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *scene_describe_geometry(TinctScene *scene, TinctError *error) {
    Measurements measurements;
    if (!scene_measure(scene->scene, scene->engine->pool, &measurements, error))
        return nullptr;
    const Vector bounds_size = compute_size_on_file_axes(scene, &measurements.bounds);
    json_t *json_description = json_pack(
        "{s:I, s:I, s:I, s:I, s:[ooo], s:s?, s:o, s:o, s:b}", "triangles",
        (json_int_t)measurements.triangle_count, "lines", (json_int_t)measurements.line_count, "points",
        (json_int_t)measurements.point_count, "vertices", (json_int_t)measurements.vertex_count, "size",
        encode_number(bounds_size.x), encode_number(bounds_size.y), encode_number(bounds_size.z), "units",
        scene_get_model_metadata(scene)->units, "volume",
        measurements.is_closed ? encode_number(measurements.volume) : json_null(), "area",
        encode_number(measurements.area), "closed", measurements.is_closed);
    if (!json_description)
        set_memory_error(error);
    return json_description;
}

// Takes ownership of `json_list` and `element`. Returns `json_list`, or nullptr if an argument is nullptr or
// allocation fails.
static json_t *append_element(json_t *json_list, json_t *element) {
    if (json_array_append_new(json_list, element) == 0)
        return json_list;
    json_decref(json_list);
    return nullptr;
}

static json_t *encode_name(const char *name) {
    return encode_json_text(name ? name : "");
}

static json_t *encode_names(const NameList *names) {
    json_t *json_list = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_list = append_element(json_list, encode_name(names->items[i]));
    return json_list;
}

static json_t *encode_materials(const TinctScene *scene) {
    json_t *json_list = json_array();
    for (const Section *section = scene->config->sections[OBJECT_MATERIAL].head; section;
         section = section->next)
        if (section_has_imported_material(section) || section->is_referenced)
            json_list = append_element(json_list, encode_name(section->name));
    return json_list;
}

static json_t *encode_cameras(const Scene *scene) {
    json_t *json_list = json_array();
    for (size_t i = 0; i < scene->model_cameras.count; i++) {
        const Camera *camera = scene->model_cameras.items[i];
        json_list =
            append_element(json_list, json_pack("{s:o, s:s}", "name", encode_name(camera->name), "projection",
                                                camera->is_orthographic ? "orthographic" : "perspective"));
    }
    return json_list;
}

static json_t *encode_clips(const TinctScene *scene) {
    const size_t clip_count = tinct_scene_list_clips(scene, nullptr, 0);
    TinctClipInfo *clips = allocate_zeroed(clip_count, sizeof *clips);
    json_t *json_list = clips ? json_array() : nullptr;
    tinct_scene_list_clips(scene, clips, clip_count);
    for (size_t i = 0; clips && i < clip_count; i++)
        json_list = append_element(json_list, json_pack("{s:o, s:o}", "name", encode_name(clips[i].name),
                                                        "duration", encode_number(clips[i].duration)));
    free(clips);
    return json_list;
}

static json_t *encode_contents(const TinctScene *scene) {
    const ModelMetadata *metadata = scene_get_model_metadata(scene);
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "materials", encode_materials(scene),
                     "textures", encode_names(&metadata->textures), "variants",
                     encode_names(&metadata->variants), "scenes", encode_names(&metadata->scenes), "cameras",
                     encode_cameras(scene->scene), "clips", encode_clips(scene), "extensions_used",
                     encode_names(&metadata->used_extensions), "extensions_ignored",
                     encode_names(&metadata->ignored_extensions));
}

json_t *scene_describe(TinctScene *scene, TinctError *error) {
    json_t *json_description = scene_describe_geometry(scene, error);
    if (!json_description || json_object_update_new(json_description, encode_contents(scene)) == 0)
        return json_description;
    json_decref(json_description);
    set_memory_error(error);
    return nullptr;
}

char *tinct_scene_describe(TinctScene *scene, TinctError *error) {
    json_t *json_description = check_argument(scene, error) ? scene_describe(scene, error) : nullptr;
    char *text = json_description ? format_json_line(json_description) : nullptr;
    if (json_description && !text)
        set_memory_error(error);
    json_decref(json_description);
    return text;
}
