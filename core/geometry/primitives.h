// The built-in meshes, each centered on the origin:
//
// | Name   | Shape                              | `division_count` counts          | Default |
// |--------|------------------------------------|----------------------------------|---------|
// | cube   | side 2                             | quads along each edge            | 1       |
// | sphere | radius 1                           | bands from pole to pole          | 32      |
// | plane  | side 2, facing +y                  | quads along each edge            | 1       |
// | torus  | outer radius 1, in the xz plane    | quads around the cross section   | 32      |
// | knot   | trefoil, outer radius 1, facing +z | quads around the cross section   | 32      |
//
// The second grid axis has 2 * `division_count` quads for the sphere and the torus, and 12 * `division_count`
// for the knot.
#pragma once

#include "geometry/mesh.h"

// Returns the name, such as "cube", or nullptr if `shape_index` is out of range.
const char *primitive_get_name(size_t shape_index);

// `division_count` 0 selects the primitive's default; a value too low for a closed surface is raised to the
// minimum. `mesh` must be zeroed, and requires mesh_release even after a failure.
bool primitive_build(Mesh *mesh, size_t shape_index, int division_count, TinctError *error);
