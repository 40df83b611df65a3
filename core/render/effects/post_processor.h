// Converts the HDR frame into the color outputs: runs the effects in order, tone maps before the first effect
// that requests tone mapping or else after the last, and encodes. If the frame has no color image, the
// effects are overlays, and are composited into the color attachment.
#pragma once

#include "plugin/effect_chain.h"
#include "render/device.h"

// Interleaved RGBA floats. A row is padded to an integer number of the widest SIMD vectors.
typedef struct BlurLevel {
    float *texels;
    int width, height;
    int stride; // in floats
} BlurLevel;

// Grow-only memory, aligned for any SIMD vector.
typedef struct FloatBuffer {
    float *values;
    size_t capacity;
} FloatBuffer;

// A zero-initialized PostProcessor is valid and empty.
typedef struct PostProcessor {
    HdrFrame frame;             // written by the color pass
    TiledImage scratch_color;   // effects alternate between `scratch_color` and the frame's color image
    FloatBuffer pyramid_memory; // the levels of the filtered image
    FloatBuffer worker_memory;
} PostProcessor;

typedef struct PostProcessJob {
    const EffectChain *effects;
    const TinctFrame *frame;
    const TinctView *view;
    Attachment color, linear_color; // either may be unbound
} PostProcessJob;

// The HdrFrame.image_bits that `effects` read.
unsigned effect_chain_get_image_bits(const EffectChain *effects);

// Consumes `processor->frame`.
[[nodiscard]] bool post_processor_run(PostProcessor *processor, const RenderDevice *device,
                                      const PostProcessJob *job, TinctError *error);
void post_processor_release(PostProcessor *processor);
