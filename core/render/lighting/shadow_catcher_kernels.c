#include "render/lighting/shadow_catcher_kernels.h"

#include "image/blur.h"

constexpr int BLUR_RADIUS = 2;
constexpr int MAX_BLUR_PADDING = BLUR_RADIUS << (MAX_CATCHER_LAYER_COUNT - 1);

// The shadow fades out toward the edges of the frame, over these fractions of its shorter dimension. Long
// shadows cross the left and right edges, whereas a fitted model is close to the bottom edge.
constexpr float HORIZONTAL_FADE_WIDTH = 0.24F;
constexpr float VERTICAL_FADE_WIDTH = 0.09F;

constexpr float MAX_OCCLUSION = 0.92F;
// The bias is subtracted from the occlusion, so that texels with negligible occlusion are not drawn.
constexpr float OCCLUSION_BIAS = 0.008F;

// Returns the fade factor at texel (`x`, `y`), which is 0 at the edge of `texture`.
TINCT_INLINE vfloat compute_radial_fade(const CatcherTexture *texture, int x, int y) {
    const float half_size = 0.5F * (float)texture->size;
    const vec2 offset = make2(to_float(lane_index() + x) + (0.5F - half_size), (float)y + 0.5F - half_size);
    return vsmoothstep(half_size - 1, 0.65F * half_size, length2(offset));
}

// Adds the occlusion of `shadow` at `position` to the two `layer_sums` whose blur radii bracket the penumbra
// width.
TINCT_INLINE void distribute_light_occlusion(const CatcherTexture *texture, const TinctShadow *shadow,
                                             vec3 position, vfloat irradiance,
                                             vfloat layer_sums[MAX_CATCHER_LAYER_COUNT]) {
    const vec3 receiver = tinct_project_receiver(shadow, position, grey3(0.0F));
    TinctIndices texel_indices;
    spill_indices(&texel_indices, tinct_find_shadow_texel(shadow, receiver));
    const vint is_lit = tinct_is_trivially_lit(shadow, texel_indices.lanes, receiver.z);
    if (all(is_lit))
        return;
    const TinctShadowSample sample = tinct_sample_moments(shadow, receiver);
    const vfloat occlusion = vselect(is_lit, 0.0F, 1.0F - tinct_visibility(sample));
    // Texels without an occluder have a depth of 1.
    const vfloat occluder_depth = 1.0F - (1.0F - sample.moments.x) / vmax(occlusion, 0.05F);
    const vfloat blur_radius = (sample.depth - vmax(occluder_depth, -1.0F)) *
                               (texture->penumbra_slope / texture->texel_size / shadow->depth_scale);
    const vfloat layer = vmin(vlog2(vmax(blur_radius, 0.0F) + 1.0F), (float)(texture->layer_count - 1));
#pragma GCC unroll 8
    for (int k = 0; k < MAX_CATCHER_LAYER_COUNT; k++)
        layer_sums[k] += irradiance * occlusion * vmax(1.0F - vabs(layer - (float)k), 0.0F);
}

// Returns the total irradiance at `position` in x, and the irradiance of the lights with shadow maps in y.
TINCT_INLINE vec2 distribute_shadows(const CatcherTexture *texture, vec3 position,
                                     vfloat layer_sums[MAX_CATCHER_LAYER_COUNT]) {
    vec2 irradiances = make2(texture->uniform_irradiance, 0.0F);
    for (int k = 0; k < texture->varying_light_count; k++) {
        const CatcherLight *catcher_light = &texture->varying_lights[k];
        vfloat irradiance = splat(catcher_light->irradiance);
        if (catcher_light->light->positional) {
            const TinctIncoming incoming_sample = tinct_positional_light(catcher_light->light, position);
            irradiance = luminance(incoming_sample.color) *
                         vmax(dot3(incoming_sample.direction, splat3(texture->normal)), 0.0F);
        }
        irradiances.x += irradiance;
        if (catcher_light->light->shadow) {
            distribute_light_occlusion(texture, catcher_light->light->shadow, position, irradiance,
                                       layer_sums);
            irradiances.y += irradiance;
        }
    }
    return irradiances;
}

// Light without a shadow map is occluded near surfaces; a higher surface contributes to wider layers only.
TINCT_INLINE void distribute_contact_occlusion(const CatcherTexture *texture, int x, int y, vfloat irradiance,
                                               vfloat layer_sums[MAX_CATCHER_LAYER_COUNT]) {
    const vfloat height = load(texture->occluder_heights, (texture->size - 1 - y) * texture->size + x);
    if (!any(height < (float)(2 << texture->layer_count) * texture->texel_size))
        return;
    const vfloat texel_height = height / texture->texel_size;
#pragma GCC unroll 8
    for (int k = 0; k < MAX_CATCHER_LAYER_COUNT; k++)
        layer_sums[k] +=
            vsmoothstep((float)(4 << k), 0.0F, texel_height) * texture->contact_weights[k] * irradiance;
}

static void distribute_occlusion(void *context, size_t begin, size_t end, int) {
    const CatcherTexture *restrict texture = context;
    for (int y = (int)begin; y < (int)end; y++) {
        const vec3 row_origin = mad3(splat3(texture->step_y), (float)y, splat3(texture->origin));
        for (int x = 0; x < texture->size; x += TINCT_LANES) {
            const vec3 position = mad3(splat3(texture->step_x), to_float(lane_index() + x), row_origin);
            vfloat layer_sums[MAX_CATCHER_LAYER_COUNT] = {};
            const vec2 irradiances = distribute_shadows(texture, position, layer_sums);
            distribute_contact_occlusion(texture, x, y, irradiances.x - irradiances.y, layer_sums);
            const vfloat occlusion_scale = compute_radial_fade(texture, x, y) / irradiances.x;
#pragma GCC unroll 8
            for (int k = 0; k < MAX_CATCHER_LAYER_COUNT; k++)
                if (k < texture->layer_count)
                    store(texture->layers[k], y * texture->size + x, layer_sums[k] * occlusion_scale);
        }
    }
}

// The dilation doubles with each layer (the "a trous" scheme); the finer layers' blurs fill the gaps.
TINCT_INLINE BinomialBlur make_layer_blur(const CatcherTexture *texture) {
    static constexpr float zero_row[MAX_CATCHER_SIZE] = {};
    return (BinomialBlur){.radius = BLUR_RADIUS,
                          .dilation = 1 << texture->current_layer,
                          .channel_count = 1,
                          .width = texture->size,
                          .height = texture->size,
                          .zero_row = zero_row};
}

static void blur_horizontally(void *context, size_t begin, size_t end, int) {
    const CatcherTexture *texture = context;
    const BinomialBlur blur = make_layer_blur(texture);
    float padded_row[MAX_CATCHER_SIZE + 2 * MAX_BLUR_PADDING];
    float *row = padded_row + MAX_BLUR_PADDING;
    for (int y = (int)begin; y < (int)end; y++) {
        memcpy(row, texture->layers[texture->current_layer] + y * texture->size,
               (size_t)texture->size * sizeof(float));
        blur_filter_row(&blur, row, texture->scratch + y * texture->size);
    }
}

TINCT_INLINE void store_alpha(const CatcherTexture *texture, int x, int y, vfloat occlusion) {
    if (!any(occlusion > OCCLUSION_BIAS)) {
        store(texture->layers[0], y * texture->size + x, vzero());
        return;
    }
    const vfloat visibility =
        1.0F - vclamp(occlusion - OCCLUSION_BIAS, 0.0F, MAX_OCCLUSION) * compute_radial_fade(texture, x, y);
    store(texture->layers[0], y * texture->size + x,
          1.0F - (texture->encodes_srgb ? vsrgb_encode(visibility) : visibility));
}

static void blur_vertically(void *context, size_t begin, size_t end, int) {
    const CatcherTexture *texture = context;
    const BinomialBlur blur = make_layer_blur(texture);
    float *finer_layer = texture->current_layer > 0 ? texture->layers[texture->current_layer - 1] : nullptr;
    for (int y = (int)begin; y < (int)end; y++) {
        const BlurTaps taps = blur_get_column_taps(&blur, texture->scratch, y);
        for (int x = 0; x < texture->size; x += TINCT_LANES) {
            const int index = y * texture->size + x;
            const vfloat occlusion = blur_sum_taps(&blur, &taps, x);
            if (finer_layer)
                store(finer_layer, index, load(finer_layer, index) + occlusion);
            else
                store_alpha(texture, x, y, occlusion);
        }
    }
}

// ---- Sampling ----

// Composes `texel_from_ray` with the mapping from the pixels of `view` to rays.
static void compute_homography(const CatcherTexture *texture, const TinctView *view,
                               float texel_from_pixel[3][3]) {
    for (int row = 0; row < 3; row++) {
        const double *ray_row = texture->texel_from_ray[row];
        const double x_slope = ray_row[0] * view->pixel_width;
        const double y_slope = -ray_row[1] * view->pixel_size;
        texel_from_pixel[row][0] = (float)x_slope;
        texel_from_pixel[row][1] = (float)y_slope;
        texel_from_pixel[row][2] =
            (float)(ray_row[2] - x_slope * view->principal_point[0] - y_slope * view->principal_point[1]);
    }
}

TINCT_INLINE vfloat compute_border_fade(vfloat pixel, int32_t pixel_count, float inverse_fade_width) {
    const vfloat fraction = vsaturate((vmin(pixel, (float)pixel_count - pixel) - 0.5F) * inverse_fade_width);
    return fraction * fraction * vmad(fraction, -2.0F, 3.0F);
}

// The texels on the edge of the texture are 0, and a ray that misses the plane samples a corner.
static void sample_alphas(const void *state, const TinctView *view, TinctRow *pixels, int pixel_count,
                          float *alphas) {
    const CatcherTexture *texture = state;
    const float *texels = texture->layers[0];
    const float row_length = (float)texture->size;
    const float min_frame_dimension = (float)MIN(view->width, view->height);
    const float inverse_fade_widths[] = {1 / (HORIZONTAL_FADE_WIDTH * min_frame_dimension),
                                         1 / (VERTICAL_FADE_WIDTH * min_frame_dimension)};
    float texel_from_pixel[3][3];
    compute_homography(texture, view, texel_from_pixel);
    TinctIndices indices[TINCT_BATCH / TINCT_LANES];
    TinctRow fractions[2];
    for (int i = 0; i < pixel_count; i += TINCT_LANES) {
        const vec3 point = rotate3(texel_from_pixel, make3(load(pixels[0], i), load(pixels[1], i), 1.0F));
        const vfloat inverse_w = vselect(point.z > 0.0F, 1.0F / point.z, 0.0F);
        const vec2 position = make2(vclamp(point.x * inverse_w, 0.0F, row_length - 1.001F),
                                    vclamp(point.y * inverse_w, 0.0F, row_length - 1.001F));
        const vec2 cell = make2(to_float(to_int(position.x)), to_float(to_int(position.y)));
        indices[i / TINCT_LANES].vector = to_int(vmad(cell.y, row_length, cell.x));
        store2(fractions, i, sub2(position, cell));
    }
    for (int i = 0; i < pixel_count; i += TINCT_LANES) {
        const vec4 upper_row = gather4_at(texels, indices[i / TINCT_LANES].lanes, sizeof(float));
        const vec4 lower_row =
            gather4_at(texels + texture->size, indices[i / TINCT_LANES].lanes, sizeof(float));
        const vec2 texel_fraction = load2(fractions, i);
        const vfloat fade = compute_border_fade(load(pixels[0], i), view->width, inverse_fade_widths[0]) *
                            compute_border_fade(load(pixels[1], i), view->height, inverse_fade_widths[1]);
        store(alphas, i,
              vmix(vmix(upper_row.x, upper_row.y, texel_fraction.x),
                   vmix(lower_row.x, lower_row.y, texel_fraction.x), texel_fraction.y) *
                  fade);
    }
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        store3(batch->result, i, grey3(0.0F));
    }
    sample_alphas(state, batch->view, batch->pixel, batch->count, batch->result[3]);
}

const CatcherKernels TINCT_ISA_NAME(catcher_kernels) = {distribute_occlusion, blur_horizontally,
                                                        blur_vertically, sample_alphas, shade_fragments};
