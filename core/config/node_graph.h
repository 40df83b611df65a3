// Transactional changes to the node hierarchy, and the section that each node belongs to.
#pragma once

#include "config/document.h"

typedef struct NodeRecord {
    Node *node;
    Section *section;     // the node's section, or for a model node the owner's section
    bool is_model_node;   // a copy of a node of the owner's model
    bool is_edited;       // a model node's transform differs from the imported transform
    uint32_t model_index; // of a model node: its index among the model's nodes

    // The children that are declared by a [node] section.
    struct NodeRecord *first_child, *previous_sibling, *next_sibling;
} NodeRecord;

static inline NodeRecord *node_graph_get_record(const Config *config, const Node *node) {
    return config->node_records.items[node->id - 1];
}

// Fails with TINCT_ERROR_INVALID_ARGUMENT if no node has `node_id`.
NodeRecord *node_graph_find_record(const Config *config, uint32_t node_id, TinctError *error);

// Adds a node without a parent for `section`, or returns nullptr.
NodeRecord *node_graph_add(Config *config, Section *section);
// `node` must have no remaining children with a [node] section.
[[nodiscard]] bool node_graph_remove(Config *config, Node *node);
// `node` must be declared by a [node] section. `parent` may be nullptr.
[[nodiscard]] bool node_graph_set_parent(Config *config, Node *node, Node *parent);
