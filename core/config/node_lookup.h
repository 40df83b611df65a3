// Finds nodes, clips and cameras by the names and indices that scene files use.
#pragma once

#include "config/document.h"

// `name` is the name of a [node], the name of a node in the first model instance with such a node, or
// "OWNER/NODE", where NODE is a name or a 1-based index in the model of the [node] OWNER. Returns nullptr if
// there is no match.
Node *find_node_by_name(const Config *config, const char *name);

// Sets `*parent` to the node that the `parent` key of `section` selects in this edit, and `*has_changed` to
// whether `*parent` was resolved. After a model is replaced, a name that the new model lacks leaves the
// parent unchanged.
[[nodiscard]] bool resolve_changed_parent(Config *config, const Section *section, Node **parent,
                                          bool *has_changed);

// Returns whether `value`, a name or a 1-based index, selects the element `element_index` that has `name`.
bool is_selected_by_value(const PropertyValue *value, const char *name, size_t element_index);
