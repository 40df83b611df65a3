// Finds the nodes whose vertices are deformed, and allocates their vertex streams and work lists.
#include "render/deform/work_lists.h"
#include "scene/model_space.h"

#include <string.h>

// The draw items of one node, and the requirements of their shader chains.
typedef struct DeformationRequest {
    uintptr_t key[5]; // equal for nodes whose deformed vertices are identical
    DrawItem *items;
    size_t item_count;
    bool is_morphed, is_skinned, has_deformers, needs_world_transform;
    const Node *anchor; // as in Deformation
    uint32_t surface_inputs;
} DeformationRequest;

static DeformationRequest make_request(DrawItem *items, size_t max_item_count) {
    const Node *node = get_item_node(items);
    DeformationRequest request = {.items = items,
                                  .is_morphed = node->morph_weights && node->mesh->morph_targets.count > 0,
                                  .is_skinned =
                                      node->skin && node->skin->joint_count > 0 && node->mesh->joints};
    for (; request.item_count < max_item_count && get_item_node(&items[request.item_count]) == node;
         request.item_count++) {
        const ShaderChain *chain = get_item_chain(&items[request.item_count]);
        request.has_deformers |= chain->deformer_count > 0;
        request.surface_inputs |= chain->shading_inputs;
        for (int k = 0; k < chain->deformer_count; k++)
            request.needs_world_transform |= chain->deformers[k].plan.needs_placement;
    }
    if (items->mesh->is_derived && get_derived_mesh(items->mesh)->is_in_model_space &&
        (request.has_deformers || request.is_skinned))
        request.anchor = model_space_find_anchor(node);
    const uintptr_t key[] = {
        (uintptr_t)items->mesh, (uintptr_t)node->material, (uintptr_t)node->skin,
        (uintptr_t)node->morph_weights,
        request.needs_world_transform || request.anchor || node->material_overrides ? node->id : 0};
    memcpy(request.key, key, sizeof key);
    return request;
}

static int compare_requests(const void *left, const void *right) {
    return memcmp(((const DeformationRequest *)left)->key, ((const DeformationRequest *)right)->key,
                  sizeof((const DeformationRequest *)left)->key);
}

static size_t find_root_joint(const Skin *skin) {
    size_t root_joint = 0;
    size_t root_depth = SIZE_MAX;
    for (size_t joint = 0; joint < skin->joint_count; joint++) {
        size_t depth = 0;
        for (const Node *node = skin->joints[joint]; node && depth < root_depth; node = node->parent)
            depth++;
        if (depth < root_depth) {
            root_joint = joint;
            root_depth = depth;
        }
    }
    return root_joint;
}

static bool add_row_ranges(Deformations *deformations, const NormalAccumulator *accumulator) {
    for (uint32_t begin_row = 0; begin_row < accumulator->adjacency->lists[LEVEL_VERTICES].row_count;
         begin_row += SPAN_VERTEX_COUNT)
        if (!array_push(&deformations->ranges, (RowRange){accumulator, begin_row}))
            return false;
    return true;
}

static float get_normalization_scale(const Mesh *mesh) {
    return mesh->radius > 1e-30 ? (float)(1 / mesh->radius) : 1;
}

static const Adjacency *get_or_create_adjacency(Deformations *deformations, Mesh *mesh, TinctError *error) {
    DerivedMesh *derived_mesh = get_derived_mesh(mesh);
    while (!derived_mesh && deformations->adjacencies.count <= mesh->index) {
        if (!array_push(&deformations->adjacencies, nullptr)) {
            set_memory_error(error);
            return nullptr;
        }
    }
    Adjacency **adjacency =
        derived_mesh ? &derived_mesh->adjacency : &deformations->adjacencies.items[mesh->index];
    if (*adjacency)
        return *adjacency;
    *adjacency = adjacency_create(
        mesh, derived_mesh ? &derived_mesh->adjacency_arena : &deformations->adjacency_arena, error);
    if (*adjacency) {
        const NormalAccumulator accumulator = {*adjacency, mesh->positions, get_normalization_scale(mesh),
                                               .weighted_sums = (*adjacency)->rest_sums};
        for (AccumulationLevel level = LEVEL_VERTICES; level < LEVEL_COUNT; level++)
            if ((*adjacency)->lists[level].slice_offsets)
                deformations->accumulate_rows(&accumulator, level, 0, (*adjacency)->lists[level].row_count);
    }
    return *adjacency;
}

static bool add_normal_accumulator(Deformations *deformations, Deformation *deformation,
                                   const DeformationRequest *request, TinctError *error) {
    if (!request->has_deformers && !deformation->smooth_normals &&
        !(request->is_morphed && deformation->tangents))
        return true;
    Mesh *mesh = deformation->mesh;
    NormalAccumulator *accumulator = &deformation->accumulator;
    *accumulator = (NormalAccumulator){get_or_create_adjacency(deformations, mesh, error),
                                       deformation->positions, .scale = get_normalization_scale(mesh)};
    if (!accumulator->adjacency)
        return false;
    return ((!request->has_deformers ||
             adjacency_allocate_sums(accumulator->adjacency, &accumulator->weighted_sums,
                                     &deformations->link_arena)) &&
            (!deformation->smooth_normals ||
             adjacency_allocate_sums(accumulator->adjacency, &accumulator->unweighted_sums,
                                     &deformations->link_arena)) &&
            add_row_ranges(deformations, accumulator)) ||
           set_memory_error(error);
}

static bool add_spans(Deformations *deformations, const Deformation *deformation, const DrawItem *item,
                      TinctError *error) {
    const ShaderChain *chain = get_item_chain(item);
    VertexSpan span = {deformation, item, .first_vertex = item->submesh->first_vertex};
    span.attributes =
        arena_allocate(&deformations->link_arena, (size_t)chain->deformer_count, sizeof(float *));
    if (!span.attributes)
        return set_memory_error(error);
    for (int k = 0; k < chain->deformer_count; k++)
        if (!chain_stage_get_attributes(&chain->deformers[k], item->mesh, item->submesh, &span.attributes[k],
                                        error))
            return false;
    for (const uint32_t end_vertex = span.first_vertex + item->submesh->vertex_count;
         span.first_vertex < end_vertex; span.first_vertex += span.vertex_count) {
        span.vertex_count = MIN(SPAN_VERTEX_COUNT, end_vertex - span.first_vertex);
        if (!array_push(&deformations->spans, span))
            return set_memory_error(error);
    }
    return true;
}

// Clears `*succeeded` if the allocation fails.
static float *allocate_vertex_array(Deformations *deformations, const Mesh *mesh, size_t component_count,
                                    bool *succeeded) {
    float *vertex_array =
        arena_allocate(&deformations->link_arena,
                       mesh->vertex_count * component_count + SIMD_PADDING / sizeof(float), sizeof(float));
    *succeeded = *succeeded && vertex_array;
    return vertex_array;
}

static bool add_joints(Deformations *deformations, Deformation *deformation,
                       const DeformationRequest *request) {
    deformation->anchor = request->anchor;
    if (request->is_skinned) {
        deformation->skin = deformation->node->skin;
        deformation->root_joint = find_root_joint(deformation->skin);
    } else if (!request->anchor) {
        return true;
    }
    deformation->joints =
        arena_allocate(&deformations->link_arena, deformation->skin ? deformation->skin->joint_count : 1,
                       sizeof *deformation->joints);
    return deformation->joints != nullptr;
}

static Deformation *create_deformation(Deformations *deformations, const DeformationRequest *request) {
    const Node *node = get_item_node(request->items);
    DerivedMesh *derived_mesh = get_derived_mesh(request->items->mesh);
    Mesh *mesh = derived_mesh ? &derived_mesh->mesh : node->mesh;
    Deformation *deformation = arena_allocate(&deformations->link_arena, 1, sizeof *deformation);
    if (!deformation || !array_push(&deformations->instances, deformation))
        return nullptr;
    bool succeeded = true;
    deformation->node = node;
    deformation->mesh = mesh;
    deformation->needs_world_transform = request->needs_world_transform;
    deformation->streams.positions = deformation->positions =
        allocate_vertex_array(deformations, mesh, 3, &succeeded);
    deformation->streams.normals = deformation->normals =
        allocate_vertex_array(deformations, mesh, 3, &succeeded);
    if (request->surface_inputs & TINCT_IN_SMOOTH_NORMAL && mesh->smooth_normals)
        deformation->streams.smooth_normals = deformation->smooth_normals =
            allocate_vertex_array(deformations, mesh, 3, &succeeded);
    if (request->surface_inputs & TINCT_IN_TANGENT && mesh->tangents)
        deformation->streams.tangents = deformation->tangents =
            allocate_vertex_array(deformations, mesh, 4, &succeeded);
    return succeeded && add_joints(deformations, deformation, request) ? deformation : nullptr;
}

static bool has_nonzero_attributes(const VertexSpan *span, int deformer_index) {
    const size_t stride =
        (size_t)get_item_chain(span->item)->deformers[deformer_index].plugin->attribute_count;
    const size_t first_vertex = span->first_vertex - span->item->submesh->first_vertex;
    const float *attributes = span->attributes[deformer_index];
    for (size_t i = first_vertex * stride; attributes && i < (first_vertex + span->vertex_count) * stride;
         i++)
        if (attributes[i] != 0)
            return true;
    return false;
}

// The faces of a tessellated mesh would reproduce the facets of its source, which the vertex normals smooth.
// The vertex normals can be transformed instead, if the deformers are functions of space and read no
// per-vertex data.
static bool can_use_jacobian(const Deformations *deformations, const Deformation *deformation) {
    constexpr uint32_t PER_VERTEX_INPUTS = TINCT_IN_UV0 | TINCT_IN_UV1 | TINCT_IN_VERTEX_INDEX;
    if (!deformation->mesh->is_derived || !get_derived_mesh(deformation->mesh)->is_tessellated)
        return false;
    for (size_t i = deformation->first_span; i < deformation->end_span; i++) {
        const VertexSpan *span = &deformations->spans.items[i];
        const ShaderChain *chain = get_item_chain(span->item);
        for (int k = 0; k < chain->deformer_count; k++)
            if (chain->deformers[k].plan.vertex_inputs & PER_VERTEX_INPUTS || has_nonzero_attributes(span, k))
                return false;
    }
    return true;
}

static bool add_deformation(Deformations *deformations, const DeformationRequest *request,
                            TinctError *error) {
    Deformation *deformation = create_deformation(deformations, request);
    if (!deformation)
        return set_memory_error(error);
    deformation->first_span = deformations->spans.count;
    for (size_t i = 0; i < request->item_count; i++)
        if (!add_spans(deformations, deformation, &request->items[i], error))
            return false;
    deformation->end_span = deformations->spans.count;
    deformation->uses_jacobian = request->has_deformers && can_use_jacobian(deformations, deformation);
    return deformation->uses_jacobian || add_normal_accumulator(deformations, deformation, request, error);
}

static bool is_first_with_key(const DeformationRequest *requests, size_t request_index) {
    return request_index == 0 ||
           compare_requests(&requests[request_index - 1], &requests[request_index]) != 0;
}

static bool assign_deformations(Deformations *deformations, DeformationRequest *requests,
                                size_t request_count, TinctError *error) {
    qsort(requests, request_count, sizeof *requests, compare_requests);
    for (size_t i = 0; i < request_count; i++) {
        const Node *node = get_item_node(requests[i].items);
        // A joint costs about as much memory and time as 8 vertices.
        if (is_first_with_key(requests, i))
            deformations->vertex_count += requests[i].items->mesh->vertex_count +
                                          (requests[i].is_skinned ? 8 * node->skin->joint_count : 0);
    }
    if (deformations->vertex_count > MAX_DEFORMED_VERTICES)
        return set_error(
            error, TINCT_ERROR_LIMIT_EXCEEDED,
            "a frame would deform %zu vertices, and the limit is %d; morph, skin or deform fewer nodes",
            deformations->vertex_count, MAX_DEFORMED_VERTICES);
    for (size_t i = 0; i < request_count; i++) {
        if (is_first_with_key(requests, i) && !add_deformation(deformations, &requests[i], error))
            return false;
        for (size_t k = 0; k < requests[i].item_count; k++) {
            requests[i].items[k].streams =
                &deformations->instances.items[deformations->instances.count - 1]->streams;
            requests[i].items[k].is_deformed = true;
        }
    }
    return true;
}

bool deformations_link(Deformations *deformations, DrawItem *items, size_t item_count, TinctError *error) {
    arena_free(&deformations->link_arena);
    deformations->instances.count = deformations->spans.count = deformations->ranges.count =
        deformations->vertex_count = 0;
    ARRAY(DeformationRequest) requests = {};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < item_count;) {
        const DeformationRequest request = make_request(items + i, item_count - i);
        if (request.is_morphed || request.is_skinned || request.has_deformers)
            succeeded = array_push(&requests, request) || set_memory_error(error);
        i += request.item_count;
    }
    succeeded = succeeded && (requests.count == 0 ||
                              assign_deformations(deformations, requests.items, requests.count, error));
    free(requests.items);
    return succeeded;
}
