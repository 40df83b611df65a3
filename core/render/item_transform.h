// The SIMD kernel that computes the world transforms and bounds of draw items from those of their nodes.
#pragma once

#include "base/cpu.h"
#include "render/scene_item.h"

// Rasterization uses single precision, whose range ends at about 3e38.
constexpr double MAX_WORLD_COORDINATE = 1e30;

// The bounds of the items that one worker has transformed.
typedef struct BoundsAccumulator {
    alignas(64) Box framed_bounds;
    Box excluded_bounds;           // of the items with ITEM_FRAMING_EXCLUDED
    Box collapsed_bounds;          // see is_item_collapsed
    const Node *out_of_range_node; // the lowest-id node that exceeds MAX_WORLD_COORDINATE, or nullptr
} BoundsAccumulator;

// Updates the items of `nodes` whose DrawItem.is_deformed equals `is_deformed`. The items of the node with id
// n are [item_ends[n - 1], item_ends[n]).
typedef void TransformItems(DrawItem *items, const uint32_t *item_ends, Node *const *nodes, size_t node_count,
                            bool is_deformed, BoundsAccumulator *accumulator);
ISA_DECLARE(TransformItems, transform_items);

// The world-space bounds of `item` and all its layers.
static inline Box compute_item_bounds(const DrawItem *item) {
    typedef double DoubleVector4 __attribute__((vector_size(4 * sizeof(double))));
    const double (*matrix)[4] = item->world_from_mesh.m;
    const Box *box = &item->streams->bounds;
    const double min_corner[] = {box->min.x, box->min.y, box->min.z};
    const double max_corner[] = {box->max.x, box->max.y, box->max.z};
    const double max_displacement = item->program->plan->reach * item->mesh->radius;
    DoubleVector4 center = {matrix[0][3], matrix[1][3], matrix[2][3]};
    DoubleVector4 half_size = {};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        typedef int64_t IntegerVector4 __attribute__((vector_size(sizeof(DoubleVector4))));
        const DoubleVector4 column = {matrix[0][axis], matrix[1][axis], matrix[2][axis]};
        center += column * ((min_corner[axis] + max_corner[axis]) / 2);
        half_size += (DoubleVector4)((IntegerVector4)column & INT64_MAX) *
                     ((max_corner[axis] - min_corner[axis]) / 2 + max_displacement);
    }
    const DoubleVector4 world_min = center - half_size;
    const DoubleVector4 world_max = center + half_size;
    return (Box){{world_min[0], world_min[1], world_min[2]}, {world_max[0], world_max[1], world_max[2]}};
}

// Whether a zero scale collapses the triangles of `item` onto a line or a point, or its lines and points onto
// a point.
static inline bool is_item_collapsed(const DrawItem *item) {
    const Affine *transform = &item->world_from_mesh;
    const Vector x_axis = affine_get_column(transform, 0);
    const Vector y_axis = affine_get_column(transform, 1);
    const Vector z_axis = affine_get_column(transform, 2);
    const int zero_axis_count = (vector_dot(x_axis, x_axis) == 0) + (vector_dot(y_axis, y_axis) == 0) +
                                (vector_dot(z_axis, z_axis) == 0);
    return zero_axis_count == 3 || (zero_axis_count == 2 && item->submesh->primitive == PRIMITIVE_TRIANGLES);
}

static inline bool is_item_framed(const DrawItem *item) {
    return get_item_framing(item) == ITEM_FRAMING_INCLUDED && !is_item_collapsed(item);
}

static inline void record_out_of_range_node(BoundsAccumulator *accumulator, const Node *node) {
    if (node && (!accumulator->out_of_range_node || node->id < accumulator->out_of_range_node->id))
        accumulator->out_of_range_node = node;
}
