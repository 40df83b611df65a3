// Compiles and validates a plugin in subprocesses. The subprocess output is forwarded to standard error, and
// on failure the first error line is copied to `error`.
#pragma once

#include <tinct/common.h>

// Compiles `source_path` to the shared object `output_path`, with $CC or cc, and $CFLAGS.
[[nodiscard]] bool compile_plugin(const char *source_path, const char *output_path, TinctError *error);
// Runs `tinct plugin check` on `file_name` in `directory`.
[[nodiscard]] bool check_plugin(const char *directory, const char *file_name, TinctError *error);
