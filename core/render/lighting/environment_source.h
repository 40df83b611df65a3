// The radiance that the prefilter kernels read. The library and the studio generator each link one
// definition.
#pragma once

#include <tinct/lanes/vectors.h>

#define sample_environment_source TINCT_ISA_NAME(sample_environment_source)

// `direction` has unit length. `resolution` is the number of samples across the octahedral map.
vec3 sample_environment_source(const TinctTexture *texture, vec3 direction, int resolution);
