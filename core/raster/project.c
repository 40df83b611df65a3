#include "raster/project.h"

#include "raster/cull_distance.h"

TINCT_INLINE vec4 gather_vertices(const ProjectedMeshlet *projected_meshlet, const float *stream,
                                  size_t component_count, int first_vertex) {
    return gather4_at(stream, projected_meshlet->meshlet->vertices + first_vertex,
                      component_count * sizeof(float));
}

// Transposes 2 to 4 components per vertex into `rows`. A nullptr `stream` yields zeros.
TINCT_INLINE void load_stream(const ProjectedMeshlet *projected_meshlet, const float *stream,
                              size_t component_count, TinctRow *rows) {
    for (int i = 0; i < projected_meshlet->padded_vertex_count; i += LANES) {
        const vec4 components =
            stream ? gather_vertices(projected_meshlet, stream, component_count, i) : (vec4){};
        if (component_count == 2)
            store2(rows, i, make2(components.x, components.y));
        else if (component_count == 3)
            store3(rows, i, xyz(components));
        else
            store4(rows, i, components);
    }
}

// Returns the indices of LANES meshlet vertices from `first_vertex` on, relative to the submesh's first
// vertex.
TINCT_INLINE vint load_vertex_indices(const ProjectedMeshlet *projected_meshlet, int first_vertex) {
    return load_unaligned(projected_meshlet->meshlet->vertices + first_vertex) -
           (int)projected_meshlet->draw->item->submesh->first_vertex;
}

void project_load_attributes(const ProjectedMeshlet *projected_meshlet, TinctBatch *batch,
                             const TinctPlugin *plugin, const float *attributes) {
    const int attribute_count = plugin->attribute_count;
    for (int i = 0; i < projected_meshlet->padded_vertex_count; i += LANES) {
        const vint vertex_indices = load_vertex_indices(projected_meshlet, i);
        for (int attribute = 0; attribute < attribute_count; attribute += 4)
            store4(batch->attribute + attribute, i,
                   gather4(attributes + attribute, vertex_indices, (size_t)attribute_count * sizeof(float)));
    }
}

// Loads the `inputs` that do not depend on the pose.
static void load_rest_pose_inputs(const ProjectedMeshlet *projected_meshlet, TinctBatch *batch,
                                  uint32_t inputs) {
    const DrawItem *item = projected_meshlet->draw->item;
    TINCT_FOR_LANES(i, batch) {
        if (inputs & TINCT_IN_VERTEX_INDEX)
            *(vint *)(batch->vertex_index + i) = load_vertex_indices(projected_meshlet, i);
        if (inputs & TINCT_IN_MODEL_POSITION)
            store3(batch->model_position, i,
                   transform_point(item->uniforms->model_from_mesh,
                                   xyz(gather_vertices(projected_meshlet, item->mesh->positions, 3, i))));
        if (inputs & TINCT_IN_MODEL_NORMAL)
            store3(batch->model_normal, i,
                   normalize3(rotate3(item->uniforms->model_normal_matrix,
                                      xyz(gather_vertices(projected_meshlet, item->mesh->normals, 3, i)))));
    }
}

void project_load_vertex_inputs(const ProjectedMeshlet *projected_meshlet, TinctBatch *batch,
                                uint32_t inputs) {
    const DrawItem *item = projected_meshlet->draw->item;
    batch->count = projected_meshlet->padded_vertex_count;
    batch->layer_index = projected_meshlet->layer_index;
    batch->node = &projected_meshlet->draw->node;
    inputs &= ~projected_meshlet->loaded_inputs;
    if (inputs & TINCT_IN_NORMAL)
        load_stream(projected_meshlet, item->streams->normals, 3, batch->normal);
    if (inputs & TINCT_IN_SMOOTH_NORMAL)
        load_stream(projected_meshlet, item->streams->smooth_normals, 3, batch->smooth_normal);
    if (inputs & TINCT_IN_REST_POSITION)
        load_stream(projected_meshlet, item->mesh->positions, 3, batch->rest_position);
    if (inputs & TINCT_IN_TANGENT)
        load_stream(projected_meshlet, item->streams->tangents, 4, batch->tangent);
    if (inputs & TINCT_IN_UV0)
        load_stream(projected_meshlet, item->mesh->uvs[0], 2, batch->uv[0]);
    if (inputs & TINCT_IN_UV1)
        load_stream(projected_meshlet, item->mesh->uvs[1], 2, batch->uv[1]);
    if (inputs & TINCT_IN_COLOR)
        load_stream(projected_meshlet, item->mesh->colors, 4, batch->color);
    if (inputs & (TINCT_IN_VERTEX_INDEX | TINCT_IN_MODEL_POSITION | TINCT_IN_MODEL_NORMAL))
        load_rest_pose_inputs(projected_meshlet, batch, inputs);
    if (item->attributes && !projected_meshlet->loaded_inputs)
        project_load_attributes(projected_meshlet, batch, item->program->plugin, item->attributes);
}

static void displace_vertices(ProjectedMeshlet *projected_meshlet, TinctBatch *batch) {
    const DrawItem *item = projected_meshlet->draw->item;
    const ShaderProgram *program = item->program;
    // The rest positions of an undeformed mesh are already in `projected_meshlet->positions`.
    const uint32_t reused_inputs =
        item->streams->positions == item->mesh->positions ? TINCT_IN_REST_POSITION : 0;
    project_load_vertex_inputs(projected_meshlet, batch, program->plan->vertex_inputs & ~reused_inputs);
    TINCT_FOR_LANES(i, batch) {
        store3(batch->position, i, projected_meshlet->positions[i / LANES]);
        if (reused_inputs)
            store3(batch->rest_position, i, projected_meshlet->positions[i / LANES]);
    }
    program->plugin->displace(program->state, batch);
    projected_meshlet->loaded_inputs = program->plan->vertex_inputs | TINCT_IN_POSITION;
    TINCT_FOR_LANES(i, batch) {
        projected_meshlet->positions[i / LANES] = load3(batch->position, i);
    }
}

// Uses no fused multiply-add, so that every instruction set yields the same bits.
TINCT_INLINE vfloat multiply_matrix_row(const float row[4], vec3 position) {
    return (row[0] * position.x + row[1] * position.y) + (row[2] * position.z + row[3]);
}

// Returns the screen-space unit normal of each line. A line occupies four lanes, two per endpoint.
static vec2 compute_line_normals(const vec4 *clip_position) {
    vec2 normal = {};
    for (int lane = 0; lane < LANES; lane++) {
        const int start_lane = lane & ~3;
        const int end_lane = start_lane + 2;
        const double x = (double)clip_position->x[end_lane] * clip_position->w[start_lane] -
                         (double)clip_position->x[start_lane] * clip_position->w[end_lane];
        const double y = (double)clip_position->y[end_lane] * clip_position->w[start_lane] -
                         (double)clip_position->y[start_lane] * clip_position->w[end_lane];
        const double length = sqrt(x * x + y * y) + 1e-300;
        normal.x[lane] = (float)(-y / length);
        normal.y[lane] = (float)(x / length);
    }
    return normal;
}

// Offsets the four vertices of each point or line to the corners of its screen-space rectangle.
static void expand_points_and_lines(const RasterPass *pass, const DrawState *draw, vec4 *clip_position) {
    const PrimitiveSizes *sizes = &pass->primitive_sizes;
    const double half_pixel = pass->supersample * SUBPIXELS / 2.0;
    if (draw->item->submesh->primitive == PRIMITIVE_POINTS) {
        const vfloat half_size = vmax(vmin(splat(draw->fitted_point_size / 2),
                                           (float)(sizes->max_point_size * half_pixel) * clip_position->w),
                                      (float)(sizes->min_point_size * half_pixel) * clip_position->w);
        clip_position->x += vselect((lane_index() & 1) == 0, -half_size, half_size);
        clip_position->y += vselect((lane_index() & 2) == 0, -half_size, half_size);
        return;
    }
    const float half_width = (float)(sizes->line_width * half_pixel);
    const vfloat offset = vselect((lane_index() & 1) == 0, -half_width, half_width) * clip_position->w;
    const vec2 normal = compute_line_normals(clip_position);
    clip_position->x += offset * normal.x;
    clip_position->y += offset * normal.y;
}

TINCT_INLINE void transform_to_clip_space(ProjectedMeshlet *projected_meshlet, const DrawState *draw) {
    const float (*matrix)[4] = draw->clip_from_mesh;
    const size_t vector_count = (size_t)projected_meshlet->padded_vertex_count / LANES;
    for (size_t i = 0; i < vector_count; i++) {
        const vec3 position = projected_meshlet->positions[i];
        projected_meshlet->clip_positions[i] =
            (vec4){multiply_matrix_row(matrix[0], position), multiply_matrix_row(matrix[1], position),
                   multiply_matrix_row(matrix[2], position), multiply_matrix_row(matrix[3], position)};
    }
}

void project_to_clip_space(ProjectedMeshlet *projected_meshlet, TinctBatch *batch, const RasterPass *pass,
                           const DrawState *draw, const Meshlet *meshlet, int layer_index) {
    const DrawItem *item = draw->item;
    projected_meshlet->draw = draw;
    projected_meshlet->meshlet = meshlet;
    projected_meshlet->triangles = item->submesh->meshlets->triangles + meshlet->first_triangle;
    projected_meshlet->triangle_count = meshlet->triangle_count;
    projected_meshlet->retained_vertices = UINT64_MAX;
    projected_meshlet->layer_index = layer_index;
    projected_meshlet->loaded_inputs = 0;
    const int vertex_count = projected_meshlet->padded_vertex_count =
        (meshlet->vertex_count + LANES - 1) & -LANES;

    const float *positions = item->streams->positions;
    for (size_t i = 0; i < (size_t)vertex_count / LANES; i++)
        projected_meshlet->positions[i] =
            xyz(gather4_at(positions, meshlet->vertices + i * LANES, sizeof(float[3])));
    if (item->program->plan->layers[layer_index].displaced && item->program->plugin->displace) {
        displace_vertices(projected_meshlet, batch);
        if (has_cull_distances(pass, item->program->plan, layer_index))
            projected_meshlet->retained_vertices = find_retained_vertices(batch);
        if (!projected_meshlet->retained_vertices)
            return;
    }
    transform_to_clip_space(projected_meshlet, draw);
    for (int i = 0; !has_triangles(item) && i < vertex_count; i += LANES)
        expand_points_and_lines(pass, draw, &projected_meshlet->clip_positions[i / LANES]);
}

void project_to_screen(ProjectedMeshlet *projected_meshlet) {
    const size_t vector_count =
        projected_meshlet->retained_vertices ? (size_t)projected_meshlet->padded_vertex_count / LANES : 0;
    LaneMask is_every_vertex_unclipped = make_lane_mask(ALL_LANES);
    for (size_t i = 0; i < vector_count; i++) {
        const vec4 screen_position = divide_by_w(projected_meshlet->clip_positions[i]);
        const LaneMask is_unclipped =
            is_vertex_unclipped(projected_meshlet->clip_positions[i], screen_position);
        const vint x =
            select_int_lanes(is_unclipped, snap_to_subpixels(screen_position.x), splat_int(NEEDS_CLIPPING));
        store_table_vertices(&projected_meshlet->screen_positions, (int)i * LANES,
                             (vec4){(vfloat)x, (vfloat)snap_to_subpixels(screen_position.y),
                                    screen_position.z, screen_position.w});
        is_every_vertex_unclipped &= is_unclipped;
    }
    projected_meshlet->needs_clipping = get_mask_bits(is_every_vertex_unclipped) != ALL_LANES;
}

void project_get_clip_triangle(const ProjectedMeshlet *projected_meshlet, uint32_t triangle,
                               ClipVertex corners[3]) {
    for (int corner = 0; corner < 3; corner++) {
        const uint32_t vertex_index = triangle >> (CORNER_BITS * corner) & CORNER_MASK;
        const vec4 *clip_position = &projected_meshlet->clip_positions[vertex_index / LANES];
        const uint32_t lane = vertex_index % LANES;
        corners[corner] = (ClipVertex){clip_position->x[lane], clip_position->y[lane], clip_position->z[lane],
                                       clip_position->w[lane]};
    }
}
