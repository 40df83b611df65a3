// mesh_finalize and the on-demand mesh data, tested on shapes with known results.
#include "geometry/topology.h"
#include "geometry/triangle_soup.h"
#include "support/support.h"

#include <string.h>

static const MeshOptions IMPORT_OPTIONS = {
    .crease_degrees = 38, .organic_crease_degrees = 80, .repair_winding = true, .find_diagonals = true};

static TinctError error;

static void read_soup_triangles(void *soup_positions, size_t first_triangle, size_t triangle_count,
                                float *positions) {
    memcpy(positions, (const float *)soup_positions + 9 * first_triangle, triangle_count * sizeof(float[9]));
}

typedef Vector (*SurfaceFunction)(int column, int row, int column_count, int row_count);

// Each triangle's winding is reversed with probability `flip_probability`.
static Mesh create_grid_mesh(SurfaceFunction evaluate_surface, int column_count, int row_count,
                             double flip_probability, ThreadPool *pool) {
    static const int corner_offsets[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    float *positions = allocate_zeroed(2 * column_count * row_count, sizeof(float[9]));
    uint64_t random_state = 7;
    for (int i = 0; i < 2 * column_count * row_count; i++) {
        const bool is_flipped = generate_unit_random(&random_state) < flip_probability;
        for (int k = 0; k < 3; k++) {
            const int *corner_offset = corner_offsets[i % 2][is_flipped ? 2 - k : k];
            vector_store_floats(evaluate_surface(i / 2 % column_count + corner_offset[0],
                                                 i / 2 / column_count + corner_offset[1], column_count,
                                                 row_count),
                                positions + 9 * i + 3 * k);
        }
    }
    Mesh mesh = {};
    assert_ok(mesh_index_triangle_soup(&mesh, 2 * column_count * row_count, read_soup_triangles, positions,
                                       pool, &error),
              error);
    free(positions);
    return mesh;
}

static Vector revolve_about_y(int column, int column_count, double radius, double y) {
    const double angle = 2 * M_PI * (column % column_count) / column_count;
    return (Vector){radius * sin(angle), y, radius * cos(angle)};
}

static Vector evaluate_sphere(int column, int row, int column_count, int row_count) {
    return revolve_about_y(column, column_count, row % row_count ? sin(M_PI * row / row_count) : 0,
                           -cos(M_PI * row / row_count));
}

// `row_count` must be 3: the bottom, the side and the top.
static Vector evaluate_cylinder(int column, int row, int column_count, int row_count) {
    return revolve_about_y(column, column_count, row % row_count ? 1 : 0, row < 2 ? -1 : 1);
}

static Vector evaluate_plane(int column, int row, int column_count, int row_count) {
    return (Vector){(double)column / column_count, (double)row / row_count, 0};
}

// A height field with dihedral angles up to about 60 degrees and no coplanar faces.
static Vector evaluate_height_field(int column, int row, int, int) {
    return (Vector){column, row, 0.3 * sin(0.7 * column + 0.2 * row * row / 9) + (column == 9 && row == 9)};
}

static void finalize_mesh(Mesh *mesh, MeshOptions options, ThreadPool *pool) {
    assert_ok(mesh_finalize(mesh, options, (SourceLocation){"shape", 0}, pool, &error), error);
}

static void test_closed_mesh_is_oriented_outward(void **) {
    for (int probability_step = 0; probability_step <= 4; probability_step++) {
        Mesh mesh = create_grid_mesh(evaluate_sphere, 24, 12, probability_step / 4.0, nullptr);
        finalize_mesh(&mesh, IMPORT_OPTIONS, nullptr);
        assert_ok(mesh_ensure_smooth_normals(&mesh, &error), error);
        for (uint32_t corner_index = 0; corner_index < mesh.index_count; corner_index++) {
            const Vector face_normal = compute_triangle_area_vector(&mesh, corner_index / 3);
            const Vector position = get_corner_position(&mesh, corner_index);
            assert_true(vector_dot(load_vector(mesh.smooth_normals, mesh.indices[corner_index]), position) >
                        0.99);
            if (vector_compute_length(face_normal) == 0)
                continue;
            assert_true(vector_dot(face_normal, position) > 0);
            assert_true(vector_dot(load_vector(mesh.normals, mesh.indices[corner_index]), position) > 0.99);
        }
        mesh_release(&mesh);
    }
}

static void test_open_mesh_follows_majority_winding(void **) {
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        Mesh mesh = create_grid_mesh(evaluate_plane, 10, 10, is_reversed ? 0.8 : 0.2, nullptr);
        finalize_mesh(&mesh, IMPORT_OPTIONS, nullptr);
        assert_int_equal(mesh.vertex_count, 121);
        for (uint32_t i = 0; i < 200; i++)
            assert_near(vector_normalize(compute_triangle_area_vector(&mesh, i)).z, is_reversed ? -1 : 1,
                        1e-9);
        mesh_release(&mesh);
    }
}

static void test_cylinder_normals_split_at_creases(void **) {
    Mesh mesh = create_grid_mesh(evaluate_cylinder, 12, 3, 0, nullptr);
    finalize_mesh(&mesh, IMPORT_OPTIONS, nullptr);
    int diagonal_count = 0;
    for (uint32_t corner_index = 0; corner_index < mesh.index_count; corner_index++) {
        const Vector face_normal = vector_normalize(compute_triangle_area_vector(&mesh, corner_index / 3));
        const Vector position = get_corner_position(&mesh, corner_index);
        const Vector expected_normal = face_normal.y == 0 ? (Vector){position.x, 0, position.z} : face_normal;
        if (vector_compute_length(face_normal) > 0)
            assert_near(vector_compute_length(vector_subtract(
                            load_vector(mesh.normals, mesh.indices[corner_index]), expected_normal)),
                        0, 2e-3);
        diagonal_count += mesh.diagonals[corner_index / 3] >> corner_index % 3 & 1;
    }
    // Both sides of each quad's diagonal, and of each cap's radial edges.
    assert_int_equal(diagonal_count, 2 * 12 + 2 * 2 * 12);
    mesh_release(&mesh);
}

static void test_organic_mesh_uses_larger_crease_angle(void **) {
    Mesh organic_mesh = create_grid_mesh(evaluate_height_field, 20, 20, 0, nullptr);
    Mesh hard_surface_mesh = create_grid_mesh(evaluate_height_field, 20, 20, 0, nullptr);
    finalize_mesh(&organic_mesh, IMPORT_OPTIONS, nullptr);
    finalize_mesh(&hard_surface_mesh, (MeshOptions){.crease_degrees = 38}, nullptr);
    assert_int_equal(organic_mesh.vertex_count, 21 * 21);
    assert_true(hard_surface_mesh.vertex_count > 21 * 21);
    mesh_release(&organic_mesh);
    mesh_release(&hard_surface_mesh);
}

static void test_split_vertices_preserve_attributes(void **) {
    Mesh mesh = create_grid_mesh(evaluate_sphere, 6, 4, 0, nullptr);
    const size_t byte_count = mesh.vertex_count * sizeof(float[3]);
    float *original_positions = memcpy(allocate_zeroed(byte_count, 1), mesh.positions, byte_count);
    assert_true(array_push(
        &mesh.morph_targets,
        (MorphTarget){memcpy(allocate_zeroed(byte_count, 1), original_positions, byte_count), nullptr}));
    mesh.influence_count = 3;
    mesh.weights = memcpy(allocate_zeroed(byte_count, 1), original_positions, byte_count);
    finalize_mesh(&mesh, (MeshOptions){}, nullptr);
    assert_int_equal(mesh.vertex_count, mesh.index_count);
    assert_ok(mesh_ensure_weld_indices(&mesh, &error), error);
    assert_memory_equal(mesh.morph_targets.items[0].positions, mesh.positions,
                        mesh.vertex_count * sizeof(float[3]));
    assert_memory_equal(mesh.weights, mesh.positions, mesh.vertex_count * sizeof(float[3]));
    for (size_t i = 0; i < mesh.vertex_count; i++) {
        assert_memory_equal(original_positions + 3 * mesh.file_indices[i], mesh.positions + 3 * i,
                            sizeof(float[3]));
        uint32_t first_vertex = 0;
        while (mesh.file_indices[first_vertex] != mesh.file_indices[i])
            first_vertex++;
        assert_int_equal(mesh.weld_indices[i], first_vertex);
    }
    free(original_positions);
    mesh_release(&mesh);
}

static void test_invalid_normals_are_repaired(void **) {
    enum { NORMALS_SOME_ZERO, NORMALS_ALL_NAN, NORMALS_INWARD, NORMALS_CONSTANT, DEFECT_COUNT };
    for (int defect_kind = 0; defect_kind < DEFECT_COUNT; defect_kind++) {
        Mesh mesh = create_grid_mesh(evaluate_sphere, 24, 12, 0, nullptr);
        mesh.normals = allocate_zeroed(mesh.vertex_count, sizeof(float[3]));
        mesh.submeshes.items[0].has_normals = true;
        for (size_t i = 0; i < mesh.vertex_count; i++) {
            const double normal_scales[DEFECT_COUNT] = {i % 50 ? 6 : 0, NAN, -1};
            vector_store_floats(defect_kind == NORMALS_CONSTANT ? (Vector){0, 0, 1}
                                                                : vector_scale(load_vector(mesh.positions, i),
                                                                               normal_scales[defect_kind]),
                                mesh.normals + 3 * i);
        }
        finalize_mesh(&mesh, IMPORT_OPTIONS, nullptr);
        for (uint32_t corner_index = 0; corner_index < mesh.index_count; corner_index++)
            if (vector_compute_length(compute_triangle_area_vector(&mesh, corner_index / 3)) > 0)
                assert_near(vector_dot(load_vector(mesh.normals, mesh.indices[corner_index]),
                                       get_corner_position(&mesh, corner_index)),
                            1, 0.01);
        mesh_release(&mesh);
    }
}

static void test_tangents_follow_uv_directions(void **) {
    for (int mirror_sign = -1; mirror_sign <= 1; mirror_sign += 2) {
        Mesh mesh = create_grid_mesh(evaluate_plane, 2, 2, 0, nullptr);
        mesh.uvs[0] = allocate_zeroed(mesh.vertex_count, sizeof(float[2]));
        for (size_t i = 0; i < mesh.vertex_count; i++) {
            mesh.uvs[0][2 * i] = (float)mirror_sign * mesh.positions[3 * i];
            mesh.uvs[0][2 * i + 1] = 1 - mesh.positions[3 * i + 1];
        }
        finalize_mesh(&mesh, IMPORT_OPTIONS, nullptr);
        assert_ok(mesh_ensure_tangents(&mesh, &error), error);
        for (size_t i = 0; i < mesh.vertex_count; i++) {
            const float *tangent = mesh.tangents + 4 * i;
            assert_near(tangent[0], mirror_sign, 1e-6);
            assert_near(vector_cross(load_vector(mesh.normals, i), vector_load_floats(tangent)).y *
                            tangent[3],
                        1, 1e-6);
        }
        mesh_release(&mesh);
    }
}

static void test_mesh_is_independent_of_thread_count(void **) {
    ThreadPool *pool = thread_pool_create(5, &error);
    Mesh serial_mesh = create_grid_mesh(evaluate_sphere, 200, 100, 0.5, nullptr);
    Mesh parallel_mesh = create_grid_mesh(evaluate_sphere, 200, 100, 0.5, pool);
    finalize_mesh(&serial_mesh, IMPORT_OPTIONS, nullptr);
    finalize_mesh(&parallel_mesh, IMPORT_OPTIONS, pool);
    assert_int_equal(serial_mesh.vertex_count, parallel_mesh.vertex_count);
    assert_memory_equal(serial_mesh.indices, parallel_mesh.indices,
                        serial_mesh.index_count * sizeof(uint32_t));
    assert_memory_equal(serial_mesh.normals, parallel_mesh.normals,
                        serial_mesh.vertex_count * sizeof(float[3]));
    assert_memory_equal(serial_mesh.diagonals, parallel_mesh.diagonals, serial_mesh.index_count / 3);
    mesh_release(&serial_mesh);
    mesh_release(&parallel_mesh);
    thread_pool_destroy(pool);
}

static void test_invalid_indices_and_coordinates_are_rejected(void **) {
    Mesh mesh = create_grid_mesh(evaluate_plane, 1, 1, 0, nullptr);
    mesh.positions[4] = INFINITY;
    assert_false(mesh_finalize(&mesh, IMPORT_OPTIONS, (SourceLocation){"shape", 0}, nullptr, &error));
    assert_contains(
        error.message,
        "shape: vertex 1 has a coordinate that is not a finite number from -1e+18 to 1e+18 (inf)");
    mesh.indices[5] = 4;
    assert_false(mesh_finalize(&mesh, IMPORT_OPTIONS, (SourceLocation){"shape", 0}, nullptr, &error));
    assert_contains(error.message, "vertex 4, but has only 4");
    mesh_release(&mesh);
}

static void test_cancellation_fails_finalization(void **) {
    Mesh mesh = create_grid_mesh(evaluate_plane, 1, 1, 0, nullptr);
    const atomic_bool is_cancelled = true;
    assert_false(mesh_finalize(&mesh, (MeshOptions){.is_cancelled = &is_cancelled}, (SourceLocation){},
                               nullptr, &error));
    assert_int_equal(error.code, TINCT_ERROR_CANCELLED);
    mesh_release(&mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_closed_mesh_is_oriented_outward),
        cmocka_unit_test(test_open_mesh_follows_majority_winding),
        cmocka_unit_test(test_cylinder_normals_split_at_creases),
        cmocka_unit_test(test_organic_mesh_uses_larger_crease_angle),
        cmocka_unit_test(test_split_vertices_preserve_attributes),
        cmocka_unit_test(test_invalid_normals_are_repaired),
        cmocka_unit_test(test_tangents_follow_uv_directions),
        cmocka_unit_test(test_mesh_is_independent_of_thread_count),
        cmocka_unit_test(test_invalid_indices_and_coordinates_are_rejected),
        cmocka_unit_test(test_cancellation_fails_finalization),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
