#include "render/item_transform.h"

#include "render/deform/deformations.h"
#include "render/deform/derived_mesh.h"

void TINCT_ISA_NAME(transform_items)(DrawItem *items, const uint32_t *item_ends, Node *const *nodes,
                                     size_t node_count, bool is_deformed, BoundsAccumulator *accumulator) {
    Box framed_bounds = accumulator->framed_bounds;
    for (size_t i = 0; i < node_count; i++) {
        const Node *node = nodes[i];
        // The items of a large scene have been evicted from the CPU cache since the previous frame.
        const char *prefetched_item =
            (const char *)(items + item_ends[nodes[MIN(i + 12, node_count - 1)]->id - 1]);
        for (size_t offset = 0; offset < sizeof(DrawItem); offset += 64)
            __builtin_prefetch(prefetched_item + offset, 1);
        for (DrawItem *item = items + item_ends[node->id - 1]; item < items + item_ends[node->id]; item++) {
            if (item->is_deformed != is_deformed)
                continue;
            item->node_id = node->output_id;
            const Vector origin = item->mesh->origin;
            if (is_deformed)
                item->world_from_mesh = deformation_get_world_from_mesh(item);
            else if (origin.x == 0 && origin.y == 0 && origin.z == 0 && !item->mesh->is_derived)
                item->world_from_mesh = node->world_from_node;
            else
                item->world_from_mesh = append_mesh_transform(&node->world_from_node, item->mesh);
            const Box item_bounds = compute_item_bounds(item);
            if (is_item_framed(item))
                box_add_box(&framed_bounds, &item_bounds);
            else if (is_item_collapsed(item))
                box_add_box(&accumulator->collapsed_bounds, &item_bounds);
            else if (get_item_framing(item) == ITEM_FRAMING_EXCLUDED)
                box_add_box(&accumulator->excluded_bounds, &item_bounds);
            const Vector item_extent = vector_subtract(item_bounds.max, item_bounds.min);
            if (!(item_extent.x + item_extent.y + item_extent.z + fabs(item_bounds.min.x) +
                      fabs(item_bounds.min.y) + fabs(item_bounds.min.z) <
                  MAX_WORLD_COORDINATE))
                record_out_of_range_node(accumulator, node);
        }
    }
    accumulator->framed_bounds = framed_bounds;
}
