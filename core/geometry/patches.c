#include "geometry/patches.h"

#include "geometry/topology.h"

// A submesh with more patches is assumed to have overlapping patches.
constexpr int MAX_COMPARED_PATCH_COUNT = 64;
constexpr double RELATIVE_AREA_TOLERANCE = 1e-4;

typedef struct PatchAreaSum {
    double area;
    Vector vector_area;
} PatchAreaSum;

// Union-find with path halving. Until the areas are summed, `first_vertex` is a vertex's parent.
static uint32_t find_root_vertex(SurfacePatch *patches, uint32_t vertex_index) {
    while (patches[vertex_index].first_vertex != vertex_index)
        vertex_index = patches[vertex_index].first_vertex =
            patches[patches[vertex_index].first_vertex].first_vertex;
    return vertex_index;
}

static void merge_patches(SurfacePatch *patches, uint32_t first_vertex, uint32_t second_vertex) {
    const uint32_t first_root = find_root_vertex(patches, first_vertex);
    const uint32_t second_root = find_root_vertex(patches, second_vertex);
    patches[MAX(first_root, second_root)].first_vertex = MIN(first_root, second_root);
}

static bool is_nearly_equal(double left_value, double right_value, double tolerance_scale) {
    return fabs(left_value - right_value) <= RELATIVE_AREA_TOLERANCE * tolerance_scale;
}

// Duplicate patches have equal areas, and equal or opposite vector areas.
static bool can_patches_overlap(const PatchAreaSum *patch_sums, int patch_count) {
    for (int i = 0; patch_count > 1 && i < patch_count; i++) {
        const double area = patch_sums[i].area;
        if (area > 0 && is_nearly_equal(vector_compute_length(patch_sums[i].vector_area), area, area))
            return true;
        for (int k = 0; k < i; k++)
            if (is_nearly_equal(patch_sums[k].area, area, area) &&
                (is_nearly_equal(vector_compute_length(
                                     vector_subtract(patch_sums[k].vector_area, patch_sums[i].vector_area)),
                                 0, area) ||
                 is_nearly_equal(
                     vector_compute_length(vector_add(patch_sums[k].vector_area, patch_sums[i].vector_area)),
                     0, area)))
                return true;
    }
    return false;
}

// Sums the area of each patch at its root. Returns whether the patches can overlap.
static bool sum_patch_areas(SurfacePatch *patches, const Mesh *mesh, const Submesh *submesh) {
    PatchAreaSum patch_sums[MAX_COMPARED_PATCH_COUNT + 1] = {};
    int patch_count = 0;
    for (uint32_t i = submesh->first_index; i < submesh->first_index + submesh->index_count; i += 3) {
        SurfacePatch *root_patch =
            &patches[find_root_vertex(patches, mesh->indices[i] - submesh->first_vertex)];
        if (root_patch->ordinal == 0)
            root_patch->ordinal = (uint32_t)++patch_count;
        const Vector vector_area = vector_scale(compute_triangle_area_vector(mesh, i / 3), 0.5);
        PatchAreaSum *patch_sum = &patch_sums[MIN(root_patch->ordinal - 1, MAX_COMPARED_PATCH_COUNT)];
        patch_sum->area = root_patch->area += vector_compute_length(vector_area);
        patch_sum->vector_area = vector_add(patch_sum->vector_area, vector_area);
    }
    return patch_count > MAX_COMPARED_PATCH_COUNT || can_patches_overlap(patch_sums, patch_count);
}

SurfacePatch *patches_compute(const Mesh *mesh, const Submesh *submesh, bool *can_overlap) {
    SurfacePatch *patches = allocate_zeroed(submesh->vertex_count, sizeof *patches);
    if (!patches)
        return nullptr;
    for (uint32_t vertex_index = 0; vertex_index < submesh->vertex_count; vertex_index++)
        patches[vertex_index].first_vertex = vertex_index;
    const uint32_t *indices = mesh->indices + submesh->first_index;
    const uint32_t first_vertex = submesh->first_vertex;
    for (uint32_t i = 0; i < submesh->index_count; i += 3) {
        merge_patches(patches, indices[i] - first_vertex, indices[i + 1] - first_vertex);
        merge_patches(patches, indices[i] - first_vertex, indices[i + 2] - first_vertex);
    }
    *can_overlap = sum_patch_areas(patches, mesh, submesh);
    // A parent precedes its children, so the parent already has the values of the root.
    for (uint32_t vertex_index = 0; vertex_index < submesh->vertex_count; vertex_index++)
        patches[vertex_index] = patches[patches[vertex_index].first_vertex];
    return patches;
}
