// The pass criteria in the READMEs of the Khronos models that test materials and textures.
#include "model_view.h"

#define NO_SHADOWS "render.shadows=false"

static bool is_chromatic(const uint8_t *pixel) {
    return MAX(pixel[0], MAX(pixel[1], pixel[2])) - MIN(pixel[0], MIN(pixel[1], pixel[2])) > 50;
}

static void test_alpha_modes_match_cutoff_markers(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("AlphaBlendModeTest"), 7.5);
    // For each of the three masked boxes: the x of its stripes and the y of its cutoff arrow.
    const double cutoff_arrow_positions[][2] = {{0.12, 1.456}, {1.62, 1.068}, {3.12, 0.68}};
    for (size_t i = 0; i < COUNT_OF(cutoff_arrow_positions); i++) {
        assert_true(measure_pixel_fraction((Region){view, cutoff_arrow_positions[i][0],
                                                    cutoff_arrow_positions[i][1] - 0.1, 0.07},
                                           is_chromatic) > 0.7);
        assert_true(measure_pixel_fraction((Region){view, cutoff_arrow_positions[i][0],
                                                    cutoff_arrow_positions[i][1] + 0.1, 0.07},
                                           is_chromatic) < 0.1);
    }
    const Region opaque_top_region = {view, -2.88, 1.7, 0.1};
    assert_true(measure_pixel_fraction(opaque_top_region, is_chromatic) > 0.7);
    assert_true(is_dark(get_view_pixel(view, -3.4, 1.26)));
    const double sample_y_positions[] = {1.7, 1.1, 0.45};
    double differences[3];
    for (int i = 0; i < 3; i++)
        differences[i] = measure_mean_difference((Region){view, -2.88, sample_y_positions[i], 0.1},
                                                 (Region){view, -1.38, sample_y_positions[i], 0.1});
    assert_true(differences[0] > differences[1] + 4 && differences[1] > differences[2] + 4);
    for (int i = 0; i < 2; i++) {
        assert_true(measure_pixel_fraction((Region){view, -2.6 + 1.5 * i, 0, 0.1}, is_green) > 0.01);
        assert_true(measure_pixel_fraction((Region){view, -2.6 + 1.5 * i, 0, 0.1}, is_red) == 0);
    }
}

static void test_emissive_strength_increases_brightness(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("EmissiveStrengthTest"), 14);
    assert_true(get_view_pixel(view, -6, 0)[2] > get_view_pixel(view, -6, 0)[0] + 100);
    for (int x = -6; x < 6; x += 3)
        assert_true(get_view_pixel(view, x + 3, 0)[0] > get_view_pixel(view, x, 0)[0] + 15);
}

static void test_negative_scale_preserves_culling_and_lighting(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("NegativeScaleTest"), 12);
    assert_true(measure_pixel_fraction(get_full_region(view), is_red) == 0);
    for (int column = 0; column < 3; column++) {
        const Region positive_scale_region = {view, 0.007 + 1.9 * column, 2.68, 0.4};
        assert_true(measure_pixel_fraction(positive_scale_region, is_green) > 0.05);
        assert_true(measure_mean_difference(positive_scale_region,
                                            (Region){view, positive_scale_region.x, 1.52, 0.4}) < 3);
    }
    const double sphere_y_positions[] = {-1, -2.25, -3.5};
    for (size_t i = 0; i < COUNT_OF(sphere_y_positions); i++)
        assert_true(measure_mean_difference((Region){view, 1, sphere_y_positions[i], 0.3},
                                            (Region){view, 3, sphere_y_positions[i], 0.3}) < 2);
}

static void test_normal_maps_match_reference_geometry(void **) {
    for (int is_back_view = 0; is_back_view < 2; is_back_view++) {
        const ModelView *view =
            RENDER_MODEL(GLB_PATH("NormalTangentTest"), 2.4, is_back_view ? "0 0 -9" : nullptr);
        for (int row = -2; row <= 2; row++) {
            for (int column = -1; column <= 1; column++) {
                const Region left_region = {view, 0.8 * column - 0.16, 0.4 * row, 0.06};
                const Region right_region = {view, left_region.x + 0.32, left_region.y,
                                             left_region.half_size};
                const Region shifted_region = {view, right_region.x, right_region.y + 0.04,
                                               right_region.half_size};
                assert_true(measure_mean_difference(left_region, right_region) <
                            0.5 * measure_mean_difference(left_region, shifted_region));
            }
        }
    }
}

static void test_uv_origin_is_top_left(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("TextureCoordinateTest"), 2.5);
    assert_true(is_red(get_view_pixel(view, 0.7, 0.4)) && is_blue(get_view_pixel(view, -0.7, -0.4)) &&
                is_green(get_view_pixel(view, 0.7, -0.4)));
    // Each square has a checkered mark in its outer corner.
    for (int x = -1; x <= 1; x += 2) {
        for (int y = -1; y <= 1; y += 2) {
            assert_true(measure_pixel_fraction((Region){view, 1.05 * x, 1.05 * y, 0.08}, is_dark) > 0.2);
            assert_true(measure_pixel_fraction((Region){view, 1.05 * x, 0.3 * y, 0.08}, is_dark) == 0);
        }
    }
}

static void test_textures_are_filtered_in_linear_space(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("TextureLinearInterpolationTest"), 6);
    assert_near(get_view_pixel(view, -1.5, -1)[1], 255 * convert_linear_to_srgb(0.5), 6);
    assert_near(get_view_pixel(view, 1.5, -1)[1], get_view_pixel(view, -1.5, -1)[1], 1);
}

static void test_culling_and_wrap_modes_match_reference(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("TextureSettingsTest"), 12);
    assert_true(measure_pixel_fraction(get_full_region(view), is_red) == 0);
    for (int row = 0; row < 8; row++) {
        const double y = 2.55 - 1.037 * row;
        const double green_fraction = measure_pixel_fraction((Region){view, 0.455, y, 0.4}, is_green);
        assert_true(row == 2 || row == 3 ? green_fraction == 1
                                         : green_fraction > 0.05 && green_fraction < 0.5);
        assert_near(green_fraction, measure_pixel_fraction((Region){view, 2.6, y, 0.4}, is_green), 0.03);
    }
}

static void test_texture_transforms_match_markers(void **) {
    const ModelView *view = RENDER_MODEL(GLTF_PATH("TextureTransformTest"), 3.4);
    assert_true(is_green(get_view_pixel(view, -1.45, 0.9)) && is_blue(get_view_pixel(view, -0.35, 0.9)));
    const uint8_t *cyan_pixel = get_view_pixel(view, 0.75, 0.9);
    assert_true(cyan_pixel[1] > cyan_pixel[0] + 100 && cyan_pixel[2] > cyan_pixel[0] + 100);
    // Each arrowhead is on the line from the arrow's tail to its mark.
    const double arrowhead_positions[][2] = {{-1.29, -0.8}, {-0.13, -0.42}, {0.965, -0.65}};
    for (size_t i = 0; i < COUNT_OF(arrowhead_positions); i++)
        assert_true(
            measure_pixel_fraction(
                (Region){view, arrowhead_positions[i][0], arrowhead_positions[i][1], 0.012}, is_dark) > 0.9);
}

static bool is_unlit_color(const uint8_t *pixel) {
    return pixel[3] == 255 && abs(pixel[1] - 0x7f) <= 1 && pixel[0] + pixel[2] == 255 &&
           pixel[0] * pixel[2] == 0;
}

static bool is_opaque(const uint8_t *pixel) {
    return pixel[3] == 255;
}

static void test_unlit_materials_have_uniform_color(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("UnlitTest"), 5, "1 2 9");
    assert_true(get_view_pixel(view, -1.2, 0)[0] == 255 && get_view_pixel(view, 1.2, 0)[2] == 255);
    assert_near(measure_pixel_fraction(get_full_region(view), is_unlit_color),
                measure_pixel_fraction(get_full_region(view), is_opaque), 0);
}

static void test_vertex_colors_multiply_texture(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("VertexColorTest"), 2.4);
    const PixelPredicate color_predicates[] = {is_red, is_green, is_blue};
    for (int i = 0; i < 3; i++) {
        const Region actual_region = {view, 0.56 * (i - 1), 0.34, 0.22};
        const Region expected_region = {view, actual_region.x, -0.53, 0.22};
        assert_true(measure_pixel_fraction(actual_region, color_predicates[i]) > 0.1);
        assert_near(measure_pixel_fraction(actual_region, is_dark),
                    measure_pixel_fraction(expected_region, is_dark), 0.03);
    }
    const ModelView *box_view = RENDER_MODEL(GLB_PATH("BoxVertexColors"), 2.4);
    const uint8_t *white_pixel = get_view_pixel(box_view, 0.99, 0.99);
    assert_true(is_blue(get_view_pixel(box_view, 0.02, 0.02)) && abs(white_pixel[0] - white_pixel[2]) < 5);
}

static void test_emissive_map_uses_second_uv_set(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("MultiUVTest"), 2, "500 0 0");
    // TEXCOORD_0 maps the face to blue; TEXCOORD_1 maps the entire logo to its center.
    const double sample_points[][3] = {
        {-0.63, 0, true}, {0.55, 0.15, true}, {0, 0.8, false}, {0, -0.8, false}, {-0.85, 0, false}};
    for (size_t i = 0; i < COUNT_OF(sample_points); i++) {
        const uint8_t *pixel = get_view_pixel(view, sample_points[i][0], sample_points[i][1]);
        assert_int_equal(pixel[1] > pixel[2], sample_points[i][2]);
    }
}

static void test_uri_with_spaces_and_double_sided_plane_render(void **) {
    const Region box_region = get_full_region(RENDER_MODEL(GLTF_PATH("Box With Spaces"), 2));
    assert_true(measure_pixel_fraction(box_region, is_chromatic) > 0.05 &&
                measure_pixel_fraction(box_region, is_dark) > 0.5);
    const double top_coverage = measure_pixel_fraction(
        get_full_region(RENDER_MODEL(GLTF_PATH("TwoSidedPlane"), 3, "0 5 5")), is_covered);
    assert_true(top_coverage > 0.2);
    assert_near(measure_pixel_fraction(get_full_region(RENDER_MODEL(GLTF_PATH("TwoSidedPlane"), 3, "0 -5 5")),
                                       is_covered),
                top_coverage, 0.005);
}

static void test_attenuation_matches_sample_colors(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("AttenuationTest"), 20, .overrides = {NO_SHADOWS});
    const double column_x_positions[] = {-2, 0, 2.5, 6};
    for (size_t i = 0; i < COUNT_OF(column_x_positions); i++)
        for (int y = -6; y < 6; y += 3)
            assert_true(
                measure_mean_difference((Region){view, column_x_positions[i] + 0.15, 6.15, 0.05},
                                        (Region){view, column_x_positions[i] + 0.15, y + 0.15, 0.05}) < 3);
    assert_true(get_view_pixel(view, -1.85, 3.15)[1] > get_view_pixel(view, 6.15, 3.15)[1] + 20);
}

static void test_specular_textures_match_factors(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("SpecularTest"), 1, .overrides = {NO_SHADOWS});
    for (int column = 0; column < 5; column++)
        for (int row = 0; row < 3; row++)
            assert_true(
                measure_mean_difference((Region){view, 0.32 - 0.11 * column, 0.33 - 0.22 * row, 0.03},
                                        (Region){view, 0.32 - 0.11 * column, 0.22 - 0.22 * row, 0.03}) < 2);
    assert_true(measure_pixel_fraction((Region){view, -0.12, 0.33, 0.03}, is_dark) == 1);
    assert_true(
        measure_mean_difference((Region){view, 0.32, -0.33, 0.03}, (Region){view, -0.12, -0.33, 0.03}) > 50);
}

// The base color texture differs between the bands.
static void test_anisotropy_rotation_cancels_tangent_tilt(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("AnisotropyRotationTest"), 6,
                                         .overrides = {NO_SHADOWS, "material.texture=none"});
    const Region reference_region = {view, -1.5, 0, 0.4};
    const double region_centers[][2] = {{-1.5, -1}, {-1.5, 1}, {1.5, -1}};
    for (size_t i = 0; i < COUNT_OF(region_centers); i++)
        assert_true(measure_mean_difference(reference_region, (Region){view, region_centers[i][0],
                                                                       region_centers[i][1], 0.4}) < 3);
    const ModelView *rotated_view =
        RENDER_MODEL(GLB_PATH("AnisotropyRotationTest"), 6,
                     .overrides = {NO_SHADOWS, "material.texture=none", "material.anisotropy_rotation=60"});
    assert_true(measure_mean_difference(reference_region, (Region){rotated_view, -1.5, 0, 0.4}) > 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_alpha_modes_match_cutoff_markers),
        cmocka_unit_test(test_emissive_strength_increases_brightness),
        cmocka_unit_test(test_negative_scale_preserves_culling_and_lighting),
        cmocka_unit_test(test_normal_maps_match_reference_geometry),
        cmocka_unit_test(test_uv_origin_is_top_left),
        cmocka_unit_test(test_textures_are_filtered_in_linear_space),
        cmocka_unit_test(test_culling_and_wrap_modes_match_reference),
        cmocka_unit_test(test_texture_transforms_match_markers),
        cmocka_unit_test(test_unlit_materials_have_uniform_color),
        cmocka_unit_test(test_vertex_colors_multiply_texture),
        cmocka_unit_test(test_emissive_map_uses_second_uv_set),
        cmocka_unit_test(test_uri_with_spaces_and_double_sided_plane_render),
        cmocka_unit_test(test_attenuation_matches_sample_colors),
        cmocka_unit_test(test_specular_textures_match_factors),
        cmocka_unit_test(test_anisotropy_rotation_cancels_tangent_tilt),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
