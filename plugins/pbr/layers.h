// Shades a material that uses extensions. From the top, its layers are the clearcoat, the sheen, the specular
// lobe, and a mix of diffuse reflection and transmission.
#pragma once

#include "anisotropy.h"
#include "clearcoat.h"
#include "sheen.h"
#include "transmission.h"

// Only the members of the extensions in use are initialized.
typedef struct Layers {
    BaseLayer base;
    Anisotropy anisotropy;
    Sheen sheen;
    Volume volume;
    TinctRefraction refraction;
} Layers;

static void plan_extensions(const Pbr *pbr, TinctPlan *plan) {
    const TinctMap *const maps[] = {&pbr->specular_map,
                                    &pbr->specular_color_map,
                                    &pbr->transmission_map,
                                    &pbr->volume_thickness_map,
                                    &pbr->diffuse_transmission_map,
                                    &pbr->diffuse_transmission_color_map,
                                    &pbr->clearcoat_map,
                                    &pbr->clearcoat_roughness_map,
                                    &pbr->clearcoat_normal_map,
                                    &pbr->sheen_color_map,
                                    &pbr->sheen_roughness_map,
                                    &pbr->iridescence_map,
                                    &pbr->iridescence_thickness_map,
                                    &pbr->anisotropy_map};
    for (size_t k = 0; k < sizeof maps / sizeof *maps; k++)
        plan->fragment_inputs |= map_input(maps[k]);
    if (pbr->anisotropy > 0 || (pbr->clearcoat > 0 && pbr->clearcoat_normal_map.texture))
        plan->fragment_inputs |= TINCT_IN_TANGENT;
    if (has_volume(pbr))
        plan->face_value_count = THICKNESS_SCALE_ROW + 1;
    if (has_transmission(pbr)) {
        plan->fragment_inputs |= TINCT_IN_PIXEL | TINCT_IN_FACING;
        plan->needs_scene_color = true;
        plan->needs_scene_blur = pbr->roughness > 0;
    }
}

static void add_punctual_base_lobes(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material,
                                    Layers *layers, IncidentLight *incident_light, LightSums *light_sums) {
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        const vec3 direction = load3(incident_light->direction, i);
        const vec3 color = load3(incident_light->color, i);
        const TinctAlbedo lobe = pbr->anisotropy > 0
                                     ? evaluate_anisotropic_lobe(&point, &layers->anisotropy, i, direction)
                                     : evaluate_specular_lobe(point.normal, point.view_direction, direction,
                                                              point.roughness, vzero());
        store3(light_sums->irradiance, i,
               mad3(color, vmax(dot3(point.normal, direction), 0.0F), load3(light_sums->irradiance, i)));
        accumulate_radiance(light_sums, i, mul3(color, apply_fresnel(&layers->base.fresnel, i, lobe)));
    }
}

// Shadows and occlusion change only the weak reflection of a fully transmissive surface, so
// gather_layer_lights omits both while the scene color is rendered.
static bool is_fully_transmissive(const Pbr *pbr, const TinctBatch *batch) {
    return pbr->transmission == 1 && !pbr->transmission_map.texture && pbr->metallic == 0 &&
           !(batch->pattern_outputs & TINCT_OUT_METALLIC);
}

// Initializes `light_sums`.
static void gather_layer_lights(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, Layers *layers,
                                LightSums *light_sums) {
    sample_environment(batch, material, light_sums);
    if (pbr->anisotropy > 0)
        sample_anisotropic_reflection(batch, material, &layers->anisotropy, light_sums->reflection);
    if (is_rendering_scene_color(batch->view) && is_fully_transmissive(pbr, batch))
        attenuate_environment(batch, material, light_sums);
    else
        occlude_environment(batch, material, light_sums);
    __builtin_memset(light_sums->direct_radiance, 0, sizeof light_sums->direct_radiance);
    light_sums->has_direct_radiance = true;
    if (has_sheen(pbr))
        add_sheen_layer(pbr, batch, material, &layers->sheen, &layers->base, light_sums);
    for (int k = 0; k < batch->view->light_count; k++) {
        if (batch->view->lights[k].in_environment)
            continue;
        IncidentLight incident_light;
        sample_punctual_light(&batch->view->lights[k], batch, nullptr, &incident_light);
        add_punctual_base_lobes(pbr, batch, material, layers, &incident_light, light_sums);
        if (has_sheen(pbr))
            add_punctual_sheen(batch, material, &layers->sheen, &incident_light, light_sums);
    }
    add_emission(pbr, batch, material, light_sums);
}

// Writes the exposed radiance of all but the clearcoat and the refraction, and the alpha, to batch->result.
static void combine_layers(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, Layers *layers,
                           LightSums *light_sums) {
    TinctRow diffuse_radiance[3];
    TINCT_FOR_LANES(i, batch) {
        store3(diffuse_radiance, i, mul3(load3(material->color, i), load3(light_sums->irradiance, i)));
    }
    if (pbr->diffuse_transmission > 0)
        mix_diffuse_transmission(pbr, batch, material, &layers->volume, diffuse_radiance);
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        const vec3 specular_radiance =
            mul3(load3(light_sums->reflection, i),
                 apply_fresnel(&layers->base.fresnel, i, compute_surface_albedo(&point)));
        const vec3 radiance = mad3(load3(diffuse_radiance, i), load(layers->base.diffuse_weight, i),
                                   add3(specular_radiance, load3(light_sums->direct_radiance, i)));
        store4(batch->result, i, make4(scale3(radiance, pbr->exposure), load(batch->color[3], i)));
    }
}

// The refracted scene already contains its flare. `refraction` may be nullptr.
static void add_flare(const Pbr *pbr, TinctBatch *batch, TinctRefraction *refraction) {
    TINCT_FOR_LANES(i, batch) {
        const vfloat transmittance =
            refraction ? get_peak_channel(load3(refraction->transmittance, i)) : vzero();
        store3(batch->result, i,
               tinct_add_flare(load3(batch->result, i),
                               (1.0F - transmittance) * (get_flare(pbr, batch) * pbr->exposure)));
    }
}

// Writes the exposed linear radiance and the alpha to batch->result.
[[gnu::noinline]] static void shade_layers(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material) {
    Layers layers;
    LightSums light_sums;
    compute_base_layer(pbr, batch, material, &layers.base);
    if (pbr->anisotropy > 0)
        compute_anisotropy(pbr, batch, material, &layers.anisotropy);
    gather_layer_lights(pbr, batch, material, &layers, &light_sums);
    if (has_transmission(pbr) || pbr->diffuse_transmission > 0)
        compute_volume(pbr, batch, &layers.volume);
    if (has_transmission(pbr))
        compute_refraction(pbr, batch, material, &layers.volume, layers.base.diffuse_weight,
                           &layers.refraction);
    combine_layers(pbr, batch, material, &layers, &light_sums);
    if (pbr->clearcoat > 0) {
        TinctRow coat_transmittance;
        add_clearcoat(pbr, batch, material, coat_transmittance);
        if (has_transmission(pbr))
            scale_rows(batch, layers.refraction.transmittance, 3, coat_transmittance);
    }
    add_flare(pbr, batch, has_transmission(pbr) ? &layers.refraction : nullptr);
    if (has_transmission(pbr))
        add_refracted_light(batch, &layers.refraction);
}
