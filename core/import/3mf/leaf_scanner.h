// Tokenizes the empty XML elements, such as <vertex/> and <triangle/>, that constitute nearly all of a model
// part. The scanner accepts a strict subset of well-formed XML, for which expat would report the same names
// and values.
#pragma once

#include "base/math.h"

#include <stddef.h>
#include <stdint.h>

static constexpr size_t MAX_LEAF_ATTRIBUTES = 12;

typedef struct LeafElement {
    const char *name;
    const char *attributes[2 * MAX_LEAF_ATTRIBUTES + 1]; // alternating names and values, then nullptr
    size_t line_break_count;                             // in the whitespace before the element
} LeafElement;

// Scans whitespace and then `<name .../>` or `<name ...></name>` on one line, in ASCII and without
// references. On success, null-terminates the names and values in place and returns the end of the element.
// Otherwise returns nullptr and leaves the null-terminated `text` unchanged.
char *scan_leaf_element(char *text, LeafElement *element);

// The unparsed text after a leaf element, which is null-terminated and padded.
typedef struct LeafCursor {
    char *text;
    uint64_t line_break_count; // before `text`
} LeafCursor;

// These functions consume one element that has exactly the three required attributes, in the order and the
// spelling of the schema. For any other text they return false, with `cursor` unchanged.
bool scan_plain_vertex(LeafCursor *cursor, Vector *position);
// Accepts only indices below `vertex_count`.
bool scan_plain_triangle(LeafCursor *cursor, size_t vertex_count, uint32_t vertices[3]);
