#include "raster/binning.h"

#include "raster/overdraw.h"
#include "raster/tile_state.h"

constexpr size_t MAX_SMALL_DRAW_MESHLETS = 16;
constexpr size_t CHUNK_RESERVATION_SIZE = 16;
constexpr size_t CULL_BATCH_SIZE = 128;
constexpr size_t ITEM_PREFETCH_DISTANCE = 3;
constexpr size_t MESHLET_PREFETCH_DISTANCE = 5;
constexpr size_t VERTEX_PREFETCH_DISTANCE = 2;
// A bin head that refers to RasterWorker.overflow_chunk.
constexpr uint32_t OVERFLOW_CHUNK_INDEX = UINT32_MAX;

// A bounding box in subpixels from the frame's center, and its depth range.
typedef struct ScreenBounds {
    int32_t left, top, right, bottom;
    float nearest_depth, farthest_depth;
} ScreenBounds;

// Writes `*bounds`. Returns false if a vertex of `projected_meshlet` needs clipping. Snapping is monotonic,
// so it is applied only to the minimum and maximum coordinates.
static bool compute_unclipped_bounds(const ProjectedMeshlet *projected_meshlet, ScreenBounds *bounds) {
    vec3 min_position = grey3(INFINITY);
    vec3 max_position = grey3(-INFINITY);
    LaneMask is_unclipped = make_lane_mask(ALL_LANES);
    for (size_t i = 0; i < (size_t)projected_meshlet->padded_vertex_count / LANES; i++) {
        const vec4 screen_position = divide_by_w(projected_meshlet->clip_positions[i]);
        is_unclipped &= is_vertex_unclipped(projected_meshlet->clip_positions[i], screen_position);
        min_position = min3(xyz(screen_position), min_position);
        max_position = max3(xyz(screen_position), max_position);
    }
    const TinctQuad extents =
        reduce_max4((vec4){-min_position.x, -min_position.y, max_position.x, max_position.y});
    const TinctQuad depth_extents =
        reduce_max4((vec4){max_position.z, -min_position.z, max_position.z, max_position.z});
    const vint snapped_extents = snap_to_subpixels((vfloat){extents[0], extents[1], extents[2], extents[3]});
    *bounds = (ScreenBounds){(int32_t)-(uint32_t)snapped_extents[0],
                             (int32_t)-(uint32_t)snapped_extents[1],
                             snapped_extents[2],
                             snapped_extents[3],
                             depth_extents[0],
                             -depth_extents[1]};
    return get_mask_bits(is_unclipped) == ALL_LANES;
}

// Returns whether all vertices of `projected_meshlet` are outside the near plane or outside one side plane.
static bool is_meshlet_outside_frustum(const Viewport *viewport, const ProjectedMeshlet *projected_meshlet) {
    const float half_width = (float)viewport->width * (SUBPIXELS / 2.0F);
    const float half_height = (float)viewport->height * (SUBPIXELS / 2.0F);
    unsigned common_outcode = ~0U;
    for (int i = 0; i < projected_meshlet->padded_vertex_count / LANES; i++) {
        const vec4 clip_position = projected_meshlet->clip_positions[i];
        const bool is_outside[] = {all(clip_position.z > clip_position.w),
                                   all(clip_position.x > half_width * clip_position.w),
                                   all(-clip_position.x > half_width * clip_position.w),
                                   all(clip_position.y > half_height * clip_position.w),
                                   all(-clip_position.y > half_height * clip_position.w)};
        unsigned outcode = 0;
        for (size_t plane = 0; plane < COUNT_OF(is_outside); plane++)
            outcode = outcode << 1 | is_outside[plane];
        common_outcode &= outcode;
    }
    return common_outcode != 0;
}

static ScreenBounds compute_clipped_bounds(const Viewport *viewport,
                                           const ProjectedMeshlet *projected_meshlet) {
    ScreenBounds bounds = {GUARD_BAND, GUARD_BAND, -GUARD_BAND, -GUARD_BAND, 0, 0};
    if (is_meshlet_outside_frustum(viewport, projected_meshlet))
        return bounds;
    for (int i = 0; i < projected_meshlet->meshlet->triangle_count; i++) {
        ClipVertex triangle[3];
        ScreenVertex polygon[MAX_CLIPPED_VERTICES];
        project_get_clip_triangle(projected_meshlet, projected_meshlet->triangles[i], triangle);
        for (int k = clip_triangle(triangle, polygon) - 1; k >= 0; k--)
            bounds = (ScreenBounds){MIN(bounds.left, polygon[k].x),
                                    MIN(bounds.top, polygon[k].y),
                                    MAX(bounds.right, polygon[k].x),
                                    MAX(bounds.bottom, polygon[k].y),
                                    MAX(bounds.nearest_depth, polygon[k].depth),
                                    0};
    }
    return bounds;
}

static BinChunk *push_chunk(RasterContext *context, RasterWorker *worker, uint32_t *bin_head) {
    if (worker->next_chunk_index == worker->end_chunk_index) {
        worker->next_chunk_index = atomic_fetch_add(&context->chunk_count, CHUNK_RESERVATION_SIZE);
        worker->end_chunk_index = worker->next_chunk_index + CHUNK_RESERVATION_SIZE;
    }
    const size_t index = worker->next_chunk_index++;
    BinChunk *chunk = index < context->chunk_capacity ? &context->chunks[index] : &worker->overflow_chunk;
    chunk->previous_index = *bin_head;
    chunk->entry_count = 0;
    *bin_head = index < context->chunk_capacity ? (uint32_t)index : OVERFLOW_CHUNK_INDEX;
    return chunk;
}

static void append_entry(RasterContext *context, RasterWorker *worker, int tile_index, BinEntry entry) {
    uint32_t *bin_head = &worker->bin_heads[tile_index];
    BinChunk *chunk =
        *bin_head == OVERFLOW_CHUNK_INDEX ? &worker->overflow_chunk : &context->chunks[*bin_head];
    if (*bin_head == 0 || chunk->entry_count == BIN_CHUNK_CAPACITY)
        chunk = push_chunk(context, worker, bin_head);
    chunk->entries[chunk->entry_count++] = entry;
}

static void append_to_overlapped_bins(RasterContext *context, RasterWorker *worker, ScreenBounds bounds,
                                      BinEntry entry) {
    const Viewport *viewport = &context->viewport;
    const bool is_multisampled = context->sample_count > 1 && entry.blend != TINCT_BLEND_SOFT;
    const int32_t center_x = viewport->width * (SUBPIXELS / 2);
    const int32_t center_y = viewport->height * (SUBPIXELS / 2);
    const int left = MAX(find_first_pixel(bounds.left + center_x, is_multisampled), 0);
    const int top = MAX(find_first_pixel(bounds.top + center_y, is_multisampled), 0);
    const int right = MIN(find_last_pixel(bounds.right + center_x, is_multisampled), viewport->width - 1);
    const int bottom = MIN(find_last_pixel(bounds.bottom + center_y, is_multisampled), viewport->height - 1);
    if (left > right || top > bottom || !(bounds.nearest_depth > 0))
        return;
    const int pixel_count = (right - left + 1) * (bottom - top + 1);
    if (entry.layer_index == 0)
        overdraw_add_cost(
            context, worker,
            (uint64_t)(pixel_count / PIXELS_PER_OCCLUSION_COST) +
                overdraw_estimate_geometry_cost(entry.meshlet, TRIANGLE_BINNING_COST, pixel_count));
    entry.nearest_depth = bounds.nearest_depth;
    entry.farthest_depth = bounds.farthest_depth;
    for (int y = top & -TILE_SIZE; y <= bottom; y += TILE_SIZE) {
        for (int x = left & -TILE_SIZE; x <= right; x += TILE_SIZE) {
            entry.left = (uint8_t)MAX(left - x, 0);
            entry.top = (uint8_t)MAX(top - y, 0);
            entry.right = (uint8_t)MIN(right - x, TILE_SIZE - 1);
            entry.bottom = (uint8_t)MIN(bottom - y, TILE_SIZE - 1);
            append_entry(context, worker, y / TILE_SIZE * viewport->tile_column_count + x / TILE_SIZE, entry);
        }
    }
}

// Tests the normal cone of `meshlet` against `eye`, which is homogeneous, in mesh space.
static bool is_meshlet_back_facing(const Meshlet *meshlet, const float eye[4]) {
    const Vector view_direction =
        vector_subtract(vector_scale(vector_load_floats(meshlet->center), eye[3]), vector_load_floats(eye));
    const double axial_distance =
        vector_dot(view_direction, vector_load_floats(meshlet->cone_axis)) - (double)meshlet->radius * eye[3];
    return axial_distance * fabs(axial_distance) >
           meshlet->cone_cutoff * meshlet->cone_cutoff * vector_dot(view_direction, view_direction);
}

// `entry` contains the fields that are equal for all of `meshlet_indices`.
static void bin_meshlets(RasterContext *context, RasterWorker *worker, BinEntry entry,
                         const uint32_t *meshlet_indices, size_t meshlet_count) {
    const DrawState *draw = &context->draws[entry.draw_index];
    const Meshlet *meshlets = draw->item->submesh->meshlets->items;
    TileState *tile = worker->tile;
    for (size_t i = 0; i < meshlet_count; i++) {
        if (i + MESHLET_PREFETCH_DISTANCE < meshlet_count)
            prefetch_bytes(&meshlets[meshlet_indices[i + MESHLET_PREFETCH_DISTANCE]], sizeof *meshlets);
        if (i + VERTEX_PREFETCH_DISTANCE < meshlet_count)
            prefetch_vertices(&meshlets[meshlet_indices[i + VERTEX_PREFETCH_DISTANCE]],
                              draw->item->streams->positions);
        entry.meshlet_index = meshlet_indices[i];
        entry.meshlet = &meshlets[meshlet_indices[i]];
        project_to_clip_space(&tile->projected_meshlet, &tile->vertex_batch, context->pass, draw,
                              entry.meshlet, entry.layer_index);
        if (!tile->projected_meshlet.retained_vertices)
            continue;
        ScreenBounds bounds;
        if (!compute_unclipped_bounds(&tile->projected_meshlet, &bounds))
            bounds = compute_clipped_bounds(&context->viewport, &tile->projected_meshlet);
        append_to_overlapped_bins(context, worker, bounds, entry);
    }
}

static bool is_layer_drawn(const RasterPass *pass, const DrawItem *item, const TinctLayer *layer) {
    if (pass->kind == RASTER_PASS_SHADOW && layer->no_shadow)
        return false;
    // Points and lines have no back faces, and a layer such as an outline draws only back faces.
    return layer->cull != TINCT_CULL_FRONT || has_triangles(item);
}

// Bins meshlets `begin` to `end - 1` of layer `layer_index` of draw `draw_index`.
static void bin_layer(RasterContext *context, RasterWorker *worker, uint32_t draw_index, int layer_index,
                      uint32_t begin, uint32_t end) {
    const DrawState *draw = &context->draws[draw_index];
    const DrawItem *item = draw->item;
    const TinctPlan *plan = item->program->plan;
    if (!is_layer_drawn(context->pass, item, &plan->layers[layer_index]))
        return;
    const bool can_cull_cones = !item->is_deformed && !plan->layers[layer_index].displaced &&
                                get_layer_cull(context->pass, item, layer_index) == TINCT_CULL_BACK;
    const TinctBlend blend = get_pass_blend(context->pass, item, layer_index);
    const BinEntry entry = {.draw_index = draw_index,
                            .layer_index = (uint16_t)layer_index,
                            .blend = (uint8_t)blend,
                            .is_shell = blend != TINCT_BLEND_OPAQUE && plan->layer_count > 1};
    const Meshlet *meshlets = item->submesh->meshlets->items;
    for (uint32_t index = begin; index < end;) {
        uint32_t visible_indices[CULL_BATCH_SIZE];
        size_t visible_count = 0;
        for (; index < end && visible_count < CULL_BATCH_SIZE; index++) {
            visible_indices[visible_count] = index;
            visible_count += !can_cull_cones || !is_meshlet_back_facing(&meshlets[index], draw->eye);
        }
        bin_meshlets(context, worker, entry, visible_indices, visible_count);
    }
}

// `begin` and `end` index the meshlets of draw `draw_index`, concatenated over its layers.
static void bin_draw_range(RasterContext *context, RasterWorker *worker, uint32_t draw_index, size_t begin,
                           size_t end) {
    const size_t meshlet_count = context->draws[draw_index].item->submesh->meshlets->count;
    size_t layer_index = begin < meshlet_count || meshlet_count == 0 ? 0 : begin / meshlet_count;
    for (; layer_index * meshlet_count < end; layer_index++) {
        const size_t layer_start = layer_index * meshlet_count;
        bin_layer(context, worker, draw_index, (int)layer_index,
                  (uint32_t)(MAX(begin, layer_start) - layer_start),
                  (uint32_t)MIN(end - layer_start, meshlet_count));
    }
}

static bool is_item_drawn(const RasterPass *pass, const DrawItem *item) {
    if (pass->kind == RASTER_PASS_COLOR)
        return true;
    for (int i = 0; i < pass->caster_filter.excluded_item_count; i++)
        if (pass->caster_filter.excluded_items[i] == item)
            return false;
    return !item->is_backdrop && !(item->is_shadowless && pass->kind == RASTER_PASS_SHADOW);
}

static void bin_item(RasterContext *context, RasterWorker *worker, uint32_t index) {
    const RasterPass *pass = context->pass;
    const DrawItem *item = &pass->draw_list.items[index];
    if (!is_item_drawn(pass, item))
        return;
    const size_t layer_count = (size_t)item->program->plan->layer_count;
    const size_t meshlet_count = item->submesh->meshlets->count * layer_count;
    worker->triangle_count += item->submesh->index_count / 3 * layer_count;
    if (context->is_duplicate && context->is_duplicate[index])
        return;
    if (meshlet_count == 0 || !draw_state_initialize(&context->draws[index], pass, &context->viewport, item))
        return;
    worker->has_curves |= has_curves(item);
    if (meshlet_count <= MAX_SMALL_DRAW_MESHLETS)
        bin_draw_range(context, worker, index, 0, meshlet_count);
    else
        context->large_draws[context->large_draw_count++] = (LargeDraw){index, meshlet_count};
}

void binning_add_items(void *task_context, size_t begin, size_t end, int worker_index) {
    RasterContext *context = task_context;
    if (is_pass_aborted(context))
        return;
    for (size_t i = begin; i < end; i++) {
        if (i + ITEM_PREFETCH_DISTANCE < end) {
            prefetch_bytes(&context->pass->draw_list.items[i + ITEM_PREFETCH_DISTANCE], sizeof(DrawItem));
            prefetch_bytes(&context->draws[i + ITEM_PREFETCH_DISTANCE], sizeof(DrawState));
        }
        bin_item(context, &context->workers[worker_index], (uint32_t)i);
    }
}

// Binary search for the large draw that contains concatenated meshlet `meshlet_index`.
static const LargeDraw *find_large_draw(const RasterContext *context, size_t meshlet_index) {
    size_t low_index = 0;
    for (size_t high_index = context->large_draw_count - 1; low_index < high_index;) {
        const size_t midpoint_index = (low_index + high_index) / 2;
        if (context->large_draws[midpoint_index].meshlet_end > meshlet_index)
            high_index = midpoint_index;
        else
            low_index = midpoint_index + 1;
    }
    return &context->large_draws[low_index];
}

void binning_add_large_draws(void *task_context, size_t begin, size_t end, int worker_index) {
    RasterContext *context = task_context;
    for (const LargeDraw *draw = find_large_draw(context, begin); begin < end && !is_pass_aborted(context);
         draw++) {
        const size_t draw_start = draw == context->large_draws ? 0 : draw[-1].meshlet_end;
        const size_t range_end = MIN(end, draw->meshlet_end);
        bin_draw_range(context, &context->workers[worker_index], draw->draw_index, begin - draw_start,
                       range_end - draw_start);
        begin = range_end;
    }
}
