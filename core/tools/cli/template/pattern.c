// PLUGIN_NAME: a Tinct pattern that computes the base color and roughness of solid stripes, for the surface
// that follows it in the chain.
//
// View the plugin with hot reload:
//     tinct view PLUGIN_NAME.ini --plugin-source PLUGIN_NAME.c
// Or build, check and render:
//     cc -O2 -shared -fPIC $(pkg-config --cflags tinct) PLUGIN_NAME.c -o PLUGIN_NAME.so -lm
//     tinct plugin check PLUGIN_NAME.so
//     tinct render PLUGIN_NAME.ini --plugin-dir .
#include <tinct/lanes.h>

// The host fills this struct from the material's keys, as the parameter table below describes.
typedef struct State {
    float stripe_count;
    float stripe_color[3];
} State;

static const TinctParam params[] = {
    {TINCT_PARAM(State, stripe_count, FLOAT), .initial = "12", .min = 0, .max = 1000, .live = true,
     .help = "Number of stripes over the model"},
    {TINCT_PARAM(State, stripe_color, COLOR), .initial = "#1f4e8c", .live = true,
     .help = "Color of the stripes"},
    {0},
};

// Runs before each frame, and declares the batch rows that shade_material reads and writes.
static void plan_frame(void *state, const TinctFrame *frame, TinctPlan *plan) {
    (void)state;
    (void)frame;
    plan->fragment_inputs = TINCT_IN_MODEL_POSITION;
    plan->pattern_outputs = TINCT_OUT_COLOR | TINCT_OUT_ROUGHNESS;
}

// A vfloat is a SIMD vector with one lane per fragment, and a vec3 is three vfloats.
static void shade_material(const void *state, TinctBatch *batch) {
    const State parameters = *(const State *)state;
    const float frequency = parameters.stripe_count / 2; // model space spans -1 to 1
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->model_position, i);
        const vfloat phase = (position.y + 0.15F * noise3(scale3(position, 3.0F))) * frequency;
        // The change of the phase over one pixel sets the width of the edges, which antialiases them.
        const vfloat filter_width = frequency * (vabs(load(batch->model_position_gradient[0][1], i)) +
                                                 vabs(load(batch->model_position_gradient[1][1], i)));
        const vfloat coverage =
            vsmoothstep(0.25F - filter_width, 0.25F + filter_width, vabs(vfract(phase) - 0.5F));
        store3(batch->color, i, mix3(load3(batch->color, i), splat3(parameters.stripe_color), coverage));
        store(batch->roughness, i, vmix(0.7F, 0.15F, coverage));
    }
}

TINCT_PLUGIN(.name = "PLUGIN_NAME", .help = "Glossy stripes", .params = params, .state_size = sizeof(State),
             .plan = plan_frame, .shade_material = shade_material);
