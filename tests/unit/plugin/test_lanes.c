#include "base/cpu.h"
#include "base/math.h"
#include "base/memory.h"
#include "lanes_cases.h"
#include "support/support.h"

#include <tinct/plugin.h>

constexpr int BATCH_COUNT = 400;

ISA_DECLARE(LanesKernel, evaluate_lanes_case);

typedef struct AccuracyCase {
    const char *expression;
    double x_min, x_max, y_min, y_max;
    double max_absolute_error, max_relative_error;
} AccuracyCase;

typedef struct NoiseCase {
    const char *expression;
    double min, max, mean, min_standard_deviation;
} NoiseCase;

#define INITIALIZE_ACCURACY_CASE(expression, reference, ...) {#expression, __VA_ARGS__},
#define INITIALIZE_NOISE_CASE(expression, ...) {#expression, __VA_ARGS__},
static const AccuracyCase ACCURACY_CASES[] = {LANES_CASES(INITIALIZE_ACCURACY_CASE)};
static const NoiseCase NOISE_EXPECTATIONS[] = {NOISE_CASES(INITIALIZE_NOISE_CASE)};

static double evaluate_hermite(double t) {
    return t * t * (3 - 2 * t);
}

#define RETURN_REFERENCE(expression, reference, ...) \
    if (case_index-- == 0)                           \
        return reference;

static double evaluate_reference(int case_index, double x, double y) {
    LANES_CASES(RETURN_REFERENCE)
    return NAN;
}

static TinctIsa detect_widest_isa(void) {
    TinctIsa isa = TINCT_ISA_BASELINE;
    assert_true(cpu_select_isa(&isa, nullptr));
    return isa;
}

// The first two elements of `row` are `min_value` and `max_value`.
static void fill_random_row(float *row, double min_value, double max_value, uint64_t *random_state) {
    for (int i = 0; i < TINCT_BATCH; i++) {
        const double fraction = i < 2 ? i : generate_unit_random(random_state);
        row[i] = (float)(min_value > 0 ? min_value * pow(max_value / min_value, fraction)
                                       : min_value * (1 - fraction) + max_value * fraction);
    }
}

static void check_accuracy_case(int case_index, uint64_t *random_state) {
    const AccuracyCase *test_case = &ACCURACY_CASES[case_index];
    TinctRow x;
    TinctRow y;
    TinctRow result_rows[TINCT_ISA_COUNT];
    fill_random_row(x, test_case->x_min, test_case->x_max, random_state);
    fill_random_row(y, test_case->y_min, test_case->y_max, random_state);
    const TinctIsa widest_isa = detect_widest_isa();
    for (TinctIsa isa = 0; isa <= widest_isa; isa++)
        ISA_SELECT(evaluate_lanes_case, isa)(case_index, x, y, result_rows[isa]);
    for (int i = 0; i < TINCT_BATCH; i++) {
        const double expected_value = evaluate_reference(case_index, x[i], y[i]);
        for (TinctIsa isa = 0; isa <= widest_isa; isa++)
            if (!(fabs(result_rows[isa][i] - expected_value) <=
                  test_case->max_absolute_error + test_case->max_relative_error * fabs(expected_value)))
                fail_msg("%s is %.9g, not %.9g, at x = %.9g, y = %.9g on %s", test_case->expression,
                         result_rows[isa][i], expected_value, x[i], y[i], cpu_get_isa_name(isa));
    }
}

static void test_functions_meet_error_bounds_on_every_isa(void **) {
    uint64_t random_state = 1;
    for (int case_index = 0; case_index < (int)COUNT_OF(ACCURACY_CASES); case_index++)
        for (int batch_index = 0; batch_index < BATCH_COUNT; batch_index++)
            check_accuracy_case(case_index, &random_state);
}

// Adds one batch of noise values to `moment_sums[0]`, and their squares to `moment_sums[1]`.
static void accumulate_noise_moments(int case_index, uint64_t *random_state, double moment_sums[2]) {
    TinctRow x;
    TinctRow y;
    TinctRow baseline_row;
    TinctRow result_row;
    fill_random_row(x, -500, 500, random_state);
    fill_random_row(y, -500, 500, random_state);
    evaluate_lanes_case_baseline((int)COUNT_OF(ACCURACY_CASES) + case_index, x, y, baseline_row);
    for (TinctIsa isa = 1; isa <= detect_widest_isa(); isa++) {
        ISA_SELECT(evaluate_lanes_case, isa)((int)COUNT_OF(ACCURACY_CASES) + case_index, x, y, result_row);
        for (int i = 0; i < TINCT_BATCH; i++)
            assert_near(result_row[i], baseline_row[i], 1e-5);
    }
    for (int i = 0; i < TINCT_BATCH; i++) {
        assert_true(baseline_row[i] >= NOISE_EXPECTATIONS[case_index].min &&
                    baseline_row[i] <= NOISE_EXPECTATIONS[case_index].max);
        moment_sums[0] += baseline_row[i];
        moment_sums[1] += baseline_row[i] * baseline_row[i];
    }
}

static void test_noise_has_expected_distribution_on_every_isa(void **) {
    uint64_t random_state = 2;
    for (int case_index = 0; case_index < (int)COUNT_OF(NOISE_EXPECTATIONS); case_index++) {
        double moment_sums[2] = {0};
        for (int batch_index = 0; batch_index < BATCH_COUNT; batch_index++)
            accumulate_noise_moments(case_index, &random_state, moment_sums);
        const double mean = moment_sums[0] / (BATCH_COUNT * TINCT_BATCH);
        assert_near(mean, NOISE_EXPECTATIONS[case_index].mean, 0.005);
        assert_true(sqrt(moment_sums[1] / (BATCH_COUNT * TINCT_BATCH) - mean * mean) >
                    NOISE_EXPECTATIONS[case_index].min_standard_deviation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_functions_meet_error_bounds_on_every_isa),
        cmocka_unit_test(test_noise_has_expected_distribution_on_every_isa),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
