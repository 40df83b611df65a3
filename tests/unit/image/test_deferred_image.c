// ImageMagick encodes the inputs, and provides the expected pixels of the lossless formats.
#include "decode_support.h"

#include "base/memory.h"
#include "image/deferred_image.h"

#include <string.h>
#include <zlib.h>

// The pixel count exceeds the limit up to which image_open decodes immediately.
constexpr int IMAGE_WIDTH = 601;
constexpr int IMAGE_HEIGHT = 443;

// The left half is noise, and the right half is a gradient.
static Bytes encode_image(int width, int height, const char *convert_options, const char *file_name) {
    uint8_t *pixels = test_malloc(4 * (size_t)width * (size_t)height);
    uint64_t seed = 1;
    for (int i = 0; i < 4 * width * height; i++)
        pixels[i] =
            (uint8_t)(i / 4 % width < width / 2 ? (int)(256 * generate_unit_random(&seed)) : i / width / 7);
    write_temporary_file("source.rgba", pixels, 4 * (size_t)width * (size_t)height);
    test_free(pixels);
    assert_int_equal(run_command("convert -size %dx%d -depth 8 source.rgba %s %s", width, height,
                                 convert_options, file_name)
                         .exit_status,
                     0);
    return read_file_bytes(get_temporary_path(file_name));
}

static Image *open_deferred_image(Bytes bytes) {
    TinctError error;
    Image *image = image_open_in_file(bytes, nullptr, "image", &error);
    assert_ok(image, error);
    assert_null(image->pixels);
    return image;
}

typedef struct RowComparison {
    const Image *expected_image;
    int next_y;
} RowComparison;

static bool compare_row(void *row_comparison, int level_index, int y, const void *pixels) {
    RowComparison *comparison = row_comparison;
    const ImageView level = image_get_level(comparison->expected_image, level_index);
    assert_int_equal(y, comparison->next_y++);
    assert_int_equal(memcmp(pixels, get_texel_address(level, 0, y), (size_t)level.stride), 0);
    return true;
}

static void test_row_ranges_match_full_decode(void **) {
    static const char *const encodings[][2] = {{"-sampling-factor 2x2", "420.jpg"},
                                               {"-sampling-factor 1x2", "440.jpg"},
                                               {"-interlace JPEG", "progressive.jpg"},
                                               {"-quality 15", "filtered.png"},
                                               {"-quality 10 -interlace PNG", "interlaced.png"},
                                               {"-define webp:method=0", "lossy.webp"},
                                               {"-alpha off", "radiance.hdr"}};
    static constexpr RowRange row_ranges[] = {
        {0, IMAGE_HEIGHT}, {1, 2}, {32, 64}, {47, 49}, {209, IMAGE_HEIGHT}};
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        const Bytes bytes = encode_image(IMAGE_WIDTH, IMAGE_HEIGHT, encodings[i][0], encodings[i][1]);
        Image *image = open_deferred_image(bytes);
        RowComparison comparison = {.expected_image = decode_valid_image(bytes)};
        assert_int_equal(image_is_translucent(image), comparison.expected_image->has_alpha);
        for (size_t k = 0; k < COUNT_OF(row_ranges); k++) {
            comparison.next_y = row_ranges[k].begin;
            assert_true(image_read_rows(image, &(RowSink){row_ranges[k], compare_row, &comparison}, nullptr));
            assert_int_equal(comparison.next_y, row_ranges[k].end);
        }
        image_destroy(image);
    }
}

static void test_opaque_alpha_channel_is_not_translucent(void **) {
    Image *image = open_deferred_image(encode_image(
        IMAGE_WIDTH, IMAGE_HEIGHT, "-alpha opaque -quality 10 -define png:color-type=6", "opaque.png"));
    assert_true(image->has_alpha);
    assert_false(image_is_translucent(image));
    image_destroy(image);
}

static void test_image_retains_shared_file(void **) {
    const Bytes bytes = encode_image(IMAGE_WIDTH, IMAGE_HEIGHT, "", "shared.jpg");
    uint8_t *heap_block = malloc(bytes.size + 5);
    SharedFile *file = shared_file_create(heap_block);
    Image *image = image_open_in_file((Bytes){memcpy(heap_block + 5, bytes.data, bytes.size), bytes.size},
                                      file, "image", nullptr);
    shared_file_release(file);
    RowComparison comparison = {.expected_image = decode_valid_image(bytes)};
    assert_true(image &&
                image_read_rows(image, &(RowSink){{0, IMAGE_HEIGHT}, compare_row, &comparison}, nullptr));
    assert_int_equal(comparison.next_y, IMAGE_HEIGHT);
    image_destroy(image);
}

// ---- PNG filters ----

static uint8_t *append_chunk(uint8_t *cursor, const char *type, const uint8_t *payload, size_t payload_size) {
    const uint32_t length_field = __builtin_bswap32((uint32_t)payload_size);
    memcpy(mempcpy(mempcpy(cursor, &length_field, 4), type, 4), payload, payload_size);
    const uint32_t crc = __builtin_bswap32((uint32_t)crc32(0, cursor + 4, (unsigned)payload_size + 4));
    return mempcpy(cursor + 8 + payload_size, &crc, 4);
}

// Any bytes are valid filtered data. The rows cycle through the five filters, and each IDAT chunk has 50
// bytes.
static Bytes encode_random_png(uint8_t color_type, uint8_t bit_depth, int pixel_size,
                               uint8_t last_row_filter_type) {
    constexpr uint8_t SIDE_LENGTH = 11;
    uint8_t filtered_rows[SIDE_LENGTH * (8 * SIDE_LENGTH + 1)];
    const int row_size = pixel_size * SIDE_LENGTH + 1;
    uint64_t seed = color_type;
    for (int i = 0; i < SIDE_LENGTH * row_size; i++)
        filtered_rows[i] =
            (uint8_t)(i % row_size ? (int)(256 * generate_unit_random(&seed)) : 4 - i / row_size % 5);
    filtered_rows[(SIDE_LENGTH - 1) * row_size] = last_row_filter_type;
    uint8_t zlib_stream[2 * sizeof filtered_rows];
    uLongf zlib_stream_size = sizeof zlib_stream;
    assert_int_equal(compress(zlib_stream, &zlib_stream_size, filtered_rows, (uLong)(SIDE_LENGTH * row_size)),
                     Z_OK);
    uint8_t png_bytes[4 * sizeof filtered_rows];
    uint8_t *cursor =
        append_chunk(mempcpy(png_bytes, "\x89PNG\r\n\x1a\n", 8), "IHDR",
                     (uint8_t[13]){[3] = SIDE_LENGTH, [7] = SIDE_LENGTH, bit_depth, color_type}, 13);
    for (size_t offset = 0; offset < zlib_stream_size; offset += 50)
        cursor = append_chunk(cursor, "IDAT", zlib_stream + offset, MIN(zlib_stream_size - offset, 50));
    cursor = append_chunk(cursor, "IEND", zlib_stream, 0);
    return concatenate_bytes((Bytes){png_bytes, (size_t)(cursor - png_bytes)}, (Bytes){});
}

static void test_png_filters_match_imagemagick(void **) {
    static constexpr uint8_t color_types[] = {0, 4, 2, 6};
    for (int i = 0; i < 8; i++) {
        const int sample_size = 1 + i / 4;
        const Bytes bytes =
            encode_random_png(color_types[i % 4], (uint8_t)(8 * sample_size), (i % 4 + 1) * sample_size, 4);
        write_temporary_file("random.png", bytes.data, bytes.size);
        assert_int_equal(run_command("convert random.png -depth 16 -endian MSB expected.rgba").exit_status,
                         0);
        const Bytes samples = read_file_bytes(get_temporary_path("expected.rgba"));
        for (size_t k = 0; k < samples.size / 2; k++)
            ((uint8_t *)samples.data)[k] = samples.data[2 * k];
        assert_decodes_to(bytes, 11, (Bytes){samples.data, samples.size / 2});
    }
    assert_decode_fails(encode_random_png(2, 8, 3, 5), TINCT_ERROR_INVALID_INPUT,
                        "row 10 has the filter type 5");
    assert_decode_fails(encode_random_png(6, 8, 3, 4), TINCT_ERROR_INVALID_INPUT, "ends before the last row");
}

// ---- Corruption ----

static void assert_open_fails(Bytes bytes) {
    TinctError error;
    assert_null(image_open_in_file(bytes, nullptr, "image", &error));
    assert_contains(error.message, "truncated or corrupt");
    assert_int_equal(error.code, TINCT_ERROR_INVALID_INPUT);
}

static void test_open_detects_truncation_and_checksum_errors(void **) {
    static const char *const file_names[] = {"truncated.jpg", "truncated.hdr", "truncated.webp",
                                             "truncated.png"};
    Bytes bytes = {};
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        bytes = encode_image(IMAGE_WIDTH, IMAGE_HEIGHT, "-alpha off -quality 10 -define webp:method=0",
                             file_names[i]);
        assert_open_fails((Bytes){bytes.data, bytes.size - 500});
    }
    ((uint8_t *)bytes.data)[bytes.size / 2] ^= 1;
    assert_open_fails(bytes);
}

static void count_warning(void *warning_count, const char *message) {
    assert_contains(message, "image: this JPEG image is truncated or corrupt");
    assert_contains(message, "; the texture is ignored");
    ++*(int *)warning_count;
}

static void test_entropy_error_is_reported_once_after_decoding(void **) {
    const Bytes bytes = encode_image(IMAGE_WIDTH, IMAGE_HEIGHT, "", "corrupt.jpg");
    memcpy((uint8_t *)bytes.data + bytes.size / 2, "\xff\xd9", 2);
    Image *image = open_deferred_image(bytes);
    assert_false(image_is_corrupt(image));
    TinctError error;
    assert_true(image_validate(image, &error) && image_is_corrupt(image));
    assert_false(image_report_corruption(image, &(Reporter){.is_strict = true}, &error));
    assert_int_equal(error.code, TINCT_ERROR_STRICT_WARNING);
    int warning_count = 0;
    const Reporter reporter = {count_warning, .user = &warning_count};
    assert_true(image_report_corruption(image, &reporter, &error) &&
                image_load_pixels(image, &reporter, &error));
    assert_int_equal(warning_count, 1);
    assert_memory_equal(image->pixels, "\xff\xff\xff\xff", 4);
    image_set_required(image);
    assert_false(image_report_corruption(image, &reporter, &error));
    assert_int_equal(error.code, TINCT_ERROR_INVALID_INPUT);
    image_destroy(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_row_ranges_match_full_decode),
        cmocka_unit_test(test_opaque_alpha_channel_is_not_translucent),
        cmocka_unit_test(test_image_retains_shared_file),
        cmocka_unit_test(test_png_filters_match_imagemagick),
        cmocka_unit_test(test_open_detects_truncation_and_checksum_errors),
        cmocka_unit_test(test_entropy_error_is_reported_once_after_decoding),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
