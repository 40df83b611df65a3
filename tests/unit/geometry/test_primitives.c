#include "support/support.h"

#include "scene/scene.h"
#include "unit/geometry/edge_pairs.h"

enum { SHAPE_CUBE, SHAPE_SPHERE, SHAPE_PLANE, SHAPE_TORUS, SHAPE_KNOT, SHAPE_COUNT };

static int create_scene(void **state) {
    return (*state = scene_create(nullptr)) == nullptr;
}

static int destroy_scene(void **state) {
    scene_destroy(*state);
    return 0;
}

static Mesh *create_primitive(void **state, size_t shape_index, int division_count) {
    return scene_add_primitive(*state, shape_index, division_count, nullptr);
}

static double compute_volume(const Mesh *mesh) {
    double volume = 0;
    for (uint32_t i = 0; i < mesh->index_count / 3; i++)
        volume += vector_dot(get_corner_position(mesh, 3 * i), compute_triangle_area_vector(mesh, i)) / 6;
    return volume;
}

static void test_primitives_have_expected_names_and_sizes(void **state) {
    const char *expected_names[] = {"cube", "sphere", "plane", "torus", "knot"};
    for (size_t shape_index = 0; shape_index < SHAPE_COUNT; shape_index++)
        assert_string_equal(primitive_get_name(shape_index), expected_names[shape_index]);
    assert_null(primitive_get_name(SHAPE_COUNT));
    assert_near(compute_volume(create_primitive(state, SHAPE_CUBE, 3)), 8, 1e-6);
    assert_near(compute_volume(create_primitive(state, SHAPE_SPHERE, 128)), 4 * M_PI / 3, 2e-3);
    assert_near(compute_volume(create_primitive(state, SHAPE_TORUS, 128)), 2 * M_PI * M_PI * 0.7 * 0.3 * 0.3,
                2e-3);
    assert_near(create_primitive(state, SHAPE_KNOT, 0)->bounds.max.y, 1, 1e-6);
    assert_near(create_primitive(state, SHAPE_PLANE, 0)->radius, M_SQRT2, 1e-6);
    assert_int_equal(create_primitive(state, SHAPE_CUBE, 14)->index_count, 6 * 14 * 14 * 6);
}

static void test_normals_match_counterclockwise_faces(void **state) {
    for (size_t shape_index = 0; shape_index < SHAPE_COUNT; shape_index++) {
        const Mesh *mesh = create_primitive(state, shape_index, 48);
        for (uint32_t corner_index = 0; corner_index < mesh->index_count; corner_index++)
            assert_near(vector_dot(vector_normalize(compute_triangle_area_vector(mesh, corner_index / 3)),
                                   load_vector(mesh->normals, mesh->indices[corner_index])),
                        1, 0.01);
    }
}

static void test_solids_are_watertight(void **state) {
    const int division_counts[] = {0, 1, 7, 14};
    for (size_t shape_index = 0; shape_index < SHAPE_COUNT; shape_index++) {
        for (size_t i = 0; shape_index != SHAPE_PLANE && i < COUNT_OF(division_counts); i++) {
            assert_int_equal(count_boundary_edges(create_primitive(state, shape_index, division_counts[i])),
                             0);
        }
    }
}

static void test_diagonal_bits_mark_cell_diagonals(void **state) {
    for (size_t shape_index = 0; shape_index < SHAPE_COUNT; shape_index++) {
        const Mesh *mesh = create_primitive(state, shape_index, 5);
        for (uint32_t edge_index = 0; edge_index < mesh->index_count; edge_index++) {
            const float *start_uv = mesh->uvs[0] + 2 * mesh->indices[edge_index];
            const float *end_uv = mesh->uvs[0] + 2 * mesh->indices[get_next_corner(edge_index)];
            const bool is_at_pole = shape_index == SHAPE_SPHERE && (fminf(start_uv[1], end_uv[1]) == 0 ||
                                                                    fmaxf(start_uv[1], end_uv[1]) == 1);
            assert_int_equal(mesh->diagonals[edge_index / 3] >> edge_index % 3 & 1,
                             start_uv[0] != end_uv[0] && start_uv[1] != end_uv[1] && !is_at_pole);
        }
    }
}

static void test_uvs_are_not_mirrored(void **state) {
    for (size_t shape_index = 0; shape_index < SHAPE_COUNT; shape_index++) {
        Mesh *mesh = create_primitive(state, shape_index, 8);
        assert_true(mesh_ensure_tangents(mesh, nullptr));
        for (uint32_t i = 0; i < mesh->index_count; i++)
            assert_true(mesh->tangents[4 * mesh->indices[i] + 3] > 0);
    }
}

static void test_excessive_divisions_are_rejected(void **state) {
    TinctError error;
    assert_null(scene_add_primitive(*state, SHAPE_KNOT, INT32_MAX, &error));
    assert_contains(error.message, "use at most 2041");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_primitives_have_expected_names_and_sizes),
        cmocka_unit_test(test_normals_match_counterclockwise_faces),
        cmocka_unit_test(test_solids_are_watertight),
        cmocka_unit_test(test_diagonal_bits_mark_cell_diagonals),
        cmocka_unit_test(test_uvs_are_not_mirrored),
        cmocka_unit_test(test_excessive_divisions_are_rejected),
    };
    return cmocka_run_group_tests(tests, create_scene, destroy_scene);
}
