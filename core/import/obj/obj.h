// Wavefront OBJ. The text is split into chunks, which are counted and then parsed in parallel.
#pragma once

#include "import/polygons.h"
#include "import/tokenizer.h"

typedef struct ObjCounts {
    size_t line_count, position_count, uv_count, normal_count, face_count, corner_count;
} ObjCounts;

// A line whose meaning depends on earlier lines. Statements are processed serially after the geometry.
typedef struct ObjStatement {
    const char *text;
    int line;
    uint32_t face_index, position_index; // of the next face and vertex
} ObjStatement;

typedef struct ObjChunk {
    const char *start, *end;
    ObjCounts counts; // of this chunk after the first pass; of all earlier chunks in the second
    bool has_colors, has_incomplete_faces;
    int incomplete_face_line; // of the first incomplete face, or 0
    ARRAY(ObjStatement) statements;
    bool has_failed;
    TinctError error;
} ObjChunk;

// Starts the comment lines in which ZBrush stores vertex colors.
static constexpr char ZBRUSH_COLOR_MARKER[] = "#MRGB";

// Fills the positions, attributes and faces of `polygons`, but not its ranges. The caller frees `*chunks` and
// each chunk's statements, even on failure.
bool obj_read_geometry(Import *import, Polygons *polygons, ObjChunk **chunks, size_t *chunk_count);

// OBJ has no end marker, so truncation is inferred from the content.
[[nodiscard]] bool obj_check_not_truncated(Import *import, const Polygons *polygons);

// Stores the colors of the ZBRUSH_COLOR_MARKER statements in `polygons`, which must have no colors.
[[nodiscard]] bool obj_read_zbrush_colors(Import *import, Polygons *polygons, const ObjChunk *chunks,
                                          size_t chunk_count);
