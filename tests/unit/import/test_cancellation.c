// Each input causes a warning, whose callback cancels the import, and has a syntax error after the warning. A
// reader that did not poll for cancellation would report the syntax error.
#include "import/obj/obj.h"
#include "unit/import/fixture.h"

static atomic_bool is_cancelled;

static void cancel_import(void *, const char *) {
    is_cancelled = true;
}

static void assert_import_is_interrupted(const char *path) {
    options = (ImportOptions){};
    assert_false(try_import(path));
    assert_int_equal(last_error.code, TINCT_ERROR_INVALID_INPUT);
    is_cancelled = false;
    options = (ImportOptions){.reporter = {.on_warning = cancel_import}, .cancellation_flag = &is_cancelled};
    assert_false(try_import(path));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
}

static void test_mtl_reader_is_interrupted(void **) {
    write_temporary_text("a.mtl", "newmtl a\nmap_Kd missing.png\nKd invalid\n");
    assert_import_is_interrupted(write_temporary_text("a.obj", "mtllib a.mtl\nv 0 0 0\np 1\n"));
}

static void test_stl_reader_is_interrupted(void **) {
    assert_import_is_interrupted(write_temporary_text("a.stl", "solid\ncolor 1 0 0\nfacet invalid\n"));
}

static void test_ply_reader_is_interrupted(void **) {
    assert_import_is_interrupted(write_temporary_text(
        "a.ply", "ply\nformat ascii 1.0\ncomment TextureFile missing.png\nelement vertex 1\n"
                 "property float x\nproperty float y\nend_header\n0 invalid\n"));
}

static void test_3mf_reader_is_interrupted(void **) {
    assert_import_is_interrupted(write_3mf(
        "a.3mf", format_string("<model><texture2d id='1' path='/missing.png'/>%2000000s</invalid>", "")));
}

// Calls obj_read_geometry directly, because import_file returns before the parallel passes if the import is
// already cancelled.
static void test_obj_geometry_reader_is_interrupted(void **) {
    static const char text[SIMD_PADDING + 16] = "v invalid\n";
    is_cancelled = true;
    Import import = {.path = "a.obj",
                     .bytes = {(const uint8_t *)text, strlen(text)},
                     .options = &(ImportOptions){.cancellation_flag = &is_cancelled},
                     .error = &last_error};
    Polygons polygons = {};
    ObjChunk *chunks = nullptr;
    assert_false(obj_read_geometry(&import, &polygons, &chunks, &(size_t){}));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
    assert_int_equal(chunks[0].counts.position_count, 0);
    free(chunks);
}

static void test_mesh_assembly_is_interrupted(void **) {
    is_cancelled = false;
    options = (ImportOptions){.reporter = {.on_warning = cancel_import}, .cancellation_flag = &is_cancelled};
    assert_false(try_import(write_temporary_text("a.obj", "v 0 0 0 2 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
    assert_int_equal(scene->meshes.items[0]->index_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mtl_reader_is_interrupted),
        cmocka_unit_test(test_stl_reader_is_interrupted),
        cmocka_unit_test(test_ply_reader_is_interrupted),
        cmocka_unit_test(test_3mf_reader_is_interrupted),
        cmocka_unit_test(test_obj_geometry_reader_is_interrupted),
        cmocka_unit_test(test_mesh_assembly_is_interrupted),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
