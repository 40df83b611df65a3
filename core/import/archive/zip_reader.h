// Reads the entries of one zip archive through libzip, which is loaded on demand. All readers of an import
// share its limits on entries and uncompressed bytes.
#pragma once

#include "base/shared_library.h"
#include "import/archive/inflater.h"
#include "import/reader.h"

#include <zip.h>

#define ZIP_FUNCTIONS(X)        \
    X(zip_discard)              \
    X(zip_error_fini)           \
    X(zip_error_strerror)       \
    X(zip_fclose)               \
    X(zip_file_get_error)       \
    X(zip_fopen_index)          \
    X(zip_fread)                \
    X(zip_get_error)            \
    X(zip_get_num_entries)      \
    X(zip_open_from_source)     \
    X(zip_source_buffer_create) \
    X(zip_source_file_create)   \
    X(zip_source_free)          \
    X(zip_stat_index)

typedef struct ZipEntry {
    const char *name; // UTF-8; a name with invalid UTF-8 is decoded as code page 437
    uint64_t index, size;
    uint32_t checksum;
    bool is_deflated; // and not encrypted
} ZipEntry;

typedef struct ZipReader {
    Import *import;
    const char *path; // for messages
    struct {
        ZIP_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } library;
    zip_t *handle;
    ARRAY(ZipEntry) entries;
} ZipReader;

typedef struct ZipStream {
    const ZipReader *reader;
    const ZipEntry *entry;
    zip_file_t *handle;
    Inflater *inflater; // if not nullptr, `handle` reads the compressed bytes
    uint64_t unread_size;
} ZipStream;

// `bytes` must outlive the reader. If `bytes.data` is nullptr, the regular file at `path` is read as needed.
// `format_name` is used in messages. Call zip_reader_close even after a failure.
[[nodiscard]] bool zip_reader_open(ZipReader *reader, Import *import, Bytes bytes, const char *path,
                                   const char *format_name);
void zip_reader_close(ZipReader *reader);

// The caller releases `*bytes`, even on failure.
[[nodiscard]] bool zip_reader_extract(const ZipReader *reader, const ZipEntry *entry, Bytes *bytes);

// `stream` must not be moved until it is closed.
[[nodiscard]] bool zip_stream_open(ZipStream *stream, const ZipReader *reader, const ZipEntry *entry);
// `byte_count` must not exceed `stream->unread_size`. Polls for cancellation.
[[nodiscard]] bool zip_stream_read(ZipStream *stream, void *output, size_t byte_count);
void zip_stream_close(ZipStream *stream);
