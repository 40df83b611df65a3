#include "raster/adjacency.h"

#include "raster/tile_state.h"

#include <string.h>

typedef uint32_t LinkSlot __attribute__((may_alias));

// The byte offsets, among the records, of the slots of one edge in its two triangles.
typedef struct SlotPair {
    uint32_t offset, adjacent_offset;
} SlotPair;

// Inserts the edge from `start_hash` to `end_hash` into `table`, and writes `*pair`. Returns whether the
// table had the reversed edge.
TINCT_INLINE bool insert_edge(EdgeTable *table, uint64_t start_hash, uint64_t end_hash, uint32_t slot_offset,
                              SlotPair *pair) {
    const size_t element_index = (start_hash + end_hash) >> (64 - EDGE_TABLE_BITS);
    const bool is_match = table->reversed_keys[element_index] == start_hash - end_hash;
    *pair = (SlotPair){slot_offset, table->slot_offsets[element_index]};
    table->reversed_keys[element_index] = end_hash - start_hash;
    table->slot_offsets[element_index] = slot_offset;
    return is_match;
}

// Appends the matched edges of `triangle` at `pairs`, without an unpredictable branch. Returns the new end.
TINCT_INLINE SlotPair *insert_triangle(EdgeTable *table, const uint64_t *vertex_hashes, uint32_t triangle,
                                       uint32_t record_id, SlotPair *pairs) {
    uint64_t corner_hashes[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        corner_hashes[k] = vertex_hashes[triangle >> (CORNER_BITS * k) & CORNER_MASK];
    UNROLLED
    for (uint32_t k = 0; k < 3; k++)
        pairs += insert_edge(table, corner_hashes[k], corner_hashes[(k + 1) % 3],
                             record_id + k * (uint32_t)sizeof(LinkSlot), pairs);
    return pairs;
}

static void write_links(char *records, const SlotPair *pairs, const SlotPair *pairs_end) {
    constexpr uint32_t slot_mask = sizeof(TinctQuad) - 1;
    for (; pairs < pairs_end; pairs++) {
        const SlotPair pair = *pairs;
        *(LinkSlot *)(records + pair.offset) = ~pair.adjacent_offset | slot_mask;
        *(LinkSlot *)(records + pair.adjacent_offset) = ~pair.offset | slot_mask;
    }
}

// A nonlinear bijection. base/hash.h is too slow for each vertex.
TINCT_INLINE uint64_t hash_integer(uint64_t key) {
    constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
    key *= multiplier;
    return (key ^ key >> 32) * multiplier;
}

static void hash_vertices(const TileState *tile, bool is_back_facing, uint64_t *vertex_hashes) {
    const uint64_t surface_id =
        2 * (uint64_t)(tile->projected_meshlet.draw - tile->context->draws) + is_back_facing;
    const Meshlet *meshlet = tile->projected_meshlet.meshlet;
    for (int i = 0, vertex_count = meshlet->vertex_count; i < vertex_count; i++)
        vertex_hashes[i] = hash_integer(surface_id << 32 | meshlet->vertices[i]);
}

void adjacency_link_triangles(TileState *tile, const VisibleTriangles *faces, TriangleSet triangle_set,
                              bool is_back_facing) {
    EdgeTable *table = &tile->edge_table;
    if (!table->is_initialized)
        memset(table->reversed_keys, 0, sizeof table->reversed_keys);
    table->is_initialized = true;
    uint64_t vertex_hashes[MESHLET_MAX_VERTICES];
    hash_vertices(tile, is_back_facing, vertex_hashes);
    SlotPair pairs[3 * MESHLET_MAX_TRIANGLES];
    SlotPair *pairs_end = pairs;
    for (int first_index = 0; triangle_set; first_index += 64, triangle_set >>= 64) {
        for (uint64_t triangle_bits = (uint64_t)triangle_set; triangle_bits;
             triangle_bits &= triangle_bits - 1) {
            const int element_index = first_index + __builtin_ctzll(triangle_bits);
            pairs_end = insert_triangle(table, vertex_hashes, faces->triangles[element_index],
                                        faces->record_ids[element_index], pairs_end);
        }
    }
    write_links((char *)tile->records.items, pairs, pairs_end);
}
