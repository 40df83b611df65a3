// PLUGIN_NAME: a Tinct deformer that moves ripples over the surface.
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
    float amplitude, ripple_count;
} State;

static const TinctParam params[] = {
    {TINCT_PARAM(State, amplitude, FLOAT), .initial = "0.05", .min = -1, .max = 1, .live = true,
     .help = "Height of the ripples, in bounding radii"},
    {TINCT_PARAM(State, ripple_count, FLOAT), .initial = "8", .min = 0, .max = 1000, .live = true,
     .help = "Number of ripples from bottom to top"},
    {0},
};

// Runs before each frame, and declares the inputs of deform_vertices besides the position.
static void plan_frame(void *state, const TinctFrame *frame, TinctPlan *plan) {
    (void)state;
    (void)frame;
    // The smooth normal is equal for all vertices at one position, so creases do not open.
    plan->vertex_inputs = TINCT_IN_SMOOTH_NORMAL;
    // A model with longer edges, in bounding radii, is tessellated. All its meshes then share one space.
    plan->max_edge_length = 0.05F;
}

// Moves the vertices; the center and radius of `mesh` are the whole model's. A vfloat is a SIMD vector with
// one lane per vertex.
static void deform_vertices(const void *state, TinctBatch *batch) {
    const State parameters = *(const State *)state;
    const TinctMesh *mesh = batch->node->mesh;
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        const vfloat height = (position.y - mesh->center[1]) / (2 * mesh->radius);
        const vfloat wave = vsin(TINCT_TAU * (height * parameters.ripple_count - (float)batch->frame->time));
        const vfloat offset = wave * parameters.amplitude * mesh->radius;
        store3(batch->position, i, mad3(load3(batch->smooth_normal, i), offset, position));
    }
}

TINCT_PLUGIN(.name = "PLUGIN_NAME", .help = "Moving ripples", .params = params, .state_size = sizeof(State),
             .plan = plan_frame, .deform = deform_vertices);
