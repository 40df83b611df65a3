// Parses one model part: its objects, their meshes and components, and its build items.
#include "import/3mf/model.h"

static constexpr int MAX_REQUIRED_EXTENSIONS = 16;

// The elements of optional extensions that affect the appearance, each with the name of its feature.
static const char *const UNSUPPORTED_ELEMENTS[][2] = {
    {"beamlattice", "beam lattices"},
    {"booleanshape", "boolean shapes"},
    {"displacementmesh", "displacement meshes"},
    {"levelset", "level sets"},
    {"volumedata", "volumetric properties"},
    {"pbspeculardisplayproperties", "specular display properties"},
    {"pbspeculartexturedisplayproperties", "specular display properties"},
    {"pbmetallicdisplayproperties", "metallic display properties"},
    {"pbmetallictexturedisplayproperties", "metallic display properties"},
    {"translucentdisplayproperties", "translucent display properties"},
};

typedef struct ResourceKey {
    uintptr_t part, id;
} ResourceKey;

bool part_begin_resource(PartReader *reader, const Tag *tag, ResourceKind kind) {
    ModelReader *model = reader->model;
    uint32_t id = 0;
    if (!tag_read_index(tag, "id", true, &id))
        return false;
    const ResourceKey key = {(uintptr_t)reader->part, id};
    if (string_map_find_bytes(&model->resources, &key, sizeof key))
        return set_tag_error(tag, "two resources have the id %u", id);
    if (model->all_resources.count >= MAX_NODES)
        return set_limit_error(tag->error, tag->location, "the model exceeds the limit of %d resources",
                               MAX_NODES);
    Resource *resource = arena_allocate(&reader->import->arena, 1, sizeof *resource);
    if (!resource || !array_push(&model->all_resources, resource) ||
        !string_map_insert_bytes(&model->resources, &key, sizeof key, resource))
        return set_memory_error(tag->error);
    resource->kind = kind;
    if (kind == RESOURCE_OBJECT)
        resource->object = (ObjectResource){.part = reader->part, .id = id};
    reader->current_resource = resource;
    return true;
}

Resource *model_find_resource(const ModelReader *model, const ModelPart *part, uint32_t id, ResourceKind kind,
                              SourceLocation location) {
    static const char *const kind_names[] = {"object", "texture", "property group"};
    const ResourceKey key = {(uintptr_t)part, id};
    Resource *resource = string_map_find_bytes(&model->resources, &key, sizeof key);
    if (resource && resource->kind == kind)
        return resource;
    set_input_error(model->import->error, location, "there is no %s with the id %u", kind_names[kind], id);
    return nullptr;
}

static bool check_required_extension(const Tag *tag, const char *prefix, size_t prefix_length) {
    for (const char *const *attribute = tag->attributes; attribute[0]; attribute += 2) {
        if (strncmp(attribute[0], "xmlns:", 6) != 0 ||
            strncmp(attribute[0] + 6, prefix, prefix_length) != 0 || attribute[0][6 + prefix_length])
            continue;
        const NamespaceKind kind = classify_namespace(attribute[1]);
        if (kind == NAMESPACE_SUPPORTED || kind == NAMESPACE_NONVISUAL)
            return true;
        return set_error_at(
            tag->error, TINCT_ERROR_UNSUPPORTED, tag->location,
            "the model requires the extension %.200s, which is unsupported; export plain meshes",
            attribute[1]);
    }
    return set_tag_error(tag, "the model requires an extension '%.*s' that it does not declare",
                         (int)MIN(prefix_length, 60U), prefix);
}

static bool read_model_tag(PartReader *reader, const Tag *tag) {
    static const struct {
        const char *name;
        double millimeters_per_unit;
    } units[] = {{"micron", 0.001}, {"millimeter", 1}, {"centimeter", 10},
                 {"inch", 25.4},    {"foot", 304.8},   {"meter", 1000}};
    const char *required_prefixes = tag_get_attribute(tag, "requiredextensions");
    for (int i = 0; required_prefixes && *(required_prefixes += strspn(required_prefixes, " ")) &&
                    i < MAX_REQUIRED_EXTENSIONS;
         i++) {
        if (!check_required_extension(tag, required_prefixes, strcspn(required_prefixes, " ")))
            return false;
        required_prefixes += strcspn(required_prefixes, " ");
    }
    const char *unit = tag_get_attribute(tag, "unit");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (tag_has_value(tag, "unit", units[i].name)) {
            reader->part->millimeters_per_unit = units[i].millimeters_per_unit;
            return true;
        }
    }
    return !unit ||
           set_tag_error(
               tag,
               "the unit '%.60s' is not a 3MF unit; use micron, millimeter, centimeter, inch, foot or meter",
               unit);
}

static bool read_object_tag(PartReader *reader, const Tag *tag) {
    if (!part_begin_resource(reader, tag, RESOURCE_OBJECT))
        return false;
    ObjectResource *object = &reader->current_resource->object;
    object->is_type_other = tag_has_value(tag, "type", "other");
    if (reader->part == reader->model->root_part)
        object->settings = slicer_find_object(&reader->model->slicer, object->id);
    const char *name = tag_get_attribute(tag, "name");
    if (name && !(object->name = arena_copy_string(&reader->import->arena, name)))
        return set_memory_error(tag->error);
    reader->object_group_id = ABSENT_INDEX;
    reader->object_property_index = 0;
    return tag_read_index(tag, "pid", false, &reader->object_group_id) &&
           (reader->object_group_id == ABSENT_INDEX ||
            tag_read_index(tag, "pindex", false, &reader->object_property_index));
}

// The `transform` attribute is a row-major 4x3 matrix for row vectors.
static bool read_component(PartReader *reader, const Tag *tag, ObjectResource *owner) {
    Component component = {.owner_from_object = AFFINE_IDENTITY,
                           .location = tag->location,
                           .is_unprintable = tag_has_value(tag, "printable", "0") ||
                                             tag_has_value(tag, "printable", "false")};
    double matrix_elements[12];
    const bool has_transform = tag_get_attribute(tag, "transform") != nullptr;
    if (!tag_read_index(tag, "objectid", true, &component.id) ||
        (has_transform && !tag_read_numbers(tag, "transform", matrix_elements, 12, nullptr)))
        return false;
    for (int i = 0; has_transform && i < 12; i++)
        component.owner_from_object.m[i % 3][i / 3] = matrix_elements[i];
    const char *part_name = tag_get_attribute(tag, "path");
    component.part = part_name ? arena_copy_string(&reader->import->arena, part_name) : nullptr;
    return ((component.part || !part_name) && array_push(&owner->components, component)) ||
           set_memory_error(tag->error);
}

static bool begin_mesh(PartReader *reader, const Tag *tag, ObjectResource *object) {
    if (object->has_mesh)
        return set_tag_error(tag, "object %u has two meshes", object->id);
    return reader->is_in_mesh = object->has_mesh = true;
}

static bool warn_unsupported_element(Import *import, const Tag *tag) {
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED_ELEMENTS); i++)
        if (tag_has_name(tag, UNSUPPORTED_ELEMENTS[i][0]))
            return import_warn_once(import, UNSUPPORTED_ELEMENTS[i][1], tag->location,
                                    "%s (<%s>) are ignored", UNSUPPORTED_ELEMENTS[i][1], tag->name);
    return true;
}

static bool read_mesh_tag(PartReader *reader, const Tag *tag) {
    if (!tag->attributes) {
        reader->is_in_mesh = !tag_has_name(tag, "mesh");
        return true;
    }
    if (tag_has_name(tag, "vertex"))
        return part_read_vertex(reader, tag);
    return tag_has_name(tag, "triangle") ? part_read_triangle(reader, tag)
                                         : warn_unsupported_element(reader->import, tag);
}

// The specification requires a reader to ignore unknown elements.
static bool read_tag(void *context, const Tag *tag) {
    PartReader *reader = context;
    if (tag->is_unsupported)
        return warn_unsupported_element(reader->import, tag);
    if (reader->is_in_mesh)
        return read_mesh_tag(reader, tag);
    if (!tag->attributes)
        return true;
    Resource *resource = reader->current_resource;
    if (resource && resource->kind == RESOURCE_OBJECT && tag_has_name(tag, "mesh"))
        return begin_mesh(reader, tag, &resource->object);
    if (resource && resource->kind == RESOURCE_OBJECT && tag_has_name(tag, "component"))
        return read_component(reader, tag, &resource->object);
    if (tag_has_name(tag, "item"))
        return read_component(reader, tag, &reader->part->build.object);
    if (tag_has_name(tag, "object"))
        return read_object_tag(reader, tag);
    if (tag_has_name(tag, "model"))
        return read_model_tag(reader, tag);
    return warn_unsupported_element(reader->import, tag) && part_read_property_tag(reader, tag);
}

ModelPart *model_load_part(ModelReader *model, const char *name, SourceLocation location) {
    Import *import = model->import;
    const char *key = package_normalize_part_name(&model->package, name);
    ModelPart *part = key ? string_map_find(&model->parts, key) : nullptr;
    if (part)
        return part;
    part = key ? arena_allocate(&import->arena, 1, sizeof *part) : nullptr;
    if (!part || !string_map_insert(&model->parts, key, part) ||
        !array_push(&model->all_resources, &part->build)) {
        set_memory_error(import->error);
        return nullptr;
    }
    *part = (ModelPart){.millimeters_per_unit = 1, .build = {RESOURCE_OBJECT, .object = {.part = part}}};
    model->root_part = model->root_part ? model->root_part : part;
    PartReader reader = {.model = model, .import = import, .part = part};
    return package_read_xml(&model->package, name, location, read_tag, &reader) ? part : nullptr;
}
