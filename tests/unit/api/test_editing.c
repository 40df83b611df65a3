// Atomic edits, typed properties, transforms, and node removal.
#include "config/precedence.h"
#include "unit/config/fixture.h"

#include <string.h>

static TinctTransform get_transform(TinctScene *scene, const char *name) {
    TinctTransform transform;
    assert_ok(tinct_node_get_transform(scene, tinct_node_find(scene, name), &transform, &last_error),
              last_error);
    return transform;
}

static void set_transform(TinctScene *scene, const char *name, TinctTransform transform) {
    assert_ok(tinct_node_set_transform(scene, tinct_node_find(scene, name), &transform, &last_error),
              last_error);
}

static TinctValue get_property(TinctScene *scene, const char *kind, const char *name, const char *key) {
    TinctValue value;
    assert_ok(tinct_scene_get_property(scene, &(TinctPropertyPath){kind, name, key, 0}, &value, &last_error),
              last_error);
    return value;
}

// ---- Atomicity ----

static void test_rejected_edit_preserves_earlier_transform(void **) {
    TinctScene *scene = load_ini("[node a]\nmesh = cube\nposition = 1 0 0\n[node b]\nparent = a\n", nullptr);
    set_transform(scene, "a", (TinctTransform){{5, 6, 7}, .scale = {2, 2, 2}});
    assert_false(tinct_scene_set(scene, "node:a:position=x", &last_error));
    assert_false(tinct_scene_add(scene, "[node a]\nposition = 9\nscale = 3\nparent = b\n", &last_error));
    const TinctTransform actual_transform = get_transform(scene, "a");
    assert_true(actual_transform.position[0] == 5 && actual_transform.position[2] == 7 &&
                actual_transform.scale[1] == 2);
}

static void test_failed_add_leaves_no_partial_state(void **) {
    write_animated_model();
    write_quad_model();
    TinctScene *scene =
        load_ini(UNLIT_VIEW_INI "[node a]\nmesh = rig.gltf\nclip = Rise\n[node child]\nmesh = cube\n"
                                "scale = 0.2\nparent = left\n",
                 nullptr);
    const char *expected_text = print_scene(scene);
    const TestImage expected_image = render_test_image(scene, 0.5);
    const Scene original_scene = *scene->scene;
    const uint32_t left_node_id = tinct_node_find(scene, "left");
    // The camera is applied last, so all other sections have been written when its constraint fails.
    assert_false(tinct_scene_add(
        scene,
        "[render]\nwidth = 9\n[material gold]\ncolor = 0\ntexture = checker.tga\nopacity@1 = 0\n"
        "[node a]\nmesh = quad.obj\n[node b]\nmesh = torus\n[light b]\n[material b]\n"
        "[camera]\nnear = 2\nfar = 1\n",
        &last_error));
    assert_int_equal(scene->scene->view_revision, original_scene.view_revision);
    assert_int_equal(scene->scene->structure_revision, original_scene.structure_revision);
    assert_int_equal(scene->scene->meshes.count, original_scene.meshes.count);
    assert_int_equal(scene->scene->materials.count, original_scene.materials.count);
    assert_int_equal(scene->scene->files.count, original_scene.files.count);
    assert_int_equal(scene->scene->image_cache->image_count, 0);
    assert_int_equal(tinct_node_parent(scene, tinct_node_find(scene, "child")), left_node_id);
    assert_string_equal(print_scene(scene), expected_text);
    assert_true(is_same_image(render_test_image(scene, 0.5), expected_image));
}

static const char *const RANDOM_EDITS[] = {
    "[node a]\nmesh = rig.gltf\n",
    "[node a]\nmesh = quad.obj\n",
    "[node b]\nmesh = rig.gltf\nup = z\n",
    "[node b]\nmesh = cube\nscale = 0.4\n",
    "[node c]\nmesh = torus\ndivisions = 4\n",
    "[node c]\nparent = left\n",
    "[node a]\nparent = b\n",
    "[node b]\nparent = c\n",
    "[node b]\nparent = none\n",
    "[node a]\nclip = Rise\n",
    "[node a]\nclip = auto\n",
    "[node *]\nclip = none\n",
    "[node c]\nmaterial = red\n",
    "[node *]\nposition@1 = 1 0 0\n",
    "[node a]\nposition@0 = -1 0 0\n",
    "[node a]\nposition = 0\n",
    "[model_node a/right]\nscale = 2\n",
    "[light l]\nparent = left\nposition = 0 0 2\n",
    "[material gold]\ncolor@0 = 0\ncolor@1 = 1\n",
    "[material *]\ntexture = checker.tga\n",
    "[material *]\ntexture = none\n",
    "[material red]\nbits@1 = 2\n",
    "[material *]\nshader = gouraud\n",
    "[material *]\nshader = flat\n",
    "[camera]\nname = 1\n",
    "[camera]\nposition = 0 0 9\n",
    "[render]\nframes = 3\n",
};

static bool apply_random_edit(TinctScene *scene, uint64_t *random_state) {
    const size_t edit_count = COUNT_OF(RANDOM_EDITS);
    if (generate_unit_random(random_state) < 0.1)
        return tinct_scene_remove_node(scene, 1 + (uint32_t)(6 * generate_unit_random(random_state)),
                                       &last_error);
    const char *first_edit = RANDOM_EDITS[(size_t)((double)edit_count * generate_unit_random(random_state))];
    const char *second_edit = RANDOM_EDITS[(size_t)((double)edit_count * generate_unit_random(random_state))];
    const char *failing_edit =
        generate_unit_random(random_state) < 0.25 ? "[camera]\nnear = 2\nfar = 1\n" : "";
    return tinct_scene_add(scene, format_string("%s%s%s", first_edit, second_edit, failing_edit),
                           &last_error);
}

static void test_random_edits_are_atomic_and_printable(void **) {
    write_animated_model();
    write_quad_model();
    for (uint64_t run_index = 1; run_index <= 8; run_index++) {
        TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node]\n[node]\n", nullptr);
        uint64_t random_state = run_index;
        for (int step_index = 0; step_index < 60; step_index++) {
            const char *previous_text = print_scene(scene);
            const TestImage previous_image = render_test_image(scene, 0.5);
            if (!apply_random_edit(scene, &random_state)) {
                assert_string_equal(print_scene(scene), previous_text);
                assert_true(is_same_image(render_test_image(scene, 0.5), previous_image));
                continue;
            }
            const TestImage reloaded_image = render_test_image(load_ini(print_scene(scene), nullptr), 0.5);
            if (!is_same_image(reloaded_image, render_test_image(scene, 0.5)))
                fail_msg("the printed scene renders a different image:\n%s", print_scene(scene));
        }
        destroy_loaded_scenes();
    }
}

// The cost of an edit is proportional to the assignment count of the edited section.
static void test_repeated_add_stores_one_assignment_per_key(void **) {
    TinctScene *scene = load_ini("[node a]\n", nullptr);
    int relocation_count = 0;
    const double *previous_times = nullptr;
    for (int i = 0; i < 5000; i++) {
        add_ini(scene, format_string("[node a]\nscale = %d\nposition@%d = %d\n", i, i, i));
        const double *key_times = scene->scene->clips.items[0]->tracks.items[0].times;
        relocation_count += key_times != previous_times;
        previous_times = key_times;
    }
    const Assignment *newest_assignment = section_find(scene->config, OBJECT_NODE, "a")->assignments;
    assert_null(newest_assignment->previous->previous);
    assert_in_range(relocation_count, 1, 14);
    assert_false(tinct_scene_add(scene, "[node a]\nposition@5000 = -1\nparent = a\n", &last_error));
    add_ini(scene, "[node a]\nposition@5001 = 7\n");
    add_ini(scene, "[node a]\nposition@0.5 = 9\n");
    const Track *track = &scene->scene->clips.items[0]->tracks.items[0];
    assert_int_equal(track->key_count, 5002);
    assert_true(track->values[3 * 1] == 9 && track->values[3 * 5000] == 4999 && track->values[3 * 5001] == 7);
}

// ---- Transforms ----

static void test_transform_setter_enforces_key_range(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node a]\nmesh = cube\n", nullptr);
    assert_false(tinct_scene_set(scene, "node.scale=1e20", &last_error));
    const char *key_error_message = format_string("%s", last_error.message);
    assert_false(
        tinct_node_set_transform(scene, 1, &(TinctTransform){{1, 0, 0}, .scale = {1e20, 1, 1}}, &last_error));
    assert_string_equal(last_error.message, key_error_message);
    assert_true(get_transform(scene, "a").position[0] == 0);
}

static void test_model_node_reports_its_rotation(void **) {
    const char *node_lists[] = {"[{'name':'arm','mesh':0,'translation':[1,2,3],'rotation':[0,0."
                                "8660254037844386,0,0.5],'scale':[2,2,2]}]",
                                "[{'name':'arm','mesh':0,'matrix':[-1,0,-1.7320508075688772,0,0,2,0,0,1."
                                "7320508075688772,0,-1,0,1,2,3,1]}]"};
    for (size_t i = 0; i < COUNT_OF(node_lists); i++) {
        TinctScene *scene = load_path(write_triangle_gltf("arm.gltf", node_lists[i]),
                                      OVERRIDES("render.width=32", "render.height=32"));
        const TestImage expected_image = render_test_image(scene, 0);
        const TinctTransform transform = get_transform(scene, "arm");
        for (int axis = 0; axis < 3; axis++) {
            assert_near(transform.position[axis], axis + 1, 1e-6);
            assert_near(transform.rotation[axis], axis == 1 ? 120 : 0, 1e-4);
            assert_near(transform.scale[axis], 2, 1e-6);
        }
        set_transform(scene, "arm", transform);
        assert_in_range(compute_max_difference(render_test_image(scene, 0), expected_image), 0, 1);
    }
}

static void test_printed_scene_includes_model_node_edits(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI, nullptr);
    add_node(scene, (TinctNodeOptions){.name = "first", .mesh = write_animated_model()});
    add_node(scene, (TinctNodeOptions){.mesh = write_animated_model(), .material = "red"});
    const TestImage unedited_image = render_test_image(scene, 0);
    const uint32_t second_left_node_id =
        tinct_node_find(scene, "left") + tinct_scene_info(scene).node_count / 2;
    const TinctTransform transform = {{-2, -1, 0}, {0, 0, 30}, {1, 0.5, 1}};
    assert_ok(tinct_node_set_transform(scene, second_left_node_id, &transform, &last_error), last_error);
    add_node(scene, (TinctNodeOptions){.parent = second_left_node_id, .mesh = "plane"});
    set_key(scene, "model_node:first/right:scale=1.5");
    assert_false(is_same_image(render_test_image(scene, 0), unedited_image));
    assert_contains(print_scene(scene), "rotation = 0 0 30\n");
    assert_print_round_trips(scene, 0);
}

// ---- Removal ----

static void test_model_replacement_leaves_no_empty_nodes(void **) {
    write_quad_model();
    write_animated_model();
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node a]\nmesh = rig.gltf\n", nullptr);
    const uint32_t rig_node_count = tinct_scene_info(scene).node_count;
    const TestImage expected_image = render_test_image(scene, 0);
    for (int i = 0; i < 3; i++) {
        set_key(scene, "node:a:mesh=quad.obj");
        assert_int_equal(tinct_scene_info(scene).node_count, 2);
        assert_int_equal(tinct_node_find(scene, "left"), 0);
        assert_int_equal(get_pixel_rgb(render_test_image(scene, 0), 24, 16), 0xff0000);
        set_key(scene, "node:a:mesh=rig.gltf");
        assert_int_equal(tinct_scene_info(scene).node_count, rig_node_count);
        assert_true(is_same_image(render_test_image(scene, 0), expected_image));
    }
    set_key(scene, "material.color=#00ff00");
    assert_print_round_trips(scene, 0);
}

static void test_model_replacement_reattaches_children_by_name(void **) {
    write_animated_model();
    TinctScene *scene = load_ini(
        "[node a]\nmesh = rig.gltf\n[node child]\nparent = left\n[light attached]\nparent = left\n", nullptr);
    set_key(scene, "node:a:up=z");
    assert_ptr_equal(get_node(scene, "child")->parent, get_node(scene, "left"));
    assert_ptr_equal(scene->scene->lights.items[0]->node, get_node(scene, "left"));
    set_key(scene, "camera.name=Front");
    assert_false(tinct_scene_set(scene, "node:a:mesh=cube", &last_error));
    assert_int_equal(last_error.code, TINCT_ERROR_NOT_FOUND);
    add_ini(scene, "[camera]\nname = none\n[node a]\nmesh = cube\n");
    assert_ptr_equal(get_node(scene, "child")->parent, get_node(scene, "a"));
    assert_ptr_equal(scene->scene->lights.items[0]->node, get_node(scene, "a"));
    assert_int_equal(tinct_scene_list_cameras(scene, nullptr, 0), 0);
}

static void test_remove_node_removes_subtree_and_attached_lights(void **) {
    write_animated_model();
    const char *base_ini = UNLIT_VIEW_INI "[node retained]\nmesh = cube\nposition = 2 0 0\nscale = 0.5\n";
    TinctScene *scene = load_ini(base_ini, nullptr);
    add_ini(scene,
            "[node a]\nmesh = rig.gltf\nclip = Rise\n[node child]\nmesh = cube\nparent = left\nscale@1 = 2\n"
            "[light attached]\nparent = child\n");
    render_test_image(scene, 0.5);
    assert_false(tinct_scene_remove_node(scene, tinct_node_find(scene, "left"), &last_error));
    assert_int_equal(last_error.code, TINCT_ERROR_INVALID_ARGUMENT);
    const uint32_t removed_id = tinct_node_find(scene, "a");
    assert_ok(tinct_scene_remove_node(scene, removed_id, &last_error), last_error);
    assert_false(tinct_scene_remove_node(scene, removed_id, &last_error));
    assert_false(tinct_scene_info(scene).animated);
    assert_int_equal(tinct_scene_info(scene).node_count, 1);
    TinctScene *expected_scene = load_ini(base_ini, nullptr);
    assert_string_equal(print_scene(scene), print_scene(expected_scene));
    assert_true(is_same_image(render_test_image(scene, 0.5), render_test_image(expected_scene, 0.5)));
    assert_int_equal(add_node(scene, (TinctNodeOptions){.name = "a"}), removed_id);
}

// ---- Typed properties ----

static void test_get_property_returns_effective_value(void **) {
    write_animated_model();
    TinctScene *scene =
        load_ini("[render]\nbackground = transparent\n[light sun]\nposition = 1 2 3\n"
                 "[material coat]\nshader = blend, flat\namount = 0.25\n[node a]\nmesh = rig.gltf\n",
                 nullptr);
    assert_true(get_property(scene, "render", nullptr, "width").numbers[0] == 1024);
    assert_string_equal(get_property(scene, "render", nullptr, "background").string, "transparent");
    assert_int_equal(get_property(scene, "render", nullptr, "shadows").type, TINCT_VALUE_BOOLEAN);
    assert_string_equal(get_property(scene, "light", "sun", "type").string, "point");
    assert_string_equal(get_property(scene, "node", "a", "mesh").string, get_temporary_path("rig.gltf"));
    assert_true(get_property(scene, "node", "left", "position").numbers[0] == -1);
    assert_true(get_property(scene, "material", "coat", "blend.amount").numbers[0] == 0.25);
    assert_string_equal(get_property(scene, "material", "coat", "target").string, "sphere");
    assert_true(get_property(scene, "material", "gold", "metallic").numbers[0] == 1);
    const TinctValue gold_color = get_property(scene, "material", "gold", "color");
    assert_true(gold_color.type == TINCT_VALUE_COLOR && gold_color.numbers[1] == 0.5);
}

static void test_every_property_accepts_its_own_value(void **) {
    write_animated_model();
    TinctScene *scene = load_ini(
        UNLIT_VIEW_INI "[light x]\nintensity = 0\n[material x]\n[node x]\nmesh = rig.gltf\n[effect grade]\n",
        nullptr);
    const TestImage expected_image = render_test_image(scene, 0);
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        const PropertyTable *table = get_property_table(kind);
        const char *name = kind == OBJECT_MODEL_NODE    ? "x/left"
                           : kind == OBJECT_EFFECT      ? "grade"
                           : table->has_named_instances ? "x"
                                                        : nullptr;
        for (const Property *property = table->properties; property->param.name; property++) {
            const char *key = property->param.name;
            const TinctAssignment assignments[] = {
                {{table->name, name, key, 0}, get_property(scene, table->name, name, key)},
                {{"camera", nullptr, "position", 0}, {TINCT_VALUE_VECTOR, {0, 0, 10}, nullptr}}};
            assert_ok(tinct_scene_set_properties(scene, assignments, COUNT_OF(assignments), &last_error),
                      last_error);
        }
    }
    assert_true(is_same_image(render_test_image(scene, 0), expected_image));
}

static void test_set_properties_is_exact_and_atomic(void **) {
    TinctScene *scene = load_ini("[node a]\n[node b]\n", nullptr);
    const double inexact_number = 0.1 + 0.2; // not representable in 15 decimal digits
    TinctAssignment assignments[] = {
        {{"camera", nullptr, "near", 0}, {TINCT_VALUE_NUMBER, {inexact_number}, nullptr}},
        {{.key = "parent", .node_id = 2}, {TINCT_VALUE_NUMBER, {1}, nullptr}},
        {{"camera", nullptr, "far", 0}, {TINCT_VALUE_STRING, .string = "0.2"}}};
    assert_false(tinct_scene_set_properties(scene, assignments, COUNT_OF(assignments), &last_error));
    assert_true(scene->scene->camera.near == 0 && tinct_node_parent(scene, 2) == 0);
    assert_ok(tinct_scene_set_properties(scene, assignments, 2, &last_error), last_error);
    assert_true(scene->scene->camera.near == inexact_number && tinct_node_parent(scene, 2) == 1);
}

static void test_listings_report_materials_cameras_and_clips(void **) {
    TinctScene *scene = load_path(write_animated_model(), OVERRIDES("node.clip=Slide"));
    const char *material_names[3] = {};
    assert_int_equal(tinct_scene_list_materials(scene, material_names, 2), 3);
    assert_true(strcmp(material_names[0], "default") == 0 && strcmp(material_names[1], "Gold") == 0 &&
                !material_names[2]);
    TinctCameraInfo camera;
    assert_int_equal(tinct_scene_list_cameras(scene, &camera, 1), 1);
    assert_true(strcmp(camera.name, "Front") == 0 && !camera.is_orthographic && camera.node_id > 1);
    TinctClipInfo clips[2];
    assert_int_equal(tinct_scene_list_clips(scene, clips, 2), 2);
    assert_string_equal(clips[1].name, "Slide");
    assert_true(!clips[0].is_playing && clips[1].is_playing && clips[1].duration == 1 &&
                clips[1].clip_number == 2);
}

static void test_bounds_depend_on_time_and_subtree(void **) {
    TinctScene *scene =
        load_path(write_animated_model(), OVERRIDES("node.clip=Rise", "node.scale=2", "render.width=16"));
    const TestImage expected_image = render_test_image(scene, 0);
    TinctBounds bounds;
    assert_ok(tinct_scene_get_bounds(scene, 0, 0.5, &bounds, &last_error), last_error);
    assert_true(bounds.min[0] == -2 && bounds.min[1] == 0 && bounds.max[0] == 2 && bounds.max[1] == 4);
    assert_ok(tinct_scene_get_bounds(scene, tinct_node_find(scene, "left"), 0.5, &bounds, &last_error),
              last_error);
    assert_true(bounds.min[1] == 2 && bounds.max[0] == 0);
    assert_true(is_same_image(render_test_image(scene, 0), expected_image));
    assert_ok(tinct_scene_get_bounds(load_ini("[node]\n", nullptr), 0, 0, &bounds, &last_error), last_error);
    assert_true(bounds.min[0] > bounds.max[0]);
}

// The rasterizer is the reference: the silhouette must span the bounds, to within a pixel.
static void test_skinned_bounds_match_rendered_silhouette(void **) {
    const char *model_path = require_shared_model("gltf/Fox/glTF-Binary/Fox.glb");
    TinctScene *scene = load_ini(
        format_string("[render]\nwidth = 300\nheight = 300\n[camera]\nposition = 500 0 0\ntarget = 0\n"
                      "projection = orthographic\nheight = 300\n[node]\nmesh = %s\nclip = Run\n",
                      model_path),
        nullptr);
    const TestImage image = render_test_image(scene, 0.3);
    Box silhouette_bounds = BOX_EMPTY;
    for (int y = 0; y < 300; y++)
        for (int x = 0; x < 300; x++)
            if (image.node_ids[y * 300 + x])
                box_add_point(&silhouette_bounds, (Vector){0, 149.5 - y, 149.5 - x});
    TinctBounds bounds;
    assert_ok(tinct_scene_get_bounds(scene, 0, 0.3, &bounds, &last_error), last_error);
    assert_near(bounds.min[1], silhouette_bounds.min.y, 2);
    assert_near(bounds.max[1], silhouette_bounds.max.y, 2);
    assert_near(bounds.min[2], silhouette_bounds.min.z, 2);
    assert_near(bounds.max[2], silhouette_bounds.max.z, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rejected_edit_preserves_earlier_transform),
        cmocka_unit_test(test_failed_add_leaves_no_partial_state),
        cmocka_unit_test(test_random_edits_are_atomic_and_printable),
        cmocka_unit_test(test_repeated_add_stores_one_assignment_per_key),
        cmocka_unit_test(test_transform_setter_enforces_key_range),
        cmocka_unit_test(test_model_node_reports_its_rotation),
        cmocka_unit_test(test_printed_scene_includes_model_node_edits),
        cmocka_unit_test(test_model_replacement_leaves_no_empty_nodes),
        cmocka_unit_test(test_model_replacement_reattaches_children_by_name),
        cmocka_unit_test(test_remove_node_removes_subtree_and_attached_lights),
        cmocka_unit_test(test_get_property_returns_effective_value),
        cmocka_unit_test(test_every_property_accepts_its_own_value),
        cmocka_unit_test(test_set_properties_is_exact_and_atomic),
        cmocka_unit_test(test_listings_report_materials_cameras_and_clips),
        cmocka_unit_test(test_bounds_depend_on_time_and_subtree),
        cmocka_unit_test(test_skinned_bounds_match_rendered_silhouette),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
