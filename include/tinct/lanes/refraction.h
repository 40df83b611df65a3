// Specular transmission by screen-space refraction of the scene color, after KHR_materials_transmission,
// KHR_materials_volume and KHR_materials_dispersion. lanes.h does not include this header.
#ifndef TINCT_LANES_REFRACTION_H
#define TINCT_LANES_REFRACTION_H

#include "environment.h"
#include "scene_color.h"
#include "tone_mapping.h"

// The fraction of the light that reaches the shadow of clear glass; the remainder represents the light that
// caustics divert.
#define TINCT_GLASS_SHADOW_TRANSMITTANCE 0.7F

// The inputs of add_refracted_light. Colors are in linear light.
typedef struct TinctRefraction {
    TinctRow transmittance[3];         // the product of the tint, the attenuation and 1 - reflectance
    TinctRow thickness;                // the length of the refracted ray in view space; 0 for a thin wall
    TinctRow *normal, *view_direction; // three rows each, of unit length
    const float *roughness;            // a row
    float ior;                         // at least 1
    float dispersion;                  // 20 / Abbe number
    float exposure;                    // multiplies the environment
    bool is_tone_mapped;               // the caller applies the neutral tone mapping to the result
} TinctRefraction;

// For shade_faces: the length in view space of one mesh unit along the face's normal.
TINCT_INLINE vfloat compute_thickness_scale(TinctBatch *batch, int i) {
    const float (*rows)[4] = batch->node->view_from_mesh;
    const vec3 normal = load3(batch->normal, i);
    return length3(
        mad3(splat3(rows[0]), normal.x, mad3(splat3(rows[1]), normal.y, scale3(splat3(rows[2]), normal.z))));
}

TINCT_INLINE vec3 tinct_refract_view_ray(TinctRefraction *refraction, int i, float ior) {
    return refract3(scale3(load3(refraction->view_direction, i), -1.0F), load3(refraction->normal, i),
                    ior > 1 ? 1 / ior : 1.0F);
}

static inline void tinct_sample_refracted_scene(TinctBatch *batch, TinctRefraction *refraction, float ior,
                                                TinctRow *rows) {
    // Microfacets do not deflect the rays at an index of refraction of 1.
    const float max_blur_width = refraction->ior < 2 ? 0.2F * (refraction->ior - 1) : 0.2F;
    for (int i = 0; has_scene_color(batch->view) && i < batch->count; i += TINCT_LANES) {
        const vec3 exit_point = mad3(tinct_refract_view_ray(refraction, i, ior),
                                     load(refraction->thickness, i), load3(batch->position, i));
        const vfloat roughness = load(refraction->roughness, i);
        store4(rows, i, make4(exit_point, roughness * roughness * max_blur_width));
    }
    sample_scene_color_rows(batch, rows);
}

// Writes the scene color at the end of each refracted ray to `color`. With dispersion, each channel has its
// own row of `coverage`.
static inline void tinct_sample_dispersed_scene(TinctBatch *batch, TinctRefraction *refraction,
                                                TinctRow *color, TinctRow *coverage) {
    const float ior_half_spread = (refraction->ior - 1) * 0.025F * refraction->dispersion;
    TinctRow rows[4];
    for (int channel = 0; channel < 3; channel++) {
        if (channel == 0 || (ior_half_spread > 0 && has_scene_color(batch->view)))
            tinct_sample_refracted_scene(batch, refraction,
                                         refraction->ior + ior_half_spread * (float)(channel - 1), rows);
        TINCT_FOR_LANES(i, batch) {
            store(color[channel], i, load(rows[channel], i));
            store(coverage[channel], i, load(rows[3], i));
        }
    }
}

// A ray that a volume deflects strongly misses the background, and samples the environment. Writes the
// weight of that case to `rows[3]`, and the radiance times the weight to `rows[0]` to `rows[2]`.
static inline void tinct_sample_deflected_rays(TinctBatch *batch, TinctRefraction *refraction,
                                               TinctRow *rows) {
    // Without the scene color, the environment would also cover the objects behind.
    const float max_weight = is_rendering_scene_color(batch->view) ? 0.35F : 0.85F;
    bool is_deflected = false;
    TINCT_FOR_LANES(i, batch) {
        const vec3 view_direction = load3(refraction->view_direction, i);
        const vec3 refracted_direction = tinct_refract_view_ray(refraction, i, refraction->ior);
        const vfloat cosine = -dot3(refracted_direction, view_direction);
        const vfloat deflection_weight =
            vselect(load(refraction->thickness, i) > 0.0F,
                    max_weight * vsmoothstep(0.02F, 0.3F, 1.0F - cosine * cosine), 0.0F);
        is_deflected |= any(deflection_weight > 0.0F);
        // Refraction at the exit point doubles the deflection, as in a sphere.
        store4(rows, i, make4(mad3(refracted_direction, 2.0F * cosine, view_direction), deflection_weight));
    }
    if (is_deflected)
        environment_reflection_rows(batch, rows, refraction->roughness);
    const vec3 radiance_scale = scale3(splat3(batch->view->environment->share), refraction->exposure);
    TINCT_FOR_LANES(i, batch) {
        store3(rows, i, mul3(load3(rows, i), scale3(radiance_scale, load(rows[3], i))));
    }
}

TINCT_INLINE vfloat tinct_get_min_channel(vec3 color) {
    return vmin(vmin(color.x, color.y), color.z);
}

// The inverse of the offset that the neutral tone mapping subtracts, for a color premultiplied by `coverage`.
TINCT_INLINE vec3 tinct_invert_tone_offset(vec3 color, vfloat coverage) {
    const vfloat min_channel = vclamp(tinct_get_min_channel(color), 0.0F, 0.04F * coverage);
    return add3(color, grey3(0.4F * vsqrt(min_channel * coverage) - min_channel));
}

// The inverse of the neutral tone mapping's highlight compression. Applied after the tint, which a large
// radiance would desaturate.
TINCT_INLINE vec3 tinct_invert_tone_compression(vec3 color) {
    const vfloat peak_channel = vclamp(get_peak_channel(color) - 0.04F, 0.76F, 0.98F);
    return scale3(color, (0.0576F / (1.0F - peak_channel) + 0.56F) / (peak_channel + 0.04F));
}

// While the scene color is rendered, a back face has no hue: the nearer front face applies the tint.
TINCT_INLINE vec3 tinct_load_transmittance(TinctBatch *batch, TinctRefraction *refraction, int i) {
    const vec3 transmittance = load3(refraction->transmittance, i);
    if (!is_rendering_scene_color(batch->view))
        return transmittance;
    return select3(load(batch->facing, i) < 0.0F, grey3(get_peak_channel(transmittance)), transmittance);
}

// The light behind each fragment, before the transmittance.
typedef struct TinctTransmittedLight {
    TinctRow scene_color[3], coverage[3], deflected_light[4];
} TinctTransmittedLight;

// Returns the straight radiance and alpha at `i`. If `is_blended`, the fraction of the background that all
// channels transmit lowers the alpha instead of adding to the color.
TINCT_INLINE vec4 tinct_composite_transmitted_light(TinctBatch *batch, TinctRefraction *refraction,
                                                    TinctTransmittedLight *light, int i, vec3 background,
                                                    bool is_blended) {
    const vec3 transmittance = tinct_load_transmittance(batch, refraction, i);
    const vec3 miss_weight = mul3(transmittance, sub3(grey3(1.0F), load3(light->coverage, i)));
    const vec3 background_weight = scale3(miss_weight, 1.0F - load(light->deflected_light[3], i));
    vec3 radiance = add3(load3(batch->result, i), mul3(miss_weight, load3(light->deflected_light, i)));
    vec3 transmitted_color = load3(light->scene_color, i);
    if (refraction->is_tone_mapped)
        transmitted_color = tinct_invert_tone_offset(transmitted_color, load(light->coverage[1], i));
    transmitted_color = add3(mul3(transmitted_color, transmittance), mul3(background, background_weight));
    vfloat alpha = splat(1.0F);
    if (is_blended) {
        const vfloat transparency = tinct_get_min_channel(background_weight);
        // A highlight raises the alpha, so that it is not clipped.
        alpha = vclamp(vmax(1.0F - transparency, get_peak_channel(radiance)), 1e-4F, 1.0F);
        transmitted_color = scale3(mad3(background, -transparency, transmitted_color), 1.0F / alpha);
        radiance = scale3(radiance, 1.0F / alpha);
    }
    if (refraction->is_tone_mapped)
        transmitted_color = tinct_invert_tone_compression(transmitted_color);
    return make4(add3(radiance, transmitted_color), alpha * load(batch->result[3], i));
}

// Adds the transmitted light to the reflected radiance in batch->result, and lowers its alpha where the
// background is transparent or not yet rendered. The plan must set needs_scene_color and needs_environment,
// and request position and facing.
static inline void add_refracted_light(TinctBatch *batch, TinctRefraction *refraction) {
    const TinctSceneColor *scene_color = batch->view->scene_color;
    const bool is_blended =
        scene_color && (scene_color->is_background_transparent || !scene_color->texture.texels);
    vec3 background = scene_color ? splat3(scene_color->background) : grey3(1.0F);
    if (refraction->is_tone_mapped)
        background = tinct_invert_tone_offset(background, splat(1.0F));
    TinctTransmittedLight light;
    tinct_sample_dispersed_scene(batch, refraction, light.scene_color, light.coverage);
    tinct_sample_deflected_rays(batch, refraction, light.deflected_light);
    TINCT_FOR_LANES(i, batch) {
        store4(batch->result, i,
               tinct_composite_transmitted_light(batch, refraction, &light, i, background, is_blended));
    }
}

#endif
