// Selects the samples of a strip that supply the depth and the node ID.
#pragma once

#include "raster/tile_state.h"

static inline unsigned find_backdrop_lanes(const TileState *tile, unsigned lanes, vint record_ids) {
    unsigned backdrop_lanes = 0;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = find_first_lane(lanes);
        backdrop_lanes |= get_draw_constants(tile, (uint32_t)record_ids[lane])->is_backdrop << lane;
    }
    return backdrop_lanes;
}

// Replaces the visible sample of `slot` in the `candidate_lanes` where `fragments` is nearer and is not a
// backdrop.
TINCT_INLINE void update_visible_sample(TileState *tile, int slot, LaneMask candidate_lanes,
                                        FragmentLayer fragments) {
    FragmentLayer *visible_sample = &tile->strip.visible_samples[slot];
    LaneMask nearer_lanes = candidate_lanes & compare_greater(fragments.depth, visible_sample->depth);
    if (tile->has_backdrop)
        nearer_lanes = clear_lanes(
            nearer_lanes,
            make_lane_mask(find_backdrop_lanes(tile, get_mask_bits(nearer_lanes), fragments.record_ids)));
    *visible_sample = select_fragments(nearer_lanes, fragments, *visible_sample);
}

// An HDR frame stores no depth for a tile that has only a backdrop.
static inline bool needs_visible_samples(const TileState *tile) {
    const RasterContext *context = tile->context;
    return context->framebuffer.depth.data || context->framebuffer.node_id.data ||
           (context->needs_visible_samples && (tile->has_surfaces || tile->is_split));
}
