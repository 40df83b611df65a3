// A build-time program that prefilters the studio's environment map, and prints it as C source.
#include "base/memory.h"
#include "render/lighting/environment_prefilter.h"
#include "render/lighting/environment_source.h"
#include "render/lighting/studio.h"

#include <stdio.h>
#include <string.h>
#include <tinct/lanes.h>

constexpr int STUDIO_CELL_DEPTH = 7;
constexpr int WORDS_PER_LINE = 12;

typedef struct Softbox {
    const float *to_light; // unit vector from the subject to the center
    float irradiance;      // as the radiance of a white diffuse surface that faces the softbox
    float half_size[2];    // half the width and height, at distance 1
} Softbox;

// A softbox for each of STUDIO_LIGHTS, and an overhead softbox that separates top faces from side faces. With
// the walls, the irradiance is at most about 0.87, so that a white surface is darker than the default
// background.
static const Softbox SOFTBOXES[] = {
    {STUDIO_LIGHTS[0].to_light, 0.43F, {0.42F, 0.32F}},
    {STUDIO_LIGHTS[1].to_light, 0.06F, {0.14F, 0.5F}},
    {STUDIO_LIGHTS[2].to_light, 0.1F, {0.55F, 0.16F}},
    {(const float[]){0.0F, 0.995F, 0.09987F}, 0.16F, {0.5F, 0.3F}},
};

// A rounded rectangle with soft edges, slightly brighter at its center.
static vfloat evaluate_softbox(const Softbox *softbox, vec3 direction) {
    const float *to_light = softbox->to_light;
    const float half_width = softbox->half_size[0];
    const float half_height = softbox->half_size[1];
    const vfloat depth = dot3(direction, splat3(to_light));
    const float horizontal_length = sqrtf(to_light[0] * to_light[0] + to_light[2] * to_light[2]);
    const vec3 tangent = make3(to_light[2] / horizontal_length, 0.0F, -to_light[0] / horizontal_length);
    const vec3 plane_point = scale3(direction, 1.0F / vmax(depth, 0.01F));
    const vec2 offset =
        make2(dot3(plane_point, tangent), dot3(plane_point, cross3(splat3(to_light), tangent)));
    const float corner_radius = 0.08F;
    const vec2 corner_offset = make2(vmax(vabs(offset.x) - (half_width - corner_radius), 0.0F),
                                     vmax(vabs(offset.y) - (half_height - corner_radius), 0.0F));
    const vfloat coverage =
        vsmoothstep(corner_radius + 0.04F, corner_radius - 0.04F, length2(corner_offset)) *
        vstep(0.5F, depth);
    const vfloat falloff = 1.2F - 0.3F * (offset.x * offset.x / (half_width * half_width) +
                                          offset.y * offset.y / (half_height * half_height));
    // The cosine-weighted fraction of the hemisphere that the softbox subtends.
    const float form_factor = 4 * half_width * half_height /
                              (TINCT_PI * (1 + 0.6F * (half_width * half_width + half_height * half_height)));
    return coverage * falloff * (softbox->irradiance / form_factor);
}

// Gray walls: a bright backdrop behind and below the subject, a dark band above the horizon that adds
// contrast to metals, and indirect light from the ceiling.
vec3 sample_environment_source(const TinctTexture *, vec3 direction, int) {
    const vfloat elevation = direction.y - 0.3F * direction.z + 0.03F;
    const vfloat backdrop_radiance =
        vmix(0.3F, 0.44F, vsmoothstep(0.7F, -0.8F, direction.z)) + 0.2F * vsmoothstep(-0.6F, 0.0F, elevation);
    const vfloat wall_radiance = vmix(0.03F, 0.4F, vsmoothstep(0.1F, 0.75F, elevation));
    vfloat radiance = vmix(backdrop_radiance, wall_radiance, vsmoothstep(-0.04F, 0.04F, elevation));
    for (size_t i = 0; i < COUNT_OF(SOFTBOXES); i++)
        radiance += evaluate_softbox(&SOFTBOXES[i], direction);
    return grey3(radiance);
}

static void run_serial_loop(ThreadPool *, size_t index_count, size_t, ParallelTask task, void *context) {
    task(context, 0, index_count, 0);
}

static void print_words(const char *name, const uint32_t *words, size_t word_count) {
    printf("const uint32_t %s[] = {", name);
    for (size_t i = 0; i < word_count; i++)
        printf("%s%uU,", i % WORDS_PER_LINE ? "" : "\n", words[i]);
    printf("};\n");
}

// Decodes the red channel of each RGB9E5 texel, in multiples of TinctEnvironment.unit.
static void print_gray_texels(const uint32_t *texels, size_t texel_count) {
    printf("const float STUDIO_GRAY_TEXELS[] = {");
    for (size_t i = 0; i < texel_count; i++)
        printf("%s%aF,", i % WORDS_PER_LINE ? "" : "\n", ldexp(texels[i] & 511, (int)(texels[i] >> 27) + 1));
    printf("};\n");
}

int main(void) {
    static EnvironmentSummary summary = {.level_sizes = {255, 87, 47, 31, 31, 23, 23, 23}};
    const PrefilterJob job = {&TINCT_ISA_NAME(environment_kernels), .depth = STUDIO_CELL_DEPTH,
                              .run_loop = run_serial_loop};
    uint32_t *texels = prefilter_environment(&job, &summary);
    if (!texels)
        return EXIT_FAILURE;
    uint32_t summary_words[sizeof summary / sizeof(uint32_t)];
    memcpy(summary_words, &summary, sizeof summary);
    const size_t texel_count = 2 * compute_level_start(&summary, TINCT_ENVIRONMENT_LEVELS);
    printf("#include \"render/lighting/studio.h\"\n");
    print_words("STUDIO_SUMMARY_WORDS", summary_words, COUNT_OF(summary_words));
    print_words("STUDIO_TEXELS", texels, texel_count);
    print_gray_texels(texels, texel_count);
    free(texels);
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
