// KHR_materials_clearcoat: a dielectric layer over all other layers, shaded as a separate black material.
#pragma once

#include "extensions.h"
#include "lights.h"

// Converts `material` to the coat, which inherits only the view direction and the occlusion.
static void compute_clearcoat_inputs(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material) {
    material->color = material->linear_color;
    sample_factor(batch, pbr->clearcoat_roughness, &pbr->clearcoat_roughness_map, CHANNEL_GREEN,
                  material->roughness);
    TINCT_FOR_LANES(i, batch) {
        store3(material->color, i, grey3(0.0F));
        store(material->metallic, i, vzero());
    }
    material->normal = material->vertex_normal;
    if (pbr->clearcoat_normal_map.texture)
        apply_normal_map(&pbr->clearcoat_normal_map, pbr->clearcoat_normal_scale, batch, material);
}

// Layers the coat over the radiance in batch->result, and writes its transmittance to the row
// `coat_transmittance`.
static void add_clearcoat(const Pbr *pbr, TinctBatch *batch, const MaterialInputs *base_material,
                          float *coat_transmittance) {
    MaterialInputs clearcoat_material = *base_material;
    LightSums light_sums;
    TinctRow weight, base_radiance[3];
    __builtin_memcpy(base_radiance, batch->result, sizeof base_radiance);
    sample_factor(batch, pbr->clearcoat, &pbr->clearcoat_map, CHANNEL_RED, weight);
    compute_clearcoat_inputs(pbr, batch, &clearcoat_material);
    gather_lights(batch, &clearcoat_material, &light_sums);
    combine_lobes(pbr, batch, &clearcoat_material, &light_sums, 0);
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(&clearcoat_material, i);
        const vfloat transmittance =
            vmix(1.0F, compute_diffuse_weight(vzero(), compute_surface_albedo(&point)), load(weight, i));
        store(coat_transmittance, i, transmittance);
        store3(
            batch->result, i,
            mad3(load3(base_radiance, i), transmittance, scale3(load3(batch->result, i), load(weight, i))));
    }
}
