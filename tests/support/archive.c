#include "support/archive.h"

#include <stdlib.h>
#include <zip.h>

static void require_condition(bool condition) {
    if (!condition)
        abort();
}

Bytes make_archive(const ArchivePart *parts, size_t part_count, bool is_compressed) {
    zip_source_t *memory_source = zip_source_buffer_create(nullptr, 0, 0, nullptr);
    zip_t *archive = zip_open_from_source(memory_source, ZIP_TRUNCATE, nullptr);
    require_condition(archive);
    zip_source_keep(memory_source);
    for (size_t i = 0; i < part_count; i++) {
        zip_source_t *part_source = zip_source_buffer(archive, parts[i].bytes.data, parts[i].bytes.size, 0);
        require_condition(zip_file_add(archive, parts[i].name, part_source, 0) >= 0);
        zip_set_file_compression(archive, i, is_compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE, is_compressed);
    }
    zip_stat_t archive_status;
    require_condition(zip_close(archive) == 0 && zip_source_stat(memory_source, &archive_status) == 0 &&
                      zip_source_open(memory_source) == 0);
    uint8_t *archive_data = malloc(archive_status.size);
    require_condition(archive_data && zip_source_read(memory_source, archive_data, archive_status.size) ==
                                          (zip_int64_t)archive_status.size);
    zip_source_close(memory_source);
    zip_source_free(memory_source);
    return (Bytes){archive_data, archive_status.size};
}
