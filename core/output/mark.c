#include "output/mark.h"

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/memory.h"
#include "output/bytes.h"
#include "output/container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// HASH_BLOCK_SIZE and EXTENDED_ATTRIBUTE_NAME are part of the format of existing files.
constexpr size_t HASH_BLOCK_SIZE = 32 << 10;
static const char EXTENDED_ATTRIBUTE_NAME[] = "user.tinct.mark";

typedef struct Mark {
    TinctFingerprint fingerprint;
    uint64_t file_size;
    uint64_t header_hash;  // of the bytes before the record
    uint64_t content_hash; // of the bytes after the record and its checksum
} Mark;

typedef struct MarkRecord {
    char text[MARK_RECORD_SIZE + 1];
} MarkRecord;

// A file and the position of its record. For FORMAT_RGBA both offsets are 0.
typedef struct MarkedFile {
    int descriptor;
    size_t byte_count;
    FormatId format;
    size_t record_offset, content_offset;
} MarkedFile;

static MarkRecord format_record(const Mark *mark) {
    MarkRecord record;
    snprintf(record.text, sizeof record.text,
             MARK_PREFIX "%016" PRIx64 "%016" PRIx64 ";size=%016" PRIx64 ";header=%016" PRIx64
                         ";content=%016" PRIx64,
             get_big_endian(mark->fingerprint.bytes, 8), get_big_endian(mark->fingerprint.bytes + 8, 8),
             mark->file_size, mark->header_hash, mark->content_hash);
    return record;
}

static uint64_t parse_hexadecimal(const char *digits, size_t digit_count) {
    char text[17] = "";
    memcpy(text, digits, digit_count);
    return strtoull(text, nullptr, 16);
}

// Formatting `mark` again validates every character of `record`.
static bool parse_record(const MarkRecord *record, Mark *mark) {
    const char *cursor = record->text + strlen(MARK_PREFIX);
    for (size_t i = 0; i < sizeof mark->fingerprint.bytes; i++, cursor += 2)
        mark->fingerprint.bytes[i] = (uint8_t)parse_hexadecimal(cursor, 2);
    cursor += strlen(";size=");
    mark->file_size = parse_hexadecimal(cursor, 16);
    cursor += 16 + strlen(";header=");
    mark->header_hash = parse_hexadecimal(cursor, 16);
    cursor += 16 + strlen(";content=");
    mark->content_hash = parse_hexadecimal(cursor, 16);
    const MarkRecord formatted_record = format_record(mark);
    return memcmp(formatted_record.text, record->text, MARK_RECORD_SIZE) == 0;
}

static bool hash_file_range(int descriptor, size_t begin, size_t end, uint64_t *range_hash) {
    Hash hash = {};
    uint8_t block[HASH_BLOCK_SIZE];
    for (size_t offset = begin; offset < end; offset += sizeof block) {
        const size_t byte_count = MIN(sizeof block, end - offset);
        if (!descriptor_read_at(descriptor, block, byte_count, offset))
            return false;
        hash_append(&hash, block, byte_count);
    }
    *range_hash = hash.low;
    return true;
}

// Sets the offsets of `file`, and copies to `record` the part of the record that `file_prefix` contains.
static bool find_record(MarkedFile *file, const uint8_t *file_prefix, size_t prefix_size,
                        MarkRecord *record) {
    const uint8_t *record_start = memmem(file_prefix, prefix_size, MARK_PREFIX, strlen(MARK_PREFIX));
    if (!record_start)
        return false;
    file->record_offset = (size_t)(record_start - file_prefix);
    file->content_offset = file->record_offset + MARK_RECORD_SIZE + container_get_checksum_size(file->format);
    memcpy(record->text, record_start, MIN(MARK_RECORD_SIZE, prefix_size - file->record_offset));
    return true;
}

// ---- Writing ----

static bool insert_placeholder(MarkedFile *file, const TinctWriterOptions *options) {
    uint8_t file_prefix[MARK_SEARCH_SIZE];
    const size_t prefix_size = MIN(sizeof file_prefix, file->byte_count);
    if (!container_insert_placeholder(options, file->descriptor, file->byte_count) ||
        !descriptor_read_at(file->descriptor, file_prefix, prefix_size, 0))
        return false;
    MarkRecord placeholder;
    errno = EBADMSG;
    return find_record(file, file_prefix, prefix_size, &placeholder);
}

bool mark_write(int descriptor, const TinctWriterOptions *options, TinctFingerprint fingerprint) {
    struct stat file_status;
    if (fstat(descriptor, &file_status) != 0)
        return false;
    MarkedFile file = {.descriptor = descriptor,
                       .byte_count = (size_t)file_status.st_size,
                       .format = format_get_id(options->format)};
    Mark mark = {.fingerprint = fingerprint, .file_size = file.byte_count};
    if ((file.format != FORMAT_RGBA && !insert_placeholder(&file, options)) ||
        !hash_file_range(descriptor, 0, file.record_offset, &mark.header_hash) ||
        !hash_file_range(descriptor, file.content_offset, file.byte_count, &mark.content_hash))
        return false;
    const MarkRecord record = format_record(&mark);
    if (file.format != FORMAT_RGBA)
        return container_write_record(file.format, descriptor, record.text, file.record_offset);
    // Without extended attributes the file remains unmarked, which protects it from replacement.
    (void)fsetxattr(descriptor, EXTENDED_ATTRIBUTE_NAME, record.text, MARK_RECORD_SIZE, 0);
    return true;
}

// ---- Reading ----
// Each function of this section leaves `info` unchanged for an unmarked file, and returns false only on a
// read error.

// An edited file can also be shorter than the file_size in its record, but such a file either has an end
// marker or declares its new length in the header.
static bool verify_mark(const MarkedFile *file, const Mark *mark, TinctOutputInfo *info) {
    uint64_t hash = 0;
    if (!hash_file_range(file->descriptor, 0, file->record_offset, &hash))
        return false;
    if (hash != mark->header_hash || file->byte_count > mark->file_size)
        return true;
    if (file->byte_count < mark->file_size) {
        if (file->format != FORMAT_RGBA &&
            !container_has_end_marker(file->format, file->descriptor, file->byte_count))
            info->state = TINCT_OUTPUT_TRUNCATED;
        return true;
    }
    if (!hash_file_range(file->descriptor, file->content_offset, file->byte_count, &hash))
        return false;
    if (hash == mark->content_hash)
        *info = (TinctOutputInfo){.state = TINCT_OUTPUT_COMPLETE, .fingerprint = mark->fingerprint};
    return true;
}

static bool inspect_content(MarkedFile file, TinctOutputInfo *info) {
    uint8_t file_prefix[MARK_SEARCH_SIZE];
    const size_t prefix_size = MIN(sizeof file_prefix, file.byte_count);
    if (!descriptor_read_at(file.descriptor, file_prefix, prefix_size, 0))
        return false;
    file.format = container_detect_format(file_prefix, prefix_size);
    MarkRecord record = {};
    // Raw pixels can resemble a signature.
    if (file.format == FORMAT_RGBA || !find_record(&file, file_prefix, prefix_size, &record)) {
        file.format = FORMAT_RGBA;
        (void)fgetxattr(file.descriptor, EXTENDED_ATTRIBUTE_NAME, record.text, MARK_RECORD_SIZE);
    } else if (file.record_offset + MARK_RECORD_SIZE > file.byte_count) {
        info->state = TINCT_OUTPUT_TRUNCATED;
    }
    Mark mark;
    return !parse_record(&record, &mark) || verify_mark(&file, &mark, info);
}

static bool inspect_regular_file(const char *path, size_t byte_count, TinctOutputInfo *info,
                                 TinctError *error) {
    info->state = TINCT_OUTPUT_UNMARKED;
    const int descriptor =
        descriptor_move_above_standard(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
    const bool is_inspected =
        (descriptor >= 0 &&
         inspect_content((MarkedFile){.descriptor = descriptor, .byte_count = byte_count}, info)) ||
        set_error_at(error, TINCT_ERROR_IO, (SourceLocation){.file = path},
                     "cannot read the existing output file: %s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return is_inspected;
}

bool mark_inspect_file(const char *path, TinctOutputInfo *info, TinctError *error) {
    *info = (TinctOutputInfo){.state = TINCT_OUTPUT_MISSING};
    struct stat file_status;
    if (lstat(path, &file_status) != 0)
        return true;
    if ((S_ISLNK(file_status.st_mode) && stat(path, &file_status) != 0) || !S_ISREG(file_status.st_mode))
        info->state = TINCT_OUTPUT_SPECIAL;
    else if (file_status.st_size == 0)
        info->state = TINCT_OUTPUT_EMPTY;
    else
        return inspect_regular_file(path, (size_t)file_status.st_size, info, error);
    return true;
}
