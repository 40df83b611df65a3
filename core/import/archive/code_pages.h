// Alternative encodings of a non-ASCII file name. Neither a zip archive nor a model states its code page, and
// on Windows the code pages differ: archives use the OEM code page, and text files use the ANSI code page.
#pragma once

#include <iconv.h>
#include <limits.h>
#include <stddef.h>

static constexpr size_t ENCODING_VARIANT_COUNT = 27;

// Zero is the initial state. Each descriptor is opened on first use.
typedef struct NameTranscoder {
    iconv_t converters[ENCODING_VARIANT_COUNT];
    iconv_t entry_name_decoder;
} NameTranscoder;

// Writes to `output` the ZipEntry name that `name` has under assumption `variant_index` about the two code
// pages. Returns false if `name` cannot be converted under that assumption. `variant_index` is less than
// ENCODING_VARIANT_COUNT.
bool transcoder_convert_name(NameTranscoder *transcoder, size_t variant_index, const char *name,
                             char output[PATH_MAX]);
void transcoder_release(NameTranscoder *transcoder);
