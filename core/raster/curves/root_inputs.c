#include "raster/curves/root_inputs.h"

#include <string.h>

// The roots of one vector of a batch.
typedef struct RootLanes {
    TinctIndices vertex_indices[3];
    vfloat barycentric_weights[2];
} RootLanes;

typedef struct RootBatch {
    TinctBatch *batch;
    const CurveDraw *draw;
    const DrawItem *item;
    RootLanes roots[TINCT_BATCH / LANES];
} RootBatch;

static void gather_roots(RootBatch *root_batch, uint32_t first_curve, int curve_count) {
    TINCT_FOR_LANES(i, root_batch->batch) {
        const vint root_indices = (min_int(lane_index() + i, splat_int(curve_count - 1)) + (int)first_curve) *
                                  (int)root_batch->draw->root_stride;
        const vec4 root =
            gather4(root_batch->item->uniforms->curve_roots->items, root_indices, sizeof(CurveRoot));
        RootLanes *root_lanes = &root_batch->roots[i / LANES];
        spill_indices(&root_lanes->vertex_indices[0], (vint)root.x);
        spill_indices(&root_lanes->vertex_indices[1], (vint)root.y);
        spill_indices(&root_lanes->vertex_indices[2], (vint)root.z);
        root_lanes->barycentric_weights[0] = to_float((vint)root.w & UINT16_MAX) * (1.0F / ROOT_WEIGHT_SCALE);
        root_lanes->barycentric_weights[1] =
            to_float((vint)((vuint)root.w >> 16)) * (1.0F / ROOT_WEIGHT_SCALE);
        store(root_batch->batch->root_random, i, hash_to_unit(hash2(root_indices, (vint)root.w)));
    }
}

TINCT_INLINE vec4 gather_corner(const RootLanes *root, const float *stream, size_t component_count,
                                int corner) {
    return gather4_at(stream, root->vertex_indices[corner].lanes, component_count * sizeof(float));
}

// Returns the first four components of `stream`, interpolated at `root`.
TINCT_INLINE vec4 interpolate_stream(const RootLanes *root, const float *stream, size_t component_count) {
    const vec4 origin = gather_corner(root, stream, component_count, 0);
    return mad4(sub4(gather_corner(root, stream, component_count, 1), origin), root->barycentric_weights[0],
                mad4(sub4(gather_corner(root, stream, component_count, 2), origin),
                     root->barycentric_weights[1], origin));
}

static void fill_rows(const TinctBatch *batch, TinctRow *rows, size_t row_count, float fill_value) {
    for (size_t row = 0; row < row_count; row++) {
        TINCT_FOR_LANES(i, batch) {
            store(rows[row], i, splat(fill_value));
        }
    }
}

// Fills `component_count` (2 to 4) of `rows`. A `stream` of nullptr yields zeros.
TINCT_INLINE void load_stream(const RootBatch *root_batch, const float *stream, size_t component_count,
                              TinctRow *rows) {
    TINCT_FOR_LANES(i, root_batch->batch) {
        const vec4 stream_value =
            stream ? interpolate_stream(&root_batch->roots[i / LANES], stream, component_count) : (vec4){};
        store2(rows, i, make2(stream_value.x, stream_value.y));
        if (component_count > 2)
            store(rows[2], i, stream_value.z);
        if (component_count > 3)
            store(rows[3], i, stream_value.w);
    }
}

static void load_positions(const RootBatch *root_batch, const float *stream, TinctRow *rows) {
    load_stream(root_batch, stream, 3, rows);
}

static void load_normals(const RootBatch *root_batch, const float *stream, TinctRow *rows) {
    load_positions(root_batch, stream, rows);
    TINCT_FOR_LANES(i, root_batch->batch) {
        store3(rows, i, normalize3(load3(rows, i)));
    }
}

// The gradients span one root spacing, so that a texture is filtered to the resolution of the curves.
static void load_uvs(const RootBatch *root_batch, int uv_set) {
    TinctBatch *batch = root_batch->batch;
    const float uv_spacing = root_batch->item->uniforms->curve_roots->uv_spacing[uv_set];
    load_stream(root_batch, root_batch->item->mesh->uvs[uv_set], 2, batch->uv[uv_set]);
    for (int k = 0; k < 4; k++)
        fill_rows(batch, &batch->uv_gradient[uv_set][k], 1,
                  k % 3 ? 0 : (float)(uv_spacing / sqrt(root_batch->draw->root_fraction)));
}

static void load_attributes(const RootBatch *root_batch, const TinctPlugin *plugin, const float *attributes) {
    const size_t attribute_count = (size_t)plugin->attribute_count;
    for (int i = 0; attribute_count > 0 && i < root_batch->batch->count; i += LANES) {
        RootLanes root = root_batch->roots[i / LANES];
        for (int corner = 0; corner < 3; corner++)
            root.vertex_indices[corner].vector -= (int)root_batch->item->submesh->first_vertex;
        for (size_t k = 0; k < attribute_count; k += 4)
            store4(root_batch->batch->attribute + k, i,
                   interpolate_stream(&root, attributes + k, attribute_count));
    }
}

static void load_vertex_inputs(const RootBatch *root_batch, uint32_t inputs) {
    TinctBatch *batch = root_batch->batch;
    const DrawItem *item = root_batch->item;
    load_positions(root_batch, item->streams->positions, batch->position);
    if (inputs & TINCT_IN_REST_POSITION && item->streams->positions == item->mesh->positions)
        memcpy(batch->rest_position, batch->position, sizeof batch->position);
    else if (inputs & TINCT_IN_REST_POSITION)
        load_positions(root_batch, item->mesh->positions, batch->rest_position);
    if (inputs & TINCT_IN_NORMAL)
        load_normals(root_batch, item->streams->normals, batch->normal);
    if (inputs & TINCT_IN_SMOOTH_NORMAL)
        load_normals(root_batch, item->streams->smooth_normals, batch->smooth_normal);
    if (inputs & TINCT_IN_TANGENT)
        load_stream(root_batch, item->streams->tangents, 4, batch->tangent);
    for (int uv_set = 0; uv_set < 2; uv_set++)
        if (inputs & (uint32_t)TINCT_IN_UV0 << uv_set)
            load_uvs(root_batch, uv_set);
    for (int i = 0; inputs & TINCT_IN_VERTEX_INDEX && i < batch->count; i += LANES)
        *(vint *)(batch->vertex_index + i) =
            root_batch->roots[i / LANES].vertex_indices[0].vector - (int)item->submesh->first_vertex;
}

// ---- The rotation from the rest pose ----

typedef struct TangentFrame {
    vec3 tangent, bitangent, normal;
} TangentFrame;

// The tangent follows the triangle's first edge.
static TangentFrame compute_tangent_frame(const RootLanes *root, const float *positions,
                                          const float *normals) {
    const vec3 normal = normalize3(xyz(interpolate_stream(root, normals, 3)));
    const vec3 edge = xyz(sub4(gather_corner(root, positions, 3, 1), gather_corner(root, positions, 3, 0)));
    const vec3 bitangent = normalize3(cross3(normal, edge));
    return (TangentFrame){cross3(bitangent, normal), bitangent, normal};
}

TINCT_INLINE vec3 combine_axes(const TangentFrame *frame, vfloat tangent_weight, vfloat bitangent_weight,
                               vfloat normal_weight) {
    return mad3(frame->tangent, tangent_weight,
                mad3(frame->bitangent, bitangent_weight, scale3(frame->normal, normal_weight)));
}

static void load_rotations(const RootBatch *root_batch) {
    TinctBatch *batch = root_batch->batch;
    const DrawItem *item = root_batch->item;
    for (int k = 0; !item->is_deformed && k < 9; k++)
        fill_rows(batch, &batch->root_rotation[k / 3][k % 3], 1, k % 4 == 0 ? 1.0F : 0.0F);
    for (int i = 0; item->is_deformed && i < batch->count; i += LANES) {
        const RootLanes *root = &root_batch->roots[i / LANES];
        const TangentFrame rest_frame =
            compute_tangent_frame(root, item->mesh->positions, item->mesh->normals);
        const TangentFrame posed_frame =
            compute_tangent_frame(root, item->streams->positions, item->streams->normals);
        store3(
            batch->root_rotation[0], i,
            combine_axes(&rest_frame, posed_frame.tangent.x, posed_frame.bitangent.x, posed_frame.normal.x));
        store3(
            batch->root_rotation[1], i,
            combine_axes(&rest_frame, posed_frame.tangent.y, posed_frame.bitangent.y, posed_frame.normal.y));
        store3(
            batch->root_rotation[2], i,
            combine_axes(&rest_frame, posed_frame.tangent.z, posed_frame.bitangent.z, posed_frame.normal.z));
    }
}

// ---- Base color ----

static void load_base_colors(const RootBatch *root_batch) {
    TinctBatch *batch = root_batch->batch;
    const ShaderProgram *program = root_batch->item->program;
    if (program->texture.texture) {
        load_uvs(root_batch, program->texture.uv_set);
        sample_map_rows(&program->texture, batch, batch->color);
    }
    TINCT_FOR_LANES(i, batch) {
        vec4 color = splat4(program->color);
        if (program->texture.texture)
            color = mul4(color, load4(batch->color, i));
        if (root_batch->item->submesh->has_colors) {
            const vec4 vertex_color =
                interpolate_stream(&root_batch->roots[i / LANES], root_batch->item->mesh->colors, 4);
            color =
                mul4(color, batch->frame->linear ? vertex_color
                                                 : make4(srgb_encode3(xyz(vertex_color)), vertex_color.w));
        }
        if (program->alpha_operation == ALPHA_OPERATION_FORCE_OPAQUE)
            color.w = splat(1.0F);
        else if (program->alpha_operation == ALPHA_OPERATION_CUTOFF)
            color.w = vselect(color.w >= program->alpha_cutoff, 1.0F, 0.0F);
        store4(batch->color, i, color);
    }
}

// Initializes the batch with each root as a front-facing fragment whose screen-space inputs are zero.
static void load_pattern_inputs(const RootBatch *root_batch, const TinctPlan *plan) {
    TinctBatch *batch = root_batch->batch;
    const DrawState *draw_state = &root_batch->draw->state;
    const ItemUniforms *uniforms = root_batch->item->uniforms;
    memset(batch->layer, 0, offsetof(TinctBatch, attribute) - offsetof(TinctBatch, layer));
    memset(batch->model_position_gradient, 0,
           offsetof(TinctBatch, metallic) - offsetof(TinctBatch, model_position_gradient));
    fill_rows(batch, &batch->facing, 1, 1);
    load_vertex_inputs(root_batch, plan->vertex_inputs | plan->fragment_inputs | TINCT_IN_NORMAL |
                                       TINCT_IN_REST_POSITION);
    load_normals(root_batch, root_batch->item->mesh->normals, batch->model_normal);
    TINCT_FOR_LANES(i, batch) {
        store3(batch->model_position, i,
               transform_point(uniforms->model_from_mesh, load3(batch->rest_position, i)));
        store3(batch->model_normal, i,
               normalize3(rotate3(uniforms->model_normal_matrix, load3(batch->model_normal, i))));
        store3(batch->position, i,
               transform_point(draw_state->node.view_from_mesh, load3(batch->position, i)));
        store3(batch->normal, i, normalize3(rotate3(draw_state->normal_matrix, load3(batch->normal, i))));
        store3(batch->smooth_normal, i,
               normalize3(rotate3(draw_state->normal_matrix, load3(batch->smooth_normal, i))));
        store3(batch->tangent, i,
               normalize3(transform_direction(draw_state->node.view_from_mesh, load3(batch->tangent, i))));
    }
}

static void apply_patterns(const RootBatch *root_batch) {
    TinctBatch *batch = root_batch->batch;
    const ShaderProgram *program = root_batch->item->program;
    for (int k = 0; k < program->pattern_count; k++) {
        const PatternProgram *pattern = &program->patterns[k];
        load_pattern_inputs(root_batch, pattern->plan);
        load_attributes(root_batch, pattern->plugin, root_batch->item->uniforms->pattern_attributes[k]);
        if (pattern->plan->varying_count > 0)
            pattern->plugin->shade_vertices(pattern->state, batch);
        pattern->plugin->shade_material(pattern->state, batch);
        batch->pattern_outputs |= pattern->plan->pattern_outputs;
    }
    batch->pattern_outputs = 0;
    for (int i = 0; program->default_blend == TINCT_BLEND_MASK && i < batch->count; i += LANES)
        store(batch->color[3], i, vstep(program->alpha_cutoff, load(batch->color[3], i)));
}

void root_inputs_load(TinctBatch *batch, const CurveDraw *draw, uint32_t first_curve, int curve_count) {
    const DrawItem *item = draw->state.item;
    RootBatch root_batch;
    root_batch.batch = batch;
    root_batch.draw = draw;
    root_batch.item = item;
    batch->count = (curve_count + CURVE_GROUP_SIZE - 1) & -CURVE_GROUP_SIZE;
    batch->layer_index = 0;
    batch->node = &draw->state.node;
    gather_roots(&root_batch, first_curve, curve_count);
    load_base_colors(&root_batch);
    apply_patterns(&root_batch);
    load_vertex_inputs(&root_batch, item->program->plan->vertex_inputs | TINCT_IN_NORMAL);
    load_attributes(&root_batch, item->program->plugin, item->attributes);
    load_rotations(&root_batch);
    fill_rows(batch, &batch->root_spacing, 1,
              (float)(item->uniforms->curve_roots->spacing / sqrt(draw->root_fraction)));
}
