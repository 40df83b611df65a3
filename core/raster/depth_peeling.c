#include "raster/depth_peeling.h"

// A material with partial coverage does not occlude the fragments behind it.
static bool is_peel_boundary(const TileState *tile, size_t pipeline_index) {
    const ShaderProgram *program = tile->pipelines.items[pipeline_index].program;
    return program->plan->needs_scene_color &&
           (tile->context->pass->peel_mode == PEEL_FRONT || program->default_blend == TINCT_BLEND_OPAQUE);
}

static size_t count_boundary_pipelines(const TileState *tile) {
    size_t boundary_count = 0;
    for (size_t i = tile->opaque_pipeline_count; i < tile->pipelines.count; i++)
        boundary_count += is_peel_boundary(tile, i);
    return boundary_count;
}

// Returns the subset of `lanes` whose fragments in `layer` are boundaries. Each iteration processes one
// triangle.
static unsigned find_boundary_lanes(const TileState *tile, const FragmentLayer *layer, unsigned lanes) {
    unsigned boundary_lanes = 0;
    while (lanes) {
        const int32_t record_id = layer->record_ids[find_first_lane(lanes)];
        const unsigned triangle_lanes = lanes & lane_bits(layer->record_ids == record_id);
        if (is_peel_boundary(tile, get_draw_constants(tile, (uint32_t)record_id)->pipeline_index))
            boundary_lanes |= triangle_lanes;
        lanes &= ~triangle_lanes;
    }
    return boundary_lanes;
}

LaneMask depth_peeling_find_boundary_lanes(const TileState *tile, const FragmentLayer *layer) {
    return make_lane_mask(find_boundary_lanes(tile, layer, lane_bits(layer->depth > 0.0F)));
}

bool depth_peeling_is_boundary_record(const TileState *tile, uint32_t record_id) {
    return is_peel_boundary(tile, get_draw_constants(tile, record_id)->pipeline_index);
}

// Returns the depth of the nearest boundary fragment in each lane of `layer_count` layers from `first_layer`
// on, or 0.
static vfloat find_boundary_depth(const TileState *tile, const FragmentLayer *first_layer,
                                  uint32_t layer_count) {
    vfloat depth = vzero();
    for (size_t i = 0; i < layer_count; i++) {
        const FragmentLayer *layer = first_layer + i * tile->a_buffer.layer_stride;
        const unsigned lanes = find_boundary_lanes(tile, layer, lane_bits(layer->depth > depth));
        depth = select_lanes(make_lane_mask(lanes), layer->depth, depth);
    }
    return depth;
}

TINCT_INLINE vfloat peel_depth(PeelMode peel_mode, vfloat depth, vfloat boundary_depth) {
    const LaneMask is_behind = compare_greater(boundary_depth, depth);
    if (peel_mode == PEEL_BEHIND)
        return select_lanes(is_behind, vzero(), depth);
    return select_lanes(clear_lanes(compare_greater(boundary_depth, vzero()), is_behind), vzero(), depth);
}

void depth_peeling_peel_strip(TileState *tile, uint32_t layer_count) {
    const PeelMode peel_mode = tile->context->pass->peel_mode;
    const int sample_count = tile->a_buffer.sample_count;
    const size_t boundary_count = count_boundary_pipelines(tile);
    if (layer_count == 0 || boundary_count == 0 ||
        (peel_mode == PEEL_BEHIND && sample_count != tile->context->sample_count))
        return;
    const bool has_only_boundaries = boundary_count == tile->pipelines.count - tile->opaque_pipeline_count;
    FragmentLayer *first_layer = a_buffer_get_layer(&tile->a_buffer, 1, tile->strip.first_block);
    vfloat *opaque_depths = &tile->depth[(size_t)tile->strip.first_block * (size_t)sample_count];
    for (int slot = 0; slot < BLOCKS_PER_STRIP * sample_count; slot++) {
        const vfloat boundary_depth = has_only_boundaries
                                          ? first_layer[slot].depth
                                          : find_boundary_depth(tile, first_layer + slot, layer_count);
        for (size_t i = 0; i < layer_count; i++) {
            vfloat *depth = &first_layer[i * tile->a_buffer.layer_stride + (size_t)slot].depth;
            *depth = peel_depth(peel_mode, *depth, boundary_depth);
        }
        if (peel_mode == PEEL_BEHIND)
            opaque_depths[slot] = peel_depth(peel_mode, opaque_depths[slot], boundary_depth);
    }
}
