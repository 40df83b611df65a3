// Passes the vertex shader's `vertex_value` rows to the face shader, as its `corner_value` rows.
#pragma once

#include "raster/tile_state.h"

// Gathers `value_count` rows. `tile->vertex_batch` must contain the shaded vertices of the meshlet, and
// `faces` must be padded to a whole vector.
static inline void gather_corner_values(TileState *tile, int value_count, const VisibleTriangles *faces) {
    TinctBatch *batch = &tile->vertex_batch;
    for (int first_row = 0; first_row < value_count; first_row += 4) {
        VertexTable vertex_values;
        for (int i = 0; i < tile->projected_meshlet.padded_vertex_count; i += LANES)
            store_table_vertices(&vertex_values, i, load4(batch->vertex_value + first_row, i));
        for (int i = 0; i < faces->count; i += LANES) {
            UNROLLED
            for (int corner = 0; corner < 3; corner++)
                store4(batch->corner_value[corner] + first_row, i,
                       gather_table_corner(&vertex_values, faces->triangles + i, corner));
        }
    }
}
