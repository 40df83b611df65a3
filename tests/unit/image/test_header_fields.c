// TGA, BMP and Radiance variants that common encoders do not write.
#include "decode_support.h"

#include "base/memory.h"

#include <string.h>

// Printable bytes represent channel values: the stored BGR pixel "cba" decodes to "abc" OPAQUE_ALPHA.
#define OPAQUE_ALPHA "\xff"

typedef struct TgaFields {
    uint8_t image_type, width, height, bits_per_pixel, descriptor;
    uint8_t first_map_index, map_length, bits_per_map_entry, id_length;
} TgaFields;

static Bytes encode_tga(TgaFields fields, Bytes body) {
    const uint8_t header[18] = {
        fields.id_length,       fields.map_length > 0,   fields.image_type,
        fields.first_map_index, [5] = fields.map_length, [7] = fields.bits_per_map_entry,
        [12] = fields.width,    [14] = fields.height,    [16] = fields.bits_per_pixel,
        fields.descriptor};
    return concatenate_bytes((Bytes){header, sizeof header}, body);
}

static Bytes expand_gray_to_rgba(const char *gray_levels) {
    Bytes pixels = {};
    for (; *gray_levels; gray_levels++)
        pixels =
            concatenate_bytes(pixels, (Bytes){(uint8_t[]){*gray_levels, *gray_levels, *gray_levels, 255}, 4});
    return pixels;
}

static void test_tga_run_length_rows_start_at_bottom(void **) {
    assert_decodes_to(
        encode_tga((TgaFields){11, 9, 2, .bits_per_pixel = 8}, LITERAL_BYTES("\12abcdefghijk\x86z")), 9,
        expand_gray_to_rgba("jkzzzzzzzabcdefghi"));
}

static void test_tga_origin_selects_first_corner(void **) {
    static const char *const expected_pixels[] = {"cdab", "dcba", "abcd", "badc"};
    for (int origin = 0; origin < 4; origin++)
        assert_decodes_to(
            encode_tga((TgaFields){3, 2, 2, 8, .descriptor = origin << 4}, LITERAL_BYTES("abcd")), 2,
            expand_gray_to_rgba(expected_pixels[origin]));
}

static void test_tga_undeclared_alpha_is_used_only_as_cutout(void **) {
    const TgaFields undeclared_alpha_fields = {2, 2, 1, .bits_per_pixel = 32};
    assert_decodes_to(encode_tga(undeclared_alpha_fields, LITERAL_BYTES("aaa\0bbb\0")), 2,
                      expand_gray_to_rgba("ab"));
    assert_decodes_to(encode_tga(undeclared_alpha_fields, LITERAL_BYTES("aaaxbbby")), 2,
                      expand_gray_to_rgba("ab"));
    assert_decodes_to(encode_tga(undeclared_alpha_fields, LITERAL_BYTES("cba\0fed\xff")), 2,
                      LITERAL_BYTES("abc\0def\xff"));
    assert_decodes_to(encode_tga((TgaFields){2, 1, 1, 32, .descriptor = 8}, LITERAL_BYTES("cbax")), 1,
                      LITERAL_BYTES("abcx"));
}

static void test_tga_extension_area_overrides_alpha_bits(void **) {
    static const char *const expected_pixels[] = {"   \xff", "   \xff", "   \xff", "   \x80", "@@@\x80"};
    for (uint8_t alpha_type = 0; alpha_type < 5; alpha_type++) {
        const uint8_t extension[495] = {0xEF, 1, [494] = alpha_type};
        Bytes bytes = encode_tga((TgaFields){2, 1, 1, 32, .descriptor = alpha_type < 3 ? 8 : 0},
                                 LITERAL_BYTES("   \x80"));
        bytes = concatenate_bytes(bytes, (Bytes){extension, sizeof extension});
        bytes = concatenate_bytes(bytes, LITERAL_BYTES("\x16\0\0\0\0\0\0\0TRUEVISION-XFILE.\0"));
        assert_memory_equal(decode_valid_image(bytes)->pixels, expected_pixels[alpha_type], 4);
    }
}

static void test_tga_16_bit_pixels_decode(void **) {
    const Bytes pixels = LITERAL_BYTES("\x00\xfc\x10\x00");
    assert_decodes_to(encode_tga((TgaFields){2, 2, 1, .bits_per_pixel = 16}, pixels), 2,
                      LITERAL_BYTES("\xff\0\0\xff\0\0\x84\xff"));
    assert_decodes_to(encode_tga((TgaFields){2, 2, 1, 16, .descriptor = 1}, pixels), 2,
                      LITERAL_BYTES("\xff\0\0\xff\0\0\x84\0"));
    assert_decodes_to(encode_tga((TgaFields){3, 1, 1, 16, .descriptor = 8}, LITERAL_BYTES("ax")), 1,
                      LITERAL_BYTES("aaax"));
}

static void test_tga_color_map_starts_at_first_index(void **) {
    TgaFields fields = {
        9, 2, 2, 8, 0x20, .first_map_index = 5, .map_length = 2, .bits_per_map_entry = 24, .id_length = 2};
    assert_decodes_to(encode_tga(fields, LITERAL_BYTES("IDaaabbb\x82\6\0\5")), 2,
                      expand_gray_to_rgba("bbba"));
    assert_decode_fails(encode_tga(fields, LITERAL_BYTES("IDaaabbb\x83\4")), TINCT_ERROR_INVALID_INPUT,
                        "index 4 is outside the color map");
    fields.image_type = 3;
    assert_decodes_to(encode_tga(fields, LITERAL_BYTES("IDaaabbbwxyz")), 2, expand_gray_to_rgba("wxyz"));
}

// `color_table` is the palette or the bit field masks.
static Bytes encode_bmp(int width, int height, uint32_t bits_per_pixel, uint32_t compression,
                        Bytes color_table, Bytes pixels) {
    const uint32_t fields[13] = {0,     0,      54 + color_table.size,    40,
                                 width, height, bits_per_pixel << 16 | 1, compression};
    const Bytes header =
        concatenate_bytes(LITERAL_BYTES("BM"), (Bytes){(const uint8_t *)fields, sizeof fields});
    return concatenate_bytes(concatenate_bytes(header, color_table), pixels);
}

#define PALETTE_BYTES LITERAL_BYTES("aaa\0bbb\0ccc\0ddd\0")

static void test_bmp_run_length_codes_decode(void **) {
    // A literal run with padding, the end of a line, a delta, a repeated run, and the end of the bitmap.
    assert_decodes_to(encode_bmp(4, 3, 8, 1, PALETTE_BYTES,
                                 LITERAL_BYTES("\0\3\1\2\3\0"
                                               "\0\0"
                                               "\0\2\1\1"
                                               "\2\3"
                                               "\0\1")),
                      4,
                      expand_gray_to_rgba("adda"
                                          "aaaa"
                                          "bcda"));
    assert_decodes_to(encode_bmp(5, 2, 4, 2, PALETTE_BYTES,
                                 LITERAL_BYTES("\6\x12"
                                               "\0\0"
                                               "\0\5\x32\x10\x30\0"
                                               "\0\1")),
                      5,
                      expand_gray_to_rgba("dcbad"
                                          "bcbcb"));
}

static void test_bmp_packed_indices_decode_top_down(void **) {
    assert_decodes_to(encode_bmp(3, -2, 1, 0, PALETTE_BYTES, LITERAL_BYTES("\xa0\0\0\0\x60")), 3,
                      expand_gray_to_rgba("bababb"));
    assert_decodes_to(encode_bmp(3, -1, 2, 0, PALETTE_BYTES, LITERAL_BYTES("\xe4\0\0\0")), 3,
                      expand_gray_to_rgba("dcb"));
}

static void test_bmp_bit_fields_scale_to_bytes(void **) {
    const uint32_t masks[] = {0x3FF, 0x3FF << 10, 0x3FF << 20, 3U << 30};
    const uint32_t pixel = 1023 | 512 << 10 | 4 << 20 | 1U << 30;
    const Bytes pixels = {(const uint8_t *)&pixel, 4};
    assert_decodes_to(encode_bmp(1, 1, 32, 3, (Bytes){(const uint8_t *)masks, 12}, pixels), 1,
                      LITERAL_BYTES("\xff\x80\1" OPAQUE_ALPHA));
    assert_decodes_to(encode_bmp(1, 1, 32, 6, (Bytes){(const uint8_t *)masks, 16}, pixels), 1,
                      LITERAL_BYTES("\xff\x80\1\x55"));
    assert_decodes_to(encode_bmp(1, 1, 32, 0, (Bytes){}, LITERAL_BYTES("cba\0")), 1,
                      LITERAL_BYTES("abc" OPAQUE_ALPHA));
}

static void test_bmp_invalid_formats_are_rejected(void **) {
    assert_decode_fails(encode_bmp(1, 1, 0, 4, PALETTE_BYTES, PALETTE_BYTES), TINCT_ERROR_UNSUPPORTED,
                        "compression 4");
    assert_decode_fails(encode_bmp(1, 1, 24, 1, PALETTE_BYTES, PALETTE_BYTES), TINCT_ERROR_INVALID_INPUT,
                        "24 bits per pixel");
    assert_decode_fails(encode_bmp(1, 1, 8, 0, (Bytes){}, PALETTE_BYTES), TINCT_ERROR_INVALID_INPUT,
                        "palette is missing");
}

static Bytes encode_radiance(const char *header_variables, const char *resolution_line, Bytes pixels) {
    const char *header = format_string("#?RADIANCE\n%s\n%s\n", header_variables, resolution_line);
    return concatenate_bytes((Bytes){(const uint8_t *)header, strlen(header)}, pixels);
}

static void assert_first_color(Bytes bytes, double red, double green, double blue) {
    const float *color = decode_valid_image(bytes)->pixels;
    for (int k = 0; k < 3; k++)
        assert_near(color[k], ((double[]){red, green, blue})[k], 1e-3);
}

static void test_hdr_divides_by_exposure_and_color_correction(void **) {
    const Bytes pixel_of_value_8 = LITERAL_BYTES("\x80\x80\x80\x84");
    assert_first_color(encode_radiance("EXPOSURE=2\r\nEXPOSURE= 4e0\r\n\r", "-Y 1 +X 1\r", pixel_of_value_8),
                       1, 1, 1);
    assert_first_color(encode_radiance("COLORCORR=1 2 4\n", "-Y 1 +X 1", pixel_of_value_8), 8, 4, 2);
    assert_first_color(encode_radiance("EXPOSURE=0\n\tEXPOSURE=2\n", "-Y 1 +X 1", pixel_of_value_8), 8, 8, 8);
}

static void test_hdr_format_selects_color_space(void **) {
    const Bytes white_pixel = LITERAL_BYTES("\xb3\xb3\xb3\x88"); // 179 lumens
    assert_first_color(encode_radiance("FORMAT=32-bit_rle_xyze\n", "-Y 1 +X 1", white_pixel), 1, 1, 1);
    assert_decode_fails(encode_radiance("FORMAT=ascii\n", "-Y 1 +X 1", white_pixel), TINCT_ERROR_UNSUPPORTED,
                        "FORMAT=ascii");
}

// Asserts that the red value of pixel i of the decoded `bytes` equals `expected_red_values[i]`.
static void assert_red_values(Bytes bytes, int width, const char *expected_red_values) {
    const Image *image = decode_valid_image(bytes);
    assert_int_equal(image->width, width);
    assert_int_equal(image_get_pixel_count(image), strlen(expected_red_values));
    for (size_t i = 0; expected_red_values[i]; i++)
        assert_near(((const float *)image->pixels)[4 * i], expected_red_values[i], 0);
    run_failure_sweeps(bytes);
}

static void test_hdr_resolution_line_selects_orientation(void **) {
    static const char *const cases[][2] = {
        {"-Y 2 +X 3", "abcdef"}, {"-Y 2 -X 3", "cbafed"}, {"+Y 2 +X 3", "defabc"}, {"+Y 2 -X 3", "fedcba"},
        {"+X 3 -Y 2", "acebdf"}, {"+X 3 +Y 2", "bdface"}, {"-X 3 -Y 2", "ecafdb"}, {"-X 3 +Y 2", "fdbeca"}};
    const Bytes pixels = LITERAL_BYTES("a..\210b..\210c..\210d..\210e..\210f..\210");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_red_values(encode_radiance("", cases[i][0], pixels), 3, cases[i][1]);
    assert_decode_fails(encode_radiance("", "-Y 2 +Y 3", pixels), TINCT_ERROR_INVALID_INPUT, "'-Y 2 +Y 3'");
}

static void test_hdr_original_run_length_encoding_decodes(void **) {
    const Bytes pixels = LITERAL_BYTES("a..\210\1\1\1\3b..\210");
    assert_red_values(encode_radiance("", "-Y 1 +X 5", pixels), 5, "aaaab");
    assert_decode_fails(encode_radiance("", "-Y 1 +X 3", pixels), TINCT_ERROR_INVALID_INPUT,
                        "exceeds its scanline");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tga_run_length_rows_start_at_bottom),
        cmocka_unit_test(test_tga_origin_selects_first_corner),
        cmocka_unit_test(test_tga_undeclared_alpha_is_used_only_as_cutout),
        cmocka_unit_test(test_tga_extension_area_overrides_alpha_bits),
        cmocka_unit_test(test_tga_16_bit_pixels_decode),
        cmocka_unit_test(test_tga_color_map_starts_at_first_index),
        cmocka_unit_test(test_bmp_run_length_codes_decode),
        cmocka_unit_test(test_bmp_packed_indices_decode_top_down),
        cmocka_unit_test(test_bmp_bit_fields_scale_to_bytes),
        cmocka_unit_test(test_bmp_invalid_formats_are_rejected),
        cmocka_unit_test(test_hdr_divides_by_exposure_and_color_correction),
        cmocka_unit_test(test_hdr_format_selects_color_space),
        cmocka_unit_test(test_hdr_resolution_line_selects_orientation),
        cmocka_unit_test(test_hdr_original_run_length_encoding_decodes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
