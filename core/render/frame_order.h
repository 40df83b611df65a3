// A low-discrepancy permutation of an animation's frames: every prefix is spread over the whole animation,
// and does not alias with periodic motion as a uniform stride could.
#pragma once

#include <stdint.h>

typedef struct FrameOrder {
    int frame_count;
    int stride; // coprime to frame_count
} FrameOrder;

static inline int compute_greatest_common_divisor(int dividend, int divisor) {
    while (divisor != 0) {
        const int remainder = dividend % divisor;
        dividend = divisor;
        divisor = remainder;
    }
    return dividend;
}

static inline FrameOrder make_frame_order(int frame_count) {
    constexpr double inverse_golden_ratio = 0.6180339887498949;
    int stride = (int)(frame_count * inverse_golden_ratio);
    while (compute_greatest_common_divisor(stride, frame_count) != 1)
        stride++;
    return (FrameOrder){frame_count, stride};
}

// `index` is in [0, frame_count). Returns the frame at `index` of `order`; index 0 is frame 0.
static inline int frame_order_get_frame(FrameOrder order, int index) {
    return (int)((int64_t)index * order.stride % order.frame_count);
}
