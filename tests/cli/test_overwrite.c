// Overwrite protection for existing files.
#include "fixtures.h"

#include "base/memory.h"

#define PROTECTED_INPUT_MESSAGE "is an input or a texture"

static void test_derived_name_never_replaces_unmarked_file(void **) {
    write_stl_fixture("photo/part.stl");
    const char *const cases[][2] = {{"", "photo/part.png"},
                                    {"-o .", "photo/part.png"},
                                    {"-o '{name}.jpg'", "photo/part.jpg"},
                                    {"--frames 3 -o 'f/{frame}.png'", "photo/f/0002.png"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_temporary_text(cases[i][1], "photograph");
        assert_run(1, "--overwrite", "cd photo && tinct render part.stl" SMALL_SIZE "%s", cases[i][0]);
        assert_file_content(cases[i][1], "photograph");
    }
    assert_string_equal(list_files("photo/f"), "0002.png");
}

static void test_overwrite_or_literal_name_replaces_unmarked_file(void **) {
    write_stl_fixture("vase.stl");
    const char *const options[] = {"--overwrite", "-o vase.png"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        write_temporary_text("vase.png", "photograph");
        assert_run(0, "", "tinct render vase.stl" SMALL_SIZE "%s && identify vase.png", options[i]);
    }
}

static void test_rerun_replaces_only_unmodified_output(void **) {
    write_stl_fixture("cup.stl");
    const char *const formats[] = {"png", "jpg", "webp", "gif", "mp4", "webm"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_run(0, "",
                   "for size in 16 32; do tinct render cup.stl --size ${size}x16 --format %s || exit; done",
                   formats[i]);
    assert_run(1, "--overwrite", "mogrify -negate cup.png && cp cup.png edited && tinct render cup.stl");
    assert_run(0, "", "cmp cup.png edited");
}

static void test_file_that_appears_during_render_is_not_overwritten(void **) {
    write_scene_fixture("race/slow.ini", "shader = fault_injection\nhang_time = 0");
    assert_run(0, "--overwrite",
               "cd race && tinct render slow.ini" FAULT_PLUGIN_DIR
               "| (read state && printf photograph >slow.png && touch resume && cat)");
    assert_file_content("race/slow.png", "photograph");
}

static void test_referenced_file_is_never_replaced(void **) {
    const char *const obj_contents[] = {"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
                                        "v 0 0 0\nf 1 2 99\n"}; // valid, invalid
    write_stl_fixture("unused/oak.stl");
    write_temporary_text("unused/chair.mtl", "newmtl unused\nmap_Ka oak.png\n");
    write_temporary_text("unused/oak.png", "texture");
    for (size_t i = 0; i < COUNT_OF(obj_contents); i++) {
        write_temporary_text("unused/chair.obj", format_string("mtllib chair.mtl\n%s", obj_contents[i]));
        assert_run(1, "", "tinct render unused/chair.obj" SMALL_SIZE "-o unused/oak.png --overwrite");
        assert_run(1, PROTECTED_INPUT_MESSAGE, "tinct render unused" SMALL_SIZE "-o unused --overwrite");
        assert_run(1, PROTECTED_INPUT_MESSAGE,
                   "tinct render unused" SMALL_SIZE "-o unused --overwrite --shard 2/2");
        assert_run(1, PROTECTED_INPUT_MESSAGE,
                   "tinct render unused" SMALL_SIZE "-o unused --overwrite --skip-existing");
        assert_file_content("unused/oak.png", "texture");
    }
}

static void test_file_referenced_by_scene_is_never_replaced(void **) {
    write_stl_fixture("scene/sky.stl");
    write_temporary_text("scene/main.ini",
                         "[material unused]\ntexture = ../images/sky.png\n[render]\nwidht = 1\n");
    write_temporary_text("images/sky.png", "texture");
    assert_run(1, PROTECTED_INPUT_MESSAGE,
               "tinct render scene/main.ini scene/sky.stl" SMALL_SIZE "-o images --overwrite");
    assert_file_content("images/sky.png", "texture");
}

static void test_guard_resolves_links_and_missing_directories(void **) {
    write_stl_fixture("links/pine.stl");
    write_textured_obj_fixture("links", "shelf", "wood.png");
    assert_run(
        0, "",
        "cp links/wood.png original && mkdir symbolic hard && ln -s ../links/wood.png symbolic/pine.png && "
        "ln links/wood.png hard/pine.png && ln -s ../links/pine.stl symbolic/shelf.png");
    assert_run(1, "0 rendered, 0 skipped, 2 failed",
               "tinct render links" SMALL_SIZE "-o symbolic --overwrite");
    assert_run(1, "hard/pine.png: " PROTECTED_INPUT_MESSAGE,
               "tinct render links" SMALL_SIZE "-o hard --overwrite");
    assert_run(1, PROTECTED_INPUT_MESSAGE,
               "tinct render links/shelf.obj" SMALL_SIZE "-o links/new/../wood.png");
    assert_run(0, "",
               "cmp original links/wood.png && cmp original hard/pine.png && grep -q solid links/pine.stl");
}

// The next run would load the thumbnail as the texture.
static void test_output_is_not_created_at_missing_texture_path(void **) {
    write_textured_obj_fixture("missing", "cow", "COW.png");
    write_stl_fixture("missing/cow.png.stl");
    assert_run(1, PROTECTED_INPUT_MESSAGE, "cd missing && rm COW.png && tinct render cow.obj" SMALL_SIZE);
    assert_run(1, PROTECTED_INPUT_MESSAGE,
               "tinct render missing" SMALL_SIZE "--format png -o 'missing/{name}' --shard 2/2");
    assert_string_equal(list_files("missing"), "cow.mtl cow.obj cow.png.stl");
}

static void test_derived_name_never_opens_special_file(void **) {
    write_stl_fixture("special/a.stl");
    write_stl_fixture("special/b.stl");
    assert_run(1, "0 rendered, 0 skipped, 2 failed",
               "cd special && mkfifo a.png && ln -s unmounted/b.png b.png && tinct render . --timeout 60");
    assert_run(0, "", "test -p special/a.png && test -L special/b.png");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_derived_name_never_replaces_unmarked_file),
        cmocka_unit_test(test_overwrite_or_literal_name_replaces_unmarked_file),
        cmocka_unit_test(test_rerun_replaces_only_unmodified_output),
        cmocka_unit_test(test_file_that_appears_during_render_is_not_overwritten),
        cmocka_unit_test(test_referenced_file_is_never_replaced),
        cmocka_unit_test(test_file_referenced_by_scene_is_never_replaced),
        cmocka_unit_test(test_guard_resolves_links_and_missing_directories),
        cmocka_unit_test(test_output_is_not_created_at_missing_texture_path),
        cmocka_unit_test(test_derived_name_never_opens_special_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
