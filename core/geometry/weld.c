// Vertex welding: finds equal positions with a lock-free, open-addressing hash table.
#include "geometry/parallel.h"
#include "geometry/topology.h"

#include <stdatomic.h>
#include <string.h>

constexpr size_t VERTICES_PER_TASK = 1 << 13;
constexpr size_t SLOTS_PER_TASK = 1 << 16;
constexpr size_t PREFETCH_DISTANCE = 16;

typedef struct Welder {
    const float *positions;
    uint32_t *weld_indices;
    // The lowest vertex index at a position, plus one. The bits above `vertex_mask` are from the position's
    // hash, so that most collisions are resolved without loading a position.
    atomic_uint *slots;
    uint32_t slot_count, vertex_mask;
} Welder;

static uint64_t hash_position(const Welder *welder, size_t vertex_index) {
    // Seeding with the table's address prevents precomputed collisions. The result does not depend on the
    // seed.
    uint64_t hash = (uintptr_t)welder->slots;
    for (size_t axis = 0; axis < 3; axis++) {
        const float coordinate = welder->positions[3 * vertex_index + axis] + 0.0F; // -0 becomes 0
        uint32_t coordinate_bits = 0;
        memcpy(&coordinate_bits, &coordinate, sizeof coordinate_bits);
        hash = (hash ^ (hash >> 32) ^ coordinate_bits) * 0x9e3779b97f4a7c15ULL;
    }
    return hash;
}

static uint32_t get_home_slot(const Welder *welder, uint64_t hash) {
    return (uint32_t)((hash >> 32) * welder->slot_count >> 32);
}

static bool is_same_coordinate(float left_coordinate, float right_coordinate) {
    return left_coordinate == right_coordinate || (isnan(left_coordinate) && isnan(right_coordinate));
}

// NaN compares equal to NaN; otherwise each copy of a NaN position would lengthen the same probe sequence.
static bool is_same_position(const float *positions, size_t left_vertex, size_t right_vertex) {
    return is_same_coordinate(positions[3 * left_vertex], positions[3 * right_vertex]) &&
           is_same_coordinate(positions[3 * left_vertex + 1], positions[3 * right_vertex + 1]) &&
           is_same_coordinate(positions[3 * left_vertex + 2], positions[3 * right_vertex + 2]);
}

// Returns the slot index for the position of `vertex_index`, whose hash is `hash`.
static uint32_t insert_vertex(const Welder *welder, uint32_t vertex_index, uint64_t hash) {
    const uint32_t new_slot_value = ((uint32_t)hash & ~welder->vertex_mask) | (vertex_index + 1);
    for (uint32_t slot_index = get_home_slot(welder, hash);;) {
        unsigned slot_value = atomic_load_explicit(&welder->slots[slot_index], memory_order_relaxed);
        if (slot_value != 0 &&
            ((slot_value ^ new_slot_value) > welder->vertex_mask ||
             !is_same_position(welder->positions, (slot_value & welder->vertex_mask) - 1, vertex_index)))
            slot_index = slot_index + 1 == welder->slot_count ? 0 : slot_index + 1;
        else if ((slot_value != 0 && slot_value < new_slot_value) ||
                 atomic_compare_exchange_weak(&welder->slots[slot_index], &slot_value, new_slot_value))
            return slot_index;
    }
}

// Writing first costs one page fault per page; reading an untouched page and then writing the page costs two.
static void clear_slots(void *context, size_t begin, size_t end, int) {
    const Welder *welder = context;
    memset(welder->slots + begin, 0, (end - begin) * sizeof *welder->slots);
}

static void insert_vertices(void *context, size_t begin, size_t end, int) {
    const Welder welder = *(const Welder *)context;
    uint64_t hashes[PREFETCH_DISTANCE] = {};
    for (size_t i = begin; i < end + PREFETCH_DISTANCE; i++) {
        uint64_t *hash = &hashes[i % PREFETCH_DISTANCE];
        if (i >= begin + PREFETCH_DISTANCE)
            welder.weld_indices[i - PREFETCH_DISTANCE] =
                insert_vertex(&welder, (uint32_t)(i - PREFETCH_DISTANCE), *hash);
        if (i < end) {
            *hash = hash_position(&welder, i);
            prefetch_for_write(&welder.slots[get_home_slot(&welder, *hash)]);
        }
    }
}

static void resolve_weld_indices(void *context, size_t begin, size_t end, int) {
    const Welder *welder = context;
    for (size_t i = begin; i < end; i++)
        welder->weld_indices[i] =
            (atomic_load_explicit(&welder->slots[welder->weld_indices[i]], memory_order_relaxed) &
             welder->vertex_mask) -
            1;
}

uint32_t *weld_positions(const float *positions, uint32_t vertex_count, ThreadPool *pool) {
    Welder welder = {.positions = positions,
                     .slot_count = 2 * vertex_count + 1,
                     .vertex_mask = UINT32_MAX >> __builtin_clz(vertex_count | 1)};
    welder.slots = allocate_aligned(welder.slot_count, sizeof *welder.slots);
    welder.weld_indices =
        welder.slots ? allocate_aligned(vertex_count, sizeof *welder.weld_indices) : nullptr;
    if (welder.weld_indices) {
        thread_pool_run(pool, welder.slot_count, SLOTS_PER_TASK, clear_slots, &welder);
        thread_pool_run(pool, vertex_count, VERTICES_PER_TASK, insert_vertices, &welder);
        thread_pool_run(pool, vertex_count, VERTICES_PER_TASK, resolve_weld_indices, &welder);
    }
    free(welder.slots);
    return welder.weld_indices;
}

bool mesh_ensure_weld_indices(Mesh *mesh, TinctError *error) {
    if (!mesh->weld_indices)
        mesh->weld_indices = weld_positions(mesh->positions, mesh->vertex_count, nullptr);
    return mesh->weld_indices || set_memory_error(error);
}

bool mesh_ensure_smooth_normals(Mesh *mesh, TinctError *error) {
    if (mesh->smooth_normals)
        return true;
    if (!mesh_ensure_weld_indices(mesh, error))
        return false;
    float *normal_sums = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    if (!normal_sums)
        return set_memory_error(error);
    const uint32_t triangle_count = mesh_get_triangle_count(mesh);
    for (uint32_t triangle_index = 0; triangle_index < triangle_count; triangle_index++) {
        const Vector normal = vector_normalize(compute_triangle_area_vector(mesh, triangle_index));
        for (uint32_t k = 0; k < 3; k++)
            accumulate_vector(normal_sums, mesh->weld_indices[mesh->indices[3 * triangle_index + k]], normal);
    }
    // In descending order, because the first vertex at a position stores the sum that the later vertices
    // read.
    for (size_t i = mesh->vertex_count; i-- > 0;) {
        const Vector normal_sum = load_vector(normal_sums, mesh->weld_indices[i]);
        const bool is_zero_sum = vector_dot(normal_sum, normal_sum) < 1e-10;
        vector_store_floats(is_zero_sum ? load_vector(mesh->normals, mesh->weld_indices[i])
                                        : vector_normalize(normal_sum),
                            normal_sums + 3 * i);
    }
    mesh->smooth_normals = normal_sums;
    return true;
}
