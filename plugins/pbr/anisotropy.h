// KHR_materials_anisotropy: a GGX lobe that is rougher along one tangent direction.
#pragma once

#include "extensions.h"

#include <math.h>

constexpr int REFLECTION_TAP_COUNT = 12;

typedef struct Anisotropy {
    TinctRow strength;
    TinctRow direction[3]; // of the increased roughness: a unit vector perpendicular to the normal
} Anisotropy;

static void compute_anisotropy(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material,
                               Anisotropy *anisotropy) {
    const bool has_map = pbr->anisotropy_map.texture;
    const float cosine = cosf(pbr->anisotropy_rotation * (TINCT_PI / 180));
    const float sine = sinf(pbr->anisotropy_rotation * (TINCT_PI / 180));
    if (has_map)
        sample_map_rows(&pbr->anisotropy_map, batch, material->texels);
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        const vec3 texel = has_map ? load3(material->texels, i) : make3(1.0F, 0.5F, 1.0F);
        const vec2 texel_direction = make2(texel.x - 0.5F, texel.y - 0.5F);
        const vec3 tangent_space_direction =
            make3(texel_direction.x * cosine - texel_direction.y * sine,
                  texel_direction.x * sine + texel_direction.y * cosine, 0.0F);
        const vec3 direction =
            transform_from_tangent_space(point.normal, load4(batch->tangent, i), tangent_space_direction);
        const vfloat strength = vselect(dot3(direction, direction) > 0.5F, texel.z * pbr->anisotropy, 0.0F);
        store(anisotropy->strength, i, strength);
        store3(anisotropy->direction, i, direction);
    }
}

// The GGX alpha parallel and perpendicular to the anisotropy direction.
TINCT_INLINE vec2 compute_anisotropic_alpha(vfloat base_alpha, vfloat strength) {
    return make2(vmix(base_alpha, 1.0F, strength * strength), base_alpha);
}

// Adds the weighted environment radiance of the microfacets whose slope along anisotropy->direction is
// `slope` times the excess alpha to rows 0 to 2 of `tap_sums`, and the weight to row 3.
static void add_reflection_tap(TinctBatch *batch, MaterialInputs *material, Anisotropy *anisotropy,
                               float slope, TinctRow *tap_sums) {
    TinctRow radiance[3], roughness, weight;
    TINCT_FOR_LANES(i, batch) {
        const TinctSurfacePoint point = load_surface_point(material, i);
        const vec2 alpha =
            compute_anisotropic_alpha(point.roughness * point.roughness, load(anisotropy->strength, i));
        const vfloat excess_alpha = vsqrt(vmax((alpha.x - alpha.y) * (alpha.x + alpha.y), 0.0F));
        const vec3 microfacet_normal =
            normalize3(mad3(load3(anisotropy->direction, i), slope * excess_alpha, point.normal));
        const vec3 direction =
            compute_dominant_direction(microfacet_normal, point.view_direction, point.roughness);
        store3(radiance, i, direction);
        // Wide enough to close the gaps between the taps.
        store(roughness, i, vsqrt(vmax(alpha.y, excess_alpha * (1.5F / REFLECTION_TAP_COUNT))));
        store(weight, i, vmax(dot3(direction, point.normal), 1e-3F));
    }
    environment_reflection_rows(batch, radiance, roughness);
    TINCT_FOR_LANES(i, batch) {
        store4(tap_sums, i, mad4(make4(load3(radiance, i), 1.0F), load(weight, i), load4(tap_sums, i)));
    }
}

// The environment's prefilter is isotropic, so the function averages taps at the quantiles of the GGX slope
// distribution along anisotropy->direction. Writes the three rows `reflection`.
static void sample_anisotropic_reflection(TinctBatch *batch, MaterialInputs *material, Anisotropy *anisotropy,
                                          TinctRow *reflection) {
    TinctRow tap_sums[4] = {};
    for (int tap = 0; tap < REFLECTION_TAP_COUNT; tap++) {
        const float sine = (float)(2 * tap + 1) / REFLECTION_TAP_COUNT - 1;
        add_reflection_tap(batch, material, anisotropy, sine / sqrtf(1 - sine * sine), tap_sums);
    }
    TINCT_FOR_LANES(i, batch) {
        store3(reflection, i, scale3(load3(tap_sums, i), 1.0F / load(tap_sums[3], i)));
    }
}

// The squared length of `unit_vector` after its components along `direction` and the
// bitangent are scaled by `scale`. The formula is valid for a zero `direction` too, if the two scales are
// equal.
TINCT_INLINE vfloat compute_scaled_length_squared(vec3 unit_vector, vec3 normal, vec3 direction, vec2 scale) {
    const vfloat squared_normal_component = dot3(unit_vector, normal) * dot3(unit_vector, normal);
    const vfloat squared_direction_component = dot3(unit_vector, direction) * dot3(unit_vector, direction);
    const vfloat squared_bitangent_component =
        vmax(1.0F - squared_normal_component - squared_direction_component, 0.0F);
    return vmad(squared_direction_component, scale.x * scale.x,
                vmad(squared_bitangent_component, scale.y * scale.y, squared_normal_component));
}

// The counterpart of evaluate_specular_lobe.
TINCT_INLINE TinctAlbedo evaluate_anisotropic_lobe(const TinctSurfacePoint *point, Anisotropy *anisotropy,
                                                   int i, vec3 light_direction) {
    const vec3 normal = point->normal;
    const vec3 direction = load3(anisotropy->direction, i);
    const vfloat strength = load(anisotropy->strength, i);
    const vfloat base_alpha = vmax(point->roughness * point->roughness, TINCT_MIN_ALPHA);
    const vec2 alpha = compute_anisotropic_alpha(base_alpha, strength);
    const vec3 half_vector = normalize3(add3(point->view_direction, light_direction));
    const vfloat n_dot_l = vmax(dot3(normal, light_direction), 0.0F);
    const vfloat n_dot_v = vmax(dot3(normal, point->view_direction), 1e-4F);
    const vfloat ggx_denominator =
        compute_scaled_length_squared(half_vector, normal, direction, make2(1.0F / alpha.x, 1.0F / alpha.y));
    const vfloat masking =
        n_dot_l * vsqrt(compute_scaled_length_squared(point->view_direction, normal, direction, alpha)) +
        n_dot_v * vsqrt(compute_scaled_length_squared(light_direction, normal, direction, alpha));
    const vfloat total_reflectance =
        0.5F * n_dot_l / (alpha.x * alpha.y * ggx_denominator * ggx_denominator * masking);
    return (TinctAlbedo){.total_reflectance = total_reflectance,
                         .grazing_reflectance =
                             total_reflectance *
                             pow5(vsaturate(1.0F - dot3(point->view_direction, half_vector)))};
}
