// The OBJ and MTL readers: syntax, errors, triangulation, colors and materials.
#include "unit/import/fixture.h"

#include <stdio.h>
#include <string.h>

#define OBJ_VERTICES "v 0 0 0\nv 1.5 0 0\nv 0 1 0\n"
#define TRIANGLE_OBJ OBJ_VERTICES "f 1 2 3\n"

static const Material *load_material(const char *mtl_text) {
    write_sample_image("checker.png");
    write_temporary_text("a.mtl", mtl_text);
    return load_text("a.obj", "mtllib a.mtl\n" TRIANGLE_OBJ)->submeshes.items[0].material;
}

static void test_sample_has_expected_submeshes_and_materials(void **) {
    const Mesh *mesh = load_file(SAMPLE_DIRECTORY "obj/house.obj");
    const Submesh *submeshes = mesh->submeshes.items;
    const uint32_t expected_index_counts[] = {9, 6, 4, 1};
    assert_int_equal(mesh->submeshes.count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(submeshes[i].index_count, expected_index_counts[i]);
    assert_int_equal(submeshes[2].primitive, PRIMITIVE_LINES);
    assert_int_equal(submeshes[0].material->texture.image->width, 2);
    assert_near(submeshes[1].material->opacity, 0.5, 0);
    assert_near(submeshes[1].material->color[1], 0.214, 1e-3);
    assert_int_equal(submeshes[1].material->cull, TINCT_CULL_NONE);
    const size_t vertex_index = find_vertex(mesh, &submeshes[0], (Vector){2, 0, 0});
    assert_memory_equal(mesh->uvs[0] + 2 * vertex_index, ((float[]){1, 1}), sizeof(float[2]));
    assert_int_equal(mesh->file_indices[vertex_index], 1);
    assert_int_equal(scene->files.count, 3);
}

static void test_syntax_variants_yield_same_geometry(void **) {
    const char *const variants[] = {
        "\xef\xbb\xbfv 0 0 0\r\nv 1.5 0 0\r\nv 0 1 0\r\nf 1 2 3\r\n",
        "v 0 0 0\rv 1.5 0 0\rv 0 1 0\rf 1 2 3",
        "\n\n  V\t0 0 0  \n\tv +15e-1 .0 0. 1\n\nv 0 1 0 # top\nF 1 2 3# done\n",
        "v 0, 0, 0\nv 1.5,0,0\nv 0 , 1 , 0\nf 1, 2, 3\n",
        "v 0 0 \\\n0\nv 1.5 0 0\nv 0 1 0\nf 1 \\ \r\n 2\\\n 3\n",
        "# C:\\models\\\n" OBJ_VERTICES "g \xc3\xa9t\xc3\xa9\nf -3 -2 -1\n",
        "f 1// 2// 3//\n" OBJ_VERTICES,
        OBJ_VERTICES "f 1/1/1 2/2/2 3/3/3\n",
        format_string("#%9000s\n%s", "long", TRIANGLE_OBJ),
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_same_geometry("a.obj", TRIANGLE_OBJ, variants[i]);
}

static void test_errors_name_line_and_cause(void **) {
    const char *const cases[][2] = {
        {"", "a.obj: the file is empty"},
        {"# nothing\n", "a.obj: the model is empty"},
        {"# Faces: 1\n" OBJ_VERTICES, "vertices but no faces"},
        {OBJ_VERTICES "v 0,5 1,5 2,5\n", "a.obj:4: a comma here could be a decimal comma"},
        {OBJ_VERTICES "v 1 2", "a.obj:4: the file is truncated"},
        {OBJ_VERTICES "f 1 2", "a.obj:4: the file is truncated"},
        {OBJ_VERTICES "v 1 2 x\nf 1 2 3\n", "a.obj:4: expected a number, but found 'x'"},
        {OBJ_VERTICES "v 1 nan 2\nf 1 2 4\n",
         "a.obj: 1 of 1 triangles, lines and points have a coordinate that is not a finite"},
        {OBJ_VERTICES "v 1 1e999 2\nf 1 2 4\n", "a coordinate that is not a finite number"},
        {OBJ_VERTICES "vt nan\\\nv 1 1 1\n", "a.obj:5: expected a number"},
        {OBJ_VERTICES "f 1 2 4\n", "a.obj:4: there is no vertex 4: the file has 3"},
        {OBJ_VERTICES "f 0 1 2\n", "a.obj:4: there is no vertex 0"},
        {OBJ_VERTICES "f -4 1 2\n", "a.obj:4: there is no vertex -4"},
        {OBJ_VERTICES "vt 0 0\nf 1/1 2/1 3/2\n", "a.obj:5: there is no texture coordinate 2"},
        {OBJ_VERTICES "f 1 2 3.5\n", "a.obj:4: expected a corner"},
        {"\xff\xfev", "UTF-16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(get_import_error("a.obj", cases[i][0]), cases[i][1]);
    load_text("a.obj", TRIANGLE_OBJ "curv 0 1 1 2\n");
    assert_contains(warnings, "a.obj:5: 'curv' is ignored");
}

// Writes a polygon with `corner_count` corners, and stores its area in `*area`. Corners with an odd index
// have a smaller, pseudorandom radius.
static const char *write_star_polygon(int corner_count, double *area) {
    char *text = nullptr;
    size_t text_size = 0;
    FILE *stream = open_memstream(&text, &text_size);
    uint64_t random_state = (uint64_t)corner_count;
    *area = 0;
    for (int i = 0; i < corner_count; i++) {
        const double radius = i % 2 ? 0.2 + 0.7 * generate_unit_random(&random_state) : 1;
        fprintf(stream, "v %.9f %.9f 0\n", radius * cos(2 * M_PI * i / corner_count),
                radius * sin(2 * M_PI * i / corner_count));
        *area += i % 2 ? radius * sin(2 * M_PI / corner_count) : 0;
    }
    fputs("f", stream);
    for (int i = 1; i <= corner_count; i++)
        fprintf(stream, " %d", i);
    fputs("\n", stream);
    fclose(stream);
    const char *path = write_temporary_text("star.obj", text);
    free(text);
    return path;
}

static void assert_polygon_triangulation(const Mesh *mesh, uint32_t corner_count, double expected_area) {
    double signed_area = 0;
    double absolute_area = 0;
    compute_projected_areas(mesh, &signed_area, &absolute_area);
    assert_near(signed_area, expected_area, 1e-4);
    assert_near(absolute_area, expected_area, 1e-4);
    uint32_t diagonal_count = 0;
    for (uint32_t i = 0; i < mesh->index_count / 3; i++)
        diagonal_count += (uint32_t)__builtin_popcount(mesh->diagonals[i]);
    assert_int_equal(diagonal_count, 2 * (corner_count - 3));
}

static void test_triangulation_preserves_area_and_outline(void **) {
    for (int corner_count = 4; corner_count < 3000; corner_count = corner_count * 2 + 2) {
        double area = 0;
        const Mesh *mesh = load_file(write_star_polygon(corner_count, &area));
        assert_polygon_triangulation(mesh, (uint32_t)corner_count, area);
    }
    assert_polygon_triangulation(load_text("concave.obj", "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4\n"),
                                 4, 4);
    assert_polygon_triangulation(
        load_text("with_hole.obj", "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nv 1 1 0\nv 1 2 0\nv 2 2 0\nv 2 1 0\n"
                                   "f 1 2 3 4 1 5 6 7 8 5\n"),
        10, 8);
    assert_int_equal(load_text("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nv 3 0 0\nf 1 3 2 4 1\n")->index_count,
                     9);
}

static void test_vertex_color_range_is_detected(void **) {
    assert_null(load_text("a.obj", TRIANGLE_OBJ)->submeshes.items[0].material);
    for (int max_value = 1; max_value <= 255; max_value += 254) {
        const Mesh *mesh = load_text("a.obj", format_string("v 0 0 0 %d %g 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
                                                            max_value, max_value / 2.0));
        const float expected_colors[8] = {1, 0.214F, 0, 1, 1, 1, 1, 1};
        for (size_t i = 0; i < 8; i++)
            assert_near(mesh->colors[i], expected_colors[i], 1e-3);
        assert_true(mesh->submeshes.items[0].has_colors);
        assert_near(mesh->submeshes.items[0].material->color[2], 1, 0);
    }
}

static void test_vertex_color_above_one_does_not_select_byte_range(void **) {
    const Mesh *mesh = load_text("a.obj", "v 0 0 0 2.1 1 0\nv 1 0 0 0.5 0.5 40\nv 0 1 0 1 1 1\nf 1 2 3\n");
    assert_only_warning("vertex color components of up to 40 are clamped to 1");
    assert_memory_equal(mesh->colors, ((float[]){1, 1, 0, 1}), sizeof(float[4]));
    assert_near(mesh->colors[4], convert_srgb_to_linear(0.5), 1e-6);
}

static void test_diffuse_color_is_monotonic_above_one(void **) {
    const char *const red_values[] = {"1.5", "2", "2.1", "3", "20"};
    for (size_t i = 0; i < COUNT_OF(red_values); i++) {
        const double *color = load_material(format_string("newmtl a\nKd %s 1 0.2\n", red_values[i]))->color;
        assert_only_warning("a.mtl:2: material 'a': Kd components above 1 are clamped");
        assert_near(color[0], 1, 1e-9);
        assert_near(color[1], 1, 1e-9);
        assert_near(color[2], convert_srgb_to_linear(0.2), 1e-9);
    }
    assert_near(load_material("newmtl a\nKd 200 100 0\n")->color[1], convert_srgb_to_linear(100 / 255.0),
                1e-9);
    assert_near(load_material("newmtl a\nKd 2 2 2\nnewmtl b\nKd 255 0 0\n")->color[1],
                convert_srgb_to_linear(2 / 255.0), 1e-9);
    assert_only_warning(nullptr);
}

static void test_models_share_decoded_and_merged_images(void **) {
    write_sample_image("copy.png");
    const Material *first_material =
        load_material("newmtl a\nmap_Kd checker.png\nmap_d -imfchan g checker.png\nmap_Ke checker.png\n");
    write_temporary_text("a.mtl", "newmtl a\nmap_Kd copy.png\nmap_d -imfchan g copy.png\nmap_Ke copy.png\n");
    assert_ok(import_file(scene, nullptr, get_temporary_path("a.obj"), &options, &last_error), last_error);
    const Material *second_material = scene->meshes.items[1]->submeshes.items[0].material;
    assert_ptr_not_equal(first_material, second_material);
    assert_ptr_equal(first_material->texture.image, second_material->texture.image);
    assert_ptr_equal(find_parameter(first_material, "emissive_map")->map.image,
                     find_parameter(second_material, "emissive_map")->map.image);
    assert_int_equal(scene->images.count, 2);
}

static void test_smoothing_groups_split_normals(void **) {
    const char *two_face_format = "v 0 0 0\nv 0 1 0\nv -1 0 -0.1\nv 1 0 -0.1\ns %s\nf 1 2 3\ns %s\nf 2 1 4\n";
    assert_int_equal(load_text("a.obj", format_string(two_face_format, "1", "1"))->vertex_count, 4);
    assert_int_equal(load_text("a.obj", format_string(two_face_format, "1", "2"))->vertex_count, 6);
    assert_int_equal(load_text("a.obj", format_string(two_face_format, "off", "off"))->vertex_count, 4);
}

static void test_scale_and_offset_preserve_precision(void **) {
    for (int exponent = -6; exponent <= 9; exponent += 3) {
        const Mesh *mesh = load_text(
            "a.obj", format_string("v 0 0 0\nv 1e%d 0 0\nv 0 0 -1e%d\nf 1 2 3\n", exponent, exponent));
        assert_near(mesh->normals[1], 1, 1e-6);
        assert_near(mesh->radius / pow(10, exponent), sqrt(0.5), 1e-6);
    }
    const Mesh *distant_mesh = load_text(
        "a.obj", "v 5000000.001 7e6 0\nv 5000000.002 7e6 0\nv 5000000.001 7000000.001 0\nf 1 2 3\n");
    assert_near(distant_mesh->positions[3] - distant_mesh->positions[0], 0.001, 1e-8);
    assert_near(compute_world_bounds().max.x, 5000000.002, 1e-8);
}

static void test_parallel_chunks_preserve_face_order(void **) {
    constexpr int TRIANGLE_COUNT = 20000;
    char *text = nullptr;
    size_t text_size = 0;
    FILE *stream = open_memstream(&text, &text_size);
    for (int i = 0; i < TRIANGLE_COUNT; i++)
        fprintf(stream, "v %d 0 0\nv %d 1 0\nv %d 0 1\nf -3 \\\n-2 \\\n-1\n", i, i, i);
    fclose(stream);
    options.pool = thread_pool_create(3, &last_error);
    const Mesh *mesh = load_text("long.obj", text);
    assert_int_equal(mesh->index_count, 3 * TRIANGLE_COUNT);
    for (uint32_t i = 0; i < mesh->index_count; i++)
        assert_int_equal(mesh->positions[3 * mesh->indices[i]], i / 3);
    assert_contains(get_import_error("long.obj", format_string("%sv x\n", text)), "long.obj:120001:");
    free(text);
    thread_pool_destroy(options.pool);
    options.pool = nullptr;
}

static void test_truncation_in_face_list_is_detected(void **) {
    const char *text = "";
    for (int i = 0; i < 40; i++)
        text = format_string("%s" OBJ_VERTICES, text);
    assert_contains(get_import_error("a.obj", format_string("%sf 1 2 3", text)), "seems truncated");
    load_text("a.obj", format_string("%sf 1 2 3\n", text));
}

static void test_libraries_are_matched_to_faces(void **) {
    write_temporary_text("my lib.mtl", "newmtl Material #25\nKd 1 0 0\n");
    write_temporary_text("b.mtl", "\xef\xbb\xbf  NEWMTL \"gr\xc3\xbcn\" # leaf\r\n\tKD 0, 1, 0 # pure\r\n");
    write_temporary_text("c.mtl", "newmtl blue\nKd 0 0 255\n");
    const char *const preambles[] = {"mtllib my lib.mtl\nusemtl material #25",
                                     "usemtl gr\xc3\xbcn\nmtllib c.mtl B.MTL", "mtllib \"c.mtl\""};
    for (int i = 0; i < 3; i++) {
        const Material *material =
            load_text("a.obj", format_string("%s\n" TRIANGLE_OBJ, preambles[i]))->submeshes.items[0].material;
        assert_string_equal(warnings, "");
        for (int k = 0; k < 3; k++)
            assert_near(material->color[k], k == i, 1e-9);
    }
    assert_string_equal(
        load_text("a.obj", "mtllib c.mtl\nusemtl teal\n" TRIANGLE_OBJ)->submeshes.items[0].material->name,
        "teal");
    assert_contains(warnings, "a.obj:2: no material library defines 'teal'");
    load_text("a.obj", "mtllib missing.mtl\nusemtl teal\n" TRIANGLE_OBJ);
    assert_contains(warnings, "a.obj:1: the material library 'missing.mtl' is missing");
    write_temporary_text("c.mtl", "newmtl blue\nd 0,5\n");
    assert_contains(get_import_error("a.obj", "mtllib c.mtl\n" TRIANGLE_OBJ),
                    "c.mtl:2: expected one number but found two");
}

static void test_material_properties_are_converted(void **) {
    assert_near(load_material("newmtl a\nTr 0.25\n")->opacity, 0.75, 0);
    assert_near(load_material("newmtl a\nTr 1\n")->opacity, 1, 0);
    assert_near(load_material("# Blender\nnewmtl a\nKd 0.5 0.5 0.5\n")->color[0], 0.5, 0);
    assert_near(load_material("newmtl a\nKd 0 0 0\nmap_Kd checker.png\n")->color[0], 1, 0);
    assert_near(find_parameter(load_material("newmtl a\nKs 1\nNs 30\n"), "roughness")->numbers[0], 0.5, 1e-9);
    assert_null(find_parameter(load_material("newmtl a\nKs 1\nNs 30\n"), "specular"));
    assert_null(find_parameter(load_material("newmtl a\nbump checker.png\n"), "normal_map"));

    const Material *material = load_material(read_text_file(SAMPLE_DIRECTORY "mtl/maps.mtl"));
    assert_only_warning(nullptr);
    assert_memory_equal(material->texture.transform, ((float[]){2, 0, 0.5F, 0, 2, -1.5F}), sizeof(float[6]));
    assert_int_equal(material->texture.sampler.wrap[1], TINCT_WRAP_CLAMP);
    // The sample's first two pixels are red and green, and the mask is read from the green channel.
    assert_memory_equal(material->texture.image->pixels, ((uint8_t[]){255, 0, 0, 0, 0, 255, 0, 255}), 8);
    assert_memory_equal(find_parameter(material, "metallic_roughness_map")->map.image->pixels,
                        ((uint8_t[]){255, 0, 0}), 3);
    assert_near(find_parameter(material, "metallic")->numbers[0], 1, 0);
    assert_near(find_parameter(material, "emissive")->numbers[2], 0.3, 1e-9);
    assert_near(find_parameter(material, "normal_scale")->numbers[0], 0.5, 0);
    assert_ptr_equal(find_parameter(material, "normal_map")->map.image,
                     find_parameter(material, "emissive_map")->map.image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sample_has_expected_submeshes_and_materials),
        cmocka_unit_test(test_syntax_variants_yield_same_geometry),
        cmocka_unit_test(test_errors_name_line_and_cause),
        cmocka_unit_test(test_triangulation_preserves_area_and_outline),
        cmocka_unit_test(test_vertex_color_range_is_detected),
        cmocka_unit_test(test_vertex_color_above_one_does_not_select_byte_range),
        cmocka_unit_test(test_diffuse_color_is_monotonic_above_one),
        cmocka_unit_test(test_models_share_decoded_and_merged_images),
        cmocka_unit_test(test_smoothing_groups_split_normals),
        cmocka_unit_test(test_scale_and_offset_preserve_precision),
        cmocka_unit_test(test_parallel_chunks_preserve_face_order),
        cmocka_unit_test(test_truncation_in_face_list_is_detected),
        cmocka_unit_test(test_libraries_are_matched_to_faces),
        cmocka_unit_test(test_material_properties_are_converted),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
