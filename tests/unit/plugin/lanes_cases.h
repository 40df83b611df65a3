// Each function of lanes.h with a double-precision reference and its documented error bound.
// X(lanes expression, reference, range of x, range of y, absolute error, relative error)
#pragma once

// A positive range is sampled log-uniformly.
#define LANES_CASES(X)                                                                                       \
    X(vfloor(x) + vceil(y), floor(x) + ceil(y), -9, 9, -9, 9, 0, 0)                                          \
    X(vround(x) + vtrunc(y), floor(x + 0.5) + trunc(y), -9, 9, -9, 9, 0, 0)                                  \
    X(vfract(x), x - floor(x), -9, 9, 0, 0, 1e-7, 0)                                                         \
    X(vsign(vfloor(x)), (x >= 1) - (x < 0), -2, 2, 0, 0, 0, 0)                                               \
    X(vmod(x, -2.0F), x + 2 * floor(x / -2), -9, 9, 0, 0, 2e-7, 0)                                           \
    X(vstep(y, x), x >= y, -1, 1, -1, 1, 0, 0)                                                               \
    X(vsmoothstep(1.0F, 3.0F, x), evaluate_hermite(fmin(fmax((x - 1) / 2, 0), 1)), 0, 4, 0, 0, 2e-7, 0)      \
    X(vsmoothstep(1.0F, 1.0F, x), x > 1, 0, 2, 0, 0, 0, 0)                                                   \
    X(texture_level((&(TinctTexture){.width = 64, .height = 8}), make2(x, 0.0F), make2(0.0F, y)),            \
      log2(fmax(64 * x, 8 * y)), 1e-4, 9, 1e-4, 9, 0.005, 0)                                                 \
    X(vinversesqrt(x), 1 / sqrt(x), 1e-30, 1e30, 0, 0, 0, 1e-6)                                              \
    X(vexp2(x), exp2(x), -126, 127.9, 0, 0, 0, 3e-7)                                                         \
    X(vexp2(vfloor(x)), exp2(floor(x)), -126, 127, 0, 0, 0, 0)                                               \
    X(vexp2(x), 0, -1e30, -126.001, 0, 0, 0, 0)                                                              \
    X(vlog2(x), log2(x), 2e-38, 3e38, 0, 0, 0, 2e-6)                                                         \
    X(vlog2(x), log2(x), 0.5, 2, 0, 0, 0, 2e-6)                                                              \
    X(vlog2(vexp2(vfloor(x))), floor(x), -126, 127, 0, 0, 0, 0)                                              \
    X(vexp(x), exp(x), -20, 20, 0, 0, 0, 2e-6)                                                               \
    X(vlog(x), log(x), 1e-3, 1e3, 0, 0, 0, 2e-6)                                                             \
    X(vpow(x, y), pow(x, y), 1e-3, 1e3, -2, 2, 0, 2e-5)                                                      \
    X(vpow(x, y), pow(x, y), 0.7, 1.42, -38, 38, 0, 2e-5)                                                    \
    X(vpow(x, y), 0, -1, 0, 0, 9, 0, 0)                                                                      \
    X(vtanh(x), tanh(x), -60, 60, 0, 0, 3e-7, 0)                                                             \
    X(vdegrees(x) + vradians(y), x * 180 / M_PI + y * M_PI / 180, 1, 7, 0, 360, 0, 3e-7)                     \
    X(vsin(x), sin(x), -1000, 1000, 0, 0, 3e-7, 0)                                                           \
    X(vcos(x), cos(x), -1000, 1000, 0, 0, 3e-7, 0)                                                           \
    X(vsin(x), 0, 1e3, 3e38, 0, 0, 1.001, 0)                                                                 \
    X(vtan(x), tan(x), -1.5, 1.5, 0, 0, 0, 1e-6)                                                             \
    X(vatan2(y, x), atan2(y, x), -3, 3, -3, 3, 1e-6, 0)                                                      \
    X(vatan2(y, x), 0, 0, 0, 0, 0, 0, 0)                                                                     \
    X(vatan(x), atan(x), -50, 50, 0, 0, 1e-6, 0)                                                             \
    X(vacos(x), acos(fmin(fmax(x, -1), 1)), -1.1, 1.1, 0, 0, 2e-6, 0)                                        \
    X(vasin(x), asin(fmin(fmax(x, -1), 1)), -1.1, 1.1, 0, 0, 2e-6, 0)                                        \
    X(srgb_encode3(grey3(x)).y, convert_linear_to_srgb(x), 0, 1, 0, 0, 1e-6, 0)                              \
    X(srgb_decode3(grey3(x)).z, convert_srgb_to_linear(x), 0, 1, 0, 0, 1e-6, 0)                              \
    X(luminance(grey3(x)), x, 0, 1, 0, 0, 2e-7, 0)                                                           \
    /* Snell's law, with total internal reflection past the critical angle. */                               \
    X(refract3(make3(vsin(x), -vcos(x), 0.0F), make3(0.0F, 1.0F, 0.0F), y).y, -cos(asin(y *sin(x))), 0, 0.6, \
      0.5, 1.5, 2e-6, 0)                                                                                     \
    X(length3(refract3(make3(vsin(x), -vcos(x), 0.0F), make3(0.0F, 1.0F, 0.0F), 1.5F)), 0, 0.8, 1.5, 0, 0,   \
      0, 0)                                                                                                  \
    X(reflect3(make3(x, y, 0.0F), make3(0.0F, 1.0F, 0.0F)).y, -y, -1, 1, -1, 1, 0, 0)                        \
    X(faceforward3(make3(1.0F, 0.0F, 0.0F), make3(x, y, y)).x, x < 0 ? 1 : -1, -1, 1, -1, 1, 0, 0)           \
    X(distance3(make3(x, 0.0F, y), make3(0.0F, y, y)), hypot(x, y), -9, 9, -9, 9, 0, 2e-7)                   \
    X(length2(normalize2(make2(x, y))), 1, 1e-9, 1e9, -9, 9, 2e-6, 0)                                        \
    X(dot2(fract2(mix2(make2(x, y), make2(y, x), 1.0F)), make2(1.0F, 0.0F)), y - 1, 1, 1.9, 1.1, 1.9, 2e-7,  \
      0)                                                                                                     \
    X(dot4(scale4(make4(grey3(x), y), 2.0F), make4(grey3(1.0F), 5.0F)), 6 * x + 10 * y, 0, 1, 0, 1, 0, 3e-7) \
    X(pow3(clamp3(abs3(make3(y, y, x)), 1.0F, 2.0F), 2.0F).z, pow(fmin(fmax(fabs(x), 1), 2), 2), -3, 3, 0,   \
      0, 0, 2e-5)                                                                                            \
    /* Noise at lattice points, and bounds on its gradient.  */                                              \
    X(noise3(floor3(make3(x, y, x + y))), 0, -99, 99, -99, 99, 0, 0)                                         \
    X(value_noise3(floor3(make3(x, y, x + y))) - cell_noise3(make3(x, y, x + y)), 0, -99, 99, -99, 99, 0, 0) \
    X(value_noise2(floor2(make2(x, y))) - cell_noise2(make2(x, y)), 0, -99, 99, -99, 99, 0, 0)               \
    X(noise2(make2(x, y)) - noise2(make2(x + 0.01F, y + 0.01F)), 0, -9, 9, -9, 9, 0.06, 0)                   \
    X(noise3(make3(x, y, x - y)) - noise3(make3(x, y + 0.01F, x - y + 0.01F)), 0, -9, 9, -9, 9, 0.06, 0)     \
    X(value_noise3(make3(x, y, x - y)) - value_noise3(make3(x + 0.01F, y, x - y + 0.01F)), 0, -9, 9, -9, 9,  \
      0.04, 0)

// X(lanes expression, minimum, maximum, mean, minimum standard deviation)
#define NOISE_CASES(X)                                   \
    X(cell_noise2(make2(x, y)), 0, 1, 0.5, 0.28)         \
    X(cell_noise3(make3(0.0F, x, y)), 0, 1, 0.5, 0.28)   \
    X(value_noise2(make2(x, y)), 0, 1, 0.5, 0.2)         \
    X(value_noise3(make3(x, y, x - y)), 0, 1, 0.5, 0.17) \
    X(noise2(make2(x, y)), -1, 1, 0, 0.15)               \
    X(noise3(make3(x, y, x - y)), -1, 1, 0, 0.15)        \
    X(fractal_noise3(make3(x, y, x - y), 4), -1, 1, 0, 0.08)

// Evaluates a case on `x_row` and `y_row` into `result_row`. `case_index` indexes the concatenation of
// LANES_CASES and NOISE_CASES.
typedef void LanesKernel(int case_index, const float *x_row, const float *y_row, float *result_row);
