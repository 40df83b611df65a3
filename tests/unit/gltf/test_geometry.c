#include "document.h"

#include <meshoptimizer.h>

static const Mesh *load_primitives(const char *primitives_json) {
    return load_document(format_string(SINGLE_NODE_JSON ",'meshes':[{'primitives':[%s]}]", primitives_json))
        ->meshes.items[0];
}

// Formats each corner of `mesh` as its vertex index in the square, with a space after each submesh.
static const char *format_corners(const Mesh *mesh) {
    const char *text = "";
    for (const Submesh *submesh = mesh->submeshes.items;
         submesh < mesh->submeshes.items + mesh->submeshes.count; submesh++) {
        for (uint32_t i = submesh->first_index; i < submesh->first_index + submesh->index_count; i++)
            text = format_string("%s%.0f", text,
                                 get_corner_position(mesh, i).x + 2 * get_corner_position(mesh, i).y);
        text = format_string("%s ", text);
    }
    return text;
}

static void test_every_mode_converts_to_list(void **) {
    const char *expected_corners[] = {"0123 ", "0123 ",   "01122330 ", "011223 ",
                                      nullptr, "012132 ", "120230 "};
    for (int mode = 0; mode < 7; mode++) {
        if (!expected_corners[mode])
            continue;
        const Mesh *mesh = load_primitives(format_string("{'attributes':{'POSITION':1},'mode':%d}", mode));
        assert_string_equal(format_corners(mesh), expected_corners[mode]);
        assert_int_equal(mesh->submeshes.items[0].primitive, mode == 0 ? 1 : mode < 4 ? 2 : 3);
    }
}

static void test_custom_attributes_are_remapped_with_vertices(void **) {
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC2','count':4", 0, 10, 1, 11, 2, 12, 3, 13);
    ADD_ACCESSOR(uint16_t, "'componentType':5123,'type':'SCALAR','count':3", 3, 2, 1);
    const Mesh *mesh =
        load_primitives("{'attributes':{'POSITION':1,'_SHORT':3,'_ABSENT':99,'_TEMPERATURE':2},'indices':3}");
    assert_int_equal(mesh->named_attributes.count, 1);
    const TinctAttribute *attribute = mesh_find_named_attribute(mesh, "_TEMPERATURE");
    assert_int_equal(attribute->component_count, 2);
    for (uint32_t i = 0; i < mesh->index_count; i++) {
        const Vector position = get_corner_position(mesh, i);
        assert_near(attribute->values[2 * mesh->indices[i] + 1], 10 + position.x + 2 * position.y, 0);
    }
}

static void test_submeshes_are_compacted_with_triangles_first(void **) {
    ADD_ACCESSOR(uint8_t, BYTE_COMPONENTS ",'type':'SCALAR','count':2", 3, 0);
    ADD_ACCESSOR(uint16_t, "'componentType':5123,'type':'SCALAR','count':3", 3, 2, 1);
    ADD_ACCESSOR(uint8_t, BYTE_COMPONENTS ",'normalized':true,'type':'VEC3','count':4", 0, 0, 0, 0, 0, 0, 0,
                 0, 0, 255, 51, 0);
    const Mesh *mesh = load_primitives("{'attributes':{'POSITION':1,'COLOR_0':4},'indices':2,'mode':1},"
                                       "{'attributes':{}},{'attributes':{'POSITION':1},'indices':3}");
    assert_string_equal(format_corners(mesh), "321 30 ");
    assert_int_equal(mesh->vertex_count, 5);
    assert_vector_components(load_vector(mesh->normals, 0), 0, 0, 1);
    assert_true(mesh->submeshes.items[1].has_colors && !mesh->submeshes.items[0].has_colors);
    assert_memory_equal(mesh->colors + 4 * mesh->indices[3], ((const float[]){1, 0.2F, 0, 1}), 16);
}

static void test_quantized_interleaved_attributes_are_decoded(void **) {
    const int16_t vertices[3][6] = {{-300, 0, 0, 0, -32768, 32767}, {5, 0, 0, 0, 0, 0}, {0, 7, 0, 0, 0, 0}};
    document_add_view(vertices, sizeof vertices, "'byteStride':12");
    document_add_accessor_json("'bufferView':1," SHORT_COMPONENTS ",'type':'VEC3','count':3");
    document_add_accessor_json("'bufferView':1,'byteOffset':8,'normalized':true," SHORT_COMPONENTS
                               ",'type':'VEC2','count':3");
    const Mesh *mesh = load_primitives("{'attributes':{'POSITION':2,'TEXCOORD_1':3}}");
    assert_vector_components(get_corner_position(mesh, 0), -300, 0, 0);
    assert_vector_components(get_corner_position(mesh, 2), 0, 7, 0);
    assert_null(mesh->uvs[0]);
    assert_memory_equal(mesh->uvs[1] + 2 * mesh->indices[0], ((const float[]){-1, 1}), 8);
}

static void test_sparse_values_replace_data_or_zeros(void **) {
    document_add_view((const uint8_t[]){2}, 1, "");
    document_add_view((const float[]){4, 5, 6}, 12, "");
    const char *sparse_accessor_fields = FLOAT_COMPONENTS
        ",'type':'VEC3','count':3,'sparse':{'count':1,'indices':{'bufferView':1," BYTE_COMPONENTS
        "},'values':{'bufferView':2}}";
    document_add_accessor_json(format_string("'bufferView':0,%s", sparse_accessor_fields));
    document_add_accessor_json(sparse_accessor_fields);
    const Mesh *mesh = load_primitives("{'attributes':{'POSITION':2},'targets':[{'POSITION':3}]}");
    assert_vector_components(get_corner_position(mesh, 1), 1, 0, 0);
    assert_vector_components(get_corner_position(mesh, 2), 4, 5, 6);
    assert_vector_components(load_vector(mesh->morph_targets.items[0].positions, mesh->indices[1]), 0, 0, 0);
    assert_vector_components(load_vector(mesh->morph_targets.items[0].positions, mesh->indices[2]), 4, 5, 6);
}

static void test_morph_targets_have_flat_normals(void **) {
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC3','count':4", 0, 0, 0, 0, 0, 0, 0, 0, 0, -0.5F, -0.5F,
                 1);
    const Mesh *mesh = load_primitives("{'attributes':{'POSITION':1},'mode':5,'targets':[{'POSITION':2}]}");
    for (uint32_t corner_index = 0; corner_index < 6; corner_index++) {
        const uint32_t vertex_index = mesh->indices[corner_index];
        const Vector normal = vector_add(load_vector(mesh->normals, vertex_index),
                                         load_vector(mesh->morph_targets.items[0].normals, vertex_index));
        assert_vector_components(normal, corner_index < 3 ? 0 : -M_SQRT1_2, corner_index < 3 ? 0 : -M_SQRT1_2,
                                 corner_index < 3);
    }
}

static void test_joint_weights_are_normalized_across_sets(void **) {
    ADD_ACCESSOR(uint8_t, BYTE_COMPONENTS ",'type':'VEC4','count':3", 0, 9, 9, 9, 0, 0, 0, 0, 0, 0, 0, 0);
    ADD_ACCESSOR(uint8_t, BYTE_COMPONENTS ",'type':'VEC4','count':3", 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC4','count':3", 3, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0);
    const Scene *scene = load_document(
        "'nodes':[{'mesh':0,'skin':0},{'name':'hip'},{}],'scenes':[{'nodes':[0]}],'skins':[{'joints':[1,2]}],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':2,'WEIGHTS_0':4,'JOINTS_1':3,'"
        "WEIGHTS_1':4}}]}]");
    const Node *node = scene->nodes.items[1];
    assert_string_equal(node->skin->joints[0]->name, "hip");
    assert_int_equal(node->mesh->influence_count, 8);
    assert_memory_equal(node->mesh->joints, ((const uint16_t[]){0, 0, 0, 0, 1, 0, 0, 0}), 16);
    assert_memory_equal(node->mesh->weights, ((const float[]){0.5F, 0, 0, 0, 0.5F, 0, 0, 0, 1}), 36);
}

static void test_distant_mesh_is_recentered(void **) {
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC3','count':3", 4e6F, 0, 0, 4e6F + 2, 0, 0, 4e6F, 2, 0);
    const Mesh *mesh = load_primitives("{'attributes':{'POSITION':2}}");
    assert_vector_components(mesh->origin, 4e6 + 1, 1, 0);
    assert_vector_components(get_corner_position(mesh, 1), 1, -1, 0);
}

// `*buffer_offset` tracks the end of the buffer.
static int add_meshopt_view(const void *compressed_data, size_t compressed_size, size_t *buffer_offset,
                            const char *fields) {
    const char *extension_json = format_string(
        "'extensions':{'EXT_meshopt_compression':{'buffer':0,'byteOffset':%zu,'byteLength':%zu,%s}}",
        *buffer_offset, compressed_size, fields);
    *buffer_offset += (compressed_size + 3) / 4 * 4;
    return document_add_view(compressed_data, compressed_size, extension_json);
}

static void test_meshopt_views_are_decoded_and_filtered(void **) {
    // Each value is a mantissa with the exponent -1.
    const uint32_t encoded_zero = 0xff000000;
    const uint32_t vertices[] = {encoded_zero, encoded_zero,     encoded_zero,     encoded_zero + 2,
                                 encoded_zero, encoded_zero,     encoded_zero,     encoded_zero + 2,
                                 encoded_zero, encoded_zero + 2, encoded_zero + 2, encoded_zero};
    const unsigned indices[] = {0, 1, 2, 2, 1, 3};
    uint8_t compressed_data[512];
    size_t buffer_offset = sizeof(float[4][3]);
    size_t compressed_size =
        meshopt_encodeVertexBuffer(compressed_data, sizeof compressed_data, vertices, 4, 12);
    add_meshopt_view(compressed_data, compressed_size, &buffer_offset,
                     "'mode':'ATTRIBUTES','filter':'EXPONENTIAL','count':4,'byteStride':12");
    compressed_size = meshopt_encodeIndexBuffer(compressed_data, sizeof compressed_data, indices, 6);
    add_meshopt_view(compressed_data, compressed_size, &buffer_offset,
                     "'mode':'TRIANGLES','count':6,'byteStride':2");
    compressed_size = meshopt_encodeIndexSequence(compressed_data, sizeof compressed_data, indices + 4, 2);
    add_meshopt_view(compressed_data, compressed_size, &buffer_offset,
                     "'mode':'INDICES','count':2,'byteStride':4");
    document_add_accessor_json("'bufferView':1," FLOAT_COMPONENTS ",'type':'VEC3','count':4");
    document_add_accessor_json("'bufferView':2,'componentType':5123,'type':'SCALAR','count':6");
    document_add_accessor_json("'bufferView':3,'componentType':5125,'type':'SCALAR','count':2");
    assert_string_equal(format_corners(load_primitives("{'attributes':{'POSITION':2},'indices':3},"
                                                       "{'attributes':{'POSITION':2},'indices':4,'mode':1}")),
                        "012213 13 ");
}

static void test_buffers_load_from_data_uris_and_files(void **) {
    write_temporary_file("text/a b%.bin", (const uint8_t[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, 9);
    const char *uris[] = {"data:application/octet-stream;base64,AAAAAQAAAAEA", "a%20b%25.bin", "a b%.bin"};
    for (size_t i = 0; i < COUNT_OF(uris); i++) {
        const char *json = document_format_json(format_string(
            "\xef\xbb\xbf{'asset':{'version':'2.0'},\r\n'buffers':[{'byteLength':9.0,'uri':'%s'}],"
            "'bufferViews':[{'buffer':0,'byteLength':9}],'accessors':[{'bufferView':0," BYTE_COMPONENTS
            ",'type':'VEC3','count':3}]," SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON("") "}",
            uris[i]));
        TinctError error;
        const Scene *scene = document_import_file(write_temporary_text("text/model.GLTF", json), &error);
        assert_ok(scene, error);
        assert_string_equal(format_corners(scene->meshes.items[0]), "012 ");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_mode_converts_to_list),
        cmocka_unit_test(test_custom_attributes_are_remapped_with_vertices),
        cmocka_unit_test(test_submeshes_are_compacted_with_triangles_first),
        cmocka_unit_test(test_quantized_interleaved_attributes_are_decoded),
        cmocka_unit_test(test_sparse_values_replace_data_or_zeros),
        cmocka_unit_test(test_morph_targets_have_flat_normals),
        cmocka_unit_test(test_joint_weights_are_normalized_across_sets),
        cmocka_unit_test(test_distant_mesh_is_recentered),
        cmocka_unit_test(test_meshopt_views_are_decoded_and_filtered),
        cmocka_unit_test(test_buffers_load_from_data_uris_and_files),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
