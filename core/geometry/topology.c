// The analysis of a mesh, one position at a time. A position's one-ring determines its edges and its normals,
// so positions are processed in parallel, and no adjacency is stored.
#include "geometry/fans.h"
#include "geometry/parallel.h"
#include "geometry/union_find.h"

constexpr size_t POSITIONS_PER_TASK = 1 << 11;
constexpr size_t ELEMENTS_PER_TASK = 1 << 16;
// The squared distance between the unit normals of coplanar faces: 0.06 degrees.
constexpr float MAX_COPLANAR_SQUARED_DISTANCE = 1e-6F;

// A mesh is organic if MIN_ORGANIC_AREA_FRACTION of its area has dihedral angles within
// LOW_CURVATURE_DEGREES.
constexpr double LOW_CURVATURE_DEGREES[2] = {0.1, 35};
constexpr double MIN_ORGANIC_AREA_FRACTION = 0.75;
constexpr uint32_t ORGANIC_SAMPLE_COUNT = 20000; // of edges
constexpr size_t SAMPLE_RANGE_COUNT = 32;

// Converts `angle_degrees` to a threshold for ring_compute_squared_normal_distance.
static float convert_angle_to_squared_distance(double angle_degrees) {
    return angle_degrees >= 180 ? INFINITY : (float)(2 - 2 * cos(convert_degrees_to_radians(angle_degrees)));
}

// ---- Crease angle ----

typedef struct CurvatureSampler {
    const Topology *topology;
    size_t position_step, range_size;
    float min_squared_distance, max_squared_distance;
    double areas[SAMPLE_RANGE_COUNT][2]; // with high or zero curvature, and with low curvature
    atomic_bool has_failed;
} CurvatureSampler;

static void accumulate_ring_areas(const CurvatureSampler *sampler, const OneRing *ring,
                                  const RingEdges *edges, double areas[2]) {
    for (uint32_t i = 0; i < ring->corner_count; i++) {
        if (edges->twins.items[i] == NO_INDEX)
            continue;
        const float squared_normal_distance =
            ring_compute_squared_normal_distance(ring, i, edges->twins.items[i] / 2);
        areas[squared_normal_distance > sampler->min_squared_distance &&
              squared_normal_distance < sampler->max_squared_distance] += ring->weighted_normals[i][3];
    }
}

static void sample_curvature(void *context, size_t begin, size_t end, int) {
    CurvatureSampler *sampler = context;
    RingBatch batch = {};
    RingEdges edges = {};
    double areas[2] = {};
    bool has_succeeded = true;
    for (size_t position_index = begin; has_succeeded && position_index < end;
         position_index += MAX_BATCH_RING_COUNT * sampler->position_step) {
        has_succeeded = ring_batch_load(&batch, sampler->topology->mesh, &sampler->topology->lists,
                                        position_index, end, sampler->position_step);
        for (uint32_t i = 0; has_succeeded && i < batch.ring_count; i++) {
            const OneRing ring = ring_batch_get_ring(&batch, i);
            if ((has_succeeded = ring_edges_match(&edges, &ring)))
                accumulate_ring_areas(sampler, &ring, &edges, areas);
        }
    }
    memcpy(sampler->areas[begin / sampler->range_size], areas, sizeof areas);
    if (!has_succeeded)
        sampler->has_failed = true;
    ring_edges_release(&edges);
    ring_batch_release(&batch);
}

static bool select_crease_angle(const Topology *topology, double *crease_degrees) {
    const MeshOptions *options = topology->options;
    *crease_degrees = options->crease_degrees;
    if (!(options->organic_crease_degrees > 0))
        return true;
    const size_t position_step = topology->triangle_count / ORGANIC_SAMPLE_COUNT * 3 + 1;
    CurvatureSampler sampler = {
        topology, position_step,
        .range_size =
            position_step * MAX(topology->mesh->vertex_count / position_step / SAMPLE_RANGE_COUNT + 1, 512),
        .min_squared_distance = convert_angle_to_squared_distance(LOW_CURVATURE_DEGREES[0]),
        .max_squared_distance = convert_angle_to_squared_distance(LOW_CURVATURE_DEGREES[1])};
    thread_pool_run(topology->pool, topology->mesh->vertex_count, sampler.range_size, sample_curvature,
                    &sampler);
    double areas[2] = {};
    for (size_t i = 0; i < 2 * SAMPLE_RANGE_COUNT; i++)
        areas[i % 2] += sampler.areas[i / 2][i % 2];
    if (areas[1] > MIN_ORGANIC_AREA_FRACTION * (areas[0] + areas[1]))
        *crease_degrees = options->organic_crease_degrees;
    return !sampler.has_failed;
}

// ---- Positions ----

typedef struct AnalysisContext {
    const Topology *topology;
    float squared_crease_distance;
    atomic_bool has_failed;
} AnalysisContext;

// Sets the edge flags of the corners of `ring`. Returns the number of outgoing edges whose dihedral angle is
// a crease.
static uint32_t classify_edges(const FanBuilder *builder, const OneRing *ring, const RingEdges *edges) {
    uint8_t *corner_flags = builder->topology->corner_flags;
    uint32_t crease_count = 0;
    for (uint32_t i = 0; i < ring->corner_count; i++) {
        const uint32_t twin_index = edges->twins.items[i];
        if (twin_index == NO_INDEX) {
            corner_flags[ring->corners[i]] = EDGE_IS_BOUNDARY;
            continue;
        }
        const float squared_normal_distance = ring_compute_squared_normal_distance(ring, i, twin_index / 2);
        if (squared_normal_distance < MAX_COPLANAR_SQUARED_DISTANCE)
            corner_flags[ring->corners[i]] = EDGE_IS_COPLANAR;
        crease_count += squared_normal_distance >= builder->squared_crease_distance;
    }
    return crease_count;
}

static void merge_ring_triangles(atomic_uint *parents, const OneRing *ring) {
    uint32_t root_triangle = find_set_root(parents, ring->corners[0] / 3);
    for (uint32_t i = 1; i < ring->corner_count; i++)
        if (atomic_load_explicit(&parents[ring->corners[i] / 3], memory_order_relaxed) != root_triangle)
            root_triangle = merge_sets(parents, root_triangle, ring->corners[i] / 3);
}

// Returns false if allocation fails.
static bool connect_triangles(atomic_uint *parents, const OneRing *ring, const RingEdges *edges,
                              TopologyRange *range) {
    if (edges->is_closed_manifold) {
        merge_ring_triangles(parents, ring);
        return true;
    }
    for (uint32_t i = 0; i < ring->corner_count; i++) {
        const uint32_t twin_index = edges->twins.items[i];
        if (twin_index == NO_INDEX)
            continue;
        const WindingConflict conflict = {{ring->corners[i] / 3, ring->corners[twin_index / 2] / 3}};
        if (twin_index % 2 == 1)
            merge_sets(parents, conflict.triangles[0], conflict.triangles[1]);
        else if (i < twin_index / 2 && !array_push(&range->conflicts, conflict))
            return false;
    }
    return true;
}

static bool analyze_ring(FanBuilder *builder, const OneRing *ring, RingEdges *edges) {
    const Topology *topology = builder->topology;
    if (!ring_edges_match(edges, ring))
        return false;
    const uint32_t crease_count = classify_edges(builder, ring, edges);
    return (!topology->component_parents ||
            connect_triangles(topology->component_parents, ring, edges, builder->range)) &&
           (!topology->copy_counts || fans_generate_normals(builder, ring, edges, crease_count));
}

static void analyze_positions(void *context, size_t begin, size_t end, int) {
    AnalysisContext *analysis = context;
    const Topology *topology = analysis->topology;
    TopologyRange range = {};
    FanBuilder builder = {topology, &range, .squared_crease_distance = analysis->squared_crease_distance};
    RingBatch batch = {};
    RingEdges edges = {};
    bool has_succeeded = true;
    for (size_t position_index = begin; has_succeeded && position_index < end;
         position_index += MAX_BATCH_RING_COUNT) {
        has_succeeded = ring_batch_load(&batch, topology->mesh, &topology->lists, position_index, end, 1);
        for (size_t i = 0; topology->component_parents && i < batch.corners.count; i++)
            prefetch_for_write(&topology->component_parents[batch.corners.items[i] / 3]);
        for (uint32_t i = 0; has_succeeded && i < batch.ring_count; i++) {
            const OneRing ring = ring_batch_get_ring(&batch, i);
            has_succeeded = analyze_ring(&builder, &ring, &edges);
        }
    }
    topology->ranges[begin / POSITIONS_PER_TASK] = range;
    if (!has_succeeded)
        analysis->has_failed = true;
    ring_edges_release(&edges);
    ring_batch_release(&batch);
    free(builder.corners.items);
}

// ---- Setup ----

static void release_analysis_results(Topology *topology) {
    for (size_t i = 0; topology->ranges && i < topology->range_count; i++) {
        free(topology->ranges[i].vertex_copies.items);
        free(topology->ranges[i].conflicts.items);
    }
    free(topology->ranges);
    free(topology->corner_flags);
    free(topology->copy_counts);
    free(topology->fan_roots);
    free(topology->component_parents);
    *topology = (Topology){topology->mesh, topology->options, topology->pool, topology->triangle_count,
                           .lists = topology->lists};
}

static void initialize_parents(void *parents, size_t begin, size_t end, int) {
    for (size_t i = begin; i < end; i++)
        atomic_init((atomic_uint *)parents + i, (unsigned)i);
}

static bool allocate_components(Topology *topology) {
    topology->component_parents = allocate_aligned(topology->triangle_count, sizeof(atomic_uint));
    if (topology->component_parents)
        thread_pool_run(topology->pool, topology->triangle_count, ELEMENTS_PER_TASK, initialize_parents,
                        topology->component_parents);
    return topology->component_parents != nullptr;
}

// A vertex whose normal is not generated starts with one copy.
static bool allocate_normals(Topology *topology) {
    Mesh *mesh = topology->mesh;
    if (!mesh->normals)
        mesh->normals = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    topology->copy_counts = allocate_zeroed((size_t)mesh->vertex_count + 1, sizeof(uint32_t));
    if (topology->options->is_updatable)
        topology->fan_roots = allocate_aligned(topology->triangle_count, sizeof(uint32_t[3]));
    if (!mesh->normals || !topology->copy_counts || (topology->options->is_updatable && !topology->fan_roots))
        return false;
    for (const Submesh *submesh = mesh->submeshes.items;
         submesh < mesh->submeshes.items + mesh->submeshes.count; submesh++)
        for (uint32_t i = 0; !is_missing_normals(submesh) && i < submesh->vertex_count; i++)
            topology->copy_counts[submesh->first_vertex + i] = 1;
    return true;
}

static bool build_corner_lists(Topology *topology) {
    const Mesh *mesh = topology->mesh;
    CornerLists *lists = &topology->lists;
    if (!lists->weld_indices && !topology->options->has_distinct_positions && topology->triangle_count > 0 &&
        !(lists->weld_indices = weld_positions(mesh->positions, mesh->vertex_count, topology->pool)))
        return false;
    return corner_lists_build(lists, mesh, topology->pool);
}

bool topology_analyze(Topology *topology, bool should_find_components) {
    const Mesh *mesh = topology->mesh;
    release_analysis_results(topology);
    if (!build_corner_lists(topology) || (should_find_components && !allocate_components(topology)))
        return false;
    double crease_degrees = 0;
    if (topology->options->crease_degrees > 0 && mesh_count_submeshes_without_normals(mesh) > 0 &&
        !(allocate_normals(topology) && select_crease_angle(topology, &crease_degrees)))
        return false;
    topology->copy_indices = topology->lists.next_corners;
    topology->corner_flags = allocate_zeroed(topology->triangle_count, 3);
    topology->range_count = count_ranges(mesh->vertex_count, POSITIONS_PER_TASK);
    topology->ranges = allocate_zeroed(topology->range_count, sizeof *topology->ranges);
    if (!topology->corner_flags || !topology->ranges)
        return false;
    AnalysisContext analysis = {topology,
                                .squared_crease_distance = convert_angle_to_squared_distance(crease_degrees)};
    thread_pool_run(topology->pool, mesh->vertex_count, POSITIONS_PER_TASK, analyze_positions, &analysis);
    return !analysis.has_failed;
}

void topology_release(Topology *topology) {
    release_analysis_results(topology);
    corner_lists_release(&topology->lists);
}
