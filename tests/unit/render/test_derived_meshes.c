// Tessellation and whole-model space, as the scene evaluator applies them.
#include "fixture.h"

#include "geometry/primitives.h"
#include "scene/model_space.h"
#include "support/allocations.h"

static const DrawItem *evaluate_inflation(Fixture *fixture, double inflation, double max_edge_length) {
    if (fixture->material->chain_length == 1)
        add_deformer(fixture->material);
    set_number(fixture->material, "inflate", inflation);
    set_number(fixture->material, "max_edge_length", max_edge_length);
    return evaluate_frame(fixture, 0)->items;
}

static Vector get_world_normal(const DrawItem *item, const float *normals, size_t vertex_index) {
    const Affine cofactors = affine_compute_cofactors(&item->world_from_mesh);
    return vector_normalize(affine_transform_direction(&cofactors, load_vector(normals, vertex_index)));
}

// Asserts that the vertices of `item` are on the sphere of radius 2 around `center`, with outward faces and
// radial normals.
static void assert_item_is_on_sphere(const DrawItem *item, Vector center) {
    for (size_t i = 0; i < item->mesh->vertex_count; i++) {
        const Vector offset = vector_subtract(get_world_position(item, i), center);
        assert_near(vector_compute_length(offset), 2, 1e-5);
        assert_vector_near(get_world_normal(item, item->streams->normals, i), vector_scale(offset, 0.5),
                           3e-3);
    }
    assert_true(affine_compute_determinant(&item->world_from_mesh) > 0);
    for (uint32_t i = 0; i < item->mesh->index_count; i += 3) {
        Vector corners[3];
        for (uint32_t k = 0; k < 3; k++)
            corners[k] = vector_subtract(get_world_position(item, item->mesh->indices[i + k]), center);
        assert_true(vector_dot(vector_cross(corners[0], corners[1]), corners[2]) > 0);
    }
}

// ---- Tessellation ----

static void test_coarse_cube_inflates_to_sphere(void **) {
    for (TinctIsa isa = TINCT_ISA_BASELINE; isa < TINCT_ISA_COUNT; isa++) {
        Fixture fixture = create_custom_fixture(2, isa);
        add_primitive(&fixture, CUBE, 1);
        set_number(fixture.material, "tangents", 1);
        const DrawItem *item = evaluate_inflation(&fixture, 1, 0.3);
        assert_true(item->mesh->vertex_count > 500);
        assert_item_is_on_sphere(item, (Vector){});
        for (size_t i = 0; i < item->mesh->vertex_count; i++) {
            const Vector normal = load_vector(item->streams->normals, i);
            const Vector tangent = vector_load_floats(item->streams->tangents + 4 * i);
            assert_vector_near(load_vector(item->streams->smooth_normals, i), normal, 3e-3);
            assert_near(vector_dot(tangent, normal), 0, 1e-5);
            assert_true(vector_dot(tangent, vector_load_floats(item->mesh->tangents + 4 * i)) > 0.7);
        }
        destroy_fixture(&fixture);
    }
}

// A rotated sphere has radial normals, unlike the flat facets of its tessellation.
static void test_tessellation_preserves_smooth_shading(void **) {
    Fixture fixture = create_fixture();
    add_primitive(&fixture, SPHERE, 6);
    set_number(fixture.material, "angle", M_PI);
    const DrawItem *item = evaluate_inflation(&fixture, 0, 0.3);
    assert_true(item->mesh->is_derived);
    for (size_t i = 0; i < item->mesh->vertex_count; i++)
        assert_vector_near(load_vector(item->streams->normals, i),
                           vector_normalize(get_world_position(item, i)), 1e-3);
    destroy_fixture(&fixture);
}

static void test_attribute_driven_deformer_yields_geometric_normals(void **) {
    Fixture fixture = create_fixture();
    add_primitive(&fixture, PLANE, 1);
    set_number(fixture.material, "shear", 1);
    const DrawItem *item = evaluate_inflation(&fixture, 0, 0.5);
    assert_true(item->mesh->vertex_count > 50);
    for (size_t i = 0; i < item->mesh->vertex_count; i++)
        assert_vector_near(load_vector(item->streams->normals, i), ((Vector){-M_SQRT1_2, M_SQRT1_2, 0}),
                           1e-5);
    destroy_fixture(&fixture);
}

static void test_fine_mesh_is_not_copied(void **) {
    Fixture fixture = create_fixture();
    const Mesh *mesh = add_primitive(&fixture, CUBE, 14)->mesh;
    assert_ptr_equal(evaluate_inflation(&fixture, 1, 0.12)->mesh, mesh);
    assert_ptr_not_equal(evaluate_inflation(&fixture, 1, 0.11)->mesh, mesh);
    assert_ptr_equal(evaluate_inflation(&fixture, 1, 0)->mesh, mesh);
    destroy_fixture(&fixture);
}

static void test_tessellation_is_shared_until_mesh_changes(void **) {
    Fixture fixture = create_fixture();
    Mesh *mesh = add_primitive(&fixture, CUBE, 1)->mesh;
    // A sentinel value in the derived mesh detects a rebuild.
    evaluate_inflation(&fixture, 0, 0.5)->mesh->uvs[0][0] = 42;
    scene_add_node(fixture.scene, nullptr, nullptr, nullptr)->mesh = mesh;
    const DrawItem *items = evaluate_inflation(&fixture, 1, 0.5);
    assert_near(items[0].mesh->uvs[0][0], 42, 0);
    assert_ptr_equal(items[0].streams, items[1].streams);

    Mesh plane = {};
    assert_true(primitive_build(&plane, PLANE, 1, nullptr));
    scene_evaluator_release_mesh(fixture.evaluator, mesh);
    scene_move_mesh(fixture.scene, mesh, &plane);
    items = evaluate_inflation(&fixture, 0, 0.5);
    assert_true(items[1].mesh->vertex_count > 50);
    assert_near(items[1].streams->bounds.max.y, 0, 0);
    destroy_fixture(&fixture);
}

static void test_triangle_limit_coarsens_tessellation(void **) {
    constexpr size_t NODE_COUNT = 1000;
    Fixture fixture = create_fixture();
    Mesh *mesh = add_primitive(&fixture, CUBE, 1)->mesh;
    for (size_t i = 1; i < NODE_COUNT; i++)
        scene_add_node(fixture.scene, nullptr, nullptr, nullptr)->mesh = mesh;
    add_deformer(fixture.material);
    set_number(fixture.material, "max_edge_length", 1e-9);
    TinctError error;
    fixture.scene->reporter.is_strict = true;
    assert_null(scene_evaluate(fixture.evaluator, 0, &error));
    assert_contains(error.message, "tessellation may add at most 2000000 triangles");
    fixture.scene->reporter.is_strict = false;
    const size_t added_triangle_count =
        NODE_COUNT * (evaluate_frame(&fixture, 0)->items->mesh->index_count / 3 - 12);
    assert_in_range(added_triangle_count, MAX_TESSELLATED_TRIANGLES / 3, MAX_TESSELLATED_TRIANGLES);
    destroy_fixture(&fixture);
}

// ---- Whole-model space ----

constexpr int FACE_COUNT = 6;

typedef struct BoxModel {
    Node *root_node, *center_node;
    Node *face_nodes[FACE_COUNT];
} BoxModel;

constexpr Vector BOX_CENTER = {7, -2, 3};

// A box with half sizes 1, 2 and 3, made of six instances of one plane, of which three are mirrored.
static BoxModel add_box_model(Fixture *fixture) {
    static const Affine transforms[FACE_COUNT] = {
        {{{1, 0, 0, 0}, {0, 1, 0, 2}, {0, 0, 3, 0}}}, {{{1, 0, 0, 0}, {0, -1, 0, -2}, {0, 0, 3, 0}}},
        {{{0, 5, 0, 1}, {0, 0, 2, 0}, {3, 0, 0, 0}}}, {{{0, -5, 0, -1}, {0, 0, 2, 0}, {3, 0, 0, 0}}},
        {{{0, 0, 1, 0}, {2, 0, 0, 0}, {0, 1, 0, 3}}}, {{{0, 0, 1, 0}, {2, 0, 0, 0}, {0, -1, 0, -3}}},
    };
    Mesh *plane = scene_add_primitive(fixture->scene, PLANE, 1, nullptr);
    BoxModel model = {.root_node = scene_add_node(fixture->scene, nullptr, nullptr, nullptr)};
    model.center_node = scene_add_node(fixture->scene, nullptr, model.root_node, nullptr);
    model.center_node->position = BOX_CENTER;
    for (int i = 0; i < FACE_COUNT; i++) {
        Node *parent =
            i < 2 ? scene_add_node(fixture->scene, nullptr, model.center_node, nullptr) : model.center_node;
        model.face_nodes[i] = scene_add_node(fixture->scene, nullptr, parent, nullptr);
        model.face_nodes[i]->mesh = plane;
        model.face_nodes[i]->matrix = &transforms[i];
    }
    assert_true(model_space_assign(fixture->scene, model.root_node, nullptr));
    return model;
}

static void test_model_nodes_share_center_and_radius(void **) {
    Fixture fixture = create_fixture();
    add_box_model(&fixture);
    const DrawItem *items = evaluate_inflation(&fixture, 1, 0.5);
    for (const DrawItem *item = items; item < items + FACE_COUNT; item++) {
        assert_item_is_on_sphere(item, BOX_CENTER);
        assert_near(item->plugin_mesh->radius, sqrt(14), 1e-6);
        assert_vector_near(vector_load_floats(item->plugin_mesh->half_size), ((Vector){1, 2, 3}), 1e-6);
    }
    destroy_fixture(&fixture);
}

static void test_model_nodes_are_unchanged_without_max_edge_length(void **) {
    Fixture fixture = create_fixture();
    const Mesh *plane = add_box_model(&fixture).face_nodes[0]->mesh;
    const DrawItem *item = evaluate_inflation(&fixture, 1, 0);
    assert_ptr_equal(item->mesh, plane);
    assert_near(item->plugin_mesh->radius, M_SQRT2, 1e-6);
    destroy_fixture(&fixture);
}

// Counts the vertices of `items` at the position of vertex `vertex_index` of `item`, and asserts that their
// smooth normals are equal.
static int count_coincident_vertices(const DrawItem *items, const DrawItem *item, size_t vertex_index) {
    int coincident_count = 0;
    for (const DrawItem *other_item = items; other_item < items + FACE_COUNT; other_item++) {
        for (size_t i = 0; i < other_item->mesh->vertex_count; i++) {
            if (vector_compute_length(vector_subtract(get_world_position(other_item, i),
                                                      get_world_position(item, vertex_index))) > 1e-6)
                continue;
            assert_vector_near(load_vector(other_item->mesh->smooth_normals, i),
                               load_vector(item->mesh->smooth_normals, vertex_index), 1e-6);
            coincident_count++;
        }
    }
    return coincident_count;
}

// Face 3 requests a smaller max_edge_length than the remaining faces.
static void test_adjacent_meshes_have_no_cracks(void **) {
    Fixture fixture = create_fixture();
    Material *material = add_box_model(&fixture).face_nodes[3]->material =
        scene_add_material(fixture.scene, "fine", nullptr);
    add_deformer(material);
    set_number(material, "inflate", 0.5);
    set_number(material, "max_edge_length", 0.4);
    set_number(material, "layers", 1);
    const DrawItem *items = evaluate_inflation(&fixture, 0.5, 0.9);
    for (const DrawItem *item = items; item < items + FACE_COUNT; item++) {
        for (size_t i = 0; i < item->mesh->vertex_count; i++) {
            const Vector position = load_vector(item->mesh->positions, i);
            assert_int_equal(count_coincident_vertices(items, item, i),
                             (fabs(position.x) == 1) + (fabs(position.y) == 2) + (fabs(position.z) == 3));
        }
    }
    destroy_fixture(&fixture);
}

static void test_moved_node_is_deformed_in_its_pose(void **) {
    Fixture fixture = create_fixture();
    const BoxModel model = add_box_model(&fixture);
    model.face_nodes[1]->rotation.x = 25;
    model.face_nodes[1]->position.y = -1;
    model.center_node->position.x += 10;
    model.center_node->rotation.y = 30;
    const DrawItem *items = evaluate_inflation(&fixture, 1, 0.5);
    for (const DrawItem *item = items; item < items + FACE_COUNT; item++)
        assert_item_is_on_sphere(item, vector_add(BOX_CENTER, (Vector){10, 0, 0}));
    items = evaluate_inflation(&fixture, 0, 0.5);
    assert_vector_near(get_world_position(&items[1], 0),
                       affine_transform_point(&model.face_nodes[1]->world_from_node,
                                              load_vector(model.face_nodes[1]->mesh->positions, 0)),
                       1e-5);
    destroy_fixture(&fixture);
}

static void bind_mesh_to_joint(Node *node, const Skin *skin) {
    Mesh *mesh = node->mesh;
    node->skin = skin;
    mesh->influence_count = 1;
    mesh->joints = allocate_zeroed(mesh->vertex_count, sizeof *mesh->joints);
    mesh->weights = allocate_zeroed(mesh->vertex_count, sizeof *mesh->weights);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        mesh->weights[i] = 1;
}

// A rigid plane at y = 1 has the normal +y. A skinned plane at y = -1 has the normal -y and twice the size.
static void test_skinned_node_shares_model_space(void **) {
    Fixture fixture = create_fixture();
    Node *root_node = scene_add_node(fixture.scene, nullptr, nullptr, nullptr);
    Node *rigid_node = add_primitive(&fixture, PLANE, 1);
    Node *skinned_node = add_primitive(&fixture, PLANE, 1);
    Node *joint = scene_add_node(fixture.scene, nullptr, root_node, nullptr);
    rigid_node->parent = skinned_node->parent = root_node;
    rigid_node->position.y = 1;
    joint->position.y = -1;
    bind_mesh_to_joint(skinned_node,
                       &(Skin){1, &joint, &(Affine){{{2, 0, 0, 0}, {0, -2, 0, 0}, {0, 0, -2, 0}}}});
    assert_true(model_space_assign(fixture.scene, root_node, nullptr));
    joint->rotation.z = 20;
    const DrawItem *items = evaluate_inflation(&fixture, 1, 0.5);
    assert_near(items[0].plugin_mesh->radius, 3, 1e-6);
    assert_item_is_on_sphere(&items[0], (Vector){});
    assert_item_is_on_sphere(&items[1], (Vector){});
    destroy_fixture(&fixture);
}

static void test_evaluation_recovers_from_each_allocation_failure(void **) {
    Fixture fixture = create_custom_fixture(1, TINCT_ISA_COUNT);
    add_box_model(&fixture);
    set_number(fixture.material, "tangents", 1);
    bool has_failed_allocation = true;
    for (long allocation_index = 0; has_failed_allocation; allocation_index++) {
        evaluate_inflation(&fixture, 1, 1.6);
        set_number(fixture.material, "max_edge_length", 1.5);
        TinctError error = {};
        allocation_call_count = 0;
        failing_allocation_index = allocation_index;
        const bool has_succeeded = scene_evaluate(fixture.evaluator, 0, &error) != nullptr;
        failing_allocation_index = -1;
        has_failed_allocation = allocation_call_count > allocation_index;
        assert_true(has_succeeded || (has_failed_allocation && error.code == TINCT_ERROR_OUT_OF_MEMORY));
        assert_item_is_on_sphere(&evaluate_frame(&fixture, 0)->items[FACE_COUNT - 1], BOX_CENTER);
    }
    destroy_fixture(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_coarse_cube_inflates_to_sphere),
        cmocka_unit_test(test_tessellation_preserves_smooth_shading),
        cmocka_unit_test(test_attribute_driven_deformer_yields_geometric_normals),
        cmocka_unit_test(test_fine_mesh_is_not_copied),
        cmocka_unit_test(test_tessellation_is_shared_until_mesh_changes),
        cmocka_unit_test(test_triangle_limit_coarsens_tessellation),
        cmocka_unit_test(test_model_nodes_share_center_and_radius),
        cmocka_unit_test(test_model_nodes_are_unchanged_without_max_edge_length),
        cmocka_unit_test(test_adjacent_meshes_have_no_cracks),
        cmocka_unit_test(test_moved_node_is_deformed_in_its_pose),
        cmocka_unit_test(test_skinned_node_shares_model_space),
        cmocka_unit_test(test_evaluation_recovers_from_each_allocation_failure),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
