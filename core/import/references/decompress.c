// Streams are located by their signatures, not through a directory, so that truncated archives work too.
#include "import/references/decode.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

static constexpr size_t OUTPUT_BLOCK_SIZE = 1 << 16;
static constexpr size_t WINDOW_SIZE = 1 << MAX_WBITS;
static constexpr size_t ZIP_HEADER_SIZE = 30;
static constexpr size_t MSZIP_HEADER_SIZE = 24;

typedef enum ContainerFormat {
    CONTAINER_NONE,
    CONTAINER_GZIP,
    CONTAINER_ZIP,
    CONTAINER_MSZIP
} ContainerFormat;

typedef struct Decompressor {
    const Import *import;
    ContainerFormat container_format;
    z_stream stream;
    size_t max_size;
    ARRAY(uint8_t) output;
} Decompressor;

static ContainerFormat detect_container_format(const uint8_t *header) {
    if (memcmp(header, "\x1f\x8b", 2) == 0)
        return CONTAINER_GZIP;
    if (memcmp(header, "PK\3\4", 4) == 0)
        return CONTAINER_ZIP;
    return memcmp(header, "xof ", 4) == 0 && memcmp(header + 9, "zip", 3) == 0 ? CONTAINER_MSZIP
                                                                               : CONTAINER_NONE;
}

static size_t read_little_endian_16(const uint8_t *bytes) {
    return bytes[0] | (size_t)bytes[1] << 8;
}

// Returns the offset of the first deflate stream whose header is at or after `offset`, or SIZE_MAX.
static size_t find_stream(ContainerFormat container_format, Bytes content, size_t offset) {
    static const char *const signatures[] = {
        [CONTAINER_GZIP] = "\x1f\x8b", [CONTAINER_ZIP] = "PK\3\4", [CONTAINER_MSZIP] = "CK"};
    const char *signature = signatures[container_format];
    while (offset < content.size) {
        const uint8_t *header =
            memmem(content.data + offset, content.size - offset, signature, strlen(signature));
        if (!header)
            break;
        offset = (size_t)(header - content.data);
        if (container_format != CONTAINER_ZIP) // zlib parses a gzip header itself
            return container_format == CONTAINER_GZIP ? offset : offset + strlen(signature);
        offset += ZIP_HEADER_SIZE + read_little_endian_16(header + 26) + read_little_endian_16(header + 28);
        if (read_little_endian_16(header + 8) == Z_DEFLATED)
            return offset;
    }
    return SIZE_MAX;
}

static bool inflate_stream(Decompressor *decompressor) {
    const Import *import = decompressor->import;
    z_stream *stream = &decompressor->stream;
    auto output = &decompressor->output;
    for (int status = Z_OK; status == Z_OK;) {
        if (!array_reserve(output, output->count + OUTPUT_BLOCK_SIZE + SIMD_PADDING))
            return set_memory_error(import->error);
        stream->next_out = output->items + output->count;
        stream->avail_out = OUTPUT_BLOCK_SIZE;
        status = inflate(stream, Z_NO_FLUSH);
        output->count += OUTPUT_BLOCK_SIZE - stream->avail_out;
        memset(output->items + output->count, 0, SIMD_PADDING);
        if (status == Z_MEM_ERROR)
            return set_memory_error(import->error);
        if (output->count > decompressor->max_size)
            return set_limit_error(import->error, import_get_location(import),
                                   "its uncompressed size exceeds the limit of %zu bytes",
                                   decompressor->max_size);
        if (!import_check_not_cancelled(import))
            return false;
    }
    return true;
}

static bool inflate_streams(Decompressor *decompressor, Bytes content) {
    z_stream *stream = &decompressor->stream;
    auto output = &decompressor->output;
    const bool is_mszip = decompressor->container_format == CONTAINER_MSZIP;
    size_t offset = is_mszip ? MSZIP_HEADER_SIZE : 0;
    while ((offset = find_stream(decompressor->container_format, content, offset)) < content.size) {
        inflateReset(stream);
        // An MSZIP block continues the window of the previous block.
        const size_t history_size = is_mszip ? MIN(output->count, WINDOW_SIZE) : 0;
        if (history_size > 0)
            inflateSetDictionary(stream, output->items + output->count - history_size, (uInt)history_size);
        stream->next_in = content.data + offset;
        stream->avail_in = (uInt)(content.size - offset);
        if (!inflate_stream(decompressor))
            return false;
        offset = MAX(offset + 1, (size_t)(stream->next_in - content.data));
    }
    return true;
}

bool decompress_container(const Import *import, Bytes content, Bytes *output) {
    *output = (Bytes){};
    Decompressor decompressor = {.import = import,
                                 .container_format = detect_container_format(content.data),
                                 .max_size = import_get_max_uncompressed_size(content.size)};
    if (decompressor.container_format == CONTAINER_NONE)
        return true;
    const int window_bits = decompressor.container_format == CONTAINER_GZIP ? 16 + MAX_WBITS : -MAX_WBITS;
    if (inflateInit2(&decompressor.stream, window_bits) != Z_OK)
        return set_memory_error(import->error);
    const bool succeeded = inflate_streams(&decompressor, content);
    inflateEnd(&decompressor.stream);
    *output = (Bytes){decompressor.output.items, decompressor.output.count};
    return succeeded;
}
