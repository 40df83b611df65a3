// A deformer whose effects have closed-form expected values.
#include <tinct/lanes.h>

#include <math.h>

typedef struct Bend {
    float inflate;    // the interpolation factor toward the sphere of radius 2
    float angle;      // radians about z
    float fall_speed; // units per second along the world's -y
    float shear;      // y increases by shear * x of the rest position, through an attribute
    bool emits_nan;
    float max_edge_length;
} Bend;

static const TinctParam params[] = {
    {TINCT_PARAM(Bend, inflate, FLOAT), .initial = "0", .max = 9, .live = true,
     .help = "Interpolates toward a sphere"},
    {TINCT_PARAM(Bend, angle, FLOAT), .initial = "0", .max = 9, .live = true, .help = "Rotates about z"},
    {TINCT_PARAM(Bend, fall_speed, FLOAT), .initial = "0", .max = 9, .live = true,
     .help = "Translates along -y"},
    {TINCT_PARAM(Bend, shear, FLOAT), .initial = "0", .max = 9, .help = "Shears y by x"},
    {TINCT_PARAM(Bend, emits_nan, BOOL), .initial = "false", .help = "Outputs NaN positions"},
    {TINCT_PARAM(Bend, max_edge_length, FLOAT), .initial = "0", .max = 9, .live = true,
     .help = "Sets TinctPlan.max_edge_length"},
    {},
};

static bool prepare_attributes(const void *state, const TinctMesh *mesh, float *attributes,
                               const TinctHost *) {
    for (size_t i = 0; i < mesh->vertex_count; i++)
        attributes[5 * i + 4] = ((const Bend *)state)->shear * mesh->positions[3 * i];
    return true;
}

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    plan->needs_placement = ((const Bend *)state)->fall_speed > 0;
    plan->max_edge_length = ((const Bend *)state)->max_edge_length;
}

static void deform_vertices(const void *state, TinctBatch *batch) {
    const Bend *bend = state;
    const float cosine = cosf(bend->angle);
    const float sine = sinf(bend->angle);
    const vec3 displacement = rotate3(batch->node->mesh_from_world,
                                      make3(0.0F, -bend->fall_speed * (float)batch->frame->time, 0.0F));
    TINCT_FOR_LANES(i, batch) {
        vec3 position = load3(batch->position, i);
        position = mix3(position, scale3(normalize3(position), 2.0F), bend->inflate);
        position = make3(cosine * position.x - sine * position.y,
                         sine * position.x + cosine * position.y + load(batch->attribute[4], i), position.z);
        store3(batch->position, i, bend->emits_nan ? scale3(position, NAN) : add3(position, displacement));
    }
}

TINCT_PLUGIN(.name = "bend", .help = "A deformer for tests", .params = params, .state_size = sizeof(Bend),
             .attribute_count = 5, .prepare = prepare_attributes, .plan = plan_draw,
             .deform = deform_vertices);
