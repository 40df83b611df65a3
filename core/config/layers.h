// Records assignments from INI text, --set and the C API in the current layer of an edit.
#pragma once

#include "config/document.h"

// An assignment to a key of every section of a kind, of the section `name`, or of the node `node_id`.
typedef struct Override {
    const char *kind, *name;
    uint32_t node_id;
    const char *key; // "name" or "plugin.name", optionally followed by "@time"
    PropertyValue value;
} Override;

// Finds or creates the section of `kind` and `name`, for a header if `is_header` and otherwise for an
// override, and marks the section dirty. `name` may be nullptr or "*".
Section *layer_open_section(Config *config, ObjectKind kind, const char *name, bool is_header,
                            SourceLocation location);
// Validates and records `value`. `section` must have been opened in the current layer.
Assignment *layer_assign(Config *config, Section *section, const char *key, const PropertyValue *value,
                         SourceLocation location);

[[nodiscard]] bool layer_read_ini(Config *config, Bytes bytes, const char *file_name);
[[nodiscard]] bool layer_add_override(Config *config, const Override *override, SourceLocation location);
// `text` is "KIND.KEY=VALUE" or "KIND:NAME:KEY=VALUE".
[[nodiscard]] bool layer_read_override(Config *config, const char *text, SourceLocation location);

// Sorts and merges the keyframes of the current layer, and starts the next layer.
[[nodiscard]] bool layer_finish(Config *config);

// At the end of an edit: frees the new assignments of `section`, or the older assignments that the new
// assignments supersede.
void section_drop_new_assignments(Config *config, Section *section);
void section_drop_superseded_assignments(Config *config, Section *section);
