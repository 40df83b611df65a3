// A thread's memory for the tile that it is drawing.
//
// Shading is deferred through a visibility buffer (Burns and Hunt, "The visibility buffer: a cache-friendly
// approach to deferred shading"). An opaque triangle stores only its depth and record ID per sample, and
// the A-buffer stores translucent fragments. Each strip is then shaded front to back, visible samples only.
// A record ID is the byte offset of a triangle record, or of DrawConstants, in `records`.
#pragma once

#include "raster/adjacency.h"
#include "raster/covering_triangles.h"
#include "raster/curves/curve_tile.h"
#include "raster/depth_ties.h"
#include "raster/pipeline_state.h"
#include "raster/polygon_edges.h"
#include "raster/project.h"

// The surface at which the transmittance falls below this threshold supplies the depth, normal and node ID.
constexpr float DEPTH_TRANSMITTANCE_THRESHOLD = 0.5001F;

// The triangles of one meshlet and one facing that passed the depth test at some sample.
typedef struct VisibleTriangles {
    int count;
    uint32_t triangles[MESHLET_MAX_TRIANGLES + LANES];
    uint32_t record_ids[MESHLET_MAX_TRIANGLES + LANES];
} VisibleTriangles;

// The packets of one fragment batch. A packet is one vector of fragments from one block and one pipeline
// state; each fragment is shaded once for all the samples that it covers.
typedef struct FragmentPackets {
    int count;
    int full_packet_count; // the first packets cover all samples of their blocks, and have no `coverage`
    bool is_full_strip;    // one triangle covers the strip; `blocks` and `record_ids[1..]` are not set
    uint64_t uniform_bits; // one bit per packet whose fragments all belong to one triangle
    int blocks[BLOCKS_PER_STRIP];
    LaneMask coverage[BLOCKS_PER_STRIP][MAX_SAMPLES];
    TinctIndices record_ids[BLOCKS_PER_STRIP];
} FragmentPackets;

typedef struct Strip {
    int first_block;
    bool has_additive_light;      // `color` may exceed the coverage
    uint64_t shaded_blocks;       // one bit per block
    vec3 color[BLOCKS_PER_STRIP]; // premultiplied and summed over the samples; the resolve clears it
    vfloat transmittance[BLOCKS_PER_STRIP * MAX_SAMPLES]; // of the layers already shaded
    // The blocks whose final RGBA8 values are in `pixels`; not in `shaded_blocks`, and without `color`.
    uint64_t encoded_blocks;
    vfloat pixels[BLOCKS_PER_STRIP];
    FragmentPackets packets;

    FragmentLayer visible_samples[BLOCKS_PER_STRIP * MAX_SAMPLES]; // the source of depth and node ID
    // Replaces `color` in an HDR frame: premultiplied color and tone weight. The resolve clears it.
    vec4 hdr_samples[BLOCKS_PER_STRIP * MAX_SAMPLES];
    uint64_t multisampled_blocks;       // see hdr_composite.h
    vec3 normal_sums[BLOCKS_PER_STRIP]; // in view space, summed over the samples
    vec3 packet_normals[BLOCKS_PER_STRIP];
} Strip;

struct TileState {
    RasterContext *context;
    RasterWorker *worker;
    // The rectangle being drawn, in pixels of the frame: the tile, or a horizontal band of the tile if the
    // A-buffer of the whole tile would exceed A_BUFFER_BUDGET.
    int x, y, width, height;
    int band_offset;       // from the top of the tile to `y`
    bool is_split;         // the tile has several bands
    HdrFrame *float_frame; // the resolve target; nullptr if the tile writes the color attachment
    int float_tile_index;  // of this tile in `float_frame`

    SortedBin bin;
    ARRAY(PipelineState) pipelines;
    ARRAY(TinctQuad) records;     // record ID 0 is one quad of zeros
    size_t opaque_pipeline_count; // opaque pipeline states precede translucent states
    size_t peak_pipeline_count, peak_record_count;
    bool has_translucency; // of triangles or curves
    bool has_curves;
    bool has_polygon_edges;    // `polygon_edges` is initialized and not empty
    bool has_fragment_shading; // a pipeline state is a backdrop's, or is not shaded per face
    bool has_backdrop, has_opaque_backdrop;
    bool has_surfaces;         // an item that is not a backdrop is visible
    int max_layer_index;       // of the bin entries that were rasterized
    int traversed_block_count; // by the large triangles of the current bin entry

    // The first `cached_color_count` fragments of `fragment_batch` contain `cached_color`.
    float cached_color[4];
    int cached_color_count;

    ProjectedMeshlet projected_meshlet;
    VisibleTriangles front_faces, back_faces;
    VertexTable vertex_outputs[MAX_PLANES / 4];
    vfloat depth[BLOCKS_PER_TILE * MAX_SAMPLES];
    IntLanes record_ids[BLOCKS_PER_TILE * MAX_SAMPLES];
    vfloat farthest_depth[BLOCKS_PER_TILE]; // over the samples of each pixel, for a single-sample A-buffer
    EdgeTable edge_table;
    ABuffer a_buffer;
    CoveringTriangles covering_triangles;
    DepthTies ties;
    PolygonEdges *polygon_edges; // a separate allocation, whose pages most passes never access
    Strip strip;
    TinctBatch vertex_batch, fragment_batch;
    CurveTile curves;
};

// Returns the x of the top left corner of `tile`, in subpixels from the frame's center.
TINCT_INLINE int32_t get_tile_origin_x(const TileState *tile) {
    return tile->x * SUBPIXELS - tile->context->viewport.width * (SUBPIXELS / 2);
}

TINCT_INLINE int32_t get_tile_origin_y(const TileState *tile) {
    return tile->y * SUBPIXELS - tile->context->viewport.height * (SUBPIXELS / 2);
}

// Returns the block count of `tile`, rounded up to whole strips.
TINCT_INLINE int get_tile_block_count(const TileState *tile) {
    return (tile->height + STRIP_HEIGHT - 1) / STRIP_HEIGHT * BLOCKS_PER_STRIP;
}

TINCT_INLINE int get_packet_block(const FragmentPackets *packets, int packet_index) {
    return packets->is_full_strip ? packet_index : packets->blocks[packet_index];
}

TINCT_INLINE uint64_t get_nonuniform_packets(const FragmentPackets *packets) {
    return ~0ULL >> (64 - packets->count) & ~packets->uniform_bits;
}

TINCT_INLINE LaneMask get_packet_coverage(const FragmentPackets *packets, int packet_index, int sample) {
    return packet_index < packets->full_packet_count ? make_lane_mask(ALL_LANES)
                                                     : packets->coverage[packet_index][sample];
}

// Returns the record IDs of `slot` of the visibility buffer, with 0 for the uncovered samples.
TINCT_INLINE vint get_covered_record_ids(const TileState *tile, int slot) {
    return (vint)zero_inactive_lanes(compare_greater(tile->depth[slot], vzero()),
                                     (vfloat)tile->record_ids[slot].vector);
}

TINCT_INLINE uint32_t get_next_record_id(const TileState *tile) {
    return (uint32_t)(tile->records.count * sizeof(TinctQuad));
}

TINCT_INLINE const float *get_record(const TinctQuad *records, uint32_t record_id) {
    return (const float *)((const char *)records + record_id);
}

// Returns the DrawConstants of the triangle record `record_id`.
TINCT_INLINE const DrawConstants *get_draw_constants(const TileState *tile, uint32_t record_id) {
    uint32_t constants_id = 0;
    __builtin_memcpy(&constants_id, get_record(tile->records.items, record_id) + DRAW_CONSTANTS_SLOT,
                     sizeof constants_id);
    return (const DrawConstants *)get_record(tile->records.items, constants_id);
}

// Returns quad `quad_index` of the DrawConstants of each lane's triangle.
TINCT_INLINE vec4 gather_draw_constants(const TileState *tile, const TinctIndices *record_ids,
                                        int quad_index) {
    const TinctQuad *records = tile->records.items;
    return gather4(records + quad_index, (vint)gather4_at(records, record_ids->lanes, 1).w, 1);
}
