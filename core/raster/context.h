// The state that all threads share during one pass.
//
// The architecture is sort-middle (Molnar et al., "A sorting classification of parallel rendering"). Meshlets
// are binned into the tiles that they overlap, and each tile is then drawn within one core's cache. A tile
// projects its meshlets again, which is cheaper than storing their triangles.
#pragma once

#include "geometry/meshlets.h"
#include "raster/draw_state.h"

#include <stdatomic.h>

constexpr int CACHE_LINE_SIZE = 64;

// One layer of one meshlet, in one tile.
typedef struct BinEntry {
    const Meshlet *meshlet;
    uint32_t meshlet_index, draw_index;
    float nearest_depth, farthest_depth; // the maximum and minimum depth of the meshlet's vertices
    uint16_t layer_index;
    uint8_t blend;                    // a TinctBlend other than TINCT_BLEND_AS_MATERIAL
    bool is_shell;                    // a translucent layer of a draw that has several layers
    uint8_t left, top, right, bottom; // the bounding box in pixels of the tile, inclusive
} BinEntry;

constexpr int BIN_CHUNK_CAPACITY = 7;

// A node of the linked list that one thread builds for one tile.
typedef struct BinChunk {
    uint32_t previous_index; // 0 ends the list
    uint32_t entry_count;
    BinEntry entries[BIN_CHUNK_CAPACITY];
} BinChunk;

// A draw whose meshlets are binned by several tasks.
typedef struct LargeDraw {
    uint32_t draw_index;
    size_t meshlet_end; // the inclusive prefix sum of meshlet counts, over all layers
} LargeDraw;

typedef enum RasterError {
    RASTER_ERROR_NONE,
    RASTER_ERROR_OUT_OF_MEMORY,
    RASTER_ERROR_TRANSLUCENT_DEPTH,
    RASTER_ERROR_OVERDRAW,
} RasterError;

// The layout depends on the SIMD width, so the definition is visible only in the kernels.
typedef struct TileState TileState;

typedef struct CurvePass CurvePass;

// Per-thread state.
typedef struct RasterWorker {
    alignas(CACHE_LINE_SIZE) TileState *tile;
    uint32_t *bin_heads; // for each tile, the index of the last chunk that this thread added
    size_t next_chunk_index, end_chunk_index; // the range of reserved, unused chunks
    uint64_t triangle_count;
    uint64_t pending_overdraw; // not yet added to RasterContext.overdraw
    bool has_visible_fragments;
    bool has_curves;         // this thread has binned an item with curves
    BinChunk overflow_chunk; // receives entries once the chunk pool is exhausted
} RasterWorker;

typedef struct RasterContext {
    const RasterPass *pass;
    Viewport viewport;
    TinctView view;
    Framebuffer framebuffer; // the attachments that tiles write: the pass's, or supersampled
    bool needs_normals;
    bool needs_visible_samples; // for the HDR frame
    int sample_count;
    uint32_t background_pixel;
    const atomic_bool *cancellation_flag;
    _Atomic RasterError error;

    const bool *is_duplicate; // by draw index: the items to omit; may be nullptr
    DrawState *draws;
    LargeDraw *large_draws;
    const CurvePass *curves; // nullptr unless a draw has curves
    BinChunk *chunks;
    size_t chunk_capacity;
    RasterWorker *workers;
    HdrFrame *supersampled_frames; // one output tile for each worker, in a supersampled color pass
    int worker_count;
    uint64_t overdraw_budget; // see overdraw.h

    // The counters have their own cache line, since all threads write to that line.
    alignas(CACHE_LINE_SIZE) atomic_size_t large_draw_count;
    atomic_size_t chunk_count; // continues past `chunk_capacity`, to size the next attempt
    _Atomic uint64_t overdraw;
} RasterContext;

static inline bool is_pass_aborted(const RasterContext *context) {
    return context->error != RASTER_ERROR_NONE || *context->cancellation_flag;
}

// Prefetches `byte_count` bytes at `address`. A cache miss can take longer than drawing a meshlet.
static inline void prefetch_bytes(const void *address, size_t byte_count) {
    for (size_t offset = 0; offset < byte_count; offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)address + offset);
    // GCC removes calls to a function whose only effect is a prefetch.
    __asm__ volatile("");
}
