// PLUGIN_NAME: a Tinct effect that adds the chromatic aberration and scan lines of a CRT.
//
// View the plugin with hot reload:
//     tinct view PLUGIN_NAME.ini --plugin-source PLUGIN_NAME.c
// Or build, check and render:
//     cc -O2 -shared -fPIC $(pkg-config --cflags tinct) PLUGIN_NAME.c -o PLUGIN_NAME.so -lm
//     tinct plugin check PLUGIN_NAME.so
//     tinct render PLUGIN_NAME.ini --plugin-dir .
#include <tinct/effect.h>

// The host fills this struct from the keys of [effect PLUGIN_NAME], as the parameter table below describes.
typedef struct State {
    int fringe_width;
    float scan_line_darkness;
} State;

static const TinctParam params[] = {
    {TINCT_PARAM(State, fringe_width, INT), .initial = "3", .min = 0, .max = 64, .live = true,
     .help = "Offset of the red and blue channels, in pixels"},
    {TINCT_PARAM(State, scan_line_darkness, FLOAT), .initial = "0.5", .min = 0, .max = 1, .live = true,
     .help = "Darkness of the scan lines"},
    {0},
};

// Runs before each frame, and declares the inputs of shade_pixels.
static void plan_effect(void *state, const TinctFrame *frame, const TinctView *view, TinctEffectPlan *plan) {
    (void)frame;
    (void)view;
    plan->inputs = TINCT_EFFECT_IN_COLOR; // also _DEPTH, _NORMAL, _ID and _FILTERED
    plan->radius = ((const State *)state)->fringe_width;
    plan->runs_after_tone_mapping = true;
}

// A vfloat is a SIMD vector with one lane per pixel. Color is linear, and premultiplied by alpha.
static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    const State parameters = *(const State *)state;
    TINCT_FOR_LANES(i, batch) {
        vec3 color = load3(batch->color, i);
        color.x = read_color(batch, i, -parameters.fringe_width, 0).x;
        color.z = read_color(batch, i, parameters.fringe_width, 0).z;
        const vfloat scan_line_mask = vstep(0.5F, vfract(get_pixel_position(batch, i).y / 4.0F));
        store3(batch->color, i, scale3(color, 1.0F - parameters.scan_line_darkness * scan_line_mask));
    }
}

TINCT_PLUGIN(.name = "PLUGIN_NAME", .help = "Color fringes and scan lines", .params = params,
             .state_size = sizeof(State), .plan_effect = plan_effect, .shade_pixels = shade_pixels);
