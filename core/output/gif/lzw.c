#include "output/gif/lzw.h"

#include <string.h>

constexpr int MAX_CODE_WIDTH = 12;
constexpr uint32_t CODE_MASK = (1U << MAX_CODE_WIDTH) - 1;
constexpr int DICTIONARY_SLOT_BIT_COUNT = 14;
constexpr size_t MAX_SUB_BLOCK_SIZE = 255;
constexpr size_t BUFFERED_SUB_BLOCK_COUNT = 128;

static LzwCode make_code(uint32_t code, int code_width) {
    return (LzwCode)(code | (uint32_t)code_width << MAX_CODE_WIDTH);
}

// ---- Compression ----

// A string key is a prefix code << 8 | the next palette index.
typedef struct Dictionary {
    uint32_t next_code;
    int code_width;
    uint32_t slots[1 << DICTIONARY_SLOT_BIT_COUNT]; // a hash table: string key << MAX_CODE_WIDTH | code, or 0
} Dictionary;

static void reset_dictionary(Dictionary *dictionary, int bit_depth) {
    dictionary->next_code = (1U << bit_depth) + 2;
    dictionary->code_width = bit_depth + 1;
    memset(dictionary->slots, 0, sizeof dictionary->slots);
}

// Returns the slot of `string_key`, or else the empty slot for `string_key`.
static uint32_t *find_string_slot(Dictionary *dictionary, uint32_t string_key) {
    const uint32_t index_hash = (string_key & 0xff) * 0x9e3779b1U >> (32 - DICTIONARY_SLOT_BIT_COUNT);
    uint32_t slot_index = string_key >> 8 ^ index_hash;
    while (dictionary->slots[slot_index] && dictionary->slots[slot_index] >> MAX_CODE_WIDTH != string_key)
        slot_index = (slot_index + (index_hash | 1)) % (1U << DICTIONARY_SLOT_BIT_COUNT);
    return &dictionary->slots[slot_index];
}

// The decoder also assigns a code after each code that it reads, and widens its codes at the same point.
static uint32_t assign_code(Dictionary *dictionary) {
    dictionary->code_width += dictionary->next_code == 1U << dictionary->code_width;
    return dictionary->next_code++;
}

void lzw_compress_segment(const uint8_t *indices, size_t index_count, int bit_depth, LzwSegment *segment) {
    Dictionary dictionary;
    reset_dictionary(&dictionary, bit_depth);
    LzwCode *cursor = segment->codes;
    uint32_t prefix_code = indices[0];
    for (size_t i = 1; i < index_count; i++) {
        const uint32_t string_key = prefix_code << 8 | indices[i];
        uint32_t *slot = find_string_slot(&dictionary, string_key);
        if (*slot) {
            prefix_code = *slot & CODE_MASK;
            continue;
        }
        *cursor++ = make_code(prefix_code, dictionary.code_width);
        *slot = string_key << MAX_CODE_WIDTH | assign_code(&dictionary);
        prefix_code = indices[i];
        if (dictionary.next_code > CODE_MASK) {
            *cursor++ = make_code(1U << bit_depth, dictionary.code_width);
            reset_dictionary(&dictionary, bit_depth);
        }
    }
    *cursor++ = make_code(prefix_code, dictionary.code_width);
    assign_code(&dictionary);
    *cursor++ = make_code(1U << bit_depth, dictionary.code_width);
    segment->code_count = (size_t)(cursor - segment->codes);
}

// ---- Packing ----

typedef struct BitWriter {
    uint32_t pending_bits;
    int pending_bit_count;
    size_t byte_count; // in `bytes`, whose every 256th element is the size of the sub-block that follows
    uint8_t bytes[BUFFERED_SUB_BLOCK_COUNT * (MAX_SUB_BLOCK_SIZE + 1) + 1];
} BitWriter;

static bool write_code(BitWriter *writer, LzwCode code, const Destination *destination, TinctError *error) {
    writer->pending_bits |= (code & CODE_MASK) << writer->pending_bit_count;
    writer->pending_bit_count += code >> MAX_CODE_WIDTH;
    for (; writer->pending_bit_count >= 8; writer->pending_bit_count -= 8, writer->pending_bits >>= 8) {
        if (writer->byte_count == sizeof writer->bytes - 1) {
            if (!destination_write(destination, writer->bytes, writer->byte_count, error))
                return false;
            writer->byte_count = 0;
        }
        if (writer->byte_count % (MAX_SUB_BLOCK_SIZE + 1) == 0)
            writer->bytes[writer->byte_count++] = MAX_SUB_BLOCK_SIZE;
        writer->bytes[writer->byte_count++] = (uint8_t)writer->pending_bits;
    }
    return true;
}

// Pads the last byte, corrects the size of the last sub-block, and appends the block terminator.
static bool finish_sub_blocks(BitWriter *writer, const Destination *destination, TinctError *error) {
    if (!write_code(writer, make_code(0, 7), destination, error))
        return false;
    const size_t last_sub_block_size = (writer->byte_count - 1) % (MAX_SUB_BLOCK_SIZE + 1);
    writer->bytes[writer->byte_count - 1 - last_sub_block_size] = (uint8_t)last_sub_block_size;
    writer->bytes[writer->byte_count++] = 0;
    return destination_write(destination, writer->bytes, writer->byte_count, error);
}

bool lzw_write_segments(LzwSegment *segments, size_t segment_count, int bit_depth,
                        const Destination *destination, TinctError *error) {
    LzwSegment *last_segment = &segments[segment_count - 1];
    last_segment->codes[last_segment->code_count - 1]++; // end-of-information is the clear code + 1
    BitWriter writer = {};
    if (!destination_write(destination, &(uint8_t){(uint8_t)bit_depth}, 1, error) ||
        !write_code(&writer, make_code(1U << bit_depth, bit_depth + 1), destination, error))
        return false;
    for (const LzwSegment *segment = segments; segment <= last_segment; segment++)
        for (size_t i = 0; i < segment->code_count; i++)
            if (!write_code(&writer, segment->codes[i], destination, error))
                return false;
    return finish_sub_blocks(&writer, destination, error);
}
