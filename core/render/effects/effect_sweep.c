// Runs one effect stage over tiles, fused with tone mapping and encoding so that a batch remains in the
// cache.
#include "raster/encode.h"
#include "raster/tiled_image_store.h"
#include "render/effects/blur_pyramid.h"
#include "render/effects/overlay.h"
#include "render/effects/tile_window.h"

static_assert(TINCT_EFFECT_BATCH_WIDTH == TILE_SIZE);

constexpr int FIRST_PLANES[FRAME_IMAGE_COUNT] = {TINCT_PLANE_COLOR, TINCT_PLANE_INVERSE_DEPTH,
                                                 TINCT_PLANE_NORMAL, TINCT_PLANE_ID};

typedef struct EffectTile {
    const EffectSweep *sweep;
    int tile_index;
    TileWindow window; // `window.planes` are indexed by TinctPlane
    uint32_t inputs;   // the TINCT_EFFECT_IN_* bits that the current stage reads
    TinctEffectBatch batch;
} EffectTile;

// ---- Inputs ----

static const TiledImage *get_input_image(const EffectSweep *sweep, int image_index) {
    return image_index == FRAME_IMAGE_COLOR && sweep->color ? sweep->color
                                                            : &sweep->frame->images[image_index];
}

static TileWindow get_plane_window(const EffectTile *tile, int first_plane) {
    TileWindow window = tile->window;
    window.planes += (size_t)first_plane * get_window_size(window.radius);
    return window;
}

// Returns a rectangle that contains every pixel of `tile` whose window radius includes a non-background pixel
// of one of `background_inputs`. Returns the whole tile if `background_inputs` is 0.
static PixelRectangle find_affected_pixels(const EffectTile *tile, uint32_t background_inputs) {
    const TileWindow *window = &tile->window;
    if (background_inputs == 0 || (background_inputs & TINCT_EFFECT_IN_FILTERED &&
                                   !tile_window_is_level_negligible(window, tile->sweep->pyramid)))
        return window->tile;
    PixelRectangle content_bounds = {};
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++)
        if (background_inputs >> i & 1)
            content_bounds =
                unite_rectangles(content_bounds, tiled_image_find_content(get_input_image(tile->sweep, i),
                                                                          tile_window_get_bounds(window)));
    return content_bounds.width > 0
               ? intersect_rectangles(expand_rectangle(content_bounds, window->radius), window->tile)
               : content_bounds;
}

// Sets the strip range of `tile->window` to the strips that a stage must process, given `background_inputs`.
static void select_strips(EffectTile *tile, uint32_t background_inputs) {
    TileWindow *window = &tile->window;
    const PixelRectangle bounds = find_affected_pixels(tile, background_inputs);
    const int top = bounds.width > 0 ? bounds.y - window->tile.y : 0;
    window->first_strip = top / STRIP_HEIGHT;
    window->end_strip = (top + bounds.height + STRIP_HEIGHT - 1) / STRIP_HEIGHT;
}

static bool has_selected_strips(const EffectTile *tile) {
    return tile->window.first_strip < tile->window.end_strip;
}

static bool is_strip_selected(const EffectTile *tile, int strip_index) {
    return strip_index >= tile->window.first_strip && strip_index < tile->window.end_strip;
}

// At radius 0, a strip of a tiled image has the layout of a window, and is read in place.
static void fill_windows(const EffectTile *tile) {
    const EffectSweep *sweep = tile->sweep;
    if (!has_selected_strips(tile))
        return;
    for (int i = 0; tile->window.radius > 0 && i < FRAME_IMAGE_COUNT; i++) {
        const TileWindow window = get_plane_window(tile, FIRST_PLANES[i]);
        if (tile->inputs >> i & 1)
            tile_window_copy_image(&window, get_input_image(sweep, i));
    }
    if (tile->inputs & TINCT_EFFECT_IN_FILTERED) {
        const TileWindow window = get_plane_window(tile, TINCT_PLANE_FILTERED);
        tile_window_upsample_level(&window, sweep->pyramid, sweep->job->view->width,
                                   sweep->job->view->height);
    }
}

static void bind_planes(EffectTile *tile, int strip_index) {
    const float **planes = tile->batch.planes;
    const int top = strip_index * STRIP_HEIGHT;
    for (int plane = 0; plane < TINCT_PLANE_COUNT; plane++) {
        const bool is_filtered = plane >= TINCT_PLANE_FILTERED && tile->inputs & TINCT_EFFECT_IN_FILTERED;
        planes[plane] = tile_window_get_row(&tile->window, is_filtered ? plane : ZERO_PLANE, top);
    }
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++) {
        const TiledImage *image = get_input_image(tile->sweep, i);
        for (int channel = 0; tile->inputs >> i & 1 && channel < FRAME_IMAGE_CHANNEL_COUNTS[i]; channel++)
            planes[FIRST_PLANES[i] + channel] =
                tile->window.radius > 0
                    ? tile_window_get_row(&tile->window, FIRST_PLANES[i] + channel, top)
                    : tiled_image_get_strip(image, tile->tile_index, strip_index)->channels[channel];
    }
}

static void initialize_tile(EffectTile *tile, const EffectSweep *sweep, int worker_index) {
    TinctEffectBatch *batch = &tile->batch;
    tile->sweep = sweep;
    tile->window = (TileWindow){};
    if (sweep->effect)
        tile->window =
            (TileWindow){.radius = sweep->effect->plan.radius,
                         .planes = sweep->worker_memory + (size_t)worker_index * sweep->worker_stride};
    batch->count = TINCT_BATCH;
    batch->radius = tile->window.radius;
    batch->stride = get_window_stride(batch->radius);
    batch->frame = sweep->job->frame;
    batch->view = sweep->job->view;
    batch->mean_inverse_depth = sweep->mean_inverse_depth;
    batch->inverse_depth_deviation = sweep->inverse_depth_deviation;
    memcpy(batch->background, sweep->frame->background, sizeof batch->background);
}

static void select_tile(EffectTile *tile, size_t tile_index) {
    tile->tile_index = (int)tile_index;
    tile->window.tile = get_tile_bounds(tile->batch.view->width, tile->batch.view->height, tile->tile_index);
}

static void load_color(const EffectTile *tile, int strip_index, TinctRow *rows) {
    const TiledImage *color = tile->sweep->color;
    const ImageStrip *strip = tiled_image_get_strip(color, tile->tile_index, strip_index);
    for (int channel = 0; channel < MAX_CHANNEL_COUNT; channel++) {
        const float *source_channel = strip->channels[channel];
        UNROLLED
        for (int i = 0; i < TINCT_BATCH; i += LANES)
            store(rows[channel], i, load(source_channel, i));
    }
}

// Returns the rows of `tile->batch` that are the channels of FRAME_IMAGE_COLOR.
static TinctRow *get_batch_rows(EffectTile *tile) {
    static_assert(offsetof(TinctEffectBatch, tone_weight) ==
                  offsetof(TinctEffectBatch, color) + TONE_WEIGHT_CHANNEL * sizeof(TinctRow));
    return (TinctRow *)((char *)&tile->batch + offsetof(TinctEffectBatch, color));
}

// Initializes `tile->batch.color`, and runs `stage` on strip `strip_index` unless `stage` is nullptr.
static void run_stage(EffectTile *tile, int strip_index, TinctEffectStage stage) {
    const EffectStage *effect = tile->sweep->effect;
    if (effect->plan.is_overlay || !tile->sweep->color)
        memset(get_batch_rows(tile), 0, MAX_CHANNEL_COUNT * sizeof(TinctRow));
    else
        load_color(tile, strip_index, get_batch_rows(tile));
    if (!stage)
        return;
    tile->batch.x = tile->window.tile.x;
    tile->batch.y = tile->window.tile.y + strip_index * STRIP_HEIGHT;
    bind_planes(tile, strip_index);
    stage(effect->state, &tile->batch);
}

// ---- The filtered image ----

// The inputs whose background `prefilter_pixels` converts to zero.
static uint32_t get_prefilter_background_inputs(const EffectStage *effect) {
    const uint32_t inputs = effect->plugin->prefilter_pixels ? effect->plan.background_inputs : 0;
    if (!(inputs & TINCT_EFFECT_IN_FILTERED))
        return inputs;
    return effect->plan.is_overlay ? 0
                                   : (inputs & ~(uint32_t)TINCT_EFFECT_IN_FILTERED) | TINCT_EFFECT_IN_COLOR;
}

static bool has_nonzero_color(const TinctEffectBatch *batch) {
    vint color_bits = {};
    for (int i = 0; i < TINCT_BATCH; i += LANES)
        color_bits |= (vint)load(batch->color[0], i) | (vint)load(batch->color[1], i) |
                      (vint)load(batch->color[2], i) | (vint)load(batch->color[3], i);
    return !all(color_bits == 0);
}

static void prefilter_tile(EffectTile *tile) {
    const EffectStage *effect = tile->sweep->effect;
    const TinctEffectStage stage = effect->plugin->prefilter_pixels;
    select_strips(tile, get_prefilter_background_inputs(effect));
    tile->inputs = stage ? effect->plan.inputs & ~(uint32_t)TINCT_EFFECT_IN_FILTERED : 0;
    fill_windows(tile);
    blur_pyramid_clear_tile(tile->sweep->pyramid, tile->window.tile);
    for (int i = tile->window.first_strip; i < tile->window.end_strip; i++) {
        run_stage(tile, i, stage);
        if (has_nonzero_color(&tile->batch))
            blur_pyramid_add_strip(tile->sweep->pyramid, tile->window.tile, i, tile->batch.color);
    }
}

static void prefilter_tiles(void *context, size_t begin, size_t end, int worker_index) {
    EffectTile tile;
    initialize_tile(&tile, context, worker_index);
    for (size_t tile_index = begin; tile_index < end; tile_index++) {
        select_tile(&tile, tile_index);
        prefilter_tile(&tile);
    }
}

// ---- Color ----

// `rows` are the channels of FRAME_IMAGE_COLOR, and are overwritten.
static void write_strip(const EffectTile *tile, int strip_index, TinctRow *rows) {
    const EffectSweep *sweep = tile->sweep;
    const PixelRectangle bounds = get_strip_bounds(tile->window.tile, strip_index);
    if (sweep->applies_tone_mapping && sweep->job->linear_color.data)
        encode_rgba32f_strip(rows, &sweep->job->linear_color, bounds);
    if (!sweep->job->color.data && !sweep->destination)
        return;
    // The last sweep always tone maps, since an effect after tone mapping can add light that exceeds alpha.
    for (int i = 0; (sweep->applies_tone_mapping || !sweep->destination) && i < TINCT_BATCH; i += LANES) {
        store4(rows, i, tone_map_premultiplied(load4(rows, i), load(rows[TONE_WEIGHT_CHANNEL], i)));
        store(rows[TONE_WEIGHT_CHANNEL], i, vzero());
    }
    if (sweep->destination)
        tiled_image_store_strip(sweep->destination, tile->tile_index, strip_index, rows);
    else
        encode_rgba8_strip(rows, true, &sweep->job->color, bounds);
}

// The background is a display value, which tone mapping leaves unchanged.
static void write_background(const EffectSweep *sweep, PixelRectangle bounds) {
    if (sweep->applies_tone_mapping && sweep->job->linear_color.data) {
        FloatLanes fill_pattern;
        for (int lane = 0; lane < LANES; lane++)
            fill_pattern.lanes[lane] = sweep->frame->background[lane % 4];
        fill_rectangle(&sweep->job->linear_color, bounds, (vint)fill_pattern.vector);
    }
    if (!sweep->destination)
        fill_rectangle(&sweep->job->color, bounds, splat_int((int32_t)sweep->background_pixel));
}

static void shade_hdr_strip(EffectTile *tile, int strip_index) {
    const EffectSweep *sweep = tile->sweep;
    const bool is_selected = is_strip_selected(tile, strip_index);
    if (!is_selected &&
        tiled_image_is_background_strip(sweep->color,
                                        tiled_image_get_strip(sweep->color, tile->tile_index, strip_index))) {
        write_background(sweep, get_strip_bounds(tile->window.tile, strip_index));
        return;
    }
    if (is_selected)
        run_stage(tile, strip_index, sweep->effect->plugin->shade_pixels);
    if (is_selected && !sweep->effect->plan.is_overlay) {
        write_strip(tile, strip_index, get_batch_rows(tile));
        return;
    }
    TinctRow rows[MAX_CHANNEL_COUNT];
    load_color(tile, strip_index, rows);
    if (is_selected)
        overlay_composite_hdr_strip(tile->batch.color, rows);
    write_strip(tile, strip_index, rows);
}

static void shade_tile(EffectTile *tile) {
    const EffectSweep *sweep = tile->sweep;
    if (sweep->effect) {
        select_strips(tile, sweep->effect->plan.background_inputs);
        tile->inputs = sweep->effect->plan.inputs;
        fill_windows(tile);
    }
    if (!sweep->color) {
        for (int i = tile->window.first_strip; i < tile->window.end_strip; i++) {
            run_stage(tile, i, sweep->effect->plugin->shade_pixels);
            overlay_composite_rgba8_strip(tile->batch.color, &sweep->job->color,
                                          get_strip_bounds(tile->window.tile, i));
        }
    } else if (has_selected_strips(tile) || sweep->color->tiles[tile->tile_index]) {
        for (int i = 0; i < count_strips(tile->window.tile); i++)
            shade_hdr_strip(tile, i);
    } else {
        write_background(sweep, tile->window.tile);
    }
}

static void shade_tiles(void *context, size_t begin, size_t end, int worker_index) {
    EffectTile tile;
    initialize_tile(&tile, context, worker_index);
    for (size_t tile_index = begin; tile_index < end && !*tile.sweep->is_cancelled; tile_index++) {
        select_tile(&tile, tile_index);
        shade_tile(&tile);
    }
}

const EffectKernels TINCT_ISA_NAME(effect_kernels) = {prefilter_tiles, shade_tiles, blur_pyramid_filter};
