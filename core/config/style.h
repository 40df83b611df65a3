// Styles: scene files without nodes, layered over an input. An override "@STYLE" selects a style.
#pragma once

#include "base/file.h"

// Returns the STYLE of `override`, or nullptr if `override` is an assignment.
static inline const char *get_override_style(const char *override) {
    return override[0] == '@' ? override + 1 : nullptr;
}

// Returns the text of the style that the library embeds under `name`. The result's `data` is nullptr if there
// is no such style.
Bytes find_built_in_style(const char *name);

#define BUILT_IN_STYLE_NAMES "product, clay, technical and blueprint"
