// Atomic edits of a loaded scene. A failed edit leaves the scene unchanged.
#pragma once

#include "config/layers.h"

#include <tinct/tinct.h>

// Directs errors to `error`, which may be nullptr, until the next call.
void config_set_error_output(Config *config, TinctError *error);

// config_end_edit must be called even if config_begin_edit fails.
[[nodiscard]] bool config_begin_edit(Config *config, TinctError *error);
// If `is_recorded`, applies the new layers and commits. Otherwise, or if applying fails, rolls back. In both
// cases, frees the unreferenced assets.
bool config_end_edit(Config *config, bool is_recorded);

// Adds the sections of `ini`, or their keys if the sections exist.
[[nodiscard]] bool config_add_ini(Config *config, const char *ini_text, TinctError *error);
// `assignment` is "material.length=0.2" or "material:coat:length=0.2".
[[nodiscard]] bool config_set_from_text(Config *config, const char *assignment, TinctError *error);
// Each of `overrides` is recorded as a separate layer.
[[nodiscard]] bool config_set(Config *config, const Override *overrides, size_t override_count,
                              TinctError *error);

// Returns nullptr on failure.
Node *config_add_node(Config *config, const TinctNodeOptions *options, TinctError *error);
// Removes the node with `node_id`, its descendants, and the lights attached to those nodes.
[[nodiscard]] bool config_remove_node(Config *config, uint32_t node_id, TinctError *error);

// The transform accessors use the node's property table directly, without an assignment or an allocation.
[[nodiscard]] bool config_get_transform(const Config *config, uint32_t node_id, TinctTransform *transform,
                                        TinctError *error);
[[nodiscard]] bool config_set_transform(Config *config, uint32_t node_id, const TinctTransform *transform,
                                        TinctError *error);
