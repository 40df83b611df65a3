#include "fixture.h"

static void test_items_have_node_transforms_and_share_rest_pose(void **) {
    Fixture fixture = create_fixture();
    Node *root_node = add_primitive(&fixture, CUBE, 1);
    root_node->spin = (Vector){0, 90, 0};
    root_node->mesh->origin = (Vector){0, 7, 0};
    for (int i = 1; i <= 1000; i++) {
        Node *node = scene_add_node(fixture.scene, nullptr, root_node, nullptr);
        node->mesh = root_node->mesh;
        node->position.x = i;
    }
    const FrameState *frame_state = evaluate_frame(&fixture, 1);
    assert_int_equal(frame_state->item_count, 1001);
    for (size_t i = 0; i < frame_state->item_count; i++) {
        assert_ptr_equal(frame_state->items[i].plugin_mesh, frame_state->items[0].plugin_mesh);
        assert_ptr_equal(frame_state->items[i].streams->positions, root_node->mesh->positions);
        assert_vector_near(affine_get_column(&frame_state->items[i].world_from_mesh, 3),
                           ((Vector){0, 7, -(double)i}), 1e-9);
    }
    assert_vector_near(frame_state->bounds.min, ((Vector){-1, 6, -1001}), 1e-9);
    assert_vector_near(frame_state->bounds.max, ((Vector){1, 8, 1}), 1e-9);

    const TinctMesh *plugin_mesh = frame_state->items[0].plugin_mesh;
    add_primitive(&fixture, SPHERE, 4);
    assert_int_equal(evaluate_frame(&fixture, 0)->item_count, 1002);
    assert_ptr_equal(frame_state->items[0].plugin_mesh, plugin_mesh);
    destroy_fixture(&fixture);
}

static void test_changed_plan_relinks_items(void **) {
    Fixture fixture = create_fixture();
    add_primitive(&fixture, SPHERE, 8);
    const FrameState *frame_state = evaluate_frame(&fixture, 0);
    assert_null(frame_state->items[0].streams->tangents);
    set_number(fixture.material, "tangents", 1);
    set_number(fixture.material, "height", 0.25);
    evaluate_frame(&fixture, 0);
    assert_non_null(frame_state->items[0].streams->tangents);
    assert_non_null(frame_state->items[0].streams->smooth_normals);
    assert_near(frame_state->bounds.max.y, 1.5, 1e-6);

    add_deformer(fixture.material);
    assert_true(evaluate_frame(&fixture, 0)->items[0].is_deformed);
    fixture.material->chain[0] = "shell";
    fixture.material->chain_length = 1;
    fixture.material->revision++;
    assert_false(evaluate_frame(&fixture, 0)->items[0].is_deformed);
    destroy_fixture(&fixture);
}

static void assert_limit_error(Fixture *fixture, const char *expected_message) {
    TinctError error;
    assert_null(scene_evaluate(fixture->evaluator, 0, &error));
    assert_contains(error.message, expected_message);
    assert_int_equal(error.code, TINCT_ERROR_LIMIT_EXCEEDED);
}

static void test_scene_beyond_limits_is_rejected(void **) {
    Fixture fixture = create_fixture();
    Node *first_node = add_primitive(&fixture, SPHERE, 64);
    for (int i = 0; i < 7000; i++)
        scene_add_node(fixture.scene, nullptr, nullptr, nullptr)->mesh = first_node->mesh;
    set_number(fixture.material, "layers", 100);
    assert_limit_error(&fixture, "triangles, and the limit is");
    set_number(fixture.material, "layers", 0);
    evaluate_frame(&fixture, 0);

    first_node->scale.x = 1e200;
    assert_limit_error(&fixture, "node 'sphere' extends more than");
    first_node->scale.x = NAN;
    assert_limit_error(&fixture, "node 'sphere' extends more than");
    first_node->scale.x = 1;

    add_deformer(fixture.material);
    set_number(fixture.material, "fall_speed", 1);
    assert_limit_error(&fixture, "vertices, and the limit is");
    destroy_fixture(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_items_have_node_transforms_and_share_rest_pose),
        cmocka_unit_test(test_changed_plan_relinks_items),
        cmocka_unit_test(test_scene_beyond_limits_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
