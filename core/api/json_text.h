// JSON encoding of arbitrary byte strings.
#pragma once

#include <jansson.h>

// JSON requires UTF-8, but a path or a name may contain any bytes. Replacing each \xNN in the result with its
// byte restores `text`, up to PATH_MAX bytes. Returns nullptr if allocation fails.
json_t *encode_json_text(const char *text);
// Encodes `message` as a JSON string, with control characters escaped.
json_t *encode_json_message(const char *message);

// Returns `json_value` as one line without control characters, for the caller to free, or nullptr.
char *format_json_line(const json_t *json_value);
