// Image-based lighting of the BRDF in brdf.h, by the split-sum approximation of Karis, "Real Shading in
// Unreal Engine 4". lanes.h does not include this header.
#ifndef TINCT_LANES_IBL_H
#define TINCT_LANES_IBL_H

#include "brdf.h"
#include "environment.h"

// The incident light, prefiltered for each lobe.
typedef struct TinctPrefilteredLight {
    vec3 irradiance; // as the radiance of a white Lambertian surface
    vec3 reflection; // the radiance around the dominant direction
} TinctPrefilteredLight;

// With increasing `roughness`, the specular lobe's peak moves from the mirror direction toward `normal`. The
// result does not have unit length.
TINCT_INLINE vec3 compute_dominant_direction(vec3 normal, vec3 view_direction, vfloat roughness) {
    return mix3(sub3(scale3(normal, 2.0F * dot3(normal, view_direction)), view_direction), normal,
                roughness * roughness * roughness);
}

// Removes the contribution of `light`, which is marked in_environment, where `visibility` is below 1.
TINCT_INLINE TinctPrefilteredLight shadow_prefiltered_light(TinctPrefilteredLight incident_light,
                                                            const TinctEnvironment *environment,
                                                            const TinctLight *light,
                                                            const TinctSurfacePoint *point,
                                                            vfloat visibility) {
    const vec3 light_direction = scale3(splat3(light->direction), -1.0F);
    const vfloat cosine = vmax(dot3(point->normal, light_direction), 0.0F);
    const vfloat shadow_fraction = 1.0F - visibility;
    incident_light.irradiance =
        max3(mad3(splat3(environment->key_light), -shadow_fraction * cosine, incident_light.irradiance),
             scale3(incident_light.irradiance, 0.15F));
    // Toward the light, the reflection is limited to the remaining irradiance.
    const vec3 direction = compute_dominant_direction(point->normal, point->view_direction, point->roughness);
    const vfloat light_alignment = vsmoothstep(0.0F, 0.7F, dot3(normalize3(direction), light_direction));
    incident_light.reflection =
        mix3(incident_light.reflection, min3(incident_light.reflection, incident_light.irradiance),
             shadow_fraction * light_alignment * vmin(cosine * 8.0F, 1.0F));
    return incident_light;
}

// The radiance that both lobes reflect from `incident_light` at `point`.
TINCT_INLINE vec3 reflect_prefiltered_light(const TinctSurfacePoint *point,
                                            TinctPrefilteredLight incident_light) {
    const TinctAlbedo albedo = compute_surface_albedo(point);
    const vec3 specular_radiance =
        mul3(incident_light.reflection, compute_specular_color(point->color, point->metallic, albedo));
    return mad3(mul3(point->color, incident_light.irradiance),
                compute_diffuse_weight(point->metallic, albedo), specular_radiance);
}

// The reflected radiance of `environment` at `point`, without shadows, weighted by its `share`.
TINCT_INLINE vec3 evaluate_image_based_light(const TinctEnvironment *environment,
                                             const TinctSurfacePoint *point) {
    const vec3 direction = compute_dominant_direction(point->normal, point->view_direction, point->roughness);
    const TinctPrefilteredLight incident_light = {
        environment_irradiance(environment, point->normal),
        environment_reflection(environment, direction, point->roughness)};
    return mul3(reflect_prefiltered_light(point, incident_light), splat3(environment->share));
}

#endif
