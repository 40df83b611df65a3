// A frame that reuses cached passes must equal the first frame of a newly loaded scene.
#include "api_fixture.h"

#include "api/api.h"
#include "render/passes/render_pass.h"

#include <string.h>

#define RENDER_SECTION                                                                                  \
    "[render]\nwidth = 64\nheight = 48\nshadows = true\nground = true\nbackground = #ffffff\nframes = " \
    "12\nfps = 4\n"
#define STUDIO_SCENE                                                                               \
    RENDER_SECTION "[material a]\nshader = pbr\n[material b]\nshader = gouraud\n"                  \
                   "[node sphere]\nmesh = sphere\ndivisions = 8\nmaterial = a\nposition = 0 2 0\n" \
                   "[node slab]\nmesh = cube\nmaterial = b\nscale = 2 0.2 2\n"
#define DIRECTIONAL_LIGHT "[light sun]\ndirection = -1 -3 -1\n"
#define FIXED_CAMERA "[camera]\nposition = 6 5 9\ntarget = 0 1 0\n"

// Writes a 2 by 1 Radiance image to `file_name`. `is_left_bright` selects the bright pixel.
static void write_environment_map(const char *file_name, bool is_left_bright) {
    char file_bytes[] = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n\x80\x80\x80\x7e\x80\x80\x80\x7e";
    file_bytes[sizeof file_bytes - (is_left_bright ? 6 : 2)] = '\x82';
    write_temporary_file(file_name, file_bytes, sizeof file_bytes - 1);
}

static TestImage render_reloaded_scene(EngineFixture *fixture, const char *scene_text,
                                       const char *const *edits, size_t edit_count, double time) {
    TinctScene *scene = load_text(fixture, "reloaded.ini", scene_text, nullptr);
    for (size_t i = 0; i < edit_count; i++)
        set_key(scene, edits[i]);
    const TestImage image = render_test_image(scene, time);
    tinct_scene_destroy(scene);
    return image;
}

// Each element of `edits` must also change the image, so that the comparison can detect a stale cache.
static void check_edits(EngineFixture *fixture, const char *scene_text, const char *const *edits) {
    TinctScene *scene = load_text(fixture, "edited.ini", scene_text, nullptr);
    TestImage previous_image = render_test_image(scene, 0.5);
    for (size_t i = 0; edits[i]; i++) {
        set_key(scene, edits[i]);
        const TestImage image = render_test_image(scene, 0.5);
        assert_images_equal(image, render_reloaded_scene(fixture, scene_text, edits, i + 1, 0.5), edits[i]);
        if (image.width == previous_image.width && compute_max_difference(image, previous_image) == 0)
            fail_msg("the edit %s changes no pixel", edits[i]);
        previous_image = image;
    }
    tinct_scene_destroy(scene);
}

static void test_environment_and_settings_edits_match_reloaded_scene(void **state) {
    write_environment_map("left.hdr", true);
    write_environment_map("right.hdr", false);
    check_edits(*state, STUDIO_SCENE,
                OVERRIDES("environment.rotation=70", "environment.intensity=0.5", "environment.ambient=0.3",
                          "environment.map=left.hdr", "environment.map=right.hdr", "environment.map=left.hdr",
                          "environment.map=none", "render.shadow_softness=9", "render.shadows=false",
                          "render.shadows=true", "render.ground=false", "render.ground=true",
                          "render.width=80", "render.supersample=2", "render.samples=1",
                          "render.background=transparent", "render.colorspace=display", "camera.azimuth=100",
                          "camera.elevation=-20", "camera.elevation=40", "camera.projection=orthographic",
                          "camera.turntable=true", "render.frames=7", "node:sphere:mesh=torus",
                          "material:a:shader=fur"));
}

// The ground level is part of the camera fit, so these edits do not move the lowest vertex.
static void test_light_node_and_material_edits_match_reloaded_scene(void **state) {
    check_edits(*state, STUDIO_SCENE DIRECTIONAL_LIGHT FIXED_CAMERA,
                OVERRIDES("light:sun:direction=2 -3 0", "light:sun:intensity=0.5", "light:sun:color=#ff8000",
                          "light:sun:shadow=false", "light:sun:shadow=true", "light:sun:follow_camera=true",
                          "light:sun:follow_camera=false", "node:sphere:position=1 2 0",
                          "node:sphere:scale=1 0.5 1", "node:sphere:rotation=0 0 40",
                          "node:sphere:spin=0 0 90", "node:sphere:spin=0 0 0", "material:a:color=#2040ff",
                          "material:a:metallic=1", "material:a:opacity=0.3", "material:a:opacity=0.7",
                          "node:sphere:material=b", "material:b:cull=front", "node:sphere:divisions=3",
                          "camera.position=-6 5 9", "camera.fov=50"));
}

static void test_occlusion_after_edits_matches_reloaded_scene(void **state) {
    check_edits(*state, STUDIO_SCENE FIXED_CAMERA,
                OVERRIDES("render.occlusion=true", "camera.fov=50", "node:sphere:position=1 1.3 0",
                          "node:sphere:divisions=3", "node:sphere:cast_shadow=false",
                          "node:sphere:cast_shadow=true", "material:a:opacity=0.3"));
    // The cube deforms inside the bounds of the other nodes.
    check_edits(*state,
                STUDIO_SCENE FIXED_CAMERA "[material c]\nshader = bend, pbr\n[node box]\nmesh = "
                                          "cube\nmaterial = c\nscale = 0.4\nposition = 1 0.6 1\n",
                OVERRIDES("render.occlusion=true", "material:c:shear=0.8", "material:c:shear=0.3"));
}

static void test_transform_edit_matches_reloaded_scene(void **state) {
    const char *scene_text = STUDIO_SCENE DIRECTIONAL_LIGHT FIXED_CAMERA;
    TinctScene *scene = load_text(*state, "edited.ini", scene_text, nullptr);
    render_test_image(scene, 0);
    const TinctTransform transform = {.position = {-1, 3, 0}, .scale = {1, 1, 1}};
    assert_true(tinct_node_set_transform(scene, tinct_node_find(scene, "sphere"), &transform, nullptr));
    assert_images_equal(
        render_test_image(scene, 0),
        render_reloaded_scene(*state, scene_text, OVERRIDES("node:sphere:position=-1 3 0"), 1, 0),
        "tinct_node_set_transform");
    tinct_scene_destroy(scene);
}

static void test_fitted_camera_is_unchanged_by_node_transform(void **state) {
    TinctScene *scene = load_text(*state, "edited.ini", STUDIO_SCENE, nullptr);
    TinctCamera cameras[2];
    assert_true(tinct_camera_get(scene, 0, &cameras[0], nullptr));
    const TinctTransform transform = {.position = {50, 0, 0}, .scale = {1, 1, 1}};
    assert_true(tinct_node_set_transform(scene, tinct_node_find(scene, "sphere"), &transform, nullptr));
    assert_true(tinct_camera_get(scene, 0, &cameras[1], nullptr));
    for (int k = 0; k < 3; k++) {
        assert_near(cameras[1].position[k], cameras[0].position[k], 0);
        assert_near(cameras[1].target[k], cameras[0].target[k], 0);
    }
    tinct_scene_destroy(scene);
}

// Between the frames, the scene is also queried for depth and for its camera at different times.
static void check_frame_order_independence(EngineFixture *fixture, const char *sections) {
    const char *scene_text = format_string(STUDIO_SCENE "%s", sections);
    const double times[] = {0.25, 1.5, 1.5, 0.25, 2.5, 1.25};
    TinctScene *scene = load_text(fixture, "animated.ini", scene_text, nullptr);
    TestImage images[COUNT_OF(times)];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        images[i] = render_test_image(scene, times[i]);
        assert_images_equal(images[i], render_reloaded_scene(fixture, scene_text, nullptr, 0, times[i]),
                            sections);
        const TinctRenderOutput depth_output = {TINCT_OUTPUT_DEPTH, .data = copy_test_image(images[i]).depth};
        assert_true(i != 3 || tinct_render_outputs(scene, times[4], &depth_output, 1, nullptr));
        assert_true(i != 4 || tinct_camera_get(scene, times[5], &(TinctCamera){}, nullptr));
    }
    if (compute_max_difference(images[0], images[1]) == 0)
        fail_msg("the frames are identical with %s", sections);
    tinct_scene_destroy(scene);
}

static void test_animated_frames_are_independent_of_earlier_frames(void **state) {
    const char *const animated_sections[] = {
        "[camera]\nturntable = true\n",
        DIRECTIONAL_LIGHT "[camera]\nturntable = true\n",
        "[camera]\nazimuth@0 = 0\nazimuth@3 = 90\n",
        "[node top]\nmesh = cube\nposition = 0 4 0\nspin = 0 0 20\n",
        "[light point]\ntype = point\nposition@0 = 0 6 0\nposition@3 = 3 4 0\n",
        "[material c]\nopacity@0 = 1\nopacity@2 = 0\n[node top]\nmesh = cube\nmaterial = c\nposition = 0 4 "
        "0\n",
        "[material c]\nshader = bend, flat\nfall_speed = 1\n[node top]\nmesh = cube\nmaterial = c\nposition "
        "= 0 5 "
        "0\n",
        "[material c]\nshader = blink\n[node top]\nmesh = cube\nmaterial = c\nposition = 3 1 0\n",
        "[material c]\nshader = blink\nhides_only_shadow = true\n[node top]\nmesh = cube\nmaterial = c\n"
        "position = 3 1 0\n",
    };
    for (size_t i = 0; i < COUNT_OF(animated_sections); i++)
        check_frame_order_independence(*state, animated_sections[i]);
}

static void assert_executed_passes(const TinctScene *scene, const char *expected_pass_names) {
    const char *actual_pass_names = "";
    for (size_t i = 0; i < tinct_get_pass_count(); i++) {
        const TinctPassStats stats = tinct_scene_get_pass_stats(scene, i);
        if (stats.status == TINCT_PASS_EXECUTED)
            actual_pass_names =
                format_string("%s%s%s", actual_pass_names, *actual_pass_names ? " " : "", stats.name);
    }
    assert_string_equal(actual_pass_names, expected_pass_names);
}

static void test_passes_execute_only_when_inputs_change(void **state) {
    TinctScene *scene = load_text(*state, "static.ini", STUDIO_SCENE, nullptr);
    render_test_image(scene, 0);
    assert_executed_passes(scene,
                           "camera_fit animation geometry environment view shadow_maps occluder_heights "
                           "shadow_catcher color");
    render_test_image(scene, 0);
    assert_executed_passes(scene, "color");
    render_test_image(scene, 1);
    assert_executed_passes(scene, "animation color");
    assert_int_equal(get_pass_status(scene, "shadow_maps"), TINCT_PASS_CACHED);
    set_key(scene, "camera.turntable=true");
    render_test_image(scene, 0);
    render_test_image(scene, 1);
    assert_executed_passes(scene, "animation view shadow_maps shadow_catcher color");
    set_key(scene, "render.shadows=false");
    set_key(scene, "render.ground=false");
    render_test_image(scene, 1);
    assert_executed_passes(scene, "camera_fit animation geometry view color");
    assert_int_equal(get_pass_status(scene, "shadow_maps"), TINCT_PASS_SKIPPED);
    tinct_scene_destroy(scene);
}

static void test_cancelled_frame_caches_no_stale_resource(void **state) {
    EngineFixture *fixture = *state;
    const char *scene_text = STUDIO_SCENE "[camera]\nturntable = true\n";
    TinctScene *scene = load_text(fixture, "cancelled.ini", scene_text, nullptr);
    const TestImage first_image = render_test_image(scene, 0);
    TinctError error;
    const TinctTarget target = get_image_target(copy_test_image(first_image));
    tinct_engine_cancel(fixture->engine);
    const bool is_rendered = tinct_render(scene, 1, &target, &error);
    tinct_engine_resume(fixture->engine);
    assert_false(is_rendered);
    assert_int_equal(error.code, TINCT_ERROR_CANCELLED);
    assert_images_equal(render_test_image(scene, 1),
                        render_reloaded_scene(fixture, scene_text, nullptr, 0, 1), "resumed");
    tinct_scene_destroy(scene);
}

// Overwrites a mesh and an image of `scene` in place, as when a freed slot is reused.
static void overwrite_assets(Scene *scene) {
    Mesh *mesh = scene->nodes.items[0]->mesh;
    const Image *image = scene->environment.image;
    scene->observer.on_release_mesh(scene->observer.context, mesh);
    scene->observer.on_release_image(scene->observer.context, image);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        mesh->positions[3 * i + 1] *= 0.99F;
    mesh->radius *= 2;
    memset(image->pixels, 0, sizeof(float[3]));
}

static void test_released_assets_are_evicted_from_every_cache(void **state) {
    write_environment_map("left.hdr", true);
    const TinctLoadOptions options = {.overrides =
                                          OVERRIDES("environment.map=left.hdr", "material:b:texture=left.hdr",
                                                    "material:a:shader=bend, pbr", "material:a:shear=0.1")};
    TestImage images[2];
    for (int is_cached = 0; is_cached < 2; is_cached++) {
        TinctScene *scene = load_text(*state, "released.ini", STUDIO_SCENE FIXED_CAMERA, &options);
        if (is_cached)
            assert_true(compute_max_difference(render_test_image(scene, 0), images[0]) > 0);
        overwrite_assets(scene->scene);
        images[is_cached] = render_test_image(scene, 0);
        tinct_scene_destroy(scene);
    }
    assert_images_equal(images[1], images[0], "overwritten assets");
}

static void test_each_pass_reads_only_earlier_resources(void **) {
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        assert_int_equal(pass_list_get_pass(i)->writes, i);
        assert_int_equal(pass_list_get_pass(i)->reads >> i, 0);
    }
    assert_null(pass_list_get_pass(RESOURCE_COUNT));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_environment_and_settings_edits_match_reloaded_scene),
        cmocka_unit_test(test_light_node_and_material_edits_match_reloaded_scene),
        cmocka_unit_test(test_occlusion_after_edits_matches_reloaded_scene),
        cmocka_unit_test(test_transform_edit_matches_reloaded_scene),
        cmocka_unit_test(test_fitted_camera_is_unchanged_by_node_transform),
        cmocka_unit_test(test_animated_frames_are_independent_of_earlier_frames),
        cmocka_unit_test(test_passes_execute_only_when_inputs_change),
        cmocka_unit_test(test_cancelled_frame_caches_no_stale_resource),
        cmocka_unit_test(test_released_assets_are_evicted_from_every_cache),
        cmocka_unit_test(test_each_pass_reads_only_earlier_resources),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
