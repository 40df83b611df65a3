#include "raster/tie_filter.h"

constexpr int CELL_SIZE = TILE_SIZE / 8;
static_assert(MAX_FILTER_PLANES % LANES == 0);

static uint64_t compute_cell_mask(const BinEntry *entry) {
    const uint64_t column_mask = (2U << entry->right / CELL_SIZE) - (1U << entry->left / CELL_SIZE);
    const uint64_t row_mask =
        (UINT64_MAX >> (56 - entry->bottom / CELL_SIZE * 8)) & (UINT64_MAX << (entry->top / CELL_SIZE * 8));
    return column_mask * 0x0101010101010101 & row_mask;
}

// Sweep and prune along the depth axis: a draw is removed once `nearest_depth` is behind its farthest vertex.
bool tie_filter_add_entry(TieFilter *filter, const BinEntry *entry, float nearest_depth) {
    if (filter->active_draw_count > MAX_ACTIVE_DRAWS)
        return true;
    const uint64_t cell_mask = compute_cell_mask(entry);
    ActiveDraw current_draw = {cell_mask, entry->farthest_depth, entry->draw_index};
    uint64_t earlier_cell_mask = 0;
    int retained_draw_count = 0;
    for (int i = 0; i < filter->active_draw_count; i++) {
        const ActiveDraw draw = filter->active_draws[i];
        if (draw.farthest_depth > nearest_depth)
            continue;
        if (draw.draw_index == current_draw.draw_index) {
            current_draw.cell_mask |= draw.cell_mask;
            current_draw.farthest_depth = MIN(current_draw.farthest_depth, draw.farthest_depth);
            continue;
        }
        earlier_cell_mask |= draw.cell_mask;
        filter->active_draws[retained_draw_count++] = draw;
    }
    if (retained_draw_count < MAX_ACTIVE_DRAWS)
        filter->active_draws[retained_draw_count] = current_draw;
    filter->active_draw_count = retained_draw_count + 1;
    return (cell_mask & earlier_cell_mask) != 0;
}

bool tie_filter_add_triangle(TieFilter *filter, const FilterPlanes *planes, int lane, uint32_t surface_id) {
    const int plane_index = filter->plane_count++;
    if (plane_index >= MAX_FILTER_PLANES)
        return true;
    const float gradient_x = filter->gradients_x[plane_index] = planes->gradients_x.lanes[lane];
    const float gradient_y = filter->gradients_y[plane_index] = planes->gradients_y.lanes[lane];
    const float gradient_error = filter->gradient_errors[plane_index] = planes->gradient_errors.lanes[lane];
    filter->surface_ids[plane_index] = surface_id;
    unsigned parallel_lanes = 0;
    for (int i = 0; i < plane_index; i += LANES) {
        const vfloat gradient_difference =
            vabs(load(filter->gradients_x, i) - gradient_x) + vabs(load(filter->gradients_y, i) - gradient_y);
        const LaneMask is_exempt =
            compare_greater(gradient_difference, load(filter->gradient_errors, i) + gradient_error) |
            compare_equal(load_unaligned(filter->surface_ids + i), splat_int((int32_t)surface_id));
        parallel_lanes |= ~get_mask_bits(is_exempt) & make_prefix_bits(plane_index - i);
    }
    return parallel_lanes != 0;
}
