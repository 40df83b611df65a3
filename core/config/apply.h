// Writes the assignments of the dirty sections to the scene, within the current transaction.
#pragma once

#include "config/document.h"

[[nodiscard]] bool apply_dirty_sections(Config *config);
