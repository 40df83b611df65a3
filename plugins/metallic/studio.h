// The default sphere map: a procedural photo studio, in sRGB. Hard light is the identity at 0.5, so the
// softboxes are above 0.5, and the ground is below 0.5.
#pragma once

#include <tinct/lanes.h>

#include <stdlib.h>

constexpr int STUDIO_SIZE = 256;

typedef struct Softbox {
    float azimuth, elevation; // radians, from the direction of the camera and from the horizon
    float half_width, half_height;
    float color[3];
} Softbox;

static const Softbox SOFTBOXES[] = {
    {-0.75F, 0.72F, 0.42F, 0.3F, {1, 1, 0.98F}},         {1.45F, 0.35F, 0.1F, 0.75F, {0.92F, 0.93F, 0.95F}},
    {-1.95F, 0.25F, 0.12F, 0.7F, {0.88F, 0.88F, 0.87F}}, {3.0F, 1.0F, 0.55F, 0.2F, {0.84F, 0.85F, 0.86F}},
    {0.6F, -1.05F, 0.9F, 0.16F, {0.66F, 0.65F, 0.64F}},
};

// The contrast between a bright horizon and a dark ground gives a polished appearance.
TINCT_INLINE vec3 compute_background_color(vec3 direction) {
    const vfloat height = direction.y + 0.12F;
    const vec3 sky_color =
        mix3(make3(0.66F, 0.67F, 0.69F), make3(0.24F, 0.26F, 0.3F), vsmoothstep(-0.25F, 0.75F, height));
    const vec3 ground_color =
        mix3(make3(0.08F, 0.08F, 0.09F), make3(0.48F, 0.46F, 0.44F), vsmoothstep(-0.1F, 0.65F, -height));
    const vec3 background_color = mix3(ground_color, sky_color, vsmoothstep(-0.035F, 0.035F, height));
    // Approximates the Fresnel effect: directions near -z are reflected at grazing angles.
    return mix3(background_color, make3(0.66F, 0.68F, 0.72F), 0.7F * vsmoothstep(0.55F, 1.0F, -direction.z));
}

TINCT_INLINE vec3 add_softbox(vec3 color, const Softbox *softbox, vec3 direction) {
    const vec3 right_axis = make3(__builtin_cosf(softbox->azimuth), 0.0F, -__builtin_sinf(softbox->azimuth));
    const vec3 forward_axis = make3(-right_axis.z, 0.0F, right_axis.x);
    const vec3 softbox_axis = mad3(forward_axis, __builtin_cosf(softbox->elevation),
                                   make3(0.0F, __builtin_sinf(softbox->elevation), 0.0F));
    const vfloat depth = vmax(dot3(direction, softbox_axis), 1e-3F);
    const vfloat x_distance = vabs(dot3(direction, right_axis)) / depth - softbox->half_width;
    const vfloat y_distance =
        vabs(dot3(direction, cross3(softbox_axis, right_axis))) / depth - softbox->half_height;
    const vfloat distance = length2(make2(vmax(x_distance + 0.05F, 0.0F), vmax(y_distance + 0.05F, 0.0F)));
    const vfloat glow_weight = 0.22F * vexp(-5.0F * distance);
    return mix3(color, splat3(softbox->color), vmix(glow_weight, 1.0F, vsmoothstep(0.09F, 0.02F, distance)));
}

// `normal` contains the x and y components of the sphere's normal.
static vec3 compute_studio_color(vec2 normal) {
    const vfloat z = vsqrt(vmax(1.0F - dot2(normal, normal), 0.0F));
    const vec3 direction = reflect3(make3(0.0F, 0.0F, -1.0F), make3(normal.x, normal.y, z));
    vec3 color = compute_background_color(direction);
    for (size_t k = 0; k < sizeof SOFTBOXES / sizeof *SOFTBOXES; k++)
        color = add_softbox(color, &SOFTBOXES[k], direction);
    return color;
}

// The builder callback for TinctHost.get_shared_data. Returns a TinctTexture.
static const void *build_studio_texture(const TinctHost *host) {
    float (*texels)[STUDIO_SIZE][4] = malloc(STUDIO_SIZE * sizeof *texels);
    if (!texels) {
        host->fail(host, "out of memory for the %dx%d default sphere map", STUDIO_SIZE, STUDIO_SIZE);
        return nullptr;
    }
    const float texel_size = 2.0F / STUDIO_SIZE;
    for (int y = 0; y < STUDIO_SIZE; y++) {
        for (int x = 0; x < STUDIO_SIZE; x += TINCT_LANES) {
            const vec3 color = compute_studio_color(make2(
                (to_float(lane_index() + x) + 0.5F) * texel_size - 1.0F, 1 - ((float)y + 0.5F) * texel_size));
            for (int lane = 0; lane < TINCT_LANES; lane++)
                *(TinctQuad *)texels[y][x + lane] =
                    (TinctQuad){color.x[lane], color.y[lane], color.z[lane], 1};
        }
    }
    const TinctSampler sampler = {.wrap = {TINCT_WRAP_CLAMP, TINCT_WRAP_CLAMP}};
    const TinctTexture *studio_texture =
        host->make_texture(host, texels[0][0], STUDIO_SIZE, STUDIO_SIZE, TINCT_TEXEL_U8, sampler);
    free(texels);
    return studio_texture;
}
