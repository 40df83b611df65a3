// Welding, winding, normals and meshlets on irregular meshes, compared with formulas and scalar references.
#include "geometry/meshlets.h"
#include "geometry/topology.h"
#include "geometry/triangle_soup.h"
#include "support/support.h"

#include <string.h>

static const MeshOptions REPAIR_OPTIONS = {
    .crease_degrees = 38, .repair_winding = true, .find_diagonals = true};

typedef struct Triangle {
    float positions[3][3];
} Triangle;

typedef ARRAY(Triangle) TriangleSoup;

static void add_triangle(TriangleSoup *soup, Vector first_corner, Vector second_corner, Vector third_corner,
                         bool is_flipped) {
    Triangle triangle;
    vector_store_floats(first_corner, triangle.positions[0]);
    vector_store_floats(second_corner, triangle.positions[1 + is_flipped]);
    vector_store_floats(third_corner, triangle.positions[2 - is_flipped]);
    assert_true(array_push(soup, triangle));
}

// Adds to `soup` two pyramids of `height` on a regular polygon with `side_count` sides and radius 1 around
// `center`. Triangle i is flipped if bit i % 64 of `flip_mask` is set.
static void add_bipyramid(TriangleSoup *soup, Vector center, int side_count, double height,
                          uint64_t flip_mask) {
    for (int i = 0; i < 2 * side_count; i++) {
        Vector rim_points[2];
        for (int k = 0; k < 2; k++) {
            const double angle = 2 * M_PI * ((i / 2 + k) % side_count) / side_count;
            rim_points[k] = vector_add(center, (Vector){cos(angle), sin(angle), 0});
        }
        const Vector apex = vector_add(center, (Vector){0, 0, i % 2 ? -height : height});
        add_triangle(soup, apex, rim_points[0], rim_points[1], (flip_mask >> i % 64 & 1) != (uint64_t)i % 2);
    }
}

static void shuffle_triangles(TriangleSoup *soup) {
    uint64_t random_state = 11;
    for (size_t i = 1; i < soup->count; i++) {
        const size_t swap_index = (size_t)(generate_unit_random(&random_state) * (double)i);
        const Triangle triangle = soup->items[i];
        soup->items[i] = soup->items[swap_index];
        soup->items[swap_index] = triangle;
    }
}

static void read_soup_triangles(void *context, size_t first_triangle, size_t triangle_count,
                                float *positions) {
    memcpy(positions, ((const TriangleSoup *)context)->items + first_triangle,
           triangle_count * sizeof(Triangle));
}

static Mesh index_soup(TriangleSoup *soup, ThreadPool *pool) {
    Mesh mesh = {};
    assert_true(mesh_index_triangle_soup(&mesh, soup->count, read_soup_triangles, soup, pool, nullptr));
    return mesh;
}

// Also asserts that the mesh is independent of the thread count. Frees `soup`.
static Mesh finalize_soup(TriangleSoup *soup, MeshOptions options) {
    ThreadPool *pool = thread_pool_create(4, nullptr);
    Mesh meshes[] = {index_soup(soup, nullptr), index_soup(soup, pool)};
    for (int i = 0; i < 2; i++)
        assert_true(mesh_finalize(&meshes[i], options, (SourceLocation){}, i ? pool : nullptr, nullptr));
    assert_int_equal(meshes[0].vertex_count, meshes[1].vertex_count);
    assert_memory_equal(meshes[0].indices, meshes[1].indices, meshes[0].index_count * sizeof(uint32_t));
    assert_memory_equal(meshes[0].normals, meshes[1].normals, meshes[0].vertex_count * sizeof(float[3]));
    assert_near(meshes[0].cavity_volume, meshes[1].cavity_volume, 0);
    mesh_release(&meshes[1]);
    thread_pool_destroy(pool);
    free(soup->items);
    return meshes[0];
}

static void test_soup_is_welded_across_blocks(void **) {
    constexpr int side_count = SOUP_BLOCK_TRIANGLE_COUNT + 5;
    TriangleSoup soup = {};
    add_bipyramid(&soup, (Vector){}, side_count, 1, 0);
    shuffle_triangles(&soup);
    Mesh mesh = index_soup(&soup, nullptr);
    assert_int_equal(mesh.vertex_count, side_count + 2);
    for (uint32_t corner_index = 0, next_vertex = 0; corner_index < mesh.index_count; corner_index++) {
        assert_true(mesh.indices[corner_index] <= next_vertex);
        next_vertex += mesh.indices[corner_index] == next_vertex;
        assert_memory_equal(mesh.positions + 3 * mesh.indices[corner_index],
                            soup.items[corner_index / 3].positions[corner_index % 3], sizeof(float[3]));
    }
    free(soup.items);
    mesh_release(&mesh);
}

// A third of the octahedra face outward, a third face inward, and a third are inconsistent.
static void test_interleaved_components_are_oriented_separately(void **) {
    constexpr int component_count = 3000;
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        TriangleSoup soup = {};
        for (int i = 0; i < component_count; i++)
            add_bipyramid(&soup, (Vector){4 * i, 0, 0}, 4, 1,
                          i % 3 == 0   ? 0
                          : i % 3 == 1 ? UINT64_MAX
                                       : 1 + (uint64_t)i % 254);
        if (is_shuffled)
            shuffle_triangles(&soup);
        Mesh mesh = finalize_soup(&soup, REPAIR_OPTIONS);
        assert_near(mesh.cavity_volume, component_count * 4.0 / 9, 1e-6);
        for (uint32_t triangle_index = 0; triangle_index < mesh.index_count / 3; triangle_index++) {
            Vector offset = get_corner_position(&mesh, 3 * triangle_index);
            offset.x = remainder(offset.x, 4);
            assert_near(vector_dot(offset, compute_triangle_area_vector(&mesh, triangle_index)), 1, 1e-6);
        }
        mesh_release(&mesh);
    }
}

// The rim is a crease, so each rim vertex has two copies.
static void test_normals_are_exact_at_any_valence_and_scale(void **) {
    const int side_counts[] = {12, 16, 17, 40, 3000};
    for (size_t i = 0; i < 3 * COUNT_OF(side_counts); i++) {
        TriangleSoup soup = {};
        add_bipyramid(&soup, (Vector){}, side_counts[i / 3], 1, 0);
        const float scale = (const float[]){1, 1e-17F, 1e17F}[i % 3];
        for (size_t k = 0; k < 9 * soup.count; k++)
            soup.items[k / 9].positions[k / 3 % 3][k % 3] *= scale;
        Mesh mesh = finalize_soup(&soup, REPAIR_OPTIONS);
        assert_int_equal(mesh.vertex_count, 2 * side_counts[i / 3] + 2);
        for (uint32_t corner_index = 0; corner_index < mesh.index_count; corner_index++) {
            Vector direction = vector_scale(get_corner_position(&mesh, corner_index), 1 / scale);
            direction.z = copysign(1, compute_triangle_area_vector(&mesh, corner_index / 3).z);
            assert_near(vector_dot(load_vector(mesh.normals, mesh.indices[corner_index]),
                                   vector_normalize(direction)),
                        1, 1e-5);
        }
        mesh_release(&mesh);
    }
}

static Vector compute_reference_normal(const Mesh *mesh, uint32_t vertex_index) {
    Vector normal_sum = {};
    for (uint32_t corner_index = 0; corner_index < mesh->index_count; corner_index++) {
        if (mesh->indices[corner_index] != vertex_index)
            continue;
        const Vector origin = get_corner_position(mesh, corner_index);
        const Vector outgoing_edge =
            vector_subtract(get_corner_position(mesh, get_next_corner(corner_index)), origin);
        const Vector reversed_incoming_edge = vector_subtract(
            get_corner_position(mesh, get_next_corner(get_next_corner(corner_index))), origin);
        const Vector cross_product = vector_cross(outgoing_edge, reversed_incoming_edge);
        normal_sum =
            vector_add(normal_sum,
                       vector_scale(cross_product, atan2(vector_compute_length(cross_product),
                                                         vector_dot(outgoing_edge, reversed_incoming_edge))));
    }
    return vector_normalize(normal_sum);
}

static Vector evaluate_jittered_grid(int x, int y) {
    return (Vector){x + 0.3 * sin(5.0 * x * y), y + 0.3 * sin(7.0 * x + y), 0.4 * sin(x + 3.0 * y * y)};
}

static TriangleSoup create_jittered_grid(int cells_per_side) {
    TriangleSoup soup = {};
    for (int i = 0; i < cells_per_side * cells_per_side; i++) {
        const int x = i % cells_per_side;
        const int y = i / cells_per_side;
        const Vector corners[] = {evaluate_jittered_grid(x, y), evaluate_jittered_grid(x + 1, y),
                                  evaluate_jittered_grid(x + 1, y + 1), evaluate_jittered_grid(x, y + 1)};
        const int diagonal_index = i * i % 7 % 2;
        add_triangle(&soup, corners[diagonal_index], corners[diagonal_index + 1], corners[diagonal_index + 2],
                     false);
        add_triangle(&soup, corners[diagonal_index], corners[diagonal_index + 2],
                     corners[(diagonal_index + 3) % 4], false);
    }
    shuffle_triangles(&soup);
    return soup;
}

static void test_normals_are_weighted_by_angle_and_area(void **) {
    for (int crease_degrees = 30; crease_degrees <= 180; crease_degrees += 150) {
        TriangleSoup soup = create_jittered_grid(12);
        Mesh mesh = finalize_soup(&soup, (MeshOptions){.crease_degrees = crease_degrees});
        assert_int_equal(mesh.vertex_count > 13 * 13, crease_degrees < 180);
        for (uint32_t vertex_index = 0; vertex_index < mesh.vertex_count; vertex_index++)
            assert_near(vector_compute_length(vector_subtract(load_vector(mesh.normals, vertex_index),
                                                              compute_reference_normal(&mesh, vertex_index))),
                        0, 2e-3);
        mesh_release(&mesh);
    }
}

static void test_touching_cones_have_separate_normals(void **) {
    TriangleSoup soup = {};
    add_bipyramid(&soup, (Vector){0, 0, 1}, 4, 1, 0);
    add_bipyramid(&soup, (Vector){0, 0, -1}, 4, 1, UINT64_MAX);
    Mesh mesh = finalize_soup(&soup, (MeshOptions){.crease_degrees = 180, .repair_winding = true});
    assert_int_equal(mesh.vertex_count, 12);
    assert_near(mesh.cavity_volume, 4.0 / 3, 1e-6);
    mesh_release(&mesh);
}

static Vector evaluate_moebius_strip(int segment_index, int segment_count, double offset) {
    const double angle = 2 * M_PI * (segment_index % segment_count) / segment_count;
    offset *= segment_index == segment_count ? -1 : 1;
    const double radius = 1 + offset * cos(angle / 2);
    return (Vector){radius * cos(angle), radius * sin(angle), offset * sin(angle / 2)};
}

static void test_nonorientable_surface_has_one_seam(void **) {
    constexpr int segment_count = 5000;
    TriangleSoup soup = {};
    for (int i = 0; i < 2 * segment_count; i++) {
        const double offset = i % 2 ? 0.1 : -0.1;
        add_triangle(&soup, evaluate_moebius_strip(i / 2, segment_count, -0.1),
                     evaluate_moebius_strip(i / 2 + 1, segment_count, 0.1),
                     evaluate_moebius_strip(i / 2 + 1 - i % 2, segment_count, offset), i % 3 == 0);
    }
    Mesh mesh = finalize_soup(&soup, REPAIR_OPTIONS);
    assert_int_equal(mesh.vertex_count, 2 * segment_count + 2);
    mesh_release(&mesh);
}

static void assert_triangle_is_bounded(const Meshlet *meshlet, const Vector corners[3]) {
    for (int k = 0; k < 3; k++)
        assert_true(vector_compute_length(vector_subtract(corners[k], vector_load_floats(meshlet->center))) <=
                    1.0001 * meshlet->radius);
    const Vector normal = vector_normalize(
        vector_cross(vector_subtract(corners[1], corners[0]), vector_subtract(corners[2], corners[0])));
    const Vector axis = vector_load_floats(meshlet->cone_axis);
    assert_true(meshlet->cone_cutoff > 1 ||
                (vector_dot(normal, axis) > 0 &&
                 vector_compute_length(vector_cross(normal, axis)) < meshlet->cone_cutoff));
}

static uint64_t hash_triangle(const uint32_t vertex_indices[3]) {
    return (vertex_indices[0] * 0x9e3779b97f4a7c15ULL + vertex_indices[1]) *
           (vertex_indices[2] * 0xc2b2ae3d27d4eb4fULL + 1);
}

static void test_meshlets_partition_and_bound_the_triangles(void **) {
    TriangleSoup soup = create_jittered_grid(100);
    Mesh mesh = finalize_soup(&soup, (MeshOptions){.crease_degrees = 180});
    assert_true(mesh_ensure_meshlets(&mesh, nullptr, nullptr));
    const MeshletList *meshlets = mesh.submeshes.items[0].meshlets;
    assert_true(meshlets->count < mesh.index_count / 3 / 55);
    uint64_t hash_sum = 0;
    double area = 0;
    for (uint32_t triangle_index = 0; triangle_index < mesh.index_count / 3; triangle_index++) {
        hash_sum += hash_triangle(mesh.indices + 3 * triangle_index);
        area += vector_compute_length(compute_triangle_area_vector(&mesh, triangle_index)) / 2;
    }
    for (const Meshlet *meshlet = meshlets->items; meshlet < meshlets->items + meshlets->count; meshlet++) {
        for (uint32_t i = meshlet->first_triangle; i < meshlet->first_triangle + meshlet->triangle_count;
             i++) {
            uint32_t vertex_indices[3];
            Vector corners[3];
            for (int k = 0; k < 3; k++) {
                vertex_indices[k] =
                    meshlet->vertices[meshlets->triangles[i] >> CORNER_BITS * k & CORNER_MASK];
                corners[k] = load_vector(mesh.positions, vertex_indices[k]);
            }
            assert_triangle_is_bounded(meshlet, corners);
            hash_sum -= hash_triangle(vertex_indices);
        }
    }
    assert_int_equal(hash_sum, 0);
    assert_near(meshlets->area / area, 1, 1e-6);
    mesh_release(&mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_soup_is_welded_across_blocks),
        cmocka_unit_test(test_interleaved_components_are_oriented_separately),
        cmocka_unit_test(test_normals_are_exact_at_any_valence_and_scale),
        cmocka_unit_test(test_normals_are_weighted_by_angle_and_area),
        cmocka_unit_test(test_touching_cones_have_separate_normals),
        cmocka_unit_test(test_nonorientable_surface_has_one_seam),
        cmocka_unit_test(test_meshlets_partition_and_bound_the_triangles),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
