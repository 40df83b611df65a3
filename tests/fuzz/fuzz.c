// A libFuzzer target for the parser of FORMAT: loads the input through the public API, and renders a small
// frame.
#include "import/import.h"
#include "support/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tinct/tinct.h>
#include <unistd.h>

// The images and material libraries that the seeds reference are in the directory of the OBJ seeds.
#define ASSET_DIRECTORY SOURCE_DIR "/tests/fuzz/seeds/obj"

static constexpr int FRAME_SIZE = 16;
static constexpr size_t MAX_ENTRY_COUNT = 8;
static constexpr size_t MAX_NAME_SIZE = 2048;

static TinctEngine *engine;
static char temporary_directory[] = "/tmp/tinct-fuzz-XXXXXX";
static char material_library_path[sizeof temporary_directory + 16];
static char scanned_model_path[sizeof temporary_directory + 16];
static Bytes checker_image;

static void require_condition(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        abort();
    }
}

static void release_resources(void) {
    unlink(material_library_path);
    unlink(scanned_model_path);
    rmdir(temporary_directory);
    tinct_engine_destroy(engine);
}

int LLVMFuzzerInitialize(const int *, char ***) {
    TinctError error = {.message = "mkdtemp cannot create temporary_directory"};
    engine = tinct_engine_create(&(TinctEngineOptions){.threads = 1}, &error);
    require_condition(engine && file_read(ASSET_DIRECTORY "/checker.png", &checker_image, &error) &&
                          mkdtemp(temporary_directory),
                      error.message);
    snprintf(material_library_path, sizeof material_library_path, "%s/input.mtl", temporary_directory);
    atexit(release_resources);
    return 0;
}

static void load_and_render_model(Bytes bytes, const char *extension) {
    const TinctLoadOptions options = {
        .asset_dirs = (const char *[]){ASSET_DIRECTORY, nullptr},
        .overrides = (const char *[]){"render.width=16", "render.height=16", "render.supersample=1", nullptr},
    };
    char name[sizeof temporary_directory + 16];
    snprintf(name, sizeof name, "%s/input.%s", temporary_directory, extension);
    TinctError error = {};
    TinctScene *scene = tinct_scene_load_memory(engine, bytes.data, bytes.size, name, &options, &error);
    uint8_t pixels[FRAME_SIZE * FRAME_SIZE * 4];
    const bool is_rendered = scene && tinct_render(scene, 0.25, &(TinctTarget){.pixels = pixels}, &error);
    require_condition(is_rendered || error.message[0],
                      "tinct_scene_load_memory or tinct_render failed with an empty error.message");
    tinct_scene_destroy(scene);
}

static void write_file(const char *path, Bytes bytes) {
    FILE *file = fopen(path, "wb");
    require_condition(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0,
                      path);
}

static bool accept_reference(void *, const ReferencedFile *file, TinctError *) {
    require_condition(file->path[0] == '/', "ReferencedFile.path is not absolute");
    return true;
}

// Scans `bytes` with the scanner of each format, and as the material library of an OBJ file that references
// it.
static void fuzz_reference_listing(Bytes bytes) {
    static const char *const extensions[] = {"obj", "ply", "glb", "fbx"};
    write_file(material_library_path, bytes);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        snprintf(scanned_model_path, sizeof scanned_model_path, "%s/listed.%s", temporary_directory,
                 extensions[i]);
        write_file(scanned_model_path, bytes);
        TinctError error = {};
        const bool is_listed =
            import_list_references(scanned_model_path, &(ImportOptions){}, accept_reference, nullptr, &error);
        require_condition(is_listed || error.code == TINCT_ERROR_LIMIT_EXCEEDED, error.message);
        unlink(scanned_model_path);
    }
}

// `bytes` is the material library of a fixed model, which uses its first material.
static void fuzz_material_library(Bytes bytes) {
    static const char model[] =
        "mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 1\nf 1/1 2/2 3/1\n";
    write_file(material_library_path, bytes);
    load_and_render_model((Bytes){(const uint8_t *)model, sizeof model - 1}, "obj");
}

static void load_and_render_archive(const ArchivePart *parts, size_t part_count, const char *extension) {
    Bytes archive = make_archive(parts, part_count, false);
    load_and_render_model(archive, extension);
    file_release(&archive);
}

// Zip checksums would reject every mutation of the XML, so an input that is not an archive is wrapped in a
// new archive.
static void fuzz_model_part(Bytes bytes) {
    const ArchivePart parts[] = {
        {"3D/3dmodel.model", bytes}, {"3D/other.model", bytes}, {"checker.png", checker_image}};
    load_and_render_archive(parts, COUNT_OF(parts), "3mf");
}

// Removes the prefix of `*bytes` up to the next form feed, and returns it.
static Bytes consume_section(Bytes *bytes) {
    const uint8_t *separator = memchr(bytes->data, '\f', bytes->size);
    const Bytes section = {bytes->data, separator ? (size_t)(separator - bytes->data) : bytes->size};
    const size_t consumed_size = section.size + (separator != nullptr);
    *bytes = (Bytes){bytes->data + consumed_size, bytes->size - consumed_size};
    return section;
}

// `bytes` has three sections: the model part, the object settings, and the palette of either slicer.
static void fuzz_slicer_project(Bytes bytes) {
    const Bytes model = consume_section(&bytes);
    const Bytes settings = consume_section(&bytes);
    const bool is_json = bytes.size > 0 && bytes.data[0] == '{';
    const ArchivePart parts[] = {
        {"3D/3dmodel.model", model},
        {"Metadata/model_settings.config", settings},
        {is_json ? "Metadata/project_settings.config" : "Metadata/Slic3r_PE.config", bytes}};
    load_and_render_archive(parts, COUNT_OF(parts), "3mf");
}

// The sections of `bytes` are the names and contents of entries, alternately.
static void fuzz_archive_entries(Bytes bytes) {
    char names[MAX_ENTRY_COUNT][MAX_NAME_SIZE];
    ArchivePart parts[MAX_ENTRY_COUNT] = {{"textures/checker.png", checker_image}};
    size_t part_count = 1;
    while (part_count < MAX_ENTRY_COUNT && bytes.size > 0) {
        const Bytes name = consume_section(&bytes);
        // libzip rejects duplicate names, so each name has a unique prefix that path normalization removes.
        snprintf(names[part_count], MAX_NAME_SIZE, "%zu/../%.*s", part_count, (int)name.size,
                 (const char *)name.data);
        parts[part_count] = (ArchivePart){names[part_count], consume_section(&bytes)};
        part_count++;
    }
    load_and_render_archive(parts, part_count, "zip");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Bytes bytes = {data, size};
    if (strcmp(FORMAT, "mtl") == 0)
        fuzz_material_library(bytes);
    else if (strcmp(FORMAT, "references") == 0)
        fuzz_reference_listing(bytes);
    else if (strcmp(FORMAT, "3mf") == 0 && size > 0 && data[0] != 'P')
        fuzz_model_part(bytes);
    else if (strcmp(FORMAT, "slicer") == 0 && size > 0)
        fuzz_slicer_project(bytes);
    else if (strcmp(FORMAT, "zip") == 0 && size > 0 && data[0] != 'P')
        fuzz_archive_entries(bytes);
    else
        load_and_render_model(bytes, FORMAT);
    return 0;
}
