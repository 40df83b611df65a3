// Follows the PNG specification, JFIF, the WebP container specification, GIF89a and RFC 8794 (EBML).
#include "output/container.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "output/bytes.h"
#include "output/mp4.h"

#include <libdeflate.h>
#include <sys/stat.h>

#define PNG_TEXT_PREFIX "tEXtSoftware" // the terminating zero is part of the chunk

constexpr size_t PNG_HEADER_SIZE = 33; // the signature and IHDR
constexpr size_t PNG_LENGTH_SIZE = 4;
constexpr size_t PNG_CRC_SIZE = 4;
constexpr size_t JPEG_HEADER_SIZE = 20; // SOI and APP0
constexpr size_t GIF_HEADER_SIZE = 13;
constexpr size_t MAX_HEADER_SIZE = PNG_HEADER_SIZE;
constexpr size_t RIFF_HEADER_SIZE = 12;
constexpr size_t RIFF_CHUNK_HEADER_SIZE = 8;
constexpr size_t VP8X_CHUNK_SIZE = 18;
constexpr uint32_t VP8X_ALPHA_FLAG = 0x10;
constexpr size_t MAX_RESERVED_SIZE = 256;

typedef struct ByteString {
    const char *bytes;
    size_t byte_count;
} ByteString;

#define BYTE_STRING(literal) {literal, sizeof(literal) - 1}

typedef struct ContainerLayout {
    ByteString signature;
    size_t signature_offset;
    ByteString end_marker;
    size_t reserved_size;
} ContainerLayout;

static const ContainerLayout CONTAINER_LAYOUTS[FORMAT_COUNT] = {
    [FORMAT_PNG] = {.signature = BYTE_STRING("\x89PNG"),
                    .end_marker = BYTE_STRING("IEND\xae\x42\x60\x82"),
                    .reserved_size =
                        PNG_LENGTH_SIZE + sizeof PNG_TEXT_PREFIX + MARK_RECORD_SIZE + PNG_CRC_SIZE},
    [FORMAT_JPEG] = {.signature = BYTE_STRING("\xff\xd8"),
                     .end_marker = BYTE_STRING("\xff\xd9"),
                     .reserved_size = 4 + MARK_RECORD_SIZE},
    // RIFF chunks have an even size.
    [FORMAT_WEBP] = {.signature = BYTE_STRING("WEBP"),
                     .signature_offset = 8,
                     .reserved_size =
                         VP8X_CHUNK_SIZE + RIFF_CHUNK_HEADER_SIZE + (MARK_RECORD_SIZE + 1) / 2 * 2},
    [FORMAT_GIF] = {.signature = BYTE_STRING("GIF8"),
                    .end_marker = BYTE_STRING("\0;"),
                    .reserved_size = 4 + MARK_RECORD_SIZE},
    [FORMAT_MP4] = {.signature = BYTE_STRING("ftyp"), .signature_offset = 4},
    [FORMAT_WEBM] = {.signature = BYTE_STRING("\x1a\x45\xdf\xa3")},
    [FORMAT_EXR] = {.signature = BYTE_STRING(EXR_SIGNATURE)},
};

MarkPlaceholder container_get_placeholder(void) {
    MarkPlaceholder placeholder = {MARK_PREFIX};
    memset(placeholder.text + strlen(MARK_PREFIX), '-', MARK_RECORD_SIZE - strlen(MARK_PREFIX));
    return placeholder;
}

size_t container_get_reserved_size(FormatId format) {
    return CONTAINER_LAYOUTS[format].reserved_size;
}

size_t container_get_checksum_size(FormatId format) {
    return format == FORMAT_PNG ? PNG_CRC_SIZE : 0;
}

FormatId container_detect_format(const uint8_t *file_prefix, size_t prefix_size) {
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        const ByteString signature = CONTAINER_LAYOUTS[format].signature;
        const size_t offset = CONTAINER_LAYOUTS[format].signature_offset;
        if (signature.bytes && prefix_size >= offset + signature.byte_count &&
            memcmp(file_prefix + offset, signature.bytes, signature.byte_count) == 0)
            return (FormatId)format;
    }
    return FORMAT_RGBA;
}

// ---- Completeness ----

bool container_has_end_marker(FormatId format, int descriptor, size_t file_size) {
    const ByteString marker = CONTAINER_LAYOUTS[format].end_marker;
    uint8_t file_suffix[8];
    return marker.bytes && file_size >= marker.byte_count &&
           descriptor_read_at(descriptor, file_suffix, marker.byte_count, file_size - marker.byte_count) &&
           memcmp(file_suffix, marker.bytes, marker.byte_count) == 0;
}

static bool is_webp_complete(int descriptor, size_t file_size) {
    const size_t riff_offset = CONTAINER_LAYOUTS[FORMAT_WEBP].reserved_size;
    uint8_t header[RIFF_CHUNK_HEADER_SIZE];
    return descriptor_read_at(descriptor, header, sizeof header, riff_offset) &&
           riff_offset + sizeof header + get_little_endian_32(header + 4) == file_size;
}

// The Segment follows the EBML header. The size of the Segment is "unknown" until the muxer has written all
// other data.
static bool is_webm_complete(int descriptor, size_t file_size) {
    static const uint8_t SEGMENT_PREFIX[] = {0x18, 0x53, 0x80, 0x67, 0x01}; // the ID; a 7-byte size follows
    constexpr size_t SIZE_FIELD_SIZE = 7;
    uint8_t file_prefix[128];
    if (!descriptor_read_at(descriptor, file_prefix, sizeof file_prefix, 0))
        return false;
    const uint8_t *segment =
        memmem(file_prefix, sizeof file_prefix - SIZE_FIELD_SIZE, SEGMENT_PREFIX, sizeof SEGMENT_PREFIX);
    if (!segment)
        return false;
    const uint8_t *size_field = segment + sizeof SEGMENT_PREFIX;
    return (size_t)(size_field - file_prefix) + SIZE_FIELD_SIZE +
               get_big_endian(size_field, SIZE_FIELD_SIZE) ==
           file_size;
}

bool container_is_complete(FormatId format, int descriptor) {
    struct stat file_status;
    if (fstat(descriptor, &file_status) != 0)
        return false;
    const size_t file_size = (size_t)file_status.st_size;
    if (format == FORMAT_WEBP)
        return is_webp_complete(descriptor, file_size);
    return format == FORMAT_MP4 ? mp4_is_complete(descriptor, file_size)
                                : is_webm_complete(descriptor, file_size);
}

// ---- Insertion ----
// Each put_marked_*_header function copies the file header from `header`, appends the metadata, and returns
// the advanced cursor.

static uint8_t *put_placeholder(uint8_t *cursor) {
    const MarkPlaceholder placeholder = container_get_placeholder();
    return put_bytes(cursor, placeholder.text, MARK_RECORD_SIZE);
}

static uint8_t *put_marked_png_header(uint8_t *cursor, const uint8_t *header) {
    cursor = put_bytes(cursor, header, PNG_HEADER_SIZE);
    cursor = put_big_endian_32(cursor, sizeof PNG_TEXT_PREFIX - strlen("tEXt") + MARK_RECORD_SIZE);
    return put_placeholder(put_bytes(cursor, PNG_TEXT_PREFIX, sizeof PNG_TEXT_PREFIX)) + PNG_CRC_SIZE;
}

static uint8_t *put_marked_jpeg_header(uint8_t *cursor, const uint8_t *header) {
    const uint8_t segment_header[] = {0xff, 0xfe, 0, 2 + MARK_RECORD_SIZE};
    cursor = put_bytes(cursor, header, JPEG_HEADER_SIZE);
    return put_placeholder(put_bytes(cursor, segment_header, sizeof segment_header));
}

static uint8_t *put_marked_gif_header(uint8_t *cursor, const uint8_t *header) {
    const uint8_t extension_header[] = {0x21, 0xfe, MARK_RECORD_SIZE};
    cursor = put_bytes(cursor, header, GIF_HEADER_SIZE);
    cursor = put_placeholder(put_bytes(cursor, extension_header, sizeof extension_header));
    return put_bytes(cursor, &(uint8_t){0}, 1);
}

static uint8_t *put_vp8x_chunk(uint8_t *cursor, const TinctWriterOptions *options, bool has_alpha) {
    cursor = put_little_endian(put_bytes(cursor, "VP8X", 4), VP8X_CHUNK_SIZE - RIFF_CHUNK_HEADER_SIZE, 4);
    cursor = put_little_endian(cursor, has_alpha ? VP8X_ALPHA_FLAG : 0, 4);
    cursor = put_little_endian(cursor, (uint32_t)options->width - 1, 3);
    return put_little_endian(cursor, (uint32_t)options->height - 1, 3);
}

// Only the extended format may contain other chunks. If the file has VP8X already, the space that was
// reserved for VP8X pads the mark's chunk.
static uint8_t *put_marked_webp_header(uint8_t *cursor, const uint8_t *header,
                                       const TinctWriterOptions *options) {
    const size_t reserved_size = CONTAINER_LAYOUTS[FORMAT_WEBP].reserved_size;
    const uint8_t *first_chunk = header + RIFF_HEADER_SIZE;
    const bool is_extended = memcmp(first_chunk, "VP8X", 4) == 0;
    cursor = put_bytes(cursor, "RIFF", 4);
    cursor = put_little_endian(cursor, get_little_endian_32(header + 4) + (uint32_t)reserved_size, 4);
    cursor = put_bytes(cursor, "WEBP", 4);
    cursor = is_extended ? put_bytes(cursor, first_chunk, VP8X_CHUNK_SIZE)
                         : put_vp8x_chunk(cursor, options,
                                          options->transparent && memcmp(first_chunk, "VP8L", 4) == 0);
    const size_t payload_size = reserved_size - RIFF_CHUNK_HEADER_SIZE - (is_extended ? 0 : VP8X_CHUNK_SIZE);
    cursor = put_little_endian(put_bytes(cursor, "TNCT", 4), (uint32_t)payload_size, 4);
    put_placeholder(cursor);
    return cursor + payload_size;
}

static uint8_t *put_marked_header(uint8_t *cursor, const uint8_t *header, const TinctWriterOptions *options) {
    switch (format_get_id(options->format)) {
    case FORMAT_PNG:
        return put_marked_png_header(cursor, header);
    case FORMAT_JPEG:
        return put_marked_jpeg_header(cursor, header);
    case FORMAT_GIF:
        return put_marked_gif_header(cursor, header);
    default:
        return put_marked_webp_header(cursor, header, options);
    }
}

bool container_insert_placeholder(const TinctWriterOptions *options, int descriptor, size_t file_size) {
    const FormatId format = format_get_id(options->format);
    if (format == FORMAT_MP4)
        return mp4_move_user_data_forward(descriptor, file_size);
    const size_t reserved_size = CONTAINER_LAYOUTS[format].reserved_size;
    if (reserved_size == 0)
        return true;
    uint8_t header[MAX_HEADER_SIZE] = {};
    if (!descriptor_read_at(descriptor, header, MIN(sizeof header, file_size - reserved_size), reserved_size))
        return false;
    uint8_t marked_header[MAX_HEADER_SIZE + MAX_RESERVED_SIZE] = {};
    return descriptor_write_at(descriptor, marked_header,
                               (size_t)(put_marked_header(marked_header, header, options) - marked_header),
                               0);
}

bool container_write_record(FormatId format, int descriptor, const char *record, size_t offset) {
    uint8_t bytes[MARK_RECORD_SIZE + PNG_CRC_SIZE];
    const uint32_t prefix_crc = libdeflate_crc32(0, PNG_TEXT_PREFIX, sizeof PNG_TEXT_PREFIX);
    put_big_endian_32(put_bytes(bytes, record, MARK_RECORD_SIZE),
                      libdeflate_crc32(prefix_crc, record, MARK_RECORD_SIZE));
    return descriptor_write_at(descriptor, bytes, MARK_RECORD_SIZE + container_get_checksum_size(format),
                               offset);
}
