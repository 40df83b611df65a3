// import_list_references: the files that it lists for each model format.
#include "support/archive.h"
#include "unit/import/fixture.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

// The listing has one line per file, relative to the temporary directory: "+path" if the file is readable,
// else "-path".
static char reference_listing[1 << 16];

static bool record_file(void *, const ReferencedFile *file, TinctError *) {
    char temporary_directory[PATH_MAX];
    assert_non_null(realpath(get_temporary_path("."), temporary_directory));
    const char *path = strncmp(file->path, temporary_directory, strlen(temporary_directory)) == 0
                           ? file->path + strlen(temporary_directory) + 1
                           : file->path;
    const char *line = format_string("\n%c%s\n", file->is_readable ? '+' : '-', path);
    assert_null(strstr(reference_listing, line));
    snprintf(reference_listing + strlen(reference_listing),
             sizeof reference_listing - strlen(reference_listing), "%s", line + 1);
    return true;
}

static void list_references(const char *path) {
    snprintf(reference_listing, sizeof reference_listing, "\n");
    assert_ok(import_list_references(path, &options, record_file, nullptr, &last_error), last_error);
}

#define assert_path_is_listed(expected_line) \
    assert_contains(reference_listing, format_string("\n%s\n", expected_line))
#define assert_path_is_not_listed(unexpected_line) \
    assert_null(strstr(reference_listing, format_string("\n%s\n", unexpected_line)))
#define list_references_of_literal(name, literal) \
    list_references(write_temporary_file(name, literal, sizeof(literal) - 1))

static int create_images(void **) {
    const char *const file_names[] = {"m/wood.png",       "m/oak.png",           "m/Maps/Old Oak.PNG",
                                      "m/old oak.png",    "m/textures/pine.png", "m/r&d \u00e9.png",
                                      "assets/shared.png"};
    for (size_t i = 0; i < COUNT_OF(file_names); i++)
        write_sample_image(file_names[i]);
    return 0;
}

static void test_obj_lists_unused_and_ignored_textures(void **) {
    write_temporary_text("m/a.mtl",
                         "newmtl unused\nKd invalid\nMAP_KA -s 2 2 WOOD.png\nrefl -type sphere oak.png\n"
                         "disp maps\\old oak.png\nmap_Custom -unknown 1 C:\\art\\pine.png\n");
    write_temporary_text("m/b.mtl", "map_Kd missing.png");
    const char *path = write_temporary_text("m/a.obj", "v 0 0 x\r  MTLLIB a.mtl b.mtl missing.mtl\nf 1 2");
    assert_false(try_import(path));
    list_references(path);
    const char *const expected_lines[] = {"+m/a.obj",
                                          "+m/a.mtl",
                                          "+m/b.mtl",
                                          "-m/missing.mtl",
                                          "+m/wood.png",
                                          "+m/oak.png",
                                          "-m/pine.png",
                                          "-m/missing.png",
                                          "+m/textures/pine.png",
                                          "+m/Maps/Old Oak.PNG",
                                          "-m/textures/missing.png"};
    for (size_t i = 0; i < COUNT_OF(expected_lines); i++)
        assert_path_is_listed(expected_lines[i]);
    assert_path_is_not_listed("+m/old oak.png");
}

static void test_obj_lists_references_after_zero_bytes_and_in_utf16(void **) {
    static const char utf16_mtl_text[] = "\xff\xfe"
                                         "b\0u\0m\0p\0 \0o\0a\0k\0.\0p\0n\0g\0";
    write_temporary_file("m/a.mtl", utf16_mtl_text, sizeof utf16_mtl_text - 1);
    list_references_of_literal("m/a.obj", "v 0\0\0\0 0\nmtllib a.mtl");
    assert_path_is_listed("+m/oak.png");
}

static void test_obj_lists_statement_at_any_offset_of_large_file(void **) {
    static constexpr size_t WINDOW_SIZE = 64 << 10;
    static const char statement[] = "\nmtllib \\ \r\n boundary.mtl\n";
    static char content[3 * WINDOW_SIZE];
    for (size_t offset = WINDOW_SIZE - sizeof statement; offset <= WINDOW_SIZE; offset++) {
        for (size_t i = 0; i < sizeof content; i++)
            content[i] = "v 1 2 3\n"[i % 8];
        memcpy(content + offset, statement, sizeof statement - 1);
        stpcpy(content + sizeof content - 32, "\nmtllib last.mtl\n");
        list_references(write_temporary_file("m/large.obj", content, sizeof content));
        assert_path_is_listed("-m/boundary.mtl");
        assert_path_is_listed("-m/last.mtl");
    }
}

static void test_file_outside_allowed_directories_is_listed_as_unreadable(void **) {
    write_temporary_text("assets/a.mtl", "map_Ka shared.png\n");
    const char *path = write_temporary_text("m/b.obj", "mtllib ..\\assets\\a.mtl\n");
    write_temporary_text("m/a.mtl", "");
    list_references(path);
    assert_path_is_listed("-assets/a.mtl");
    assert_path_is_not_listed("+assets/shared.png");
    options.asset_dirs = (const char *[]){get_temporary_path("assets"), nullptr};
    list_references(path);
    options.asset_dirs = nullptr;
    assert_path_is_listed("+assets/shared.png");
}

static void test_pipe_is_listed_without_being_opened(void **) {
    assert_int_equal(mkfifo(get_temporary_path("m/pipe.mtl"), 0600), 0);
    list_references_of_literal("m/a.obj", "mtllib pipe.mtl\n");
    assert_path_is_listed("-m/pipe.mtl");
}

static void test_gltf_lists_escaped_uris_in_invalid_json(void **) {
    list_references_of_literal(
        "m/a.gltf",
        "{\"name\":\"unbalanced,\"buffers\":[{\"uri\" : \"a.bin\"},{\"uri\":\"data:;base64,AA\"}],"
        "\"images\":[{\"\\u0075ri\":\"Maps\\/Old%20Oak.PNG\"},{\"uri\":\"r&d \\u00e9.png\"},"
        "{\"uri\":\"textures\\pine.png\"},{\"uri\":\"wood.png");
    const char *const expected_lines[] = {"-m/a.bin", "+m/Maps/Old Oak.PNG", "+m/r&d \u00e9.png",
                                          "+m/textures/pine.png", "+m/wood.png"};
    for (size_t i = 0; i < COUNT_OF(expected_lines); i++)
        assert_path_is_listed(expected_lines[i]);
    assert_null(strstr(reference_listing, "base64"));
}

static void test_listing_reads_only_prefix_with_references(void **) {
    static char content[300'000];
    static constexpr uint32_t json_size = 100'000;
    memset(content, ' ', sizeof content);
    static const char header[] = "glTF\2\0\0\0\0\0\0\0....JSON{";
    memcpy(content, header, sizeof header);
    memcpy(content + 12, &json_size, 4);
    stpcpy(content + json_size - 20, "\"uri\":\"wood.png\"");
    stpcpy(content + 20 + json_size + 4, "BIN");
    stpcpy(content + 200'000, "\"uri\":\"oak.png\"\ncomment TextureFile oak.png\n");
    list_references(write_temporary_file("m/a.glb", content, sizeof content));
    assert_path_is_listed("+m/wood.png");
    assert_path_is_not_listed("+m/oak.png");

    // The JSON is scanned even if the chunk length is incorrect.
    memcpy(content + 12, &(uint32_t){8}, 4);
    list_references(write_temporary_file("m/a.glb", content, sizeof content));
    assert_path_is_listed("+m/wood.png");

    stpcpy(content, "ply\nproperty invalid\ncomment TextureFile old oak.png\nend_header\n");
    list_references(write_temporary_file("m/a.ply", content, sizeof content));
    assert_path_is_listed("+m/old oak.png");
    assert_path_is_not_listed("+m/oak.png");

    list_references(write_temporary_file("m/a.stl", content, sizeof content));
    assert_string_equal(reference_listing, "\n+m/a.stl\n");
}

static void test_assimp_text_formats_list_file_names(void **) {
    list_references_of_literal(
        "m/a.dae",
        "<init_from>file://./r&amp;d%20&#xe9;.png</init_from><a b='wood.png'/><c>my decal.png</c>");
    assert_path_is_listed("+m/r&d \u00e9.png");
    assert_path_is_listed("+m/wood.png");
    assert_path_is_listed("-m/my decal.png");
    assert_path_is_not_listed("-m/decal.png");

    write_temporary_text("m/part.lwo", "STIL textures/pine.png");
    list_references_of_literal("m/a.lws",
                               "LoadObjectLayer 1 part.lwo\nBGImage old oak.png\nLoadScene a.lws\n");
    assert_path_is_listed("+m/textures/pine.png");
    assert_path_is_listed("+m/old oak.png");
    assert_path_is_not_listed("+m/oak.png");
}

static void test_assimp_binary_formats_list_file_names(void **) {
    list_references_of_literal("m/a.fbx", "S\x0f\0\0\0C:\\art\\pine.pngS\0\0\0Zwood.PNG\0");
    assert_path_is_listed("+m/textures/pine.png");
    assert_path_is_listed("+m/wood.png");
    list_references_of_literal("m/a.pmx", "PMX \1\x0e\0\0\0o\0a\0k\0.\0p\0n\0g\0");
    assert_path_is_listed("+m/oak.png");
}

// Compresses `text` into `compressed_bytes`, and returns the compressed size. `dictionary` may be nullptr.
// `window_bits` selects the gzip or the raw format.
static size_t deflate_text(const char *text, const char *dictionary, int window_bits,
                           uint8_t *compressed_bytes) {
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)strlen(text), .avail_out = 200};
    stream.next_out = compressed_bytes;
    assert_int_equal(deflateInit2(&stream, 9, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY), Z_OK);
    if (dictionary)
        deflateSetDictionary(&stream, (const Bytef *)dictionary, (uInt)strlen(dictionary));
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static void test_compressed_formats_list_file_names(void **) {
    const char *text = "\"wood.png\" wood wood wood wood";
    uint8_t content[500] = {};
    list_references(write_temporary_file("m/a.blend", content, deflate_text(text, nullptr, 31, content) - 4));
    assert_path_is_listed("+m/wood.png");

    stpcpy((char *)content, "xof 0303tzip0032........CK");
    size_t content_size = 26 + deflate_text(text, nullptr, -15, content + 26);
    stpcpy((char *)content + content_size, "....CK");
    content_size += 6 + deflate_text(" wood wood \"oak.png\" wood", text, -15, content + content_size + 6);
    list_references(write_temporary_file("m/a.x", content, content_size));
    assert_path_is_listed("+m/oak.png");

    Bytes archive = make_archive(&(ArchivePart){"a.dae", {(const uint8_t *)text, strlen(text)}}, 1, true);
    list_references(write_temporary_file("m/a.zae", archive.data, archive.size - 30));
    file_release(&archive);
    assert_path_is_listed("+m/wood.png");
}

static void test_listing_includes_every_file_that_an_import_reads(void **) {
    const char *const file_names[] = {"obj/house.obj", "ply/text.ply", "gltf/figure.gltf",
                                      "3mf/properties.3mf"};
    options.asset_dirs = (const char *[]){SAMPLE_DIRECTORY "obj", nullptr};
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        const char *path = format_string(SAMPLE_DIRECTORY "%s", file_names[i]);
        load_file(path);
        list_references(path);
        for (size_t k = 0; k < scene->files.count; k++)
            assert_path_is_listed(format_string("+%s", scene->files.items[k]));
    }
    options.asset_dirs = nullptr;
}

static bool reject_file(void *, const ReferencedFile *, TinctError *callback_error) {
    return set_error(callback_error, TINCT_ERROR_IO, "rejected");
}

static void test_listing_fails_on_callback_error_or_cancellation_only(void **) {
    const char *path = get_temporary_path("m/missing.obj");
    list_references(path);
    assert_string_equal(reference_listing, "\n+m/missing.obj\n");
    assert_false(import_list_references(path, &options, reject_file, nullptr, &last_error));
    assert_string_equal(last_error.message, "rejected");
    const atomic_bool is_cancelled = true;
    assert_false(import_list_references(path, &(ImportOptions){.cancellation_flag = &is_cancelled},
                                        record_file, nullptr, &last_error));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_obj_lists_unused_and_ignored_textures),
        cmocka_unit_test(test_obj_lists_references_after_zero_bytes_and_in_utf16),
        cmocka_unit_test(test_obj_lists_statement_at_any_offset_of_large_file),
        cmocka_unit_test(test_file_outside_allowed_directories_is_listed_as_unreadable),
        cmocka_unit_test(test_pipe_is_listed_without_being_opened),
        cmocka_unit_test(test_gltf_lists_escaped_uris_in_invalid_json),
        cmocka_unit_test(test_listing_reads_only_prefix_with_references),
        cmocka_unit_test(test_assimp_text_formats_list_file_names),
        cmocka_unit_test(test_assimp_binary_formats_list_file_names),
        cmocka_unit_test(test_compressed_formats_list_file_names),
        cmocka_unit_test(test_listing_includes_every_file_that_an_import_reads),
        cmocka_unit_test(test_listing_fails_on_callback_error_or_cancellation_only),
    };
    return cmocka_run_group_tests(tests, create_images, release_scene);
}
