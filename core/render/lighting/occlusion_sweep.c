// Propagates occlusion through the probe grid slice by slice in 48 directions, as in the discrete ordinates
// method; numerical diffusion widens each direction into a cone. A surface blocks only the rays that hit its
// front face, which prevents self-occlusion at any grid resolution.
#include "render/lighting/occlusion_kernels.h"

#include <string.h>
#include <tinct/lanes/occlusion.h>

// The gain exceeds 1, so that a surface is opaque despite variation in its sample density.
constexpr float OPACITY_GAIN = 1.2F;
// The minimum second moment of the filter between slices, in squared grid units. The filter blurs the shadows
// of the directions together.
constexpr float MIN_SECOND_MOMENT = 0.3F;
// The occlusion added in each slice, so that the tails of the filter never become slow subnormal numbers.
constexpr float MIN_OCCLUSION = 1e-10F;

// The slopes of a sweep's directions, in opposite pairs. Over all sweeps, the directions are evenly spaced on
// the sphere. No direction is in a coordinate plane, so exactly half of the directions hit an axis-aligned
// plane.
constexpr float U_SLOPES[SWEEP_DIRECTION_COUNT] = {0.38F, -0.38F, -0.14F, 0.14F, 0.6F, -0.6F, 0.6F, -0.6F};
constexpr float V_SLOPES[SWEEP_DIRECTION_COUNT] = {0.14F, -0.14F, 0.38F, -0.38F, 0.6F, -0.6F, -0.6F, 0.6F};

// The rays point along `axis`, toward higher indices if `sign` is 1. SIMD lanes run along the u axis.
typedef struct Sweep {
    int axis, u_axis, v_axis;
    float sign;
    int column_count, pitch;
    ptrdiff_t strides[3];
    // The probe offset of each column; the padding repeats the last column.
    uint32_t column_offsets[MAX_GRID_SIZE + MAX_LANE_COUNT];
} Sweep;

// The weight of the previous slice's probe at `offset`, in a filter whose mean offset is `slope`.
TINCT_INLINE float compute_tap_weight(float slope, int offset) {
    const float second_moment = MAX(__builtin_fabsf(slope), MIN_SECOND_MOMENT);
    return offset == 0 ? 1 - second_moment : (second_moment + slope * (float)offset) / 2;
}

// `rows` are the rows at v - 1, v and v + 1 of the previous slice.
TINCT_INLINE vfloat filter_previous_slice(const float *const rows[3], int index, int direction) {
    vfloat occlusion = splat(MIN_OCCLUSION);
#pragma GCC unroll 9
    for (int tap = 0; tap < 9; tap++) {
        const float weight = compute_tap_weight(U_SLOPES[direction], tap % 3 - 1) *
                             compute_tap_weight(V_SLOPES[direction], tap / 3 - 1);
        if (weight > 0)
            occlusion = vmad(load_floats(rows[tap / 3] + index + tap % 3 - 1), weight, occlusion);
    }
    return occlusion;
}

TINCT_INLINE void add_opacity(const Sweep *sweep, vec4 area, vfloat occlusions[SWEEP_DIRECTION_COUNT]) {
    if (!any(((vint)area.x | (vint)area.y | (vint)area.z) != 0))
        return;
    const vfloat components[] = {area.x, area.y, area.z};
    const vfloat axial_opacity = components[sweep->axis] * (-OPACITY_GAIN * sweep->sign);
#pragma GCC unroll 4
    for (int k = 0; k < SWEEP_DIRECTION_COUNT; k += 2) {
        const vfloat lateral_opacity = vmad(components[sweep->u_axis], -OPACITY_GAIN * U_SLOPES[k],
                                            components[sweep->v_axis] * (-OPACITY_GAIN * V_SLOPES[k]));
        occlusions[k] += vmax(axial_opacity + lateral_opacity, 0.0F);
        occlusions[k + 1] += vmax(axial_opacity - lateral_opacity, 0.0F);
    }
}

// Rounds `level` to the nearest integer, and shifts the result to byte `channel`. A negative value borrows
// from the higher bytes, which the offset of the final probe restores.
TINCT_INLINE vuint encode_channel(vfloat channel_value, int channel) {
    return (vuint)(to_int(channel_value + 128.5F) - 128) << 8 * channel;
}

// Projects `occlusions` onto the spherical harmonics of a probe.
TINCT_INLINE vuint encode_contribution(const Sweep *sweep, const vfloat occlusions[SWEEP_DIRECTION_COUNT]) {
    constexpr float direction_weight = 1.0F / (SWEEP_COUNT * SWEEP_DIRECTION_COUNT);
    vec4 moment_sums = {}; // the moments along u, v and the axis, and the mean
#pragma GCC unroll 4
    for (int k = 0; k < SWEEP_DIRECTION_COUNT; k += 2) {
        const float moment_scale = 2 * TINCT_PROBE_MOMENT_SCALE * direction_weight /
                                   __builtin_sqrtf(1 + U_SLOPES[k] * U_SLOPES[k] + V_SLOPES[k] * V_SLOPES[k]);
        const vfloat pair_sum = occlusions[k] + occlusions[k + 1];
        const vfloat pair_difference = occlusions[k] - occlusions[k + 1];
        moment_sums = (vec4){vmad(pair_difference, U_SLOPES[k] * moment_scale, moment_sums.x),
                             vmad(pair_difference, V_SLOPES[k] * moment_scale, moment_sums.y),
                             vmad(pair_sum, moment_scale, moment_sums.z),
                             vmad(pair_sum, TINCT_PROBE_MEAN_SCALE * direction_weight, moment_sums.w)};
    }
    return encode_channel(moment_sums.x, sweep->u_axis) + encode_channel(moment_sums.y, sweep->v_axis) +
           encode_channel(moment_sums.z * sweep->sign, sweep->axis) + encode_channel(moment_sums.w, 3);
}

// `contributions` is zero beyond the last column.
TINCT_INLINE void add_contributions(const Sweep *sweep, int u, vuint contributions, uint32_t *probe_sums) {
    if (sweep->u_axis == 0) {
        contributions += (vuint)load_floats((const float *)probe_sums + u);
        memcpy(probe_sums + u, &contributions, sizeof contributions);
        return;
    }
    TinctIndices spilled_contributions;
    spill_indices(&spilled_contributions, (vint)contributions);
#pragma GCC unroll 16
    for (int lane = 0; lane < TINCT_LANES; lane++)
        probe_sums[sweep->column_offsets[u + lane]] += spilled_contributions.lanes[lane];
}

// Tests the vector of probes at column `u`. The result is conservative, since the read of `occupancy` may
// extend into the next row.
TINCT_INLINE bool is_vector_occupied(const Sweep *sweep, const bool *occupancy, int u) {
    uint64_t occupancy_words[2] = {};
    if (sweep->u_axis == 0) {
        memcpy(occupancy_words, occupancy + u, TINCT_LANES);
        return occupancy_words[0] | occupancy_words[1];
    }
#pragma GCC unroll 16
    for (int lane = 0; lane < TINCT_LANES; lane++)
        occupancy_words[0] |= occupancy[sweep->column_offsets[u + lane]];
    return occupancy_words[0];
}

// `probe_index` is the grid index of the first probe of `row`.
static void propagate_row(const Sweep *restrict sweep, const float *const previous_rows[restrict 3],
                          float *restrict row, const OcclusionGrid *grid, ptrdiff_t probe_index,
                          uint32_t *probe_sums) {
    const ProbeAreas *areas = grid->areas + probe_index;
    const bool *occupancy = grid->occupancy + probe_index;
    for (int u = 0; u < sweep->column_count; u += TINCT_LANES) {
        vfloat occlusions[SWEEP_DIRECTION_COUNT];
#pragma GCC unroll 8
        for (int k = 0; k < SWEEP_DIRECTION_COUNT; k++)
            occlusions[k] = filter_previous_slice(previous_rows, k * sweep->pitch + u, k);
        if (is_vector_occupied(sweep, occupancy, u)) {
            add_opacity(sweep, gather4_at(&areas->halves[0], sweep->column_offsets + u, sizeof *areas),
                        occlusions);
            add_opacity(sweep, gather4_at(&areas->halves[1], sweep->column_offsets + u, sizeof *areas),
                        occlusions);
        }
        const vfloat max_occlusion = vselect(lane_index() + u < sweep->column_count, 1.0F, 0.0F);
#pragma GCC unroll 8
        for (int k = 0; k < SWEEP_DIRECTION_COUNT; k++) {
            occlusions[k] = vmin(occlusions[k], max_occlusion);
            store(row, k * sweep->pitch + u, occlusions[k]);
        }
        add_contributions(sweep, u, encode_contribution(sweep, occlusions), probe_sums + probe_index);
    }
}

static void initialize_sweep(Sweep *sweep, const OcclusionGrid *grid, int sweep_index) {
    const int axis = sweep_index / 2;
    *sweep = (Sweep){axis, axis == 0 ? 1 : 0, axis == 2 ? 1 : 2, sweep_index % 2 ? -1 : 1,
                     .strides = {1, grid->size[0], grid->size[0] * grid->size[1]}};
    sweep->column_count = grid->size[sweep->u_axis];
    sweep->pitch = compute_slice_pitch(sweep->column_count);
    for (int u = 0; u < sweep->column_count + MAX_LANE_COUNT; u++)
        sweep->column_offsets[u] =
            (uint32_t)(MIN(u, sweep->column_count - 1) * sweep->strides[sweep->u_axis]);
}

// The rows form a ring buffer, in which each row overwrites the row at v - 2 of the previous slice.
void TINCT_ISA_NAME(sweep_grid)(const OcclusionGrid *grid, int sweep_index, float *slice_buffer,
                                uint32_t *probe_sums) {
    Sweep sweep;
    initialize_sweep(&sweep, grid, sweep_index);
    const int row_count = grid->size[sweep.v_axis];
    const int ring_size = row_count + 2;
    const int row_size = SWEEP_DIRECTION_COUNT * sweep.pitch;
    memset(slice_buffer, 0, compute_slice_buffer_size(sweep.column_count, row_count) * sizeof(float));
    const float *zero_row = slice_buffer + row_size;
    float *ring_buffer = slice_buffer + 2 * row_size;
    for (int i = 0, ring_index = 0; i < grid->size[sweep.axis]; i++) {
        const int slice_index = sweep.sign > 0 ? grid->size[sweep.axis] - 1 - i : i;
        for (int v = 0; v < row_count; v++, ring_index = (ring_index + 1) % ring_size) {
            const float *previous_rows[3];
            for (int k = 0; k < 3; k++)
                previous_rows[k] = v + k == 0 || v + k > row_count
                                       ? zero_row
                                       : ring_buffer + (ring_index + 1 + k) % ring_size * row_size;
            const ptrdiff_t probe_index =
                slice_index * sweep.strides[sweep.axis] + v * sweep.strides[sweep.v_axis];
            propagate_row(&sweep, previous_rows, ring_buffer + ring_index * row_size, grid, probe_index,
                          probe_sums);
        }
    }
}
