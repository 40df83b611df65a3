// Argument checks for public functions.
#pragma once

#include "base/error.h"

// Evaluates to true unless `pointer` is nullptr, in which case `*error` becomes TINCT_ERROR_INVALID_ARGUMENT
// with the message "FUNCTION: POINTER must not be NULL".
#define check_argument(pointer, error) \
    ((pointer) != nullptr ||           \
     set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "%s: %s must not be NULL", __func__, #pointer))
