// GLSL's functions and constructors under their own names. Each is generic in the vector size, and any
// argument may be a scalar of any type, a vfloat, a mask (as 0 or 1) or an array of three floats. In C the
// functions are macros, so include this header last; in C++ they are overloads, and vectors also have
// arithmetic operators.
#ifndef TINCT_LANES_GLSL_H
#define TINCT_LANES_GLSL_H

#include "../lanes.h"
#include "generic.h"
#include "voronoi.h"

// The C library's declarations must precede the macros with the same names.
#include <math.h>
#include <stdlib.h>

TINCT_COMPONENTWISE(abs, vabs(operand0))
TINCT_COMPONENTWISE(ceil, vceil(operand0))
TINCT_COMPONENTWISE(floor, vfloor(operand0))
TINCT_COMPONENTWISE(round, vround(operand0))
TINCT_COMPONENTWISE(trunc, vtrunc(operand0))
TINCT_COMPONENTWISE(sqrt, vsqrt(operand0))
TINCT_COMPONENTWISE(exp, vexp(operand0))
TINCT_COMPONENTWISE(exp2, vexp2(operand0))
TINCT_COMPONENTWISE(log, vlog(operand0))
TINCT_COMPONENTWISE(log2, vlog2(operand0))
TINCT_COMPONENTWISE(sin, vsin(operand0))
TINCT_COMPONENTWISE(cos, vcos(operand0))
TINCT_COMPONENTWISE(tan, vtan(operand0))
TINCT_COMPONENTWISE(asin, vasin(operand0))
TINCT_COMPONENTWISE(acos, vacos(operand0))
TINCT_COMPONENTWISE(tanh, vtanh(operand0))
TINCT_COMPONENTWISE(sign, vsign(operand0))
TINCT_COMPONENTWISE(fract, vfract(operand0))
TINCT_COMPONENTWISE(inversesqrt, vinversesqrt(operand0))
TINCT_COMPONENTWISE(radians, vradians(operand0))
TINCT_COMPONENTWISE(degrees, vdegrees(operand0))
TINCT_COMPONENTWISE(saturate, vsaturate(operand0))
TINCT_COMPONENTWISE(add, operands[3].component_count   ? operand0 + operand1 + operand2 + operand3
                         : operands[2].component_count ? operand0 + operand1 + operand2
                                                       : operand0 + operand1)
TINCT_COMPONENTWISE(mul, operands[3].component_count   ? operand0 * operand1 * operand2 *operand3
                         : operands[2].component_count ? operand0 * operand1 * operand2
                                                       : operand0 *operand1)
TINCT_COMPONENTWISE(sub, operand0 - operand1)
TINCT_COMPONENTWISE(div, operand0 / operand1)
TINCT_COMPONENTWISE(min, vmin(operand0, operand1))
TINCT_COMPONENTWISE(max, vmax(operand0, operand1))
TINCT_COMPONENTWISE(mod, vmod(operand0, operand1))
TINCT_COMPONENTWISE(pow, vpow(operand0, operand1))
TINCT_COMPONENTWISE(step, vstep(operand0, operand1))
TINCT_COMPONENTWISE(atan, vatan2(operand0, operands[1].component_count ? operand1 : splat(1.0F)))
TINCT_COMPONENTWISE(mix, vmix(operand0, operand1, operand2))
TINCT_COMPONENTWISE(clamp, vclamp(operand0, operand1, operand2))
TINCT_COMPONENTWISE(smoothstep, vsmoothstep(operand0, operand1, operand2))

// Rotates `vector` counterclockwise by `angle` radians.
TINCT_INLINE vec2 tinct_rotate_vec2(vec2 vector, vfloat angle) {
    const vfloat sine = vsin(angle), cosine = vcos(angle);
    return make2(vector.x * cosine - vector.y * sine, vector.x * sine + vector.y * cosine);
}

#ifdef __cplusplus

template <bool IsEnabled> struct TinctEnable {};
template <> struct TinctEnable<true> {
    using Type = int;
};

// The overload applies if an argument has at least `min_rank`, so that scalar calls resolve to the C library.
#define TINCT_OVERLOAD(function, name, rule, min_rank)                                                    \
    template <class... Types, typename TinctEnable<((tinct_rank<Types> >= (min_rank)) || ...)>::Type = 0> \
    TINCT_INLINE auto function(Types... arguments) {                                                      \
        return TINCT_APPLY(name, rule, arguments...);                                                     \
    }
#define TINCT_FUNCTION(name, min_rank) TINCT_OVERLOAD(name, name, WIDEST, min_rank)
#define TINCT_OPERATOR(symbol, name)                                                        \
    template <class Lhs, class Rhs,                                                         \
              typename TinctEnable<(tinct_rank<Lhs> > 1 || tinct_rank<Rhs> > 1)>::Type = 0> \
    TINCT_INLINE auto operator symbol(Lhs lhs, Rhs rhs) {                                   \
        return TINCT_APPLY(name, WIDEST, lhs, rhs);                                         \
    }                                                                                       \
    template <class Lhs, class Rhs, typename TinctEnable<(tinct_rank<Lhs> > 1)>::Type = 0>  \
    TINCT_INLINE Lhs &operator symbol## = (Lhs & lhs, Rhs rhs) {                            \
        return lhs = lhs symbol rhs;                                                        \
    }

// clang-format off
TINCT_FUNCTION(abs, 1) TINCT_FUNCTION(ceil, 1) TINCT_FUNCTION(floor, 1) TINCT_FUNCTION(round, 1)
TINCT_FUNCTION(trunc, 1) TINCT_FUNCTION(sqrt, 1) TINCT_FUNCTION(exp, 1) TINCT_FUNCTION(exp2, 1)
TINCT_FUNCTION(log, 1) TINCT_FUNCTION(log2, 1) TINCT_FUNCTION(sin, 1) TINCT_FUNCTION(cos, 1)
TINCT_FUNCTION(tan, 1) TINCT_FUNCTION(asin, 1) TINCT_FUNCTION(acos, 1) TINCT_FUNCTION(tanh, 1)
TINCT_FUNCTION(sign, 0) TINCT_FUNCTION(fract, 0) TINCT_FUNCTION(inversesqrt, 0) TINCT_FUNCTION(radians, 0)
TINCT_FUNCTION(degrees, 0) TINCT_FUNCTION(saturate, 0) TINCT_FUNCTION(add, 0) TINCT_FUNCTION(mul, 0)
TINCT_FUNCTION(sub, 0) TINCT_FUNCTION(div, 1) TINCT_FUNCTION(min, 0) TINCT_FUNCTION(max, 0)
TINCT_FUNCTION(mod, 0) TINCT_FUNCTION(pow, 1) TINCT_FUNCTION(step, 0) TINCT_FUNCTION(atan, 1)
TINCT_FUNCTION(mix, 0) TINCT_FUNCTION(clamp, 0) TINCT_FUNCTION(smoothstep, 0) TINCT_FUNCTION(normalize, 1)
TINCT_OVERLOAD(dot, dot, VFLOAT, 1) TINCT_OVERLOAD(length, length, VFLOAT, 1)
TINCT_OPERATOR(+, add) TINCT_OPERATOR(-, sub) TINCT_OPERATOR(*, mul) TINCT_OPERATOR(/, div)

template <class Vector, typename TinctEnable<(tinct_rank<Vector> > 1)>::Type = 0>
TINCT_INLINE Vector operator-(Vector vector) { return vector * -1; }
template <class Lhs, class Rhs>
TINCT_INLINE vfloat distance(Lhs lhs, Rhs rhs) { return length(sub(lhs, rhs)); }
// clang-format on

#else

#define abs(x) TINCT_APPLY(abs, WIDEST, x)
#define ceil(x) TINCT_APPLY(ceil, WIDEST, x)
#define floor(x) TINCT_APPLY(floor, WIDEST, x)
#define round(x) TINCT_APPLY(round, WIDEST, x)
#define trunc(x) TINCT_APPLY(trunc, WIDEST, x)
#define sqrt(x) TINCT_APPLY(sqrt, WIDEST, x)
#define exp(x) TINCT_APPLY(exp, WIDEST, x)
#define exp2(x) TINCT_APPLY(exp2, WIDEST, x)
#define log(x) TINCT_APPLY(log, WIDEST, x)
#define log2(x) TINCT_APPLY(log2, WIDEST, x)
#define sin(x) TINCT_APPLY(sin, WIDEST, x)
#define cos(x) TINCT_APPLY(cos, WIDEST, x)
#define tan(x) TINCT_APPLY(tan, WIDEST, x)
#define asin(x) TINCT_APPLY(asin, WIDEST, x)
#define acos(x) TINCT_APPLY(acos, WIDEST, x)
#define tanh(x) TINCT_APPLY(tanh, WIDEST, x)
#define sign(x) TINCT_APPLY(sign, WIDEST, x)
#define fract(x) TINCT_APPLY(fract, WIDEST, x)
#define inversesqrt(x) TINCT_APPLY(inversesqrt, WIDEST, x)
#define radians(x) TINCT_APPLY(radians, WIDEST, x)
#define degrees(x) TINCT_APPLY(degrees, WIDEST, x)
#define saturate(x) TINCT_APPLY(saturate, WIDEST, x)
#define add(...) TINCT_APPLY(add, WIDEST, __VA_ARGS__)
#define mul(...) TINCT_APPLY(mul, WIDEST, __VA_ARGS__)
#define sub(lhs, rhs) TINCT_APPLY(sub, WIDEST, lhs, rhs)
#define div(lhs, rhs) TINCT_APPLY(div, WIDEST, lhs, rhs)
#define min(lhs, rhs) TINCT_APPLY(min, WIDEST, lhs, rhs)
#define max(lhs, rhs) TINCT_APPLY(max, WIDEST, lhs, rhs)
#define mod(x, y) TINCT_APPLY(mod, WIDEST, x, y)
#define pow(x, y) TINCT_APPLY(pow, WIDEST, x, y)
#define step(edge, x) TINCT_APPLY(step, WIDEST, edge, x)
#define atan(...) TINCT_APPLY(atan, WIDEST, __VA_ARGS__)
#define mix(start, end, weight) TINCT_APPLY(mix, WIDEST, start, end, weight)
#define clamp(x, low, high) TINCT_APPLY(clamp, WIDEST, x, low, high)
#define smoothstep(edge0, edge1, x) TINCT_APPLY(smoothstep, WIDEST, edge0, edge1, x)
#define normalize(vector) TINCT_APPLY(normalize, WIDEST, vector)
#define dot(lhs, rhs) TINCT_APPLY(dot, VFLOAT, lhs, rhs)
#define length(vector) TINCT_APPLY(length, VFLOAT, vector)
#define distance(lhs, rhs) length(sub(lhs, rhs))

#endif

#define vfloat(x) TINCT_APPLY(concatenate, VEC1, x)
#define vec2(...) TINCT_APPLY(concatenate, VEC2, __VA_ARGS__)
#define vec3(...) TINCT_APPLY(concatenate, VEC3, __VA_ARGS__)
#define vec4(...) TINCT_APPLY(concatenate, VEC4, __VA_ARGS__)

// swizzle3(vector, z, y, x) is GLSL's vector.zyx. `vector` is evaluated once for each component.
#define swizzle2(vector, component0, component1) tinct_vec2((vector).component0, (vector).component1)
#define swizzle3(vector, component0, component1, component2) \
    tinct_vec3((vector).component0, (vector).component1, (vector).component2)

#define cross(lhs, rhs) cross3(lhs, rhs)
#define reflect(incident, normal) reflect3(incident, normal)
#define refract(incident, normal, eta) refract3(incident, normal, eta)
#define rotate2(vector, angle) tinct_rotate_vec2(vector, vfloat(angle))

// The macros of lanes.h convert their scalar arguments with splat, so they too accept any type.
#undef splat
#define splat(value) vfloat(value)
#define store(row, i, value) store(row, i, vfloat(value))

// Makes 0.3 a float, as in GLSL, so that `x * 0.3` is valid for a vfloat. Clang has no equivalent.
#ifndef __clang__
#pragma GCC optimize("single-precision-constant")
#endif

#endif
