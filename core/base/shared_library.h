// On-demand loading of rarely used libraries, because each linked library adds to the start-up time.
#pragma once

#include "base/error.h"

// Given `#define FUNCTIONS(X) X(first) X(second)`, FUNCTIONS(DECLARE_FUNCTION_POINTER) declares the members
// of a struct of function pointers, and FUNCTIONS(QUOTE_FUNCTION_NAME) lists their names.
// NOLINTNEXTLINE(readability-identifier-naming): the members have the names of the library's functions.
#define DECLARE_FUNCTION_POINTER(name) typeof(name) *(name);
#define QUOTE_FUNCTION_NAME(name) #name,

typedef struct SharedLibrary {
    const char *soname;
    const char *purpose;               // for the error message, such as "TIFF images"
    const char *const *function_names; // terminated by nullptr
} SharedLibrary;

// Fills `function_table`, a struct with one pointer for each of `library->function_names`. The library
// remains loaded until the process exits. Thread-safe. Fails with TINCT_ERROR_UNSUPPORTED if the library or a
// function is missing.
[[nodiscard]] bool shared_library_load(const SharedLibrary *library, void *function_table,
                                       SourceLocation location, TinctError *error);
