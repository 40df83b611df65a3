// Applies the host's ambient occlusion to the image-based lighting of a batch.
#pragma once

#include "lobes.h"

// The weight of the environment's linear band in the irradiance of the occluders.
constexpr float OCCLUDER_DIRECTIONALITY = 0.6F;
// The change of the specular visibility per unit of bend toward the viewer.
constexpr float SPECULAR_BEND_SLOPE = -0.4F;

typedef struct AmbientLight {
    const TinctEnvironment *environment;
    // The part of the environment that a shadow map occludes instead of the probes; black if there is none.
    TinctIncoming key_light_sample;
    vec3 mean_irradiance; // over all normals
} AmbientLight;

static AmbientLight create_ambient_light(const TinctView *view) {
    const float (*squared_terms)[3] = view->environment->irradiance + 3;
    const vec3 trace =
        add3(add3(splat3(squared_terms[0]), splat3(squared_terms[1])), splat3(squared_terms[2]));
    AmbientLight light = {view->environment, .mean_irradiance = scale3(trace, 1.0F / 3)};
    for (int k = 0; k < view->light_count; k++)
        if (view->lights[k].in_environment && view->lights[k].shadow)
            light.key_light_sample = (TinctIncoming){scale3(splat3(view->lights[k].direction), -1.0F),
                                                     splat3(view->environment->key_light)};
    return light;
}

// With a constant `is_gray`, the compiler removes the computation of two channels.
TINCT_INLINE vec3 collapse_channels(vec3 color, bool is_gray) {
    return is_gray ? grey3(color.x) : color;
}

TINCT_INLINE vec3 compute_key_irradiance(const TinctIncoming *key_light_sample, vec3 normal,
                                         vec3 total_irradiance) {
    return min3(scale3(key_light_sample->color, vmax(dot3(normal, key_light_sample->direction), 0.0F)),
                total_irradiance);
}

// The irradiance from the unoccluded directions, which are centered on the bent normal.
TINCT_INLINE vec3 compute_direct_irradiance(const AmbientLight *light, vec3 normal, vec3 bent_normal,
                                            vec3 unoccluded_irradiance, vfloat visible_fraction) {
    const vec3 bent_irradiance = environment_irradiance(light->environment, bent_normal);
    return mad3(
        sub3(bent_irradiance, compute_key_irradiance(&light->key_light_sample, bent_normal, bent_irradiance)),
        visible_fraction, compute_key_irradiance(&light->key_light_sample, normal, unoccluded_irradiance));
}

// The occluders face the occluded point, so a lit ground plane reflects light onto the surfaces above it.
TINCT_INLINE vec3 compute_occluder_irradiance(const AmbientLight *light, vec3 tangential_moment, vec3 normal,
                                              vfloat visible_fraction) {
    const float (*linear_terms)[3] = light->environment->irradiance;
    const vec3 direction =
        scale3(normalize3(mad3(normal, 0.2F * (1.0F - visible_fraction), tangential_moment)),
               -OCCLUDER_DIRECTIONALITY);
    const vec3 irradiance = mad3(splat3(linear_terms[0]), direction.x,
                                 mad3(splat3(linear_terms[1]), direction.y,
                                      mad3(splat3(linear_terms[2]), direction.z, light->mean_irradiance)));
    return max3(irradiance, grey3(0.0F));
}

TINCT_INLINE void occlude_fragment_vector(const AmbientLight *light, MaterialInputs *material,
                                          LightSums *light_sums, int i, TinctAmbientVisibility visibility,
                                          bool is_gray) {
    // An occlusion map describes the same occluders, so only the occlusion in excess of the map applies.
    const vfloat visible_fraction = material->has_occlusion_map
                                        ? vmin(visibility.fraction / load(material->occlusion, i), 1.0F)
                                        : visibility.fraction;
    const vec3 normal = load3(material->normal, i);
    const vec3 vertex_normal = load3(material->vertex_normal, i);
    const vec3 tangential_moment =
        mad3(vertex_normal, -dot3(visibility.moment, vertex_normal), visibility.moment);
    const vec3 bend_direction = scale3(tangential_moment, vmax((visibility.fraction - 1.0F) * 10.0F, -2.2F));
    const vec3 bent_normal = normalize3(mad3(normal, vmax(visibility.fraction, 0.3F), bend_direction));
    const vec3 direct_irradiance =
        collapse_channels(compute_direct_irradiance(light, normal, bent_normal,
                                                    load3(light_sums->irradiance, i), visible_fraction),
                          is_gray);
    const vec3 indirect_irradiance =
        mul3(tinct_compute_interreflection(visible_fraction, load3(material->color, i)),
             collapse_channels(
                 compute_occluder_irradiance(light, tangential_moment, normal, visible_fraction), is_gray));
    const vfloat specular_visibility = vsaturate(vmad(
        dot3(bend_direction, load3(material->view_direction, i)), SPECULAR_BEND_SLOPE, visible_fraction));
    store3(light_sums->irradiance, i, add3(direct_irradiance, indirect_irradiance));
    store3(light_sums->reflection, i,
           mad3(load3(light_sums->reflection, i), specular_visibility, indirect_irradiance));
}

// Runs before the shadow of the key light is subtracted from `light_sums`.
static void apply_ambient_occlusion(TinctBatch *batch, MaterialInputs *material, LightSums *light_sums) {
    const AmbientLight light = create_ambient_light(batch->view);
    TinctRow visibility_rows[4];
    tinct_sample_occlusion_rows(batch, material->vertex_normal, visibility_rows);
    TINCT_FOR_LANES(i, batch) {
        const TinctAmbientVisibility visibility = {load(visibility_rows[3], i), load3(visibility_rows, i)};
        if (!any(visibility.fraction < 1.0F))
            continue;
        if (light.environment->gray_texels)
            occlude_fragment_vector(&light, material, light_sums, i, visibility, true);
        else
            occlude_fragment_vector(&light, material, light_sums, i, visibility, false);
    }
}
