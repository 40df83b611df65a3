// KHR_meshopt_compression: version 1 of the attribute codec, the color filter, and fallback buffers.
#include "document.h"

#include "import/gltf/meshopt_attributes.h"

#include <string.h>

constexpr size_t TAIL_SIZE = 24;

// Decodes `word_count` four-byte elements into `words` from `blocks`, followed by a tail with `baseline` and
// `channel_mode`.
static bool decode_words(uint32_t *words, size_t word_count, Bytes blocks, uint32_t baseline,
                         uint8_t channel_mode) {
    // The allocation has no padding, so that AddressSanitizer detects an overrun.
    const size_t stream_size = 1 + blocks.size + TAIL_SIZE;
    uint8_t *stream = calloc(stream_size, 1);
    assert_non_null(stream);
    stream[0] = 0xa1;
    memcpy(stream + 1, blocks.data, blocks.size);
    memcpy(stream + stream_size - 5, &baseline, sizeof baseline);
    stream[stream_size - 1] = channel_mode;
    const bool is_valid =
        decode_meshopt_attributes_v1((uint8_t *)words, word_count, 4, (Bytes){stream, stream_size});
    free(stream);
    return is_valid;
}

#define ENCODED_BLOCKS(...) ((Bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

static void test_sentinel_groups_decode_to_specified_deltas(void **) {
    // Byte 0 has 4-bit deltas, byte 1 has 1-bit deltas, byte 2 has 2-bit deltas, and byte 3 is constant.
    const Bytes blocks = ENCODED_BLOCKS(0x84, 3, 0x17, 0x5f, 0xf0, 0xbc, 0x77, 0xa9, 0x21, 0x00, 0x34, 0xb5,
                                        0, 0x02, 0x00, 10, 2, 0x2c, 0, 0, 0, 20);
    static const int expected_deltas[3][16] = {
        {-1, -4, -3, 26, -91, 0, -6, 6, -4, -4, 5, -5, 1, -1}, {0, 5}, {0, 1, 10}};
    uint32_t words[16];
    assert_true(decode_words(words, 16, blocks, 0x09000000, 0));
    uint8_t expected_bytes[4] = {0, 0, 0, 9};
    for (size_t i = 0; i < 16; i++) {
        for (size_t k = 0; k < 3; k++)
            expected_bytes[k] = (uint8_t)(expected_bytes[k] + expected_deltas[k][i]);
        assert_memory_equal(&words[i], expected_bytes, 4);
    }
    for (size_t prefix_size = 0; prefix_size < blocks.size; prefix_size++)
        assert_false(decode_words(words, 16, (Bytes){blocks.data, prefix_size}, 0, 0));
}

static void test_channel_modes_combine_deltas(void **) {
    const Bytes literal_blocks = ENCODED_BLOCKS(0xff, 2, 0, 1, 0);
    uint32_t word = 0;
    assert_true(decode_words(&word, 1, literal_blocks, 0x010000ff, 0));
    assert_int_equal(word, 0x01ff0000);
    assert_true(decode_words(&word, 1, literal_blocks, 0x010000ff, 1));
    assert_int_equal(word, 0x00ff0100);
    assert_true(decode_words(&word, 1, literal_blocks, 0x010000ff, 0x42));
    assert_int_equal(word, 0x210010ff);
    assert_false(decode_words(&word, 1, literal_blocks, 0, 3));
    assert_false(decode_words(&word, 1, literal_blocks, 0, 0x10));
    assert_false(decode_words(&word, 1, ENCODED_BLOCKS(0xaa, 0), 0, 0));
}

static void test_block_continues_from_previous_block(void **) {
    // A block of 256 elements, in which element 0 has a delta of 5, and a block of one element with a delta
    // of 1.
    const Bytes blocks = ENCODED_BLOCKS(0xa8, 1, 0, 0, 0, 0x01, 0x00, 10, 0xab, 2);
    uint32_t words[257];
    assert_true(decode_words(words, 257, blocks, 100, 0));
    assert_int_equal(words[255], 105);
    assert_int_equal(words[256], 106);
}

static void test_color_filter_converts_ycocg(void **) {
    uint8_t values_u8[] = {100, (uint8_t)-20, 10, 0xff, 8, 3, (uint8_t)-2, 0x0a};
    decode_meshopt_color_filter(values_u8, 2, 4);
    assert_memory_equal(values_u8, ((uint8_t[]){70, 110, 110, 255, 13 * 17, 6 * 17, 7 * 17, 4 * 17}),
                        sizeof values_u8);
    uint16_t values_u16[] = {40000, (uint16_t)-1000, 200, 0x8000};
    decode_meshopt_color_filter(values_u16, 1, 8);
    assert_memory_equal(values_u16, ((uint16_t[]){38800, 40200, 40800, 0}), sizeof values_u16);
}

// The compressed view 2 contains the byte positions (0, 0, 0), (1, 0, 0) and (0, 2, 0).
static void add_compressed_triangle(uint8_t header_byte) {
    const uint8_t stream[8 + TAIL_SIZE] = {header_byte, 0xaf, 0, 2, 1, 0, 0, 4};
    document_add_view(stream, sizeof stream, "");
    document_add_view("", 1,
                      "'byteStride':4,'extensions':{'KHR_meshopt_compression':{'buffer':0,'byteOffset':48,"
                      "'byteLength':32,'mode':'ATTRIBUTES','count':3,'byteStride':4}}");
    document_add_accessor_json("'bufferView':2," BYTE_COMPONENTS ",'type':'VEC3','count':3");
}

static void test_version_1_loads_and_later_version_is_rejected(void **) {
    static const char members[] = "'extensionsRequired':['KHR_meshopt_compression']," SINGLE_NODE_JSON
                                  ",'meshes':[{'primitives':[{'attributes':{'POSITION':2}}]}]";
    add_compressed_triangle(0xa1);
    assert_vector_components(load_document(members)->meshes.items[0]->bounds.max, 1, 2, 0);
    add_compressed_triangle(0xa2);
    assert_contains(document_get_error(members), "bitstream version 2");
}

static void test_optional_compression_uses_fallback_buffer(void **) {
    write_temporary_file("fallback.bin", (float[]){0, 0, 0, 1, 0, 0, 0, 3, 0}, 36);
    const char *json =
        "{'asset':{'version':'2.0'},'buffers':[{'uri':'fallback.bin','byteLength':36}],"
        "'bufferViews':[{'buffer':0,'byteLength':36,'extensions':{'KHR_meshopt_compression':{}}}],"
        "'accessors':[{'bufferView':0," FLOAT_COMPONENTS ",'type':'VEC3','count':3}]," SINGLE_NODE_JSON
        "," TRIANGLE_MESH_JSON("") "}";
    TinctError error;
    const Scene *scene =
        document_import_file(write_temporary_text("a.gltf", document_format_json(json)), &error);
    assert_ok(scene, error);
    assert_vector_components(scene->meshes.items[0]->bounds.max, 1, 3, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sentinel_groups_decode_to_specified_deltas),
        cmocka_unit_test(test_channel_modes_combine_deltas),
        cmocka_unit_test(test_block_continues_from_previous_block),
        cmocka_unit_test(test_color_filter_converts_ycocg),
        cmocka_unit_test(test_version_1_loads_and_later_version_is_rejected),
        cmocka_unit_test(test_optional_compression_uses_fallback_buffer),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
