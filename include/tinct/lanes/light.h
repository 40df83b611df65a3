// Direct lighting, in view space.
#ifndef TINCT_LANES_LIGHT_H
#define TINCT_LANES_LIGHT_H

#include "maths.h"
#include "occlusion.h"
#include "shadow.h"

// The incident light from one source.
typedef struct TinctIncoming {
    vec3 direction; // unit vector toward the light
    vec3 color;     // after distance, spot and shadow attenuation
} TinctIncoming;

// The inputs that a plan must request for lighting.
#define TINCT_IN_LIGHTING (TINCT_IN_POSITION | TINCT_IN_NORMAL)

// The view vector: the unit vector from `position` toward the camera.
TINCT_INLINE vec3 to_eye(const TinctView *view, vec3 position) {
    return view->orthographic ? make3(0.0F, 0.0F, 1.0F) : normalize3(scale3(position, -1.0F));
}

TINCT_INLINE TinctIncoming tinct_positional_light(const TinctLight *light, vec3 position) {
    const vec3 offset = sub3(splat3(light->position), position);
    const vfloat distance_squared = vmax(dot3(offset, offset), 1e-30F);
    const vfloat inverse_distance = vinversesqrt(distance_squared);
    const vec3 direction = scale3(offset, inverse_distance);
    const vfloat cone_attenuation = vclamp(
        light->cone_offset - dot3(direction, splat3(light->direction)) * light->cone_scale, 0.0F, 1.0F);
    vfloat attenuation = cone_attenuation * cone_attenuation;
    if (light->falloff > 0)
        attenuation *= light->falloff > 1 ? inverse_distance * inverse_distance : inverse_distance;
    if (light->range > 0) {
        const vfloat range_ratio_squared = distance_squared / light->range / light->range;
        attenuation *= vmax(1.0F - range_ratio_squared * range_ratio_squared, 0.0F);
    }
    const TinctIncoming incident_light = {direction, scale3(splat3(light->color), attenuation)};
    return incident_light;
}

// The direction and attenuated color of `light` at `position`. `normal` determines the shadow's normal
// offset, and must have unit length.
TINCT_INLINE TinctIncoming incoming_light(const TinctLight *light, vec3 position, vec3 normal) {
    TinctIncoming incident_light = {scale3(splat3(light->direction), -1.0F), splat3(light->color)};
    if (light->positional)
        incident_light = tinct_positional_light(light, position);
    if (light->shadow)
        incident_light.color =
            scale3(incident_light.color, shadow_visibility(light->shadow, position, normal));
    return incident_light;
}

// The factor for the ambient light, and for the lights that approximate the environment and have no shadow
// map. The factor is 1 without ambient occlusion. `normal` must have unit length.
TINCT_INLINE vfloat tinct_compute_ambient_factor(const TinctView *view, vec3 position, vec3 normal) {
    if (!view->occlusion)
        return splat(1.0F);
    const vfloat unoccluded_fraction = tinct_sample_occlusion(view, position, normal).fraction;
    return unoccluded_fraction + tinct_compute_interreflection(unoccluded_fraction, grey3(0.4F)).x;
}

// The ambient light plus the Lambertian term of every light, with shadows and ambient occlusion.
TINCT_INLINE vec3 diffuse_light(const TinctView *view, vec3 position, vec3 normal) {
    const vfloat ambient_factor = tinct_compute_ambient_factor(view, position, normal);
    vec3 light_sum = scale3(splat3(view->ambient), ambient_factor);
    for (int light_index = 0; light_index < view->light_count; light_index++) {
        const TinctIncoming light = incoming_light(&view->lights[light_index], position, normal);
        const vfloat cosine = vmax(dot3(normal, light.direction), 0.0F);
        const bool uses_ambient_factor =
            view->occlusion && view->lights[light_index].in_environment && !view->lights[light_index].shadow;
        light_sum = mad3(light.color, uses_ambient_factor ? cosine * ambient_factor : cosine, light_sum);
    }
    return light_sum;
}

// The sum of the Blinn-Phong terms of the lights in front of the surface.
TINCT_INLINE vec3 specular_light(const TinctView *view, vec3 position, vec3 normal, float shininess) {
    const vec3 view_direction = to_eye(view, position);
    vec3 light_sum = grey3(0.0F);
    for (int light_index = 0; light_index < view->light_count; light_index++) {
        const TinctIncoming light = incoming_light(&view->lights[light_index], position, normal);
        const vfloat highlight =
            vpow(dot3(normal, normalize3(add3(light.direction, view_direction))), shininess);
        light_sum =
            mad3(light.color, vselect(dot3(normal, light.direction) > 0.0F, highlight, 0.0F), light_sum);
    }
    return light_sum;
}

#endif
