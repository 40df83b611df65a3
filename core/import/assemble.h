// The stages of import_build_mesh. A slot is an element of Mesh.indices, and refers to a corner of Polygons.
#pragma once

#include "import/polygons.h"

typedef struct Assembler {
    Import *import;
    const Polygons *polygons;
    Mesh *mesh;
    uint32_t *slot_corners;     // nullptr if slot i refers to corner i
    uint32_t *smoothing_groups; // per triangle; nullptr if the file has none
    bool has_polygons;          // with more than three corners
} Assembler;

static inline uint32_t assembler_get_corner(const Assembler *assembler, size_t slot) {
    return assembler->slot_corners ? assembler->slot_corners[slot] : (uint32_t)slot;
}

// Triangulates the faces, whose ranges must be sorted by primitive type and material. Sets the submeshes'
// index ranges, the diagonals and `index_count`.
[[nodiscard]] bool assembler_add_primitives(Assembler *assembler);
// Creates a vertex for each distinct combination of submesh, position and attributes, in order of first use.
// Sets the indices, the attributes and the submeshes' vertex ranges.
[[nodiscard]] bool assembler_add_vertices(const Assembler *assembler);
