// Each view is checked by projecting every vertex of every frame.
#include "fixture.h"

#include "render/frame_order.h"

static void fit_camera(Fixture *fixture) {
    TinctError error;
    fixture->scene->view_revision++;
    assert_ok(camera_fit_compute(&fixture->fit, fixture->scene, fixture->sampler, &error), error);
}

static Projection get_projection(Fixture *fixture, double time) {
    return camera_fit_get_projection(&fixture->fit, evaluate_frame(fixture, time));
}

static Projection fit_projection(Fixture *fixture, double time) {
    fit_camera(fixture);
    return get_projection(fixture, time);
}

// Extends `silhouette`, in normalized device coordinates, by the vertices at `time`. `layer_height` displaces
// the vertices along their smooth normals.
static void add_frame_silhouette(Fixture *fixture, double time, double layer_height, Box *silhouette) {
    const Projection projection = get_projection(fixture, time);
    const FrameState *frame_state = evaluate_frame(fixture, time);
    const double aspect_ratio = (double)fixture->scene->settings.width / fixture->scene->settings.height;
    for (const DrawItem *item = frame_state->items; item < frame_state->items + frame_state->item_count;
         item++) {
        for (size_t i = 0; i < item->mesh->vertex_count; i++) {
            const Vector displacement =
                layer_height > 0 ? vector_scale(load_vector(item->streams->smooth_normals, i), layer_height)
                                 : (Vector){};
            const Vector view_position = affine_transform_point(
                &projection.view_from_world,
                vector_add(get_world_position(item, i),
                           affine_transform_direction(&item->world_from_mesh, displacement)));
            assert_true(-view_position.z > projection.near && -view_position.z < projection.far);
            const double half_height =
                projection.half_height * (projection.orthographic ? 1 : -view_position.z);
            box_add_point(silhouette, (Vector){view_position.x / half_height / aspect_ratio,
                                               view_position.y / half_height, 0});
        }
    }
}

static Box fit_and_compute_silhouette(Fixture *fixture, double layer_height) {
    fit_camera(fixture);
    Box silhouette = BOX_EMPTY;
    for (int frame_index = 0; frame_index < fixture->scene->settings.frame_count; frame_index++)
        add_frame_silhouette(fixture, frame_index / fixture->scene->settings.fps, layer_height, &silhouette);
    return silhouette;
}

static void assert_silhouette_is_tight(Box silhouette) {
    const double max_extent =
        fmax(fmax(silhouette.max.x, -silhouette.min.x), fmax(silhouette.max.y, -silhouette.min.y));
    assert_true(max_extent < 0.9 + 1e-4);
    assert_near(max_extent, 0.9, 0.005);
}

static void assert_camera_is_fitted(Fixture *fixture) {
    const Box silhouette = fit_and_compute_silhouette(fixture, 0);
    assert_silhouette_is_tight(silhouette);
    // The unconstrained axis is centered by interpolation, to within 1% of the frame at wide angles.
    assert_vector_near(box_get_center(&silhouette), (Vector){}, 0.02);
}

// Asymmetric geometry that occupies a small fraction of its bounding box.
static Node *add_asymmetric_nodes(Fixture *fixture) {
    Node *knot = add_primitive(fixture, KNOT, 6);
    Node *cube = add_primitive(fixture, CUBE, 2);
    knot->rotation = (Vector){20, 30, 40};
    cube->parent = knot;
    cube->position = (Vector){2, 0.5, -1};
    cube->scale = (Vector){0.2, 0.7, 0.1};
    return knot;
}

static void test_every_view_is_tight_and_centered(void **) {
    Fixture fixture = create_fixture();
    add_asymmetric_nodes(&fixture);
    uint64_t random_state = 1;
    for (int i = 0; i < 200; i++) {
        Camera *camera = &fixture.scene->camera;
        camera->is_orthographic = i % 4 == 0;
        camera->azimuth = 360 * generate_unit_random(&random_state);
        camera->elevation = i < 2 ? 90 - 180 * i : 180 * generate_unit_random(&random_state) - 90;
        camera->fov = 1 + 70 * generate_unit_random(&random_state);
        camera->up = i % 3 == 0 ? (Vector){0, 0, 1} : (Vector){0, 1, 0};
        fixture.scene->settings.width = (int)(1024 * pow(3, 2 * generate_unit_random(&random_state) - 1));
        assert_camera_is_fitted(&fixture);
    }
    destroy_fixture(&fixture);
}

static void test_fit_is_independent_of_scale_and_translation(void **) {
    Fixture fixture = create_fixture();
    Node *node = add_asymmetric_nodes(&fixture);
    for (int exponent = -6; exponent <= 9; exponent += 3) {
        const double scale_factor = pow(10, exponent);
        node->scale = (Vector){scale_factor, scale_factor, scale_factor};
        node->position = (Vector){5e7 * scale_factor, 0, -scale_factor};
        assert_camera_is_fitted(&fixture);
    }
    destroy_fixture(&fixture);
}

static void test_flat_point_and_empty_scenes_have_valid_projections(void **) {
    for (int is_orthographic = 0; is_orthographic < 2; is_orthographic++) {
        Fixture fixture = create_fixture();
        fixture.scene->camera.is_orthographic = is_orthographic;
        const Projection empty_projection = fit_projection(&fixture, 0);
        assert_true(empty_projection.half_height > 0 && empty_projection.near < empty_projection.far &&
                    isfinite(empty_projection.view_from_world.m[2][3]));
        Node *node = add_primitive(&fixture, PLANE, 1);
        fixture.scene->camera.elevation = 0;
        assert_camera_is_fitted(&fixture);
        node->scale = (Vector){};
        node->position = (Vector){4, 5, 6};

        const Box point_silhouette = fit_and_compute_silhouette(&fixture, 0);
        assert_vector_near(point_silhouette.max, (Vector){}, 1e-6);
        destroy_fixture(&fixture);
    }
}

static void test_fit_includes_deformers_and_layers(void **) {
    Fixture fixture = create_fixture();
    const Mesh *mesh = add_primitive(&fixture, CUBE, 9)->mesh;
    add_deformer(fixture.material);
    set_number(fixture.material, "shear", 1);
    set_number(fixture.material, "fall_speed", 2);
    fixture.scene->settings.frame_count = 10;
    assert_camera_is_fitted(&fixture);
    set_number(fixture.material, "layers", 4);
    set_number(fixture.material, "height", 0.3);

    assert_silhouette_is_tight(fit_and_compute_silhouette(&fixture, 0.3 * mesh->radius));
    destroy_fixture(&fixture);
}

static void assert_projections_near(Projection actual_projection, Projection expected_projection,
                                    double tolerance) {
    for (int column = 0; column < 4; column++)
        assert_vector_near(affine_get_column(&actual_projection.view_from_world, column),
                           affine_get_column(&expected_projection.view_from_world, column), tolerance);
}

static void test_fit_is_independent_of_threads_isa_and_time(void **) {
    Fixture fixtures[] = {create_custom_fixture(1, TINCT_ISA_BASELINE),
                          create_custom_fixture(7, TINCT_ISA_COUNT)};
    for (int i = 0; i < 2; i++) {
        Node *node = add_asymmetric_nodes(&fixtures[i]);
        add_primitive(&fixtures[i], SPHERE, 130);
        node->spin.z = 200;
        fixtures[i].scene->settings.frame_count = 12;
        fixtures[i].scene->settings.fps = 10;
    }
    const Projection expected_projection = fit_projection(&fixtures[0], 0.7);
    assert_camera_is_fitted(&fixtures[1]);
    assert_projections_near(expected_projection, fit_projection(&fixtures[1], 0), 0);
    fixtures[0].scene->nodes.items[0]->position.x = 50;
    assert_projections_near(expected_projection, get_projection(&fixtures[0], 0), 0);
    destroy_fixture(&fixtures[0]);
    destroy_fixture(&fixtures[1]);
}

static void test_turntable_orbits_once_at_constant_distance(void **) {
    const int frame_counts[] = {4, 60};
    for (size_t i = 0; i < 2 * COUNT_OF(frame_counts); i++) {
        Fixture fixture = create_fixture();
        add_asymmetric_nodes(&fixture)->spin.x = i % 2 ? 40 : 0;
        fixture.scene->camera.is_turntable = true;
        fixture.scene->settings.frame_count = frame_counts[i / 2];
        const double duration = fixture.scene->settings.frame_count / fixture.scene->settings.fps;
        const Box silhouette = fit_and_compute_silhouette(&fixture, 0);
        assert_silhouette_is_tight(silhouette);
        assert_near(box_get_center(&silhouette).y, 0, 0.01);
        assert_projections_near(fit_projection(&fixture, 0), fit_projection(&fixture, duration), 1e-9);
        const Camera initial_camera = camera_fit_get_camera(&fixture.fit, evaluate_frame(&fixture, 0));
        const Camera quarter_orbit_camera =
            camera_fit_get_camera(&fixture.fit, evaluate_frame(&fixture, duration / 4));
        const Vector eye_offset = vector_subtract(initial_camera.position, initial_camera.target);
        assert_vector_near(quarter_orbit_camera.target, initial_camera.target, 1e-9);
        assert_vector_near(vector_subtract(quarter_orbit_camera.position, quarter_orbit_camera.target),
                           ((Vector){eye_offset.z, eye_offset.y, -eye_offset.x}), 1e-9);
        destroy_fixture(&fixture);
    }
}

static void test_explicit_position_orbits_scene_center(void **) {
    Fixture fixture = create_fixture();
    add_primitive(&fixture, CUBE, 1)->position = (Vector){1, 2, 3};
    Camera *camera = &fixture.scene->camera;
    camera->has_position = camera->is_turntable = true;
    camera->position = (Vector){1, 2.5, 3.5};
    fixture.scene->settings.frame_count = 120;
    const Projection interior_projection = fit_projection(&fixture, 0);
    assert_true(interior_projection.near > 0 && interior_projection.near < 1e-3 &&
                isinf(interior_projection.far));
    const Camera quarter_orbit_camera = camera_fit_get_camera(&fixture.fit, evaluate_frame(&fixture, 1));
    assert_vector_near(quarter_orbit_camera.position, ((Vector){1.5, 2.5, 3}), 1e-6);
    assert_vector_near(quarter_orbit_camera.target, ((Vector){1, 2, 3}), 1e-6);

    camera->is_orthographic = true;

    assert_silhouette_is_tight(fit_and_compute_silhouette(&fixture, 0));
    destroy_fixture(&fixture);
}

static void test_reported_camera_reproduces_projection(void **) {
    for (int variant_index = 0; variant_index < 4; variant_index++) {
        Fixture fixture = create_fixture();
        add_asymmetric_nodes(&fixture);
        Node *camera_node = scene_add_node(fixture.scene, nullptr, nullptr, nullptr);
        camera_node->rotation = (Vector){10, 20, 30};
        camera_node->scale = (Vector){2, 2, 2};
        Camera *camera = &fixture.scene->camera;
        camera->is_orthographic = variant_index == 1;
        camera->elevation = variant_index == 2 ? 90 : 20;
        camera->node = variant_index == 3 ? camera_node : nullptr;
        const Projection fitted_projection = fit_projection(&fixture, 0);
        *camera = camera_fit_get_camera(&fixture.fit, evaluate_frame(&fixture, 0));

        assert_projections_near(fit_projection(&fixture, 0), fitted_projection, 1e-9);
        assert_near(fit_projection(&fixture, 0).half_height, fitted_projection.half_height, 1e-12);
        destroy_fixture(&fixture);
    }
}

static void test_keyframed_camera_does_not_crop_geometry(void **) {
    Fixture fixture = create_fixture();
    add_asymmetric_nodes(&fixture);
    fixture.scene->settings.frame_count = 31;
    add_linear_track(&fixture, &fixture.scene->camera.azimuth, (const double[]){0, 200});
    add_linear_track(&fixture, &fixture.scene->camera.elevation, (const double[]){-20, 80});
    assert_camera_is_fitted(&fixture);
    add_linear_track(&fixture, &fixture.scene->camera.fov, (const double[]){50, 30});

    const Box silhouette = fit_and_compute_silhouette(&fixture, 0);
    assert_true(silhouette.max.x < 0.9 && silhouette.min.x > -0.9 && silhouette.max.y < 0.9 &&
                silhouette.min.y > -0.9);
    assert_near(fit_projection(&fixture, 0.5).half_height, tan(convert_degrees_to_radians(20)), 1e-12);
    destroy_fixture(&fixture);
}

static void test_ground_level_is_lowest_vertex_of_any_frame(void **) {
    Fixture fixture = create_fixture();
    Node *node = add_primitive(&fixture, CUBE, 1);
    node->position.y = 10;
    node->spin.z = 90;
    fixture.scene->settings.frame_count = 2000;
    fixture.scene->settings.has_ground = fixture.scene->camera.has_position =
        fixture.scene->camera.has_target = true;
    fit_camera(&fixture);
    assert_near(fixture.fit.ground_level, 10 - M_SQRT2, 1e-5);
    destroy_fixture(&fixture);
}

// A cube is displaced only in frame `outlier_frame_index`, by a morph target if `uses_morph` is true, and
// otherwise by its node transform.
static void check_outlier_frame(int frame_count, int outlier_frame_index, int division_count,
                                bool uses_morph) {
    Fixture fixture = create_fixture();
    fixture.scene->settings.frame_count = frame_count;
    fixture.scene->settings.fps = 1;
    add_primitive(&fixture, SPHERE, division_count)->spin.y = 7;
    Node *cube = add_primitive(&fixture, CUBE, 1);
    double *animated_value = &cube->position.x;
    double morph_weight = 0;
    if (uses_morph) {
        float *position_offsets = allocate_zeroed(cube->mesh->vertex_count, sizeof(float[3]));
        for (size_t i = 0; i < cube->mesh->vertex_count; i++)
            position_offsets[3 * i] = 1;
        assert_true(array_push(&cube->mesh->morph_targets, (MorphTarget){.positions = position_offsets}));
        animated_value = cube->morph_weights = &morph_weight;
    }
    const double times[] = {0, outlier_frame_index, outlier_frame_index + 1};
    const double values[] = {0, 9, 0};
    add_track(&fixture, animated_value, INTERPOLATE_STEP, COUNT_OF(times), times, values);
    fit_camera(&fixture);
    Box silhouette = BOX_EMPTY;
    add_frame_silhouette(&fixture, 0, 0, &silhouette);
    add_frame_silhouette(&fixture, outlier_frame_index, 0, &silhouette);
    assert_silhouette_is_tight(silhouette);
    destroy_fixture(&fixture);
}

static void test_long_animation_crops_no_frame(void **) {
    check_outlier_frame(5000, 1234, 4, false);
    check_outlier_frame(5000, 4321, 4, true);
}

// Measuring every vertex of every frame would take about 10^10 operations.
static void test_screened_animation_does_not_crop_outlier_frame(void **) {
    check_outlier_frame(100000, 76543, 256, false);
    check_outlier_frame(100000, 12345, 256, true);
}

static void test_screened_plugin_motion_is_reported(void **) {
    Fixture fixture = create_fixture();
    add_primitive(&fixture, CUBE, 1);
    add_deformer(fixture.material);
    fixture.scene->reporter.is_strict = true;
    fixture.scene->settings.frame_count = 5000;
    fit_camera(&fixture);
    fixture.scene->settings.frame_count = 200000;
    TinctError error;
    assert_false(camera_fit_compute(&fixture.fit, fixture.scene, fixture.sampler, &error));
    assert_int_equal(error.code, TINCT_ERROR_STRICT_WARNING);
    assert_contains(error.message, "of 200000 frames, so other frames may be cropped");
    destroy_fixture(&fixture);
}

// The instances total about 10^9 vertices, and their bounding spheres overlap, so no instance can be culled.
static void test_high_instance_count_is_fitted_by_bounding_boxes(void **) {
    Fixture box_fixture = create_fixture();
    add_primitive(&box_fixture, CUBE, 1);
    Fixture sphere_fixture = create_fixture();
    Mesh *mesh = add_primitive(&sphere_fixture, SPHERE, 128)->mesh;
    for (size_t i = 0; i < 1000000000 / mesh->vertex_count; i++)
        scene_add_node(sphere_fixture.scene, nullptr, nullptr, nullptr)->mesh = mesh;
    assert_projections_near(fit_projection(&sphere_fixture, 0), fit_projection(&box_fixture, 0), 1e-4);
    destroy_fixture(&box_fixture);
    destroy_fixture(&sphere_fixture);
}

static void test_frame_order_is_a_permutation(void **) {
    for (int frame_count = 1; frame_count <= 400; frame_count++) {
        bool is_visited[400] = {};
        const FrameOrder order = make_frame_order(frame_count);
        for (int i = 0; i < frame_count; i++)
            is_visited[frame_order_get_frame(order, i)] = true;
        for (int frame_index = 0; frame_index < frame_count; frame_index++)
            assert_true(is_visited[frame_index]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_view_is_tight_and_centered),
        cmocka_unit_test(test_fit_is_independent_of_scale_and_translation),
        cmocka_unit_test(test_flat_point_and_empty_scenes_have_valid_projections),
        cmocka_unit_test(test_fit_includes_deformers_and_layers),
        cmocka_unit_test(test_fit_is_independent_of_threads_isa_and_time),
        cmocka_unit_test(test_turntable_orbits_once_at_constant_distance),
        cmocka_unit_test(test_explicit_position_orbits_scene_center),
        cmocka_unit_test(test_reported_camera_reproduces_projection),
        cmocka_unit_test(test_keyframed_camera_does_not_crop_geometry),
        cmocka_unit_test(test_ground_level_is_lowest_vertex_of_any_frame),
        cmocka_unit_test(test_long_animation_crops_no_frame),
        cmocka_unit_test(test_screened_animation_does_not_crop_outlier_frame),
        cmocka_unit_test(test_screened_plugin_motion_is_reported),
        cmocka_unit_test(test_high_instance_count_is_fitted_by_bounding_boxes),
        cmocka_unit_test(test_frame_order_is_a_permutation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
