// Selecting variants, glTF scenes, stills and frame counts; standard input; one directory for each product.
#include "fixtures.h"

#define CENTER_COLOR_FORMAT "%[hex:p{24,16}]"

static void write_variant_fixture(const char *path) {
    write_gltf_fixture(
        path, "\"extensions\": {\"KHR_materials_variants\": {\"variants\": [{\"name\": \"Red\"}, {\"name\": "
              "\"../x\"}, {\"name\": \"red\"}]}},"
              "\"materials\": [{}, {\"pbrMetallicRoughness\": {\"baseColorFactor\": [1, 0, 0, 1]}},"
              "{\"pbrMetallicRoughness\": {\"baseColorFactor\": [0, 0, 1, 1]}}],"
              "\"meshes\": [{\"primitives\": [{" TETRAHEDRON_PRIMITIVE ", \"material\": 0, \"extensions\":"
              "{\"KHR_materials_variants\": {\"mappings\": [{\"material\": 1, \"variants\": [0]}, "
              "{\"material\": 2, \"variants\": [1]}]}}}]}],"
              "\"nodes\": [{\"mesh\": 0}, {\"mesh\": 0}], \"scenes\": [{\"nodes\": [0]}, {\"name\": "
              "\"Pair\", \"nodes\": [0, 1]}]");
}

static void write_clip_fixture(const char *path) {
    write_gltf_fixture(
        path, "\"meshes\": [{\"primitives\": [{" TETRAHEDRON_PRIMITIVE "}]}], \"nodes\": [{\"mesh\": 0}],"
              "\"animations\": [{\"name\": \"Rise\", \"samplers\": [{\"input\": 2, \"output\": 3}],"
              "\"channels\": [{\"sampler\": 0, \"target\": {\"node\": 0, \"path\": \"translation\"}}]}]");
}

#define assert_equal_pixels(first_path, second_path) \
    assert_string_equal(identify_image(first_path, "%#"), identify_image(second_path, "%#"))

static void test_all_variants_are_written_in_output_directory(void **) {
    write_variant_fixture("shop/chair.gltf");
    write_obj_fixture("shop/plain.obj");
    const char *command =
        "tinct render shop" SMALL_SIZE "--variant all -o 'all/{name}/{variant}.png' --skip-existing "
        "--shader gouraud --set environment.ambient=1";
    assert_run(0, "2 rendered", "%s", command);
    assert_string_equal(list_files("all"), "chair/Red.png chair/_._x.png chair/red-3.png plain/default.png");
    assert_string_equal(identify_image("all/chair/Red.png", CENTER_COLOR_FORMAT), "FF0000");
    assert_string_equal(identify_image("all/chair/_._x.png", CENTER_COLOR_FORMAT), "0000FF");
    assert_string_equal(identify_image("all/chair/red-3.png", CENTER_COLOR_FORMAT), "FFFFFF");
    assert_run(0, "0 rendered, 2 skipped", "%s", command);
    assert_run(0, "1 rendered, 1 skipped", "cp all/chair/Red.png all/chair/red-3.png && %s", command);
    assert_string_equal(identify_image("all/chair/red-3.png", CENTER_COLOR_FORMAT), "FFFFFF");
}

static void test_variant_and_scene_are_selected_by_name_or_index(void **) {
    write_variant_fixture("chair.gltf");
    write_obj_fixture("plain.obj");
    assert_run(0, "", "tinct render chair.gltf" SMALL_SIZE "--variant ../x -o 'one/{variant}.png'");
    assert_run(0, "", "tinct render chair.gltf" SMALL_SIZE "--variant 2 -o index.png");
    assert_equal_pixels("one/_._x.png", "index.png");
    assert_run(1, "no variant 'Green' (it has 'Red', '../x', 'red')",
               "tinct render chair.gltf --variant Green");
    assert_run(1, "no variant 'Red' (it has none)", "tinct render plain.obj --variant Red");
    assert_run(2, "put {variant} in -o", "tinct render chair.gltf --variant all -o single.png");
    assert_contains(run_command("tinct info chair.gltf --json").standard_output, "\"triangles\": 4,");
    assert_contains(run_command("tinct info chair.gltf --json --set node.scene=pair").standard_output,
                    "\"triangles\": 8,");
    assert_run(1, "no scene '3'", "tinct info chair.gltf --set node.scene=3");
}

static void test_warning_is_printed_once_for_all_variants(void **) {
    write_variant_fixture("chair.gltf");
    const CommandResult result = run_command(
        "sed 's/\"material\": 0, \"extensions\":{/&\"ACME_sparkle\": {}, /' chair.gltf >sparkle.gltf && "
        "tinct render sparkle.gltf" SMALL_SIZE "--variant all -o 'sparkle/' 2>&1 | grep -c ACME_sparkle");
    assert_string_equal(result.standard_output, "1\n");
}

static void test_clip_plays_once_and_stills_match_its_frames(void **) {
    write_clip_fixture("rise.gltf");
    const char *command = "tinct render rise.gltf" SMALL_SIZE "--set render.fps=8";
    assert_run(0, "", "%s -o 'once/{frame}.png'", command);
    assert_string_equal(list_files("once"), "0000.png 0001.png 0002.png 0003.png");
    assert_string_not_equal(identify_image("once/0000.png", "%#"), identify_image("once/0002.png", "%#"));
    assert_run(0, "", "%s --frame 2 -o 'still/{frame}.png' && %s --time 0.25 -o time.png", command, command);
    assert_equal_pixels("still/0002.png", "once/0002.png");
    assert_equal_pixels("time.png", "once/0002.png");
    assert_contains(run_command("%s -o rise.apng --report -", command).standard_output, "\"frames\": 4,");
    assert_contains(run_command("%s -o rise.png --report -", command).standard_output, "\"frames\": 1,");
    assert_run(2, "from 0 to 2", "%s --frames 3 --frame 3", command);
    assert_run(2, "remove one", "%s --frame 0 --time 0", command);
}

// The clip is compared in mid-period, since the clip is discontinuous at its ends.
static void test_turntable_repeats_clip_integer_number_of_times(void **) {
    write_clip_fixture("rise.gltf");
    const char *command = "tinct render rise.gltf" SMALL_SIZE "--turntable --set render.fps=16";
    assert_contains(run_command("%s -o turn.apng --report -", command).standard_output, "\"frames\": 64,");
    assert_run(0, "", "%s --frames 20 --time 0.125 -o first.png && %s --frames 20 --time 1.375 -o second.png",
               command, command);
    assert_equal_pixels("first.png", "second.png");
    assert_run(0, "", "%s --frames 20 --set node.clip_speed=1 --time 1.375 -o unadjusted.png", command);
    assert_string_not_equal(identify_image("first.png", "%#"), identify_image("unadjusted.png", "%#"));
}

static void test_standard_input_renders_as_file_does(void **) {
    write_stl_fixture("part.stl");
    assert_run(0, "",
               "tinct render part.stl --size 40 && cat part.stl | tinct render - --from stl --size 40x40");
    assert_equal_pixels("stdin.png", "part.png");
    assert_run(2, "requires --from", "tinct render - <part.stl");
    assert_run(2, "not 'png'", "tinct render - --from png <part.stl");
    assert_run(2, "the only input", "tinct render - part.stl --from stl <part.stl");
    assert_run(1, "empty", "tinct render - --from stl </dev/null");
}

static void test_standard_input_reads_only_asset_directories(void **) {
    write_clip_fixture("piped.gltf");
    assert_run(1, "piped.gltf.bin", "tinct info - --from gltf <piped.gltf");
    assert_run(0, "", "tinct info - --from gltf --asset-dir . <piped.gltf");
}

static void test_directory_names_identify_products(void **) {
    write_stl_fixture("sku/1001/model.stl");
    write_stl_fixture("sku/1002/model.stl");
    assert_run(0, "", "tinct render sku" SMALL_SIZE "-o 'searched/{folder}.png'");
    assert_string_equal(list_files("searched"), "1001.png 1002.png");
    assert_run(0, "", "tinct render sku/*/model.stl" SMALL_SIZE "-o 'named/{folder}.png'");
    assert_string_equal(list_files("named"), "1001.png 1002.png");
    assert_run(2, "give a directory that contains both", "tinct render sku/* -o 'roots/{folder}/{name}.png'");
    write_obj_fixture("sku/1002/other.obj");
    assert_run(2, "put {name} in -o", "tinct render sku -o 'searched/{folder}.png'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_all_variants_are_written_in_output_directory),
        cmocka_unit_test(test_variant_and_scene_are_selected_by_name_or_index),
        cmocka_unit_test(test_warning_is_printed_once_for_all_variants),
        cmocka_unit_test(test_clip_plays_once_and_stills_match_its_frames),
        cmocka_unit_test(test_turntable_repeats_clip_integer_number_of_times),
        cmocka_unit_test(test_standard_input_renders_as_file_does),
        cmocka_unit_test(test_standard_input_reads_only_asset_directories),
        cmocka_unit_test(test_directory_names_identify_products),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
