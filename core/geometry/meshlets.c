// Meshlet generation by Morton-order (Z-order) clustering: primitives are radix sorted by the Morton code of
// their centroid, and consecutive ranges become meshlets. The algorithm runs in linear time and requires no
// adjacency, and therefore also supports triangle soups and point clouds.
#include "geometry/meshlets.h"

#include "geometry/float4.h"
#include "geometry/meshlet_bounds.h"
#include "geometry/parallel.h"
#include "geometry/point_cloud.h"

constexpr int AXIS_BIT_COUNT = 11;  // Morton code bits per axis
constexpr int INDEX_BIT_COUNT = 31; // the low bits of a sort key, which store the primitive index
constexpr size_t PRIMITIVES_PER_TASK = 1 << 14;
constexpr int SLOT_BIT_COUNT = 12; // of a MeshletBuilder's hash table
constexpr size_t QUADS_PER_MESHLET = MESHLET_MAX_VERTICES / 4;
constexpr size_t PREFETCH_DISTANCE = 32; // in triangles

typedef struct TaskResult {
    ARRAY(Meshlet) meshlets;
    double area;
    size_t first_meshlet; // in the final list
} TaskResult;

typedef struct ClusterContext {
    const Mesh *mesh;
    const Submesh *submesh;
    size_t primitive_count;
    uint64_t *morton_keys; // Morton code and index
    uint32_t *triangles;
    TaskResult *task_results;
    MeshletList *meshlets;
    atomic_bool has_failed;
} ClusterContext;

static size_t get_primitive_index(uint64_t key) {
    return key & ((1ULL << INDEX_BIT_COUNT) - 1);
}

// ---- Sort keys ----

// Inserts two zero bits after each of the AXIS_BIT_COUNT bits of each lane of `bits`.
static Uint4 dilate_bits(Uint4 bits) {
    bits = (bits | bits << 16) & 0x70000ff;
    bits = (bits | bits << 8) & 0x700f00f;
    bits = (bits | bits << 4) & 0x430c30c3;
    return (bits | bits << 2) & 0x49249249;
}

static void compute_sort_keys(void *context, size_t begin, size_t end, int) {
    const ClusterContext *clustering = context;
    const Mesh *mesh = clustering->mesh;
    const size_t corner_count = clustering->submesh->primitive;
    const Vector extent = vector_subtract(mesh->bounds.max, mesh->bounds.min);
    const float cell_scale =
        (float)((1 << AXIS_BIT_COUNT) / fmax(fmax(extent.x, extent.y), fmax(extent.z, 1e-30)) /
                (double)corner_count);
    const Float4 origin = {(float)mesh->bounds.min.x, (float)mesh->bounds.min.y, (float)mesh->bounds.min.z};
    const Float4 max_cell = (Float4){} + ((1 << AXIS_BIT_COUNT) - 1);
    const uint32_t *corner_indices = mesh->indices + clustering->submesh->first_index + begin * corner_count;
    for (size_t i = begin; i < end; i++, corner_indices += corner_count) {
        Float4 offset_sum = float4_load_triple(mesh->positions, corner_indices[0]) - origin;
        if (corner_count > 1)
            offset_sum += float4_load_triple(mesh->positions, corner_indices[1]) - origin;
        if (corner_count > 2)
            offset_sum += float4_load_triple(mesh->positions, corner_indices[2]) - origin;
        const Float4 cell =
            float4_select_min(float4_select_max(offset_sum * cell_scale, (Float4){}), max_cell);
        const Uint4 bits = dilate_bits((Uint4) __builtin_convertvector(cell, Int4));
        const uint64_t morton_code = bits[0] | (uint64_t)bits[1] << 1 | (uint64_t)bits[2] << 2;
        clustering->morton_keys[i] = morton_code << INDEX_BIT_COUNT | i;
    }
}

// ---- Triangles ----

// A meshlet under construction.
typedef struct MeshletBuilder {
    uint32_t vertices[MESHLET_MAX_VERTICES + 3]; // has capacity for one triangle beyond the limit
    // A direct-mapped table, with a mesh vertex in the high bits and its local index in the low 8 bits of
    // each slot. A collision is rare, and only duplicates a vertex.
    uint64_t slots[1 << SLOT_BIT_COUNT];
} MeshletBuilder;

static inline uint64_t *get_vertex_slot(MeshletBuilder *builder, uint32_t vertex_index) {
    return &builder->slots[vertex_index * 0x9e3779b1U >> (32 - SLOT_BIT_COUNT)];
}

// find_or_add_vertex is branchless, because whether a vertex is new is unpredictable.
static inline uint32_t find_or_add_vertex(MeshletBuilder *builder, uint32_t vertex_index,
                                          uint32_t *vertex_count) {
    uint64_t *slot = get_vertex_slot(builder, vertex_index);
    const uint32_t new_vertex_mask = -(uint32_t)(*slot >> CORNER_BITS != vertex_index);
    const uint32_t local_index =
        ((uint32_t)*slot & CORNER_MASK & ~new_vertex_mask) | (*vertex_count & new_vertex_mask);
    *slot = (uint64_t)vertex_index << CORNER_BITS | local_index;
    builder->vertices[*vertex_count] = vertex_index;
    *vertex_count -= new_vertex_mask;
    return local_index;
}

// Returns the triangle count, at most `max_triangle_count`, at which the Morton curve leaves its largest
// cell. Lower counts are penalized, to avoid underfilled meshlets.
static size_t choose_triangle_count(const uint64_t *morton_keys, size_t max_triangle_count) {
    size_t best_candidate = 0; // the score in the high bits, and the triangle count in the low bits
    for (size_t triangle_count = 1; triangle_count <= max_triangle_count; triangle_count++) {
        const size_t cell_level =
            63 ^ (size_t)__builtin_clzll((morton_keys[triangle_count - 1] ^ morton_keys[triangle_count]) |
                                         1ULL << (INDEX_BIT_COUNT - 1));
        const size_t packed_candidate =
            (cell_level * max_triangle_count + 5 * triangle_count) << CORNER_BITS | triangle_count;
        best_candidate = MAX(best_candidate, packed_candidate);
    }
    return best_candidate & CORNER_MASK;
}

// Packs triangles from `first_triangle` until the meshlet is full. Returns the triangle count, and sets
// `vertex_counts[i]` to the number of vertices of the first i triangles.
static size_t pack_triangles(const ClusterContext *clustering, MeshletBuilder *builder, size_t first_triangle,
                             size_t end_triangle, uint8_t *vertex_counts) {
    const uint32_t *indices = clustering->mesh->indices + clustering->submesh->first_index;
    const uint8_t *diagonals = clustering->mesh->diagonals
                                   ? clustering->mesh->diagonals + clustering->submesh->first_index / 3
                                   : nullptr;
    const uint64_t *morton_keys = clustering->morton_keys;
    uint32_t *triangles = clustering->triangles;
    uint32_t vertex_count = 0;
    size_t i = first_triangle;
    for (; i < MIN(end_triangle, first_triangle + MESHLET_MAX_TRIANGLES); i++) {
        __builtin_prefetch(
            indices + 3 * get_primitive_index(morton_keys[MIN(i + PREFETCH_DISTANCE, end_triangle - 1)]));
        const size_t triangle_index = get_primitive_index(morton_keys[i]);
        uint32_t packed_triangle = diagonals ? (uint32_t)diagonals[triangle_index] << DIAGONALS_SHIFT : 0;
#pragma GCC unroll 3
        for (size_t k = 0; k < 3; k++)
            packed_triangle |= find_or_add_vertex(builder, indices[3 * triangle_index + k], &vertex_count)
                               << CORNER_BITS * k;
        triangles[i] = packed_triangle;
        if (vertex_count > MESHLET_MAX_VERTICES)
            break;
        vertex_counts[i - first_triangle + 1] = (uint8_t)vertex_count;
    }
    for (uint32_t k = 0; k < vertex_count; k++)
        *get_vertex_slot(builder, builder->vertices[k]) = UINT64_MAX;
    return i - first_triangle;
}

static Meshlet build_meshlet(const ClusterContext *clustering, MeshletBuilder *builder, size_t first_triangle,
                             size_t end_triangle) {
    uint8_t vertex_counts[MESHLET_MAX_TRIANGLES + 1] = {};
    size_t triangle_count = pack_triangles(clustering, builder, first_triangle, end_triangle, vertex_counts);
    if (first_triangle + triangle_count < end_triangle)
        triangle_count = choose_triangle_count(clustering->morton_keys + first_triangle, triangle_count);
    Meshlet meshlet = {.first_triangle = (uint32_t)first_triangle,
                       .triangle_count = (uint16_t)triangle_count,
                       .vertex_count = vertex_counts[triangle_count]};
    for (int i = 0; i < MESHLET_MAX_VERTICES; i++)
        meshlet.vertices[i] = builder->vertices[i < meshlet.vertex_count ? i : 0];
    return meshlet;
}

static void cluster_range(void *context, size_t begin, size_t end, int) {
    ClusterContext *clustering = context;
    TaskResult task_result = {};
    MeshletBuilder builder;
    memset(&builder, UINT8_MAX, sizeof builder);
    for (size_t triangle_index = begin; triangle_index < end;) {
        Meshlet meshlet = build_meshlet(clustering, &builder, triangle_index, end);
        task_result.area += meshlet_fit_bounds(&meshlet, clustering->mesh, clustering->triangles);
        if (!array_push(&task_result.meshlets, meshlet))
            clustering->has_failed = true;
        triangle_index += meshlet.triangle_count;
    }
    clustering->task_results[begin / PRIMITIVES_PER_TASK] = task_result;
}

// ---- Meshlet list ----

static_assert(sizeof(Meshlet) % alignof(SurfacePatch) == 0);

// The meshlets are followed by the patches and the triangles. All elements are zero-initialized.
static MeshletList *create_meshlet_list(size_t meshlet_count, size_t triangle_count, size_t patch_count) {
    const size_t triangle_offset =
        sizeof(MeshletList) + meshlet_count * sizeof(Meshlet) + patch_count * sizeof(SurfacePatch);
    MeshletList *meshlets = allocate_zeroed(1, triangle_offset + triangle_count * sizeof(uint32_t));
    if (meshlets) {
        meshlets->count = (uint32_t)meshlet_count;
        meshlets->triangles = (const uint32_t *)((char *)meshlets + triangle_offset);
    }
    return meshlets;
}

static bool has_patches(const Submesh *submesh) {
    return submesh->primitive == PRIMITIVE_TRIANGLES && submesh->index_count / 3 <= MAX_PATCHED_TRIANGLES;
}

static void copy_task_result(void *context, size_t begin, size_t end, int) {
    const ClusterContext *clustering = context;
    const TaskResult *task_result = &clustering->task_results[begin / PRIMITIVES_PER_TASK];
    memcpy(clustering->meshlets->items + task_result->first_meshlet, task_result->meshlets.items,
           task_result->meshlets.count * sizeof(Meshlet));
    memcpy((uint32_t *)clustering->meshlets->triangles + begin, clustering->triangles + begin,
           (end - begin) * sizeof(uint32_t));
}

static MeshletList *concatenate_task_results(ClusterContext *clustering, size_t task_count,
                                             ThreadPool *pool) {
    size_t meshlet_count = 0;
    double area = 0;
    for (size_t i = 0; i < task_count; i++) {
        clustering->task_results[i].first_meshlet = meshlet_count;
        meshlet_count += clustering->task_results[i].meshlets.count;
        area += clustering->task_results[i].area;
    }
    clustering->meshlets =
        create_meshlet_list(meshlet_count, clustering->primitive_count,
                            has_patches(clustering->submesh) ? clustering->primitive_count : 0);
    if (clustering->meshlets) {
        clustering->meshlets->area = area;
        thread_pool_run(pool, clustering->primitive_count, PRIMITIVES_PER_TASK, copy_task_result, clustering);
    }
    return clustering->meshlets;
}

// Returns false if allocation fails.
static bool assign_patches(MeshletList *meshlets, const Mesh *mesh, const Submesh *submesh) {
    SurfacePatch *vertex_patches = patches_compute(mesh, submesh, &meshlets->can_patches_overlap);
    if (!vertex_patches)
        return false;
    SurfacePatch *patches = (SurfacePatch *)(meshlets->items + meshlets->count);
    for (const Meshlet *meshlet = meshlets->items; meshlet < meshlets->items + meshlets->count; meshlet++)
        for (uint32_t i = meshlet->first_triangle; i < meshlet->first_triangle + meshlet->triangle_count; i++)
            patches[i] = vertex_patches[meshlet->vertices[meshlets->triangles[i] & CORNER_MASK] -
                                        submesh->first_vertex];
    meshlets->patches = patches;
    free(vertex_patches);
    return true;
}

static MeshletList *cluster_triangles(ClusterContext *clustering, ThreadPool *pool) {
    const size_t task_count = count_ranges(clustering->primitive_count, PRIMITIVES_PER_TASK);
    clustering->task_results = allocate_zeroed(task_count, sizeof *clustering->task_results);
    clustering->triangles = allocate_aligned(clustering->primitive_count, sizeof *clustering->triangles);
    MeshletList *meshlets = nullptr;
    if (clustering->task_results && clustering->triangles) {
        thread_pool_run(pool, clustering->primitive_count, PRIMITIVES_PER_TASK, cluster_range, clustering);
        free(clustering->morton_keys);
        clustering->morton_keys = nullptr;
        meshlets = clustering->has_failed ? nullptr : concatenate_task_results(clustering, task_count, pool);
    }
    for (size_t i = 0; clustering->task_results && i < task_count; i++)
        free(clustering->task_results[i].meshlets.items);
    free(clustering->task_results);
    free(clustering->triangles);
    return meshlets;
}

static void fill_quad_meshlets(void *context, size_t begin, size_t end, int) {
    const ClusterContext *clustering = context;
    const Submesh *submesh = clustering->submesh;
    const uint32_t *indices = clustering->mesh->indices + submesh->first_index;
    for (size_t first_quad = begin; first_quad < end; first_quad += QUADS_PER_MESHLET) {
        const size_t quad_count = MIN(end - first_quad, QUADS_PER_MESHLET);
        Meshlet *meshlet = &clustering->meshlets->items[first_quad / QUADS_PER_MESHLET];
        *meshlet = (Meshlet){.cone_cutoff = 2,
                             .triangle_count = (uint16_t)(2 * quad_count),
                             .vertex_count = (uint16_t)(4 * quad_count)};
        for (size_t i = 0; i < MESHLET_MAX_VERTICES; i++) {
            const size_t primitive_index =
                get_primitive_index(clustering->morton_keys[first_quad + (i / 4 < quad_count ? i / 4 : 0)]);
            meshlet->vertices[i] = indices[primitive_index * submesh->primitive +
                                           (submesh->primitive == PRIMITIVE_LINES && i % 4 >= 2)];
        }
    }
}

static MeshletList *cluster_quads(ClusterContext *clustering, ThreadPool *pool) {
    uint32_t triangles[2 * QUADS_PER_MESHLET];
    for (size_t i = 0; i < QUADS_PER_MESHLET; i++) {
        const uint32_t first_vertex_bits = 4 * (uint32_t)i * 0x010101;
        triangles[2 * i] = first_vertex_bits + (0x020100 | 2U << DIAGONALS_SHIFT);
        triangles[2 * i + 1] = first_vertex_bits + (0x030102 | 1U << DIAGONALS_SHIFT);
    }
    MeshletList *meshlets = create_meshlet_list(count_ranges(clustering->primitive_count, QUADS_PER_MESHLET),
                                                COUNT_OF(triangles), 0);
    if (meshlets) {
        memcpy((uint32_t *)meshlets->triangles, triangles, sizeof triangles);
        clustering->meshlets = meshlets;
        thread_pool_run(pool, clustering->primitive_count, PRIMITIVES_PER_TASK, fill_quad_meshlets,
                        clustering);
    }
    return meshlets;
}

MeshletList *submesh_build_meshlets(const Mesh *mesh, const Submesh *submesh, ThreadPool *pool) {
    ClusterContext clustering = {
        .mesh = mesh, .submesh = submesh, .primitive_count = submesh->index_count / submesh->primitive};
    clustering.morton_keys = allocate_aligned(clustering.primitive_count, sizeof *clustering.morton_keys);
    if (!clustering.morton_keys)
        return nullptr;
    thread_pool_run(pool, clustering.primitive_count, PRIMITIVES_PER_TASK, compute_sort_keys, &clustering);
    MeshletList *meshlets = nullptr;
    if (clustering.primitive_count <= QUADS_PER_MESHLET ||
        radix_sort_keys(&clustering.morton_keys, clustering.primitive_count, INDEX_BIT_COUNT, 64, pool))
        meshlets = submesh->primitive == PRIMITIVE_TRIANGLES ? cluster_triangles(&clustering, pool)
                                                             : cluster_quads(&clustering, pool);
    free(clustering.morton_keys);
    if (meshlets && submesh->primitive == PRIMITIVE_POINTS)
        meshlets->point_spacing = estimate_point_spacing(mesh, meshlets, clustering.primitive_count);
    if (!meshlets || !has_patches(submesh) || assign_patches(meshlets, mesh, submesh))
        return meshlets;
    free(meshlets);
    return nullptr;
}

bool mesh_ensure_meshlets(Mesh *mesh, ThreadPool *pool, TinctError *error) {
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        Submesh *submesh = &mesh->submeshes.items[i];
        if (!submesh->meshlets)
            submesh->meshlets = submesh_build_meshlets(mesh, submesh, pool);
        if (!submesh->meshlets)
            return set_memory_error(error);
    }
    return true;
}
