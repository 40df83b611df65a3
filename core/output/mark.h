// The output mark: a fixed-size ASCII record in a file's metadata that identifies Tinct as the writer.
//
// The record contains the file's size, a hash of the preceding bytes and a hash of the following bytes. An
// editor that preserves metadata therefore produces an unmarked file.
#pragma once

#include "output/format.h"

// Embeds the mark with `fingerprint` in the complete file `descriptor`, whose encoder started at
// container_get_reserved_size and, for MP4, WebM and EXR, wrote the placeholder. Sets errno on failure.
[[nodiscard]] bool mark_write(int descriptor, const TinctWriterOptions *options,
                              TinctFingerprint fingerprint);

// Implements tinct_inspect_output.
[[nodiscard]] bool mark_inspect_file(const char *path, TinctOutputInfo *info, TinctError *error);
