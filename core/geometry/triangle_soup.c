// Each block is first deduplicated within the cache, which in a typical file removes four fifths of the
// positions. Only the remaining positions are welded across the whole mesh.
#include "geometry/triangle_soup.h"

#include "geometry/parallel.h"
#include "geometry/topology.h"

#include <string.h>

constexpr size_t BLOCK_CORNER_COUNT = 3 * SOUP_BLOCK_TRIANGLE_COUNT;
constexpr int CACHE_BIT_COUNT = 14;
static_assert(BLOCK_CORNER_COUNT <= UINT16_MAX);

typedef struct SoupIndexer {
    Mesh *mesh;
    SoupReader read_triangles;
    void *context;
    float *block_buffers;    // BLOCK_CORNER_COUNT positions for each thread
    float *staged_positions; // of the blocks, in order of completion
    atomic_uint staged_position_count;
    uint32_t *staged_offsets; // by block
    uint32_t *first_vertices; // by block, with one more element; the vertex counts before the prefix sum
    const uint32_t *welded_indices;
} SoupIndexer;

// Assigns equal indices to most equal positions, with a direct-mapped cache and no data-dependent branch.
// Returns the number of distinct indices.
static uint32_t deduplicate_positions(float *positions, size_t corner_count, uint32_t *indices) {
    uint16_t cached_corners[1 << CACHE_BIT_COUNT] = {};
    uint32_t vertex_count = 0;
    for (size_t i = 0; i < corner_count; i++) {
        uint64_t xy = 0, cached_xy = 0;
        uint32_t z = 0, cached_z = 0;
        memcpy(&xy, positions + 3 * i, sizeof xy);
        memcpy(&z, positions + 3 * i + 2, sizeof z);
        uint16_t *slot =
            &cached_corners[((xy ^ xy >> 29) * 0x9e3779b97f4a7c15ULL + z * 0xc2b2ae3d27d4eb4fULL) >>
                            (64 - CACHE_BIT_COUNT)];
        const uint32_t cached_corner = *slot;
        memcpy(&cached_xy, positions + 3 * (size_t)cached_corner, sizeof xy);
        memcpy(&cached_z, positions + 3 * (size_t)cached_corner + 2, sizeof z);
        *slot = (uint16_t)i;
        const uint32_t is_new = ((xy ^ cached_xy) | (z ^ cached_z) | (i == 0)) != 0;
        indices[i] = vertex_count;
        indices[i] = indices[is_new ? i : cached_corner];
        vertex_count += is_new;
    }
    return vertex_count;
}

// The first occurrence of each vertex is the corner whose index equals the number of preceding vertices.
static void copy_first_occurrences(const float *positions, const uint32_t *indices, uint32_t vertex_count,
                                   float *distinct_positions) {
    for (size_t corner_index = 0, vertex_index = 0; vertex_index < vertex_count; corner_index++) {
        memcpy(distinct_positions + 3 * vertex_index, positions + 3 * corner_index, sizeof(float[3]));
        vertex_index += indices[corner_index] == vertex_index;
    }
}

static void stage_block(void *context, size_t begin, size_t end, int thread_index) {
    SoupIndexer *indexer = context;
    float *positions = indexer->block_buffers + 3 * BLOCK_CORNER_COUNT * (size_t)thread_index;
    uint32_t *indices = indexer->mesh->indices + begin;
    indexer->read_triangles(indexer->context, begin / 3, (end - begin) / 3, positions);
    const uint32_t vertex_count = deduplicate_positions(positions, end - begin, indices);
    const uint32_t staged_offset = atomic_fetch_add(&indexer->staged_position_count, vertex_count);
    copy_first_occurrences(positions, indices, vertex_count,
                           indexer->staged_positions + 3 * (size_t)staged_offset);
    indexer->staged_offsets[begin / BLOCK_CORNER_COUNT] = staged_offset;
    indexer->first_vertices[begin / BLOCK_CORNER_COUNT] = vertex_count;
}

static void copy_block_positions(void *context, size_t block_index, size_t, int) {
    const SoupIndexer *indexer = context;
    const uint32_t *first_vertex = indexer->first_vertices + block_index;
    memcpy(indexer->mesh->positions + 3 * (size_t)*first_vertex,
           indexer->staged_positions + 3 * (size_t)indexer->staged_offsets[block_index],
           (first_vertex[1] - first_vertex[0]) * sizeof(float[3]));
}

static void renumber_block(void *context, size_t begin, size_t end, int) {
    const SoupIndexer *indexer = context;
    const uint32_t *welded_indices =
        indexer->welded_indices + indexer->first_vertices[begin / BLOCK_CORNER_COUNT];
    uint32_t *indices = indexer->mesh->indices;
    for (size_t i = begin; i < end; i++)
        indices[i] = welded_indices[indices[i]];
}

// Concatenates the positions of all blocks. Each index is relative to its block.
static bool read_blocks(SoupIndexer *indexer, size_t block_count, ThreadPool *pool) {
    Mesh *mesh = indexer->mesh;
    const size_t buffered_position_count =
        block_count > 1 ? BLOCK_CORNER_COUNT * (size_t)thread_pool_get_thread_count(pool) : mesh->index_count;
    indexer->block_buffers = allocate_sparse(buffered_position_count, sizeof(float[3]));
    indexer->staged_positions = allocate_aligned(mesh->index_count, sizeof(float[3]));
    if (indexer->block_buffers && indexer->staged_positions) {
        thread_pool_run(pool, mesh->index_count, BLOCK_CORNER_COUNT, stage_block, indexer);
        mesh->vertex_count = compute_exclusive_sums(indexer->first_vertices, block_count + 1, nullptr);
        mesh->positions = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    }
    if (mesh->positions)
        thread_pool_run(pool, block_count, 1, copy_block_positions, indexer);
    free(indexer->block_buffers);
    free(indexer->staged_positions);
    return mesh->positions != nullptr;
}

static bool weld_blocks(SoupIndexer *indexer, ThreadPool *pool) {
    Mesh *mesh = indexer->mesh;
    uint32_t *welded_indices = weld_positions(mesh->positions, mesh->vertex_count, pool);
    uint32_t distinct_position_count = 0;
    uint32_t *source_vertices = welded_indices ? number_distinct_elements(welded_indices, mesh->vertex_count,
                                                                          &distinct_position_count, pool)
                                               : nullptr;
    indexer->welded_indices = welded_indices;
    if (source_vertices)
        thread_pool_run(pool, mesh->index_count, BLOCK_CORNER_COUNT, renumber_block, indexer);
    free(welded_indices);
    const bool has_succeeded =
        source_vertices && mesh_gather_vertices(mesh, source_vertices, distinct_position_count, pool);
    // The indices within the blocks have no meaning in the file.
    free(mesh->file_indices);
    mesh->file_indices = nullptr;
    return has_succeeded;
}

bool mesh_index_triangle_soup(Mesh *mesh, size_t triangle_count, SoupReader read_triangles, void *context,
                              ThreadPool *pool, TinctError *error) {
    const size_t block_count = count_ranges(triangle_count, SOUP_BLOCK_TRIANGLE_COUNT);
    mesh->index_count = 3 * (uint32_t)triangle_count;
    mesh->indices = allocate_zeroed(mesh->index_count, sizeof(uint32_t));
    SoupIndexer indexer = {mesh, read_triangles, context,
                           .staged_offsets = allocate_zeroed(block_count, sizeof(uint32_t)),
                           .first_vertices = allocate_zeroed(block_count + 1, sizeof(uint32_t))};
    const bool has_succeeded =
        mesh->indices && indexer.staged_offsets && indexer.first_vertices &&
        read_blocks(&indexer, block_count, pool) && weld_blocks(&indexer, pool) &&
        array_push(&mesh->submeshes, (Submesh){PRIMITIVE_TRIANGLES, .vertex_count = mesh->vertex_count,
                                               .index_count = mesh->index_count});
    free(indexer.staged_offsets);
    free(indexer.first_vertices);
    return has_succeeded || set_memory_error(error);
}
