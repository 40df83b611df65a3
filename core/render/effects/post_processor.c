#include "render/effects/effect_kernels.h"

#include <string.h>

// The smallest standard deviation, in texels, at which a blurred level shows no block artifacts after
// upsampling.
constexpr double MIN_LEVEL_SIGMA = 1.2;
// Depth statistics use about DEPTH_GRID_SIZE samples along the frame's longer side.
constexpr int DEPTH_GRID_SIZE = 96;

unsigned effect_chain_get_image_bits(const EffectChain *effects) {
    static_assert(TINCT_EFFECT_IN_DEPTH == 1 << FRAME_IMAGE_DEPTH &&
                  TINCT_EFFECT_IN_ID == 1 << FRAME_IMAGE_NODE_ID &&
                  TINCT_EFFECT_IN_NORMAL == 1 << FRAME_IMAGE_NORMAL);
    unsigned image_bits = 0;
    for (int i = 0; i < effects->stage_count; i++) {
        const TinctEffectPlan *plan = &effects->stages[i].plan;
        image_bits |= plan->inputs & ~(unsigned)TINCT_EFFECT_IN_FILTERED;
        image_bits |= plan->is_overlay ? 0 : 1U << FRAME_IMAGE_COLOR;
    }
    return image_bits;
}

static bool reserve_floats(FloatBuffer *buffer, size_t float_count) {
    if (float_count > buffer->capacity) {
        free(buffer->values);
        buffer->values = allocate_sparse(float_count, sizeof(float));
        buffer->capacity = buffer->values ? float_count : 0;
    }
    return buffer->values != nullptr;
}

void post_processor_release(PostProcessor *processor) {
    hdr_frame_release(&processor->frame);
    tiled_image_release(&processor->scratch_color);
    free(processor->pyramid_memory.values);
    free(processor->worker_memory.values);
}

// ---- The filtered image ----

// `sigma` is in texels.
static void compute_gaussian_kernel(BlurPyramid *pyramid, double sigma) {
    pyramid->kernel_radius = (int)fmin(ceil(3 * sigma), MAX_GAUSSIAN_RADIUS);
    double weight_sum = pyramid->kernel[0] = 1;
    for (int k = 1; k <= pyramid->kernel_radius; k++)
        weight_sum += 2 * (pyramid->kernel[k] = (float)exp(-0.5 * k * k / (sigma * sigma)));
    for (int k = 0; k <= pyramid->kernel_radius; k++)
        pyramid->kernel[k] /= (float)weight_sum;
}

static BlurPyramid plan_pyramid(const TinctEffectPlan *plan) {
    int downsample_factor = MAX(plan->downsample, 1);
    while (plan->blur >= 2 * MIN_LEVEL_SIGMA * downsample_factor && downsample_factor < MAX_FRAME_DIMENSION)
        downsample_factor *= 2;
    BlurPyramid pyramid = {.base_factor = MIN(downsample_factor, TILE_SIZE)};
    while (pyramid.base_factor << pyramid.first_octave < downsample_factor)
        pyramid.first_octave++;
    pyramid.level_count = MIN(pyramid.first_octave + MAX(plan->blur_octaves, 1), MAX_BLUR_LEVELS);
    // Box filtering and bilinear upsampling together contribute a variance of a quarter of a texel squared.
    const double sigma = plan->blur / (double)downsample_factor;
    compute_gaussian_kernel(&pyramid, sqrt(fmax(sigma * sigma - (downsample_factor > 1 ? 0.25 : 0), 0)));
    return pyramid;
}

static size_t get_level_float_count(const BlurLevel *level) {
    return (size_t)level->stride * (size_t)level->height;
}

static bool bind_pyramid_levels(BlurPyramid *pyramid, FloatBuffer *memory, const TinctView *view) {
    size_t float_count = 0;
    for (int i = 0; i < pyramid->level_count; i++) {
        const int downsample_factor = pyramid->base_factor << i;
        const int width = (view->width + downsample_factor - 1) / downsample_factor;
        pyramid->levels[i] =
            (BlurLevel){nullptr, width, (view->height + downsample_factor - 1) / downsample_factor,
                        (4 * width + MAX_LANES - 1) / MAX_LANES * MAX_LANES};
        float_count += get_level_float_count(&pyramid->levels[i]);
    }
    if (!reserve_floats(memory, float_count + get_level_float_count(&pyramid->levels[0])))
        return false;
    pyramid->scratch = memory->values;
    for (int i = 0; i < pyramid->level_count; i++) {
        pyramid->levels[i].texels = pyramid->scratch;
        pyramid->scratch += get_level_float_count(&pyramid->levels[i]);
    }
    return true;
}

// ---- Sweeps ----

// Weights a grid of samples of `depth` by coverage and by a Gaussian around the frame's center.
static void compute_depth_statistics(const TiledImage *depth, EffectSweep *sweep) {
    const int sample_spacing = MAX(depth->width, depth->height) / DEPTH_GRID_SIZE + 1;
    double moments[3] = {};
    for (int y = MIN(sample_spacing, depth->height) / 2; y < depth->height; y += sample_spacing) {
        for (int x = MIN(sample_spacing, depth->width) / 2; x < depth->width; x += sample_spacing) {
            const double coverage = tiled_image_get_row(depth, x / TILE_SIZE, y, 1)[x % TILE_SIZE];
            if (coverage == 0)
                continue;
            const double inverse_depth =
                tiled_image_get_row(depth, x / TILE_SIZE, y, 0)[x % TILE_SIZE] / coverage;
            const double u = (x + 0.5) / depth->width - 0.5;
            const double v = (y + 0.5) / depth->height - 0.5;
            const double weight = coverage * exp(-12 * (u * u + v * v));
            moments[0] += weight;
            moments[1] += weight * inverse_depth;
            moments[2] += weight * inverse_depth * inverse_depth;
        }
    }
    if (moments[0] == 0)
        return;
    const double mean_inverse_depth = moments[1] / moments[0];
    sweep->mean_inverse_depth = (float)mean_inverse_depth;
    sweep->inverse_depth_deviation =
        (float)sqrt(fmax(moments[2] / moments[0] - mean_inverse_depth * mean_inverse_depth, 0));
}

static bool bind_worker_memory(PostProcessor *processor, const RenderDevice *device, EffectSweep *sweep) {
    const size_t window_size = get_window_size(sweep->effect->plan.radius);
    const size_t worker_count = (size_t)thread_pool_get_thread_count(device->pool);
    sweep->worker_stride = (ZERO_PLANE + 1) * window_size;
    if (!reserve_floats(&processor->worker_memory, worker_count * sweep->worker_stride))
        return false;
    sweep->worker_memory = processor->worker_memory.values;
    for (size_t i = 0; i < worker_count; i++)
        memset(sweep->worker_memory + i * sweep->worker_stride + ZERO_PLANE * window_size, 0,
               window_size * sizeof(float));
    return true;
}

// Returns false if allocation fails.
static bool run_sweep(PostProcessor *processor, const RenderDevice *device, EffectSweep sweep) {
    const EffectKernels *kernels = ISA_SELECT(effect_kernels, device->isa);
    const size_t tile_count =
        (size_t)count_tiles(sweep.job->view->width) * (size_t)count_tiles(sweep.job->view->height);
    const uint32_t inputs = sweep.effect ? sweep.effect->plan.inputs : 0;
    if (sweep.effect && !bind_worker_memory(processor, device, &sweep))
        return false;
    if (inputs & TINCT_EFFECT_IN_DEPTH)
        compute_depth_statistics(&sweep.frame->images[FRAME_IMAGE_DEPTH], &sweep);
    BlurPyramid pyramid;
    if (inputs & TINCT_EFFECT_IN_FILTERED) {
        pyramid = plan_pyramid(&sweep.effect->plan);
        if (!bind_pyramid_levels(&pyramid, &processor->pyramid_memory, sweep.job->view))
            return false;
        sweep.pyramid = &pyramid;
        thread_pool_run(device->pool, tile_count, 2, kernels->prefilter_tiles, &sweep);
        kernels->blur_pyramid(&pyramid, device->pool);
    }
    thread_pool_run(device->pool, tile_count, 2, kernels->shade_tiles, &sweep);
    return true;
}

static int count_hdr_effects(const EffectChain *effects) {
    int hdr_effect_count = 0;
    while (hdr_effect_count < effects->stage_count &&
           !effects->stages[hdr_effect_count].plan.runs_after_tone_mapping)
        hdr_effect_count++;
    return hdr_effect_count;
}

// Returns the color image that is not `color`, reset to the same background; nullptr if allocation fails.
static TiledImage *reset_destination(PostProcessor *processor, const TiledImage *color) {
    TiledImage *destination = color == &processor->scratch_color ? &processor->frame.images[FRAME_IMAGE_COLOR]
                                                                 : &processor->scratch_color;
    return tiled_image_reset(destination, color->width, color->height, color->channel_count,
                             processor->frame.background)
               ? destination
               : nullptr;
}

// Returns false if allocation fails.
static bool run_hdr_sweeps(PostProcessor *processor, const RenderDevice *device, EffectSweep sweep) {
    const EffectChain *effects = sweep.job->effects;
    const int hdr_effect_count = count_hdr_effects(effects);
    const int last_effect_index = (sweep.job->color.data ? effects->stage_count : hdr_effect_count) - 1;
    sweep.color = &processor->frame.images[FRAME_IMAGE_COLOR];
    // Tone mapping ends the sweep of the last HDR effect. Without HDR effects, tone mapping runs alone as
    // sweep -1.
    for (int i = MIN(hdr_effect_count - 1, 0); i <= last_effect_index; i++) {
        sweep.effect = i >= 0 ? &effects->stages[i] : nullptr;
        sweep.applies_tone_mapping = i == hdr_effect_count - 1;
        sweep.destination = i < last_effect_index ? reset_destination(processor, sweep.color) : nullptr;
        if ((i < last_effect_index && !sweep.destination) || !run_sweep(processor, device, sweep))
            return false;
        sweep.color = sweep.destination;
    }
    return true;
}

// Returns false if allocation fails.
static bool run_overlay_sweeps(PostProcessor *processor, const RenderDevice *device, EffectSweep sweep) {
    for (int i = 0; i < sweep.job->effects->stage_count; i++) {
        sweep.effect = &sweep.job->effects->stages[i];
        if (!run_sweep(processor, device, sweep))
            return false;
    }
    return true;
}

bool post_processor_run(PostProcessor *processor, const RenderDevice *device, const PostProcessJob *job,
                        TinctError *error) {
    const EffectSweep sweep = {job, &processor->frame, .is_cancelled = device->cancellation_flag,
                               .background_pixel =
                                   convert_premultiplied_to_rgba8(processor->frame.background, true)};
    const bool has_succeeded = hdr_frame_has_image(&processor->frame, FRAME_IMAGE_COLOR)
                                   ? run_hdr_sweeps(processor, device, sweep)
                                   : run_overlay_sweeps(processor, device, sweep);
    return has_succeeded ? check_not_cancelled(device->cancellation_flag, error) : set_memory_error(error);
}
