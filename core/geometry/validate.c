#include "geometry/validate.h"

#include "geometry/topology.h"

#include <string.h>

constexpr size_t VALUES_PER_TASK = 1 << 16;

// Searches 32-bit words for a word with (word & mask) - min_value >= value_count.
typedef struct RangeSearch {
    const void *words;
    uint32_t mask, min_value, value_count;
    atomic_bool has_out_of_range_word;
} RangeSearch;

static bool is_out_of_range(const RangeSearch *search, size_t word_index) {
    uint32_t word = 0;
    memcpy(&word, (const char *)search->words + word_index * sizeof word, sizeof word);
    return (word & search->mask) - search->min_value >= search->value_count;
}

static void search_range(void *context, size_t begin, size_t end, int) {
    constexpr size_t group_size = 16; // a constant trip count enables vectorization
    RangeSearch *search = context;
    uint32_t out_of_range_bits = 0;
    for (; begin + group_size <= end; begin += group_size)
        for (size_t i = 0; i < group_size; i++)
            out_of_range_bits |= is_out_of_range(search, begin + i);
    for (; begin < end; begin++)
        out_of_range_bits |= is_out_of_range(search, begin);
    if (out_of_range_bits)
        search->has_out_of_range_word = true;
}

// Returns the index of the first out-of-range word, or `word_count`.
static size_t find_out_of_range_word(RangeSearch *search, size_t word_count, ThreadPool *pool) {
    thread_pool_run(pool, search->words ? word_count : 0, VALUES_PER_TASK, search_range, search);
    size_t word_index = search->has_out_of_range_word ? 0 : word_count;
    while (word_index < word_count && !is_out_of_range(search, word_index))
        word_index++;
    return word_index;
}

// The magnitudes of floats are ordered as their bits are, with NaN last. `values` may be nullptr.
static size_t find_invalid_coordinate(const float *values, size_t value_count, ThreadPool *pool) {
    uint32_t max_bits = 0;
    memcpy(&max_bits, &(float){(float)MAX_COORDINATE}, sizeof max_bits);
    return find_out_of_range_word(&(RangeSearch){values, INT32_MAX, .value_count = max_bits + 1}, value_count,
                                  pool);
}

static bool check_submesh(const Mesh *mesh, const Submesh *submesh, SourceLocation location, ThreadPool *pool,
                          TinctError *error) {
    if ((uint64_t)submesh->first_vertex + submesh->vertex_count > mesh->vertex_count ||
        (uint64_t)submesh->first_index + submesh->index_count > mesh->index_count)
        return set_input_error(error, location,
                               "a submesh's vertex or index range exceeds the mesh's %u vertices or %u "
                               "indices (first_vertex=%u, vertex_count=%u, first_index=%u, index_count=%u)",
                               mesh->vertex_count, mesh->index_count, submesh->first_vertex,
                               submesh->vertex_count, submesh->first_index, submesh->index_count);
    if (submesh->index_count % submesh->primitive != 0)
        return set_input_error(error, location, "a mesh has %u indices, which is not a multiple of %u",
                               submesh->index_count, submesh->primitive);
    if (submesh->index_count == 0)
        return true;
    const uint32_t *indices = mesh->indices + submesh->first_index;
    RangeSearch search = {indices, UINT32_MAX, submesh->first_vertex, .value_count = submesh->vertex_count};
    const size_t corner_index = find_out_of_range_word(&search, submesh->index_count, pool);
    return corner_index == submesh->index_count ||
           set_input_error(error, location, "a mesh refers to vertex %u, but has only %u, counted from 0",
                           indices[corner_index] - submesh->first_vertex, submesh->vertex_count);
}

bool mesh_check_positions(const float *positions, size_t vertex_count, SourceLocation location,
                          ThreadPool *pool, TinctError *error) {
    const size_t coordinate_index = find_invalid_coordinate(positions, 3 * vertex_count, pool);
    return coordinate_index == 3 * vertex_count ||
           set_input_error(
               error, location, "vertex %zu has a coordinate that is not a finite number from %g to %g (%g)",
               coordinate_index / 3, -MAX_COORDINATE, MAX_COORDINATE, (double)positions[coordinate_index]);
}

static bool check_all_positions(const Mesh *mesh, SourceLocation location, ThreadPool *pool,
                                TinctError *error) {
    for (size_t i = 0; i < mesh->morph_targets.count; i++)
        if (!mesh_check_positions(mesh->morph_targets.items[i].positions, mesh->vertex_count, location, pool,
                                  error))
            return false;
    return mesh_check_positions(mesh->positions, mesh->vertex_count, location, pool, error);
}

static void zero_invalid_values(float *values, size_t value_count, ThreadPool *pool) {
    for (size_t i = find_invalid_coordinate(values, value_count, pool); i < value_count; i++)
        if (!is_valid_coordinate(values[i]))
            values[i] = 0;
}

// Exporters write NaN for unset attributes of otherwise valid geometry.
static void sanitize_attributes(Mesh *mesh, ThreadPool *pool) {
    const size_t vertex_count = mesh->vertex_count;
    zero_invalid_values(mesh->uvs[0], 2 * vertex_count, pool);
    zero_invalid_values(mesh->uvs[1], 2 * vertex_count, pool);
    zero_invalid_values(mesh->colors, 4 * vertex_count, pool);
    zero_invalid_values(mesh->tangents, 4 * vertex_count, pool);
    for (size_t i = 0; i < mesh->named_attributes.count; i++) {
        const TinctAttribute *attribute = &mesh->named_attributes.items[i];
        zero_invalid_values((float *)attribute->values, (size_t)attribute->component_count * vertex_count,
                            pool);
    }
    zero_invalid_values(mesh->weights, (size_t)mesh->influence_count * vertex_count, pool);
    for (size_t i = 0; i < mesh->morph_targets.count; i++)
        zero_invalid_values(mesh->morph_targets.items[i].normals, 3 * vertex_count, pool);
}

static void detect_translucent_colors(Mesh *mesh) {
    for (size_t i = 0; mesh->colors && i < mesh->submeshes.count; i++) {
        Submesh *submesh = &mesh->submeshes.items[i];
        size_t vertex_index = submesh->first_vertex;
        const size_t end_vertex = vertex_index + (submesh->has_colors ? submesh->vertex_count : 0);
        while (vertex_index < end_vertex && mesh->colors[4 * vertex_index + 3] >= 1)
            vertex_index++;
        submesh->has_translucent_colors |= vertex_index < end_vertex;
    }
}

bool mesh_validate_input(Mesh *mesh, const MeshOptions *options, SourceLocation location, ThreadPool *pool,
                         TinctError *error) {
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        if (!check_submesh(mesh, &mesh->submeshes.items[i], location, pool, error))
            return false;
    if (!check_all_positions(mesh, location, pool, options->discarded_count ? nullptr : error)) {
        if (!options->discarded_count)
            return false;
        if (!mesh_discard_invalid_primitives(mesh, options))
            return set_memory_error(error);
    }
    sanitize_attributes(mesh, pool);
    detect_translucent_colors(mesh);
    return true;
}
