// KHR_materials_iridescence: the reflectance of a thin film, after Belcour and Barla, "A Practical Extension
// to Microfacet Theory for the Modeling of Varying Iridescence".
#pragma once

#include "extensions.h"

#include <math.h>

constexpr int INTERFERENCE_ORDER_COUNT = 2;

// The terms that do not depend on the base material.
typedef struct ThinFilm {
    float ior;
    TinctRow weight;
    TinctRow outer_reflectance, inner_cosine;
    TinctRow sensitivity[INTERFERENCE_ORDER_COUNT][3]; // CIE XYZ, without the interfaces' phase shifts
} ThinFilm;

// One term of the Gaussian fit to the Fourier transform of the CIE color matching functions.
typedef struct SensitivityTerm {
    int xyz_component;
    float amplitude, frequency, variance; // `frequency` is per nm, and `variance` per square nm
} SensitivityTerm;

static constexpr SensitivityTerm SENSITIVITY_TERMS[] = {
    {0, 5.4856e-13F / 1.0685e-7F, 1.6810e-3F, 4.3278e-9F},
    {0, 9.7470e-14F / 1.0685e-7F, 2.2399e-3F, 4.5282e-9F},
    {1, 4.4201e-13F / 1.0685e-7F, 1.7953e-3F, 9.3046e-9F},
    {2, 5.2481e-13F / 1.0685e-7F, 2.2084e-3F, 6.6121e-9F},
};

TINCT_INLINE vfloat compute_schlick_fresnel(vfloat incident_ior, vfloat transmitted_ior, vfloat cosine) {
    const vfloat reflection_coefficient = (incident_ior - transmitted_ior) / (incident_ior + transmitted_ior);
    return vmix(reflection_coefficient * reflection_coefficient, 1.0F, pow5(1.0F - cosine));
}

// `path_difference` is a row, in nanometers.
static void evaluate_sensitivity(const TinctBatch *batch, const float *path_difference, int order,
                                 TinctRow *xyz_rows) {
    __builtin_memset(xyz_rows, 0, 3 * sizeof(TinctRow));
    for (size_t k = 0; k < sizeof SENSITIVITY_TERMS / sizeof *SENSITIVITY_TERMS; k++) {
        const SensitivityTerm term = SENSITIVITY_TERMS[k];
        const float scale = term.amplitude * 1e9F * sqrtf(TINCT_TAU * term.variance);
        float *row = xyz_rows[term.xyz_component];
        TINCT_FOR_LANES(i, batch) {
            const vfloat phase = load(path_difference, i) * (TINCT_TAU * (float)order);
            const vfloat damped_cosine = vcos(phase * term.frequency) * vexp(phase * phase * -term.variance);
            store(row, i, vmad(damped_cosine, scale, load(row, i)));
        }
    }
}

static void compute_thin_film(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, ThinFilm *film) {
    TinctRow path_difference;
    film->ior = pbr->iridescence_ior;
    sample_factor(batch, pbr->iridescence, &pbr->iridescence_map, CHANNEL_RED, film->weight);
    sample_factor(batch, 1, &pbr->iridescence_thickness_map, CHANNEL_GREEN, path_difference);
    TINCT_FOR_LANES(i, batch) {
        const vfloat thickness =
            vmix(pbr->iridescence_min_thickness, pbr->iridescence_thickness, load(path_difference, i));
        const vfloat cosine = vsaturate(dot3(load3(material->normal, i), load3(material->view_direction, i)));
        const vfloat inner_cosine = vsqrt(1.0F - (1.0F - cosine * cosine) / (film->ior * film->ior));
        store(film->weight, i, vselect(thickness > 0.0F, load(film->weight, i), 0.0F));
        store(film->outer_reflectance, i, compute_schlick_fresnel(splat(film->ior), splat(1.0F), cosine));
        store(film->inner_cosine, i, inner_cosine);
        store(path_difference, i, 2 * film->ior * thickness * inner_cosine);
    }
    for (int k = 0; k < INTERFERENCE_ORDER_COUNT; k++)
        evaluate_sensitivity(batch, path_difference, k + 1, film->sensitivity[k]);
}

TINCT_INLINE vfloat convert_f0_to_ior(vfloat f0) {
    const vfloat reflection_coefficient = vsqrt(vclamp(f0, 0.0F, 0.9999F));
    return (1.0F + reflection_coefficient) / (1.0F - reflection_coefficient);
}

// The reflectance in `channel` of the film over a base with the index `base_ior` in each channel.
TINCT_INLINE vfloat compute_film_reflectance(ThinFilm *film, int i, vec3 base_ior, int channel) {
    static constexpr float rgb_from_xyz[3][3] = {{3.2404542F, -1.5371385F, -0.4985314F},
                                                 {-0.9692660F, 1.8760108F, 0.0415560F},
                                                 {0.0556434F, -0.2040259F, 1.0572252F}};
    const vfloat channel_ior = channel == 0 ? base_ior.x : channel == 1 ? base_ior.y : base_ior.z;
    const vfloat outer_reflectance = load(film->outer_reflectance, i);
    const vfloat inner_reflectance =
        compute_schlick_fresnel(channel_ior, splat(film->ior), load(film->inner_cosine, i));
    const vfloat round_trip_reflectance = vclamp(outer_reflectance * inner_reflectance, 1e-5F, 0.9999F);
    const vfloat transmitted_term = (1.0F - outer_reflectance) * (1.0F - outer_reflectance) *
                                    inner_reflectance / (1.0F - round_trip_reflectance);
    // A base denser than the film shifts the phase of the first order by half a period.
    const vec3 phase_sign =
        make3(vselect(base_ior.x < film->ior, 1.0F, -1.0F), vselect(base_ior.y < film->ior, 1.0F, -1.0F),
              vselect(base_ior.z < film->ior, 1.0F, -1.0F));
    const vec3 interference =
        mad3(mul3(load3(film->sensitivity[0], i), phase_sign), vsqrt(round_trip_reflectance),
             scale3(load3(film->sensitivity[1], i), round_trip_reflectance));
    return vsaturate(outer_reflectance + transmitted_term +
                     2.0F * (transmitted_term + outer_reflectance - 1.0F) *
                         dot3(splat3(rgb_from_xyz[channel]), interference));
}
