// Finds the distinct vertices in parallel rounds. In each round, the lowest unassigned slot of each position
// becomes a vertex, to which all equal slots are assigned. A position with a single vertex requires one
// round.
#include "geometry/parallel.h"
#include "geometry/topology.h"
#include "import/assemble.h"

#include <string.h>

// After MAX_ROUND_COUNT rounds, each remaining slot becomes a separate vertex.
static constexpr int MAX_ROUND_COUNT = 16;
static constexpr size_t ELEMENTS_PER_TASK = 1 << 13;

// Returns nullptr if `corner` has no value of `attribute`.
static inline const float *get_corner_value(const Polygons *polygons, Attribute attribute, uint32_t corner) {
    const AttributeList *attribute_list = &polygons->attributes[attribute];
    const Indices *indices =
        attribute_list->corner_indices.count > 0 ? &attribute_list->corner_indices : &polygons->corners;
    const size_t first_component = indices->items[corner] * ATTRIBUTE_WIDTHS[attribute];
    return attribute_list->components.items && first_component < attribute_list->components.count
               ? attribute_list->components.items + first_component
               : nullptr;
}

// ---- Distinct vertices ----

// During the rounds, Mesh.indices has each slot's lowest equal slot, or NO_INDEX.
typedef struct VertexSearch {
    Assembler assembler;
    atomic_uint *lowest_slots; // by position
    int round_index;
    size_t range_size;
    bool is_range_finished[MAX_RANGE_COUNT];
} VertexSearch;

static bool has_equal_attribute_values(const Polygons *polygons, Attribute attribute, uint32_t left_corner,
                                       uint32_t right_corner) {
    const float *left_components = get_corner_value(polygons, attribute, left_corner);
    const float *right_components = get_corner_value(polygons, attribute, right_corner);
    return left_components == right_components ||
           (left_components && right_components &&
            memcmp(left_components, right_components, ATTRIBUTE_WIDTHS[attribute] * sizeof(float)) == 0);
}

static inline bool has_equal_attributes(const Polygons *polygons, uint32_t left_corner,
                                        uint32_t right_corner) {
#pragma GCC unroll 3
    for (Attribute i = 0; i < ATTRIBUTE_COUNT; i++) {
        const Indices *indices = &polygons->attributes[i].corner_indices;
        if (indices->count > 0 && indices->items[left_corner] != indices->items[right_corner] &&
            !has_equal_attribute_values(polygons, i, left_corner, right_corner))
            return false;
    }
    return true;
}

static void clear_lowest_slots(void *lowest_slots, size_t begin, size_t end, int) {
    memset((uint32_t *)lowest_slots + begin, UINT8_MAX, (end - begin) * sizeof(uint32_t));
}

static void find_lowest_slots(void *context, size_t begin, size_t end, int) {
    const VertexSearch *search = context;
    const Assembler assembler = search->assembler;
    const uint32_t *equal_slots = search->round_index > 0 ? assembler.mesh->indices : nullptr;
    const uint32_t *position_indices = assembler.polygons->corners.items;
    if (search->is_range_finished[begin / search->range_size])
        return;
    for (uint32_t slot = (uint32_t)begin; slot < end; slot++) {
        if (equal_slots && equal_slots[slot] != NO_INDEX)
            continue;
        atomic_uint *lowest_slot =
            &search->lowest_slots[position_indices[assembler_get_corner(&assembler, slot)]];
        unsigned previous_slot = atomic_load_explicit(lowest_slot, memory_order_relaxed);
        while (slot < previous_slot && !atomic_compare_exchange_weak(lowest_slot, &previous_slot, slot))
            continue;
    }
}

// Returns the submesh that contains `slot`.
static const Submesh *find_submesh(const Mesh *mesh, size_t slot) {
    const Submesh *submesh = mesh->submeshes.items;
    for (size_t candidate_count = mesh->submeshes.count; candidate_count > 1;
         candidate_count -= candidate_count / 2)
        if (submesh[candidate_count / 2].first_index <= slot)
            submesh += candidate_count / 2;
    return submesh;
}

static void assign_equal_slots(void *context, size_t begin, size_t end, int) {
    VertexSearch *search = context;
    const Assembler assembler = search->assembler;
    const Polygons polygons = *assembler.polygons;
    const int round_index = search->round_index;
    if (search->is_range_finished[begin / search->range_size])
        return;
    uint32_t *equal_slots = assembler.mesh->indices;
    const Submesh *submesh = find_submesh(assembler.mesh, begin);
    bool is_finished = true;
    for (uint32_t slot = (uint32_t)begin; slot < end; slot++) {
        if (round_index > 0 && equal_slots[slot] != NO_INDEX)
            continue;
        while (slot >= submesh->first_index + submesh->index_count)
            submesh++;
        const uint32_t corner = assembler_get_corner(&assembler, slot);
        const uint32_t lowest_slot =
            atomic_load_explicit(&search->lowest_slots[polygons.corners.items[corner]], memory_order_relaxed);
        const bool is_equal =
            lowest_slot >= submesh->first_index &&
            has_equal_attributes(&polygons, assembler_get_corner(&assembler, lowest_slot), corner);
        equal_slots[slot] = is_equal ? lowest_slot : round_index == MAX_ROUND_COUNT - 1 ? slot : NO_INDEX;
        is_finished &= is_equal;
    }
    search->is_range_finished[begin / search->range_size] = is_finished;
}

// Sets the indices and `vertex_count`. Returns the first slot of each vertex, or nullptr if allocation fails.
static uint32_t *find_distinct_vertices(const Assembler *assembler) {
    Mesh *mesh = assembler->mesh;
    ThreadPool *pool = assembler->import->options->pool;
    const size_t position_count = assembler->polygons->positions.count;
    VertexSearch search = {*assembler, allocate_aligned(position_count, sizeof(atomic_uint)),
                           .range_size = get_range_size(mesh->index_count)};
    mesh->indices = search.lowest_slots ? allocate_zeroed(mesh->index_count, sizeof(uint32_t)) : nullptr;
    for (; mesh->indices && search.round_index < MAX_ROUND_COUNT &&
           memchr(search.is_range_finished, false, count_ranges(mesh->index_count, search.range_size));
         search.round_index++) {
        thread_pool_run(pool, position_count, 8 * ELEMENTS_PER_TASK, clear_lowest_slots, search.lowest_slots);
        thread_pool_run(pool, mesh->index_count, search.range_size, find_lowest_slots, &search);
        thread_pool_run(pool, mesh->index_count, search.range_size, assign_equal_slots, &search);
    }
    free(search.lowest_slots);
    return mesh->indices
               ? number_distinct_elements(mesh->indices, mesh->index_count, &mesh->vertex_count, pool)
               : nullptr;
}

// The first slot of a submesh is always a new vertex.
static void set_vertex_ranges(Mesh *mesh) {
    uint32_t end_vertex = mesh->vertex_count;
    for (size_t i = mesh->submeshes.count; i-- > 0;) {
        Submesh *submesh = &mesh->submeshes.items[i];
        submesh->first_vertex = submesh->index_count > 0 ? mesh->indices[submesh->first_index] : end_vertex;
        submesh->vertex_count = end_vertex - submesh->first_vertex;
        end_vertex = submesh->first_vertex;
    }
}

// ---- Attributes ----

typedef struct VertexCopier {
    const Assembler *assembler;
    const uint32_t *vertex_slots;
    size_t range_size;
    Box range_bounds[MAX_RANGE_COUNT];
    float *outputs[ATTRIBUTE_COUNT]; // nullptr for an attribute without values
} VertexCopier;

static void copy_file_indices(void *context, size_t begin, size_t end, int) {
    VertexCopier *copier = context;
    const Polygons *polygons = copier->assembler->polygons;
    uint32_t *file_indices = copier->assembler->mesh->file_indices;
    Box bounds = BOX_EMPTY;
    for (size_t i = begin; i < end; i++) {
        file_indices[i] =
            polygons->corners.items[assembler_get_corner(copier->assembler, copier->vertex_slots[i])];
        box_add_point(&bounds, polygons->positions.items[file_indices[i]]);
    }
    copier->range_bounds[begin / copier->range_size] = bounds;
}

// A missing color is white. Any other missing value is zero; mesh_finalize replaces zero normals.
static inline void copy_attribute(const VertexCopier *copier, Attribute attribute, size_t begin, size_t end) {
    static const float default_values[ATTRIBUTE_COUNT][4] = {[ATTRIBUTE_COLOR] = {1, 1, 1, 1}};
    const size_t width = ATTRIBUTE_WIDTHS[attribute];
    for (size_t i = begin; copier->outputs[attribute] && i < end; i++) {
        const float *components =
            get_corner_value(copier->assembler->polygons, attribute,
                             assembler_get_corner(copier->assembler, copier->vertex_slots[i]));
        memcpy(copier->outputs[attribute] + i * width, components ? components : default_values[attribute],
               width * sizeof(float));
    }
}

static void copy_vertices(void *context, size_t begin, size_t end, int) {
    const VertexCopier *copier = context;
    const Mesh *mesh = copier->assembler->mesh;
    const Vector *positions = copier->assembler->polygons->positions.items;
    for (size_t i = begin; i < end; i++)
        vector_store_floats(vector_subtract(positions[mesh->file_indices[i]], mesh->origin),
                            mesh->positions + 3 * i);
    copy_attribute(copier, ATTRIBUTE_UV, begin, end);
    copy_attribute(copier, ATTRIBUTE_NORMAL, begin, end);
    copy_attribute(copier, ATTRIBUTE_COLOR, begin, end);
}

static bool has_attribute_values(const VertexCopier *copier, const Submesh *submesh, Attribute attribute) {
    for (uint32_t i = 0; copier->outputs[attribute] && i < submesh->vertex_count; i++)
        if (get_corner_value(
                copier->assembler->polygons, attribute,
                assembler_get_corner(copier->assembler, copier->vertex_slots[submesh->first_vertex + i])))
            return true;
    return false;
}

static bool allocate_attributes(VertexCopier *copier) {
    Mesh *mesh = copier->assembler->mesh;
    float **attribute_arrays[ATTRIBUTE_COUNT] = {&mesh->uvs[0], &mesh->normals, &mesh->colors};
    for (Attribute i = 0; i < ATTRIBUTE_COUNT; i++)
        if (polygons_get_value_count(copier->assembler->polygons, i) > 0 &&
            !(copier->outputs[i] = *attribute_arrays[i] =
                  allocate_zeroed(mesh->vertex_count, ATTRIBUTE_WIDTHS[i] * sizeof(float))))
            return false;
    mesh->positions = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    mesh->file_indices = allocate_zeroed(mesh->vertex_count, sizeof(uint32_t));
    return mesh->positions && mesh->file_indices;
}

static bool copy_attributes(const Assembler *assembler, const uint32_t *vertex_slots) {
    Mesh *mesh = assembler->mesh;
    ThreadPool *pool = assembler->import->options->pool;
    VertexCopier copier = {assembler, vertex_slots, .range_size = get_range_size(mesh->vertex_count)};
    if (!allocate_attributes(&copier))
        return false;
    thread_pool_run(pool, mesh->vertex_count, copier.range_size, copy_file_indices, &copier);
    const Box bounds = merge_boxes(copier.range_bounds, count_ranges(mesh->vertex_count, copier.range_size));
    mesh->origin = compute_mesh_origin(&bounds);
    thread_pool_run(pool, mesh->vertex_count, ELEMENTS_PER_TASK, copy_vertices, &copier);
    set_vertex_ranges(mesh);
    for (Submesh *submesh = mesh->submeshes.items; submesh < mesh->submeshes.items + mesh->submeshes.count;
         submesh++) {
        submesh->has_normals = has_attribute_values(&copier, submesh, ATTRIBUTE_NORMAL);
        submesh->has_colors = has_attribute_values(&copier, submesh, ATTRIBUTE_COLOR);
    }
    return true;
}

bool assembler_add_vertices(const Assembler *assembler) {
    uint32_t *vertex_slots = find_distinct_vertices(assembler);
    const bool succeeded = vertex_slots && copy_attributes(assembler, vertex_slots);
    free(vertex_slots);
    return succeeded || set_memory_error(assembler->import->error);
}
