// Texture offsets, and the materials of one model instance.
#include "unit/config/fixture.h"

// ---- Texture offsets ----

#define CHECKER_INI                                                                     \
    UNLIT_VIEW_INI "[node a]\nmesh = quad.obj\n[material paint]\ncolor = 1\ntexture = " \
                   "checker.tga\ntexture_filter = nearest\n"

static unsigned get_first_texel_rgb(TinctScene *scene, double time) {
    return get_pixel_rgb(render_test_image(scene, time), 18, 10);
}

static void test_texture_offset_shifts_texels(void **) {
    write_quad_model();
    TinctScene *scene = load_ini(CHECKER_INI, nullptr);
    const unsigned unshifted_rgb = get_first_texel_rgb(scene, 0);
    set_key(scene, "material:paint:texture_offset=0.5 0");
    assert_int_equal(get_first_texel_rgb(scene, 0), unshifted_rgb ^ 0xffffff);
    assert_contains(print_scene(scene), "texture_offset = 0.5 0\n");
    assert_print_round_trips(scene, 0);
    set_key(scene, "material:paint:texture_offset=0.5");
    assert_int_equal(get_first_texel_rgb(scene, 0), unshifted_rgb);
    TinctAssignment assignment = {{"material", "paint", "texture_offset", 0},
                                  {TINCT_VALUE_VECTOR, {0, 0.5, 0}, nullptr}};
    assert_ok(tinct_scene_set_properties(scene, &assignment, 1, &last_error), last_error);
    assert_int_equal(get_first_texel_rgb(scene, 0), unshifted_rgb ^ 0xffffff);
    TinctValue value;
    assert_ok(tinct_scene_get_property(scene, &assignment.path, &value, &last_error), last_error);
    assert_true(value.type == TINCT_VALUE_VECTOR && value.numbers[1] == 0.5 && value.numbers[2] == 0);
    assignment.value.numbers[2] = 1;
    assert_false(tinct_scene_set_properties(scene, &assignment, 1, &last_error));
    assert_contains(get_load_error(CHECKER_INI "texture_offset = 1 2 3\n", nullptr),
                    "is not one number or two");
}

static void test_texture_offset_keyframes_scroll_every_map(void **) {
    write_quad_model();
    const char *const keyframe_text = "texture_offset@0 = 0 0\ntexture_offset@2 = 1 0\n";
    const char *const scene_texts[] = {CHECKER_INI, UNLIT_VIEW_INI
                                       "[node a]\nmesh = quad.obj\n[material paint]\n"
                                       "shader = pbr\ncolor = 0\nemissive = 1\nemissive_map = checker.tga\n"};
    for (size_t i = 0; i < COUNT_OF(scene_texts); i++) {
        TinctScene *scene = load_ini(format_string("%s%s", scene_texts[i], keyframe_text), nullptr);
        const int initial_blue_value = (int)(get_first_texel_rgb(scene, 0) & 0xff);
        assert_true(abs((int)(get_first_texel_rgb(scene, 1) & 0xff) - initial_blue_value) > 40);
        assert_near(get_first_texel_rgb(scene, 2) & 0xff, initial_blue_value, 1);
        assert_print_round_trips(scene, 0.7);
    }
}

// ---- Instances ----

#define TWO_QUADS_INI \
    UNLIT_VIEW_INI    \
    "[node a]\nmesh = quad.obj\nposition = -1.5 0 0\n[node b]\nmesh = quad.obj\nposition = 1.5 0 0\n"

static void assert_quad_colors(TinctScene *scene, unsigned left_rgb, unsigned right_rgb) {
    const TestImage image = render_test_image(scene, 0);
    assert_int_equal(get_pixel_rgb(image, 12, 16), left_rgb);
    assert_int_equal(get_pixel_rgb(image, 36, 16), right_rgb);
}

static void test_instance_material_changes_one_instance(void **) {
    write_quad_model();
    TinctScene *scene = load_ini(TWO_QUADS_INI "[material b/paint]\ncolor = #00ff00\n", nullptr);
    assert_quad_colors(scene, 0xff0000, 0x00ff00);
    assert_print_round_trips(scene, 0);
    set_key(scene, "material:a/paint:cull=back"); // preserves the model's color
    set_key(scene, "material:paint:color=#0000ff");
    assert_quad_colors(scene, 0xff0000, 0x00ff00);
    set_key(scene, "node:b:material=paint");
    assert_quad_colors(scene, 0xff0000, 0x0000ff);
    set_key(scene, "node:b:material=none");
    assert_quad_colors(scene, 0xff0000, 0x00ff00);
    assert_print_round_trips(scene, 0);
}

static void test_instance_material_applies_to_replaced_model(void **) {
    write_quad_model();
    TinctScene *scene = load_ini(TWO_QUADS_INI, OVERRIDES("material:b/paint:color=#00ff00"));
    set_key(scene, "node.mesh=cube");
    assert_quad_colors(scene, 0xffffff, 0xffffff);
    set_key(scene, "material:b/paint:cull=back");
    set_key(scene, format_string("node.mesh=%s", get_temporary_path("quad.obj")));
    assert_quad_colors(scene, 0xff0000, 0x00ff00);
    assert_ok(tinct_scene_remove_node(scene, tinct_node_find(scene, "b"), &last_error), last_error);
    assert_quad_colors(scene, 0xff0000, 0);
    add_ini(scene, "[node b]\nmesh = quad.obj\nposition = 1.5 0 0\n");
    assert_quad_colors(scene, 0xff0000, 0x00ff00);
}

static void test_instance_material_is_rolled_back(void **) {
    write_quad_model();
    TinctScene *scene = load_ini(TWO_QUADS_INI, nullptr);
    assert_false(
        tinct_scene_add(scene, "[material b/paint]\ncolor = 0\n[camera]\nnear = 2\nfar = 1\n", &last_error));
    set_key(scene, "node:b:visible=true"); // rebuilds the draw list
    assert_quad_colors(scene, 0xff0000, 0xff0000);
    assert_contains(
        get_load_error(TWO_QUADS_INI "[material b/paitn]\ncolor = 0\n", &(TinctLoadOptions){.strict = true}),
        "the model of the node 'b' has no material 'paitn'; did you mean 'paint'?");
}

static void test_instance_material_has_separate_deformation(void **) {
    write_animated_model();
    const char *const ini =
        UNLIT_VIEW_INI "[node a]\nmesh = rig.gltf\nposition = 0 -1.5 0\n[node b]\nmesh = rig.gltf\n";
    const char *const material_keys = "shader = blend, flat\namount = 1\n";
    const TestImage baseline_image = render_test_image(load_ini(ini, nullptr), 0);
    const TestImage actual_image = render_test_image(
        load_ini(format_string("%s[material Gold]\nshader = blend, flat\namount = 0\n[material b/Gold]\n%s",
                               ini, material_keys),
                 nullptr),
        0);
    const TestImage expected_image = render_test_image(
        load_ini(format_string("%s[material a/Gold]\n[material Gold]\n%s", ini, material_keys), nullptr), 0);
    assert_false(is_same_image(actual_image, baseline_image));
    assert_true(is_same_image(actual_image, expected_image));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_texture_offset_shifts_texels),
        cmocka_unit_test(test_texture_offset_keyframes_scroll_every_map),
        cmocka_unit_test(test_instance_material_changes_one_instance),
        cmocka_unit_test(test_instance_material_applies_to_replaced_model),
        cmocka_unit_test(test_instance_material_is_rolled_back),
        cmocka_unit_test(test_instance_material_has_separate_deformation),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
