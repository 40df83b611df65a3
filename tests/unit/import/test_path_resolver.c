// Path resolution, and its confinement to the allowed directories.
#include "unit/import/fixture.h"

#include <sys/stat.h>
#include <unistd.h>

typedef const char *(*ModelWriter)(const char *texture_reference);

static const char *write_textured_obj(const char *texture_reference) {
    write_temporary_text("model/a.mtl", format_string("newmtl a\nmap_Kd %s\n", texture_reference));
    return write_temporary_text("model/a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
}

static const char *write_textured_ply(const char *texture_reference) {
    return write_temporary_text(
        "model/a.ply", format_string("ply\nformat ascii 1.0\ncomment TextureFile %s\nelement vertex 1\n"
                                     "property float x\nproperty float y\nend_header\n0 0\n",
                                     texture_reference));
}

static const char *write_gltf(const char *buffer_uri, const char *image_uri) {
    return write_temporary_text(
        "model/a.gltf",
        format_string(
            "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{\"mesh\":0}],"
            "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"material\":0}]}],"
            "\"accessors\":[{\"bufferView\":0,\"componentType\":5120,\"type\":\"VEC3\",\"count\":3}],"
            "\"bufferViews\":[{\"buffer\":0,\"byteLength\":12}],\"buffers\":[{\"byteLength\":12,"
            "\"uri\":\"%s\"}],"
            "\"materials\":[{\"emissiveTexture\":{\"index\":0}}],\"textures\":[{\"source\":0}],"
            "\"images\":[{\"uri\":\"%s\"}]}",
            buffer_uri, image_uri));
}

static const char *write_textured_gltf(const char *texture_reference) {
    return write_gltf("wood.png", texture_reference);
}

static int create_directories(void **) {
    const char *const image_paths[] = {"model/wood.png", "model/Maps/Old Oak.PNG", "model/textures/pine.png",
                                       "model-private/secret.png"};
    for (size_t i = 0; i < COUNT_OF(image_paths); i++)
        write_sample_image(image_paths[i]);
    return symlink("../model-private/secret.png", get_temporary_path("model/link.png")) ||
           symlink("../model-private", get_temporary_path("model/linked_directory")) ||
           symlink("wood.png", get_temporary_path("model/alias.png")) ||
           symlink("/dev/zero", get_temporary_path("model/device.png")) ||
           symlink("loop.png", get_temporary_path("model/loop.png")) ||
           mkfifo(get_temporary_path("model/pipe.png"), 0600);
}

static void test_nonportable_paths_are_resolved(void **) {
    const char *const references[] = {
        "./wood.png",
        "WOOD.png",
        "alias.png",
        "../model/wood.png",
        "Maps/Old Oak.PNG",
        "\"maps\\old oak.png\"",
        "C:\\Users\\me\\Maps\\Old Oak.png",
        "/home/me/work/wood.png",
        "file:///D:/wood.png",
        "..\\art\\pine.png",
        get_temporary_path("model/wood.png"),
    };
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        load_file(write_textured_obj(references[i]));
        assert_string_equal(warnings, "");
        assert_int_equal(scene->images.count, 1);
    }
}

static void test_texture_path_is_relative_to_library(void **) {
    write_temporary_text("model/Maps/b.mtl", "newmtl a\nmap_Kd Old Oak.PNG\nmap_Ke ../wood.png\n");
    const Material *material =
        load_text("model/b.obj", "mtllib maps\\b.mtl\nv 0 0 0\np 1\n")->submeshes.items[0].material;
    assert_non_null(material->texture.image);
    assert_non_null(find_parameter(material, "emissive_map"));
    assert_int_equal(scene->files.count, 4);
}

static void test_files_outside_allowed_directories_are_not_read(void **) {
    const ModelWriter writers[] = {write_textured_obj, write_textured_ply, write_textured_gltf};
    const char *const references[] = {
        "../model-private/secret.png",
        "Maps/../../model-private/secret.png",
        "%2e%2e%2fmodel-private/secret.png",
        "link.png",
        "LINK.png",
        "linked_directory/secret.png",
        "device.png",
        "loop.png",
        get_temporary_path("model-private/secret.png"),
        format_string("file://%s", get_temporary_path("model-private/secret.png")),
    };
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        for (size_t k = 0; k < COUNT_OF(writers); k++) {
            const bool is_loaded = try_import(writers[k](references[i]));
            assert_int_equal(scene->images.count, 0);
            assert_contains(is_loaded ? warnings : last_error.message, "--asset-dir");
        }
        assert_false(try_import(write_gltf(references[i], "wood.png")));
        assert_contains(last_error.message, "--asset-dir");
    }
    write_temporary_text("model-private/secret.mtl", "newmtl secret\n");
    assert_null(load_text("model/b.obj", "mtllib ../model-private/secret.mtl\nv 0 0 0\np 1\n")
                    ->submeshes.items[0]
                    .material);
}

static void test_asset_directory_is_readable(void **) {
    options.asset_dirs = (const char *[]){get_temporary_path("model-private"), nullptr};
    const char *const references[] = {"../model-private/secret.png", "link.png", "secret.png"};
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        load_file(write_textured_obj(references[i]));
        assert_int_equal(scene->images.count, 1);
    }
    options.asset_dirs = nullptr;
}

static void test_pipe_is_rejected_without_blocking(void **) {
    assert_false(try_import(write_textured_obj("pipe.png")));
    assert_contains(last_error.message, "pipe.png: is not a regular file");
    assert_false(try_import(write_gltf("pipe.png", "wood.png")));
    assert_contains(get_import_error("model/b.obj", "mtllib pipe.png\nv 0 0 0\np 1\n"),
                    "is not a regular file");
}

static void test_missing_texture_warns_unless_strict(void **) {
    const char *path = write_textured_obj("missing.png");
    load_file(path);
    assert_contains(warnings, "a.mtl:2: the texture 'missing.png' is missing: searched /");
    options.reporter.is_strict = true;
    assert_false(try_import(path));
    options.reporter.is_strict = false;
    assert_contains(last_error.message, "the texture 'missing.png' is missing");
    write_temporary_text("model/layers.psd", "8BPS");
    load_file(write_textured_obj("layers.psd"));
    assert_contains(warnings, "convert it to PNG");
    write_temporary_text("model/truncated.png", "\x89PNG");
    load_file(write_textured_obj("truncated.png"));
    assert_only_warning("; the texture is ignored");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nonportable_paths_are_resolved),
        cmocka_unit_test(test_texture_path_is_relative_to_library),
        cmocka_unit_test(test_files_outside_allowed_directories_are_not_read),
        cmocka_unit_test(test_asset_directory_is_readable),
        cmocka_unit_test(test_pipe_is_rejected_without_blocking),
        cmocka_unit_test(test_missing_texture_warns_unless_strict),
    };
    return cmocka_run_group_tests(tests, create_directories, release_scene);
}
