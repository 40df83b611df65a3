// KHR_materials_transmission, KHR_materials_diffuse_transmission and KHR_materials_volume: the lobes that
// replace diffuse reflection.
#pragma once

#include "extensions.h"

#include <tinct/lanes/refraction.h>

// The face value that converts a thickness from mesh units to view space.
constexpr int THICKNESS_SCALE_ROW = 0;

typedef struct Volume {
    TinctRow thickness; // in view space
    TinctRow attenuation[3];
} Volume;

static void compute_volume(const Pbr *pbr, TinctBatch *batch, Volume *volume) {
    static const TinctMap empty_map;
    sample_factor(batch, has_volume(pbr) ? pbr->volume_thickness : 0,
                  has_volume(pbr) ? &pbr->volume_thickness_map : &empty_map, CHANNEL_GREEN,
                  volume->thickness);
    if (has_volume(pbr))
        scale_rows(batch, &volume->thickness, 1, batch->face_value[THICKNESS_SCALE_ROW]);
    const bool is_attenuating = has_volume(pbr) && pbr->attenuation_distance > 0;
    // While the scene color is rendered, a back face ends a ray that its front face has fully attenuated.
    const bool skips_back_faces = has_transmission(pbr) && is_rendering_scene_color(batch->view);
    sample_color(batch, is_attenuating ? pbr->attenuation_color : (const float[]){1, 1, 1}, &empty_map,
                 volume->attenuation);
    for (int channel = 0; is_attenuating && channel < 3; channel++) {
        const vfloat log_transmittance_per_unit =
            vlog2(load(volume->attenuation[channel], 0)) / pbr->attenuation_distance;
        TINCT_FOR_LANES(i, batch) {
            vfloat distance = load(volume->thickness, i);
            if (skips_back_faces)
                distance = vselect(load(batch->facing, i) < 0.0F, 0.0F, distance);
            store(volume->attenuation[channel], i, vexp2(log_transmittance_per_unit * distance));
        }
    }
}

// Writes the irradiance on the back side of the surface to the three `irradiance_rows`.
static void gather_back_irradiance(TinctBatch *batch, MaterialInputs *material, Volume *volume,
                                   TinctRow *irradiance_rows) {
    const TinctView *view = batch->view;
    TINCT_FOR_LANES(i, batch) {
        const vec3 irradiance =
            environment_irradiance(view->environment, scale3(load3(material->normal, i), -1.0F));
        store3(irradiance_rows, i, mul3(irradiance, splat3(view->environment->share)));
    }
    scale_rows(batch, irradiance_rows, 3, material->occlusion);
    for (int k = 0; k < view->light_count; k++) {
        if (view->lights[k].in_environment)
            continue;
        IncidentLight incident_light;
        sample_punctual_light(&view->lights[k], batch, volume->thickness, &incident_light);
        TINCT_FOR_LANES(i, batch) {
            const vfloat cosine =
                vmax(-dot3(load3(material->normal, i), load3(incident_light.direction, i)), 0.0F);
            store3(irradiance_rows, i,
                   mad3(load3(incident_light.color, i), cosine, load3(irradiance_rows, i)));
        }
    }
}

// Mixes the diffuse transmission into the three rows `diffuse_radiance`, the radiance of the diffuse
// reflection.
static void mix_diffuse_transmission(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material,
                                     Volume *volume, TinctRow *diffuse_radiance) {
    TinctRow weight, color[3], irradiance[3];
    sample_factor(batch, pbr->diffuse_transmission, &pbr->diffuse_transmission_map, CHANNEL_ALPHA, weight);
    sample_color(batch, pbr->diffuse_transmission_color, &pbr->diffuse_transmission_color_map, color);
    gather_back_irradiance(batch, material, volume, irradiance);
    TINCT_FOR_LANES(i, batch) {
        const vec3 radiance =
            mul3(mul3(load3(color, i), load3(volume->attenuation, i)), load3(irradiance, i));
        store3(diffuse_radiance, i, mix3(load3(diffuse_radiance, i), radiance, load(weight, i)));
    }
}

// Initializes `refraction`, and subtracts the transmitted fraction from the row `diffuse_weight`.
static void compute_refraction(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, Volume *volume,
                               float *diffuse_weight, TinctRefraction *refraction) {
    TinctRow transmission;
    sample_factor(batch, pbr->transmission, &pbr->transmission_map, CHANNEL_RED, transmission);
    TINCT_FOR_LANES(i, batch) {
        const vfloat weight = load(diffuse_weight, i) * load(transmission, i);
        store(diffuse_weight, i, load(diffuse_weight, i) - weight);
        store(refraction->thickness, i, load(volume->thickness, i));
        store3(refraction->transmittance, i,
               scale3(mul3(load3(material->color, i), load3(volume->attenuation, i)), weight));
    }
    refraction->normal = material->normal;
    refraction->view_direction = material->view_direction;
    refraction->roughness = material->roughness;
    refraction->ior = pbr->ior > 1 ? pbr->ior : 1;
    refraction->dispersion = has_volume(pbr) ? pbr->dispersion : 0;
    refraction->exposure = pbr->exposure;
    refraction->is_tone_mapped = pbr->tone_mapping == TONE_MAPPING_NEUTRAL;
}

// Writes the alpha for a partial shadow to batch->result.
static void cover_transmissive_fragments(const Pbr *pbr, TinctBatch *batch) {
    MaterialInputs material;
    Volume volume;
    TinctRow transmission;
    sample_metallic_roughness(pbr, batch, &material);
    decode_base_color(batch, &material);
    compute_volume(pbr, batch, &volume);
    sample_factor(batch, pbr->transmission, &pbr->transmission_map, CHANNEL_RED, transmission);
    TINCT_FOR_LANES(i, batch) {
        const vfloat transmittance = luminance(mul3(load3(material.color, i), load3(volume.attenuation, i))) *
                                     load(transmission, i) * (1.0F - load(material.metallic, i));
        const vfloat opacity = 1.0F - TINCT_GLASS_SHADOW_TRANSMITTANCE * transmittance;
        store(batch->result[3], i, load(batch->color[3], i) * dither_coverage(batch, i, opacity));
    }
}
