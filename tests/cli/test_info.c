// tinct info, and its statistics in --report.
#include "fixtures.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <tinct/info.h>

typedef struct SolidStatistics {
    int triangle_count, vertex_count;
    double size[3], volume, area;
} SolidStatistics;

static void assert_solid_statistics(const char *json, SolidStatistics expected_solid) {
    json_t *record = json_loads(json, 0, nullptr);
    SolidStatistics actual_solid = {};
    int is_closed = 0;
    if (json_unpack(record, "{s:i, s:i, s:[FFF], s:F, s:F, s:b}", "triangles", &actual_solid.triangle_count,
                    "vertices", &actual_solid.vertex_count, "size", &actual_solid.size[0],
                    &actual_solid.size[1], &actual_solid.size[2], "volume", &actual_solid.volume, "area",
                    &actual_solid.area, "closed", &is_closed) != 0)
        fail_msg("the record lacks size, volume, area or closed: %s", json);
    json_decref(record);
    assert_true(is_closed);
    assert_int_equal(actual_solid.triangle_count, expected_solid.triangle_count);
    assert_int_equal(actual_solid.vertex_count, expected_solid.vertex_count);
    for (int axis = 0; axis < 3; axis++)
        assert_near(actual_solid.size[axis], expected_solid.size[axis], 1e-6);
    assert_near(actual_solid.volume, expected_solid.volume, 1e-6);
    assert_near(actual_solid.area, expected_solid.area, 1e-6);
}

static const char *get_info_json(const char *arguments) {
    const CommandResult result = run_command("tinct info --json %s", arguments);
    check_command_result(result, 0, "", __FILE__, __LINE__);
    return result.standard_output;
}

static void test_box_matches_analytic_values(void **) {
    const SolidStatistics box = {12, 8, {2, 3, 5}, 30, 62};
    write_box_fixture("box.obj", 2, 3, 5);
    assert_solid_statistics(get_info_json("box.obj"), box);
    assert_solid_statistics(get_info_json("box.obj --set node.up=z"), box);
    assert_solid_statistics(get_info_json("box.obj --set node.position=1e6,0,0"), box);
    assert_solid_statistics(get_info_json("- --from obj <box.obj"), box);
    assert_solid_statistics(run_command("tinct render box.obj" SMALL_SIZE "--report -").standard_output, box);
    assert_contains(run_command("tinct info box.obj").standard_output, "2 x 3 x 5");
}

static void test_mirrored_and_scaled_instances_are_summed(void **) {
    write_gltf_fixture("instances.gltf",
                       "\"meshes\": [{\"primitives\": [{" TETRAHEDRON_PRIMITIVE
                       "}]}], \"nodes\": [{\"mesh\": 0},"
                       "{\"mesh\": 0, \"scale\": [-2, 2, 2], \"translation\": [-1, 0, 0]},"
                       "{\"mesh\": 0, \"scale\": [-1, -1, 1], \"translation\": [0, -1, 0]}]");
    const char *json = get_info_json("instances.gltf");
    assert_solid_statistics(json, (SolidStatistics){12, 12, {4, 4, 2}, 10.0 / 6, 6 * (3 + sqrt(3)) / 2});
    assert_contains(json, "\"units\": \"m\"");
}

static void test_inward_shell_is_cavity(void **) {
    write_temporary_text("hollow.obj",
                         "v 0 0 0\nv 6 0 0\nv 0 6 0\nv 0 0 6\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
                         "v 1 1 1\nv 2 1 1\nv 1 2 1\nv 1 1 2\nf 5 6 7\nf 5 8 6\nf 5 7 8\nf 6 8 7\n");
    assert_solid_statistics(get_info_json("hollow.obj"),
                            (SolidStatistics){8, 8, {6, 6, 6}, 215.0 / 6, 37 * (3 + sqrt(3)) / 2});
    write_box_fixture("inverted.obj", -2, 3, 5);
    assert_solid_statistics(get_info_json("inverted.obj"), (SolidStatistics){12, 8, {2, 3, 5}, 30, 62});
}

static void test_open_surface_has_no_volume(void **) {
    write_box_fixture("closed.obj", 2, 3, 5);
    assert_run(0, "", "sed '$d' closed.obj >open.obj");
    assert_contains(get_info_json("open.obj"), "\"volume\": null, \"area\": 47.0, \"closed\": false");
}

static void test_scene_description_approximates_sphere(void **) {
    TinctError error;
    TinctEngine *engine = tinct_engine_create(nullptr, &error);
    TinctScene *scene = tinct_scene_create(engine, nullptr, &error);
    assert_ok(tinct_scene_add(scene, "[node]\nmesh = sphere\ndivisions = 128\nscale = 2\n", &error), error);
    char *json = tinct_scene_describe(scene, &error);
    assert_ok(json, error);
    json_t *record = json_loads(json, 0, nullptr);
    assert_near(json_number_value(json_object_get(record, "volume")), 32 * M_PI / 3, 0.05);
    assert_near(json_number_value(json_object_get(record, "area")), 16 * M_PI, 0.05);
    json_decref(record);
    free(json);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
}

static void test_directory_continues_after_invalid_input(void **) {
    write_obj_fixture("library/a.obj");
    write_temporary_text("library/b.glb", "glTF");
    write_stl_fixture("library/c/part.stl");
    assert_run(1, "library/b.glb", "tinct info library --json >index.jsonl");
    assert_string_equal(run_command("cut -d'\"' -f4 index.jsonl").standard_output,
                        "library/a.obj\nlibrary/b.glb\nlibrary/c/part.stl\n");
    assert_contains(get_report_field("index.jsonl", "library/b.glb", "error"), "truncated");
}

static void test_textures_are_listed_without_decoding(void **) {
    write_textured_obj_fixture("textured", "crate", "wood.png");
    write_temporary_text("textured/wood.png", "not an image");
    assert_contains(get_info_json("textured/crate.obj --strict"),
                    "\"materials\": [\"skin\"], \"textures\": [\"wood.png\"]");
    assert_run(1, "wood.png", "tinct render textured/crate.obj --strict");
}

// The long name makes the description span several worker messages.
static void test_model_text_is_escaped(void **) {
    write_gltf_fixture(
        "names.gltf",
        format_string("\"meshes\": [{\"primitives\": [{" TETRAHEDRON_PRIMITIVE
                      "}]}], \"nodes\": [{\"mesh\": 0}],"
                      "\"extensionsUsed\": [\"KHR_materials_variants\", \"ACME_unknown\"], \"extensions\":"
                      "{\"KHR_materials_variants\": {\"variants\": [{\"name\": "
                      "\"a\\\"\\n\\u001b[2J\\u009b\"}, {\"name\": \"%04000d\"}]}}",
                      7));
    const char *json = get_info_json("names.gltf");
    assert_contains(json, "\"variants\": [\"a\\\"\\n\\u001B[2J\\u009B\", \"0000");
    assert_contains(json, "0007\"]");
    assert_contains(json, "\"extensions_ignored\": [\"ACME_unknown\"]");
    assert_contains(run_command("tinct info names.gltf").standard_output, "a\"\\x0a\\x1b[2J\\xc2\\x9b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_box_matches_analytic_values),
        cmocka_unit_test(test_mirrored_and_scaled_instances_are_summed),
        cmocka_unit_test(test_inward_shell_is_cavity),
        cmocka_unit_test(test_open_surface_has_no_volume),
        cmocka_unit_test(test_scene_description_approximates_sphere),
        cmocka_unit_test(test_directory_continues_after_invalid_input),
        cmocka_unit_test(test_textures_are_listed_without_decoding),
        cmocka_unit_test(test_model_text_is_escaped),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
