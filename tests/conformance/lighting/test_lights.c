#include "conformance/techniques/scene_fixture.h"

#include "base/memory.h"

#include <string.h>

#define WHITE_MATERIAL "[material m]\nshader = gouraud\ncolor = #ffffff\n"

static int find_max_channel_value(TestImage image) {
    int max_value = 0;
    for (int i = 0; i < 3 * image.width * image.height; i++)
        max_value = MAX(max_value, image.pixels[i / 3][i % 3]);
    return max_value;
}

// With an albedo of 200, any irradiance above 1 would be measurable.
static void test_studio_and_ambient_light_peak_at_one(void **) {
    const char *ambient_levels[] = {"0", "0.1", "0.6"};
    for (size_t i = 0; i < COUNT_OF(ambient_levels); i++) {
        const TestImage image = render_ini(
            FRONT_VIEW WHITE_MATERIAL SPHERE,
            OVERRIDES("material.color=#c8c8c8", format_string("environment.ambient=%s", ambient_levels[i])));
        assert_in_range(find_max_channel_value(image), 199, 200);
    }
}

static void test_studio_is_fixed_in_view_space(void **) {
    const char *shader_overrides[] = {"material.shader=gouraud", "material.shader=pbr"};
    for (size_t i = 0; i < COUNT_OF(shader_overrides); i++) {
        const TestImage front_image =
            render_ini(FRONT_VIEW WHITE_MATERIAL SPHERE, OVERRIDES(shader_overrides[i]));
        assert_true(compute_mean_difference(
                        front_image, render_ini(FRONT_VIEW WHITE_MATERIAL SPHERE,
                                                OVERRIDES(shader_overrides[i], "camera.position=-6 4 -5"))) <
                    0.1);
        assert_true(front_image.pixels[get_pixel_index(-0.5, 0.5)][0] >
                    front_image.pixels[get_pixel_index(0.5, -0.5)][0] + 40);
        // After the rotation, the key light is on the right.
        const TestImage rotated_image = render_ini(
            FRONT_VIEW WHITE_MATERIAL SPHERE, OVERRIDES(shader_overrides[i], "environment.rotation=100"));
        assert_true(rotated_image.pixels[get_pixel_index(0.6, 0.3)][0] >
                    rotated_image.pixels[get_pixel_index(-0.6, 0.3)][0] + 20);
    }
}

// With shadows enabled, gouraud shades per pixel.
static void test_spot_light_matches_gltf_formula(void **) {
    const TestImage image = render_ini(
        FRONT_VIEW WHITE_MATERIAL
        "[node wall]\nmesh = plane\nrotation = 90 0 0\nscale = 2\nmaterial = m\n"
        "[environment]\nambient = 0\n"
        "[light spot]\ntype = spot\nposition = 0.5 0 2\ndirection = 0 0 -3\nintensity = 4\nfalloff = 2\n"
        "range = 4\ninner_angle = 20\nouter_angle = 40\n",
        OVERRIDES("render.shadows=true", "light.shadow=false"));
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++) {
        const double distance =
            hypot(hypot(convert_column_to_x(i % FRONT_SIZE) - 0.5, convert_row_to_y(i / FRONT_SIZE)), 2);
        const double cosine = 2 / distance;
        const double cone_attenuation =
            fmin(fmax((cosine - cos(M_PI * 2 / 9)) / (cos(M_PI / 9) - cos(M_PI * 2 / 9)), 0), 1);
        const double irradiance =
            4 * cone_attenuation * cone_attenuation * (1 - pow(distance / 4, 4)) / (distance * distance);
        assert_near(image.pixels[i][0], 255 * irradiance * cosine, 2);
    }
}

static void test_environment_image_is_world_fixed_and_directs_shadow(void **) {
    // The map has a low radiance, except for one bright pixel at an elevation of 34 degrees, slightly toward
    // +z from +x.
    uint8_t map_texels[8][16][3];
    memset(map_texels, 20, sizeof map_texels);
    memset(map_texels[2][12], 255, 3);
    write_temporary_texture("sky.png", 16, 8, map_texels[0][0]);
    const char *ini =
        FRONT_VIEW SPHERE "[material m]\nshader = pbr\n[environment]\nmap = sky.png\nintensity = 20\n";
    const int left_pixel_index = get_pixel_index(-0.7, 0.3);
    const int right_pixel_index = get_pixel_index(0.7, 0.3);
    const TestImage front_image = render_ini(ini, nullptr);
    assert_true(front_image.pixels[right_pixel_index][0] > front_image.pixels[left_pixel_index][0] + 50);
    const TestImage rotated_image = render_ini(ini, OVERRIDES("environment.rotation=180"));
    assert_true(rotated_image.pixels[left_pixel_index][0] > rotated_image.pixels[right_pixel_index][0] + 50);
    assert_true(
        compute_mean_difference(rotated_image, render_ini(ini, OVERRIDES("camera.position=0 0 -10"))) < 0.1);

    const TestImage top_view_image =
        render_ini(ini, OVERRIDES("camera.position=0 10 0", "camera.up=0 0 -1", "render.shadows=true",
                                  "render.ground=true", "render.background=#ffffff"));
    assert_true(top_view_image.pixels[get_pixel_index(1.3, 0)][0] >
                top_view_image.pixels[get_pixel_index(-1.3, 0)][0] + 30);
}

static void test_light_is_world_fixed_unless_follow_camera_is_set(void **) {
    const char *ini = FRONT_VIEW WHITE_MATERIAL SPHERE HEAD_LIGHT;
    assert_int_equal(find_max_channel_value(render_ini(ini, OVERRIDES("camera.position=0 0 -10"))), 0);
    assert_in_range(find_max_channel_value(
                        render_ini(ini, OVERRIDES("camera.position=0 0 -10", "light.follow_camera=true"))),
                    254, 255);
}

// The model has a triangle that faces +z, and a directional light of `intensity` along -z. A second triangle
// between the light and the first triangle faces -z.
static TestImage render_model_with_light(double intensity, const char *override) {
    const float positions[] = {-1, -1, 0, 1, -1, 0, 0, 1, 0, -2, -2, 1, 0, 2, 1, 2, -2, 1};
    write_temporary_file("model.bin", positions, sizeof positions);
    write_temporary_text(
        "model.gltf",
        format_string(
            "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,1]}],"
            "\"nodes\":[{\"mesh\":0},{\"extensions\":{\"KHR_lights_punctual\":{\"light\":0}}}],"
            "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"material\":0}]}],"
            "\"materials\":[{\"pbrMetallicRoughness\":{\"metallicFactor\":0}}],"
            "\"buffers\":[{\"uri\":\"model.bin\",\"byteLength\":72}],\"bufferViews\":[{\"buffer\":0,"
            "\"byteLength\":72}],"
            "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":6,\"type\":\"VEC3\"}],"
            "\"extensions\":{\"KHR_lights_punctual\":{\"lights\":[{\"type\":\"directional\",\"intensity\":%g}"
            "]}}}",
            intensity));
    return render_ini(FRONT_VIEW "[node n]\nmesh = model.gltf\n", OVERRIDES(override));
}

static void test_only_bright_model_light_replaces_studio(void **) {
    const int center_pixel_index = get_pixel_index(0, 0);
    const TestImage studio_image = render_ini(FRONT_VIEW "[material m]\nroughness = 1\n" SQUARE, nullptr);
    assert_near(render_model_with_light(0.001, nullptr).pixels[center_pixel_index][0],
                studio_image.pixels[center_pixel_index][0], 2);
    const TestImage directional_light_image = render_ini(
        FRONT_VIEW "[material m]\nroughness = 1\n[light l]\ndirection = 0 0 -1\nintensity = 1\n" SQUARE,
        nullptr);
    assert_near(render_model_with_light(M_PI, nullptr).pixels[center_pixel_index][0],
                directional_light_image.pixels[center_pixel_index][0], 1);
    // A light from behind replaces none of the studio's visible light.
    assert_near(render_model_with_light(M_PI, "camera.position=0 0 -10").pixels[center_pixel_index][0],
                studio_image.pixels[center_pixel_index][0], 2);
}

static void test_model_light_passes_through_culled_face(void **) {
    assert_in_range(compute_max_difference(render_model_with_light(M_PI, "render.shadows=true"),
                                           render_model_with_light(M_PI, nullptr)),
                    0, 1);
}

// The map is red toward +x, and blue toward -x.
static void write_two_color_environment_map(void) {
    static uint8_t texels[32][64][3];
    for (int i = 0; i < 32 * 64; i++)
        texels[i / 64][i % 64][i % 64 < 32 ? 2 : 0] = 255;
    write_temporary_texture("halves.png", 64, 32, texels[0][0]);
}

// A hemisphere of radiance 1 around +x yields the irradiance (1 + normal.x) / 2.
static void test_environment_image_lights_lambertian_shaders(void **) {
    write_two_color_environment_map();
    const char *shader_overrides[] = {"material.shader=gouraud", "material.shader=flat"};
    for (size_t i = 0; i < COUNT_OF(shader_overrides); i++) {
        const TestImage image =
            render_ini(FRONT_VIEW WHITE_MATERIAL SPHERE "[environment]\nmap = halves.png\n",
                       OVERRIDES(shader_overrides[i], "render.colorspace=linear"));
        for (int column = 36; column < FRONT_SIZE - 36; column++) {
            const uint8_t *pixel = get_pixel(image, column, FRONT_SIZE / 2);
            assert_near(convert_srgb_to_linear(pixel[0] / 255.0), (1 + convert_column_to_x(column)) / 2,
                        0.15);
            assert_near(convert_srgb_to_linear(pixel[2] / 255.0), (1 - convert_column_to_x(column)) / 2,
                        0.15);
        }
    }
}

static void test_background_shows_environment_image(void **) {
    write_two_color_environment_map();
    const char *ini =
        FRONT_VIEW WHITE_MATERIAL SPHERE "scale = 0.3\n[environment]\nmap = halves.png\nintensity = 0.5\n";
    const char *projection_overrides[] = {"camera.projection=orthographic", "camera.projection=perspective"};
    for (size_t i = 0; i < COUNT_OF(projection_overrides); i++) {
        const TestImage image =
            render_ini(ini, OVERRIDES("render.background=environment", projection_overrides[i]));
        const uint8_t expected_blue[] = {0, 0, 188, 255};
        const uint8_t expected_red[] = {188, 0, 0, 255};
        for (int k = 0; k < 4; k++) {
            assert_near(image.pixels[0][k], expected_blue[k], 2);
            assert_near(image.pixels[FRONT_SIZE * FRONT_SIZE - 1][k], expected_red[k], 2);
        }
        assert_true(isinf(image.depth[0]) && image.node_ids[0] == 0);
        const int center_pixel_index = get_pixel_index(0, 0);
        assert_memory_equal(image.pixels[center_pixel_index],
                            render_ini(ini, OVERRIDES(projection_overrides[i])).pixels[center_pixel_index],
                            4);
    }
    const TestImage blurred_image =
        render_ini(ini, OVERRIDES("render.background=environment", "render.background_blur=1"));
    assert_true(blurred_image.pixels[0][0] > 60 && blurred_image.pixels[0][0] < blurred_image.pixels[0][2]);
}

#define WHITE_MATERIAL_SCENE "[render]\nwidth = 64\nheight = 64\n[material m]\ncolor = #ffffff\n"

// The background of a standalone model is #f1f2f4.
static void test_studio_renders_white_surface_darker_than_default_background(void **) {
    assert_in_range(find_max_channel_value(render_ini(WHITE_MATERIAL_SCENE SPHERE, nullptr)), 225, 0xf1 - 6);
}

static void test_studio_separates_three_faces_of_box(void **) {
    const TestImage image =
        render_ini(WHITE_MATERIAL_SCENE "[node box]\nmesh = cube\nmaterial = m\n", nullptr);
    assert_true(get_pixel(image, 32, 8)[1] > get_pixel(image, 18, 36)[1] + 20);
    assert_true(get_pixel(image, 18, 36)[1] > get_pixel(image, 50, 36)[1] + 20);
}

// The neutral tone mapping alone would subtract more than half of each channel of this dark, bluish metal.
static void test_studio_preserves_hue_of_dark_material(void **) {
    const char *ini = FRONT_VIEW "[material m]\nmetallic = 1\ncolor = #505060\n" SQUARE;
    const uint8_t *actual_pixel = render_ini(ini, nullptr).pixels[get_pixel_index(0, 0)];
    const uint8_t *expected_pixel =
        render_ini(ini, OVERRIDES("material.tone_mapping=none")).pixels[get_pixel_index(0, 0)];
    assert_near((double)actual_pixel[2] / actual_pixel[0], (double)expected_pixel[2] / expected_pixel[0],
                0.12);
    assert_near(actual_pixel[0], expected_pixel[0], 10);
    assert_int_equal(
        find_max_channel_value(render_ini(
            ini, OVERRIDES("material.color=#000000", "material.metallic=0", "material.specular_weight=0"))),
        0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_studio_preserves_hue_of_dark_material),
        cmocka_unit_test(test_studio_and_ambient_light_peak_at_one),
        cmocka_unit_test(test_studio_renders_white_surface_darker_than_default_background),
        cmocka_unit_test(test_studio_separates_three_faces_of_box),
        cmocka_unit_test(test_studio_is_fixed_in_view_space),
        cmocka_unit_test(test_only_bright_model_light_replaces_studio),
        cmocka_unit_test(test_model_light_passes_through_culled_face),
        cmocka_unit_test(test_environment_image_lights_lambertian_shaders),
        cmocka_unit_test(test_background_shows_environment_image),
        cmocka_unit_test(test_spot_light_matches_gltf_formula),
        cmocka_unit_test(test_environment_image_is_world_fixed_and_directs_shadow),
        cmocka_unit_test(test_light_is_world_fixed_unless_follow_camera_is_set),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
