#include "raster/attribute_setup.h"

#include "raster/corner_values.h"
#include "raster/face_colors.h"
#include "raster/merge_criteria.h"
#include "raster/patterns.h"

#include <string.h>

// Plane equations over the tile (x gradient, y gradient, value at the origin): of 1 / w, and of the
// barycentric coordinates of corners 1 and 2 divided by w.
typedef struct BarycentricPlanes {
    vec3 inverse_w, weight1, weight2;
} BarycentricPlanes;

// ---- Vertex and face shading ----

// Points and lines have no facing, and often no normals.
static void orient_normals_toward_eye(const DrawItem *item, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 normal = load3(batch->normal, i);
        const vec3 oriented_normal = scale3(normal, vselect(normal.z < 0.0F, -1.0F, 1.0F));
        store3(batch->normal, i, item->submesh->has_normals ? oriented_normal : make3(0.0F, 0.0F, 1.0F));
    }
}

static void encode_vertex_colors(TinctBatch *batch) {
    for (int channel = 0; channel < 3; channel++) {
        TINCT_FOR_LANES(i, batch) {
            store(batch->color[channel], i, vsrgb_encode(load(batch->color[channel], i)));
        }
    }
}

// `facing` is 1 for front faces and -1 for back faces.
static void transform_to_view_space(TileState *tile, uint32_t inputs, float facing) {
    const DrawState *draw = tile->projected_meshlet.draw;
    TinctBatch *batch = &tile->vertex_batch;
    TINCT_FOR_LANES(i, batch) {
        store(batch->facing, i, splat(facing));
        if (inputs & TINCT_IN_POSITION)
            store3(batch->position, i,
                   transform_point(draw->node.view_from_mesh, tile->projected_meshlet.positions[i / LANES]));
        if (inputs & TINCT_IN_NORMAL)
            store3(batch->normal, i,
                   scale3(normalize3(rotate3(draw->normal_matrix, load3(batch->normal, i))), facing));
        if (inputs & TINCT_IN_SMOOTH_NORMAL)
            store3(batch->smooth_normal, i,
                   normalize3(rotate3(draw->normal_matrix, load3(batch->smooth_normal, i))));
        if (inputs & TINCT_IN_TANGENT) {
            // Back faces negate the whole tangent frame, which inverts the relief of a normal map.
            const vec4 tangent = load4(batch->tangent, i);
            const vec3 direction = normalize3(transform_direction(draw->node.view_from_mesh, xyz(tangent)));
            store4(batch->tangent, i,
                   make4(scale3(direction, facing), tangent.w * (draw->is_mirrored ? -facing : facing)));
        }
    }
    if ((inputs & TINCT_IN_NORMAL) && !has_triangles(draw->item))
        orient_normals_toward_eye(draw->item, batch);
    if ((inputs & TINCT_IN_COLOR) && !batch->frame->linear)
        encode_vertex_colors(batch);
}

TINCT_INLINE vec4 load_four_rows(TinctBatch *batch, const RowOffset row_offsets[4], int index) {
    return (vec4){
        load(get_batch_row(batch, row_offsets[0]), index), load(get_batch_row(batch, row_offsets[1]), index),
        load(get_batch_row(batch, row_offsets[2]), index), load(get_batch_row(batch, row_offsets[3]), index)};
}

// Fills `tile->vertex_outputs`.
static void run_vertex_shader(TileState *tile, const PipelineState *pipeline, float facing) {
    TinctBatch *batch = &tile->vertex_batch;
    project_load_vertex_inputs(&tile->projected_meshlet, batch, pipeline->vertex_inputs);
    transform_to_view_space(tile, pipeline->vertex_inputs, facing);
    if (pipeline->has_pattern_varyings)
        patterns_shade_vertices(tile, pipeline);
    if (pipeline->has_vertex_shader)
        pipeline->program->plugin->shade_vertices(pipeline->program->state, batch);
    TINCT_FOR_LANES(i, batch) {
        store(get_batch_row(batch, SCRATCH_ROW), i, splat(1.0F));
    }
    for (int plane = 0; plane < pipeline->plane_count; plane += 4) {
        TINCT_FOR_LANES(i, batch) {
            store_table_vertices(&tile->vertex_outputs[plane / 4], i,
                                 load_four_rows(batch, pipeline->plane_rows + plane, i));
        }
    }
}

// Returns the barycentric coordinates of corners 1 and 2 at the face center: the centroid, or for both
// triangles of a quadrilateral the midpoint of their diagonal.
TINCT_INLINE vec2 compute_face_center_weights(const uint32_t *triangles) {
    const vint diagonal_bits = load_unaligned(triangles) >> DIAGONALS_SHIFT;
    const vfloat weight =
        vselect((diagonal_bits == 1) | (diagonal_bits == 2) | (diagonal_bits == 4), 0.5F, 1.0F / 3);
    return make2(vselect(diagonal_bits == 4, 0.0F, weight), vselect(diagonal_bits == 1, 0.0F, weight));
}

// Stores the view-space centers and normals of LANES `triangles` at `index` of `batch`.
TINCT_INLINE void store_face_inputs(const DrawState *draw, const VertexTable *positions,
                                    const uint32_t *triangles, float facing, TinctBatch *batch, int index) {
    // Edges are measured in bounding radii, so that their cross product neither overflows nor underflows.
    const float edge_scale = 1 / draw->node.mesh->radius;
    vec4 corners[3];
    gather_triangle_corners(positions, triangles, corners);
    const vec3 origin = xyz(corners[0]);
    const vec3 edge1 = sub3(xyz(corners[1]), origin);
    const vec3 edge2 = sub3(xyz(corners[2]), origin);
    const vec3 normal =
        rotate3(draw->normal_matrix, cross3(scale3(edge1, edge_scale), scale3(edge2, edge_scale)));
    const vec2 weights = compute_face_center_weights(triangles);
    store3(
        batch->position, index,
        transform_point(draw->node.view_from_mesh, mad3(edge1, weights.x, mad3(edge2, weights.y, origin))));
    store3(batch->normal, index,
           select3(dot3(normal, normal) > 0.0F, scale3(normalize3(normal), facing), make3(0.0F, 0.0F, 1.0F)));
    store(batch->facing, index, splat(facing));
}

// Reuses `tile->vertex_batch` as a batch of `faces`.
static void run_face_shader(TileState *tile, const PipelineState *pipeline, const VisibleTriangles *faces,
                            float facing) {
    TinctBatch *batch = &tile->vertex_batch;
    VertexTable positions;
    for (int i = 0; i < tile->projected_meshlet.padded_vertex_count; i += LANES)
        store_table_vertices(&positions, i, make4(tile->projected_meshlet.positions[i / LANES], 0.0F));
    gather_corner_values(tile, pipeline->program->plan->corner_value_count, faces);
    TINCT_FOR_LANES(i, batch) {
        store_face_inputs(tile->projected_meshlet.draw, &positions, faces->triangles + i, facing, batch, i);
    }
    pipeline->program->plugin->shade_faces(pipeline->program->state, batch);
}

// ---- Plane equations ----

// `corners` are the snapped screen positions, so that attributes are never extrapolated at a covered sample.
TINCT_INLINE BarycentricPlanes compute_barycentric_planes(const TileState *tile, const vec4 corners[3]) {
    vec2 points[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        points[k] = make2(to_float((vint)corners[k].x), to_float((vint)corners[k].y));
    const vfloat gradient_scale = (float)SUBPIXELS / compute_doubled_area(corners);
    const vec2 origin = make2(((float)get_tile_origin_x(tile) - points[0].x) / (float)SUBPIXELS,
                              ((float)get_tile_origin_y(tile) - points[0].y) / (float)SUBPIXELS);
    vec3 weight1 = make3((points[2].y - points[0].y) * gradient_scale,
                         (points[0].x - points[2].x) * gradient_scale, 0.0F);
    vec3 weight2 = make3((points[0].y - points[1].y) * gradient_scale,
                         (points[1].x - points[0].x) * gradient_scale, 0.0F);
    weight1.z = vmad(weight1.x, origin.x, weight1.y * origin.y);
    weight2.z = vmad(weight2.x, origin.x, weight2.y * origin.y);
    const vec3 inverse_w = mad3(weight1, corners[1].w - corners[0].w,
                                mad3(weight2, corners[2].w - corners[0].w, make3(0.0F, 0.0F, corners[0].w)));
    return (BarycentricPlanes){inverse_w, scale3(weight1, corners[1].w), scale3(weight2, corners[2].w)};
}

static void set_plane_lane(vec3 *plane, int lane, Vector coefficients) {
    plane->x[lane] = (float)coefficients.x;
    plane->y[lane] = (float)coefficients.y;
    plane->z[lane] = (float)coefficients.z;
}

// Returns `planes` with `clipped_lanes` recomputed from clip-space positions.
static BarycentricPlanes replace_clipped_planes(const TileState *tile, BarycentricPlanes planes,
                                                const uint32_t *triangles, unsigned clipped_lanes) {
    for (; clipped_lanes; clipped_lanes &= clipped_lanes - 1) {
        const int lane = find_first_lane(clipped_lanes);
        ClipVertex corners[3];
        Vector weights[3];
        project_get_clip_triangle(&tile->projected_meshlet, triangles[lane], corners);
        clip_compute_barycentric_planes(corners, (double)get_tile_origin_x(tile) / SUBPIXELS,
                                        (double)get_tile_origin_y(tile) / SUBPIXELS, weights);
        set_plane_lane(&planes.inverse_w, lane, vector_add(weights[0], vector_add(weights[1], weights[2])));
        set_plane_lane(&planes.weight1, lane, weights[1]);
        set_plane_lane(&planes.weight2, lane, weights[2]);
    }
    return planes;
}

// Computes one coefficient of the planes of the four attributes in `corners`. `inverse_w`, `weight1` and
// `weight2` are the same coefficient of the barycentric planes.
TINCT_INLINE vec4 compute_plane_coefficient(const vec4 corners[3], vfloat inverse_w, vfloat weight1,
                                            vfloat weight2) {
    return mad4(sub4(corners[1], corners[0]), weight1,
                mad4(sub4(corners[2], corners[0]), weight2, scale4(corners[0], inverse_w)));
}

// Writes the attribute planes of `triangles` to the records `record_ids`, and filters `candidates`.
TINCT_INLINE void write_attribute_planes(const TileState *tile, const PipelineState *pipeline,
                                         const BarycentricPlanes *planes, const uint32_t *triangles,
                                         const uint32_t *record_ids, MergeCandidates *candidates) {
    TinctQuad *quads = tile->records.items + 1;
    for (int plane = 0; plane < pipeline->plane_count; plane += 4, quads += PLANE_QUAD_COUNT) {
        vec4 corners[3];
        gather_triangle_corners(&tile->vertex_outputs[plane / 4], triangles, corners);
        scatter4(
            quads, record_ids,
            compute_plane_coefficient(corners, planes->inverse_w.x, planes->weight1.x, planes->weight2.x));
        scatter4(
            quads + 1, record_ids,
            compute_plane_coefficient(corners, planes->inverse_w.y, planes->weight1.y, planes->weight2.y));
        scatter4(
            quads + 2, record_ids,
            compute_plane_coefficient(corners, planes->inverse_w.z, planes->weight1.z, planes->weight2.z));
        if (candidates->lanes)
            filter_merge_candidates(candidates, pipeline, plane, corners);
    }
}

static void write_barycentric_planes(TinctQuad *quads, const vec3 weights[3], const uint32_t *triangles,
                                     const uint32_t *record_ids) {
    for (int corner = 0; corner < 3; corner++) {
        // The weight of a corner is zero along the edge that starts at the next corner.
        const vint is_diagonal = (load_unaligned(triangles) >> (DIAGONALS_SHIFT + (corner + 1) % 3) & 1) != 0;
        scatter4(quads + corner, record_ids,
                 make4(weights[corner], vselect(is_diagonal, MAX_EDGE_DISTANCE, 0.0F)));
    }
}

static void write_depth_plane(const TileState *tile, TinctQuad *quad, const BarycentricPlanes *planes,
                              const vec4 corners[3], const uint32_t *record_ids) {
    const vec3 orthographic_plane =
        mad3(planes->weight1, corners[1].z - corners[0].z,
             mad3(planes->weight2, corners[2].z - corners[0].z, scale3(planes->inverse_w, corners[0].z)));
    scatter4(quad, record_ids,
             make4(tile->context->view.orthographic ? orthographic_plane : planes->inverse_w, 0.0F));
}

// Writes the planes of `triangles` to the records `record_ids`. Returns the lanes whose samples may be merged
// with those of adjacent triangles.
TINCT_INLINE unsigned write_planes(TileState *tile, const PipelineState *pipeline, const uint32_t *triangles,
                                   const uint32_t *record_ids, bool can_merge_samples) {
    vec4 corners[3];
    gather_triangle_corners(&tile->projected_meshlet.screen_positions, triangles, corners);
    BarycentricPlanes planes = compute_barycentric_planes(tile, corners);
    const unsigned clipped_lanes = find_clipped_lanes(&tile->projected_meshlet, corners);
    if (clipped_lanes)
        planes = replace_clipped_planes(tile, planes, triangles, clipped_lanes);
    const vec3 weight0 = sub3(planes.inverse_w, add3(planes.weight1, planes.weight2));
    if (has_barycentric_planes(pipeline)) {
        TinctQuad *quads = tile->records.items + pipeline->first_barycentric_quad;
        write_barycentric_planes(quads, (const vec3[]){weight0, planes.weight1, planes.weight2}, triangles,
                                 record_ids);
        write_depth_plane(tile, quads + 3, &planes, corners, record_ids);
    }
    MergeCandidates candidates = {};
    if (can_merge_samples)
        candidates = find_merge_candidates((const vec3[]){weight0, planes.weight1, planes.weight2}, corners,
                                           ALL_LANES & ~clipped_lanes);
    write_attribute_planes(tile, pipeline, &planes, triangles, record_ids, &candidates);
    return candidates.lanes;
}

TINCT_INLINE void write_flat_values(TileState *tile, const PipelineState *pipeline, uint32_t constants_id,
                                    const uint32_t *record_ids, int index) {
    TinctBatch *batch = &tile->vertex_batch;
    const vfloat constants_ids = (vfloat)splat_int((int32_t)constants_id);
    const int first_input = get_first_flat_input(pipeline);
    char *records = (char *)tile->records.items;
    if (first_input > 0) {
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            *(TinctQuad *)(records + record_ids[lane]) = extract_quad(constants_ids, 0);
    }
    store(get_batch_row(batch, SCRATCH_ROW), index, constants_ids);
    for (int value_index = first_input; value_index < pipeline->flat_value_count; value_index += 4)
        scatter4(tile->records.items + get_flat_value_quad(pipeline, value_index), record_ids,
                 load_four_rows(batch, pipeline->flat_rows + value_index, index));
}

// Pads the last vector of `faces` with copies of the last triangle, whose record is then written more than
// once.
static void pad_visible_triangles(VisibleTriangles *faces) {
    const vint last_triangle = splat_int((int32_t)faces->triangles[faces->count - 1]);
    const vint last_record_id = splat_int((int32_t)faces->record_ids[faces->count - 1]);
    memcpy(faces->triangles + faces->count, &last_triangle, sizeof last_triangle);
    memcpy(faces->record_ids + faces->count, &last_record_id, sizeof last_record_id);
}

// Runs the shaders of `pipeline`, and stores the flat values of `faces` in the vertex batch.
static void shade_vertices_and_faces(TileState *tile, const PipelineState *pipeline,
                                     const VisibleTriangles *faces, float facing) {
    TinctBatch *batch = &tile->vertex_batch;
    if (pipeline->plane_count > 0)
        run_vertex_shader(tile, pipeline, facing);
    else
        project_load_vertex_inputs(&tile->projected_meshlet, batch, 0);
    tile->projected_meshlet.loaded_inputs = 0;
    batch->count = (faces->count + LANES - 1) & -LANES;
    if (pipeline->has_face_shader)
        run_face_shader(tile, pipeline, faces, facing);
    if (pipeline->fragment_inputs & (TINCT_IN_FACING | TINCT_IN_LAYER)) {
        TINCT_FOR_LANES(i, batch) {
            store(batch->facing, i, splat(facing));
            store(batch->layer, i, splat((float)tile->projected_meshlet.layer_index));
        }
    }
    if (pipeline->is_shaded_per_face)
        face_colors_shade_faces(tile, pipeline);
}

static void write_triangle_records(TileState *tile, const PipelineState *pipeline, uint32_t constants_id,
                                   VisibleTriangles *faces, float facing) {
    pad_visible_triangles(faces);
    shade_vertices_and_faces(tile, pipeline, faces, facing);
    const bool can_merge_samples = pipeline->can_merge_samples && tile->projected_meshlet.layer_index == 0 &&
                                   has_triangles(tile->projected_meshlet.draw->item);
    TriangleSet mergeable_triangles = 0;
    for (int i = 0; i < faces->count; i += LANES) {
        write_flat_values(tile, pipeline, constants_id, faces->record_ids + i, i);
        if (pipeline->first_flat_quad > 1)
            mergeable_triangles |= (TriangleSet)(write_planes(tile, pipeline, faces->triangles + i,
                                                              faces->record_ids + i, can_merge_samples) &
                                                 make_prefix_bits(faces->count - i))
                                   << i;
    }
    // If fewer than half of `faces` are mergeable, linking would merge few pixels.
    if (2 * __builtin_popcountg(mergeable_triangles) >= faces->count)
        adjacency_link_triangles(tile, faces, mergeable_triangles, facing < 0);
}

void attribute_setup_write_records(TileState *tile, const PipelineState *pipeline, uint32_t constants_id) {
    tile->records.items[0] = (TinctQuad){};
    if (tile->front_faces.count > 0)
        write_triangle_records(tile, pipeline, constants_id, &tile->front_faces, 1);
    if (tile->back_faces.count > 0)
        write_triangle_records(tile, pipeline, constants_id, &tile->back_faces, -1);
}
