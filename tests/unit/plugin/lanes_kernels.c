// Compiled once for each instruction set.
#include "lanes_cases.h"

#include <tinct/lanes.h>

#define EVALUATE_CASE(expression, ...) \
    if (case_index-- == 0)             \
        return expression;

static vfloat evaluate_case(int case_index, vfloat x, vfloat y) {
    LANES_CASES(EVALUATE_CASE)
    NOISE_CASES(EVALUATE_CASE)
    return vzero();
}

LanesKernel TINCT_ISA_NAME(evaluate_lanes_case);

void TINCT_ISA_NAME(evaluate_lanes_case)(int case_index, const float *x_row, const float *y_row,
                                         float *result_row) {
    for (int i = 0; i < TINCT_BATCH; i += TINCT_LANES)
        store(result_row, i, evaluate_case(case_index, load(x_row, i), load(y_row, i)));
}
