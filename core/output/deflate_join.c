// Follows RFC 1951. libdeflate writes only complete streams, whose last block has BFINAL set and may end at
// any bit. Skipping over the Huffman codes finds both bit positions several times faster than decompressing.
#include "output/deflate_join.h"

#include "base/memory.h"

#include <endian.h>
#include <string.h>

typedef enum BlockType { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC } BlockType;

constexpr unsigned BLOCK_HEADER_BIT_COUNT = 3;
constexpr unsigned END_OF_BLOCK_SYMBOL = 256;
constexpr unsigned MAX_LENGTH_SYMBOL = 285;
constexpr unsigned LITERAL_CODE_COUNT = 288;
constexpr unsigned DISTANCE_CODE_COUNT = 32;
constexpr unsigned MAX_CODE_LENGTH = 15;

typedef struct BitReader {
    const uint8_t *bytes;
    size_t bit_offset;
} BitReader;

// Indexed by the next `index_bit_count` bits of the stream. An entry is symbol << 4 | code length.
typedef struct HuffmanTable {
    unsigned index_bit_count;
    uint16_t entries[1 << MAX_CODE_LENGTH];
} HuffmanTable;

static inline unsigned peek_bits(const BitReader *reader, unsigned bit_count) {
    uint32_t stream_word = 0;
    memcpy(&stream_word, reader->bytes + reader->bit_offset / 8, sizeof stream_word);
    return le32toh(stream_word) >> reader->bit_offset % 8 & ((1U << bit_count) - 1);
}

static unsigned read_bits(BitReader *reader, unsigned bit_count) {
    const unsigned bits = peek_bits(reader, bit_count);
    reader->bit_offset += bit_count;
    return bits;
}

static inline unsigned read_symbol(BitReader *reader, const HuffmanTable *table) {
    const unsigned table_entry = table->entries[peek_bits(reader, table->index_bit_count)];
    reader->bit_offset += table_entry & 15;
    return table_entry >> 4;
}

// Canonical codes are assigned in increasing order and stored most significant bit first, so `reversed_code`
// is incremented in bit-reversed order.
static void build_huffman_table(HuffmanTable *table, const uint8_t *code_lengths, unsigned symbol_count) {
    table->index_bit_count = 0;
    for (unsigned symbol = 0; symbol < symbol_count; symbol++)
        table->index_bit_count = MAX(table->index_bit_count, code_lengths[symbol]);
    unsigned reversed_code = 0;
    for (unsigned code_length = 1; code_length <= table->index_bit_count; code_length++) {
        const unsigned top_bit = 1U << (code_length - 1);
        memcpy(table->entries + top_bit, table->entries, top_bit * sizeof *table->entries);
        for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
            if (code_lengths[symbol] != code_length)
                continue;
            table->entries[reversed_code] = (uint16_t)(symbol << 4 | code_length);
            unsigned carry_bit = top_bit;
            for (; reversed_code & carry_bit; carry_bit >>= 1)
                reversed_code ^= carry_bit;
            reversed_code |= carry_bit;
        }
    }
}

static void build_fixed_tables(HuffmanTable *literal_table, HuffmanTable *distance_table) {
    uint8_t code_lengths[LITERAL_CODE_COUNT];
    for (unsigned symbol = 0; symbol < LITERAL_CODE_COUNT; symbol++)
        code_lengths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    build_huffman_table(literal_table, code_lengths, LITERAL_CODE_COUNT);
    memset(code_lengths, 5, DISTANCE_CODE_COUNT);
    build_huffman_table(distance_table, code_lengths, DISTANCE_CODE_COUNT);
}

// The code lengths are Huffman-coded too: symbol 16 repeats the previous length, 17 and 18 are runs of zeros.
static void read_dynamic_tables(BitReader *reader, HuffmanTable *literal_table,
                                HuffmanTable *distance_table) {
    static const uint8_t CODE_LENGTH_ORDER[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
    const unsigned literal_count = 257 + read_bits(reader, 5);
    const unsigned distance_count = 1 + read_bits(reader, 5);
    const unsigned code_length_count = 4 + read_bits(reader, 4);
    uint8_t code_lengths[LITERAL_CODE_COUNT + DISTANCE_CODE_COUNT] = {};
    for (unsigned i = 0; i < code_length_count; i++)
        code_lengths[CODE_LENGTH_ORDER[i]] = (uint8_t)read_bits(reader, 3);
    build_huffman_table(literal_table, code_lengths, COUNT_OF(CODE_LENGTH_ORDER));
    uint8_t code_length = 0;
    for (unsigned i = 0, run_length = 0; i < literal_count + distance_count; i += run_length) {
        const unsigned symbol = read_symbol(reader, literal_table);
        code_length = symbol < 16 ? (uint8_t)symbol : symbol == 16 ? code_length : 0;
        run_length = symbol < 16    ? 1
                     : symbol == 18 ? 11 + read_bits(reader, 7)
                                    : 3 + read_bits(reader, symbol - 14);
        memset(code_lengths + i, code_length, run_length);
    }
    build_huffman_table(literal_table, code_lengths, literal_count);
    build_huffman_table(distance_table, code_lengths + literal_count, distance_count);
}

static size_t find_block_end(BitReader reader, const HuffmanTable *literal_table,
                             const HuffmanTable *distance_table) {
    for (;;) {
        const unsigned symbol = read_symbol(&reader, literal_table);
        if (symbol < END_OF_BLOCK_SYMBOL)
            continue;
        if (symbol == END_OF_BLOCK_SYMBOL)
            return reader.bit_offset;
        // A match: the length and distance symbols are each followed by extra bits.
        reader.bit_offset += symbol < 265 || symbol == MAX_LENGTH_SYMBOL ? 0 : (symbol - 261) / 4;
        const unsigned distance_symbol = read_symbol(&reader, distance_table);
        reader.bit_offset += distance_symbol < 4 ? 0 : distance_symbol / 2 - 1;
    }
}

// Rounds `bit_count` up to a multiple of 8.
static size_t convert_bits_to_bytes(size_t bit_count) {
    return (bit_count + 7) / 8;
}

static void skip_block(BitReader *reader) {
    const BlockType type = (BlockType)(read_bits(reader, BLOCK_HEADER_BIT_COUNT) >> 1);
    if (type == BLOCK_STORED) {
        reader->bit_offset = 8 * convert_bits_to_bytes(reader->bit_offset);
        const size_t byte_count = read_bits(reader, 16);
        reader->bit_offset += 16 + 8 * byte_count;
        return;
    }
    HuffmanTable literal_table;
    HuffmanTable distance_table;
    if (type == BLOCK_FIXED)
        build_fixed_tables(&literal_table, &distance_table);
    else
        read_dynamic_tables(reader, &literal_table, &distance_table);
    reader->bit_offset = find_block_end(*reader, &literal_table, &distance_table);
}

size_t deflate_make_appendable(uint8_t *stream) {
    BitReader reader = {.bytes = stream};
    while (!peek_bits(&reader, 1))
        skip_block(&reader);
    stream[reader.bit_offset / 8] ^= (uint8_t)(1U << reader.bit_offset % 8); // clears BFINAL
    skip_block(&reader);

    // An empty stored block aligns the end to a byte: a zero header, padding bits, then LEN and NLEN.
    static const uint8_t EMPTY_BLOCK_LENGTH[] = {0x00, 0x00, 0xff, 0xff};
    stream[reader.bit_offset / 8] &= (uint8_t)((1U << reader.bit_offset % 8) - 1);
    stream[reader.bit_offset / 8 + 1] = 0;
    const size_t byte_count = convert_bits_to_bytes(reader.bit_offset + BLOCK_HEADER_BIT_COUNT);
    memcpy(stream + byte_count, EMPTY_BLOCK_LENGTH, sizeof EMPTY_BLOCK_LENGTH);
    return byte_count + sizeof EMPTY_BLOCK_LENGTH;
}
