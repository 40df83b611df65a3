// Flat shading: one Lambertian color per face, from its geometric normal.
#include <tinct/lanes.h>

typedef struct Flat {
    float outline;
    float outline_color[3];
    bool clamp;
    int bits;
} Flat;

static const TinctParam params[] = {
    {TINCT_PARAM(Flat, outline, FLOAT), .initial = "0", .max = 100, .live = true,
     .help = "Width of the lines along polygon edges, in pixels"},
    {TINCT_PARAM(Flat, outline_color, COLOR), .initial = "#000000", .live = true,
     .help = "Color of the outline"},
    {TINCT_PARAM(Flat, clamp, BOOL), .initial = "true", .live = true,
     .help = "Clamp the Lambertian cosine to 0; if false, a negative cosine subtracts light"},
    {TINCT_PARAM(Flat, bits, INT), .initial = "0", .max = 8, .live = true,
     .help = "Quantize to this many bits per channel; 0 for full precision"},
    {},
};

// Shadows and ambient occlusion vary within a face.
static bool is_lit_per_fragment(const TinctFrame *frame) {
    return frame->shadows || frame->has_occlusion;
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    const Flat *flat = state;
    plan->face_value_count = 3;
    plan->fragment_inputs = TINCT_IN_COLOR;
    if (is_lit_per_fragment(frame))
        plan->fragment_inputs |= TINCT_IN_POSITION | TINCT_IN_FACING;
    if (flat->outline > 0)
        plan->fragment_inputs |= TINCT_IN_EDGE_DISTANCE;
}

// Lambertian lighting with a signed cosine, for the front of the face whichever side is visible.
TINCT_INLINE vec3 compute_unclamped_lighting(const TinctView *view, vec3 position, vec3 normal,
                                             vfloat facing_sign) {
    vec3 light_sum = splat3(view->ambient);
    for (int k = 0; k < view->light_count; k++) {
        const TinctIncoming light = incoming_light(&view->lights[k], position, normal);
        light_sum = mad3(light.color, dot3(normal, light.direction) * facing_sign, light_sum);
    }
    return max3(light_sum, grey3(0.0F));
}

static void compute_lighting(const Flat *flat, TinctBatch *batch, TinctRow *normals, TinctRow *lighting) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        const vec3 normal = load3(normals, i);
        store3(lighting, i,
               flat->clamp
                   ? diffuse_light(batch->view, position, normal)
                   : compute_unclamped_lighting(batch->view, position, normal, load(batch->facing, i)));
    }
}

// A face that is lit per fragment outputs its normal.
static void shade_faces(const void *state, TinctBatch *batch) {
    if (!is_lit_per_fragment(batch->frame)) {
        compute_lighting(state, batch, batch->normal, batch->face_value);
        return;
    }
    TINCT_FOR_LANES(i, batch) {
        store3(batch->face_value, i, load3(batch->normal, i));
    }
}

// Emulates fixed-point lighting, floor((level + 1) * light): increment_level runs before the product, and
// quantize_color after the product. Levels are evenly spaced in sRGB.
TINCT_INLINE vec3 increment_level(vec3 color, float level_count, bool is_linear) {
    const vec3 level = floor3(mad3(is_linear ? srgb_encode3(color) : color, level_count - 1, grey3(0.5F)));
    const vec3 next_level = mad3(level, 1 / level_count, grey3(1 / level_count));
    return is_linear ? srgb_decode3(next_level) : next_level;
}

TINCT_INLINE vec3 quantize_color(vec3 color, float level_count, bool is_linear) {
    // The epsilon prevents a cosine just below 1, from rounding error, from losing a level.
    const vec3 level = floor3(mad3(is_linear ? srgb_encode3(color) : color, level_count, grey3(1e-3F)));
    const vec3 quantized_color = clamp3(scale3(level, 1 / (level_count - 1)), 0.0F, 1.0F);
    return is_linear ? srgb_decode3(quantized_color) : quantized_color;
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Flat flat = *(const Flat *)state;
    const bool is_linear = batch->frame->linear;
    const float level_count = (float)(1 << flat.bits);
    const float outline_width = flat.outline * (float)batch->view->supersample;
    TinctRow fragment_lighting[3];
    TinctRow *lighting = is_lit_per_fragment(batch->frame) ? fragment_lighting : batch->face_value;
    if (is_lit_per_fragment(batch->frame))
        compute_lighting(&flat, batch, batch->face_value, fragment_lighting);
    TINCT_FOR_LANES(i, batch) {
        const vec4 color = load4(batch->color, i);
        const vec3 base_color = flat.bits ? increment_level(xyz(color), level_count, is_linear) : xyz(color);
        vec4 shaded_color = make4(mul3(base_color, load3(lighting, i)), color.w);
        if (outline_width > 0) {
            // Composites the opaque outline over the face, which may be translucent.
            const vfloat outline_coverage = line_coverage(load(batch->edge_distance[0], i), outline_width);
            const vfloat alpha = vmix(color.w, 1.0F, outline_coverage);
            shaded_color = make4(
                mix3(xyz(shaded_color), splat3(flat.outline_color), outline_coverage / vmax(alpha, 1e-6F)),
                alpha);
        }
        if (flat.bits)
            shaded_color = make4(quantize_color(xyz(shaded_color), level_count, is_linear), shaded_color.w);
        store4(batch->result, i, shaded_color);
    }
}

TINCT_PLUGIN(.name = "flat", .help = "One color per face, with optional outlines", .params = params,
             .state_size = sizeof(Flat), .plan = plan_draw, .shade_faces = shade_faces,
             .shade_fragments = shade_fragments);
