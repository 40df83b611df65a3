// Decodes each format with ffmpeg or ImageMagick, and checks frame count, timestamps, color and alpha.
#include "frames.h"

#include "base/file.h"
#include "base/memory.h"

#include <string.h>

constexpr int FRAME_WIDTH = 95;
constexpr int FRAME_HEIGHT = 33;
constexpr int FRAME_COUNT = 5;
constexpr int FPS = 25;
constexpr int SQUARE_SIZE = 16;
static const uint8_t SQUARE_COLOR[4] = {200, 120, 40, 255};

// A square that advances by its width each frame, on a transparent or black background. One corner pixel is
// omitted, because ImageMagick 6 fills the canvas around a fully opaque WebP frame with black.
static void generate_square(uint8_t *pixels, const TinctWriterOptions *options, int frame_index) {
    const uint8_t background_pixel[4] = {0, 0, 0, options->transparent ? 0 : 255};
    for (int i = 0; i < FRAME_WIDTH * FRAME_HEIGHT; i++) {
        const bool is_inside_square = i % FRAME_WIDTH / SQUARE_SIZE == frame_index &&
                                      i / FRAME_WIDTH < SQUARE_SIZE &&
                                      i % FRAME_WIDTH % SQUARE_SIZE + i / FRAME_WIDTH > 0;
        memcpy(pixels + 4 * i, is_inside_square ? SQUARE_COLOR : background_pixel, 4);
    }
}

static void write_squares(const char *file_name, int frame_count, double fps, bool is_transparent) {
    const TinctWriterOptions options = {
        .width = FRAME_WIDTH, .height = FRAME_HEIGHT, .fps = fps, .transparent = is_transparent};
    TinctError error;
    assert_ok(write_frames(file_name, options, frame_count, generate_square, &error), error);
}

static void assert_pixel_near(const uint8_t *pixel, const uint8_t expected_pixel[4], int tolerance) {
    for (int channel = expected_pixel[3] == 0 ? 3 : 0; channel < 4; channel++)
        assert_near(pixel[channel], expected_pixel[channel], tolerance);
}

// `decode_command` prints raw frames. Earlier positions of the square must show the background.
static void assert_decoded_squares(const char *decode_command, int frame_count,
                                   const uint8_t background_pixel[4], int tolerance) {
    assert_int_equal(run_command("%s >decoded", decode_command).exit_status, 0);
    Bytes decoded_bytes;
    TinctError error;
    assert_ok(file_read(get_temporary_path("decoded"), &decoded_bytes, &error), error);
    assert_int_equal(decoded_bytes.size, frame_count * FRAME_WIDTH * FRAME_HEIGHT * 4);
    for (int frame_index = 0; frame_index < frame_count; frame_index++) {
        const uint8_t *row =
            decoded_bytes.data + 4 * FRAME_WIDTH * (frame_index * FRAME_HEIGHT + SQUARE_SIZE / 2);
        for (int square_index = 0; square_index < FRAME_COUNT; square_index++)
            assert_pixel_near(row + 4 * (square_index * SQUARE_SIZE + SQUARE_SIZE / 2),
                              square_index == frame_index ? SQUARE_COLOR : background_pixel, tolerance);
    }
    file_release(&decoded_bytes);
}

static const char *format_ffmpeg_command(const char *input_options) {
    return format_string(
        "ffmpeg -v error %s -fps_mode passthrough -vf format=rgba,crop=%d:%d:0:0 -f rawvideo -",
        input_options, FRAME_WIDTH, FRAME_HEIGHT);
}

static const char *format_imagemagick_command(const char *file_name) {
    return format_string("convert %s -coalesce -depth 8 rgba:-", file_name);
}

static const char *probe_timestamps(const char *file_name) {
    return run_command(
               "ffprobe -v error -show_entries packet=pts_time -of default=nw=1:nk=1 %s | sort | xargs",
               file_name)
        .standard_output;
}

static const uint8_t TRANSPARENT_PIXEL[4] = {0, 0, 0, 0};
static const uint8_t BLACK_PIXEL[4] = {0, 0, 0, 255};
static const uint8_t WHITE_PIXEL[4] = {255, 255, 255, 255};
static const char EXPECTED_TIMESTAMPS[] = "0.000000 0.040000 0.080000 0.120000 0.160000\n";

static void test_apng_round_trips_pixels_and_timestamps(void **) {
    write_squares("animation.apng", FRAME_COUNT, FPS, true);
    assert_decoded_squares(format_ffmpeg_command("-i animation.apng"), FRAME_COUNT, TRANSPARENT_PIXEL, 0);
    assert_string_equal(probe_timestamps("animation.apng"), EXPECTED_TIMESTAMPS);
    write_squares("animation.png", FRAME_COUNT, 29.97, false);
    assert_decoded_squares(format_ffmpeg_command("-i animation.png"), FRAME_COUNT, BLACK_PIXEL, 0);
    assert_contains(probe_timestamps("animation.png"), "0.000000 0.03337");
}

static void test_gif_round_trips_pixels_and_delays(void **) {
    write_squares("animation.gif", FRAME_COUNT, FPS, true);
    assert_decoded_squares(format_imagemagick_command("animation.gif"), FRAME_COUNT, TRANSPARENT_PIXEL, 2);
    assert_string_equal(run_command("identify -format '%%T ' animation.gif").standard_output, "4 4 4 4 4 ");
    write_squares("animation.gif", FRAME_COUNT, FPS, false);
    assert_decoded_squares(format_imagemagick_command("animation.gif"), FRAME_COUNT, BLACK_PIXEL, 2);
}

static void test_mp4_round_trips_pixels_and_timestamps(void **) {
    write_squares("animation.mp4", FRAME_COUNT, FPS, true);
    assert_decoded_squares(format_ffmpeg_command("-i animation.mp4"), FRAME_COUNT, WHITE_PIXEL, 5);
    assert_string_equal(probe_timestamps("animation.mp4"), EXPECTED_TIMESTAMPS);
}

static void test_webm_round_trips_alpha_and_timestamps(void **) {
    write_squares("animation.webm", FRAME_COUNT, FPS, true);
    // ffmpeg's native VP9 decoder drops the alpha.
    assert_decoded_squares(format_ffmpeg_command("-c:v libvpx-vp9 -i animation.webm"), FRAME_COUNT,
                           TRANSPARENT_PIXEL, 5);
    assert_string_equal(probe_timestamps("animation.webm"), EXPECTED_TIMESTAMPS);
}

static void test_animated_webp_round_trips_pixels_and_delays(void **) {
    write_squares("animation.webp", FRAME_COUNT, FPS, true);
    assert_decoded_squares(format_imagemagick_command("animation.webp"), FRAME_COUNT, TRANSPARENT_PIXEL, 5);
    assert_string_equal(run_command("identify -format '%%T ' animation.webp").standard_output, "4 4 4 4 4 ");
}

static void test_stills_and_raw_frames_round_trip_pixels(void **) {
    write_squares("still.webp", 1, FPS, true);
    assert_decoded_squares(format_imagemagick_command("still.webp"), 1, TRANSPARENT_PIXEL, 5);
    write_squares("still.jpeg", 1, FPS, true);
    assert_decoded_squares(format_imagemagick_command("still.jpeg"), 1, WHITE_PIXEL, 3);
    write_squares("frames.rgba", FRAME_COUNT, FPS, true);
    assert_decoded_squares("cat frames.rgba", FRAME_COUNT, TRANSPARENT_PIXEL, 0);
    TinctError error;
    assert_false(
        write_frames("two.jpg", (TinctWriterOptions){.width = 1, .height = 1}, 2, generate_square, &error));
    assert_contains(error.message, "cannot store 2 frames");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_apng_round_trips_pixels_and_timestamps),
        cmocka_unit_test(test_gif_round_trips_pixels_and_delays),
        cmocka_unit_test(test_mp4_round_trips_pixels_and_timestamps),
        cmocka_unit_test(test_webm_round_trips_alpha_and_timestamps),
        cmocka_unit_test(test_animated_webp_round_trips_pixels_and_delays),
        cmocka_unit_test(test_stills_and_raw_frames_round_trip_pixels),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
