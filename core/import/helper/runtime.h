// The helper program's side of the protocol. Each function exits the process on failure.
#pragma once

#include "import/helper/protocol.h"

#include <stddef.h>

// Checks that `argument_count` equals `expected_argument_count`, and applies the limits in `arguments`.
void helper_apply_limits(int argument_count, char **arguments, int expected_argument_count);

void helper_send_message(MessageKind kind, const void *buffer, size_t total_size);
void helper_receive_bytes(void *buffer, size_t total_size);
// Returns `element_count` zeroed elements of `element_size` bytes, which the caller frees.
[[gnu::returns_nonnull]] void *helper_allocate(size_t element_count, size_t element_size);

[[noreturn]] void helper_exit_with_error(const char *error_message);
[[noreturn]] void helper_exit_out_of_memory(void);
