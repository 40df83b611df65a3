// The support function of the scene's vertices, sampled in a few directions. The camera fit depends on the
// geometry through these values alone.
#pragma once

#include "base/cpu.h"
#include "render/scene_item.h"

constexpr int MAX_DIRECTION_COUNT = 48;

// The directions are stored as a structure of arrays; unused elements are zero.
typedef struct SupportQuery {
    alignas(64) float directions[3][MAX_DIRECTION_COUNT];
    float lengths[MAX_DIRECTION_COUNT];
    int direction_count;

    Affine query_from_world; // a similarity transform that normalizes the scene to about unit size
    double scale;            // the scale factor of query_from_world
    // Each point is revolved about the y axis: its distance from the axis becomes x.
    bool is_revolved;
    bool uses_bounding_boxes; // the corners of each item's box replace its vertices
    const TinctFrame *frame;
    const TinctView *view; // approximates the camera's view, for plugins that displace layers
} SupportQuery;

// For each direction, the maximum dot product with any accumulated point.
typedef struct Support {
    alignas(64) float values[MAX_DIRECTION_COUNT];
} Support;

// Extends `support` by `vertex_count` vertices of `item->submesh` from index `first_vertex`, and by their
// outermost layer, omitting vertices outside the framed bounds. The result is independent of the instruction
// set and of the order of the calls.
typedef void AccumulateSupport(const SupportQuery *query, const DrawItem *item, uint32_t first_vertex,
                               uint32_t vertex_count, Support *support, TinctBatch *batch);
ISA_DECLARE(AccumulateSupport, accumulate_support);
