// The OFF reader.
#include "unit/import/fixture.h"

#define TRIANGLE_VERTICES "0 0 0\n1 0 0\n0 1 0\n"

static void assert_first_color(const Mesh *mesh, double red, double green, double alpha) {
    assert_true(mesh->submeshes.items[0].has_colors);
    const float *color = mesh->colors + 4 * (size_t)mesh->indices[0];
    assert_near(color[0], convert_srgb_to_linear(red), 1e-6);
    assert_near(color[1], convert_srgb_to_linear(green), 1e-6);
    assert_near(color[3], alpha, 1e-6);
}

static void test_header_variants_yield_same_geometry(void **) {
    static const char *const variants[] = {
        "OFF3 1 0\n" TRIANGLE_VERTICES "3 0 1 2",
        "3 1 3\n" TRIANGLE_VERTICES "3 0 1 2\n",
        "# comment\r\nOFF # comment\r\n\r\n3 1\r\n" TRIANGLE_VERTICES "3\n0 1 2 # comment\n",
        "nOFF\n3\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 2\n",
        "4OFF\n3 1 0\n0 0 0 1\n2 0 0 2\n0 4 0 4\n3 0 1 2\n",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_same_geometry("a.off", "OFF\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 2\n", variants[i]);
}

static void test_uncolored_mesh_has_repaired_winding_and_default_material(void **) {
    const Mesh *mesh =
        load_text("a.off", "OFF\n4 4 0\n" TRIANGLE_VERTICES "0 0 1\n3 0 1 2\n3 0 1 3\n3 1 2 3\n3 0 3 2\n");
    assert_int_equal(mesh->index_count, 12);
    assert_null(mesh->submeshes.items[0].material);
    // The first face has reversed winding in the file.
    assert_near(mesh->normals[3 * mesh->indices[0] + 2], -1, 1e-6);
}

static void test_face_and_vertex_colors_are_srgb(void **) {
    assert_first_color(load_text("a.off", "OFF\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 2 204 51 0\n"), 0.8, 0.2,
                       1);
    assert_first_color(load_text("a.off", "OFF\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 2 0.8 0.2 0 0.5\n"), 0.8,
                       0.2, 0.5);
    assert_first_color(
        load_text("a.off", "COFF\n3 1 0\n0 0 0 204 51 0 255\n1 0 0 0 0 0 255\n0 1 0 0 0 0 255\n3 0 1 2\n"),
        0.8, 0.2, 1);
    const Mesh *mesh = load_text("a.off", "STCNOFF\n3 1 0\n0 0 0 0 0.6 0.8 0.8 0.2 0 1 0.5 0.25\n"
                                          "1 0 0 0 0 1 0 0 0 1 0 0\n0 1 0 0 0 1 0 0 0 1 0 0\n3 0 1 2\n");
    assert_first_color(mesh, 0.8, 0.2, 1);
    assert_near(mesh->normals[3 * mesh->indices[0] + 1], 0.6, 1e-6);
    assert_near(mesh->uvs[0][2 * mesh->indices[0] + 1], 0.75, 0);
    assert_only_warning(nullptr);
}

static void test_faces_with_one_or_two_vertices_are_points_or_lines(void **) {
    const Mesh *mesh = load_text("a.off", "OFF\n3 3 0\n" TRIANGLE_VERTICES "1 0\n2 0 1\n3 0 1 2\n");
    assert_int_equal(mesh->submeshes.count, 3);
    assert_int_equal(mesh->index_count, 6);
    assert_int_equal(load_text("a.off", "OFF\n3 0 0\n" TRIANGLE_VERTICES)->submeshes.items[0].primitive,
                     PRIMITIVE_POINTS);
}

static void test_ignored_data_warns(void **) {
    load_text("a.off", "OFF\n3 2 0\n" TRIANGLE_VERTICES "3 0 1 2 7\n3 0 1 2 8\n");
    assert_only_warning("color map indices");
    load_text("a.off", "OFF\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 2\n3 0 1 2\n");
    assert_only_warning("after the 1 declared faces");
}

static void test_invalid_file_reports_line_and_cause(void **) {
    static const char *const cases[][2] = {
        {"ply\n", "a.off:1: expected the keyword OFF"},
        {"OFF BINARY\n", "text encoding"},
        {"OFF\n200000000 200000000 0\n0 0 0\n", "a.off:2: the file declares 200000000 vertices"},
        {"OFF\n4 1 0\n" TRIANGLE_VERTICES, "truncated"},
        {"OFF\n3 2 0\n" TRIANGLE_VERTICES "3 0 1 2\n", "truncated"},
        {"OFF\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 3\n", "a.off:6: a vertex index is 3"},
        {"OFF\n3 1 0\n" TRIANGLE_VERTICES "3 0 1 2 0 0\n", "a.off:6: a face color has 2 numbers"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(get_import_error("a.off", cases[i][0]), cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_header_variants_yield_same_geometry),
        cmocka_unit_test(test_uncolored_mesh_has_repaired_winding_and_default_material),
        cmocka_unit_test(test_face_and_vertex_colors_are_srgb),
        cmocka_unit_test(test_faces_with_one_or_two_vertices_are_points_or_lines),
        cmocka_unit_test(test_ignored_data_warns),
        cmocka_unit_test(test_invalid_file_reports_line_and_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
