// KHR_draco_mesh_compression, through the helper process.
#include "document.h"
#include "draco_encoder.h"

#include "support/allocations.h"

#define DRACO_EXTENSION_JSON(attribute_ids) \
    "'extensions':{'KHR_draco_mesh_compression':{'bufferView':1,'attributes':{" attribute_ids "}}}"
#define PRIMITIVE_JSON(attributes, attribute_ids) \
    "{'attributes':{" attributes "}," DRACO_EXTENSION_JSON(attribute_ids) "}"
#define MESH_JSON(primitives) "'meshes':[{'primitives':[" primitives "]}]"
#define POSITIONS_ONLY_JSON SINGLE_NODE_JSON "," MESH_JSON(PRIMITIVE_JSON("'POSITION':2", "'POSITION':0"))

// Adds the first `byte_count` bytes of the square as view 1, and accessors 2 to 5 for its attributes. The
// accessors' counts deliberately differ from the vertex count. Returns the size of the complete Draco data.
static size_t add_draco_square(bool is_point_cloud, size_t byte_count) {
    uint8_t compressed_data[1024];
    const size_t full_size = encode_draco_square(is_point_cloud, compressed_data, sizeof compressed_data);
    assert_true(full_size > 0);
    document_add_view(compressed_data, MIN(byte_count, full_size), "");
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC3','count':6");
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC2','count':6");
    document_add_accessor_json(BYTE_COMPONENTS ",'type':'VEC4','normalized':true,'count':6");
    document_add_accessor_json(BYTE_COMPONENTS ",'type':'VEC4','count':6");
    return full_size;
}

static void test_attributes_are_decoded_by_id(void **) {
    add_draco_square(false, SIZE_MAX);
    const Mesh *mesh =
        load_document(
            "'extensionsRequired':['KHR_draco_mesh_compression']," SINGLE_NODE_JSON "," MESH_JSON(
                PRIMITIVE_JSON("'POSITION':2,'TEXCOORD_1':3,'COLOR_0':4,'JOINTS_0':5,'WEIGHTS_0':4",
                               "'POSITION':0,'TEXCOORD_1':1,'COLOR_0':2,'JOINTS_0':3,'WEIGHTS_0':2")))
            ->meshes.items[0];
    assert_int_equal(mesh->index_count, 6);
    assert_vector_components(mesh->bounds.max, 1, 1, 0);
    assert_null(mesh->uvs[0]);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const Vector position = load_vector(mesh->positions, i);
        assert_vector_components(load_vector(mesh->normals, i), 0, 0, 1);
        assert_near(mesh->uvs[1][2 * i], position.x / 2, 1e-6);
        assert_near(mesh->uvs[1][2 * i + 1], position.y / 4, 1e-6);
        assert_near(mesh->colors[4 * i + 1], position.y, 1e-6);
        assert_near(mesh->joints[4 * i], position.x, 1e-6);
    }
    assert_string_equal(document_get_warnings(), "");
}

static void test_instancing_morph_targets_and_webp_are_preserved(void **) {
    add_draco_square(false, SIZE_MAX);
    const Scene *scene = load_document(
        "'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':0}}}}],"
        "'materials':[{'pbrMetallicRoughness':{'baseColorTexture':{'index':0,'extensions':{'KHR_texture_"
        "transform':"
        "{'scale':[2,2]}}}}}],'textures':[{'extensions':{'EXT_texture_webp':{'source':0}}}],'images':"
        "[" WEBP_IMAGE_JSON "]," MESH_JSON(
            "{'material':0,'targets':[{'POSITION':1}],'attributes':{'POSITION':2}," DRACO_EXTENSION_JSON(
                "'POSITION':0") "}"));
    size_t instance_count = 0;
    for (size_t i = 0; i < scene->nodes.count; i++)
        instance_count += scene->nodes.items[i]->mesh != nullptr;
    assert_int_equal(instance_count, 3);
    const Mesh *mesh = scene->meshes.items[0];
    assert_int_equal(mesh->morph_targets.count, 1);
    assert_int_equal(mesh->submeshes.items[0].material->texture.image->width, 3);
    assert_near(mesh->submeshes.items[0].material->texture.transform[0][0], 2, 0);
    assert_string_equal(document_get_warnings(), "");
}

static void test_primitives_share_compressed_view(void **) {
    add_draco_square(false, SIZE_MAX);
    const Scene *scene = load_document(SINGLE_NODE_JSON "," MESH_JSON(PRIMITIVE_JSON(
        "'POSITION':2",
        "'POSITION':0") ",{'mode':5,'attributes':{'POSITION':2}," DRACO_EXTENSION_JSON("'POSITION':0") "}"));
    assert_int_equal(scene->meshes.items[0]->index_count, 12);
}

// Padding makes the views large enough for several helper processes. Every third view is a point cloud.
static void test_views_are_decoded_in_order_by_multiple_processes(void **) {
    constexpr int view_count = 7;
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC3','count':6");
    const char *meshes_json = "";
    for (int i = 0; i < view_count; i++) {
        uint8_t compressed_data[32 << 10] = {};
        assert_true(encode_draco_square(i % 3 == 0, compressed_data, sizeof compressed_data) > 0);
        document_add_view(compressed_data, sizeof compressed_data, "");
        meshes_json =
            format_string("%s%s{'primitives':[{'mode':%d,'attributes':{'POSITION':2},'extensions':{"
                          "'KHR_draco_mesh_compression':{'bufferView':%d,'attributes':{'POSITION':0}}}}]}",
                          meshes_json, i > 0 ? "," : "", i % 3 == 0 ? 0 : 4, i + 1);
    }
    const Bytes glb_bytes =
        document_build_glb(format_string("'scenes':[{'nodes':[0,1,2,3,4,5,6]}],'nodes':[{'mesh':0},{'mesh':1}"
                                         ",{'mesh':2},{'mesh':3},{'mesh':4},"
                                         "{'mesh':5},{'mesh':6}],'meshes':[%s]",
                                         meshes_json));
    begin_document();
    TinctError error;
    Scene *scene = scene_create(&error);
    ThreadPool *pool = thread_pool_create(3, &error);
    assert_ok(import_memory(scene, nullptr, glb_bytes, "model.glb", &(ImportOptions){.pool = pool}, &error),
              error);
    for (int i = 0; i < view_count; i++)
        assert_int_equal(scene->meshes.items[i]->index_count, i % 3 == 0 ? 4 : 6);
    thread_pool_destroy(pool);
    scene_destroy(scene);
}

static void test_point_cloud_is_decoded(void **) {
    add_draco_square(true, SIZE_MAX);
    const Mesh *mesh =
        load_document(SINGLE_NODE_JSON "," MESH_JSON(
                          "{'mode':0,'attributes':{'POSITION':2}," DRACO_EXTENSION_JSON("'POSITION':0") "}"))
            ->meshes.items[0];
    assert_int_equal(mesh->index_count, 4);
    assert_vector_components(mesh->bounds.max, 1, 1, 0);
}

static void test_mismatched_attribute_is_rejected(void **) {
    add_draco_square(false, SIZE_MAX);
    assert_contains(
        document_get_error(SINGLE_NODE_JSON "," MESH_JSON(PRIMITIVE_JSON("'POSITION':2", "'POSITION':9"))),
        "no attribute with id 9");
    add_draco_square(false, SIZE_MAX);
    assert_contains(
        document_get_error(SINGLE_NODE_JSON "," MESH_JSON(PRIMITIVE_JSON("'POSITION':2", "'POSITION':1"))),
        "id 1 and 3 components");
}

static void test_truncated_data_is_rejected(void **) {
    for (size_t byte_count = 0; byte_count < add_draco_square(false, byte_count); byte_count += 5)
        assert_contains(document_get_error(POSITIONS_ONLY_JSON),
                        "bufferViews[1]: the Draco data is truncated or corrupt");
    begin_document();
}

static void test_allocation_failure_is_reported(void **) {
    add_draco_square(false, SIZE_MAX);
    const Bytes glb_bytes = document_build_glb(POSITIONS_ONLY_JSON);
    begin_document();
    bool has_failed_allocation = true;
    for (long allocation_index = 0; has_failed_allocation; allocation_index++) {
        TinctError error;
        Scene *scene = scene_create(&error);
        allocation_call_count = 0;
        failing_allocation_index = allocation_index;
        const bool is_imported =
            import_memory(scene, nullptr, glb_bytes, "model.glb", &(ImportOptions){}, &error);
        failing_allocation_index = -1;
        has_failed_allocation = allocation_call_count > allocation_index;
        if (is_imported)
            assert_int_equal(scene->meshes.items[0]->index_count, 6);
        else
            assert_int_equal(error.code, TINCT_ERROR_OUT_OF_MEMORY);
        assert_true(has_failed_allocation || (is_imported && allocation_index > 10));
        scene_destroy(scene);
    }
}

static void test_buffer_outside_model_directory_is_rejected(void **) {
    uint8_t compressed_data[1024];
    const size_t byte_count = encode_draco_square(false, compressed_data, sizeof compressed_data);
    write_temporary_file("outside.bin", compressed_data, byte_count);
    const char *json =
        format_string("{'asset':{'version':'2.0'},'buffers':[{'uri':'../outside.bin','byteLength':%zu}],"
                      "'bufferViews':[{},{'buffer':0,'byteLength':%zu}],'accessors':[{},{},{" FLOAT_COMPONENTS
                      ",'type':'VEC3','count':4}]," POSITIONS_ONLY_JSON "}",
                      byte_count, byte_count);
    TinctError error;
    assert_null(
        document_import_file(write_temporary_text("model/a.gltf", document_format_json(json)), &error));
    assert_contains(error.message, "--asset-dir");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_attributes_are_decoded_by_id),
        cmocka_unit_test(test_instancing_morph_targets_and_webp_are_preserved),
        cmocka_unit_test(test_primitives_share_compressed_view),
        cmocka_unit_test(test_views_are_decoded_in_order_by_multiple_processes),
        cmocka_unit_test(test_point_cloud_is_decoded),
        cmocka_unit_test(test_mismatched_attribute_is_rejected),
        cmocka_unit_test(test_truncated_data_is_rejected),
        cmocka_unit_test(test_allocation_failure_is_reported),
        cmocka_unit_test(test_buffer_outside_model_directory_is_rejected),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
