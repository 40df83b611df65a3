// Prints the scene as INI text that, when loaded, renders the same image.
#pragma once

#include "config/document.h"

// config_print and config_print_camera return text for the caller to free, or nullptr.
char *config_print(Config *config, TinctError *error);
// Returns a [camera] section that fixes the view at the position, target and projection of `camera`.
char *config_print_camera(Config *config, const Camera *camera, TinctError *error);
