// Encodes images as kitty graphics, sixels or half-block characters, with chafa.
#pragma once

#include "image/image.h"

typedef struct TinctTerminal TinctTerminal;

// See tinct/terminal.h.
[[nodiscard]] TinctTerminal *terminal_create(int descriptor, TinctError *error);
void terminal_destroy(TinctTerminal *terminal);
// `image` must not be HDR.
[[nodiscard]] bool terminal_write_image(const TinctTerminal *terminal, const Image *image, TinctError *error);
