#include "render/lighting/occlusion.h"

#include "geometry/meshlets.h"
#include "render/lighting/occlusion_kernels.h"

#include <string.h>

// The probe count is proportional to the square of the frame's shorter side, from MIN_PROBE_COUNT to
// MAX_PROBE_COUNT.
constexpr double PROBES_PER_PIXEL = 0.25;
constexpr double MIN_PROBE_COUNT = 60000;
constexpr double MAX_PROBE_COUNT = 500000;
// A smaller maximum applies to animated geometry, whose grid is recomputed for every frame.
constexpr double MAX_ANIMATED_PROBE_COUNT = 100000;
// With the padding, an axis has at least MIN_GRID_SIZE probes and at most MAX_GRID_SIZE.
constexpr double MAX_AXIS_PROBE_COUNT = 256;
constexpr int MIN_GRID_SIZE = 6;
constexpr int MIN_SLAB_THICKNESS = 4;

// NORMAL_OFFSET and GRID_PADDING are in grid units. With a smaller offset, the back of a thin wall occludes
// its front.
constexpr double NORMAL_OFFSET = 1.5;
constexpr double GRID_PADDING = 2;

// Bounds the number of surface samples beyond one for each triangle.
constexpr double MAX_SAMPLE_COUNT = 1e8;

// ---- The grid ----

static double get_probe_budget(const FrameState *state) {
    const double min_frame_dimension = MIN(state->settings.width, state->settings.height);
    return fmin(fmax(PROBES_PER_PIXEL * min_frame_dimension * min_frame_dimension, MIN_PROBE_COUNT),
                has_static_geometry(state) ? MAX_PROBE_COUNT : MAX_ANIMATED_PROBE_COUNT);
}

// Returns `state->framed_bounds`, expanded by half its radius and clipped to `state->bounds`.
static Box compute_grid_bounds(const FrameState *state) {
    const double margin = box_get_radius(&state->framed_bounds) / 2;
    const Vector margins = {margin, margin, margin};
    const Box expanded_bounds = {vector_subtract(state->framed_bounds.min, margins),
                                 vector_add(state->framed_bounds.max, margins)};
    return box_intersect(&expanded_bounds, &state->bounds);
}

// The probe spacing is a power of `spacing_ratio`, and probe positions are multiples of the spacing, so that
// the probes are fixed in world space while an animation changes `bounds`.
static void fit_grid(OcclusionVolume *volume, const Box *bounds, double probe_budget) {
    constexpr double spacing_ratio = 1.1;
    const double min_corner[] = {bounds->min.x, bounds->min.y, bounds->min.z};
    const double extents[] = {bounds->max.x - min_corner[0], bounds->max.y - min_corner[1],
                              bounds->max.z - min_corner[2]};
    const double min_spacing = fmax(extents[0], fmax(extents[1], extents[2])) / MAX_AXIS_PROBE_COUNT;
    int exponent = (int)ceil(log(min_spacing) / log(spacing_ratio));
    do {
        const double inverse_spacing = pow(spacing_ratio, -exponent++);
        for (int k = 0; k < 3; k++) {
            volume->size[k] = (int)(ceil(extents[k] * inverse_spacing) + 2 * GRID_PADDING + 2);
            volume->grid_from_world.m[k][k] = inverse_spacing;
            volume->grid_from_world.m[k][3] = GRID_PADDING - floor(min_corner[k] * inverse_spacing);
        }
    } while (volume->size[0] * volume->size[1] * volume->size[2] > probe_budget);
}

// ---- Occluders ----

// Textures and shaders are not evaluated, so an `item` that is not blended as opaque has an opacity of at
// most 0.5.
static float estimate_opacity(const DrawItem *item) {
    const ShaderProgram *program = item->program;
    const TinctLayer *layer = &program->plan->layers[0];
    const TinctBlend blend = layer->blend == TINCT_BLEND_AS_MATERIAL ? program->default_blend : layer->blend;
    if (item->submesh->primitive != PRIMITIVE_TRIANGLES || item->is_shadowless || layer->no_shadow ||
        blend == TINCT_BLEND_ADD || program->plan->needs_scene_color)
        return 0;
    return blend == TINCT_BLEND_OPAQUE ? 1 : MIN(program->color[3], 0.5F);
}

double compute_opacity_checksum(const FrameState *state) {
    double checksum = 0;
    for (size_t i = 0; state->has_programmable_coverage && i < state->item_count; i++)
        checksum += (1 + estimate_opacity(&state->items[i])) * sqrt((double)i + 2);
    return checksum;
}

// An upper bound on the area of `item` in the grid, in grid units, unless the item is deformed.
static double compute_max_item_area(const OcclusionVolume *volume, const DrawItem *item) {
    const Affine grid_from_mesh = affine_multiply(&volume->grid_from_world, &item->world_from_mesh);
    double scale_squared = 0;
    double diagonal_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        scale_squared += pow(vector_compute_length(affine_get_row(&grid_from_mesh, axis)), 2);
        diagonal_squared += volume->size[axis] * volume->size[axis];
    }
    return fmin(item->submesh->meshlets->area * scale_squared, item->submesh->index_count * diagonal_squared);
}

// Sets `max_step_counts` to the sample limit along an edge, for rest-pose items and for deformed items. If
// the total area is bounded, only thin triangles can exceed the sample budget, and their cost is linear in
// the sample limit.
static void compute_max_step_counts(const OcclusionVolume *volume, const FrameState *state,
                                    int max_step_counts[2]) {
    double triangle_count = 1;
    double total_area = 0;
    for (const DrawItem *item = state->items; item < state->items + state->item_count; item++) {
        triangle_count += item->submesh->index_count / 3.0;
        total_area += item->is_deformed ? 0 : compute_max_item_area(volume, item);
    }
    const double samples_per_triangle = MAX_SAMPLE_COUNT / triangle_count;
    max_step_counts[true] = (int)sqrt(samples_per_triangle);
    max_step_counts[false] =
        total_area < MAX_SAMPLE_COUNT ? (int)samples_per_triangle : max_step_counts[true];
}

// ---- Tasks ----

typedef struct OcclusionJob {
    const FrameState *state;
    const Affine *grid_from_world;
    TinctIsa isa;
    OcclusionGrid grid;
    size_t probe_count;
    int slab_axis;
    int max_step_counts[2]; // by DrawItem.is_deformed
    // Each sweep task has one slice buffer and one array of probe sums.
    size_t sweeps_per_task, sweep_task_count;
    size_t slice_buffer_size, sum_stride;
    float *slice_buffers;
    uint32_t *probe_sums;
    uint32_t *probe_pairs;
} OcclusionJob;

static void clear_slab(const GridSlab *slab) {
    const int *grid_size = slab->grid.size;
    const size_t probe_stride = (size_t)grid_size[0] * (size_t)(slab->axis == 1 ? 1 : grid_size[1]);
    const size_t probe_count = (size_t)(slab->end - slab->begin) * probe_stride;
    for (int z = 0; z < (slab->axis == 1 ? grid_size[2] : 1); z++) {
        const size_t first_probe = (size_t)(z * grid_size[1] + slab->begin) * probe_stride;
        memset(slab->grid.areas + first_probe, 0, probe_count * sizeof(ProbeAreas));
        memset(slab->grid.occupancy + first_probe, 0, probe_count * sizeof(bool));
    }
}

static void splat_slab(void *context, size_t begin, size_t end, int) {
    const OcclusionJob *job = context;
    GridSlab slab = {job->grid, job->slab_axis, (int)begin, (int)end};
    clear_slab(&slab);
    for (const DrawItem *item = job->state->items; item < job->state->items + job->state->item_count;
         item++) {
        const Affine grid_from_mesh = affine_multiply(job->grid_from_world, &item->world_from_mesh);
        const float opacity = estimate_opacity(item);
        slab.grid.max_step_count = job->max_step_counts[item->is_deformed];
        if (opacity > 0)
            ISA_SELECT(splat_occluder, job->isa)(&slab, item, &grid_from_mesh, opacity);
    }
}

static void run_sweeps(void *context, size_t begin, size_t end, int) {
    const OcclusionJob *job = context;
    const size_t task_index = begin / job->sweeps_per_task;
    uint32_t *probe_sums = job->probe_sums + task_index * job->sum_stride;
    memset(probe_sums, 0, job->sum_stride * sizeof *probe_sums);
    for (size_t sweep_index = begin; sweep_index < end; sweep_index++)
        ISA_SELECT(sweep_grid, job->isa)(&job->grid, (int)sweep_index,
                                         job->slice_buffers + task_index * job->slice_buffer_size,
                                         probe_sums);
}

// Each probe is also stored in the pair of its neighbor along -y. The pairs of the last row are never read.
static void merge_probe_sums(void *context, size_t begin, size_t end, int) {
    constexpr uint32_t moment_offsets = 0x808080;
    const OcclusionJob job = *(const OcclusionJob *)context;
    const size_t row_length = (size_t)job.grid.size[0];
    for (size_t i = begin; i < end; i++) {
        uint32_t probe = moment_offsets;
        for (size_t task_index = 0; task_index < job.sweep_task_count; task_index++)
            probe += job.probe_sums[task_index * job.sum_stride + i];
        job.probe_pairs[2 * i] = probe;
        if (i >= row_length)
            job.probe_pairs[2 * (i - row_length) + 1] = probe;
    }
}

// The capacities depend only on `probe_budget` and the thread count, so that motion causes no allocation.
static bool bind_buffers(OcclusionJob *job, AttachmentPool *pool, size_t probe_budget, TinctError *error) {
    const int *grid_size = job->grid.size;
    job->sum_stride = (job->probe_count / MAX_LANE_COUNT + 2) * MAX_LANE_COUNT;
    job->slice_buffer_size = MAX(compute_slice_buffer_size(grid_size[0], MAX(grid_size[1], grid_size[2])),
                                 compute_slice_buffer_size(grid_size[1], grid_size[2]));
    const size_t max_slice_buffer_size = compute_slice_buffer_size(MAX_GRID_SIZE, 0) +
                                         compute_slice_buffer_size(MAX_LANE_COUNT, MAX_GRID_SIZE) +
                                         SWEEP_DIRECTION_COUNT * probe_budget / MIN_GRID_SIZE;
    const size_t float_count =
        (probe_budget + MAX_LANE_COUNT) * (sizeof(ProbeAreas) + sizeof(bool)) / sizeof(float) +
        job->sweep_task_count * (max_slice_buffer_size + probe_budget + 4 * MAX_LANE_COUNT);
    Attachment scratch_attachment = make_unbound_attachment(PIXEL_FORMAT_R32F, (int)float_count, 1);
    Attachment pair_attachment = make_unbound_attachment(PIXEL_FORMAT_R32UI, 2, (int)probe_budget);
    if (!attachment_pool_bind(pool, SLOT_LIGHTING_SCRATCH, &scratch_attachment, error) ||
        !attachment_pool_bind(pool, SLOT_OCCLUSION_GRID, &pair_attachment, error))
        return false;
    job->probe_pairs = pair_attachment.data;
    job->probe_sums = scratch_attachment.data;
    job->slice_buffers = (float *)(job->probe_sums + job->sweep_task_count * job->sum_stride);
    job->grid.areas = (ProbeAreas *)(job->slice_buffers + job->sweep_task_count * job->slice_buffer_size);
    job->grid.occupancy = (bool *)(job->grid.areas + job->probe_count);
    memset(job->grid.occupancy + job->probe_count, 0, MAX_LANE_COUNT * sizeof(bool));
    return true;
}

static bool compute_probes(OcclusionVolume *volume, RenderDevice *device, const FrameState *state,
                           TinctError *error) {
    const Box bounds = compute_grid_bounds(state);
    const double probe_budget = get_probe_budget(state);
    fit_grid(volume, &bounds, probe_budget);
    const int *grid_size = volume->size;
    const int thread_count = thread_pool_get_thread_count(device->pool);
    OcclusionJob job = {state,
                        &volume->grid_from_world,
                        device->isa,
                        .grid.size = {grid_size[0], grid_size[1], grid_size[2]},
                        .probe_count = (size_t)grid_size[0] * (size_t)grid_size[1] * (size_t)grid_size[2],
                        .slab_axis = grid_size[1] > grid_size[2] ? 1 : 2,
                        .sweeps_per_task = (size_t)(SWEEP_COUNT - 1) / (size_t)thread_count + 1};
    compute_max_step_counts(volume, state, job.max_step_counts);
    job.sweep_task_count = SWEEP_COUNT / job.sweeps_per_task;
    if (!bind_buffers(&job, &device->attachments, (size_t)probe_budget, error))
        return false;
    const int slab_thickness = MAX((grid_size[job.slab_axis] - 1) / thread_count + 1, MIN_SLAB_THICKNESS);
    thread_pool_run(device->pool, (size_t)grid_size[job.slab_axis], (size_t)slab_thickness, splat_slab, &job);
    thread_pool_run(device->pool, SWEEP_COUNT, job.sweeps_per_task, run_sweeps, &job);
    thread_pool_run(device->pool, job.probe_count, 16384, merge_probe_sums, &job);
    volume->probe_pairs = job.probe_pairs;
    return true;
}

// Covers every input of compute_probes. Rest-pose vertices are identified by their address and
// `asset_version`.
static Hash hash_occluders(const FrameState *state, uint64_t asset_version) {
    const Box bounds = compute_grid_bounds(state);
    const double scalar_inputs[] = {get_probe_budget(state), (double)asset_version, state->binding_revision};
    Hash hash = hash_bytes(scalar_inputs, sizeof scalar_inputs);
    hash_append(&hash, &bounds, sizeof bounds);
    for (const DrawItem *item = state->items; item < state->items + state->item_count; item++) {
        const struct {
            Affine world_from_mesh;
            double opacity;
            const Submesh *submesh;
        } occluder = {item->world_from_mesh, estimate_opacity(item), item->submesh};
        hash_append(&hash, &occluder, sizeof occluder);
        if (item->is_deformed && occluder.opacity > 0)
            hash_append(&hash, item->streams->positions + 3 * (size_t)item->submesh->first_vertex,
                        item->submesh->vertex_count * sizeof(float[3]));
    }
    return hash;
}

bool occlusion_volume_update(OcclusionVolume *volume, RenderDevice *device, const FrameState *state,
                             uint64_t asset_version, TinctError *error) {
    const Hash occluder_hash = hash_occluders(state, asset_version);
    if (volume->probe_pairs && hash_is_equal(occluder_hash, volume->occluder_hash))
        return true;
    *volume = (OcclusionVolume){.occluder_hash = occluder_hash};
    return compute_probes(volume, device, state, error);
}

TinctOcclusion occlusion_volume_orient(const OcclusionVolume *volume, const Projection *projection) {
    const Affine world_from_view = affine_invert_rigid(&projection->view_from_world);
    const Affine grid_from_view = affine_multiply(&volume->grid_from_world, &world_from_view);
    TinctOcclusion occlusion = {volume->probe_pairs,
                                {volume->size[0], volume->size[1], volume->size[2]},
                                .normal_offset = (float)(NORMAL_OFFSET / volume->grid_from_world.m[0][0])};
    affine_store_floats(&grid_from_view, occlusion.grid_from_view);
    // A filtered channel is 256 times its byte.
    const double moment_scale = 1 / (256 * TINCT_PROBE_MOMENT_SCALE);
    const double moment_offset = -128 / TINCT_PROBE_MOMENT_SCALE;
    const Affine moment_from_channels = {{{moment_scale, 0, 0, moment_offset},
                                          {0, moment_scale, 0, moment_offset},
                                          {0, 0, moment_scale, moment_offset}}};
    Affine view_rotation = projection->view_from_world;
    view_rotation.m[0][3] = view_rotation.m[1][3] = view_rotation.m[2][3] = 0;
    const Affine view_from_channels = affine_multiply(&view_rotation, &moment_from_channels);
    affine_store_floats(&view_from_channels, occlusion.view_from_channels);
    return occlusion;
}
