// Each other file in this directory has the vertex and fragment shader of the plugin of that name. program.c declares the constants.
#if INSTANCED && VERTEX
in mat3x4 view_from_mesh; // its columns are the rows of the transform
#else
uniform mat3x4 view_from_mesh;
#endif

#if VERTEX
#define varying out
in vec3 position, normal;
in vec2 uv;
uniform vec3 projection;

vec3 transform_direction(vec3 direction) {
    return direction * mat3(view_from_mesh);
}

// Sets gl_Position, and returns `point` in view space.
vec3 project_position(vec3 point) {
    vec3 view_position = vec4(point, 1) * view_from_mesh;
    gl_Position = vec4(view_position.xy * projection.xy, projection.z, -view_position.z);
    return view_position;
}
#else
#define varying in
out vec4 result;
layout(binding = 0) uniform sampler2D color_map;
#endif

#if !DEFORMED
#define deform_position(point) point
#endif

float saturate(float value) {
    return clamp(value, 0, 1);
}

vec3 compute_diffuse_light(vec3 unit_normal) {
    return ambient + light_color * max(dot(unit_normal, to_light), 0);
}
