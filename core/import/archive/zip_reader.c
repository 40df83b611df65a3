#include "import/archive/zip_reader.h"

#include "base/sonames.h"

// The number of bytes between cancellation polls while a whole entry is extracted.
static constexpr size_t EXTRACTION_BLOCK_SIZE = 4 << 20;
// For a smaller entry, the load time of ISA-L exceeds the gain.
static constexpr size_t MIN_INFLATER_ENTRY_SIZE = 256 << 10;

static TinctErrorCode get_error_code(const zip_error_t *zip_error) {
    switch (zip_error->zip_err) {
    case ZIP_ER_MEMORY:
        return TINCT_ERROR_OUT_OF_MEMORY;
    case ZIP_ER_COMPNOTSUPP:
    case ZIP_ER_ENCRNOTSUPP:
    case ZIP_ER_MULTIDISK:
    case ZIP_ER_NOPASSWD:
        return TINCT_ERROR_UNSUPPORTED;
    default:
        return TINCT_ERROR_INVALID_INPUT;
    }
}

static SourceLocation get_archive_location(const ZipReader *reader) {
    return (SourceLocation){reader->path, 0};
}

static bool open_handle(ZipReader *reader, Bytes bytes, const char *format_name) {
    auto library = &reader->library;
    zip_error_t zip_error = {};
    zip_source_t *source = bytes.data
                               ? library->zip_source_buffer_create(bytes.data, bytes.size, 0, &zip_error)
                               : library->zip_source_file_create(reader->path, 0, -1, &zip_error);
    reader->handle = source ? library->zip_open_from_source(source, ZIP_RDONLY, &zip_error) : nullptr;
    if (!reader->handle) {
        library->zip_source_free(source);
        set_error_at(reader->import->error, get_error_code(&zip_error), get_archive_location(reader),
                     "the file is truncated, corrupt or not %s (%s)", format_name,
                     library->zip_error_strerror(&zip_error));
    }
    library->zip_error_fini(&zip_error);
    return reader->handle != nullptr;
}

static bool list_entries(ZipReader *reader) {
    Import *import = reader->import;
    const uint64_t entry_count = (uint64_t)reader->library.zip_get_num_entries(reader->handle, 0);
    if (entry_count > MAX_ARCHIVE_ENTRIES - import->archive_entry_count)
        return set_limit_error(import->error, get_archive_location(reader),
                               "the archive exceeds the limit of %d entries", MAX_ARCHIVE_ENTRIES);
    import->archive_entry_count += entry_count;
    for (uint64_t i = 0; i < entry_count; i++) {
        zip_stat_t entry_status;
        if (reader->library.zip_stat_index(reader->handle, i, 0, &entry_status) == 0 && entry_status.name &&
            !array_push(&reader->entries,
                        (ZipEntry){entry_status.name, i, entry_status.size, entry_status.crc,
                                   entry_status.comp_method == ZIP_CM_DEFLATE &&
                                       entry_status.encryption_method == ZIP_EM_NONE}))
            return set_memory_error(import->error);
    }
    return true;
}

bool zip_reader_open(ZipReader *reader, Import *import, Bytes bytes, const char *path,
                     const char *format_name) {
    static const char *const function_names[] = {ZIP_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr};
    static const SharedLibrary libzip = {ZIP_SONAME, "3MF files and zip archives", function_names};
    *reader = (ZipReader){.import = import, .path = path};
    if (import->archive_size == 0)
        import->archive_size = bytes.size;
    return shared_library_load(&libzip, &reader->library, get_archive_location(reader), import->error) &&
           open_handle(reader, bytes, format_name) && list_entries(reader);
}

void zip_reader_close(ZipReader *reader) {
    if (reader->handle)
        reader->library.zip_discard(reader->handle);
    free(reader->entries.items);
    *reader = (ZipReader){};
}

static bool report_extraction_error(const ZipStream *stream, zip_error_t *zip_error) {
    const ZipReader *reader = stream->reader;
    return set_error_at(reader->import->error, get_error_code(zip_error), get_archive_location(reader),
                        "cannot extract '%.200s': %s", stream->entry->name,
                        zip_error->zip_err == ZIP_ER_OK ? "the entry's size differs from the declared size"
                                                        : reader->library.zip_error_strerror(zip_error));
}

static int64_t read_handle(void *context, void *buffer, size_t capacity) {
    const ZipStream *stream = context;
    return stream->reader->library.zip_fread(stream->handle, buffer, capacity);
}

bool zip_stream_open(ZipStream *stream, const ZipReader *reader, const ZipEntry *entry) {
    Import *import = reader->import;
    *stream = (ZipStream){.reader = reader, .entry = entry, .unread_size = entry->size};
    if (entry->size > import_get_max_uncompressed_size(import->archive_size) - import->extracted_size)
        return set_limit_error(import->error, get_archive_location(reader),
                               "'%.200s' has %llu uncompressed bytes, so the archive exceeds the limit of %d "
                               "times the file size plus %d MB, or %llu bytes",
                               entry->name, (unsigned long long)entry->size, MAX_COMPRESSION_RATIO,
                               COMPRESSION_RATIO_EXEMPT_BYTES >> 20, MAX_UNCOMPRESSED_BYTES);
    import->extracted_size += entry->size;
    if (entry->is_deflated && entry->size >= MIN_INFLATER_ENTRY_SIZE &&
        !(stream->inflater =
              inflater_create(read_handle, stream, get_archive_location(reader), import->error)))
        return false;
    stream->handle = reader->library.zip_fopen_index(reader->handle, entry->index,
                                                     stream->inflater ? ZIP_FL_COMPRESSED : 0);
    if (!stream->handle)
        free(stream->inflater);
    return stream->handle || report_extraction_error(stream, reader->library.zip_get_error(reader->handle));
}

static int64_t read_uncompressed_bytes(ZipStream *stream, void *output, size_t byte_count) {
    return stream->inflater ? inflater_read_bytes(stream->inflater, output, byte_count)
                            : read_handle(stream, output, byte_count);
}

// Reading past the last byte verifies the declared size and, within libzip, the checksum.
bool zip_stream_read(ZipStream *stream, void *output, size_t byte_count) {
    if (!import_check_not_cancelled(stream->reader->import))
        return false;
    stream->unread_size -= byte_count;
    const int64_t read_byte_count = byte_count > 0 ? read_uncompressed_bytes(stream, output, byte_count) : 0;
    const bool is_complete = read_byte_count == (int64_t)byte_count;
    const int64_t excess_byte_count =
        is_complete && stream->unread_size == 0 ? read_uncompressed_bytes(stream, &(char){}, 1) : 0;
    if (stream->inflater && (read_byte_count < 0 || excess_byte_count < 0 ||
                             (is_complete && excess_byte_count == 0 && stream->unread_size == 0 &&
                              inflater_get_checksum(stream->inflater) != stream->entry->checksum)))
        return set_input_error(stream->reader->import->error, get_archive_location(stream->reader),
                               "cannot extract '%.200s': the compressed data is corrupt",
                               stream->entry->name);
    return (is_complete && excess_byte_count == 0) ||
           report_extraction_error(stream, stream->reader->library.zip_file_get_error(stream->handle));
}

void zip_stream_close(ZipStream *stream) {
    stream->reader->library.zip_fclose(stream->handle);
    free(stream->inflater);
}

bool zip_reader_extract(const ZipReader *reader, const ZipEntry *entry, Bytes *bytes) {
    ZipStream stream;
    if (!zip_stream_open(&stream, reader, entry))
        return false;
    uint8_t *buffer = allocate_zeroed(entry->size, 1);
    *bytes = (Bytes){buffer, entry->size};
    bool succeeded = buffer || set_memory_error(reader->import->error);
    while (succeeded && stream.unread_size > 0)
        succeeded = zip_stream_read(&stream, buffer + (entry->size - stream.unread_size),
                                    MIN(stream.unread_size, EXTRACTION_BLOCK_SIZE));
    zip_stream_close(&stream);
    return succeeded;
}
