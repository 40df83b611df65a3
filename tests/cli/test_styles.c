// --style, material.model_colors and color names.
#include "fixtures.h"

#include "base/memory.h"

#define CORNER_COLOR_FORMAT "%[hex:p{0,0}]"

static void test_color_names_equal_their_hexadecimal_values(void **) {
    write_obj_fixture("part.obj");
    assert_run(0, "",
               "tinct render part.obj --size 32 --background RebeccaPurple --set material.color=gray "
               "--set environment.ambient=navy --set material.emissive=maroon -o named.png");
    assert_run(0, "",
               "tinct render part.obj --size 32 --background '#663399' --set material.color=#808080 "
               "--set environment.ambient=#000080 --set material.emissive=#800000 -o hexadecimal.png");
    assert_string_equal(identify_image("named.png", "%wx%h " CORNER_COLOR_FORMAT), "32x32 663399");
    assert_string_equal(identify_image("named.png", "%#"), identify_image("hexadecimal.png", "%#"));
    assert_run(1, "did you mean 'white'?", "tinct render part.obj --background whitee");
}

static void test_options_take_precedence_over_style(void **) {
    write_obj_fixture("part.obj");
    write_temporary_text("custom.ini", "[render]\nwidth = 20\nheight = 10\nbackground = red\n");
    assert_run(0, "", "tinct render part.obj --style custom.ini -o styled.png");
    assert_string_equal(identify_image("styled.png", "%wx%h " CORNER_COLOR_FORMAT), "20x10 FF0000");
    assert_run(0, "", "tinct render part.obj --background blue --style custom.ini -o overridden.png");
    assert_string_equal(identify_image("overridden.png", "%wx%h " CORNER_COLOR_FORMAT), "20x10 0000FF");
}

static void test_invalid_style_is_rejected(void **) {
    write_obj_fixture("part.obj");
    write_temporary_text("nodes.ini", "[render]\n[node floor]\nmesh = plane\n");
    assert_run(1, "nodes.ini:2: a style cannot have nodes", "tinct render part.obj --style nodes.ini");
    assert_run(1, "product, clay", "tinct render part.obj --style marble");
    assert_run(1, "missing.ini", "tinct render part.obj --style missing.ini");
}

static void test_style_files_are_protected_and_fingerprinted(void **) {
    write_obj_fixture("models/part.obj");
    write_textured_obj_fixture("styles", "unused", "wood.png");
    write_temporary_text("styles/wood.ini", "[material *]\ntexture = wood.png\n");
    const char *command = "tinct render models" SMALL_SIZE "--style styles/wood.ini";
    assert_run(1, "is an input or a texture", "%s -o styles/wood.png", command);
    assert_run(1, "is an input or a texture", "%s -o styles/wood.ini --format png", command);
    assert_run(0, "1 rendered", "%s -o out/ --skip-existing", command);
    assert_run(0, "1 skipped", "%s -o out/ --skip-existing", command);
    assert_run(0, "1 rendered", "echo 'color = red' >>styles/wood.ini && %s -o out/ --skip-existing",
               command);
    assert_run(0, "1 rendered", "convert xc:blue styles/wood.png && %s -o out/ --skip-existing", command);
}

static void test_disabled_model_colors_produce_one_color(void **) {
    write_temporary_text("mixed/plain.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write_temporary_text("mixed/colored.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 2 3\n");
    write_textured_obj_fixture("mixed", "textured", "wood.png");
    const char *command = "tinct render mixed" SMALL_SIZE "--shader gouraud";
    const char *count_unique_images_command = "identify -format '%#\\n' uniform/*.png | sort -u | wc -l";
    assert_string_equal(
        run_command("%s -o uniform/ && %s", command, count_unique_images_command).standard_output, "3\n");
    assert_string_equal(run_command("%s --set material.model_colors=false -o uniform/ && %s", command,
                                    count_unique_images_command)
                            .standard_output,
                        "1\n");
}

static void test_built_in_styles_equal_their_files(void **) {
    static const char *const STYLE_NAMES[] = {"product", "clay", "technical", "blueprint"};
    write_obj_fixture("part.obj");
    for (size_t i = 0; i < COUNT_OF(STYLE_NAMES); i++) {
        assert_run(0, "", "tinct render part.obj --strict" SMALL_SIZE "--style %s -o built-in.png",
                   STYLE_NAMES[i]);
        assert_run(0, "", "tinct render part.obj" SMALL_SIZE "--style '%s/configs/styles/%s.ini' -o file.png",
                   SOURCE_DIR, STYLE_NAMES[i]);
        assert_string_equal(identify_image("built-in.png", "%#"), identify_image("file.png", "%#"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_color_names_equal_their_hexadecimal_values),
        cmocka_unit_test(test_options_take_precedence_over_style),
        cmocka_unit_test(test_invalid_style_is_rejected),
        cmocka_unit_test(test_style_files_are_protected_and_fingerprinted),
        cmocka_unit_test(test_disabled_model_colors_produce_one_color),
        cmocka_unit_test(test_built_in_styles_equal_their_files),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
