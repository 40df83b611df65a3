// Gouraud shading: lighting is computed per vertex, and interpolated across each triangle.
#include <tinct/lanes.h>

typedef struct Gouraud {
    float specular, shininess;
} Gouraud;

static const TinctParam params[] = {
    {TINCT_PARAM(Gouraud, specular, FLOAT), .initial = "0", .max = 10, .live = true,
     .help = "Intensity of the specular highlight"},
    {TINCT_PARAM(Gouraud, shininess, FLOAT), .initial = "32", .min = 1, .max = 1000, .live = true,
     .help = "Blinn-Phong exponent; higher gives a smaller highlight"},
    {},
};

// The varyings are two RGB colors of three rows each.
constexpr int DIFFUSE_ROW = 0;
constexpr int SPECULAR_ROW = 3;
constexpr int LIGHTING_ROW_COUNT = 6;

// Shadows and ambient occlusion vary within a face.
static bool is_lit_per_fragment(const TinctFrame *frame) {
    return frame->shadows || frame->has_occlusion;
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    const Gouraud *gouraud = state;
    plan->fragment_inputs = TINCT_IN_COLOR;
    if (is_lit_per_fragment(frame)) {
        plan->fragment_inputs |= TINCT_IN_LIGHTING;
    } else {
        plan->vertex_inputs = TINCT_IN_LIGHTING;
        plan->varying_count = gouraud->specular > 0 ? LIGHTING_ROW_COUNT : SPECULAR_ROW;
    }
}

static void compute_lighting(const Gouraud *gouraud, TinctBatch *batch, TinctRow *lighting) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        const vec3 normal = normalize3(load3(batch->normal, i));
        store3(lighting + DIFFUSE_ROW, i, diffuse_light(batch->view, position, normal));
        if (gouraud->specular > 0)
            store3(lighting + SPECULAR_ROW, i,
                   specular_light(batch->view, position, normal, gouraud->shininess));
    }
}

static void shade_vertices(const void *state, TinctBatch *batch) {
    compute_lighting(state, batch, batch->varying);
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Gouraud gouraud = *(const Gouraud *)state;
    TinctRow fragment_lighting[LIGHTING_ROW_COUNT];
    TinctRow *lighting = is_lit_per_fragment(batch->frame) ? fragment_lighting : batch->varying;
    if (is_lit_per_fragment(batch->frame))
        compute_lighting(&gouraud, batch, fragment_lighting);
    TINCT_FOR_LANES(i, batch) {
        const vec4 color = load4(batch->color, i);
        vec3 shaded_color = mul3(xyz(color), load3(lighting + DIFFUSE_ROW, i));
        if (gouraud.specular > 0)
            shaded_color = mad3(load3(lighting + SPECULAR_ROW, i), gouraud.specular, shaded_color);
        store4(batch->result, i, make4(shaded_color, color.w));
    }
}

TINCT_PLUGIN(.name = "gouraud", .help = "Per-vertex lighting, interpolated across faces", .params = params,
             .state_size = sizeof(Gouraud), .plan = plan_draw, .shade_vertices = shade_vertices,
             .shade_fragments = shade_fragments);
