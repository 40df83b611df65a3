#include "import/ply/blocks.h"

#include "geometry/parallel.h"

static constexpr size_t RECORDS_PER_BLOCK = 1 << 12;

typedef struct BlockReader {
    const PlyReader *reader;
    const PlyElement *element;
    PlyRecordHandler handle_record;
    void *context;
    const char **block_starts; // followed by the end of the element
    atomic_bool is_rejected;
} BlockReader;

// A copy of `reader` with separate buffers, which reports no errors.
static PlyReader create_local_reader(const PlyReader *reader, const char *cursor) {
    return (PlyReader){.tokenizer = {.cursor = cursor, .end = reader->tokenizer.end},
                       .is_binary = reader->is_binary,
                       .is_big_endian = reader->is_big_endian,
                       .properties = reader->properties};
}

static void release_local_reader(PlyReader *reader) {
    free(reader->line_values.items);
    free(reader->record.indices.items);
    free(reader->record.corner_uvs.items);
}

size_t ply_peek_index_count(const PlyReader *reader, const PlyElement *element) {
    PlyReader local_reader = create_local_reader(reader, reader->tokenizer.cursor);
    const size_t index_count =
        ply_read_record(&local_reader, element, 0) ? local_reader.record.indices.count : 0;
    release_local_reader(&local_reader);
    return index_count;
}

static size_t compute_record_size(const PlyReader *reader, const PlyElement *element, size_t list_length) {
    size_t record_size = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &reader->properties.items[element->first_property + i];
        record_size += PLY_TYPE_SIZES[property->length_type] +
                       PLY_TYPE_SIZES[property->type] * (property->length_type ? list_length : 1);
    }
    return record_size;
}

// Returns the position `record_count` records after `cursor`, or nullptr if the file is too short. Assumes
// one line per record in an ASCII file.
static const char *skip_records(const PlyReader *reader, const char *cursor, size_t record_count,
                                size_t record_size) {
    const char *end = reader->tokenizer.end;
    if (reader->is_binary)
        return record_count * record_size <= (size_t)(end - cursor) ? cursor + record_count * record_size
                                                                    : nullptr;
    for (size_t i = 0; i < record_count; i++) {
        if (cursor == end)
            return nullptr;
        const char *line_feed = memchr(cursor, '\n', (size_t)(end - cursor));
        cursor = line_feed ? line_feed + 1 : end;
    }
    return cursor;
}

static void read_block(void *context, size_t begin, size_t end, int) {
    BlockReader *block_reader = context;
    const char *const *block_start = block_reader->block_starts + begin / RECORDS_PER_BLOCK;
    PlyReader reader = create_local_reader(block_reader->reader, *block_start);
    bool is_accepted = !block_reader->is_rejected && !import_is_cancelled(block_reader->reader->import);
    for (size_t i = begin; is_accepted && i < end; i++)
        is_accepted = ply_read_record(&reader, block_reader->element, i) &&
                      block_reader->handle_record(block_reader->context, &reader.record, i);
    if (!reader.is_binary)
        skip_line(&reader.tokenizer);
    if (!is_accepted || reader.tokenizer.cursor != block_start[1])
        block_reader->is_rejected = true;
    release_local_reader(&reader);
}

bool ply_read_blocks(PlyReader *reader, const PlyElement *element, size_t list_length,
                     PlyRecordHandler handle_record, void *context) {
    const size_t block_count = count_ranges(element->record_count, RECORDS_PER_BLOCK);
    const char **block_starts = allocate_zeroed(block_count + 1, sizeof *block_starts);
    if (!block_starts)
        return false;
    Tokenizer tokenizer = reader->tokenizer;
    if (!reader->is_binary)
        tokenizer_seek_token(&tokenizer);
    block_starts[0] = tokenizer.cursor;
    const size_t record_size = compute_record_size(reader, element, list_length);
    for (size_t i = 0; i < block_count && block_starts[i]; i++)
        block_starts[i + 1] =
            skip_records(reader, block_starts[i],
                         MIN(element->record_count - i * RECORDS_PER_BLOCK, RECORDS_PER_BLOCK), record_size);
    BlockReader block_reader = {reader,  element,      handle_record,
                                context, block_starts, .is_rejected = !block_starts[block_count]};
    if (!block_reader.is_rejected)
        thread_pool_run(reader->import->options->pool, element->record_count, RECORDS_PER_BLOCK, read_block,
                        &block_reader);
    if (!block_reader.is_rejected) {
        reader->tokenizer.cursor = block_starts[block_count];
        reader->tokenizer.location.line =
            reader->is_binary ? 0
                              : MIN(tokenizer.location.line + (int)element->record_count, MAX_LINE_NUMBER);
    }
    free((void *)block_starts);
    return !block_reader.is_rejected;
}
