#include "raster/resolve.h"

#include "raster/background_shadow.h"
#include "raster/encode.h"
#include "raster/normals.h"
#include "raster/strip_access.h"

// Encodes `tile->strip` in one pixel format into `rows`, which are in the attachment or, at the edge of the
// frame, in scratch memory.
typedef void (*StripEncoder)(TileState *tile, PixelRows rows);

// ---- Color: PIXEL_FORMAT_RGBA8 ----

// Compile-time constants in each inlined copy of the loop.
typedef struct ResolveVariant {
    int sample_count;
    bool is_opaque_linear; // linear light, no translucent fragments, and an opaque background
} ResolveVariant;

TINCT_INLINE vuint resolve_block(TileState *tile, ResolveVariant variant, vec4 background, int block) {
    const float inverse_sample_count = 1.0F / (float)variant.sample_count;
    const vfloat background_weight = sum_background_transmittance(
        tile, !variant.is_opaque_linear && tile->has_translucency, variant.sample_count, block);
    vec3 color =
        scale3(mad3(xyz(background), background_weight, tile->strip.color[block]), inverse_sample_count);
    tile->strip.color[block] = grey3(0.0F);
    vuint alpha_byte = (vuint)splat_int(255);
    if (!variant.is_opaque_linear && (background.w[0] < 1 || tile->strip.has_additive_light)) {
        vfloat alpha = vmad(background_weight, (background.w - 1.0F) * inverse_sample_count, 1.0F);
        // Straight alpha can represent additive light only if the alpha is at least each color channel.
        if (tile->strip.has_additive_light)
            alpha = vmin(vmax(vmax(alpha, color.x), vmax(color.y, color.z)), 1.0F);
        color = min3(scale3(color, 1.0F / vmax(alpha, 1e-6F)), grey3(1.0F));
        alpha_byte = quantize_channel(alpha, false);
    }
    return pack_rgba8(color, alpha_byte, variant.is_opaque_linear || tile->context->pass->frame->linear);
}

// Resolves into `blocks` each block in which the background shadow is visible. Returns one bit per such
// block.
TINCT_INLINE uint64_t resolve_shadowed_blocks(TileState *tile, ResolveVariant variant, vfloat *blocks) {
    ShadowedBlocks shadow;
    sample_shadowed_blocks(tile, variant.sample_count, &shadow);
    uint64_t shadowed_blocks = 0;
    for (int i = 0; i < shadow.block_count; i++) {
        const vfloat alpha = load(shadow.alphas, i * LANES);
        if (!any(alpha > 0.0F))
            continue;
        const int block = shadow.block_indices[i];
        const vec4 background = darken_background(splat4(tile->context->pass->background), alpha);
        blocks[block] = (vfloat)resolve_block(tile, variant, background, block);
        shadowed_blocks |= (uint64_t)1 << block;
    }
    return shadowed_blocks;
}

TINCT_INLINE void encode_color_variant(TileState *tile, ResolveVariant variant, PixelRows rows) {
    const vec4 background = splat4(tile->context->pass->background);
    const vfloat background_pixels = (vfloat)splat_int((int32_t)tile->context->background_pixel);
    vfloat *blocks = tile->strip.pixels;
    for (uint64_t block_bits = ALL_BLOCKS & ~(tile->strip.encoded_blocks | tile->strip.shaded_blocks);
         block_bits; block_bits &= block_bits - 1)
        blocks[__builtin_ctzll(block_bits)] = background_pixels;
    const uint64_t resolved_blocks = tile->context->pass->background_shadow.sample_alphas
                                         ? resolve_shadowed_blocks(tile, variant, blocks)
                                         : 0;
    for (uint64_t block_bits = tile->strip.shaded_blocks & ~resolved_blocks; block_bits;
         block_bits &= block_bits - 1)
        blocks[__builtin_ctzll(block_bits)] =
            (vfloat)resolve_block(tile, variant, background, __builtin_ctzll(block_bits));
    store_32_bit_strip(rows, blocks);
}

static void encode_color_strip(TileState *tile, PixelRows rows) {
    const RasterPass *pass = tile->context->pass;
    const bool is_opaque_linear = pass->frame->linear && !tile->has_translucency && pass->background[3] == 1;
    if (tile->context->sample_count == 1 && is_opaque_linear)
        encode_color_variant(tile, (ResolveVariant){1, true}, rows);
    else if (tile->context->sample_count == 1)
        encode_color_variant(tile, (ResolveVariant){1, false}, rows);
    else if (is_opaque_linear)
        encode_color_variant(tile, (ResolveVariant){MAX_SAMPLES, true}, rows);
    else
        encode_color_variant(tile, (ResolveVariant){MAX_SAMPLES, false}, rows);
}

// ---- Depth: PIXEL_FORMAT_R32F, and normal: PIXEL_FORMAT_RGB32F ----

// Linearizes depth to distance along the view axis.
static void encode_depth_strip(TileState *tile, PixelRows rows) {
    const float depth_scale = (float)tile->context->viewport.depth_scale;
    const float depth_offset = (float)tile->context->viewport.depth_offset;
    vfloat blocks[BLOCKS_PER_STRIP];
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const vfloat depth = find_nearest_visible_sample(tile, block).depth;
        const vfloat distance = tile->context->view.orthographic ? (depth_offset - depth) / depth_scale
                                                                 : depth_offset / (depth + depth_scale);
        blocks[block] = vselect(depth > 0.0F, distance, INFINITY);
    }
    store_32_bit_strip(rows, blocks);
}

static void encode_normal_strip(TileState *tile, PixelRows rows) {
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const vec3 normal = normals_compute_world_block(tile, block);
        const FloatLanes components[] = {{normal.x}, {normal.y}, {normal.z}};
        for (int lane = 0; lane < LANES; lane++) {
            const size_t x = (size_t)(block % BLOCKS_PER_ROW * BLOCK_WIDTH + lane % BLOCK_WIDTH);
            const size_t y = (size_t)(block / BLOCKS_PER_ROW * BLOCK_HEIGHT + lane / BLOCK_WIDTH);
            const float pixel[] = {components[0].lanes[lane], components[1].lanes[lane],
                                   components[2].lanes[lane]};
            memcpy(rows.data + y * rows.stride + x * sizeof pixel, pixel, sizeof pixel);
        }
    }
}

// ---- Any format ----

TINCT_INLINE void write_strip(TileState *tile, const Attachment *attachment, StripEncoder encode_strip) {
    if (!attachment->data)
        return;
    const int top = tile->strip.first_block / BLOCKS_PER_STRIP * STRIP_HEIGHT;
    const int height = MIN(tile->height - top, STRIP_HEIGHT);
    uint8_t *destination = attachment_get_pixel(attachment, tile->x, tile->y + top);
    if (tile->width == TILE_SIZE && height == STRIP_HEIGHT) {
        encode_strip(tile, (PixelRows){destination, attachment->stride});
        return;
    }
    uint8_t scratch_rows[STRIP_HEIGHT][TILE_SIZE * MAX_PIXEL_SIZE];
    encode_strip(tile, (PixelRows){(uint8_t *)scratch_rows, sizeof scratch_rows[0]});
    for (int row = 0; row < height; row++)
        memcpy(destination + (size_t)row * attachment->stride, scratch_rows[row],
               get_pixel_size(attachment->format) * (size_t)tile->width);
}

void resolve_strip(TileState *tile) {
    const Framebuffer *framebuffer = &tile->context->framebuffer;
    write_strip(tile, &framebuffer->color, encode_color_strip);
    write_strip(tile, &framebuffer->depth, encode_depth_strip);
    write_strip(tile, &framebuffer->node_id, store_node_id_strip);
    write_strip(tile, &framebuffer->normal, encode_normal_strip);
}

// ---- Tiles without geometry ----

// Overwrites the background at `pixel_count` <= TINCT_BATCH pixels of row `y`, from column `x` on.
static void draw_shadow_span(const RasterContext *context, int x, int y, int pixel_count) {
    const RasterPass *pass = context->pass;
    const vec4 background = splat4(pass->background);
    const bool is_linear = pass->frame->linear;
    uint8_t *destination = attachment_get_pixel(&context->framebuffer.color, x, y);
    TinctRow pixel_centers[2], alphas;
    for (int i = 0; i < pixel_count; i += LANES)
        store2(pixel_centers, i, make2(to_float(lane_index() + (x + i)) + 0.5F, (float)y + 0.5F));
    pass->background_shadow.sample_alphas(pass->background_shadow.state, &context->view, pixel_centers,
                                          pixel_count, alphas);
    for (int i = 0; i < pixel_count; i += LANES, destination += sizeof(vuint)) {
        if (!any(load(alphas, i) > 0.0F))
            continue;
        const vec4 color = darken_background(background, load(alphas, i));
        const vuint packed_pixels = pack_rgba8(xyz(color), quantize_channel(color.w, false), is_linear);
        if (i + LANES <= pixel_count)
            memcpy(destination, &packed_pixels, sizeof packed_pixels);
        else
            memcpy(destination, &packed_pixels, (size_t)(pixel_count - i) * sizeof(uint32_t));
    }
}

static void draw_background_shadow(const RasterContext *context, PixelRectangle tile_bounds) {
    const PixelRectangle bounds = clip_to_background_shadow(context->pass, tile_bounds);
    for (int y = bounds.y; y < bounds.y + bounds.height; y++)
        for (int offset_x = 0; offset_x < bounds.width; offset_x += TINCT_BATCH)
            draw_shadow_span(context, bounds.x + offset_x, y, MIN(bounds.width - offset_x, TINCT_BATCH));
}

void resolve_clear_rectangle(const RasterContext *context, int x, int y, int width, int height) {
    const Framebuffer *framebuffer = &context->framebuffer;
    const PixelRectangle bounds = {x, y, width, height};
    fill_rectangle(&framebuffer->color, bounds, splat_int((int32_t)context->background_pixel));
    if (framebuffer->color.data && context->pass->background_shadow.sample_alphas)
        draw_background_shadow(context, bounds);
    fill_rectangle(&framebuffer->depth, bounds, (vint)splat(INFINITY));
    fill_rectangle(&framebuffer->node_id, bounds, splat_int(0));
    fill_rectangle(&framebuffer->normal, bounds, splat_int(0));
}
