// Runs each step of deformation as one parallel loop over all meshes.
#include "render/deform/work_lists.h"
#include "scene/model_space.h"

constexpr size_t DEFORMATIONS_PER_TASK = 16;
constexpr size_t SPAN_OVERHEAD_IN_VERTICES = 32;

Deformations *deformations_create(ThreadPool *pool, TinctIsa isa, TinctError *error) {
    Deformations *deformations = allocate_zeroed(1, sizeof *deformations);
    if (deformations) {
        deformations->pool = pool;
        deformations->deform_vertices = ISA_SELECT(deform_vertices, isa);
        deformations->accumulate_rows = ISA_SELECT(accumulate_rows, isa);
        deformations->derive_tangent_frames = ISA_SELECT(derive_tangent_frames, isa);
        deformations->batches =
            allocate_aligned((size_t)thread_pool_get_thread_count(pool), sizeof *deformations->batches);
        if (deformations->batches)
            return deformations;
    }
    free(deformations);
    set_memory_error(error);
    return nullptr;
}

void deformations_destroy(Deformations *deformations) {
    if (!deformations)
        return;
    arena_free(&deformations->adjacency_arena);
    arena_free(&deformations->link_arena);
    free(deformations->adjacencies.items);
    free(deformations->instances.items);
    free(deformations->spans.items);
    free(deformations->ranges.items);
    free(deformations->batches);
    free(deformations);
}

// The adjacencies share one arena, so all adjacencies are rebuilt on demand.
void deformations_release_mesh(Deformations *deformations, const Mesh *mesh) {
    if (mesh->index >= deformations->adjacencies.count || !deformations->adjacencies.items[mesh->index])
        return;
    arena_free(&deformations->adjacency_arena);
    deformations->adjacencies.count = 0;
}

static void set_joint_matrices(JointMatrices *matrices, const Affine *posed_from_rest) {
    const double determinant = affine_compute_determinant(posed_from_rest);
    const double scale = determinant == 0 ? 0 : copysign(1 / cbrt(determinant * determinant), determinant);
    Affine normal_matrix = affine_compute_cofactors(posed_from_rest);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            normal_matrix.m[row][column] *= scale;
    affine_store_floats(posed_from_rest, matrices->position_matrix);
    affine_store_floats(&normal_matrix, matrices->normal_matrix);
}

static Affine compute_world_from_rest(const Deformation *deformation, size_t joint) {
    const Skin *skin = deformation->skin;
    const Affine joint_from_rest = append_mesh_transform(&skin->joint_from_model[joint], deformation->mesh);
    return affine_multiply(&skin->joints[joint]->world_from_node, &joint_from_rest);
}

static Affine compute_world_from_model(const Deformation *deformation) {
    const ModelSpace *space = deformation->node->model_transform->space;
    const Affine anchor_from_mesh = affine_pretranslate(&space->anchor_from_file, deformation->mesh->origin);
    return affine_multiply(&deformation->anchor->world_from_node, &anchor_from_mesh);
}

// The space of a skinned mesh follows its root joint, or the anchor of its model. The vertices then remain
// near their rest positions, which preserves float precision and the meaning of a plugin's length parameters.
static void update_skin(Deformation *deformation) {
    deformation->world_from_mesh = deformation->anchor
                                       ? compute_world_from_model(deformation)
                                       : compute_world_from_rest(deformation, deformation->root_joint);
    Affine mesh_from_world = AFFINE_IDENTITY;
    if (!affine_invert(&deformation->world_from_mesh, &mesh_from_world))
        deformation->world_from_mesh = AFFINE_IDENTITY;
    for (size_t joint = 0; joint < deformation->skin->joint_count; joint++) {
        const Affine world_from_rest = compute_world_from_rest(deformation, joint);
        const Affine posed_from_rest = affine_multiply(&mesh_from_world, &world_from_rest);
        set_joint_matrices(&deformation->joints[joint], &posed_from_rest);
    }
}

static bool is_nearly_identity(const Affine *transform, double radius) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (fabs(transform->m[row][column] - (row == column)) > (column == 3 ? 1e-8 * radius : 1e-8))
                return false;
    return true;
}

// A mesh node that has moved within its model is posed before the deformers run, as a skin is, so that mesh
// nodes in contact remain in contact. A mesh node with a singular or mirroring motion is deformed in its rest
// pose.
static void update_mesh_node_pose(Deformation *deformation) {
    const Affine world_from_model = compute_world_from_model(deformation);
    Affine model_from_world = {};
    affine_invert(&world_from_model, &model_from_world);
    const Affine posed_from_rest = affine_multiply(&model_from_world, &deformation->world_from_mesh);
    if (!(affine_compute_determinant(&posed_from_rest) > 0) ||
        is_nearly_identity(&posed_from_rest, deformation->mesh->radius))
        return;
    deformation->world_from_mesh = world_from_model;
    deformation->is_posed = true;
    set_joint_matrices(deformation->joints, &posed_from_rest);
}

static void update_transforms(Deformation *deformation) {
    deformation->world_from_mesh =
        append_mesh_transform(&deformation->node->world_from_node, deformation->mesh);
    deformation->is_posed = deformation->skin != nullptr;
    if (deformation->skin)
        update_skin(deformation);
    else if (deformation->anchor)
        update_mesh_node_pose(deformation);
    deformation->node_info = make_node_info(
        nullptr, deformation->needs_world_transform ? &deformation->world_from_mesh : &AFFINE_IDENTITY);
}

TinctNodeInfo make_node_info(const TinctMesh *mesh, const Affine *world_from_mesh) {
    TinctNodeInfo node_info = {.mesh = mesh};
    Affine mesh_from_world = AFFINE_IDENTITY;
    affine_invert(world_from_mesh, &mesh_from_world);
    affine_store_floats(world_from_mesh, node_info.view_from_mesh);
    for (int row = 0; row < 3; row++)
        vector_store_floats(affine_get_row(&mesh_from_world, row), node_info.mesh_from_world[row]);
    return node_info;
}

static void update_transforms_task(void *context, size_t begin, size_t end, int) {
    const Deformations *deformations = context;
    for (size_t i = begin; i < end; i++)
        update_transforms(deformations->instances.items[i]);
}

static void deform_spans_task(void *context, size_t begin, size_t end, int worker_index) {
    const Deformations *deformations = context;
    for (size_t i = begin; i < end; i++)
        deformations->deform_vertices(&deformations->spans.items[i], deformations->frame,
                                      &deformations->batches[worker_index]);
}

static void accumulate_rows_task(void *context, size_t begin, size_t end, int) {
    const Deformations *deformations = context;
    for (const RowRange *range = deformations->ranges.items + begin; range < deformations->ranges.items + end;
         range++) {
        const SlicedLists *lists = &range->accumulator->adjacency->lists[deformations->level];
        if (lists->slice_offsets && range->begin_row < lists->row_count)
            deformations->accumulate_rows(range->accumulator, deformations->level, range->begin_row,
                                          MIN(range->begin_row + SPAN_VERTEX_COUNT, lists->row_count));
    }
}

static void derive_tangent_frames_task(void *context, size_t begin, size_t end, int) {
    const Deformations *deformations = context;
    for (size_t i = begin; i < end; i++)
        if (deformations->spans.items[i].deformation->accumulator.adjacency)
            deformations->derive_tangent_frames(&deformations->spans.items[i]);
}

static void merge_bounds_task(void *context, size_t begin, size_t end, int) {
    const Deformations *deformations = context;
    for (size_t i = begin; i < end; i++) {
        Deformation *deformation = deformations->instances.items[i];
        deformation->streams.bounds = BOX_EMPTY;
        for (size_t k = deformation->first_span; k < deformation->end_span; k++)
            box_add_box(&deformation->streams.bounds, &deformations->spans.items[k].bounds);
    }
}

// Small meshes have short spans, so a task processes several spans.
static size_t get_spans_per_task(const Deformations *deformations) {
    return 1 + SPAN_VERTEX_COUNT / (deformations->vertex_count / MAX(deformations->spans.count, 1) +
                                    SPAN_OVERHEAD_IN_VERTICES);
}

static void accumulate_normals(Deformations *deformations) {
    for (deformations->level = LEVEL_VERTICES; deformations->level < LEVEL_COUNT; deformations->level++)
        thread_pool_run(deformations->pool, deformations->ranges.count, get_spans_per_task(deformations),
                        accumulate_rows_task, deformations);
}

void deformations_run(Deformations *deformations, const TinctFrame *frame) {
    deformations->frame = frame;
    thread_pool_run(deformations->pool, deformations->instances.count, DEFORMATIONS_PER_TASK,
                    update_transforms_task, deformations);
    thread_pool_run(deformations->pool, deformations->spans.count, get_spans_per_task(deformations),
                    deform_spans_task, deformations);
    thread_pool_run(deformations->pool, deformations->instances.count, 16 * DEFORMATIONS_PER_TASK,
                    merge_bounds_task, deformations);
    if (deformations->ranges.count > 0) {
        accumulate_normals(deformations);
        thread_pool_run(deformations->pool, deformations->spans.count, get_spans_per_task(deformations),
                        derive_tangent_frames_task, deformations);
    }
}

const Node *deformations_find_non_finite_node(const Deformations *deformations) {
    const Node *lowest_id_node = nullptr;
    for (size_t i = 0; i < deformations->spans.count; i++) {
        const VertexSpan *span = &deformations->spans.items[i];
        if (span->has_non_finite_position &&
            (!lowest_id_node || span->deformation->node->id < lowest_id_node->id))
            lowest_id_node = span->deformation->node;
    }
    return lowest_id_node;
}

Affine deformation_get_world_from_mesh(const DrawItem *item) {
    const Deformation *deformation = (const Deformation *)item->streams;
    return deformation->is_posed ? deformation->world_from_mesh
                                 : append_mesh_transform(&get_item_node(item)->world_from_node, item->mesh);
}
