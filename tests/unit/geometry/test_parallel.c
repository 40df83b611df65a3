// The data-parallel primitives, compared with serial references.
#include "geometry/parallel.h"
#include "support/support.h"

constexpr uint32_t ELEMENT_COUNTS[] = {0, 1, 100, 50'001};

static int create_pool(void **state) {
    return (*state = thread_pool_create(3, nullptr)) == nullptr;
}

static int destroy_pool(void **state) {
    thread_pool_destroy(*state);
    return 0;
}

static void test_exclusive_sums_match_formula(void **state) {
    for (size_t case_index = 0; case_index < COUNT_OF(ELEMENT_COUNTS); case_index++) {
        const uint32_t element_count = ELEMENT_COUNTS[case_index];
        uint32_t *counts = allocate_zeroed(element_count, sizeof *counts);
        for (uint32_t i = 0; i < element_count; i++)
            counts[i] = 2 * i + 1;
        assert_int_equal(compute_exclusive_sums(counts, element_count, *state),
                         element_count * element_count);
        for (uint32_t i = 0; i < element_count; i++)
            assert_int_equal(counts[i], i * i);
        free(counts);
    }
}

static void test_distinct_elements_are_numbered_by_first_occurrence(void **state) {
    for (size_t case_index = 0; case_index < COUNT_OF(ELEMENT_COUNTS); case_index++) {
        const uint32_t element_count = ELEMENT_COUNTS[case_index];
        uint32_t *indices = allocate_zeroed(element_count, sizeof *indices);
        uint32_t *expected_numbers = allocate_zeroed(element_count, sizeof *expected_numbers);
        uint32_t expected_distinct_count = 0;
        uint64_t random_state = 5;
        for (uint32_t i = 0; i < element_count; i++) {
            const bool is_first_occurrence =
                i == 0 || (generate_unit_random(&random_state) < 0.3 && i / 20'000 != 1);
            indices[i] = is_first_occurrence ? i : indices[(size_t)(generate_unit_random(&random_state) * i)];
            expected_numbers[i] =
                is_first_occurrence ? expected_distinct_count++ : expected_numbers[indices[i]];
        }
        uint32_t distinct_count = 0;
        uint32_t *first_occurrences =
            number_distinct_elements(indices, element_count, &distinct_count, *state);
        assert_int_equal(distinct_count, expected_distinct_count);
        for (uint32_t i = 0, next_number = 0; i < element_count; i++) {
            assert_int_equal(indices[i], expected_numbers[i]);
            if (indices[i] == next_number)
                assert_int_equal(first_occurrences[next_number++], i);
        }
        free(first_occurrences);
        free(expected_numbers);
        free(indices);
    }
}

// The low 31 bits of each key are its original index.
static void test_radix_sort_is_stable(void **state) {
    for (size_t case_index = 0; case_index < COUNT_OF(ELEMENT_COUNTS); case_index++) {
        const uint32_t key_count = ELEMENT_COUNTS[case_index];
        uint64_t *keys = allocate_zeroed(key_count, sizeof *keys);
        uint64_t random_state = 9;
        uint64_t key_sum = 0;
        for (uint32_t i = 0; i < key_count; i++)
            key_sum += keys[i] = (uint64_t)(generate_unit_random(&random_state) * 5000) * 0x1a3657 << 31 | i;
        assert_true(radix_sort_keys(&keys, key_count, 31, 64, *state));
        for (uint32_t i = 0; i < key_count; key_sum -= keys[i++])
            assert_true(i == 0 || keys[i - 1] < keys[i]);
        assert_int_equal(key_sum, 0);
        free(keys);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exclusive_sums_match_formula),
        cmocka_unit_test(test_distinct_elements_are_numbered_by_first_occurrence),
        cmocka_unit_test(test_radix_sort_is_stable),
    };
    return cmocka_run_group_tests(tests, create_pool, destroy_pool);
}
