#include "support/allocations.h"
#include "support/support.h"

#include "geometry/model_meshes.h"
#include "geometry/primitives.h"
#include "geometry/subdivide.h"
#include "unit/geometry/edge_pairs.h"

#include <string.h>

#define assert_vector_near(actual_vector, expected_vector, tolerance) \
    assert_near(vector_compute_length(vector_subtract(actual_vector, expected_vector)), 0, tolerance)

static Mesh create_cube(void) {
    Mesh mesh = {};
    assert_true(primitive_build(&mesh, 0, 1, nullptr));
    return mesh;
}

// Creates a mesh with a single primitive of type `primitive`, whose vertex k is at `corners[k]`.
static Mesh create_single_primitive_mesh(PrimitiveType primitive, const Vector *corners) {
    Mesh mesh = {.vertex_count = primitive,
                 .positions = allocate_zeroed(primitive, sizeof(float[3])),
                 .index_count = primitive,
                 .indices = allocate_zeroed(primitive, sizeof(uint32_t))};
    for (size_t i = 0; i < primitive; i++) {
        vector_store_floats(corners[i], mesh.positions + 3 * i);
        mesh.indices[i] = (uint32_t)i;
    }
    assert_true(array_push(&mesh.submeshes,
                           (Submesh){primitive, .vertex_count = primitive, .index_count = primitive}));
    assert_true(mesh_finalize(&mesh, (MeshOptions){}, (SourceLocation){}, nullptr, nullptr));
    return mesh;
}

// Releases `source_mesh`.
static Mesh tessellate_mesh(Mesh *source_mesh, double spacing) {
    Mesh tessellated_mesh = {};
    assert_true(mesh_tessellate(source_mesh, spacing, &tessellated_mesh));
    assert_int_equal((tessellated_mesh.index_count - source_mesh->index_count) /
                         source_mesh->submeshes.items[0].primitive,
                     mesh_count_added_primitives(source_mesh, spacing, SIZE_MAX));
    mesh_release(source_mesh);
    return tessellated_mesh;
}

static void test_random_triangles_are_covered_by_short_edges(void **) {
    uint64_t random_state = 3;
    for (int iteration = 0; iteration < 300; iteration++) {
        const Vector corners[] = {
            {},
            {1, 0, 0},
            {3 * generate_unit_random(&random_state) - 1, pow(0.01, generate_unit_random(&random_state)), 0}};
        const double spacing = 0.05 * pow(30, generate_unit_random(&random_state));
        Mesh source_mesh = create_single_primitive_mesh(PRIMITIVE_TRIANGLES, corners);
        Mesh mesh = tessellate_mesh(&source_mesh, spacing);
        assert_false(mesh_has_longer_edge(&mesh, MAX_EDGE_LENGTH_IN_SPACINGS * spacing));
        double area = 0;
        for (uint32_t triangle_index = 0; triangle_index < mesh.index_count / 3; triangle_index++) {
            assert_true(compute_triangle_area_vector(&mesh, triangle_index).z > 1e-6);
            area += compute_triangle_area_vector(&mesh, triangle_index).z;
        }
        assert_near(area, corners[2].y, 1e-6);
        mesh_release(&mesh);
    }
}

static void test_sliver_triangle_count_is_linear_in_length(void **) {
    for (int apex_percent = 50; apex_percent <= 100; apex_percent += 25) {
        Mesh source_mesh = create_single_primitive_mesh(
            PRIMITIVE_TRIANGLES, (Vector[]){{}, {1, 0, 0}, {apex_percent / 100.0, 1e-4, 0}});
        Mesh mesh = tessellate_mesh(&source_mesh, 1e-3);
        assert_near(mesh.index_count, 3 * 2000, 3 * 5);
        mesh_release(&mesh);
    }
}

// The cube's faces share no vertices, so each of its edges is a seam.
static void test_seams_and_submeshes_remain_watertight(void **) {
    Mesh source_mesh = create_cube();
    source_mesh.submeshes.items[0].vertex_count = 12;
    source_mesh.submeshes.items[0].index_count = 18;
    assert_true(
        array_push(&source_mesh.submeshes, (Submesh){PRIMITIVE_TRIANGLES, 12, 12, 18, .index_count = 18}));
    mesh_transform(&source_mesh, &(Affine){{{0.3, 0.1, 0.7, 5}, {0, 1.7, 0.2, -1}, {-0.9, 0, 0.1, 0.1}}});
    Mesh mesh = tessellate_mesh(&source_mesh, 0.13);
    assert_true(mesh.index_count > 3000);
    assert_int_equal(count_boundary_edges(&mesh), 0);
    for (uint32_t edge_index = 0; edge_index < mesh.index_count; edge_index++) {
        const Submesh *submesh = &mesh.submeshes.items[edge_index >= mesh.submeshes.items[1].first_index];
        assert_true(mesh.indices[edge_index] - submesh->first_vertex < submesh->vertex_count);
    }
    mesh_release(&mesh);
}

static void test_mirroring_and_tessellation_preserve_polygon_edges(void **) {
    Mesh source_mesh = create_cube();
    mesh_transform(&source_mesh, &(Affine){{{-1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}});
    Mesh mesh = tessellate_mesh(&source_mesh, 0.3);
    for (uint32_t edge_index = 0; edge_index < mesh.index_count; edge_index++) {
        const Vector endpoint_sum = vector_add(get_corner_position(&mesh, edge_index),
                                               get_corner_position(&mesh, get_next_corner(edge_index)));
        const bool is_cube_edge =
            (fabs(endpoint_sum.x) == 2) + (fabs(endpoint_sum.y) == 2) + (fabs(endpoint_sum.z) == 2) == 2;
        assert_int_equal(mesh.diagonals[edge_index / 3] >> edge_index % 3 & 1, !is_cube_edge);
        assert_true(vector_dot(compute_triangle_area_vector(&mesh, edge_index / 3), endpoint_sum) > 0);
        assert_near(vector_dot(load_vector(mesh.normals, mesh.indices[edge_index]), endpoint_sum), 2, 1e-6);
    }
    mesh_release(&mesh);
}

static void test_lines_are_split_evenly(void **) {
    Mesh source_mesh = create_single_primitive_mesh(PRIMITIVE_LINES, (Vector[]){{}, {0, 0, 1}});
    Mesh mesh = tessellate_mesh(&source_mesh, 0.3);
    assert_int_equal(mesh.index_count, 8);
    for (uint32_t i = 0; i < mesh.index_count; i++)
        assert_near(get_corner_position(&mesh, i).z, (i + i % 2) / 8.0, 1e-7);
    mesh_release(&mesh);
}

// Sets component k of each vertex in `values` to x + k * y, from the vertex's position in `mesh`.
static float *fill_linear_attribute(const Mesh *mesh, float *values, size_t component_count) {
    for (size_t i = 0; i < mesh->vertex_count * component_count; i++) {
        const Vector position = load_vector(mesh->positions, i / component_count);
        values[i] = (float)(position.x + (double)(i % component_count) * position.y);
    }
    return values;
}

static float *create_linear_attribute(const Mesh *mesh, size_t component_count) {
    return fill_linear_attribute(mesh, allocate_zeroed(mesh->vertex_count, component_count * sizeof(float)),
                                 component_count);
}

static void assert_attribute_is_linear(const Mesh *mesh, const float *values, size_t component_count) {
    float *expected_values = create_linear_attribute(mesh, component_count);
    for (size_t i = 0; i < mesh->vertex_count * component_count; i++)
        assert_near(values[i], expected_values[i], 1e-6);
    free(expected_values);
}

// Corner k has the single joint 10 + k, and x and y are the barycentric weights of corners 1 and 2.
static Mesh create_triangle_with_attributes(void) {
    Mesh mesh = create_single_primitive_mesh(PRIMITIVE_TRIANGLES, (Vector[]){{}, {1, 0, 0}, {0, 1, 0}});
    mesh.uvs[0] = create_linear_attribute(&mesh, 2);
    mesh.uvs[1] = create_linear_attribute(&mesh, 2);
    mesh.colors = create_linear_attribute(&mesh, 4);
    fill_linear_attribute(&mesh, mesh_add_named_attribute(&mesh, "_HEAT", 3), 3);
    assert_true(array_push(&mesh.morph_targets, (MorphTarget){create_linear_attribute(&mesh, 3),
                                                              create_linear_attribute(&mesh, 3)}));
    assert_true(mesh_ensure_tangents(&mesh, nullptr));
    mesh.influence_count = 1;
    mesh.joints = memcpy(allocate_zeroed(3, sizeof(uint16_t)), (uint16_t[]){10, 11, 12}, sizeof(uint16_t[3]));
    mesh.weights = memcpy(allocate_zeroed(3, sizeof(float)), (float[]){1, 1, 1}, sizeof(float[3]));
    return mesh;
}

static void test_attributes_are_interpolated_linearly(void **) {
    Mesh source_mesh = create_triangle_with_attributes();
    float expected_tangent[4];
    memcpy(expected_tangent, source_mesh.tangents, sizeof expected_tangent);
    Mesh mesh = tessellate_mesh(&source_mesh, 0.1);
    assert_attribute_is_linear(&mesh, mesh.uvs[0], 2);
    assert_attribute_is_linear(&mesh, mesh.uvs[1], 2);
    assert_attribute_is_linear(&mesh, mesh.colors, 4);
    assert_string_equal(mesh.named_attributes.items[0].name, "_HEAT");
    assert_attribute_is_linear(&mesh, mesh.named_attributes.items[0].values, 3);
    assert_attribute_is_linear(&mesh, mesh.morph_targets.items[0].positions, 3);
    assert_attribute_is_linear(&mesh, mesh.morph_targets.items[0].normals, 3);
    for (size_t i = 0; i < 4 * (size_t)mesh.vertex_count; i++)
        assert_near(mesh.tangents[i], expected_tangent[i % 4], 1e-6);
    mesh_release(&mesh);
}

static void test_skin_weights_and_vertex_sources_are_barycentric(void **) {
    Mesh source_mesh = create_triangle_with_attributes();
    Mesh mesh = tessellate_mesh(&source_mesh, 0.1);
    assert_int_equal(mesh.influence_count, 3);
    for (size_t i = 0; i < mesh.vertex_count; i++) {
        float joint_weights[13] = {};
        float corner_weights[3] = {};
        for (size_t k = 0; k < 3; k++) {
            joint_weights[mesh.joints[3 * i + k]] += mesh.weights[3 * i + k];
            corner_weights[mesh.vertex_sources[i].file_indices[k]] += mesh.vertex_sources[i].weights[k];
        }
        const Vector position = load_vector(mesh.positions, i);
        const Vector expected_weights = {1 - position.x - position.y, position.x, position.y};
        assert_vector_near(vector_load_floats(joint_weights + 10), expected_weights, 1e-6);
        assert_vector_near(vector_load_floats(corner_weights), expected_weights, 1e-6);
    }
    mesh_release(&mesh);
}

static void test_each_allocation_failure_is_reported(void **) {
    Mesh source_mesh = create_triangle_with_attributes();
    bool has_failed_allocation = true;
    for (long allocation_index = 0; has_failed_allocation; allocation_index++) {
        Mesh mesh = {};
        allocation_call_count = 0;
        failing_allocation_index = allocation_index;
        const bool has_succeeded = mesh_tessellate(&source_mesh, 0.2, &mesh);
        failing_allocation_index = -1;
        has_failed_allocation = allocation_call_count > allocation_index;
        assert_int_equal(has_succeeded, !has_failed_allocation);
        mesh_release(&mesh);
    }
    mesh_release(&source_mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_triangles_are_covered_by_short_edges),
        cmocka_unit_test(test_sliver_triangle_count_is_linear_in_length),
        cmocka_unit_test(test_seams_and_submeshes_remain_watertight),
        cmocka_unit_test(test_mirroring_and_tessellation_preserve_polygon_edges),
        cmocka_unit_test(test_lines_are_split_evenly),
        cmocka_unit_test(test_attributes_are_interpolated_linearly),
        cmocka_unit_test(test_skin_weights_and_vertex_sources_are_barycentric),
        cmocka_unit_test(test_each_allocation_failure_is_reported),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
