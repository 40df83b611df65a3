#include "render/camera_fit/motion_range.h"

constexpr size_t TRANSFORM_VALUE_COUNT = 12;
constexpr size_t VISIBILITY_VALUE_COUNT = 1;
constexpr float RELATIVE_TOLERANCE = 1e-3F;  // of the width of a range
constexpr float ABSOLUTE_TOLERANCE = 1e-12F; // absorbs the rounding error of a value that is exactly 0

static size_t get_morph_weight_count(const Node *node) {
    return node->mesh && node->morph_weights ? node->mesh->morph_targets.count : 0;
}

bool motion_range_initialize(MotionRange *range, const Scene *scene, TinctError *error) {
    *range = (MotionRange){};
    for (size_t i = 0; i < scene->nodes.count; i++)
        range->value_count +=
            TRANSFORM_VALUE_COUNT + VISIBILITY_VALUE_COUNT + get_morph_weight_count(scene->nodes.items[i]);
    range->values = allocate_zeroed(range->value_count, sizeof *range->values);
    if (!range->values)
        return set_memory_error(error);
    for (size_t i = 0; i < range->value_count; i++)
        range->values[i] = (PoseValue){.min = INFINITY, .max = -INFINITY};
    return true;
}

void motion_range_release(MotionRange *range) {
    free(range->values);
}

void motion_range_load_pose(MotionRange *range, const Scene *scene, const Affine *space_from_world) {
    PoseValue *pose_value = range->values;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const Node *node = scene->nodes.items[i];
        Affine transform = affine_multiply(space_from_world, &node->world_from_node);
        // A mesh may be distant from its node's origin, so the center of the mesh is tracked.
        if (node->mesh)
            transform = affine_pretranslate(
                &transform, vector_add(node->mesh->origin, box_get_center(&node->mesh->bounds)));
        for (size_t k = 0; k < TRANSFORM_VALUE_COUNT; k++)
            (pose_value++)->current_value = (float)transform.m[k / 4][k % 4];
        (pose_value++)->current_value = node->visibility != 0;
        for (size_t k = 0; k < get_morph_weight_count(node); k++)
            (pose_value++)->current_value = (float)node->morph_weights[k];
    }
}

bool motion_range_contains_pose(const MotionRange *range) {
    for (const PoseValue *pose_value = range->values; pose_value < range->values + range->value_count;
         pose_value++) {
        const float tolerance = RELATIVE_TOLERANCE * (pose_value->max - pose_value->min) + ABSOLUTE_TOLERANCE;
        if (pose_value->current_value < pose_value->min - tolerance ||
            pose_value->current_value > pose_value->max + tolerance)
            return false;
    }
    return true;
}

void motion_range_add_pose(MotionRange *range) {
    for (PoseValue *pose_value = range->values; pose_value < range->values + range->value_count;
         pose_value++) {
        pose_value->min = MIN(pose_value->min, pose_value->current_value);
        pose_value->max = MAX(pose_value->max, pose_value->current_value);
    }
}
