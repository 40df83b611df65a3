// The data window of the first part of an OpenEXR file, with OpenEXR's core library.
#include "base/limits.h"
#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/byte_reader.h"
#include "image/formats/exr_half.h"
#include "image/postprocess.h"

#include <openexr.h>

// clang-format off
#define CORE_FUNCTIONS(X) \
    X(exr_start_read) \
    X(exr_finish) \
    X(exr_get_default_error_message) \
    X(exr_get_storage) \
    X(exr_get_compression) \
    X(exr_get_data_window) \
    X(exr_get_channels) \
    X(exr_get_tile_sizes) \
    X(exr_get_scanlines_per_chunk) \
    X(exr_read_scanline_chunk_info) \
    X(exr_read_tile_chunk_info) \
    X(exr_decoding_initialize) \
    X(exr_decoding_update) \
    X(exr_decoding_choose_default_routines) \
    X(exr_decoding_run) \
    X(exr_decoding_destroy)
// clang-format on

static const SharedLibrary CORE_LIBRARY = {
    OPENEXR_CORE_SONAME, "EXR images", (const char *const[]){CORE_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

constexpr int NO_CHANNEL = -1;
constexpr int MAX_CHANNEL_COUNT = 1024;
constexpr uint64_t MAX_CHUNK_SIZE = 1 << 30;

typedef struct ExrReader {
    struct {
        CORE_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } api;
    const Decoder *decoder;
    exr_context_t context;
    exr_storage_t storage;
    exr_compression_t compression;
    exr_attr_box2i_t data_window;
    const exr_attr_chlist_t *channels;
    int channel_indices[4]; // the channel index of R, G, B and A, or NO_CHANNEL
    int chunk_x, chunk_y;   // the top left pixel of the current chunk
} ExrReader;

static int64_t read_stream(exr_const_context_t, void *exr_reader, void *buffer, uint64_t requested_size,
                           uint64_t offset, exr_stream_error_func_ptr_t) {
    const Bytes bytes = ((const ExrReader *)exr_reader)->decoder->bytes;
    const size_t start_offset = MIN(offset, bytes.size);
    const size_t byte_count = MIN(requested_size, bytes.size - start_offset);
    memcpy(buffer, bytes.data + start_offset, byte_count);
    return (int64_t)byte_count;
}

static int64_t get_stream_size(exr_const_context_t, void *exr_reader) {
    return (int64_t)((const ExrReader *)exr_reader)->decoder->bytes.size;
}

// Replaces the default handler, which prints to the standard error stream.
static void ignore_message(exr_const_context_t, exr_result_t, const char *) {
}

static bool check_exr_status(const ExrReader *reader, exr_result_t status, const char *field_name) {
    return status == EXR_ERR_SUCCESS ||
           decoder_set_data_error(reader->decoder, "%s: %s", field_name,
                                  reader->api.exr_get_default_error_message(status));
}

static bool read_header(ExrReader *reader) {
    exr_context_initializer_t initializer = EXR_DEFAULT_CONTEXT_INITIALIZER;
    initializer.error_handler_fn = ignore_message;
    initializer.user_data = reader;
    initializer.read_fn = read_stream;
    initializer.size_fn = get_stream_size;
    initializer.max_tile_width = initializer.max_tile_height = MAX_TEXTURE_DIMENSION;
    if (!check_exr_status(reader, reader->api.exr_start_read(&reader->context, "image", &initializer),
                          "header") ||
        !check_exr_status(reader, reader->api.exr_get_storage(reader->context, 0, &reader->storage),
                          "type") ||
        !check_exr_status(reader, reader->api.exr_get_compression(reader->context, 0, &reader->compression),
                          "compression") ||
        !check_exr_status(reader, reader->api.exr_get_data_window(reader->context, 0, &reader->data_window),
                          "dataWindow") ||
        !check_exr_status(reader, reader->api.exr_get_channels(reader->context, 0, &reader->channels),
                          "channels"))
        return false;
    if (reader->storage != EXR_STORAGE_SCANLINE && reader->storage != EXR_STORAGE_TILED)
        return decoder_set_unsupported_error(reader->decoder, "deep data");
    return reader->channels->num_channels <= MAX_CHANNEL_COUNT ||
           decoder_set_unsupported_error(reader->decoder, "%d channels (the limit is %d)",
                                         reader->channels->num_channels, (int)MAX_CHANNEL_COUNT);
}

// Finds the channel whose name is the first `layer_name_length` characters of `layer_name`, followed by
// `channel_letter`.
static int find_channel(const exr_attr_chlist_t *channels, const char *layer_name, size_t layer_name_length,
                        char channel_letter) {
    for (int i = 0; i < channels->num_channels; i++) {
        const exr_attr_string_t *candidate_name = &channels->entries[i].name;
        if ((size_t)candidate_name->length == layer_name_length + 1 &&
            memcmp(candidate_name->str, layer_name, layer_name_length) == 0 &&
            candidate_name->str[layer_name_length] == channel_letter)
            return i;
    }
    return NO_CHANNEL;
}

static bool select_layer(ExrReader *reader, const char *layer_name, size_t layer_name_length,
                         const char *channel_letters) {
    for (int k = 0; k < 4; k++)
        reader->channel_indices[k] =
            find_channel(reader->channels, layer_name, layer_name_length, channel_letters[k]);
    return reader->channel_indices[0] != NO_CHANNEL;
}

// In order of precedence: a single channel as gray; RGBA or luminance; the first named layer with a red
// channel, which for Blender is the combined pass.
static bool select_channels(ExrReader *reader) {
    if (reader->channels->num_channels == 1) {
        memcpy(reader->channel_indices, (int[]){0, 0, 0, NO_CHANNEL}, sizeof reader->channel_indices);
        return true;
    }
    if (select_layer(reader, "", 0, "RGBA") || select_layer(reader, "", 0, "YYYA"))
        return true;
    const exr_attr_string_t *red_channel_name = nullptr;
    for (int i = 0; i < reader->channels->num_channels; i++) {
        const exr_attr_string_t *channel_name = &reader->channels->entries[i].name;
        if (channel_name->length > 2 && strcmp(channel_name->str + channel_name->length - 2, ".R") == 0 &&
            (!red_channel_name || strstr(channel_name->str, "Combined.")))
            red_channel_name = channel_name;
    }
    return (red_channel_name &&
            select_layer(reader, red_channel_name->str, (size_t)red_channel_name->length - 1, "RGBA")) ||
           decoder_set_unsupported_error(reader->decoder, "channels other than R, G, B or Y");
}

static bool needs_rgba_interface(const ExrReader *reader) {
    for (int i = 0; i < reader->channels->num_channels; i++) {
        const exr_attr_chlist_entry_t *channel = &reader->channels->entries[i];
        if (channel->x_sampling != 1 || channel->y_sampling != 1 || strcmp(channel->name.str, "RY") == 0)
            return true;
    }
    return reader->compression == EXR_COMPRESSION_DWAA || reader->compression == EXR_COMPRESSION_DWAB;
}

static void convert_channel(const uint8_t *source, uint16_t data_type, int pixel_count, float *target) {
    for (int x = 0; x < pixel_count; x++, target += 4) {
        if (data_type == EXR_PIXEL_HALF)
            *target = convert_half_to_float(load_uint16(source + 2 * x));
        else if (data_type == EXR_PIXEL_FLOAT)
            memcpy(target, &(uint32_t){load_uint32(source + 4 * x)}, sizeof *target);
        else
            *target = (float)load_uint32(source + 4 * x);
    }
}

// Each decompressed row contains all values of one channel, then all values of the next channel.
static exr_result_t unpack_chunk(exr_decode_pipeline_t *pipeline) {
    const ExrReader *reader = pipeline->decoding_user_data;
    const ImageView target = image_get_level(reader->decoder->image, 0);
    const int column_count = MIN(pipeline->chunk.width, target.width - reader->chunk_x);
    Bytes stream = {pipeline->unpacked_buffer, pipeline->unpacked_buffer ? pipeline->chunk.unpacked_size : 0};
    for (int y = reader->chunk_y; y < MIN(reader->chunk_y + pipeline->chunk.height, target.height); y++) {
        float *row = get_texel_address(target, reader->chunk_x, y);
        for (int i = 0; i < pipeline->channel_count; i++) {
            const uint16_t data_type = pipeline->channels[i].data_type;
            const uint8_t *channel_bytes =
                consume_bytes(&stream, (size_t)pipeline->chunk.width * (data_type == EXR_PIXEL_HALF ? 2 : 4));
            if (!channel_bytes)
                return EXR_ERR_CORRUPT_CHUNK;
            for (int k = 0; k < 4; k++)
                if (reader->channel_indices[k] == i)
                    convert_channel(channel_bytes, data_type, column_count, row + k);
        }
    }
    return EXR_ERR_SUCCESS;
}

static exr_result_t decode_chunk(ExrReader *reader, const exr_chunk_info_t *chunk,
                                 exr_decode_pipeline_t *pipeline) {
    if (chunk->unpacked_size > MAX_CHUNK_SIZE || chunk->packed_size == 0 ||
        (reader->compression == EXR_COMPRESSION_NONE && chunk->packed_size != chunk->unpacked_size))
        return EXR_ERR_CORRUPT_CHUNK;
    exr_result_t status = pipeline->context
                              ? reader->api.exr_decoding_update(reader->context, 0, chunk, pipeline)
                              : reader->api.exr_decoding_initialize(reader->context, 0, chunk, pipeline);
    if (status == EXR_ERR_SUCCESS)
        status = reader->api.exr_decoding_choose_default_routines(reader->context, 0, pipeline);
    pipeline->decoding_user_data = reader;
    pipeline->unpack_and_convert_fn = unpack_chunk;
    return status == EXR_ERR_SUCCESS ? reader->api.exr_decoding_run(reader->context, 0, pipeline) : status;
}

static bool read_chunks(ExrReader *reader) {
    const Image *image = reader->decoder->image;
    const bool is_tiled = reader->storage == EXR_STORAGE_TILED;
    int32_t chunk_width = image->width;
    int32_t chunk_height = 0;
    exr_result_t status =
        is_tiled ? reader->api.exr_get_tile_sizes(reader->context, 0, 0, 0, &chunk_width, &chunk_height)
                 : reader->api.exr_get_scanlines_per_chunk(reader->context, 0, &chunk_height);
    memset(image->pixels, 0, image_get_byte_count(image));
    exr_decode_pipeline_t pipeline = {};
    for (int y = 0; status == EXR_ERR_SUCCESS && y < image->height; y += chunk_height) {
        for (int x = 0; status == EXR_ERR_SUCCESS && x < image->width; x += chunk_width) {
            reader->chunk_x = x;
            reader->chunk_y = y;
            exr_chunk_info_t chunk;
            status = is_tiled ? reader->api.exr_read_tile_chunk_info(reader->context, 0, x / chunk_width,
                                                                     y / chunk_height, 0, 0, &chunk)
                              : reader->api.exr_read_scanline_chunk_info(
                                    reader->context, 0, reader->data_window.min.y + y, &chunk);
            if (status == EXR_ERR_SUCCESS)
                status = decode_chunk(reader, &chunk, &pipeline);
        }
    }
    reader->api.exr_decoding_destroy(reader->context, &pipeline);
    return status == EXR_ERR_SUCCESS ||
           decoder_set_data_error(reader->decoder, "row %d: %s", reader->chunk_y,
                                  reader->api.exr_get_default_error_message(status));
}

static bool read_image(ExrReader *reader) {
    const Decoder *decoder = reader->decoder;
    const exr_attr_box2i_t data_window = reader->data_window;
    decoder->image->is_hdr = true;
    if (!select_channels(reader) ||
        !decoder_allocate_pixels(decoder, (int64_t)data_window.max.x - data_window.min.x + 1,
                                 (int64_t)data_window.max.y - data_window.min.y + 1))
        return false;
    if (!(needs_rgba_interface(reader) ? exr_read_half_pixels(decoder, data_window.min.x, data_window.min.y)
                                       : read_chunks(reader)))
        return false;
    if (reader->channel_indices[3] == NO_CHANNEL)
        image_make_opaque(decoder->image);
    else
        image_unpremultiply(decoder->image);
    image_clamp_floats(decoder->image);
    return true;
}

bool decode_exr(const Decoder *decoder) {
    ExrReader reader = {.decoder = decoder};
    const bool has_succeeded =
        shared_library_load(&CORE_LIBRARY, &reader.api, decoder->location, decoder->error) &&
        read_header(&reader) && read_image(&reader);
    if (reader.context)
        reader.api.exr_finish(&reader.context);
    return has_succeeded;
}
