#include "ktx2_writer.h"

#include "base/memory.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

constexpr size_t BUFFER_SIZE = 1 << 15;

typedef struct BitWriter {
    uint8_t bytes[BUFFER_SIZE];
    size_t bit_count;
    uint64_t random_state;
} BitWriter;

static void write_bits(BitWriter *writer, uint64_t bits, unsigned bit_count) {
    assert_true(writer->bit_count + bit_count <= 8 * BUFFER_SIZE);
    for (unsigned i = 0; i < bit_count; i++, writer->bit_count++)
        writer->bytes[writer->bit_count / 8] |= (uint8_t)((bits >> i & 1) << writer->bit_count % 8);
}

static void write_bytes(BitWriter *writer, Bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        write_bits(writer, bytes.data[i], 8);
}

static void write_words(BitWriter *writer, const uint32_t *words, size_t word_count) {
    for (size_t i = 0; i < word_count; i++)
        write_bits(writer, words[i], 32);
}

static Bytes copy_written_bytes(const BitWriter *writer) {
    return concatenate_bytes((Bytes){writer->bytes, (writer->bit_count + 7) / 8}, (Bytes){});
}

static unsigned generate_random_index(BitWriter *writer, unsigned index_count) {
    return (unsigned)(generate_unit_random(&writer->random_state) * index_count);
}

// ---- Container ----

static Bytes encode_data_format_descriptor(const Ktx2File *file) {
    const uint32_t sample_count = file->channel_ids[1] ? 2 : 1;
    const uint32_t block_size = 24 + 16 * sample_count;
    const uint32_t color_model_word =
        file->color_model | 1 << 8 | (file->is_srgb ? 2 : 1) << 16 | file->flags << 24;
    BitWriter writer = {};
    write_words(&writer,
                (uint32_t[]){4 + block_size, 0, block_size << 16 | 2, color_model_word, 0x0303, 0, 0}, 7);
    for (uint32_t i = 0; i < sample_count; i++)
        write_words(&writer, (uint32_t[]){(uint32_t)file->channel_ids[i] << 24, 0, 0, UINT32_MAX}, 4);
    return copy_written_bytes(&writer);
}

static void write_key_value(BitWriter *writer, const char *key, const char *value) {
    write_bits(writer, strlen(key) + strlen(value) + 2, 32);
    write_bytes(writer, (Bytes){(const uint8_t *)key, strlen(key) + 1});
    write_bytes(writer, (Bytes){(const uint8_t *)value, strlen(value) + 1});
    write_bits(writer, 0, -writer->bit_count % 32);
}

static Bytes encode_metadata(const Ktx2File *file) {
    BitWriter writer = {};
    write_key_value(&writer, "Author", "ab");
    if (file->key)
        write_key_value(&writer, file->key, file->value);
    return copy_written_bytes(&writer);
}

static Bytes supercompress_level(Bytes level, uint32_t supercompression_scheme) {
    uint8_t buffer[BUFFER_SIZE];
    uLongf compressed_size = sizeof buffer;
    if (supercompression_scheme == 2)
        compressed_size = ZSTD_compress(buffer, compressed_size, level.data, level.size, 1);
    else if (supercompression_scheme == 3)
        assert_int_equal(compress(buffer, &compressed_size, level.data, level.size), Z_OK);
    else
        return level;
    return concatenate_bytes((Bytes){buffer, compressed_size}, (Bytes){});
}

Bytes write_ktx2(Ktx2File file) {
    uint32_t level_count = 0;
    while (level_count < KTX2_MAX_TEST_LEVEL_COUNT && file.levels[level_count].size > 0)
        level_count++;
    BitWriter writer = {};
    write_bytes(&writer, LITERAL_BYTES("\xabKTX 20\xbb\r\n\x1a\n"));
    write_words(
        &writer,
        (uint32_t[]){file.vk_format, 1, file.width, file.height, 0, 0, 1, level_count, file.supercompression},
        9);
    const size_t header_size = 80 + 24 * level_count;
    const Bytes sections[] = {encode_data_format_descriptor(&file), encode_metadata(&file), file.global_data};
    Bytes body = {};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        write_bits(&writer, sections[i].size > 0 ? header_size + body.size : 0, i < 2 ? 32 : 64);
        write_bits(&writer, sections[i].size, i < 2 ? 32 : 64);
        body = concatenate_bytes(body, sections[i]);
    }
    for (uint32_t i = 0; i < level_count; i++) {
        const Bytes level = supercompress_level(file.levels[i], file.supercompression);
        write_bits(&writer, header_size + body.size, 64);
        write_bits(&writer, level.size, 64);
        write_bits(&writer, file.supercompression == 1 ? 0 : file.levels[i].size, 64);
        body = concatenate_bytes(body, level);
    }
    return concatenate_bytes(copy_written_bytes(&writer), body);
}

// ---- UASTC ----

Ktx2File generate_uastc_file(int mode_index, uint32_t width, uint32_t height) {
    static const struct {
        uint8_t code, code_length, pattern_offset, pattern_count;
    } modes[UASTC_MODE_COUNT] = {{0x01, 4, 0, 0},   {0x35, 6, 0, 0},   {0x1D, 5, 20, 30}, {0x03, 5, 20, 11},
                                 {0x13, 5, 20, 30}, {0x0B, 5, 0, 0},   {0x1B, 5, 0, 0},   {0x07, 5, 20, 19},
                                 {0x17, 5, 0, 0},   {0x0F, 5, 28, 30}, {0x02, 3, 0, 0},   {0x00, 2, 0, 0},
                                 {0x06, 3, 0, 0},   {0x1F, 5, 0, 0},   {0x0D, 5, 0, 0},   {0x05, 7, 0, 0},
                                 {0x15, 6, 29, 30}, {0x25, 6, 0, 0},   {0x09, 4, 0, 0}};
    auto mode = modes[mode_index];
    BitWriter writer = {.random_state = (uint64_t)mode_index};
    for (unsigned block_index = 0; block_index < (width + 3) / 4 * ((height + 3) / 4); block_index++) {
        write_bits(&writer, mode.code, mode.code_length);
        while (writer.bit_count % 128 != 0) {
            if (writer.bit_count % 128 == mode.pattern_offset)
                write_bits(&writer, block_index % mode.pattern_count, mode.pattern_count > 16 ? 5 : 4);
            write_bits(&writer, generate_random_index(&writer, 2), 1);
        }
    }
    return (Ktx2File){.width = width,
                      .height = height,
                      .color_model = 166,
                      .channel_ids = {3},
                      .levels = {copy_written_bytes(&writer)}};
}

// ---- ETC1S ----

// Every Huffman code has a fixed length, given here as the logarithm of its symbol count.
constexpr unsigned ENDPOINT_BIT_COUNT = 6;
constexpr unsigned PREDICTOR_BIT_COUNT = 9;
constexpr unsigned SELECTOR_BIT_COUNT = 6;
constexpr unsigned RUN_BIT_COUNT = 6;
constexpr unsigned SELECTOR_COUNT = 32;
constexpr unsigned HISTORY_SIZE = 16;

// The code length alphabet has two one-bit codes: `bit_count` itself, and symbol 19, which repeats that
// length.
static void write_huffman_table(BitWriter *writer, unsigned bit_count) {
    static const uint8_t code_length_order[] = {17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3};
    write_bits(writer, 1U << bit_count, 14);
    write_bits(writer, COUNT_OF(code_length_order), 5);
    for (size_t i = 0; i < COUNT_OF(code_length_order); i++)
        write_bits(writer, code_length_order[i] == bit_count || code_length_order[i] == 19, 3);
    write_bits(writer, 0, 1);
    unsigned remaining_symbol_count = (1U << bit_count) - 1;
    for (; remaining_symbol_count >= 6; remaining_symbol_count -= 6)
        write_bits(writer, 3 << 1 | 1, 3);
    write_bits(writer, 0, remaining_symbol_count);
}

static void write_symbol(BitWriter *writer, unsigned symbol, unsigned bit_count) {
    while (bit_count-- > 0)
        write_bits(writer, symbol >> bit_count, 1);
}

static void write_random_symbols(BitWriter *writer, unsigned symbol_count, unsigned bit_count) {
    for (unsigned i = 0; i < symbol_count; i++)
        write_symbol(writer, generate_random_index(writer, 1U << bit_count), bit_count);
}

// The three color tables differ in length, so that selecting an incorrect table desynchronizes the bit
// stream.
static Bytes generate_endpoint_codebook(bool is_grayscale) {
    BitWriter writer = {.random_state = 1};
    for (unsigned i = 0; i < 4; i++)
        write_huffman_table(&writer, 3 + i % 3);
    write_bits(&writer, is_grayscale, 1);
    write_random_symbols(&writer, 4U << ENDPOINT_BIT_COUNT, 5);
    return copy_written_bytes(&writer);
}

static Bytes generate_selector_codebook(bool is_raw) {
    BitWriter writer = {.random_state = 2};
    write_bits(&writer, is_raw ? 4 : 0, 3);
    if (!is_raw)
        write_huffman_table(&writer, 8);
    write_random_symbols(&writer, 4 * SELECTOR_COUNT, 8);
    return copy_written_bytes(&writer);
}

static Bytes encode_slice_tables(void) {
    BitWriter writer = {};
    write_huffman_table(&writer, PREDICTOR_BIT_COUNT);
    write_huffman_table(&writer, ENDPOINT_BIT_COUNT);
    write_huffman_table(&writer, SELECTOR_BIT_COUNT);
    write_huffman_table(&writer, RUN_BIT_COUNT);
    write_bits(&writer, HISTORY_SIZE, 13);
    return copy_written_bytes(&writer);
}

typedef struct SliceWriter {
    BitWriter bit_writer;
    unsigned column_count, predictor_run_length, selector_run_length, previous_predictors;
} SliceWriter;

// Groups at the left and top edges have no neighbors, so they use only deltas, and a run ends within its row.
static unsigned write_group_predictors(SliceWriter *writer, unsigned x, unsigned y) {
    if (writer->predictor_run_length > 0) {
        writer->predictor_run_length--;
    } else if (x > 0 && x + 8 <= writer->column_count && generate_random_index(&writer->bit_writer, 4) == 0) {
        write_symbol(&writer->bit_writer, 256, PREDICTOR_BIT_COUNT);
        write_bits(&writer->bit_writer, 0x11, 10); // run length - 3 = 1, as two 5-bit chunks
        writer->predictor_run_length = 3;
    } else {
        writer->previous_predictors =
            x == 0 || y == 0 ? 0xFF : generate_random_index(&writer->bit_writer, 256);
        write_symbol(&writer->bit_writer, writer->previous_predictors, PREDICTOR_BIT_COUNT);
    }
    return writer->previous_predictors;
}

static void write_selector(SliceWriter *writer, unsigned remaining_block_count) {
    if (writer->selector_run_length > 0) {
        writer->selector_run_length--;
        return;
    }
    const unsigned run_symbol = SELECTOR_COUNT + HISTORY_SIZE;
    const bool is_run = remaining_block_count > 8 && generate_random_index(&writer->bit_writer, 16) == 0;
    write_symbol(&writer->bit_writer,
                 is_run ? run_symbol : generate_random_index(&writer->bit_writer, run_symbol),
                 SELECTOR_BIT_COUNT);
    if (!is_run)
        return;
    const unsigned extra_length = generate_random_index(&writer->bit_writer, 4);
    write_symbol(&writer->bit_writer, extra_length % 2 ? 63 : extra_length, RUN_BIT_COUNT);
    write_bits(&writer->bit_writer, extra_length, extra_length % 2 ? 8 : 0);
    writer->selector_run_length = extra_length + 2;
}

static Bytes generate_slice(uint32_t width, uint32_t height, uint64_t seed) {
    SliceWriter writer = {.bit_writer.random_state = seed, .column_count = (width + 3) / 4};
    const unsigned block_count = writer.column_count * ((height + 3) / 4);
    unsigned predictors[64] = {};
    for (unsigned i = 0; i < block_count; i++) {
        const unsigned x = i % writer.column_count;
        const unsigned y = i / writer.column_count;
        if (x % 2 == 0 && y % 2 == 0)
            predictors[x / 2] = write_group_predictors(&writer, x, y);
        if (predictors[x / 2] % 4 == 3)
            write_random_symbols(&writer.bit_writer, 1, ENDPOINT_BIT_COUNT);
        predictors[x / 2] >>= x % 2 == 0 && x + 1 == writer.column_count ? 4 : 2;
        write_selector(&writer, block_count - i);
    }
    return copy_written_bytes(&writer.bit_writer);
}

Ktx2File generate_etc1s_file(Etc1sOptions options) {
    Ktx2File file = {.width = options.width,
                     .height = options.height,
                     .supercompression = 1,
                     .color_model = 163,
                     .channel_ids = {0, options.has_alpha ? 15 : 0}};
    const Bytes sections[] = {generate_endpoint_codebook(options.is_grayscale),
                              generate_selector_codebook(options.has_raw_selectors), encode_slice_tables()};
    BitWriter writer = {};
    write_words(&writer,
                (uint32_t[]){SELECTOR_COUNT << 16 | 1U << ENDPOINT_BIT_COUNT, sections[0].size,
                             sections[1].size, sections[2].size, 0},
                5);
    for (int i = 0; i < options.level_count; i++) {
        const uint32_t width = MAX(options.width >> i, 1);
        const uint32_t height = MAX(options.height >> i, 1);
        const Bytes color_slice = generate_slice(width, height, 3);
        const Bytes alpha_slice = options.has_alpha ? generate_slice(width, height, 4) : (Bytes){};
        write_words(&writer,
                    (uint32_t[]){0, 0, color_slice.size, alpha_slice.size > 0 ? color_slice.size : 0,
                                 alpha_slice.size},
                    5);
        file.levels[i] = concatenate_bytes(color_slice, alpha_slice);
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        write_bytes(&writer, sections[i]);
    file.global_data = copy_written_bytes(&writer);
    return file;
}
