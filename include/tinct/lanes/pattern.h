// World positions, antialiasing and bump mapping for procedural shaders. A footprint is the distance that a
// coordinate changes by from one pixel to the next. lanes.h does not include this header.
#ifndef TINCT_LANES_PATTERN_H
#define TINCT_LANES_PATTERN_H

#include "noise.h"

// ---- Spaces ----

// For the shade stages of a plan with TINCT_IN_POSITION.
TINCT_INLINE vec3 load_world_position(TinctBatch *batch, int i) {
    return add3(rotate3(batch->view->world_from_view, load3(batch->position, i)),
                splat3(batch->view->camera_position));
}

// The footprint of model_position: the longer of its two gradients.
TINCT_INLINE vfloat load_model_footprint(TinctBatch *batch, int i) {
    const vec3 dx = load3(batch->model_position_gradient[0], i);
    const vec3 dy = load3(batch->model_position_gradient[1], i);
    return vsqrt(vmax(dot3(dx, dx), dot3(dy, dy)));
}

// The footprint of each component of a vector with the gradient rows `gradient`, as GLSL's fwidth.
TINCT_INLINE vec3 load_fwidth3(TinctRow gradient[2][3], int i) {
    return add3(abs3(load3(gradient[0], i)), abs3(load3(gradient[1], i)));
}

// ---- Band-limited functions ----

// The gain for a signal with a period of 1, which falls from 1 to 0 as `footprint` grows from 0.25 to 0.5.
TINCT_INLINE vfloat compute_nyquist_gain(vfloat footprint) {
    return vsmoothstep(0.5F, 0.25F, footprint);
}

// A step from 0 to 1 at x = 0, averaged over `footprint`.
TINCT_INLINE vfloat compute_filtered_step(vfloat x, vfloat footprint) {
    return vsaturate(x / vmax(footprint, 1e-20F) + 0.5F);
}

// 1 where floor(x) is even and -1 where it is odd, averaged over `footprint` and faded to 0 at the Nyquist
// limit. The integral of a square wave is a triangle wave.
TINCT_INLINE vfloat compute_filtered_square_wave(vfloat x, vfloat footprint) {
    const vfloat filter_width = vclamp(footprint, 1e-4F, 1.0F);
    const vfloat phase = vfract(x * 0.5F);
    const vfloat integral_difference =
        vabs(vfract(phase - 0.25F * filter_width) - 0.5F) - vabs(vfract(phase + 0.25F * filter_width) - 0.5F);
    return 2.0F * integral_difference / filter_width * compute_nyquist_gain(0.5F * filter_width);
}

// A checkerboard of unit squares: 0 where floor(x) + floor(y) is even, and 1 elsewhere.
TINCT_INLINE vfloat compute_filtered_checker(vec2 position, vec2 footprint) {
    return 0.5F - 0.5F * compute_filtered_square_wave(position.x, footprint.x) *
                      compute_filtered_square_wave(position.y, footprint.y);
}

// noise3, faded to its mean of 0 where `footprint` is too large to resolve it.
TINCT_INLINE vfloat compute_filtered_noise3(vec3 position, vfloat footprint) {
    const vfloat gain = compute_nyquist_gain(footprint * 0.7F); // the dominant frequency of the noise
    return any(gain > 0.0F) ? noise3(position) * gain : vzero();
}

// fractal_noise3 of compute_filtered_noise3, with each octave's amplitude `gain` times that of the previous
// octave.
static inline vfloat compute_filtered_fractal_noise3(vec3 position, vfloat footprint, int octave_count,
                                                     float gain) {
    vfloat noise_sum = vzero();
    float amplitude = 0.5F;
    for (int octave = 0; octave < octave_count; octave++) {
        noise_sum = vmad(compute_filtered_noise3(position, footprint), amplitude, noise_sum);
        position = mad3(position, 2.0F, make3(17.3F, 5.7F, 11.1F));
        footprint *= 2.0F;
        amplitude *= gain;
    }
    return noise_sum;
}

// ---- Bump mapping ----

// Tilts batch->normal for a height field whose gradient in model space is `slope`, by the surface gradient of
// Mikkelsen, "Bump Mapping Unparametrized Surfaces on the GPU". The plan must have TINCT_OUT_NORMAL,
// TINCT_IN_MODEL_POSITION and TINCT_IN_GRADIENTS.
TINCT_INLINE void apply_bump(TinctBatch *batch, int i, vec3 slope) {
    const vec3 normal = normalize3(load3(batch->normal, i));
    vec3 tangents[2];
    vfloat slopes[2];
    for (int axis = 0; axis < 2; axis++) {
        tangents[axis] = normalize3(load3(batch->position_gradient[axis], i));
        slopes[axis] = dot3(slope, normalize3(load3(batch->model_position_gradient[axis], i)));
    }
    // With the geometric normal, the basis is invertible even at silhouettes.
    const vec3 face_normal = cross3(tangents[0], tangents[1]);
    const vec3 unnormalized_gradient = mad3(cross3(tangents[1], face_normal), slopes[0],
                                            scale3(cross3(face_normal, tangents[0]), slopes[1]));
    const vec3 gradient = scale3(unnormalized_gradient, 1.0F / vmax(dot3(face_normal, face_normal), 1e-6F));
    store3(batch->normal, i, normalize3(sub3(mad3(normal, dot3(normal, gradient), normal), gradient)));
}

#endif
