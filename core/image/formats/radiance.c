// Radiance images (RGBE and XYZE), as in Ward's "Radiance File Formats".
#include "base/memory.h"
#include "base/text.h"
#include "image/byte_reader.h"
#include "image/postprocess.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

constexpr size_t MAX_LINE_SIZE = 256; // a longer line is truncated
constexpr int EXPONENT_BIAS = 128 + 8;
constexpr double LUMINOUS_EFFICACY = 179; // lumens per watt: XYZE is photometric, and RGBE radiometric
constexpr float ROW_SKIP_COST = 0.3F;     // a skipped scanline is parsed, but not converted

// For Radiance's default primaries and its equal-energy white.
static const float RGB_FROM_XYZ[3][3] = {
    {2.5653F, -1.1668F, -0.3985F}, {-1.0221F, 1.9783F, 0.0438F}, {0.0747F, -0.2519F, 1.1772F}};

typedef uint8_t RgbePixel[4];

typedef struct RadianceReader {
    const Decoder *decoder;
    Bytes stream;
    bool is_xyz;
    double exposures[3]; // the factors by which each channel was multiplied
    int64_t scanline_length, scanline_count;
    Orientation orientation;
    float exponent_scales[3][256];
} RadianceReader;

static bool read_line(RadianceReader *reader, char *line) {
    const char *line_start = (const char *)reader->stream.data;
    const char *line_end = memchr(line_start, '\n', reader->stream.size);
    if (!line_end)
        return decoder_set_truncation_error(reader->decoder);
    consume_bytes(&reader->stream, (size_t)(line_end - line_start) + 1);
    line_end -= line_end > line_start && line_end[-1] == '\r';
    const size_t line_length = MIN((size_t)(line_end - line_start), MAX_LINE_SIZE - 1);
    memcpy(line, line_start, line_length);
    line[line_length] = '\0';
    return true;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

// Returns the text after `prefix`, or nullptr if `line` does not start with `prefix`.
static const char *match_prefix(const char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0 ? skip_spaces(line + strlen(prefix)) : nullptr;
}

// Multiplies the exposures by the `factor_count` (1 or 3) factors in `text`. Invalid values are ignored,
// because some writers store EXPOSURE=0 for no exposure.
static void apply_exposure_factors(RadianceReader *reader, const char *text, int factor_count) {
    double factors[3];
    for (int k = 0; k < factor_count; k++) {
        text = parse_number(skip_spaces(text), &factors[k]);
        if (!text || factors[k] <= 0)
            return;
    }
    for (int k = 0; k < 3; k++)
        reader->exposures[k] *= factors[k % factor_count];
}

static bool parse_header_line(RadianceReader *reader, const char *line) {
    const char *value_text;
    if ((value_text = match_prefix(line, "EXPOSURE=")))
        apply_exposure_factors(reader, value_text, 1);
    if ((value_text = match_prefix(line, "COLORCORR=")))
        apply_exposure_factors(reader, value_text, 3);
    if (!(value_text = match_prefix(line, "FORMAT=")))
        return true;
    reader->is_xyz = match_prefix(value_text, "32-bit_rle_xyze");
    return reader->is_xyz || match_prefix(value_text, "32-bit_rle_rgbe") ||
           decoder_set_unsupported_error(reader->decoder, "FORMAT=%s", value_text);
}

// The first axis counts the scanlines, and the second axis the pixels of each scanline. Y increases upward.
static bool parse_resolution(RadianceReader *reader, const char *line) {
    char axes[2][3];
    char count_texts[2][10];
    if (sscanf(line, " %2[-+XY] %9[0-9] %2[-+XY] %9[0-9]", axes[0], count_texts[0], axes[1],
               count_texts[1]) != 4 ||
        axes[0][1] + axes[1][1] != 'X' + 'Y')
        return decoder_set_data_error(
            reader->decoder, "invalid resolution line '%.40s', expected a form such as '-Y 480 +X 640'",
            line);
    reader->scanline_count = strtol(count_texts[0], nullptr, 10);
    reader->scanline_length = strtol(count_texts[1], nullptr, 10);
    reader->orientation = (Orientation){.flips_x = strcmp(axes[1], "-X") == 0 || strcmp(axes[1], "+Y") == 0,
                                        .flips_y = strcmp(axes[0], "-X") == 0 || strcmp(axes[0], "+Y") == 0,
                                        .swaps_axes = axes[0][1] == 'X'};
    return true;
}

static bool read_header(RadianceReader *reader) {
    char line[MAX_LINE_SIZE];
    do {
        if (!read_line(reader, line) || !parse_header_line(reader, line))
            return false;
    } while (line[0]);
    for (int k = 0; k < 3; k++) {
        const double scale = 1 / (reader->exposures[k] * (reader->is_xyz ? LUMINOUS_EFFICACY : 1));
        // The clamp prevents overflow in the product with a mantissa and RGB_FROM_XYZ.
        for (int exponent = 1; exponent <= UINT8_MAX; exponent++)
            reader->exponent_scales[k][exponent] =
                (float)fmin(ldexp(scale, exponent - EXPONENT_BIAS), FLT_MAX / 1024);
    }
    return read_line(reader, line) && parse_resolution(reader, line);
}

static bool read_channel_runs(RadianceReader *reader, RgbePixel *pixels, size_t pixel_count, int channel) {
    for (size_t x = 0; x < pixel_count;) {
        const uint8_t *run_code = consume_bytes(&reader->stream, 1);
        if (!run_code)
            return decoder_set_truncation_error(reader->decoder);
        const bool is_repeated = *run_code > 128;
        const size_t run_length = is_repeated ? *run_code - 128U : *run_code;
        const uint8_t *run_bytes = consume_bytes(&reader->stream, is_repeated ? 1 : run_length);
        if (!run_bytes)
            return decoder_set_truncation_error(reader->decoder);
        if (run_length > pixel_count - x)
            return decoder_set_data_error(
                reader->decoder, "a run of %zu pixels exceeds its scanline, which has %zu remaining pixels",
                run_length, pixel_count - x);
        for (size_t i = 0; i < run_length; i++)
            pixels[x++][channel] = run_bytes[is_repeated ? 0 : i];
    }
    return true;
}

// The pixel (1, 1, 1, n) repeats the previous pixel; consecutive counts are the bytes of one larger count.
static bool read_interleaved_pixels(RadianceReader *reader, RgbePixel *pixels, size_t pixel_count) {
    unsigned run_length_shift = 0;
    for (size_t x = 0; x < pixel_count;) {
        const uint8_t *pixel = consume_bytes(&reader->stream, sizeof(RgbePixel));
        if (!pixel)
            return decoder_set_truncation_error(reader->decoder);
        if (x == 0 || pixel[0] != 1 || pixel[1] != 1 || pixel[2] != 1) {
            memcpy(pixels[x++], pixel, sizeof(RgbePixel));
            run_length_shift = 0;
            continue;
        }
        const size_t run_length = (size_t)pixel[3] << run_length_shift;
        if (run_length > pixel_count - x)
            return decoder_set_data_error(
                reader->decoder, "a run of %zu pixels exceeds its scanline, which has %zu remaining pixels",
                run_length, pixel_count - x);
        for (size_t i = 0; i < run_length; i++, x++)
            memcpy(pixels[x], pixels[x - 1], sizeof(RgbePixel));
        run_length_shift = MIN(run_length_shift + 8, 24);
    }
    return true;
}

static bool read_scanline(RadianceReader *reader, RgbePixel *pixels, size_t pixel_count) {
    const uint8_t *scanline_header = reader->stream.data;
    if (pixel_count < 8 || reader->stream.size < 4 || scanline_header[0] != 2 || scanline_header[1] != 2 ||
        scanline_header[2] >= 128)
        return read_interleaved_pixels(reader, pixels, pixel_count);
    const size_t stored_length = (size_t)(scanline_header[2] << 8 | scanline_header[3]);
    if (stored_length != pixel_count)
        return decoder_set_data_error(reader->decoder, "a scanline has %zu pixels, expected %zu",
                                      stored_length, pixel_count);
    consume_bytes(&reader->stream, 4);
    for (int channel = 0; channel < 4; channel++)
        if (!read_channel_runs(reader, pixels, pixel_count, channel))
            return false;
    return true;
}

static Texel convert_pixel(const RadianceReader *reader, const uint8_t *pixel) {
    const Texel stored_color = {pixel[0] * reader->exponent_scales[0][pixel[3]],
                                pixel[1] * reader->exponent_scales[1][pixel[3]],
                                pixel[2] * reader->exponent_scales[2][pixel[3]], 1};
    Texel color = stored_color;
    for (int k = 0; reader->is_xyz && k < 3; k++) {
        const float *matrix_row = RGB_FROM_XYZ[k];
        color[k] = fmaxf(matrix_row[0] * stored_color[0] + matrix_row[1] * stored_color[1] +
                             matrix_row[2] * stored_color[2],
                         0);
    }
    return color;
}

// Parses the scanlines before `rows.end`, and converts the scanlines from `rows.begin`.
static bool read_scanlines(RadianceReader *reader, RowRange rows) {
    const Decoder *decoder = reader->decoder;
    const size_t pixel_count = (size_t)reader->scanline_length;
    RgbePixel *pixels = allocate_aligned(pixel_count, sizeof *pixels);
    bool has_succeeded = pixels || decoder_set_memory_error(decoder);
    for (int y = 0; has_succeeded && y < rows.end; y++) {
        has_succeeded = read_scanline(reader, pixels, pixel_count);
        if (!has_succeeded || y < rows.begin)
            continue;
        Texel *row = decoder_get_row(decoder, y);
        for (size_t x = 0; x < pixel_count; x++)
            row[x] = convert_pixel(reader, pixels[x]);
        has_succeeded = decoder_emit_row(decoder, y);
    }
    free(pixels);
    return has_succeeded;
}

// The format has no checksum or length, so all scanlines are parsed.
static DecodeTraits get_traits(RadianceReader *reader) {
    const Orientation orientation = reader->orientation;
    const int row_count = (int)reader->scanline_count;
    return (DecodeTraits){.is_deferrable = true,
                          .is_streamable =
                              !orientation.flips_x && !orientation.flips_y && !orientation.swaps_axes,
                          .row_skip_cost = ROW_SKIP_COST,
                          .has_invalid_structure = !read_scanlines(reader, (RowRange){row_count, row_count})};
}

bool decode_radiance(const Decoder *decoder) {
    RadianceReader reader = {.decoder = decoder, .stream = decoder->bytes, .exposures = {1, 1, 1}};
    decoder->image->is_hdr = true;
    if (!read_header(&reader))
        return false;
    if (decoder_allocate_oriented_pixels(decoder, reader.scanline_length, reader.scanline_count,
                                         reader.orientation))
        return read_scanlines(&reader, decoder_get_row_range(decoder)) &&
               decoder_apply_orientation(decoder, reader.orientation);
    if (decoder->traits && decoder->image->width > 0)
        *decoder->traits = get_traits(&reader);
    return false;
}
