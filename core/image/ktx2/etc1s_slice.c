// An ETC1S slice: an entropy-coded endpoint index and selector index for each block.
#include "image/ktx2/etc1s.h"

#include "base/limits.h"
#include "image/ktx2/block.h"

constexpr int MAX_BLOCK_COLUMN_COUNT = MAX_TEXTURE_DIMENSION / BLOCK_DIMENSION;
constexpr int MAX_HISTORY_SIZE = 1 << 13;
constexpr unsigned PREDICTOR_RUN_SYMBOL = 256;
constexpr unsigned LONG_SELECTOR_RUN_SYMBOL = 63;
constexpr unsigned MIN_RUN_LENGTH = 3;
constexpr unsigned INVALID_CODEBOOK_INDEX = UINT16_MAX;
constexpr uint32_t P_FRAME_FLAG = 2;

typedef enum Predictor {
    PREDICT_LEFT,
    PREDICT_ABOVE,
    PREDICT_ABOVE_LEFT,
    PREDICT_DELTA,
} Predictor;

typedef struct SliceReader {
    const Etc1sCodebook *codebook;
    BitReader bit_reader;
    uint8_t group_predictors[MAX_BLOCK_COLUMN_COUNT / 2]; // two bits for each block of a 2x2 group
    uint8_t previous_predictors;
    uint64_t predictor_run_length, selector_run_length;
    uint16_t endpoint_rows[2][MAX_BLOCK_COLUMN_COUNT]; // by the parity of the row
    unsigned previous_endpoint_index;
    uint16_t selector_history[MAX_HISTORY_SIZE]; // an approximate move-to-front list
    unsigned history_insert_index;
} SliceReader;

// Each chunk has `bit_count` value bits and a continuation bit.
static uint64_t read_variable_length_integer(BitReader *bit_reader, unsigned bit_count) {
    uint64_t decoded_value = 0;
    for (unsigned shift = 0; shift < 32; shift += bit_count) {
        decoded_value |= (uint64_t)read_bits(bit_reader, bit_count) << shift;
        if (!read_bits(bit_reader, 1))
            break;
    }
    return decoded_value;
}

static uint8_t read_group_predictors(SliceReader *reader) {
    if (reader->predictor_run_length == 0) {
        const unsigned symbol = huffman_read_symbol(reader->codebook->predictor_table, &reader->bit_reader);
        if (symbol != PREDICTOR_RUN_SYMBOL)
            return reader->previous_predictors = (uint8_t)symbol;
        reader->predictor_run_length = read_variable_length_integer(&reader->bit_reader, 4) + MIN_RUN_LENGTH;
    }
    reader->predictor_run_length--;
    return reader->previous_predictors;
}

static unsigned read_endpoint_index(SliceReader *reader, int block_x, int block_y) {
    if (block_x % 2 == 0 && block_y % 2 == 0)
        reader->group_predictors[block_x / 2] = read_group_predictors(reader);
    const uint16_t *row_above = reader->endpoint_rows[1 - block_y % 2];
    switch (reader->group_predictors[block_x / 2] >> (4 * (block_y % 2) + 2 * (block_x % 2)) & 3) {
    case PREDICT_LEFT:
        return block_x > 0 ? reader->previous_endpoint_index : INVALID_CODEBOOK_INDEX;
    case PREDICT_ABOVE:
        return block_y > 0 ? row_above[block_x] : INVALID_CODEBOOK_INDEX;
    case PREDICT_ABOVE_LEFT:
        return block_x > 0 && block_y > 0 ? row_above[block_x - 1] : INVALID_CODEBOOK_INDEX;
    default:
        const Etc1sCodebook *codebook = reader->codebook;
        const unsigned endpoint_index =
            reader->previous_endpoint_index +
            huffman_read_symbol(codebook->endpoint_delta_table, &reader->bit_reader);
        return endpoint_index < codebook->endpoint_count ? endpoint_index
                                                         : endpoint_index - codebook->endpoint_count;
    }
}

// The alphabet is the codebook indices, then the history indices, then a run of history index 0.
static unsigned read_selector_symbol(SliceReader *reader) {
    const Etc1sCodebook *codebook = reader->codebook;
    if (reader->selector_run_length == 0) {
        const unsigned symbol = huffman_read_symbol(codebook->selector_table, &reader->bit_reader);
        if (symbol != codebook->selector_count + codebook->selector_history_size)
            return symbol;
        const unsigned run_symbol = huffman_read_symbol(codebook->selector_run_table, &reader->bit_reader);
        reader->selector_run_length =
            MIN_RUN_LENGTH + (run_symbol == LONG_SELECTOR_RUN_SYMBOL
                                  ? read_variable_length_integer(&reader->bit_reader, 7)
                                  : run_symbol);
    }
    reader->selector_run_length--;
    return codebook->selector_count;
}

static unsigned read_selector_index(SliceReader *reader) {
    const unsigned history_size = reader->codebook->selector_history_size;
    uint16_t *history = reader->selector_history;
    const unsigned symbol = read_selector_symbol(reader);
    if (symbol < reader->codebook->selector_count) {
        history[reader->history_insert_index++] = (uint16_t)symbol;
        if (reader->history_insert_index >= history_size)
            reader->history_insert_index = history_size / 2;
        return symbol;
    }
    const unsigned history_index = symbol - reader->codebook->selector_count;
    if (history_index >= history_size)
        return INVALID_CODEBOOK_INDEX;
    const uint16_t selector_index = history[history_index];
    history[history_index] = history[history_index / 2];
    history[history_index / 2] = selector_index;
    return selector_index;
}

static void store_colors(ImageView level, int block_x, int block_y, const Etc1sEndpoint *endpoint,
                         uint32_t selector) {
    TexelBlock block;
    for (int i = 0; i < BLOCK_TEXEL_COUNT; i++, selector >>= 2)
        memcpy(block.texels[i], endpoint->colors[selector & 3], sizeof block.texels[i]);
    store_block(level, block_x, block_y, &block);
}

// An alpha slice stores its values in the green channel.
static void store_alpha(ImageView level, int block_x, int block_y, const Etc1sEndpoint *endpoint,
                        uint32_t selector) {
    const int column_count = MIN(BLOCK_DIMENSION, level.width - block_x * BLOCK_DIMENSION);
    const int row_count = MIN(BLOCK_DIMENSION, level.height - block_y * BLOCK_DIMENSION);
    for (int row = 0; row < row_count; row++, selector >>= 8) {
        uint8_t *texels =
            get_texel_address(level, block_x * BLOCK_DIMENSION, block_y * BLOCK_DIMENSION + row);
        for (int column = 0; column < column_count; column++)
            texels[4 * column + 3] = endpoint->colors[selector >> 2 * column & 3][1];
    }
}

static bool decode_slice(const Etc1sCodebook *codebook, Bytes slice, ImageView level, bool is_alpha) {
    SliceReader reader = {.codebook = codebook,
                          .bit_reader = {.bytes = slice},
                          .history_insert_index = codebook->selector_history_size / 2};
    for (int block_y = 0; block_y < count_blocks(level.height) && !has_read_past_end(&reader.bit_reader);
         block_y++) {
        for (int block_x = 0; block_x < count_blocks(level.width); block_x++) {
            const unsigned endpoint_index = read_endpoint_index(&reader, block_x, block_y);
            const unsigned selector_index = read_selector_index(&reader);
            if (endpoint_index >= codebook->endpoint_count || selector_index >= codebook->selector_count)
                return false;
            reader.previous_endpoint_index = reader.endpoint_rows[block_y % 2][block_x] =
                (uint16_t)endpoint_index;
            const Etc1sEndpoint *endpoint = &codebook->endpoints[endpoint_index];
            if (is_alpha)
                store_alpha(level, block_x, block_y, endpoint, codebook->selectors[selector_index]);
            else
                store_colors(level, block_x, block_y, endpoint, codebook->selectors[selector_index]);
        }
    }
    return !has_read_past_end(&reader.bit_reader);
}

bool etc1s_decode_level(const Decoder *decoder, const Etc1sCodebook *codebook, Bytes level_data,
                        int level_index) {
    const uint8_t *image_descriptor =
        codebook->image_descriptors + (size_t)level_index * ETC1S_IMAGE_DESCRIPTOR_SIZE;
    if (load_uint32(image_descriptor) & P_FRAME_FLAG)
        return decoder_set_data_error(decoder, "level %d is a P-frame", level_index);
    Bytes color_slice;
    Bytes alpha_slice;
    if (!slice_bytes(level_data, load_uint32(image_descriptor + 4), load_uint32(image_descriptor + 8),
                     &color_slice) ||
        !slice_bytes(level_data, load_uint32(image_descriptor + 12), load_uint32(image_descriptor + 16),
                     &alpha_slice))
        return decoder_set_data_error(decoder, "an ETC1S slice is outside level %d", level_index);
    const ImageView level = image_get_level(decoder->image, level_index);
    return (decode_slice(codebook, color_slice, level, false) &&
            (alpha_slice.size == 0 || decode_slice(codebook, alpha_slice, level, true))) ||
           decoder_set_data_error(decoder, "invalid ETC1S slice in level %d", level_index);
}
