// ImageMagick encodes the inputs, so that the decoders are tested against an independent encoder.
#include "decode_support.h"

#include "base/memory.h"
#include "base/shared_library.h"

#include <string.h>

constexpr int IMAGE_WIDTH = 19;
constexpr int IMAGE_HEIGHT = 11;

typedef struct EncodingCase {
    const char *file_name, *convert_options;
    int tolerance;
    bool has_alpha;
} EncodingCase;

static const EncodingCase ENCODING_CASES[] = {
    {"plain.png", "-alpha off", 0, false},
    {"alpha.png", "", 0, true},
    {"16-bit.png", "-define png:bit-depth=16 -interlace PNG", 0, true},
    {"plain.jpg", "-quality 100 -sampling-factor 1x1", 3, false},
    {"progressive.jpg", "-quality 100 -sampling-factor 1x1 -interlace JPEG", 3, false},
    {"cmyk.jpg", "-alpha off -quality 100 -colorspace CMYK", 5, false},
    {"lossless.webp", "-define webp:lossless=true", 0, true},
    {"plain.tga", "-orient top-left", 0, true},
    {"rle.tga", "-orient top-left -alpha off -compress RLE", 0, false},
    {"palette.tga", "-orient top-left -alpha off -type Palette", 0, false},
    {"plain.bmp", "-alpha off", 0, false},
    {"alpha.bmp", "", 0, true},
    {"565.bmp", "-alpha off -define bmp:subtype=RGB565", 8, false},
    {"rle.bmp", "-alpha off -type Palette -compress RLE -define bmp:format=bmp3", 0, false},
    {"core.bmp", "-alpha off -define bmp:format=bmp2", 0, false},
    {"interlaced.gif", "-alpha off -interlace GIF", 0, false},
    {"lzw.tif", "-compress LZW -define tiff:rows-per-strip=4", 0, true},
    {"planar.tif", "-interlace Plane -compress Zip", 0, true},
    {"tiled.tif", "-alpha off -depth 16 -define tiff:tile-geometry=16x16 -define tiff:endian=msb", 0, false},
    {"premultiplied.tif", "-define tiff:alpha=associated", 3, true},
    {"selection.tif", "-define tiff:alpha=unspecified", 0, false},
    {"palette.tif", "-alpha off -type Palette", 0, false},
    {"cmyk.tif", "-alpha off -colorspace CMYK", 2, false},
    {"jpeg.tif", "-alpha off -compress JPEG -quality 100", 3, false},
    {"big.tiff64", "", 0, true},
};

static uint8_t get_expected_channel_value(int x, int y, int channel) {
    const int channel_values[4] = {20 + 12 * x, 30 + 20 * y, 200 - 5 * x - 3 * y, 255 - 9 * x};
    return (uint8_t)channel_values[channel];
}

static Bytes encode_test_image(const char *file_name, const char *convert_options) {
    uint8_t pixels[IMAGE_HEIGHT][IMAGE_WIDTH][4];
    for (int i = 0; i < IMAGE_WIDTH * IMAGE_HEIGHT * 4; i++)
        pixels[i / 4 / IMAGE_WIDTH][i / 4 % IMAGE_WIDTH][i % 4] =
            get_expected_channel_value(i / 4 % IMAGE_WIDTH, i / 4 / IMAGE_WIDTH, i % 4);
    write_temporary_file("source.rgba", pixels, sizeof pixels);
    assert_int_equal(run_command("convert -size %dx%d -depth 8 source.rgba %s %s", IMAGE_WIDTH, IMAGE_HEIGHT,
                                 convert_options, file_name)
                         .exit_status,
                     0);
    return read_file_bytes(get_temporary_path(file_name));
}

static void assert_pixels_match(const Image *image, const EncodingCase *encoding) {
    assert_int_equal(image->width, IMAGE_WIDTH);
    assert_int_equal(image->height, IMAGE_HEIGHT);
    assert_int_equal(image->has_alpha, encoding->has_alpha);
    const uint8_t *pixels = image->pixels;
    for (int i = 0; i < IMAGE_WIDTH * IMAGE_HEIGHT * 4; i++) {
        const int expected_value =
            i % 4 == 3 && !encoding->has_alpha
                ? 255
                : get_expected_channel_value(i / 4 % IMAGE_WIDTH, i / 4 / IMAGE_WIDTH, i % 4);
        if (abs(pixels[i] - expected_value) > encoding->tolerance)
            fail_msg("%s: byte %d is %d, expected %d (tolerance=%d)", encoding->file_name, i, pixels[i],
                     expected_value, encoding->tolerance);
    }
}

static void test_every_prefix_decodes_correctly_or_fails(void **) {
    for (const EncodingCase *encoding = ENCODING_CASES; encoding < ENCODING_CASES + COUNT_OF(ENCODING_CASES);
         encoding++) {
        const Bytes bytes = encode_test_image(encoding->file_name, encoding->convert_options);
        assert_pixels_match(decode_valid_image(bytes), encoding);
        run_failure_sweeps(bytes);
    }
}

static Bytes run_imagemagick(const char *arguments, const char *file_name) {
    assert_int_equal(run_command("convert %s %s", arguments, file_name).exit_status, 0);
    return read_file_bytes(get_temporary_path(file_name));
}

static void test_grayscale_expands_to_rgb(void **) {
    static const char *const variants[][2] = {
        {"-define png:color-type=0 -define png:bit-depth=2", "2-bit.png"},
        {"-define png:color-type=0 -define png:bit-depth=16", "gray.png"},
        {"-type Grayscale -depth 8", "gray.tga"},
        {"-type Grayscale -depth 16", "gray.tif"},
        {"-type Grayscale -depth 4", "4-bit.tif"},
        {"-type Palette -compress none", "gray.bmp"}};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        const char *arguments = format_string("xc:'#555555' xc:white +append %s", variants[i][0]);
        assert_decodes_to(run_imagemagick(arguments, variants[i][1]), 2,
                          LITERAL_BYTES("UUU\xff\xff\xff\xff\xff"));
    }
    assert_decodes_to(run_imagemagick("xc:'#55555541' -define png:color-type=4", "la.png"), 1,
                      LITERAL_BYTES("UUUA"));
    assert_decodes_to(run_imagemagick("xc:'#55555541' -type GrayscaleAlpha", "la.tif"), 1,
                      LITERAL_BYTES("UUUA"));
}

static void test_gif_preserves_transparency(void **) {
    const uint8_t *pixels =
        decode_valid_image(run_imagemagick("xc:red xc:none +append", "cutout.gif"))->pixels;
    assert_memory_equal(pixels, "\xff\0\0\xff", 4);
    assert_int_equal(pixels[7], 0);
}

static void test_tiff_orientation_matches_imagemagick(void **) {
    static const char *const orientation_names[] = {"top-right", "bottom-right", "bottom-left", "left-top",
                                                    "right-top", "right-bottom", "left-bottom"};
    for (size_t i = 0; i < COUNT_OF(orientation_names); i++) {
        const char *image_type = i % 2 ? "Palette" : "TrueColor";
        const Bytes bytes =
            encode_test_image("oriented.tif", format_string("-alpha off -type %s -orient %s", image_type,
                                                            orientation_names[i]));
        assert_decodes_to(bytes, i < 3 ? IMAGE_WIDTH : IMAGE_HEIGHT,
                          run_imagemagick("oriented.tif -auto-orient -depth 8", "upright.rgba"));
    }
}

static void test_tiff_floats_decode_as_hdr(void **) {
    for (int bit_depth = 16; bit_depth <= 32; bit_depth += 16) {
        const char *arguments =
            "xc:'#ff8000' -type TrueColor -define quantum:format=floating-point -compress Zip";
        const Image *image = decode_valid_image(
            run_imagemagick(format_string("%s -depth %d", arguments, bit_depth), "float.tif"));
        assert_true(image->is_hdr);
        for (int k = 0; k < 4; k++)
            assert_near(((const float *)image->pixels)[k], ((double[]){1, 128 / 255.0, 0, 1})[k], 1e-3);
    }
}

static void test_png_palette_preserves_transparency(void **) {
    assert_int_equal(run_command("convert xc:red xc:none +append PNG8:palette.png").exit_status, 0);
    TinctError error;
    Image *image = image_load(get_temporary_path("palette.png"), &error);
    assert_non_null(image);
    assert_memory_equal(image->pixels, "\xff\0\0\xff", 4);
    assert_int_equal(((const uint8_t *)image->pixels)[7], 0);
    image_destroy(image);
}

static void test_jpeg_accepts_extraneous_bytes_but_not_truncation(void **) {
    const EncodingCase *encoding = &ENCODING_CASES[3];
    Bytes bytes = encode_test_image(encoding->file_name, encoding->convert_options);
    // After the JFIF segment.
    const size_t insert_offset = 4 + bytes.data[5];
    uint8_t *padded_bytes = calloc(bytes.size + 3, 1);
    memcpy(padded_bytes, bytes.data, insert_offset);
    memcpy(padded_bytes + insert_offset + 3, bytes.data + insert_offset, bytes.size - insert_offset);
    TinctError error;
    Image *image = image_decode((Bytes){padded_bytes, bytes.size + 3}, "padded.jpg", &error);
    assert_ok(image, error);
    assert_pixels_match(image, encoding);
    assert_null(image_decode((Bytes){padded_bytes, bytes.size - 30}, "padded.jpg", &error));
    image_destroy(image);
    free(padded_bytes);
}

// Returns a writable copy of a baseline JPEG file, and sets `*scan_offset` to the offset of its SOS marker.
static Bytes encode_baseline_jpeg(size_t *scan_offset) {
    const Bytes bytes = encode_test_image(ENCODING_CASES[3].file_name, ENCODING_CASES[3].convert_options);
    *scan_offset = (size_t)((const uint8_t *)memmem(bytes.data, bytes.size, "\xff\xda", 2) - bytes.data);
    return bytes;
}

static void test_jpeg_accepts_warning_with_trailer(void **) {
    size_t scan_offset = 0;
    const Bytes bytes = encode_baseline_jpeg(&scan_offset);
    ((uint8_t *)bytes.data)[scan_offset + 12] = 0; // the end of the spectral selection, which must be 63
    const Bytes bytes_with_trailer = concatenate_bytes(bytes, LITERAL_BYTES("vendor trailer"));
    assert_pixels_match(decode_valid_image(bytes_with_trailer), &ENCODING_CASES[3]);
    run_failure_sweeps(bytes_with_trailer);
}

static void test_jpeg_accepts_missing_end_marker_but_not_missing_data(void **) {
    size_t scan_offset = 0;
    const Bytes bytes = encode_baseline_jpeg(&scan_offset);
    assert_pixels_match(decode_valid_image((Bytes){bytes.data, bytes.size - 2}), &ENCODING_CASES[3]);
    assert_decode_fails(concatenate_bytes((Bytes){bytes.data, bytes.size - 30}, LITERAL_BYTES("\xff\xd9")),
                        TINCT_ERROR_INVALID_INPUT, "premature end of data segment");
}

static void test_jpeg_rejects_fatal_error_after_warning(void **) {
    size_t scan_offset = 0;
    const Bytes bytes = encode_baseline_jpeg(&scan_offset);
    ((uint8_t *)bytes.data)[11] = 9;                 // an unknown JFIF revision
    ((uint8_t *)bytes.data)[scan_offset + 6] = 0x33; // undefined Huffman tables
    assert_decode_fails(bytes, TINCT_ERROR_INVALID_INPUT, "Huffman table 0x03 was not defined");
}

// A Radiance file with one row of eight pixels, in which each channel is one run: (128, 64, 32) * 2^(131 -
// 136).
static const char RADIANCE_FILE[] = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 8\n"
                                    "\2\2\0\10\x88\x80\x88\x40\x88\x20\x88\x83";

static void test_hdr_decodes_to_floats_and_rejects_truncation(void **) {
    TinctError error;
    for (size_t prefix_size = 0; prefix_size < sizeof RADIANCE_FILE - 1; prefix_size++)
        assert_null(image_decode((Bytes){(const uint8_t *)RADIANCE_FILE, prefix_size}, "sky.hdr", &error));
    assert_contains(error.message, "sky.hdr: this HDR image is truncated");
    Image *image =
        image_decode((Bytes){(const uint8_t *)RADIANCE_FILE, sizeof RADIANCE_FILE - 1}, "sky.hdr", &error);
    assert_ok(image, error);
    assert_true(image->is_hdr);
    assert_memory_equal((const float *)image->pixels + 4 * 7, ((float[]){4, 2, 1, 1}), sizeof(float[4]));
    image_destroy(image);
}

static void test_invalid_headers_are_rejected(void **) {
    const uint8_t wide_tga[32] = {[2] = 2, [13] = 0x50, [14] = 1, [16] = 24};
    assert_decode_fails((Bytes){wide_tga, sizeof wide_tga}, TINCT_ERROR_LIMIT_EXCEEDED,
                        "the image is 20480x1, and the limit is");
    const uint8_t large_tga[32] = {[2] = 2, [13] = 0x40, [15] = 0x40, [16] = 24};
    assert_decode_fails((Bytes){large_tga, sizeof large_tga}, TINCT_ERROR_LIMIT_EXCEEDED,
                        "the image is 16384x16384");
    const uint8_t truncated_tga[32] = {[2] = 10, [13] = 0x20, [15] = 0x20, [16] = 24};
    assert_decode_fails((Bytes){truncated_tga, sizeof truncated_tga}, TINCT_ERROR_INVALID_INPUT, "truncated");
    assert_decode_fails(LITERAL_BYTES("text with no image signature"), TINCT_ERROR_INVALID_INPUT,
                        "convert it");
    assert_decode_fails(LITERAL_BYTES("DDS |"), TINCT_ERROR_UNSUPPORTED, "DDS images are not supported");
}

static void test_missing_library_is_reported_by_name(void **) {
    void *function_pointer = nullptr;
    TinctError error;
    SharedLibrary library = {"libabsent.so.1", "TIFF images",
                             (const char *const[]){"absent_function", nullptr}};
    assert_false(shared_library_load(&library, &function_pointer, (SourceLocation){"a.tif", 0}, &error));
    assert_contains(error.message, "a.tif: TIFF images require the library libabsent.so.1");
    assert_int_equal(error.code, TINCT_ERROR_UNSUPPORTED);
    library.soname = "libm.so.6";
    assert_false(shared_library_load(&library, &function_pointer, (SourceLocation){}, &error));
    assert_contains(error.message, "absent_function");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_prefix_decodes_correctly_or_fails),
        cmocka_unit_test(test_grayscale_expands_to_rgb),
        cmocka_unit_test(test_gif_preserves_transparency),
        cmocka_unit_test(test_tiff_orientation_matches_imagemagick),
        cmocka_unit_test(test_tiff_floats_decode_as_hdr),
        cmocka_unit_test(test_png_palette_preserves_transparency),
        cmocka_unit_test(test_jpeg_accepts_extraneous_bytes_but_not_truncation),
        cmocka_unit_test(test_jpeg_accepts_warning_with_trailer),
        cmocka_unit_test(test_jpeg_accepts_missing_end_marker_but_not_missing_data),
        cmocka_unit_test(test_jpeg_rejects_fatal_error_after_warning),
        cmocka_unit_test(test_hdr_decodes_to_floats_and_rejects_truncation),
        cmocka_unit_test(test_invalid_headers_are_rejected),
        cmocka_unit_test(test_missing_library_is_reported_by_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
