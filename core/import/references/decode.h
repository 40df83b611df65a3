// Decodes the encodings in which a scanner would not match a file name. Corrupt input is decoded as far as
// possible. Each result is followed by SIMD_PADDING zero bytes, and is freed with file_release.
#pragma once

#include "import/reader.h"

// `data` is nullptr if allocation fails.
Bytes convert_utf16_to_utf8(Bytes text, bool is_big_endian);

// Decodes &amp;, &apos; and numeric character references in `text` in place.
void decode_xml_entities(char *text);

// Concatenates the deflate streams of `content` into `*output`, if `content` is a gzip file, a zip archive or
// a DirectX MSZIP file. For any other `content`, `*output` is empty.
[[nodiscard]] bool decompress_container(const Import *import, Bytes content, Bytes *output);
