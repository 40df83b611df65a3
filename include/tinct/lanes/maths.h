// GLSL's scalar functions, applied to every lane. The polynomials are minimax fits, and the error bounds
// apply to every instruction set. Finite arguments produce a finite result, unless a comment states
// otherwise.
#ifndef TINCT_LANES_MATHS_H
#define TINCT_LANES_MATHS_H

#include "vectors.h"

#define TINCT_PI 3.14159265F
#define TINCT_TAU 6.28318531F

// ---- Rounding and steps ----

TINCT_INLINE vfloat vceil(vfloat x) {
    return -vfloor(-x);
}

// Ties round toward positive infinity.
TINCT_INLINE vfloat vround(vfloat x) {
    return vfloor(x + 0.5F);
}

TINCT_INLINE vfloat vfract(vfloat x) {
    return x - vfloor(x);
}

// -1, 0 or 1.
TINCT_INLINE vfloat vsign(vfloat x) {
    return to_float((x < 0.0F) - (x > 0.0F));
}

// `x`, negated in the lanes where the sign bit of `sign_source` is set.
TINCT_INLINE vfloat tinct_flip_sign(vfloat x, vuint sign_source) {
    return (vfloat)((vuint)x ^ (sign_source & 0x80000000U));
}

TINCT_INLINE vfloat vtrunc(vfloat x) {
    return tinct_flip_sign(vfloor(vabs(x)), (vuint)x);
}

TINCT_INLINE vfloat vsaturate(vfloat x) {
    return vclamp(x, 0.0F, 1.0F);
}

// The result has the sign of `y`, which must not be 0.
TINCT_INLINE vfloat tinct_mod(vfloat x, vfloat y) {
    return x - y * vfloor(x / y);
}

// A step function if `edge0` equals `edge1`.
TINCT_INLINE vfloat tinct_smoothstep(vfloat edge0, vfloat edge1, vfloat x) {
    const vfloat fraction = vsaturate((x - edge0) / (edge1 - edge0));
    return fraction * fraction * vmad(fraction, -2.0F, 3.0F);
}

#define vmod(x, y) tinct_mod(splat(x), splat(y))
#define vstep(edge, x) vselect(splat(x) < splat(edge), 0.0F, 1.0F)
#define vsmoothstep(edge0, edge1, x) tinct_smoothstep(splat(edge0), splat(edge1), splat(x))

// The coverage of a pixel by a line that is `width` pixels wide, with its center `distance` pixels away.
TINCT_INLINE vfloat line_coverage(vfloat distance, float width) {
    return vclamp(0.5F * width + 0.5F - vabs(distance), 0.0F, width < 1 ? width : 1.0F);
}

// ---- Powers ----

// Relative error 3e-7, and exact for integers. Returns 0 below -126, and saturates at 128.
TINCT_INLINE vfloat vexp2(vfloat x) {
    x = vclamp(x, -127.0F, 127.9999F);
    const vfloat integer_part = vfloor(x);
    const vfloat fraction = x - integer_part;
    vfloat polynomial = vmad(fraction, 0.00186713015F, 0.00901703015F);
    polynomial =
        vmad(fraction, vmad(fraction, vmad(fraction, polynomial, 0.0557999132F), 0.24016445F), 0.693151312F);
    return vmad(fraction, polynomial, 1.0F) * (vfloat)((to_int(integer_part) + 127) << 23);
}

// Relative error 2e-6, and exact for powers of two. `x` is clamped to at least 2^-126.
TINCT_INLINE vfloat vlog2(vfloat x) {
    const vint bits = (vint)vmax(x, 0x1p-126F);
    // Reduces the mantissa to sqrt(1/2)..sqrt(2), centered on 1.
    const vint exponent_bits = (bits - 0x3f3504f3) & ~0x7fffff;
    const vfloat mantissa_offset = (vfloat)(bits - exponent_bits) - 1.0F;
    vfloat polynomial =
        vmad(mantissa_offset, vmad(mantissa_offset, 0.171624604F, -0.269320205F), 0.295699504F);
    polynomial = vmad(mantissa_offset,
                      vmad(mantissa_offset, vmad(mantissa_offset, polynomial, -0.359371644F), 0.480626769F),
                      -0.721363576F);
    return vmad(mantissa_offset, vmad(mantissa_offset, polynomial, 1.44269645F),
                to_float(exponent_bits >> 23));
}

// Relative error 2e-6 between -20 and 20.
TINCT_INLINE vfloat vexp(vfloat x) {
    return vexp2(x * 1.44269504F);
}

// Relative error 2e-6.
TINCT_INLINE vfloat vlog(vfloat x) {
    return vlog2(x) * 0.693147181F;
}

// Relative error 2e-5 for results between 1e-6 and 1e6. Returns 0 if `base` <= 0.
TINCT_INLINE vfloat tinct_pow(vfloat base, vfloat exponent) {
    return vselect(base > 0.0F, vexp2(exponent * vlog2(base)), 0.0F);
}

#define vpow(base, exponent) tinct_pow(splat(base), splat(exponent))

// Absolute error 3e-7.
TINCT_INLINE vfloat vtanh(vfloat x) {
    return tinct_flip_sign(1.0F - 2.0F / (vexp2(vabs(x) * 2.88539008F) + 1.0F), (vuint)x);
}

// ---- Angles, in radians ----

TINCT_INLINE vfloat vradians(vfloat angle) {
    return angle * (TINCT_PI / 180);
}

TINCT_INLINE vfloat vdegrees(vfloat angle) {
    return angle * (180 / TINCT_PI);
}

// sin(x - half_turns * pi), for a difference within -pi/2..pi/2, negated where `parity` is odd.
TINCT_INLINE vfloat tinct_sine(vfloat x, vfloat half_turns, vint parity) {
    // Cody-Waite reduction: the high part of pi has few bits, so its product is exact.
    const vfloat reduced_angle = vmad(half_turns, -9.67653589e-4F, vmad(half_turns, -3.140625F, x));
    const vfloat angle = vclamp(reduced_angle, -1.6F, 1.6F);
    const vfloat angle_squared = angle * angle;
    const vfloat polynomial =
        vmad(angle_squared, vmad(angle_squared, 2.60522492e-6F, -1.98090753e-4F), 0.00833305106F);
    return tinct_flip_sign(vmad(angle * angle_squared, vmad(angle_squared, polynomial, -0.16666658F), angle),
                           (vuint)parity << 31);
}

// Absolute error 3e-7 between -1000 and 1000.
TINCT_INLINE vfloat vsin(vfloat x) {
    const vfloat half_turns = vround(x * (1 / TINCT_PI));
    return tinct_sine(x, half_turns, to_int(half_turns));
}

// Absolute error 3e-7 between -1000 and 1000.
TINCT_INLINE vfloat vcos(vfloat x) {
    const vfloat half_turns = vfloor(x * (1 / TINCT_PI));
    return tinct_sine(x, half_turns + 0.5F, ~to_int(half_turns));
}

// Relative error 1e-6 between -1.5 and 1.5. The result may be infinite at the poles.
TINCT_INLINE vfloat vtan(vfloat x) {
    return vsin(x) / vcos(x);
}

// Absolute error 1e-6. Returns 0 if `x` and `y` are both 0.
TINCT_INLINE vfloat tinct_atan2(vfloat y, vfloat x) {
    const vfloat ratio = vmin(vabs(x), vabs(y)) / vmax(vmax(vabs(x), vabs(y)), 0x1p-126F);
    const vfloat ratio_squared = ratio * ratio;
    vfloat polynomial =
        vmad(ratio_squared, vmad(ratio_squared, 0.00681180161F, -0.0336042462F), 0.0796237026F);
    polynomial =
        vmad(ratio_squared, vmad(ratio_squared, vmad(ratio_squared, polynomial, -0.132333438F), 0.19807816F),
             -0.333173681F);
    vfloat angle = ratio * vmad(ratio_squared, polynomial, 0.999996112F);
    angle = vselect(vabs(y) > vabs(x), TINCT_PI / 2 - angle, angle);
    return tinct_flip_sign(vselect(x < 0.0F, TINCT_PI - angle, angle), (vuint)y);
}

#define vatan2(y, x) tinct_atan2(splat(y), splat(x))
#define vatan(x) vatan2(x, 1.0F)

// Absolute error 2e-6. `x` is clamped to -1..1.
TINCT_INLINE vfloat vacos(vfloat x) {
    const vfloat magnitude = vmin(vabs(x), 1.0F);
    vfloat polynomial = vmad(magnitude, vmad(magnitude, -0.00491117246F, 0.0206200579F), -0.0459272264F);
    polynomial = vmad(magnitude, vmad(magnitude, vmad(magnitude, polynomial, 0.088171053F), -0.214542817F),
                      1.57079569F);
    const vfloat angle = polynomial * vsqrt(1.0F - magnitude);
    return vselect(x < 0.0F, TINCT_PI - angle, angle);
}

// Absolute error 2e-6. `x` is clamped to -1..1.
TINCT_INLINE vfloat vasin(vfloat x) {
    return TINCT_PI / 2 - vacos(x);
}

// ---- Color ----

// Linear light to sRGB. Absolute error 1e-6 between 0 and 1.
TINCT_INLINE vfloat vsrgb_encode(vfloat x) {
    return vselect(x <= 0.0031308F, x * 12.92F, vmad(vexp2(vlog2(x) * (1 / 2.4F)), 1.055F, -0.055F));
}

// sRGB to linear light. Absolute error 1e-6 between 0 and 1.
TINCT_INLINE vfloat vsrgb_decode(vfloat x) {
    return vselect(x <= 0.04045F, x * (1 / 12.92F),
                   vexp2(vlog2(vmad(x, 1 / 1.055F, 0.055F / 1.055F)) * 2.4F));
}

TINCT_INLINE vec3 srgb_encode3(vec3 color) {
    return make3(vsrgb_encode(color.x), vsrgb_encode(color.y), vsrgb_encode(color.z));
}

TINCT_INLINE vec3 srgb_decode3(vec3 color) {
    return make3(vsrgb_decode(color.x), vsrgb_decode(color.y), vsrgb_decode(color.z));
}

// The relative luminance of `color`, which is linear with sRGB primaries.
TINCT_INLINE vfloat luminance(vec3 color) {
    return dot3(color, make3(0.2126F, 0.7152F, 0.0722F));
}

// ---- Component-wise functions of vec3 ----

TINCT_INLINE vec3 tinct_grey3(vfloat x) {
    return make3(x, x, x);
}

TINCT_INLINE vec3 abs3(vec3 vector) {
    return make3(vabs(vector.x), vabs(vector.y), vabs(vector.z));
}

TINCT_INLINE vec3 floor3(vec3 vector) {
    return make3(vfloor(vector.x), vfloor(vector.y), vfloor(vector.z));
}

TINCT_INLINE vec3 fract3(vec3 vector) {
    return sub3(vector, floor3(vector));
}

TINCT_INLINE vec3 min3(vec3 lhs, vec3 rhs) {
    return make3(vmin(lhs.x, rhs.x), vmin(lhs.y, rhs.y), vmin(lhs.z, rhs.z));
}

TINCT_INLINE vec3 max3(vec3 lhs, vec3 rhs) {
    return make3(vmax(lhs.x, rhs.x), vmax(lhs.y, rhs.y), vmax(lhs.z, rhs.z));
}

TINCT_INLINE vec3 div3(vec3 lhs, vec3 rhs) {
    return make3(lhs.x / rhs.x, lhs.y / rhs.y, lhs.z / rhs.z);
}

TINCT_INLINE vec3 tinct_pow3(vec3 vector, vfloat exponent) {
    return make3(vpow(vector.x, exponent), vpow(vector.y, exponent), vpow(vector.z, exponent));
}

#define grey3(x) tinct_grey3(splat(x)) // broadcasts `x` to all three components
#define clamp3(vector, low, high) min3(max3(vector, grey3(low)), grey3(high))
#define pow3(vector, exponent) tinct_pow3(vector, splat(exponent))

// ---- Geometry ----

TINCT_INLINE vfloat distance3(vec3 lhs, vec3 rhs) {
    return length3(sub3(lhs, rhs));
}

// `normal`, flipped if necessary to point against `incident`.
TINCT_INLINE vec3 faceforward3(vec3 normal, vec3 incident) {
    return scale3(normal, vselect(dot3(normal, incident) < 0.0F, 1.0F, -1.0F));
}

// `incident` and `normal` have unit length, and `eta` is the ratio of the incident to the transmitted index
// of refraction. Returns the zero vector for total internal reflection.
TINCT_INLINE vec3 tinct_refract3(vec3 incident, vec3 normal, vfloat eta) {
    const vfloat cosine = dot3(normal, incident);
    const vfloat transmitted_cosine_squared = 1.0F - eta * eta * (1.0F - cosine * cosine);
    const vec3 refracted_direction = mad3(
        normal, -vmad(eta, cosine, vsqrt(vmax(transmitted_cosine_squared, 0.0F))), scale3(incident, eta));
    return select3(transmitted_cosine_squared < 0.0F, grey3(0.0F), refracted_direction);
}

#define refract3(incident, normal, eta) tinct_refract3(incident, normal, splat(eta))

// ---- vec2 and vec4 ----

TINCT_INLINE vec2 xy(vec3 vector) {
    return make2(vector.x, vector.y);
}

TINCT_INLINE vec2 add2(vec2 lhs, vec2 rhs) {
    return make2(lhs.x + rhs.x, lhs.y + rhs.y);
}

TINCT_INLINE vec2 sub2(vec2 lhs, vec2 rhs) {
    return make2(lhs.x - rhs.x, lhs.y - rhs.y);
}

TINCT_INLINE vec2 mul2(vec2 lhs, vec2 rhs) {
    return make2(lhs.x * rhs.x, lhs.y * rhs.y);
}

TINCT_INLINE vec2 tinct_scale2(vec2 vector, vfloat factor) {
    return make2(vector.x * factor, vector.y * factor);
}

TINCT_INLINE vec2 tinct_mix2(vec2 start, vec2 end, vfloat weight) {
    return make2(vmix(start.x, end.x, weight), vmix(start.y, end.y, weight));
}

#define scale2(vector, factor) tinct_scale2(vector, splat(factor))
#define mix2(start, end, weight) tinct_mix2(start, end, splat(weight))

TINCT_INLINE vec2 floor2(vec2 vector) {
    return make2(vfloor(vector.x), vfloor(vector.y));
}

TINCT_INLINE vec2 fract2(vec2 vector) {
    return sub2(vector, floor2(vector));
}

TINCT_INLINE vec2 select2(vint condition, vec2 if_true, vec2 if_false) {
    return make2(vselect(condition, if_true.x, if_false.x), vselect(condition, if_true.y, if_false.y));
}

TINCT_INLINE vfloat dot2(vec2 lhs, vec2 rhs) {
    return vmad(lhs.x, rhs.x, lhs.y * rhs.y);
}

TINCT_INLINE vfloat length2(vec2 vector) {
    return vsqrt(dot2(vector, vector));
}

// Returns the zero vector if `vector` is zero.
TINCT_INLINE vec2 normalize2(vec2 vector) {
    return scale2(vector, vinversesqrt(vmax(dot2(vector, vector), 1e-37F)));
}

TINCT_INLINE vec4 splat4(const float components[4]) {
    return make4(splat3(components), components[3]);
}

TINCT_INLINE vec4 add4(vec4 lhs, vec4 rhs) {
    return make4(add3(xyz(lhs), xyz(rhs)), lhs.w + rhs.w);
}

TINCT_INLINE vec4 sub4(vec4 lhs, vec4 rhs) {
    return make4(sub3(xyz(lhs), xyz(rhs)), lhs.w - rhs.w);
}

TINCT_INLINE vec4 mul4(vec4 lhs, vec4 rhs) {
    return make4(mul3(xyz(lhs), xyz(rhs)), lhs.w * rhs.w);
}

TINCT_INLINE vec4 tinct_mad4(vec4 vector, vfloat factor, vec4 offset) {
    return make4(mad3(xyz(vector), factor, xyz(offset)), vmad(vector.w, factor, offset.w));
}

TINCT_INLINE vec4 tinct_scale4(vec4 vector, vfloat factor) {
    return make4(scale3(xyz(vector), factor), vector.w * factor);
}

TINCT_INLINE vec4 tinct_mix4(vec4 start, vec4 end, vfloat weight) {
    return make4(mix3(xyz(start), xyz(end), weight), vmix(start.w, end.w, weight));
}

TINCT_INLINE vec4 select4(vint condition, vec4 if_true, vec4 if_false) {
    return make4(select3(condition, xyz(if_true), xyz(if_false)), vselect(condition, if_true.w, if_false.w));
}

TINCT_INLINE vfloat dot4(vec4 lhs, vec4 rhs) {
    return vmad(lhs.w, rhs.w, dot3(xyz(lhs), xyz(rhs)));
}

#define mad4(vector, factor, offset) tinct_mad4(vector, splat(factor), offset)
#define scale4(vector, factor) tinct_scale4(vector, splat(factor))
#define mix4(start, end, weight) tinct_mix4(start, end, splat(weight))

#endif
