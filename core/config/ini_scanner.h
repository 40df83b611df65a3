// The lexical syntax of scene files and --set assignments, as specified in docs/scene.md.
#pragma once

#include "base/file.h"

#include <stdio.h>

typedef enum IniLineType { INI_END, INI_HEADER, INI_KEY } IniLineType;

// The strings are trimmed and unquoted, and point into the scanner's buffer.
typedef struct IniLine {
    IniLineType type;
    char *kind, *name; // of a header; `name` may be nullptr
    char *key, *value;
} IniLine;

typedef struct IniScanner {
    char *buffer, *cursor;
    SourceLocation location; // of the last line scanned
} IniScanner;

// Copies `bytes`. ini_scanner_close must be called even after a failure.
[[nodiscard]] bool ini_scanner_open(IniScanner *scanner, Bytes bytes, const char *file_name,
                                    TinctError *error);
void ini_scanner_close(IniScanner *scanner);

// Scans the next header or key into `line`. After a syntax error, the next call continues with the following
// line.
[[nodiscard]] bool ini_scan_line(IniScanner *scanner, IniLine *line, TinctError *error);

// Splits `text`, which is "KIND.KEY=VALUE" or "KIND:NAME:KEY=VALUE", in place into all four strings of
// `line`. Returns false for any other `text`.
[[nodiscard]] bool ini_split_assignment(char *text, IniLine *line);

// Writes `text`, a name or a value, to `stream`, quoted if the scanner would otherwise alter it.
void ini_write_string(FILE *stream, const char *text);
