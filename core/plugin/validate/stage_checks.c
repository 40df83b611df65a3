// A stage first runs on a reference batch. Every further run must reproduce the reference outputs: in reverse
// order, in a partial batch with arbitrary padding, with undeclared inputs set to NaN, and on several
// threads.
#include "base/cpu.h"
#include "plugin/validate/rows.h"

#include <pthread.h>
#include <string.h>

constexpr int GUARD_ROW_COUNT = 8;
constexpr int THREAD_COUNT = 3;
constexpr int REPETITION_COUNT = 100;
// The element count of a partial batch, and the number of its elements that are not padding.
constexpr int PARTIAL_BATCH_SIZE = 48;
constexpr int VALID_ELEMENT_COUNT = 37;

// A batch between guard rows, which detect out-of-bounds writes.
typedef struct GuardedBatch {
    TinctRow leading_guard[GUARD_ROW_COUNT];
    TinctBatch batch;
    TinctRow trailing_guard[GUARD_ROW_COUNT];
} GuardedBatch;

typedef struct StageTest {
    ValidationRun *run;
    StageContract contract;
    const TinctBatch *input_batch;
    TinctBatch expected_batch; // the result of the reference run
    TinctError *error;
} StageTest;

#define set_stage_error(stage_test, format, ...)                                                        \
    set_error((stage_test)->error, TINCT_ERROR_PLUGIN, "%s " format " %s", (stage_test)->contract.name, \
              __VA_ARGS__, (stage_test)->run->description)

static float *get_row(const TinctBatch *batch, int row_index) {
    return (float *)((const char *)batch + offsetof(TinctBatch, position) +
                     (size_t)row_index * sizeof(TinctRow));
}

static bool is_memory_equal(const void *left, const void *right, size_t byte_count) {
    return memcmp(left, right, byte_count) == 0;
}

// Runs the stage on `batch`, and fails if the stage writes outside the first `batch->count` elements of its
// output rows.
static bool run_guarded_stage(const StageTest *stage_test, TinctBatch *batch) {
    GuardedBatch guarded_batch;
    memset(&guarded_batch, 0xa5, sizeof guarded_batch);
    TinctRow guard_pattern[GUARD_ROW_COUNT];
    memset(guard_pattern, 0xa5, sizeof guard_pattern);
    memcpy(&guarded_batch.batch, batch, sizeof *batch);
    stage_test->contract.function(stage_test->run->instance->state, &guarded_batch.batch);
    if (!is_memory_equal(guarded_batch.leading_guard, guard_pattern, sizeof guard_pattern) ||
        !is_memory_equal(guarded_batch.trailing_guard, guard_pattern, sizeof guard_pattern) ||
        !is_memory_equal(&guarded_batch.batch, batch, offsetof(TinctBatch, position)))
        return set_stage_error(stage_test, "writes past %s", "the rows of the batch");
    for (int row_index = 0; row_index < BATCH_ROW_COUNT; row_index++) {
        const bool is_output = is_output_row(&stage_test->contract, row_index);
        const int first_unchanged_index = is_output ? batch->count : 0;
        if (is_memory_equal(get_row(&guarded_batch.batch, row_index) + first_unchanged_index,
                            get_row(batch, row_index) + first_unchanged_index,
                            (size_t)(TINCT_BATCH - first_unchanged_index) * sizeof(float)))
            continue;
        if (!is_output &&
            stage_test->contract.function == stage_test->run->instance->plugin->shade_material &&
            get_output_flag_name(row_index))
            return set_stage_error(stage_test, "writes %s, but the plan's pattern_outputs lacks %s,",
                                   get_row_name(row_index), get_output_flag_name(row_index));
        return is_output
                   ? set_stage_error(stage_test, "writes past batch->count in %s", get_row_name(row_index))
                   : set_stage_error(stage_test, "writes past its output rows, into a row of %s,",
                                     get_row_name(row_index));
    }
    memcpy(batch, &guarded_batch.batch, sizeof *batch);
    return true;
}

static bool is_required_row(const StageContract *contract, int row_index) {
    return is_output_row(contract, row_index) &&
           !(contract->is_last_row_optional && row_index == contract->first_row + contract->row_count - 1);
}

// The tolerance allows per-vector fast paths, whose rounding depends on the neighboring elements.
static bool is_close_to_expected(const StageTest *stage_test, const TinctBatch *batch, int element_count) {
    for (int row_index = 0; row_index < BATCH_ROW_COUNT; row_index++) {
        if (!is_required_row(&stage_test->contract, row_index))
            continue;
        for (int i = 0; i < element_count; i++) {
            const float expected_value = get_row(&stage_test->expected_batch, row_index)[i];
            if (!(fabsf(get_row(batch, row_index)[i] - expected_value) <=
                  1e-4F * fmaxf(1, fabsf(expected_value))))
                return false;
        }
    }
    return true;
}

static void reverse_batch(TinctBatch *batch) {
    for (int row_index = 0; row_index < BATCH_ROW_COUNT; row_index++) {
        float *values = get_row(batch, row_index);
        for (int i = 0; i < TINCT_BATCH / 2; i++) {
            const float swapped_value = values[TINCT_BATCH - 1 - i];
            values[TINCT_BATCH - 1 - i] = values[i];
            values[i] = swapped_value;
        }
    }
}

// ---- The checks of one stage ----

static bool check_finite_outputs(const StageTest *stage_test) {
    for (int row_index = 0; row_index < BATCH_ROW_COUNT; row_index++)
        for (int i = 0; i < TINCT_BATCH && is_required_row(&stage_test->contract, row_index); i++)
            if (!isfinite(get_row(&stage_test->expected_batch, row_index)[i]))
                return set_stage_error(stage_test, "leaves %s non-finite (NaN, infinite or never written)",
                                       get_row_name(row_index));
    return true;
}

static bool check_determinism(const StageTest *stage_test) {
    TinctBatch batch = *stage_test->input_batch;
    if (!run_guarded_stage(stage_test, &batch))
        return false;
    if (!is_memory_equal(get_row(&batch, 0), get_row(&stage_test->expected_batch, 0),
                         BATCH_ROW_COUNT * sizeof(TinctRow)))
        return set_stage_error(stage_test, "produces different results %s", "for the same batch");
    batch = *stage_test->input_batch;
    reverse_batch(&batch);
    if (!run_guarded_stage(stage_test, &batch))
        return false;
    reverse_batch(&batch);
    return is_close_to_expected(stage_test, &batch, TINCT_BATCH) ||
           set_stage_error(stage_test, "produces different results %s", "when the batch is in another order");
}

static bool check_padding(const StageTest *stage_test) {
    static const float padding_values[] = {NAN, INFINITY, -1e30F, 0};
    TinctBatch batch = *stage_test->input_batch;
    batch.count = PARTIAL_BATCH_SIZE;
    for (int row_index = 0; row_index < BATCH_ROW_COUNT; row_index++)
        for (int i = VALID_ELEMENT_COUNT; i < PARTIAL_BATCH_SIZE && row_index != ROW_INDEX(vertex_index); i++)
            get_row(&batch, row_index)[i] = padding_values[i % (int)COUNT_OF(padding_values)];
    watchdog_begin_step(stage_test->run->watchdog,
                        "in %s, on padding that contains NaN and extreme values, %s",
                        stage_test->contract.name, stage_test->run->description);
    return run_guarded_stage(stage_test, &batch) &&
           (is_close_to_expected(stage_test, &batch, VALID_ELEMENT_COUNT) ||
            set_stage_error(stage_test, "produces different results %s", "when the batch has padding"));
}

static bool check_undeclared_inputs(const StageTest *stage_test) {
    TinctBatch poisoned_batch = *stage_test->input_batch;
    for (const RowGroup *group = ROW_GROUPS; group->name; group++) {
        if (is_input_group(&stage_test->contract, group))
            continue;
        memset(get_row(&poisoned_batch, group->first_row), 0xff, (size_t)group->row_count * sizeof(TinctRow));
        TinctBatch batch = poisoned_batch;
        stage_test->contract.function(stage_test->run->instance->state, &batch);
        if (is_close_to_expected(stage_test, &batch, TINCT_BATCH))
            continue;
        if (!is_group_available(&stage_test->contract, group))
            return set_stage_error(stage_test, "reads %s, which is not an input of this stage%s,",
                                   group->name, group->input_flag == TINCT_IN_COLOR ? VERTEX_COLOR_HINT : "");
        return set_stage_error(stage_test, "reads %s, but the plan does not request %s,", group->name,
                               group->input_flag_name);
    }
    return true;
}

typedef struct RaceTestThread {
    const StageTest *stage_test;
    bool is_reversed; // makes threads write different values to any scratch memory that they share
    bool has_passed;
} RaceTestThread;

static void *run_race_test(void *argument) {
    RaceTestThread *thread = argument;
    TinctBatch input_batch = *thread->stage_test->input_batch;
    if (thread->is_reversed)
        reverse_batch(&input_batch);
    thread->has_passed = true;
    for (int repetition = 0; repetition < REPETITION_COUNT && thread->has_passed; repetition++) {
        TinctBatch batch = input_batch;
        thread->stage_test->contract.function(thread->stage_test->run->instance->state, &batch);
        if (thread->is_reversed)
            reverse_batch(&batch);
        thread->has_passed = is_close_to_expected(thread->stage_test, &batch, TINCT_BATCH);
    }
    return nullptr;
}

static bool check_thread_safety(const StageTest *stage_test) {
    watchdog_begin_step(stage_test->run->watchdog, "in %s, on several threads at once, %s",
                        stage_test->contract.name, stage_test->run->description);
    RaceTestThread test_threads[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    int started_thread_count = 0;
    for (; started_thread_count < THREAD_COUNT; started_thread_count++) {
        test_threads[started_thread_count] =
            (RaceTestThread){.stage_test = stage_test, .is_reversed = started_thread_count % 2};
        if (pthread_create(&threads[started_thread_count], nullptr, run_race_test,
                           &test_threads[started_thread_count]) != 0)
            break;
    }
    bool has_passed = true;
    for (int i = 0; i < started_thread_count; i++) {
        pthread_join(threads[i], nullptr);
        has_passed &= test_threads[i].has_passed;
    }
    if (started_thread_count < THREAD_COUNT)
        return set_error(stage_test->error, TINCT_ERROR_IO,
                         "cannot create the %d threads of the thread safety check", THREAD_COUNT);
    return has_passed || set_stage_error(stage_test, "produces different results %s", "on other threads");
}

// Returns the minimum time per element over REPETITION_COUNT calls, which excludes interference from other
// processes.
static double measure_nanoseconds_per_element(const StageTest *stage_test) {
    double min_seconds = INFINITY;
    for (int repetition = 0; repetition < REPETITION_COUNT; repetition++) {
        TinctBatch batch = *stage_test->input_batch;
        const double start_time = get_monotonic_seconds();
        stage_test->contract.function(stage_test->run->instance->state, &batch);
        min_seconds = fmin(min_seconds, get_monotonic_seconds() - start_time);
    }
    return min_seconds * 1e9 / (double)TINCT_BATCH;
}

bool check_stage(ValidationRun *run, StageContract contract, TinctBatch *batch, TinctError *error) {
    StageTest stage_test = {
        .run = run, .contract = contract, .input_batch = batch, .expected_batch = *batch, .error = error};
    const size_t state_size = run->instance->plugin->state_size;
    const Hash state_hash = hash_bytes(run->instance->state, state_size);
    watchdog_begin_step(run->watchdog, "in %s %s", contract.name, run->description);
    if (!run_guarded_stage(&stage_test, &stage_test.expected_batch))
        return false;
    if (!hash_is_equal(hash_bytes(run->instance->state, state_size), state_hash))
        return set_stage_error(&stage_test, "writes to %s", "the state, which all threads share,");
    if (!check_finite_outputs(&stage_test) || !check_determinism(&stage_test) ||
        !check_undeclared_inputs(&stage_test))
        return false;
    if (!check_padding(&stage_test) || (run->has_extended_checks && !check_thread_safety(&stage_test)))
        return false;
    if (run->has_extended_checks)
        run->nanoseconds_per_element = measure_nanoseconds_per_element(&stage_test);
    *batch = stage_test.expected_batch;
    for (int row_index = 0; row_index < BATCH_ROW_COUNT; row_index++)
        if (is_output_row(&contract, row_index))
            hash_append(&run->output_hash, get_row(batch, row_index), sizeof(TinctRow));
    return true;
}
