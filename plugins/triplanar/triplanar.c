// Triplanar mapping: textures a model that has no UV coordinates, by projecting an image along the three axes
// of model space and blending the projections by the normal.
#include "bricks.h"

#include <tinct/lanes/pattern.h>

typedef struct Triplanar {
    TinctMap image, normal_image;
    float scale, sharpness, bump;

    const TinctTexture *color_texture, *normal_texture; // either may be nullptr
} Triplanar;

static const TinctParam params[] = {
    {TINCT_PARAM(Triplanar, image, COLOR_MAP), .help = "Replaces the base color; with neither image, bricks"},
    {TINCT_PARAM(Triplanar, normal_image, DATA_MAP), .help = "Tangent-space normals, with green pointing up"},
    {TINCT_PARAM(Triplanar, scale, FLOAT), .initial = "1.5", .max = 1000, .live = true,
     .help = "Repetitions of the image per bounding radius"},
    {TINCT_PARAM(Triplanar, sharpness, FLOAT), .initial = "24", .min = 1, .max = 100, .live = true,
     .help = "Exponent of the blend weights; higher gives narrower transitions"},
    {TINCT_PARAM(Triplanar, bump, FLOAT), .initial = "1", .min = -10, .max = 10, .live = true,
     .help = "Strength of the normal image"},
    {},
};

// The model-space axes of an image's u and v, for the projection along each axis. Viewed from the positive
// side, the image is upright and not mirrored.
typedef struct Projection {
    float u_axis[3], v_axis[3];
} Projection;

static const Projection PROJECTIONS[3] = {
    {{0, 0, -1}, {0, -1, 0}}, {{1, 0, 0}, {0, 0, 1}}, {{1, 0, 0}, {0, -1, 0}}};

static bool create_instance(void *state, const TinctHost *host) {
    Triplanar *triplanar = state;
    const WallTextures parameter_textures = {triplanar->image.texture, triplanar->normal_image.texture};
    const WallTextures *textures = parameter_textures.color || parameter_textures.normal
                                       ? &parameter_textures
                                       : host->get_shared_data(host, build_wall_textures);
    if (!textures)
        return false;
    triplanar->color_texture = textures->color;
    triplanar->normal_texture = textures->normal;
    return true;
}

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    const Triplanar *triplanar = state;
    plan->fragment_inputs |= TINCT_IN_MODEL_NORMAL | (triplanar->normal_texture ? TINCT_IN_GRADIENTS : 0);
    plan->pattern_outputs =
        (triplanar->color_texture ? TINCT_OUT_COLOR : 0) | (triplanar->normal_texture ? TINCT_OUT_NORMAL : 0);
}

// The weights sum to 1. The smallest weights are rounded to 0, so that most fragments sample one projection.
TINCT_INLINE vec3 compute_projection_weights(vec3 normal, float sharpness) {
    const vec3 absolute_normal = add3(abs3(normal), grey3(1e-20F));
    const vec3 relative_magnitude =
        scale3(absolute_normal, 1.0F / vmax(vmax(absolute_normal.x, absolute_normal.y), absolute_normal.z));
    const vec3 weights = max3(sub3(pow3(relative_magnitude, sharpness), grey3(0.01F)), grey3(0.0F));
    return scale3(weights, 1.0F / (weights.x + weights.y + weights.z));
}

// Adds the color of the projection along `axis`, times `weight`, to `color`, and the model-space gradient of
// its height to `slope`.
TINCT_INLINE void add_projection(const Triplanar *triplanar, TinctBatch *batch, int i, int axis,
                                 vfloat weight, vec3 *color, vec3 *slope) {
    const vfloat side_sign = vselect(load(batch->model_normal[axis], i) < 0.0F, -1.0F, 1.0F);
    const vec3 u_axis = scale3(splat3(PROJECTIONS[axis].u_axis), side_sign);
    const vec3 v_axis = splat3(PROJECTIONS[axis].v_axis);
    TinctRow *const position_rows[3] = {batch->model_position, batch->model_position_gradient[0],
                                        batch->model_position_gradient[1]};
    vec2 uv_and_gradients[3];
    for (int k = 0; k < 3; k++)
        uv_and_gradients[k] =
            scale2(make2(dot3(load3(position_rows[k], i), u_axis), dot3(load3(position_rows[k], i), v_axis)),
                   triplanar->scale);
    if (triplanar->color_texture)
        *color = mad3(xyz(texture_grad(triplanar->color_texture, uv_and_gradients[0], uv_and_gradients[1],
                                       uv_and_gradients[2])),
                      weight, *color);
    if (!triplanar->normal_texture)
        return;
    const vec3 normal = sub3(xyz(texture_grad(triplanar->normal_texture, uv_and_gradients[0],
                                              uv_and_gradients[1], uv_and_gradients[2])),
                             grey3(0.5F));
    *slope = mad3(mad3(u_axis, -normal.x, scale3(v_axis, normal.y)), weight / vmax(normal.z, 0.05F), *slope);
}

static void shade_material(const void *state, TinctBatch *batch) {
    const Triplanar triplanar = *(const Triplanar *)state;
    TINCT_FOR_LANES(i, batch) {
        const vec3 weights = compute_projection_weights(load3(batch->model_normal, i), triplanar.sharpness);
        const vfloat axis_weights[3] = {weights.x, weights.y, weights.z};
        vec3 color = grey3(0.0F);
        vec3 slope = grey3(0.0F);
        for (int axis = 0; axis < 3; axis++)
            if (any(axis_weights[axis] > 0.0F))
                add_projection(&triplanar, batch, i, axis, axis_weights[axis], &color, &slope);
        if (triplanar.color_texture)
            store3(batch->color, i, color);
        if (triplanar.normal_texture)
            apply_bump(batch, i, scale3(slope, triplanar.bump));
    }
}

TINCT_PLUGIN(.name = "triplanar", .help = "Projects an image along three axes, for models without UVs",
             .params = params, .state_size = sizeof(Triplanar), .create = create_instance, .plan = plan_draw,
             .shade_material = shade_material, .supports_virtual_textures = true);
