// Vertex properties without another meaning, such as "quality", become the named attributes of the mesh.
#pragma once

#include "import/ply/ply.h"

// Sets `*role` for the scalar vertex property `name`, unless `reader` has MAX_NAMED_ATTRIBUTES already.
[[nodiscard]] bool ply_declare_named_attribute(PlyReader *reader, Token name, PlyRole *role);
// Copies the named values from the record `values` to row `vertex_index` of the allocated
// `reader->named_values`.
void ply_store_named_values(const PlyReader *reader, const double *values, size_t vertex_index);
// `mesh` must have been built from the vertices that were stored.
[[nodiscard]] bool ply_copy_named_attributes(const PlyReader *reader, Mesh *mesh);
