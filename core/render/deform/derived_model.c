#include "render/deform/derived_model.h"

#include "geometry/model_meshes.h"
#include "geometry/subdivide.h"
#include "scene/model_space.h"

// WELD_TOLERANCE and MIN_EDGE_LENGTH are in bounding radii.
constexpr double WELD_TOLERANCE = 0x1p-13;
constexpr double MIN_EDGE_LENGTH = 0.003;

static void destroy_mesh(DerivedMesh **derived_mesh, MaterialCache *material_cache) {
    if (!*derived_mesh)
        return;
    material_cache_evict_mesh(material_cache, &(*derived_mesh)->mesh);
    mesh_release(&(*derived_mesh)->mesh);
    arena_free(&(*derived_mesh)->adjacency_arena);
    free(*derived_mesh);
    *derived_mesh = nullptr;
}

// Sets `*output_mesh` even on failure.
static bool create_mesh(const Mesh *source_mesh, double spacing, DerivedMesh **output_mesh) {
    DerivedMesh *derived_mesh = *output_mesh =
        allocate_zeroed(1, sizeof *derived_mesh + source_mesh->submeshes.count * sizeof(TinctMesh));
    if (!derived_mesh)
        return false;
    derived_mesh->mesh.is_derived = true;
    derived_mesh->node_from_mesh = append_mesh_transform(&AFFINE_IDENTITY, source_mesh);
    derived_mesh->is_in_model_space = source_mesh->is_derived;
    derived_mesh->mesh.model_bounds =
        source_mesh->is_derived ? source_mesh->model_bounds : source_mesh->bounds;
    derived_mesh->is_tessellated = isfinite(spacing);
    return mesh_tessellate(source_mesh, spacing, &derived_mesh->mesh);
}

// `mesh_node->transformed_mesh` is in the file's coordinates, with the model's center as its origin.
static bool transform_mesh_node(ModelMeshNode *mesh_node) {
    if (!create_mesh(mesh_node->source_mesh, INFINITY, &mesh_node->transformed_mesh))
        return false;
    DerivedMesh *derived_mesh = mesh_node->transformed_mesh;
    const ModelSpace *space = mesh_node->transform->space;
    const Vector center = box_get_center(&space->bounds);
    const Affine mesh_from_file = affine_pretranslate(&AFFINE_IDENTITY, vector_scale(center, -1));
    const Affine file_from_source =
        affine_pretranslate(&mesh_node->transform->file_from_node, mesh_node->source_mesh->origin);
    const Affine mesh_from_source = affine_multiply(&mesh_from_file, &file_from_source);
    mesh_transform(&derived_mesh->mesh, &mesh_from_source);
    derived_mesh->mesh.origin = center;
    derived_mesh->mesh.radius = space->radius;
    derived_mesh->mesh.model_bounds = box_transform(&mesh_from_file, &space->bounds);
    derived_mesh->is_in_model_space = true;
    Affine node_from_file = AFFINE_IDENTITY;
    affine_invert(&mesh_node->transform->file_from_node, &node_from_file);
    derived_mesh->node_from_mesh = affine_pretranslate(&node_from_file, center);
    return true;
}

static Mesh *get_untessellated_mesh(const ModelMeshNode *mesh_node) {
    return mesh_node->transformed_mesh ? &mesh_node->transformed_mesh->mesh : mesh_node->source_mesh;
}

static bool compute_smooth_normals(const DerivedModel *model, TinctError *error) {
    Mesh *first_mesh = get_untessellated_mesh(model->mesh_nodes);
    if (model->mesh_node_count == 1)
        return mesh_ensure_smooth_normals(first_mesh, error);
    Mesh **meshes = allocate_zeroed(model->mesh_node_count, sizeof(Mesh *));
    if (!meshes)
        return set_memory_error(error);
    for (size_t i = 0; i < model->mesh_node_count; i++)
        meshes[i] = get_untessellated_mesh(&model->mesh_nodes[i]);
    const bool succeeded = meshes_weld_smooth_normals(meshes, model->mesh_node_count,
                                                      WELD_TOLERANCE * first_mesh->radius, error);
    free(meshes);
    return succeeded;
}

static double compute_required_spacing(const DerivedModel *model, double max_edge_length) {
    const double edge_length_limit =
        fmax(max_edge_length, MIN_EDGE_LENGTH) * get_untessellated_mesh(model->mesh_nodes)->radius;
    for (size_t i = 0; max_edge_length > 0 && edge_length_limit > 0 && i < model->mesh_node_count; i++)
        if (mesh_has_longer_edge(get_untessellated_mesh(&model->mesh_nodes[i]), edge_length_limit))
            return edge_length_limit / MAX_EDGE_LENGTH_IN_SPACINGS;
    return 0;
}

// Tangents and smooth normals are computed before tessellation, which then interpolates them across the
// facets.
bool derived_model_initialize(DerivedModel *model, GeometryRequirements requirements, TinctError *error) {
    for (ModelMeshNode *mesh_node = model->mesh_nodes; mesh_node < model->mesh_nodes + model->mesh_node_count;
         mesh_node++) {
        if (requirements.inputs & TINCT_IN_TANGENT && !mesh_ensure_tangents(mesh_node->source_mesh, error))
            return false;
        if (mesh_node->transform && !transform_mesh_node(mesh_node))
            return set_memory_error(error);
    }
    model->required_spacing = compute_required_spacing(model, requirements.max_edge_length);
    return !(requirements.inputs & TINCT_IN_SMOOTH_NORMAL) || compute_smooth_normals(model, error);
}

size_t derived_model_count_added_primitives(const DerivedModel *model, double spacing,
                                            size_t max_primitive_count) {
    size_t primitive_count = 0;
    for (size_t i = 0; i < model->mesh_node_count && primitive_count <= max_primitive_count; i++)
        primitive_count += mesh_count_added_primitives(get_untessellated_mesh(&model->mesh_nodes[i]), spacing,
                                                       max_primitive_count - primitive_count);
    return primitive_count;
}

static void destroy_tessellated_meshes(DerivedModel *model, MaterialCache *material_cache) {
    for (size_t i = 0; i < model->mesh_node_count; i++)
        destroy_mesh(&model->mesh_nodes[i].tessellated_mesh, material_cache);
    model->spacing = 0;
}

bool derived_model_tessellate(DerivedModel *model, double spacing, MaterialCache *material_cache,
                              TinctError *error) {
    if (spacing == model->spacing)
        return true;
    destroy_tessellated_meshes(model, material_cache);
    for (ModelMeshNode *mesh_node = model->mesh_nodes; mesh_node < model->mesh_nodes + model->mesh_node_count;
         mesh_node++)
        if (!create_mesh(get_untessellated_mesh(mesh_node), spacing, &mesh_node->tessellated_mesh))
            return set_memory_error(error);
    model->spacing = spacing;
    return true;
}

void derived_model_destroy(DerivedModel *model, MaterialCache *material_cache) {
    if (!model)
        return;
    destroy_tessellated_meshes(model, material_cache);
    for (size_t i = 0; i < model->mesh_node_count; i++)
        destroy_mesh(&model->mesh_nodes[i].transformed_mesh, material_cache);
    free(model);
}
