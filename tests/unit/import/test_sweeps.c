// Under allocation failure, truncation and corruption, loading yields the correct frame or an error. The ASan
// build detects leaks.
#include "support/allocations.h"
#include "unit/import/fixture.h"

#include <string.h>
#include <tinct/tinct.h>

static constexpr int FRAME_SIDE_LENGTH = 16;

typedef struct Frame {
    uint8_t pixels[FRAME_SIDE_LENGTH * FRAME_SIDE_LENGTH * 4];
} Frame;

typedef struct SampleFile {
    const char *name;
    // Trailing bytes whose removal is undetectable or does not change the model. OBJ has no end marker, so
    // any prefix may load.
    size_t optional_tail_size;
} SampleFile;

static const SampleFile SAMPLE_FILES[] = {
    {"obj/house.obj", SIZE_MAX}, {"obj/colors.obj", SIZE_MAX}, {"obj/zbrush.obj", SIZE_MAX},
    {"ply/splats.ply", 1},       {"stl/binary.stl", 0},        {"stl/colors.stl", 0},
    {"stl/text.stl", SIZE_MAX},  {"ply/text.ply", 1},          {"ply/big_endian.ply", 0},
    {"ply/points.ply", 0},       {"ply/edges.ply", 1},         {"3mf/properties.3mf", 0},
    {"3mf/painted.3mf", 0},      {"zip/nested.zip", 0},        {"gltf/figure.glb", 0},
    {"gltf/figure.gltf", 1},     {"off/colors.off", 1},        {"gltf/meshopt_v1.glb", 0},
    {"gltf/specular.gltf", 1},   {"gltf/pointers.gltf", 1},
};

static TinctEngine *engine;

static int create_engine(void **) {
    const char *plugin_directories[] = {BUILD_DIR "/plugins", nullptr};
    engine = tinct_engine_create(&(TinctEngineOptions){.threads = 1, .plugin_dirs = plugin_directories},
                                 &last_error);
    return !engine;
}

static int destroy_engine(void **state) {
    tinct_engine_destroy(engine);
    return release_scene(state);
}

static bool render_model(Bytes bytes, const char *path, const char *shader, Frame *frame) {
    const TinctLoadOptions load_options = {
        .asset_dirs = (const char *[]){SAMPLE_DIRECTORY "obj", nullptr},
        .overrides = (const char *[]){"render.width=16", "render.height=16", nullptr},
        .shader = shader,
    };
    last_error.message[0] = '\0';
    TinctScene *loaded_scene =
        tinct_scene_load_memory(engine, bytes.data, bytes.size, path, &load_options, &last_error);
    const bool is_rendered =
        loaded_scene && tinct_render(loaded_scene, 0, &(TinctTarget){.pixels = frame->pixels}, &last_error);
    tinct_scene_destroy(loaded_scene);
    assert_true(is_rendered || last_error.message[0]);
    return is_rendered;
}

static Bytes read_sample(const char *name) {
    Bytes bytes = {0};
    assert_ok(file_read(format_string(SAMPLE_DIRECTORY "%s", name), &bytes, &last_error), last_error);
    return bytes;
}

static Bytes get_text_bytes(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static void run_allocation_failure_sweep(Bytes bytes, const char *path) {
    Frame expected_frame;
    Frame frame;
    assert_ok(render_model(bytes, path, "gouraud", &expected_frame), last_error);
    allocation_call_count = 0;
    assert_ok(render_model(bytes, path, "gouraud", &expected_frame), last_error);
    const long allocation_count = allocation_call_count;
    assert_true(allocation_count > 20);
    for (failing_allocation_index = 0; failing_allocation_index < allocation_count;
         failing_allocation_index++) {
        allocation_call_count = 0;
        if (render_model(bytes, path, "gouraud", &frame))
            assert_memory_equal(&frame, &expected_frame, sizeof frame);
        else
            assert_contains(last_error.message, "out of memory");
    }
    failing_allocation_index = -1;
}

static void test_allocation_failure_is_reported(void **) {
    for (size_t i = 0; i < COUNT_OF(SAMPLE_FILES); i++) {
        Bytes bytes = read_sample(SAMPLE_FILES[i].name);
        run_allocation_failure_sweep(bytes, format_string(SAMPLE_DIRECTORY "%s", SAMPLE_FILES[i].name));
        file_release(&bytes);
    }
    run_allocation_failure_sweep(get_text_bytes("mtllib MAPS.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"),
                                 SAMPLE_DIRECTORY "mtl/a.obj");
    run_allocation_failure_sweep(get_text_bytes("v 0 0 0\nv 1 0 0\nv 0 1 0\nv nan 0 0\nf 1 2 3\nl 1 4\n"),
                                 "a.obj");
    write_temporary_text("packed.mtl",
                         "newmtl a\nmap_Kd -mm 0 2 -s 2 checker.png\nmap_d -imfchan r -s 3 checker.png\n");
    run_allocation_failure_sweep(get_text_bytes("mtllib packed.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"),
                                 get_temporary_path("a.obj"));
    run_allocation_failure_sweep(
        get_text_bytes("solid\nfacet\nvertex 0 0 0 vertex 1 0 0 vertex 1 1 0 vertex 0 1 0 endfacet endsolid"),
        "a.stl");
}

static bool count_reference(void *reference_count, const ReferencedFile *, TinctError *) {
    ++*(size_t *)reference_count;
    return true;
}

// An incomplete listing that reported success would exclude a referenced file from the overwrite guard.
static void run_listing_failure_sweeps(Bytes bytes, const char *name) {
    const char *path = nullptr;
    size_t expected_reference_count = 0;
    for (size_t prefix_size = 0; prefix_size <= bytes.size; prefix_size++) {
        path = write_temporary_file(name, bytes.data, prefix_size);
        expected_reference_count = 0;
        allocation_call_count = 0;
        assert_ok(
            import_list_references(path, &options, count_reference, &expected_reference_count, &last_error),
            last_error);
    }
    assert_true(expected_reference_count > 1);
    const long allocation_count = allocation_call_count;
    for (failing_allocation_index = 0; failing_allocation_index < allocation_count;
         failing_allocation_index++) {
        allocation_call_count = 0;
        size_t reference_count = 0;
        if (import_list_references(path, &options, count_reference, &reference_count, &last_error))
            assert_int_equal(reference_count, expected_reference_count);
        else
            assert_int_equal(last_error.code, TINCT_ERROR_OUT_OF_MEMORY);
    }
    failing_allocation_index = -1;
}

static void test_listing_handles_truncation_and_allocation_failure(void **) {
    write_temporary_text("input.mtl", "map_Ka a.png\n");
    const char *const cases[][2] = {{"references/names.txt", "listed.obj"},
                                    {"references/names.txt", "listed.ply"},
                                    {"references/names.txt", "listed.gltf"},
                                    {"references/names.gz", "listed.blend"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bytes bytes = read_sample(cases[i][0]);
        run_listing_failure_sweeps(bytes, cases[i][1]);
        file_release(&bytes);
    }
}

static void test_truncated_model_is_rejected(void **) {
    for (size_t i = 0; i < COUNT_OF(SAMPLE_FILES); i++) {
        const SampleFile *sample = &SAMPLE_FILES[i];
        const char *path = format_string(SAMPLE_DIRECTORY "%s", sample->name);
        Bytes bytes = read_sample(sample->name);
        for (size_t prefix_size = 0; prefix_size < bytes.size; prefix_size++) {
            Frame frame;
            if (!render_model((Bytes){bytes.data, prefix_size}, path, "gouraud", &frame))
                assert_contains(last_error.message, sample->name);
            else if (bytes.size - prefix_size > sample->optional_tail_size)
                fail_msg("%s was rendered from %zu of its %zu bytes", sample->name, prefix_size, bytes.size);
        }
        file_release(&bytes);
    }
}

static void test_truncated_library_or_scene_error_names_file(void **) {
    const char *mtl_text = read_text_file(SAMPLE_DIRECTORY "mtl/maps.mtl");
    const char *model_path =
        write_temporary_text("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    for (size_t prefix_size = 0; prefix_size < strlen(mtl_text); prefix_size++) {
        write_temporary_file("a.mtl", mtl_text, prefix_size);
        if (!try_import(model_path))
            assert_contains(last_error.message, "a.mtl:");
    }
    const char *text = read_text_file(SAMPLE_DIRECTORY "ini/scene.ini");
    for (size_t prefix_size = 0; prefix_size < strlen(text); prefix_size++) {
        Frame frame;
        if (!render_model((Bytes){(const uint8_t *)text, prefix_size}, "scene.ini", "gouraud", &frame))
            assert_contains(last_error.message, "scene.ini");
    }
}

// Replaces each 32-bit word of a binary sample's data with each extreme value.
static void test_extreme_floats_render_or_name_file(void **) {
    const float extreme_values[] = {NAN, -INFINITY, 3e38F, 1e17F, 1e-44F};
    const struct {
        const char *name;
        size_t data_size;
    } samples[] = {{"stl/binary.stl", 50}, {"ply/points.ply", 15}, {"gltf/figure.glb", 164}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Bytes bytes = read_sample(samples[i].name);
        uint8_t *bytes_end = (uint8_t *)bytes.data + bytes.size;
        for (uint8_t *word = bytes_end - samples[i].data_size; word + 4 <= bytes_end; word += 4) {
            uint8_t original_bytes[4];
            memcpy(original_bytes, word, 4);
            for (size_t k = 0; k < COUNT_OF(extreme_values); k++) {
                Frame frame;
                memcpy(word, &extreme_values[k], 4);
                if (!render_model(bytes, format_string(SAMPLE_DIRECTORY "%s", samples[i].name), "gouraud",
                                  &frame))
                    assert_contains(last_error.message, samples[i].name);
            }
            memcpy(word, original_bytes, 4);
        }
        file_release(&bytes);
    }
}

static void test_degenerate_faces_do_not_change_frame(void **) {
    const char *reference_text =
        "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 1 0 0\nvt nan inf\nvn 0 0 0\nf 1/1/1 2/1/1 3/1/1\n";
    const char *const shaders[] = {"flat", "gouraud", "metallic"};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        Frame expected_frame;
        Frame frame;
        assert_ok(render_model(get_text_bytes(reference_text), "a.obj", shaders[i], &expected_frame),
                  last_error);
        assert_memory_not_equal(expected_frame.pixels, expected_frame.pixels + 4, sizeof expected_frame - 4);
        assert_ok(render_model(get_text_bytes(format_string("%sf 1 1 1\nf 1 2 2\nf 2 1 4\n", reference_text)),
                               "a.obj", shaders[i], &frame),
                  last_error);
        assert_memory_equal(&frame, &expected_frame, sizeof frame);
    }
}

static void test_zero_size_model_is_reported(void **) {
    const char *const shaders[] = {"pbr", "blend, fur", "toon"};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        Frame frame;
        assert_false(render_model(get_text_bytes("v 5 5 5\nf 1 1 1\n"), "a.obj", shaders[i], &frame));
        assert_contains(last_error.message, "a.obj: nothing is drawn");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_allocation_failure_is_reported),
        cmocka_unit_test(test_listing_handles_truncation_and_allocation_failure),
        cmocka_unit_test(test_truncated_model_is_rejected),
        cmocka_unit_test(test_truncated_library_or_scene_error_names_file),
        cmocka_unit_test(test_extreme_floats_render_or_name_file),
        cmocka_unit_test(test_degenerate_faces_do_not_change_frame),
        cmocka_unit_test(test_zero_size_model_is_reported),
    };
    return cmocka_run_group_tests(tests, create_engine, destroy_engine);
}
