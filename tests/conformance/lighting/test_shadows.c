// Compares shadows with ray tracing. A pixel's visibility is its ratio to the same pixel without shadows.
#include "conformance/techniques/scene_fixture.h"

#include "base/math.h"
#include "base/memory.h"

#define SHADOW_VIEW FRONT_RENDER "shadows = true\n" FRONT_CAMERA "[environment]\nambient = 0\n"
#define WHITE_MATERIAL "[material m]\nshader = gouraud\n"
#define RECEIVER_PLANE                                                                                      \
    "[material wall]\nshader = gouraud\n[node wall]\nmesh = plane\nrotation = 90 0 0\nscale = 2\nposition " \
    "= 0 0 -1.2\nmaterial = wall\n"
#define DIRECTIONAL_LIGHT "[light sun]\ndirection = 1 0 -1\n"
#define GROUND_VIEW                                                                     \
    "[render]\nwidth = 160\nheight = 160\nshadows = true\nground = true\nbackground = " \
    "transparent\n" WHITE_MATERIAL

constexpr double RECEIVER_Z = -1.2;

typedef struct ImagePair {
    TestImage shadowed_image, unshadowed_image;
} ImagePair;

static ImagePair render_image_pair(const char *ini) {
    // gouraud shades per pixel when render.shadows is true, so the unshadowed image also has that setting.
    return (ImagePair){render_ini(ini, nullptr), render_ini(ini, OVERRIDES("light.shadow=false"))};
}

static double get_visibility(ImagePair pair, int pixel_index) {
    return (double)pair.shadowed_image.pixels[pixel_index][0] / pair.unshadowed_image.pixels[pixel_index][0];
}

static Vector get_receiver_position(int pixel_index) {
    return (Vector){convert_column_to_x(pixel_index % FRONT_SIZE), convert_row_to_y(pixel_index / FRONT_SIZE),
                    RECEIVER_Z};
}

static bool is_lit_receiver_pixel(ImagePair pair, int pixel_index) {
    return fabs(pair.shadowed_image.depth[pixel_index] - (CAMERA_Z - RECEIVER_Z)) < 1e-3 &&
           pair.unshadowed_image.pixels[pixel_index][0] > 30;
}

// The occluder is the unit sphere at the origin. `light_keys` contains the keys of the light's section.
static void check_sphere_shadow(const char *light_keys, Vector light_position) {
    const ImagePair pair = render_image_pair(
        format_string(SHADOW_VIEW WHITE_MATERIAL RECEIVER_PLANE SPHERE "[light key]\n%s\n", light_keys));
    int shadowed_pixel_count = 0;
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++) {
        const Vector to_light = vector_normalize(vector_subtract(light_position, get_receiver_position(i)));
        const double ray_to_sphere_distance =
            vector_compute_length(vector_cross(to_light, get_receiver_position(i))) - 1;
        const bool is_sphere_ahead =
            vector_dot(to_light, get_receiver_position(i)) < 0 && vector_dot(to_light, light_position) > 0;
        if (!is_lit_receiver_pixel(pair, i) || fabs(ray_to_sphere_distance) < 0.16)
            continue;
        assert_near(get_visibility(pair, i), ray_to_sphere_distance > 0 || !is_sphere_ahead, 0.02);
        shadowed_pixel_count += ray_to_sphere_distance < 0 && is_sphere_ahead;
    }
    assert_true(shadowed_pixel_count > 300);
}

static void test_each_light_type_matches_ray_traced_shadow(void **) {
    check_sphere_shadow("direction = 2 -1 -2", (Vector){-2e6, 1e6, 2e6});
    check_sphere_shadow("type = point\nposition = 5 2 6", (Vector){5, 2, 6});
    check_sphere_shadow("type = spot\nposition = -1 1.5 2\ndirection = 1 -1.5 -2\ninner_angle = 44",
                        (Vector){-1, 1.5, 2});
    // The light is close enough to require a cube map, and the shadow spans several faces.
    for (int k = 0; k < 4; k++) {
        const Vector light_position = {k % 2 ? 0.9 : -0.9, k / 2 ? 0.8 : -0.8, 1.1};
        check_sphere_shadow(format_string("type = point\nposition = %g %g %g", light_position.x,
                                          light_position.y, light_position.z),
                            light_position);
    }
}

static void test_convex_mesh_has_no_shadow_acne(void **) {
    const char *mesh_keys[] = {"sphere", "cube\nrotation = 25 40 0", "plane\nrotation = 90 0 0"};
    const char *light_key_sets[] = {"direction = 0 0 -1", "direction = 5 -2 -1",
                                    "type = point\nposition = 1.6 1.4 1.2",
                                    "type = point\nposition = -9 2 3"};
    for (size_t k = 0; k < COUNT_OF(mesh_keys) * COUNT_OF(light_key_sets); k++) {
        const ImagePair pair = render_image_pair(
            format_string(SHADOW_VIEW WHITE_MATERIAL "[node n]\nmaterial = m\nmesh = %s\n[light l]\n%s\n",
                          mesh_keys[k % COUNT_OF(mesh_keys)], light_key_sets[k / COUNT_OF(mesh_keys)]));
        assert_true(compute_max_difference(pair.shadowed_image, pair.unshadowed_image) <= 3);
    }
}

// A cube on the receiver has its right face at x = 0. The edge of a second occluder is above the cube's
// shadow, where a variance shadow map would bleed light.
static void test_shadow_has_no_detachment_or_light_bleeding(void **) {
    const ImagePair pair = render_image_pair(
        SHADOW_VIEW WHITE_MATERIAL RECEIVER_PLANE DIRECTIONAL_LIGHT
        "[node box]\nmesh = cube\nscale = 0.5\nposition = -0.5 0 -0.7\nmaterial = m\n"
        "[node plate]\nmesh = plane\nrotation = 90 0 0\nposition = -4.3 0 2.6\nmaterial = m\n");
    for (int column = FRONT_SIZE / 2; convert_column_to_x(column) < 0.7; column++)
        assert_near(get_visibility(pair, get_pixel_index(convert_column_to_x(column), 0)), 0, 0.01);
    assert_near(get_visibility(pair, get_pixel_index(1.15, 0)), 1, 0.01);
}

static int count_penumbra_pixels(double softness) {
    const TestImage image =
        render_ini(SHADOW_VIEW WHITE_MATERIAL RECEIVER_PLANE SQUARE DIRECTIONAL_LIGHT,
                   OVERRIDES(format_string("render.shadow_softness=%g", softness), "render.supersample=3"));
    const int lit_value = image.pixels[get_pixel_index(-1.8, -1.8)][0];
    int penumbra_pixel_count = 0;
    for (int row = 0; row < FRONT_SIZE; row++) {
        const int pixel_value = image.pixels[get_pixel_index(1.5, convert_row_to_y(row))][0];
        penumbra_pixel_count += pixel_value > lit_value / 10 && pixel_value < lit_value * 9 / 10;
    }
    return penumbra_pixel_count;
}

static void test_softness_widens_penumbra(void **) {
    assert_in_range(count_penumbra_pixels(0), 0, 4);
    assert_in_range(count_penumbra_pixels(3), 7, 12);
    assert_in_range(count_penumbra_pixels(6), 15, 24);
}

static double measure_shadow_area(const char *material_keys) {
    const ImagePair pair =
        render_image_pair(format_string(SHADOW_VIEW RECEIVER_PLANE DIRECTIONAL_LIGHT
                                        "[node caster]\nmesh = cube\ndivisions = 12\nscale = "
                                        "0.5\nposition = -4 0 2.8\nmaterial = m\n[material m]\n%s\n",
                                        material_keys));
    double shadowed_pixel_area = 0;
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
        shadowed_pixel_area += 1 - get_visibility(pair, i);
    return shadowed_pixel_area / (PIXELS_PER_UNIT * PIXELS_PER_UNIT);
}

static void test_shadows_include_deformers_fur_and_alpha_masks(void **) {
    assert_near(measure_shadow_area("shader = gouraud"), 2, 0.1);
    assert_near(measure_shadow_area("shader = blend, gouraud\namount = 1\nwobble = 0"), 0.75 * M_PI * M_SQRT2,
                0.15);
    assert_true(measure_shadow_area("shader = fur\nlength = 0.4") > 2.4);
    assert_near(measure_shadow_area("shader = pbr\nalpha = mask\nopacity = 0.4"), 0, 1e-9);
    assert_near(measure_shadow_area("shader = pbr\nalpha = mask\nopacity = 0.6"), 2, 0.1);
}

static void test_studio_key_light_shadows_pbr(void **) {
    const char *ini = SHADOW_VIEW RECEIVER_PLANE SPHERE "[material m]\n";
    const ImagePair pair = {render_ini(ini, OVERRIDES("material.shader=pbr")),
                            render_ini(ini, OVERRIDES("material.shader=pbr", "render.shadows=false"))};
    assert_near(get_visibility(pair, get_pixel_index(1, -1.2)), 0.5, 0.2);
    assert_near(get_visibility(pair, get_pixel_index(-1.5, 1.5)), 1, 0.005);
}

static void test_shadow_catcher_is_black_and_fades_at_frame_border(void **) {
    const ImagePair pair = {render_ini(GROUND_VIEW SPHERE, nullptr),
                            render_ini(GROUND_VIEW SPHERE, OVERRIDES("render.ground=false"))};
    const int image_size = pair.shadowed_image.width;
    int darkened_pixel_count = 0;
    for (int i = 0; i < image_size * image_size; i++) {
        const uint8_t *pixel = pair.shadowed_image.pixels[i];
        if (pair.unshadowed_image.pixels[i][3] == 255)
            assert_memory_equal(pixel, pair.unshadowed_image.pixels[i], 4);
        if (pair.unshadowed_image.pixels[i][3] > 0)
            continue;
        assert_int_equal(pixel[0] + pixel[1] + pixel[2], 0);
        darkened_pixel_count += pixel[3] > 20;
        if (i < image_size * image_size / 3 || i >= image_size * (image_size - 1) || i % image_size == 0 ||
            i % image_size == image_size - 1)
            assert_int_equal(pixel[3], 0);
    }
    assert_true(darkened_pixel_count > 300);
    const char *negative_elevation_override = "camera.elevation=-20";
    assert_int_equal(
        compute_max_difference(
            render_ini(GROUND_VIEW SPHERE, OVERRIDES(negative_elevation_override)),
            render_ini(GROUND_VIEW SPHERE, OVERRIDES(negative_elevation_override, "render.ground=false"))),
        0);
}

// In the top view, the sphere's shadow is offset by one radius along a light at 45 degrees.
static void test_shadow_catcher_agrees_on_opaque_and_transparent_background(void **) {
    const char *ini =
        GROUND_VIEW SPHERE "[light sun]\ndirection = 1 -1 0\n[camera]\nprojection = orthographic\nheight = "
                           "8\nposition = 0 10 0\ntarget = 0 0 0\nup = 0 0 -1\n";
    const TestImage transparent_image = render_ini(ini, nullptr);
    const TestImage white_background_image = render_ini(ini, OVERRIDES("render.background=#ffffff"));
    const int center_pixel_index = 80 * 160 + 80;
    // Of an irradiance of 0.1 + 0.71, only the ambient 0.1 remains.
    assert_near(convert_srgb_to_linear(white_background_image.pixels[center_pixel_index + 28][0] / 255.0),
                0.124, 0.08);
    assert_true(white_background_image.pixels[center_pixel_index - 28][0] > 250);
    for (int x = 25; x < 80; x++)
        assert_near(255 - transparent_image.pixels[center_pixel_index + x][3],
                    white_background_image.pixels[center_pixel_index + x][0], 3);
}

// The 8-bit resolve composites the catcher itself, whereas an HDR frame renders it as a draw item.
static void test_shadow_catcher_agrees_in_resolve_and_as_draw_item(void **) {
    const char *ini = GROUND_VIEW "[node knot]\nmesh = knot\nmaterial = m\n";
    const char *overrides[] = {"render.samples=1",          "camera.projection=orthographic",
                               "render.background=#80c0ff", "camera.fov=100",
                               "render.width=203",          "camera.cx=50",
                               "material.opacity=0.6"};
    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        const TestImage actual_image = render_ini(ini, OVERRIDES(overrides[i]));
        const TestImage expected_image =
            render_ini(format_string("%s[effect bloom]\nintensity = 0\n", ini), OVERRIDES(overrides[i]));
        const TestImage image_without_catcher =
            render_ini(ini, OVERRIDES(overrides[i], "render.ground=false"));
        int shadowed_channel_count = 0;
        for (int k = 0; k < 4 * actual_image.width * actual_image.height; k++) {
            assert_in_range(abs(actual_image.pixels[k / 4][k % 4] - expected_image.pixels[k / 4][k % 4]), 0,
                            2);
            shadowed_channel_count +=
                abs(actual_image.pixels[k / 4][k % 4] - image_without_catcher.pixels[k / 4][k % 4]) > 8;
        }
        assert_true(shadowed_channel_count > 100);
    }
}

static void test_shadows_are_independent_of_scale_and_translation(void **) {
    const char *ini = GROUND_VIEW "[node knot]\nmesh = knot\nmaterial = m\n";
    const TestImage expected_image = render_ini(ini, nullptr);
    assert_true(compute_mean_difference(expected_image, render_ini(ini, OVERRIDES("node.scale=1e-6"))) <
                0.05);
    assert_true(compute_mean_difference(expected_image, render_ini(ini, OVERRIDES("node.scale=1e9"))) < 0.05);
    assert_true(compute_mean_difference(expected_image,
                                        render_ini(ini, OVERRIDES("node.position=4e6 -3e6 5e6"))) < 0.05);
}

// Returns the mean difference between the shadowed and the unshadowed image, for a perspective view of a
// small sphere on a plane scaled by `receiver_scale`.
static double measure_shadow_difference(const char *receiver_scale, const char *light_keys,
                                        const char *override) {
    const char *ini = format_string(
        FRONT_RENDER "shadows = true\n[camera]\nposition = 0 1.5 4\ntarget = 0 0 0\n" WHITE_MATERIAL SPHERE
                     "scale = 0.2\nposition = 0 0.2 0\n[node floor]\nmesh = plane\nmaterial = m\nscale = "
                     "%s\n[light l]\n%s\n",
        receiver_scale, light_keys);
    return compute_mean_difference(render_ini(ini, OVERRIDES(override)),
                                   render_ini(ini, OVERRIDES("light.shadow=false")));
}

static void test_large_receiver_preserves_shadow_of_small_caster(void **) {
    const char *light_key_sets[] = {"direction = 1 -1 0", "type = point\nposition = -3 3 0"};
    for (size_t i = 0; i < COUNT_OF(light_key_sets); i++) {
        const double expected_difference = measure_shadow_difference("1", light_key_sets[i], nullptr);
        assert_true(expected_difference > 0.3);
        assert_near(measure_shadow_difference("100", light_key_sets[i], nullptr), expected_difference,
                    0.1 * expected_difference);
    }
}

static void test_node_without_cast_shadow_casts_no_shadow(void **) {
    assert_near(measure_shadow_difference("1", "direction = 1 -1 0", "node:ball:cast_shadow=false"), 0,
                0.001);
}

static void test_large_plane_blocks_light_from_below(void **) {
    const TestImage image =
        render_ini(SHADOW_VIEW WHITE_MATERIAL SPHERE "[node floor]\nmesh = plane\nmaterial = m\nscale = 5\n"
                                                     "position = 0 -1.5 0\n[light l]\ndirection = 0 1 -1\n",
                   nullptr);
    assert_in_range(image.pixels[get_pixel_index(0, -0.5)][0], 0, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_light_type_matches_ray_traced_shadow),
        cmocka_unit_test(test_convex_mesh_has_no_shadow_acne),
        cmocka_unit_test(test_shadow_has_no_detachment_or_light_bleeding),
        cmocka_unit_test(test_softness_widens_penumbra),
        cmocka_unit_test(test_shadows_include_deformers_fur_and_alpha_masks),
        cmocka_unit_test(test_large_receiver_preserves_shadow_of_small_caster),
        cmocka_unit_test(test_node_without_cast_shadow_casts_no_shadow),
        cmocka_unit_test(test_large_plane_blocks_light_from_below),
        cmocka_unit_test(test_studio_key_light_shadows_pbr),
        cmocka_unit_test(test_shadow_catcher_is_black_and_fades_at_frame_border),
        cmocka_unit_test(test_shadow_catcher_agrees_on_opaque_and_transparent_background),
        cmocka_unit_test(test_shadow_catcher_agrees_in_resolve_and_as_draw_item),
        cmocka_unit_test(test_shadows_are_independent_of_scale_and_translation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
