#include "render/curve_links.h"

#include "base/string_map.h"
#include "geometry/curve_roots.h"

typedef struct RootSet {
    double area, root_count; // before the reduction to MAX_CURVE_ROOTS
    const CurveRoots *roots;
} RootSet;

typedef struct CurveLinker {
    StringMap root_sets;
    Arena *arena;
    double total_root_count; // over all sets
} CurveLinker;

// Returns nullptr if an allocation fails.
static RootSet *get_or_create_root_set(CurveLinker *linker, const DrawItem *item) {
    const struct {
        const Submesh *submesh;
        double density;
    } key = {item->submesh, item->program->plan->curve_density};
    RootSet *root_set = string_map_find_bytes(&linker->root_sets, &key, sizeof key);
    if (root_set)
        return root_set;
    root_set = arena_allocate(linker->arena, 1, sizeof *root_set);
    if (!root_set || !string_map_insert_bytes(&linker->root_sets, &key, sizeof key, root_set))
        return nullptr;
    const double spacing = item->plugin_mesh->radius / key.density;
    root_set->area = curve_roots_measure_area(item->mesh, item->submesh);
    root_set->root_count = spacing > 0 ? root_set->area / (spacing * spacing) : 0;
    linker->total_root_count += root_set->root_count;
    return root_set;
}

static bool assign_roots(CurveLinker *linker, const DrawItem *item) {
    RootSet *root_set = get_or_create_root_set(linker, item);
    if (root_set && !root_set->roots) {
        const double root_count =
            root_set->root_count * MAX_CURVE_ROOTS / fmax(linker->total_root_count, MAX_CURVE_ROOTS);
        root_set->roots = curve_roots_sample(item->mesh, item->submesh, root_set->area,
                                             (uint32_t)round(root_count), linker->arena);
    }
    ((ItemUniforms *)item->uniforms)->curve_roots = root_set ? root_set->roots : nullptr;
    return item->uniforms->curve_roots != nullptr;
}

bool curve_links_assign_roots(const DrawItem *items, size_t item_count, Arena *arena, TinctError *error) {
    CurveLinker linker = {.arena = arena};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < item_count; i++)
        succeeded = !has_curves(&items[i]) || get_or_create_root_set(&linker, &items[i]);
    for (size_t i = 0; succeeded && linker.root_sets.tree && i < item_count; i++)
        succeeded = !has_curves(&items[i]) || assign_roots(&linker, &items[i]);
    string_map_release(&linker.root_sets);
    return succeeded || set_memory_error(error);
}
