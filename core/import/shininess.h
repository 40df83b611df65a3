// Shared by the readers of Phong materials, in the library and in the assimp helper.
#pragma once

#include <math.h>

// The roughness whose highlight is as wide as the highlight of the Phong `exponent`: Walter et al.,
// "Microfacet Models for Refraction through Rough Surfaces", section 5.2.
static inline double convert_shininess_to_roughness(double exponent) {
    return pow(2 / (fmax(exponent, 0) + 2), 0.25);
}
