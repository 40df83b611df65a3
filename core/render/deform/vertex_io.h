// Transposes between the interleaved vertex arrays of a mesh and SIMD vectors. A record is the floats of one
// vertex.
#pragma once

#include "render/scene_item.h"

#include <string.h>
#include <tinct/lanes.h>

constexpr int MAX_LANE_COUNT = 16;

// Loads the first four floats of each element of `records` from `first_index`. Lanes at or past
// `vertex_count` repeat the last record.
TINCT_INLINE vec4 load_records(const float *records, size_t component_count, int first_index,
                               int vertex_count) {
    static const uint32_t identity_indices[MAX_LANE_COUNT] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                              8, 9, 10, 11, 12, 13, 14, 15};
    if (first_index + TINCT_LANES <= vertex_count)
        return gather4_at(records + (size_t)first_index * component_count, identity_indices,
                          component_count * sizeof(float));
    const vint indices = lane_index() + first_index;
    return gather4(records, select_int(indices < vertex_count, indices, splat_int(vertex_count - 1)),
                   component_count * sizeof(float));
}

// Stores `components` in `records` from `first_index` up to `vertex_count`. `component_count` is at most 4.
TINCT_INLINE void store_records(float *records, size_t component_count, int first_index, int vertex_count,
                                vec4 components) {
    const vec4 quads = tinct_transpose(components.x, components.y, components.z, components.w);
    float lanes[4][TINCT_LANES];
    memcpy(lanes, &quads, sizeof lanes);
    records += (size_t)first_index * component_count;
    if (first_index + TINCT_LANES <= vertex_count) {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < TINCT_LANES; lane++) {
            // The record of `lane + 1` overwrites the excess floats of the record of `lane`.
            const size_t float_count = lane + 1 < TINCT_LANES ? 4 : component_count;
            memcpy(records + lane * component_count, &lanes[lane % 4][lane / 4 * 4],
                   float_count * sizeof(float));
        }
        return;
    }
    for (size_t lane = 0; lane < (size_t)(vertex_count - first_index); lane++)
        memcpy(records + lane * component_count, &lanes[lane % 4][lane / 4 * 4],
               component_count * sizeof(float));
}

// Fills `component_count` rows from `vertex_count` records at `first_vertex`, or with zeros if `records` is
// nullptr.
TINCT_INLINE void load_rows(TinctRow *rows, const float *records, size_t component_count, size_t first_vertex,
                            int vertex_count) {
    if (!records) {
        memset(rows, 0, component_count * sizeof *rows);
        return;
    }
    for (size_t row = 0; row < component_count; row += 4) {
        for (int i = 0; i < vertex_count || i % MAX_LANE_COUNT != 0; i += TINCT_LANES) {
            const vec4 quad = load_records(records + first_vertex * component_count + row, component_count, i,
                                           vertex_count);
            const vfloat columns[] = {quad.x, quad.y, quad.z, quad.w};
#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++)
                if (row + k < component_count)
                    store(rows[row + k], i, columns[k]);
        }
    }
}

// Fills the rows selected by `inputs` with `vertex_count` vertices from index `first_vertex`, in mesh space.
static inline void load_vertices(TinctBatch *batch, const Mesh *mesh, const VertexStreams *streams,
                                 uint32_t inputs, size_t first_vertex, int vertex_count) {
    batch->count = (vertex_count + MAX_LANE_COUNT - 1) / MAX_LANE_COUNT * MAX_LANE_COUNT;
    if (inputs & TINCT_IN_POSITION)
        load_rows(batch->position, streams->positions, 3, first_vertex, vertex_count);
    if (inputs & TINCT_IN_NORMAL)
        load_rows(batch->normal, streams->normals, 3, first_vertex, vertex_count);
    if (inputs & TINCT_IN_SMOOTH_NORMAL)
        load_rows(batch->smooth_normal, streams->smooth_normals, 3, first_vertex, vertex_count);
    if (inputs & TINCT_IN_TANGENT)
        load_rows(batch->tangent, streams->tangents, 4, first_vertex, vertex_count);
    if (inputs & TINCT_IN_REST_POSITION)
        load_rows(batch->rest_position, mesh->positions, 3, first_vertex, vertex_count);
    if (inputs & TINCT_IN_UV0)
        load_rows(batch->uv[0], mesh->uvs[0], 2, first_vertex, vertex_count);
    if (inputs & TINCT_IN_UV1)
        load_rows(batch->uv[1], mesh->uvs[1], 2, first_vertex, vertex_count);
}

// Fills `batch->attribute` from `attributes`, the output of the plugin's `prepare`. `first_vertex` is
// relative to the submesh.
static inline void load_attributes(TinctBatch *batch, const TinctPlugin *plugin, const float *attributes,
                                   size_t first_vertex, int vertex_count) {
    load_rows(batch->attribute, attributes, (size_t)plugin->attribute_count, first_vertex, vertex_count);
}

// Fills `batch->vertex_index`. `first_vertex` is relative to the submesh. Padding elements repeat the last
// index.
static inline void load_vertex_indices(TinctBatch *batch, uint32_t inputs, size_t first_vertex,
                                       int vertex_count) {
    for (int i = 0; inputs & TINCT_IN_VERTEX_INDEX && i < batch->count; i++)
        batch->vertex_index[i] = (int32_t)first_vertex + MIN(i, vertex_count - 1);
}

// One bounding box per SIMD lane.
typedef struct LaneBoxes {
    vec3 min, max;
} LaneBoxes;

TINCT_INLINE LaneBoxes make_empty_lane_boxes(void) {
    return (LaneBoxes){make3(INFINITY, INFINITY, INFINITY), make3(-INFINITY, -INFINITY, -INFINITY)};
}

TINCT_INLINE void lane_boxes_add_point(LaneBoxes *boxes, vec3 point) {
    boxes->min = make3(vmin(point.x, boxes->min.x), vmin(point.y, boxes->min.y), vmin(point.z, boxes->min.z));
    boxes->max = make3(vmax(point.x, boxes->max.x), vmax(point.y, boxes->max.y), vmax(point.z, boxes->max.z));
}

TINCT_INLINE float reduce_max(vfloat values) {
    float max_value = values[0];
    for (int lane = 1; lane < TINCT_LANES; lane++)
        max_value = values[lane] > max_value ? values[lane] : max_value;
    return max_value;
}

TINCT_INLINE Box lane_boxes_reduce(const LaneBoxes *boxes) {
    return (Box){{-reduce_max(-boxes->min.x), -reduce_max(-boxes->min.y), -reduce_max(-boxes->min.z)},
                 {reduce_max(boxes->max.x), reduce_max(boxes->max.y), reduce_max(boxes->max.z)}};
}

// The normalized component of `direction` that is perpendicular to the unit vector `normal`.
TINCT_INLINE vec3 orthonormalize_vector(vec3 direction, vec3 normal) {
    return normalize3(mad3(normal, -dot3(direction, normal), direction));
}

// Returns `fallback` if `direction` is not finite, or is zero, as for points, lines and degenerate faces.
TINCT_INLINE vec3 normalize_direction(vec3 direction, vec3 fallback) {
    const vfloat squared_length = dot3(direction, direction);
    return select3((squared_length > 1e-30F) & (squared_length < INFINITY), normalize3(direction), fallback);
}
