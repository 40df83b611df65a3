// Consistent face orientation: each connected component is oriented outward by the sign of its volume.
//
// topology_analyze has merged the consistently wound neighbors. The conflicts join those sets into
// components, whose triangles are then summed in parallel, as runs of consecutive triangles.
#include "geometry/parallel.h"
#include "geometry/topology.h"
#include "geometry/union_find.h"

// A component is treated as closed while its holes are below these fractions of its edges and its area.
constexpr double MAX_BOUNDARY_EDGE_FRACTION = 0.1;
constexpr double MAX_OPEN_AREA_FRACTION = 0.25;
constexpr size_t MAX_RUN_LENGTH = 1 << 10;
constexpr size_t TRIANGLES_PER_TASK = 1 << 13;

// All areas are doubled, and the volume is multiplied by 6.
typedef struct ComponentSums {
    uint32_t root_triangle; // the lowest triangle index, whose first corner is the reference point
    size_t triangle_count, boundary_edge_count;
    Vector area_vector, area_moment;
    double area, opposite_winding_area, volume;
} ComponentSums;

// The first and the last component of a range of runs may continue in the adjacent ranges.
typedef struct RunRange {
    ComponentSums partial_sums[2];
    double cavity_volume;
} RunRange;

// A label is twice a root triangle's index, plus 1 if the winding is opposite to the root's.
typedef struct WindingRepair {
    const Topology *topology;
    uint32_t *set_labels; // by the root of a consistently wound set; nullptr without conflicts
    uint32_t *labels;     // by triangle
    size_t range_size;    // of the loops over triangles
    uint32_t run_offsets[MAX_RANGE_COUNT];
    uint64_t *runs; // the component's root in the high 32 bits, and the first triangle in the low 32 bits
    size_t run_count, runs_per_task;
    RunRange *run_ranges;
    bool *is_inverted; // by root: whether the triangles that are wound as the root face inward
    atomic_bool has_flips;
} WindingRepair;

// ---- Components ----

// Union-find with parity. Returns the label of `set_root`, and stores the label as the set's parent.
static uint32_t resolve_set_label(uint32_t *set_labels, uint32_t set_root) {
    uint32_t label = 2 * set_root;
    while (set_labels[label / 2] / 2 != label / 2) {
        const uint32_t parent_label = set_labels[label / 2];
        label = (set_labels[label / 2] = set_labels[parent_label / 2] ^ parent_label % 2) ^ label % 2;
    }
    return set_labels[set_root] = label;
}

// A conflict within one component is ignored, because such a surface is not orientable.
static void join_conflicting_sets(const WindingRepair *repair, const TopologyRange *range) {
    for (size_t i = 0; i < range->conflicts.count; i++) {
        uint32_t labels[2];
        for (int k = 0; k < 2; k++)
            labels[k] =
                resolve_set_label(repair->set_labels, find_set_root(repair->topology->component_parents,
                                                                    range->conflicts.items[i].triangles[k]));
        if (labels[0] / 2 != labels[1] / 2)
            repair->set_labels[MAX(labels[0], labels[1]) / 2] =
                MIN(labels[0], labels[1]) / 2 * 2 + (labels[0] % 2 == labels[1] % 2);
    }
}

static bool resolve_conflicts(WindingRepair *repair) {
    const Topology *topology = repair->topology;
    size_t conflict_count = 0;
    for (size_t i = 0; i < topology->range_count; i++)
        conflict_count += topology->ranges[i].conflicts.count;
    if (conflict_count == 0)
        return true;
    uint32_t *set_labels = repair->set_labels =
        allocate_aligned(topology->triangle_count, sizeof *set_labels);
    if (!set_labels)
        return false;
    for (uint32_t i = 0; i < topology->triangle_count; i++)
        set_labels[i] = 2 * i;
    for (size_t i = 0; i < topology->range_count; i++)
        join_conflicting_sets(repair, &topology->ranges[i]);
    // A parent precedes its children, so the parent's label is final.
    for (uint32_t i = 0; i < topology->triangle_count; i++)
        set_labels[i] = set_labels[set_labels[i] / 2] ^ set_labels[i] % 2;
    return true;
}

// ---- Runs ----

static bool is_run_start(const uint32_t *labels, size_t triangle_index) {
    return triangle_index % MAX_RUN_LENGTH == 0 ||
           labels[triangle_index] / 2 != labels[triangle_index - 1] / 2;
}

static void label_triangles(void *context, size_t begin, size_t end, int) {
    WindingRepair *repair = context;
    uint32_t run_count = 0;
    for (size_t i = begin; i < end; i++) {
        const uint32_t set_root = find_set_root(repair->topology->component_parents, (uint32_t)i);
        repair->labels[i] = repair->set_labels ? repair->set_labels[set_root] : 2 * set_root;
        run_count += is_run_start(repair->labels, i);
    }
    repair->run_offsets[begin / repair->range_size] = run_count;
}

static void list_runs(void *context, size_t begin, size_t end, int) {
    const WindingRepair *repair = context;
    uint64_t *run = repair->runs + repair->run_offsets[begin / repair->range_size];
    for (size_t i = begin; i < end; i++)
        if (is_run_start(repair->labels, i))
            *run++ = (uint64_t)(repair->labels[i] / 2) << 32 | i;
}

// Fills `repair->runs`, sorted by component.
static bool build_sorted_runs(WindingRepair *repair) {
    const Topology *topology = repair->topology;
    repair->range_size =
        count_ranges(get_range_size(topology->triangle_count), MAX_RUN_LENGTH) * MAX_RUN_LENGTH;
    thread_pool_run(topology->pool, topology->triangle_count, repair->range_size, label_triangles, repair);
    repair->run_count = compute_exclusive_sums(repair->run_offsets, MAX_RANGE_COUNT, nullptr);
    repair->runs = allocate_aligned(repair->run_count, sizeof *repair->runs);
    if (!repair->runs)
        return false;
    thread_pool_run(topology->pool, topology->triangle_count, repair->range_size, list_runs, repair);
    size_t sorted_run_count = 1;
    while (sorted_run_count < repair->run_count &&
           repair->runs[sorted_run_count - 1] < repair->runs[sorted_run_count])
        sorted_run_count++;
    return sorted_run_count >= repair->run_count ||
           radix_sort_keys(&repair->runs, repair->run_count, 32, 64 - __builtin_clz(topology->triangle_count),
                           topology->pool);
}

// ---- Orientation ----

static void accumulate_run(const WindingRepair *repair, uint32_t triangle_index, ComponentSums *total_sums) {
    const Topology *topology = repair->topology;
    ComponentSums component_sums = *total_sums;
    const Vector reference_point = get_corner_position(topology->mesh, 3 * component_sums.root_triangle);
    do {
        const bool has_opposite_winding = repair->labels[triangle_index] % 2;
        const Vector cross_product = vector_scale(
            compute_triangle_area_vector(topology->mesh, triangle_index), has_opposite_winding ? -1 : 1);
        const Vector offset =
            vector_subtract(get_corner_position(topology->mesh, 3 * triangle_index), reference_point);
        const double area = vector_compute_length(cross_product);
        component_sums.area += area;
        component_sums.opposite_winding_area += has_opposite_winding ? area : 0;
        component_sums.volume += vector_dot(cross_product, offset);
        component_sums.area_vector = vector_add(component_sums.area_vector, cross_product);
        component_sums.area_moment = vector_add(component_sums.area_moment, vector_scale(offset, area));
        component_sums.triangle_count++;
        const uint8_t *corner_flags = topology->corner_flags + 3 * (size_t)triangle_index;
        for (int k = 0; k < 3; k++)
            component_sums.boundary_edge_count += corner_flags[k] & EDGE_IS_BOUNDARY;
    } while (++triangle_index < topology->triangle_count && !is_run_start(repair->labels, triangle_index));
    *total_sums = component_sums;
}

static void merge_sums(ComponentSums *component_sums, const ComponentSums *addend) {
    *component_sums = (ComponentSums){addend->root_triangle,
                                      component_sums->triangle_count + addend->triangle_count,
                                      component_sums->boundary_edge_count + addend->boundary_edge_count,
                                      vector_add(component_sums->area_vector, addend->area_vector),
                                      vector_add(component_sums->area_moment, addend->area_moment),
                                      component_sums->area + addend->area,
                                      component_sums->opposite_winding_area + addend->opposite_winding_area,
                                      component_sums->volume + addend->volume};
}

// A closed component is oriented by its signed volume, and an open component by the majority of its area.
// Returns the volume of a shell that consistently faces inward, and otherwise 0.
static double orient_component(WindingRepair *repair, const ComponentSums *component_sums) {
    const bool is_closed =
        (double)component_sums->boundary_edge_count <
            MAX_BOUNDARY_EDGE_FRACTION * 3 * (double)component_sums->triangle_count &&
        vector_compute_length(component_sums->area_vector) < MAX_OPEN_AREA_FRACTION * component_sums->area;
    // With holes the volume depends on the reference point; the correction moves that point to the centroid.
    if (is_closed
            ? component_sums->volume <
                  vector_dot(component_sums->area_vector, component_sums->area_moment) / component_sums->area
            : 2 * component_sums->opposite_winding_area > component_sums->area) {
        repair->is_inverted[component_sums->root_triangle] = true;
        repair->has_flips = true;
    }
    return is_closed && component_sums->opposite_winding_area == 0 && component_sums->volume < 0
               ? -component_sums->volume / 6
               : 0;
}

static void orient_run_range(void *context, size_t begin, size_t end, int) {
    WindingRepair *repair = context;
    RunRange *range = &repair->run_ranges[begin / repair->runs_per_task];
    for (size_t i = begin; i < end;) {
        const bool is_first_component = i == begin;
        ComponentSums component_sums = {.root_triangle = (uint32_t)(repair->runs[i] >> 32)};
        for (; i < end && repair->runs[i] >> 32 == component_sums.root_triangle; i++)
            accumulate_run(repair, (uint32_t)repair->runs[i], &component_sums);
        if (is_first_component || i == end)
            range->partial_sums[!is_first_component] = component_sums;
        else
            range->cavity_volume += orient_component(repair, &component_sums);
    }
}

static bool orient_components(WindingRepair *repair) {
    const Topology *topology = repair->topology;
    repair->runs_per_task = repair->run_count * TRIANGLES_PER_TASK / topology->triangle_count;
    const size_t range_count = count_ranges(repair->run_count, repair->runs_per_task);
    repair->run_ranges = allocate_zeroed(range_count, sizeof *repair->run_ranges);
    if (!repair->run_ranges)
        return false;
    thread_pool_run(topology->pool, repair->run_count, repair->runs_per_task, orient_run_range, repair);
    ComponentSums component_sums = {};
    for (const RunRange *range = repair->run_ranges; range < repair->run_ranges + range_count; range++) {
        topology->mesh->cavity_volume += range->cavity_volume;
        for (int k = 0; k < 2 && range->partial_sums[k].triangle_count > 0; k++) {
            if (range->partial_sums[k].root_triangle != component_sums.root_triangle) {
                topology->mesh->cavity_volume += orient_component(repair, &component_sums);
                component_sums = (ComponentSums){};
            }
            merge_sums(&component_sums, &range->partial_sums[k]);
        }
    }
    topology->mesh->cavity_volume += orient_component(repair, &component_sums);
    return true;
}

static void flip_triangles(void *context, size_t begin, size_t end, int) {
    const WindingRepair *repair = context;
    for (size_t i = begin; i < end; i++)
        if (repair->labels[i] % 2 != repair->is_inverted[repair->labels[i] / 2])
            mesh_flip_triangle(repair->topology->mesh, i);
}

bool topology_repair_winding(Topology *topology, bool *has_flipped) {
    if (topology->triangle_count == 0)
        return true;
    WindingRepair repair = {topology, .labels = allocate_aligned(topology->triangle_count, sizeof(uint32_t)),
                            .is_inverted = allocate_zeroed(topology->triangle_count, sizeof(bool))};
    const bool has_succeeded = repair.labels && repair.is_inverted && resolve_conflicts(&repair) &&
                               build_sorted_runs(&repair) && orient_components(&repair);
    *has_flipped = has_succeeded && (repair.has_flips || repair.set_labels);
    if (*has_flipped)
        thread_pool_run(topology->pool, topology->triangle_count, TRIANGLES_PER_TASK, flip_triangles,
                        &repair);
    void *owned_arrays[] = {repair.set_labels, repair.labels,      repair.runs,
                            repair.run_ranges, repair.is_inverted, topology->component_parents};
    for (size_t i = 0; i < COUNT_OF(owned_arrays); i++)
        free(owned_arrays[i]);
    topology->component_parents = nullptr;
    return has_succeeded;
}
