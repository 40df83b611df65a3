#include "config/node_graph.h"

NodeRecord *node_graph_find_record(const Config *config, uint32_t node_id, TinctError *error) {
    const Node *node = scene_get_node(config->scene, node_id);
    if (node)
        return node_graph_get_record(config, node);
    set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "there is no node with the id %u", node_id);
    return nullptr;
}

static void undo_node_addition(void *scene, void *node) {
    scene_remove_node(scene, node);
}

static void undo_node_removal(void *scene, void *node) {
    scene_restore_node(scene, node);
}

// Records, like nodes, have stable addresses, which the undo log relies on.
static bool reserve_record(Config *config) {
    if (config->node_records.count > config->scene->nodes.count)
        return true;
    NodeRecord *record = arena_allocate(&config->scene->arena, 1, sizeof *record);
    return (record && array_push(&config->node_records, record)) || set_memory_error(config->error);
}

NodeRecord *node_graph_add(Config *config, Section *section) {
    Node *node =
        reserve_record(config) ? scene_add_node(config->scene, nullptr, nullptr, config->error) : nullptr;
    if (!node ||
        !transaction_add_rollback_action(&config->transaction, undo_node_addition, config->scene, node))
        return nullptr;
    NodeRecord *record = node_graph_get_record(config, node);
    *record = (NodeRecord){.node = node, .section = section};
    return record;
}

static bool unlink_from_parent(Config *config, NodeRecord *record) {
    Transaction *transaction = &config->transaction;
    if (!record->node->parent)
        return true;
    NodeRecord *previous_sibling = record->previous_sibling;
    NodeRecord *next_sibling = record->next_sibling;
    NodeRecord **link = previous_sibling ? &previous_sibling->next_sibling
                                         : &node_graph_get_record(config, record->node->parent)->first_child;
    return transaction_assign(transaction, *link, next_sibling) &&
           (!next_sibling ||
            transaction_assign(transaction, next_sibling->previous_sibling, previous_sibling));
}

static bool link_to_parent(Config *config, NodeRecord *record, NodeRecord *parent_record) {
    Transaction *transaction = &config->transaction;
    NodeRecord *next_sibling = parent_record->first_child;
    return transaction_assign(transaction, record->previous_sibling, nullptr) &&
           transaction_assign(transaction, record->next_sibling, next_sibling) &&
           transaction_assign(transaction, parent_record->first_child, record) &&
           (!next_sibling || transaction_assign(transaction, next_sibling->previous_sibling, record));
}

bool node_graph_set_parent(Config *config, Node *node, Node *parent) {
    if (node->parent == parent)
        return true;
    NodeRecord *record = node_graph_get_record(config, node);
    config->scene->structure_revision++;
    return unlink_from_parent(config, record) &&
           transaction_assign(&config->transaction, node->parent, parent) &&
           (!parent || link_to_parent(config, record, node_graph_get_record(config, parent)));
}

bool node_graph_remove(Config *config, Node *node) {
    Transaction *transaction = &config->transaction;
    const Camera *camera = &config->scene->camera;
    if ((camera->parent == node || camera->target_node == node) &&
        !section_mark_dirty(config, get_wildcard_section(config, OBJECT_CAMERA)))
        return false;
    NodeRecord *record = node_graph_get_record(config, node);
    if ((!record->is_model_node && !unlink_from_parent(config, record)) ||
        !transaction_save(transaction, record, sizeof *record) ||
        !transaction_save(transaction, node, sizeof *node) ||
        !transaction_add_rollback_action(transaction, undo_node_removal, config->scene, node))
        return false;
    scene_remove_node(config->scene, node);
    return true;
}
