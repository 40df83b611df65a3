// Models in zip archives.
#include "unit/import/archive_fixture.h"

#include <string.h>

#define TRIANGLE_OBJ "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
#define TEXTURED_OBJ "mtllib a.mtl\n" TRIANGLE_OBJ
#define TRIANGLE_STL                                                                 \
    "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 2 " \
    "0\nendloop\nendfacet\nendsolid\n"

static ArchivePart make_red_image(const char *name) {
    return make_image_part(name, (const uint8_t[][4]){{255, 0, 0, 255}}, 1);
}

static ArchivePart make_blue_image(const char *name) {
    return make_image_part(name, (const uint8_t[][4]){{0, 0, 255, 255}}, 1);
}

static ArchivePart make_mtl_part(const char *name, const char *texture_reference) {
    return make_text_part(name, format_string("newmtl m\nKd 1 1 1\nmap_Kd %s\n", texture_reference));
}

static void assert_red_model(const ArchivePart *parts) {
    const Mesh *mesh = load_file(write_zip("a.zip", parts));
    assert_only_warning(nullptr);
    assert_color(mesh, 0.2, 0.2, 0.01, 255, 0, 0);
    assert_int_equal(scene->files.count, 1);
}

// Imports `entry_name` from an archive of `parts`, and returns the model's width: 1 for TRIANGLE_OBJ, 2 for
// TRIANGLE_STL, and 0 if the import fails.
static double load_model_width(const ArchivePart *parts, const char *entry_name) {
    options.archive_entry = entry_name;
    const bool is_loaded = try_import(write_zip("a.ZIP", parts));
    options.archive_entry = nullptr;
    return is_loaded ? scene->meshes.items[0]->bounds.max.x : 0;
}

static void test_model_is_found_among_auxiliary_files(void **) {
    assert_red_model(
        ARCHIVE_PARTS(make_text_part("__MACOSX/x/y/b.obj", "fork"), make_text_part("x/y/._a.obj", "fork"),
                      make_text_part("LICENSE.txt", "text"), make_text_part(".git/c.stl", TRIANGLE_STL),
                      make_text_part("previews/d.stl", TRIANGLE_STL), make_text_part("empty.stl", ""),
                      make_text_part("x/y/a.obj", TEXTURED_OBJ), make_mtl_part("x/y/a.mtl", "../t.tga"),
                      make_red_image("x/t.tga"), make_blue_image("x/y/t.tga")));
    assert_near(load_model_width(ARCHIVE_PARTS(make_text_part("preview.stl", TRIANGLE_STL)), nullptr), 2, 0);
}

static void test_backslashes_case_and_moved_files_resolve(void **) {
    const char *const references[] = {"maps\\t.tga", "./MAPS/T.TGA", "C:\\Users\\me\\maps\\t.tga",
                                      "/tmp/maps/t.tga"};
    for (size_t i = 0; i < COUNT_OF(references); i++)
        assert_red_model(ARCHIVE_PARTS(make_text_part("x\\a.obj", TEXTURED_OBJ),
                                       make_mtl_part("./x/A.mtl", references[i]),
                                       make_blue_image("x/other/t.tga"), make_blue_image("y/maps/t.tga"),
                                       make_red_image("x\\maps\\t.tga")));
    assert_red_model(ARCHIVE_PARTS(make_text_part("a.obj", TEXTURED_OBJ), make_mtl_part("a.mtl", "t.tga"),
                                   make_blue_image("T.tga"), make_red_image("t.tga")));
}

static void test_nested_archive_uses_renamed_outer_textures(void **) {
    const ArchivePart source_archive =
        make_zip_part("source/model.zip", ARCHIVE_PARTS(make_text_part("a.obj", TEXTURED_OBJ),
                                                        make_mtl_part("a.mtl", "Old Wood.jpg")));
    assert_red_model(ARCHIVE_PARTS(source_archive, make_blue_image("old_wood.png"),
                                   make_red_image("textures/Old_Wood.jpg.tga")));
    assert_red_model(ARCHIVE_PARTS(make_text_part("a.obj", TEXTURED_OBJ), make_mtl_part("a.mtl", "t.tga"),
                                   make_zip_part("maps.zip", ARCHIVE_PARTS(make_red_image("t.tga")))));
    load_file(write_zip(
        "a.zip", ARCHIVE_PARTS(make_text_part("a.stl", TRIANGLE_STL), make_text_part("b.zip", "corrupt"))));
    assert_only_warning("a.zip/b.zip: the file is truncated, corrupt or not a zip archive");
}

static void test_names_resolve_across_code_pages(void **) {
    // The entry's name and the reference: Latin, Cyrillic and Japanese, in UTF-8 or in a Windows code page.
    const char *const cases[][2] = {
        {"caf\x82.tga", "café.tga"},          {"caf\x82.tga", "caf\xe9.tga"},
        {"café.tga", "caf\xe9.tga"},          {"caf\xe9.tga", "caf\xe9.tga"},
        {"\xa4\xe3\xa1.tga", "дуб.tga"},      {"\xa4\xe3\xa1.tga", "\xe4\xf3\xe1.tga"},
        {"\x95\x5c\x96\xca.tga", "表面.tga"}, {"\x95\x5c\x96\xca.tga", "\x95\x5c\x96\xca.tga"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_red_model(ARCHIVE_PARTS(make_text_part("\x8e.obj", TEXTURED_OBJ),
                                       make_mtl_part("a.mtl", cases[i][1]), make_red_image(cases[i][0])));
}

static void test_references_never_access_file_system(void **) {
    const char *const references[] = {"t.png", "../t.png", "../../t.png", write_sample_image("t.png")};
    options.asset_dirs = (const char *[]){get_temporary_path(""), nullptr};
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        load_file(write_zip("a.zip", ARCHIVE_PARTS(make_text_part("a.obj", TEXTURED_OBJ),
                                                   make_mtl_part("a.mtl", references[i]))));
        assert_only_warning("searched the archive");
        assert_contains(warnings, "a.zip/a.mtl:3: ");
        assert_int_equal(scene->images.count, 0);
    }
    options.asset_dirs = nullptr;
}

static void test_gltf_reads_buffer_from_archive(void **) {
    static constexpr float positions[9] = {0, 0, 0, 3, 0, 0, 0, 3, 0};
    const ArchivePart document = make_text_part(
        "x/scene.gltf",
        "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{\"mesh\":0}],"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"
        "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"
        "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],"
        "\"buffers\":[{\"uri\":\"my%20scene.bin\",\"byteLength\":36}]}");
    const Bytes buffer = {(const uint8_t *)positions, sizeof positions};
    assert_near(load_model_width(ARCHIVE_PARTS(document, {"x/my scene.bin", buffer}), nullptr), 3, 0);
    assert_near(load_model_width(ARCHIVE_PARTS(document, {"y/my scene.bin", buffer}), nullptr), 0, 0);
    assert_contains(last_error.message, "cannot find 'my scene.bin'");
}

static void test_3mf_loads_as_zip_entry_or_with_zip_extension(void **) {
    const ArchivePart root_part = make_text_part(
        "3D/3dmodel.model", "<model><resources><object id='1'>" SQUARE_MESH_XML(
                                "", "") "</object></resources><build><item objectid='1'/></build></model>");
    assert_near(load_model_width(ARCHIVE_PARTS(root_part), nullptr), 1, 0);
    assert_near(load_model_width(ARCHIVE_PARTS(make_zip_part("a.3mf", ARCHIVE_PARTS(root_part))), nullptr), 1,
                0);
    assert_near(compute_world_bounds().min.z, -1, 0);
}

static void test_model_in_several_formats_loads_preferred_format(void **) {
    assert_near(load_model_width(ARCHIVE_PARTS(make_text_part("stl/Old_Crate (STL).stl", TRIANGLE_STL),
                                               make_text_part("obj/old crate.obj", TRIANGLE_OBJ),
                                               make_text_part("old-crate.blend", "unread")),
                                 nullptr),
                1, 0);
}

static void test_several_models_are_listed_and_selectable(void **) {
    const ArchivePart *parts = ARCHIVE_PARTS(make_text_part("left/part.obj", TRIANGLE_OBJ),
                                             make_text_part("right/part.obj", TRIANGLE_OBJ),
                                             make_text_part("x/lid.stl", TRIANGLE_STL));
    assert_near(load_model_width(parts, nullptr), 0, 0);
    assert_contains(last_error.message, "has 3 models");
    assert_contains(last_error.message, "'left/part.obj', 'right/part.obj', 'x/lid.stl'");
    assert_near(load_model_width(parts, "right/part.obj"), 1, 0);
    assert_near(load_model_width(parts, "LID.stl"), 2, 0);
    const char *const invalid_entries[] = {"part.obj", "id.stl", "y/lid.stl"};
    for (size_t i = 0; i < COUNT_OF(invalid_entries); i++) {
        assert_near(load_model_width(parts, invalid_entries[i]), 0, 0);
        assert_contains(last_error.message, "does not name exactly one model");
    }
    assert_near(load_model_width(ARCHIVE_PARTS(parts[0], parts[1]), nullptr), 0, 0);
    assert_near(load_model_width(ARCHIVE_PARTS(parts[2]), "y/lid.stl"), 0, 0);
}

static void test_errors_name_archive_and_entry(void **) {
    assert_false(try_import(write_zip("a.zip", ARCHIVE_PARTS(make_text_part("notes.txt", "text")))));
    assert_contains(last_error.message, "a.zip: the archive has no model");
    assert_false(
        try_import(write_zip("a.zip", ARCHIVE_PARTS(make_text_part("x/b.obj", "v 0 0 0\nf 1 2 3\n")))));
    assert_contains(last_error.message, "a.zip/x/b.obj:2: ");
    assert_contains(get_import_error("a.zip", "text"),
                    "a.zip: the file is truncated, corrupt or not a zip archive");
}

static void test_limits_span_nested_archives(void **) {
    ArchivePart part = make_text_part("a.stl", TRIANGLE_STL);
    for (int depth = 0; depth <= MAX_ARCHIVE_DEPTH; depth++) {
        assert_near(load_model_width(ARCHIVE_PARTS(part), nullptr), 2, 0);
        part = make_zip_part("a.zip", ARCHIVE_PARTS(part));
    }
    assert_near(load_model_width(ARCHIVE_PARTS(part), nullptr), 0, 0);
    assert_contains(last_error.message, "nest deeper than the limit");

    const char *large_comment = format_string("#%*s\n", 9 << 20, "");
    const ArchivePart library_archive =
        make_zip_part("b.zip", ARCHIVE_PARTS(make_text_part("a.mtl", large_comment)));
    const ArchivePart model_part = make_text_part("a.obj", format_string("%s" TEXTURED_OBJ, large_comment));
    assert_near(
        load_model_width(ARCHIVE_PARTS(make_zip_part("c.zip", ARCHIVE_PARTS(model_part, library_archive))),
                         nullptr),
        0, 0);
    assert_int_equal(last_error.code, TINCT_ERROR_LIMIT_EXCEEDED);
    assert_contains(last_error.message, "'a.mtl'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_model_is_found_among_auxiliary_files),
        cmocka_unit_test(test_backslashes_case_and_moved_files_resolve),
        cmocka_unit_test(test_nested_archive_uses_renamed_outer_textures),
        cmocka_unit_test(test_names_resolve_across_code_pages),
        cmocka_unit_test(test_references_never_access_file_system),
        cmocka_unit_test(test_gltf_reads_buffer_from_archive),
        cmocka_unit_test(test_3mf_loads_as_zip_entry_or_with_zip_extension),
        cmocka_unit_test(test_model_in_several_formats_loads_preferred_format),
        cmocka_unit_test(test_several_models_are_listed_and_selectable),
        cmocka_unit_test(test_errors_name_archive_and_entry),
        cmocka_unit_test(test_limits_span_nested_archives),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
