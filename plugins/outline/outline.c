// Lines along silhouettes and creases, found as steps in depth and in the normal.
//
// Depth and normals are antialiased, so an edge is a two-pixel ramp. The part of the step that is between
// a pixel's two neighbors is then the pixel's coverage by a line of width 2, which is centered on the edge.
#include <math.h>
#include <tinct/effect.h>

typedef struct Outline {
    float width;
    float color[3];
    float opacity, crease_angle, depth_step;
    float crease_threshold; // the distance between unit normals at crease_angle
} Outline;

static const TinctParam params[] = {
    {TINCT_PARAM(Outline, width, FLOAT), .initial = "2", .max = 32, .live = true,
     .help = "Line width in pixels"},
    {TINCT_PARAM(Outline, color, COLOR), .initial = "#14161a", .live = true, .help = "Line color"},
    {TINCT_PARAM(Outline, opacity, FLOAT), .initial = "1", .max = 1, .live = true, .help = "Line opacity"},
    {TINCT_PARAM(Outline, crease_angle, FLOAT), .initial = "35", .min = 1, .max = 180, .live = true,
     .help = "Minimum angle between the normals at a crease, in degrees; 180 disables creases"},
    {TINCT_PARAM(Outline, depth_step, FLOAT), .initial = "4", .min = 0.1F, .max = 1e6F, .live = true,
     .help = "Minimum depth discontinuity of an inner silhouette, in pixel widths"},
    {},
};

constexpr float BASE_LINE_WIDTH = 2;
constexpr int DETECTION_RADIUS = 2;
// A line fades in between FADE_START and FADE_END times its threshold.
constexpr float FADE_START = 0.8F;
constexpr float FADE_END = 1.2F;
// On a curved surface the slope itself changes by up to CURVATURE_TOLERANCE times the slope within the
// detection radius.
constexpr float CURVATURE_TOLERANCE = 3;

static void plan_effect(void *state, const TinctFrame *, const TinctView *, TinctEffectPlan *plan) {
    Outline *outline = state;
    outline->crease_threshold = 2 * sinf(outline->crease_angle * (TINCT_PI / 360));
    plan->inputs = plan->background_inputs = TINCT_EFFECT_IN_DEPTH;
    plan->radius = DETECTION_RADIUS;
    plan->is_overlay = true;
    if (outline->crease_angle < 180)
        plan->inputs |= TINCT_EFFECT_IN_NORMAL;
    // A wider line is the dilation of the base line, which prefilter_pixels stores.
    if (outline->width > BASE_LINE_WIDTH) {
        plan->inputs |= TINCT_EFFECT_IN_FILTERED;
        plan->radius += (int)ceilf((outline->width - BASE_LINE_WIDTH) / 2);
    }
}

// ---- Edge detection ----

// The discontinuity among five pixels along one axis, net of the surface's slope.
typedef struct Discontinuity {
    vfloat magnitude, inner_magnitude, slope;
} Discontinuity;

// `differences` are the four magnitudes of change between adjacent pixels.
TINCT_INLINE Discontinuity measure_discontinuity(const vfloat differences[4]) {
    const vfloat slope = vmin(vmin(differences[0], differences[1]), vmin(differences[2], differences[3]));
    const vfloat inner_sum = differences[1] + differences[2];
    const vfloat outer_sum = vmax(differences[0] + differences[1], differences[2] + differences[3]);
    return (Discontinuity){vmax(inner_sum, outer_sum) - 2 * slope, inner_sum - 2 * slope, slope};
}

TINCT_INLINE Discontinuity measure_depth_discontinuity(const TinctEffectBatch *batch, int i, int dx, int dy) {
    vfloat differences[4];
#pragma GCC unroll 4
    for (int k = -2; k < 2; k++)
        differences[k + 2] = vabs(read_inverse_depth(batch, i, (k + 1) * dx, (k + 1) * dy) -
                                  read_inverse_depth(batch, i, k * dx, k * dy));
    return measure_discontinuity(differences);
}

// Stores the squared distances between the normals of five pixels along one axis. Returns the sum of
// `squared_changes`.
TINCT_INLINE vfloat measure_normal_changes(const TinctEffectBatch *batch, int i, int dx, int dy,
                                           vfloat squared_changes[4]) {
#pragma GCC unroll 4
    for (int k = -2; k < 2; k++) {
        const vec3 normal_change =
            sub3(read_normal(batch, i, (k + 1) * dx, (k + 1) * dy), read_normal(batch, i, k * dx, k * dy));
        squared_changes[k + 2] = dot3(normal_change, normal_change);
    }
    return squared_changes[0] + squared_changes[1] + (squared_changes[2] + squared_changes[3]);
}

TINCT_INLINE Discontinuity measure_normal_discontinuity(const vfloat squared_changes[4]) {
    return measure_discontinuity((vfloat[]){vsqrt(squared_changes[0]), vsqrt(squared_changes[1]),
                                            vsqrt(squared_changes[2]), vsqrt(squared_changes[3])});
}

TINCT_INLINE vfloat compute_line_coverage(Discontinuity x_discontinuity, Discontinuity y_discontinuity,
                                          vfloat threshold) {
    const vfloat magnitude = vmax(x_discontinuity.magnitude, y_discontinuity.magnitude);
    if (!any(magnitude > FADE_START * threshold))
        return vzero();
    const vfloat inverse_magnitude = 1 / vmax(magnitude, 1e-30F);
    return vsaturate(length2(scale2(make2(x_discontinuity.inner_magnitude, y_discontinuity.inner_magnitude),
                                    inverse_magnitude))) *
           vsaturate((magnitude / threshold - FADE_START) * (1 / (FADE_END - FADE_START)));
}

TINCT_INLINE vfloat detect_silhouettes(const Outline *outline, const TinctEffectBatch *batch, int i) {
    const Discontinuity x_depth_discontinuity = measure_depth_discontinuity(batch, i, 1, 0);
    const Discontinuity y_depth_discontinuity = measure_depth_discontinuity(batch, i, 0, 1);
    const vfloat inverse_depth = read_inverse_depth(batch, i, 0, 0);
    // The change of inverse depth over a distance of one pixel width. No step exceeds the step to the
    // background.
    const vfloat inverse_depth_per_pixel =
        batch->view->pixel_size * (batch->view->orthographic ? inverse_depth : splat(1.0F));
    const vfloat threshold =
        vmad(vmax(x_depth_discontinuity.slope, y_depth_discontinuity.slope), CURVATURE_TOLERANCE,
             inverse_depth * vmin(inverse_depth_per_pixel * outline->depth_step, 0.5F));
    return compute_line_coverage(x_depth_discontinuity, y_depth_discontinuity, vmax(threshold, 1e-30F));
}

TINCT_INLINE vfloat detect_creases(const Outline *outline, const TinctEffectBatch *batch, int i) {
    vfloat squared_x_changes[4];
    vfloat squared_y_changes[4];
    const vfloat max_change_sum = vmax(measure_normal_changes(batch, i, 1, 0, squared_x_changes),
                                       measure_normal_changes(batch, i, 0, 1, squared_y_changes));
    // A step's magnitude is at most the sum of two changes, whose square is at most twice the sum of their
    // squares.
    const float min_magnitude = FADE_START * outline->crease_threshold;
    if (!any(max_change_sum > 0.5F * min_magnitude * min_magnitude))
        return vzero();
    return compute_line_coverage(measure_normal_discontinuity(squared_x_changes),
                                 measure_normal_discontinuity(squared_y_changes),
                                 splat(outline->crease_threshold));
}

TINCT_INLINE vfloat detect_lines(const Outline *outline, const TinctEffectBatch *batch, int i) {
    if (batch->radius < DETECTION_RADIUS) // never true, but lets the compiler omit the clamping of offsets
        return vzero();
    const vfloat silhouette_coverage = detect_silhouettes(outline, batch, i);
    const vint is_covered = read_inverse_depth(batch, i, 0, 0) > 0.0F;
    if (outline->crease_angle >= 180 || !any(is_covered))
        return silhouette_coverage;
    return vmax(silhouette_coverage, vselect(is_covered, detect_creases(outline, batch, i), 0.0F));
}

static void prefilter_pixels(const void *state, TinctEffectBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        store4(batch->color, i, make4(grey3(0.0F), detect_lines(state, batch, i)));
    }
}

// ---- Drawing ----

// Coverage falls by 1 per pixel across the edge of a line, and therefore gives the distance to that edge.
// The result is at most 4 times the base coverage, so that dilation preserves a line's fade-in.
static vfloat dilate_lines(const TinctEffectBatch *batch, int i, float radius) {
    const int pixel_radius = (int)ceilf(radius);
    vfloat coverage = vzero();
    for (int dy = -pixel_radius; dy <= pixel_radius; dy++) {
        for (int dx = -pixel_radius; dx <= pixel_radius; dx++) {
            const vfloat base_coverage = read_filtered_color(batch, i, dx, dy).w;
            const vfloat margin = radius - vsqrt(splat((float)(dx * dx + dy * dy)));
            coverage = vmax(vmin(base_coverage + margin, 4 * base_coverage), coverage);
        }
    }
    return vmin(coverage, 1.0F);
}

static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    const Outline outline = *(const Outline *)state;
    const float opacity = outline.opacity * fminf(outline.width / BASE_LINE_WIDTH, 1);
    TINCT_FOR_LANES(i, batch) {
        const vfloat coverage = outline.width > BASE_LINE_WIDTH
                                    ? dilate_lines(batch, i, (outline.width - BASE_LINE_WIDTH) / 2)
                                    : detect_lines(&outline, batch, i);
        store4(batch->color, i, scale4(make4(splat3(outline.color), 1.0F), coverage * opacity));
    }
}

TINCT_PLUGIN(.name = "outline", .help = "Antialiased lines along silhouettes and creases", .params = params,
             .state_size = sizeof(Outline), .plan_effect = plan_effect, .prefilter_pixels = prefilter_pixels,
             .shade_pixels = shade_pixels);
