// Color encodings, Gaussian splats and exporters' conventions in PLY.
#include "unit/import/fixture.h"

#include <string.h>

#define POSITION_PROPERTIES "property float x\nproperty float y\nproperty float z\n"
#define RGB_PROPERTIES(type) "property " type " red\nproperty " type " green\nproperty " type " blue\n"
#define FACE_ELEMENT "element face 1\nproperty list uchar int64 vertex_indices\n"
#define TRIANGLE_DATA "end_header\n0 0 0\n1 0 0\n0 2 3\n3 0 1 2\n"

static const Mesh *load_ascii_ply(const char *text) {
    return load_text("a.ply", format_string("ply\nformat ascii 1.0\n%s", text));
}

static void assert_color_matches_srgb(const float *color, double red, double green, double blue,
                                      double alpha) {
    assert_near(color[0], convert_srgb_to_linear(red), 1e-5);
    assert_near(color[1], convert_srgb_to_linear(green), 1e-5);
    assert_near(color[2], convert_srgb_to_linear(blue), 1e-5);
    assert_near(color[3], alpha, 1e-6);
}

static void test_each_channel_has_range_of_its_type(void **) {
    const struct {
        const char *properties, *values;
        double expected_alpha;
    } cases[] = {
        {RGB_PROPERTIES("uchar") "property float alpha\n", "204 51 0 0.5", 0.5},
        {RGB_PROPERTIES("uchar") "property uchar alpha\n", "204 51 0 1", 1},
        {RGB_PROPERTIES("float") "property uchar alpha\n", "0.8 0.2 0 51", 0.2},
        {RGB_PROPERTIES("ushort") "property ushort alpha\n", "204 51 0 65535", 1},
        {RGB_PROPERTIES("ushort") "property uchar alpha\n", "52428 13107 0 255", 1},
        {RGB_PROPERTIES("int"), "52428 13107 0", 1},
        {RGB_PROPERTIES("char"), "-52 51 0", 1},
        {"property uchar red\nproperty float green\nproperty ushort blue\n", "204 0.2 0", 1},
        {"property uint rgba\n", "869020416", 0.2},
        {"property float rgb\n", "1.87527366e-38", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Mesh *mesh =
            load_ascii_ply(format_string("element vertex 1\n" POSITION_PROPERTIES "%send_header\n0 0 0 %s\n",
                                         cases[i].properties, cases[i].values));
        assert_only_warning(nullptr);
        assert_color_matches_srgb(mesh->colors, 0.8, 0.2, 0, cases[i].expected_alpha);
    }
}

static void test_face_colors_ignore_range_of_uniform_vertex_colors(void **) {
    const Mesh *mesh = load_ascii_ply(
        "element vertex 3\n" POSITION_PROPERTIES RGB_PROPERTIES("uchar") FACE_ELEMENT RGB_PROPERTIES(
            "float") "end_header\n0 0 0 99 99 99\n1 0 0 99 99 99\n0 1 0 99 99 99\n3 0 1 2 0.8 0.2 0\n");
    assert_color_matches_srgb(mesh->colors, 0.8, 0.2, 0, 1);
}

static void test_binary_packed_color_preserves_nan_bits(void **) {
    constexpr char file_content[] = "ply\nformat binary_big_endian 1.0\nelement vertex 1\nproperty uchar x\n"
                                    "property int64 y\nproperty float rgb\nend_header\n"
                                    "\1\xff\xff\xff\xff\xff\xff\xff\xfe\xff\x99\x33";
    const Mesh *mesh = load_file(write_temporary_file("a.ply", file_content, sizeof file_content));
    assert_color_matches_srgb(mesh->colors, 0.6, 0.2, 0, 1);
    assert_near(mesh->origin.y + mesh->positions[1], -2, 0);
}

static void test_splats_are_opaque_points_of_base_color(void **) {
    const char *ply_format_string =
        "element vertex 2\n" POSITION_PROPERTIES "property float f_dc_0\nproperty float f_dc_1\n"
        "property float f_dc_2\nproperty float opacity\nend_header\n"
        "0 0 0 1.0634723 9 -9 %d\n1 0 0 0 0 0 -4\n";
    const Mesh *mesh = load_ascii_ply(format_string(ply_format_string, 0));
    assert_only_warning("Gaussian splats");
    assert_int_equal(mesh->index_count, 1);
    assert_color_matches_srgb(mesh->colors, 0.8, 1, 0, 1);
    assert_int_equal(load_ascii_ply(format_string(ply_format_string, -4))->index_count, 2);
}

static void test_compressed_splats_are_dequantized(void **) {
    const Mesh *mesh = load_file(SAMPLE_DIRECTORY "ply/splats.ply");
    assert_int_equal(mesh->index_count, 2);
    assert_memory_equal(mesh->positions, ((float[]){1, -2, -3, -1, 2, 3}), sizeof(float[6]));
    assert_color_matches_srgb(mesh->colors, 0.5, 0, 0, 1);
    assert_color_matches_srgb(mesh->colors + 4, 0, 0, 1, 1);
    assert_contains(
        get_import_error("a.ply", "ply\nformat ascii 1.0\nelement vertex 1\nproperty uint packed_position\n"
                                  "property uint packed_color\nend_header\n0 0\n"),
        "a.ply:7: the file is inconsistent: splat 1 has no chunk");
}

static void test_loose_edges_from_blender_are_drawn(void **) {
    const Mesh *mesh = load_ascii_ply(
        "comment Created in Blender version 4.3.2\nelement vertex 3\n" POSITION_PROPERTIES FACE_ELEMENT
        "element edge 1\nproperty list uchar int vertex_indices\n" TRIANGLE_DATA "3 0 1 2\n");
    assert_only_warning(nullptr);
    assert_int_equal(mesh->submeshes.items[1].primitive, PRIMITIVE_LINES);
    assert_int_equal(mesh->submeshes.items[1].index_count, 4);
}

static void test_file_from_blender_is_z_up(void **) {
    const char *const comments[] = {"Created in Blender version 4.3.2", "Created by Blender 2.79 (sub 0)",
                                    "Created by a scanner for Blender"};
    for (size_t i = 0; i < COUNT_OF(comments); i++) {
        load_ascii_ply(format_string(
            "comment %s\nelement vertex 3\n" POSITION_PROPERTIES FACE_ELEMENT TRIANGLE_DATA, comments[i]));
        assert_near(compute_world_bounds().max.y, i < 2 ? 3 : 2, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_channel_has_range_of_its_type),
        cmocka_unit_test(test_face_colors_ignore_range_of_uniform_vertex_colors),
        cmocka_unit_test(test_binary_packed_color_preserves_nan_bits),
        cmocka_unit_test(test_splats_are_opaque_points_of_base_color),
        cmocka_unit_test(test_compressed_splats_are_dequantized),
        cmocka_unit_test(test_loose_edges_from_blender_are_drawn),
        cmocka_unit_test(test_file_from_blender_is_z_up),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
