// Reads the slicer's settings for objects and volumes.
#include "import/3mf/slicer.h"

#include "import/3mf/xml.h"

static constexpr SlicerVolume DEFAULT_VOLUME = {};

typedef struct SettingsReader {
    SlicerProject *project;
    SlicerObject *object; // the parents of the tags being read; each may be nullptr
    SlicerVolume *volume;
    bool is_modifier;
} SettingsReader;

static bool begin_object(SettingsReader *reader, const Tag *tag) {
    SlicerProject *project = reader->project;
    uint32_t id = 0;
    if (!tag_read_index(tag, "id", true, &id))
        return false;
    SlicerObject *object = arena_allocate(&project->import->arena, 1, sizeof *object);
    if (!object || !array_push(&project->objects, object) ||
        !string_map_insert_bytes(&project->objects_by_id, &id, sizeof id, object))
        return set_memory_error(tag->error);
    object->id = id;
    *reader = (SettingsReader){project, .object = object};
    return true;
}

// PrusaSlicer uses the first spelling of each type, and the other slicers use the second spelling.
static bool read_volume_type(SettingsReader *reader, const Tag *tag, const char *attribute_name) {
    const bool is_negative = tag_has_value(tag, attribute_name, "NegativeVolume") ||
                             tag_has_value(tag, attribute_name, "negative_part");
    reader->is_modifier = tag_has_value(tag, attribute_name, "ParameterModifier") ||
                          tag_has_value(tag, attribute_name, "modifier_part");
    reader->volume->is_hidden = is_negative || reader->is_modifier ||
                                tag_has_value(tag, attribute_name, "SupportBlocker") ||
                                tag_has_value(tag, attribute_name, "support_blocker") ||
                                tag_has_value(tag, attribute_name, "SupportEnforcer") ||
                                tag_has_value(tag, attribute_name, "support_enforcer");
    return !is_negative || import_warn_once(reader->project->import, "negative volume", tag->location,
                                            "the slicer's negative volumes are not subtracted");
}

static bool begin_volume(SettingsReader *reader, const Tag *tag) {
    SlicerObject *object = reader->object;
    SlicerVolume *volume = arena_allocate(&reader->project->import->arena, 1, sizeof *volume);
    if (!volume)
        return set_memory_error(tag->error);
    reader->volume = volume;
    const bool is_triangle_range = tag_get_attribute(tag, "firstid") != nullptr;
    if (!tag_read_index(tag, "firstid", is_triangle_range, &volume->first_triangle) ||
        !tag_read_index(tag, "lastid", is_triangle_range, &volume->last_triangle) ||
        !tag_read_index(tag, "id", !is_triangle_range, &volume->component_id))
        return false;
    const uint32_t ids[2] = {object->id, volume->component_id};
    SlicerVolumes *volumes = is_triangle_range ? &object->triangle_volumes : &object->component_volumes;
    if (!array_push(volumes, volume) ||
        (!is_triangle_range &&
         !string_map_insert_bytes(&reader->project->volumes_by_ids, ids, sizeof ids, volume)))
        return set_memory_error(tag->error);
    return read_volume_type(reader, tag, "subtype");
}

static bool end_volume(SettingsReader *reader, const Tag *tag) {
    const uint32_t filament = reader->volume->filament;
    reader->volume = nullptr;
    return !reader->is_modifier || filament == 0 || filament == MAX(reader->object->filament, 1) ||
           import_warn_once(reader->project->import, "modifier filament", tag->location,
                            "the filament of the slicer's modifiers is ignored");
}

static bool read_metadata(SettingsReader *reader, const Tag *tag) {
    SlicerVolume *volume = reader->volume;
    if (tag_has_value(tag, "key", "extruder")) {
        uint32_t *filament = volume ? &volume->filament : &reader->object->filament;
        const bool succeeded = tag_read_index(tag, "value", false, filament);
        *filament = MIN(*filament, MAX_FILAMENTS + 1);
        return succeeded;
    }
    if (volume && tag_has_value(tag, "key", "modifier") && tag_has_value(tag, "value", "1"))
        volume->is_hidden = reader->is_modifier = true;
    return !volume || !tag_has_value(tag, "key", "volume_type") || read_volume_type(reader, tag, "value");
}

static bool read_settings_tag(void *context, const Tag *tag) {
    SettingsReader *reader = context;
    if (tag_has_name(tag, "object")) {
        *reader = (SettingsReader){.project = reader->project};
        return !tag->attributes || begin_object(reader, tag);
    }
    if (!reader->object)
        return true;
    if (tag_has_name(tag, "volume") || tag_has_name(tag, "part"))
        return tag->attributes ? begin_volume(reader, tag) : !reader->volume || end_volume(reader, tag);
    return !tag->attributes || !tag_has_name(tag, "metadata") || read_metadata(reader, tag);
}

static bool read_object_settings(SlicerProject *project, Package *package) {
    const ZipEntry *entry = string_map_find(&package->parts, "metadata/model_settings.config");
    entry = entry ? entry : string_map_find(&package->parts, "metadata/slic3r_pe_model.config");
    return !entry || package_read_xml(package, entry->name, import_get_location(project->import),
                                      read_settings_tag, &(SettingsReader){.project = project});
}

static bool read_optional_settings(SlicerProject *project, Package *package,
                                   bool (*read_settings)(SlicerProject *, Package *)) {
    Import *import = project->import;
    TinctError *const error = import->error;
    TinctError cause = {};
    import->error = &cause;
    const bool succeeded = read_settings(project, package);
    import->error = error;
    return succeeded ||
           import_warn_unusable_file(import, "slicer settings", &cause, "the rest of these settings");
}

static int compare_volumes(const void *left_pointer, const void *right_pointer) {
    const SlicerVolume *left = *(SlicerVolume *const *)left_pointer;
    const SlicerVolume *right = *(SlicerVolume *const *)right_pointer;
    return (left->first_triangle > right->first_triangle) - (left->first_triangle < right->first_triangle);
}

bool slicer_read_project(SlicerProject *project, Package *package) {
    *project = (SlicerProject){.import = package->import};
    if (!read_optional_settings(project, package, slicer_read_palette) ||
        !read_optional_settings(project, package, read_object_settings))
        return false;
    for (size_t i = 0; i < project->objects.count; i++) {
        const SlicerVolumes *volumes = &project->objects.items[i]->triangle_volumes;
        if (volumes->count > 1)
            qsort((void *)volumes->items, volumes->count, sizeof(SlicerVolume *), compare_volumes);
    }
    return true;
}

void slicer_release(SlicerProject *project) {
    for (size_t i = 0; i < project->objects.count; i++) {
        free((void *)project->objects.items[i]->triangle_volumes.items);
        free((void *)project->objects.items[i]->component_volumes.items);
    }
    free((void *)project->objects.items);
    string_map_release(&project->objects_by_id);
    string_map_release(&project->volumes_by_ids);
}

const SlicerObject *slicer_find_object(const SlicerProject *project, uint32_t id) {
    return string_map_find_bytes(&project->objects_by_id, &id, sizeof id);
}

static int compare_triangle_with_volume(const void *triangle_index, const void *volume_pointer) {
    const uint32_t index = *(const uint32_t *)triangle_index;
    const SlicerVolume *volume = *(SlicerVolume *const *)volume_pointer;
    return index < volume->first_triangle ? -1 : index > volume->last_triangle;
}

const SlicerVolume *slicer_find_triangle_volume(const SlicerObject *object, uint32_t triangle_index) {
    if (!object || object->triangle_volumes.count == 0)
        return &DEFAULT_VOLUME;
    SlicerVolume *const *volume = (SlicerVolume *const *)bsearch(
        &triangle_index, (const void *)object->triangle_volumes.items, object->triangle_volumes.count,
        sizeof(SlicerVolume *), compare_triangle_with_volume);
    return volume ? *volume : &DEFAULT_VOLUME;
}

// Components that share a mesh have the same id, so `component_index` is tried before `component_id`.
const SlicerVolume *slicer_find_component_volume(const SlicerProject *project, const SlicerObject *object,
                                                 size_t component_index, uint32_t component_id) {
    if (!object)
        return &DEFAULT_VOLUME;
    const SlicerVolumes *volumes = &object->component_volumes;
    if (component_index < volumes->count && volumes->items[component_index]->component_id == component_id)
        return volumes->items[component_index];
    const uint32_t ids[2] = {object->id, component_id};
    const SlicerVolume *volume = string_map_find_bytes(&project->volumes_by_ids, ids, sizeof ids);
    return volume ? volume : &DEFAULT_VOLUME;
}
