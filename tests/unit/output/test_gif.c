// The GIF encoder's quantization, frame differences and LZW coding, decoded by ImageMagick.
#include "frames.h"

#include "base/file.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

// Three LZW segments, whose boundaries are within rows.
constexpr int WIDTH = 431;
constexpr int HEIGHT = 320;
constexpr int PIXEL_COUNT = WIDTH * HEIGHT;
constexpr int FRAME_COUNT = 3;
static const TinctWriterOptions OPAQUE_OPTIONS = {.width = WIDTH, .height = HEIGHT};

static uint8_t decoded_frames[FRAME_COUNT][PIXEL_COUNT][4];
static uint8_t expected_frames[FRAME_COUNT][PIXEL_COUNT][4];

// Fills `decoded_frames` and `expected_frames`.
static void encode_and_decode_frames(TinctWriterOptions options, int frame_count,
                                     FrameGenerator generate_frame) {
    TinctError error;
    assert_ok(write_frames("frames.gif", options, frame_count, generate_frame, &error), error);
    assert_int_equal(
        run_command("convert -regard-warnings frames.gif -coalesce -depth 8 rgba:decoded").exit_status, 0);
    Bytes decoded_bytes;
    assert_ok(file_read(get_temporary_path("decoded"), &decoded_bytes, &error), error);
    assert_int_equal(decoded_bytes.size, (size_t)frame_count * sizeof decoded_frames[0]);
    memcpy(decoded_frames, decoded_bytes.data, decoded_bytes.size);
    file_release(&decoded_bytes);
    for (int i = 0; i < frame_count; i++)
        generate_frame(expected_frames[i][0], &options, i);
}

static int noise_color_count;

static void generate_indexed_noise(uint8_t *pixels, const TinctWriterOptions *, int frame_index) {
    uint64_t random_state = (uint64_t)frame_index;
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const int color_index = (int)(noise_color_count * generate_unit_random(&random_state));
        memcpy(
            pixels + 4 * i,
            (uint8_t[]){(uint8_t)color_index, (uint8_t)(color_index * 77), (uint8_t)(color_index / 4), 255},
            4);
    }
}

// Noise fills the dictionary many times. An animation reserves one index for transparency.
static void test_frames_within_palette_size_are_lossless(void **) {
    const struct {
        int color_count, frame_count;
    } cases[] = {{1, 2}, {3, 2}, {4, 2}, {255, 3}, {256, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        noise_color_count = cases[i].color_count;
        encode_and_decode_frames(OPAQUE_OPTIONS, cases[i].frame_count, generate_indexed_noise);
        assert_int_equal(
            memcmp(decoded_frames, expected_frames, (size_t)cases[i].frame_count * sizeof decoded_frames[0]),
            0);
    }
}

static bool is_in_moving_square(int pixel_index, int frame_index) {
    return pixel_index % WIDTH / 40 == frame_index + 1 && pixel_index / WIDTH / 40 == 2;
}

// A gradient of 65,536 colors with a moving square, whose alpha equals the opacity threshold.
static void generate_gradient(uint8_t *pixels, const TinctWriterOptions *options, int frame_index) {
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const bool is_in_square = is_in_moving_square(i, frame_index);
        const uint8_t alpha = options->transparent ? 127 + is_in_square : 255;
        const uint8_t color[] = {(uint8_t)(i % WIDTH * 256 / WIDTH), (uint8_t)(i / WIDTH * 256 / HEIGHT),
                                 is_in_square ? 200 : 60, alpha};
        memcpy(pixels + 4 * i, color, sizeof color);
    }
}

// The root mean square, over blocks of `block_size` by `block_size` pixels, of the red channel's mean error.
static double measure_block_error(int block_size) {
    const int column_count = WIDTH / block_size;
    const int block_count = column_count * (HEIGHT / block_size);
    double squared_error_sum = 0;
    for (int block_index = 0; block_index < block_count; block_index++) {
        const int first_pixel_index =
            (block_index / column_count * WIDTH + block_index % column_count) * block_size;
        double error_sum = 0;
        for (int k = 0; k < block_size * block_size; k++) {
            const int i = first_pixel_index + k / block_size * WIDTH + k % block_size;
            error_sum += decoded_frames[0][i][0] - expected_frames[0][i][0];
        }
        squared_error_sum += pow(error_sum / (block_size * block_size), 2);
    }
    return sqrt(squared_error_sum / block_count);
}

// 256 colors divide the gradient into steps of 16, whose error is 16 / sqrt(12) = 4.6 without dithering, and
// 4.4 in blocks of 8 by 8 pixels.
static void test_dithering_preserves_local_mean_of_gradient(void **) {
    encode_and_decode_frames(OPAQUE_OPTIONS, 1, generate_gradient);
    assert_near(measure_block_error(1), 0, 7);
    assert_near(measure_block_error(8), 0, 2);
}

static void test_opaque_animation_stores_only_changed_pixels(void **) {
    encode_and_decode_frames(OPAQUE_OPTIONS, FRAME_COUNT, generate_gradient);
    assert_string_equal(run_command("identify -format '%%wx%%h%%O ' frames.gif").standard_output,
                        "431x320+0+0 80x40+40+80 80x40+80+80 ");
    for (int i = 0; i < PIXEL_COUNT; i++) {
        if (!is_in_moving_square(i, 1) && !is_in_moving_square(i, 2))
            assert_memory_equal(decoded_frames[2][i], decoded_frames[1][i], 4);
        else
            for (int channel = 0; channel < 4; channel++)
                assert_near(decoded_frames[2][i][channel], expected_frames[2][i][channel], 4);
    }
}

static void test_transparent_animation_thresholds_alpha_and_clears_frames(void **) {
    encode_and_decode_frames((TinctWriterOptions){.width = WIDTH, .height = HEIGHT, .transparent = true},
                             FRAME_COUNT, generate_gradient);
    for (int frame_index = 0; frame_index < FRAME_COUNT; frame_index++)
        for (int i = 0; i < PIXEL_COUNT; i++)
            assert_int_equal(decoded_frames[frame_index][i][3],
                             is_in_moving_square(i, frame_index) ? 255 : 0);
}

static void generate_transparent_frame(uint8_t *pixels, const TinctWriterOptions *, int) {
    memset(pixels, 0, sizeof expected_frames[0]);
}

static void test_fully_transparent_frames_are_valid(void **) {
    encode_and_decode_frames((TinctWriterOptions){.width = WIDTH, .height = HEIGHT, .transparent = true}, 2,
                             generate_transparent_frame);
    for (int i = 0; i < 2 * PIXEL_COUNT; i++)
        assert_int_equal(decoded_frames[i / PIXEL_COUNT][i % PIXEL_COUNT][3], 0);
}

// The noise band has enough colors for the histogram's last merge level.
static void test_output_does_not_depend_on_thread_count(void **) {
    const FrameGenerator generators[] = {generate_bands, generate_gradient};
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        for (int thread_count = 1; thread_count <= 3; thread_count += 2) {
            const TinctWriterOptions options = {.width = WIDTH, .height = HEIGHT, .threads = thread_count};
            TinctError error;
            assert_ok(write_frames(format_string("%d.gif", thread_count), options, 2, generators[i], &error),
                      error);
        }
        assert_int_equal(run_command("cmp 1.gif 3.gif").exit_status, 0);
    }
}

static void test_rounded_delays_do_not_accumulate_error(void **) {
    TinctError error;
    assert_ok(write_frames("delays.gif", (TinctWriterOptions){.width = 1, .height = 1, .fps = 30}, 6,
                           generate_bands, &error),
              error);
    assert_string_equal(run_command("identify -format '%%T ' delays.gif").standard_output, "3 4 3 3 4 3 ");
}

static void test_gif_frame_rate_is_limited(void **) {
    TinctWriterOptions options = {.width = 8, .height = 8, .fps = 60};
    TinctError error;
    assert_false(write_frames("fast.gif", options, 3, generate_bands, &error));
    assert_int_equal(error.code, TINCT_ERROR_LIMIT_EXCEEDED);
    assert_contains(error.message, "to 50 frames per second (fps=60)");
    assert_ok(write_frames("still.gif", options, 1, generate_bands, &error), error);
    options.fps = 50;
    assert_ok(write_frames("fast.gif", options, 3, generate_bands, &error), error);
    assert_string_equal(run_command("identify -format '%%T ' fast.gif").standard_output, "2 2 2 ");
    options.fps = 0.002;
    assert_ok(write_frames("slow.gif", options, 2, generate_bands, &error), error);
    assert_string_equal(run_command("identify -format '%%T ' slow.gif").standard_output, "50000 50000 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_frames_within_palette_size_are_lossless),
        cmocka_unit_test(test_dithering_preserves_local_mean_of_gradient),
        cmocka_unit_test(test_opaque_animation_stores_only_changed_pixels),
        cmocka_unit_test(test_transparent_animation_thresholds_alpha_and_clears_frames),
        cmocka_unit_test(test_fully_transparent_frames_are_valid),
        cmocka_unit_test(test_output_does_not_depend_on_thread_count),
        cmocka_unit_test(test_rounded_delays_do_not_accumulate_error),
        cmocka_unit_test(test_gif_frame_rate_is_limited),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
