// Gathers the incident light of a batch: the environment, the punctual lights and their shadows.
#pragma once

#include "lobes.h"
#include "occlusion.h"

static void sample_environment(TinctBatch *batch, MaterialInputs *material, LightSums *light_sums) {
    const TinctEnvironment *environment = batch->view->environment;
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        store3(light_sums->reflection, i,
               compute_dominant_direction(point.normal, point.view_direction, point.roughness));
        store3(light_sums->irradiance, i, environment_irradiance(environment, point.normal));
    }
    environment_reflection_rows(batch, light_sums->reflection, material->roughness);
}

// Subtracts from the image-based lighting the contribution of `light` where it is shadowed.
static void apply_environment_shadow(const TinctLight *light, TinctBatch *batch, MaterialInputs *material,
                                     LightSums *light_sums) {
    const vec3 light_direction = scale3(splat3(light->direction), -1.0F);
    TinctRow cosines, visibility;
    TinctVectorList shadowed_vectors;
    TINCT_FOR_LANES(i, batch) {
        store(cosines, i, dot3(load3(material->normal, i), light_direction));
    }
    tinct_sample_shadow_rows(light->shadow, batch, material->vertex_normal, cosines, visibility,
                             &shadowed_vectors);
    for (int k = 0; k < shadowed_vectors.vector_count; k++) {
        const int i = shadowed_vectors.indices[k] * TINCT_LANES;
        const TinctSurfacePoint point = load_surface_point(material, i);
        const TinctPrefilteredLight shadowed_light =
            shadow_prefiltered_light(load_prefiltered_light(light_sums, i), batch->view->environment, light,
                                     &point, load(visibility, i));
        store3(light_sums->irradiance, i, shadowed_light.irradiance);
        store3(light_sums->reflection, i, shadowed_light.reflection);
    }
}

static void attenuate_environment(TinctBatch *batch, MaterialInputs *material, LightSums *light_sums) {
    const vec3 environment_weight = splat3(batch->view->environment->share);
    TINCT_FOR_LANES(i, batch) {
        const vec3 factor = scale3(environment_weight, load(material->occlusion, i));
        store3(light_sums->irradiance, i, mul3(load3(light_sums->irradiance, i), factor));
        store3(light_sums->reflection, i, mul3(load3(light_sums->reflection, i), factor));
    }
}

static void add_punctual_light(const TinctLight *light, TinctBatch *batch, MaterialInputs *material,
                               LightSums *light_sums) {
    TinctLight unshadowed_light = *light;
    unshadowed_light.shadow = nullptr;
    TinctRow visibility;
    TinctVectorList shadowed_vectors;
    if (light->shadow)
        tinct_sample_shadow_rows(light->shadow, batch, material->vertex_normal, nullptr, visibility,
                                 &shadowed_vectors);
    TINCT_FOR_LANES(i, batch) {
        TinctIncoming incoming_sample =
            incoming_light(&unshadowed_light, load3(batch->position, i), load3(material->normal, i));
        if (light->shadow)
            incoming_sample.color = scale3(incoming_sample.color, load(visibility, i));
        accumulate_punctual_light(material, light_sums, i, incoming_sample);
    }
    light_sums->has_direct_radiance = true;
}

// Applies shadows and occlusion to the result of sample_environment.
static void occlude_environment(TinctBatch *batch, MaterialInputs *material, LightSums *light_sums) {
    const TinctLight *lights = batch->view->lights;
    if (batch->view->occlusion)
        apply_ambient_occlusion(batch, material, light_sums);
    for (int k = 0; k < batch->view->light_count; k++)
        if (lights[k].in_environment && lights[k].shadow)
            apply_environment_shadow(&lights[k], batch, material, light_sums);
    const float *environment_weight = batch->view->environment->share;
    if (material->has_occlusion_map || environment_weight[0] != 1 || environment_weight[1] != 1 ||
        environment_weight[2] != 1)
        attenuate_environment(batch, material, light_sums);
}

// Initializes `light_sums`.
static void gather_lights(TinctBatch *batch, MaterialInputs *material, LightSums *light_sums) {
    const TinctLight *lights = batch->view->lights;
    light_sums->has_direct_radiance = false;
    sample_environment(batch, material, light_sums);
    occlude_environment(batch, material, light_sums);
    for (int k = 0; k < batch->view->light_count; k++)
        if (!lights[k].in_environment)
            add_punctual_light(&lights[k], batch, material, light_sums);
}
