#include "geometry/one_ring.h"

#include "geometry/parallel.h"

constexpr size_t ELEMENTS_PER_TASK = 1 << 14;
constexpr size_t MAX_INSERTION_SORT_COUNT = 32;
constexpr size_t PREFETCH_DISTANCE = 24; // in corners
constexpr int PREFETCHED_LIST_LENGTH = 7;

// ---- Corner lists ----

typedef struct CornerListBuilder {
    CornerLists lists;
    const uint32_t *indices;
    size_t corner_count;
} CornerListBuilder;

static inline uint32_t get_position_index(const uint32_t *weld_indices, uint32_t vertex_index) {
    return weld_indices ? weld_indices[vertex_index] : vertex_index;
}

static void clear_lists(void *first_corners, size_t begin, size_t end, int) {
    memset((uint32_t *)first_corners + begin, UINT8_MAX, (end - begin) * sizeof(uint32_t));
}

// Corners are prepended in descending order, so that the lists are nearly ascending.
static void insert_corners(void *context, size_t begin, size_t end, int) {
    const CornerListBuilder builder = *(const CornerListBuilder *)context;
    atomic_uint *first_corners = (atomic_uint *)builder.lists.first_corners;
    for (size_t corner_index = builder.corner_count - begin; corner_index-- > builder.corner_count - end;) {
        if (corner_index >= PREFETCH_DISTANCE)
            prefetch_for_write(&first_corners[get_position_index(
                builder.lists.weld_indices, builder.indices[corner_index - PREFETCH_DISTANCE])]);
        const uint32_t position_index =
            get_position_index(builder.lists.weld_indices, builder.indices[corner_index]);
        builder.lists.next_corners[corner_index] = atomic_exchange_explicit(
            &first_corners[position_index], (uint32_t)corner_index, memory_order_relaxed);
    }
}

bool corner_lists_build(CornerLists *lists, const Mesh *mesh, ThreadPool *pool) {
    const size_t corner_count = 3 * (size_t)mesh_get_triangle_count(mesh);
    if (!lists->first_corners)
        lists->first_corners = allocate_aligned(mesh->vertex_count, sizeof(uint32_t));
    if (lists->first_corners && !lists->next_corners)
        lists->next_corners = allocate_aligned(corner_count, sizeof(uint32_t));
    if (!lists->next_corners)
        return false;
    thread_pool_run(pool, mesh->vertex_count, 4 * ELEMENTS_PER_TASK, clear_lists, lists->first_corners);
    thread_pool_run(pool, corner_count, ELEMENTS_PER_TASK, insert_corners,
                    &(CornerListBuilder){*lists, mesh->indices, corner_count});
    return true;
}

void corner_lists_release(CornerLists *lists) {
    free(lists->weld_indices);
    free(lists->first_corners);
    free(lists->next_corners);
    *lists = (CornerLists){};
}

// ---- Normals ----

// Approximates atan2(y, x) for y > 0 to 0.002 radians.
static inline Float4 approximate_atan2(Float4 y, Float4 x) {
    constexpr float quarter_pi = (float)(M_PI / 4);
    const Float4 ratio = (float4_clear_sign(x) - y) / (float4_clear_sign(x) + y);
    const Float4 magnitude = float4_clear_sign(ratio);
    const Float4 angle_from_y_axis =
        quarter_pi + ratio * (quarter_pi + (1 - magnitude) * (0.2447F + 0.0663F * magnitude));
    return 2 * quarter_pi - (Float4)((Int4)angle_from_y_axis ^ ((Int4)x & INT32_MIN));
}

// Replaces `outgoing_edges` with the cross products' x, y and z, and the edges' dot products.
static inline void compute_edge_products(Float4 outgoing_edges[4], const Float4 incoming_edges[4],
                                         float edge_scale) {
    const Vector4 outgoing_vectors = vector4_load_scaled(outgoing_edges, edge_scale);
    const Vector4 incoming_vectors = vector4_load_scaled(incoming_edges, edge_scale);
    const Vector4 cross_product = vector4_compute_cross(outgoing_vectors, incoming_vectors);
    outgoing_edges[0] = cross_product.x;
    outgoing_edges[1] = cross_product.y;
    outgoing_edges[2] = cross_product.z;
    outgoing_edges[3] = vector4_compute_dot(outgoing_vectors, incoming_vectors);
}

// Replaces `products` with the face normals. Angle weighting makes a vertex normal independent of the
// triangulation, and area weighting preserves a large flat face next to a fillet.
static inline void convert_products_to_normals(Float4 products[4], Float4 areas, Float4 weighted_normals[4]) {
    const Vector4 cross_product = {products[0], products[1], products[2]};
    const Float4 angles = float4_select_max(approximate_atan2(areas, products[3]), (Float4){} + 1e-6F);
    const Vector4 normals = vector4_divide_by_lengths(cross_product, areas);
    const Float4 degenerate_lanes = float4_select_lanes(areas > 0, (Float4){}, (Float4){1, 1, 1, 1});
    float4_transpose_matrix(normals.x, normals.y, normals.z, degenerate_lanes, products);
    float4_transpose_matrix(cross_product.x * angles, cross_product.y * angles, cross_product.z * angles,
                            areas, weighted_normals);
}

// Replaces `outgoing_edges` with the face normals, and the reversed `incoming_edges` with the weighted
// normals. Both arrays are padded to a multiple of four corners. A single loop would run at the latency of
// its dependency chain.
static void convert_edges_to_normals(Float4 *outgoing_edges, Float4 *incoming_edges, size_t corner_count,
                                     float edge_scale) {
    for (size_t i = 0; i < corner_count; i += 4)
        compute_edge_products(outgoing_edges + i, incoming_edges + i, edge_scale);
    for (size_t i = 0; i < corner_count; i += 4)
        incoming_edges[i] = vector4_compute_lengths(
            (Vector4){outgoing_edges[i], outgoing_edges[i + 1], outgoing_edges[i + 2]});
    for (size_t i = 0; i < corner_count; i += 4)
        convert_products_to_normals(outgoing_edges + i, incoming_edges[i], incoming_edges + i);
}

// The vertices of a corner's triangle, starting with the corner's vertex.
typedef struct CornerVertices {
    uint32_t vertex, next_vertex, previous_vertex;
} CornerVertices;

static inline CornerVertices get_corner_vertices(const uint32_t *indices, uint32_t corner_index) {
    static constexpr int8_t neighbor_offsets[3][2] = {{1, 2}, {1, -1}, {-2, -1}};
    const int8_t *offsets = neighbor_offsets[corner_index % 3];
    const uint32_t *corner_vertex = indices + corner_index;
    return (CornerVertices){*corner_vertex, corner_vertex[offsets[0]], corner_vertex[offsets[1]]};
}

static inline void load_corner_edges(const float *positions, CornerVertices vertices, Float4 *outgoing_edge,
                                     Float4 *incoming_edge) {
    const Float4 origin = float4_load_triple(positions, vertices.vertex);
    *outgoing_edge = float4_load_triple(positions, vertices.next_vertex) - origin;
    *incoming_edge = float4_load_triple(positions, vertices.previous_vertex) - origin;
}

Float4 corner_lists_sum_normals(const CornerLists *lists, const Mesh *mesh, size_t position_index) {
    const float edge_scale = compute_edge_scale(mesh->radius);
    Float4 normal_sum = {};
    for (uint32_t corner_index = lists->first_corners[position_index]; corner_index != NO_INDEX;) {
        constexpr size_t group_size = 8;
        Float4 face_normals[group_size] = {};
        Float4 weighted_normals[group_size] = {};
        size_t corner_count = 0;
        for (; corner_count < group_size && corner_index != NO_INDEX;
             corner_count++, corner_index = lists->next_corners[corner_index])
            load_corner_edges(mesh->positions, get_corner_vertices(mesh->indices, corner_index),
                              &face_normals[corner_count], &weighted_normals[corner_count]);
        convert_edges_to_normals(face_normals, weighted_normals, corner_count, edge_scale);
        for (size_t i = 0; i < corner_count; i++)
            normal_sum += weighted_normals[i];
    }
    return normal_sum;
}

// ---- Batches ----

static int compare_corner_indices(const void *left_corner, const void *right_corner) {
    return *(const uint32_t *)left_corner < *(const uint32_t *)right_corner ? -1 : 1;
}

static void sort_corners(uint32_t *corners, size_t corner_count) {
    if (corner_count > MAX_INSERTION_SORT_COUNT) {
        qsort(corners, corner_count, sizeof *corners, compare_corner_indices);
        return;
    }
    for (size_t i = 1; i < corner_count; i++) {
        const uint32_t corner_index = corners[i];
        size_t slot_index = i;
        for (; slot_index > 0 && corners[slot_index - 1] > corner_index; slot_index--)
            corners[slot_index] = corners[slot_index - 1];
        corners[slot_index] = corner_index;
    }
}

static inline bool append_ring(RingBatch *batch, const CornerLists *lists, uint32_t position_index) {
    const size_t first_slot = batch->corners.count;
    size_t end_slot = first_slot;
    bool is_sorted = true;
    for (uint32_t corner_index = lists->first_corners[position_index]; corner_index != NO_INDEX;) {
        if (!array_reserve(&batch->corners, end_slot + 1))
            return false;
        batch->corners.items[end_slot++] = corner_index;
        is_sorted &= lists->next_corners[corner_index] > corner_index;
        corner_index = lists->next_corners[corner_index];
    }
    if (!is_sorted)
        sort_corners(batch->corners.items + first_slot, end_slot - first_slot);
    batch->corners.count = end_slot;
    batch->positions[batch->ring_count] = position_index;
    batch->ring_count += end_slot > first_slot;
    batch->ring_offsets[batch->ring_count] = (uint32_t)end_slot;
    return true;
}

// Advances all lists of a batch together, so that their cache misses overlap.
static void prefetch_lists(const Mesh *mesh, const CornerLists *lists, size_t first_position,
                           size_t end_position, size_t position_step) {
    uint32_t corners[MAX_BATCH_RING_COUNT + 1];
    size_t list_count = 0;
    for (size_t position_index = first_position; position_index < end_position;
         position_index += position_step)
        list_count += (corners[list_count] = lists->first_corners[position_index]) != NO_INDEX;
    for (int list_depth = 0; list_depth < PREFETCHED_LIST_LENGTH; list_depth++) {
        size_t unfinished_list_count = 0;
        for (size_t i = 0; i < list_count; i++) {
            __builtin_prefetch(&mesh->indices[corners[i]]);
            unfinished_list_count +=
                (corners[unfinished_list_count] = lists->next_corners[corners[i]]) != NO_INDEX;
        }
        list_count = unfinished_list_count;
    }
}

static void compute_batch_normals(const RingBatch *batch, const Mesh *mesh, const uint32_t *weld_indices) {
    const size_t corner_count = batch->corners.count;
    const RingBatch batch_copy = *batch; // a copy, which the stores below cannot alias
    for (size_t i = 0; i < corner_count; i++) {
        const CornerVertices vertices = get_corner_vertices(mesh->indices, batch_copy.corners.items[i]);
        batch_copy.next_positions.items[i] = get_position_index(weld_indices, vertices.next_vertex);
        batch_copy.previous_positions.items[i] = get_position_index(weld_indices, vertices.previous_vertex);
        load_corner_edges(mesh->positions, vertices, &batch_copy.face_normals.items[i],
                          &batch_copy.weighted_normals.items[i]);
    }
    for (size_t i = corner_count; i < corner_count + 3; i++) {
        batch_copy.next_positions.items[i] = NO_INDEX;
        batch_copy.face_normals.items[i] = batch_copy.weighted_normals.items[i] = (Float4){};
    }
    convert_edges_to_normals(batch_copy.face_normals.items, batch_copy.weighted_normals.items, corner_count,
                             compute_edge_scale(mesh->radius));
}

bool ring_batch_load(RingBatch *batch, const Mesh *mesh, const CornerLists *lists, size_t first_position,
                     size_t end_position, size_t position_step) {
    batch->ring_count = 0;
    batch->corners.count = 0;
    end_position = MIN(end_position, first_position + MAX_BATCH_RING_COUNT * position_step);
    prefetch_lists(mesh, lists, first_position, end_position, position_step);
    for (size_t position_index = first_position; position_index < end_position;
         position_index += position_step)
        if (!append_ring(batch, lists, (uint32_t)position_index))
            return false;
    const size_t padded_corner_count = batch->corners.count + 3;
    if (!array_reserve(&batch->next_positions, padded_corner_count) ||
        !array_reserve(&batch->previous_positions, padded_corner_count) ||
        !array_reserve(&batch->face_normals, padded_corner_count) ||
        !array_reserve(&batch->weighted_normals, padded_corner_count))
        return false;
    compute_batch_normals(batch, mesh, lists->weld_indices);
    return true;
}

void ring_batch_release(RingBatch *batch) {
    free(batch->corners.items);
    free(batch->next_positions.items);
    free(batch->previous_positions.items);
    free(batch->face_normals.items);
    free(batch->weighted_normals.items);
}
