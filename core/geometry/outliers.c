// Elements are counted in concentric cubic shells around the weighted median. The outliers are the elements
// beyond the first sufficiently wide run of empty shells.
#include "geometry/outliers.h"

#include "base/memory.h"

#include <stdlib.h>

constexpr size_t SAMPLE_COUNT = 64;
// The gap that outliers_has_gap detects, as a fraction of the longest side of the bounds.
constexpr double MIN_GAP_FRACTION = 0.2;
// Each shell's outer radius is the square root of 2 times its inner radius. The last shell contains the
// bounds.
constexpr int SHELL_COUNT = 128;
constexpr int MIN_EMPTY_SHELL_COUNT = 3;
// The outliers' maximum fraction of the total weight grows with the ratio of their distance to the radius of
// the inliers, which is the factor by which the outliers would shrink the inliers in a fitted view.
constexpr double WEIGHT_FRACTION_PER_DISTANCE_RATIO = 1e-4;
constexpr double MAX_WEIGHT_FRACTION = 0.05;

// The centers of the sampled elements.
typedef struct CenterSamples {
    double coordinates[3][SAMPLE_COUNT];
} CenterSamples;

static void store_sample(CenterSamples *samples, size_t sample_index, const Box *bounds) {
    const Vector center = box_get_center(bounds);
    samples->coordinates[0][sample_index] = center.x;
    samples->coordinates[1][sample_index] = center.y;
    samples->coordinates[2][sample_index] = center.z;
}

static int compare_coordinates(const void *left_coordinate, const void *right_coordinate) {
    return (*(const double *)left_coordinate > *(const double *)right_coordinate) -
           (*(const double *)left_coordinate < *(const double *)right_coordinate);
}

static void sort_samples(CenterSamples *samples) {
    for (int axis = 0; axis < 3; axis++)
        qsort(samples->coordinates[axis], SAMPLE_COUNT, sizeof(double), compare_coordinates);
}

static double get_max_component(Vector vector) {
    return MAX(MAX(vector.x, vector.y), vector.z);
}

static double find_largest_gap(const double sorted_coordinates[SAMPLE_COUNT], double min_coordinate,
                               double max_coordinate) {
    double max_gap =
        fmax(sorted_coordinates[0] - min_coordinate, max_coordinate - sorted_coordinates[SAMPLE_COUNT - 1]);
    for (size_t i = 1; i < SAMPLE_COUNT; i++)
        max_gap = fmax(max_gap, sorted_coordinates[i] - sorted_coordinates[i - 1]);
    return max_gap;
}

bool outliers_has_gap(const WeightedSet *element_set) {
    if (element_set->element_count < 2)
        return false;
    CenterSamples samples;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        // The golden ratio sequence does not alias with the rows of a regular grid.
        const size_t element_index =
            (size_t)(fmod((double)i * 0.6180339887498949, 1) * (double)element_set->element_count);
        const WeightedBox element = element_set->get_element(element_set->context, element_index);
        store_sample(&samples, i, &element.bounds);
    }
    sort_samples(&samples);
    const Box *bounds = &element_set->bounds;
    const Vector gaps = {find_largest_gap(samples.coordinates[0], bounds->min.x, bounds->max.x),
                         find_largest_gap(samples.coordinates[1], bounds->min.y, bounds->max.y),
                         find_largest_gap(samples.coordinates[2], bounds->min.z, bounds->max.z)};
    return get_max_component(gaps) >
           MIN_GAP_FRACTION * get_max_component(vector_subtract(bounds->max, bounds->min));
}

static double sum_weights(const WeightedSet *element_set) {
    double total_weight = 0;
    for (size_t i = 0; i < element_set->element_count; i++)
        total_weight += element_set->get_element(element_set->context, i).weight;
    return total_weight;
}

// Samples `element_set` systematically, in proportion to the weights, whose sum is `total_weight`.
static Vector estimate_weighted_median(const WeightedSet *element_set, double total_weight) {
    CenterSamples samples = {};
    double cumulative_weight = 0;
    for (size_t i = 0, sample_count = 0; i < element_set->element_count; i++) {
        const WeightedBox element = element_set->get_element(element_set->context, i);
        cumulative_weight += element.weight;
        while (sample_count < SAMPLE_COUNT &&
               ((double)sample_count + 0.5) / SAMPLE_COUNT * total_weight < cumulative_weight)
            store_sample(&samples, sample_count++, &element.bounds);
    }
    sort_samples(&samples);
    return (Vector){samples.coordinates[0][SAMPLE_COUNT / 2], samples.coordinates[1][SAMPLE_COUNT / 2],
                    samples.coordinates[2][SAMPLE_COUNT / 2]};
}

typedef struct ShellHistogram {
    Vector center;
    double radius; // of the last shell
    // Indexed by the shell of an element's farthest point: the elements' total weight, and the lowest shell
    // that those elements intersect.
    double weights[SHELL_COUNT];
    int innermost_shell_indices[SHELL_COUNT];
} ShellHistogram;

// Distances between `box` and `point` are in the maximum norm.
static double compute_max_distance(const Box *box, Vector point) {
    return MAX(get_max_component(vector_subtract(box->max, point)),
               get_max_component(vector_subtract(point, box->min)));
}

static double compute_min_distance(const Box *box, Vector point) {
    return MAX(get_max_component(vector_subtract(box->min, point)),
               get_max_component(vector_subtract(point, box->max)));
}

static int compute_shell_index(const ShellHistogram *histogram, double distance) {
    const double radius_ratio = distance / histogram->radius;
    return radius_ratio > 0 ? MIN(MAX(ilogb(radius_ratio * radius_ratio), -SHELL_COUNT), -1) + SHELL_COUNT
                            : 0;
}

static void fill_histogram(ShellHistogram *histogram, const WeightedSet *element_set) {
    for (int shell_index = 0; shell_index < SHELL_COUNT; shell_index++)
        histogram->innermost_shell_indices[shell_index] = SHELL_COUNT;
    for (size_t i = 0; i < element_set->element_count; i++) {
        const WeightedBox element = element_set->get_element(element_set->context, i);
        if (!(element.weight > 0))
            continue;
        const int inner_shell_index =
            compute_shell_index(histogram, compute_min_distance(&element.bounds, histogram->center));
        const int outer_shell_index =
            compute_shell_index(histogram, compute_max_distance(&element.bounds, histogram->center));
        histogram->weights[outer_shell_index] += element.weight;
        histogram->innermost_shell_indices[outer_shell_index] =
            MIN(histogram->innermost_shell_indices[outer_shell_index], inner_shell_index);
    }
}

// Returns the last shell of the inliers.
static int find_last_inlier_shell(const ShellHistogram *histogram, double total_weight) {
    int last_shell_index = SHELL_COUNT - 1;
    int next_occupied_shell_index = SHELL_COUNT; // by the elements that extend beyond `shell_index`
    double outer_weight = 0;
    for (int shell_index = SHELL_COUNT - 1; shell_index >= 0; shell_index--) {
        if (histogram->weights[shell_index] == 0)
            continue;
        const int shell_distance = next_occupied_shell_index - shell_index;
        const double max_weight_fraction =
            fmin(WEIGHT_FRACTION_PER_DISTANCE_RATIO * exp2(shell_distance / 2.0), MAX_WEIGHT_FRACTION);
        if (shell_distance > MIN_EMPTY_SHELL_COUNT && outer_weight <= max_weight_fraction * total_weight)
            last_shell_index = shell_index;
        outer_weight += histogram->weights[shell_index];
        next_occupied_shell_index =
            MIN(next_occupied_shell_index, histogram->innermost_shell_indices[shell_index]);
    }
    return last_shell_index;
}

Box outliers_find_inlier_region(const WeightedSet *element_set) {
    const double total_weight = outliers_has_gap(element_set) ? sum_weights(element_set) : 0;
    if (!(total_weight > 0 && isfinite(total_weight)))
        return element_set->bounds;
    ShellHistogram histogram = {.center = estimate_weighted_median(element_set, total_weight)};
    histogram.radius = compute_max_distance(&element_set->bounds, histogram.center);
    fill_histogram(&histogram, element_set);
    // The boundary is one shell inside the gap, where rounding cannot misclassify an element.
    const int last_shell_index = find_last_inlier_shell(&histogram, total_weight) + 1;
    const double radius = histogram.radius * exp2((last_shell_index + 1 - SHELL_COUNT) / 2.0);
    const Vector half_size = {radius, radius, radius};
    return (Box){vector_subtract(histogram.center, half_size), vector_add(histogram.center, half_size)};
}
