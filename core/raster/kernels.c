#include "raster/kernels.h"

#include "raster/binning.h"
#include "raster/curves/curve_emission.h"
#include "raster/float_tiles.h"
#include "raster/tile.h"

const RasterKernels TINCT_ISA_NAME(raster_kernels) = {
    .create_tile = tile_create,
    .destroy_tile = tile_destroy,
    .begin_pass = tile_begin_pass,
    .match_capacity = tile_match_capacity,
    .bin_items = binning_add_items,
    .bin_large_draws = binning_add_large_draws,
    .emit_curves = curve_emission_emit_batches,
    .draw_tiles = tile_draw_range,
    .draw_float_tiles = float_tiles_draw_range,
};
