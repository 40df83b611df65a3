#include "image/texture/mip_filter.h"

#include "base/math.h"
#include "image/deferred_image.h"
#include "image/texture/row_writer.h"

constexpr uint16_t PACKED_TERM_SCALE = UINT16_MAX / 2; // the sum of two texels fits 16 bits

typedef uint8_t Uint8Pair __attribute__((vector_size(8), aligned(1), may_alias));
typedef uint16_t Uint16Pair __attribute__((vector_size(16)));
typedef uint64_t Uint64Pair __attribute__((vector_size(16)));

typedef struct FilterLevel {
    int width, height;
    RowRange rows; // the rows that the band requires
    // With an odd height, adjacent bands need the same row. The lower band stores that row.
    int stored_end_row;
    Texel *accumulators[2]; // for even and odd rows
} FilterLevel;

typedef struct MipFilter {
    float linear_from_byte[UINT8_MAX + 1];
    Texel alpha_factors[UINT8_MAX + 1];
    uint64_t packed_terms[3]
                         [UINT8_MAX + 1]; // an opaque texel is the sum of one Uint16Texel for each color byte
    RowWriter writer;
    MipBand band;
    const atomic_bool *is_cancelled;
    FilterLevel levels[TINCT_MAX_LEVELS];
    Texel scratch_rows[]; // a converted row of an HDR image, and the accumulators
} MipFilter;

// The last two formats have an even width, and sum each pair of texels in integers.
typedef enum RowFormat { ROW_FLOATS, ROW_BYTES, ROW_LINEAR_BYTES, ROW_OPAQUE_SRGB_BYTES } RowFormat;

TEXEL_INLINE Texel read_linear_texel(const MipFilter *filter, TexelRow row, RowFormat row_format, int x) {
    if (row_format == ROW_FLOATS)
        return row.texels[x];
    const uint8_t *bytes = row.bytes + 4 * (size_t)x;
    const float *linear_from_byte = filter->linear_from_byte;
    return (Texel){linear_from_byte[bytes[0]], linear_from_byte[bytes[1]], linear_from_byte[bytes[2]], 1} *
           filter->alpha_factors[bytes[3]];
}

// The sum of the texels 2 * `x` and 2 * `x` + 1, times get_pair_scale.
TEXEL_INLINE Texel read_texel_pair(const MipFilter *filter, TexelRow row, RowFormat row_format, int x) {
    if (row_format == ROW_FLOATS || row_format == ROW_BYTES)
        return read_linear_texel(filter, row, row_format, 2 * x) +
               read_linear_texel(filter, row, row_format, 2 * x + 1);
    const uint8_t *bytes = row.bytes + 8 * (size_t)x;
    Uint16Pair pair_sums = __builtin_convertvector(*(const Uint8Pair *)bytes, Uint16Pair);
    pair_sums += __builtin_shufflevector(pair_sums, pair_sums, 4, 5, 6, 7, 0, 1, 2, 3);
    if (row_format == ROW_OPAQUE_SRGB_BYTES) {
        const uint64_t (*terms)[UINT8_MAX + 1] = filter->packed_terms;
        pair_sums = (Uint16Pair)(Uint64Pair){terms[0][bytes[0]] + terms[1][bytes[1]] + terms[2][bytes[2]] +
                                             terms[0][bytes[4]] + terms[1][bytes[5]] + terms[2][bytes[6]]};
    }
    const Int32Texel widened_sums =
        (Int32Texel)__builtin_shufflevector(pair_sums, (Uint16Pair){}, 0, 8, 1, 9, 2, 10, 3, 11);
    return __builtin_convertvector(widened_sums, Texel);
}

TEXEL_INLINE float get_pair_scale(RowFormat row_format) {
    return row_format == ROW_OPAQUE_SRGB_BYTES ? PACKED_TERM_SCALE
           : row_format == ROW_LINEAR_BYTES    ? UINT8_MAX
                                               : 1;
}

// The contribution of one source row to one row of the next level.
typedef struct RowContribution {
    TexelRow source;
    int source_width;
    float weight;
    bool is_first_row; // the accumulator is uninitialized
    Texel *accumulator;
} RowContribution;

TEXEL_INLINE void accumulate_even_row(const MipFilter *filter, RowContribution row, RowFormat row_format) {
    const float scale = 0.5F * row.weight / get_pair_scale(row_format);
    const int width = row.source_width / 2;
    Texel *restrict texel_sums = row.accumulator;
#pragma GCC unroll 2
    for (int x = 0; x < (row.is_first_row ? width : 0); x++)
        texel_sums[x] = read_texel_pair(filter, row.source, row_format, x) * scale;
#pragma GCC unroll 2
    for (int x = 0; x < (row.is_first_row ? 0 : width); x++)
        texel_sums[x] += read_texel_pair(filter, row.source, row_format, x) * scale;
}

// Each footprint partly covers three texels, unless the width is 1.
TEXEL_INLINE void accumulate_odd_row(const MipFilter *filter, RowContribution row, RowFormat row_format) {
    const float scale = row.weight / (float)row.source_width;
    const int width = row.source_width / 2;
    Texel left_texel = read_linear_texel(filter, row.source, row_format, 0);
    if (row.is_first_row)
        memset(row.accumulator, 0, (size_t)MAX(width, 1) * sizeof(Texel));
    if (width == 0)
        row.accumulator[0] += left_texel * scale;
    for (int x = 0; x < width; x++) {
        const Texel center_texel = read_linear_texel(filter, row.source, row_format, 2 * x + 1);
        const Texel right_texel = read_linear_texel(filter, row.source, row_format, 2 * x + 2);
        row.accumulator[x] +=
            (left_texel * (float)(width - x) + center_texel * (float)width + right_texel * (float)(x + 1)) *
            scale;
        left_texel = right_texel;
    }
}

static void accumulate_row(const MipFilter *filter, RowContribution row) {
    const TextureBuild *build = filter->writer.build;
    if (row.source_width % 2 == 1 && row.source.texels)
        accumulate_odd_row(filter, row, ROW_FLOATS);
    else if (row.source_width % 2 == 1)
        accumulate_odd_row(filter, row, ROW_BYTES);
    else if (row.source.texels)
        accumulate_even_row(filter, row, ROW_FLOATS);
    else if (!(build->flags & TEXTURE_SRGB) && !is_alpha_coverage(build))
        accumulate_even_row(filter, row, ROW_LINEAR_BYTES);
    else if (!build->image->has_alpha)
        accumulate_even_row(filter, row, ROW_OPAQUE_SRGB_BYTES);
    else
        accumulate_even_row(filter, row, ROW_BYTES);
}

// Adds row `source_y` of `source_level` to the one or two overlapping rows of the next level. Returns the
// index of the row that is then complete, or -1. Edges are in units of 1 / (product of the two heights).
static int reduce_row(const MipFilter *filter, const FilterLevel *source_level, int source_y, TexelRow row) {
    const FilterLevel *target_level = source_level + 1;
    const int source_top = source_y * target_level->height;
    const int source_bottom = source_top + target_level->height;
    int completed_row_y = -1;
    for (int y = MAX(source_top / source_level->height, target_level->rows.begin);
         y < target_level->rows.end && y * source_level->height < source_bottom; y++) {
        const int target_top = y * source_level->height;
        const int target_bottom = target_top + source_level->height;
        const float weight = (float)(MIN(target_bottom, source_bottom) - MAX(target_top, source_top)) /
                             (float)source_level->height;
        accumulate_row(filter, (RowContribution){row, source_level->width, weight,
                                                 .is_first_row = source_top <= target_top,
                                                 .accumulator = target_level->accumulators[y % 2]});
        completed_row_y = source_bottom >= target_bottom ? y : completed_row_y;
    }
    return completed_row_y;
}

static void store_row(const MipFilter *filter, int level_index, int y, TexelRow row) {
    const FilterLevel *level = &filter->levels[level_index];
    if (y < level->stored_end_row)
        row_writer_store_row(&filter->writer, level_index, y, row);
    if (row.texels && filter->band.last_level_texels && level_index == filter->band.last_level_index)
        memcpy(filter->band.last_level_texels + (size_t)y * (size_t)level->width, row.texels,
               (size_t)level->width * sizeof(Texel));
}

static void filter_row_into_levels(const MipFilter *filter, int level_index, int y, TexelRow row) {
    while (level_index < filter->band.last_level_index &&
           (y = reduce_row(filter, &filter->levels[level_index], y, row)) >= 0) {
        row = (TexelRow){.texels = filter->levels[++level_index].accumulators[y % 2]};
        store_row(filter, level_index, y, row);
    }
}

// ---- Source rows ----

static const Texel *convert_float_row(MipFilter *filter, const float *float_components, size_t texel_count) {
    const TextureBuild *build = filter->writer.build;
    float *components = memcpy(filter->scratch_rows, float_components, texel_count * sizeof(Texel));
    for (size_t i = 0; build->flags & TEXTURE_SRGB && i < 4 * texel_count; i++)
        components[i] = i % 4 == 3 ? components[i] : (float)convert_linear_to_srgb(components[i]);
    for (size_t i = 0; build->texture->format != TINCT_TEXEL_F32 && i < 4 * texel_count; i++)
        components[i] = components[i] > 0 ? MIN(components[i], 1) : 0;
    return filter->scratch_rows;
}

// The file's own mip levels are stored unfiltered, and the last stored level is the source of all further
// levels.
static bool consume_row(void *context, int level_index, int y, const void *pixels) {
    MipFilter *filter = context;
    const Image *image = filter->writer.build->image;
    if (level_index > filter->band.last_level_index)
        return true;
    const size_t width = (size_t)filter->levels[level_index].width;
    const TexelRow row = image->is_hdr ? (TexelRow){.texels = convert_float_row(filter, pixels, width)}
                                       : (TexelRow){.bytes = pixels};
    store_row(filter, level_index, y, row);
    if (level_index == image->mipmap_count)
        filter_row_into_levels(filter, level_index, y, row);
    return check_not_cancelled(filter->is_cancelled, nullptr);
}

// ---- Setup ----

static void fill_byte_tables(MipFilter *filter, const TextureBuild *build) {
    for (int i = 0; i <= UINT8_MAX; i++) {
        const float alpha = (float)i / UINT8_MAX;
        const float color = build->flags & TEXTURE_SRGB ? (float)convert_srgb_to_linear(i / 255.0) : alpha;
        const float weight = alpha + MIN_COVERAGE_WEIGHT;
        const uint16_t packed_term = (uint16_t)lrintf(color * PACKED_TERM_SCALE);
        filter->linear_from_byte[i] = color;
        filter->packed_terms[0][i] = (uint64_t)(Uint16Texel){packed_term, 0, 0, PACKED_TERM_SCALE};
        filter->packed_terms[1][i] = (uint64_t)(Uint16Texel){0, packed_term, 0, 0};
        filter->packed_terms[2][i] = (uint64_t)(Uint16Texel){0, 0, packed_term, 0};
        filter->alpha_factors[i] =
            is_alpha_coverage(build) ? (Texel){weight, weight, weight, weight} : (Texel){1, 1, 1, alpha};
    }
}

static void initialize_levels(MipFilter *filter, const Image *image) {
    Texel *next_row = filter->scratch_rows + image->width;
    for (int i = filter->band.last_level_index; i >= 0; i--) {
        FilterLevel *level = &filter->levels[i];
        *level = (FilterLevel){get_mip_size(image->width, i), get_mip_size(image->height, i),
                               filter->band.rows, .stored_end_row = filter->band.rows.end};
        if (i < filter->band.last_level_index) {
            const FilterLevel *target_level = level + 1;
            level->rows = (RowRange){target_level->rows.begin * level->height / target_level->height,
                                     (target_level->rows.end * level->height + target_level->height - 1) /
                                         target_level->height};
            level->stored_end_row = target_level->stored_end_row * level->height / target_level->height;
        }
        for (int k = 0; i > 0 && k < 2; k++, next_row += level->width)
            level->accumulators[k] = next_row;
    }
}

static MipFilter *create_filter(const TextureBuild *build, MipBand band, TinctError *error) {
    const size_t texel_count = 3 * (size_t)build->image->width + 2 * (size_t)TINCT_MAX_LEVELS;
    MipFilter *filter = allocate_aligned(1, sizeof *filter + texel_count * sizeof(Texel));
    if (!filter) {
        set_memory_error(error);
        return nullptr;
    }
    filter->band = band;
    if (!build->image->is_hdr)
        fill_byte_tables(filter, build);
    row_writer_initialize(&filter->writer, build, filter->linear_from_byte);
    initialize_levels(filter, build->image);
    return filter;
}

bool mip_filter_run_band(const TextureBuild *build, MipBand band, const atomic_bool *is_cancelled,
                         TinctError *error) {
    MipFilter *filter = create_filter(build, band, error);
    if (!filter)
        return false;
    filter->is_cancelled = is_cancelled;
    const bool has_succeeded =
        image_read_rows(build->image, &(RowSink){filter->levels[0].rows, consume_row, filter}, error);
    free(filter);
    return has_succeeded;
}

bool mip_filter_finish_levels(const TextureBuild *build, int level_index, const Texel *texels,
                              TinctError *error) {
    const int last_level_index = get_last_level_index(build);
    const MipBand band = {last_level_index,
                          .rows = {0, get_mip_size(build->image->height, last_level_index)}};
    MipFilter *filter = create_filter(build, band, error);
    if (!filter)
        return false;
    const FilterLevel *level = &filter->levels[level_index];
    for (int y = 0; y < level->height; y++)
        filter_row_into_levels(filter, level_index, y,
                               (TexelRow){.texels = texels + (size_t)y * (size_t)level->width});
    free(filter);
    return true;
}
