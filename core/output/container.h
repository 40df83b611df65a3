// The location of the output mark in each file format, and the detection of complete files.
//
// | Format | Location of the record                |
// |--------|---------------------------------------|
// | PNG    | tEXt chunk "Software", after IHDR     |
// | JPEG   | COM segment, after APP0               |
// | WebP   | "TNCT" chunk, after VP8X              |
// | GIF    | comment extension, before the frames  |
// | MP4    | comment tag, in a udta box after mvhd |
// | WebM   | comment tag, before the clusters      |
// | EXR    | "software", the first attribute       |
#pragma once

#include "output/format.h"

#define EXR_SIGNATURE "\x76\x2f\x31\x01"
#define MARK_PREFIX "Tinct/1;fingerprint="
constexpr size_t MARK_RECORD_SIZE = 123;
// The record is within the first MARK_SEARCH_SIZE bytes of the file.
constexpr size_t MARK_SEARCH_SIZE = 4096;

// MARK_PREFIX, padded to the size of a record.
typedef struct MarkPlaceholder {
    char text[MARK_RECORD_SIZE + 1];
} MarkPlaceholder;

MarkPlaceholder container_get_placeholder(void);

// Returns the byte count that the encoder of `format` must reserve at the start of the file, so that
// inserting the metadata moves only the file header.
size_t container_get_reserved_size(FormatId format);

// Whether ffmpeg's output, which starts after the reserved bytes of `descriptor`, has the length that its
// headers declare.
bool container_is_complete(FormatId format, int descriptor);

// Fills the reserved bytes of `descriptor` with the file header and the placeholder. Sets errno on failure.
[[nodiscard]] bool container_insert_placeholder(const TinctWriterOptions *options, int descriptor,
                                                size_t file_size);

// Replaces the placeholder at `offset` with `record`, and updates its checksum. Sets errno on failure.
[[nodiscard]] bool container_write_record(FormatId format, int descriptor, const char *record, size_t offset);
// Returns the size of the checksum that directly follows the record in `format`.
size_t container_get_checksum_size(FormatId format);

// Detects the format by the signature in `file_prefix`, the first `prefix_size` bytes of a file. Returns
// FORMAT_RGBA if no signature matches.
FormatId container_detect_format(const uint8_t *file_prefix, size_t prefix_size);
// Whether the file `descriptor` ends with the end marker of `format`; false if `format` has none.
bool container_has_end_marker(FormatId format, int descriptor, size_t file_size);
