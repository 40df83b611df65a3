// Parsers for the values of options.
#pragma once

#include "syntax.h"

// Parses `text` into `member`, whose type depends on `kind`. Returns false if `text` is invalid.
[[nodiscard]] bool parse_option_value(ValueKind kind, const char *text, void *member);
// The valid values of `kind`, as a phrase that follows "--option takes".
const char *describe_value_kind(ValueKind kind);
