// The work lists that deformations_link builds and deformations_run executes.
#pragma once

#include "render/deform/deformations.h"
#include "render/deform/kernels.h"

constexpr uint32_t SPAN_VERTEX_COUNT = 1024;

// Up to SPAN_VERTEX_COUNT rows of each accumulation level.
typedef struct RowRange {
    const NormalAccumulator *accumulator;
    uint32_t begin_row;
} RowRange;

struct Deformations {
    ThreadPool *pool;
    DeformVertices *deform_vertices;
    AccumulateRows *accumulate_rows;
    DeriveTangentFrames *derive_tangent_frames;
    TinctBatch *batches; // one per worker

    Arena adjacency_arena;
    ARRAY(Adjacency *) adjacencies; // by mesh index; nullptr until needed

    Arena link_arena; // freed by the next link
    ARRAY(Deformation *) instances;
    ARRAY(VertexSpan) spans;
    ARRAY(RowRange) ranges;
    size_t vertex_count;

    // Arguments of the running parallel loop.
    const TinctFrame *frame;
    AccumulationLevel level;
};
