// The first frame of a GIF image, with giflib.
#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/byte_reader.h"
#include "image/decoder.h"

#include <gif_lib.h>

#define GIF_FUNCTIONS(X) \
    X(DGifOpen)          \
    X(DGifCloseFile)     \
    X(DGifGetRecordType) \
    X(DGifGetExtension) X(DGifGetExtensionNext) X(DGifGetImageDesc) X(DGifGetLine) X(GifErrorString)

static const SharedLibrary GIF_LIBRARY = {GIF_SONAME, "GIF images",
                                          (const char *const[]){GIF_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

typedef struct GifReader {
    struct {
        GIF_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } api;
    const Decoder *decoder;
    GifFileType *file;
    int transparent_index; // or NO_TRANSPARENT_COLOR
} GifReader;

static int read_stream(GifFileType *file, GifByteType *buffer, int byte_count) {
    const uint8_t *bytes = consume_bytes(file->UserData, (size_t)byte_count);
    if (bytes)
        memcpy(buffer, bytes, (size_t)byte_count);
    return bytes ? byte_count : 0;
}

static bool set_library_error(const GifReader *reader, int error_code) {
    const char *message = reader->api.GifErrorString(error_code);
    return decoder_set_data_error(reader->decoder, "%s", message ? message : "no image");
}

static bool read_extension(GifReader *reader) {
    int extension_code = 0;
    GifByteType *block = nullptr;
    if (!reader->api.DGifGetExtension(reader->file, &extension_code, &block))
        return false;
    if (extension_code == GRAPHICS_EXT_FUNC_CODE && block && block[0] == 4)
        reader->transparent_index = block[1] & 1 ? block[4] : NO_TRANSPARENT_COLOR;
    while (block)
        if (!reader->api.DGifGetExtensionNext(reader->file, &block))
            return false;
    return true;
}

static bool find_first_frame(GifReader *reader) {
    GifRecordType record_type = UNDEFINED_RECORD_TYPE;
    while (reader->api.DGifGetRecordType(reader->file, &record_type) && record_type == EXTENSION_RECORD_TYPE)
        if (!read_extension(reader))
            break;
    return (record_type == IMAGE_DESC_RECORD_TYPE && reader->api.DGifGetImageDesc(reader->file)) ||
           set_library_error(reader, reader->file->Error);
}

// The indices are read into the start of row `y`, and expanded from right to left.
static bool read_row(const GifReader *reader, const ColorMapObject *color_map, int y) {
    const GifImageDesc *frame = &reader->file->Image;
    uint8_t *row = get_texel_address(image_get_level(reader->decoder->image, 0), frame->Left, frame->Top + y);
    if (!reader->api.DGifGetLine(reader->file, row, frame->Width))
        return set_library_error(reader, reader->file->Error);
    for (int x = frame->Width - 1; x >= 0; x--) {
        const GifColorType color =
            row[x] < color_map->ColorCount ? color_map->Colors[row[x]] : (GifColorType){};
        const uint8_t alpha = row[x] == reader->transparent_index ? 0 : UINT8_MAX;
        memcpy(row + 4 * x, (uint8_t[]){color.Red, color.Green, color.Blue, alpha}, 4);
    }
    return true;
}

// The logical screen is transparent outside the frame.
static bool read_frame(const GifReader *reader) {
    static const int first_rows[] = {0, 4, 2, 1};
    static const int row_steps[] = {8, 8, 4, 2};
    const GifFileType *file = reader->file;
    const GifImageDesc *frame = &file->Image;
    const ColorMapObject *color_map = frame->ColorMap ? frame->ColorMap : file->SColorMap;
    if (!color_map || frame->Width < 1)
        return decoder_set_data_error(reader->decoder, "the first frame has a width of %d and %s color table",
                                      frame->Width, color_map ? "a" : "no");
    if (!decoder_allocate_pixels(reader->decoder, MAX(file->SWidth, frame->Left + frame->Width),
                                 MAX(file->SHeight, frame->Top + frame->Height)))
        return false;
    memset(reader->decoder->image->pixels, 0, image_get_byte_count(reader->decoder->image));
    for (int pass_index = 0; pass_index < (frame->Interlace ? 4 : 1); pass_index++)
        for (int y = first_rows[pass_index]; y < frame->Height;
             y += frame->Interlace ? row_steps[pass_index] : 1)
            if (!read_row(reader, color_map, y))
                return false;
    return true;
}

bool decode_gif(const Decoder *decoder) {
    GifReader reader = {.decoder = decoder, .transparent_index = NO_TRANSPARENT_COLOR};
    if (!shared_library_load(&GIF_LIBRARY, &reader.api, decoder->location, decoder->error))
        return false;
    Bytes stream = decoder->bytes;
    int error_code = D_GIF_ERR_READ_FAILED;
    reader.file = reader.api.DGifOpen(&stream, read_stream, &error_code);
    if (!reader.file)
        return set_library_error(&reader, error_code);
    const bool has_succeeded = find_first_frame(&reader) && read_frame(&reader);
    reader.api.DGifCloseFile(reader.file, &error_code);
    return has_succeeded;
}
