// Variance-based splitting (Wan, Prusinkiewicz and Wong, "Variance-based color image quantization for frame
// buffer display"), refined by Lloyd's algorithm. All sums are integers, so the palette does not depend on
// the order of the cells.
#include "output/gif/palette.h"

#include "base/memory.h"

#include <limits.h>
#include <string.h>

constexpr size_t CELLS_PER_TASK = 512;

// ---- Clusters ----

typedef struct ColorMoments {
    uint64_t pixel_count, channel_sums[3], squared_channel_sums[3];
} ColorMoments;

static void add_color_moments(ColorMoments *moments, const WeightedColor *color) {
    moments->pixel_count += color->pixel_count;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const uint64_t weighted_channel = (uint64_t)color->pixel_count * color->channels[k];
        moments->channel_sums[k] += weighted_channel;
        moments->squared_channel_sums[k] += weighted_channel * color->channels[k];
    }
}

static void compute_mean_color(const uint64_t channel_sums[3], uint64_t pixel_count,
                               uint8_t rounded_mean[3]) {
    for (int k = 0; k < 3; k++)
        rounded_mean[k] = (uint8_t)((channel_sums[k] + pixel_count / 2) / pixel_count);
}

// The sum of the squared differences of `channel` from its rounded mean.
static uint64_t compute_channel_error(const ColorMoments *moments, int channel) {
    const uint64_t biased_sum = moments->channel_sums[channel] + moments->pixel_count / 2;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a box contains at least one pixel
    const uint64_t rounded_mean = biased_sum / moments->pixel_count;
    return moments->squared_channel_sums[channel] + moments->pixel_count * rounded_mean * rounded_mean -
           2 * rounded_mean * moments->channel_sums[channel];
}

static uint64_t compute_cluster_error(const ColorMoments *moments) {
    return compute_channel_error(moments, 0) + compute_channel_error(moments, 1) +
           compute_channel_error(moments, 2);
}

// ---- Nearest color search ----

static int sum_channels(const uint8_t color[3]) {
    return color[0] + color[1] + color[2];
}

static int compare_channel_sums(const void *left_color, const void *right_color) {
    const int difference = sum_channels(left_color) - sum_channels(right_color);
    return difference ? difference : memcmp(left_color, right_color, 3);
}

// Sets `palette` to the means of the `clusters` that are not empty.
static void set_palette_colors(Palette *palette, const ColorMoments *clusters, int cluster_count) {
    palette->color_count = 0;
    for (const ColorMoments *cluster = clusters; cluster < clusters + cluster_count; cluster++)
        if (cluster->pixel_count > 0)
            compute_mean_color(cluster->channel_sums, cluster->pixel_count,
                               palette->colors[palette->color_count++]);
    qsort(palette->colors, (size_t)palette->color_count, sizeof palette->colors[0], compare_channel_sums);
    for (int channel_sum = 0, color_index = 0; channel_sum <= 3 * UINT8_MAX; channel_sum++) {
        while (color_index + 1 < palette->color_count &&
               sum_channels(palette->colors[color_index]) < channel_sum)
            color_index++;
        palette->search_start_indices[channel_sum] = (uint8_t)color_index;
    }
}

// A difference d in the channel sum implies a squared distance of at least d * d / 3, which ends the search
// in each direction. Returns `excluded_index` only if the palette has no other color.
static int find_nearest_color(const Palette *palette, const int target_color[3], int excluded_index) {
    const int start_index = palette->search_start_indices[MIN(
        MAX(target_color[0] + target_color[1] + target_color[2], 0), 3 * UINT8_MAX)];
    int nearest_index = start_index;
    int min_squared_distance = INT_MAX / 3;
    for (int index_step = -1; index_step <= 1; index_step += 2) {
        for (int i = start_index + MIN(index_step, 0); i >= 0 && i < palette->color_count; i += index_step) {
            const int red_difference = palette->colors[i][0] - target_color[0];
            const int green_difference = palette->colors[i][1] - target_color[1];
            const int blue_difference = palette->colors[i][2] - target_color[2];
            if ((red_difference + green_difference + blue_difference) *
                    (red_difference + green_difference + blue_difference) >=
                3 * min_squared_distance)
                break;
            const int squared_distance = i == excluded_index ? INT_MAX
                                                             : red_difference * red_difference +
                                                                   green_difference * green_difference +
                                                                   blue_difference * blue_difference;
            nearest_index = squared_distance < min_squared_distance ? i : nearest_index;
            min_squared_distance = MIN(squared_distance, min_squared_distance);
        }
    }
    return nearest_index;
}

// ---- Splitting ----

// A range of `partitioned_colors`.
typedef struct ColorBox {
    int begin, end;
    uint64_t squared_error;
} ColorBox;

static ColorBox measure_box(const WeightedColor *colors, int begin, int end, ColorMoments *moments) {
    ColorMoments box_moments = {};
    for (int i = begin; i < end; i++)
        add_color_moments(&box_moments, &colors[i]);
    *moments = box_moments;
    return (ColorBox){begin, end, compute_cluster_error(moments)};
}

// Partitions `box` at the mean of its channel of largest variance. Returns the first index of the upper
// partition.
static int partition_box(WeightedColor *colors, ColorBox box, const ColorMoments *moments) {
    int channel = 0;
    for (int k = 1; k < 3; k++)
        if (compute_channel_error(moments, k) > compute_channel_error(moments, channel))
            channel = k;
    const uint64_t threshold = moments->channel_sums[channel] / moments->pixel_count;
    int partition_index = box.begin;
    for (int i = box.begin; i < box.end; i++) {
        const WeightedColor color = colors[i];
        colors[i] = colors[partition_index];
        colors[partition_index] = color;
        partition_index += color.channels[channel] <= threshold;
    }
    return partition_index;
}

// Repeatedly splits the box with the largest error.
static void split_colors(ColorQuantizer *quantizer, int max_color_count) {
    WeightedColor *colors = quantizer->partitioned_colors;
    memcpy(colors, quantizer->cell_colors, (size_t)quantizer->cell_count * sizeof *colors);
    ColorMoments clusters[MAX_PALETTE_SIZE];
    ColorBox boxes[MAX_PALETTE_SIZE] = {measure_box(colors, 0, quantizer->cell_count, &clusters[0])};
    int box_count = 1;
    for (; box_count < max_color_count; box_count++) {
        int split_box_index = 0;
        for (int i = 1; i < box_count; i++)
            split_box_index =
                boxes[i].squared_error > boxes[split_box_index].squared_error ? i : split_box_index;
        const ColorBox box = boxes[split_box_index];
        if (box.squared_error == 0)
            break;
        const int partition_index = partition_box(colors, box, &clusters[split_box_index]);
        boxes[split_box_index] = measure_box(colors, box.begin, partition_index, &clusters[split_box_index]);
        boxes[box_count] = measure_box(colors, partition_index, box.end, &clusters[box_count]);
    }
    set_palette_colors(&quantizer->palette, clusters, box_count);
}

// ---- Refinement ----

static void assign_nearest_colors(void *context, size_t begin, size_t end, int) {
    ColorQuantizer *quantizer = context;
    for (WeightedColor *color = quantizer->cell_colors + begin; color < quantizer->cell_colors + end;
         color++) {
        const int target_color[] = {color->channels[0], color->channels[1], color->channels[2]};
        color->palette_index = (uint8_t)find_nearest_color(&quantizer->palette, target_color, -1);
    }
}

// Runs one iteration of Lloyd's algorithm.
static void refine_palette(ColorQuantizer *quantizer, ThreadPool *pool) {
    thread_pool_run(pool, (size_t)quantizer->cell_count, CELLS_PER_TASK, assign_nearest_colors, quantizer);
    ColorMoments clusters[MAX_PALETTE_SIZE] = {};
    for (int i = 0; i < quantizer->cell_count; i++)
        add_color_moments(&clusters[quantizer->cell_colors[i].palette_index], &quantizer->cell_colors[i]);
    set_palette_colors(&quantizer->palette, clusters, quantizer->palette.color_count);
}

// ---- Dithering ----

// Mixes the nearest color with the color that is nearest to its point reflection through `color`.
static DitherPair find_dither_pair(const Palette *palette, const WeightedColor *color) {
    const uint8_t *nearest_color = palette->colors[color->palette_index];
    int reflected_color[3];
    for (int k = 0; k < 3; k++)
        reflected_color[k] = 2 * color->channels[k] - nearest_color[k];
    const int second_index = find_nearest_color(palette, reflected_color, color->palette_index);
    int dot_product = 0;
    int squared_distance = 0;
    for (int k = 0; k < 3; k++) {
        const int difference = palette->colors[second_index][k] - nearest_color[k];
        dot_product += (color->channels[k] - nearest_color[k]) * difference;
        squared_distance += difference * difference;
    }
    const int mix_level = dot_product > 0 ? DITHER_LEVEL_COUNT * dot_product / squared_distance : 0;
    return (DitherPair){{color->palette_index, (uint8_t)second_index}, (uint8_t)mix_level};
}

static void find_dither_pairs(void *context, size_t begin, size_t end, int thread_index) {
    ColorQuantizer *quantizer = context;
    assign_nearest_colors(quantizer, begin, end, thread_index);
    for (size_t i = begin; i < end; i++)
        quantizer->dither_pairs[i] = find_dither_pair(&quantizer->palette, &quantizer->cell_colors[i]);
}

void color_quantizer_build_palette(ColorQuantizer *quantizer, const ColorHistogram *histogram,
                                   int max_color_count, ThreadPool *pool) {
    quantizer->cell_count = histogram->cell_count;
    quantizer->palette.color_count = 0;
    if (histogram->cell_count == 0)
        return;
    for (int i = 0; i < histogram->cell_count; i++) {
        const ColorCell *cell = &histogram->cells[i];
        quantizer->cell_colors[i].pixel_count = cell->pixel_count;
        compute_mean_color(cell->channel_sums, cell->pixel_count, quantizer->cell_colors[i].channels);
    }
    split_colors(quantizer, max_color_count);
    refine_palette(quantizer, pool);
    thread_pool_run(pool, (size_t)quantizer->cell_count, CELLS_PER_TASK, find_dither_pairs, quantizer);
}
