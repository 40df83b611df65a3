// The readers' fast paths for regular text and large elements must agree with their general paths.
#include "import/digits.h"
#include "unit/import/archive_fixture.h"

#include <stdio.h>

constexpr int STRIP_TRIANGLE_COUNT = 9000; // more than two blocks of any reader

static int create_pool(void **state) {
    return (*state = thread_pool_create(3, nullptr)) == nullptr;
}

static int destroy_pool(void **state) {
    thread_pool_destroy(*state);
    return release_scene(state);
}

static void test_padded_numbers_parse_as_with_general_parser(void **) {
    static constexpr char alphabet[] = "01234567890123456789000999..--+eE x\xff";
    uint64_t seed = 1;
    for (int i = 0; i < 200'000; i++) {
        char text[40] = {};
        const int text_length = (int)(generate_unit_random(&seed) * 28);
        for (int k = 0; k < text_length; k++)
            text[k] = alphabet[(size_t)(generate_unit_random(&seed) * (i % 2 ? 27 : sizeof alphabet - 1))];
        double parsed_numbers[2] = {};
        assert_ptr_equal(parse_padded_number(text, &parsed_numbers[0]),
                         parse_number(text, &parsed_numbers[1]));
        assert_memory_equal(&parsed_numbers[0], &parsed_numbers[1], sizeof(double));
    }
}

// Prints to `file` a triangle strip, whose vertex i is (i / 2, i % 2, 0.25). `vertex_format` takes x and y,
// and `face_format` takes three indices from `first_index`.
static void print_strip(FILE *file, const char *vertex_format, const char *separator, const char *face_format,
                        int first_index) {
    for (int i = 0; i < STRIP_TRIANGLE_COUNT + 2; i++)
        fprintf(file, vertex_format, i / 2, i % 2);
    fputs(separator, file);
    for (int i = 0; i < STRIP_TRIANGLE_COUNT; i++)
        fprintf(file, face_format, first_index + i + i % 2, first_index + i + 1 - i % 2, first_index + i + 2);
}

// `text_parts` are the text before the vertices, the vertex format, the separator, the face format and the
// final text.
static const char *format_strip(const char *const text_parts[5], int first_index) {
    char *text = nullptr;
    FILE *file = open_memstream(&text, &(size_t){});
    fputs(text_parts[0], file);
    print_strip(file, text_parts[1], text_parts[2], text_parts[3], first_index);
    fputs(text_parts[4], file);
    fclose(file);
    const char *text_copy = format_string("%s", text);
    free(text);
    return text_copy;
}

static void assert_is_strip(const Mesh *mesh, int additional_triangle_count) {
    assert_int_equal(mesh->index_count, 3 * (STRIP_TRIANGLE_COUNT + additional_triangle_count));
    for (int corner = 0; corner < 3 * STRIP_TRIANGLE_COUNT; corner++) {
        const int i = corner / 3;
        const int vertex_index = (int[]){i + i % 2, i + 1 - i % 2, i + 2}[corner % 3];
        const float expected_position[] = {(float)(vertex_index >> 1), (float)(vertex_index % 2), 0.25F};
        assert_memory_equal(mesh->positions + 3 * mesh->indices[corner], expected_position,
                            sizeof expected_position);
    }
}

static void test_obj_layouts_yield_same_strip(void **state) {
    static const char *const layouts[][5] = {
        {"", "v %d %d 0.25\n", "", "f %d %d %d\n", ""},
        {"", "v  %d.0 %de+00 2.5e-01 \r\n", "vt 0 0\nvn 0 0 -1\n", "f %d/1/1 %d//1  %d/1/1 \r\n", ""},
        {"", "v %d\t%d 0.25 # 1 2 3\n", "", "f %d/7 %09d \\\n%d# 4\n", ""},
    };
    options = (ImportOptions){.pool = *state};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        assert_is_strip(load_text("a.obj", format_strip(layouts[i], 1)), 0);
}

static const char *format_ply_header(const char *encoding, int face_count) {
    return format_string(
        "ply\nformat %s 1.0\nelement vertex %d\nproperty float x\nproperty float y\nproperty float z\n"
        "element face %d\nproperty list uchar int vertex_indices\nend_header\n",
        encoding, STRIP_TRIANGLE_COUNT + 2, face_count);
}

static void test_ascii_ply_blocks_handle_irregular_lines(void **state) {
    options = (ImportOptions){.pool = *state};
    const char *header = format_ply_header("ascii", STRIP_TRIANGLE_COUNT);
    assert_is_strip(
        load_text("a.ply",
                  format_strip((const char *[]){header, "%d %d 0.25\n", "", "3 %d %d %d\r\n", ""}, 0)),
        0);
    assert_is_strip(
        load_text("a.ply",
                  format_strip((const char *[]){header, "%d %d 0.25\n\n", "\n", "3 %d %d %d\r", ""}, 0)),
        0);
    header = format_ply_header("ascii", STRIP_TRIANGLE_COUNT + 1);
    const char *text =
        format_strip((const char *[]){header, "%d %d 0.25\n", "", "3 %d %d %d\n", "3 0 1 99999\n"}, 0);
    assert_contains(get_import_error("a.ply", text),
                    format_string("a.ply:%d: a face refers to vertex 99999", 2 * STRIP_TRIANGLE_COUNT + 12));
}

static void write_words(FILE *file, const void *words, size_t word_count) {
    assert_int_equal(fwrite(words, sizeof(uint32_t), word_count, file), word_count);
}

static void test_binary_ply_blocks_handle_mixed_polygons(void **state) {
    options = (ImportOptions){.pool = *state};
    for (int quad_count = 0; quad_count < 2; quad_count++) {
        const char *path = get_temporary_path("a.ply");
        FILE *file = fopen(path, "wb");
        assert_non_null(file);
        fputs(format_ply_header("binary_little_endian", STRIP_TRIANGLE_COUNT + quad_count), file);
        for (int i = 0; i < STRIP_TRIANGLE_COUNT + 2; i++)
            write_words(file, (float[]){(float)(i >> 1), (float)(i % 2), 0.25F}, 3);
        for (int i = 0; i < STRIP_TRIANGLE_COUNT + quad_count; i++) {
            const bool is_quad = i == STRIP_TRIANGLE_COUNT;
            fputc(3 + is_quad, file);
            write_words(file,
                        is_quad ? (int32_t[]){4, 5, 9, 8} : (int32_t[]){i + i % 2, i + 1 - i % 2, i + 2},
                        3 + is_quad);
        }
        fclose(file);
        assert_is_strip(load_file(path), 2 * quad_count);
    }
}

static const char *format_3mf_strip(const char *vertex_format, const char *triangle_format,
                                    const char *last_triangle_xml) {
    return format_strip(
        (const char *[]){
            "<model><resources><object id='1'><mesh><vertices>\n", vertex_format, "</vertices><triangles>\n",
            triangle_format,
            format_string(
                "%s</triangles></mesh></object></resources><build><item objectid='1'/></build></model>",
                last_triangle_xml)},
        0);
}

static void test_3mf_runs_preserve_values_and_line_numbers(void **state) {
    static constexpr char vertex_format[] = "  <vertex x=\"%d\" y=\"%d.0\" z=\"0.25\" />\r\n";
    static constexpr char triangle_format[] = "<triangle v1=\"%d\" v2=\"%d\" v3=\"%d\"/>\n";
    options = (ImportOptions){.pool = *state};
    assert_is_strip(load_model_part(format_3mf_strip(vertex_format, triangle_format, ""), nullptr), 0);
    assert_is_strip(load_model_part(format_3mf_strip("<vertex y=\"%2$d\" x=\"%1$d\" z=\"0.25\"/>",
                                                     "<triangle v2=\"%2$d\" v1=\"%1$d\" v3=\"%3$d\"/>", ""),
                                    nullptr),
                    0);
    assert_false(
        try_import(write_3mf("a.3mf", format_3mf_strip(vertex_format, triangle_format,
                                                       "<triangle v1=\"0\" v2=\"1\" v3=\"9002\"/>"))));
    assert_contains(last_error.message,
                    format_string(":%d: a triangle refers to vertex 9002", 2 * STRIP_TRIANGLE_COUNT + 5));
}

static void test_large_zip_entry_is_verified(void **) {
    options = (ImportOptions){};
    const char *text =
        format_strip((const char *[]){"", "v %d.000000 %d.000000 0.25\n", "", "f %d %d %d\n", ""}, 1);
    const Bytes archive = make_zip_part("a.zip", ARCHIVE_PARTS(make_text_part("a.obj", text))).bytes;
    assert_is_strip(load_file(write_temporary_file("a.zip", archive.data, archive.size)), 0);
    uint8_t *directory_entry = memmem(archive.data, archive.size, "PK\1\2", 4);
    assert_int_equal(directory_entry[10], 8); // the method is deflate
    // The checksum, the compressed size, the uncompressed size, and the compressed data.
    uint8_t *const corruption_addresses[] = {directory_entry + 16, directory_entry + 21, directory_entry + 24,
                                             directory_entry - 1000};
    for (size_t i = 0; i < COUNT_OF(corruption_addresses); i++) {
        (*corruption_addresses[i])--;
        assert_false(try_import(write_temporary_file("a.zip", archive.data, archive.size)));
        assert_int_equal(last_error.code, TINCT_ERROR_INVALID_INPUT);
        assert_contains(last_error.message, "cannot extract 'a.obj'");
        (*corruption_addresses[i])++;
    }
}

static bool detect_material_library(void *is_listed, const ReferencedFile *file, TinctError *) {
    *(bool *)is_listed |= strstr(file->path, "/late.mtl") != nullptr;
    return true;
}

// For some values of `indentation`, the MTLLIB keyword crosses a block boundary of the parallel search.
static void test_obj_reference_at_block_boundary_is_listed(void **state) {
    static constexpr char vertex_line[] = "v 0.00 0.00 0.0\n";
    for (int indentation = 8; indentation <= 17; indentation++) {
        const char *path = get_temporary_path("a.obj");
        FILE *file = fopen(path, "wb");
        assert_non_null(file);
        for (size_t i = 0; i < 20'000; i++)
            fputs(i == (192 << 10) / strlen(vertex_line) - 1
                      ? format_string("%*sMTLLIB late.mtl\n", indentation, "")
                      : vertex_line,
                  file);
        fclose(file);
        bool is_listed = false;
        assert_true(import_list_references(path, &(ImportOptions){.pool = *state}, detect_material_library,
                                           &is_listed, nullptr));
        assert_true(is_listed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_padded_numbers_parse_as_with_general_parser),
        cmocka_unit_test(test_obj_layouts_yield_same_strip),
        cmocka_unit_test(test_ascii_ply_blocks_handle_irregular_lines),
        cmocka_unit_test(test_binary_ply_blocks_handle_mixed_polygons),
        cmocka_unit_test(test_3mf_runs_preserve_values_and_line_numbers),
        cmocka_unit_test(test_large_zip_entry_is_verified),
        cmocka_unit_test(test_obj_reference_at_block_boundary_is_listed),
    };
    return cmocka_run_group_tests(tests, create_pool, destroy_pool);
}
