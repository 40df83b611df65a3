#include "scene/pose.h"

#include "scene/pose_kernel.h"

constexpr size_t NODES_PER_TASK = 128;
constexpr uint16_t DEPTH_PENDING = UINT16_MAX;

// Computes the depth, counted from 1, of `node` and of each ancestor whose depth is still unknown.
static bool compute_depth(const Node *node, uint16_t *depth_by_id, TinctError *error) {
    size_t depth = 0;
    const Node *ancestor = node;
    for (; ancestor && depth_by_id[ancestor->id] == 0; ancestor = ancestor->parent, depth++)
        depth_by_id[ancestor->id] = DEPTH_PENDING;
    if (ancestor && depth_by_id[ancestor->id] == DEPTH_PENDING)
        return set_error(error, TINCT_ERROR_INVALID_INPUT,
                         "node '%s' is its own ancestor; remove the cycle of parents",
                         node_get_label(ancestor));
    depth += ancestor ? depth_by_id[ancestor->id] : 0;
    if (depth > MAX_NESTING_DEPTH)
        return set_error(error, TINCT_ERROR_LIMIT_EXCEEDED, "node '%s' is nested %zu deep; the limit is %d",
                         node_get_label(node), depth, MAX_NESTING_DEPTH);
    for (; node != ancestor; node = node->parent)
        depth_by_id[node->id] = (uint16_t)depth--;
    return true;
}

static void sort_nodes_by_depth(Hierarchy *hierarchy, const Scene *scene, const uint16_t *depth_by_id) {
    uint32_t level_node_counts[MAX_NESTING_DEPTH] = {};
    for (size_t node_id = 1; node_id <= scene->nodes.count; node_id++) {
        level_node_counts[depth_by_id[node_id] - 1]++;
        hierarchy->level_count = MAX(hierarchy->level_count, depth_by_id[node_id]);
    }
    // Counting sort: level_end_indices starts as each level's first index, and advances as the level fills.
    for (size_t level_index = 1; level_index < hierarchy->level_count; level_index++)
        hierarchy->level_end_indices[level_index] =
            hierarchy->level_end_indices[level_index - 1] + level_node_counts[level_index - 1];
    for (size_t node_id = 1; node_id <= scene->nodes.count; node_id++)
        hierarchy->nodes[hierarchy->level_end_indices[depth_by_id[node_id] - 1]++] =
            scene->nodes.items[node_id - 1];
}

bool hierarchy_sort(Hierarchy *hierarchy, const Scene *scene, TinctError *error) {
    hierarchy_release(hierarchy);
    hierarchy->nodes = allocate_zeroed(scene->nodes.count, sizeof(Node *));
    uint16_t *depth_by_id = allocate_zeroed(scene->nodes.count + 1, sizeof *depth_by_id);
    bool has_succeeded = (hierarchy->nodes && depth_by_id) || set_memory_error(error);
    for (size_t i = 0; has_succeeded && i < scene->nodes.count; i++)
        has_succeeded = compute_depth(scene->nodes.items[i], depth_by_id, error);
    if (has_succeeded)
        sort_nodes_by_depth(hierarchy, scene, depth_by_id);
    free(depth_by_id);
    return has_succeeded;
}

void hierarchy_release(Hierarchy *hierarchy) {
    free(hierarchy->nodes);
    *hierarchy = (Hierarchy){.isa = hierarchy->isa};
}

void hierarchy_update_visibility(const Hierarchy *hierarchy) {
    const size_t node_count =
        hierarchy->level_count > 0 ? hierarchy->level_end_indices[hierarchy->level_count - 1] : 0;
    for (size_t i = 0; i < node_count; i++) {
        Node *node = hierarchy->nodes[i];
        node->is_hidden = node->visibility == 0 || (node->parent && node->parent->is_hidden);
        node->has_shadowless_ancestry =
            node->is_shadowless || (node->parent && node->parent->has_shadowless_ancestry);
        node->has_unframed_ancestry =
            node->is_unframed || (node->parent && node->parent->has_unframed_ancestry);
    }
}

void scene_animate(Scene *scene, double time, ThreadPool *pool) {
    for (size_t i = 0; i < scene->clips.count; i++)
        if (scene->clips.items[i]->is_playing)
            scene->visibility_revision += clip_apply(scene->clips.items[i], time, pool);
}

bool scene_has_visibility_tracks(const Scene *scene) {
    for (size_t i = 0; i < scene->clips.count; i++)
        for (size_t k = 0; scene->clips.items[i]->is_playing && k < scene->clips.items[i]->tracks.count; k++)
            if (scene->clips.items[i]->tracks.items[k].is_visibility)
                return true;
    return false;
}

static bool is_zero_vector(Vector vector) {
    return vector.x == 0 && vector.y == 0 && vector.z == 0;
}

typedef struct LevelTask {
    Node *const *nodes;
    double time;
    PoseKernel *pose_kernel;
    PoseVisitor visitor;
    void *visitor_context;
} LevelTask;

static void update_level_range(void *context, size_t begin, size_t end, int worker_index) {
    const LevelTask *level_task = context;
    level_task->pose_kernel(level_task->nodes + begin, end - begin, level_task->time);
    if (level_task->visitor)
        level_task->visitor(level_task->visitor_context, level_task->nodes + begin, end - begin,
                            worker_index);
}

void scene_update_world_transforms(const Hierarchy *hierarchy, double time, ThreadPool *pool,
                                   PoseVisitor visitor, void *context) {
    for (size_t i = 0, begin = 0; i < hierarchy->level_count; begin = hierarchy->level_end_indices[i++]) {
        LevelTask level_task = {hierarchy->nodes + begin, time,
                                ISA_SELECT(compute_world_transforms, hierarchy->isa), visitor, context};
        thread_pool_run(pool, hierarchy->level_end_indices[i] - begin, NODES_PER_TASK, update_level_range,
                        &level_task);
    }
}

bool scene_is_animated(const Scene *scene) {
    for (size_t i = 0; i < scene->clips.count; i++)
        if (scene->clips.items[i]->is_playing && scene->clips.items[i]->tracks.count > 0)
            return true;
    for (size_t i = 0; i < scene->nodes.count; i++)
        if (!is_zero_vector(scene->nodes.items[i]->spin))
            return true;
    return false;
}
