// blend and fur on imported models of several meshes.
#include "scene_fixture.h"

// Three instances of a square of side 2, at different scales. The last instance is mirrored.
#define SQUARES_GLTF                                                                          \
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,1,2]}],\"nodes\":["           \
    "{\"mesh\":0,\"translation\":[0,0,1]},"                                                   \
    "{\"mesh\":0,\"translation\":[1.25,0,1],\"scale\":[0.25,1,4]},"                           \
    "{\"mesh\":0,\"translation\":[-1.25,0,-1],\"scale\":[-0.25,1,0.1]}],"                     \
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"                      \
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":6,\"type\":\"VEC3\","  \
    "\"min\":[-1,-1,0],\"max\":[1,1,0]}],\"bufferViews\":[{\"buffer\":0,\"byteLength\":72}]," \
    "\"buffers\":[{\"uri\":\"square.bin\",\"byteLength\":72}]}"

// The same surface as one mesh.
#define SQUARES_OBJ                                                   \
    "v -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\nv 1.5 -1 1\nv 1.5 1 1\n" \
    "v -1 -1 -1\nv -1.5 -1 -1\nv -1.5 1 -1\nv -1 1 -1\n"              \
    "f 1 2 3\nf 1 3 4\nf 2 5 6\nf 2 6 3\nf 7 9 8\nf 7 10 9\n"

static TestImage render_squares(const char *file_name, const char *material_keys) {
    static const float positions[] = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, -1, 0, 1, 1, 0, -1, 1, 0};
    write_temporary_file("square.bin", positions, sizeof positions);
    write_temporary_text("squares.gltf", SQUARES_GLTF);
    write_temporary_text("squares.obj", SQUARES_OBJ);
    return render_ini(format_string(FRONT_VIEW HEAD_LIGHT
                                    "[node model]\nmesh = %s\nmaterial = m\n[material m]\n%s",
                                    file_name, material_keys),
                      nullptr);
}

static void assert_instances_match_single_mesh(const char *material_keys, double max_mean_difference) {
    const TestImage multi_mesh_image = render_squares("squares.gltf", material_keys);
    assert_true(compute_mean_difference(multi_mesh_image, render_squares("squares.gltf", "shader = flat\n")) >
                3);
    assert_near(compute_mean_difference(multi_mesh_image, render_squares("squares.obj", material_keys)), 0,
                max_mean_difference);
}

static void test_blend_treats_instances_as_one_mesh(void **) {
    assert_instances_match_single_mesh("shader = blend, debug\nwobble = 0.3\n", 0.1);
}

static void test_fur_is_attached_to_deformed_instances(void **) {
    assert_instances_match_single_mesh("shader = blend, fur\nshells = 4\ndensity = 10\n", 0.3);
}

static void test_fur_treats_instances_as_one_mesh(void **) {
    assert_instances_match_single_mesh("shader = fur\nlength = 0.3\ndensity = 10\nshells = 8\n", 0.1);
}

// Dense, straight fur is opaque near its tips, so the depth there measures its length.
static void test_fur_length_is_equal_on_all_instances(void **) {
    const TestImage image =
        render_squares("squares.gltf", "shader = fur\nlength = 0.2\nshells = 1\nthickness = 1\ntufts = "
                                       "0\ngravity = 0\ntousle = 0\ndensity = 10\n");
    const double centers[][2] = {{0, 1}, {1.25, 1}, {-1.25, -1}}; // x and z
    for (size_t i = 0; i < COUNT_OF(centers); i++) {
        double max_z = -INFINITY;
        for (int row_offset = -25; row_offset <= 25; row_offset++)
            max_z = fmax(max_z, CAMERA_Z - image.depth[get_pixel_index(centers[i][0], row_offset / 32.0)]);
        assert_near(max_z - centers[i][1], 0.2 * sqrt(1.5 * 1.5 + 2), 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_blend_treats_instances_as_one_mesh),
        cmocka_unit_test(test_fur_is_attached_to_deformed_instances),
        cmocka_unit_test(test_fur_treats_instances_as_one_mesh),
        cmocka_unit_test(test_fur_length_is_equal_on_all_instances),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
