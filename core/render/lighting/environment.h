// Image-based lighting: an environment map, prefiltered once for each roughness level.
#pragma once

#include "image/image.h"
#include "render/lighting/environment_prefilter.h"

typedef struct EnvironmentMap EnvironmentMap;

// Prefilters the equirectangular `image`, or returns the prefiltered studio if `image` is nullptr.
[[nodiscard]] EnvironmentMap *environment_create(const Image *image, ThreadPool *pool, TinctIsa isa,
                                                 TinctError *error);
void environment_destroy(EnvironmentMap *map);

// Returns the plugin representation of `map` for one view; the result refers to the texels of `map`.
// `map_from_view` is a rotation. `ambient` is the linear radiance to which plugins scale the map's mean, or
// nullptr for no scaling.
TinctEnvironment environment_orient(const EnvironmentMap *map, const Affine *map_from_view, double intensity,
                                    const double *ambient);

const EnvironmentLights *environment_get_lights(const EnvironmentMap *map);
