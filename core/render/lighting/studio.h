// The default lighting of a scene without lights. The studio is fixed in view space.
#pragma once

#include <stdint.h>

// The directional lights, for shaders that do not sample the environment map.
typedef struct StudioLight {
    float to_light[3]; // unit vector from the subject to the light
    float color[3];    // relative to the other lights
} StudioLight;

// Key, fill and rim lights. Only the key light casts shadows.
constexpr int STUDIO_LIGHT_COUNT = 3;
constexpr StudioLight STUDIO_LIGHTS[STUDIO_LIGHT_COUNT] = {
    {{-0.5F, 0.54F, 0.67705F}, {0.88F, 0.86F, 0.82F}},
    {{0.8F, 0.0F, 0.6F}, {0.11F, 0.115F, 0.13F}},
    {{0.48F, 0.6F, -0.64F}, {0.2F, 0.2F, 0.2F}},
};

// The prefiltered environment map, which the build generates with studio_generator.c.
extern const uint32_t STUDIO_SUMMARY_WORDS[]; // an EnvironmentSummary
extern const uint32_t STUDIO_TEXELS[];        // see TinctEnvironment
extern const float STUDIO_GRAY_TEXELS[];
