// Runs the curve stages of the plugins, and projects their points.
#pragma once

#include "raster/curves/curve_pass.h"

// A ParallelTask on a RasterContext, over the batches of its CurvePass. Writes CurvePass.points and
// CurvePass.packets.
#define curve_emission_emit_batches TINCT_ISA_NAME(curve_emission_emit_batches)
void curve_emission_emit_batches(void *task_context, size_t begin_batch, size_t end_batch, int worker_index);
