// The deviations from the STL specification that exporters write.
#include "unit/import/fixture.h"

#include <string.h>

#define STL_VERTICES "vertex 0 0 0\nvertex 1.5 0 0\nvertex 0 2 3\n"
#define STL_FACET(vertices) "facet normal 0 0 1\nouter loop\n" vertices "endloop\nendfacet\n"
#define STL_SOLID(facets) "solid\n" facets "endsolid\n"

typedef struct BinaryStlFields {
    const char *header;
    uint32_t declared_facet_count;
    uint16_t facet_attributes[2];
    Bytes trailer;
} BinaryStlFields;

// Writes and imports a binary STL file with two facets.
static bool import_binary_stl(BinaryStlFields fields) {
    uint8_t stl_bytes[1024] = {};
    stpcpy((char *)stl_bytes, fields.header ? fields.header : "solid");
    memcpy(stl_bytes + 80, &fields.declared_facet_count, 4);
    for (size_t i = 0; i < 2; i++) {
        memcpy(stl_bytes + 84 + 50 * i + 12, (float[]){0, 0, 2 * (float)i, 10, 0, 0, 0, 10, 0},
               sizeof(float[9]));
        memcpy(stl_bytes + 84 + 50 * i + 48, &fields.facet_attributes[i], 2);
    }
    if (fields.trailer.data)
        memcpy(stl_bytes + 184, fields.trailer.data, fields.trailer.size);
    return try_import(write_temporary_file("a.stl", stl_bytes, 184 + fields.trailer.size));
}

static void assert_two_facets(BinaryStlFields fields, const char *expected_warning) {
    assert_ok(import_binary_stl(fields), last_error);
    assert_only_warning(expected_warning);
    assert_int_equal(scene->meshes.items[0]->index_count, 6);
}

static void test_binary_trailer_is_ignored(void **) {
    uint8_t trailer[151] = "written by an exporter\r\n";
    assert_two_facets((BinaryStlFields){.declared_facet_count = 2, .trailer = {trailer, 100}}, nullptr);
    memset(trailer, ' ', sizeof trailer);
    assert_two_facets((BinaryStlFields){.declared_facet_count = 2, .trailer = {trailer, 150}}, nullptr);
    for (size_t i = 0; i < sizeof trailer; i++)
        trailer[i] = (uint8_t)(37 * i);
    assert_two_facets((BinaryStlFields){.declared_facet_count = 2, .trailer = {trailer, 151}},
                      "151 bytes after the last triangle are ignored");
}

static void test_placeholder_count_is_derived_from_size(void **) {
    assert_two_facets((BinaryStlFields){.declared_facet_count = 0},
                      "count (0) is ignored; the file contains 2");
    for (uint32_t declared_facet_count = 0; declared_facet_count < 2; declared_facet_count++) {
        assert_false(import_binary_stl((BinaryStlFields){.declared_facet_count = declared_facet_count,
                                                         .trailer = {(const uint8_t *)"\n", 1}}));
        assert_contains(last_error.message, "the file is inconsistent");
    }
}

static void test_color_conventions_are_detected(void **) {
    const BinaryStlFields red_and_blue_files[] = {{"", 2, {0xfc00, 0x801f}, {}},
                                                  {"COLOR=\x7f\x7f\x7f", 2, {0x801f, 0xfc00}, {}},
                                                  {"COLOR=\x7f\x7f\x7f", 2, {0x001f, 0x7c00}, {}},
                                                  {"COLOR=\xff", 2, {0x8000, 0x7c00}, {}}};
    for (size_t i = 0; i < COUNT_OF(red_and_blue_files); i++) {
        assert_two_facets(red_and_blue_files[i], nullptr);
        const Mesh *mesh = scene->meshes.items[0];
        assert_memory_equal(mesh->colors + 4 * mesh->indices[0], ((float[]){1, 0, 0, 1}), sizeof(float[4]));
        assert_memory_equal(mesh->colors + 4 * mesh->indices[3], ((float[]){0, 0, 1, 1}), sizeof(float[4]));
    }
    assert_two_facets((BinaryStlFields){"COLOR=\xff\x80", 2, {0xffff, 0xffff}, {}}, nullptr);
    assert_near(scene->meshes.items[0]->submeshes.items[0].material->color[1],
                convert_srgb_to_linear(128 / 255.0), 1e-9);
}

static void test_ascii_variants_yield_same_geometry(void **) {
    const char *const variants[] = {
        "solid\nfacet normal 0 0 1\nouter loop\n" STL_VERTICES "end loop\nend facet\nend solid\n",
        "solidpart\nfacet normal 0 0 1\nouterloop\n" STL_VERTICES "endloop\nendfacet\nendsolidpart",
        STL_SOLID("facet normal 0 0 1\n" STL_VERTICES "endfacet\n"),
        STL_SOLID(STL_FACET("vertex 0,0 +0,0 ,0\nvertex 1,500000e+00 0 0\nvertex 0 2,0 30,0E-1\n")),
        STL_SOLID(STL_FACET("vertex 0,0,0\nvertex 1.5,0,0\nvertex 0, 2, 3\n")),
        STL_SOLID(STL_FACET(STL_VERTICES)) "written by an exporter\n\x1a",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_same_geometry("a.stl", STL_SOLID(STL_FACET(STL_VERTICES)), variants[i]);
    constexpr char padded_text[] = "solid a\0\0\0\n" STL_FACET(STL_VERTICES) "endsolid a\0\0\0\0";
    assert_int_equal(load_file(write_temporary_file("a.stl", padded_text, sizeof padded_text))->index_count,
                     3);
    assert_contains(get_import_error("a.stl", STL_SOLID(STL_FACET(STL_VERTICES)) STL_FACET(STL_VERTICES)),
                    "a.stl:10: expected 'solid'");
}

static void test_ascii_facet_may_have_any_vertex_count(void **) {
    const Mesh *mesh = load_text("a.stl", STL_SOLID(STL_FACET("vertex 0 0 0\nvertex 9 9 9\n") STL_FACET(
                                              "vertex 0 0 0\nvertex 2 1 0\nvertex 4 0 0\nvertex 2 3 0\n")));
    assert_only_warning("a.stl:2: faces with fewer than three vertices");
    double signed_area = 0;
    double absolute_area = 0;
    compute_projected_areas(mesh, &signed_area, &absolute_area);
    assert_near(absolute_area, 4, 1e-6);
    const char *vertices = "";
    for (int i = 0; i < 22; i++)
        vertices = format_string("%s" STL_VERTICES, vertices);
    assert_contains(get_import_error("a.stl", format_string(STL_SOLID(STL_FACET("%s")), vertices)),
                    "a facet has 66 vertices; the limit is 64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_binary_trailer_is_ignored),
        cmocka_unit_test(test_placeholder_count_is_derived_from_size),
        cmocka_unit_test(test_color_conventions_are_detected),
        cmocka_unit_test(test_ascii_variants_yield_same_geometry),
        cmocka_unit_test(test_ascii_facet_may_have_any_vertex_count),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
