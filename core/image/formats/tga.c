// Truevision TGA 2.0: color-mapped, true-color and grayscale images, each raw or run-length encoded.
#include "base/memory.h"
#include "image/formats/packed_pixels.h"
#include "image/postprocess.h"

constexpr size_t HEADER_SIZE = 18;
constexpr size_t FOOTER_SIZE = 26;
constexpr char FOOTER_SIGNATURE[] = "TRUEVISION-XFILE.";
constexpr size_t ATTRIBUTES_TYPE_OFFSET = 494; // in the extension area

typedef enum ImageType : uint8_t {
    TYPE_COLOR_MAPPED = 1,
    TYPE_TRUE_COLOR = 2,
    TYPE_GRAYSCALE = 3,
} ImageType;

typedef enum AttributesType : uint8_t {
    ATTRIBUTES_UNUSED = 0, // the types 1 and 2 are also unused
    ATTRIBUTES_ALPHA = 3,
    ATTRIBUTES_PREMULTIPLIED_ALPHA = 4,
} AttributesType;

typedef struct TgaHeader {
    uint8_t id_length, color_map_type;
    ImageType type;
    bool is_run_length_encoded;
    uint16_t first_map_index, map_length;
    uint8_t map_bit_count, pixel_bit_count, alpha_bit_count;
    uint16_t width, height;
    Orientation orientation;
} TgaHeader;

typedef struct TgaReader {
    const Decoder *decoder;
    TgaHeader header;
    Bytes stream;
    PackedFormat format;     // of the pixels, or of the color map
    uint8_t (*color_map)[4]; // nullptr unless the type is TYPE_COLOR_MAPPED
} TgaReader;

static TgaHeader parse_header(const uint8_t *bytes) {
    return (TgaHeader){.id_length = bytes[0],
                       .color_map_type = bytes[1],
                       .type = bytes[2] & ~8U,
                       .is_run_length_encoded = bytes[2] & 8,
                       .first_map_index = load_uint16(bytes + 3),
                       .map_length = bytes[1] ? load_uint16(bytes + 5) : 0,
                       .map_bit_count = bytes[7],
                       .width = load_uint16(bytes + 12),
                       .height = load_uint16(bytes + 14),
                       .pixel_bit_count = bytes[16],
                       .alpha_bit_count = bytes[17] & 0x0F,
                       .orientation = {.flips_x = bytes[17] & 0x10, .flips_y = !(bytes[17] & 0x20)}};
}

static bool is_color_bit_count(unsigned bit_count) {
    return bit_count == 8 || bit_count == 15 || bit_count == 16 || bit_count == 24 || bit_count == 32;
}

bool is_tga_header(Bytes bytes) {
    if (bytes.size < HEADER_SIZE)
        return false;
    const TgaHeader header = parse_header(bytes.data);
    if (header.color_map_type > 1 || !is_color_bit_count(header.pixel_bit_count))
        return false;
    if (header.type == TYPE_COLOR_MAPPED)
        return header.map_length > 0 && is_color_bit_count(header.map_bit_count) &&
               header.pixel_bit_count <= 16;
    return header.type == TYPE_TRUE_COLOR || header.type == TYPE_GRAYSCALE;
}

static PackedFormat select_format(const TgaHeader *header) {
    const unsigned bit_count =
        header->type == TYPE_COLOR_MAPPED ? header->map_bit_count : header->pixel_bit_count;
    if (bit_count == 8 || (bit_count == 16 && header->type == TYPE_GRAYSCALE))
        return (PackedFormat){bit_count / 8, {0xFF, 0xFF, 0xFF, bit_count == 16 ? 0xFF00 : 0}};
    PackedFormat format = get_default_packed_format(bit_count);
    if (bit_count == 16 && header->alpha_bit_count > 0)
        format.masks[3] = 0x8000;
    return format;
}

// Skips the image ID, and the color map of an image whose type does not use a color map.
static bool read_color_map(TgaReader *reader) {
    const TgaHeader *header = &reader->header;
    const size_t color_map_size = header->map_length * ((header->map_bit_count + 7U) / 8);
    const uint8_t *bytes = consume_bytes(&reader->stream, HEADER_SIZE + header->id_length + color_map_size);
    if (!bytes)
        return decoder_set_truncation_error(reader->decoder);
    if (header->type != TYPE_COLOR_MAPPED)
        return true;
    reader->color_map = allocate_aligned(header->map_length, sizeof *reader->color_map);
    if (!reader->color_map)
        return decoder_set_memory_error(reader->decoder);
    unpack_pixels(&reader->format, bytes + HEADER_SIZE + header->id_length, header->map_length,
                  (uint8_t *)reader->color_map);
    return true;
}

static bool read_pixels(TgaReader *reader, size_t pixel_count, uint8_t *target) {
    const size_t pixel_size = (reader->header.pixel_bit_count + 7U) / 8;
    const uint8_t *source = consume_bytes(&reader->stream, pixel_count * pixel_size);
    if (!source)
        return decoder_set_truncation_error(reader->decoder);
    if (!reader->color_map)
        unpack_pixels(&reader->format, source, pixel_count, target);
    for (size_t i = 0; reader->color_map && i < pixel_count; i++) {
        const unsigned color_index = pixel_size == 1 ? source[i] : load_uint16(source + 2 * i);
        if (color_index - reader->header.first_map_index >= reader->header.map_length)
            return decoder_set_data_error(
                reader->decoder, "index %u is outside the color map, which has %u entries from index %u",
                color_index, (unsigned)reader->header.map_length, (unsigned)reader->header.first_map_index);
        memcpy(target + 4 * i, reader->color_map[color_index - reader->header.first_map_index], 4);
    }
    return true;
}

// Writes each row to its final position, which avoids a vertical flip.
static bool read_rows(TgaReader *reader, ImageView target) {
    for (int i = 0; i < target.height; i++) {
        const int y = reader->header.orientation.flips_y ? target.height - 1 - i : i;
        if (!read_pixels(reader, (size_t)target.width, get_texel_address(target, 0, y)))
            return false;
    }
    return true;
}

// A packet may span rows.
static bool read_packets(TgaReader *reader, size_t pixel_count, uint8_t *target) {
    while (pixel_count > 0) {
        const uint8_t *packet_header = consume_bytes(&reader->stream, 1);
        if (!packet_header)
            return decoder_set_truncation_error(reader->decoder);
        const size_t run_length = MIN((*packet_header & 0x7FU) + 1, pixel_count);
        const size_t stored_pixel_count = *packet_header & 0x80 ? 1 : run_length;
        if (!read_pixels(reader, stored_pixel_count, target))
            return false;
        for (size_t i = stored_pixel_count; i < run_length; i++)
            memcpy(target + 4 * i, target, 4);
        target += 4 * run_length;
        pixel_count -= run_length;
    }
    return true;
}

// The extension area takes precedence over the alpha bit count. Writers declare the top bit of a 16-bit pixel
// as alpha and leave that bit clear, so a single bit does not count as declared.
static AttributesType get_attributes_type(Bytes bytes, const TgaHeader *header) {
    Bytes footer;
    Bytes attributes_field;
    if (slice_bytes(bytes, bytes.size - FOOTER_SIZE, FOOTER_SIZE, &footer) &&
        memcmp(footer.data + 8, FOOTER_SIGNATURE, sizeof FOOTER_SIGNATURE) == 0 &&
        load_uint32(footer.data) > 0 &&
        slice_bytes(bytes, load_uint32(footer.data) + ATTRIBUTES_TYPE_OFFSET, 1, &attributes_field))
        return attributes_field.data[0];
    return header->alpha_bit_count > 1 ? ATTRIBUTES_ALPHA : ATTRIBUTES_UNUSED;
}

bool decode_tga(const Decoder *decoder) {
    const TgaHeader header = parse_header(decoder->bytes.data);
    if (!decoder_allocate_pixels(decoder, header.width, header.height))
        return false;
    Image *image = decoder->image;
    TgaReader reader = {decoder, header, decoder->bytes, .format = select_format(&header)};
    const bool has_succeeded =
        read_color_map(&reader) &&
        (header.is_run_length_encoded ? read_packets(&reader, image_get_pixel_count(image), image->pixels)
                                      : read_rows(&reader, image_get_level(image, 0)));
    free(reader.color_map);
    if (!has_succeeded)
        return false;
    const AttributesType attributes_type = get_attributes_type(decoder->bytes, &header);
    if (attributes_type == ATTRIBUTES_PREMULTIPLIED_ALPHA)
        image_unpremultiply(image);
    else if (attributes_type != ATTRIBUTES_ALPHA && reader.format.masks[3] != 0)
        image_discard_unused_alpha(image);
    Orientation orientation = header.orientation;
    orientation.flips_y &= header.is_run_length_encoded;
    return decoder_apply_orientation(decoder, orientation);
}
