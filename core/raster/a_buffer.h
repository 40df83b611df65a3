// Order-independent transparency with an A-buffer (Carpenter, "The A-buffer, an antialiased hidden surface
// method"): every translucent fragment of a tile is stored, and the fragments of each sample are sorted by
// depth.
//
// Each block has a stack of layers. A triangle is added to the top layer unless one of its samples is
// occupied there, so a surface of many triangles fills one layer, and surfaces that arrive in depth order
// need no sorting.
#pragma once

#include "raster/block.h"

// Sufficient for the blocks of LANES small triangles, or several block rows of a large one.
constexpr int FRAGMENT_QUEUE_CAPACITY = (LANES * MAX_SMALL_TRIANGLE_BLOCKS + BLOCKS_PER_ROW) * MAX_SAMPLES;

// At most one fragment per lane of one slot. Depth 0 marks an empty lane.
typedef struct FragmentLayer {
    vfloat depth;
    vint record_ids;
} FragmentLayer;

// Fragments awaiting insertion. The samples of one triangle in one block are consecutive elements, and only
// the first element has a slot and a record ID.
typedef struct FragmentQueue {
    size_t element_count;
    vfloat depths[FRAGMENT_QUEUE_CAPACITY];
    uint32_t slots[FRAGMENT_QUEUE_CAPACITY];
    uint32_t record_ids[FRAGMENT_QUEUE_CAPACITY];
} FragmentQueue;

typedef struct ABuffer {
    FragmentLayer *layers; // indexed by layer_index * layer_stride + slot; layer 0 is a sentinel
    size_t capacity;
    int sample_count; // 1 if all fragments are TINCT_BLEND_SOFT, whatever the sample count of the pass
    size_t block_count, slot_count, layer_stride;
    uint32_t max_layer_count;
    uint32_t layer_counts[BLOCKS_PER_TILE];     // per block; also the index of its top layer
    uint64_t occupied_samples[BLOCKS_PER_TILE]; // of each top layer: LANES bits per sample
    FragmentQueue queue;
} ABuffer;

#define a_buffer_reset TINCT_ISA_NAME(a_buffer_reset)
void a_buffer_reset(ABuffer *buffer, int block_count, int sample_count);

// Grows `buffer->layers` to at least `capacity` elements, preserving its content. Returns false if allocation
// fails.
#define a_buffer_reserve TINCT_ISA_NAME(a_buffer_reserve)
[[nodiscard]] bool a_buffer_reserve(ABuffer *buffer, size_t capacity);

#define a_buffer_flush_queue TINCT_ISA_NAME(a_buffer_flush_queue)
void a_buffer_flush_queue(ABuffer *buffer);

// Returns the number of layers over all slots of `buffer`.
#define a_buffer_count_layers TINCT_ISA_NAME(a_buffer_count_layers)
uint32_t a_buffer_count_layers(const ABuffer *buffer);

// Sorts every lane of the strip at `first_block` front to back, pads its slots with empty layers to a common
// layer count, and returns that count.
#define a_buffer_sort_strip TINCT_ISA_NAME(a_buffer_sort_strip)
uint32_t a_buffer_sort_strip(ABuffer *buffer, int first_block);

TINCT_INLINE FragmentLayer select_fragments(LaneMask mask, FragmentLayer if_true, FragmentLayer if_false) {
    return (FragmentLayer){select_lanes(mask, if_true.depth, if_false.depth),
                           select_int_lanes(mask, if_true.record_ids, if_false.record_ids)};
}

// Returns the layer of the first sample of `block`.
TINCT_INLINE FragmentLayer *a_buffer_get_layer(const ABuffer *buffer, size_t layer_index, int block) {
    return buffer->layers + layer_index * buffer->layer_stride + (size_t)(block * buffer->sample_count);
}

// Adds to `block` a layer of triangle `record_ids`, with the `depths` of all samples. The queue must contain
// no fragment of `block`.
TINCT_INLINE void a_buffer_push_full_layer(ABuffer *buffer, size_t block, int sample_count,
                                           const vfloat *depths, vint record_ids) {
    const uint32_t layer_index = ++buffer->layer_counts[block];
    buffer->occupied_samples[block] = UINT64_MAX;
    FragmentLayer *layer = buffer->layers + layer_index * buffer->layer_stride + block * (size_t)sample_count;
    UNROLLED
    for (int sample = 0; sample < sample_count; sample++)
        layer[sample] = (FragmentLayer){depths[sample], record_ids};
    if (layer_index > buffer->max_layer_count)
        buffer->max_layer_count = layer_index;
}
