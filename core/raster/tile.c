#include "raster/tile.h"

#include "raster/attribute_setup.h"
#include "raster/cull_distance.h"
#include "raster/curves/curve_pass.h"
#include "raster/float_resolve.h"
#include "raster/overdraw.h"
#include "raster/rasterize.h"
#include "raster/resolve.h"
#include "raster/shade.h"

#include <string.h>

// A band whose A-buffer needs more than A_BUFFER_BUDGET elements is split in two and redrawn.
constexpr size_t A_BUFFER_BUDGET = (24 << 20) / sizeof(FragmentLayer);
// A triangle adds at most one layer to a slot. After snapping, the triangles of a clipped polygon may
// overlap.
constexpr size_t MAX_LAYERS_PER_CLIPPED_TRIANGLE = MAX_CLIPPED_VERTICES - 2;
// The number of recent pipeline states searched for a compatible state. A duplicate costs only time.
constexpr size_t PIPELINE_SEARCH_WINDOW = 16;
constexpr size_t DRAW_CONSTANTS_QUAD_COUNT = sizeof(DrawConstants) / sizeof(TinctQuad);
constexpr size_t ENTRY_PREFETCH_DISTANCE = 3;

typedef enum DrawStatus { DRAW_STATUS_OK, DRAW_STATUS_SPLIT_BAND, DRAW_STATUS_ABORTED } DrawStatus;

TileState *tile_create(void) {
    TileState *tile = allocate_aligned(1, sizeof *tile);
    if (!tile)
        return nullptr;
    memset(tile, 0, sizeof *tile);
    tile->polygon_edges = allocate_sparse(1, sizeof *tile->polygon_edges);
    if (tile->polygon_edges)
        return tile;
    free(tile);
    return nullptr;
}

void tile_destroy(TileState *tile) {
    if (!tile)
        return;
    free(tile->bin.keys.items);
    free(tile->pipelines.items);
    free(tile->records.items);
    free(tile->a_buffer.layers);
    free(tile->ties.batches.items);
    free(tile->polygon_edges);
    curve_tile_release(&tile->curves);
    free(tile);
}

void tile_begin_pass(TileState *tile, RasterContext *context, RasterWorker *worker) {
    tile->context = context;
    tile->worker = worker;
    tile->vertex_batch.frame = tile->fragment_batch.frame = context->pass->frame;
    tile->vertex_batch.view = tile->fragment_batch.view = &context->view;
    tile->float_frame = context->supersampled_frames
                            ? &context->supersampled_frames[worker - context->workers]
                            : context->pass->hdr_frame;
    // A pass without a color attachment accumulates colors that no resolve clears.
    memset(tile->strip.color, 0, sizeof tile->strip.color);
}

bool tile_match_capacity(TileState *tile, const TileState *reference_tile) {
    tile->a_buffer.max_layer_count = 0;
    tile->bin.peak_key_count = MAX(tile->bin.peak_key_count, reference_tile->bin.peak_key_count);
    tile->peak_pipeline_count = MAX(tile->peak_pipeline_count, reference_tile->peak_pipeline_count);
    tile->peak_record_count = MAX(tile->peak_record_count, reference_tile->peak_record_count);
    tile->ties.peak_batch_count = MAX(tile->ties.peak_batch_count, reference_tile->ties.peak_batch_count);
    return array_reserve(&tile->bin.keys, tile->bin.peak_key_count) &&
           array_reserve(&tile->ties.batches, tile->ties.peak_batch_count) &&
           array_reserve(&tile->records, tile->peak_record_count) &&
           array_reserve(&tile->pipelines, tile->peak_pipeline_count) &&
           (!tile->context->curves || curve_tile_match_capacity(&tile->curves, &reference_tile->curves)) &&
           a_buffer_reserve(&tile->a_buffer, reference_tile->a_buffer.capacity);
}

// ---- One bin entry ----

static DrawStatus abort_pass(TileState *tile, RasterError error) {
    tile->context->error = error;
    return DRAW_STATUS_ABORTED;
}

static const BinEntry *get_entry(const TileState *tile, size_t entry_index) {
    return get_sorted_entry(&tile->bin, tile->context, entry_index);
}

// A new state is stored past the end of `tile->pipelines` until commit_pipeline. Returns nullptr if
// allocation fails.
static PipelineState *find_or_create_pipeline(TileState *tile, const DrawItem *item, TinctBlend blend) {
    const size_t pipeline_count = tile->pipelines.count;
    for (size_t offset_from_end = 1; offset_from_end <= MIN(pipeline_count, PIPELINE_SEARCH_WINDOW);
         offset_from_end++)
        if (pipeline_state_is_compatible(&tile->pipelines.items[pipeline_count - offset_from_end], item,
                                         blend))
            return &tile->pipelines.items[pipeline_count - offset_from_end];
    tile->peak_pipeline_count = MAX(tile->peak_pipeline_count, pipeline_count + 1);
    if (!array_reserve(&tile->pipelines, pipeline_count + 1))
        return nullptr;
    pipeline_state_initialize(&tile->pipelines.items[pipeline_count], tile->context->pass, item, blend);
    return &tile->pipelines.items[pipeline_count];
}

// Marks `pipeline` as used by visible triangles of `item`, and returns its index.
static uint32_t commit_pipeline(TileState *tile, PipelineState *pipeline, const DrawItem *item) {
    const size_t pipeline_index = (size_t)(pipeline - tile->pipelines.items);
    tile->pipelines.count = MAX(tile->pipelines.count, pipeline_index + 1);
    if (!tile->has_translucency)
        tile->opaque_pipeline_count = tile->pipelines.count;
    tile->has_backdrop |= item->is_backdrop;
    tile->has_opaque_backdrop |= item->is_backdrop && !tile->has_translucency;
    tile->has_surfaces |= !item->is_backdrop;
    tile->has_fragment_shading |= !pipeline->is_shaded_per_face || item->is_backdrop;
    pipeline->has_multiple_colors |= pipeline->program != item->program;
    return (uint32_t)pipeline_index;
}

// Appends the DrawConstants of `item` to `tile->records`, and returns the record ID.
static uint32_t write_draw_constants(TileState *tile, const DrawItem *item, uint32_t pipeline_index) {
    const uint32_t record_id = get_next_record_id(tile);
    DrawConstants *constants = (DrawConstants *)&tile->records.items[tile->records.count];
    *constants = (DrawConstants){
        .pipeline_index = pipeline_index, .node_id = item->node_id, .is_backdrop = item->is_backdrop};
    memcpy(constants->color, item->program->color, sizeof constants->color);
    tile->records.count += DRAW_CONSTANTS_QUAD_COUNT;
    return record_id;
}

// Occlusion culling: returns whether every sample in the bounds of `entry` is nearer than `culling_depth`.
static bool is_entry_occluded(const TileState *tile, const BinEntry *entry, vfloat culling_depth) {
    const int sample_count = tile->context->sample_count;
    const int top = MAX(entry->top - tile->band_offset, 0);
    const int bottom = MIN(entry->bottom - tile->band_offset, tile->height - 1);
    if (top > bottom)
        return true;
    // Most entries are visible at their center, which is tested without a loop.
    const int center_block = (top + bottom) / (2 * BLOCK_HEIGHT) * BLOCKS_PER_ROW +
                             (entry->left + entry->right) / (2 * BLOCK_WIDTH);
    if (get_mask_bits(compare_greater(culling_depth, tile->depth[(size_t)(center_block * sample_count)])))
        return false;
    const int first_slot = entry->left / BLOCK_WIDTH * sample_count;
    const int end_slot = (entry->right / BLOCK_WIDTH + 1) * sample_count;
    for (int row = top / BLOCK_HEIGHT; row <= bottom / BLOCK_HEIGHT; row++) {
        const vfloat *depth = &tile->depth[(size_t)(row * BLOCKS_PER_ROW * sample_count)];
        vfloat farthest_depth = depth[first_slot];
        for (int slot = first_slot + 1; slot < end_slot; slot++)
            farthest_depth = vmin(farthest_depth, depth[slot]);
        if (get_mask_bits(compare_greater(culling_depth, farthest_depth)))
            return false;
    }
    return true;
}

// Reserves `record_size` quads for each triangle of a meshlet. Record IDs must fit int32_t.
static bool reserve_records(TileState *tile, uint32_t record_size) {
    const size_t quad_count =
        tile->records.count + (size_t)MESHLET_MAX_TRIANGLES * record_size + DRAW_CONSTANTS_QUAD_COUNT;
    tile->peak_record_count = MAX(tile->peak_record_count, quad_count);
    return quad_count <= INT32_MAX / sizeof(TinctQuad) && array_reserve(&tile->records, quad_count);
}

// Reserves the layers that `tile->projected_meshlet` can add.
static DrawStatus reserve_a_buffer(TileState *tile) {
    const ProjectedMeshlet *projected_meshlet = &tile->projected_meshlet;
    ABuffer *buffer = &tile->a_buffer;
    const size_t layer_count = buffer->max_layer_count + (size_t)tile->covering_triangles.triangle_count;
    const size_t added_layer_count =
        (size_t)projected_meshlet->triangle_count *
        (projected_meshlet->needs_clipping ? MAX_LAYERS_PER_CLIPPED_TRIANGLE : 1);
    const size_t element_count = (layer_count + 1 + added_layer_count) * buffer->layer_stride;
    if (element_count > A_BUFFER_BUDGET && tile->height > STRIP_HEIGHT)
        return DRAW_STATUS_SPLIT_BAND;
    if (layer_count > MAX_TRANSLUCENT_DEPTH)
        return abort_pass(tile, RASTER_ERROR_TRANSLUCENT_DEPTH);
    if (element_count <= buffer->capacity)
        return DRAW_STATUS_OK;
    // The whole budget is reserved at once, because unaccessed pages use no memory.
    return a_buffer_reserve(buffer, element_count > A_BUFFER_BUDGET ? element_count + element_count / 2
                                                                    : A_BUFFER_BUDGET)
               ? DRAW_STATUS_OK
               : abort_pass(tile, RASTER_ERROR_OUT_OF_MEMORY);
}

static void add_entry_overdraw(TileState *tile, const BinEntry *entry) {
    const int pixel_count = (entry->right - entry->left + 1) * (entry->bottom - entry->top + 1);
    if (entry->layer_index == 0)
        overdraw_add_cost(tile->context, tile->worker,
                          overdraw_estimate_geometry_cost(entry->meshlet, TRIANGLE_SETUP_COST, pixel_count) +
                              (uint64_t)tile->traversed_block_count * LANES);
    else
        tile->max_layer_index = MAX(tile->max_layer_index, entry->layer_index);
}

static DrawStatus draw_entry(TileState *tile, const BinEntry *entry) {
    const vfloat culling_depth = compute_culling_depth(&tile->ties, entry);
    if (is_entry_occluded(tile, entry, culling_depth))
        return DRAW_STATUS_OK;
    const DrawState *draw = &tile->context->draws[entry->draw_index];
    PipelineState *pipeline = find_or_create_pipeline(tile, draw->item, entry->blend);
    if (!pipeline || !reserve_records(tile, (uint32_t)pipeline->record_size) ||
        !depth_ties_begin_entry(&tile->ties, entry, culling_depth[0]))
        return abort_pass(tile, RASTER_ERROR_OUT_OF_MEMORY);

    project_to_clip_space(&tile->projected_meshlet, &tile->vertex_batch, tile->context->pass, draw,
                          entry->meshlet, entry->layer_index);
    project_to_screen(&tile->projected_meshlet);
    discard_culled_triangles(&tile->projected_meshlet);
    const DrawStatus status = entry->blend == TINCT_BLEND_OPAQUE ? DRAW_STATUS_OK : reserve_a_buffer(tile);
    if (status != DRAW_STATUS_OK)
        return status;
    rasterize_meshlet(tile, entry->blend, (uint32_t)pipeline->record_size);
    add_entry_overdraw(tile, entry);
    if (pipeline->fragment_inputs & TINCT_IN_EDGE_DISTANCE)
        polygon_edges_add_meshlet(tile);
    if (pipeline->record_size > 0 && tile->front_faces.count + tile->back_faces.count > 0) {
        const uint32_t pipeline_index = commit_pipeline(tile, pipeline, draw->item);
        attribute_setup_write_records(tile, pipeline, write_draw_constants(tile, draw->item, pipeline_index));
    }
    return is_pass_aborted(tile->context) ? DRAW_STATUS_ABORTED : DRAW_STATUS_OK;
}

// ---- Prefetching ----

static void prefetch_entry_headers(const TileState *tile, const BinEntry *entry) {
    const RasterContext *context = tile->context;
    prefetch_bytes(&context->draws[entry->draw_index], sizeof(DrawState));
    prefetch_bytes(&context->pass->draw_list.items[entry->draw_index], offsetof(DrawItem, world_from_mesh));
    prefetch_bytes(entry->meshlet, sizeof(Meshlet));
}

// Prefetches in two stages, because the headers contain the addresses of the geometry.
static void prefetch_entries(const TileState *tile, size_t entry_index) {
    const size_t entry_count = tile->bin.keys.count;
    const size_t last_prefetch_index = entry_index + ENTRY_PREFETCH_DISTANCE;
    for (size_t i = entry_index == 0 ? 0 : last_prefetch_index; i <= last_prefetch_index && i < entry_count;
         i++)
        prefetch_entry_headers(tile, get_entry(tile, i));
    if (entry_index + 1 >= entry_count)
        return;
    const BinEntry *entry = get_entry(tile, entry_index + 1);
    // A preceding shell or instance has usually loaded the same geometry.
    if (entry->is_shell || entry->meshlet == get_entry(tile, entry_index)->meshlet)
        return;
    const DrawItem *item = &tile->context->pass->draw_list.items[entry->draw_index];
    prefetch_bytes(item->submesh->meshlets->triangles + entry->meshlet->first_triangle,
                   entry->meshlet->triangle_count * sizeof(uint32_t));
    prefetch_vertices(entry->meshlet, item->streams->positions);
    prefetch_vertices(entry->meshlet, item->streams->normals);
}

static void prefetch_color_strip(const TileState *tile, int first_block) {
    const Attachment *color_attachment = &tile->context->framebuffer.color;
    if (!color_attachment->data)
        return;
    const int top = first_block / BLOCKS_PER_STRIP * STRIP_HEIGHT;
    const size_t pixel_size = get_pixel_size(PIXEL_FORMAT_RGBA8);
    const uint8_t *origin = attachment_get_pixel(color_attachment, tile->x, tile->y);
    // The extra byte includes the last cache line of an unaligned row.
    for (int row = top; row < MIN(top + STRIP_HEIGHT, tile->height); row++)
        prefetch_bytes(origin + (size_t)row * color_attachment->stride, pixel_size * TILE_SIZE + 1);
}

// ---- Bands and tiles ----

// Runs after the last opaque entry; `first_index` is the index of the first translucent entry.
static void begin_translucent_entries(TileState *tile, size_t first_index) {
    bool is_every_entry_soft = true;
    for (size_t i = first_index; i < tile->bin.keys.count && is_every_entry_soft; i++)
        is_every_entry_soft = get_entry(tile, i)->blend == TINCT_BLEND_SOFT;
    tile->has_translucency = true;
    const int block_count = get_tile_block_count(tile);
    a_buffer_reset(&tile->a_buffer, block_count, is_every_entry_soft ? 1 : tile->context->sample_count);
    if (tile->a_buffer.sample_count == tile->context->sample_count)
        return;
    for (size_t block = 0; block < (size_t)block_count; block++) {
        const vfloat *depth = &tile->depth[block * MAX_SAMPLES];
        tile->farthest_depth[block] = vmin(vmin(depth[0], depth[1]), vmin(depth[2], depth[3]));
    }
}

// Adds the overdraw cost of sorting and shading the A-buffer, per layer of the plan.
static void add_translucent_overdraw(TileState *tile) {
    const ABuffer *buffer = &tile->a_buffer;
    const uint64_t fragment_count = (a_buffer_count_layers(buffer) +
                                     (uint64_t)tile->covering_triangles.triangle_count * buffer->slot_count) *
                                    LANES;
    overdraw_add_cost(tile->context, tile->worker,
                      fragment_count * TRANSLUCENT_OVERDRAW_WEIGHT /
                          (uint64_t)(buffer->sample_count * (tile->max_layer_index + 1)));
}

static DrawStatus rasterize_band(TileState *tile) {
    memset(tile->depth, 0,
           (size_t)get_tile_block_count(tile) * (size_t)tile->context->sample_count * sizeof(vfloat));
    prefetch_color_strip(tile, 0);
    tile->records.count = 1;
    tile->pipelines.count = tile->opaque_pipeline_count = 0;
    tile->has_translucency = tile->has_backdrop = tile->has_opaque_backdrop = tile->has_surfaces = false;
    tile->has_fragment_shading = tile->edge_table.is_initialized = false;
    tile->has_polygon_edges = false;
    tile->max_layer_index = 0;
    covering_triangles_reset(&tile->covering_triangles);
    depth_ties_begin_band(&tile->ties, tile->context, &tile->bin);
    DrawStatus status = DRAW_STATUS_OK;
    for (size_t i = 0; i < tile->bin.keys.count && status == DRAW_STATUS_OK; i++) {
        prefetch_entries(tile, i);
        const BinEntry *entry = get_entry(tile, i);
        if (entry->blend != TINCT_BLEND_OPAQUE && !tile->has_translucency)
            begin_translucent_entries(tile, i);
        status = draw_entry(tile, entry);
    }
    if (status == DRAW_STATUS_OK)
        covering_triangles_sort(tile);
    tile->has_translucency = tile->has_translucency && (tile->a_buffer.max_layer_count > 0 ||
                                                        tile->covering_triangles.triangle_count > 0);
    if (tile->has_translucency && status == DRAW_STATUS_OK)
        add_translucent_overdraw(tile);
    tile->has_curves = false;
    if (tile->context->curves && status == DRAW_STATUS_OK && !curve_tile_rasterize(tile))
        return abort_pass(tile, RASTER_ERROR_OUT_OF_MEMORY);
    return status;
}

static void shade_band(TileState *tile) {
    if (tile->pipelines.count == 0 && !tile->has_curves && tile->context->pass->kind == RASTER_PASS_COLOR &&
        !tile->is_split) {
        resolve_clear_rectangle(tile->context, tile->x, tile->y, tile->width, tile->height);
        return;
    }
    const int block_count = get_tile_block_count(tile);
    for (int first_block = 0; first_block < block_count; first_block += BLOCKS_PER_STRIP) {
        prefetch_color_strip(tile, first_block + BLOCKS_PER_STRIP);
        shade_strip(tile, first_block);
        resolve_strip(tile);
        if (tile->float_frame)
            float_resolve_strip(tile);
    }
}

static void draw_tile(TileState *tile, int y, int height) {
    int band_height = TILE_SIZE;
    for (tile->band_offset = 0; tile->band_offset < height;) {
        tile->y = y + tile->band_offset;
        tile->height = MIN(band_height, height - tile->band_offset);
        const DrawStatus status = rasterize_band(tile);
        if (status == DRAW_STATUS_ABORTED)
            return;
        if (status == DRAW_STATUS_SPLIT_BAND) {
            band_height /= 2;
            continue;
        }
        tile->is_split = band_height < TILE_SIZE;
        shade_band(tile);
        tile->band_offset += band_height;
    }
}

static bool is_bin_empty(const RasterContext *context, size_t tile_index) {
    for (int i = 0; i < context->worker_count; i++)
        if (context->workers[i].bin_heads[tile_index])
            return false;
    return !has_binned_curves(context, tile_index);
}

void tile_draw_range(void *task_context, size_t begin, size_t end, int worker_index) {
    RasterContext *context = task_context;
    const Viewport *viewport = &context->viewport;
    TileState *tile = context->workers[worker_index].tile;
    for (size_t tile_index = begin; tile_index < end && !is_pass_aborted(context);) {
        const int y = (int)tile_index / viewport->tile_column_count * TILE_SIZE;
        const int height = MIN(viewport->height - y, TILE_SIZE);
        tile->x = (int)tile_index % viewport->tile_column_count * TILE_SIZE;
        tile->width = MIN(viewport->width - tile->x, TILE_SIZE);
        // Adjacent empty tiles are cleared together, since long rows are written faster.
        int empty_width = 0;
        for (;
             tile_index < end && tile->x + empty_width < viewport->width && is_bin_empty(context, tile_index);
             tile_index++)
            empty_width += TILE_SIZE;
        if (empty_width > 0)
            resolve_clear_rectangle(context, tile->x, y, MIN(empty_width, viewport->width - tile->x), height);
        else if (bin_sort_entries(&tile->bin, context, tile_index++))
            draw_tile(tile, y, height);
        else
            abort_pass(tile, RASTER_ERROR_OUT_OF_MEMORY);
    }
}
