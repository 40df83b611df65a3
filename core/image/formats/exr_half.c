#include "image/formats/exr_half.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/byte_reader.h"

#include <ImfCRgbaFile.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define RGBA_FUNCTIONS(X) \
    X(ImfOpenInputFile)   \
    X(ImfCloseInputFile)  \
    X(ImfInputChannels) X(ImfInputSetFrameBuffer) X(ImfInputReadPixels) X(ImfErrorMessage)

static const SharedLibrary RGBA_LIBRARY = {
    OPENEXR_SONAME, "EXR images with DWA compression or chroma channels",
    (const char *const[]){RGBA_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

typedef struct HalfFloatReader {
    struct {
        RGBA_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } api;
    const Decoder *decoder;
    int min_x, min_y;
    ImfRgba *pixels;
} HalfFloatReader;

static bool read_pixels(const HalfFloatReader *reader, ImfInputFile *file) {
    const Image *image = reader->decoder->image;
    if (!(reader->api.ImfInputChannels(file) & (IMF_WRITE_RGB | IMF_WRITE_Y)))
        return decoder_set_unsupported_error(reader->decoder,
                                             "named layers with DWA compression or subsampling");
    // The frame buffer's base is the address of pixel (0, 0), which may be outside the data window.
    ImfRgba *origin_pixel = reader->pixels - ((ptrdiff_t)reader->min_y * image->width + reader->min_x);
    if (!reader->api.ImfInputSetFrameBuffer(file, origin_pixel, 1, (size_t)image->width) ||
        !reader->api.ImfInputReadPixels(file, reader->min_y, reader->min_y + (image->height - 1)))
        return decoder_set_data_error(reader->decoder, "%s", reader->api.ImfErrorMessage());
    const ImfRgba *pixel = reader->pixels;
    for (int i = 0; i < image->width * image->height; i++, pixel++)
        ((Texel *)image->pixels)[i] =
            (Texel){convert_half_to_float(pixel->r), convert_half_to_float(pixel->g),
                    convert_half_to_float(pixel->b), convert_half_to_float(pixel->a)};
    return true;
}

// OpenEXR's RGBA interface opens files only by path.
static bool read_pixels_from_descriptor(const HalfFloatReader *reader, int descriptor) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    ImfInputFile *file = reader->api.ImfOpenInputFile(path);
    if (!file)
        return decoder_set_data_error(reader->decoder, "%s", reader->api.ImfErrorMessage());
    const bool has_succeeded = read_pixels(reader, file);
    reader->api.ImfCloseInputFile(file);
    return has_succeeded;
}

bool exr_read_half_pixels(const Decoder *decoder, int min_x, int min_y) {
    HalfFloatReader reader = {.decoder = decoder, .min_x = min_x, .min_y = min_y};
    if (!shared_library_load(&RGBA_LIBRARY, &reader.api, decoder->location, decoder->error))
        return false;
    reader.pixels = allocate_zeroed(image_get_pixel_count(decoder->image), sizeof *reader.pixels);
    if (!reader.pixels)
        return decoder_set_memory_error(decoder);
    const int descriptor = descriptor_move_above_standard(memfd_create("exr", MFD_CLOEXEC));
    const bool has_succeeded =
        descriptor >= 0 && descriptor_write_all(descriptor, decoder->bytes.data, decoder->bytes.size)
            ? read_pixels_from_descriptor(&reader, descriptor)
            : set_error_at(decoder->error, TINCT_ERROR_IO, decoder->location,
                           "cannot copy the image to a memory file: %s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    free(reader.pixels);
    return has_succeeded;
}
