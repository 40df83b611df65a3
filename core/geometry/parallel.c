#include "geometry/parallel.h"

#include <string.h>

Box merge_boxes(const Box *boxes, size_t box_count) {
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < box_count; i++)
        if (!box_is_empty(&boxes[i]))
            box_add_box(&bounds, &boxes[i]);
    return bounds;
}

// ---- Prefix sums ----

typedef struct PrefixSum {
    uint32_t *counts;
    size_t range_size;
    uint32_t range_sums[MAX_RANGE_COUNT];
} PrefixSum;

static uint32_t scan_counts(uint32_t *counts, size_t element_count, uint32_t running_sum) {
    for (size_t i = 0; i < element_count; i++) {
        running_sum += counts[i];
        counts[i] = running_sum - counts[i];
    }
    return running_sum;
}

static void sum_range(void *context, size_t begin, size_t end, int) {
    PrefixSum *prefix_sum = context;
    uint32_t range_sum = 0;
    for (size_t i = begin; i < end; i++)
        range_sum += prefix_sum->counts[i];
    prefix_sum->range_sums[begin / prefix_sum->range_size] = range_sum;
}

static void scan_range(void *context, size_t begin, size_t end, int) {
    const PrefixSum *prefix_sum = context;
    scan_counts(prefix_sum->counts + begin, end - begin,
                prefix_sum->range_sums[begin / prefix_sum->range_size]);
}

uint32_t compute_exclusive_sums(uint32_t *counts, size_t element_count, ThreadPool *pool) {
    PrefixSum prefix_sum = {counts, .range_size = get_range_size(element_count)};
    thread_pool_run(pool, element_count, prefix_sum.range_size, sum_range, &prefix_sum);
    const uint32_t total_count = scan_counts(prefix_sum.range_sums, MAX_RANGE_COUNT, 0);
    thread_pool_run(pool, element_count, prefix_sum.range_size, scan_range, &prefix_sum);
    return total_count;
}

// ---- Distinct elements ----

// Marks an index that has been replaced with the element's number.
constexpr uint32_t NUMBERED_FLAG = 1U << 31;

typedef struct NumberingContext {
    uint32_t *indices, *first_occurrences;
    size_t range_size;
    uint32_t range_offsets[MAX_RANGE_COUNT];
} NumberingContext;

static void count_first_occurrences(void *context, size_t begin, size_t end, int) {
    NumberingContext *numbering = context;
    uint32_t occurrence_count = 0;
    for (uint32_t i = (uint32_t)begin; i < end; i++)
        occurrence_count += numbering->indices[i] == i;
    numbering->range_offsets[begin / numbering->range_size] = occurrence_count;
}

static void number_first_occurrences(void *context, size_t begin, size_t end, int) {
    const NumberingContext *numbering = context;
    uint32_t *indices = numbering->indices;
    uint32_t next_number = numbering->range_offsets[begin / numbering->range_size];
    while (end > begin && indices[end - 1] != end - 1)
        end--;
    // The loop has no branch: its last element is a first occurrence, so every store is within the range.
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const uint32_t first_occurrence_mask = -(uint32_t)(indices[i] == i);
        numbering->first_occurrences[next_number] = i;
        indices[i] =
            (indices[i] & ~first_occurrence_mask) | ((next_number | NUMBERED_FLAG) & first_occurrence_mask);
        next_number -= first_occurrence_mask;
    }
}

// Another range may read a first occurrence before or after its flag is cleared.
static void propagate_element_numbers(void *context, size_t begin, size_t end, int) {
    atomic_uint *indices = context;
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const uint32_t occurrence_index = atomic_load_explicit(&indices[i], memory_order_relaxed);
        const uint32_t element_number = atomic_load_explicit(
            &indices[occurrence_index & NUMBERED_FLAG ? i : occurrence_index], memory_order_relaxed);
        atomic_store_explicit(&indices[i], element_number & ~NUMBERED_FLAG, memory_order_relaxed);
    }
}

uint32_t *number_distinct_elements(uint32_t *indices, size_t element_count, uint32_t *distinct_count,
                                   ThreadPool *pool) {
    NumberingContext numbering = {indices, .range_size = get_range_size(element_count)};
    thread_pool_run(pool, element_count, numbering.range_size, count_first_occurrences, &numbering);
    *distinct_count = scan_counts(numbering.range_offsets, MAX_RANGE_COUNT, 0);
    numbering.first_occurrences = allocate_aligned(*distinct_count, sizeof(uint32_t));
    if (numbering.first_occurrences) {
        thread_pool_run(pool, element_count, numbering.range_size, number_first_occurrences, &numbering);
        thread_pool_run(pool, element_count, numbering.range_size, propagate_element_numbers, indices);
    }
    return numbering.first_occurrences;
}

// ---- Radix sort ----

constexpr int DIGIT_BIT_COUNT = 11;
constexpr size_t SORT_RADIX = 1 << DIGIT_BIT_COUNT;

// Each chunk of keys has its own output offset for each digit.
typedef struct SortPass {
    const uint64_t *source_keys;
    uint64_t *target_keys;
    int digit_shift;
    size_t chunk_size;
    uint32_t (*offsets)[SORT_RADIX];
} SortPass;

static void count_digits(void *context, size_t begin, size_t end, int) {
    const SortPass pass = *(const SortPass *)context;
    uint32_t *digit_counts = memset(pass.offsets[begin / pass.chunk_size], 0, sizeof *pass.offsets);
    for (size_t i = begin; i < end; i++)
        digit_counts[(pass.source_keys[i] >> pass.digit_shift) % SORT_RADIX]++;
}

static void compute_digit_offsets(uint32_t (*offsets)[SORT_RADIX], size_t chunk_count) {
    uint32_t digit_offsets[SORT_RADIX] = {};
    for (size_t chunk_index = 0; chunk_index < chunk_count; chunk_index++)
        for (size_t digit = 0; digit < SORT_RADIX; digit++)
            digit_offsets[digit] += offsets[chunk_index][digit];
    scan_counts(digit_offsets, SORT_RADIX, 0);
    for (size_t chunk_index = 0; chunk_index < chunk_count; chunk_index++) {
        for (size_t digit = 0; digit < SORT_RADIX; digit++) {
            digit_offsets[digit] += offsets[chunk_index][digit];
            offsets[chunk_index][digit] = digit_offsets[digit] - offsets[chunk_index][digit];
        }
    }
}

static void scatter_keys(void *context, size_t begin, size_t end, int) {
    const SortPass pass = *(const SortPass *)context;
    uint32_t *offsets = pass.offsets[begin / pass.chunk_size];
    for (size_t i = begin; i < end; i++)
        pass.target_keys[offsets[(pass.source_keys[i] >> pass.digit_shift) % SORT_RADIX]++] =
            pass.source_keys[i];
}

bool radix_sort_keys(uint64_t **keys, size_t key_count, int first_bit, int end_bit, ThreadPool *pool) {
    const size_t chunk_size = MAX(key_count / (size_t)thread_pool_get_thread_count(pool) + 1, 8 * SORT_RADIX);
    const size_t chunk_count = count_ranges(key_count, chunk_size);
    uint64_t *scratch_keys = allocate_aligned(key_count, sizeof *scratch_keys);
    uint32_t (*offsets)[SORT_RADIX] = allocate_aligned(chunk_count, sizeof *offsets);
    const bool is_allocated = scratch_keys && offsets;
    for (int digit_shift = first_bit; is_allocated && digit_shift < end_bit; digit_shift += DIGIT_BIT_COUNT) {
        SortPass pass = {*keys, scratch_keys, digit_shift, chunk_size, offsets};
        thread_pool_run(pool, key_count, chunk_size, count_digits, &pass);
        compute_digit_offsets(offsets, chunk_count);
        thread_pool_run(pool, key_count, chunk_size, scatter_keys, &pass);
        scratch_keys = *keys;
        *keys = pass.target_keys;
    }
    free(offsets);
    free(scratch_keys);
    return is_allocated;
}
