// PLUGIN_NAME: a Tinct plugin that draws stripes on a lit surface.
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
    float stripes;
    float ink[3];
} State;

static const TinctParam params[] = {
    {TINCT_PARAM(State, stripes, FLOAT), .initial = "12", .min = 0, .max = 1000, .live = true,
     .help = "Number of stripes over the mesh"},
    {TINCT_PARAM(State, ink, COLOR), .initial = "#1f4e8c", .live = true, .help = "Color of the stripes"},
    {0},
};

// The rows of `varying`, interpolated from vertices to fragments. The light has three rows: R, G and B.
enum { LIGHT_ROW = 0, HEIGHT_ROW = 3, VARYING_COUNT = 4 };

// Runs before each frame, and declares the batch rows that the stages read.
static void plan_frame(void *state, const TinctFrame *frame, TinctPlan *plan) {
    (void)state;
    (void)frame;
    plan->vertex_inputs = TINCT_IN_LIGHTING | TINCT_IN_REST_POSITION;
    plan->varying_count = VARYING_COUNT;
    plan->fragment_inputs = TINCT_IN_COLOR;
}

// The vertex shader. A vfloat is a SIMD vector with one lane per vertex, and a vec3 is three vfloats.
static void shade_vertices(const void *state, TinctBatch *batch) {
    (void)state;
    const TinctMesh *mesh = batch->node->mesh;
    TINCT_FOR_LANES(i, batch) {
        const vec3 light = diffuse_light(batch->view, load3(batch->position, i), load3(batch->normal, i));
        const vfloat height = load3(batch->rest_position, i).y - mesh->center[1];
        store3(batch->varying + LIGHT_ROW, i, light);
        store(batch->varying[HEIGHT_ROW], i, height / (2 * mesh->radius));
    }
}

// The fragment shader: computes the color and alpha of each fragment.
static void shade_fragments(const void *state, TinctBatch *batch) {
    const State parameters = *(const State *)state;
    TINCT_FOR_LANES(i, batch) {
        const vfloat triangle_wave =
            vabs(vfract(load(batch->varying[HEIGHT_ROW], i) * parameters.stripes) - 0.5F);
        const vec4 color = load4(batch->color, i);
        const vec3 albedo =
            mix3(xyz(color), splat3(parameters.ink), vsmoothstep(0.23F, 0.27F, triangle_wave));
        store4(batch->result, i, make4(mul3(albedo, load3(batch->varying + LIGHT_ROW, i)), color.w));
    }
}

TINCT_PLUGIN(.name = "PLUGIN_NAME", .help = "Stripes on a lit surface", .params = params,
             .state_size = sizeof(State), .plan = plan_frame, .shade_vertices = shade_vertices,
             .shade_fragments = shade_fragments);
