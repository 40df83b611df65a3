// The type dispatch of glsl.h, which is its only user. Each operand is widened to four components, the
// operation is applied to all four, and the result is narrowed to the widest operand's type. The compiler
// removes the unused components.
#ifndef TINCT_LANES_GENERIC_H
#define TINCT_LANES_GENERIC_H

#include "maths.h"

// The rank of a type is 0 for a scalar, 1 for a vfloat, and the component count for a vector. A mask has
// rank 1, and a pointer to floats rank 3.
typedef struct TinctOperand {
    vfloat components[4];
    int component_count; // 1 for a scalar, which fills all components; 0 for an absent operand
} TinctOperand;

// Pads a macro's arguments to four.
typedef const struct TinctAbsent *TinctAbsentOperand;
#define TINCT_ABSENT ((TinctAbsentOperand)0)

TINCT_INLINE TinctOperand tinct_make_operand(vfloat x, vfloat y, vfloat z, vfloat w, int component_count) {
    const TinctOperand operand = {{x, y, z, w}, component_count};
    return operand;
}

// clang-format off
TINCT_INLINE TinctOperand tinct_widen_vfloat(vfloat value) {
    return tinct_make_operand(value, value, value, value, 1);
}
TINCT_INLINE TinctOperand tinct_widen_scalar(double value) {
    return tinct_widen_vfloat((float)value - vzero());
}
TINCT_INLINE TinctOperand tinct_widen_mask(vint mask) {
    return tinct_widen_vfloat(vselect(mask != 0, 1.0F, 0.0F));
}
TINCT_INLINE TinctOperand tinct_widen_vec2(vec2 value) {
    return tinct_make_operand(value.x, value.y, vzero(), vzero(), 2);
}
TINCT_INLINE TinctOperand tinct_widen_vec3(vec3 value) {
    return tinct_make_operand(value.x, value.y, value.z, vzero(), 3);
}
TINCT_INLINE TinctOperand tinct_widen_vec4(vec4 value) {
    return tinct_make_operand(value.x, value.y, value.z, value.w, 4);
}
TINCT_INLINE TinctOperand tinct_widen_array(const float *value) { return tinct_widen_vec3(splat3(value)); }

TINCT_INLINE float tinct_narrow_scalar(vec4 value) { return value.x[0]; }
TINCT_INLINE vfloat tinct_narrow_vfloat(vec4 value) { return value.x; }
TINCT_INLINE vec2 tinct_narrow_vec2(vec4 value) { return make2(value.x, value.y); }
TINCT_INLINE vec4 tinct_narrow_vec4(vec4 value) { return value; }
// clang-format on

TINCT_INLINE TinctOperand tinct_widen_absent(TinctAbsentOperand absent_operand) {
    (void)absent_operand;
    return tinct_make_operand(vzero(), vzero(), vzero(), vzero(), 0);
}

// ---- Operations on four operands ----

// Defines tinct_glsl_`name` from `expression`, in the vfloats operand0 to operand3.
#define TINCT_COMPONENTWISE(name, expression)                                                              \
    TINCT_INLINE vfloat tinct_glsl_##name##_component(const TinctOperand *operands, int component_index) { \
        const vfloat operand0 = operands[0].components[component_index],                                   \
                     operand1 = operands[1].components[component_index];                                   \
        const vfloat operand2 = operands[2].components[component_index],                                   \
                     operand3 = operands[3].components[component_index];                                   \
        (void)operand1, (void)operand2, (void)operand3;                                                    \
        return expression;                                                                                 \
    }                                                                                                      \
    TINCT_INLINE vec4 tinct_glsl_##name(const TinctOperand *operands) {                                    \
        const vec4 vector = {                                                                              \
            tinct_glsl_##name##_component(operands, 0), tinct_glsl_##name##_component(operands, 1),        \
            tinct_glsl_##name##_component(operands, 2), tinct_glsl_##name##_component(operands, 3)};       \
        return vector;                                                                                     \
    }

// The component at `component_index` of the concatenated `operands`. A single scalar fills all components.
TINCT_INLINE vfloat tinct_select_component(const TinctOperand *operands, int component_index) {
    const int second_offset = operands[0].component_count,
              third_offset = second_offset + operands[1].component_count,
              fourth_offset = third_offset + operands[2].component_count;
    if (component_index < second_offset || operands[1].component_count == 0)
        return operands[0].components[component_index];
    if (component_index < third_offset || operands[2].component_count == 0)
        return operands[1].components[(component_index - second_offset) & 3];
    return component_index < fourth_offset ? operands[2].components[(component_index - third_offset) & 3]
                                           : operands[3].components[0];
}

TINCT_INLINE vec4 tinct_glsl_concatenate(const TinctOperand *operands) {
    const vec4 vector = {tinct_select_component(operands, 0), tinct_select_component(operands, 1),
                         tinct_select_component(operands, 2), tinct_select_component(operands, 3)};
    return vector;
}

// The dot product of the first two operands, in every component.
TINCT_INLINE vec4 tinct_glsl_dot(const TinctOperand *operands) {
    const int component_count = operands[0].component_count > operands[1].component_count
                                    ? operands[0].component_count
                                    : operands[1].component_count;
    const vfloat *lhs = operands[0].components, *rhs = operands[1].components;
    vfloat product_sum = lhs[0] * rhs[0];
    product_sum = component_count > 1 ? vmad(lhs[1], rhs[1], product_sum) : product_sum;
    product_sum = component_count > 2 ? vmad(lhs[2], rhs[2], product_sum) : product_sum;
    product_sum = component_count > 3 ? vmad(lhs[3], rhs[3], product_sum) : product_sum;
    return make4(grey3(product_sum), product_sum);
}

TINCT_INLINE vec4 tinct_glsl_length(const TinctOperand *operands) {
    const TinctOperand operand_pair[2] = {operands[0], operands[0]};
    const vfloat length = vsqrt(tinct_glsl_dot(operand_pair).x);
    return make4(grey3(length), length);
}

TINCT_INLINE vec4 tinct_glsl_normalize(const TinctOperand *operands) {
    const TinctOperand operand_pair[2] = {operands[0], operands[0]};
    return scale4(tinct_glsl_concatenate(operands),
                  vinversesqrt(vmax(tinct_glsl_dot(operand_pair).x, 1e-37F)));
}

// ---- Rules: the result's rank from those of the operands, or -1 if they are invalid ----

#define TINCT_MAX2(rank0, rank1) ((rank0) > (rank1) ? (rank0) : (rank1))
#define TINCT_MAX4(rank0, rank1, rank2, rank3) TINCT_MAX2(TINCT_MAX2(rank0, rank1), TINCT_MAX2(rank2, rank3))
#define TINCT_IS_RANK_COMPATIBLE(rank, max_rank) ((rank) < 2 || (rank) == (max_rank))
#define TINCT_ARE_RANKS_COMPATIBLE(rank0, rank1, rank2, rank3, max_rank)                       \
    (TINCT_IS_RANK_COMPATIBLE(rank0, max_rank) && TINCT_IS_RANK_COMPATIBLE(rank1, max_rank) && \
     TINCT_IS_RANK_COMPATIBLE(rank2, max_rank) && TINCT_IS_RANK_COMPATIBLE(rank3, max_rank))
#define TINCT_RULE_WIDEST(rank0, rank1, rank2, rank3)                                               \
    (TINCT_ARE_RANKS_COMPATIBLE(rank0, rank1, rank2, rank3, TINCT_MAX4(rank0, rank1, rank2, rank3)) \
         ? TINCT_MAX4(rank0, rank1, rank2, rank3)                                                   \
         : -1)
#define TINCT_RULE_VFLOAT(rank0, rank1, rank2, rank3) \
    (TINCT_RULE_WIDEST(rank0, rank1, rank2, rank3) < 0 ? -1 : 1)
// An absent operand has rank -1.
#define TINCT_COUNT_COMPONENTS(rank) ((rank) < 0 ? 0 : TINCT_MAX2(rank, 1))
#define TINCT_RULE_CONSTRUCT(component_count, rank0, rank1, rank2, rank3)                    \
    (((rank1) < 0 ? (rank0) < 2 || ((component_count) > 1 && (rank0) >= (component_count))   \
                  : TINCT_COUNT_COMPONENTS(rank0) + TINCT_COUNT_COMPONENTS(rank1) +          \
                            TINCT_COUNT_COMPONENTS(rank2) + TINCT_COUNT_COMPONENTS(rank3) == \
                        (component_count))                                                   \
         ? (component_count)                                                                 \
         : -1)
#define TINCT_RULE_VEC1(rank0, rank1, rank2, rank3) TINCT_RULE_CONSTRUCT(1, rank0, rank1, rank2, rank3)
#define TINCT_RULE_VEC2(rank0, rank1, rank2, rank3) TINCT_RULE_CONSTRUCT(2, rank0, rank1, rank2, rank3)
#define TINCT_RULE_VEC3(rank0, rank1, rank2, rank3) TINCT_RULE_CONSTRUCT(3, rank0, rank1, rank2, rank3)
#define TINCT_RULE_VEC4(rank0, rank1, rank2, rank3) TINCT_RULE_CONSTRUCT(4, rank0, rank1, rank2, rank3)

#define TINCT_SIZE_MISMATCH_MESSAGE "the vector sizes of the arguments do not match"

#ifdef __cplusplus

template <class Type> inline constexpr int tinct_rank = 0;
template <> inline constexpr int tinct_rank<TinctAbsentOperand> = -1;
template <> inline constexpr int tinct_rank<vfloat> = 1;
template <> inline constexpr int tinct_rank<vint> = 1;
template <> inline constexpr int tinct_rank<vec2> = 2;
template <> inline constexpr int tinct_rank<vec3> = 3;
template <> inline constexpr int tinct_rank<float *> = 3;
template <> inline constexpr int tinct_rank<const float *> = 3;
template <> inline constexpr int tinct_rank<vec4> = 4;

// clang-format off
TINCT_INLINE TinctOperand tinct_widen_operand(TinctAbsentOperand value) { return tinct_widen_absent(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(double value) { return tinct_widen_scalar(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(vfloat value) { return tinct_widen_vfloat(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(vint value) { return tinct_widen_mask(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(vec2 value) { return tinct_widen_vec2(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(vec3 value) { return tinct_widen_vec3(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(vec4 value) { return tinct_widen_vec4(value); }
TINCT_INLINE TinctOperand tinct_widen_operand(const float *value) { return tinct_widen_array(value); }

template <int Rank> TINCT_INLINE auto tinct_narrow_result(vec4 value) {
    if constexpr (Rank == 0) return tinct_narrow_scalar(value);
    else if constexpr (Rank == 2) return tinct_narrow_vec2(value);
    else if constexpr (Rank == 3) return xyz(value);
    else if constexpr (Rank == 4) return value;
    else return value.x;
}
// clang-format on

// Defines the function template tinct_apply_RULE<function>(operands...).
#define TINCT_DEFINE_RULE(rule)                                                                            \
    template <vec4 (*Function)(const TinctOperand *), class Type0, class Type1 = TinctAbsentOperand,       \
              class Type2 = TinctAbsentOperand, class Type3 = TinctAbsentOperand>                          \
    TINCT_INLINE auto tinct_apply_##rule(Type0 operand0, Type1 operand1 = {}, Type2 operand2 = {},         \
                                         Type3 operand3 = {}) {                                            \
        constexpr int rank =                                                                               \
            TINCT_RULE_##rule(tinct_rank<Type0>, tinct_rank<Type1>, tinct_rank<Type2>, tinct_rank<Type3>); \
        static_assert(rank >= 0, TINCT_SIZE_MISMATCH_MESSAGE);                                             \
        const TinctOperand operands[4] = {tinct_widen_operand(operand0), tinct_widen_operand(operand1),    \
                                          tinct_widen_operand(operand2), tinct_widen_operand(operand3)};   \
        return tinct_narrow_result<rank>(Function(operands));                                              \
    }
// clang-format off
TINCT_DEFINE_RULE(WIDEST) TINCT_DEFINE_RULE(VFLOAT) TINCT_DEFINE_RULE(VEC1)
TINCT_DEFINE_RULE(VEC2) TINCT_DEFINE_RULE(VEC3) TINCT_DEFINE_RULE(VEC4)
// clang-format on

#define TINCT_APPLY(name, rule, ...) (tinct_apply_##rule<tinct_glsl_##name>(__VA_ARGS__))

#else

#define TINCT_GET_RANK(operand) \
    _Generic(operand,           \
        TinctAbsentOperand: -1, \
        vfloat: 1,              \
        vint: 1,                \
        vec2: 2,                \
        vec3: 3,                \
        float *: 3,             \
        const float *: 3,       \
        vec4: 4,                \
        default: 0)
#define TINCT_WIDEN_OPERAND(operand)            \
    _Generic(operand,                           \
        TinctAbsentOperand: tinct_widen_absent, \
        vfloat: tinct_widen_vfloat,             \
        vint: tinct_widen_mask,                 \
        vec2: tinct_widen_vec2,                 \
        vec3: tinct_widen_vec3,                 \
        float *: tinct_widen_array,             \
        const float *: tinct_widen_array,       \
        vec4: tinct_widen_vec4,                 \
        default: tinct_widen_scalar)(operand)
#define TINCT_NARROW_RESULT(rank)         \
    _Generic((char (*)[(rank) + 2])0,     \
        char (*)[2]: tinct_narrow_scalar, \
        char (*)[4]: tinct_narrow_vec2,   \
        char (*)[5]: xyz,                 \
        char (*)[6]: tinct_narrow_vec4,   \
        default: tinct_narrow_vfloat)

// Each argument is expanded and evaluated once. `unique_id` is appended to the variable names, so that nested
// calls do not shadow them.
#define TINCT_APPLY_NAMED(unique_id, function, rule, operand0, operand1, operand2, operand3, ...)            \
    __extension__({                                                                                          \
        __auto_type tinct_operand0_##unique_id = (operand0);                                                 \
        __auto_type tinct_operand1_##unique_id = (operand1);                                                 \
        __auto_type tinct_operand2_##unique_id = (operand2);                                                 \
        __auto_type tinct_operand3_##unique_id = (operand3);                                                 \
        enum {                                                                                               \
            tinct_rank0_##unique_id = TINCT_GET_RANK(tinct_operand0_##unique_id),                            \
            tinct_rank1_##unique_id = TINCT_GET_RANK(tinct_operand1_##unique_id),                            \
            tinct_rank2_##unique_id = TINCT_GET_RANK(tinct_operand2_##unique_id),                            \
            tinct_rank3_##unique_id = TINCT_GET_RANK(tinct_operand3_##unique_id),                            \
            tinct_rank##unique_id = rule(tinct_rank0_##unique_id, tinct_rank1_##unique_id,                   \
                                         tinct_rank2_##unique_id, tinct_rank3_##unique_id)                   \
        };                                                                                                   \
        _Static_assert(tinct_rank##unique_id >= 0, TINCT_SIZE_MISMATCH_MESSAGE);                             \
        const TinctOperand tinct_operands##unique_id[4] = {TINCT_WIDEN_OPERAND(tinct_operand0_##unique_id),  \
                                                           TINCT_WIDEN_OPERAND(tinct_operand1_##unique_id),  \
                                                           TINCT_WIDEN_OPERAND(tinct_operand2_##unique_id),  \
                                                           TINCT_WIDEN_OPERAND(tinct_operand3_##unique_id)}; \
        TINCT_NARROW_RESULT(tinct_rank##unique_id)(function(tinct_operands##unique_id));                     \
    })
#define TINCT_APPLY_COUNTED(unique_id, ...) TINCT_APPLY_NAMED(unique_id, __VA_ARGS__)
#define TINCT_APPLY(name, rule, ...)                                                                  \
    TINCT_APPLY_COUNTED(__COUNTER__, tinct_glsl_##name, TINCT_RULE_##rule, __VA_ARGS__, TINCT_ABSENT, \
                        TINCT_ABSENT, TINCT_ABSENT, 0)

#endif
#endif
