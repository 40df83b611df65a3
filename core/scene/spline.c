// Catmull-Rom splines with nonuniform knots, and the monotone splines of Fritsch and Butland, "A Method for
// Constructing Local Monotone Piecewise Cubic Interpolants".
#include "scene/spline.h"

// The segment from one key to the next.
typedef struct Secant {
    double interval_seconds;
    double slopes[MAX_SPLINE_COMPONENT_COUNT];
    bool is_constant;
} Secant;

static Secant compute_secant(const Track *track, size_t key_index) {
    const double *values = track->values + key_index * (size_t)track->component_count;
    Secant secant = {.interval_seconds = track->times[key_index + 1] - track->times[key_index],
                     .is_constant = true};
    for (int i = 0; i < track->component_count; i++) {
        secant.slopes[i] = (values[track->component_count + i] - values[i]) / secant.interval_seconds;
        secant.is_constant &= secant.slopes[i] == 0;
    }
    return secant;
}

// The derivative of the parabola through the three keys of `left_secant` and `right_secant`.
static double compute_parabolic_slope(const Secant *left_secant, const Secant *right_secant,
                                      int component_index) {
    return (right_secant->interval_seconds * left_secant->slopes[component_index] +
            left_secant->interval_seconds * right_secant->slopes[component_index]) /
           (left_secant->interval_seconds + right_secant->interval_seconds);
}

// A weighted harmonic mean, or 0 at a local extremum.
static double compute_monotone_slope(const Secant *left_secant, const Secant *right_secant,
                                     int component_index) {
    if (left_secant->slopes[component_index] * right_secant->slopes[component_index] <= 0)
        return 0;
    const double left_weight = left_secant->interval_seconds + 2 * right_secant->interval_seconds;
    const double right_weight = 2 * left_secant->interval_seconds + right_secant->interval_seconds;
    return (left_weight + right_weight) / (left_weight / left_secant->slopes[component_index] +
                                           right_weight / right_secant->slopes[component_index]);
}

// A periodic track is continuous in slope and not in value, so a rotation from 0 to 360 has a constant
// velocity.
void spline_compute_tangent(const Track *track, size_t key_index, double *tangent) {
    const size_t last_key_index = track->key_count - 1;
    const Secant left_secant = compute_secant(track, key_index > 0 ? key_index - 1 : last_key_index - 1);
    const Secant right_secant = compute_secant(track, key_index < last_key_index ? key_index : 0);
    const bool is_endpoint = !track->is_periodic && (key_index == 0 || key_index == last_key_index);
    for (int i = 0; i < track->component_count; i++) {
        if (is_endpoint || left_secant.is_constant || right_secant.is_constant)
            tangent[i] = 0;
        else if (track->interpolation == INTERPOLATE_MONOTONE)
            tangent[i] = compute_monotone_slope(&left_secant, &right_secant, i);
        else
            tangent[i] = compute_parabolic_slope(&left_secant, &right_secant, i);
    }
}
