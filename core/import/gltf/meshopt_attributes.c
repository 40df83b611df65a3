#include "import/gltf/meshopt_attributes.h"

#include "base/memory.h"

#include <string.h>

constexpr size_t GROUP_SIZE = 16;
constexpr size_t CHANNEL_SIZE = 4;
constexpr size_t MAX_BLOCK_ELEMENTS = 256;
constexpr size_t MAX_BLOCK_BYTES = 8192;
constexpr size_t MIN_TAIL_SIZE = 24;

typedef enum ControlMode { CONTROL_NARROW, CONTROL_WIDE, CONTROL_ZERO, CONTROL_LITERAL } ControlMode;
typedef enum ChannelMode { CHANNEL_BYTE_DELTAS, CHANNEL_SHORT_DELTAS, CHANNEL_XOR_DELTAS } ChannelMode;

// Removes `byte_count` bytes from the start of `stream`. Returns nullptr if `stream` is shorter.
static const uint8_t *consume_bytes(Bytes *stream, size_t byte_count) {
    if (byte_count > stream->size)
        return nullptr;
    const uint8_t *start = stream->data;
    *stream = (Bytes){start + byte_count, stream->size - byte_count};
    return start;
}

static unsigned get_two_bit_field(const uint8_t *fields, size_t index) {
    return fields[index / 4] >> 2 * (index % 4) & 3;
}

// If `bit_count` < 8, a delta of all ones is a sentinel: its value follows the packed deltas as one byte.
static bool decode_group(Bytes *stream, unsigned bit_count, uint8_t deltas[GROUP_SIZE]) {
    const uint8_t *packed_bytes = consume_bytes(stream, GROUP_SIZE * bit_count / 8);
    if (!packed_bytes)
        return false;
    const unsigned mask = (1U << bit_count) - 1;
    for (unsigned i = 0; bit_count > 0 && i < GROUP_SIZE; i++) {
        const unsigned shift = bit_count == 1 ? i % 8 : 8 - bit_count - i * bit_count % 8;
        deltas[i] = (uint8_t)(packed_bytes[i * bit_count / 8] >> shift & mask);
        if (bit_count == 8 || deltas[i] != mask)
            continue;
        const uint8_t *explicit_delta = consume_bytes(stream, 1);
        if (!explicit_delta)
            return false;
        deltas[i] = *explicit_delta;
    }
    return true;
}

// Decodes the deltas of one byte position into `deltas`, which must be zeroed.
static bool decode_data_block(Bytes *stream, ControlMode control_mode, size_t element_count,
                              uint8_t deltas[MAX_BLOCK_ELEMENTS]) {
    static constexpr unsigned bit_counts[] = {0, 1, 2, 4, 8};
    if (control_mode == CONTROL_ZERO)
        return true;
    if (control_mode == CONTROL_LITERAL) {
        const uint8_t *literals = consume_bytes(stream, element_count);
        if (literals)
            memcpy(deltas, literals, element_count);
        return literals != nullptr;
    }
    const size_t group_count = (element_count + GROUP_SIZE - 1) / GROUP_SIZE;
    const uint8_t *header = consume_bytes(stream, (group_count + 3) / 4);
    for (size_t i = 0; header && i < group_count; i++)
        if (!decode_group(stream, bit_counts[control_mode + get_two_bit_field(header, i)],
                          deltas + i * GROUP_SIZE))
            return false;
    return header != nullptr;
}

// Adds the zigzag-encoded lanes of `deltas` to those of `previous_value`, without carries between lanes.
static inline uint32_t add_zigzag_lanes(uint32_t previous_value, uint32_t deltas, unsigned lane_bit_count) {
    const uint32_t mask = (1U << lane_bit_count) - 1;
    uint32_t lane_sums = 0;
    for (unsigned shift = 0; shift < 32; shift += lane_bit_count) {
        const uint32_t zigzag_delta = deltas >> shift & mask;
        lane_sums |= (((previous_value >> shift) + ((zigzag_delta >> 1) ^ -(zigzag_delta & 1))) & mask)
                     << shift;
    }
    return lane_sums;
}

// The high four bits of `mode` are the left rotation that the encoder applied to XOR deltas.
static uint32_t apply_deltas(uint32_t previous_value, uint32_t deltas, uint8_t mode) {
    if (mode == CHANNEL_BYTE_DELTAS)
        return add_zigzag_lanes(previous_value, deltas, 8);
    if (mode == CHANNEL_SHORT_DELTAS)
        return add_zigzag_lanes(previous_value, deltas, 16);
    const unsigned rotation = mode >> 4;
    return previous_value ^ (deltas >> rotation | deltas << (32 - rotation) % 32);
}

// The decoding parameters of a single channel of an attribute block.
typedef struct ChannelBlock {
    uint8_t control_byte, mode;
    const uint8_t *previous_value;
    uint8_t *output;
    size_t element_count, stride;
} ChannelBlock;

static bool decode_channel(Bytes *stream, ChannelBlock block) {
    if (block.mode > CHANNEL_SHORT_DELTAS && (block.mode & 0xf) != CHANNEL_XOR_DELTAS)
        return false;
    uint8_t deltas[CHANNEL_SIZE][MAX_BLOCK_ELEMENTS] = {};
    for (size_t i = 0; i < CHANNEL_SIZE; i++)
        if (!decode_data_block(stream, (ControlMode)get_two_bit_field(&block.control_byte, i),
                               block.element_count, deltas[i]))
            return false;
    uint32_t channel_value = 0;
    memcpy(&channel_value, block.previous_value, sizeof channel_value);
    for (size_t i = 0; i < block.element_count; i++) {
        uint32_t packed_deltas = 0;
        for (size_t k = 0; k < CHANNEL_SIZE; k++)
            packed_deltas |= (uint32_t)deltas[k][i] << 8 * k;
        channel_value = apply_deltas(channel_value, packed_deltas, block.mode);
        memcpy(block.output + i * block.stride, &channel_value, sizeof channel_value);
    }
    return true;
}

bool decode_meshopt_attributes_v1(uint8_t *output, size_t element_count, size_t stride, Bytes stream) {
    const size_t channel_count = stride / CHANNEL_SIZE;
    const size_t padded_tail_size = MAX(stride + channel_count, MIN_TAIL_SIZE);
    if (!consume_bytes(&stream, 1) || stream.size < padded_tail_size)
        return false;
    const uint8_t *channel_modes = stream.data + stream.size - channel_count;
    stream.size -= padded_tail_size;
    const size_t block_element_count =
        MIN(MAX_BLOCK_BYTES / stride / GROUP_SIZE * GROUP_SIZE, MAX_BLOCK_ELEMENTS);
    for (size_t first_element = 0; first_element < element_count; first_element += block_element_count) {
        uint8_t *elements = output + first_element * stride;
        const uint8_t *previous_element = (first_element == 0 ? channel_modes : elements) - stride;
        const uint8_t *control_bytes = consume_bytes(&stream, channel_count);
        for (size_t i = 0; i < channel_count; i++)
            if (!control_bytes ||
                !decode_channel(
                    &stream, (ChannelBlock){control_bytes[i], channel_modes[i],
                                            previous_element + i * CHANNEL_SIZE, elements + i * CHANNEL_SIZE,
                                            MIN(element_count - first_element, block_element_count), stride}))
                return false;
    }
    return stream.size == 0;
}

// Converts `components` from Y, Co, Cg and alpha to RGBA from 0 to `max_value`. The highest set bit of alpha
// encodes the precision.
static void convert_ycocg_to_rgba(int components[4], int max_value) {
    const int max_input_value = (int)(UINT32_MAX >> __builtin_clz((unsigned)components[3] | 1));
    const int luma = components[0];
    const int chroma_orange = components[1] - (components[1] > max_value / 2 ? max_value + 1 : 0);
    const int chroma_green = components[2] - (components[2] > max_value / 2 ? max_value + 1 : 0);
    const int alpha = components[3] & max_input_value >> 1;
    const int rgba[4] = {luma + chroma_orange - chroma_green, luma + chroma_green,
                         luma - chroma_orange - chroma_green, alpha << 1 | (alpha & 1)};
    for (int i = 0; i < 4; i++)
        components[i] =
            (int)(((int64_t)MIN(MAX(rgba[i], 0), max_input_value) * max_value + max_input_value / 2) /
                  max_input_value);
}

void decode_meshopt_color_filter(void *elements, size_t element_count, size_t stride) {
    uint8_t *bytes = elements;
    uint16_t *values_u16 = elements;
    for (size_t first_component = 0; first_component < 4 * element_count; first_component += 4) {
        int components[4];
        for (size_t i = 0; i < 4; i++)
            components[i] = stride == 4 ? bytes[first_component + i] : values_u16[first_component + i];
        convert_ycocg_to_rgba(components, stride == 4 ? UINT8_MAX : UINT16_MAX);
        for (size_t i = 0; i < 4; i++) {
            if (stride == 4)
                bytes[first_component + i] = (uint8_t)components[i];
            else
                values_u16[first_component + i] = (uint16_t)components[i];
        }
    }
}
