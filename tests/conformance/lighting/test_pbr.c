#include "conformance/techniques/scene_fixture.h"

#include "base/math.h"
#include "base/memory.h"
#include <tinct/lanes/brdf.h>

#define LINEAR_VIEW "[render]\nwidth = 128\nheight = 128\nsamples = 1\nbackground = #000000\n" FRONT_CAMERA
#define PBR_MATERIAL "[material m]\nshader = pbr\ncolor = #ffffff\n"
#define PBR_WITHOUT_TONE_MAPPING PBR_MATERIAL "tone_mapping = none\n"
#define FURNACE_ENVIRONMENT "[environment]\nmap = white.png\n"
#define NO_LIGHT "[environment]\nambient = 0\n[light off]\nintensity = 0\n"

static double get_linear_value(TestImage image, int pixel_index, int channel) {
    return convert_srgb_to_linear(image.pixels[pixel_index][channel] / 255.0);
}

static const uint8_t *get_center_pixel(TestImage image) {
    return image.pixels[get_pixel_index(0, 0)];
}

static int write_textures(void **) {
    write_temporary_texture("white.png", 1, 1, (uint8_t[]){255, 255, 255});
    write_temporary_texture("packed.png", 1, 1, (uint8_t[]){51, 102, 153});
    write_temporary_texture("tilted.png", 1, 1, (uint8_t[]){189, 173, 229});
    return 0;
}

// Under uniform illumination, a non-absorbing surface reflects the same radiance for any metallic and
// roughness.
static void test_white_furnace_conserves_energy(void **) {
    for (int k = 0; k < 12; k++) {
        const int metallic_step = k / 4;
        const TestImage image =
            render_ini(LINEAR_VIEW PBR_WITHOUT_TONE_MAPPING "exposure = 0.5\n" FURNACE_ENVIRONMENT SPHERE,
                       OVERRIDES(format_string("material.metallic=%g", metallic_step / 2.0),
                                 format_string("material.roughness=%g", k % 4 / 3.0)));
        for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
            if (isfinite(image.depth[i]))
                assert_near(get_linear_value(image, i, i % 3), 0.5, 0.005);
    }
}

// The furnace test passes with any albedo fit, so this test compares the fit with the integral of the
// specular lobe.
static void test_specular_lobe_integrates_to_fitted_albedo(void **) {
    constexpr int STEP_COUNT = 200;
    for (int k = 0; k < 16; k++) {
        const int roughness_step = k / 4;
        const vfloat roughness = splat(0.4F + 0.2F * (float)roughness_step);
        const float cosine = 0.25F + 0.25F * (float)(k % 4);
        const vec3 to_eye = make3(sqrtf(1 - cosine * cosine), 0.0F, cosine);
        const TinctAlbedo fitted_albedo = compute_directional_albedo(splat(cosine), roughness);
        double white_albedo = 0;
        double dielectric_albedo = 0;
        for (int i = 0; i < STEP_COUNT * STEP_COUNT; i++) {
            const int ring_index = i / STEP_COUNT;
            const float z = ((float)ring_index + 0.5F) / STEP_COUNT;
            const float angle = ((float)(i % STEP_COUNT) + 0.5F) * TINCT_PI / STEP_COUNT;
            const vec3 to_light = make3(sqrtf(1 - z * z) * cosf(angle), sqrtf(1 - z * z) * sinf(angle), z);
            const TinctAlbedo lobe_sample = evaluate_specular_lobe(
                make3(0.0F, 0.0F, 1.0F), to_eye, to_light, roughness, fitted_albedo.multiscatter_gain);
            white_albedo += compute_reflectance(splat(1.0F), lobe_sample)[0] * 2 / (STEP_COUNT * STEP_COUNT);
            dielectric_albedo +=
                compute_reflectance(splat(0.04F), lobe_sample)[0] * 2 / (STEP_COUNT * STEP_COUNT);
        }
        assert_near(white_albedo, 1, 0.04);
        assert_near(dielectric_albedo, compute_reflectance(splat(0.04F), fitted_albedo)[0], 0.015);
    }
}

// The BRDF of the appendix of the glTF specification, with the light and the view both along -z.
static void test_metal_matches_gltf_brdf(void **) {
    const TestImage image = render_ini(LINEAR_VIEW PBR_WITHOUT_TONE_MAPPING
                                       "metallic = 1\nroughness = 0.3\nexposure = 0.025\n" HEAD_LIGHT SPHERE,
                                       nullptr);
    const double alpha_squared = pow(0.3, 4);
    for (int column = FRONT_SIZE / 2; column < FRONT_SIZE / 2 + 12; column++) {
        const int pixel_index = get_pixel_index(convert_column_to_x(column), 0.01);
        const double cosine = sqrt(1 - pow(convert_column_to_x(column), 2) -
                                   pow(convert_row_to_y(pixel_index / FRONT_SIZE), 2));
        const double distribution =
            alpha_squared / (M_PI * pow(cosine * cosine * (alpha_squared - 1) + 1, 2));
        const double visibility =
            1 / pow(cosine + sqrt(alpha_squared + (1 - alpha_squared) * cosine * cosine), 2);
        const double expected_radiance = 0.025 * M_PI * distribution * visibility * cosine;
        assert_near(get_linear_value(image, pixel_index, 0), expected_radiance,
                    0.04 * expected_radiance + 3e-4);
    }
}

static void test_white_diffuse_surface_matches_gouraud(void **) {
    const char *ini = LINEAR_VIEW SPHERE "[environment]\nambient = 0\n[light sun]\ndirection = 1 -1 -2\n";
    const TestImage pbr_image =
        render_ini(format_string("%s" PBR_WITHOUT_TONE_MAPPING "roughness = 1\n", ini), nullptr);
    const TestImage gouraud_image =
        render_ini(format_string("%s[material m]\nshader = gouraud\n", ini), nullptr);
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
        assert_near(get_linear_value(pbr_image, i, 0), get_linear_value(gouraud_image, i, 0), 0.04);
}

static void test_scene_light_scales_studio_to_ambient(void **) {
    const char *ini = LINEAR_VIEW PBR_WITHOUT_TONE_MAPPING "roughness = 1\n" SPHERE NO_LIGHT;
    assert_int_equal(get_center_pixel(render_ini(ini, nullptr))[0], 0);
    assert_near(
        get_linear_value(render_ini(ini, OVERRIDES("environment.ambient=0.2")), get_pixel_index(0, 0), 1),
        0.25, 0.1);
}

static void test_unlit_color_round_trips(void **) {
    uint8_t ramp_texels[64][3];
    for (int level_offset = 0; level_offset < 4; level_offset++) {
        for (int i = 0; i < 64 * 3; i++)
            ramp_texels[i / 3][i % 3] = (uint8_t)(4 * (i / 3) + level_offset + 85 * (i % 3));
        write_temporary_texture("ramp.png", 64, 1, ramp_texels[0]);
        const TestImage image = render_ini(
            LINEAR_VIEW PBR_MATERIAL "unlit = true\nexposure = 3\ntexture = ramp.png\n" SQUARE, nullptr);
        for (int i = 0; i < 64; i++)
            assert_memory_equal(image.pixels[get_pixel_index(-0.99, 0) + i], ramp_texels[i], 3);
    }
    assert_memory_equal(get_center_pixel(render_ini(LINEAR_VIEW PBR_MATERIAL "unlit = true\n" SQUARE,
                                                    OVERRIDES("material.color=#0180fe"))),
                        "\x01\x80\xfe", 3);
}

// The formula of the Khronos PBR Neutral specification.
static void apply_khronos_neutral(double color[3]) {
    const double min_channel = fmin(color[0], fmin(color[1], color[2]));
    const double offset = min_channel <= 0.08 ? min_channel - min_channel * min_channel / 0.16 : 0.04;
    const double peak = fmax(color[0], fmax(color[1], color[2])) - offset;
    const double new_peak = 1 - 0.24 * 0.24 / (peak + 1 - 2 * 0.76);
    const double saturation = 1 / (0.15 * (peak - new_peak) + 1);
    for (int k = 0; k < 3; k++)
        color[k] = peak <= 0.76
                       ? color[k] - offset
                       : (color[k] - offset) * new_peak / peak * saturation + new_peak * (1 - saturation);
}

static void test_emission_matches_khronos_pbr_neutral(void **) {
    const double emissive_strengths[] = {0.2, 1, 2.4, 3, 10, 200};
    for (size_t i = 0; i < COUNT_OF(emissive_strengths); i++) {
        const TestImage image = render_ini(
            LINEAR_VIEW PBR_MATERIAL "emissive = #ffffff\nemissive_map = packed.png\n" NO_LIGHT SQUARE,
            OVERRIDES(format_string("material.emissive_strength=%g", emissive_strengths[i])));
        double color[3];
        for (int k = 0; k < 3; k++)
            color[k] = convert_srgb_to_linear(0.2 * (k + 1)) * emissive_strengths[i];
        apply_khronos_neutral(color);
        for (int k = 0; k < 3; k++)
            assert_near(get_center_pixel(image)[k], 255 * convert_linear_to_srgb(color[k]), 0.75);
    }
}

static void test_maps_multiply_their_factors(void **) {
    const char *ini = LINEAR_VIEW PBR_WITHOUT_TONE_MAPPING SPHERE;
    const TestImage expected_image = render_ini(
        ini, OVERRIDES("material.metallic=0.6", "material.roughness=0.2", "material.exposure=0.6"));
    const char *textured_ini = LINEAR_VIEW SPHERE PBR_WITHOUT_TONE_MAPPING
        "metallic = 1\nroughness = 0.5\nmetallic_roughness_map = packed.png\n";
    assert_true(compute_max_difference(expected_image,
                                       render_ini(textured_ini, OVERRIDES("material.exposure=0.6"))) <= 1);
    // Halfway from 1 to the map's red value of 0.2, whether or not the two maps share an image.
    const char *const *occlusion_overrides =
        OVERRIDES("material.occlusion_map=packed.png", "material.occlusion_strength=0.5");
    assert_true(compute_max_difference(expected_image, render_ini(textured_ini, occlusion_overrides)) <= 1);
    assert_true(
        compute_max_difference(expected_image, render_ini(format_string("%s" PBR_WITHOUT_TONE_MAPPING
                                                                        "metallic = 0.6\nroughness = 0.2\n",
                                                                        LINEAR_VIEW SPHERE),
                                                          occlusion_overrides)) <= 1);
}

// The map's normal is (0.48, 0.36, 0.8): to the right and up.
static void test_normal_map_tilts_normal(void **) {
    const char *ini =
        LINEAR_VIEW PBR_WITHOUT_TONE_MAPPING "roughness = 1\nnormal_map = tilted.png\n" HEAD_LIGHT SQUARE;
    const int center_pixel_index = get_pixel_index(0, 0);
    assert_near(
        get_linear_value(render_ini(ini, OVERRIDES("light.direction=-1 0 -1")), center_pixel_index, 0),
        1.28 * M_SQRT1_2, 0.03);
    assert_near(get_linear_value(render_ini(ini, OVERRIDES("light.direction=0 1 -1")), center_pixel_index, 0),
                0.44 * M_SQRT1_2, 0.03);
    assert_near(
        get_linear_value(render_ini(ini, OVERRIDES("light.direction=-1 0 -1", "material.normal_scale=0")),
                         center_pixel_index, 0),
        M_SQRT1_2, 0.03);
    // From behind, the tilt is mirrored.
    assert_near(
        get_linear_value(render_ini(ini, OVERRIDES("light.direction=1 0 1", "camera.position=0 0 -10")),
                         center_pixel_index, 0),
        1.28 * M_SQRT1_2, 0.03);
}

static void test_color_is_independent_of_frame_color_space(void **) {
    const char *ini = LINEAR_VIEW SPHERE "[material m]\nshader = pbr\ncolor = #c06020\nemissive = #002060\n";
    assert_true(compute_max_difference(render_ini(ini, nullptr),
                                       render_ini(ini, OVERRIDES("render.colorspace=display"))) <= 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_white_furnace_conserves_energy),
        cmocka_unit_test(test_specular_lobe_integrates_to_fitted_albedo),
        cmocka_unit_test(test_metal_matches_gltf_brdf),
        cmocka_unit_test(test_white_diffuse_surface_matches_gouraud),
        cmocka_unit_test(test_scene_light_scales_studio_to_ambient),
        cmocka_unit_test(test_unlit_color_round_trips),
        cmocka_unit_test(test_emission_matches_khronos_pbr_neutral),
        cmocka_unit_test(test_maps_multiply_their_factors),
        cmocka_unit_test(test_normal_map_tilts_normal),
        cmocka_unit_test(test_color_is_independent_of_frame_color_space),
    };
    return cmocka_run_group_tests(tests, write_textures, nullptr);
}
