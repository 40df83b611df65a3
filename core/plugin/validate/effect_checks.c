// The stages run on one batch of a synthetic frame. An undeclared input or an insufficient radius is detected
// as a change of the output when every input and the maximum radius are provided.
#include "plugin/validate/effect_checks.h"

#include "base/cpu.h"
#include "base/thread_pool.h"
#include "plugin/effect_chain.h"

#include <string.h>

constexpr int PLANE_STRIDE = TINCT_EFFECT_BATCH_WIDTH + 2 * TINCT_MAX_EFFECT_RADIUS;
constexpr int PLANE_SIZE =
    PLANE_STRIDE * (TINCT_BATCH / TINCT_EFFECT_BATCH_WIDTH + 2 * TINCT_MAX_EFFECT_RADIUS);
constexpr int PLANE_ORIGIN = TINCT_MAX_EFFECT_RADIUS * (PLANE_STRIDE + 1);
// The offset in floats between consecutive planes, which overlap.
constexpr int PLANE_SPACING = 3 * PLANE_STRIDE + 5;
constexpr int CONCURRENT_RUN_COUNT = 64;

typedef struct InputDescription {
    const char *flag_name;
    uint32_t flag;
    int first_plane, plane_count;
} InputDescription;

#define INPUT_DESCRIPTION(name, first_plane, plane_count) \
    {"TINCT_EFFECT_IN_" #name, TINCT_EFFECT_IN_##name, TINCT_PLANE_##first_plane, plane_count}
static const InputDescription INPUT_DESCRIPTIONS[] = {
    INPUT_DESCRIPTION(COLOR, COLOR, 5), INPUT_DESCRIPTION(DEPTH, INVERSE_DEPTH, 2),
    INPUT_DESCRIPTION(NORMAL, NORMAL, 3), INPUT_DESCRIPTION(ID, ID, 1),
    INPUT_DESCRIPTION(FILTERED, FILTERED, 4)};

typedef struct EffectCheck {
    ValidationRun *run;
    EffectStage effect;
    const char *stage_name;
    TinctEffectStage stage;
    uint32_t inputs; // the inputs that the stage may read
    Hash expected_hash;
    atomic_bool has_data_race;
    float plane_values[PLANE_SIZE + TINCT_PLANE_COUNT * PLANE_SPACING];
    float zero_plane[PLANE_SIZE];
} EffectCheck;

// Fills the planes with pseudorandom values up to 1, with runs of zeros for the background.
static void fill_plane_values(EffectCheck *check) {
    for (uint32_t i = 0; i < COUNT_OF(check->plane_values); i++)
        check->plane_values[i] =
            i % PLANE_SPACING / 7 % 5 == 0 ? 0 : (float)((i * i * 2654435761U >> 24) + 1) / 256;
}

static void fill_batch(const EffectCheck *check, uint32_t inputs, int radius, TinctEffectBatch *batch) {
    const ValidationFixture *fixture = check->run->fixture;
    *batch = (TinctEffectBatch){.count = TINCT_BATCH,
                                .radius = radius,
                                .frame = &fixture->frame,
                                .view = &fixture->view,
                                .background = {0.5F, 0.5F, 0.5F, 1},
                                .mean_inverse_depth = 1,
                                .inverse_depth_deviation = 0.2F,
                                .stride = PLANE_STRIDE};
    for (const InputDescription *input = INPUT_DESCRIPTIONS;
         input < INPUT_DESCRIPTIONS + COUNT_OF(INPUT_DESCRIPTIONS); input++)
        for (int plane = input->first_plane; plane < input->first_plane + input->plane_count; plane++)
            batch->planes[plane] =
                (inputs & input->flag ? check->plane_values + plane * PLANE_SPACING : check->zero_plane) +
                PLANE_ORIGIN;
    const float max_color = check->effect.plan.runs_after_tone_mapping ? 1 : 20;
    for (int i = 0; i < TINCT_BATCH; i++) {
        for (int channel = 0; channel < 4; channel++)
            batch->color[channel][i] =
                check->plane_values[channel * PLANE_SPACING + i] * (channel < 3 ? max_color : 1);
        batch->tone_weight[i] = check->effect.plan.runs_after_tone_mapping ? 0 : batch->color[3][i];
    }
}

// Returns the hash of the output rows.
static Hash run_stage(const EffectCheck *check, uint32_t inputs, int radius, TinctEffectBatch *batch) {
    fill_batch(check, inputs, radius, batch);
    check->stage(check->effect.state, batch);
    Hash output_hash = hash_bytes(batch->color, sizeof batch->color);
    hash_append(&output_hash, batch->tone_weight, sizeof batch->tone_weight);
    return output_hash;
}

static bool has_expected_result(const EffectCheck *check, uint32_t inputs, int radius) {
    TinctEffectBatch batch;
    return hash_is_equal(run_stage(check, inputs, radius, &batch), check->expected_hash);
}

#define set_stage_error(check, error, format, ...)                                                           \
    set_error(error, TINCT_ERROR_PLUGIN, "%s " format " %s", (check)->stage_name __VA_OPT__(, ) __VA_ARGS__, \
              (check)->run->description)

static bool check_outputs(EffectCheck *check, TinctError *error) {
    const size_t state_size = check->effect.plugin->state_size;
    const Hash state_hash = hash_bytes(check->effect.state, state_size);
    TinctEffectBatch batch;
    check->expected_hash = run_stage(check, check->inputs, check->effect.plan.radius, &batch);
    hash_append(&check->run->output_hash, &check->expected_hash, sizeof(Hash));
    for (int i = 0; i < TINCT_BATCH; i++)
        if (!isfinite(batch.color[0][i] + batch.color[1][i] + batch.color[2][i] + batch.color[3][i] +
                      batch.tone_weight[i]))
            return set_stage_error(check, error, "writes a non-finite color");
    if (!hash_is_equal(state_hash, hash_bytes(check->effect.state, state_size)))
        return set_stage_error(check, error, "writes to the state, which threads share,");
    return has_expected_result(check, check->inputs, check->effect.plan.radius) ||
           set_stage_error(check, error, "produces different results for the same input");
}

// With TINCT_MAX_EFFECT_RADIUS, the accessors do not clamp the offsets to the plan's radius.
static bool check_declared_inputs_and_radius(const EffectCheck *check, TinctError *error) {
    const int radius = check->effect.plan.radius;
    for (const InputDescription *input = INPUT_DESCRIPTIONS;
         input < INPUT_DESCRIPTIONS + COUNT_OF(INPUT_DESCRIPTIONS); input++)
        if (!(check->inputs & input->flag) &&
            !has_expected_result(check, check->inputs | input->flag, radius))
            return set_stage_error(check, error, "reads an image that is not among its inputs (%s)",
                                   input->flag_name);
    return has_expected_result(check, check->inputs, TINCT_MAX_EFFECT_RADIUS) ||
           set_stage_error(check, error, "reads beyond the plan's radius of %d", radius);
}

static void run_concurrent_check(void *context, size_t, size_t, int) {
    EffectCheck *check = context;
    if (!has_expected_result(check, check->inputs, check->effect.plan.radius))
        check->has_data_race = true;
}

static bool check_thread_safety(EffectCheck *check, TinctError *error) {
    ThreadPool *pool = thread_pool_create(4, error);
    if (!pool)
        return false;
    thread_pool_run(pool, CONCURRENT_RUN_COUNT, 1, run_concurrent_check, check);
    thread_pool_destroy(pool);
    return !check->has_data_race ||
           set_stage_error(check, error, "produces different results on concurrent threads");
}

// Returns the minimum time per pixel over several runs.
static double measure_nanoseconds_per_element(const EffectCheck *check) {
    double min_seconds = INFINITY;
    for (int i = 0; i < 16; i++) {
        TinctEffectBatch batch;
        fill_batch(check, check->inputs, check->effect.plan.radius, &batch);
        const double start_time = get_monotonic_seconds();
        check->stage(check->effect.state, &batch);
        min_seconds = fmin(min_seconds, get_monotonic_seconds() - start_time);
    }
    return 1e9 * min_seconds / (double)TINCT_BATCH;
}

static bool check_pixel_stage(EffectCheck *check, const char *stage_name, TinctEffectStage stage,
                              uint32_t inputs, TinctError *error) {
    check->stage_name = stage_name;
    check->stage = stage;
    check->inputs = inputs;
    watchdog_begin_step(check->run->watchdog, "in %s %s", stage_name, check->run->description);
    if (!check_outputs(check, error) || !check_declared_inputs_and_radius(check, error))
        return false;
    if (check->run->has_extended_checks)
        check->run->nanoseconds_per_element = measure_nanoseconds_per_element(check);
    return !check->run->has_extended_checks || check_thread_safety(check, error);
}

static bool check_plan_and_stages(EffectCheck *check, TinctError *error) {
    const ValidationRun *run = check->run;
    const TinctPlugin *plugin = check->effect.plugin;
    watchdog_begin_step(run->watchdog, "in plan_effect %s", run->description);
    if (!effect_stage_run_plan(&check->effect, &run->fixture->frame, &run->fixture->view, error))
        return set_error(error, error->code, "%s, %s", error->message, run->description);
    const uint32_t inputs = check->effect.plan.inputs;
    const bool has_prefilter = plugin->prefilter_pixels && inputs & TINCT_EFFECT_IN_FILTERED;
    return (!has_prefilter || check_pixel_stage(check, "prefilter_pixels", plugin->prefilter_pixels,
                                                inputs & ~(uint32_t)TINCT_EFFECT_IN_FILTERED, error)) &&
           check_pixel_stage(check, "shade_pixels", plugin->shade_pixels, inputs, error);
}

bool check_effect_stages(ValidationRun *run, TinctError *error) {
    EffectCheck *check = allocate_zeroed(1, sizeof *check);
    if (!check)
        return set_memory_error(error);
    check->run = run;
    check->effect = (EffectStage){.plugin = run->instance->plugin, .state = run->instance->state};
    fill_plane_values(check);
    const bool has_passed = check_plan_and_stages(check, error);
    free(check);
    return has_passed;
}
