// The depth test, and the output of fragments to the visibility buffer or the A-buffer.
#pragma once

#include "raster/tile_state.h"

#include <float.h>

// Compile-time constants in each inlined copy of the traversal loops.
typedef struct TraversalVariant {
    int sample_count;
    bool is_multisampled;
    bool is_translucent;
    bool is_depth_only;      // opaque fragments store no record ID
    bool tests_ties;         // see depth_ties.h
    bool writes_block_pairs; // an iteration writes two adjacent blocks; only for opaque fragments at one
                             // sample
    bool bypasses_queue;     // fully covered blocks are pushed directly onto the A-buffer
} TraversalVariant;

// A local copy of the output state, which the compiler can allocate to registers during a loop.
typedef struct FragmentWriter {
    TileState *tile;
    const vfloat *occluder_depth;
    size_t queue_element_count;
    LaneMask is_any_sample_covered,
        is_every_sample_covered; // over the translucent samples of the current block so far
} FragmentWriter;

// Fails every depth test, and ties with no depth.
constexpr float UNCOVERED_DEPTH = -INFINITY;

// The samples of one triangle in one slot.
typedef struct SlotFragments {
    size_t slot;
    vfloat depth;        // UNCOVERED_DEPTH outside the triangle
    vint record_ids;     // equal in all lanes
    float tie_tolerance; // an upper bound; read only with `tests_ties`
} SlotFragments;

TINCT_INLINE FragmentWriter begin_fragment_output(TileState *tile, TraversalVariant variant) {
    return (FragmentWriter){
        tile, variant.sample_count < tile->context->sample_count ? tile->farthest_depth : tile->depth,
        .queue_element_count = tile->a_buffer.queue.element_count};
}

TINCT_INLINE void end_fragment_output(const FragmentWriter *writer, TraversalVariant variant) {
    if (variant.is_translucent)
        writer->tile->a_buffer.queue.element_count = writer->queue_element_count;
}

TINCT_INLINE void reserve_queue_blocks(FragmentWriter *writer, TraversalVariant variant, size_t block_count) {
    if (variant.is_translucent &&
        writer->queue_element_count + block_count * (size_t)variant.sample_count > FRAGMENT_QUEUE_CAPACITY) {
        end_fragment_output(writer, variant);
        a_buffer_flush_queue(&writer->tile->a_buffer);
        writer->queue_element_count = 0;
    }
}

// Returns the covered lanes of `fragments` that may tie with the depth buffer.
TINCT_INLINE LaneMask find_tie_candidates(const TileState *tile, SlotFragments fragments) {
    const vfloat depth_difference = vabs(fragments.depth - tile->depth[fragments.slot]);
    return compare_greater(splat(fragments.tie_tolerance), depth_difference);
}

// Corrects `coverage`, the result of the depth test, in `candidate_lanes`.
TINCT_INLINE LaneMask resolve_ties(TileState *tile, SlotFragments fragments, unsigned candidate_lanes,
                                   LaneMask coverage) {
    const FragmentLayer layer = {fragments.depth, fragments.record_ids};
    const FragmentLayer occluders = {tile->depth[fragments.slot], tile->record_ids[fragments.slot].vector};
    return make_lane_mask(
        depth_ties_resolve_lanes(&tile->ties, &layer, &occluders, candidate_lanes, get_mask_bits(coverage)));
}

TINCT_INLINE LaneMask write_opaque_fragments(TileState *tile, TraversalVariant variant,
                                             SlotFragments fragments) {
    const size_t slot = fragments.slot;
    const vfloat stored_depth = tile->depth[slot];
    LaneMask coverage = compare_greater(fragments.depth, stored_depth);
    const unsigned candidate_lanes =
        variant.tests_ties ? get_mask_bits(find_tie_candidates(tile, fragments)) : 0;
    if (__builtin_expect(candidate_lanes, 0))
        coverage = resolve_ties(tile, fragments, candidate_lanes, coverage);
    tile->depth[slot] = vmax(fragments.depth, stored_depth);
    if (!variant.is_depth_only)
        tile->record_ids[slot].vector =
            select_int_lanes(coverage, fragments.record_ids, tile->record_ids[slot].vector);
    return coverage;
}

// Must be called after the last sample of `block`. Coverage is predictable only for the largest triangles, so
// without `bypasses_queue` there is no branch on coverage: an empty block is written to the queue, and
// overwritten by the next block.
TINCT_INLINE void commit_translucent_block(FragmentWriter *writer, TraversalVariant variant, size_t block,
                                           vint record_ids) {
    ABuffer *buffer = &writer->tile->a_buffer;
    if (variant.bypasses_queue && get_mask_bits(writer->is_every_sample_covered) == ALL_LANES) {
        a_buffer_push_full_layer(buffer, block, variant.sample_count,
                                 &buffer->queue.depths[writer->queue_element_count], record_ids);
        return;
    }
    buffer->queue.slots[writer->queue_element_count] = (uint32_t)block * (uint32_t)variant.sample_count;
    buffer->queue.record_ids[writer->queue_element_count] = (uint32_t)record_ids[0];
    writer->queue_element_count +=
        (size_t)(get_mask_bits(writer->is_any_sample_covered) != 0) * (size_t)variant.sample_count;
}

// Must be called for all slots of a block, in ascending order.
TINCT_INLINE LaneMask write_translucent_fragments(FragmentWriter *writer, TraversalVariant variant,
                                                  SlotFragments fragments) {
    TileState *tile = writer->tile;
    LaneMask coverage = compare_greater(fragments.depth, writer->occluder_depth[fragments.slot]);
    const unsigned candidate_lanes =
        variant.tests_ties ? get_mask_bits(find_tie_candidates(tile, fragments)) : 0;
    if (__builtin_expect(candidate_lanes, 0)) {
        coverage = resolve_ties(tile, fragments, candidate_lanes, coverage);
        // Later stages require a visible fragment to be nearer than the opaque surface.
        fragments.depth = vmax(fragments.depth, tile->depth[fragments.slot] * (1 + FLT_EPSILON));
    }
    const size_t sample = fragments.slot % (size_t)variant.sample_count;
    tile->a_buffer.queue.depths[writer->queue_element_count + sample] =
        zero_inactive_lanes(coverage, fragments.depth);
    writer->is_any_sample_covered = sample == 0 ? coverage : writer->is_any_sample_covered | coverage;
    writer->is_every_sample_covered = sample == 0 ? coverage : writer->is_every_sample_covered & coverage;
    if (sample + 1 == (size_t)variant.sample_count)
        commit_translucent_block(writer, variant, fragments.slot / (size_t)variant.sample_count,
                                 fragments.record_ids);
    return coverage;
}

// Returns the lanes that were written.
TINCT_INLINE LaneMask write_fragments(FragmentWriter *writer, TraversalVariant variant,
                                      SlotFragments fragments) {
    return variant.is_translucent ? write_translucent_fragments(writer, variant, fragments)
                                  : write_opaque_fragments(writer->tile, variant, fragments);
}
