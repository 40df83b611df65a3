// Interpolates the inputs of the curve stages at the roots.
#pragma once

#include "raster/curves/curve_pass.h"
#include "raster/simd.h"

// Fills `batch` for `curve_count` curves of `draw`, from `first_curve`. Padding repeats the last curve, up to
// a whole number of groups.
#define root_inputs_load TINCT_ISA_NAME(root_inputs_load)
void root_inputs_load(TinctBatch *batch, const CurveDraw *draw, uint32_t first_curve, int curve_count);
