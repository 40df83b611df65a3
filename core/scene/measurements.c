// The volume follows from the divergence theorem, as a sum of signed tetrahedra. A surface is closed if its
// directed edges cancel, which a sum of antisymmetric edge hashes tests in one pass and across nodes.
#include "scene/measurements.h"

#include "geometry/topology.h"
#include "scene/bounds.h"
#include "scene/pose.h"

#include <string.h>

constexpr size_t MEASUREMENT_GRAIN_SIZE = 1 << 14;

// Positions are identified on a grid with this fraction of the scene's radius as its spacing, so that the
// rounding error of a computed seam, such as sin(2 pi), does not open the surface.
constexpr double GRID_SPACING_FRACTION = 0x1p-30;

typedef struct MeasuredVertex {
    Vector position; // in world space
    uint64_t hash;   // of the nearest grid point
} MeasuredVertex;

typedef struct PartialSums {
    Box bounds;
    double area, volume;
    uint64_t boundary_hash;
} PartialSums;

typedef struct MeasurementContext {
    ThreadPool *pool;
    Vector center;
    double inverse_grid_spacing;
    uint32_t *position_counts; // by mesh index; 0 until counted
    uint64_t boundary_hash;
    Measurements totals;

    // State of the current node.
    const Node *node;
    ARRAY(MeasuredVertex) vertices;
    ARRAY(PartialSums) chunk_sums; // one for each MEASUREMENT_GRAIN_SIZE triangles
} MeasurementContext;

// The finalizer of SplitMix64.
static uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static uint64_t hash_grid_point(const MeasurementContext *measurement, Vector position) {
    constexpr double ROUNDING_BIAS = 0x1.8p52; // addend that rounds to an integer
    const Vector offset =
        vector_scale(vector_subtract(position, measurement->center), measurement->inverse_grid_spacing);
    const double grid_coordinates[] = {offset.x + ROUNDING_BIAS, offset.y + ROUNDING_BIAS,
                                       offset.z + ROUNDING_BIAS};
    uint64_t bits[3];
    memcpy(bits, grid_coordinates, sizeof bits);
    return mix_bits(mix_bits(mix_bits(bits[0]) + bits[1]) + bits[2]);
}

static void transform_vertices(void *context, size_t begin, size_t end, int) {
    const MeasurementContext *measurement = context;
    for (size_t i = begin; i < end; i++) {
        const Vector position = node_compute_world_position(measurement->node, i);
        measurement->vertices.items[i] = (MeasuredVertex){position, hash_grid_point(measurement, position)};
    }
}

// The hash is antisymmetric: reversing the edge negates the result.
static uint64_t hash_directed_edge(const MeasuredVertex *start_vertex, const MeasuredVertex *end_vertex) {
    return mix_bits(3 * start_vertex->hash + end_vertex->hash) -
           mix_bits(3 * end_vertex->hash + start_vertex->hash);
}

static void add_triangle(const MeasurementContext *measurement, const uint32_t indices[3],
                         PartialSums *sums) {
    const MeasuredVertex *corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = &measurement->vertices.items[indices[k]];
    for (int k = 0; k < 3; k++) {
        box_add_point(&sums->bounds, corners[k]->position);
        sums->boundary_hash += hash_directed_edge(corners[k], corners[(k + 1) % 3]);
    }
    const Vector cross_product = vector_cross(vector_subtract(corners[1]->position, corners[0]->position),
                                              vector_subtract(corners[2]->position, corners[0]->position));
    sums->area += vector_compute_length(cross_product) / 2;
    sums->volume += vector_dot(cross_product, vector_subtract(corners[0]->position, measurement->center)) / 6;
}

static void sum_chunks(void *context, size_t begin, size_t end, int) {
    const MeasurementContext *measurement = context;
    for (size_t first_triangle = begin; first_triangle < end; first_triangle += MEASUREMENT_GRAIN_SIZE) {
        PartialSums sums = {.bounds = BOX_EMPTY};
        for (size_t i = first_triangle; i < MIN(first_triangle + MEASUREMENT_GRAIN_SIZE, end); i++)
            add_triangle(measurement, measurement->node->mesh->indices + 3 * i, &sums);
        measurement->chunk_sums.items[first_triangle / MEASUREMENT_GRAIN_SIZE] = sums;
    }
}

// A mirroring transform reverses the winding.
static bool add_triangles(MeasurementContext *measurement) {
    const Node *node = measurement->node;
    const size_t triangle_count = mesh_get_triangle_count(node->mesh);
    const size_t chunk_count = (triangle_count + MEASUREMENT_GRAIN_SIZE - 1) / MEASUREMENT_GRAIN_SIZE;
    if (!array_reserve(&measurement->chunk_sums, chunk_count))
        return false;
    thread_pool_run(measurement->pool, triangle_count, MEASUREMENT_GRAIN_SIZE, sum_chunks, measurement);
    const double determinant = affine_compute_determinant(&node->world_from_node);
    Measurements *totals = &measurement->totals;
    for (size_t i = 0; i < chunk_count; i++) {
        const PartialSums *sums = &measurement->chunk_sums.items[i];
        box_add_box(&totals->bounds, &sums->bounds);
        totals->area += sums->area;
        totals->volume += determinant < 0 ? -sums->volume : sums->volume;
        measurement->boundary_hash += determinant < 0 ? -sums->boundary_hash : sums->boundary_hash;
    }
    totals->volume -= 2 * node->mesh->cavity_volume * fabs(determinant);
    totals->triangle_count += triangle_count;
    return true;
}

static void add_lines_and_points(MeasurementContext *measurement) {
    const Mesh *mesh = measurement->node->mesh;
    Measurements *totals = &measurement->totals;
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        const Submesh *submesh = &mesh->submeshes.items[i];
        if (submesh->primitive == PRIMITIVE_TRIANGLES)
            continue;
        *(submesh->primitive == PRIMITIVE_LINES ? &totals->line_count : &totals->point_count) +=
            submesh->index_count / submesh->primitive;
        for (size_t k = 0; k < submesh->index_count; k++)
            box_add_point(&totals->bounds,
                          measurement->vertices.items[mesh->indices[submesh->first_index + k]].position);
    }
}

static bool add_vertex_count(MeasurementContext *measurement) {
    const Mesh *mesh = measurement->node->mesh;
    uint32_t *position_count = &measurement->position_counts[mesh->index];
    if (*position_count == 0) {
        uint32_t *weld_indices = weld_positions(mesh->positions, mesh->vertex_count, measurement->pool);
        if (!weld_indices)
            return false;
        for (uint32_t i = 0; i < mesh->vertex_count; i++)
            *position_count += weld_indices[i] == i;
        free(weld_indices);
    }
    measurement->totals.vertex_count += *position_count;
    return true;
}

static bool add_node(MeasurementContext *measurement, const Node *node) {
    measurement->node = node;
    if (!array_reserve(&measurement->vertices, node->mesh->vertex_count))
        return false;
    thread_pool_run(measurement->pool, node->mesh->vertex_count, MEASUREMENT_GRAIN_SIZE, transform_vertices,
                    measurement);
    add_lines_and_points(measurement);
    return add_triangles(measurement) && add_vertex_count(measurement);
}

static bool is_measured(const Node *node) {
    return node->mesh && node->mesh->index_count > 0 && !node->is_hidden && !node->has_unframed_ancestry;
}

// Derives the grid's center and spacing from the bounding boxes of the meshes.
static void compute_quantization_grid(MeasurementContext *measurement, const Scene *scene) {
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const Node *node = scene->nodes.items[i];
        for (int corner_index = 0; corner_index < 8 && is_measured(node); corner_index++) {
            const Vector position =
                vector_add(node->mesh->origin, box_get_corner(&node->mesh->bounds, corner_index));
            box_add_point(&bounds, affine_transform_point(&node->world_from_node, position));
        }
    }
    const double radius = box_is_empty(&bounds) ? 0 : box_get_radius(&bounds);
    measurement->center = box_is_empty(&bounds) ? (Vector){} : box_get_center(&bounds);
    measurement->inverse_grid_spacing = radius > 0 ? 1 / (GRID_SPACING_FRACTION * radius) : 1;
}

static bool update_transforms(Scene *scene, ThreadPool *pool, TinctError *error) {
    Hierarchy hierarchy = {};
    const bool is_sorted = hierarchy_sort(&hierarchy, scene, error);
    if (is_sorted) {
        hierarchy_update_visibility(&hierarchy);
        scene_update_world_transforms(&hierarchy, 0, pool, nullptr, nullptr);
        scene->revision++; // invalidates cached frames, because the transforms were overwritten
    }
    hierarchy_release(&hierarchy);
    return is_sorted;
}

bool scene_measure(Scene *scene, ThreadPool *pool, Measurements *measurements, TinctError *error) {
    if (!update_transforms(scene, pool, error))
        return false;
    MeasurementContext measurement = {.pool = pool,
                                      .position_counts =
                                          allocate_zeroed(scene->meshes.count, sizeof(uint32_t)),
                                      .totals.bounds = BOX_EMPTY};
    compute_quantization_grid(&measurement, scene);
    bool has_succeeded = measurement.position_counts != nullptr;
    for (size_t i = 0; has_succeeded && i < scene->nodes.count; i++)
        has_succeeded = !is_measured(scene->nodes.items[i]) || add_node(&measurement, scene->nodes.items[i]);
    *measurements = measurement.totals;
    measurements->is_closed = measurements->triangle_count > 0 && measurement.boundary_hash == 0;
    measurements->volume = fabs(measurements->volume);
    free(measurement.position_counts);
    free(measurement.vertices.items);
    free(measurement.chunk_sums.items);
    return has_succeeded || set_memory_error(error);
}
