varying vec3 view_position;

#if VERTEX
void main() {
    view_position = project_position(position);
}
#else
void main() {
    result = vec4(color * compute_diffuse_light(normalize(cross(dFdy(view_position), dFdx(view_position)))),
                  opacity);
}
#endif
