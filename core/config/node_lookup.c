#include "config/node_lookup.h"

#include "config/model_instance.h"
#include "config/precedence.h"

#include <string.h>

// Returns 0 unless `text` consists of decimal digits.
static size_t parse_one_based_index(const char *text) {
    return text[strspn(text, "0123456789")] ? 0 : strtoul(text, nullptr, 10);
}

bool is_selected_by_value(const PropertyValue *value, const char *name, size_t element_index) {
    if (!value->text)
        return value->numbers[0] == (double)(element_index + 1);
    return is_equal_ignoring_case(value->text, name) ||
           parse_one_based_index(value->text) == element_index + 1;
}

static Node *find_instance_node(const ModelInstance *instance, const char *name) {
    const Node *source_node = string_map_find(&instance->model->nodes_by_name, name);
    return source_node ? instance->nodes[source_node->id - 1] : nullptr;
}

static Node *find_model_node(const Config *config, const char *name) {
    for (const Asset *asset = config->assets.head; asset; asset = asset->next) {
        const ModelInstance *instance = asset->model ? asset->model->first_instance : nullptr;
        while (instance && instance->is_removed)
            instance = instance->next;
        Node *node = instance ? find_instance_node(instance, name) : nullptr;
        if (node)
            return node;
    }
    return nullptr;
}

static Node *find_node_by_path(const Config *config, const char *path) {
    const char *separator = strrchr(path, '/');
    char *owner_name = separator ? strndup(path, (size_t)(separator - path)) : nullptr;
    const Section *owner_section = owner_name ? section_find(config, OBJECT_NODE, owner_name) : nullptr;
    free(owner_name);
    if (!owner_section || !owner_section->instance)
        return nullptr;
    const size_t node_number = parse_one_based_index(separator + 1);
    if (node_number >= 1 && node_number <= owner_section->instance->model->content->nodes.count)
        return owner_section->instance->nodes[node_number - 1];
    return find_instance_node(owner_section->instance, separator + 1);
}

Node *find_node_by_name(const Config *config, const char *name) {
    const Section *section = section_find(config, OBJECT_NODE, name);
    Node *node = section ? section_get_object(section) : nullptr;
    node = node ? node : find_node_by_path(config, name);
    return node ? node : find_model_node(config, name);
}

static bool resolve_parent(Config *config, const Assignment *assignment, Node **parent) {
    const char *name = assignment->value.text;
    if (!name) {
        const uint32_t node_id = (uint32_t)assignment->value.numbers[0];
        *parent = scene_get_node(config->scene, node_id);
        return *parent || node_id == 0 ||
               set_error(config->error, TINCT_ERROR_INVALID_ARGUMENT,
                         "parent: there is no node with the id %u", node_id);
    }
    *parent = find_node_by_name(config, name);
    return *parent || is_equal_ignoring_case(name, "none") ||
           set_error_at(config->error, TINCT_ERROR_NOT_FOUND, assignment->location,
                        "parent: there is no node '%s'%s", name,
                        suggest_section_name(config, OBJECT_NODE, name).text);
}

bool resolve_changed_parent(Config *config, const Section *section, Node **parent, bool *has_changed) {
    const Assignment *assignment = find_assignment(config, section, "parent");
    *has_changed = assignment_is_pending(config, section, assignment);
    if (*has_changed)
        return resolve_parent(config, assignment, parent);
    if (section->needs_parent_lookup && assignment && assignment->value.text) {
        *parent = find_node_by_name(config, assignment->value.text);
        *has_changed = *parent != nullptr;
    }
    return true;
}
