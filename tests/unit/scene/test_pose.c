#include "base/cpu.h"
#include "scene/node_transform.h"
#include "scene/pose.h"
#include "support/support.h"

static const double KEY_TIMES[] = {1, 3, 4};

static double sample_scalar_track(Interpolation interpolation, const double *key_values, double time) {
    double sampled_value = 0;
    track_sample(&(Track){interpolation, .component_count = 1, .key_count = 3, .times = KEY_TIMES,
                          .values = key_values},
                 time, &sampled_value);
    return sampled_value;
}

static void test_track_interpolates_and_clamps(void **) {
    const double key_values[] = {10, 20, 0};
    assert_near(sample_scalar_track(INTERPOLATE_STEP, key_values, 2.99), 10, 0);
    assert_near(sample_scalar_track(INTERPOLATE_STEP, key_values, 3), 20, 0);
    assert_near(sample_scalar_track(INTERPOLATE_LINEAR, key_values, 1.5), 12.5, 1e-12);
    assert_near(sample_scalar_track(INTERPOLATE_LINEAR, key_values, -5), 10, 0);
    assert_near(sample_scalar_track(INTERPOLATE_LINEAR, key_values, 9), 0, 0);
    assert_near(sample_scalar_track(INTERPOLATE_SMOOTH, key_values, 1.5), 10 + 10 * 0.15625, 1e-12);
    // t cubed and its derivative at each key, which the spline must reproduce.
    const double cubic_values[] = {3, 1, 3, 27, 27, 27, 48, 64, 48};
    assert_near(sample_scalar_track(INTERPOLATE_CUBIC, cubic_values, 1.5), 3.375, 1e-12);
    assert_near(sample_scalar_track(INTERPOLATE_CUBIC, cubic_values, 3.5), 42.875, 1e-12);
    assert_near(sample_scalar_track(INTERPOLATE_CUBIC, cubic_values, 7), 64, 0);
}

static void test_rotation_track_uses_shortest_arc_slerp(void **) {
    const double key_values[] = {0, 0, 0, 1, 0, -sin(1), 0, -cos(1)};
    double sampled_rotation[4];
    track_sample(&(Track){INTERPOLATE_LINEAR, true, 4, 2, KEY_TIMES, .values = key_values}, 1.5,
                 sampled_rotation);
    assert_near(sampled_rotation[1], sin(0.25), 1e-12);
    assert_near(sampled_rotation[3], cos(0.25), 1e-12);
}

static void test_clip_loops_and_increments_revision_only_on_change(void **) {
    Scene *scene = scene_create(nullptr);
    Material *material = scene->materials.items[0];
    assert_true(material_set_parameter(material, (MaterialParameter){.name = "length"}, nullptr));
    Clip *clip = scene_add_clip(scene, "grow", nullptr);
    const double key_values[] = {10, 20, 20};
    assert_true(array_push(&clip->tracks, (Track){INTERPOLATE_LINEAR, false, 1, 3, KEY_TIMES, key_values,
                                                  .material = material}));
    const double *parameter_value = material->parameters.items[0].value.numbers;
    scene_animate(scene, 2, nullptr);
    assert_near(*parameter_value, 0, 0);
    assert_false(scene_is_animated(scene));

    clip->is_playing = clip->is_looping = true;
    clip->duration = 4;
    const unsigned initial_revision = material->revision;
    scene_animate(scene, 6, nullptr);
    assert_near(*parameter_value, 15, 1e-12);
    scene_animate(scene, 3.2, nullptr);
    scene_animate(scene, 3.4, nullptr);
    assert_int_equal(material->revision, initial_revision + 2);
    assert_true(scene_is_animated(scene));
    scene_destroy(scene);
}

static void test_hierarchy_accepts_child_before_parent(void **) {
    Scene *scene = scene_create(nullptr);
    Node *leaf_node = scene_add_node(scene, "leaf", nullptr, nullptr);
    Node *root_node = scene_add_node(scene, "root", nullptr, nullptr);
    Node *inner_node = leaf_node->parent = scene_add_node(scene, "inner", root_node, nullptr);
    leaf_node->position = (Vector){0, 1, 0};
    inner_node->rotation = (Vector){90, 30, 0};
    inner_node->spin = (Vector){0, 30, 0};
    inner_node->scale = (Vector){1, 3, 1};
    root_node->position = (Vector){0, 0, 5};
    Hierarchy hierarchy = {};
    assert_true(hierarchy_sort(&hierarchy, scene, nullptr));
    scene_update_world_transforms(&hierarchy, 2, nullptr, nullptr, nullptr);
    // Scaled along y, then rotated onto z and onto x.
    const Vector expected_position = {3, 0, 5};
    assert_near(vector_compute_length(
                    vector_subtract(affine_get_column(&leaf_node->world_from_node, 3), expected_position)),
                0, 1e-12);
    hierarchy_release(&hierarchy);
    scene_destroy(scene);
}

static Vector generate_random_vector(uint64_t *random_state, double component_range) {
    const double x = generate_unit_random(random_state) - 0.5;
    const double y = generate_unit_random(random_state) - 0.5;
    return vector_scale((Vector){x, y, generate_unit_random(random_state) - 0.5}, component_range);
}

static Affine compute_reference_transform(const Node *node, double time) {
    const Quaternion rotation =
        quaternion_create_from_euler_degrees(vector_add(node->rotation, vector_scale(node->spin, time)));
    Affine parent_from_node =
        affine_compose(node->position, quaternion_multiply(rotation, node->orientation), node->scale);
    parent_from_node = node->matrix ? affine_multiply(&parent_from_node, node->matrix) : parent_from_node;
    return node->parent ? affine_multiply(&node->parent->world_from_node, &parent_from_node)
                        : parent_from_node;
}

static void test_every_instruction_set_matches_scalar_reference(void **) {
    Scene *scene = scene_create(nullptr);
    const Affine shear_matrix = {{{1, 0.5, 0, 2}, {0, 1, 0, 3}, {0.25, 0, -1, 4}}};
    uint64_t random_state = 3;
    for (size_t i = 0; i < 1001; i++) {
        Node *node = scene_add_node(scene, nullptr, i < 300 ? nullptr : scene->nodes.items[i / 3], nullptr);
        node->position = generate_random_vector(&random_state, 10);
        node->rotation = generate_random_vector(&random_state, i % 100 < 50 ? 2000 : 0);
        node->spin.y = (double)(i % 7) * 50;
        node->orientation = quaternion_create_from_euler_degrees(generate_random_vector(&random_state, 360));
        node->scale = generate_random_vector(&random_state, 3);
        node->matrix = i % 5 == 0 ? &shear_matrix : nullptr;
    }
    ThreadPool *pool = thread_pool_create(3, nullptr);
    TinctIsa widest_isa = TINCT_ISA_BASELINE;
    assert_true(cpu_select_isa(&widest_isa, nullptr));
    for (Hierarchy hierarchy = {}; hierarchy.isa <= widest_isa; hierarchy.isa++) {
        assert_true(hierarchy_sort(&hierarchy, scene, nullptr));
        const double time = 1.7 + hierarchy.isa;
        scene_update_world_transforms(&hierarchy, time, pool, nullptr, nullptr);
        for (size_t i = 0; i < scene->nodes.count; i++) {
            const Affine expected_transform = compute_reference_transform(scene->nodes.items[i], time);
            for (int k = 0; k < 12; k++)
                assert_near(scene->nodes.items[i]->world_from_node.m[k / 4][k % 4],
                            expected_transform.m[k / 4][k % 4], 1e-12);
        }
        hierarchy_release(&hierarchy);
    }
    thread_pool_destroy(pool);
    scene_destroy(scene);
}

static void test_cycles_and_deep_nesting_are_rejected(void **) {
    Scene *scene = scene_create(nullptr);
    Node *root_node = scene_add_node(scene, "root", nullptr, nullptr);
    Node *leaf_node = root_node;
    for (int depth = 1; depth < MAX_NESTING_DEPTH; depth++)
        leaf_node = scene_add_node(scene, nullptr, leaf_node, nullptr);
    TinctError error;
    Hierarchy hierarchy = {};
    assert_ok(hierarchy_sort(&hierarchy, scene, &error), error);
    scene_add_node(scene, "deep", leaf_node, nullptr);
    assert_false(hierarchy_sort(&hierarchy, scene, &error));
    assert_contains(error.message, "'deep' is nested 1001 deep");
    root_node->parent = leaf_node;
    assert_false(hierarchy_sort(&hierarchy, scene, &error));
    assert_contains(error.message, "'root' is its own ancestor");
    hierarchy_release(&hierarchy);
    scene_destroy(scene);
}

static void test_decomposed_transform_reproduces_matrix(void **) {
    uint64_t random_state = 5;
    for (int i = 0; i < 200; i++) {
        Vector euler_degrees = generate_random_vector(&random_state, 360);
        euler_degrees.y = i % 4 == 0 ? 90 - 180 * (i % 8 == 0) : euler_degrees.y; // gimbal lock
        const Affine expected_transform = affine_compose(generate_random_vector(&random_state, 10),
                                                         quaternion_create_from_euler_degrees(euler_degrees),
                                                         generate_random_vector(&random_state, 4));
        Node node = DEFAULT_NODE;
        node.matrix = &expected_transform;
        node_decompose_transform(&node);
        const Quaternion rotation =
            quaternion_create_from_euler_degrees(quaternion_compute_euler_degrees(node.orientation));
        const Affine actual_transform = affine_compose(node.position, rotation, node.scale);
        for (int k = 0; k < 12; k++)
            assert_near(actual_transform.m[k / 4][k % 4], expected_transform.m[k / 4][k % 4], 1e-7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_track_interpolates_and_clamps),
        cmocka_unit_test(test_rotation_track_uses_shortest_arc_slerp),
        cmocka_unit_test(test_clip_loops_and_increments_revision_only_on_change),
        cmocka_unit_test(test_hierarchy_accepts_child_before_parent),
        cmocka_unit_test(test_every_instruction_set_matches_scalar_reference),
        cmocka_unit_test(test_decomposed_transform_reproduces_matrix),
        cmocka_unit_test(test_cycles_and_deep_nesting_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
