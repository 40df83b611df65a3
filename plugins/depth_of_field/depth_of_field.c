// Depth of field by scatter-as-gather: each pixel gathers the neighbors whose circle of confusion covers
// that pixel.
#include <math.h>
#include <tinct/effect.h>

constexpr int MAX_RADIUS = 96;
constexpr int MAX_TAP_COUNT = 640; // MAX_RADIUS needs fewer than 500
// The distance between taps grows by one pixel for each multiple of TAP_SPACING_DISTANCE from the center.
constexpr float TAP_SPACING_DISTANCE = 6;
constexpr int BATCH_WIDTH = TINCT_EFFECT_BATCH_WIDTH;
constexpr int MAX_WINDOW_WIDTH = BATCH_WIDTH + 2 * MAX_RADIUS;
constexpr int CHANNEL_COUNT = TINCT_PLANE_TONE_WEIGHT + 1;

typedef struct Tap {
    int dx;
    float distance, area; // in pixels and square pixels
} Tap;

typedef struct DepthOfField {
    float focus, range, blur;
    float max_radius; // in pixels
    int window_radius;
    // The taps of the rows at dy and -dy range from row_starts[dy] to row_starts[dy + 1], sorted by distance.
    int row_starts[MAX_RADIUS + 2];
    Tap taps[MAX_TAP_COUNT];
} DepthOfField;

static const TinctParam params[] = {
    {TINCT_PARAM(DepthOfField, focus, FLOAT), .initial = "0", .max = 1e15F, .live = true,
     .help = "Depth of the focal plane; 0 focuses on the front of the subject"},
    {TINCT_PARAM(DepthOfField, range, FLOAT), .initial = "0", .max = 1e15F, .live = true,
     .help = "Distance behind the focal plane of the maximum blur; 0 derives it from the subject"},
    {TINCT_PARAM(DepthOfField, blur, FLOAT), .initial = "0.01", .max = 0.05F, .live = true,
     .help = "Maximum blur radius, as a fraction of the image height"},
    {},
};

static void generate_taps(DepthOfField *lens) {
    int tap_count = 0;
    for (int dy = 0; dy <= lens->window_radius; dy++) {
        lens->row_starts[dy] = tap_count;
        for (int k = 0; k <= 2 * lens->window_radius; k++) {
            const int dx = k % 2 ? -(k + 1) / 2 : k / 2;
            const float distance = hypotf((float)dx, (float)dy);
            const int tap_spacing = (int)fmaxf(roundf(distance / TAP_SPACING_DISTANCE), 1);
            if (distance < lens->max_radius + 1 && dx % tap_spacing == 0 && dy % tap_spacing == 0)
                lens->taps[tap_count++] = (Tap){dx, distance, (float)(tap_spacing * tap_spacing)};
        }
    }
    lens->row_starts[lens->window_radius + 1] = tap_count;
}

static void plan_effect(void *state, const TinctFrame *, const TinctView *view, TinctEffectPlan *plan) {
    DepthOfField *lens = state;
    lens->max_radius = fminf(lens->blur * (float)view->height, (float)MAX_RADIUS);
    plan->inputs = plan->background_inputs = TINCT_EFFECT_IN_COLOR | TINCT_EFFECT_IN_DEPTH;
    plan->radius = lens->window_radius = (int)ceilf(lens->max_radius);
    generate_taps(lens);
}

// ---- The window: the batch, and its margin ----

// `y` is relative to the batch. The result points at the column of the batch's first pixel.
TINCT_INLINE const float *get_plane_row(const TinctEffectBatch *batch, int plane, int y) {
    return batch->planes[plane] + y * batch->stride;
}

// The vectors of a window row start at `x` from -window_radius in steps of TINCT_LANES. The last vector is
// moved left to end with the row.
TINCT_INLINE int clamp_window_column(int x, int window_radius) {
    return x < BATCH_WIDTH + window_radius - TINCT_LANES ? x : BATCH_WIDTH + window_radius - TINCT_LANES;
}

TINCT_INLINE void store_floats(float *destination, vfloat values) {
    __builtin_memcpy(destination, &values, sizeof values);
}

TINCT_INLINE float find_max_lane(vfloat values) {
    float max_value = values[0];
    for (int lane = 1; lane < TINCT_LANES; lane++)
        max_value = values[lane] > max_value ? values[lane] : max_value;
    return max_value;
}

static bool is_window_uniform(const TinctEffectBatch *batch, int plane, int window_radius) {
    for (int y = -window_radius; y < batch->count / BATCH_WIDTH + window_radius; y++) {
        vint is_different = {};
        for (int x = -window_radius; x < BATCH_WIDTH + window_radius; x += TINCT_LANES)
            is_different |= load_floats(get_plane_row(batch, plane, y) +
                                        clamp_window_column(x, window_radius)) != batch->planes[plane][0];
        if (any(is_different))
            return false;
    }
    return true;
}

static float *get_output_row(TinctEffectBatch *batch, int channel) {
    return channel == TINCT_PLANE_TONE_WEIGHT ? batch->tone_weight : batch->color[channel];
}

// ---- The background, whose circles of confusion are equal ----

static void add_window_rows(const float *top_row, const float *bottom_row, int window_radius,
                            float *column_sums) {
    // The last vector may overlap the previous vector, and is therefore loaded first.
    const int last_x = BATCH_WIDTH + window_radius - TINCT_LANES;
    const vfloat last_sums =
        load_floats(column_sums + last_x) + load_floats(top_row + last_x) + load_floats(bottom_row + last_x);
    for (int x = -window_radius; x < last_x; x += TINCT_LANES)
        store_floats(column_sums + x,
                     load_floats(column_sums + x) + load_floats(top_row + x) + load_floats(bottom_row + x));
    store_floats(column_sums + last_x, last_sums);
}

// Sums a disc as columns, whose height increases toward the disc's center. The cost is linear in the radius.
static void convolve_row_with_disc(const DepthOfField *lens, const float *row, int stride, float *output) {
    const int window_radius = lens->window_radius;
    const float squared_radius = (lens->max_radius + 0.5F) * (lens->max_radius + 0.5F);
    float window_sums[MAX_WINDOW_WIDTH];
    float *column_sums = window_sums + window_radius;
    __builtin_memcpy(window_sums, row - window_radius,
                     (size_t)(BATCH_WIDTH + 2 * window_radius) * sizeof(float));
    vfloat disc_sums[BATCH_WIDTH / TINCT_LANES] = {};
    int pixel_count = 0;
    for (int dx = (int)(lens->max_radius + 0.5F), dy = 0; dx >= 0; dx--) {
        for (; (float)(dx * dx + (dy + 1) * (dy + 1)) <= squared_radius; dy++)
            add_window_rows(row - (dy + 1) * stride, row + (dy + 1) * stride, window_radius, column_sums);
        const float weight = dx > 0 ? 1 : 0.5F;
#pragma GCC unroll 16
        for (int x = 0; x < BATCH_WIDTH; x += TINCT_LANES)
            disc_sums[x / TINCT_LANES] +=
                (load_floats(column_sums + x - dx) + load_floats(column_sums + x + dx)) * weight;
        pixel_count += (dx > 0 ? 2 : 1) * (2 * dy + 1);
    }
    for (int x = 0; x < BATCH_WIDTH; x += TINCT_LANES)
        store(output, x, disc_sums[x / TINCT_LANES] / (float)pixel_count);
}

static void blur_background(const DepthOfField *lens, TinctEffectBatch *batch) {
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (is_window_uniform(batch, channel, lens->window_radius))
            continue;
        for (int y = 0; y < batch->count / BATCH_WIDTH; y++)
            convolve_row_with_disc(lens, get_plane_row(batch, channel, y), batch->stride,
                                   get_output_row(batch, channel) + y * BATCH_WIDTH);
    }
}

// ---- Surfaces ----

// For a thin lens, the radius of the circle of confusion is linear in inverse depth.
typedef struct FocusModel {
    float inverse_focus_depth, radius_slope, max_radius;
} FocusModel;

// The radius is negative behind the plane of focus, so that a nearer pixel has a larger signed radius.
typedef struct ConfusionCircles {
    vfloat signed_radius, inverse_area;
} ConfusionCircles;

// The circles of one row of the window, from its left edge.
typedef struct CircleRow {
    int y;
    float max_signed_radius;
    float signed_radii[MAX_WINDOW_WIDTH], inverse_areas[MAX_WINDOW_WIDTH];
} CircleRow;

// The state of one vector of the batch.
typedef struct TapAccumulator {
    ConfusionCircles circles;
    vfloat channel_sums[CHANNEL_COUNT], weight_sum;
    float max_radius; // of `circles`
} TapAccumulator;

static FocusModel create_focus_model(const DepthOfField *lens, const TinctEffectBatch *batch) {
    const float deviation = batch->inverse_depth_deviation;
    const float inverse_focus_depth =
        lens->focus > 0 ? 1 / lens->focus : batch->mean_inverse_depth + 0.6F * deviation;
    const float inverse_range =
        lens->range > 0 ? inverse_focus_depth - inverse_focus_depth / (1 + lens->range * inverse_focus_depth)
                        : fmaxf(3.5F * deviation, 0.05F * inverse_focus_depth);
    return (FocusModel){inverse_focus_depth, lens->max_radius / inverse_range, lens->max_radius};
}

TINCT_INLINE ConfusionCircles compute_confusion_circles(FocusModel focus_model, const TinctEffectBatch *batch,
                                                        int x, int y) {
    const vfloat coverage = load_floats(get_plane_row(batch, TINCT_PLANE_COVERAGE, y) + x);
    const vfloat inverse_depth =
        load_floats(get_plane_row(batch, TINCT_PLANE_INVERSE_DEPTH, y) + x) / coverage;
    const vfloat signed_radius =
        vselect(coverage > 0.0F,
                vclamp((inverse_depth - focus_model.inverse_focus_depth) * focus_model.radius_slope,
                       -focus_model.max_radius, focus_model.max_radius),
                -focus_model.max_radius);
    const vfloat outer_radius = vabs(signed_radius) + 0.5F;
    return (ConfusionCircles){signed_radius, 1 / (outer_radius * outer_radius)};
}

static void compute_circle_row(FocusModel focus_model, const TinctEffectBatch *batch, int window_radius,
                               CircleRow *row) {
    vfloat max_signed_radii = vzero();
    for (int column = -window_radius; column < BATCH_WIDTH + window_radius; column += TINCT_LANES) {
        const int x = clamp_window_column(column, window_radius);
        const ConfusionCircles circles = compute_confusion_circles(focus_model, batch, x, row->y);
        store_floats(row->signed_radii + window_radius + x, circles.signed_radius);
        store_floats(row->inverse_areas + window_radius + x, circles.inverse_area);
        max_signed_radii = vmax(max_signed_radii, circles.signed_radius);
    }
    row->max_signed_radius = find_max_lane(max_signed_radii);
}

// Adds the taps of `row` to the vector at column `x`, whose distance from `row` is `dy`.
TINCT_INLINE void gather_row_taps(const DepthOfField *lens, const TinctEffectBatch *batch,
                                  const CircleRow *row, int x, int dy, TapAccumulator *accumulator) {
    const float max_distance =
        1 +
        (row->max_signed_radius > accumulator->max_radius ? row->max_signed_radius : accumulator->max_radius);
    if ((float)dy >= max_distance)
        return;
    TapAccumulator tap_sums = *accumulator;
    const Tap *end_tap = lens->taps + lens->row_starts[dy + 1];
    for (const Tap *tap = lens->taps + lens->row_starts[dy]; tap < end_tap && tap->distance < max_distance;
         tap++) {
        // A tap behind the center contributes only within the center's own circle.
        const int column = lens->window_radius + x + tap->dx;
        const vfloat tap_radius = load_floats(row->signed_radii + column);
        const vfloat coverage =
            vsaturate(vabs(vmax(tap_radius, tap_sums.circles.signed_radius)) + (1 - tap->distance));
        const vfloat weight =
            coverage * tap->area *
            vselect(tap_radius > tap_sums.circles.signed_radius, load_floats(row->inverse_areas + column),
                    tap_sums.circles.inverse_area);
#pragma GCC unroll 5
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            tap_sums.channel_sums[channel] =
                vmad(load_floats(get_plane_row(batch, channel, row->y) + x + tap->dx), weight,
                     tap_sums.channel_sums[channel]);
        tap_sums.weight_sum += weight;
    }
#pragma GCC unroll 5
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        accumulator->channel_sums[channel] = tap_sums.channel_sums[channel];
    accumulator->weight_sum = tap_sums.weight_sum;
}

static void blur_surfaces(const DepthOfField *lens, TinctEffectBatch *batch) {
    const FocusModel focus_model = create_focus_model(lens, batch);
    const int window_radius = lens->window_radius;
    TapAccumulator accumulators[TINCT_BATCH / TINCT_LANES];
    TINCT_FOR_LANES(i, batch) {
        const ConfusionCircles circles =
            compute_confusion_circles(focus_model, batch, i % BATCH_WIDTH, i / BATCH_WIDTH);
        accumulators[i / TINCT_LANES] =
            (TapAccumulator){circles, .max_radius = find_max_lane(vabs(circles.signed_radius))};
    }
    CircleRow row;
    for (row.y = -window_radius; row.y < batch->count / BATCH_WIDTH + window_radius; row.y++) {
        compute_circle_row(focus_model, batch, window_radius, &row);
        TINCT_FOR_LANES(i, batch) {
            const int dy = __builtin_abs(row.y - i / BATCH_WIDTH);
            if (dy <= window_radius)
                gather_row_taps(lens, batch, &row, i % BATCH_WIDTH, dy, &accumulators[i / TINCT_LANES]);
        }
    }
    TINCT_FOR_LANES(i, batch) {
        const TapAccumulator *accumulator = &accumulators[i / TINCT_LANES];
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            store(get_output_row(batch, channel), i,
                  accumulator->channel_sums[channel] / accumulator->weight_sum);
    }
}

static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    const DepthOfField *lens = state;
    if (batch->planes[TINCT_PLANE_COVERAGE][0] == 0 &&
        is_window_uniform(batch, TINCT_PLANE_COVERAGE, lens->window_radius))
        blur_background(lens, batch);
    else
        blur_surfaces(lens, batch);
}

TINCT_PLUGIN(.name = "depth_of_field", .help = "Blurs surfaces in front of or behind the focal plane",
             .params = params, .state_size = sizeof(DepthOfField), .plan_effect = plan_effect,
             .shade_pixels = shade_pixels);
