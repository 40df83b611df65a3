// Coplanar surfaces in whole scenes: both projections, turntables, shadows, and the shadow catcher.
#include "api_fixture.h"

#define RENDER_AND_CAMERA_SECTIONS \
    "[render]\nwidth = 96\nheight = 72\nframes = 7\nshadows = true\n[camera]\nturntable = true\n"
#define MATERIAL_SECTIONS                                                                            \
    "[material red]\nshader = gouraud\ncolor = #ff0000\n[material blue]\nshader = gouraud\ncolor = " \
    "#0000ff\n"
// The decal has larger triangles than the slab.
#define SLAB_NODE "[node slab]\nparent = root\nmesh = cube\ndivisions = 9\nscale = 1 0.1 1\nmaterial = red\n"
#define DECAL_NODE                                                                                           \
    "[node decal]\nparent = root\nmesh = plane\ndivisions = 1\nscale = 0.6\nposition = 0 0.1 0\nmaterial = " \
    "blue\n"
#define ROOT_NODE "[node root]\nrotation = 7 20 -4\n"

// Compares `scene_text` with a reference whose decal is offset by 1/40 of a pixel along its normal, in the
// pixels whose vertical neighbors are also covered by the reference's decal.
static void check_decal(EngineFixture *fixture, const char *scene_text, const char *const *overrides) {
    TinctScene *scene =
        load_text(fixture, "decal.ini", scene_text, &(TinctLoadOptions){.overrides = overrides});
    TinctScene *offset_scene =
        load_text(fixture, "decal.ini", scene_text, &(TinctLoadOptions){.overrides = overrides});
    set_key(offset_scene, "node:decal:position=0 0.1008 0");
    for (int frame_index = 0; frame_index < 7; frame_index++) {
        const TestImage image = render_test_image(scene, frame_index / 30.0);
        const TestImage expected_image = render_test_image(offset_scene, frame_index / 30.0);
        int decal_pixel_count = 0;
        for (int i = image.width; i < image.width * (image.height - 1); i++) {
            if (expected_image.pixels[i - image.width][0] || expected_image.pixels[i][0] ||
                expected_image.pixels[i + image.width][0])
                continue;
            assert_int_equal(image.pixels[i][0], 0);
            assert_near(image.pixels[i][2], expected_image.pixels[i][2], 2);
            decal_pixel_count++;
        }
        assert_true(decal_pixel_count > 50);
    }
    tinct_scene_destroy(scene);
    tinct_scene_destroy(offset_scene);
}

static void test_decal_is_unoccluded_and_unshadowed_in_every_frame(void **state) {
    const char *scene_texts[] = {RENDER_AND_CAMERA_SECTIONS MATERIAL_SECTIONS ROOT_NODE SLAB_NODE DECAL_NODE,
                                 RENDER_AND_CAMERA_SECTIONS MATERIAL_SECTIONS ROOT_NODE DECAL_NODE SLAB_NODE};
    for (size_t i = 0; i < COUNT_OF(scene_texts); i++) {
        check_decal(*state, scene_texts[i], OVERRIDES("render.samples=4"));
        check_decal(*state, scene_texts[i], OVERRIDES("camera.projection=orthographic"));
        check_decal(*state, scene_texts[i],
                    OVERRIDES("camera.projection=orthographic", "material.alpha=mask"));
        check_decal(*state, scene_texts[i],
                    OVERRIDES("render.samples=1", "camera.fov=3", "material:blue:alpha=blend"));
        check_decal(*state, scene_texts[i], OVERRIDES("node:root:scale=1e-5", "node:root:position=1000 0 0"));
    }
}

static void test_shadow_catcher_does_not_darken_coplanar_mesh(void **state) {
    TinctScene *scene =
        load_text(*state, "floor.ini",
                  "[render]\nwidth = 96\nheight = 72\nshadows = true\nbackground = transparent\n"
                  "[node box]\nmesh = cube\n[node floor]\nmesh = plane\nscale = 3\nposition = 0 -1 0\n",
                  nullptr);
    set_key(scene, "render.ground=false");
    const TestImage expected_image = render_test_image(scene, 0);
    set_key(scene, "render.ground=true");
    const TestImage image = render_test_image(scene, 0);
    assert_true(compute_channel_mean(image, 3) > compute_channel_mean(expected_image, 3));
    for (int i = 0; i < image.width * image.height; i++)
        if (expected_image.pixels[i][3] == 255)
            assert_near(image.pixels[i][1], expected_image.pixels[i][1], 2);
    tinct_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decal_is_unoccluded_and_unshadowed_in_every_frame),
        cmocka_unit_test(test_shadow_catcher_does_not_darken_coplanar_mesh),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
