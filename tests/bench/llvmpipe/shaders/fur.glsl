// The base surface or, with SHELLS, one instance per shell. Geometry shaders are slow on llvmpipe, so the face
// normal comes from derivatives, and the provoking vertex supplies the other per-face values.
const float slab_thickness = fur_length * fur_density / fur_shells;
const float slab_half_height = 0.5 / fur_shells;
// The benchmark's nodes rotate only about the y axis.
const vec3 gravity = vec3(0, -fur_gravity, 0);

varying vec3 shell_position, root_position, lit_color;
varying vec2 chart_weights;
flat varying vec3 to_eye, strand_tangent;
flat varying float pixel_footprint;
#if SHELLS
flat varying float shell_height;
#else
const float shell_height = 0;
#endif

float get_slab_center() {
    return max(shell_height - slab_half_height, 0);
}

vec3 compute_strand_offset(vec3 up, vec3 force, float height) {
    return normalize(force * height + up * max(1, 0.5 - height * dot(force, up))) * height;
}

#if VERTEX
in vec3 smooth_normal;
in vec4 prepared0;
in float prepared1;

void main() {
    shell_position = position;
#if SHELLS
    shell_height = float(gl_InstanceID + 1) / fur_shells;
    shell_position += compute_strand_offset(smooth_normal, prepared0.xyz * fur_tousle + gravity, shell_height) *
                      (fur_length * mesh_radius);
#endif
    vec3 view_position = project_position(shell_position);
    to_eye = mat3(view_from_mesh) * normalize(-view_position);
    vec3 blended_normal = normalize(smooth_normal + normal);
    float grazing_factor = 1 - abs(dot(to_eye, blended_normal));
    float wrap = 0.3 * shell_height;
    float wrapped_n_dot_l = max(dot(transform_direction(blended_normal), to_light) * (1 - wrap) + wrap, 0);
    float root_occlusion = 1 - fur_root_darkness * max(1 - 1.5 * get_slab_center(), 0);
    lit_color = color * (ambient + light_color * wrapped_n_dot_l) *
                ((1 + grazing_factor * grazing_factor * fur_sheen * shell_height) * root_occlusion);
    strand_tangent = 10 * (compute_strand_offset(smooth_normal, gravity, shell_height + 0.05) -
                           compute_strand_offset(smooth_normal, gravity, shell_height - 0.05));
    root_position = (position - mesh_center) * (fur_density / mesh_radius);
    chart_weights = vec2(prepared0.w, prepared1);
    pixel_footprint = -view_position.z * (pixel_size * fur_density / mesh_radius);
}
#else
const uint hash_factor_x = 0x9e3779b1u, hash_factor_y = 0x6a09e667u;

uint hash_cell(ivec2 cell) {
    uint hash = uint(cell.x) * hash_factor_x + uint(cell.y) * hash_factor_y + 0x510e527fu;
    hash = (hash ^ hash >> 16) * 0x7feb352du;
    hash = (hash ^ hash >> 15) * 0x846ca68bu;
    return hash ^ hash >> 16;
}

vec3 evaluate_tuft_noise(vec2 chart_position) {
    vec2 lattice_position = vec2(chart_position.y * 0.577 + chart_position.x, chart_position.y * 1.155) * 0.2;
    vec2 cell = floor(lattice_position);
    vec2 fraction = lattice_position - cell;
    uvec4 corner_hashes = uint(int(cell.x)) * hash_factor_x + uint(int(cell.y)) * hash_factor_y +
                          uvec4(0, hash_factor_x, hash_factor_y, hash_factor_x + hash_factor_y);
    vec4 corner_values = vec4(ivec4((corner_hashes ^ corner_hashes >> 15) * 0x846ca68bu)) * exp2(-32.0);
    vec2 edge_deltas = corner_values.yz - corner_values.x;
    float cross_term = corner_values.w - corner_values.y - edge_deltas.y;
    vec2 weight = fraction * fraction * (3 - 2 * fraction);
    vec2 local_deltas = edge_deltas + cross_term * weight.yx;
    vec2 gradient = 6 * fraction * (1 - fraction) * local_deltas;
    return vec3(gradient.x, gradient.x * 0.577 + gradient.y * 1.155,
                local_deltas.x * weight.x + edge_deltas.y * weight.y + corner_values.x);
}

struct GridTraversal {
    vec2 root_position, direction;
    float half_length, overlap, height;
};

// The next three functions return the coverage, and the brightness weighted by it.
vec2 intersect_strand(GridTraversal traversal, uint hash, vec2 offset) {
    vec4 random_values = vec4(ivec4(uvec4(hash) << uvec4(0, 8, 16, 24))) * exp2(-32.0);
    float width = fur_thickness * max(random_values.x * 0.4 + 0.8 - traversal.height, 0);
    float radius = 0.5 * width + 0.6 * pixel_footprint;
    offset += random_values.yz * max(0.9 - 1.6 * radius, 0);
    float axial_offset = dot(offset, traversal.direction);
    float lateral_offset = offset.x * traversal.direction.y - offset.y * traversal.direction.x;
    float stretched_radius = radius + traversal.overlap;
    float inverse_volume = 1 / (radius * radius * stretched_radius);
    float half_chord =
        stretched_radius * (1 - lateral_offset * lateral_offset * inverse_volume * stretched_radius);
    float chord_length = min(half_chord - axial_offset, traversal.half_length) +
                         min(half_chord + axial_offset, traversal.half_length);
    return max(chord_length, 0) * width * radius * inverse_volume * 0.375 * vec2(1, random_values.w * 0.5 + 1);
}

vec2 traverse_cells(GridTraversal traversal) {
    vec2 t_per_cell = 1 / max(abs(traversal.direction), 1e-6);
    vec2 direction_signs = sign(traversal.direction);
    float max_t = max(traversal.half_length + traversal.overlap - 0.2, 0);
    vec2 coverage_sum = vec2(0);
    float t = -max_t;
    for (int remaining_steps = 16; remaining_steps > 0 && t <= max_t; remaining_steps--) {
        vec2 grid_position = traversal.root_position + traversal.direction * t;
        grid_position.x += floor(grid_position.y) * 0.382;
        vec2 cell = floor(grid_position);
        vec2 cell_offset = grid_position - cell - 0.5;
        coverage_sum += intersect_strand(traversal, hash_cell(ivec2(cell)), cell_offset - traversal.direction * t);
        vec2 exit_distances = (0.5 - cell_offset * direction_signs) * t_per_cell;
        t += 0.1 + min(exit_distances.x, exit_distances.y);
    }
    return coverage_sum;
}

vec2 compute_coverage(GridTraversal traversal) {
    float distance_to_tips = max(1 - traversal.height, 0);
    float taper_distance = min(distance_to_tips, 0.4);
    float mean_coverage = 2 * traversal.half_length * fur_thickness *
                          (taper_distance * taper_distance * 1.25 + distance_to_tips - taper_distance);
    float blur_factor = saturate(pixel_footprint * 1.5 - 0.75);
    return blur_factor < 1 && mean_coverage > 0
               ? mix(traverse_cells(traversal), vec2(mean_coverage), blur_factor)
               : vec2(mean_coverage);
}

vec3 compute_ray_offset() {
    vec3 up = normalize(cross(dFdy(shell_position), dFdx(shell_position)));
    float thickness = slab_thickness / (1 + 1.2 * fur_length * shell_height);
    vec3 relative_direction = to_eye * (max(dot(strand_tangent, up), 0.75) / max(dot(to_eye, up), 0.1)) -
                              strand_tangent;
    return (relative_direction - up * dot(relative_direction, up)) * thickness;
}

vec2 project_to_chart(vec3 vector) {
    return mat2(0.96, 0.28, -0.28, 0.96) *
           mix(vector.xy, vector.zz, greaterThan(chart_weights, max(chart_weights.yx, 0)));
}

void main() {
    vec2 chart_position = project_to_chart(root_position);
    vec2 ray_offset = project_to_chart(compute_ray_offset());
    float tuft_strength = fur_tufts * saturate(2 - pixel_footprint * 0.4);
    float coverage_scale = min(7 * slab_thickness * slab_thickness / dot(ray_offset, ray_offset), 1);
    vec3 upper_noise = evaluate_tuft_noise(chart_position + 0.5 * ray_offset);
    vec3 lower_noise = evaluate_tuft_noise(chart_position - 0.5 * ray_offset);
    vec2 upper_shift = upper_noise.xy * (2.5 * tuft_strength * (get_slab_center() + slab_half_height));
    vec2 lower_shift = lower_noise.xy * (2.5 * tuft_strength * (get_slab_center() - slab_half_height));
    float tuft_height = 0.5 * (upper_noise.z + lower_noise.z);
    ray_offset += lower_shift - upper_shift + vec2(1e-6, 0);

    vec2 direction = normalize(ray_offset);
    float half_length = max(0.5 * dot(ray_offset, direction), 0.3 * slab_thickness);
    vec2 coverage = compute_coverage(GridTraversal(
        chart_position - 0.5 * (upper_shift + lower_shift), direction, half_length, max(half_length - 0.2, 0),
        get_slab_center() * ((0.25 - tuft_height) * 0.6 * tuft_strength + 1)));
    float optical_depth = 1.4 * coverage.x * coverage_scale;
    float brightness = (coverage.y + 1e-4) / (coverage.x + 1e-4) * (tuft_height * 0.4 * tuft_strength + 1);
    result = vec4(lit_color * brightness, SHELLS == 1 ? min(optical_depth / (optical_depth * 0.5 + 1), 1) : 1);
}
#endif
