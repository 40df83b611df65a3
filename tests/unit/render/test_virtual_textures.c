// Frames with textures that are decoded on demand. The reference scene loads the same pixels from memory, so
// its textures are fully resident.
#include "api_fixture.h"

#include "image/image.h"

#include <math.h>
#include <string.h>
#include <tinct/views.h>

// Two concentric alpha-masked spheres above a triplanar cube. The camera distance decreases with time.
static const char SCENE_TEXT[] =
    "[render]\nwidth = 64\nheight = 48\nshadows = true\nground = true\nanisotropic_filtering = true\n"
    "[camera]\ntarget = 0 0 0\nposition@0 = 0 4 12\nposition@4 = 0.2 0.3 1.2\n"
    "[material cutout]\nalpha = mask\ncull = none\n[material stone]\nshader = triplanar, pbr\n"
    "[node]\nmesh = sphere\nmaterial = cutout\n[node]\nmesh = sphere\nmaterial = cutout\nscale = 0.5\n"
    "[node]\nmesh = cube\nmaterial = stone\nposition = 0 -2 0\n";

// The total size of the images exceeds the threshold for loading a scene's textures eagerly.
static void generate_images(void) {
    assert_int_equal(
        run_command("test -f cutout.png || convert -size 700x600 -seed 1 xc: +noise Random "
                    "\\( +clone -sample 1700x1250! -quality 50 -write stone.jpg +delete \\) "
                    "\\( -size 7x6 pattern:gray50 -scale 700x600 \\) -alpha off -compose CopyOpacity "
                    "-composite -depth 8 -quality 10 cutout.png")
            .exit_status,
        0);
}

static void add_decoded_texture(TinctScene *scene, const char *file_name) {
    TinctError error;
    Image *image = image_load(get_temporary_path(file_name), &error);
    assert_ok(image, error);
    const TinctTextureData texture = {TINCT_TEXTURE_RGBA8, image->pixels, image_get_byte_count(image),
                                      image->width, .height = image->height};
    assert_ok(tinct_scene_add_texture(scene, file_name, &texture, &error), error);
    image_destroy(image);
}

static TinctScene *load_textured_scene(EngineFixture *fixture, bool is_from_memory) {
    generate_images();
    TinctScene *scene = load_text(fixture, "scene.ini", SCENE_TEXT, nullptr);
    const char *directory = is_from_memory ? "" : get_temporary_path("");
    if (is_from_memory) {
        add_decoded_texture(scene, "cutout.png");
        add_decoded_texture(scene, "stone.jpg");
    }
    set_key(scene, format_string("material:cutout:texture=%scutout.png", directory));
    set_key(scene, format_string("material:cutout:normal_map=%sstone.jpg", directory));
    set_key(scene, format_string("material:stone:image=%sstone.jpg", directory));
    return scene;
}

static void test_frames_match_resident_textures_in_any_order(void **state) {
    TinctScene *reference_scene = load_textured_scene(*state, true);
    TestImage expected_images[5];
    for (int time = 0; time < 5; time++) {
        expected_images[time] = render_test_image(reference_scene, time);
        assert_int_equal(get_pass_status(reference_scene, "textures"), TINCT_PASS_SKIPPED);
    }
    static constexpr int time_orders[][5] = {{0, 1, 2, 3, 4}, {4, 0, 3, 1, 2}};
    for (size_t i = 0; i < COUNT_OF(time_orders); i++) {
        TinctScene *scene = load_textured_scene(*state, false);
        for (int k = 0; k < 5; k++) {
            const int time = time_orders[i][k];
            assert_images_equal(render_test_image(scene, time), expected_images[time],
                                format_string("time %d", time));
            assert_true(k > 0 || get_pass_status(scene, "textures") == TINCT_PASS_EXECUTED);
        }
        render_test_image(scene, time_orders[i][0]);
        assert_int_equal(get_pass_status(scene, "textures"), TINCT_PASS_SKIPPED);
        tinct_scene_destroy(scene);
    }
    tinct_scene_destroy(reference_scene);
}

static TestImage render_view_batch(EngineFixture *fixture, bool is_from_memory) {
    TinctViewCamera cameras[4];
    for (int i = 0; i < 4; i++)
        cameras[i] = (TinctViewCamera){
            .camera = {.position = {3 * sin(i), 1, 3 * cos(i)}, .up = {0, 1, 0}, .fov = 40 - 12 * i}};
    TinctScene *scene = load_textured_scene(fixture, is_from_memory);
    const TestImage image = create_test_image(64, 4 * 48);
    TinctError error;
    assert_ok(tinct_render_views(scene, 0, &(TinctViewBatch){.cameras = cameras, .view_count = 4},
                                 &(TinctRenderOutput){TINCT_OUTPUT_COLOR, .data = image.pixels}, 1, &error),
              error);
    tinct_scene_destroy(scene);
    return image;
}

static void test_parallel_views_match_resident_textures(void **state) {
    assert_images_equal(render_view_batch(*state, false), render_view_batch(*state, true), "view batch");
}

// ---- A JPEG file whose error only decoding detects ----

static const char MODEL_TEXT[] =
    "mtllib model.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";

static void write_corrupt_jpeg(void) {
    generate_images();
    Bytes jpeg_bytes;
    assert_true(file_read(get_temporary_path("stone.jpg"), &jpeg_bytes, nullptr));
    memcpy((uint8_t *)jpeg_bytes.data + jpeg_bytes.size / 2, "\xff\xd9", 2);
    write_temporary_file("corrupt.jpg", jpeg_bytes.data, jpeg_bytes.size);
    file_release(&jpeg_bytes);
}

static TinctScene *load_model(EngineFixture *fixture, const char *material_text) {
    write_temporary_text("model.mtl", format_string("newmtl paint\nKd 1 0.5 0.5\n%s", material_text));
    return load_text(fixture, "model.obj", MODEL_TEXT,
                     &(TinctLoadOptions){.overrides = OVERRIDES("render.width=32", "render.height=32")});
}

static void test_corrupt_model_texture_is_ignored_with_one_warning(void **state) {
    EngineFixture *fixture = *state;
    write_corrupt_jpeg();
    TinctScene *untextured_scene = load_model(fixture, "");
    TinctScene *scene = load_model(fixture, "map_Kd corrupt.jpg\nmap_Ke corrupt.jpg\n");
    for (int i = 0; i < 2; i++)
        assert_images_equal(render_test_image(scene, 0), render_test_image(untextured_scene, 0),
                            "corrupt texture");
    assert_int_equal(fixture->warning_count, 1);
    assert_contains(fixture->last_warning, "corrupt.jpg: this JPEG image is truncated or corrupt");
    tinct_scene_destroy(scene);
    tinct_scene_destroy(untextured_scene);
}

static void test_strict_load_and_ini_output_report_corrupt_texture(void **state) {
    EngineFixture *fixture = *state;
    write_corrupt_jpeg();
    TinctScene *scene = load_model(fixture, "map_Kd corrupt.jpg\n");
    free(tinct_scene_to_ini(scene, nullptr));
    assert_int_equal(fixture->warning_count, 1);
    tinct_scene_destroy(scene);
    TinctError error;
    assert_null(tinct_scene_load(fixture->engine, get_temporary_path("model.obj"),
                                 &(TinctLoadOptions){.strict = true}, &error));
    assert_int_equal(error.code, TINCT_ERROR_STRICT_WARNING);
}

static void test_corrupt_scene_texture_fails_every_frame(void **state) {
    write_corrupt_jpeg();
    static const char *const section_prefixes[] = {
        "[material]\ntexture", "[material]\nshader = metallic\nmap", "[environment]\nmap"};
    for (size_t i = 0; i < COUNT_OF(section_prefixes); i++) {
        const char *scene_text = format_string(
            "[render]\nwidth = 8\nheight = 8\n[node]\nmesh = cube\n%s = corrupt.jpg\n", section_prefixes[i]);
        TinctScene *scene = load_text(*state, "corrupt.ini", scene_text, nullptr);
        const TinctTarget target = get_image_target(create_test_image(8, 8));
        for (int attempt_index = 0; attempt_index < 2; attempt_index++) {
            TinctError error;
            assert_false(tinct_render(scene, 0, &target, &error));
            assert_contains(error.message, "corrupt.jpg: this JPEG image is truncated or corrupt");
        }
        assert_null(tinct_scene_to_ini(scene, nullptr));
        tinct_scene_destroy(scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_frames_match_resident_textures_in_any_order),
        cmocka_unit_test(test_parallel_views_match_resident_textures),
        cmocka_unit_test(test_corrupt_model_texture_is_ignored_with_one_warning),
        cmocka_unit_test(test_strict_load_and_ini_output_report_corrupt_texture),
        cmocka_unit_test(test_corrupt_scene_texture_fails_every_frame),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
