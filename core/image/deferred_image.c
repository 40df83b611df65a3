#include "image/deferred_image.h"

#include "base/memory.h"
#include "image/decoder.h"
#include "image/postprocess.h"

// An image up to this size decodes faster than a frame that determines which of its texels are sampled.
constexpr int MAX_EAGER_DECODE_PIXEL_COUNT = 512 * 512;

typedef enum AlphaContent {
    ALPHA_CONTENT_UNKNOWN,
    ALPHA_CONTENT_OPAQUE,
    ALPHA_CONTENT_TRANSLUCENT
} AlphaContent;

struct SharedFile {
    const void *heap_block;
    atomic_size_t reference_count;
};

struct EncodedImage {
    Bytes bytes;
    SharedFile *file; // contains `bytes`; nullptr if `bytes` is stored after `name`
    DecodeTraits traits;
    AlphaContent alpha_content;
    bool is_required, is_validated, is_corruption_reported;
    TinctError corruption_error; // its code is TINCT_ERROR_NONE unless decoding has failed
    char name[];
};

SharedFile *shared_file_create(const void *heap_block) {
    SharedFile *file = malloc(sizeof *file);
    if (file)
        *file = (SharedFile){heap_block, 1};
    return file;
}

void shared_file_release(SharedFile *file) {
    if (!file || --file->reference_count > 0)
        return;
    free((void *)file->heap_block);
    free(file);
}

static EncodedImage *create_encoded_image(Bytes bytes, SharedFile *file, const char *name,
                                          DecodeTraits traits) {
    const size_t name_size = strlen(name) + 1;
    EncodedImage *encoded_image =
        allocate_zeroed(1, sizeof *encoded_image + name_size + (file ? 0 : bytes.size));
    if (!encoded_image)
        return nullptr;
    if (file)
        file->reference_count++;
    else
        bytes.data = memcpy(encoded_image->name + name_size, bytes.data, bytes.size);
    encoded_image->bytes = bytes;
    encoded_image->file = file;
    encoded_image->traits = traits;
    memcpy(encoded_image->name, name, name_size);
    return encoded_image;
}

void encoded_image_destroy(EncodedImage *encoded_image) {
    if (encoded_image)
        shared_file_release(encoded_image->file);
    free(encoded_image);
}

static bool read_all_rows(const Image *image, RowSink sink, TinctError *error) {
    sink.rows = (RowRange){0, image->height};
    return image_read_rows(image, &sink, error);
}

Image *image_open_in_file(Bytes bytes, SharedFile *file, const char *name, TinctError *error) {
    Image image_header = {};
    DecodeTraits traits = {};
    decoder_run((Decoder){bytes, {name, 0}, &image_header, error, .is_size_only = true, .traits = &traits});
    if (!traits.is_deferrable || image_header.width * image_header.height <= MAX_EAGER_DECODE_PIXEL_COUNT)
        return image_decode(bytes, name, error);
    Image *image = malloc(sizeof *image);
    if (!image || !(image_header.encoded_image = create_encoded_image(bytes, file, name, traits))) {
        free(image);
        set_error_at(error, TINCT_ERROR_OUT_OF_MEMORY, ((SourceLocation){name, 0}), "out of memory");
        return nullptr;
    }
    *image = image_header;
    if (!traits.has_invalid_structure || read_all_rows(image, (RowSink){}, error))
        return image;
    image_destroy(image);
    return nullptr;
}

Image *image_open(Bytes bytes, const char *name, TinctError *error) {
    SharedFile *file = shared_file_create(bytes.data);
    if (!file) {
        file_release(&bytes);
        set_memory_error(error);
        return nullptr;
    }
    Image *image = image_open_in_file(bytes, file, name, error);
    shared_file_release(file);
    return image; // NOLINT(clang-analyzer-unix.Malloc): the analyzer does not model atomic counters
}

// ---- Rows ----

static bool emit_stored_rows(const Image *image, const RowSink *sink, TinctError *error) {
    for (int i = 0; sink->consume_row && i <= image->mipmap_count; i++) {
        const ImageView level = image_get_level(image, i);
        const RowRange rows = i == 0 ? sink->rows : (RowRange){0, level.height};
        for (int y = rows.begin; y < rows.end; y++)
            if (!sink->consume_row(sink->context, i, y, get_texel_address(level, 0, y)))
                return set_error(error, TINCT_ERROR_CANCELLED, "cancelled");
    }
    return true;
}

bool image_read_rows(const Image *image, const RowSink *sink, TinctError *error) {
    if (image->pixels)
        return emit_stored_rows(image, sink, error);
    const EncodedImage *encoded_image = image->encoded_image;
    const bool is_streamable = encoded_image->traits.is_streamable;
    Image decoded_image = {};
    const bool has_succeeded = decoder_run((Decoder){encoded_image->bytes,
                                                     {encoded_image->name, 0},
                                                     &decoded_image,
                                                     error,
                                                     .sink = is_streamable ? sink : nullptr}) &&
                               (is_streamable || emit_stored_rows(&decoded_image, sink, error));
    free(decoded_image.pixels);
    return has_succeeded;
}

size_t image_get_decoding_byte_count(const Image *image) {
    if (image->pixels)
        return 0;
    const DecodeTraits *traits = &image->encoded_image->traits;
    return traits->scratch_byte_count + (traits->is_streamable ? 0 : image_get_byte_count(image));
}

float image_get_row_skip_cost(const Image *image) {
    if (image->pixels)
        return image->mipmap_count > 0 ? 1 : 0;
    const DecodeTraits *traits = &image->encoded_image->traits;
    return traits->is_streamable && traits->row_skip_cost > 0 ? traits->row_skip_cost : 1;
}

// ---- Pixels ----

static void *create_white_pixels(const Image *image) {
    void *pixels = allocate_aligned(image_get_byte_count(image), 1);
    if (pixels && !image->is_hdr)
        memset(pixels, UINT8_MAX, image_get_byte_count(image));
    for (size_t i = 0; pixels && image->is_hdr && i < image_get_pixel_count(image); i++)
        ((Texel *)pixels)[i] = (Texel){1, 1, 1, 1};
    return pixels;
}

bool image_load_pixels(const Image *image, const Reporter *reporter, TinctError *error) {
    if (!image || image->pixels)
        return true;
    TinctError cause = {};
    Image *decoded_image = image_decode(image->encoded_image->bytes, image->encoded_image->name, &cause);
    if (!decoded_image &&
        !(image_record_decode_error(image, &cause, error) && image_report_corruption(image, reporter, error)))
        return false;
    ((Image *)image)->pixels = decoded_image ? decoded_image->pixels : create_white_pixels(image);
    free(decoded_image);
    return image->pixels || set_memory_error(error);
}

void image_unload_pixels(const Image *image) {
    if (!image || !image->encoded_image)
        return;
    free(image->pixels);
    ((Image *)image)->pixels = nullptr;
}

// ---- Alpha ----

static bool scan_row_alpha(void *context, int level_index, int, const void *pixels) {
    const Image *image = context;
    if (level_index > 0 ||
        !has_translucent_pixel(&(Image){image->width, 1, image->is_hdr, .pixels = (void *)pixels}))
        return true;
    image->encoded_image->alpha_content = ALPHA_CONTENT_TRANSLUCENT;
    return false;
}

bool image_is_translucent(const Image *image) {
    EncodedImage *encoded_image = image->encoded_image;
    if (!image->has_alpha || !encoded_image)
        return image->has_alpha;
    if (encoded_image->alpha_content == ALPHA_CONTENT_UNKNOWN &&
        read_all_rows(image, (RowSink){.consume_row = scan_row_alpha, .context = (void *)image}, nullptr))
        encoded_image->alpha_content = ALPHA_CONTENT_OPAQUE;
    return encoded_image->alpha_content == ALPHA_CONTENT_TRANSLUCENT;
}

// ---- Corruption ----

bool image_validate(const Image *image, TinctError *error) {
    if (!image->encoded_image || image->encoded_image->is_validated)
        return true;
    TinctError cause = {};
    image->encoded_image->is_validated =
        read_all_rows(image, (RowSink){}, &cause) || image_record_decode_error(image, &cause, error);
    return image->encoded_image->is_validated;
}

bool image_record_decode_error(const Image *image, const TinctError *cause, TinctError *error) {
    const bool is_content_error = image->encoded_image && (cause->code == TINCT_ERROR_INVALID_INPUT ||
                                                           cause->code == TINCT_ERROR_UNSUPPORTED);
    TinctError *destination = is_content_error ? &image->encoded_image->corruption_error : error;
    if (destination)
        *destination = *cause;
    return is_content_error;
}

bool image_is_corrupt(const Image *image) {
    return image->encoded_image && image->encoded_image->corruption_error.code != TINCT_ERROR_NONE;
}

void image_set_required(const Image *image) {
    if (image->encoded_image)
        image->encoded_image->is_required = true;
}

bool image_report_corruption(const Image *image, const Reporter *reporter, TinctError *error) {
    EncodedImage *encoded_image = image->encoded_image;
    if (!image_is_corrupt(image))
        return true;
    const TinctError *cause = &encoded_image->corruption_error;
    if (encoded_image->is_required)
        return set_error(error, cause->code, "%s", cause->message);
    encoded_image->is_corruption_reported =
        encoded_image->is_corruption_reported || !reporter ||
        emit_warning(reporter, error, (SourceLocation){}, "%s; the texture is ignored", cause->message);
    return encoded_image->is_corruption_reported;
}
