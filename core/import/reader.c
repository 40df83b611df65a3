#include "import/reader.h"

#include "import/archive/archive.h"

#include <ctype.h>
#include <string.h>

void import_release(Import *import) {
    file_release(&import->bytes);
    archive_close(import->archive);
    string_map_release(&import->images);
    string_map_release(&import->counted_images);
    string_map_release(&import->texture_names);
    model_metadata_release(&import->metadata);
    string_map_release(&import->directory_entries);
    string_map_release(&import->warning_keys);
    free(import->allowed_directories.items);
    arena_free(&import->arena);
}

const uint8_t *import_read_range(const Import *import, size_t offset, size_t byte_count, uint8_t *buffer) {
    if (!import->file)
        return import->bytes.data + offset;
    file_reader_read_range(import->file, offset, byte_count, buffer);
    return buffer;
}

bool import_check_reads(const Import *import) {
    return import_check_not_cancelled(import) &&
           (!import->file || file_reader_check_error(import->file, import->error));
}

bool import_load_bytes(Import *import) {
    FileReader *file = import->file;
    import->file = nullptr;
    return !file || file_reader_read_all(file, import->options->pool, &import->bytes, import->error);
}

bool import_warn_once(Import *import, const char *key, SourceLocation location, const char *format, ...) {
    if (string_map_find(&import->warning_keys, key))
        return true;
    if (!string_map_insert(&import->warning_keys, key, import))
        return set_memory_error(import->error);
    TinctError warning;
    va_list arguments;
    va_start(arguments);
    format_error_va(&warning, TINCT_ERROR_STRICT_WARNING, (SourceLocation){}, format, arguments);
    va_end(arguments);
    return emit_warning(&import->options->reporter, import->error, location, "%s", warning.message);
}

size_t decode_percent_bytes(char *text) {
    char *output = text;
    for (const char *input = text; *input; input++, output++) {
        *output = *input;
        if (*input == '%' && isxdigit((unsigned char)input[1]) && isxdigit((unsigned char)input[2])) {
            *output = (char)strtol((const char[]){input[1], input[2], '\0'}, nullptr, 16);
            input += 2;
        }
    }
    *output = '\0';
    return (size_t)(output - text);
}

bool decode_percent_escapes(char *text) {
    const size_t decoded_size = decode_percent_bytes(text);
    return strlen(text) == decoded_size;
}
