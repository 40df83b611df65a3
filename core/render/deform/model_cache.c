#include "render/deform/model_cache.h"

#include "base/hash.h"
#include "render/scene_item.h"
#include "scene/model_space.h"

// The fixed cost of a transformed mesh node, expressed in vertices.
constexpr size_t MESH_NODE_OVERHEAD_IN_VERTICES = 64;

typedef struct CachedModel {
    Hash key;
    DerivedModel *model;
    size_t instance_count; // in the current link
} CachedModel;

// The draw items of one node.
typedef struct PartRequest {
    DrawItem *items;
    size_t item_count;
    GeometryRequirements requirements;
    const ModelTransform *transform; // as in ModelMeshNode
    uint64_t sort_key;               // the upper 32 bits identify the model instance
    const ModelMeshNode *mesh_node;
} PartRequest;

typedef struct LinkContext {
    ModelCache *cache;
    MaterialCache *material_cache;
    ARRAY(PartRequest) requests;
    size_t transformed_vertex_count;
    TinctError *error;
} LinkContext;

// ---- Requests ----

static void merge_requirements(GeometryRequirements *merged_requirements, GeometryRequirements requirements) {
    merged_requirements->needs_whole_model |= requirements.needs_whole_model;
    merged_requirements->inputs |= requirements.inputs;
    if (requirements.max_edge_length > 0 &&
        (merged_requirements->max_edge_length == 0 ||
         requirements.max_edge_length < merged_requirements->max_edge_length))
        merged_requirements->max_edge_length = requirements.max_edge_length;
}

GeometryRequirements get_geometry_requirements(const ShaderChain *chain) {
    GeometryRequirements requirements = {};
    for (const ChainStage *stage = chain->deformers; stage <= chain->surface; stage++) {
        const TinctPlan *plan = &stage->plan;
        const uint32_t inputs = plan->vertex_inputs | plan->fragment_inputs;
        merge_requirements(&requirements,
                           (GeometryRequirements){plan->needs_whole_model || plan->max_edge_length > 0,
                                                  plan->max_edge_length,
                                                  inputs & (TINCT_IN_TANGENT | TINCT_IN_SMOOTH_NORMAL)});
    }
    return requirements;
}

static PartRequest make_request(DrawItem *items, size_t max_item_count) {
    const Node *node = get_item_node(items);
    PartRequest request = {.items = items};
    for (; request.item_count < max_item_count && get_item_node(&items[request.item_count]) == node;
         request.item_count++)
        merge_requirements(&request.requirements,
                           get_geometry_requirements(get_item_chain(&items[request.item_count])));
    const Node *anchor = request.requirements.needs_whole_model ? model_space_find_anchor(node) : nullptr;
    request.transform = anchor ? node->model_transform : nullptr;
    request.sort_key = anchor ? (uint64_t)anchor->id << 32 | request.transform->mesh_node_index
                              : (uint64_t)(MAX_NODES + node->id) << 32;
    return request;
}

static int compare_requests(const void *left, const void *right) {
    const uint64_t left_key = ((const PartRequest *)left)->sort_key;
    const uint64_t right_key = ((const PartRequest *)right)->sort_key;
    return (left_key > right_key) - (left_key < right_key);
}

// Sorts `context->requests` so that the mesh nodes of each model instance are consecutive.
static bool collect_requests(LinkContext *context, DrawItem *items, size_t item_count) {
    for (size_t i = 0; i < item_count;) {
        const PartRequest request = make_request(items + i, item_count - i);
        i += request.item_count;
        if (!request.transform && request.requirements.max_edge_length == 0)
            continue;
        bool succeeded = array_push(&context->requests, request);
        while (succeeded && context->cache->mesh_revisions.count <= request.items->mesh->index)
            succeeded = array_push(&context->cache->mesh_revisions, 0);
        if (!succeeded)
            return set_memory_error(context->error);
    }
    if (context->requests.count > 0)
        qsort(context->requests.items, context->requests.count, sizeof(PartRequest), compare_requests);
    return true;
}

// ---- Entries ----

static Hash compute_model_key(const ModelCache *cache, const PartRequest *requests, size_t request_count,
                              GeometryRequirements requirements) {
    const double requirement_values[] = {requirements.max_edge_length, requirements.inputs};
    Hash key = hash_bytes(requirement_values, sizeof requirement_values);
    for (size_t i = 0; i < request_count; i++) {
        const size_t mesh_index = requests[i].items->mesh->index;
        const uintptr_t mesh_node_key[] = {mesh_index, cache->mesh_revisions.items[mesh_index],
                                           (uintptr_t)requests[i].transform};
        hash_append(&key, mesh_node_key, sizeof mesh_node_key);
    }
    return key;
}

static void destroy_cached_model(ModelCache *cache, CachedModel *cached_model,
                                 MaterialCache *material_cache) {
    string_map_remove_bytes(&cache->entries_by_key, &cached_model->key, sizeof cached_model->key);
    derived_model_destroy(cached_model->model, material_cache);
    free(cached_model);
}

// A model whose creation fails is not in the map, so the next link destroys it as unused.
static CachedModel *create_cached_model(LinkContext *context, Hash key, const PartRequest *requests,
                                        size_t request_count, GeometryRequirements requirements) {
    ModelCache *cache = context->cache;
    CachedModel *cached_model = allocate_zeroed(1, sizeof *cached_model);
    DerivedModel *model = allocate_zeroed(1, sizeof *model + request_count * sizeof(ModelMeshNode));
    if (!cached_model || !model || !array_push(&cache->entries, cached_model)) {
        free(cached_model);
        free(model);
        set_memory_error(context->error);
        return nullptr;
    }
    cached_model->model = model;
    for (model->mesh_node_count = 0; model->mesh_node_count < request_count;
         model->mesh_node_count++, requests++)
        model->mesh_nodes[model->mesh_node_count] = (ModelMeshNode){
            .source_mesh = get_item_node(requests->items)->mesh, .transform = requests->transform};
    if (!derived_model_initialize(model, requirements, context->error) ||
        !(string_map_insert_bytes(&cache->entries_by_key, &key, sizeof key, cached_model) ||
          set_memory_error(context->error)))
        return nullptr;
    cached_model->key = key;
    return cached_model;
}

static bool check_transformed_vertex_count(LinkContext *context, const PartRequest *requests,
                                           size_t request_count) {
    for (size_t i = 0; i < request_count && requests[i].transform; i++)
        context->transformed_vertex_count +=
            requests[i].items->mesh->vertex_count + MESH_NODE_OVERHEAD_IN_VERTICES;
    return context->transformed_vertex_count <= MAX_DEFORMED_VERTICES ||
           set_error(
               context->error, TINCT_ERROR_LIMIT_EXCEEDED,
               "the shaders would transform at least %zu vertices into the space of their model, and the "
               "limit is %d; apply deformers and fur to fewer nodes",
               context->transformed_vertex_count, MAX_DEFORMED_VERTICES);
}

static bool assign_model(LinkContext *context, PartRequest *requests, size_t request_count) {
    GeometryRequirements requirements = {};
    for (size_t i = 0; i < request_count; i++)
        merge_requirements(&requirements, requests[i].requirements);
    const Hash key = compute_model_key(context->cache, requests, request_count, requirements);
    CachedModel *cached_model = string_map_find_bytes(&context->cache->entries_by_key, &key, sizeof key);
    if ((!cached_model || cached_model->instance_count == 0) &&
        !check_transformed_vertex_count(context, requests, request_count))
        return false;
    if (!cached_model &&
        !(cached_model = create_cached_model(context, key, requests, request_count, requirements)))
        return false;
    cached_model->instance_count++;
    for (size_t i = 0; i < request_count; i++)
        requests[i].mesh_node = &cached_model->model->mesh_nodes[i];
    return true;
}

static bool assign_models(LinkContext *context) {
    for (size_t i = 0; i < context->cache->entries.count; i++)
        context->cache->entries.items[i]->instance_count = 0;
    PartRequest *requests = context->requests.items;
    for (size_t begin = 0, end = 0; begin < context->requests.count; begin = end) {
        while (end < context->requests.count &&
               requests[end].sort_key >> 32 == requests[begin].sort_key >> 32)
            end++;
        if (!assign_model(context, requests + begin, end - begin))
            return false;
    }
    return true;
}

static void destroy_unused_models(ModelCache *cache, MaterialCache *material_cache) {
    size_t retained_model_count = 0;
    for (size_t i = 0; i < cache->entries.count; i++) {
        CachedModel *cached_model = cache->entries.items[i];
        if (cached_model->instance_count > 0)
            cache->entries.items[retained_model_count++] = cached_model;
        else
            destroy_cached_model(cache, cached_model, material_cache);
    }
    cache->entries.count = retained_model_count;
}

// ---- Tessellation ----

static bool is_within_triangle_limit(const ModelCache *cache, double spacing_factor) {
    size_t added_triangle_count = 0;
    for (size_t i = 0; i < cache->entries.count && added_triangle_count <= MAX_TESSELLATED_TRIANGLES; i++) {
        const CachedModel *cached_model = cache->entries.items[i];
        if (cached_model->model->required_spacing > 0)
            added_triangle_count +=
                cached_model->instance_count *
                derived_model_count_added_primitives(
                    cached_model->model, cached_model->model->required_spacing * spacing_factor,
                    (MAX_TESSELLATED_TRIANGLES - added_triangle_count) / cached_model->instance_count);
    }
    return added_triangle_count <= MAX_TESSELLATED_TRIANGLES;
}

// The loop terminates, because a spacing beyond the longest edge adds no triangles.
static bool tessellate_models(LinkContext *context, const Scene *scene) {
    ModelCache *cache = context->cache;
    double spacing_factor = 1;
    while (!is_within_triangle_limit(cache, spacing_factor))
        spacing_factor *= M_SQRT2;
    if (spacing_factor > 1 && !cache->has_reported_tessellation_limit &&
        !(cache->has_reported_tessellation_limit = emit_warning(
              &scene->reporter, context->error, (SourceLocation){.file = scene->path},
              "tessellation may add at most %d triangles, so edges are up to %.3g times as long as "
              "the shaders' max_edge_length",
              MAX_TESSELLATED_TRIANGLES, spacing_factor)))
        return false;
    for (size_t i = 0; i < cache->entries.count; i++) {
        DerivedModel *model = cache->entries.items[i]->model;
        if (!derived_model_tessellate(model, model->required_spacing * spacing_factor,
                                      context->material_cache, context->error))
            return false;
    }
    return true;
}

static void substitute_mesh(const PartRequest *request) {
    DerivedMesh *derived_mesh = request->mesh_node->tessellated_mesh ? request->mesh_node->tessellated_mesh
                                                                     : request->mesh_node->transformed_mesh;
    for (DrawItem *item = request->items; derived_mesh && item < request->items + request->item_count;
         item++) {
        const ptrdiff_t submesh_index = item->submesh - item->mesh->submeshes.items;
        item->mesh = &derived_mesh->mesh;
        item->submesh = &derived_mesh->mesh.submeshes.items[submesh_index];
        derived_mesh->plugin_meshes[submesh_index] = mesh_get_plugin_view(item->mesh, item->submesh);
        item->plugin_mesh = &derived_mesh->plugin_meshes[submesh_index];
    }
}

bool model_cache_link(ModelCache *cache, const Scene *scene, MaterialCache *material_cache, DrawItem *items,
                      size_t item_count, TinctError *error) {
    LinkContext context = {.cache = cache, .material_cache = material_cache, .error = error};
    bool succeeded = collect_requests(&context, items, item_count) && assign_models(&context);
    destroy_unused_models(cache, material_cache);
    succeeded = succeeded && tessellate_models(&context, scene);
    for (size_t i = 0; succeeded && i < context.requests.count; i++)
        substitute_mesh(&context.requests.items[i]);
    free(context.requests.items);
    return succeeded;
}

void model_cache_invalidate_mesh(ModelCache *cache, const Mesh *mesh) {
    if (mesh->index < cache->mesh_revisions.count)
        cache->mesh_revisions.items[mesh->index]++;
}

void model_cache_release(ModelCache *cache, MaterialCache *material_cache) {
    for (size_t i = 0; i < cache->entries.count; i++)
        destroy_cached_model(cache, cache->entries.items[i], material_cache);
    free(cache->entries.items);
    free(cache->mesh_revisions.items);
}
