// The canonical Huffman codes of BasisLZ: KTX 2.0 specification, "Compressed Huffman Tables".
#pragma once

#include "base/memory.h"
#include "image/byte_reader.h"
#include "image/decoder.h"

typedef struct HuffmanEntry {
    uint16_t symbol;
    uint16_t code_length; // 0 if no code begins with these bits
} HuffmanEntry;

typedef struct HuffmanTable {
    const HuffmanEntry *entries; // indexed by the next `max_code_length` bits
    unsigned max_code_length;
} HuffmanTable;

// Reads `table` from `reader`, and allocates its entries from `arena`.
[[nodiscard]] bool huffman_read_table(const Decoder *decoder, BitReader *reader, Arena *arena,
                                      HuffmanTable *table);

// For an unassigned code, returns 0 and advances `reader` past its end, so that callers only check
// has_read_past_end.
static inline unsigned huffman_read_symbol(HuffmanTable table, BitReader *reader) {
    const HuffmanEntry table_entry = table.entries[peek_bits(reader, table.max_code_length)];
    reader->bit_position +=
        table_entry.code_length > 0 ? table_entry.code_length : 8 * reader->bytes.size + 1;
    return table_entry.symbol;
}
