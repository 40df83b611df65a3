#include "render/deform/adjacency.h"

#include <string.h>

// Normals within 3 degrees form one wedge: exporters round the two sides of a texture seam differently.
constexpr double MIN_WEDGE_COSINE = 0.9986;

// The apex of a cone has any number of wedges, and an exhaustive search would take quadratic time.
constexpr int MAX_WEDGE_SEARCH_LENGTH = 32;

// Lists are built in two passes of identical add_entry calls: pass 0 counts the entries, and pass 1 stores
// them.
typedef struct ListBuilder {
    SlicedLists *lists;
    uint32_t *row_lengths;
} ListBuilder;

static void add_entry(ListBuilder *builder, uint32_t row, uint32_t entry) {
    const SlicedLists *lists = builder->lists;
    const size_t column = builder->row_lengths[row]++;
    if (lists->entries)
        lists->entries[lists->slice_offsets[row / SLICE_ROW_COUNT] + column * SLICE_ROW_COUNT +
                       row % SLICE_ROW_COUNT] = entry;
}

static bool allocate_entries(ListBuilder *builder, Arena *arena) {
    SlicedLists *lists = builder->lists;
    const size_t slice_count = (lists->row_count + SLICE_ROW_COUNT - 1) / SLICE_ROW_COUNT;
    lists->slice_offsets = arena_allocate(arena, slice_count + 1, sizeof *lists->slice_offsets);
    if (!lists->slice_offsets)
        return false;
    for (size_t row = 0; row < lists->row_count; row++) {
        size_t *offsets = &lists->slice_offsets[row / SLICE_ROW_COUNT];
        offsets[1] = MAX(offsets[1], offsets[0] + (size_t)builder->row_lengths[row] * SLICE_ROW_COUNT);
        builder->row_lengths[row] = 0;
    }
    lists->entries = arena_allocate(arena, lists->slice_offsets[slice_count], sizeof *lists->entries);
    return lists->entries != nullptr;
}

static void add_corners(ListBuilder *builder, const Mesh *mesh) {
    for (const Submesh *submesh = mesh->submeshes.items;
         submesh < mesh->submeshes.items + mesh->submeshes.count; submesh++) {
        for (uint32_t i = 0; submesh->primitive == PRIMITIVE_TRIANGLES && i < submesh->index_count; i += 3) {
            const uint32_t *corners = mesh->indices + submesh->first_index + i;
            for (int k = 0; k < 3; k++) {
                add_entry(builder, corners[k], corners[(k + 1) % 3]);
                add_entry(builder, corners[k], corners[(k + 2) % 3]);
            }
        }
    }
}

static bool build_corner_lists(ListBuilder *builder, const Mesh *mesh, Arena *arena) {
    add_corners(builder, mesh);
    if (!allocate_entries(builder, arena))
        return false;
    add_corners(builder, mesh);
    return true;
}

// Adds each of `member_count` members to the list of its row in `parent_rows`. Member and parent indices are
// 1-based, like the rows of NormalSums.
static bool build_member_lists(ListBuilder *builder, const uint32_t *parent_rows, uint32_t member_count,
                               Arena *arena) {
    if (builder->lists->row_count == member_count)
        return true;
    memset(builder->row_lengths, 0, builder->lists->row_count * sizeof *builder->row_lengths);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t member = 0; member < member_count; member++)
            add_entry(builder, parent_rows[member] - 1, member + 1);
        if (pass == 0 && !allocate_entries(builder, arena))
            return false;
    }
    return true;
}

// Temporary linked lists of the wedges at each position. Wedge indices are 1-based.
typedef struct WedgeTable {
    uint32_t *first_wedge_of_position, *next_wedge, *first_vertex_of_wedge, *position_of_wedge;
} WedgeTable;

static uint32_t find_wedge(const WedgeTable *table, const Mesh *mesh, size_t vertex, uint32_t position) {
    const Vector normal = vector_load_floats(mesh->normals + 3 * vertex);
    uint32_t wedge = table->first_wedge_of_position[position];
    for (int step = 0; wedge != 0 && step < MAX_WEDGE_SEARCH_LENGTH;
         step++, wedge = table->next_wedge[wedge]) {
        const float *wedge_normal = mesh->normals + 3 * (size_t)table->first_vertex_of_wedge[wedge];
        if (vector_dot(normal, vector_load_floats(wedge_normal)) >= MIN_WEDGE_COSINE)
            return wedge;
    }
    return 0;
}

// Indices are assigned in vertex order, so a level that merges no rows equals the previous level.
static void assign_wedge_and_position_indices(Adjacency *adjacency, const Mesh *mesh,
                                              const WedgeTable *table) {
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        const uint32_t welded_vertex = mesh->weld_indices[vertex];
        const uint32_t position = welded_vertex == vertex ? ++adjacency->lists[LEVEL_POSITIONS].row_count
                                                          : adjacency->position_of_vertex[welded_vertex];
        uint32_t wedge = find_wedge(table, mesh, vertex, position);
        if (wedge == 0) {
            wedge = ++adjacency->lists[LEVEL_WEDGES].row_count;
            table->next_wedge[wedge] = table->first_wedge_of_position[position];
            table->first_wedge_of_position[position] = wedge;
            table->first_vertex_of_wedge[wedge] = vertex;
            table->position_of_wedge[wedge] = position;
        }
        adjacency->position_of_vertex[vertex] = position;
        adjacency->wedge_of_vertex[vertex] = wedge;
    }
}

static bool build_adjacency(Adjacency *adjacency, const Mesh *mesh, Arena *arena) {
    const size_t capacity = (size_t)mesh->vertex_count + 1;
    adjacency->wedge_of_vertex = arena_allocate(arena, capacity + SLICE_ROW_COUNT, sizeof(uint32_t));
    adjacency->position_of_vertex = arena_allocate(arena, capacity + SLICE_ROW_COUNT, sizeof(uint32_t));
    uint32_t *scratch_buffer = allocate_zeroed(capacity, 5 * sizeof *scratch_buffer);
    bool succeeded = adjacency->wedge_of_vertex && adjacency->position_of_vertex && scratch_buffer;
    if (succeeded) {
        const WedgeTable table = {scratch_buffer + capacity, scratch_buffer + 2 * capacity,
                                  scratch_buffer + 3 * capacity, scratch_buffer + 4 * capacity};
        SlicedLists *lists = adjacency->lists;
        lists[LEVEL_VERTICES].row_count = mesh->vertex_count;
        assign_wedge_and_position_indices(adjacency, mesh, &table);
        succeeded = build_corner_lists(&(ListBuilder){&lists[LEVEL_VERTICES], scratch_buffer}, mesh, arena) &&
                    build_member_lists(&(ListBuilder){&lists[LEVEL_WEDGES], scratch_buffer},
                                       adjacency->wedge_of_vertex, mesh->vertex_count, arena) &&
                    build_member_lists(&(ListBuilder){&lists[LEVEL_POSITIONS], scratch_buffer},
                                       table.position_of_wedge + 1, lists[LEVEL_WEDGES].row_count, arena);
    }
    free(scratch_buffer);
    return succeeded;
}

Adjacency *adjacency_create(Mesh *mesh, Arena *arena, TinctError *error) {
    if (!mesh_ensure_weld_indices(mesh, error))
        return nullptr;
    Adjacency *adjacency = arena_allocate(arena, 1, sizeof *adjacency);
    if (adjacency && build_adjacency(adjacency, mesh, arena) &&
        adjacency_allocate_sums(adjacency, &adjacency->rest_sums, arena))
        return adjacency;
    set_memory_error(error);
    return nullptr;
}

bool adjacency_allocate_sums(const Adjacency *adjacency, NormalSums *sums, Arena *arena) {
    float *rows = nullptr;
    for (int level = 0; level < LEVEL_COUNT; level++) {
        if (adjacency->lists[level].slice_offsets)
            rows = arena_allocate(arena, (size_t)adjacency->lists[level].row_count + 1, 4 * sizeof *rows);
        if (!rows)
            return false;
        sums->levels[level] = rows;
    }
    return true;
}
