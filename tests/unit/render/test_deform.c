#include "fixture.h"

#include <string.h>

// A test that runs once for each instruction set.
typedef struct IsaTest {
    void (*test_function)(Fixture *fixture);
} IsaTest;

static void run_for_each_isa(void **state) {
    for (TinctIsa isa = TINCT_ISA_BASELINE; isa < TINCT_ISA_COUNT; isa++) {
        Fixture fixture = create_custom_fixture(2, isa);
        ((const IsaTest *)*state)->test_function(&fixture);
        destroy_fixture(&fixture);
    }
}

static const VertexStreams *evaluate_deformed_streams(Fixture *fixture, const char *parameter_name,
                                                      double parameter_value) {
    if (fixture->material->chain_length == 1)
        add_deformer(fixture->material);
    set_number(fixture->material, parameter_name, parameter_value);
    return evaluate_frame(fixture, 0)->items[0].streams;
}

static void test_inflated_cube_has_radial_normals(Fixture *fixture) {
    const Mesh *mesh = add_primitive(fixture, CUBE, 14)->mesh;
    const VertexStreams *streams = evaluate_deformed_streams(fixture, "inflate", 0);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        assert_vector_near(load_vector(streams->normals, i), load_vector(mesh->normals, i), 1e-5);
    streams = evaluate_deformed_streams(fixture, "inflate", 1);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        assert_vector_near(load_vector(streams->normals, i),
                           vector_scale(load_vector(streams->positions, i), 0.5), 1e-4);
}

static void test_crease_normals_vary_continuously(Fixture *fixture) {
    constexpr int STEP_COUNT = 400;
    const Mesh *mesh = add_primitive(fixture, CUBE, 14)->mesh;
    float *previous_normals = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    for (int step_index = 0; step_index <= STEP_COUNT; step_index++) {
        const VertexStreams *streams =
            evaluate_deformed_streams(fixture, "inflate", 1.5 * step_index / STEP_COUNT);
        for (size_t i = 0; step_index > 0 && i < mesh->vertex_count; i++)
            assert_vector_near(load_vector(streams->normals, i), load_vector(previous_normals, i), 0.03);
        memcpy(previous_normals, streams->normals, mesh->vertex_count * sizeof(float[3]));
    }
    free(previous_normals);
    // The top edge of the front face is still a crease at inflate = 0.25.
    const Vector edge_normal = load_vector(evaluate_deformed_streams(fixture, "inflate", 0.25)->normals, 7);
    assert_true(edge_normal.z > 0.95 && edge_normal.y > 0.1);
}

static void test_authored_normals_are_preserved_at_rest(Fixture *fixture) {
    Mesh *mesh = add_primitive(fixture, PLANE, 5)->mesh;
    const Vector tilted_direction = vector_normalize((Vector){0.3, 1, 0});
    for (size_t i = 0; i < mesh->vertex_count; i++)
        vector_store_floats(tilted_direction, mesh->normals + 3 * i);
    assert_vector_near(load_vector(evaluate_deformed_streams(fixture, "angle", 0)->normals, 9),
                       tilted_direction, 1e-5);
    assert_vector_near(load_vector(evaluate_deformed_streams(fixture, "angle", 1)->normals, 9),
                       ((Vector){-sin(1), cos(1), 0}), 1e-5);
}

static Vector rotate_about_z(Vector vector, double angle) {
    return (Vector){cos(angle) * vector.x - sin(angle) * vector.y,
                    sin(angle) * vector.x + cos(angle) * vector.y, vector.z};
}

static void test_deformer_chain_transforms_tangents_and_smooth_normals(Fixture *fixture) {
    const Mesh *mesh = add_primitive(fixture, CUBE, 21)->mesh;
    add_deformer(fixture->material);
    add_deformer(fixture->material);
    set_number(fixture->material, "tangents", 1);
    const VertexStreams *streams = evaluate_deformed_streams(fixture, "angle", 0.5);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        assert_vector_near(load_vector(streams->positions, i),
                           rotate_about_z(load_vector(mesh->positions, i), 1), 1e-5);
        assert_vector_near(load_vector(streams->normals, i), rotate_about_z(load_vector(mesh->normals, i), 1),
                           1e-4);
        assert_vector_near(load_vector(streams->smooth_normals, i),
                           rotate_about_z(load_vector(mesh->smooth_normals, i), 1), 1e-4);
        assert_vector_near(vector_load_floats(streams->tangents + 4 * i),
                           rotate_about_z(vector_load_floats(mesh->tangents + 4 * i), 1), 1e-4);
        assert_near(streams->tangents[4 * i + 3], mesh->tangents[4 * i + 3], 0);
    }
}

// Each face becomes a submesh, and the last submesh has a separate material.
static Mesh *add_cube_with_submeshes(Fixture *fixture, int division_count) {
    Mesh *mesh = add_primitive(fixture, CUBE, division_count)->mesh;
    Submesh face = mesh->submeshes.items[0];
    face.vertex_count /= 6;
    face.index_count /= 6;
    for (mesh->submeshes.count = 0; mesh->submeshes.count < 6;
         face.first_vertex += face.vertex_count, face.first_index += face.index_count)
        assert_true(array_push(&mesh->submeshes, face));
    Material *material = mesh->submeshes.items[5].material =
        scene_add_material(fixture->scene, "last_face", nullptr);
    material->chain[material->chain_length++] = "shell";
    return mesh;
}

static void test_each_submesh_uses_its_chain_and_attributes(Fixture *fixture) {
    const Mesh *mesh = add_cube_with_submeshes(fixture, 36);
    const VertexStreams *streams = evaluate_deformed_streams(fixture, "shear", 0.5);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const double shear = i < mesh->submeshes.items[5].first_vertex ? 0.5 : 0;
        const Vector rest_position = load_vector(mesh->positions, i);
        assert_vector_near(load_vector(streams->positions, i),
                           vector_add(rest_position, (Vector){0, shear * rest_position.x, 0}), 1e-6);
    }
    assert_near(streams->bounds.max.y, 1.5, 1e-6);
}

static void test_normals_are_welded_across_submeshes(Fixture *fixture) {
    const Mesh *mesh = add_cube_with_submeshes(fixture, 14);
    add_deformer(mesh->submeshes.items[5].material);
    set_number(mesh->submeshes.items[5].material, "inflate", 1);
    const VertexStreams *streams = evaluate_deformed_streams(fixture, "inflate", 1);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        assert_vector_near(load_vector(streams->normals, i),
                           load_vector(streams->normals, mesh->weld_indices[i]), 1e-6);
}

static void test_nodes_share_streams_unless_deformer_reads_transform(Fixture *fixture) {
    Node *unrotated_node = add_primitive(fixture, SPHERE, 6);
    Node *rotated_node = scene_add_node(fixture->scene, nullptr, nullptr, nullptr);
    rotated_node->mesh = unrotated_node->mesh;
    rotated_node->rotation.z = 90;
    evaluate_deformed_streams(fixture, "angle", 0);
    const DrawItem *items = evaluate_frame(fixture, 1)->items;
    assert_ptr_equal(items[0].streams, items[1].streams);
    set_number(fixture->material, "fall_speed", 3);
    items = evaluate_frame(fixture, 1)->items;
    assert_vector_near(get_world_position(&items[0], 0), ((Vector){0, -2, 0}), 1e-5);
    assert_vector_near(get_world_position(&items[1], 0), ((Vector){-1, -3, 0}), 1e-5);
}

static void test_non_finite_vertex_reverts_to_rest_position(Fixture *fixture) {
    const Mesh *mesh = add_primitive(fixture, TORUS, 5)->mesh;
    assert_memory_equal(evaluate_deformed_streams(fixture, "emits_nan", 1)->positions, mesh->positions,
                        mesh->vertex_count * sizeof(float[3]));
}

static float *generate_random_floats(size_t float_count, uint64_t *random_state) {
    float *random_values = allocate_zeroed(float_count, sizeof *random_values);
    for (size_t i = 0; i < float_count; i++)
        random_values[i] = (float)(0.4 * generate_unit_random(random_state) - 0.2);
    return random_values;
}

constexpr int JOINT_COUNT = 3;
constexpr int MORPH_TARGET_COUNT = 2;
constexpr int INFLUENCE_COUNT = 4;

static void add_morph_targets_and_joint_weights(Mesh *mesh, uint64_t *random_state) {
    const size_t vertex_count = mesh->vertex_count;
    assert_true(array_push(&mesh->morph_targets,
                           (MorphTarget){generate_random_floats(3 * vertex_count, random_state),
                                         generate_random_floats(3 * vertex_count, random_state)}));
    assert_true(array_push(&mesh->morph_targets,
                           (MorphTarget){generate_random_floats(3 * vertex_count, random_state), nullptr}));
    mesh->influence_count = INFLUENCE_COUNT;
    mesh->joints = allocate_zeroed(vertex_count * INFLUENCE_COUNT, sizeof *mesh->joints);
    mesh->weights = allocate_zeroed(vertex_count * INFLUENCE_COUNT, sizeof *mesh->weights);
    for (size_t i = 0; i < vertex_count * INFLUENCE_COUNT; i++) {
        mesh->joints[i] = (uint16_t)(generate_unit_random(random_state) * JOINT_COUNT);
        mesh->weights[i] = (float)(i % INFLUENCE_COUNT + 1) / 10;
    }
}

// The formulas of the glTF specification, in double precision and in world space.
static void compute_reference_vertex(const Node *node, size_t vertex_index, Vector *position,
                                     Vector *normal) {
    const Mesh *mesh = node->mesh;
    Vector morphed_position = vector_add(mesh->origin, load_vector(mesh->positions, vertex_index));
    for (size_t k = 0; k < MORPH_TARGET_COUNT; k++)
        morphed_position = vector_add(
            morphed_position, vector_scale(load_vector(mesh->morph_targets.items[k].positions, vertex_index),
                                           node->morph_weights[k]));
    const Vector morphed_normal =
        vector_add(load_vector(mesh->normals, vertex_index),
                   vector_scale(load_vector(mesh->morph_targets.items[0].normals, vertex_index),
                                node->morph_weights[0]));
    *position = *normal = (Vector){};
    for (size_t k = vertex_index * INFLUENCE_COUNT; k < (vertex_index + 1) * INFLUENCE_COUNT; k++) {
        const size_t joint_index = mesh->joints[k];
        const Affine skinning_matrix = affine_multiply(&node->skin->joints[joint_index]->world_from_node,
                                                       &node->skin->joint_from_model[joint_index]);
        const Affine cofactors = affine_compute_cofactors(&skinning_matrix);
        *position =
            vector_add(*position, vector_scale(affine_transform_point(&skinning_matrix, morphed_position),
                                               mesh->weights[k]));
        *normal = vector_add(
            *normal, vector_scale(affine_transform_direction(&cofactors, morphed_normal), mesh->weights[k]));
    }
}

static void test_morphs_and_skins_match_gltf_specification(Fixture *fixture) {
    uint64_t random_state = 5;
    Node *node = add_primitive(fixture, TORUS, 27);
    add_morph_targets_and_joint_weights(node->mesh, &random_state);
    node->mesh->origin = (Vector){3, 0, 1};
    node->position.x = 100; // ignored by a skinned mesh
    Node *joints[JOINT_COUNT];
    Affine inverse_bind_matrices[JOINT_COUNT];
    for (int i = JOINT_COUNT - 1; i >= 0; i--) {
        joints[i] =
            scene_add_node(fixture->scene, nullptr, i + 1 < JOINT_COUNT ? joints[i + 1] : nullptr, nullptr);
        joints[i]->rotation = (Vector){10 * i, 20, -15};
        joints[i]->position.y = i;
        joints[i]->scale = (Vector){1.25, 1, 0.8};
        inverse_bind_matrices[i] = affine_compose((Vector){-i, 0, 1}, QUATERNION_IDENTITY, (Vector){1, 1, 1});
    }
    node->skin = &(Skin){JOINT_COUNT, joints, inverse_bind_matrices};
    node->morph_weights = (double[]){0.7, -0.4};
    const DrawItem *item = evaluate_frame(fixture, 0)->items;
    const Affine normal_matrix = affine_compute_cofactors(&item->world_from_mesh);
    for (size_t i = 0; i < node->mesh->vertex_count; i++) {
        Vector position;
        Vector normal;
        compute_reference_vertex(node, i, &position, &normal);
        assert_vector_near(get_world_position(item, i), position, 1e-5);
        assert_vector_near(vector_normalize(affine_transform_direction(
                               &normal_matrix, load_vector(item->streams->normals, i))),
                           vector_normalize(normal), 1e-5);
    }
}

static void test_deformation_is_independent_of_thread_count(void **) {
    Fixture fixtures[] = {create_custom_fixture(1, TINCT_ISA_COUNT),
                          create_custom_fixture(7, TINCT_ISA_COUNT)};
    const VertexStreams *streams[2];
    size_t vertex_count = 0;
    for (int i = 0; i < 2; i++) {
        vertex_count = add_primitive(&fixtures[i], CUBE, 50)->mesh->vertex_count;
        set_number(fixtures[i].material, "tangents", 1);
        streams[i] = evaluate_deformed_streams(&fixtures[i], "inflate", 0.6);
    }
    assert_memory_equal(streams[0]->normals, streams[1]->normals, vertex_count * sizeof(float[3]));
    assert_memory_equal(streams[0]->smooth_normals, streams[1]->smooth_normals,
                        vertex_count * sizeof(float[3]));
    assert_memory_equal(streams[0]->tangents, streams[1]->tangents, vertex_count * sizeof(float[4]));
    destroy_fixture(&fixtures[0]);
    destroy_fixture(&fixtures[1]);
}

#define TEST_EACH_ISA(function)                                    \
    {                                                              \
        #function, run_for_each_isa, .initial_state = &(IsaTest) { \
            function                                               \
        }                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_EACH_ISA(test_inflated_cube_has_radial_normals),
        TEST_EACH_ISA(test_crease_normals_vary_continuously),
        TEST_EACH_ISA(test_authored_normals_are_preserved_at_rest),
        TEST_EACH_ISA(test_deformer_chain_transforms_tangents_and_smooth_normals),
        TEST_EACH_ISA(test_each_submesh_uses_its_chain_and_attributes),
        TEST_EACH_ISA(test_normals_are_welded_across_submeshes),
        TEST_EACH_ISA(test_nodes_share_streams_unless_deformer_reads_transform),
        TEST_EACH_ISA(test_non_finite_vertex_reverts_to_rest_position),
        TEST_EACH_ISA(test_morphs_and_skins_match_gltf_specification),
        cmocka_unit_test(test_deformation_is_independent_of_thread_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
