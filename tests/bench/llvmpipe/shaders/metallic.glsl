varying vec3 surface_normal;
varying float n_dot_l;

#if VERTEX
void main() {
    project_position(deform_position(position));
    surface_normal = normalize(transform_direction(normal));
    n_dot_l = max(dot(surface_normal, to_light), 0);
}
#else
layout(binding = 1) uniform sampler2D sphere_map;

// On llvmpipe, pow is cheaper than the plugin's lookup table.
vec3 compute_specular(vec3 normal) {
    float specular_term = pow(max(dot(normal, normalize(to_light + vec3(0, 0, 1))), 0), metallic_shininess);
    return light_color * metallic_specular * (saturate(8 * dot(normal, to_light)) * specular_term);
}

void main() {
    vec3 normal = normalize(surface_normal);
    vec3 base_color = sqrt(color * ambient + color * light_color * n_dot_l);
    vec3 reflection_offset = textureLod(sphere_map, normal.xy * vec2(0.5, -0.5) + 0.5, 0).rgb - 128.0 / 255;
    vec3 offset_range = mix(max(1 - base_color, 0) * (255.0 / 127), base_color * (255.0 / 128),
                            lessThan(reflection_offset, vec3(0)));
    vec3 encoded_color = base_color + reflection_offset * metallic_reflectivity * offset_range;
    result = vec4(encoded_color * encoded_color + compute_specular(normal), opacity);
}
#endif
