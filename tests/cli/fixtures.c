#include "fixtures.h"

#include <jansson.h>
#include <string.h>
#include <tinct/output.h>

void write_stl_fixture(const char *path) {
    write_temporary_text(
        path, "solid wedge\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 1\n"
              "endloop\nendfacet\nendsolid wedge\n");
}

void write_obj_fixture(const char *path) {
    write_temporary_text(path, "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
}

void write_textured_obj_fixture(const char *directory, const char *stem, const char *texture_name) {
    write_temporary_text(
        format_string("%s/%s.obj", directory, stem),
        format_string("mtllib %s.mtl\nusemtl skin\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n",
                      stem));
    write_temporary_text(format_string("%s/%s.mtl", directory, stem),
                         format_string("newmtl skin\nmap_Kd %s\n", texture_name));
    const uint8_t texel[4] = {150, 100, 50, 255};
    TinctError error;
    assert_ok(tinct_write_picture(get_temporary_path(format_string("%s/%s", directory, texture_name)), texel,
                                  1, 1, &error),
              error);
}

void write_scene_fixture(const char *path, const char *material_keys) {
    write_temporary_text(path, format_string("[render]\nwidth = 48\nheight = 32\n[material sample]\n%s\n"
                                             "[node box]\nmesh = cube\nmaterial = sample\nspin = 0 90 0\n",
                                             material_keys));
}

void check_command_result(CommandResult result, int expected_status, const char *substring, const char *file,
                          int line) {
    if (result.exit_status != expected_status) {
        print_error("exit status %d, expected %d: %s%s\n", result.exit_status, expected_status,
                    result.standard_output, result.standard_error);
        _fail(file, line);
    }
    check_contains(result.standard_error, substring, file, line);
}

const char *list_files(const char *directory) {
    return run_command("find '%s' -type f -printf '%%P\\n' | LC_ALL=C sort | paste -sd' ' | tr -d '\\n'",
                       directory)
        .standard_output;
}

static const char *format_field(const json_t *field) {
    assert_non_null(field);
    if (json_is_string(field))
        return format_string("%s", json_string_value(field));
    const char *lines = "";
    for (size_t i = 0; i < json_array_size(field); i++)
        lines = format_string("%s%s\n", lines, json_string_value(json_array_get(field, i)));
    return lines;
}

const char *get_report_field(const char *report_path, const char *input, const char *key) {
    const char *field_text = nullptr;
    for (const char *line = read_text_file(get_temporary_path(report_path)); *line;
         line = strchr(line, '\n') + 1) {
        json_t *record = json_loadb(line, strcspn(line, "\n"), 0, nullptr);
        assert_non_null(record);
        if (strcmp(json_string_value(json_object_get(record, "input")), input) == 0) {
            assert_null(field_text);
            field_text = format_field(json_object_get(record, key));
        }
        json_decref(record);
    }
    assert_non_null(field_text);
    return field_text;
}

void write_box_fixture(const char *path, double size_x, double size_y, double size_z) {
    const char *vertex_lines = "";
    for (int corner = 0; corner < 8; corner++)
        vertex_lines = format_string("%sv %g %g %g\n", vertex_lines, corner & 1 ? size_x : 0,
                                     corner & 2 ? size_y : 0, corner & 4 ? size_z : 0);
    write_temporary_text(
        path,
        format_string("%sf 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n", vertex_lines));
}

void write_gltf_fixture(const char *path, const char *json_members) {
    static const struct {
        float positions[4][3];
        uint32_t indices[4][3];
        float times[2], translations[2][3];
    } GLTF_BUFFER = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                     {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}},
                     {0, 0.5F},
                     {{0, 0, 0}, {0, 2, 0}}};
    write_temporary_file(format_string("%s.bin", path), &GLTF_BUFFER, sizeof GLTF_BUFFER);
    write_temporary_text(
        path,
        format_string(
            "{\"asset\": {\"version\": \"2.0\"}, \"buffers\": [{\"uri\": \"%s.bin\", \"byteLength\": 128}],"
            "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": 128}], \"accessors\": ["
            "{\"bufferView\": 0, \"componentType\": 5126, \"count\": 4, \"type\": \"VEC3\"},"
            "{\"bufferView\": 0, \"byteOffset\": 48, \"componentType\": 5125, \"count\": 12, \"type\": "
            "\"SCALAR\"},"
            "{\"bufferView\": 0, \"byteOffset\": 96, \"componentType\": 5126, \"count\": 2, \"type\": "
            "\"SCALAR\"},"
            "{\"bufferView\": 0, \"byteOffset\": 104, \"componentType\": 5126, \"count\": 2, \"type\": "
            "\"VEC3\"}], %s}",
            basename(path), json_members));
}

const char *identify_image(const char *path, const char *format) {
    return run_command("identify -format '%s' '%s'", format, path).standard_output;
}
