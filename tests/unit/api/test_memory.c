// Allocation counts, and recovery from allocation failures.
#include "support/allocations.h"
#include "unit/config/fixture.h"

#include <string.h>

static const char FEATURE_INI[] =
    "[render]\nwidth = 96\nheight = 80\nframes = 6\nfps = 6\nshadows = true\nground = true\n"
    "[camera]\nturntable = true\n"
    "[light]\ndirection = -1 -3 -2\n[light]\nposition@0 = 0 4 0\nposition@1 = 2 4 0\n"
    "[material glass]\nopacity@0 = 0.3\nopacity@1 = 0.8\ntexture = checker.tga\n"
    "[material]\ncolor@0 = #ff0000\ncolor@1 = #0000ff\n"
    "[node rig]\nmesh = rig.gltf\nposition = 0 1 0\n"
    "[node]\nmesh = torus\ndivisions = 6\nspin = 90 0 0\n"
    "[node]\nmesh = quad.obj\nmaterial = glass\nparent = left\n";

static uint8_t rendered_pixels[96 * 80 * 4];

static bool render_frame(TinctScene *scene, double time) {
    static float depth_buffer[96 * 80];
    static uint32_t node_ids[96 * 80];
    return tinct_render(scene, time, &(TinctTarget){rendered_pixels, 0, depth_buffer, node_ids}, &last_error);
}

// Buffers grow during the first pass over the frames. On the one thread of `serial_engine`, the second pass
// needs the same capacities.
static void assert_no_steady_state_allocation(TinctEngine *serial_engine, const char *shader_chain,
                                              const char *override) {
    TinctLoadOptions options = *OVERRIDES(override);
    options.shader = shader_chain;
    TinctScene *scene = tinct_scene_load(serial_engine, write_temporary_text("features.ini", FEATURE_INI),
                                         &options, &last_error);
    assert_ok(scene, last_error);
    long allocation_counts[2];
    for (int pass_index = 0; pass_index < 2; pass_index++) {
        allocation_call_count = 0;
        for (int frame_index = 0; frame_index < 6; frame_index++) {
            const TinctTransform transform = {{0, 0.1 * frame_index, 0}, .scale = {1, 1, 1}};
            assert_ok(tinct_node_set_transform(scene, 1, &transform, &last_error) &&
                          render_frame(scene, frame_index / 6.0),
                      last_error);
        }
        allocation_counts[pass_index] = allocation_call_count;
    }
    tinct_scene_destroy(scene);
    assert_true(allocation_counts[0] > 0);
    if (allocation_counts[1] > 0)
        fail_msg("%s with %s: %ld allocations in steady-state frames, expected 0", shader_chain, override,
                 allocation_counts[1]);
}

static void test_steady_state_frames_do_not_allocate(void **) {
    write_animated_model();
    write_quad_model();
    const char *plugin_directories[] = {BUILD_DIR "/plugins", nullptr};
    TinctEngine *serial_engine = tinct_engine_create(
        &(TinctEngineOptions){.threads = 1, .plugin_dirs = plugin_directories}, &last_error);
    const TinctPluginFile *plugin_files = nullptr;
    size_t plugin_count = 0;
    assert_ok(serial_engine &&
                  registry_list_plugins(engine->registry, &plugin_files, &plugin_count, &last_error),
              last_error);
    assert_true(plugin_count > 0);
    for (size_t i = 0; i < plugin_count; i++) {
        const TinctPlugin *plugin = registry_find_plugin(serial_engine->registry, plugin_files[i].name,
                                                         (SourceLocation){}, &last_error);
        assert_ok(plugin, last_error);
        if (tinct_plugin_get_kind(plugin) == TINCT_KIND_EFFECT) {
            assert_no_steady_state_allocation(serial_engine, "pbr",
                                              format_string("render.effects=%s", plugin->name));
            continue;
        }
        const char *shader_chain =
            format_string("%s%s", plugin->name, plugin->shade_fragments ? "" : ", gouraud");
        assert_no_steady_state_allocation(serial_engine, shader_chain, "render.samples=4");
        assert_no_steady_state_allocation(serial_engine, shader_chain, "render.samples=1");
    }
    assert_no_steady_state_allocation(serial_engine, "blend, flat", "material.amount@1=1");
    assert_no_steady_state_allocation(serial_engine, "blend, fur", "material.wobble=1");
    assert_no_steady_state_allocation(serial_engine, "flat", "render.supersample=2");
    tinct_engine_destroy(serial_engine);
}

static void test_repeated_edits_do_not_grow_arena(void **) {
    TinctScene *scene = load_ini(FEATURE_INI, nullptr);
    Arena arena = {};
    for (int i = 0; i < 50; i++) {
        arena = i == 4 ? scene->scene->arena : arena;
        assert_ok(tinct_scene_set_shader(scene, i % 2 ? "flat" : "blend, toon", &last_error), last_error);
        set_key(scene, format_string("material:glass:opacity@1=0.%d", i));
        set_key(scene, format_string("camera.azimuth=%d", i));
        set_key(scene, format_string("node:rig:clip=%s", i % 2 ? "Rise" : "Slide"));
        set_key(scene, format_string("node:swapped:mesh=%s", i % 2 ? "rig.gltf" : "quad.obj"));
        const uint32_t node_id =
            add_node(scene, (TinctNodeOptions){format_string("n%d", i), .mesh = "rig.gltf"});
        assert_ok(tinct_scene_remove_node(scene, node_id, &last_error), last_error);
    }
    assert_memory_equal(&arena, &scene->scene->arena, sizeof arena);
}

// Loads the scene at `path`, applies each kind of edit, and renders a frame.
static bool run_api_sequence(const char *path) {
    static const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    const char *plugin_directories[] = {BUILD_DIR "/plugins", nullptr};
    TinctEngine *private_engine = tinct_engine_create(
        &(TinctEngineOptions){.threads = 1, .plugin_dirs = plugin_directories}, &last_error);
    const TinctLoadOptions *options =
        OVERRIDES("material.shader=gouraud", "render.shadows=no", "render.frames=2", "material.specular=1",
                  "effect:bloom:intensity=1");
    TinctScene *scene =
        private_engine ? tinct_scene_load(private_engine, path, options, &last_error) : nullptr;
    const TinctTextureData texture = {.data = "\xff\xff\xff\xff", .byte_count = 4, .width = 1, .height = 1};
    char *printed_ini = nullptr;
    const bool has_succeeded =
        scene &&
        tinct_scene_add(scene, "[material new]\nshader = blend, flat\namount@1 = 1\n", &last_error) &&
        tinct_scene_add_mesh(scene, "custom", &(TinctMeshData){3, positions, .corners = 3}, &last_error) &&
        tinct_scene_add_node(scene, &(TinctNodeOptions){"custom", 1, "custom", .material = "new"},
                             &last_error) &&
        tinct_scene_set(scene, "node:second:mesh=rig.gltf", &last_error) &&
        tinct_scene_add_texture(scene, "white", &texture, &last_error) &&
        tinct_scene_set(scene, "material:new:texture=white", &last_error) &&
        tinct_scene_update_texture(scene, "white", &texture, &last_error) &&
        tinct_scene_remove_node(scene, tinct_node_find(scene, "second"), &last_error) &&
        (printed_ini = tinct_scene_to_ini(scene, &last_error)) && render_frame(scene, 0.1);
    free(printed_ini);
    const TinctError first_error = last_error;
    // The scene must still render after a failed call.
    if (scene && !has_succeeded)
        assert_ok(render_frame(scene, 0.1), last_error);
    last_error = first_error;
    tinct_scene_destroy(scene);
    tinct_engine_destroy(private_engine);
    return has_succeeded;
}

static void test_allocation_failure_is_reported(void **) {
    static uint8_t expected_pixels[sizeof rendered_pixels];
    const char *path = write_temporary_text("features.ini", FEATURE_INI);
    allocation_call_count = 0;
    assert_ok(run_api_sequence(path), last_error);
    memcpy(expected_pixels, rendered_pixels, sizeof rendered_pixels);
    const long allocation_count = allocation_call_count;
    for (failing_allocation_index = 0; failing_allocation_index < allocation_count;
         failing_allocation_index++) {
        allocation_call_count = 0;
        if (run_api_sequence(path))
            assert_memory_equal(expected_pixels, rendered_pixels, sizeof rendered_pixels);
        else
            assert_contains(last_error.message, "memory");
    }
    failing_allocation_index = -1;
}

static void test_allocation_failure_rolls_back_edit(void **) {
    TinctScene *scene =
        load_ini(FEATURE_INI, OVERRIDES("material.shader=flat", "render.shadows=no", "render.width=16"));
    const char *expected_text = print_scene(scene);
    const TestImage expected_image = render_test_image(scene, 0.5);
    const char *edit_ini =
        "[render]\nframes = 1\n[node rig]\nmesh = quad.obj\n[node new]\nmesh = rig.gltf\nup = z\n"
        "position@2 = 1\n[light new]\nparent = new\n[material glass]\ntexture = none\nopacity@2 = 1\n";
    for (long allocation_index = 0;; allocation_index++) {
        allocation_call_count = 0;
        failing_allocation_index = allocation_index;
        const bool has_succeeded = tinct_scene_add(scene, edit_ini, &last_error);
        failing_allocation_index = -1;
        if (has_succeeded)
            break;
        assert_contains(last_error.message, "memory");
        assert_string_equal(print_scene(scene), expected_text);
        assert_true(is_same_image(render_test_image(scene, 0.5), expected_image));
    }
    assert_string_not_equal(print_scene(scene), expected_text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_steady_state_frames_do_not_allocate),
        cmocka_unit_test(test_repeated_edits_do_not_grow_arena),
        cmocka_unit_test(test_allocation_failure_rolls_back_edit),
        cmocka_unit_test(test_allocation_failure_is_reported),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
