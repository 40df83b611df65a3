// Combinations of techniques: chains, mixed scenes, transparency, shadows and the sample scenes.
#include "scene_fixture.h"

#include <glob.h>
#include <stdlib.h>

// Translucent quads rotated about the y axis, 3 units wide, that span the image's height.
typedef struct Quad {
    double angle_degrees, z, opacity;
    int color[3];
} Quad;

static const Quad QUADS[] = {
    {30, 0, 0.6, {255, 0, 0}}, {-40, 0.013, 0.5, {0, 255, 0}}, {5, 0.21, 0.3, {40, 40, 255}}};
enum { QUAD_COUNT = 3 };

static const char *format_quad_sections(int node_index) {
    const Quad *quad = &QUADS[node_index];
    return format_string(
        "[material m%d]\nshader = flat\ncolor = #%02x%02x%02x\nopacity = %g\n"
        "[node n%d]\nmesh = plane\nmaterial = m%d\nscale = 1.5 1 3\nrotation = 90 %g 0\nposition = 0 0 %g\n",
        node_index, quad->color[0], quad->color[1], quad->color[2], quad->opacity, node_index, node_index,
        quad->angle_degrees, quad->z);
}

typedef struct RayHit {
    double z;
    const Quad *quad;
} RayHit;

static int compare_hit_depths(const void *left_hit, const void *right_hit) {
    return ((const RayHit *)left_hit)->z < ((const RayHit *)right_hit)->z ? -1 : 1;
}

static double compute_reference_channel(double x, int channel) {
    RayHit hits[QUAD_COUNT];
    size_t hit_count = 0;
    for (const Quad *quad = QUADS; quad < QUADS + QUAD_COUNT; quad++)
        if (fabs(x) < 1.5 * cos(convert_degrees_to_radians(quad->angle_degrees)))
            hits[hit_count++] =
                (RayHit){quad->z - x * tan(convert_degrees_to_radians(quad->angle_degrees)), quad};
    qsort(hits, hit_count, sizeof *hits, compare_hit_depths);
    double blended_value = 0;
    for (size_t i = 0; i < hit_count; i++)
        blended_value += hits[i].quad->opacity * (hits[i].quad->color[channel] - blended_value);
    return blended_value;
}

static void assert_image_matches_reference(TestImage image, int sample_count) {
    for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++) {
        for (int channel = 0; channel < 3; channel++) {
            double sample_sum = 0;
            for (int sample_index = 0; sample_index < sample_count; sample_index++) {
                const double offset = (sample_index + 0.5) / sample_count - 0.5;
                sample_sum += compute_reference_channel(
                    convert_column_to_x(pixel_index % FRONT_SIZE) + offset / PIXELS_PER_UNIT, channel);
            }
            assert_near(image.pixels[pixel_index][channel], sample_sum / sample_count, 1);
        }
    }
}

static void test_intersecting_quads_match_per_sample_sort(void **) {
    for (int first_index = 0; first_index < QUAD_COUNT; first_index++) {
        const char *ini = format_string(FRONT_VIEW AMBIENT_LIGHT "%s%s%s", format_quad_sections(first_index),
                                        format_quad_sections((first_index + 2) % 3),
                                        format_quad_sections((first_index + 1) % 3));
        assert_image_matches_reference(render_ini(ini, nullptr), 1);
        assert_image_matches_reference(render_ini(ini, OVERRIDES("render.samples=4")), 4);
    }
}

#define FUR_SPHERE(name, color, x)                                                              \
    "[material " name "]\nshader = fur\nlength = 0.5\ndensity = 8\nshells = 12\ncolor = " color \
    "\n[node " name "]\nmesh = sphere\ndivisions = 12\nscale = 0.7\nmaterial = " name "\nposition = " x "\n"
#define LEFT_FUR FUR_SPHERE("left", "#ff0000", "-0.7 0 0")
#define RIGHT_FUR FUR_SPHERE("right", "#00ff00", "0.7 0.1 0.1")
#define GLASS_PANE SQUARE "position = 0 0 0.83\n[material m]\nshader = flat\ncolor = #0000ff\nopacity = 0.5\n"

static void test_overlapping_fur_and_glass_are_order_independent(void **) {
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        const char *samples_override = format_string("render.samples=%d", sample_count);
        const TestImage forward_order_image =
            render_ini(FRONT_VIEW AMBIENT_LIGHT LEFT_FUR RIGHT_FUR GLASS_PANE, OVERRIDES(samples_override));
        const TestImage reverse_order_image =
            render_ini(FRONT_VIEW AMBIENT_LIGHT GLASS_PANE RIGHT_FUR LEFT_FUR, OVERRIDES(samples_override));
        assert_near(compute_max_difference(forward_order_image, reverse_order_image), 0, 1);
        // The glass intersects the left fur, so hair occludes part of it, but only near the center.
        assert_near(forward_order_image.pixels[get_pixel_index(-0.7, 0.9)][2], 127.5, 0.6);
        int min_blue = 255;
        for (int step = -6; step <= 6; step++)
            min_blue = MIN(min_blue, forward_order_image.pixels[get_pixel_index(-0.7, 0) + step][2]);
        assert_true(min_blue < 110);
    }
}

static const char *const SHADER_CHAINS[] = {"blend, metallic", "blend, fur", "blend, flat",
                                            "blend, blend, gouraud"};

static const char *format_chain_sections(int node_index) {
    return format_string(
        "[material m%d]\nshader = %s\n[node n%d]\nmesh = cube\ndivisions = 6\nmaterial = m%d\n"
        "scale = 0.45\nposition = %d %d 0\n",
        node_index, SHADER_CHAINS[node_index], node_index, node_index, node_index % 2 * 2 - 1,
        1 - node_index / 2 * 2);
}

static void test_mixed_scene_matches_isolated_nodes(void **) {
    const TestImage mixed_image =
        render_ini(format_string(FRONT_VIEW "%s%s%s%s", format_chain_sections(0), format_chain_sections(1),
                                 format_chain_sections(2), format_chain_sections(3)),
                   nullptr);
    for (int node_index = 0; node_index < 4; node_index++) {
        const TestImage isolated_image =
            render_ini(format_string(FRONT_VIEW "%s", format_chain_sections(node_index)), nullptr);
        int covered_pixel_count = 0;
        for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++) {
            if (isolated_image.pixels[pixel_index][0] > 0) {
                covered_pixel_count++;
                assert_memory_equal(isolated_image.pixels[pixel_index], mixed_image.pixels[pixel_index], 4);
            }
        }
        // The cube alone would cover 830 pixels.
        assert_true(covered_pixel_count > 1100);
    }
}

static bool has_coverage_on_border(TestImage image) {
    for (int step = 0; step < image.width; step++) {
        const int last_coordinate = image.width - 1;
        if (image.pixels[step][3] || image.pixels[last_coordinate * image.width + step][3] ||
            image.pixels[step * image.width][3] || image.pixels[step * image.width + last_coordinate][3])
            return true;
    }
    return false;
}

static void test_camera_fit_includes_deformers_and_shells(void **) {
    const TestImage image =
        render_ini(FRONT_RENDER "[node cube]\nmesh = cube\ndivisions = 6\nmaterial = m\n"
                                "[material m]\nshader = blend, fur\namount = 3\nlength = 0.6\nshells = 8\n",
                   OVERRIDES("render.background=transparent"));
    assert_false(has_coverage_on_border(image));
    assert_true(compute_channel_mean(image, 3) > 255 * 0.3);
}

// The receiver has no vertex inside the shadow.
static void test_lit_surfaces_receive_shadows_per_fragment(void **) {
    const char *const surface_shaders[] = {"flat", "gouraud", "metallic", "toon"};
    const char *ini =
        FRONT_VIEW HEAD_LIGHT SQUARE "scale = 2\n[material m]\ncolor = #ffffff\n"
                                     "[node caster]\nmesh = sphere\nscale = 0.4\nposition = 1 0 1\n";
    for (size_t i = 0; i < 4; i++) {
        const char *shader_override = format_string("material:m:shader=%s", surface_shaders[i]);
        const TestImage unshadowed_image =
            render_ini(ini, OVERRIDES(shader_override, "light.direction=-1 0 -1"));
        const TestImage shadowed_image =
            render_ini(ini, OVERRIDES(shader_override, "light.direction=-1 0 -1", "render.shadows=true"));
        assert_true(shadowed_image.pixels[get_pixel_index(0, 0)][0] <
                    unshadowed_image.pixels[get_pixel_index(0, 0)][0] / 2);
        assert_near(shadowed_image.pixels[get_pixel_index(-1.5, 1)][0],
                    unshadowed_image.pixels[get_pixel_index(-1.5, 1)][0], 1);
    }
}

static void test_fur_shells_cast_shadow(void **) {
    const char *ini =
        FRONT_VIEW HEAD_LIGHT SQUARE "scale = 2\n[material m]\nshader = flat\ncolor = #ffffff\n"
                                     "[material coat]\nshader = fur\ngravity = 0\ntousle = 0\n"
                                     "[node caster]\nmesh = sphere\nscale = 0.3\nposition = 1 0 1\n"
                                     "material = coat\n";
    const int fur_shadow_pixel_index = get_pixel_index(0, 0.38);
    const TestImage furless_image =
        render_ini(ini, OVERRIDES("light.direction=-1 0 -1", "material.length=0", "render.shadows=true"));
    const TestImage fur_image =
        render_ini(ini, OVERRIDES("light.direction=-1 0 -1", "material.length=1", "render.shadows=true"));
    assert_true(fur_image.pixels[fur_shadow_pixel_index][0] <
                furless_image.pixels[fur_shadow_pixel_index][0] / 2);
}

// The ground and the fur are TINCT_BLEND_SOFT layers, and the fur uses the scene's first material.
static void test_ground_under_fur_shows_only_shadow(void **) {
    const char *ini =
        FRONT_RENDER "[node ball]\nmesh = sphere\n[material default]\nshader = fur\ncolor = #ff0000\n";
    const TestImage image = render_ini(ini, OVERRIDES("render.background=transparent", "render.ground=true"));
    const TestImage isolated_image = render_ini(ini, OVERRIDES("render.background=transparent"));
    assert_true(compute_channel_mean(image, 3) > compute_channel_mean(isolated_image, 3) + 1);
    assert_true(compute_channel_mean(image, 0) <= compute_channel_mean(isolated_image, 0));
    assert_near(compute_channel_mean(image, 0), compute_channel_mean(isolated_image, 0),
                0.1 * compute_channel_mean(isolated_image, 0));
}

static void test_sample_scenes_are_not_blank(void **) {
    glob_t scene_files;
    assert_int_equal(glob(SOURCE_DIR "/configs/*.ini", 0, nullptr, &scene_files), 0);
    for (size_t i = 0; i < scene_files.gl_pathc; i++) {
        const TestImage image = render_file(scene_files.gl_pathv[i],
                                            OVERRIDES("render.width=160", "render.height=90",
                                                      "render.frames=1", "render.background=transparent"),
                                            0);
        if (compute_channel_mean(image, 3) < 255 * 0.02)
            fail_msg("%s covers %.2f%% of the image; the minimum is 2%%", scene_files.gl_pathv[i],
                     compute_channel_mean(image, 3) / 2.55);
    }
    globfree(&scene_files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_intersecting_quads_match_per_sample_sort),
        cmocka_unit_test(test_overlapping_fur_and_glass_are_order_independent),
        cmocka_unit_test(test_mixed_scene_matches_isolated_nodes),
        cmocka_unit_test(test_camera_fit_includes_deformers_and_shells),
        cmocka_unit_test(test_lit_surfaces_receive_shadows_per_fragment),
        cmocka_unit_test(test_fur_shells_cast_shadow),
        cmocka_unit_test(test_ground_under_fur_shows_only_shadow),
        cmocka_unit_test(test_sample_scenes_are_not_blank),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
