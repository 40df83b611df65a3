// Cel shading: quantized lighting, a rim light and an outline. The outline is an inverted hull: a copy of the
// mesh, offset along its normals, with front faces culled.
#include <tinct/lanes.h>

typedef struct Toon {
    int bands; // the number of lighting levels
    float softness;
    float rim, rim_width;
    float outline;
    float outline_color[3];
} Toon;

static const TinctParam params[] = {
    {TINCT_PARAM(Toon, bands, INT), .initial = "3", .min = 1, .max = 16, .live = true,
     .help = "Number of lighting levels"},
    {TINCT_PARAM(Toon, softness, FLOAT), .initial = "0.02", .max = 1, .live = true,
     .help = "Width of the transition between bands, as a fraction of a band"},
    {TINCT_PARAM(Toon, rim, FLOAT), .initial = "0.35", .max = 10, .live = true,
     .help = "Intensity of the rim light"},
    {TINCT_PARAM(Toon, rim_width, FLOAT), .initial = "0.3", .max = 1, .live = true,
     .help = "Maximum cosine between the normal and the view direction within the rim"},
    {TINCT_PARAM(Toon, outline, FLOAT), .initial = "0.008", .max = 1, .live = true,
     .help = "Width of the outline, as a fraction of the bounding radius"},
    {TINCT_PARAM(Toon, outline_color, COLOR), .initial = "#1a1420", .live = true,
     .help = "Color of the outline"},
    {},
};

constexpr int SURFACE_LAYER = 0;
constexpr int OUTLINE_LAYER = 1;

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    const Toon *toon = state;
    plan->fragment_inputs = TINCT_IN_LIGHTING | TINCT_IN_COLOR | TINCT_IN_LAYER;
    if (toon->outline > 0) {
        plan->vertex_inputs = TINCT_IN_SMOOTH_NORMAL;
        plan->reach = toon->outline;
        plan->layer_count = 2;
        plan->layers[OUTLINE_LAYER] =
            (TinctLayer){.cull = TINCT_CULL_FRONT, .displaced = true, .no_shadow = true};
    }
}

static void displace_vertices(const void *state, TinctBatch *batch) {
    const float outline_width = ((const Toon *)state)->outline * batch->node->mesh->radius;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->position, i,
               mad3(load3(batch->smooth_normal, i), outline_width, load3(batch->position, i)));
    }
}

// A linear ramp from 0 to 1 of width `softness`, centered on `edge_distance` = 0.
TINCT_INLINE vfloat compute_soft_step(vfloat edge_distance, float softness) {
    return vsaturate(vmad(edge_distance, 1 / (softness + 1e-6F), 0.5F));
}

// Rounds the luminance of `light` up to a band, and preserves its hue.
TINCT_INLINE vec3 quantize_light(const Toon *toon, vec3 light) {
    const float band_count = (float)toon->bands;
    const vfloat light_luminance = vmax(luminance(light), 1e-6F);
    const vfloat nearest_threshold = vround(light_luminance * band_count);
    const vfloat band_level =
        nearest_threshold +
        compute_soft_step(light_luminance * band_count - nearest_threshold, toon->softness);
    return scale3(light, vclamp(band_level, 1.0F, band_count) / (light_luminance * band_count));
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Toon toon = *(const Toon *)state;
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        const vec3 normal = normalize3(load3(batch->normal, i));
        const vec4 color = load4(batch->color, i);
        const vec3 light = quantize_light(&toon, diffuse_light(batch->view, position, normal));
        const vfloat view_cosine = vabs(dot3(normal, to_eye(batch->view, position)));
        const vfloat rim_intensity =
            toon.rim * compute_soft_step(toon.rim_width - view_cosine, toon.softness);
        const vec3 shaded_color =
            mul3(mad3(mix3(xyz(color), grey3(1.0F), 0.5F), rim_intensity, xyz(color)), light);
        const vint is_outline = load(batch->layer, i) > (float)SURFACE_LAYER;
        store4(batch->result, i,
               make4(select3(is_outline, splat3(toon.outline_color), shaded_color), color.w));
    }
}

TINCT_PLUGIN(.name = "toon", .help = "Cel shading: quantized lighting, a rim light and an outline",
             .params = params, .state_size = sizeof(Toon), .plan = plan_draw, .displace = displace_vertices,
             .shade_fragments = shade_fragments);
