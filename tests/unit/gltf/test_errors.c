#include "document.h"

#include <string.h>

#define PRIMITIVE_JSON(members) SINGLE_NODE_JSON ",'meshes':[{'primitives':[{" members "}]}]"
#define ANIMATED_TRIANGLE_JSON(sampler_members)                                \
    SINGLE_NODE_JSON                                                           \
    "," TRIANGLE_MESH_JSON("") ",'animations':[{'samplers':[{" sampler_members \
                               "}],'channels':[{'sampler':0,'target':{'node':0,'path':'scale'}}]}]"
#define POSITIONS_FROM_ACCESSOR_2 PRIMITIVE_JSON("'attributes':{'POSITION':2}")

static void test_invalid_documents_report_cause(void **) {
    // Each case has the members of accessor 2, the members of the document, and the expected message.
    static const char *const cases[][3] = {
        {"", "'extensionsRequired':['EXT_texture_avif']", "requires the extension EXT_texture_avif"},
        {"", "'nodes':{}", "nodes must be an array"},
        {"", "'nodes':[7]", "nodes[0]: an element must be an object"},
        {"", "'nodes':[{'mesh':3}]", "nodes[0]: mesh refers to meshes[3], but the file has only 0"},
        {"", "'nodes':[{'mesh':-1}]", "mesh is -1, but must be an integer"},
        {"", "'nodes':[{'scale':[1,2]}]", "scale has 2 numbers, but needs 3"},
        {"", "'nodes':[{'scale':[1,2,1e300]}]", "is 1e+300, but must be from -1e+18 to 1e+18"},
        {"", "'nodes':[{'children':[1]},{'children':[0]}]", "nodes[0]: the node's ancestors form a cycle"},
        {"", "'nodes':[{'children':[1,1]},{}]", "the child nodes[1] already has a parent"},
        {"", PRIMITIVE_JSON("'attributes':{'POSITION':1}"), "4 indices, which is not a multiple of 3"},
        {"", PRIMITIVE_JSON("'attributes':{'POSITION':0},'mode':7"), "has mode 7"},
        {"", PRIMITIVE_JSON("'attributes':{'POSITION':0,'NORMAL':1}"), "3 positions, but 4 values of NORMAL"},
        {"", PRIMITIVE_JSON("'attributes':{'POSITION':0,'TEXCOORD_0':0}"), "TEXCOORD_0 needs 2 components"},
        {"", SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(",'material':0") ",'materials':[{'alphaMode':'GLASS'}]",
         "alphaMode is 'GLASS', which glTF does not define; use one of: OPAQUE, MASK, BLEND"},
        {"", POSITIONS_FROM_ACCESSOR_2, "accessors[2]: componentType is missing"},
        {"'componentType':5124,'type':'VEC3','count':3", POSITIONS_FROM_ACCESSOR_2, "componentType is 5124"},
        {"'bufferView':0," FLOAT_COMPONENTS ",'type':'VEC3','count':6", POSITIONS_FROM_ACCESSOR_2,
         "ends at byte 72 of a buffer view that has 48"},
        {"'bufferView':0,'componentType':5125,'type':'SCALAR','count':6",
         SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(",'indices':2"),
         "refers to vertex 1065353216, but has only 3"},
        {FLOAT_COMPONENTS ",'type':'SCALAR','count':3",
         SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(",'indices':2"), "indices must contain unsigned integers"},
        {FLOAT_COMPONENTS ",'type':'VEC3','count':3,'sparse':{'count':1,'indices':{'bufferView':0,'"
                          "byteOffset':15," BYTE_COMPONENTS "},'values':{'bufferView':0}}",
         POSITIONS_FROM_ACCESSOR_2, "a sparse index is 63"},
        {BYTE_COMPONENTS ",'type':'VEC4','count':3",
         PRIMITIVE_JSON("'attributes':{'POSITION':0,'JOINTS_0':2}"), "joints, but no WEIGHTS_0"},
        {"'bufferView':0,'byteOffset':12," BYTE_COMPONENTS ",'type':'VEC4','count':3",
         "'nodes':[{'mesh':0,'skin':0}],'skins':[{'joints':[0]}],"
         "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':2,'WEIGHTS_0':2}}]}]",
         "refers to joint 128, but the skin has only 1"},
        {FLOAT_COMPONENTS ",'type':'SCALAR','count':2", ANIMATED_TRIANGLE_JSON("'input':2,'output':0"),
         "has 3 values, but its 2 keys need 2"},
        {"'bufferView':0,'byteOffset':12," FLOAT_COMPONENTS ",'type':'SCALAR','count':3",
         ANIMATED_TRIANGLE_JSON("'input':2,'output':0"), "the time of key 1 is before"},
        {"", ANIMATED_TRIANGLE_JSON("'output':0"), "a sampler has no keys"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        document_add_accessor_json(cases[i][0]);
        assert_contains(document_get_error(cases[i][1]), cases[i][2]);
    }
}

static void test_non_finite_values_are_rejected(void **) {
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC3','count':3", 0, 0, 0, 1, NAN, 0, 0, 1, 0);
    assert_contains(document_get_error(POSITIONS_FROM_ACCESSOR_2), "not a finite number");
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'SCALAR','count':3", 0, 1, INFINITY);
    assert_contains(document_get_error(ANIMATED_TRIANGLE_JSON("'input':2,'output':0")),
                    "element 2 contains inf, which is not a finite number");
}

static const char *get_meshopt_error(const char *fields) {
    document_add_view(
        "", 1,
        format_string("'extensions':{'EXT_meshopt_compression':{'buffer':0,'byteLength':48,%s}}", fields));
    document_add_accessor_json("'bufferView':1," FLOAT_COMPONENTS ",'type':'VEC3','count':3");
    return document_get_error(POSITIONS_FROM_ACCESSOR_2);
}

static void test_invalid_meshopt_parameters_are_rejected(void **) {
    assert_contains(get_meshopt_error("'mode':'ATTRIBUTES','count':3,'byteStride':12"),
                    "meshopt data is corrupt");
    assert_contains(get_meshopt_error("'mode':'ATTRIBUTES','count':3,'byteStride':13"),
                    "are invalid for mode");
    assert_contains(get_meshopt_error("'mode':'TRIANGLES','count':4,'byteStride':2"), "are invalid for mode");
    assert_contains(get_meshopt_error("'mode':'ATTRIBUTES','filter':'QUATERNION','count':3,'byteStride':4"),
                    "are invalid for mode");
}

static void test_excessive_expansion_is_rejected(void **) {
    assert_contains(get_meshopt_error("'mode':'ATTRIBUTES','count':4000000000,'byteStride':256"),
                    "the limit");
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC3','count':90000000");
    assert_contains(document_get_error(POSITIONS_FROM_ACCESSOR_2), "the limit");
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC3','count':3000000000");
    assert_contains(document_get_error(POSITIONS_FROM_ACCESSOR_2), "the limit");
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC3','count':900000");
    assert_contains(
        document_get_error("'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':"
                           "{'SCALE':2}}}}]," TRIANGLE_MESH_JSON("")),
        "the limit");
    const char *nodes_json = "";
    for (int i = 1; i <= MAX_NESTING_DEPTH; i++)
        nodes_json = format_string("%s{'children':[%d]},", nodes_json, i);
    assert_contains(document_get_error(format_string("'nodes':[%s{}]", nodes_json)), "nested too deep");
}

static const char *get_file_error(const char *file_name, const void *bytes, size_t byte_count) {
    TinctError error;
    assert_null(document_import_file(write_temporary_file(file_name, bytes, byte_count), &error));
    return format_string("%s", error.message);
}

static const char *get_json_error(const char *text) {
    return get_file_error("invalid/model.gltf", document_format_json(text), strlen(text));
}

static const char *get_buffer_error(const char *uri) {
    return get_json_error(format_string(
        "{'asset':{'version':'2.0'},'buffers':[{'byteLength':36,'uri':'%s'}],"
        "'bufferViews':[{'buffer':0,'byteLength':36}],'accessors':[{'bufferView':0," FLOAT_COMPONENTS
        ",'type':'VEC3','count':3}]," SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON("") "}",
        uri));
}

static void test_invalid_containers_report_cause(void **) {
    const Bytes glb_bytes = document_build_glb(SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(""));
    for (size_t byte_count = 4; byte_count < glb_bytes.size; byte_count += 7)
        assert_contains(get_file_error("truncated.glb", glb_bytes.data, byte_count), "truncated");
    assert_contains(get_json_error("{'asset':\n{'version':"), "model.gltf:2: the JSON is truncated");
    assert_contains(get_json_error("{\n\n'asset',"), "model.gltf:3: the JSON is not valid");
    assert_contains(get_json_error("[]"), "this is not glTF");
    assert_contains(get_json_error("{'asset':{'version':'1.0'}}"), "this is glTF 1.0");
    assert_contains(get_buffer_error("data:;base64,AAAA"),
                    "buffers[0]: the data is truncated: it has 3 of its 36 bytes");
    assert_contains(get_buffer_error("data:;base64,A!"), "not valid base64");
    assert_contains(get_buffer_error("data:;base64"), "no comma");
    assert_contains(get_buffer_error("missing.bin"), "missing.bin");
    assert_contains(get_buffer_error("a%00.bin"), "%00");
    write_temporary_file("outside.bin", glb_bytes.data, 36);
    assert_contains(get_buffer_error("%2e%2e%2foutside.bin"), "--asset-dir");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_documents_report_cause),
        cmocka_unit_test(test_non_finite_values_are_rejected),
        cmocka_unit_test(test_invalid_meshopt_parameters_are_rejected),
        cmocka_unit_test(test_excessive_expansion_is_rejected),
        cmocka_unit_test(test_invalid_containers_report_cause),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
