// The STL and PLY readers: encodings, dialects, parallel parsing and errors.
#include "geometry/topology.h"
#include "unit/import/fixture.h"

#include <stdio.h>
#include <string.h>

#define STL_FACET(normal, vertex_0, vertex_1, vertex_2)                                               \
    "facet normal " normal "\nouter loop\nvertex " vertex_0 "\nvertex " vertex_1 "\nvertex " vertex_2 \
    "\nendloop\nendfacet\n"
#define REFERENCE_FACET STL_FACET("0 0 1", "0 0 0", "1 0 0", "0 2 3")
#define PLY_VERTEX_HEADER \
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
#define PLY_FACE_HEADER "element face 1\nproperty list uchar int vertex_indices\n"
#define PLY_WITHOUT_FACE_DATA PLY_VERTEX_HEADER PLY_FACE_HEADER "end_header\n0 0 0\n1 0 0\n0 1 0\n"
#define RGB_PROPERTIES "property uchar red\nproperty uchar green\nproperty uchar blue\n"

// Asserts that `mesh` is the tetrahedron of the sample files, with flat, outward-facing normals.
static void assert_is_tetrahedron(const Mesh *mesh) {
    assert_int_equal(mesh->index_count, 12);
    for (uint32_t corner = 0; corner < 12; corner++) {
        const Vector outward_direction =
            vector_subtract(get_corner_position(mesh, corner), (Vector){0.25, 0.25, 0.25});
        const Vector face_normal = vector_normalize(compute_triangle_area_vector(mesh, corner / 3));
        assert_true(vector_dot(face_normal, outward_direction) > 0.1);
        assert_near(vector_dot(face_normal, load_vector(mesh->normals, mesh->indices[corner])), 1, 1e-6);
    }
}

static void test_stl_encoding_is_detected(void **) {
    assert_is_tetrahedron(load_file(SAMPLE_DIRECTORY "stl/text.stl"));
    const Mesh *mesh = load_file(SAMPLE_DIRECTORY "stl/binary.stl");
    assert_is_tetrahedron(mesh);
    assert_null(mesh->submeshes.items[0].material);
    mesh = load_file(SAMPLE_DIRECTORY "stl/colors.stl");
    assert_is_tetrahedron(mesh);
    assert_memory_equal(mesh->colors + 4 * mesh->indices[0], ((float[]){0, 0, 1, 1}), sizeof(float[4]));
}

static void test_stl_defaults_to_z_up(void **) {
    load_text("a.STL", "solid\n" REFERENCE_FACET "endsolid\n");
    assert_near(compute_world_bounds().max.y, 3, 0);
    assert_near(compute_world_bounds().min.z, -2, 0);
    for (options.up_axis = UP_Y; options.up_axis != UP_AS_FORMAT; options.up_axis--) {
        load_file(get_temporary_path("a.STL"));
        assert_near(compute_world_bounds().max.y, options.up_axis == UP_Y ? 2 : 1, 0);
    }
}

static void test_ascii_stl_dialects_yield_same_geometry(void **) {
    const char *const variants[] = {
        "\xef\xbb\xbf SOLID my facet part\r\nFACET NORMAL 0 0 0\r\n\tOUTER LOOP\r\nVERTEX 0 0 0\r\nVERTEX "
        "1E0 0 0\r\n"
        "VERTEX 0, 2, 3\r\nENDLOOP\r\nENDFACET\r\nEND SOLID",
        "solid a facet normal 1 0 0 outer loop vertex 0 0 0 vertex 1 0 0 vertex 0 2 3 endloop endfacet "
        "endsolid a",
        "solid\n" STL_FACET("nan -1.#IND inf", "0 0 0", "1 0 0",
                            "0 2 3") "endsolid\n\nsolid empty\nendsolid empty\n",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_same_geometry("a.stl", "solid\n" REFERENCE_FACET "endsolid\n", variants[i]);
    const Mesh *distant_mesh = load_text(
        "a.stl", "solid\n" STL_FACET("0 0 1", "9e6 0 0", "9000000.01 0 0", "9e6 0.01 0") "endsolid\n");
    assert_near(distant_mesh->bounds.max.x - distant_mesh->bounds.min.x, 0.01, 1e-8);
}

static void test_stl_errors_name_cause(void **) {
    assert_contains(get_import_error("a.stl", "solid\nendsolid\n"), "a.stl: the model is empty");
    assert_contains(get_import_error("a.stl", "solid\n" REFERENCE_FACET),
                    "the file is truncated: it ends before 'facet' or 'endsolid'");
    assert_contains(get_import_error("a.stl", "solid\n" STL_FACET("0 0 1", "1,000.5 0 0", "", "")),
                    "a.stl:4: expected 'vertex' or 'endloop', but found '0'");
    assert_contains(get_import_error("a.stl", "<html>Not found</html>\n"), "a.stl:1: expected 'solid'");
    uint8_t binary_stl[84 + 100] = {[80] = 3, [150] = 1};
    assert_false(try_import(write_temporary_file("a.stl", binary_stl, sizeof binary_stl)));
    assert_contains(last_error.message,
                    "truncated, or is not STL: its header declares 3 triangles, but it contains 2");
    binary_stl[80] = 1;
    assert_false(try_import(write_temporary_file("a.stl", binary_stl, sizeof binary_stl)));
    assert_contains(last_error.message, "inconsistent");
}

// Writes `facet_count` facets at distinct positions, 7,000 per solid. Facet `invalid_facet_index` lacks a
// vertex.
static const char *write_large_stl(int facet_count, int invalid_facet_index) {
    const char *path = get_temporary_path("long.stl");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (int i = 0; i < facet_count; i++) {
        if (i % 7000 == 0)
            fputs(i > 0 ? "endsolid endfacet\nsolid endfacet\n" : "solid\n", file);
        fprintf(file, STL_FACET("0 0 1", "%d 0 0", "%d 1 0", "%s"), i, i,
                i == invalid_facet_index ? "" : "0 0 1");
    }
    fputs("endsolid\n", file);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void test_ascii_stl_parses_in_parallel(void **) {
    constexpr int FACET_COUNT = 50000;
    constexpr int INVALID_FACET_INDEX = 44000;
    options.pool = thread_pool_create(3, &last_error);
    const Mesh *mesh = load_file(write_large_stl(FACET_COUNT, -1));
    assert_int_equal(mesh->index_count, 3 * FACET_COUNT);
    double x_sum = 0;
    for (uint32_t corner = 0; corner < 3 * FACET_COUNT; corner++)
        x_sum += get_corner_position(mesh, corner).x;
    assert_near(x_sum, (double)FACET_COUNT * (FACET_COUNT - 1), 1);
    assert_false(try_import(write_large_stl(FACET_COUNT, INVALID_FACET_INDEX)));
    assert_contains(last_error.message,
                    format_string("long.stl:%d: expected",
                                  1 + 2 * (INVALID_FACET_INDEX / 7000) + 7 * INVALID_FACET_INDEX + 6));
    thread_pool_destroy(options.pool);
    options.pool = nullptr;
}

static void test_ply_reads_both_byte_orders(void **) {
    const Mesh *mesh = load_file(SAMPLE_DIRECTORY "ply/big_endian.ply");
    assert_is_tetrahedron(mesh);
    for (uint32_t corner = 0; corner < 12; corner++) {
        const uint32_t green = 80 * (corner / 3);
        assert_near(mesh->colors[4 * mesh->indices[corner] + 1], convert_srgb_to_linear(green / 255.0), 1e-6);
    }
    mesh = load_file(SAMPLE_DIRECTORY "ply/points.ply");
    assert_int_equal(mesh->submeshes.items[0].primitive, PRIMITIVE_POINTS);
    assert_int_equal(mesh->index_count, 4);
    assert_false(mesh->submeshes.items[0].has_normals);
    for (size_t i = 0; i < 12; i++)
        assert_near(mesh->colors[i / 3 * 4 + i % 3], mesh->positions[i], 0);
}

static void test_ply_reads_textures_strips_and_edges(void **) {
    write_sample_image("checker.png");
    const Mesh *mesh = load_text("a.ply", read_text_file(SAMPLE_DIRECTORY "ply/text.ply"));
    assert_int_equal(mesh->index_count, 6);
    assert_non_null(mesh->submeshes.items[0].material->texture.image);
    assert_memory_equal(mesh->uvs[0] + 2 * mesh->indices[2], ((float[]){1, 0}), sizeof(float[2]));
    assert_int_equal(load_file(SAMPLE_DIRECTORY "ply/edges.ply")->submeshes.items[0].primitive,
                     PRIMITIVE_LINES);
}

static void test_ply_prefers_varying_vertex_colors(void **) {
    const char *ply_format_string = PLY_VERTEX_HEADER RGB_PROPERTIES
        "property uchar alpha\n" PLY_FACE_HEADER RGB_PROPERTIES
        "end_header\n0 0 0 %d 0 0 0\n1 0 0 0 0 0 0\n0 1 0 0 0 0 0\n3 0 1 2 0 0 255\n";
    assert_memory_equal(load_text("a.ply", format_string(ply_format_string, 255))->colors,
                        ((float[]){1, 0, 0, 1}), sizeof(float[4]));
    assert_memory_equal(load_text("a.ply", format_string(ply_format_string, 0))->colors,
                        ((float[]){0, 0, 1, 1}), sizeof(float[4]));
}

static void test_ply_accepts_scanner_dialects(void **) {
    assert_same_geometry(
        "a.ply", PLY_WITHOUT_FACE_DATA "3 0 1 2\n",
        "PLY\r\nformat ascii 1.0\r\nobj_info x\r\nelement face 1\r\nproperty list int8 int8 flags\r\n"
        "property list uint8 uint32 vertex_index\r\nelement vertex 3\r\nproperty float64 y\r\n"
        "property short quality\r\nproperty float32 x\r\nend_header\r\n"
        "2 7 7 3 0 1 2\r\n\r\n 0 9 0\r\n0, 9, 1\r\n1 9 0");
    assert_int_equal(
        load_text("a.ply", PLY_VERTEX_HEADER "end_header\n0 0 0\nnan nan nan\n0 1 0\n")->index_count, 2);
}

static void test_ply_errors_name_cause(void **) {
    const char *const cases[][2] = {
        {"solid\n", "a.ply:1: expected 'ply'"},
        {PLY_VERTEX_HEADER, "it ends before end_header"},
        {PLY_VERTEX_HEADER "property quad w\n", "a.ply:7: expected a type"},
        {PLY_VERTEX_HEADER "end_header\n0 0 0\n", "a.ply: the file is truncated"},
        {PLY_WITHOUT_FACE_DATA "3 0 1", "a.ply:13: the file is truncated in 'face' 1 of 1"},
        {PLY_WITHOUT_FACE_DATA "3 0 1 3\n", "a.ply:13: a face refers to vertex 3, but there are 3"},
        {PLY_WITHOUT_FACE_DATA "3 0 1 2 9\n", "a.ply:13: this line has more numbers"},
        {PLY_WITHOUT_FACE_DATA "-3 0 1 2\n", "length is -3, but must be an integer from 0 to 4294967295"},
        {PLY_WITHOUT_FACE_DATA "3 0 1 2\n3 0 1 2\n", "a.ply:14: the file is inconsistent"},
        {"ply\nformat ascii 1.0\nelement vertex 0\nend_header\n", "the model is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(get_import_error("a.ply", cases[i][0]), cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stl_encoding_is_detected),
        cmocka_unit_test(test_stl_defaults_to_z_up),
        cmocka_unit_test(test_ascii_stl_dialects_yield_same_geometry),
        cmocka_unit_test(test_stl_errors_name_cause),
        cmocka_unit_test(test_ascii_stl_parses_in_parallel),
        cmocka_unit_test(test_ply_reads_both_byte_orders),
        cmocka_unit_test(test_ply_reads_textures_strips_and_edges),
        cmocka_unit_test(test_ply_prefers_varying_vertex_colors),
        cmocka_unit_test(test_ply_accepts_scanner_dialects),
        cmocka_unit_test(test_ply_errors_name_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
