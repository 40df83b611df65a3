// Escaping of untrusted text for terminals and reports.
#pragma once

#include <stddef.h>

// Copies `text` to `output`, writing \xNN for each byte of a control character (C0, DEL, C1, bidirectional
// override) or of invalid UTF-8. Escaping is idempotent. Truncates at a character boundary to fit `capacity`,
// and returns the untruncated length, as snprintf does.
size_t escape_text(const char *text, char *output, size_t capacity);
