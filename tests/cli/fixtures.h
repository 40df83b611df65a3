// Small inputs for the command-line tests, and assertions on the results of commands.
#pragma once

#include "support/support.h"

#define SMALL_SIZE " --size 48x32 "
// Makes the plugin of fault_injection.c available.
#define FAULT_PLUGIN_DIR " --plugin-dir '" BUILD_DIR "/tests/cli' "

// All paths are relative to the temporary directory.
void write_stl_fixture(const char *path);
void write_obj_fixture(const char *path);
// Writes `stem`.obj, `stem`.mtl and the image `texture_name` into `directory`.
void write_textured_obj_fixture(const char *directory, const char *stem, const char *texture_name);
// Writes to `path` a spinning cube whose material has the keys `material_keys`.
void write_scene_fixture(const char *path, const char *material_keys);

// Fails unless the command exits with `expected_status`, and its standard error contains `substring`.
#define assert_run(expected_status, substring, ...) \
    check_command_result(run_command(__VA_ARGS__), expected_status, substring, __FILE__, __LINE__)
void check_command_result(CommandResult result, int expected_status, const char *substring, const char *file,
                          int line);

#define assert_file_content(path, expected_text) \
    assert_string_equal(read_text_file(get_temporary_path(path)), expected_text)

// The relative paths of the files below `directory`, including hidden files, sorted and separated by spaces.
const char *list_files(const char *directory);

// The string field `key` of the only record for `input` in `report_path`. For an array, its elements, one on
// each line.
const char *get_report_field(const char *report_path, const char *input, const char *key);

// Writes to `path` a closed box from the origin to (`size_x`, `size_y`, `size_z`).
void write_box_fixture(const char *path, double size_x, double size_y, double size_z);
// Writes to `path` a glTF file with the top-level `json_members`. Accessors 0 and 1 are the positions and
// indices of the unit tetrahedron; 2 and 3 are the times and translations of a clip of half a second.
void write_gltf_fixture(const char *path, const char *json_members);
#define TETRAHEDRON_PRIMITIVE "\"attributes\": {\"POSITION\": 0}, \"indices\": 1"

// The result of ImageMagick's `format`, such as "%wx%h", for the image at `path`.
const char *identify_image(const char *path, const char *format);
