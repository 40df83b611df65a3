#include "image/ktx2/header.h"

#include "base/memory.h"
#include "image/byte_reader.h"

#include <inttypes.h>

// Byte offsets in the file.
constexpr size_t VK_FORMAT_OFFSET = 12;
constexpr size_t WIDTH_OFFSET = 20;
constexpr size_t HEIGHT_OFFSET = 24;
constexpr size_t DEPTH_OFFSET = 28;
constexpr size_t LAYER_COUNT_OFFSET = 32;
constexpr size_t FACE_COUNT_OFFSET = 36;
constexpr size_t LEVEL_COUNT_OFFSET = 40;
constexpr size_t SUPERCOMPRESSION_OFFSET = 44;
constexpr size_t DESCRIPTOR_RANGE_OFFSET = 48;
constexpr size_t METADATA_RANGE_OFFSET = 56;
constexpr size_t GLOBAL_DATA_RANGE_OFFSET = 64;
constexpr size_t LEVEL_INDEX_OFFSET = 80;

// Byte offsets in the data format descriptor, including its size field.
constexpr size_t COLOR_MODEL_OFFSET = 12;
constexpr size_t TRANSFER_FUNCTION_OFFSET = 14;
constexpr size_t FLAGS_OFFSET = 15;
constexpr size_t FIRST_CHANNEL_ID_OFFSET = 31;
constexpr size_t SECOND_CHANNEL_ID_OFFSET = 47;

constexpr size_t LEVEL_ENTRY_SIZE = 24;
constexpr uint8_t COLOR_MODEL_ETC1S = 163;
constexpr uint8_t COLOR_MODEL_UASTC = 166;
constexpr uint8_t TRANSFER_SRGB = 2;
constexpr uint8_t FLAG_PREMULTIPLIED = 1;
constexpr int CHANNEL_ETC1S_GGG = 4;
constexpr int CHANNEL_UASTC_RRRG = 5;
constexpr int CHANNEL_UASTC_RG = 6;

typedef struct UncompressedFormat {
    uint32_t unorm_format, srgb_format; // VkFormat values
    size_t channel_count;
    const char *swizzle;
} UncompressedFormat;

static const UncompressedFormat UNCOMPRESSED_FORMATS[] = {
    {9, 15, 1, "rrr1"},  {16, 22, 2, "rg01"}, {23, 29, 3, "rgb1"}, {30, 36, 3, "bgr1"},
    {37, 43, 4, "rgba"}, {44, 50, 4, "bgra"}, {51, 57, 4, "rgba"},
};

static const char *get_color_model_name(uint8_t color_model) {
    static const char *const color_model_names[256] = {
        [1] = "an uncompressed format other than 8-bit UNORM or SRGB",
        [128] = "BC1",
        [129] = "BC2",
        [130] = "BC3",
        [131] = "BC4",
        [132] = "BC5",
        [133] = "BC6H",
        [134] = "BC7",
        [160] = "ETC1",
        [161] = "ETC2",
        [162] = "ASTC",
        [164] = "PVRTC",
        [165] = "PVRTC2",
        [167] = "UASTC HDR",
    };
    return color_model_names[color_model] ? color_model_names[color_model] : "an unknown format";
}

static bool select_format(const Decoder *decoder, Bytes format_descriptor, Ktx2Header *header) {
    const uint32_t vk_format = load_uint32(decoder->bytes.data + VK_FORMAT_OFFSET);
    const uint8_t color_model = format_descriptor.data[COLOR_MODEL_OFFSET];
    if (vk_format == 0 && color_model == COLOR_MODEL_ETC1S) {
        const bool is_red_green = format_descriptor.size > SECOND_CHANNEL_ID_OFFSET &&
                                  format_descriptor.data[SECOND_CHANNEL_ID_OFFSET] % 16 == CHANNEL_ETC1S_GGG;
        header->encoding = KTX2_ETC1S;
        header->format_swizzle = is_red_green ? "ra01" : "rgba";
        return true;
    }
    if (vk_format == 0 && color_model == COLOR_MODEL_UASTC) {
        const int channel_id = format_descriptor.data[FIRST_CHANNEL_ID_OFFSET] % 16;
        header->encoding = KTX2_UASTC;
        header->format_swizzle = channel_id == CHANNEL_UASTC_RRRG ? "ra01"
                                 : channel_id == CHANNEL_UASTC_RG ? "rg01"
                                                                  : "rgba";
        return true;
    }
    for (const UncompressedFormat *format = UNCOMPRESSED_FORMATS;
         format < UNCOMPRESSED_FORMATS + COUNT_OF(UNCOMPRESSED_FORMATS); format++) {
        if (vk_format == format->unorm_format || vk_format == format->srgb_format) {
            header->channel_count = format->channel_count;
            header->format_swizzle = format->swizzle;
            return true;
        }
    }
    return decoder_set_unsupported_error(decoder, "%s (vkFormat %" PRIu32 ", colorModel %d)",
                                         get_color_model_name(color_model), vk_format, color_model);
}

static bool read_format(const Decoder *decoder, Bytes format_descriptor, Ktx2Header *header) {
    if (format_descriptor.size <= FIRST_CHANNEL_ID_OFFSET)
        return decoder_set_data_error(decoder, "dfdByteLength is %zu, expected more than %zu",
                                      format_descriptor.size, (size_t)FIRST_CHANNEL_ID_OFFSET);
    header->is_srgb = format_descriptor.data[TRANSFER_FUNCTION_OFFSET] == TRANSFER_SRGB;
    header->is_premultiplied = format_descriptor.data[FLAGS_OFFSET] & FLAG_PREMULTIPLIED;
    if (!select_format(decoder, format_descriptor, header))
        return false;
    const uint32_t scheme = load_uint32(decoder->bytes.data + SUPERCOMPRESSION_OFFSET);
    if (scheme > KTX2_SUPERCOMPRESSION_ZLIB)
        return decoder_set_unsupported_error(decoder, "supercompressionScheme %" PRIu32, scheme);
    header->supercompression = scheme;
    return (header->encoding == KTX2_ETC1S) == (scheme == KTX2_SUPERCOMPRESSION_BASIS_LZ) ||
           decoder_set_data_error(decoder,
                                  "supercompressionScheme %" PRIu32
                                  " does not match the format: ETC1S, and only ETC1S, uses BasisLZ",
                                  scheme);
}

// Returns the value of `key` in `metadata`, without its terminator, or an empty range if `key` is absent.
static Bytes find_metadata(Bytes metadata, const char *key) {
    const size_t key_size = strlen(key) + 1;
    for (const uint8_t *size_field; (size_field = consume_bytes(&metadata, 4));) {
        const size_t pair_size = load_uint32(size_field);
        const uint8_t *key_value_pair = consume_bytes(&metadata, pair_size);
        if (!key_value_pair)
            break;
        if (pair_size >= key_size && memcmp(key_value_pair, key, key_size) == 0)
            return (Bytes){key_value_pair + key_size,
                           strnlen((const char *)key_value_pair + key_size, pair_size - key_size)};
        consume_bytes(&metadata, -pair_size % 4);
    }
    return (Bytes){};
}

static bool read_metadata(const Decoder *decoder, Bytes metadata, Ktx2Header *header) {
    const Bytes orientation = find_metadata(metadata, "KTXorientation");
    header->orientation.flips_x = orientation.size > 0 && orientation.data[0] == 'l';
    header->orientation.flips_y = orientation.size > 1 && orientation.data[1] == 'u';
    const Bytes swizzle = find_metadata(metadata, "KTXswizzle");
    header->metadata_swizzle = swizzle.size > 0 ? (const char *)swizzle.data : "rgba";
    for (size_t i = 0; i < swizzle.size; i++)
        if (swizzle.size != 4 || !strchr(KTX2_SWIZZLE_SOURCES, swizzle.data[i]))
            return decoder_set_data_error(decoder, "KTXswizzle is '%.*s', expected four characters of '%s'",
                                          (int)MIN(swizzle.size, 16), header->metadata_swizzle,
                                          KTX2_SWIZZLE_SOURCES);
    return true;
}

static bool read_dimensions(const Decoder *decoder, Ktx2Header *header) {
    const uint8_t *header_bytes = decoder->bytes.data;
    if (load_uint32(header_bytes + FACE_COUNT_OFFSET) > 1)
        return decoder_set_unsupported_error(decoder, "a cube map");
    if (load_uint32(header_bytes + DEPTH_OFFSET) > 1)
        return decoder_set_unsupported_error(decoder, "a 3D texture");
    if (load_uint32(header_bytes + LAYER_COUNT_OFFSET) > 1)
        return decoder_set_unsupported_error(decoder, "a texture array");
    header->width = load_uint32(header_bytes + WIDTH_OFFSET);
    header->height = MAX(load_uint32(header_bytes + HEIGHT_OFFSET), 1);
    const uint32_t level_count = MAX(load_uint32(header_bytes + LEVEL_COUNT_OFFSET), 1);
    if (level_count > KTX2_MAX_LEVEL_COUNT || MAX(header->width, header->height) >> (level_count - 1) == 0)
        return decoder_set_data_error(decoder, "levelCount %" PRIu32 " is too large for %" PRIu32 "x%" PRIu32,
                                      level_count, header->width, header->height);
    header->level_count = (int)level_count;
    return true;
}

// Reads an offset and a length of `field_size` bytes each at `offset`, and sets `range` to those file bytes.
static bool read_byte_range(const Decoder *decoder, size_t offset, size_t field_size, Bytes *range) {
    Bytes fields;
    return (slice_bytes(decoder->bytes, offset, 2 * field_size, &fields) &&
            slice_bytes(decoder->bytes, load_little_endian(fields.data, field_size),
                        load_little_endian(fields.data + field_size, field_size), range)) ||
           decoder_set_truncation_error(decoder);
}

bool ktx2_read_header(const Decoder *decoder, Ktx2Header *header) {
    *header = (Ktx2Header){};
    Bytes format_descriptor;
    Bytes metadata;
    if (!read_byte_range(decoder, GLOBAL_DATA_RANGE_OFFSET, 8, &header->global_data) ||
        !read_byte_range(decoder, DESCRIPTOR_RANGE_OFFSET, 4, &format_descriptor) ||
        !read_byte_range(decoder, METADATA_RANGE_OFFSET, 4, &metadata) || !read_dimensions(decoder, header) ||
        !read_format(decoder, format_descriptor, header) || !read_metadata(decoder, metadata, header))
        return false;
    for (int i = 0; i < header->level_count; i++)
        if (!read_byte_range(decoder, LEVEL_INDEX_OFFSET + (size_t)i * LEVEL_ENTRY_SIZE, 8,
                             &header->levels[i]))
            return false;
    return true;
}
