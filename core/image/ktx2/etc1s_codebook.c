// The supercompression global data of BasisLZ: the endpoint and selector codebooks, and the slice tables.
#include "image/ktx2/etc1s.h"

constexpr size_t GLOBAL_HEADER_SIZE = 20;

// The small and large ETC1 intensity modifier of each table index.
static const int INTENSITY_MODIFIERS[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                              {18, 60}, {24, 80}, {33, 106}, {47, 183}};

static Etc1sEndpoint expand_endpoint(const unsigned *base_color, bool is_grayscale,
                                     unsigned intensity_index) {
    const int *magnitudes = INTENSITY_MODIFIERS[intensity_index];
    const int modifiers[4] = {-magnitudes[1], -magnitudes[0], magnitudes[0], magnitudes[1]};
    Etc1sEndpoint endpoint;
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 3; k++) {
            const unsigned base_value = base_color[is_grayscale ? 0 : k];
            const int channel_value = (int)(base_value << 3 | base_value >> 2) + modifiers[i];
            endpoint.colors[i][k] = (uint8_t)MIN(MAX(channel_value, 0), UINT8_MAX);
        }
        endpoint.colors[i][3] = UINT8_MAX;
    }
    return endpoint;
}

static bool read_endpoints(const Decoder *decoder, BitReader reader, Etc1sCodebook *codebook) {
    HuffmanTable color_tables[3];
    HuffmanTable intensity_table;
    for (size_t i = 0; i < COUNT_OF(color_tables); i++)
        if (!huffman_read_table(decoder, &reader, &codebook->arena, &color_tables[i]))
            return false;
    if (!huffman_read_table(decoder, &reader, &codebook->arena, &intensity_table))
        return false;
    const bool is_grayscale = read_bits(&reader, 1);
    unsigned intensity_index = 0;
    unsigned color[3] = {16, 16, 16};
    for (unsigned i = 0; i < codebook->endpoint_count; i++) {
        intensity_index = (intensity_index + huffman_read_symbol(intensity_table, &reader)) % 8;
        for (int k = 0; k < (is_grayscale ? 1 : 3); k++) {
            const HuffmanTable table = color_tables[(color[k] >= 10) + (color[k] >= 22)];
            color[k] = (color[k] + huffman_read_symbol(table, &reader)) % 32;
        }
        codebook->endpoints[i] = expand_endpoint(color, is_grayscale, intensity_index);
    }
    return !has_read_past_end(&reader) || decoder_set_data_error(decoder, "invalid ETC1S endpoint codebook");
}

static bool read_selectors(const Decoder *decoder, BitReader reader, Etc1sCodebook *codebook) {
    if (read_bits(&reader, 2) != 0)
        return decoder_set_unsupported_error(decoder, "a global ETC1S selector codebook");
    const bool is_uncompressed = read_bits(&reader, 1);
    HuffmanTable delta_table = {};
    if (!is_uncompressed && !huffman_read_table(decoder, &reader, &codebook->arena, &delta_table))
        return false;
    uint32_t selector = 0;
    for (unsigned i = 0; i < codebook->selector_count; i++) {
        if (is_uncompressed || i == 0)
            selector = read_bits(&reader, 32);
        else
            for (int row = 0; row < 4; row++)
                selector ^= (huffman_read_symbol(delta_table, &reader) & UINT8_MAX) << 8 * row;
        codebook->selectors[i] = selector;
    }
    return !has_read_past_end(&reader) || decoder_set_data_error(decoder, "invalid ETC1S selector codebook");
}

static bool read_slice_tables(const Decoder *decoder, BitReader reader, Etc1sCodebook *codebook) {
    if (!huffman_read_table(decoder, &reader, &codebook->arena, &codebook->predictor_table) ||
        !huffman_read_table(decoder, &reader, &codebook->arena, &codebook->endpoint_delta_table) ||
        !huffman_read_table(decoder, &reader, &codebook->arena, &codebook->selector_table) ||
        !huffman_read_table(decoder, &reader, &codebook->arena, &codebook->selector_run_table))
        return false;
    codebook->selector_history_size = read_bits(&reader, 13);
    return !has_read_past_end(&reader) || decoder_set_data_error(decoder, "invalid ETC1S slice tables");
}

bool etc1s_read_codebook(const Decoder *decoder, Bytes global_data, Etc1sCodebook *codebook) {
    const size_t level_count = (size_t)decoder->image->mipmap_count + 1;
    const size_t global_data_size = global_data.size;
    const uint8_t *header =
        consume_bytes(&global_data, GLOBAL_HEADER_SIZE + level_count * ETC1S_IMAGE_DESCRIPTOR_SIZE);
    Bytes endpoint_bytes;
    Bytes selector_bytes;
    Bytes table_bytes;
    if (!header || !slice_bytes(global_data, 0, load_uint32(header + 4), &endpoint_bytes) ||
        !slice_bytes(global_data, endpoint_bytes.size, load_uint32(header + 8), &selector_bytes) ||
        !slice_bytes(global_data, endpoint_bytes.size + selector_bytes.size, load_uint32(header + 12),
                     &table_bytes))
        return decoder_set_data_error(decoder, "the BasisLZ global data exceeds sgdByteLength (%zu)",
                                      global_data_size);
    codebook->image_descriptors = header + GLOBAL_HEADER_SIZE;
    codebook->endpoint_count = load_uint16(header);
    codebook->selector_count = load_uint16(header + 2);
    if (codebook->endpoint_count == 0 || codebook->selector_count == 0)
        return decoder_set_data_error(decoder,
                                      "an ETC1S codebook is empty: endpointCount is %u and selectorCount %u",
                                      codebook->endpoint_count, codebook->selector_count);
    codebook->endpoints = arena_allocate(&codebook->arena, codebook->endpoint_count, sizeof(Etc1sEndpoint));
    codebook->selectors = arena_allocate(&codebook->arena, codebook->selector_count, sizeof(uint32_t));
    if (!codebook->endpoints || !codebook->selectors)
        return decoder_set_memory_error(decoder);
    return read_endpoints(decoder, (BitReader){.bytes = endpoint_bytes}, codebook) &&
           read_selectors(decoder, (BitReader){.bytes = selector_bytes}, codebook) &&
           read_slice_tables(decoder, (BitReader){.bytes = table_bytes}, codebook);
}
