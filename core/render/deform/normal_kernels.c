// Normals and tangents of a deformed surface. Faces are weighted as in N. Max, "Weights for Computing Vertex
// Normals from Facet Normals" (1999), which is exact wherever the vertices are on a sphere.
#include "render/deform/kernels.h"
#include "render/deform/vertex_io.h"

// A crease fades out as the ratio of its angle to its rest angle falls from CREASE_FADE_START to
// CREASE_FADE_END.
constexpr float CREASE_FADE_START = 0.5F;
constexpr float CREASE_FADE_END = 0.2F;

// Authored normals deviate from the geometric normals. The deviation fades out over a displacement of
// DEVIATION_FADE_DISTANCE bounding radii, or a rotation of DEVIATION_FADE_ANGLE radians.
constexpr float DEVIATION_FADE_DISTANCE = 0.05F;
constexpr float DEVIATION_FADE_ANGLE = 0.25F;

constexpr float MIN_DIVISOR = 1e-30F;

constexpr size_t POSITION_BYTE_COUNT = sizeof(float[3]);
constexpr size_t NORMAL_SUM_BYTE_COUNT = sizeof(float[4]);

// The columns of one slice, SLICE_ROW_COUNT entries apart.
typedef struct ColumnRange {
    const uint32_t *current_column, *end_column;
} ColumnRange;

TINCT_INLINE ColumnRange get_slice_columns(const SlicedLists *lists, uint32_t row) {
    const size_t *offsets = &lists->slice_offsets[row / SLICE_ROW_COUNT];
    return (ColumnRange){lists->entries + offsets[0], lists->entries + offsets[1]};
}

TINCT_INLINE vec3 gather_edges(const float *positions, const uint32_t *end_vertices, vec3 start_position,
                               float scale) {
    return scale3(sub3(xyz(gather4_at(positions, end_vertices, POSITION_BYTE_COUNT)), start_position), scale);
}

TINCT_INLINE void accumulate_faces(const NormalAccumulator *accumulator, uint32_t begin_row, int row_count,
                                   bool is_unweighted) {
    const SlicedLists *lists = &accumulator->adjacency->lists[LEVEL_VERTICES];
    const float *positions = accumulator->positions;
    const float scale = accumulator->scale;
    float *rows =
        (is_unweighted ? accumulator->unweighted_sums : accumulator->weighted_sums).levels[LEVEL_VERTICES] +
        4 * ((size_t)begin_row + 1);
    for (int i = 0; i < row_count; i += TINCT_LANES) {
        const vec3 vertex_position = xyz(load_records(positions + 3 * (size_t)begin_row, 3, i, row_count));
        vec3 normal_sum = make3(0.0F, 0.0F, 0.0F);
        for (ColumnRange columns = get_slice_columns(lists, begin_row + (uint32_t)i);
             columns.current_column < columns.end_column;
             columns.current_column += (size_t)2 * SLICE_ROW_COUNT) {
            const vec3 first_edge =
                gather_edges(positions, columns.current_column + i % SLICE_ROW_COUNT, vertex_position, scale);
            const vec3 second_edge =
                gather_edges(positions, columns.current_column + SLICE_ROW_COUNT + i % SLICE_ROW_COUNT,
                             vertex_position, scale);
            const vec3 face_normal = cross3(first_edge, second_edge);
            normal_sum = is_unweighted
                             ? add3(normal_sum, normalize3(face_normal))
                             : mad3(face_normal,
                                    1.0F / vmax(dot3(first_edge, first_edge) * dot3(second_edge, second_edge),
                                                MIN_DIVISOR),
                                    normal_sum);
        }
        store_records(rows, 4, i, row_count, make4(normal_sum, 0.0F));
    }
}

static void accumulate_members(const SlicedLists *lists, const NormalSums *sums, AccumulationLevel level,
                               uint32_t begin_row, int row_count) {
    for (int i = 0; i < row_count; i += TINCT_LANES) {
        vec3 normal_sum = make3(0.0F, 0.0F, 0.0F);
        vec3 unit_normal_sum = normal_sum;
        vfloat member_count = vzero();
        for (ColumnRange columns = get_slice_columns(lists, begin_row + (uint32_t)i);
             columns.current_column < columns.end_column; columns.current_column += SLICE_ROW_COUNT) {
            const vec3 member_normal =
                xyz(gather4_at(sums->levels[level - 1], columns.current_column + i % SLICE_ROW_COUNT,
                               NORMAL_SUM_BYTE_COUNT));
            const vec3 unit_member_normal = normalize3(member_normal);
            normal_sum = add3(normal_sum, member_normal);
            unit_normal_sum = add3(unit_normal_sum, unit_member_normal);
            member_count += dot3(unit_member_normal, unit_member_normal);
        }
        const vfloat variance = vmax(1.0F - length3(unit_normal_sum) / vmax(member_count, MIN_DIVISOR), 0.0F);
        store_records(sums->levels[level] + 4 * ((size_t)begin_row + 1), 4, i, row_count,
                      make4(normal_sum, variance));
    }
}

void TINCT_ISA_NAME(accumulate_rows)(const NormalAccumulator *accumulator, AccumulationLevel level,
                                     uint32_t begin_row, uint32_t end_row) {
    const SlicedLists *lists = &accumulator->adjacency->lists[level];
    const int row_count = (int)(end_row - begin_row);
    if (accumulator->weighted_sums.levels[level] && level == LEVEL_VERTICES)
        accumulate_faces(accumulator, begin_row, row_count, false);
    else if (accumulator->weighted_sums.levels[level])
        accumulate_members(lists, &accumulator->weighted_sums, level, begin_row, row_count);
    if (accumulator->unweighted_sums.levels[level] && level == LEVEL_VERTICES)
        accumulate_faces(accumulator, begin_row, row_count, true);
    else if (accumulator->unweighted_sums.levels[level])
        accumulate_members(lists, &accumulator->unweighted_sums, level, begin_row, row_count);
}

// Consecutive vertices of a span, one per SIMD lane.
typedef struct VertexPacket {
    const Deformation *deformation;
    const Mesh *mesh;
    const Adjacency *adjacency;
    size_t first_vertex;
    int vertex_count; // from `first_vertex` to the end of the span
    vec3 position, rest_position, rest_normal;
} VertexPacket;

TINCT_INLINE vec4 load_packet_attribute(const VertexPacket *packet, const float *records,
                                        size_t component_count) {
    return load_records(records + packet->first_vertex * component_count, component_count, 0,
                        packet->vertex_count);
}

TINCT_INLINE void store_packet_attribute(const VertexPacket *packet, float *records, size_t component_count,
                                         vec4 components) {
    store_records(records + packet->first_vertex * component_count, component_count, 0, packet->vertex_count,
                  components);
}

TINCT_INLINE vec4 gather_wedge_sums(const VertexPacket *packet, const NormalSums *sums) {
    return gather4_at(sums->levels[LEVEL_WEDGES], packet->adjacency->wedge_of_vertex + packet->first_vertex,
                      NORMAL_SUM_BYTE_COUNT);
}

TINCT_INLINE vec4 gather_position_sums(const VertexPacket *packet, const NormalSums *sums) {
    return gather4_at(sums->levels[LEVEL_POSITIONS],
                      packet->adjacency->position_of_vertex + packet->first_vertex, NORMAL_SUM_BYTE_COUNT);
}

TINCT_INLINE vec3 fade_creases(const VertexPacket *packet, vec3 wedge_normal) {
    const vec4 position_sum = gather_position_sums(packet, &packet->deformation->accumulator.weighted_sums);
    const vec4 rest_position_sum = gather_position_sums(packet, &packet->adjacency->rest_sums);
    // The variance is proportional to the square of the angle.
    const vfloat angle_ratio = vsqrt(position_sum.w / vmax(rest_position_sum.w, 1e-5F));
    const vfloat crease_weight = vsmoothstep(CREASE_FADE_END, CREASE_FADE_START, angle_ratio);
    return normalize3(
        mix3(normalize_direction(xyz(position_sum), wedge_normal), wedge_normal, crease_weight));
}

TINCT_INLINE vec3 restore_authored_deviation(const VertexPacket *packet, vec3 normal) {
    const vec3 displacement = scale3(sub3(packet->position, packet->rest_position),
                                     packet->deformation->accumulator.scale / DEVIATION_FADE_DISTANCE);
    const vfloat distance_weight = 1.0F - dot3(displacement, displacement);
    if (!any(distance_weight > 0.0F))
        return normal;
    const vec3 geometric_rest_normal = normalize_direction(
        xyz(gather_wedge_sums(packet, &packet->adjacency->rest_sums)), packet->rest_normal);
    const vec3 rotation = scale3(sub3(normal, geometric_rest_normal), 1 / DEVIATION_FADE_ANGLE);
    const vfloat deviation_weight = vmax(distance_weight - dot3(rotation, rotation), 0.0F);
    return normalize_direction(
        mad3(sub3(packet->rest_normal, geometric_rest_normal), deviation_weight, normal), normal);
}

TINCT_INLINE vec3 compute_deformed_normal(const VertexPacket *packet) {
    vec3 normal = normalize_direction(
        xyz(gather_wedge_sums(packet, &packet->deformation->accumulator.weighted_sums)), packet->rest_normal);
    if (packet->adjacency->lists[LEVEL_POSITIONS].slice_offsets)
        normal = fade_creases(packet, normal);
    return restore_authored_deviation(packet, normal);
}

// Sets `corners` to the two opposite corners of the first triangle of each vertex of `packet`, or to the
// vertex itself if it has no triangle.
static void get_first_triangle_corners(const VertexPacket *packet, uint32_t corners[2][TINCT_LANES]) {
    for (int lane = 0; lane < TINCT_LANES; lane++) {
        const uint32_t vertex =
            (uint32_t)packet->first_vertex + (uint32_t)MIN(lane, packet->vertex_count - 1);
        const ColumnRange columns = get_slice_columns(&packet->adjacency->lists[LEVEL_VERTICES], vertex);
        for (size_t k = 0; k < 2; k++)
            corners[k][lane] = columns.current_column < columns.end_column
                                   ? columns.current_column[k * SLICE_ROW_COUNT + vertex % SLICE_ROW_COUNT]
                                   : vertex;
    }
}

// The rest tangent is a linear combination of two edges and the normal. The deformed tangent is the same
// combination of the deformed edges.
TINCT_INLINE vec4 compute_deformed_tangent(const VertexPacket *packet, vec3 normal) {
    uint32_t corners[2][TINCT_LANES];
    get_first_triangle_corners(packet, corners);
    const float scale = packet->deformation->accumulator.scale;
    const vec4 rest_tangent = load_packet_attribute(packet, packet->mesh->tangents, 4);
    const vec3 first_rest_edge =
        gather_edges(packet->mesh->positions, corners[0], packet->rest_position, scale);
    const vec3 second_rest_edge =
        gather_edges(packet->mesh->positions, corners[1], packet->rest_position, scale);
    const vec3 first_edge = gather_edges(packet->deformation->positions, corners[0], packet->position, scale);
    const vec3 second_edge =
        gather_edges(packet->deformation->positions, corners[1], packet->position, scale);
    const vec3 bitangent = cross3(packet->rest_normal, xyz(rest_tangent));
    const vec3 tangent = sub3(scale3(first_edge, dot3(second_rest_edge, bitangent)),
                              scale3(second_edge, dot3(first_rest_edge, bitangent)));
    const vfloat doubled_area = dot3(cross3(first_rest_edge, second_rest_edge), packet->rest_normal);
    return make4(orthonormalize_vector(
                     normalize_direction(scale3(tangent, 1.0F / doubled_area), xyz(rest_tangent)), normal),
                 rest_tangent.w);
}

void TINCT_ISA_NAME(derive_tangent_frames)(const VertexSpan *span) {
    const Deformation *deformation = span->deformation;
    const bool has_deformers = get_item_chain(span->item)->deformer_count > 0;
    VertexPacket packet = {deformation, span->item->mesh, deformation->accumulator.adjacency,
                           .first_vertex = span->first_vertex};
    for (packet.vertex_count = (int)span->vertex_count; packet.vertex_count > 0;
         packet.vertex_count -= TINCT_LANES, packet.first_vertex += TINCT_LANES) {
        packet.position = xyz(load_packet_attribute(&packet, deformation->positions, 3));
        packet.rest_position = xyz(load_packet_attribute(&packet, packet.mesh->positions, 3));
        packet.rest_normal = xyz(load_packet_attribute(&packet, packet.mesh->normals, 3));
        const vec3 normal = has_deformers ? compute_deformed_normal(&packet)
                                          : xyz(load_packet_attribute(&packet, deformation->normals, 3));
        if (has_deformers)
            store_packet_attribute(&packet, deformation->normals, 3, make4(normal, 0.0F));
        if (deformation->smooth_normals) {
            const vec3 normal_sum =
                xyz(gather_position_sums(&packet, &deformation->accumulator.unweighted_sums));
            const vec3 rest_smooth_normal =
                xyz(load_packet_attribute(&packet, packet.mesh->smooth_normals, 3));
            store_packet_attribute(&packet, deformation->smooth_normals, 3,
                                   make4(normalize_direction(normal_sum, rest_smooth_normal), 0.0F));
        }
        if (deformation->tangents && (has_deformers || deformation->node->morph_weights))
            store_packet_attribute(&packet, deformation->tangents, 4,
                                   compute_deformed_tangent(&packet, normal));
    }
}
