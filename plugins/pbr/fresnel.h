// The Fresnel term of the base layer under KHR_materials_ior, KHR_materials_specular and
// KHR_materials_iridescence.
#pragma once

#include "iridescence.h"

// The specular color is linear in the two terms of a TinctAlbedo; the rows are its coefficients.
typedef struct FresnelWeights {
    TinctRow total_weights[3], grazing_weights[3];
} FresnelWeights;

typedef struct BaseLayer {
    FresnelWeights fresnel;
    TinctRow multiscatter_gain;
    TinctRow diffuse_weight; // the energy that remains for diffuse reflection and for transmission
} BaseLayer;

TINCT_INLINE vec3 apply_fresnel(FresnelWeights *weights, int i, TinctAlbedo albedo) {
    return mad3(load3(weights->total_weights, i), albedo.total_reflectance,
                scale3(load3(weights->grazing_weights, i), albedo.grazing_reflectance));
}

// `f90` is a row, or nullptr for 1. `film` may be nullptr.
[[gnu::noinline]] static void compute_fresnel_weights(const TinctBatch *batch, TinctRow *f0, const float *f90,
                                                      ThinFilm *film, TinctRow *multiscatter_gain,
                                                      FresnelWeights *weights) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 base_ior =
            film ? make3(convert_f0_to_ior(load(f0[0], i)), convert_f0_to_ior(load(f0[1], i)),
                         convert_f0_to_ior(load(f0[2], i)))
                 : grey3(1.0F);
        for (int channel = 0; channel < 3; channel++) {
            vfloat reflectance = load(f0[channel], i);
            vfloat grazing_weight = (f90 ? load(f90, i) : splat(1.0F)) - reflectance;
            if (film) {
                const vfloat weight = load(film->weight, i);
                reflectance = vmix(reflectance, compute_film_reflectance(film, i, base_ior, channel), weight);
                grazing_weight *= 1.0F - weight;
            }
            const vfloat energy_compensation = vmad(reflectance, load(*multiscatter_gain, i), 1.0F);
            store(weights->total_weights[channel], i, reflectance * energy_compensation);
            store(weights->grazing_weights[channel], i, grazing_weight * energy_compensation);
        }
    }
}

static void compute_dielectric_fresnel(const Pbr *pbr, TinctBatch *batch, ThinFilm *film,
                                       BaseLayer *base_layer) {
    const float reflection_coefficient = (pbr->ior - 1) / (pbr->ior + 1);
    TinctRow f0[3], f90;
    sample_color(batch, pbr->specular_color, &pbr->specular_color_map, f0);
    sample_factor(batch, pbr->specular_weight, &pbr->specular_map, CHANNEL_ALPHA, f90);
    TINCT_FOR_LANES(i, batch) {
        store3(
            f0, i,
            scale3(min3(scale3(load3(f0, i), reflection_coefficient * reflection_coefficient), grey3(1.0F)),
                   load(f90, i)));
    }
    compute_fresnel_weights(batch, f0, f90, film, &base_layer->multiscatter_gain, &base_layer->fresnel);
}

static void mix_metal_fresnel(TinctBatch *batch, MaterialInputs *material, ThinFilm *film,
                              BaseLayer *base_layer) {
    FresnelWeights metal_weights;
    compute_fresnel_weights(batch, material->color, nullptr, film, &base_layer->multiscatter_gain,
                            &metal_weights);
    TINCT_FOR_LANES(i, batch) {
        const vfloat metallic = load(material->metallic, i);
        FresnelWeights *mixed_weights = &base_layer->fresnel;
        store3(mixed_weights->total_weights, i,
               mix3(load3(mixed_weights->total_weights, i), load3(metal_weights.total_weights, i), metallic));
        store3(mixed_weights->grazing_weights, i,
               mix3(load3(mixed_weights->grazing_weights, i), load3(metal_weights.grazing_weights, i),
                    metallic));
        store(base_layer->diffuse_weight, i, load(base_layer->diffuse_weight, i) * (1.0F - metallic));
    }
}

static void compute_base_layer(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material,
                               BaseLayer *base_layer) {
    ThinFilm film_storage;
    ThinFilm *film = pbr->iridescence > 0 ? &film_storage : nullptr;
    if (film)
        compute_thin_film(pbr, batch, material, film);
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        store(base_layer->multiscatter_gain, i, compute_surface_albedo(&point).multiscatter_gain);
    }
    compute_dielectric_fresnel(pbr, batch, film, base_layer);
    // The maximum channel, so that a colored reflection does not tint the diffuse lobe with its complement.
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        const vec3 reflectance = apply_fresnel(&base_layer->fresnel, i, compute_surface_albedo(&point));
        store(base_layer->diffuse_weight, i, vsaturate(1.0F - get_peak_channel(reflectance)));
    }
    if (pbr->metallic > 0 || batch->pattern_outputs & TINCT_OUT_METALLIC)
        mix_metal_fresnel(batch, material, film, base_layer);
}
