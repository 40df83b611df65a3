// Detects outliers: components of a model that are negligible in size, and separated from the inliers by an
// empty region several times the inliers' size. A long thin component has no such gap, and scattered
// components are not negligible.
#pragma once

#include "base/math.h"

#include <stddef.h>

// A primitive or an object.
typedef struct WeightedBox {
    Box bounds;
    double weight; // such as the area; an element of weight 0 is ignored
} WeightedBox;

typedef struct WeightedSet {
    size_t element_count;
    Box bounds; // of all elements
    WeightedBox (*get_element)(const void *context, size_t element_index);
    const void *context;
} WeightedSet;

// A conservative test on a sample of the elements. If the result is false, `element_set` has no outliers, and
// no element of weight 0 extends far beyond the elements of positive weight.
bool outliers_has_gap(const WeightedSet *element_set);

// Returns a box that contains every element of `element_set` except the outliers, and intersects no outlier.
Box outliers_find_inlier_region(const WeightedSet *element_set);

static inline bool is_point_in_box(const Box *box, Vector point) {
    return point.x >= box->min.x && point.x <= box->max.x && point.y >= box->min.y && point.y <= box->max.y &&
           point.z >= box->min.z && point.z <= box->max.z;
}
