#include "raster/span_list.h"

constexpr size_t QUEUE_RESERVATION_BLOCK_COUNT = FRAGMENT_QUEUE_CAPACITY / MAX_SAMPLES / 2;
constexpr size_t MIN_PAIRED_TRIANGLE_HEIGHT = 10; // the mean, in pixels

// The x of each lane's pixel, for each block column. The last pair of a row can include the first block of
// the next row, which no span covers at these coordinates.
typedef struct ColumnTable {
    vfloat coordinates[BLOCKS_PER_ROW + 1];
    vuint byte_coordinates[BLOCKS_PER_ROW + 1]; // in each byte of a span word
} ColumnTable;

#define REPEAT_4(macro, base) macro(base), macro((base) + 1), macro((base) + 2), macro((base) + 3)
#define REPEAT_16(macro) REPEAT_4(macro, 0), REPEAT_4(macro, 4), REPEAT_4(macro, 8), REPEAT_4(macro, 12)
#define BLOCK_ROW_X_COORDINATES(column, scale)                                            \
    (4 * (column)) * (scale), (4 * (column) + 1) * (scale), (4 * (column) + 2) * (scale), \
        (4 * (column) + 3) * (scale)
#if TINCT_LANES == 16
#define BLOCK_X_COORDINATES(...)                                                 \
    {BLOCK_ROW_X_COORDINATES(__VA_ARGS__), BLOCK_ROW_X_COORDINATES(__VA_ARGS__), \
     BLOCK_ROW_X_COORDINATES(__VA_ARGS__), BLOCK_ROW_X_COORDINATES(__VA_ARGS__)}
#elif TINCT_LANES == 8
#define BLOCK_X_COORDINATES(...) {BLOCK_ROW_X_COORDINATES(__VA_ARGS__), BLOCK_ROW_X_COORDINATES(__VA_ARGS__)}
#else
#define BLOCK_X_COORDINATES(...) {BLOCK_ROW_X_COORDINATES(__VA_ARGS__)}
#endif
#define FLOAT_X_COORDINATES(column) BLOCK_X_COORDINATES(column, 1.0F)
#define BYTE_X_COORDINATES(column) BLOCK_X_COORDINATES(column, 0x01010101U)
static const ColumnTable COLUMN_TABLE = {{REPEAT_16(FLOAT_X_COORDINATES), FLOAT_X_COORDINATES(16)},
                                         {REPEAT_16(BYTE_X_COORDINATES), BYTE_X_COORDINATES(16)}};

// Half of a block row.
typedef uint16_t BlockListVector
    __attribute__((vector_size(sizeof(uint16_t[BLOCKS_PER_ROW / 2])), aligned(2), may_alias));
typedef uint32_t EntryPairs __attribute__((vector_size(sizeof(BlockListVector))));

// An entry is run index * BLOCKS_PER_ROW + block column.
typedef struct BlockList {
    size_t entry_count;
    uint16_t entries[RUN_CAPACITY * BLOCKS_PER_ROW];
} BlockList;

// Writes to `output` the entries of LANES runs from `first_run` on, and returns the end of the entries. Each
// run writes `vector_count` vectors, whose excess entries the next run overwrites.
TINCT_INLINE uint16_t *expand_runs(const SpanList *span_list, size_t first_run, int vector_count,
                                   uint16_t *output) {
    constexpr BlockListVector column_offsets = {0, 1, 2, 3, 4, 5, 6, 7};
    UNROLLED
    for (size_t run_index = first_run; run_index < first_run + LANES; run_index++) {
        const BlockListVector entries =
            (BlockListVector)(span_list->first_entries[run_index] + (EntryPairs){}) + column_offsets;
        ((BlockListVector *)output)[0] = entries;
        if (vector_count > 1)
            ((BlockListVector *)output)[1] = entries + BLOCKS_PER_ROW / 2;
        output += span_list->block_counts[run_index];
    }
    return output;
}

static void build_block_list(const SpanList *span_list, BlockList *blocks) {
    const size_t run_count = span_list->run_count;
    uint16_t *output = blocks->entries;
    for (size_t i = 0; i < run_count; i += LANES)
        output = get_mask_bits(compare_greater_int(load_unaligned(span_list->block_counts + i),
                                                   splat_int(BLOCKS_PER_ROW / 2)))
                     ? expand_runs(span_list, i, 2, output)
                     : expand_runs(span_list, i, 1, output);
    blocks->entry_count = (size_t)(output - blocks->entries);
}

// Writes to `block_pairs` every second block of each run.
static void build_pair_list(const SpanList *span_list, BlockList *block_pairs) {
    constexpr BlockListVector column_offsets = {0, 2, 4, 6, 8, 10, 12, 14};
    const size_t run_count = span_list->run_count;
    uint16_t *output = block_pairs->entries;
    for (size_t i = 0; i < run_count; i += LANES) {
        UNROLLED
        for (size_t run_index = i; run_index < i + LANES; run_index++) {
            *(BlockListVector *)output =
                (BlockListVector)(span_list->first_entries[run_index] + (EntryPairs){}) + column_offsets;
            output += (span_list->block_counts[run_index] + 1) / 2;
        }
    }
    block_pairs->entry_count = (size_t)(output - block_pairs->entries);
}

TINCT_INLINE int get_entry_slot_count(TraversalVariant variant) {
    return variant.writes_block_pairs ? 2 : variant.sample_count;
}

// Returns for each lane the element of `words` for run `run_index` and the lane's pixel row.
TINCT_INLINE vuint load_span_words(const uint32_t words[BLOCK_HEIGHT][RUN_CAPACITY], size_t run_index,
                                   bool is_multisampled) {
    return is_multisampled ? broadcast_to_quads(&words[0][run_index], RUN_CAPACITY)
                           : (vuint)splat_int((int32_t)words[0][run_index]);
}

// Returns a word per pixel, in which the top bit of a byte is set if the pixel is inside that byte's span.
TINCT_INLINE vuint compute_coverage_words(const SpanList *span_list, size_t run_index, size_t column,
                                          bool is_multisampled) {
    const vuint x = COLUMN_TABLE.byte_coordinates[column];
    return (load_span_words(span_list->start_words, run_index, is_multisampled) + x) &
           ~(load_span_words(span_list->end_words, run_index, is_multisampled) + x);
}

// Sets get_entry_slot_count elements of `slots`, and returns the triangle index of `list_entry`.
TINCT_INLINE size_t compute_block_fragments(const SpanList *span_list, TraversalVariant variant,
                                            size_t list_entry, SlotFragments slots[MAX_SAMPLES]) {
    const SpanTriangles *triangles = &span_list->triangles;
    const size_t run_index = list_entry / BLOCKS_PER_ROW;
    const size_t first_column = list_entry % BLOCKS_PER_ROW;
    const size_t triangle_index = span_list->locations[run_index].triangle_index;
    const size_t first_slot =
        (span_list->locations[run_index].first_block + first_column) * (size_t)variant.sample_count;
    const vfloat row_depth = vmad(triangles->depth_steps_y[triangle_index], to_float(get_lane_y()),
                                  span_list->row_depths[run_index]);
    UNROLLED
    for (int i = 0; i < get_entry_slot_count(variant); i++) {
        const int sample = variant.writes_block_pairs ? 0 : i;
        const size_t column = first_column + (size_t)(i - sample);
        const vuint coverage_words =
            compute_coverage_words(span_list, run_index, column, variant.is_multisampled);
        const vfloat depth =
            vmad(triangles->depth_steps_x[triangle_index], COLUMN_TABLE.coordinates[column], row_depth);
        const vint byte_index = variant.is_multisampled ? splat_int(sample) : get_lane_y();
        const vint coverage_signs = (vint)(coverage_words << (vuint)(24 - 8 * byte_index));
        const vfloat sample_depth = variant.is_multisampled && sample > 0
                                        ? depth + triangles->sample_depth_offsets[sample - 1][triangle_index]
                                        : depth;
        slots[i] = (SlotFragments){first_slot + (size_t)i,
                                   select_by_sign(coverage_signs, sample_depth, splat(UNCOVERED_DEPTH)),
                                   splat_int((int32_t)triangles->record_ids[triangle_index]),
                                   triangles->tie_tolerances[triangle_index]};
    }
    return triangle_index;
}

TINCT_INLINE void write_block(SpanList *span_list, FragmentWriter *writer, TraversalVariant variant,
                              size_t triangle_index, const SlotFragments slots[MAX_SAMPLES]) {
    LaneMask is_written = make_lane_mask(0);
    UNROLLED
    for (int i = 0; i < get_entry_slot_count(variant); i++)
        is_written |= write_fragments(writer, variant, slots[i]);
    if (!variant.is_depth_only)
        span_list->triangles.written_lanes[triangle_index] |= get_mask_bits(is_written);
}

TINCT_INLINE bool has_tie_candidates(const TileState *tile, TraversalVariant variant,
                                     const SlotFragments slots[MAX_SAMPLES]) {
    LaneMask candidate_lanes = make_lane_mask(0);
    UNROLLED
    for (int i = 0; i < get_entry_slot_count(variant); i++)
        candidate_lanes |= find_tie_candidates(tile, slots[i]);
    return get_mask_bits(candidate_lanes) != 0;
}

// Writes `entries` from `entry_index` to `end_index` - 1, or up to the first block with tie candidates, and
// returns the next index. The loop calls no function, so its constants remain in registers.
TINCT_INLINE size_t write_blocks_until_tie(SpanList *span_list, FragmentWriter *writer,
                                           TraversalVariant variant, const uint16_t *entries,
                                           size_t entry_index, size_t end_index) {
    const bool tests_ties = variant.tests_ties;
    variant.tests_ties = false;
    for (; entry_index < end_index; entry_index++) {
        SlotFragments slots[MAX_SAMPLES];
        const size_t triangle_index =
            compute_block_fragments(span_list, variant, entries[entry_index], slots);
        if (tests_ties && has_tie_candidates(writer->tile, variant, slots))
            break;
        write_block(span_list, writer, variant, triangle_index, slots);
    }
    return entry_index;
}

TINCT_INLINE void write_blocks(SpanList *span_list, const BlockList *blocks, TileState *tile,
                               TraversalVariant variant) {
    FragmentWriter writer = begin_fragment_output(tile, variant);
    const size_t block_count = blocks->entry_count;
    for (size_t i = 0; i < block_count;) {
        const size_t end_index =
            variant.is_translucent ? MIN(i + QUEUE_RESERVATION_BLOCK_COUNT, block_count) : block_count;
        reserve_queue_blocks(&writer, variant, end_index - i);
        i = write_blocks_until_tie(span_list, &writer, variant, blocks->entries, i, end_index);
        if (variant.tests_ties && i < end_index) {
            SlotFragments slots[MAX_SAMPLES];
            const size_t triangle_index =
                compute_block_fragments(span_list, variant, blocks->entries[i++], slots);
            write_block(span_list, &writer, variant, triangle_index, slots);
        }
    }
    end_fragment_output(&writer, variant);
}

// `variant` has the sample fields and `writes_block_pairs` set.
TINCT_INLINE void write_blocks_by_state(SpanList *span_list, const BlockList *blocks, TileState *tile,
                                        const RasterState *state, TraversalVariant variant) {
    TraversalVariant tie_variant = variant;
    TraversalVariant depth_variant = variant;
    tie_variant.tests_ties = depth_variant.is_depth_only = true;
    if (span_list->tests_ties)
        write_blocks(span_list, blocks, tile, tie_variant);
    else if (!variant.is_translucent && state->record_size == 0)
        write_blocks(span_list, blocks, tile, depth_variant);
    else
        write_blocks(span_list, blocks, tile, variant);
}

// Returns the block count.
static size_t write_single_blocks(SpanList *span_list, TileState *tile, const RasterState *state) {
    constexpr TraversalVariant variants[] = {{.sample_count = 1},
                                             {1, .is_translucent = true},
                                             {MAX_SAMPLES, .is_multisampled = true},
                                             {MAX_SAMPLES, .is_multisampled = true, .is_translucent = true}};
    BlockList blocks;
    build_block_list(span_list, &blocks);
    if (state->sample_count == 1 && !state->is_translucent)
        write_blocks_by_state(span_list, &blocks, tile, state, variants[0]);
    else if (state->sample_count == 1)
        write_blocks_by_state(span_list, &blocks, tile, state, variants[1]);
    else if (!state->is_translucent)
        write_blocks_by_state(span_list, &blocks, tile, state, variants[2]);
    else if (state->is_multisampled)
        write_blocks_by_state(span_list, &blocks, tile, state, variants[3]);
    else
        write_blocks(span_list, &blocks, tile, (TraversalVariant){MAX_SAMPLES, .is_translucent = true});
    return blocks.entry_count;
}

// Returns the block count.
static size_t write_block_pairs(SpanList *span_list, TileState *tile, const RasterState *state) {
    BlockList block_pairs;
    build_pair_list(span_list, &block_pairs);
    write_blocks_by_state(span_list, &block_pairs, tile, state,
                          (TraversalVariant){1, .writes_block_pairs = true});
    return 2 * block_pairs.entry_count;
}

size_t span_list_flush(SpanList *span_list, TileState *tile, const RasterState *state) {
    // A pair shares the loads of its run and its triangle, which is faster if most runs have several blocks.
    const bool has_long_runs =
        span_list->run_count * BLOCK_HEIGHT >= span_list->triangle_count * MIN_PAIRED_TRIANGLE_HEIGHT;
    const size_t block_count = has_long_runs && state->sample_count == 1 && !state->is_translucent
                                   ? write_block_pairs(span_list, tile, state)
                                   : write_single_blocks(span_list, tile, state);
    span_list->run_count = span_list->triangle_count = 0;
    return block_count;
}
