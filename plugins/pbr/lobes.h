// The BRDF lobes, which convert incident light to reflected radiance, and emission.
#pragma once

#include "material.h"

#include <tinct/lanes/ibl.h>
#include <tinct/lanes/tone_mapping.h>

// The light that a batch has gathered. The diffuse lobe is linear in the irradiance, so it is evaluated once
// for all lights; the specular lobe is evaluated for each.
typedef struct LightSums {
    TinctRow irradiance[3];      // as the radiance of a white Lambertian surface
    TinctRow reflection[3];      // prefiltered environment radiance
    TinctRow direct_radiance[3]; // specular highlights of punctual lights, and emission
    bool has_direct_radiance;    // if false, `direct_radiance` is uninitialized
} LightSums;

TINCT_INLINE TinctPrefilteredLight load_prefiltered_light(LightSums *light_sums, int i) {
    return (TinctPrefilteredLight){load3(light_sums->irradiance, i), load3(light_sums->reflection, i)};
}

// The caller sets `has_direct_radiance` after its loop over the batch.
TINCT_INLINE void accumulate_radiance(LightSums *light_sums, int i, vec3 radiance) {
    store3(light_sums->direct_radiance, i,
           light_sums->has_direct_radiance ? add3(load3(light_sums->direct_radiance, i), radiance)
                                           : radiance);
}

TINCT_INLINE void accumulate_punctual_light(MaterialInputs *material, LightSums *light_sums, int i,
                                            TinctIncoming incoming_sample) {
    const vfloat cosine = vmax(dot3(load3(material->normal, i), incoming_sample.direction), 0.0F);
    store3(light_sums->irradiance, i, mad3(incoming_sample.color, cosine, load3(light_sums->irradiance, i)));
    const TinctSurfacePoint point = load_surface_point(material, i);
    const TinctAlbedo lobe =
        evaluate_specular_lobe(point.normal, point.view_direction, incoming_sample.direction, point.roughness,
                               compute_surface_albedo(&point).multiscatter_gain);
    accumulate_radiance(
        light_sums, i,
        mul3(incoming_sample.color, compute_specular_color(point.color, point.metallic, lobe)));
}

static bool is_emissive(const Pbr *pbr) {
    return pbr->emissive[0] + pbr->emissive[1] + pbr->emissive[2] > 0;
}

static void add_material_emission(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material,
                                  LightSums *light_sums) {
    if (pbr->emissive_map.texture)
        sample_map_rows(&pbr->emissive_map, batch, material->texels);
    TINCT_FOR_LANES(i, batch) {
        vec3 emitted_radiance = splat3(pbr->emissive);
        if (pbr->emissive_map.texture)
            emitted_radiance = mul3(emitted_radiance, load3(material->texels, i));
        accumulate_radiance(light_sums, i,
                            scale3(batch->frame->linear ? emitted_radiance : srgb_decode3(emitted_radiance),
                                   pbr->emissive_strength));
    }
    light_sums->has_direct_radiance = true;
}

static void add_pattern_emission(TinctBatch *batch, LightSums *light_sums) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 emitted_radiance = load3(batch->emission, i);
        accumulate_radiance(light_sums, i,
                            batch->frame->linear ? emitted_radiance : srgb_decode3(emitted_radiance));
    }
    light_sums->has_direct_radiance = true;
}

static void add_emission(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, LightSums *light_sums) {
    if (batch->pattern_outputs & TINCT_OUT_EMISSION)
        add_pattern_emission(batch, light_sums);
    if (is_emissive(pbr))
        add_material_emission(pbr, batch, material, light_sums);
}

static float get_flare(const Pbr *pbr, const TinctBatch *batch) {
    return pbr->tone_mapping == TONE_MAPPING_NEUTRAL ? batch->view->environment->flare : 0;
}

// Writes the exposed linear radiance, with `flare`, and the alpha to batch->result.
static void combine_lobes(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, LightSums *light_sums,
                          float flare) {
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        vec3 radiance = reflect_prefiltered_light(&point, load_prefiltered_light(light_sums, i));
        if (light_sums->has_direct_radiance)
            radiance = add3(radiance, load3(light_sums->direct_radiance, i));
        radiance = scale3(tinct_add_flare(radiance, splat(flare)), pbr->exposure);
        store4(batch->result, i, make4(radiance, load(batch->color[3], i)));
    }
}
