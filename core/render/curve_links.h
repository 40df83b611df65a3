// Samples the curve roots of the draw items whose plans have curves.
#pragma once

#include "raster/draw_item.h"

// Sets `curve_roots` in the uniforms of each element of `items` that has curves. Items with the same submesh
// and density share their roots, which are allocated from `arena`. Beyond MAX_CURVE_ROOTS, all densities are
// reduced equally.
[[nodiscard]] bool curve_links_assign_roots(const DrawItem *items, size_t item_count, Arena *arena,
                                            TinctError *error);
