// Selects the shadow casters of a light. A large ground plane or wall would occupy most of a shadow map's
// resolution, although it casts no shadow on the items between itself and the light.
#pragma once

#include "render/lighting/shadow_frustum.h"

// Sets `scene->caster_bounds` and the excluded items of `scene->caster_filter` for the view's light at
// `light_index`.
void select_shadow_casters(ShadowScene *scene, int light_index);
