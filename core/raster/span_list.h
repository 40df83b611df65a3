// The blocks in which the small triangles of a meshlet cover a sample, as one flat list. A loop per triangle
// or per row would mispredict its exit branch, which costs more than writing its blocks.
#pragma once

#include "raster/fragment_output.h"

// A run is the covered blocks of one triangle in one block row. LANES triangles have at most
// MAX_BATCH_RUNS runs.
constexpr int MAX_BATCH_RUNS = TILE_SIZE / BLOCK_HEIGHT * LANES;
constexpr int RUN_CAPACITY = MAX_BATCH_RUNS + 176;
// A span word has one byte for each of four sample rows: the samples of a pixel row, or without multisampling
// the pixel rows of the block. A byte is SPAN_BYTE_BIAS minus the start or the end of the span, so that its
// top bit after adding x is the result of a comparison with x.
constexpr int SPAN_BYTE_BIAS = 128;
constexpr int SPANS_PER_WORD = 4;

// Arrays of one element per small triangle.
typedef struct SpanTriangles {
    alignas(vfloat) float depth_steps_x[MESHLET_MAX_TRIANGLES], depth_steps_y[MESHLET_MAX_TRIANGLES];
    float sample_depth_offsets[MAX_SAMPLES - 1][MESHLET_MAX_TRIANGLES]; // from sample 0
    float tie_tolerances[MESHLET_MAX_TRIANGLES];
    uint32_t record_ids[MESHLET_MAX_TRIANGLES];
    uint32_t written_lanes[MESHLET_MAX_TRIANGLES]; // nonzero if a sample passed the depth test
} SpanTriangles;

typedef struct SpanList {
    SpanTriangles triangles;
    // Arrays of one element per run.
    alignas(vfloat) uint32_t start_words[BLOCK_HEIGHT][RUN_CAPACITY], end_words[BLOCK_HEIGHT][RUN_CAPACITY];
    float row_depths[RUN_CAPACITY];       // at sample 0 of the first pixel of the block row
    uint32_t first_entries[RUN_CAPACITY]; // run index * BLOCKS_PER_ROW + first block column, in both halves
    uint32_t block_counts[RUN_CAPACITY];
    struct {
        uint16_t triangle_index, first_block; // of the block row
    } locations[RUN_CAPACITY];
    size_t run_count;
    size_t triangle_count; // of the runs, in whole vectors
    bool tests_ties;
} SpanList;

// Writes the fragments of the runs in `span_list`, removes the runs, and returns their block count.
#define span_list_flush TINCT_ISA_NAME(span_list_flush)
size_t span_list_flush(SpanList *span_list, TileState *tile, const RasterState *state);
