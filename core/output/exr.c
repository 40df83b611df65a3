// Follows "OpenEXR File Layout": a single-part scan line file with ZIP compression and 32-bit channels.
//
// The chunks of 16 rows are compressed in parallel, so the output does not depend on the thread count.
#include "output/exr.h"

#include "base/math.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "output/bytes.h"
#include "output/container.h"
#include "render/frame_loop.h"

#include <libdeflate.h>

constexpr int ROWS_PER_CHUNK = 16;
constexpr int COMPRESSION_LEVEL = 1;
constexpr size_t SAMPLE_SIZE = 4;
constexpr size_t CHUNK_HEADER_SIZE = 8; // the first row and the data size
constexpr size_t MAX_HEADER_SIZE = 1024;
constexpr uint32_t PIXEL_TYPE_UINT = 0;
constexpr uint32_t PIXEL_TYPE_FLOAT = 2;
constexpr uint8_t ZIP_COMPRESSION = 3;
constexpr uint8_t INCREASING_Y = 0;

typedef struct Channel {
    const char *name;
    TinctOutputKind kind;
    size_t component_index;
    size_t output_offset; // in the frame; set by the encoder
} Channel;

// The format requires the channels to be sorted by `name`, in strcmp order.
static const Channel CHANNELS[] = {
    {"A", TINCT_OUTPUT_LINEAR_COLOR, .component_index = 3},
    {"B", TINCT_OUTPUT_LINEAR_COLOR, .component_index = 2},
    {"G", TINCT_OUTPUT_LINEAR_COLOR, .component_index = 1},
    {"R", TINCT_OUTPUT_LINEAR_COLOR, .component_index = 0},
    {"depth.Z", TINCT_OUTPUT_DEPTH, .component_index = 0},
    {"id", TINCT_OUTPUT_ID, .component_index = 0},
    {"normal.X", TINCT_OUTPUT_NORMAL, .component_index = 0},
    {"normal.Y", TINCT_OUTPUT_NORMAL, .component_index = 1},
    {"normal.Z", TINCT_OUTPUT_NORMAL, .component_index = 2},
};

typedef struct ThreadScratch {
    struct libdeflate_compressor *compressor;
    uint8_t *sample_bytes, *residuals;
} ThreadScratch;

struct ExrEncoder {
    int width, height;
    Channel channels[COUNT_OF(CHANNELS)];
    size_t channel_count;
    float linear_from_srgb[256]; // for TINCT_OUTPUT_COLOR
    size_t chunk_count, chunk_capacity;
    uint8_t *chunks;
    uint8_t *header_buffer; // the header and the offset table
    ThreadPool *pool;
    ThreadScratch *scratch; // one per thread
    const uint8_t *frame;
};

// ---- Lifetime ----

static void select_channels(ExrEncoder *encoder, const FrameLayout *layout) {
    for (const Channel *channel = CHANNELS; channel < CHANNELS + COUNT_OF(CHANNELS); channel++) {
        for (size_t i = 0; i < layout->output_count; i++) {
            const TinctOutputKind kind = layout->kinds[i];
            if (channel->kind == (kind == TINCT_OUTPUT_COLOR ? TINCT_OUTPUT_LINEAR_COLOR : kind))
                encoder->channels[encoder->channel_count++] =
                    (Channel){channel->name, kind, channel->component_index, layout->offsets[i]};
        }
    }
}

static bool allocate_buffers(ExrEncoder *encoder) {
    const size_t max_chunk_size =
        ROWS_PER_CHUNK * (size_t)encoder->width * encoder->channel_count * SAMPLE_SIZE;
    const int thread_count = thread_pool_get_thread_count(encoder->pool);
    encoder->chunk_capacity = CHUNK_HEADER_SIZE + max_chunk_size;
    encoder->chunks = allocate_sparse(encoder->chunk_count, encoder->chunk_capacity);
    encoder->header_buffer = allocate_zeroed(MAX_HEADER_SIZE + encoder->chunk_count * sizeof(uint64_t), 1);
    encoder->scratch = allocate_zeroed((size_t)thread_count, sizeof(ThreadScratch));
    bool has_succeeded = encoder->chunks && encoder->header_buffer && encoder->scratch;
    for (int i = 0; has_succeeded && i < thread_count; i++) {
        ThreadScratch *scratch = &encoder->scratch[i];
        *scratch = (ThreadScratch){libdeflate_alloc_compressor(COMPRESSION_LEVEL),
                                   allocate_sparse(max_chunk_size, 1), allocate_sparse(max_chunk_size, 1)};
        has_succeeded = scratch->compressor && scratch->sample_bytes && scratch->residuals;
    }
    return has_succeeded;
}

ExrEncoder *exr_encoder_create(const TinctWriterOptions *options, const FrameLayout *layout,
                               TinctError *error) {
    ExrEncoder *encoder = allocate_zeroed(1, sizeof *encoder);
    if (!encoder) {
        set_memory_error(error);
        return nullptr;
    }
    encoder->width = options->width;
    encoder->height = options->height;
    select_channels(encoder, layout);
    for (size_t i = 0; i < COUNT_OF(encoder->linear_from_srgb); i++)
        encoder->linear_from_srgb[i] = (float)convert_srgb_to_linear((double)i / UINT8_MAX);
    encoder->chunk_count = (size_t)(options->height + ROWS_PER_CHUNK - 1) / ROWS_PER_CHUNK;
    encoder->pool = thread_pool_create(MIN(options->threads, (int)encoder->chunk_count), error);
    if (encoder->pool && (allocate_buffers(encoder) || set_memory_error(error)))
        return encoder;
    exr_encoder_destroy(encoder);
    return nullptr;
}

void exr_encoder_destroy(ExrEncoder *encoder) {
    if (!encoder)
        return;
    for (int i = 0; encoder->scratch && i < thread_pool_get_thread_count(encoder->pool); i++) {
        libdeflate_free_compressor(encoder->scratch[i].compressor);
        free(encoder->scratch[i].sample_bytes);
        free(encoder->scratch[i].residuals);
    }
    thread_pool_destroy(encoder->pool);
    free(encoder->scratch);
    free(encoder->header_buffer);
    free(encoder->chunks);
    free(encoder);
}

// ---- Chunks ----

static uint8_t *put_float(uint8_t *cursor, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return put_little_endian(cursor, bits, sizeof bits);
}

// Converts component `component_index` of the 8-bit sRGB `pixel` to linear, premultiplied color.
static float decode_color_component(const ExrEncoder *encoder, const uint8_t *pixel, size_t component_index) {
    const float alpha = (float)pixel[3] / UINT8_MAX;
    return component_index == 3 ? alpha : alpha * encoder->linear_from_srgb[pixel[component_index]];
}

static uint8_t *put_channel_row(uint8_t *cursor, const ExrEncoder *encoder, Channel channel, int y) {
    const size_t pixel_size = get_output_pixel_size(channel.kind);
    const size_t width = (size_t)encoder->width;
    const uint8_t *pixel = encoder->frame + channel.output_offset + (size_t)y * width * pixel_size;
    for (size_t x = 0; x < width; x++, pixel += pixel_size) {
        if (channel.kind == TINCT_OUTPUT_COLOR) {
            cursor = put_float(cursor, decode_color_component(encoder, pixel, channel.component_index));
            continue;
        }
        uint32_t bits = 0;
        memcpy(&bits, pixel + channel.component_index * SAMPLE_SIZE, sizeof bits);
        cursor = put_little_endian(cursor, bits, sizeof bits);
    }
    return cursor;
}

// ZIP's predictor: the even bytes precede the odd bytes, and each byte is stored as a difference from the
// previous byte.
static void compute_residuals(const uint8_t *restrict sample_bytes, size_t byte_count,
                              uint8_t *restrict residuals) {
    const size_t half_size = byte_count / 2;
    residuals[0] = sample_bytes[0];
    residuals[half_size] = (uint8_t)(sample_bytes[1] - sample_bytes[byte_count - 2] + 128);
    for (size_t i = 1; i < half_size; i++) {
        residuals[i] = (uint8_t)(sample_bytes[2 * i] - sample_bytes[2 * i - 2] + 128);
        residuals[half_size + i] = (uint8_t)(sample_bytes[2 * i + 1] - sample_bytes[2 * i - 1] + 128);
    }
}

static void compress_chunk(void *context, size_t chunk_index, size_t, int thread_index) {
    const ExrEncoder *encoder = context;
    const ThreadScratch *scratch = &encoder->scratch[thread_index];
    const int first_row = (int)chunk_index * ROWS_PER_CHUNK;
    uint8_t *cursor = scratch->sample_bytes;
    for (int y = first_row; y < MIN(first_row + ROWS_PER_CHUNK, encoder->height); y++)
        for (size_t i = 0; i < encoder->channel_count; i++)
            cursor = put_channel_row(cursor, encoder, encoder->channels[i], y);
    const size_t uncompressed_size = (size_t)(cursor - scratch->sample_bytes);
    compute_residuals(scratch->sample_bytes, uncompressed_size, scratch->residuals);
    uint8_t *chunk = encoder->chunks + chunk_index * encoder->chunk_capacity;
    // A chunk that does not compress is stored uncompressed, which a reader recognizes by its size.
    size_t byte_count = libdeflate_zlib_compress(scratch->compressor, scratch->residuals, uncompressed_size,
                                                 chunk + CHUNK_HEADER_SIZE, uncompressed_size - 1);
    if (byte_count == 0)
        memcpy(chunk + CHUNK_HEADER_SIZE, scratch->sample_bytes, byte_count = uncompressed_size);
    put_little_endian(put_little_endian(chunk, (uint32_t)first_row, 4), (uint32_t)byte_count, 4);
}

static size_t get_chunk_size(const ExrEncoder *encoder, size_t chunk_index) {
    return CHUNK_HEADER_SIZE +
           get_little_endian_32(encoder->chunks + chunk_index * encoder->chunk_capacity + 4);
}

// ---- The header ----

static uint8_t *put_string(uint8_t *cursor, const char *text) {
    return put_bytes(cursor, text, strlen(text) + 1);
}

static uint8_t *put_attribute(uint8_t *cursor, const char *name, const char *type, const void *value,
                              size_t byte_count) {
    cursor = put_little_endian(put_string(put_string(cursor, name), type), (uint32_t)byte_count, 4);
    return put_bytes(cursor, value, byte_count);
}

static uint8_t *put_channel_list(uint8_t *cursor, const ExrEncoder *encoder) {
    uint8_t channel_list[MAX_HEADER_SIZE / 2];
    uint8_t *list_end = channel_list;
    for (const Channel *channel = encoder->channels; channel < encoder->channels + encoder->channel_count;
         channel++) {
        // The type, pLinear with three reserved bytes, and the sampling along x and y.
        const uint32_t channel_fields[] = {
            htole32(channel->kind == TINCT_OUTPUT_ID ? PIXEL_TYPE_UINT : PIXEL_TYPE_FLOAT), 0, htole32(1),
            htole32(1)};
        list_end = put_bytes(put_string(list_end, channel->name), channel_fields, sizeof channel_fields);
    }
    return put_attribute(cursor, "channels", "chlist", channel_list,
                         (size_t)(put_string(list_end, "") - channel_list));
}

// The mark is the first attribute. Other programs write the required attributes first, so the mark never
// matches a file that another program has rewritten.
static uint8_t *put_header(uint8_t *cursor, const ExrEncoder *encoder) {
    const uint32_t data_window[] = {0, 0, htole32((uint32_t)encoder->width - 1),
                                    htole32((uint32_t)encoder->height - 1)};
    const uint8_t screen_window_center[2 * SAMPLE_SIZE] = {};
    uint8_t float_one[SAMPLE_SIZE];
    put_float(float_one, 1);
    const MarkPlaceholder placeholder = container_get_placeholder();
    cursor = put_little_endian(put_bytes(cursor, EXR_SIGNATURE, strlen(EXR_SIGNATURE)), 2, 4);
    cursor = put_attribute(cursor, "software", "string", placeholder.text, MARK_RECORD_SIZE);
    cursor = put_channel_list(cursor, encoder);
    cursor = put_attribute(cursor, "compression", "compression", &ZIP_COMPRESSION, 1);
    cursor = put_attribute(cursor, "dataWindow", "box2i", data_window, sizeof data_window);
    cursor = put_attribute(cursor, "displayWindow", "box2i", data_window, sizeof data_window);
    cursor = put_attribute(cursor, "lineOrder", "lineOrder", &INCREASING_Y, 1);
    cursor = put_attribute(cursor, "pixelAspectRatio", "float", float_one, sizeof float_one);
    cursor =
        put_attribute(cursor, "screenWindowCenter", "v2f", screen_window_center, sizeof screen_window_center);
    cursor = put_attribute(cursor, "screenWindowWidth", "float", float_one, sizeof float_one);
    return put_string(cursor, "");
}

bool exr_encode_image(ExrEncoder *encoder, const uint8_t *frame, const Destination *destination,
                      TinctError *error) {
    encoder->frame = frame;
    thread_pool_run(encoder->pool, encoder->chunk_count, 1, compress_chunk, encoder);
    uint8_t *cursor = put_header(encoder->header_buffer, encoder);
    uint64_t offset = (size_t)(cursor - encoder->header_buffer) + encoder->chunk_count * sizeof offset;
    for (size_t i = 0; i < encoder->chunk_count; offset += get_chunk_size(encoder, i++))
        cursor = put_bytes(cursor, &(uint64_t){htole64(offset)}, sizeof offset);
    bool has_succeeded = destination_write(destination, encoder->header_buffer,
                                           (size_t)(cursor - encoder->header_buffer), error);
    for (size_t i = 0; has_succeeded && i < encoder->chunk_count; i++)
        has_succeeded = destination_write(destination, encoder->chunks + i * encoder->chunk_capacity,
                                          get_chunk_size(encoder, i), error);
    return has_succeeded;
}
