#include "config/defaults.h"

static const uint8_t SCENE_INI[] = {
#embed "../../configs/defaults/scene.ini"
};

// Layered over SCENE_INI for a standalone model.
static const uint8_t MODEL_INI[] = {
#embed "../../configs/defaults/model.ini"
};

const Bytes SCENE_DEFAULTS_INI = {SCENE_INI, sizeof SCENE_INI};
const Bytes MODEL_DEFAULTS_INI = {MODEL_INI, sizeof MODEL_INI};
