// Finds opaque draw items that exactly repeat an earlier item. The earlier item has priority in every depth
// tie, so omitting the duplicates changes no pixel.
#pragma once

#include "raster/draw_item.h"

// Tests a sample of the items of `draw_list`, in constant time.
bool has_frequent_duplicates(DrawList draw_list);

// Sets one element of `is_duplicate` for each item, and `*duplicate_count`. Returns false if allocation
// fails.
[[nodiscard]] bool duplicates_find_items(DrawList draw_list, bool *is_duplicate, size_t *duplicate_count);
