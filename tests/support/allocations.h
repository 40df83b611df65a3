// With allocation_link_args, the linker wraps the core's allocation calls, to count the calls and inject
// failures.
#pragma once

#include <stdatomic.h>

extern atomic_long allocation_call_count;
extern atomic_long failing_allocation_index; // the index of the call that returns nullptr, or -1
