// The checksums are the CRC-32 of the RGBA32 output of the Basis Universal transcoder in three.js 0.188, for
// the same generated files, over all levels.
#include "ktx2_writer.h"

#include "base/memory.h"
#include "image/texture.h"
#include "support/test_image.h"

#include <string.h>
#include <zlib.h>

constexpr uint32_t VK_FORMAT_RGBA8_UNORM = 37;

static uint32_t compute_checksum(Ktx2File file) {
    const Image *image = decode_valid_image(write_ktx2(file));
    return (uint32_t)crc32_z(0, image->pixels, image_get_byte_count(image));
}

static void test_uastc_modes_match_reference_transcoder(void **) {
    static const uint32_t expected_checksums[UASTC_MODE_COUNT] = {
        0xCC5287D9, 0xF2340205, 0x7090216C, 0x441692ED, 0x34EF555E, 0xA29AC0A8, 0xE19814BA,
        0x2212F1A4, 0x2E63F542, 0x74B71687, 0x2E0E941F, 0xD2D0BC4E, 0xBA9A1DA2, 0xB888A7BD,
        0x3B252C54, 0xD01D1779, 0x96940A92, 0x191D1B18, 0xB66E0555};
    for (int mode_index = 0; mode_index < UASTC_MODE_COUNT; mode_index++)
        assert_int_equal(compute_checksum(generate_uastc_file(mode_index, 64, 64)),
                         expected_checksums[mode_index]);
}

static void test_etc1s_matches_reference_transcoder(void **) {
    assert_int_equal(compute_checksum(generate_etc1s_file((Etc1sOptions){96, 64, .level_count = 1})),
                     0x3A679FF2);
    assert_int_equal(compute_checksum(generate_etc1s_file((Etc1sOptions){67, 45, 4, .has_alpha = true})),
                     0x0B3FBEA7);
    const Etc1sOptions grayscale_options = {32, 32, 2, .is_grayscale = true, .has_raw_selectors = true};
    assert_int_equal(compute_checksum(generate_etc1s_file(grayscale_options)), 0xA6434968);
}

// A mode 1 block whose red endpoints are at bits 21 and 29, and whose first weight, at bit 69, is 21/64.
static void test_uastc_srgb_interpolation_follows_specification(void **) {
    for (uint64_t low_endpoint = 0; low_endpoint < 256; low_endpoint += 15) {
        for (uint64_t high_endpoint = 0; high_endpoint < 256; high_endpoint += 17) {
            const uint64_t block[2] = {0x35 | low_endpoint << 21 | high_endpoint << 29, 1 << 5};
            const Ktx2File file = {.width = 1,
                                   .height = 1,
                                   .color_model = 166,
                                   .is_srgb = true,
                                   .levels = {{(const uint8_t *)block, sizeof block}}};
            const uint8_t *pixel = decode_valid_image(write_ktx2(file))->pixels;
            assert_int_equal(
                pixel[0],
                ((low_endpoint << 8 | 0x80) * (64 - 21) + (high_endpoint << 8 | 0x80) * 21 + 32) >> 14);
        }
    }
}

static void test_supercompression_preserves_pixels(void **) {
    Ktx2File file = generate_uastc_file(9, 7, 5);
    file.levels[1] = generate_uastc_file(6, 3, 2).levels[0];
    const uint32_t expected_checksum = compute_checksum(file);
    for (int i = 0; i < 3; i++) {
        file.supercompression = (uint32_t[]){0, 2, 3}[i];
        assert_int_equal(compute_checksum(file), expected_checksum);
        run_failure_sweeps(write_ktx2(file));
    }
}

static void assert_pixel_decodes_to(Ktx2File file, const char *stored_bytes, const char *expected_rgba) {
    file.width = file.height = 1;
    file.levels[0] = (Bytes){(const uint8_t *)stored_bytes, strlen(stored_bytes)};
    assert_decodes_to(write_ktx2(file), 1, (Bytes){(const uint8_t *)expected_rgba, 4});
}

static void test_uncompressed_formats_expand_to_rgba(void **) {
    assert_pixel_decodes_to((Ktx2File){.vk_format = 9}, "r", "rrr\xff");
    assert_pixel_decodes_to((Ktx2File){.vk_format = 16}, "rg", "rg\0\xff");
    assert_pixel_decodes_to((Ktx2File){.vk_format = 29}, "rgb", "rgb\xff");
    assert_pixel_decodes_to((Ktx2File){.vk_format = 30}, "bgr", "rgb\xff");
    assert_pixel_decodes_to((Ktx2File){.vk_format = 43}, "rgba", "rgba");
    assert_pixel_decodes_to((Ktx2File){.vk_format = 50}, "bgra", "rgba");
}

static void test_swizzle_and_premultiplication_are_applied(void **) {
    assert_pixel_decodes_to((Ktx2File){16, .key = "KTXswizzle", .value = "rrrg"}, "la", "llla");
    assert_pixel_decodes_to((Ktx2File){44, .key = "KTXswizzle", .value = "b0r1"}, "bgra", "b\0r\xff");
    assert_pixel_decodes_to((Ktx2File){VK_FORMAT_RGBA8_UNORM, .flags = 1}, "   \x80", "@@@\x80");
}

static void test_two_channel_etc1s_moves_alpha_to_green(void **) {
    Ktx2File file = generate_etc1s_file((Etc1sOptions){1, 1, 1, .has_alpha = true});
    const uint8_t *rgba = decode_valid_image(write_ktx2(file))->pixels;
    memcpy(file.channel_ids, (uint8_t[]){3, 4}, 2);
    assert_decodes_to(write_ktx2(file), 1, (Bytes){(uint8_t[]){rgba[0], rgba[3], 0, 255}, 4});
}

static void test_orientation_flips_every_level(void **) {
    const Ktx2File file = {VK_FORMAT_RGBA8_UNORM,
                           1,
                           4,
                           .key = "KTXorientation",
                           .value = "ru",
                           .levels = {LITERAL_BYTES("aaaabbbbccccdddd"), LITERAL_BYTES("eeeeffff")}};
    assert_decodes_to(write_ktx2(file), 1, LITERAL_BYTES("ddddccccbbbbaaaaffffeeee"));
    const Ktx2File one_row_file = {VK_FORMAT_RGBA8_UNORM,
                                   2,
                                   0,
                                   .key = "KTXorientation",
                                   .value = "l",
                                   .levels = {LITERAL_BYTES("aaaabbbb")}};
    assert_decodes_to(write_ktx2(one_row_file), 2, LITERAL_BYTES("bbbbaaaa"));
}

static void test_texture_uses_stored_levels_and_generates_missing_levels(void **) {
    const Ktx2File file = {9, 4, 1, .levels = {LITERAL_BYTES("aaaa"), LITERAL_BYTES("xz")}};
    TinctTexture *texture = texture_create_from_image(decode_valid_image(write_ktx2(file)), (TinctSampler){},
                                                      0, nullptr, nullptr);
    assert_non_null(texture);
    assert_int_equal(texture->level_count, 3);
    for (int i = 0; i < 3; i++) {
        const int first_texel_index = texture->level_start[i] + (4 >> i) + 3; // inside the border
        assert_int_equal(((const uint8_t *)texture->texels)[4 * first_texel_index], "axy"[i]);
    }
    free(texture);
}

static Bytes replace_uint32(Bytes bytes, size_t offset, uint32_t new_value) {
    const Bytes modified_bytes = concatenate_bytes(bytes, (Bytes){});
    memcpy((uint8_t *)modified_bytes.data + offset, &new_value, sizeof new_value);
    return modified_bytes;
}

static void test_unsupported_features_are_rejected_by_name(void **) {
    Ktx2File file = generate_uastc_file(0, 4, 4);
    const Bytes bytes = write_ktx2(file);
    assert_decode_fails(replace_uint32(bytes, 28, 2), TINCT_ERROR_UNSUPPORTED, "a 3D texture");
    assert_decode_fails(replace_uint32(bytes, 32, 2), TINCT_ERROR_UNSUPPORTED, "a texture array");
    assert_decode_fails(replace_uint32(bytes, 36, 6), TINCT_ERROR_UNSUPPORTED, "a cube map");
    assert_decode_fails(replace_uint32(bytes, 44, 4), TINCT_ERROR_UNSUPPORTED, "supercompressionScheme 4");
    file.vk_format = 145;
    file.color_model = 134;
    assert_decode_fails(write_ktx2(file), TINCT_ERROR_UNSUPPORTED, "BC7 (vkFormat 145");
}

static void test_inconsistent_files_are_rejected(void **) {
    Ktx2File file = generate_uastc_file(0, 4, 4);
    const Bytes bytes = write_ktx2(file);
    assert_decode_fails(replace_uint32(bytes, 20, 1 << 20), TINCT_ERROR_LIMIT_EXCEEDED, "1048576x4");
    assert_decode_fails(replace_uint32(bytes, 20, 8), TINCT_ERROR_INVALID_INPUT,
                        "level 0 has 16 bytes, expected 32");
    assert_decode_fails(replace_uint32(bytes, 40, 4), TINCT_ERROR_INVALID_INPUT, "levelCount 4");
    assert_decode_fails(replace_uint32(bytes, 44, 2), TINCT_ERROR_INVALID_INPUT, "Zstandard");
    // Mode 19 is reserved, and mode 2 has no pattern 31.
    assert_decode_fails(replace_uint32(bytes, bytes.size - 16, 0x45), TINCT_ERROR_INVALID_INPUT,
                        "UASTC block 0");
    assert_decode_fails(replace_uint32(bytes, bytes.size - 16, 31 << 20 | 0x1D), TINCT_ERROR_INVALID_INPUT,
                        "UASTC block 0");
    file.key = "KTXswizzle";
    file.value = "rgbx";
    assert_decode_fails(write_ktx2(file), TINCT_ERROR_INVALID_INPUT, "KTXswizzle is 'rgbx'");
}

// The header lengths are consistent with the truncated sections, so only the bit streams can detect the
// truncation.
static void test_etc1s_rejects_each_truncated_section(void **) {
    const Ktx2File file = generate_etc1s_file((Etc1sOptions){40, 12, 1, .has_alpha = true});
    run_failure_sweeps(write_ktx2(file));
    static const size_t length_offsets[] = {4, 8, 12, 28, 36};
    for (size_t i = 0; i < COUNT_OF(length_offsets); i++) {
        Ktx2File truncated_file = file;
        truncated_file.global_data = replace_uint32(file.global_data, length_offsets[i], 9);
        assert_decode_fails(write_ktx2(truncated_file), TINCT_ERROR_INVALID_INPUT, "invalid");
    }
}

static TestImage load_sample_image(const char *sample_name, const char *extension) {
    const Image *image = decode_valid_image(
        read_file_bytes(require_shared_model(format_string("ktx2/%s.%s", sample_name, extension))));
    return (TestImage){image->width, image->height, .pixels = image->pixels};
}

static void test_sample_files_match_their_sources(void **) {
    static const char *const sample_names[] = {"Dot_C",          "Hex_N",     "Mechanical_N",
                                               "Mechanical_ORM", "Thickness", "grill_basecolor-alpha"};
    for (size_t i = 0; i < COUNT_OF(sample_names); i++) {
        const double psnr = compute_psnr(load_sample_image(sample_names[i], "ktx2"),
                                         load_sample_image(sample_names[i], "png"));
        if (psnr < 35)
            fail_msg("%s: the PSNR is %.1f dB, expected at least 35 dB", sample_names[i], psnr);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_uastc_modes_match_reference_transcoder),
        cmocka_unit_test(test_etc1s_matches_reference_transcoder),
        cmocka_unit_test(test_uastc_srgb_interpolation_follows_specification),
        cmocka_unit_test(test_supercompression_preserves_pixels),
        cmocka_unit_test(test_uncompressed_formats_expand_to_rgba),
        cmocka_unit_test(test_swizzle_and_premultiplication_are_applied),
        cmocka_unit_test(test_two_channel_etc1s_moves_alpha_to_green),
        cmocka_unit_test(test_orientation_flips_every_level),
        cmocka_unit_test(test_texture_uses_stored_levels_and_generates_missing_levels),
        cmocka_unit_test(test_unsupported_features_are_rejected_by_name),
        cmocka_unit_test(test_inconsistent_files_are_rejected),
        cmocka_unit_test(test_etc1s_rejects_each_truncated_section),
        cmocka_unit_test(test_sample_files_match_their_sources),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
