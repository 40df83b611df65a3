// KHR_materials_sheen: the fiber lobe of Conty and Kulla, "Production Friendly Microfacet Sheen BRDF",
// layered over the base by albedo scaling.
#pragma once

#include "fresnel.h"

constexpr float MIN_SHEEN_ROUGHNESS = 0.07F;
constexpr float MIN_SHEEN_COSINE = 0.01F;
constexpr int SHEEN_TABLE_SIZE = 11;

typedef struct Sheen {
    TinctRow color[3], roughness;
} Sheen;

// The integral of evaluate_sheen_lobe / pi over the hemisphere. Rows are uniform in the roughness, and
// columns in the square root of the view cosine, each from its minimum to 1. Two zero elements pad the last
// gather.
// clang-format off
static constexpr float SHEEN_ALBEDOS[SHEEN_TABLE_SIZE * SHEEN_TABLE_SIZE + 2] = {
    2.500F, 1.424F, 0.627F, 0.204F, 0.044F, 0.005F, 0.000F, 0.000F, 0.000F, 0.000F, 0.000F,
    1.330F, 1.008F, 0.680F, 0.416F, 0.227F, 0.106F, 0.040F, 0.011F, 0.002F, 0.000F, 0.000F,
    0.985F, 0.815F, 0.621F, 0.447F, 0.302F, 0.189F, 0.107F, 0.052F, 0.020F, 0.005F, 0.000F,
    0.851F, 0.736F, 0.594F, 0.461F, 0.344F, 0.245F, 0.163F, 0.098F, 0.052F, 0.021F, 0.003F,
    0.805F, 0.715F, 0.597F, 0.484F, 0.382F, 0.291F, 0.212F, 0.144F, 0.090F, 0.047F, 0.015F,
    0.807F, 0.729F, 0.622F, 0.518F, 0.423F, 0.336F, 0.258F, 0.188F, 0.129F, 0.079F, 0.036F,
    0.837F, 0.763F, 0.659F, 0.559F, 0.466F, 0.381F, 0.302F, 0.230F, 0.168F, 0.113F, 0.063F,
    0.881F, 0.807F, 0.702F, 0.601F, 0.508F, 0.423F, 0.343F, 0.269F, 0.204F, 0.146F, 0.092F,
    0.924F, 0.848F, 0.741F, 0.639F, 0.545F, 0.458F, 0.377F, 0.302F, 0.236F, 0.176F, 0.120F,
    0.950F, 0.873F, 0.765F, 0.662F, 0.568F, 0.482F, 0.402F, 0.326F, 0.260F, 0.201F, 0.145F,
    0.940F, 0.866F, 0.762F, 0.662F, 0.572F, 0.489F, 0.411F, 0.338F, 0.275F, 0.218F, 0.164F,
};
// clang-format on

TINCT_INLINE vfloat sample_sheen_albedo(vfloat cosine, vfloat roughness) {
    constexpr float max_table_coordinate = SHEEN_TABLE_SIZE - 1.001F;
    const vfloat x = vsaturate((vsqrt(vmax(cosine, MIN_SHEEN_COSINE)) - 0.1F) / 0.9F) * max_table_coordinate;
    const vfloat y =
        vsaturate((roughness - MIN_SHEEN_ROUGHNESS) / (1 - MIN_SHEEN_ROUGHNESS)) * max_table_coordinate;
    const vint table_index = to_int(y) * SHEEN_TABLE_SIZE + to_int(x);
    const vec4 upper_row = gather4(SHEEN_ALBEDOS, table_index, sizeof(float));
    const vec4 lower_row = gather4(SHEEN_ALBEDOS + SHEEN_TABLE_SIZE, table_index, sizeof(float));
    return vmin(
        vmix(vmix(upper_row.x, upper_row.y, vfract(x)), vmix(lower_row.x, lower_row.y, vfract(x)), vfract(y)),
        1.0F);
}

// The paper's fit to the logarithm of Smith's lambda, for a cosine of at most 0.5.
TINCT_INLINE vfloat evaluate_sheen_fit(vfloat cosine, vfloat alpha) {
    const vfloat interpolation_weight = (1.0F - alpha) * (1.0F - alpha);
    return vmix(21.5473F, 25.3245F, interpolation_weight) /
               vmad(vmix(3.82987F, 3.32435F, interpolation_weight),
                    vpow(cosine, vmix(0.19823F, 0.16801F, interpolation_weight)), 1.0F) +
           vmad(vmix(-1.97760F, -1.27393F, interpolation_weight), cosine,
                vmix(-4.32054F, -4.85967F, interpolation_weight));
}

[[gnu::noinline]] static vfloat compute_sheen_lambda(vfloat cosine, vfloat alpha) {
    const vfloat log_lambda = evaluate_sheen_fit(vmin(cosine, 1.0F - cosine), alpha);
    return vexp(
        vselect(cosine < 0.5F, log_lambda, 2.0F * evaluate_sheen_fit(splat(0.5F), alpha) - log_lambda));
}

// The BRDF of a white sheen times pi * n_dot_l.
TINCT_INLINE vfloat evaluate_sheen_lobe(vec3 normal, vec3 view_direction, vec3 light_direction,
                                        vfloat roughness) {
    roughness = vmax(roughness, MIN_SHEEN_ROUGHNESS);
    const vfloat alpha = roughness * roughness;
    const vfloat n_dot_h = dot3(normal, normalize3(add3(view_direction, light_direction)));
    const vfloat n_dot_l = vsaturate(dot3(normal, light_direction));
    const vfloat n_dot_v = vclamp(dot3(normal, view_direction), MIN_SHEEN_COSINE, 1.0F);
    const vfloat distribution = (1.0F + 0.5F / alpha) * vpow(1.0F - n_dot_h * n_dot_h, 0.5F / alpha);
    const vfloat masking = 1.0F + compute_sheen_lambda(n_dot_v, alpha) + compute_sheen_lambda(n_dot_l, alpha);
    return vselect(n_dot_l > 0.0F, distribution / (4.0F * n_dot_v * masking), 0.0F);
}

// Initializes `sheen`, adds its reflection of the environment, and subtracts its energy from `base_layer`.
// The lobe is wide, so the irradiance approximates its prefiltered environment.
static void add_sheen_layer(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material, Sheen *sheen,
                            BaseLayer *base_layer, LightSums *light_sums) {
    TinctRow base_layer_scale;
    sample_color(batch, pbr->sheen_color, &pbr->sheen_color_map, sheen->color);
    sample_factor(batch, pbr->sheen_roughness, &pbr->sheen_roughness_map, CHANNEL_ALPHA, sheen->roughness);
    TINCT_FOR_LANES(i, batch) {
        const vfloat cosine = dot3(load3(material->normal, i), load3(material->view_direction, i));
        const vec3 albedo =
            scale3(load3(sheen->color, i), sample_sheen_albedo(cosine, load(sheen->roughness, i)));
        accumulate_radiance(light_sums, i, mul3(albedo, load3(light_sums->irradiance, i)));
        store(base_layer_scale, i, vsaturate(1.0F - get_peak_channel(albedo)));
    }
    scale_rows(batch, base_layer->fresnel.total_weights, 3, base_layer_scale);
    scale_rows(batch, base_layer->fresnel.grazing_weights, 3, base_layer_scale);
    scale_rows(batch, &base_layer->diffuse_weight, 1, base_layer_scale);
}

static void add_punctual_sheen(TinctBatch *batch, MaterialInputs *material, Sheen *sheen,
                               IncidentLight *incident_light, LightSums *light_sums) {
    TINCT_FOR_LANES(i, batch) {
        const vfloat lobe =
            evaluate_sheen_lobe(load3(material->normal, i), load3(material->view_direction, i),
                                load3(incident_light->direction, i), load(sheen->roughness, i));
        accumulate_radiance(light_sums, i,
                            scale3(mul3(load3(sheen->color, i), load3(incident_light->color, i)), lobe));
    }
}
