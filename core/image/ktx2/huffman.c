#include "image/ktx2/huffman.h"

constexpr unsigned MAX_CODE_LENGTH = 16;
constexpr unsigned SYMBOL_COUNT_BIT_COUNT = 14;

// The order in which the code lengths of the code length alphabet are stored.
static const uint8_t LENGTH_SYMBOL_ORDER[] = {17, 18, 19, 20, 0,  8, 7,  9, 6,  10, 5,
                                              11, 4,  12, 3,  13, 2, 14, 1, 15, 16};

// The symbols above MAX_CODE_LENGTH.
typedef struct RunCode {
    uint8_t extra_bit_count, min_run_length;
    bool repeats_previous; // otherwise a run of zeros
} RunCode;

static const RunCode RUN_CODES[] = {{3, 3, false}, {7, 11, false}, {2, 3, true}, {7, 7, true}};

static unsigned reverse_bits(unsigned code, unsigned bit_count) {
    unsigned reversed_bits = 0;
    for (unsigned i = 0; i < bit_count; i++, code >>= 1)
        reversed_bits = reversed_bits << 1 | (code & 1);
    return reversed_bits;
}

// RFC 1951, section 3.2.2. Returns false if `code_lengths` is over-subscribed.
static bool compute_first_codes(Bytes code_lengths, unsigned *first_codes, unsigned *max_code_length) {
    unsigned code_counts[MAX_CODE_LENGTH + 1] = {};
    for (size_t i = 0; i < code_lengths.size; i++)
        code_counts[code_lengths.data[i]]++;
    unsigned code = 0;
    for (unsigned code_length = 1; code_length <= MAX_CODE_LENGTH; code_length++) {
        first_codes[code_length] = 2 * code;
        code = 2 * code + code_counts[code_length];
        if (code_counts[code_length] > 0)
            *max_code_length = code_length;
    }
    return code <= 1U << MAX_CODE_LENGTH;
}

static bool build_table(const Decoder *decoder, Bytes code_lengths, Arena *arena, HuffmanTable *table) {
    unsigned next_codes[MAX_CODE_LENGTH + 1];
    *table = (HuffmanTable){};
    if (!compute_first_codes(code_lengths, next_codes, &table->max_code_length))
        return decoder_set_data_error(decoder, "a Huffman code of %zu symbols is over-subscribed",
                                      code_lengths.size);
    const unsigned entry_count = 1U << table->max_code_length;
    HuffmanEntry *entries = arena_allocate(arena, entry_count, sizeof *entries);
    if (!entries)
        return decoder_set_memory_error(decoder);
    for (size_t symbol = 0; symbol < code_lengths.size; symbol++) {
        const uint8_t code_length = code_lengths.data[symbol];
        if (code_length == 0)
            continue;
        for (unsigned i = reverse_bits(next_codes[code_length]++, code_length); i < entry_count;
             i += 1U << code_length)
            entries[i] = (HuffmanEntry){(uint16_t)symbol, code_length};
    }
    table->entries = entries;
    return true;
}

static bool read_code_length_table(const Decoder *decoder, BitReader *reader, Arena *arena,
                                   HuffmanTable *table) {
    uint8_t code_lengths[COUNT_OF(LENGTH_SYMBOL_ORDER)] = {};
    const unsigned code_length_count = read_bits(reader, 5);
    if (code_length_count > COUNT_OF(code_lengths))
        return decoder_set_data_error(decoder,
                                      "a Huffman table has %u code length codes, expected at most %zu",
                                      code_length_count, COUNT_OF(code_lengths));
    for (unsigned i = 0; i < code_length_count; i++)
        code_lengths[LENGTH_SYMBOL_ORDER[i]] = (uint8_t)read_bits(reader, 3);
    return build_table(decoder, (Bytes){code_lengths, sizeof code_lengths}, arena, table);
}

static bool read_code_lengths(HuffmanTable table, BitReader *reader, uint8_t *code_lengths,
                              size_t symbol_count) {
    for (size_t symbol_index = 0; symbol_index < symbol_count;) {
        const unsigned symbol = huffman_read_symbol(table, reader);
        if (symbol <= MAX_CODE_LENGTH) {
            code_lengths[symbol_index++] = (uint8_t)symbol;
            continue;
        }
        const RunCode run_code = RUN_CODES[symbol - MAX_CODE_LENGTH - 1];
        const size_t run_length = run_code.min_run_length + read_bits(reader, run_code.extra_bit_count);
        if (run_length > symbol_count - symbol_index || (run_code.repeats_previous && symbol_index == 0))
            return false;
        memset(code_lengths + symbol_index, run_code.repeats_previous ? code_lengths[symbol_index - 1] : 0,
               run_length);
        symbol_index += run_length;
    }
    return !has_read_past_end(reader);
}

bool huffman_read_table(const Decoder *decoder, BitReader *reader, Arena *arena, HuffmanTable *table) {
    uint8_t code_lengths[1 << SYMBOL_COUNT_BIT_COUNT];
    const size_t symbol_count = read_bits(reader, SYMBOL_COUNT_BIT_COUNT);
    HuffmanTable code_length_table = {};
    // Encoders write an unused table as only a zero symbol count.
    if (symbol_count > 0 && !read_code_length_table(decoder, reader, arena, &code_length_table))
        return false;
    if (!read_code_lengths(code_length_table, reader, code_lengths, symbol_count))
        return decoder_set_data_error(decoder, "a Huffman table of %zu symbols has invalid code lengths",
                                      symbol_count);
    return build_table(decoder, (Bytes){code_lengths, symbol_count}, arena, table);
}
