#include "raster/a_buffer.h"

#include <string.h>

constexpr uint32_t MAX_INSERTION_SORT_COUNT = 128;

void a_buffer_reset(ABuffer *buffer, int block_count, int sample_count) {
    buffer->sample_count = sample_count;
    buffer->block_count = (size_t)block_count;
    buffer->slot_count = (size_t)block_count * (size_t)sample_count;
    // An odd stride avoids cache set conflicts between the layers of one slot.
    buffer->layer_stride = buffer->slot_count + BLOCKS_PER_STRIP + 1;
    buffer->max_layer_count = 0;
    memset(buffer->layer_counts, 0, (size_t)block_count * sizeof *buffer->layer_counts);
    // The sentinel layer is fully occupied, so that the first fragment starts a new layer.
    memset(buffer->occupied_samples, 0xff, (size_t)block_count * sizeof *buffer->occupied_samples);
}

bool a_buffer_reserve(ABuffer *buffer, size_t capacity) {
    if (capacity <= buffer->capacity)
        return true;
    FragmentLayer *layers = allocate_sparse(capacity, sizeof *layers);
    if (!layers)
        return false;
    if (buffer->max_layer_count > 0)
        memcpy(layers, buffer->layers, (buffer->max_layer_count + 1) * buffer->layer_stride * sizeof *layers);
    free(buffer->layers);
    buffer->layers = layers;
    buffer->capacity = capacity;
    return true;
}

// ---- Insertion ----

// Branchless, because whether a fragment starts a new layer is unpredictable.
TINCT_INLINE void flush_queue(ABuffer *buffer, size_t sample_count) {
    static constexpr int32_t preserve_masks[2] = {-1, 0};
    const FragmentQueue *queue = &buffer->queue;
    FragmentLayer *const layers = buffer->layers;
    const size_t layer_stride = buffer->layer_stride;
    uint32_t max_layer_count = buffer->max_layer_count;
    for (size_t i = 0, queued_count = queue->element_count; i < queued_count; i += sample_count) {
        const size_t block = queue->slots[i] / sample_count;
        LaneMask coverage[MAX_SAMPLES];
        uint64_t sample_bits = 0;
        UNROLLED
        for (size_t sample = 0; sample < sample_count; sample++) {
            coverage[sample] = compare_greater(queue->depths[i + sample], vzero());
            sample_bits |= (uint64_t)get_mask_bits(coverage[sample]) << sample * LANES;
        }
        const uint64_t has_conflict = (buffer->occupied_samples[block] & sample_bits) != 0;
        const uint32_t layer_index = buffer->layer_counts[block] += (uint32_t)has_conflict;
        buffer->occupied_samples[block] =
            (buffer->occupied_samples[block] & (has_conflict - 1)) | sample_bits;
        FragmentLayer *layer = layers + layer_index * layer_stride + block * sample_count;
        const vint record_ids = splat_int((int32_t)queue->record_ids[i]);
        UNROLLED
        for (size_t sample = 0; sample < sample_count; sample++, layer++) {
            __builtin_prefetch(layer + layer_stride, 1);
            layer->depth = (vfloat)(((vint)layer->depth & preserve_masks[has_conflict]) |
                                    (vint)queue->depths[i + sample]);
            layer->record_ids = select_int_lanes(coverage[sample], record_ids, layer->record_ids);
        }
        max_layer_count = MAX(max_layer_count, layer_index);
    }
    buffer->max_layer_count = max_layer_count;
    buffer->queue.element_count = 0;
}

void a_buffer_flush_queue(ABuffer *buffer) {
    if (buffer->sample_count == 1)
        flush_queue(buffer, 1);
    else
        flush_queue(buffer, MAX_SAMPLES);
}

uint32_t a_buffer_count_layers(const ABuffer *buffer) {
    uint32_t layer_count = 0;
    for (size_t first_block = 0; first_block < buffer->block_count; first_block += BLOCKS_PER_STRIP)
        for (size_t block = 0; block < BLOCKS_PER_STRIP; block++)
            layer_count += buffer->layer_counts[first_block + block];
    return layer_count * (uint32_t)buffer->sample_count;
}

// ---- Sorting ----

// One step of an insertion: stores the farther fragments of `previous_layer` and `inserted_layer` in
// `destination`, and stores the nearer fragments in `inserted_layer`. Returns false, with no change, if no
// inserted fragment is nearer.
TINCT_INLINE bool exchange_layers(const FragmentLayer *previous_layer, FragmentLayer *inserted_layer,
                                  FragmentLayer *destination, size_t sample_count) {
    LaneMask is_nearer[MAX_SAMPLES];
    LaneMask is_any_nearer = make_lane_mask(0);
    UNROLLED
    for (size_t sample = 0; sample < sample_count; sample++) {
        is_nearer[sample] = compare_greater(inserted_layer[sample].depth, previous_layer[sample].depth);
        is_any_nearer |= is_nearer[sample];
    }
    if (!get_mask_bits(is_any_nearer))
        return false;
    UNROLLED
    for (size_t sample = 0; sample < sample_count; sample++) {
        const FragmentLayer previous_fragments = previous_layer[sample];
        destination[sample] = select_fragments(is_nearer[sample], previous_fragments, inserted_layer[sample]);
        inserted_layer[sample] =
            select_fragments(is_nearer[sample], inserted_layer[sample], previous_fragments);
    }
    return true;
}

TINCT_INLINE void copy_layer(FragmentLayer *destination, const FragmentLayer *source, size_t sample_count) {
    UNROLLED
    for (size_t sample = 0; sample < sample_count; sample++)
        destination[sample] = (FragmentLayer){source[sample].depth, source[sample].record_ids};
}

// Insertion sorts all samples of a block at once, from `first_layer` to `last_layer`, over layers that are
// `gap` elements apart.
TINCT_INLINE void sort_with_gap(FragmentLayer *first_layer, const FragmentLayer *last_layer,
                                size_t layer_stride, size_t gap, size_t sample_count) {
    for (FragmentLayer *unsorted_layer = first_layer + gap; unsorted_layer <= last_layer;
         unsorted_layer += layer_stride) {
        FragmentLayer inserted_layer[MAX_SAMPLES];
        copy_layer(inserted_layer, unsorted_layer, sample_count);
        FragmentLayer *destination = unsorted_layer;
        while ((size_t)(destination - first_layer) >= gap &&
               exchange_layers(destination - gap, inserted_layer, destination, sample_count))
            destination -= gap;
        if (destination != unsorted_layer)
            copy_layer(destination, inserted_layer, sample_count);
    }
}

TINCT_INLINE bool is_layer_empty(const FragmentLayer *layer, size_t sample_count) {
    vfloat nearest_depth = layer[0].depth;
    UNROLLED
    for (size_t sample = 1; sample < sample_count; sample++)
        nearest_depth = vmax(nearest_depth, layer[sample].depth);
    return !get_mask_bits(compare_greater(nearest_depth, vzero()));
}

// Sorts `layer_count` layers from `first_layer` on, and returns the number that are non-empty afterward.
TINCT_INLINE uint32_t sort_block(FragmentLayer *first_layer, uint32_t layer_count, size_t layer_stride,
                                 size_t sample_count) {
    const FragmentLayer *last_layer = first_layer + (layer_count - 1) * layer_stride;
    // Shellsort avoids quadratic time at high depth complexity.
    for (size_t gap = layer_count > MAX_INSERTION_SORT_COUNT ? layer_count / 3 : 0; gap > 1;
         gap = gap * 3 / 7)
        sort_with_gap(first_layer, last_layer, layer_stride, (gap | 1) * layer_stride, sample_count);
    sort_with_gap(first_layer, last_layer, layer_stride, layer_stride, sample_count);
    while (is_layer_empty(first_layer + (layer_count - 1) * layer_stride, sample_count))
        layer_count--;
    return layer_count;
}

// Large triangles usually arrive in depth order, which one branch per layer detects.
TINCT_INLINE bool is_strip_sorted(const FragmentLayer *first_layer, const uint32_t *layer_counts,
                                  size_t layer_stride, size_t sample_count) {
    uint32_t differing_count_bits = 0;
    for (size_t block = 0; block < BLOCKS_PER_STRIP; block++)
        differing_count_bits |= layer_counts[block] ^ layer_counts[0];
    if (differing_count_bits)
        return false;
    LaneMask inverted_lanes = make_lane_mask(0);
    const FragmentLayer *layer = first_layer;
    for (uint32_t i = 1; i < layer_counts[0] && !get_mask_bits(inverted_lanes); i++, layer += layer_stride)
        for (size_t slot = 0; slot < BLOCKS_PER_STRIP * sample_count; slot++)
            inverted_lanes |= compare_greater(layer[layer_stride + slot].depth, layer[slot].depth);
    return !get_mask_bits(inverted_lanes);
}

TINCT_INLINE uint32_t sort_strip(ABuffer *buffer, int first_block, size_t sample_count) {
    const size_t layer_stride = buffer->layer_stride;
    uint32_t *layer_counts = &buffer->layer_counts[first_block];
    FragmentLayer *first_layer = a_buffer_get_layer(buffer, 1, first_block);
    if (is_strip_sorted(first_layer, layer_counts, layer_stride, sample_count))
        return layer_counts[0];
    uint32_t max_layer_count = 0;
    for (size_t block = 0; block < BLOCKS_PER_STRIP; block++) {
        if (layer_counts[block] > 1)
            layer_counts[block] = sort_block(first_layer + block * sample_count, layer_counts[block],
                                             layer_stride, sample_count);
        max_layer_count = MAX(max_layer_count, layer_counts[block]);
    }
    for (size_t block = 0; block < BLOCKS_PER_STRIP; block++) {
        for (size_t layer_index = layer_counts[block]; layer_index < max_layer_count; layer_index++) {
            UNROLLED
            for (size_t sample = 0; sample < sample_count; sample++)
                first_layer[layer_index * layer_stride + block * sample_count + sample] = (FragmentLayer){};
        }
    }
    return max_layer_count;
}

uint32_t a_buffer_sort_strip(ABuffer *buffer, int first_block) {
    return buffer->sample_count == 1 ? sort_strip(buffer, first_block, 1)
                                     : sort_strip(buffer, first_block, MAX_SAMPLES);
}
