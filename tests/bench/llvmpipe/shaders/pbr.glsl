// A textured dielectric of constant roughness, for which textures.c has prefiltered the environment map.
varying vec3 view_position, surface_normal;
varying vec2 texture_coordinates;

#if VERTEX
void main() {
    view_position = project_position(position);
    surface_normal = transform_direction(normal);
    texture_coordinates = uv;
}
#else
layout(binding = 1) uniform sampler2D environment;

const float alpha = pbr_roughness * pbr_roughness;

float pow5(float base) {
    float square = base * base;
    return square * square * base;
}

// Returns the total albedo, and the part of it that the Fresnel grazing term weights.
vec2 compute_directional_albedo(float n_dot_v) {
    float one_minus_cosine = 1 - n_dot_v;
    float one_minus_cosine4 = one_minus_cosine * one_minus_cosine * (one_minus_cosine * one_minus_cosine);
    float energy_loss = n_dot_v * (3.3545 - 1.9515 * pbr_roughness) * pbr_roughness - 0.4488 * n_dot_v *
                        n_dot_v - 0.1504;
    float total_albedo = 1 - max((energy_loss * pbr_roughness + 0.3262 - 0.445 * n_dot_v) * pbr_roughness, 0);
    float grazing_albedo = one_minus_cosine4 * one_minus_cosine /
                           (alpha * (alpha * 16 + one_minus_cosine4 * 10) + 1);
    return vec2(total_albedo, min(grazing_albedo, total_albedo));
}

vec2 compute_specular(vec3 normal, vec3 to_eye, float n_dot_l, float n_dot_v) {
    const float alpha_squared = alpha * alpha;
    vec3 half_vector = normalize(to_eye + to_light);
    float n_dot_h = saturate(dot(normal, half_vector));
    float ggx_denominator = n_dot_h * n_dot_h * (alpha_squared - 1) + 1;
    float visibility_denominator = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1, alpha_squared)) + n_dot_v *
                                   sqrt(mix(n_dot_l * n_dot_l, 1, alpha_squared));
    return 0.5 * alpha_squared * n_dot_l / (ggx_denominator * ggx_denominator * visibility_denominator) *
           vec2(1, pow5(saturate(1 - dot(to_eye, half_vector))));
}

vec3 sample_environment(vec3 direction) {
    direction *= 0.5 / dot(abs(direction), vec3(1));
    float fold_offset = max(-direction.z, 0);
    vec2 octahedral_position =
        direction.xy + mix(vec2(fold_offset), vec2(-fold_offset), lessThan(direction.xy, vec2(0)));
    return textureLod(environment, octahedral_position * (1 - 1.0 / environment_size) + 0.5, 0).rgb;
}

vec3 evaluate_irradiance(vec3 normal) {
    return max(normal.x * (irradiance[0] + irradiance[3] * normal.x + irradiance[6] * normal.y) +
               normal.y * (irradiance[1] + irradiance[4] * normal.y + irradiance[7] * normal.z) +
               normal.z * (irradiance[2] + irradiance[5] * normal.z + irradiance[8] * normal.x), 0);
}

vec3 apply_tone_mapping(vec3 radiance) {
    const float knee = 0.76;
    float min_channel = min(min(radiance.r, radiance.g), min(radiance.b, 0.08));
    radiance -= min_channel - min_channel * min_channel * 6.25;
    float peak = max(max(radiance.r, radiance.g), max(radiance.b, knee));
    float new_peak = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    return mix(vec3(new_peak), radiance * (new_peak / peak), 1 / ((peak - new_peak) * 0.15 + 1));
}

void main() {
    vec3 normal = normalize(surface_normal);
    vec3 to_eye = normalize(-view_position);
    float n_dot_v = dot(normal, to_eye);
    float n_dot_l = max(dot(normal, to_light), 0);
    vec2 albedo = compute_directional_albedo(saturate(n_dot_v));
    vec2 weights = vec2(0.04, 0.96) * (0.96 + 0.04 / albedo.x);
    float specular_albedo = dot(albedo, weights);
    vec3 dominant_direction = mix(2 * n_dot_v * normal - to_eye, normal, alpha * pbr_roughness);
    vec3 diffuse_irradiance = evaluate_irradiance(normal) * environment_scale + light_color * n_dot_l;
    vec3 radiance = sample_environment(dominant_direction) * environment_scale * specular_albedo +
                 color * texture(color_map, texture_coordinates).rgb * diffuse_irradiance * (1 - specular_albedo) +
                 light_color * dot(compute_specular(normal, to_eye, n_dot_l, max(n_dot_v, 1e-4)), weights);
    result = vec4(apply_tone_mapping(radiance), opacity);
}
#endif
