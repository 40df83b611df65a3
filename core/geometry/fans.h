// Vertex normals with a crease angle. Creases partition the corners around a position into fans. Each fan has
// one normal, and a vertex that belongs to several fans has a copy for each.
#pragma once

#include "geometry/ring_edges.h"

typedef struct FanCorner {
    Float4 normal_sum; // of the fan, if the corner is its root
    uint32_t parent; // an earlier corner of the fan, or the corner itself; NO_INDEX if the normal is imported
    uint32_t vertex, copy_index;
} FanCorner;

typedef struct FanBuilder {
    const Topology *topology;
    TopologyRange *range;
    float squared_crease_distance; // the threshold for ring_compute_squared_normal_distance
    ARRAY(FanCorner) corners;
} FanBuilder;

// Creates the vertex copies of `ring`, and assigns the copies to the corners. `crease_count` is the
// number of twins whose dihedral angle is a crease. Returns false if allocation fails.
[[nodiscard]] bool fans_generate_normals(FanBuilder *builder, const OneRing *ring, const RingEdges *edges,
                                         uint32_t crease_count);
