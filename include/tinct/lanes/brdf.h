// glTF's microfacet BRDF: the GGX distribution, Smith's height-correlated masking-shadowing and Schlick's
// Fresnel term. Energy compensation follows Turquin, "Practical multiple scattering compensation for
// microfacet models". Colors are in linear light, and directions have unit length and point away from the
// surface. lanes.h does not include this header.
#ifndef TINCT_LANES_BRDF_H
#define TINCT_LANES_BRDF_H

#include "maths.h"

// The reflectance at normal incidence for an index of refraction of 1.5.
#define TINCT_DIELECTRIC_F0 0.04F
// The minimum GGX alpha, so that the highlight of a punctual light is visible on a perfect mirror.
#define TINCT_MIN_ALPHA 0.008F

TINCT_INLINE vfloat pow5(vfloat x) {
    const vfloat x_squared = x * x;
    return x_squared * x_squared * x;
}

// The single-scattering directional albedo is mix(grazing_reflectance, total_reflectance, f0).
typedef struct TinctAlbedo {
    vfloat total_reflectance, grazing_reflectance;
    vfloat multiscatter_gain; // 1 / total_reflectance - 1
} TinctAlbedo;

// Least-squares fits to the split-sum integrals. `cosine` is between the normal and the view direction.
TINCT_INLINE TinctAlbedo compute_directional_albedo(vfloat cosine, vfloat roughness) {
    const vfloat alpha = roughness * roughness;
    const vfloat one_minus_cosine = 1.0F - cosine;
    const vfloat one_minus_cosine_pow4 =
        one_minus_cosine * one_minus_cosine * (one_minus_cosine * one_minus_cosine);
    vfloat energy_loss = cosine * vmad(roughness, -1.9515F, 3.3545F);
    energy_loss = vmad(roughness, energy_loss, vmad(cosine * cosine, -0.4488F, -0.1504F));
    energy_loss = vmad(roughness, energy_loss, vmad(cosine, -0.445F, 0.3262F)) * roughness;
    const vfloat total_reflectance = 1.0F - vmax(energy_loss, 0.0F);
    const vfloat grazing_reflectance = one_minus_cosine_pow4 * one_minus_cosine /
                                       vmad(alpha, vmad(alpha, 16.0F, one_minus_cosine_pow4 * 10.0F), 1.0F);
    const TinctAlbedo albedo = {total_reflectance, vmin(grazing_reflectance, total_reflectance),
                                1.0F / total_reflectance - 1.0F};
    return albedo;
}

// The directional albedo for the normal-incidence reflectance `f0`, including multiple scattering.
TINCT_INLINE vfloat compute_reflectance(vfloat f0, TinctAlbedo albedo) {
    return vmad(f0, albedo.total_reflectance - albedo.grazing_reflectance, albedo.grazing_reflectance) *
           vmad(f0, albedo.multiscatter_gain, 1.0F);
}

// compute_reflectance for a mix of a dielectric and a metal whose f0 is `color`.
TINCT_INLINE vec3 compute_specular_color(vec3 color, vfloat metallic, TinctAlbedo albedo) {
    const vec3 dielectric_color = grey3(compute_reflectance(splat(TINCT_DIELECTRIC_F0), albedo));
    if (!any(metallic > 0.0F))
        return dielectric_color;
    const vec3 metal_color = make3(compute_reflectance(color.x, albedo), compute_reflectance(color.y, albedo),
                                   compute_reflectance(color.z, albedo));
    return mix3(dielectric_color, metal_color, metallic);
}

// The specular BRDF times pi * n_dot_l for `light_direction`, split into the terms of TinctAlbedo.
TINCT_INLINE TinctAlbedo evaluate_specular_lobe(vec3 normal, vec3 view_direction, vec3 light_direction,
                                                vfloat roughness, vfloat multiscatter_gain) {
    const vfloat alpha = vmax(roughness * roughness, TINCT_MIN_ALPHA);
    const vfloat alpha_squared = alpha * alpha;
    const vec3 half_vector = normalize3(add3(view_direction, light_direction));
    const vfloat n_dot_h = vsaturate(dot3(normal, half_vector));
    const vfloat n_dot_l = vmax(dot3(normal, light_direction), 0.0F);
    const vfloat n_dot_v = vmax(dot3(normal, view_direction), 1e-4F);
    const vfloat ggx_denominator = vmad(n_dot_h * n_dot_h, alpha_squared - 1.0F, 1.0F);
    const vfloat visibility_denominator = n_dot_l * vsqrt(vmix(n_dot_v * n_dot_v, 1.0F, alpha_squared)) +
                                          n_dot_v * vsqrt(vmix(n_dot_l * n_dot_l, 1.0F, alpha_squared));
    const vfloat total_reflectance =
        0.5F * alpha_squared * n_dot_l / (ggx_denominator * ggx_denominator * visibility_denominator);
    const TinctAlbedo albedo = {total_reflectance,
                                total_reflectance * pow5(vsaturate(1.0F - dot3(view_direction, half_vector))),
                                multiscatter_gain};
    return albedo;
}

// The fraction of the light that the dielectric's specular lobe does not reflect, and so is diffused.
TINCT_INLINE vfloat compute_diffuse_weight(vfloat metallic, TinctAlbedo albedo) {
    return (1.0F - metallic) * (1.0F - compute_reflectance(splat(TINCT_DIELECTRIC_F0), albedo));
}

// The inputs of the metallic-roughness model at one point.
typedef struct TinctSurfacePoint {
    vec3 color;
    vfloat metallic, roughness;
    vec3 normal, view_direction;
} TinctSurfacePoint;

TINCT_INLINE TinctAlbedo compute_surface_albedo(const TinctSurfacePoint *point) {
    return compute_directional_albedo(vsaturate(dot3(point->normal, point->view_direction)),
                                      point->roughness);
}

// Both lobes at `point`, times pi * n_dot_l. The result times a light's color is the reflected radiance.
TINCT_INLINE vec3 evaluate_brdf(const TinctSurfacePoint *point, vec3 light_direction) {
    const TinctAlbedo albedo = compute_surface_albedo(point);
    const TinctAlbedo lobe = evaluate_specular_lobe(point->normal, point->view_direction, light_direction,
                                                    point->roughness, albedo.multiscatter_gain);
    const vfloat cosine = vmax(dot3(point->normal, light_direction), 0.0F);
    return mad3(point->color, cosine * compute_diffuse_weight(point->metallic, albedo),
                compute_specular_color(point->color, point->metallic, lobe));
}

#endif
