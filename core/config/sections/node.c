// The [node] and [model_node] sections.
#include "config/asset_loader.h"
#include "config/instance_materials.h"
#include "config/material_bindings.h"
#include "config/model_instance.h"
#include "config/node_graph.h"
#include "config/node_lookup.h"
#include "config/sections/section_type.h"
#include "scene/pose.h"

#include <stdio.h>
#include <string.h>

static bool is_key_pending(const Config *config, const Section *section, const char *key) {
    return assignment_is_pending(config, section, find_assignment(config, section, key));
}

static bool has_mesh_assignment(const Config *, const Section *section) {
    return has_own_assignment(section, "mesh");
}

static bool create_node(Config *config, Section *section) {
    const NodeRecord *record = node_graph_add(config, section);
    if (!record)
        return false;
    record->node->name = section->name;
    return section_bind(config, section, (Binding){.object = record->node});
}

// ---- Mesh and material ----

static bool propagate_material(Config *config, const Section *section) {
    config->scene->structure_revision++;
    return !section->instance || model_instance_update_materials(config, section->instance);
}

static bool replace_mesh(Config *config, Section *section, Asset *asset) {
    Node *node = section_get_object(section);
    return (!section->instance ||
            (mark_instance_materials_dirty(config, section) && model_instance_remove(config, section))) &&
           section_replace_asset(config, &section->mesh_asset, asset) &&
           transaction_assign(&config->transaction, node->mesh, asset ? asset->mesh : nullptr) &&
           (!asset || !asset->model ||
            (bind_model_materials(config, asset) && model_instance_create(config, section, asset->model) &&
             mark_instance_materials_dirty(config, section))) &&
           propagate_material(config, section);
}

static bool is_mesh_request_pending(const Config *config, const Section *section) {
    static const char *const MESH_REQUEST_KEYS[] = {"mesh",  "divisions", "up",     "crease",
                                                    "entry", "scene",     "variant"};
    for (size_t i = 0; i < COUNT_OF(MESH_REQUEST_KEYS); i++)
        if (is_key_pending(config, section, MESH_REQUEST_KEYS[i]))
            return true;
    return false;
}

// Returns nullptr if `key` is unassigned or has the value `default_keyword`.
static const char *get_selector_text(const Config *config, const Section *section, const char *key,
                                     const char *default_keyword) {
    const Assignment *assignment = find_assignment(config, section, key);
    return assignment && !assignment_has_text(assignment, default_keyword) ? assignment->value.text : nullptr;
}

static bool load_mesh(Config *config, Section *section) {
    const Assignment *mesh_assignment = find_assignment(config, section, "mesh");
    if (!mesh_assignment || !is_mesh_request_pending(config, section))
        return true;
    const PropertyValue crease_value = get_assigned_value(config, section, "crease");
    const MeshRequest request = {.division_count =
                                     (int)get_assigned_value(config, section, "divisions").numbers[0],
                                 .up_axis = (UpAxis)get_assigned_value(config, section, "up").numbers[0],
                                 .has_crease = crease_value.number_count > 0,
                                 .crease_degrees = crease_value.numbers[0],
                                 .archive_entry = get_selector_text(config, section, "entry", "auto"),
                                 .scene = get_selector_text(config, section, "scene", "auto"),
                                 .variant = get_selector_text(config, section, "variant", "none")};
    Asset *asset = nullptr;
    return load_mesh_asset(config, mesh_assignment, &request, &asset) &&
           (asset == section->mesh_asset || replace_mesh(config, section, asset) ||
            add_error_location(config, mesh_assignment->location));
}

// If `node` uses a model's material, `section` retains a reference to that model.
static bool apply_material(Config *config, Section *section, Node *node) {
    const Assignment *assignment = find_assignment(config, section, "material");
    if (!assignment_is_pending(config, section, assignment))
        return true;
    Binding binding;
    if (!resolve_node_material(config, assignment, &binding))
        return false;
    node->material = binding.object;
    return section_replace_asset(config, &section->material_asset, binding.owner) &&
           propagate_material(config, section);
}

// ---- Parent ----

static bool validate_parent(Config *config, const Node *node, const Node *parent, SourceLocation location) {
    int nesting_depth = 1;
    for (const Node *ancestor = parent; ancestor; ancestor = ancestor->parent) {
        if (ancestor == node)
            return set_input_error(config->error, location,
                                   "parent '%s' makes the node its own ancestor; remove the cycle",
                                   node_get_label(parent));
        if (++nesting_depth > MAX_NESTING_DEPTH)
            return set_limit_error(config->error, location,
                                   "nodes are nested more than %d deep, which is the limit",
                                   MAX_NESTING_DEPTH);
    }
    return true;
}

static bool apply_parent(Config *config, Section *section, Node *node) {
    Node *parent = nullptr;
    bool has_parent_changed = false;
    return resolve_changed_parent(config, section, &parent, &has_parent_changed) &&
           (!has_parent_changed ||
            (validate_parent(config, node, parent, find_assignment(config, section, "parent")->location) &&
             node_graph_set_parent(config, node, parent)));
}

// ---- Clips ----

// `clip = auto` depends on the frame count.
static bool invalidate_clip_selection(Config *config) {
    const bool has_multiple_frames = config->scene->settings.frame_count > 1;
    if (has_multiple_frames == config->has_multiple_frames)
        return true;
    for (Section *section = config->sections[OBJECT_NODE].head; section; section = section->next)
        if (model_instance_get_clip_count(section->instance) > 0 && !section_mark_dirty(config, section))
            return false;
    return transaction_assign(&config->transaction, config->has_multiple_frames, has_multiple_frames);
}

static bool set_unknown_clip_error(Config *config, const ModelInstance *instance,
                                   const Assignment *assignment) {
    char format_buffer[PROPERTY_TEXT_SIZE];
    Suggestion suggestion = {.misspelled_name =
                                 property_format(assignment->property, &assignment->value, format_buffer)};
    char clip_names[256] = "none";
    for (size_t i = 0, text_length = 0;
         i < model_instance_get_clip_count(instance) && text_length < sizeof clip_names; i++) {
        char number_text[24];
        snprintf(number_text, sizeof number_text, "%zu", i + 1);
        const char *name = instance->model->content->clips.items[i]->name;
        name = name && *name ? name : number_text;
        suggestion_add_candidate(&suggestion, name);
        text_length += (size_t)snprintf(clip_names + text_length, sizeof clip_names - text_length, "%s%s",
                                        i > 0 ? ", " : "", name);
    }
    return set_error_at(config->error, TINCT_ERROR_NOT_FOUND, assignment->location,
                        "the node's model has no clip '%s' (it has %s)%s", suggestion.misspelled_name,
                        clip_names, suggestion.text);
}

static bool has_animated_model(const Config *config) {
    for (const Asset *asset = config->assets.head; asset; asset = asset->next)
        if (asset->model && asset->model->last_instance && !asset->model->last_instance->is_removed &&
            asset->model->content->clips.count > 0)
            return true;
    return false;
}

static bool find_clip(Config *config, const Section *section, const Assignment *assignment,
                      size_t *clip_index) {
    const size_t clip_count = model_instance_get_clip_count(section->instance);
    for (*clip_index = 0; *clip_index < clip_count; ++*clip_index)
        if (is_selected_by_value(&assignment->value,
                                 section->instance->model->content->clips.items[*clip_index]->name,
                                 *clip_index))
            return true;
    // A wildcard skips the nodes without clips, unless the assignment is new and no node has clips.
    const bool is_skipped = clip_count == 0 && assignment->is_wildcard &&
                            (assignment->layer < config->first_new_layer || has_animated_model(config));
    return is_skipped || set_unknown_clip_error(config, section->instance, assignment);
}

static bool apply_clip(Config *config, Section *section) {
    const Assignment *assignment = find_assignment(config, section, "clip");
    const size_t model_clip_count = model_instance_get_clip_count(section->instance);
    size_t first_clip_index = 0;
    size_t clip_count = 1;
    if (!assignment || assignment_has_text(assignment, "auto"))
        clip_count = config->has_multiple_frames;
    else if (assignment_has_text(assignment, "none"))
        clip_count = 0;
    else if (assignment_has_text(assignment, "all"))
        clip_count = model_clip_count;
    else if (!assignment_has_text(assignment, "first") &&
             !find_clip(config, section, assignment, &first_clip_index))
        return false;
    return model_clip_count == 0 ||
           (model_instance_play_clips(config, section->instance, first_clip_index, clip_count) &&
            model_instance_set_playback(config, section->instance,
                                        get_assigned_value(config, section, "clip_speed").numbers[0],
                                        get_assigned_value(config, section, "clip_loop").numbers[0] != 0));
}

static bool finish_node(Config *config, Section *section, const Binding *binding) {
    return apply_material(config, section, binding->object) &&
           apply_parent(config, section, binding->object) && apply_clip(config, section);
}

// A scene may have many nodes, so only their changed keys are printed.
static bool is_node_key_omitted(const Config *, const Section *section, const Property *property,
                                bool is_assigned) {
    if (strcmp(property->param.name, "clip") == 0 && model_instance_get_clip_count(section->instance) == 0)
        return true;
    const PropertyValue value = property_get(property, section_get_object(section));
    const PropertyValue default_value = property_get(property, &DEFAULT_NODE);
    for (int i = 0; i < value.number_count; i++)
        if (value.numbers[i] != default_value.numbers[i])
            return false;
    return !is_assigned;
}

const SectionType NODE_SECTION = {.is_incremental = true,
                                  .can_create_from_overrides = has_mesh_assignment,
                                  .create_object = create_node,
                                  .load_assets = load_mesh,
                                  .prepare_sections = invalidate_clip_selection,
                                  .finish_object = finish_node,
                                  .is_property_omitted = is_node_key_omitted};

// ---- [model_node] ----

static bool reject_model_node_wildcard(Config *config) {
    const Section *wildcard_section = get_wildcard_section(config, OBJECT_MODEL_NODE);
    return !wildcard_section->is_dirty ||
           set_input_error(config->error, wildcard_section->location,
                           "model_node needs the name of one node, as in [model_node robot/arm]");
}

static bool bind_model_node(Config *config, Section *section) {
    Node *node = section->name ? find_node_by_name(config, section->name)
                               : scene_get_node(config->scene, section->node_id);
    NodeRecord *record = node ? node_graph_get_record(config, node) : nullptr;
    if (!record || !record->is_model_node)
        return set_error_at(
            config->error, TINCT_ERROR_NOT_FOUND, section->location,
            "no model has a node '%s'; write OWNER/NAME or OWNER/INDEX, where OWNER is a [node]",
            section->name ? section->name : "");
    return transaction_assign(&config->transaction, record->is_edited, true) &&
           section_bind(config, section, (Binding){.object = node});
}

const SectionType MODEL_NODE_SECTION = {.is_incremental = true,
                                        .is_transient = true,
                                        .load_assets = bind_model_node,
                                        .prepare_sections = reject_model_node_wildcard};
