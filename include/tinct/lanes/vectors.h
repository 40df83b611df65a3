// vec2, vec3 and vec4 for points, directions and colors. Each component is a vfloat.
#ifndef TINCT_LANES_VECTORS_H
#define TINCT_LANES_VECTORS_H

#include "primitives.h"

TINCT_INLINE vec2 tinct_vec2(vfloat x, vfloat y) {
    const vec2 vector = {x, y};
    return vector;
}

TINCT_INLINE vec3 tinct_vec3(vfloat x, vfloat y, vfloat z) {
    const vec3 vector = {x, y, z};
    return vector;
}

TINCT_INLINE vec4 tinct_vec4(vec3 xyz_components, vfloat w) {
    const vec4 vector = {xyz_components.x, xyz_components.y, xyz_components.z, w};
    return vector;
}

#define make2(x, y) tinct_vec2(splat(x), splat(y))
#define make3(x, y, z) tinct_vec3(splat(x), splat(y), splat(z))
#define make4(xyz, w) tinct_vec4(xyz, splat(w))

TINCT_INLINE vec3 splat3(const float components[3]) {
    return make3(components[0], components[1], components[2]);
}

TINCT_INLINE vec3 xyz(vec4 vector) {
    return make3(vector.x, vector.y, vector.z);
}

TINCT_INLINE vec2 load2(TinctRow *rows, int i) {
    return make2(load(rows[0], i), load(rows[1], i));
}

TINCT_INLINE vec3 load3(TinctRow *rows, int i) {
    return make3(load(rows[0], i), load(rows[1], i), load(rows[2], i));
}

TINCT_INLINE vec4 load4(TinctRow *rows, int i) {
    return make4(load3(rows, i), load(rows[3], i));
}

TINCT_INLINE void store2(TinctRow *rows, int i, vec2 vector) {
    store(rows[0], i, vector.x);
    store(rows[1], i, vector.y);
}

TINCT_INLINE void store3(TinctRow *rows, int i, vec3 vector) {
    store2(rows, i, make2(vector.x, vector.y));
    store(rows[2], i, vector.z);
}

TINCT_INLINE void store4(TinctRow *rows, int i, vec4 vector) {
    store3(rows, i, xyz(vector));
    store(rows[3], i, vector.w);
}

TINCT_INLINE vec3 add3(vec3 lhs, vec3 rhs) {
    return make3(lhs.x + rhs.x, lhs.y + rhs.y, lhs.z + rhs.z);
}

TINCT_INLINE vec3 sub3(vec3 lhs, vec3 rhs) {
    return make3(lhs.x - rhs.x, lhs.y - rhs.y, lhs.z - rhs.z);
}

TINCT_INLINE vec3 mul3(vec3 lhs, vec3 rhs) {
    return make3(lhs.x * rhs.x, lhs.y * rhs.y, lhs.z * rhs.z);
}

TINCT_INLINE vec3 tinct_scale3(vec3 vector, vfloat factor) {
    return make3(vector.x * factor, vector.y * factor, vector.z * factor);
}

TINCT_INLINE vec3 tinct_mad3(vec3 vector, vfloat factor, vec3 offset) {
    return make3(vmad(vector.x, factor, offset.x), vmad(vector.y, factor, offset.y),
                 vmad(vector.z, factor, offset.z));
}

TINCT_INLINE vfloat tinct_mix(vfloat start, vfloat end, vfloat weight) {
    return vmad(end - start, weight, start);
}

TINCT_INLINE vec3 tinct_mix3(vec3 start, vec3 end, vfloat weight) {
    return tinct_mad3(sub3(end, start), weight, start);
}

#define scale3(vector, factor) tinct_scale3(vector, splat(factor))
#define mad3(vector, factor, offset) tinct_mad3(vector, splat(factor), offset)
#define vmix(start, end, weight) tinct_mix(splat(start), splat(end), splat(weight))
#define mix3(start, end, weight) tinct_mix3(start, end, splat(weight))

TINCT_INLINE vec3 select3(vint condition, vec3 if_true, vec3 if_false) {
    return make3(vselect(condition, if_true.x, if_false.x), vselect(condition, if_true.y, if_false.y),
                 vselect(condition, if_true.z, if_false.z));
}

TINCT_INLINE vfloat dot3(vec3 lhs, vec3 rhs) {
    return vmad(lhs.x, rhs.x, vmad(lhs.y, rhs.y, lhs.z * rhs.z));
}

TINCT_INLINE vec3 cross3(vec3 lhs, vec3 rhs) {
    return make3(lhs.y * rhs.z - lhs.z * rhs.y, lhs.z * rhs.x - lhs.x * rhs.z, lhs.x * rhs.y - lhs.y * rhs.x);
}

TINCT_INLINE vfloat length3(vec3 vector) {
    return vsqrt(dot3(vector, vector));
}

// Returns the zero vector if `vector` is zero.
TINCT_INLINE vec3 normalize3(vec3 vector) {
    return scale3(vector, vinversesqrt(vmax(dot3(vector, vector), 1e-37F)));
}

TINCT_INLINE vec3 reflect3(vec3 incident, vec3 normal) {
    return mad3(normal, -2.0F * dot3(incident, normal), incident);
}

TINCT_INLINE vec3 rotate3(const float rows[3][3], vec3 vector) {
    return make3(dot3(splat3(rows[0]), vector), dot3(splat3(rows[1]), vector), dot3(splat3(rows[2]), vector));
}

TINCT_INLINE vec3 transform_direction(const float rows[3][4], vec3 direction) {
    return make3(dot3(splat3(rows[0]), direction), dot3(splat3(rows[1]), direction),
                 dot3(splat3(rows[2]), direction));
}

TINCT_INLINE vec3 transform_point(const float rows[3][4], vec3 point) {
    return add3(transform_direction(rows, point), make3(rows[0][3], rows[1][3], rows[2][3]));
}

#endif
