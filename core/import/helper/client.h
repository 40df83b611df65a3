// The library's side of the helper protocol. Each function that returns false has set the import's error.
#pragma once

#include "base/subprocess.h"
#include "import/helper/protocol.h"
#include "import/reader.h"

// The zero value is a client that has not been started.
typedef struct HelperClient {
    Import *import;
    const char *library_name; // the program is tinct-NAME, and is built if libNAME-dev is installed
    Subprocess process;
    int socket;
    unsigned long long max_bytes, max_cpu_seconds;
    double remaining_seconds; // of wall-clock time spent waiting for the helper
} HelperClient;

// The helper's resource limits are computed from `input_size`, in bytes. `argument` may be nullptr.
[[nodiscard]] bool helper_start(HelperClient *client, Import *import, const char *library_name,
                                uint64_t input_size, const char *argument);
// Has no effect if the helper of `client` is not running.
void helper_stop(HelperClient *client);

// Sends MESSAGE_FILE, or MESSAGE_NO_FILE if `bytes.data` is nullptr.
[[nodiscard]] bool helper_send_file(HelperClient *client, Bytes bytes);
// Replaces `*payload`, which is null-terminated and which the caller releases, even on failure.
// MESSAGE_OUT_OF_MEMORY is reported as an error.
[[nodiscard]] bool helper_receive_message(HelperClient *client, MessageKind *kind, Bytes *payload);
