// A surface with layers displaced along the smooth normal. The plugin can request every derived vertex
// attribute.
#include <tinct/lanes.h>

typedef struct Shell {
    int layers;
    float height; // of the last layer, in bounding radii
    bool tangents;
} Shell;

static const TinctParam params[] = {
    {TINCT_PARAM(Shell, layers, INT), .initial = "0", .max = 256, .live = true,
     .help = "Number of displaced layers"},
    {TINCT_PARAM(Shell, height, FLOAT), .initial = "0", .max = 9, .live = true,
     .help = "Height of the last layer"},
    {TINCT_PARAM(Shell, tangents, BOOL), .initial = "false", .live = true,
     .help = "Requests tangents and smooth normals"},
    {},
};

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    const Shell *shell = state;
    plan->vertex_inputs = (shell->tangents ? TINCT_IN_TANGENT : 0) |
                          (shell->tangents || shell->layers ? TINCT_IN_SMOOTH_NORMAL : 0);
    plan->reach = 2 * shell->height;
    plan->layer_count = 1 + shell->layers;
    for (int i = 1; i <= shell->layers; i++)
        plan->layers[i].displaced = true;
}

static void displace_vertices(const void *state, TinctBatch *batch) {
    const Shell *shell = state;
    const float height =
        shell->height * batch->node->mesh->radius * (float)batch->layer_index / (float)shell->layers;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->position, i, mad3(load3(batch->smooth_normal, i), height, load3(batch->position, i)));
    }
}

static void shade_fragments(const void *, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        store4(batch->result, i, make4(make3(1.0F, 1.0F, 1.0F), 1.0F));
    }
}

TINCT_PLUGIN(.name = "shell", .help = "A surface for tests", .params = params, .state_size = sizeof(Shell),
             .plan = plan_draw, .displace = displace_vertices, .shade_fragments = shade_fragments);
