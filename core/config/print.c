#include "config/print.h"

#include "config/chain.h"
#include "config/edit.h"
#include "config/ini_scanner.h"
#include "config/material_bindings.h"
#include "config/model_instance.h"
#include "config/node_graph.h"
#include "config/query.h"
#include "config/sections/section_type.h"

#include <string.h>

constexpr size_t GENERATED_NAME_SIZE = 64;

typedef struct Printer {
    Config *config;
    FILE *stream;
    const Camera *camera;
    // Unnamed materials are numbered in load order, so the printed names use the numbering of a reload.
    StringMap material_names_by_section;
    Arena arena;
} Printer;

static bool write_string(Printer *printer, const char *text) {
    if (strpbrk(text, "\r\n"))
        return set_error(printer->config->error, TINCT_ERROR_UNSUPPORTED,
                         "'%s' has a line break, which a scene file cannot represent", text);
    ini_write_string(printer->stream, text);
    return true;
}

// ---- Names ----

static bool generate_material_name(Printer *printer, const Section *section, int *unnamed_material_count) {
    if (string_map_find_bytes(&printer->material_names_by_section, &section, sizeof(Section *)))
        return true;
    char *name = arena_allocate(&printer->arena, GENERATED_NAME_SIZE, 1);
    if (!name ||
        !string_map_insert_bytes(&printer->material_names_by_section, &section, sizeof(Section *), name))
        return set_memory_error(printer->config->error);
    snprintf(name, GENERATED_NAME_SIZE, "unnamed-%d", ++*unnamed_material_count);
    return true;
}

static bool generate_material_names(Printer *printer) {
    int unnamed_material_count = 0;
    for (const Section *node_section = printer->config->sections[OBJECT_NODE].head; node_section;
         node_section = node_section->next) {
        const Model *model = node_section->instance ? node_section->instance->model : nullptr;
        for (size_t i = 0; model && i < model->materials.count; i++)
            if (!is_valid_material_name(model->materials.items[i].imported_material->name) &&
                !generate_material_name(printer, model->materials.items[i].section, &unnamed_material_count))
                return false;
    }
    return true;
}

static const char *get_material_name(const Printer *printer, const Section *section) {
    const char *name =
        string_map_find_bytes(&printer->material_names_by_section, &section, sizeof(Section *));
    return name ? name : section->name;
}

// An unnamed node is printed as "#ID", with a suffix if that name is in use, so that `parent` keys can
// reference the node.
static const char *get_node_name(const Printer *printer, const Node *node,
                                 char buffer[static GENERATED_NAME_SIZE]) {
    if (node->name)
        return node->name;
    snprintf(buffer, GENERATED_NAME_SIZE, "#%u", node->id);
    for (int suffix = 2; section_find(printer->config, OBJECT_NODE, buffer); suffix++)
        snprintf(buffer, GENERATED_NAME_SIZE, "#%u-%d", node->id, suffix);
    return buffer;
}

// Returns "OWNER/INDEX" for a model's node, whose own name need not be unique, and nullptr on failure.
static const char *get_node_path(Printer *printer, const Node *node) {
    const NodeRecord *record = node_graph_get_record(printer->config, node);
    char buffer[GENERATED_NAME_SIZE];
    const char *name = get_node_name(printer, section_get_object(record->section), buffer);
    const size_t path_size = strlen(name) + GENERATED_NAME_SIZE;
    char *path = arena_allocate(&printer->arena, path_size, 1);
    if (!path)
        set_memory_error(printer->config->error);
    else if (record->is_model_node)
        snprintf(path, path_size, "%s/%u", name, record->model_index + 1);
    else
        snprintf(path, path_size, "%s", name);
    return path;
}

// ---- Keys ----

// `plugin_name` qualifies the key. `plugin_name` and `time` may be nullptr.
static bool print_key_line(Printer *printer, const char *plugin_name, const Property *property,
                           const double *time, const PropertyValue *value) {
    char buffer[PROPERTY_TEXT_SIZE];
    fprintf(printer->stream, "%s%s%s", plugin_name ? plugin_name : "", plugin_name ? "." : "",
            property->param.name);
    if (time)
        fprintf(printer->stream, "@%s", property_format(&(Property){}, &NUMBER_VALUE(*time), buffer));
    fputs(" = ", printer->stream);
    const bool has_succeeded = write_string(printer, property_format(property, value, buffer));
    fputc('\n', printer->stream);
    return has_succeeded;
}

// A plugin parameter's assignment stores the unvalidated input, which is converted to the parameter's type
// first.
static bool print_assigned_value(Printer *printer, const char *plugin_name, const Property *property,
                                 const double *time, const PropertyValue *input_value) {
    PropertyValue value;
    return property_validate(property, input_value, (SourceLocation){}, &value, printer->config->error) &&
           print_key_line(printer, plugin_name, property, time, &value);
}

static bool print_keyframes(Printer *printer, const char *plugin_name, const Property *property,
                            const Assignment *assignment) {
    for (size_t i = 0; i < assignment->keyframes.keyframe_count; i++) {
        const Keyframe *keyframe = keyframe_sequence_get(assignment->keyframes, i);
        if (!print_assigned_value(printer, plugin_name, property, &keyframe->time, &keyframe->value))
            return false;
    }
    return true;
}

static bool is_key_omitted(const Config *config, const Section *section, const Property *property,
                           bool is_assigned) {
    const SectionType *section_type = get_section_type(section->kind);
    const bool is_playback_key =
        strcmp(property->param.name, "easing") == 0 || strcmp(property->param.name, "loop") == 0;
    const bool has_tracks = section->keyframe_clip && section->keyframe_clip->tracks.count > 0;
    return (is_playback_key && !is_assigned && !has_tracks) ||
           (section_type->is_property_omitted &&
            section_type->is_property_omitted(config, section, property, is_assigned));
}

// Replaces a node id or the name of a material by the object's name in the printed scene.
static bool translate_reference(Printer *printer, const Property *property, PropertyValue *value) {
    const Scene *scene = printer->config->scene;
    if (property->is_node_reference || (property->accepts_name && scene->camera.target_node)) {
        const Node *node = property->is_node_reference ? scene_get_node(scene, (uint32_t)value->numbers[0])
                                                       : scene->camera.target_node;
        *value = TEXT_VALUE(node ? get_node_path(printer, node) : "none");
        return value->text != nullptr;
    }
    const Section *material_section = strcmp(property->param.name, "material") == 0
                                          ? section_find(printer->config, OBJECT_MATERIAL, value->text)
                                          : nullptr;
    if (material_section)
        value->text = get_material_name(printer, material_section);
    return true;
}

// Edits may have reordered the models' cameras. A reload lists the cameras in the order of their owners.
static void translate_camera_name(const Config *config, PropertyValue *name) {
    const Scene *scene = config->scene;
    size_t camera_index = 0;
    for (const Section *section = config->sections[OBJECT_NODE].head; section; section = section->next) {
        const ModelInstance *instance = section->instance;
        for (size_t i = 0; instance && i < instance->model->content->model_cameras.count;
             i++, camera_index++) {
            const Camera *camera = &instance->cameras[i];
            if (camera->node == scene->camera.node && scene->model_cameras.items[camera_index] != camera)
                *name = NUMBER_VALUE((double)camera_index + 1);
        }
    }
}

static bool print_property(Printer *printer, const Section *section, const Property *property) {
    const Assignment *assignment = find_effective_assignment(printer->config, section, property->param.name);
    if (assignment_has_keyframes(assignment))
        return print_keyframes(printer, nullptr, property, assignment);
    if (is_key_omitted(printer->config, section, property, assignment != nullptr))
        return true;
    PropertyValue value = query_property(printer->config, section, section_get_object(section), property);
    if (section->kind == OBJECT_CAMERA && property->is_name && !property->is_node_reference)
        translate_camera_name(printer->config, &value);
    return translate_reference(printer, property, &value) &&
           print_key_line(printer, nullptr, property, nullptr, &value);
}

static bool print_parameter(Printer *printer, const Section *section, const LoadedChain *chain,
                            const TinctPlugin *plugin, const TinctParam *param) {
    const Property property = {.param = *param};
    const Assignment *assignment = chain_find_assignment(printer->config, section, chain, plugin, param);
    const bool is_ambiguous =
        chain->plugin_count > 1 || property_find(get_property_table(section->kind), param->name);
    const char *qualifier = is_ambiguous ? plugin->name : nullptr;
    if (assignment_has_keyframes(assignment))
        return print_keyframes(printer, qualifier, &property, assignment);
    if (assignment && property_has_text_value(&property))
        return print_key_line(printer, qualifier, &property, nullptr,
                              &TEXT_VALUE(query_asset_source(assignment, param)));
    if (assignment)
        return print_assigned_value(printer, qualifier, &property, nullptr, &assignment->value);
    Value default_value;
    if (section_has_imported_material(section) || !param->initial ||
        !parameter_parse(param, param->initial, (SourceLocation){}, &default_value, nullptr))
        return true;
    return print_key_line(
        printer, qualifier, &property, nullptr,
        &TRIPLE_VALUE(default_value.numbers[0], default_value.numbers[1], default_value.numbers[2]));
}

static bool print_parameters(Printer *printer, const Section *section) {
    LoadedChain chain;
    if (!chain_load_for_section(printer->config, section, &chain))
        return false;
    for (int i = 0; i < chain.plugin_count; i++) {
        const TinctParam *param = chain_is_repeated_plugin(&chain, i) ? nullptr : chain.plugins[i]->params;
        for (; param && param->name; param++)
            if (!print_parameter(printer, section, &chain, chain.plugins[i], param))
                return false;
    }
    return true;
}

// ---- Sections ----

static bool print_header(Printer *printer, ObjectKind kind, const char *name) {
    fprintf(printer->stream, "%s[%s%s", ftell(printer->stream) > 0 ? "\n" : "",
            get_property_table(kind)->name, name ? " " : "");
    const bool has_succeeded = !name || write_string(printer, name);
    fputs("]\n", printer->stream);
    return has_succeeded;
}

static bool print_section(Printer *printer, const Section *section) {
    char buffer[GENERATED_NAME_SIZE];
    const char *name = section->kind == OBJECT_NODE
                           ? get_node_name(printer, section_get_object(section), buffer)
                           : get_material_name(printer, section);
    if (!print_header(printer, section->kind, name))
        return false;
    for (const Property *property = get_property_table(section->kind)->properties; property->param.name;
         property++)
        if (!print_property(printer, section, property))
            return false;
    return !get_property_table(section->kind)->has_parameters || print_parameters(printer, section);
}

static bool print_stored_property(Printer *printer, const Property *property, const void *object) {
    const PropertyValue value = property_get(property, object);
    return print_key_line(printer, nullptr, property, nullptr, &value);
}

static bool print_model_node(Printer *printer, const Node *node) {
    const char *path = get_node_path(printer, node);
    if (!path || !print_header(printer, OBJECT_MODEL_NODE, path))
        return false;
    for (const Property *property = MODEL_NODE_PROPERTIES.properties; property->param.name; property++)
        if (!print_stored_property(printer, property, node))
            return false;
    return true;
}

static bool print_edited_model_nodes(Printer *printer) {
    for (uint32_t node_id = 1; node_id <= printer->config->scene->nodes.count; node_id++) {
        const NodeRecord *record = node_graph_find_record(printer->config, node_id, nullptr);
        if (record && record->is_model_node && record->is_edited && !print_model_node(printer, record->node))
            return false;
    }
    return true;
}

static bool print_sections_of_kind(Printer *printer, ObjectKind kind) {
    const SectionList *section_list = &printer->config->sections[kind];
    for (const Section *section = section_list->head; section; section = section->next)
        if (section->bindings.count > 0 && !print_section(printer, section))
            return false;
    return true;
}

// Prints the kinds without names first, and the nodes last, because a scene may have many nodes.
static bool print_scene(Printer *printer) {
    if (!generate_material_names(printer))
        return false;
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (!get_property_table(kind)->has_named_instances &&
            !print_section(printer, get_wildcard_section(printer->config, kind)))
            return false;
    for (ObjectKind kind = OBJECT_KIND_COUNT; kind-- > 0;)
        if (!print_sections_of_kind(printer, kind))
            return false;
    return print_edited_model_nodes(printer);
}

static bool print_fixed_camera(Printer *printer) {
    Camera camera = *printer->camera;
    camera.has_position = camera.has_target = true;
    const char *keys[] = {"position", "target", "up", "projection",
                          camera.is_orthographic ? "height" : "fov"};
    bool has_succeeded = print_header(printer, OBJECT_CAMERA, nullptr);
    for (size_t i = 0; has_succeeded && i < COUNT_OF(keys); i++)
        has_succeeded = print_stored_property(printer, property_find(&CAMERA_PROPERTIES, keys[i]), &camera);
    const char *intrinsic_keys[] = {"fx", "fy", "cx", "cy"};
    for (size_t i = 0; has_succeeded && has_intrinsics(&camera) && i < COUNT_OF(intrinsic_keys); i++)
        has_succeeded =
            print_stored_property(printer, property_find(&CAMERA_PROPERTIES, intrinsic_keys[i]), &camera);
    return has_succeeded;
}

static char *print_to_string(Printer printer, bool (*print_content)(Printer *printer), TinctError *error) {
    config_set_error_output(printer.config, error);
    char *text = nullptr;
    size_t text_size = 0;
    printer.stream = open_memstream(&text, &text_size);
    const bool is_printed = printer.stream && print_content(&printer);
    const bool has_stream_error = !printer.stream || ferror(printer.stream);
    string_map_release(&printer.material_names_by_section);
    arena_free(&printer.arena);
    if ((printer.stream && fclose(printer.stream) != 0) || has_stream_error || !text)
        set_memory_error(error);
    else if (is_printed)
        return text;
    free(text);
    return nullptr;
}

char *config_print(Config *config, TinctError *error) {
    return print_to_string((Printer){.config = config}, print_scene, error);
}

char *config_print_camera(Config *config, const Camera *camera, TinctError *error) {
    return print_to_string((Printer){.config = config, .camera = camera}, print_fixed_camera, error);
}
