// Checks an effect's plan and pixel stages against the ABI.
#pragma once

#include "plugin/validate/stages.h"

bool check_effect_stages(ValidationRun *run, TinctError *error);
