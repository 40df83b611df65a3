// A pattern that outputs one of its inputs as the base color, or writes one of its outputs. The plugin is
// built under two names, so that a chain can contain two instances with different parameters.
#include <tinct/lanes.h>
#include <tinct/lanes/mesh.h>
#include <tinct/lanes/pattern.h>

typedef enum InspectMode {
    MODE_MODEL,
    MODE_MODEL_NORMAL,
    MODE_WORLD,
    MODE_CAMERA,
    MODE_GRADIENTS,
    MODE_CHECKER,
    MODE_MESH_DATA,
    MODE_ALPHA,
    MODE_MASK,
    MODE_ADD,
    MODE_MATERIAL,
    MODE_BUMP,
    MODE_MODULATE,
} InspectMode;

typedef struct InspectState {
    int mode;
    int varyings;
} InspectState;

static const TinctParam params[] = {
    {TINCT_PARAM(InspectState, mode, CHOICE), .initial = "model",
     .help = "The pattern input to display, or the output to write",
     .choices =
         "model model_normal world camera gradients checker mesh_data alpha mask add material bump modulate"},
    {TINCT_PARAM(InspectState, varyings, INT), .initial = "3", .min = 3, .max = 16,
     .help = "The varying count"},
    {},
};

// The attribute is a quarter of the number of primitives that use the vertex.
static bool prepare_attributes(const void *, const TinctMesh *mesh, float *attributes, const TinctHost *) {
    for (uint32_t i = 0; i < mesh->index_count; i++)
        attributes[mesh->indices[i] - mesh->first_vertex] += 0.25F;
    return true;
}

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    const InspectState *inspect_state = state;
    plan->vertex_inputs = TINCT_IN_VERTEX_INDEX;
    plan->varying_count = inspect_state->varyings;
    plan->fragment_inputs |= TINCT_IN_MODEL_NORMAL | TINCT_IN_GRADIENTS;
    if (inspect_state->mode == MODE_ALPHA || inspect_state->mode == MODE_MASK)
        plan->pattern_outputs = TINCT_OUT_ALPHA;
    if (inspect_state->mode == MODE_MASK || inspect_state->mode == MODE_ADD)
        plan->layers[0].blend = inspect_state->mode == MODE_MASK ? TINCT_BLEND_MASK : TINCT_BLEND_ADD;
    if (inspect_state->mode == MODE_MATERIAL)
        plan->pattern_outputs = TINCT_OUT_METALLIC | TINCT_OUT_ROUGHNESS | TINCT_OUT_EMISSION;
    if (inspect_state->mode == MODE_BUMP)
        plan->pattern_outputs = TINCT_OUT_NORMAL;
}

static void shade_vertices(const void *state, TinctBatch *batch) {
    const InspectState *inspect_state = state;
    const TinctAttribute *quality_attribute = find_named_attribute(batch->node->mesh, "quality");
    TINCT_FOR_LANES(i, batch) {
        const vec3 mesh_data = make3(load_named_attribute(quality_attribute, batch, i).x,
                                     load_vertex_color(batch, i).y, load(batch->attribute[0], i));
        store3(batch->varying, i,
               inspect_state->mode == MODE_MESH_DATA  ? mesh_data
               : inspect_state->mode == MODE_MODULATE ? make3(1.0F, 0.5F, 0.25F)
                                                      : load3(batch->position, i));
        for (int varying_index = 3; varying_index < inspect_state->varyings; varying_index++)
            store(batch->varying[varying_index], i, vzero());
    }
}

// Red compares the gradients of the position with the gradients of the position varyings. Green is the
// vertical gradient of the depth. Blue is the length of the vertical gradient of the model position.
static vec3 encode_gradients(TinctBatch *batch, int i) {
    vfloat gradient_error = vzero();
    for (int axis = 0; axis < 2; axis++)
        gradient_error +=
            distance3(load3(batch->position_gradient[axis], i), load3(batch->varying_gradient[axis], i));
    return scale3(make3(100.0F * gradient_error, load(batch->position_gradient[1][2], i),
                        length3(load3(batch->model_position_gradient[1], i))),
                  10.0F);
}

static vec3 evaluate_checker(TinctBatch *batch, int i) {
    const vec3 position = scale3(load3(batch->model_position, i), 200.0F);
    const vec3 footprint = scale3(load_fwidth3(batch->model_position_gradient, i), 200.0F);
    return grey3(compute_filtered_checker(make2(position.x, position.z), make2(footprint.x, footprint.z)));
}

static vec3 compute_color(InspectMode mode, TinctBatch *batch, int i) {
    switch (mode) {
    case MODE_MODEL:
        return mad3(load3(batch->model_position, i), 0.5F, grey3(0.5F));
    case MODE_MODEL_NORMAL:
        return mad3(normalize3(load3(batch->model_normal, i)), 0.5F, grey3(0.5F));
    case MODE_WORLD:
        return mad3(load_world_position(batch, i), 0.25F, grey3(0.5F));
    case MODE_CAMERA:
        return scale3(splat3(batch->view->camera_position), 0.1F);
    case MODE_GRADIENTS:
        return encode_gradients(batch, i);
    case MODE_CHECKER:
        return evaluate_checker(batch, i);
    case MODE_MESH_DATA:
        return load3(batch->varying, i);
    case MODE_MODULATE:
        return mul3(load3(batch->color, i), load3(batch->varying, i));
    default:
        return load3(batch->color, i);
    }
}

static void shade_material(const void *state, TinctBatch *batch) {
    const InspectMode mode = (InspectMode)((const InspectState *)state)->mode;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->color, i, compute_color(mode, batch, i));
        if (mode == MODE_ALPHA || mode == MODE_MASK)
            store(batch->color[3], i, vselect(load(batch->model_position[0], i) > 0.0F, 0.8F, 0.2F));
        if (mode == MODE_BUMP)
            apply_bump(batch, i, make3(0.75F, 0.0F, 0.0F));
        if (mode != MODE_MATERIAL)
            continue;
        store(batch->metallic, i, splat(1.0F));
        store(batch->roughness, i, splat(0.125F));
        store3(batch->emission, i, make3(0.2F, 0.0F, 0.0F));
    }
}

TINCT_PLUGIN(.name = PLUGIN_NAME, .help = "Shows the inputs and outputs of a pattern", .params = params,
             .state_size = sizeof(InspectState), .attribute_count = 1, .prepare = prepare_attributes,
             .plan = plan_draw, .shade_vertices = shade_vertices, .shade_material = shade_material);
