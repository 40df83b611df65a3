// The parallel PNG encoder and DEFLATE stream concatenation.
#include "frames.h"

#include "base/memory.h"
#include "output/deflate_join.h"

#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

static void test_png_is_lossless_and_rgb_when_opaque(void **) {
    constexpr int COLOR_TYPE_OFFSET = 25;
    const int image_sizes[][2] = {{1, 1}, {3, 2}, {5, 700}, {16384, 9}, {701, 523}};
    for (size_t i = 0; i < 2 * COUNT_OF(image_sizes); i++) {
        const TinctWriterOptions options = {
            .width = image_sizes[i / 2][0], .height = image_sizes[i / 2][1], .transparent = i % 2};
        TinctError error;
        assert_ok(write_frames("bands.png", options, 1, generate_bands, &error), error);
        assert_decoded_bands("bands.png", &options);
        const CommandResult od_result = run_command("od -An -tu1 -j%d -N1 bands.png", COLOR_TYPE_OFFSET);
        assert_contains(od_result.standard_output, options.transparent ? "6" : "2");
    }
}

static void test_png_bytes_are_independent_of_thread_count(void **) {
    const int thread_counts[] = {1, 2, 7};
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        const TinctWriterOptions options = {.width = 900, .height = 700, .threads = thread_counts[i]};
        TinctError error;
        assert_ok(write_frames(format_string("%d.png", thread_counts[i]), options, 3, generate_bands, &error),
                  error);
    }
    assert_int_equal(run_command("cmp 1.png 2.png && cmp 1.png 7.png").exit_status, 0);
}

static void assert_inflated_bytes(uint8_t *stream, size_t stream_size, const uint8_t *expected_bytes,
                                  size_t uncompressed_size) {
    uint8_t *decoded_bytes = allocate_zeroed(uncompressed_size, 1);
    z_stream decoder = {.next_in = stream,
                        .avail_in = stream_size,
                        .next_out = decoded_bytes,
                        .avail_out = uncompressed_size};
    assert_int_equal(inflateInit2(&decoder, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&decoder, Z_FINISH), Z_STREAM_END);
    assert_int_equal(decoder.total_in, stream_size);
    assert_int_equal(decoder.total_out, uncompressed_size);
    assert_true(memcmp(decoded_bytes, expected_bytes, uncompressed_size) == 0);
    inflateEnd(&decoder);
    free(decoded_bytes);
}

// The many short segments end at every bit offset, and in stored, fixed and dynamic blocks.
static void test_concatenated_deflate_streams_decode_as_one(void **) {
    constexpr size_t SEGMENT_COUNT = 400;
    constexpr size_t MAX_SEGMENT_SIZE = 3000;
    uint8_t *source_bytes = allocate_zeroed(SEGMENT_COUNT, MAX_SEGMENT_SIZE);
    uint8_t *stream = allocate_zeroed(SEGMENT_COUNT, 2 * MAX_SEGMENT_SIZE);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    uint64_t random_state = 1;
    size_t uncompressed_size = 0;
    size_t stream_size = 0;
    for (size_t segment_index = 0; segment_index < SEGMENT_COUNT; segment_index++) {
        const size_t segment_size =
            1 + (size_t)(generate_unit_random(&random_state) * (segment_index % 2 ? MAX_SEGMENT_SIZE : 120));
        for (size_t i = 0; i < segment_size; i++)
            source_bytes[uncompressed_size + i] =
                (uint8_t)(generate_unit_random(&random_state) * (1 << segment_index % 9));
        uint8_t *stream_end = stream + stream_size;
        const size_t compressed_size = libdeflate_deflate_compress(
            compressor, source_bytes + uncompressed_size, segment_size, stream_end, 2 * MAX_SEGMENT_SIZE);
        stream_size +=
            segment_index == SEGMENT_COUNT - 1 ? compressed_size : deflate_make_appendable(stream_end);
        uncompressed_size += segment_size;
    }
    assert_inflated_bytes(stream, stream_size, source_bytes, uncompressed_size);
    libdeflate_free_compressor(compressor);
    free(stream);
    free(source_bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_png_is_lossless_and_rgb_when_opaque),
        cmocka_unit_test(test_png_bytes_are_independent_of_thread_count),
        cmocka_unit_test(test_concatenated_deflate_streams_decode_as_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
