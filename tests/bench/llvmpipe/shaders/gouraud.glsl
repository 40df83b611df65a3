// With a single light, only n_dot_l needs to be interpolated.
varying float n_dot_l;
#if TEXTURED
varying vec2 texture_coordinates;
#endif

#if VERTEX
void main() {
    project_position(position);
    n_dot_l = max(dot(normalize(transform_direction(normal)), to_light), 0);
#if TEXTURED
    texture_coordinates = uv;
#endif
}
#else
void main() {
    result = vec4(color * ambient + color * light_color * n_dot_l, opacity);
#if TEXTURED
    result.rgb *= texture(color_map, texture_coordinates).rgb;
#endif
}
#endif
