// The files of configs/defaults, embedded at build time.
#pragma once

#include "base/file.h"

extern const Bytes SCENE_DEFAULTS_INI; // the lowest layer of every scene
extern const Bytes MODEL_DEFAULTS_INI; // a second layer for a standalone model
