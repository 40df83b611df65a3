#include "render/lighting/environment_source.h"

#include <math.h>
#include <tinct/lanes.h>

// `texture` is equirectangular, with its center along -z.
vec3 sample_environment_source(const TinctTexture *texture, vec3 direction, int resolution) {
    const vec2 uv = make2(vmad(vatan2(direction.x, -direction.z), 1 / TINCT_TAU, 0.5F),
                          vacos(direction.y) * (1 / TINCT_PI));
    const float lod = log2f((float)texture->height / (float)resolution) + 0.25F;
    return clamp3(xyz(texture_lod(texture, uv, splat(lod))), 0.0F, 1e12F);
}
