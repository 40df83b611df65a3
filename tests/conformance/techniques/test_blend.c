#include "scene_fixture.h"

#define DEFORMED_CUBE                                                     \
    FRONT_VIEW "[node cube]\nmesh = cube\ndivisions = 14\nmaterial = m\n" \
               "[material m]\nshader = blend, debug\n"

static double get_world_z(TestImage image, int pixel_index) {
    return CAMERA_Z - image.depth[pixel_index];
}

static Vector get_world_position(TestImage image, int pixel_index) {
    return (Vector){convert_column_to_x(pixel_index % FRONT_SIZE), convert_row_to_y(pixel_index / FRONT_SIZE),
                    get_world_z(image, pixel_index)};
}

// The second view is toward a corner, so that the cube's edges are visible.
static void assert_cube_becomes_sphere(int division_count) {
    for (int angle_degrees = 0; angle_degrees <= 40; angle_degrees += 40) {
        const TestImage image =
            render_ini(DEFORMED_CUBE "amount = 1\n",
                       OVERRIDES(format_string("node.rotation=%d %d 0", angle_degrees, angle_degrees),
                                 format_string("node.divisions=%d", division_count)));
        int covered_pixel_count = 0;
        for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++) {
            if (isinf(image.depth[pixel_index]))
                continue;
            covered_pixel_count++;
            const Vector point = get_world_position(image, pixel_index);
            assert_near(vector_compute_length(point), sqrt(3), 0.01);
            const uint8_t *srgb_pixel = image.pixels[pixel_index];
            const Vector normal = {srgb_pixel[0] / 127.5 - 1, srgb_pixel[1] / 127.5 - 1,
                                   srgb_pixel[2] / 127.5 - 1};
            assert_near(vector_compute_length(vector_subtract(normal, vector_normalize(point))), 0, 0.04);
        }
        assert_near(covered_pixel_count, 3 * M_PI * PIXELS_PER_UNIT * PIXELS_PER_UNIT, 100);
    }
}

static void test_blend_amount_1_yields_sphere_with_radial_normals(void **) {
    assert_cube_becomes_sphere(14);
}

static void test_blend_tessellates_12_triangle_cube(void **) {
    assert_cube_becomes_sphere(1);
}

// The view is along the axis, and magnifies the rim between 10 and 35 degrees. The depth of a solid of
// revolution must not vary along a circle.
static void test_blend_cylinder_rim_is_circular(void **) {
    const TestImage image = render_ini(DEFORMED_CUBE "amount = 1\ntarget = cylinder\nradius = 10\n",
                                       OVERRIDES("node.rotation=90 0 0", "node.position=-6.5 -2.7 0"));
    double min_z = INFINITY;
    double max_z = -INFINITY;
    for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++) {
        const Vector point = get_world_position(image, pixel_index);
        if (fabs(hypot(point.x + 6.5, point.y + 2.7) - 6.85) < 0.01) {
            min_z = fmin(min_z, point.z);
            max_z = fmax(max_z, point.z);
        }
    }
    assert_near(max_z, 10 * M_SQRT1_2, 0.2);
    assert_near(min_z, max_z, 0.04);
}

static void test_blend_amount_extrapolates(void **) {
    for (int amount_in_quarters = -4; amount_in_quarters <= 8; amount_in_quarters += 3) {
        const double amount = amount_in_quarters / 4.0;
        const TestImage image = render_ini(DEFORMED_CUBE "radius = 1.4\n",
                                           OVERRIDES(format_string("material.amount=%g", amount)));
        assert_near(get_world_z(image, get_pixel_index(0, 0)), 1 + amount * 0.4, 0.01);
    }
}

static void test_blend_chain_applies_sequentially(void **) {
    const TestImage chained_image =
        render_ini(DEFORMED_CUBE "amount = 0.5\n", OVERRIDES("material.shader=blend, blend, debug"));
    assert_near(compute_mean_difference(chained_image, render_ini(DEFORMED_CUBE "amount = 0.75\n", nullptr)),
                0, 0.02);
}

static double evaluate_shape_equation(int shape_index, Vector position) {
    const double radial_distance = hypot(position.x, position.z);
    const double equation_values[] = {
        sqrt(3) * fmax(fabs(position.x), fmax(fabs(position.y), fabs(position.z))),
        fabs(position.x) + fabs(position.y) + fabs(position.z),
        sqrt(2) * fmax(fabs(position.y), radial_distance),
        fmax(-2 * position.y, position.y + sqrt(3) * radial_distance),
    };
    return equation_values[shape_index];
}

static void test_blend_shapes_satisfy_implicit_equations(void **) {
    const char *const shape_names[] = {"cube", "octahedron", "cylinder", "cone"};
    for (int shape_index = 0; shape_index < 4; shape_index++) {
        const TestImage image = render_ini(
            DEFORMED_CUBE "amount = 1\nradius = 2\n",
            OVERRIDES("node.divisions=64", format_string("material.target=%s", shape_names[shape_index])));
        for (int step = -3; step <= 3; step++)
            assert_near(
                evaluate_shape_equation(shape_index,
                                        get_world_position(image, get_pixel_index(0.13 * step, 0.17 * step))),
                2, 0.02);
    }
    const TestImage star_image =
        render_ini(DEFORMED_CUBE "amount = 1\nradius = 2\ntarget = star\n", OVERRIDES("node.divisions=64"));
    assert_near(get_world_z(star_image, get_pixel_index(0, 0)), 2, 0.02);
    assert_true(isinf(star_image.depth[get_pixel_index(0.7, 0.7)]));
}

// Returns the interpolation factor at `corner_index`, from the depth of the corner that faces the camera.
static double measure_corner_amount(int corner_index, const char *wave_override, double time) {
    const double tilt_degrees = atan(M_SQRT1_2) * 180 / M_PI;
    // The view axis is the corner's diagonal, offset to pass through a pixel center.
    const TestImage image = render_ini_at_time(
        FRONT_VIEW "[material m]\nshader = blend, debug\namount = 0.2\nradius = 1\nspeed = 1\n"
                   "[node cube]\nmesh = cube\nmaterial = m\nparent = pivot\n[node pivot]\nposition = "
                   "0.015625 -0.015625 0\n",
        OVERRIDES(
            wave_override, format_string("node:cube:rotation=0 %d 0", 45 + 90 * (corner_index / 2)),
            format_string("node:pivot:rotation=%f 0 0", corner_index % 2 ? tilt_degrees : -tilt_degrees)),
        time);
    return (get_world_z(image, get_pixel_index(0.01, -0.01)) - sqrt(3)) / (1 - sqrt(3));
}

static void test_blend_wobble_has_distinct_phase_per_corner(void **) {
    double phases[8];
    for (int corner_index = 0; corner_index < 8; corner_index++) {
        const double sine = measure_corner_amount(corner_index, "material.wobble=0.3", 0) - 0.2;
        const double cosine = measure_corner_amount(corner_index, "material.wobble=0.3", 0.25) - 0.2;
        assert_near(hypot(sine, cosine), 0.3, 0.005);
        phases[corner_index] = atan2(sine, cosine);
        assert_near(measure_corner_amount(corner_index, "material.wobble=0.3", 0.6),
                    0.2 + 0.3 * sin(phases[corner_index] + 1.2 * M_PI), 0.005);
        for (int previous_corner_index = 0; previous_corner_index < corner_index; previous_corner_index++)
            assert_true(fabs(remainder(phases[corner_index] - phases[previous_corner_index], 2 * M_PI)) >
                        0.7);
    }
}

static void test_blend_pulse_moves_all_corners_equally(void **) {
    for (int corner_index = 0; corner_index < 8; corner_index++)
        assert_near(measure_corner_amount(corner_index, "material.pulse=0.3", 0.25), 0.5, 0.005);
}

#define OBJ_FACES "f 1 2 5 6\nf 2 3 4 5\n"
#define MORPH_SCENE                                           \
    FRONT_VIEW "[node grid]\nmesh = grid.obj\nmaterial = m\n" \
               "[material m]\nshader = blend, debug\namount = 0.25\ntarget_mesh = target.obj\n"

// The target's crease splits vertices that are shared in the planar mesh.
static void test_blend_pairs_target_mesh_by_file_index(void **) {
    write_temporary_text("grid.obj", "v -1 -1 0\nv 0 -1 0\nv 1 -1 0\nv 1 1 0\nv 0 1 0\nv -1 1 0\n" OBJ_FACES);
    write_temporary_text("target.obj",
                         "v -1 -1 1\nv 0 -1 5\nv 1 -1 1\nv 1 1 1\nv 0 1 5\nv -1 1 1\n" OBJ_FACES);
    const TestImage images[] = {render_ini(MORPH_SCENE, nullptr),
                                render_ini(MORPH_SCENE "max_edge_length = 0.5\n", nullptr)};
    for (size_t i = 0; i < COUNT_OF(images); i++)
        for (int column = 34; column < 94; column += 5)
            assert_near(get_world_z(images[i], 64 * FRONT_SIZE + column),
                        1.25 - fabs(convert_column_to_x(column)), 0.002);

    write_temporary_text("target.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    assert_contains(get_render_error(MORPH_SCENE), "target_mesh has 3 vertices and the mesh 6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_blend_amount_1_yields_sphere_with_radial_normals),
        cmocka_unit_test(test_blend_tessellates_12_triangle_cube),
        cmocka_unit_test(test_blend_cylinder_rim_is_circular),
        cmocka_unit_test(test_blend_amount_extrapolates),
        cmocka_unit_test(test_blend_chain_applies_sequentially),
        cmocka_unit_test(test_blend_shapes_satisfy_implicit_equations),
        cmocka_unit_test(test_blend_wobble_has_distinct_phase_per_corner),
        cmocka_unit_test(test_blend_pulse_moves_all_corners_equally),
        cmocka_unit_test(test_blend_pairs_target_mesh_by_file_index),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
