// Point clouds, exporters' extensions and texture options in OBJ and MTL.
#include "unit/import/fixture.h"

#include <string.h>

#define OBJ_VERTICES "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
#define TRIANGLE_OBJ OBJ_VERTICES "f -3 -2 -1\n"

// Writes the TGA image `name`, with `width` RGBA `pixels` in one row.
static void write_single_row_image(const char *name, uint8_t width, const uint8_t (*pixels)[4]) {
    uint8_t tga_bytes[18 + 4 * 8] = {[2] = 2, [12] = width, [14] = 1, [16] = 32, 8};
    for (size_t x = 0; x < width; x++)
        memcpy(tga_bytes + 18 + 4 * x, (uint8_t[]){pixels[x][2], pixels[x][1], pixels[x][0], pixels[x][3]},
               4);
    write_temporary_file(name, tga_bytes, 18 + 4 * (size_t)width);
}

static int create_images(void **) {
    write_single_row_image("orange.tga", 1, (const uint8_t[][4]){{200, 100, 50, 255}});
    write_single_row_image("gray.tga", 1, (const uint8_t[][4]){{90, 90, 90, 255}});
    write_single_row_image("translucent.tga", 1, (const uint8_t[][4]){{10, 20, 30, 40}});
    write_single_row_image("mask.tga", 2, (const uint8_t[][4]){{0, 0, 0, 255}, {255, 255, 255, 255}});
    return 0;
}

static const Material *load_material(const char *statements) {
    write_temporary_text("a.mtl", format_string("newmtl a\n%s\n", statements));
    return load_text("a.obj", "mtllib a.mtl\n" TRIANGLE_OBJ)->submeshes.items[0].material;
}

static const uint8_t *get_texel(const ImageMap *map, double u) {
    const double coordinate = map->transform[0][0] * u + map->transform[0][2];
    return (const uint8_t *)map->image->pixels +
           4 * (size_t)((coordinate - floor(coordinate)) * map->image->width);
}

static void test_incomplete_face_is_skipped(void **) {
    const Mesh *mesh = load_text("a.obj", OBJ_VERTICES "f 1 2\nf\nl 1\nf 1 2 3\nf 3/1/1\n");
    assert_only_warning("a.obj:4: faces with fewer than three vertices");
    assert_int_equal(mesh->index_count, 3);
    assert_int_equal(mesh->submeshes.count, 1);
}

static void test_vertices_without_faces_are_points(void **) {
    const Mesh *mesh = load_text(
        "a.obj", "# Faces: 0\nvn 1 0 0\nv 0 0 0 1 0 0\nvn 0 1 0\nv nan 0 0 0 0 0\nvn 0 1 0\nv 0 1 0 0 0 1");
    assert_only_warning(nullptr);
    assert_int_equal(mesh->submeshes.items[0].primitive, PRIMITIVE_POINTS);
    assert_int_equal(mesh->index_count, 2);
    assert_memory_equal(mesh->colors + 4, ((float[]){0, 0, 1, 1}), sizeof(float[4]));
    assert_memory_equal(mesh->normals, ((float[]){1, 0, 0, 0, 1, 0}), sizeof(float[6]));
}

static void test_truncated_mesh_is_not_a_point_cloud(void **) {
    const char *const cases[][2] = {{"# face count = 7\n" OBJ_VERTICES, "declares faces"},
                                    {OBJ_VERTICES "vt 0 0\n", "texture coordinates differs"},
                                    {"v 0.25 0.25 0.25\nv 0.75 0.75 0.7", "ends within a line"},
                                    {"v 0 0 0 1 1 1\nv 1 1 1 1", "ends within a line"},
                                    {OBJ_VERTICES "cstype bezier\n", "the model is empty"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(get_import_error("a.obj", cases[i][0]), cases[i][1]);
}

static void test_zbrush_block_colors_preceding_vertices(void **) {
    const Mesh *mesh =
        load_text("a.obj", TRIANGLE_OBJ OBJ_VERTICES "#MRGB 00ff0000ff00FF00\r\n#MRGB ff000080\nf 4 5 6\n");
    assert_only_warning(nullptr);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const double expected_colors[6][3] = {{1, 1, 1}, {1, 1, 1},
                                              {1, 1, 1}, {1, 0, 0},
                                              {0, 1, 0}, {0, 0, convert_srgb_to_linear(128 / 255.0)}};
        for (size_t channel = 0; channel < 3; channel++)
            assert_near(mesh->colors[4 * i + channel], expected_colors[mesh->file_indices[i]][channel], 1e-6);
        assert_near(mesh->colors[4 * i + 3], 1, 0);
    }
    assert_null(load_text("a.obj", TRIANGLE_OBJ "#MRGB ffffffffffffffffffffffff\n")->colors);
    assert_null(load_text("a.obj", TRIANGLE_OBJ "#MRGB ff000000ff000000ff000000ff000000\n")->colors);
    assert_only_warning("ZBrush vertex colors");
}

static void test_zero_opacity_applies_only_if_another_material_is_visible(void **) {
    assert_near(load_material("d 0\nnewmtl unused\nd 1")->opacity, 1, 0);
    assert_only_warning("every material has 'd 0'");
    const Mesh *mesh =
        load_text("a.obj", "mtllib a.mtl\nusemtl a\n" TRIANGLE_OBJ "usemtl unused\n" TRIANGLE_OBJ);
    assert_near(mesh->submeshes.items[0].material->opacity, 0, 0);
    assert_near(load_material("d 0\nmap_d mask.tga")->opacity, 1, 0);
    assert_only_warning(nullptr);
}

static void test_scalar_map_uses_selected_channel_and_range(void **) {
    const struct {
        const char *map_arguments;
        int expected_alpha;
    } cases[] = {{"-imfchan r orange.tga", 200},     {"-imfchan g orange.tga", 100},
                 {"-imfchan b orange.tga", 50},      {"-imfchan l orange.tga", 117},
                 {"-imfchan l gray.tga", 90},        {"-imfchan m translucent.tga", 40},
                 {"-imfchan r translucent.tga", 10}, {"translucent.tga", 40},
                 {"-mm 1 -1 gray.tga", 165},         {"orange.tga", 255}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Material *material =
            load_material(format_string("map_Kd orange.tga\nmap_d %s", cases[i].map_arguments));
        assert_only_warning(nullptr);
        assert_memory_equal(get_texel(&material->texture, 0),
                            ((uint8_t[]){200, 100, 50, (uint8_t)cases[i].expected_alpha}), 4);
    }
    const Material *material = load_material("map_Pr -imfchan r orange.tga\nmap_Pm -imfchan b orange.tga");
    assert_memory_equal(get_texel(&find_parameter(material, "metallic_roughness_map")->map, 0) + 1,
                        ((uint8_t[]){200, 50}), 2);
    assert_memory_equal(get_texel(&load_material("map_Kd -mm 0.2 0.5 translucent.tga")->texture, 0),
                        ((uint8_t[]){56, 61, 66, 40}), 4);
}

// Samples the centers of the mask's texels, also outside the first period.
static void test_mask_resolution_and_transform_are_preserved(void **) {
    const double cases[][3] = {{1, 1, 0}, {1, 4, 0}, {2, 3, 0}, {4, 1, 0}, {1, -2, 0}, {1, 1, 0.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double scale = cases[i][1];
        const double offset = cases[i][2];
        const Material *material = load_material(
            format_string("map_Kd -s %g orange.tga\nmap_d -s %g -o %g mask.tga", cases[i][0], scale, offset));
        assert_only_warning(nullptr);
        for (int texel_index = 0; texel_index < 20; texel_index++) {
            const uint8_t *pixel = get_texel(&material->texture, ((texel_index + 0.5) / 2 - offset) / scale);
            assert_memory_equal(pixel, ((uint8_t[]){200, 100, 50}), 3);
            assert_near(pixel[3], texel_index % 2 * 255, scale < cases[i][0] ? 64 : 0);
        }
    }
    assert_int_equal(load_material("map_Kd orange.tga\nmap_d -s 1e9 mask.tga")->texture.image->width, 32);
    assert_only_warning("limited resolution");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_incomplete_face_is_skipped),
        cmocka_unit_test(test_vertices_without_faces_are_points),
        cmocka_unit_test(test_truncated_mesh_is_not_a_point_cloud),
        cmocka_unit_test(test_zbrush_block_colors_preceding_vertices),
        cmocka_unit_test(test_zero_opacity_applies_only_if_another_material_is_visible),
        cmocka_unit_test(test_scalar_map_uses_selected_channel_and_range),
        cmocka_unit_test(test_mask_resolution_and_transform_are_preserved),
    };
    return cmocka_run_group_tests(tests, create_images, release_scene);
}
