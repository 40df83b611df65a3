// Converts a triangle soup, which has three positions per triangle, to an indexed mesh.
#pragma once

#include "geometry/mesh.h"

constexpr size_t SOUP_BLOCK_TRIANGLE_COUNT = 1 << 13;

// Writes nine coordinates per triangle to `positions`. `triangle_count` is at most SOUP_BLOCK_TRIANGLE_COUNT.
// The reader is called concurrently.
typedef void (*SoupReader)(void *context, size_t first_triangle, size_t triangle_count, float *positions);

// Fills the empty `mesh` with one submesh, whose vertices are the distinct positions in order of first
// occurrence. The soup of `triangle_count` triangles is read in blocks through `read_triangles`, and is never
// stored in full.
[[nodiscard]] bool mesh_index_triangle_soup(Mesh *mesh, size_t triangle_count, SoupReader read_triangles,
                                            void *context, ThreadPool *pool, TinctError *error);
