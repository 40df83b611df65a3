#include "config/edit.h"

#include "config/apply.h"
#include "config/instance_materials.h"
#include "config/material_bindings.h"
#include "config/model_instance.h"
#include "config/node_graph.h"
#include "config/scene_lists.h"

#include <string.h>

// ---- Transactions ----

void config_set_error_output(Config *config, TinctError *error) {
    config->error = config->transaction.error = error ? error : &config->discarded_error;
}

bool config_begin_edit(Config *config, TinctError *error) {
    Transaction *transaction = &config->transaction;
    Scene *scene = config->scene;
    config_set_error_output(config, error);
    return transaction_save(transaction, &scene->structure_revision, sizeof scene->structure_revision) &&
           transaction_save(transaction, &scene->view_revision, sizeof scene->view_revision) &&
           transaction_assign(transaction, scene->revision, scene->revision + 1);
}

static void clear_dirty_sections(Config *config, SectionList *section_list, bool is_applied) {
    for (size_t i = 0; i < section_list->dirty_sections.count; i++) {
        Section *section = section_list->dirty_sections.items[i];
        (is_applied ? section_drop_superseded_assignments : section_drop_new_assignments)(config, section);
        section->is_new = section->is_dirty = section->needs_parent_lookup = false;
    }
    section_list->dirty_sections.count = 0;
}

// Unbinding a model's materials may release further assets.
static void collect_assets(Config *config) {
    for (Asset *asset = nullptr; (asset = asset_store_pop_unreferenced(&config->assets));) {
        if (asset->model)
            unbind_model_materials(config, asset->model);
        asset_destroy(&config->assets, asset);
    }
}

bool config_end_edit(Config *config, bool is_recorded) {
    const bool is_applied = is_recorded && layer_finish(config) && apply_dirty_sections(config);
    const bool is_failed_load = !is_applied && config->transaction.is_irreversible;
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        clear_dirty_sections(config, &config->sections[kind], is_applied);
    (is_applied || is_failed_load ? transaction_commit : transaction_roll_back)(&config->transaction);
    if (!is_failed_load)
        collect_assets(config);
    config->keyframed_assignments.count = 0;
    config->are_scene_lists_copied = false;
    config->first_new_layer = ++config->layer;
    return is_applied;
}

// ---- Keys ----

bool config_add_ini(Config *config, const char *ini_text, TinctError *error) {
    const Bytes bytes = {(const uint8_t *)ini_text, strlen(ini_text)};
    return config_end_edit(config, config_begin_edit(config, error) && layer_read_ini(config, bytes, "ini"));
}

bool config_set_from_text(Config *config, const char *assignment, TinctError *error) {
    return config_end_edit(config, config_begin_edit(config, error) &&
                                       layer_read_override(config, assignment, (SourceLocation){}));
}

bool config_set(Config *config, const Override *overrides, size_t override_count, TinctError *error) {
    bool is_recorded = config_begin_edit(config, error);
    for (size_t i = 0; i < override_count && is_recorded; i++)
        is_recorded = layer_add_override(config, &overrides[i], (SourceLocation){}) && layer_finish(config);
    return config_end_edit(config, is_recorded);
}

// ---- Adding and removing nodes ----

static Section *record_node(Config *config, const TinctNodeOptions *options) {
    const char *name = options->name;
    const SourceLocation empty_location = {};
    if (name && (!*name || strcmp(name, "*") == 0 || section_find(config, OBJECT_NODE, name))) {
        set_error(config->error, TINCT_ERROR_INVALID_ARGUMENT, "the node name '%s' %s", name,
                  !*name                   ? "is empty"
                  : strcmp(name, "*") == 0 ? "is reserved for the wildcard section"
                                           : "is in use");
        return nullptr;
    }
    Section *section = layer_open_section(config, OBJECT_NODE, name, true, empty_location);
    const bool is_recorded =
        section &&
        (!options->mesh ||
         layer_assign(config, section, "mesh", &TEXT_VALUE(options->mesh), empty_location)) &&
        (!options->divisions ||
         layer_assign(config, section, "divisions", &NUMBER_VALUE(options->divisions), empty_location)) &&
        (!options->material ||
         layer_assign(config, section, "material", &TEXT_VALUE(options->material), empty_location)) &&
        (!options->parent ||
         layer_assign(config, section, "parent", &NUMBER_VALUE(options->parent), empty_location));
    return is_recorded ? section : nullptr;
}

Node *config_add_node(Config *config, const TinctNodeOptions *options, TinctError *error) {
    if (options->parent && !node_graph_find_record(config, options->parent, error))
        return nullptr;
    const Section *section = config_begin_edit(config, error) ? record_node(config, options) : nullptr;
    return config_end_edit(config, section != nullptr) && section ? section_get_object(section) : nullptr;
}

static bool remove_attached_lights(Config *config, const Node *root) {
    for (Section *section = config->sections[OBJECT_LIGHT].head; section; section = section->next) {
        Light *light = section_get_object(section);
        const Node *ancestor = light->node;
        while (ancestor && ancestor != root)
            ancestor = ancestor->parent;
        if (ancestor &&
            (!scene_lists_remove_lights(config, light, 1) ||
             !transaction_assign(&config->transaction, light->node, nullptr) ||
             !transaction_add_commit_action(&config->transaction, section_destroy, config, section)))
            return false;
    }
    return true;
}

typedef ARRAY(Section *) SectionArray;

static bool append_children(SectionArray *sections, const NodeRecord *record) {
    for (const NodeRecord *child_record = record->first_child; child_record;
         child_record = child_record->next_sibling)
        if (!array_push(sections, child_record->section))
            return false;
    return true;
}

// Lists the sections of the subtree of `root` in `sections`, parents before their children.
static bool list_subtree(const Config *config, Section *root, SectionArray *sections) {
    bool has_succeeded = array_push(sections, root);
    for (size_t i = 0; has_succeeded && i < sections->count; i++) {
        const ModelInstance *instance = sections->items[i]->instance;
        has_succeeded =
            append_children(sections, node_graph_get_record(config, section_get_object(sections->items[i])));
        for (size_t k = 0; has_succeeded && instance && k < instance->model->content->nodes.count; k++)
            has_succeeded = append_children(sections, node_graph_get_record(config, instance->nodes[k]));
    }
    return has_succeeded || set_memory_error(config->error);
}

static bool remove_subtree(Config *config, Section *root) {
    SectionArray sections = {};
    bool has_succeeded =
        remove_attached_lights(config, section_get_object(root)) && list_subtree(config, root, &sections);
    while (has_succeeded && sections.count > 0) {
        Section *section = sections.items[--sections.count];
        has_succeeded = (!section->instance || (mark_instance_materials_dirty(config, section) &&
                                                model_instance_remove(config, section))) &&
                        node_graph_remove(config, section_get_object(section)) &&
                        transaction_add_commit_action(&config->transaction, section_destroy, config, section);
    }
    free(sections.items);
    return has_succeeded;
}

bool config_remove_node(Config *config, uint32_t node_id, TinctError *error) {
    const NodeRecord *record = node_graph_find_record(config, node_id, error);
    if (!record)
        return false;
    if (record->is_model_node)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "node %u is part of a model; remove its owner, node %u", node_id,
                         record->section->instance->owner->id);
    return config_end_edit(config,
                           config_begin_edit(config, error) && remove_subtree(config, record->section));
}

// ---- Transforms ----

static const char *const TRANSFORM_KEYS[] = {"position", "rotation", "scale"};

static const PropertyTable *get_node_table(const NodeRecord *record) {
    return record->is_model_node ? &MODEL_NODE_PROPERTIES : &NODE_PROPERTIES;
}

bool config_get_transform(const Config *config, uint32_t node_id, TinctTransform *transform,
                          TinctError *error) {
    const NodeRecord *record = node_graph_find_record(config, node_id, error);
    double *output_vectors[] = {transform->position, transform->rotation, transform->scale};
    for (size_t i = 0; record && i < COUNT_OF(output_vectors); i++) {
        const PropertyValue value =
            property_get(property_find(get_node_table(record), TRANSFORM_KEYS[i]), record->node);
        memcpy(output_vectors[i], value.numbers, sizeof value.numbers);
    }
    return record != nullptr;
}

// A sufficient condition for the validator to accept `transform`, which is faster to evaluate than
// property_validate.
static bool is_transform_in_range(const TinctTransform *transform) {
    double magnitude_sum = 0;
    for (int k = 0; k < 3; k++)
        magnitude_sum +=
            fabs(transform->position[k]) + fabs(transform->rotation[k]) + fabs(transform->scale[k]);
    return magnitude_sum < MAX_PROPERTY_MAGNITUDE / 2;
}

static void write_transform(Node *node, const TinctTransform *transform) {
    memcpy(&node->position, transform->position, sizeof node->position);
    memcpy(&node->rotation, transform->rotation, sizeof node->rotation);
    memcpy(&node->scale, transform->scale, sizeof node->scale);
}

bool config_set_transform(Config *config, uint32_t node_id, const TinctTransform *transform,
                          TinctError *error) {
    NodeRecord *record = node_graph_find_record(config, node_id, error);
    if (!record)
        return false;
    if (!record->is_model_node && is_transform_in_range(transform)) {
        write_transform(record->node, transform);
        config->scene->revision++;
        record->is_edited = true;
        return true;
    }
    const double *input_vectors[] = {transform->position, transform->rotation, transform->scale};
    const Property *properties[COUNT_OF(input_vectors)];
    PropertyValue values[COUNT_OF(input_vectors)];
    for (size_t i = 0; i < COUNT_OF(input_vectors); i++) {
        properties[i] = property_find(get_node_table(record), TRANSFORM_KEYS[i]);
        const PropertyValue input_value =
            TRIPLE_VALUE(input_vectors[i][0], input_vectors[i][1], input_vectors[i][2]);
        if (!property_validate(properties[i], &input_value, (SourceLocation){}, &values[i], error))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(input_vectors); i++)
        property_set(config->scene, get_node_table(record), properties[i], record->node, &values[i]);
    record->is_edited = true;
    return true;
}
