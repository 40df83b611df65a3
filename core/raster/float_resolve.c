#include "raster/float_resolve.h"

#include "raster/background_shadow.h"
#include "raster/encode.h"
#include "raster/hdr_average.h"
#include "raster/hdr_composite.h"
#include "raster/strip_access.h"
#include "raster/tiled_image_store.h"

// One strip of one image, in the rasterizer's block layout.
typedef struct BlockPlanes {
    vfloat channels[MAX_CHANNEL_COUNT][BLOCKS_PER_STRIP];
} BlockPlanes;

static PixelRows get_strip_rows(float *strip_row) {
    return (PixelRows){(uint8_t *)strip_row, TILE_SIZE * sizeof(float)};
}

static void store_planes(const BlockPlanes *planes, int channel_count, TinctRow *rows) {
    for (int channel = 0; channel < channel_count; channel++)
        store_32_bit_strip(get_strip_rows(rows[channel]), planes->channels[channel]);
}

// ---- Color ----

// `background_weight` is the mean transmittance to the background.
TINCT_INLINE vec4 add_background(vec3 color, vec4 background, vfloat background_weight) {
    return make4(mad3(xyz(background), background_weight, color),
                 vmad(background.w - 1.0F, background_weight, 1.0F));
}

// Display values contribute at most their weight to the blended `sample`, so any excess over 1 is radiance.
TINCT_INLINE vfloat adjust_blended_tone_weight(HdrSample sample) {
    const vfloat display_weight = vmax(sample.color.w - sample.tone_weight, 0.0F);
    const vfloat peak_channel = vmax(get_peak_channel(xyz(sample.color)), 1.0F);
    return vselect(sample.tone_weight > 0.0F, sample.color.w - display_weight / peak_channel, 0.0F);
}

// Composites sample `sample_index` of `block` over `background`, and clears the sample.
TINCT_INLINE HdrSample consume_hdr_sample(TileState *tile, int sample_count, vec4 background, int block,
                                          int sample_index) {
    vec4 *surface_color = &tile->strip.hdr_samples[block * sample_count + sample_index];
    const vfloat transmittance =
        get_background_transmittance(tile, tile->has_translucency, sample_count, block, sample_index);
    HdrSample sample = {add_background(xyz(*surface_color), background, transmittance), surface_color->w};
    if (tile->has_translucency && any(sample.tone_weight > 0.0F))
        sample.tone_weight = adjust_blended_tone_weight(sample);
    *surface_color = make4(grey3(0.0F), 0.0F);
    return sample;
}

static HdrSample resolve_multisampled_block(TileState *tile, vfloat shadow_alpha, int block) {
    const vec4 background = darken_background(splat4(tile->context->pass->background), shadow_alpha);
    HdrSample samples[MAX_SAMPLES];
    UNROLLED
    for (int i = 0; i < MAX_SAMPLES; i++)
        samples[i] = consume_hdr_sample(tile, MAX_SAMPLES, background, block, i);
    return average_hdr_samples(samples, MAX_SAMPLES, tile->context->pass->frame->linear);
}

TINCT_INLINE HdrSample resolve_display_block(TileState *tile, int sample_count, vec4 background, int block) {
    const float inverse_sample_count = 1.0F / (float)sample_count;
    const vec3 color = scale3(tile->strip.color[block], inverse_sample_count);
    tile->strip.color[block] = grey3(0.0F);
    const vfloat background_weight =
        sum_background_transmittance(tile, tile->has_translucency, sample_count, block);
    return (HdrSample){add_background(color, background, background_weight * inverse_sample_count), vzero()};
}

TINCT_INLINE void store_color_block(BlockPlanes *planes, int block, HdrSample pixel) {
    planes->channels[0][block] = pixel.color.x;
    planes->channels[1][block] = pixel.color.y;
    planes->channels[2][block] = pixel.color.z;
    planes->channels[3][block] = pixel.color.w;
    planes->channels[TONE_WEIGHT_CHANNEL][block] = pixel.tone_weight;
}

// Writes the alpha of the background shadow in each block to `alphas`.
TINCT_INLINE void sample_shadow_alphas(const TileState *tile, int sample_count,
                                       vfloat alphas[BLOCKS_PER_STRIP]) {
    ShadowedBlocks shadowed_blocks;
    sample_shadowed_blocks(tile, sample_count, &shadowed_blocks);
    UNROLLED
    for (int block = 0; block < BLOCKS_PER_STRIP; block++)
        alphas[block] = vzero();
    for (int i = 0; i < shadowed_blocks.block_count; i++)
        alphas[shadowed_blocks.block_indices[i]] = load(shadowed_blocks.alphas, i * LANES);
}

TINCT_INLINE void resolve_color_blocks(TileState *tile, int sample_count, BlockPlanes *planes) {
    const vec4 clear_color = splat4(tile->context->pass->background);
    const uint64_t shaded_blocks = tile->strip.shaded_blocks;
    const bool is_hdr = tile->context->view.is_hdr;
    const uint64_t multisampled_blocks = sample_count > 1 ? get_multisampled_blocks(tile) : 0;
    vfloat shadow_alphas[BLOCKS_PER_STRIP];
    sample_shadow_alphas(tile, sample_count, shadow_alphas);
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const vec4 background = darken_background(clear_color, shadow_alphas[block]);
        if (!(shaded_blocks >> block & 1))
            store_color_block(planes, block, (HdrSample){background, vzero()});
        else if (!is_hdr)
            store_color_block(planes, block, resolve_display_block(tile, sample_count, background, block));
        else if (multisampled_blocks >> block & 1)
            store_color_block(planes, block, resolve_multisampled_block(tile, shadow_alphas[block], block));
        else
            store_color_block(planes, block, consume_hdr_sample(tile, sample_count, background, block, 0));
    }
    tile->strip.multisampled_blocks = 0;
}

// Straight alpha can represent additive light only if alpha is at least the light's peak channel.
static void raise_alpha_to_peak_channel(BlockPlanes *planes, bool is_hdr) {
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        vfloat alpha = planes->channels[3][block];
        for (int channel = 0; channel < 3; channel++) {
            alpha = vmax(alpha, planes->channels[channel][block]);
            if (!is_hdr)
                planes->channels[channel][block] = vmin(planes->channels[channel][block], 1.0F);
        }
        planes->channels[3][block] = vmin(alpha, 1.0F);
    }
}

static void resolve_color(TileState *tile, TinctRow *rows) {
    const RasterContext *context = tile->context;
    BlockPlanes planes;
    if (context->sample_count == 1)
        resolve_color_blocks(tile, 1, &planes);
    else
        resolve_color_blocks(tile, MAX_SAMPLES, &planes);
    if (tile->strip.has_additive_light)
        raise_alpha_to_peak_channel(&planes, context->view.is_hdr);
    store_planes(&planes, FRAME_IMAGE_CHANNEL_COUNTS[FRAME_IMAGE_COLOR], rows);
    if (!context->pass->frame->linear && !context->supersampled_frames)
        decode_strip_color(rows);
}

// ---- Depth, normal and node ID ----

// Returns the mean inverse distance and the coverage of `block`.
TINCT_INLINE vec2 resolve_depth_block(const TileState *tile, int sample_count, bool is_orthographic,
                                      int block) {
    const float depth_scale = (float)tile->context->viewport.depth_scale;
    const float depth_offset = (float)tile->context->viewport.depth_offset;
    const vfloat sample_weight = splat(1.0F / (float)sample_count);
    vec2 weighted_sum = make2(0.0F, 0.0F);
    UNROLLED
    for (int i = 0; i < sample_count; i++) {
        const vfloat depth = tile->strip.visible_samples[block * sample_count + i].depth;
        const vfloat coverage_weight = zero_inactive_lanes(compare_greater(depth, vzero()), sample_weight);
        const vfloat inverse_distance = is_orthographic ? depth_scale / vmax(depth_offset - depth, 1e-7F)
                                                        : (depth + depth_scale) * (1 / depth_offset);
        weighted_sum =
            make2(vmad(inverse_distance, coverage_weight, weighted_sum.x), weighted_sum.y + coverage_weight);
    }
    return weighted_sum;
}

static void resolve_depth(TileState *tile, TinctRow *rows) {
    const bool is_orthographic = tile->context->view.orthographic;
    const bool is_multisampled = tile->context->sample_count > 1;
    BlockPlanes planes;
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const vec2 depth_channels = is_multisampled
                                        ? resolve_depth_block(tile, MAX_SAMPLES, is_orthographic, block)
                                        : resolve_depth_block(tile, 1, is_orthographic, block);
        planes.channels[0][block] = depth_channels.x;
        planes.channels[1][block] = depth_channels.y;
    }
    store_planes(&planes, 2, rows);
}

static void resolve_normal(TileState *tile, TinctRow *rows) {
    BlockPlanes planes;
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const vec3 mean_normal =
            scale3(tile->strip.normal_sums[block], 1.0F / (float)tile->context->sample_count);
        planes.channels[0][block] = mean_normal.x;
        planes.channels[1][block] = mean_normal.y;
        planes.channels[2][block] = mean_normal.z;
    }
    store_planes(&planes, 3, rows);
}

static void resolve_node_id(TileState *tile, TinctRow *rows) {
    store_node_id_strip(tile, get_strip_rows(rows[0]));
}

// ---- All images ----

static bool has_strip_content(const TileState *tile, FrameImage image) {
    const bool is_shaded = tile->strip.shaded_blocks != 0;
    return image == FRAME_IMAGE_COLOR ? is_shaded || tile->context->pass->background_shadow.sample_alphas
                                      : is_shaded && tile->has_surfaces;
}

void float_resolve_strip(TileState *tile) {
    static void (*const resolvers[FRAME_IMAGE_COUNT])(TileState *, TinctRow *) = {
        resolve_color, resolve_depth, resolve_normal, resolve_node_id};
    const int strip_index = tile->band_offset / STRIP_HEIGHT + tile->strip.first_block / BLOCKS_PER_STRIP;
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++) {
        if (!hdr_frame_has_image(tile->float_frame, i) || !has_strip_content(tile, (FrameImage)i))
            continue;
        TinctRow rows[MAX_CHANNEL_COUNT];
        resolvers[i](tile, rows);
        tiled_image_store_strip(&tile->float_frame->images[i], tile->float_tile_index, strip_index, rows);
    }
}

// ---- Tiles without geometry ----

// Returns false, with `rows` unspecified, if the shadow's alpha is 0 throughout `bounds`.
static bool draw_shadow_strip(const RasterContext *context, PixelRectangle bounds, TinctRow *rows) {
    const RasterPass *pass = context->pass;
    TinctRow pixel_centers[2], alphas;
    for (int i = 0; i < TINCT_BATCH; i += LANES) {
        const int y = bounds.y + i / TILE_SIZE;
        store2(pixel_centers, i,
               make2(to_float(lane_index() + (bounds.x + i % TILE_SIZE)) + 0.5F, (float)y + 0.5F));
    }
    pass->background_shadow.sample_alphas(pass->background_shadow.state, &context->view, pixel_centers,
                                          TINCT_BATCH, alphas);
    const vec4 clear_color = splat4(pass->background);
    vfloat max_alpha = vzero();
    for (int i = 0; i < TINCT_BATCH; i += LANES) {
        store4(rows, i, darken_background(clear_color, load(alphas, i)));
        store(rows[TONE_WEIGHT_CHANNEL], i, vzero());
        max_alpha = vmax(max_alpha, load(alphas, i));
    }
    return any(max_alpha > 0.0F);
}

void float_resolve_empty_tile(const RasterContext *context, int tile_index) {
    const RasterPass *pass = context->pass;
    if (!context->view.is_hdr || !pass->background_shadow.sample_alphas)
        return;
    const PixelRectangle tile_bounds = get_tile_bounds(pass->width, pass->height, tile_index);
    for (int i = 0; i < count_strips(tile_bounds); i++) {
        const PixelRectangle bounds = get_strip_bounds(tile_bounds, i);
        TinctRow rows[MAX_CHANNEL_COUNT];
        if (clip_to_background_shadow(pass, bounds).width == 0 || !draw_shadow_strip(context, bounds, rows))
            continue;
        if (!pass->frame->linear)
            decode_strip_color(rows);
        tiled_image_store_strip(&pass->hdr_frame->images[FRAME_IMAGE_COLOR], tile_index, i, rows);
    }
}
