#include "frames.h"

#include "base/memory.h"
#include "image/image.h"

#include <string.h>

void generate_bands(uint8_t *pixels, const TinctWriterOptions *options, int frame_index) {
    uint64_t seed = (uint64_t)frame_index;
    const size_t row_size = 4 * (size_t)options->width;
    for (size_t i = 0; i < row_size * (size_t)options->height; i++) {
        const size_t band_index = (i / row_size / 90 + 2) % 3;
        const size_t channel_value = band_index == 0   ? 40
                                     : band_index == 1 ? i / 7
                                                       : (size_t)(256 * generate_unit_random(&seed));
        pixels[i] = i % 4 == 3 && !options->transparent ? 255 : (uint8_t)channel_value;
    }
}

bool write_frames_with_options(const char *file_name, TinctWriterOptions options,
                               TinctFileOptions file_options, int frame_count, FrameGenerator generate_frame,
                               TinctError *error) {
    const char *path = file_name[0] == '/' ? file_name : get_temporary_path(file_name);
    options.format = tinct_format_find(file_name, error);
    TinctWriter *writer = options.format ? tinct_writer_create(&options, error) : nullptr;
    bool has_succeeded = writer && tinct_writer_open_file(writer, path, frame_count, &file_options, error);
    for (int frame_index = 0; has_succeeded && frame_index < frame_count; frame_index++) {
        generate_frame(tinct_writer_pixels(writer), &options, frame_index);
        has_succeeded = tinct_writer_submit(writer, error);
    }
    has_succeeded = has_succeeded && tinct_writer_flush(writer, error);
    tinct_writer_destroy(writer);
    return has_succeeded;
}

bool write_frames(const char *file_name, TinctWriterOptions options, int frame_count,
                  FrameGenerator generate_frame, TinctError *error) {
    return write_frames_with_options(file_name, options, (TinctFileOptions){.can_overwrite = true},
                                     frame_count, generate_frame, error);
}

void assert_decoded_bands(const char *file_name, const TinctWriterOptions *options) {
    TinctError error;
    Image *image = image_load(get_temporary_path(file_name), &error);
    assert_ok(image, error);
    const size_t byte_count = 4 * (size_t)options->width * (size_t)options->height;
    uint8_t *expected_pixels = allocate_zeroed(byte_count, 1);
    generate_bands(expected_pixels, options, 0);
    assert_int_equal(image->width, options->width);
    assert_int_equal(image->height, options->height);
    assert_true(memcmp(image->pixels, expected_pixels, byte_count) == 0);
    free(expected_pixels);
    image_destroy(image);
}

TinctOutputInfo inspect_temporary_file(const char *file_name) {
    TinctOutputInfo output_info;
    TinctError error;
    assert_ok(tinct_inspect_output(get_temporary_path(file_name), &output_info, &error), error);
    return output_info;
}
