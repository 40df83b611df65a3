// Deforms positions only. The deformed normals are uploaded from Tinct.
#if VERTEX
uniform vec4 corner_amounts[2];

vec3 deform_position(vec3 point) {
    vec3 offset = point - mesh_center;
    vec3 box_coordinates = offset * (0.5 / mesh_half_size) + 0.5;
    vec4 face_amounts = mix(corner_amounts[0], corner_amounts[1], box_coordinates.z);
    vec2 edge_amounts = mix(face_amounts.xy, face_amounts.zw, box_coordinates.y);
    return point + (normalize(offset) * mesh_radius - offset) *
           mix(edge_amounts.x, edge_amounts.y, box_coordinates.x);
}
#endif
