#include "raster/normals.h"

#include "raster/depth_peeling.h"

// Near a silhouette, an interpolated normal can face away from the camera by a cosine of up to
// MAX_SILHOUETTE_COSINE. Beyond that limit, the mesh's normals contradict its winding.
constexpr float MAX_SILHOUETTE_COSINE = 0.25F;

void normals_save_batch(TileState *tile) {
    TINCT_FOR_LANES(i, &tile->fragment_batch) {
        // Clamping removes NaN from the inactive lanes.
        tile->strip.packet_normals[i / LANES] =
            clamp3(normalize3(load3(tile->fragment_batch.normal, i)), -1.0F, 1.0F);
    }
}

// Counts the samples of packet `packet_index` at which its fragments reduce the transmittance below
// DEPTH_TRANSMITTANCE_THRESHOLD.
TINCT_INLINE vfloat count_visible_samples(const TileState *tile, ShadingVariant variant, int packet_index) {
    const Strip *strip = &tile->strip;
    const vfloat threshold = splat(DEPTH_TRANSMITTANCE_THRESHOLD);
    const int first_slot = get_packet_block(&strip->packets, packet_index) * variant.sample_count;
    vfloat visible_sample_count = vzero();
    for (int sample = 0; sample < variant.sample_count; sample++) {
        LaneMask is_visible = get_packet_coverage(&strip->packets, packet_index, sample);
        const vfloat transmittance = strip->transmittance[first_slot + sample];
        if (variant.has_transmittance)
            is_visible = clear_lanes(is_visible, compare_greater(threshold, transmittance));
        if (variant.is_translucent) {
            const vfloat alpha = vsaturate(load(tile->fragment_batch.result[3], packet_index * LANES));
            is_visible &= compare_greater(threshold, transmittance - transmittance * alpha);
        }
        visible_sample_count += zero_inactive_lanes(is_visible, splat(1.0F));
    }
    return visible_sample_count;
}

void normals_accumulate_batch(TileState *tile, ShadingVariant variant) {
    Strip *strip = &tile->strip;
    if (variant.is_translucent && tile->context->pass->peel_mode == PEEL_BEHIND)
        variant.is_translucent =
            !depth_peeling_is_boundary_record(tile, strip->packets.record_ids[0].lanes[0]);
    for (int i = 0; i < strip->packets.count; i++) {
        vec3 *normal_sum = &strip->normal_sums[get_packet_block(&strip->packets, i)];
        *normal_sum = mad3(strip->packet_normals[i], count_visible_samples(tile, variant, i), *normal_sum);
    }
}

static vec3 compute_direction_to_eye(const TileState *tile, int block) {
    const TinctView *view = &tile->context->view;
    const int tile_block = tile->strip.first_block + block;
    const vfloat x = to_float(get_lane_x() + (tile->x + tile_block % BLOCKS_PER_ROW * BLOCK_WIDTH));
    const vfloat y = to_float(get_lane_y() + (tile->y + tile_block / BLOCKS_PER_ROW * BLOCK_HEIGHT));
    return to_eye(view, make3((x + (0.5F - view->principal_point[0])) * view->pixel_width,
                              ((view->principal_point[1] - 0.5F) - y) * view->pixel_size, -1.0F));
}

vec3 normals_compute_world_block(const TileState *tile, int block) {
    const vec3 normal = normalize3(tile->strip.normal_sums[block]);
    const vec3 eye_direction = compute_direction_to_eye(tile, block);
    const vfloat cosine = vmin(dot3(normal, eye_direction), 0.0F);
    // Reflection in the plane normal to `eye_direction` is continuous at a silhouette; negation is not.
    return rotate3(tile->context->view.world_from_view,
                   select3(cosine < -MAX_SILHOUETTE_COSINE, scale3(normal, -1.0F),
                           mad3(eye_direction, -2.0F * cosine, normal)));
}
