// The protocol between the library and a helper program, over a socket that is the helper's standard input.
//
// A helper runs a third-party decoder, and isolates its crashes and memory use from the library's process.
// The helper is started as `PROGRAM MAX_BYTES MAX_CPU_SECONDS [ARGUMENT]`, and opens no file.
#pragma once

#include <stdint.h>

typedef enum MessageKind {
    // From the library:
    MESSAGE_FILE,
    MESSAGE_NO_FILE,
    // From the helper:
    MESSAGE_OPEN,    // a file name; the reply is MESSAGE_FILE or MESSAGE_NO_FILE
    MESSAGE_WARNING, // the warning text; no reply
    MESSAGE_RESULT,
    MESSAGE_FAILURE,       // the error message
    MESSAGE_OUT_OF_MEMORY, // an allocation exceeded MAX_BYTES
} MessageKind;

// A payload of `size` bytes follows the header.
typedef struct MessageHeader {
    uint64_t kind, size;
} MessageHeader;
