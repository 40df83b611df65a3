// The spacing and normals of points that sample a sphere at random.
#include "geometry/point_cloud.h"
#include "geometry/topology.h"
#include "support/support.h"

static TinctError error;

// Each position is repeated `copy_count` times.
static Mesh create_sphere_cloud(uint32_t position_count, uint32_t copy_count, double radius) {
    const uint32_t point_count = position_count * copy_count;
    Mesh mesh = {.vertex_count = point_count,
                 .positions = allocate_zeroed(point_count, sizeof(float[3])),
                 .index_count = point_count,
                 .indices = allocate_zeroed(point_count, sizeof(uint32_t))};
    uint64_t random_state = 1;
    for (uint32_t i = 0; i < point_count; i++) {
        random_state = i % position_count == 0 ? 1 : random_state;
        const double z = 2 * generate_unit_random(&random_state) - 1;
        const double angle = 2 * M_PI * generate_unit_random(&random_state);
        const Vector direction = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
        vector_store_floats(vector_scale(direction, radius), mesh.positions + 3 * (size_t)i);
        mesh.indices[i] = i;
    }
    assert_true(array_push(&mesh.submeshes, (Submesh){PRIMITIVE_POINTS, .vertex_count = point_count,
                                                      .index_count = point_count}));
    assert_ok(mesh_finalize(&mesh, (MeshOptions){}, (SourceLocation){}, nullptr, &error), error);
    return mesh;
}

static double measure_spacing(uint32_t position_count, uint32_t copy_count, double radius) {
    Mesh mesh = create_sphere_cloud(position_count, copy_count, radius);
    assert_ok(mesh_ensure_meshlets(&mesh, nullptr, &error), error);
    const double spacing = mesh.submeshes.items[0].meshlets->point_spacing;
    mesh_release(&mesh);
    return spacing;
}

static void test_spacing_matches_area_per_point(void **) {
    for (uint32_t point_count = 100; point_count <= 100'000; point_count *= 10)
        for (int exponent = -6; exponent <= 6; exponent += 12)
            assert_near(measure_spacing(point_count, 1, pow(10, exponent)) / pow(10, exponent) /
                            sqrt(4 * M_PI / point_count),
                        1, 0.15);
    assert_near(measure_spacing(6, 1, 1), 0, 0);
    assert_near(measure_spacing(1, 1000, 1), 0, 0);
}

static void test_normals_are_radial_with_any_thread_count(void **) {
    ThreadPool *pool = thread_pool_create(3, &error);
    Mesh serial_mesh = create_sphere_cloud(20'000, 1, 1);
    Mesh parallel_mesh = create_sphere_cloud(20'000, 1, 1);
    assert_ok(mesh_estimate_point_normals(&serial_mesh, nullptr, &error), error);
    assert_ok(mesh_estimate_point_normals(&parallel_mesh, pool, &error), error);
    assert_true(serial_mesh.submeshes.items[0].has_normals);
    assert_memory_equal(serial_mesh.normals, parallel_mesh.normals,
                        serial_mesh.vertex_count * sizeof(float[3]));
    uint32_t aligned_normal_count = 0;
    for (size_t i = 0; i < serial_mesh.vertex_count; i++)
        aligned_normal_count += fabs(vector_dot(load_vector(serial_mesh.normals, i),
                                                load_vector(serial_mesh.positions, i))) > 0.99;
    assert_true(aligned_normal_count > 0.99 * serial_mesh.vertex_count);
    mesh_release(&serial_mesh);
    mesh_release(&parallel_mesh);
    thread_pool_destroy(pool);
}

static void test_varying_colors_disable_normal_estimation(void **) {
    Mesh mesh = create_sphere_cloud(1000, 1, 1);
    mesh.colors = allocate_zeroed(mesh.vertex_count, sizeof(float[4]));
    assert_non_null(mesh.colors);
    mesh.submeshes.items[0].has_colors = true;
    for (int is_uniform = 0; is_uniform < 2; is_uniform++) {
        mesh.colors[401] = is_uniform ? 0 : 1;
        assert_ok(mesh_estimate_point_normals(&mesh, nullptr, &error), error);
        assert_int_equal(mesh.submeshes.items[0].has_normals, is_uniform);
    }
    mesh_release(&mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spacing_matches_area_per_point),
        cmocka_unit_test(test_normals_are_radial_with_any_thread_count),
        cmocka_unit_test(test_varying_colors_disable_normal_estimation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
