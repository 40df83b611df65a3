// Creates nodes from the root part's build. Components can expand exponentially, so the nodes are counted
// before any is created.
#include "import/3mf/model.h"

typedef struct RootPartSearch {
    Arena *arena;
    const char *target_part_name;
} RootPartSearch;

static bool read_relationship(void *context, const Tag *tag) {
    RootPartSearch *search = context;
    const char *type =
        tag->attributes && tag_has_name(tag, "Relationship") ? tag_get_attribute(tag, "Type") : nullptr;
    const char *type_suffix = type ? strrchr(type, '/') : nullptr;
    if (search->target_part_name || !type_suffix || strcmp(type_suffix, "/3dmodel") != 0 ||
        !tag_get_attribute(tag, "Target"))
        return true;
    search->target_part_name = arena_copy_string(search->arena, tag_get_attribute(tag, "Target"));
    return search->target_part_name || set_memory_error(tag->error);
}

static bool find_root_part(ModelReader *model, const char **part_name) {
    RootPartSearch search = {.arena = &model->import->arena};
    const bool succeeded = !string_map_find(&model->package.parts, "_rels/.rels") ||
                           package_read_xml(&model->package, "_rels/.rels",
                                            import_get_location(model->import), read_relationship, &search);
    *part_name = search.target_part_name ? search.target_part_name : "/3D/3dmodel.model";
    return succeeded;
}

static bool resolve_component(ModelReader *model, const ObjectResource *owner, Component *component) {
    const ModelPart *part =
        component->part ? model_load_part(model, component->part, component->location) : owner->part;
    Resource *resource =
        part ? model_find_resource(model, part, component->id, RESOURCE_OBJECT, component->location)
             : nullptr;
    if (!resource)
        return false;
    component->object = &resource->object;
    for (int i = 0; i < 9; i++)
        component->owner_from_object.m[i / 3][i % 3] *=
            part->millimeters_per_unit / owner->part->millimeters_per_unit;
    return true;
}

static bool resolve_and_count_components(ModelReader *model, ObjectResource *object, int depth,
                                         SourceLocation location) {
    TinctError *error = model->import->error;
    if (object->is_on_stack)
        return set_input_error(error, location, "object %u is a component of itself", object->id);
    if (depth + object->depth >= MAX_NESTING_DEPTH)
        return set_limit_error(error, location, "components nest deeper than the limit of %d",
                               MAX_NESTING_DEPTH);
    if (object->node_count > 0)
        return true;
    object->is_on_stack = true;
    object->node_count = 1;
    object->triangle_count = (double)object->source.triangles.count;
    for (size_t i = 0; i < object->components.count; i++) {
        Component *component = &object->components.items[i];
        if (!resolve_component(model, object, component) ||
            !resolve_and_count_components(model, component->object, depth + 1, component->location))
            return false;
        object->node_count += component->object->node_count;
        object->triangle_count += component->object->triangle_count;
        object->depth = MAX(object->depth, component->object->depth + 1);
    }
    object->is_on_stack = false;
    return (object->node_count <= MAX_NODES && object->triangle_count <= (double)MAX_DRAWN_TRIANGLES) ||
           set_limit_error(error, location,
                           "the expanded components exceed the limit of %d nodes or %llu triangles "
                           "(nodes=%.0f, triangles=%.0f)",
                           MAX_NODES, MAX_DRAWN_TRIANGLES, (double)object->node_count,
                           object->triangle_count);
}

static Node *add_node(Import *import, const Component *component, Node *parent) {
    Node *node = import_check_not_cancelled(import)
                     ? scene_add_node(import->scene, component->object->name, parent, import->error)
                     : nullptr;
    Affine *matrix = node ? arena_allocate(&import->scene->arena, 1, sizeof *matrix) : nullptr;
    if (node && !matrix)
        set_memory_error(import->error);
    if (!matrix)
        return nullptr;
    *matrix = component->owner_from_object;
    node->matrix = matrix;
    return node;
}

// Slicers assign the type "other" to modifiers. Chapter 4 of the core specification ignores the type of an
// object with components.
static bool is_hidden_component(const Component *component, const SlicerVolume *volume) {
    return volume->is_hidden ||
           (component->object->is_type_other && component->object->components.count == 0);
}

// `filament` is inherited from the enclosing object or volume.
static bool add_instance(ModelReader *model, const Component *instance, uint32_t filament, Node *parent) {
    ObjectResource *object = instance->object;
    const SlicerObject *settings = object->settings;
    filament = settings && settings->filament ? settings->filament : filament;
    const uint32_t mesh_filament =
        slicer_find_component_volume(&model->slicer, settings, 0, object->id)->filament;
    Node *node = add_node(model->import, instance, parent);
    if (!node || !model_get_mesh(model, object, mesh_filament ? mesh_filament : filament, &node->mesh))
        return false;
    for (size_t i = 0; i < object->components.count; i++) {
        const Component *component = &object->components.items[i];
        const SlicerVolume *volume = slicer_find_component_volume(&model->slicer, settings, i, component->id);
        if (!is_hidden_component(component, volume) &&
            !add_instance(model, component, volume->filament ? volume->filament : filament, node))
            return false;
    }
    return true;
}

static bool add_build_items(ModelReader *model, const ObjectResource *build) {
    Import *import = model->import;
    bool has_printable_item = build->components.count == 0;
    for (size_t i = 0; i < build->components.count; i++)
        has_printable_item |= !build->components.items[i].is_unprintable;
    if (!has_printable_item && !import_warn_once(import, "printable", build->components.items[0].location,
                                                 "every item is marked as not printable, so all are drawn"))
        return false;
    for (size_t i = 0; i < build->components.count; i++) {
        const Component *build_item = &build->components.items[i];
        if (!(build_item->is_unprintable && has_printable_item) &&
            !add_instance(model, build_item, 1, import->root))
            return false;
    }
    return true;
}

// Fails if `model->package` contains G-code, which explains a model without triangles.
static bool check_not_sliced(const ModelReader *model) {
    auto entries = &model->package.zip.entries;
    for (size_t i = 0; i < entries->count; i++) {
        const char *extension = strrchr(entries->items[i].name, '.');
        if (is_equal_ignoring_case(extension, ".gcode") || is_equal_ignoring_case(extension, ".bgcode"))
            return set_error_at(
                model->import->error, TINCT_ERROR_UNSUPPORTED, import_get_location(model->import),
                "this is a sliced file: it has G-code ('%.200s') but no mesh; save the project "
                "from the slicer instead of exporting the sliced plate",
                entries->items[i].name);
    }
    return true;
}

static const char *get_unit_symbol(double millimeters_per_unit) {
    static const struct {
        double millimeters_per_unit;
        const char *symbol;
    } UNIT_SYMBOLS[] = {{0.001, "um"}, {10, "cm"}, {25.4, "in"}, {304.8, "ft"}, {1000, "m"}};
    for (size_t i = 0; i < COUNT_OF(UNIT_SYMBOLS); i++)
        if (UNIT_SYMBOLS[i].millimeters_per_unit == millimeters_per_unit)
            return UNIT_SYMBOLS[i].symbol;
    return "mm";
}

static bool read_package(ModelReader *model) {
    Import *import = model->import;
    const char *root_part_name = nullptr;
    if (!package_open(&model->package, import) || !find_root_part(model, &root_part_name) ||
        !slicer_read_project(&model->slicer, &model->package))
        return false;
    for (size_t i = 0; i < COUNT_OF(model->linear_from_byte); i++)
        model->linear_from_byte[i] = (float)convert_srgb_to_linear((double)i / UINT8_MAX);
    if (!package_require_part(&model->package, root_part_name, import_get_location(import))) {
        check_not_sliced(model);
        return false;
    }
    ModelPart *root_part = model_load_part(model, root_part_name, import_get_location(import));
    import->metadata.units = root_part ? get_unit_symbol(root_part->millimeters_per_unit) : nullptr;
    ObjectResource *build = root_part ? &root_part->build.object : nullptr;
    return build && resolve_and_count_components(model, build, 1, import_get_location(import)) &&
           (build->triangle_count > 0 || check_not_sliced(model)) && add_build_items(model, build);
}

static void release_resource(Resource *resource) {
    if (resource->kind == RESOURCE_OBJECT) {
        source_mesh_release(&resource->object.source);
        free(resource->object.variants.items);
        free(resource->object.components.items);
    } else if (resource->kind == RESOURCE_PROPERTY_GROUP) {
        free(resource->group.entries.items);
        free(resource->group.layer_indices.items);
    }
}

bool read_3mf(Import *import) {
    ModelReader model = {.import = import};
    const bool succeeded = read_package(&model);
    for (size_t i = 0; i < model.all_resources.count; i++)
        release_resource(model.all_resources.items[i]);
    free(model.all_resources.items);
    string_map_release(&model.parts);
    string_map_release(&model.resources);
    string_map_release(&model.baked_materials);
    slicer_release(&model.slicer);
    package_close(&model.package);
    return succeeded;
}
