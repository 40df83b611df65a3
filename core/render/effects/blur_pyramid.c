#include "render/effects/blur_pyramid.h"

#include "raster/encode.h"

constexpr size_t TEXELS_PER_TASK = 4096;

static TinctQuad *get_level_row(const BlurLevel *level, int y) {
    return (TinctQuad *)(level->texels + (size_t)MIN(MAX(y, 0), level->height - 1) * (size_t)level->stride);
}

// ---- Level 0 ----

// Sums `row_count` rows of the strip `color` from row `top` into `column_sums`, with interleaved channels.
static void sum_strip_rows(TinctRow *color, int top, int row_count, TinctQuad column_sums[TILE_SIZE]) {
    static constexpr uint32_t byte_offsets[MAX_LANES] = {0,   16,  32,  48,  64,  80,  96,  112,
                                                         128, 144, 160, 176, 192, 208, 224, 240};
    for (int x = 0; x < TILE_SIZE; x += LANES) {
        vec4 color_sum = load4(color, top * TILE_SIZE + x);
        for (int y = top + 1; y < top + row_count; y++)
            color_sum = add4(color_sum, load4(color, y * TILE_SIZE + x));
        scatter4(column_sums + x, byte_offsets, color_sum);
    }
}

// `box_height` is the number of pixel rows that one of `texels` covers.
static void add_box_means(const TinctQuad *column_sums, int width, int downsample_factor, int box_height,
                          TinctQuad *texels) {
    for (int left = 0; left < width; left += downsample_factor) {
        const int column_count = MIN(downsample_factor, width - left);
        TinctQuad box_sum = column_sums[left];
        for (int x = 1; x < column_count; x++)
            box_sum += column_sums[left + x];
        *texels++ += box_sum / (float)(box_height * column_count);
    }
}

void blur_pyramid_add_strip(const BlurPyramid *pyramid, PixelRectangle tile_bounds, int strip_index,
                            TinctRow *color) {
    const int base_factor = pyramid->base_factor;
    const PixelRectangle strip_bounds = get_strip_bounds(tile_bounds, strip_index);
    for (int top = 0; top < strip_bounds.height; top += base_factor) {
        const int texel_y = (strip_bounds.y + top) / base_factor;
        TinctQuad column_sums[TILE_SIZE];
        sum_strip_rows(color, top, MIN(base_factor, strip_bounds.height - top), column_sums);
        add_box_means(column_sums, tile_bounds.width, base_factor,
                      MIN(base_factor, tile_bounds.y + tile_bounds.height - texel_y * base_factor),
                      get_level_row(&pyramid->levels[0], texel_y) + tile_bounds.x / base_factor);
    }
}

void blur_pyramid_clear_tile(const BlurPyramid *pyramid, PixelRectangle tile_bounds) {
    const int base_factor = pyramid->base_factor;
    for (int top = 0; top < tile_bounds.height; top += base_factor)
        memset(get_level_row(&pyramid->levels[0], (tile_bounds.y + top) / base_factor) +
                   tile_bounds.x / base_factor,
               0, (size_t)((tile_bounds.width + base_factor - 1) / base_factor) * sizeof(TinctQuad));
}

// ---- Operations on the rows of one level ----

typedef struct LevelTask {
    const BlurPyramid *pyramid;
    BlurLevel source, target;
    float source_weight, target_weight;
} LevelTask;

static void downsample_rows(void *context, size_t begin, size_t end, int) {
    const LevelTask *task = context;
    for (int y = (int)begin; y < (int)end; y++) {
        const TinctQuad *top_row = get_level_row(&task->source, 2 * y);
        const TinctQuad *bottom_row = get_level_row(&task->source, 2 * y + 1);
        TinctQuad *texels = get_level_row(&task->target, y);
        for (int x = 0; x < task->target.width; x++) {
            const int right_x = MIN(2 * x + 1, task->source.width - 1);
            texels[x] = (top_row[2 * x] + top_row[right_x] + bottom_row[2 * x] + bottom_row[right_x]) * 0.25F;
        }
    }
}

static TinctQuad blur_edge_texel(const BlurPyramid *pyramid, const TinctQuad *row, int x, int width) {
    TinctQuad weighted_sum = row[x] * pyramid->kernel[0];
    for (int k = 1; k <= pyramid->kernel_radius; k++)
        weighted_sum += (row[MAX(x - k, 0)] + row[MIN(x + k, width - 1)]) * pyramid->kernel[k];
    return weighted_sum;
}

static void blur_row_horizontally(const BlurPyramid *pyramid, const TinctQuad *source, TinctQuad *target,
                                  int width) {
    const int radius = pyramid->kernel_radius;
    int x = 0;
    for (; x < MIN(radius, width); x++)
        target[x] = blur_edge_texel(pyramid, source, x, width);
    for (; x + LANES / 4 + radius <= width; x += LANES / 4) {
        const float *center = (const float *)(source + x);
        vfloat weighted_sum = load_floats(center) * pyramid->kernel[0];
        for (int k = 1; k <= radius; k++)
            weighted_sum = vmad(load_floats(center - 4 * k) + load_floats(center + 4 * k), pyramid->kernel[k],
                                weighted_sum);
        memcpy(target + x, &weighted_sum, sizeof weighted_sum);
    }
    for (; x < width; x++)
        target[x] = blur_edge_texel(pyramid, source, x, width);
}

static void blur_rows_horizontally(void *context, size_t begin, size_t end, int) {
    const LevelTask *task = context;
    const int width = task->target.width;
    for (int y = (int)begin; y < (int)end; y++) {
        TinctQuad *target = get_level_row(&task->target, y);
        blur_row_horizontally(task->pyramid, get_level_row(&task->source, y), target, width);
        memset(target + width, 0, (size_t)(task->target.stride - 4 * width) * sizeof(float));
    }
}

static void blur_rows_vertically(void *context, size_t begin, size_t end, int) {
    const LevelTask *task = context;
    const BlurPyramid *pyramid = task->pyramid;
    const int radius = pyramid->kernel_radius;
    for (int y = (int)begin; y < (int)end; y++) {
        const float *rows_above[MAX_GAUSSIAN_RADIUS + 1] = {};
        const float *rows_below[MAX_GAUSSIAN_RADIUS + 1] = {};
        for (int k = 1; k <= radius; k++) {
            rows_above[k] = (const float *)get_level_row(&task->source, y - k);
            rows_below[k] = (const float *)get_level_row(&task->source, y + k);
        }
        const float *center_row = (const float *)get_level_row(&task->source, y);
        float *target_row = (float *)get_level_row(&task->target, y);
        for (int i = 0; i < task->target.stride; i += LANES) {
            vfloat weighted_sum = load(center_row, i) * pyramid->kernel[0];
            for (int k = 1; k <= radius; k++)
                weighted_sum =
                    vmad(load(rows_above[k], i) + load(rows_below[k], i), pyramid->kernel[k], weighted_sum);
            store(target_row, i, weighted_sum);
        }
    }
}

// Upsamples `task.source` bilinearly by 2, with tap weights of 3 to 1, and mixes the result into
// `task.target`.
static void add_upsampled_rows(void *context, size_t begin, size_t end, int) {
    const LevelTask task = *(const LevelTask *)context;
    const float source_scale = task.source_weight / 16;
    for (int y = (int)begin; y < (int)end; y++) {
        const TinctQuad *near_row = get_level_row(&task.source, y / 2);
        const TinctQuad *far_row = get_level_row(&task.source, y / 2 + (y % 2 ? 1 : -1));
        TinctQuad *texels = get_level_row(&task.target, y);
        TinctQuad center_texel = (near_row[0] * 3.0F + far_row[0]) * source_scale;
        TinctQuad left_texel = center_texel;
        for (int x = 0; x < task.target.width; x += 2) {
            const int right_x = MIN(x / 2 + 1, task.source.width - 1);
            const TinctQuad right_texel = (near_row[right_x] * 3.0F + far_row[right_x]) * source_scale;
            texels[x] = texels[x] * task.target_weight + (center_texel * 3.0F + left_texel);
            if (x + 1 < task.target.width)
                texels[x + 1] = texels[x + 1] * task.target_weight + (center_texel * 3.0F + right_texel);
            left_texel = center_texel;
            center_texel = right_texel;
        }
    }
}

static void run_level_task(ThreadPool *pool, ParallelTask function, LevelTask task) {
    thread_pool_run(pool, (size_t)task.target.height, TEXELS_PER_TASK / (size_t)task.target.width + 1,
                    function, &task);
}

void blur_pyramid_filter(const BlurPyramid *pyramid, ThreadPool *pool) {
    const BlurLevel *levels = pyramid->levels;
    for (int i = 1; i < pyramid->level_count; i++)
        run_level_task(pool, downsample_rows, (LevelTask){.source = levels[i - 1], .target = levels[i]});
    for (int i = pyramid->first_octave; pyramid->kernel_radius > 0 && i < pyramid->level_count; i++) {
        BlurLevel scratch_level = levels[i];
        scratch_level.texels = pyramid->scratch;
        run_level_task(pool, blur_rows_horizontally,
                       (LevelTask){pyramid, levels[i], .target = scratch_level});
        run_level_task(pool, blur_rows_vertically, (LevelTask){pyramid, scratch_level, .target = levels[i]});
    }
    // After step i, level i is the mean of the octaves from i to the last.
    for (int i = pyramid->level_count - 2; i >= 0; i--) {
        const float octave_weight = i < pyramid->first_octave ? 0 : 1.0F / (float)(pyramid->level_count - i);
        // NOLINTBEGIN(clang-analyzer-security.ArrayBound): level_count is from 1 to MAX_BLUR_LEVELS
        run_level_task(pool, add_upsampled_rows,
                       (LevelTask){pyramid, levels[i + 1], levels[i], 1 - octave_weight, octave_weight});
        // NOLINTEND(clang-analyzer-security.ArrayBound)
    }
}
