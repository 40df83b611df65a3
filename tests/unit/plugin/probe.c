#include "probe.h"

static const TinctParam params[] = {
    {TINCT_PARAM(Probe, gain, FLOAT), .initial = "0.5", .max = 2, .live = true, .help = ""},
    {TINCT_PARAM(Probe, steps, INT), .initial = "2", .max = 20, .help = ""},
    {TINCT_PARAM(Probe, flag, BOOL), .initial = "yes", .help = ""},
    {TINCT_PARAM(Probe, mode, CHOICE), .initial = "two", .choices = "one two three", .help = ""},
    {TINCT_PARAM(Probe, shift, VECTOR), .initial = "1 2 3", .min = -5, .max = 5, .help = ""},
    {TINCT_PARAM(Probe, tint, COLOR), .initial = "#808080", .help = ""},
    {TINCT_PARAM(Probe, color_map, COLOR_MAP), .help = ""},
    {TINCT_PARAM(Probe, data_map, DATA_MAP), .help = ""},
    {TINCT_PARAM(Probe, mesh, MESH), .help = ""},
    {},
};

static const void *build_texture(const TinctHost *host) {
    return host->make_texture(host, (float[]){1, 0, 0, 1}, 1, 1, TINCT_TEXEL_F32, (TinctSampler){});
}

static bool create_instance(void *state, const TinctHost *host) {
    Probe *probe = state;
    probe->prepare_count = host->allocate(host, sizeof *probe->prepare_count);
    probe->generated_texture = build_texture(host);
    probe->shared_texture = host->get_shared_data(host, build_texture);
    if (probe->steps == 13)
        return host->fail(host, "steps=%d is rejected", probe->steps);
    return probe->prepare_count && probe->generated_texture && probe->shared_texture;
}

static void destroy_instance(void *state) {
    const Probe *probe = state;
    if (probe->destroy_count)
        ++*probe->destroy_count;
}

static bool prepare_mesh(const void *state, const TinctMesh *mesh, float *attributes, const TinctHost *host) {
    const Probe *probe = state;
    ++*probe->prepare_count;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        attributes[i] = mesh->positions[3 * i] * (float)probe->steps;
    return probe->flag || host->fail(host, "flag is false");
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    Probe *probe = state;
    probe->planned_time = frame->time;
    plan->layer_count = probe->steps;
    plan->layers[1].cull = TINCT_CULL_FRONT;
}

static void run_empty_stage(const void *, TinctBatch *) {
}

#ifdef DEFORMER
#define KIND_MEMBERS .name = "deformer", .deform = run_empty_stage, .supports_virtual_textures = true
#else
#define KIND_MEMBERS .name = "probe", .shade_fragments = run_empty_stage
#endif

TINCT_PLUGIN(KIND_MEMBERS, .help = "", .params = params, .state_size = sizeof(Probe), .attribute_count = 1,
             .create = create_instance, .destroy = destroy_instance, .prepare = prepare_mesh,
             .plan = plan_draw);
