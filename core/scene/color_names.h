// The named colors of CSS Color Module Level 4.
#pragma once

#include "base/text.h"

#include <stdint.h>

// Ignores the letter case of `name`. `*rgb` is sRGB, as 0xrrggbb.
bool find_named_color(const char *name, uint32_t *rgb);
Suggestion suggest_color_name(const char *name);

// Returns whether `text` starts with '#' or a letter, as an sRGB color does and a number does not.
static inline bool is_srgb_color_syntax(const char *text) {
    return *text == '#' || (*text >= 'a' && *text <= 'z') || (*text >= 'A' && *text <= 'Z');
}
