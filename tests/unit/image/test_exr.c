// OpenEXR's RGBA interface and ffmpeg encode the inputs.
#include "decode_support.h"

#include "base/memory.h"
#include "support/test_image.h"

#include <ImfCRgbaFile.h>
#include <math.h>
#include <string.h>

constexpr int IMAGE_WIDTH = 22;
constexpr int IMAGE_HEIGHT = 36;
constexpr int MIN_X = -4;
constexpr int MIN_Y = 6;

typedef struct ExrCase {
    int compression, channel_mask;
    double tolerance; // relative to the expected value
    bool is_tiled;
} ExrCase;

static float get_expected_value(int x, int y, int channel) {
    return (float[]){2 + x / 32.0F, 1 + y / 64.0F, 1.5F, 0.5F}[channel];
}

static void write_pixels(const char *path, ImfHeader *header, ExrCase test_case, const ImfRgba *pixels) {
    const ImfRgba *origin_pixel = pixels - (MIN_Y * IMAGE_WIDTH + MIN_X);
    if (test_case.is_tiled) {
        ImfTiledOutputFile *file = ImfOpenTiledOutputFile(path, header, test_case.channel_mask, 16, 16,
                                                          IMF_ONE_LEVEL, IMF_ROUND_DOWN);
        assert_true(file && ImfTiledOutputSetFrameBuffer(file, origin_pixel, 1, IMAGE_WIDTH) &&
                    ImfTiledOutputWriteTiles(file, 0, IMAGE_WIDTH / 16, 0, IMAGE_HEIGHT / 16, 0, 0) &&
                    ImfCloseTiledOutputFile(file));
    } else {
        ImfOutputFile *file = ImfOpenOutputFile(path, header, test_case.channel_mask);
        assert_true(file && ImfOutputSetFrameBuffer(file, origin_pixel, 1, IMAGE_WIDTH) &&
                    ImfOutputWritePixels(file, IMAGE_HEIGHT) && ImfCloseOutputFile(file));
    }
}

static Bytes encode_exr(ExrCase test_case) {
    // With MIN_Y padding rows, the address of pixel (0, 0) is inside the array.
    static ImfRgba padded_rows[MIN_Y + IMAGE_HEIGHT][IMAGE_WIDTH];
    for (int i = 0; i < IMAGE_WIDTH * IMAGE_HEIGHT; i++) {
        const float alpha = test_case.channel_mask & IMF_WRITE_A ? get_expected_value(0, 0, 3) : 1;
        float components[4] = {[3] = alpha};
        for (int k = 0; k < 3; k++)
            components[k] = alpha * get_expected_value(i % IMAGE_WIDTH, i / IMAGE_WIDTH, k);
        ImfFloatToHalfArray(4, components, (ImfHalf *)&padded_rows[MIN_Y + i / IMAGE_WIDTH][i % IMAGE_WIDTH]);
    }
    ImfHeader *header = ImfNewHeader();
    ImfHeaderSetDataWindow(header, MIN_X, MIN_Y, MIN_X + IMAGE_WIDTH - 1, MIN_Y + IMAGE_HEIGHT - 1);
    ImfHeaderSetCompression(header, test_case.compression);
    write_pixels(get_temporary_path("image.exr"), header, test_case,
                 (const ImfRgba *)padded_rows + MIN_Y * IMAGE_WIDTH);
    ImfDeleteHeader(header);
    return read_file_bytes(get_temporary_path("image.exr"));
}

static void assert_round_trip(ExrCase test_case) {
    const Image *image = decode_valid_image(encode_exr(test_case));
    assert_true(image->is_hdr && image->width == IMAGE_WIDTH && image->height == IMAGE_HEIGHT);
    assert_int_equal(image->has_alpha, (test_case.channel_mask & IMF_WRITE_A) != 0);
    for (int i = 0; i < 4 * IMAGE_WIDTH * IMAGE_HEIGHT; i++) {
        const float expected_value =
            i % 4 == 3 && !image->has_alpha
                ? 1
                : get_expected_value(i / 4 % IMAGE_WIDTH, i / 4 / IMAGE_WIDTH, i % 4);
        const float actual_value = ((const float *)image->pixels)[i];
        if (!(fabsf(actual_value - expected_value) <= test_case.tolerance * expected_value))
            fail_msg("compression %d: component %d is %g, expected %g", test_case.compression, i,
                     actual_value, expected_value);
    }
}

static void test_every_compression_decodes(void **) {
    for (int compression = IMF_NO_COMPRESSION; compression <= IMF_DWAB_COMPRESSION; compression++) {
        const double tolerance = compression >= IMF_B44_COMPRESSION ? 0.03 : 0;
        assert_round_trip((ExrCase){compression, IMF_WRITE_RGB, tolerance, .is_tiled = false});
        assert_round_trip((ExrCase){compression, IMF_WRITE_RGBA, tolerance, .is_tiled = true});
    }
}

static void test_luminance_channels_decode(void **) {
    assert_round_trip((ExrCase){IMF_ZIP_COMPRESSION, IMF_WRITE_YC, .tolerance = 0.03});
    const float *gray_pixel = decode_valid_image(encode_exr((ExrCase){.channel_mask = IMF_WRITE_YA}))->pixels;
    for (int k = 0; k < 3; k++)
        assert_near(gray_pixel[k], 0.2126 * 2 + 0.7152 * 1 + 0.0722 * 1.5, 0.01);
}

static void test_truncation_and_allocation_failure_are_reported(void **) {
    run_failure_sweeps(encode_exr((ExrCase){IMF_ZIP_COMPRESSION, IMF_WRITE_RGBA, .is_tiled = true}));
    run_failure_sweeps(encode_exr((ExrCase){IMF_DWAA_COMPRESSION, .channel_mask = IMF_WRITE_RGB}));
}

// Writes float.exr with two pixels. `planes` holds the green, blue and red planes.
static Bytes encode_float_exr(const float planes[6]) {
    write_temporary_file("planes.raw", planes, sizeof(float[6]));
    assert_int_equal(
        run_command("ffmpeg -y -f rawvideo -pix_fmt gbrpf32le -s 2x1 -i planes.raw float.exr").exit_status,
        0);
    return read_file_bytes(get_temporary_path("float.exr"));
}

static void test_floats_preserve_range_and_clamp_invalid_values(void **) {
    const Bytes bytes = encode_float_exr((float[]){0.1F, -1, 1e-9F, INFINITY, 3e5F, NAN});
    const float expected_pixels[] = {3e5F, 0.1F, 1e-9F, 1, 0, 0, 65504, 1};
    assert_decodes_to(bytes, 2, (Bytes){(const uint8_t *)expected_pixels, sizeof expected_pixels});
}

// Replaces the channel list of the uncompressed file `bytes` by a list with `channel_names`, and updates the
// chunk offsets.
static Bytes rename_channels(Bytes bytes, const char *const channel_names[3]) {
    const uint8_t *size_field = (const uint8_t *)memmem(bytes.data, bytes.size, "chlist", 7) + 7;
    const uint8_t *channel_record = size_field + 4;
    Bytes channel_list = {};
    for (int i = 0; i < 3; i++, channel_record += 18) {
        channel_list = concatenate_bytes(
            channel_list, (Bytes){(const uint8_t *)channel_names[i], strlen(channel_names[i])});
        channel_list = concatenate_bytes(channel_list, (Bytes){channel_record + 1, 17});
    }
    Bytes renamed_file = concatenate_bytes((Bytes){bytes.data, (size_t)(size_field - bytes.data)},
                                           (Bytes){(uint8_t[4]){channel_list.size + 1}, 4});
    renamed_file =
        concatenate_bytes(concatenate_bytes(renamed_file, channel_list),
                          (Bytes){channel_record, (size_t)(bytes.data + bytes.size - channel_record)});
    const size_t chunk_size = 8 + 6 * IMAGE_WIDTH;
    const size_t first_chunk_offset = renamed_file.size - IMAGE_HEIGHT * chunk_size;
    for (size_t y = 0; y < IMAGE_HEIGHT; y++)
        memcpy((uint8_t *)renamed_file.data + first_chunk_offset - 8 * (IMAGE_HEIGHT - y),
               &(uint64_t){first_chunk_offset + y * chunk_size}, 8);
    return renamed_file;
}

static void test_named_layer_is_selected(void **) {
    const Bytes bytes = encode_exr((ExrCase){.channel_mask = IMF_WRITE_RGB});
    const Image *image = decode_valid_image(
        rename_channels(bytes, (const char *[]){"Combined.B", "Combined.G", "Combined.R"}));
    assert_memory_equal(image->pixels, decode_valid_image(bytes)->pixels, image_get_byte_count(image));
    assert_decode_fails(rename_channels(bytes, (const char *[]){"U", "V", "W"}), TINCT_ERROR_UNSUPPORTED,
                        "channels other than R, G, B or Y");
}

static TestImage render_with_environment(TinctEngine *engine, const char *map_name) {
    const char *scene_text =
        format_string("[render]\nwidth = 24\nheight = 24\n[environment]\nmap = %s\n"
                      "[material chrome]\nshader = pbr\n[node ball]\nmesh = sphere\nmaterial = chrome\n",
                      map_name);
    TinctError error;
    TinctScene *scene =
        tinct_scene_load(engine, write_temporary_text("scene.ini", scene_text), nullptr, &error);
    assert_ok(scene, error);
    const TestImage image = render_test_image(scene, 0);
    tinct_scene_destroy(scene);
    return image;
}

static void test_environment_map_matches_radiance_equivalent(void **) {
    encode_float_exr((float[]){0.25F, 0.5F, 0.125F, 2, 2, 0.25F});
    write_temporary_text("sky.hdr", "#?RADIANCE\n\n-Y 1 +X 2\n\x80\x10\x08\x82\x10\x20\x80\x82");
    TinctEngine *engine = tinct_engine_create(&(TinctEngineOptions){.threads = 1}, nullptr);
    const TestImage image = render_with_environment(engine, "float.exr");
    assert_int_equal(compute_max_difference(image, render_with_environment(engine, "sky.hdr")), 0);
    assert_true(compute_max_difference(image, render_with_environment(engine, "none")) > 50);
    tinct_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_compression_decodes),
        cmocka_unit_test(test_luminance_channels_decode),
        cmocka_unit_test(test_truncation_and_allocation_failure_are_reported),
        cmocka_unit_test(test_floats_preserve_range_and_clamp_invalid_values),
        cmocka_unit_test(test_named_layer_is_selected),
        cmocka_unit_test(test_environment_map_matches_radiance_equivalent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
