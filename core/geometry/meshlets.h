// Meshlets: small groups of nearby triangles, the unit of culling, binning and vertex transformation.
#pragma once

#include "geometry/patches.h"

constexpr int MESHLET_MAX_VERTICES = 64;
constexpr int MESHLET_MAX_TRIANGLES = 128;
// Computing the patches of a submesh with more triangles would measurably increase the load time.
constexpr size_t MAX_PATCHED_TRIANGLES = 1 << 14;

// A packed triangle is three 8-bit indices into Meshlet.vertices, followed by its diagonal bits.
constexpr int CORNER_BITS = 8;
constexpr int CORNER_MASK = 0xff;
constexpr int DIAGONALS_SHIFT = 24;

// A point or a line is a quad of two triangles. The quad's vertices are the point four times, or each
// endpoint twice; projection expands the quad.
typedef struct Meshlet {
    // The bounding sphere and the normal cone. In the rest pose, all triangles
    // are back-facing if the direction from the eye to the center satisfies dot(direction, cone_axis) >
    // cone_cutoff + radius / distance.
    float center[3], radius;
    float cone_axis[3], cone_cutoff;
    uint32_t first_triangle;
    uint16_t triangle_count, vertex_count;
    uint32_t vertices[MESHLET_MAX_VERTICES]; // mesh vertex indices, padded with vertices[0]
} Meshlet;

// A single allocation, freed with free.
struct MeshletList {
    uint32_t count;
    float point_spacing;      // of a submesh of points: see estimate_point_spacing
    bool can_patches_overlap; // see patches_compute; false if `patches` is nullptr
    const uint32_t *triangles;
    // The patch of each element of `triangles`. nullptr for points, lines, and more than
    // MAX_PATCHED_TRIANGLES.
    const SurfacePatch *patches;
    double area; // of all triangles
    Meshlet items[];
};

// Builds the meshlets of each submesh of `mesh` that has no meshlets.
bool mesh_ensure_meshlets(Mesh *mesh, ThreadPool *pool, TinctError *error);
// Returns new meshlets for `submesh`, or nullptr if allocation fails.
[[nodiscard]] MeshletList *submesh_build_meshlets(const Mesh *mesh, const Submesh *submesh, ThreadPool *pool);
// Recomputes the bounds, areas and point spacing for the current positions of `mesh`. The meshlets must
// exist.
void mesh_refit_meshlets(Mesh *mesh, ThreadPool *pool);
