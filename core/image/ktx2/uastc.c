#include "image/ktx2/uastc.h"

#include "image/byte_reader.h"
#include "image/ktx2/block.h"

constexpr int MAX_SUBSET_COUNT = 3;
constexpr int MAX_ENDPOINT_VALUE_COUNT = 18;
constexpr unsigned MAX_MODE_CODE_LENGTH = 7;
constexpr unsigned SOLID_COLOR_MODE_INDEX = 8;
constexpr unsigned ALPHA_CHANNEL = 3;

// The subset of each texel, in row-major order.
typedef char PartitionPattern[BLOCK_TEXEL_COUNT + 1];

static const PartitionPattern ONE_SUBSET_PATTERNS[] = {"0000000000000000"};
static const PartitionPattern TWO_SUBSET_PATTERNS[] = {
    "0011001100110011", "0001000100010001", "1000100010001000", "0001001100110111", "1111111011101100",
    "0011011101111111", "1110110010000000", "1111111011001000", "0000000000010011", "1100100000000000",
    "0000000101111111", "1111111111101000", "1110100000000000", "1111111100000000", "0000111111111111",
    "1111111111110000", "1000111011111111", "1111111101110001", "0111001100010000", "0011000100000000",
    "0000100011001110", "1111111101110011", "1000110011001110", "0011000100010000", "1111011101110011",
    "0110011001100110", "1111000000001111", "1010101010101010", "1111000011110000", "1001001101101100",
};
static const PartitionPattern THREE_SUBSET_PATTERNS[] = {
    "0000000011221122", "1111111100002222", "1111000000002222", "1111222200000000",
    "1120112011201120", "0112011201120112", "0211021102110211", "2000200021112111",
    "2012201220122012", "1111000022221111", "0022001100110022",
};
static const PartitionPattern MODE_7_PATTERNS[] = {
    "0000111100000000", "0010001000100010", "1100110010000000", "0000000100110011", "1111111100001111",
    "0100010001000100", "0001001111111111", "0111001100110011", "1100000000111100", "0111011100000000",
    "0000000011101110", "1100000000001100", "0111001100000000", "0000000111111111", "1111111111110110",
    "1100110011001000", "1111111110001000", "0011011011001000", "1111011100000000",
};

// An ASTC endpoint range: each value is one digit in base `radix`, and `bit_count` low bits.
typedef struct EndpointRange {
    uint8_t radix; // 3 for trits, 5 for quints, 1 for bits alone
    uint8_t bit_count;
    uint8_t digit_scale; // C in the ASTC table of color unquantization parameters
    uint16_t bit_scale;  // B in that table is (bits >> 1) * bit_scale / 16
} EndpointRange;

typedef enum RangeIndex : uint8_t {
    RANGE_12,
    RANGE_16,
    RANGE_32,
    RANGE_40,
    RANGE_48,
    RANGE_160,
    RANGE_192,
    RANGE_256,
} RangeIndex;

static const EndpointRange ENDPOINT_RANGES[] = {
    [RANGE_12] = {3, 2, 93, 4448}, [RANGE_16] = {1, 4, 0, 0},     [RANGE_32] = {1, 5, 0, 0},
    [RANGE_40] = {5, 3, 26, 2088}, [RANGE_48] = {3, 4, 22, 1040}, [RANGE_160] = {5, 5, 6, 514},
    [RANGE_192] = {3, 6, 5, 257},  [RANGE_256] = {1, 8, 0, 0},
};

typedef struct BlockMode {
    uint8_t code, code_length;
    uint8_t hint_bit_count; // transcoding hints, which decoding skips
    uint8_t channel_count;  // 2 is luminance and alpha
    RangeIndex range_index;
    uint8_t weight_bit_count, plane_count, subset_count;
    uint8_t pattern_bit_count, pattern_count;
    const PartitionPattern *patterns;
} BlockMode;

#define PARTITION_FIELDS(subset_count, bit_count, patterns) \
    subset_count, bit_count, COUNT_OF(patterns), patterns
#define ONE_SUBSET_FIELDS PARTITION_FIELDS(1, 0, ONE_SUBSET_PATTERNS)
#define TWO_SUBSET_FIELDS PARTITION_FIELDS(2, 5, TWO_SUBSET_PATTERNS)

static const BlockMode BLOCK_MODES[] = {
    [0] = {0x01, 4, 15, 3, RANGE_192, 4, 1, ONE_SUBSET_FIELDS},
    [1] = {0x35, 6, 15, 3, RANGE_256, 2, 1, ONE_SUBSET_FIELDS},
    [2] = {0x1D, 5, 15, 3, RANGE_16, 3, 1, TWO_SUBSET_FIELDS},
    [3] = {0x03, 5, 15, 3, RANGE_12, 2, 1, PARTITION_FIELDS(3, 4, THREE_SUBSET_PATTERNS)},
    [4] = {0x13, 5, 15, 3, RANGE_40, 2, 1, TWO_SUBSET_FIELDS},
    [5] = {0x0B, 5, 15, 3, RANGE_256, 3, 1, ONE_SUBSET_FIELDS},
    [6] = {0x1B, 5, 15, 3, RANGE_160, 2, 2, ONE_SUBSET_FIELDS},
    [7] = {0x07, 5, 15, 3, RANGE_40, 2, 1, PARTITION_FIELDS(2, 5, MODE_7_PATTERNS)},
    [SOLID_COLOR_MODE_INDEX] = {.code = 0x17, .code_length = 5},
    [9] = {0x0F, 5, 23, 4, RANGE_16, 2, 1, TWO_SUBSET_FIELDS},
    [10] = {0x02, 3, 17, 4, RANGE_48, 4, 1, ONE_SUBSET_FIELDS},
    [11] = {0x00, 2, 17, 4, RANGE_48, 2, 2, ONE_SUBSET_FIELDS},
    [12] = {0x06, 3, 17, 4, RANGE_192, 3, 1, ONE_SUBSET_FIELDS},
    [13] = {0x1F, 5, 23, 4, RANGE_256, 1, 2, ONE_SUBSET_FIELDS},
    [14] = {0x0D, 5, 23, 4, RANGE_256, 2, 1, ONE_SUBSET_FIELDS},
    [15] = {0x05, 7, 23, 2, RANGE_256, 4, 1, ONE_SUBSET_FIELDS},
    [16] = {0x15, 6, 23, 2, RANGE_256, 2, 1, TWO_SUBSET_FIELDS},
    [17] = {0x25, 6, 23, 2, RANGE_256, 2, 2, ONE_SUBSET_FIELDS},
    [18] = {0x09, 4, 15, 3, RANGE_32, 5, 1, ONE_SUBSET_FIELDS},
};

typedef struct LookupTables {
    const BlockMode *modes[1 << MAX_MODE_CODE_LENGTH]; // by the block's first bits; nullptr if reserved
    uint8_t endpoints[COUNT_OF(ENDPOINT_RANGES)][256]; // by digit << bit_count | bits
    uint8_t weights[6][32];                            // by bit count and quantized weight; 0 to 64
} LookupTables;

// RGBA in the 16-bit lanes of one integer, so that a scalar multiplication interpolates all channels.
typedef uint64_t PackedColor;

typedef struct SubsetEndpoints {
    PackedColor low_endpoint, high_endpoint;
} SubsetEndpoints;

static unsigned replicate_bits(unsigned bits, unsigned bit_count, unsigned target_bit_count) {
    for (; bit_count < target_bit_count; bit_count *= 2)
        bits |= bits << bit_count;
    return bits >> (bit_count - target_bit_count);
}

static uint8_t unquantize_endpoint(EndpointRange range, unsigned quantized_value) {
    if (range.radix == 1)
        return (uint8_t)replicate_bits(quantized_value, range.bit_count, 8);
    const unsigned bits = quantized_value & ((1U << range.bit_count) - 1);
    const unsigned inversion_mask = bits & 1 ? 0x1FF : 0;
    const unsigned scaled_value =
        (quantized_value >> range.bit_count) * range.digit_scale + (bits >> 1) * range.bit_scale / 16;
    return (uint8_t)((inversion_mask & 0x80) | (scaled_value ^ inversion_mask) >> 2);
}

static void build_lookup_tables(LookupTables *tables) {
    for (const BlockMode *mode = BLOCK_MODES; mode < BLOCK_MODES + COUNT_OF(BLOCK_MODES); mode++)
        for (size_t bits = mode->code; bits < COUNT_OF(tables->modes); bits += 1U << mode->code_length)
            tables->modes[bits] = mode;
    for (size_t i = 0; i < COUNT_OF(ENDPOINT_RANGES); i++)
        for (unsigned quantized_value = 0;
             quantized_value < (unsigned)ENDPOINT_RANGES[i].radix << ENDPOINT_RANGES[i].bit_count;
             quantized_value++)
            tables->endpoints[i][quantized_value] = unquantize_endpoint(ENDPOINT_RANGES[i], quantized_value);
    for (unsigned bit_count = 1; bit_count < COUNT_OF(tables->weights); bit_count++) {
        for (unsigned quantized_value = 0; quantized_value < 1U << bit_count; quantized_value++) {
            const unsigned weight = replicate_bits(quantized_value, bit_count, 6);
            tables->weights[bit_count][quantized_value] = (uint8_t)(weight + (weight > 32));
        }
    }
}

// Five trits or three quints share a group of bits; only a last group of trits can be shorter.
TEXEL_INLINE void read_digits(BitReader *reader, unsigned radix, unsigned digit_count, uint8_t *digits) {
    static const uint8_t trit_group_bit_counts[] = {0, 2, 4, 5, 7, 8};
    const unsigned group_size = radix == 3 ? 5 : 3;
    for (unsigned group_start = 0; group_start < digit_count; group_start += group_size) {
        const unsigned group_digit_count = MIN(group_size, digit_count - group_start);
        unsigned group_bits = read_bits(reader, radix == 3 ? trit_group_bit_counts[group_digit_count] : 7);
        for (unsigned i = group_start; i < group_start + group_digit_count; i++, group_bits /= radix)
            digits[i] = (uint8_t)(group_bits % radix);
    }
}

// The channels of one endpoint are every second element of `endpoint_values`.
TEXEL_INLINE PackedColor pack_endpoint(const uint8_t *endpoint_values, unsigned channel_count) {
    if (channel_count == 2)
        return endpoint_values[0] * UINT64_C(0x000100010001) | (PackedColor)endpoint_values[2] << 48;
    const PackedColor alpha = channel_count == 4 ? endpoint_values[6] : UINT8_MAX;
    return endpoint_values[0] | (PackedColor)endpoint_values[2] << 16 |
           (PackedColor)endpoint_values[4] << 32 | alpha << 48;
}

TEXEL_INLINE void read_endpoints(const LookupTables *tables, const BlockMode *mode, BitReader *reader,
                                 SubsetEndpoints *subsets) {
    const EndpointRange range = ENDPOINT_RANGES[mode->range_index];
    const unsigned value_count = 2U * mode->channel_count * mode->subset_count;
    uint8_t endpoint_values[MAX_ENDPOINT_VALUE_COUNT] = {};
    // With a constant radix, the compiler replaces the divisions by multiplications.
    if (range.radix == 3)
        read_digits(reader, 3, value_count, endpoint_values);
    else if (range.radix == 5)
        read_digits(reader, 5, value_count, endpoint_values);
    const uint8_t *unquantized_values = tables->endpoints[mode->range_index];
    for (unsigned i = 0; i < value_count; i++)
        endpoint_values[i] = unquantized_values[(unsigned)endpoint_values[i] << range.bit_count |
                                                read_bits(reader, range.bit_count)];
    for (int i = 0; i < mode->subset_count; i++) {
        const uint8_t *subset_values = endpoint_values + 2 * mode->channel_count * i;
        subsets[i] = (SubsetEndpoints){pack_endpoint(subset_values, mode->channel_count),
                                       pack_endpoint(subset_values + 1, mode->channel_count)};
    }
}

// Computes low * (64 - weight) + high * weight for each texel. The first texel of each subset is its anchor,
// whose weight omits the most significant bit.
TEXEL_INLINE void interpolate_single_plane(const uint8_t *weights, unsigned bit_count, BitReader *reader,
                                           const SubsetEndpoints *subsets, const char *pattern,
                                           PackedColor *weighted_sums) {
    unsigned pending_anchor_mask = (1U << MAX_SUBSET_COUNT) - 1;
    for (int i = 0; i < BLOCK_TEXEL_COUNT; i++) {
        const int subset_index = pattern[i] - '0';
        const unsigned weight =
            weights[read_bits(reader, bit_count - (pending_anchor_mask >> subset_index & 1))];
        pending_anchor_mask &= ~(1U << subset_index);
        weighted_sums[i] =
            subsets[subset_index].low_endpoint * (64 - weight) + subsets[subset_index].high_endpoint * weight;
    }
}

// Like interpolate_single_plane, for one subset in which `channel` has its own weights.
TEXEL_INLINE void interpolate_dual_plane(const uint8_t *weights, unsigned bit_count, BitReader *reader,
                                         SubsetEndpoints subset, unsigned channel,
                                         PackedColor *weighted_sums) {
    const PackedColor channel_mask = UINT64_C(0xFFFF) << 16 * channel;
    const PackedColor first_plane_delta =
        (subset.high_endpoint & ~channel_mask) - (subset.low_endpoint & ~channel_mask);
    const PackedColor second_plane_delta =
        (subset.high_endpoint & channel_mask) - (subset.low_endpoint & channel_mask);
    for (int i = 0; i < BLOCK_TEXEL_COUNT; i++) {
        const unsigned first_plane_weight = weights[read_bits(reader, bit_count - (i == 0))];
        const unsigned second_plane_weight = weights[read_bits(reader, bit_count - (i == 0))];
        weighted_sums[i] = subset.low_endpoint * 64 + first_plane_delta * first_plane_weight +
                           second_plane_delta * second_plane_weight;
    }
}

// The specification extends each endpoint to 16 bits, with 0x80 for sRGB and otherwise by replication, and
// takes the high byte of the interpolated value. The expressions below are equivalent, and fit 16-bit
// lanes.
TEXEL_INLINE void round_sums(const PackedColor *weighted_sums, bool is_srgb, TexelBlock *block) {
    typedef uint16_t Uint16Vector __attribute__((vector_size(32)));
    typedef uint8_t Uint8Vector __attribute__((vector_size(16)));
    static_assert(BYTE_ORDER == LITTLE_ENDIAN, "the lowest lane of a PackedColor is first in memory");
    for (int i = 0; i < BLOCK_TEXEL_COUNT; i += BLOCK_DIMENSION) {
        Uint16Vector row;
        memcpy(&row, weighted_sums + i, sizeof row);
        row = (is_srgb ? row + 32 : row + ((row + 32) >> 8)) >> 6;
        const Uint8Vector bytes = __builtin_convertvector(row, Uint8Vector);
        memcpy(block->texels + i, &bytes, sizeof bytes);
    }
}

TEXEL_INLINE bool decode_interpolated_block(const LookupTables *tables, const BlockMode *mode,
                                            BitReader *reader, bool is_srgb, TexelBlock *block) {
    const unsigned pattern_index = read_bits(reader, mode->pattern_bit_count);
    if (pattern_index >= mode->pattern_count)
        return false;
    const bool has_channel_selector = mode->plane_count == 2 && mode->channel_count > 2;
    const unsigned second_plane_channel = has_channel_selector ? read_bits(reader, 2) : ALPHA_CHANNEL;
    SubsetEndpoints subsets[MAX_SUBSET_COUNT] = {};
    read_endpoints(tables, mode, reader, subsets);

    PackedColor weighted_sums[BLOCK_TEXEL_COUNT];
    const uint8_t *weights = tables->weights[mode->weight_bit_count];
    if (mode->plane_count == 2)
        interpolate_dual_plane(weights, mode->weight_bit_count, reader, subsets[0], second_plane_channel,
                               weighted_sums);
    else
        interpolate_single_plane(weights, mode->weight_bit_count, reader, subsets,
                                 mode->patterns[pattern_index], weighted_sums);
    round_sums(weighted_sums, is_srgb, block);
    return true;
}

static bool decode_block(const LookupTables *tables, BitReader reader, bool is_srgb, TexelBlock *block) {
    const BlockMode *mode = tables->modes[peek_bits(&reader, MAX_MODE_CODE_LENGTH)];
    if (!mode)
        return false;
    reader.bit_position += (size_t)mode->code_length + mode->hint_bit_count;
    if (mode != &BLOCK_MODES[SOLID_COLOR_MODE_INDEX])
        return decode_interpolated_block(tables, mode, &reader, is_srgb, block);
    const uint32_t color = read_bits(&reader, 32);
    for (int i = 0; i < BLOCK_TEXEL_COUNT; i++)
        memcpy(block->texels[i], &color, sizeof color);
    return true;
}

bool uastc_decode_level(const uint8_t *blocks, bool is_srgb, ImageView level, size_t *invalid_block_index) {
    LookupTables tables = {};
    build_lookup_tables(&tables);
    const int column_count = count_blocks(level.width);
    const int row_count = count_blocks(level.height);
    const Bytes bytes = {blocks, (size_t)(column_count * row_count) * UASTC_BLOCK_SIZE};
    for (int y = 0; y < row_count; y++) {
        for (int x = 0; x < column_count; x++) {
            const size_t block_index = (size_t)(y * column_count + x);
            TexelBlock block;
            if (!decode_block(&tables, (BitReader){bytes, 8 * UASTC_BLOCK_SIZE * block_index}, is_srgb,
                              &block)) {
                *invalid_block_index = block_index;
                return false;
            }
            store_block(level, x, y, &block);
        }
    }
    return true;
}
