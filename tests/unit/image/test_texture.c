#include "support/support.h"

#include "base/math.h"
#include "base/memory.h"
#include "image/texture.h"

#include <tinct/lanes/texture.h>

static const TinctSampler CLAMP_SAMPLER = {.wrap = {TINCT_WRAP_CLAMP, TINCT_WRAP_CLAMP}};

static TinctTexture *create_texture(Image image, TinctSampler sampler, unsigned flags, ThreadPool *pool) {
    TinctError error;
    TinctTexture *texture = texture_create_from_image(&image, sampler, flags, pool, &error);
    assert_ok(texture, error);
    return texture;
}

static vec4 sample_level(const TinctTexture *texture, double u, double v, int level_index) {
    return texture_lod(texture, make2((float)u, (float)v), splat((float)level_index));
}

static void test_srgb_values_round_trip(void **) {
    uint8_t pixels[256][4];
    for (int i = 0; i < 4 * 256; i++)
        pixels[i / 4][i % 4] = (uint8_t)(i / 4);
    TinctTexture *texture =
        create_texture((Image){256, 1, .pixels = pixels}, CLAMP_SAMPLER, TEXTURE_SRGB, nullptr);
    for (int i = 0; i < 256; i++) {
        const vec4 texel = sample_level(texture, (i + 0.5) / 256, 0.5, 0);
        assert_near(255 * convert_linear_to_srgb(texel.y[0]), i, 0.05);
        assert_near(255 * texel.w[0], i, 0.01);
    }
    free(texture);
}

// Returns the mean of the red channel of `rgba_pixels` over the rectangle from `uv_min` to `uv_max`.
static double compute_red_channel_mean(const float *rgba_pixels, int width, int height,
                                       const double uv_min[2], const double uv_max[2]) {
    double red_sum = 0;
    for (int i = 0; i < width * height; i++) {
        const int x = i % width;
        const int y = i / width;
        const double overlap_x = fmin(uv_max[0] * width, x + 1) - fmax(uv_min[0] * width, x);
        const double overlap_y = fmin(uv_max[1] * height, y + 1) - fmax(uv_min[1] * height, y);
        red_sum += rgba_pixels[4 * i] * fmax(overlap_x, 0) * fmax(overlap_y, 0);
    }
    return red_sum / (width * (uv_max[0] - uv_min[0]) * height * (uv_max[1] - uv_min[1]));
}

static void assert_mipmaps_are_area_averages(int width, int height, TinctTexelFormat format,
                                             double tolerance) {
    float rgba_pixels[4 * 13 * 13];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(rgba_pixels); i++)
        rgba_pixels[i] = (float)generate_unit_random(&seed);
    TinctTexture *texture =
        texture_create_from_floats(rgba_pixels, width, height, format, CLAMP_SAMPLER, nullptr);
    assert_non_null(texture);
    assert_int_equal(texture->level_count, 1 + (int)log2(MAX(width, height)));
    const int column_count = MAX(width / 2, 1);
    const int row_count = MAX(height / 2, 1);
    for (int x = 0; x < column_count; x++) {
        for (int y = 0; y < row_count; y++) {
            const double uv_min[2] = {(double)x / column_count, (double)y / row_count};
            const double uv_max[2] = {(x + 1.0) / column_count, (y + 1.0) / row_count};
            assert_near(sample_level(texture, (x + 0.5) / column_count, (y + 0.5) / row_count, 1).x[0],
                        compute_red_channel_mean(rgba_pixels, width, height, uv_min, uv_max), tolerance);
        }
    }
    assert_near(sample_level(texture, 0.3, 0.9, 9).x[0],
                compute_red_channel_mean(rgba_pixels, width, height, (double[]){0, 0}, (double[]){1, 1}),
                tolerance);
    free(texture);
}

static void test_mipmaps_are_area_averages_at_any_size(void **) {
    for (int width = 1; width <= 13; width++) {
        for (int height = 1; height <= 13; height++) {
            assert_mipmaps_are_area_averages(width, height, TINCT_TEXEL_U8, 1.5 / 255);
            assert_mipmaps_are_area_averages(width, height, TINCT_TEXEL_U16, 3e-5);
            assert_mipmaps_are_area_averages(width, height, TINCT_TEXEL_F32, 3e-6);
        }
    }
}

static void test_srgb_mipmaps_average_in_linear_space(void **) {
    uint8_t pixels[] = {0, 0, 0, 255, 255, 255, 255, 255};
    TinctTexture *texture =
        create_texture((Image){2, 1, .pixels = pixels}, CLAMP_SAMPLER, TEXTURE_SRGB, nullptr);
    assert_near(sample_level(texture, 0.5, 0.5, 1).x[0], 0.5, 1e-4);
    free(texture);
}

static void test_mipmaps_weight_color_by_coverage(void **) {
    uint8_t pixels[3][4] = {{255, 0, 0, 255}, {0, 0, 0, 51}, {128, 0, 0, 0}};
    TinctTexture *texture = create_texture((Image){3, 1, .has_alpha = true, .pixels = pixels}, CLAMP_SAMPLER,
                                           TEXTURE_SRGB | TEXTURE_ALPHA_IS_COVERAGE, nullptr);
    assert_near(sample_level(texture, 0.5, 0.5, 1).x[0], 1 / 1.2, 1e-4);
    assert_near(sample_level(texture, 0.5, 0.5, 1).w[0], 1.2 / 3, 1e-4);
    free(texture);
}

static void test_reduced_texture_starts_at_mip_level(void **) {
    uint8_t pixels[3][5][4];
    for (int i = 0; i < 15; i++)
        memset(pixels[i / 5][i % 5], ((int[]){0, 255, 255, 128, 0})[i % 5], 4);
    TinctTexture *texture =
        texture_create_reduced(&(Image){5, 3, .pixels = pixels}, CLAMP_SAMPLER, 1, nullptr, nullptr);
    assert_true(texture && texture->width == 2 && texture->height == 1 && texture->level_count == 2);
    assert_near(sample_level(texture, 0.25, 0.5, 0).x[0], 1.5 / 2.5, 1e-4);
    assert_near(sample_level(texture, 0.75, 0.5, 0).x[0], (0.5 + convert_srgb_to_linear(128 / 255.0)) / 2.5,
                1e-4);
    free(texture);
}

static void test_borders_follow_wrap_mode(void **) {
    uint8_t pixels[4][4] = {{0}, {40}, {80}, {200}};
    const double expected_corner_values[3][3] = {{80, 20, 20}, {40, 0, 0}, {40, 0, 0}};
    for (TinctWrap wrap_v = 0; wrap_v < 3; wrap_v++) {
        for (TinctWrap wrap_u = 0; wrap_u < 3; wrap_u++) {
            TinctTexture *texture = create_texture((Image){2, 2, .pixels = pixels},
                                                   (TinctSampler){.wrap = {wrap_u, wrap_v}}, 0, nullptr);
            assert_near(255 * sample_level(texture, 0, 0, 0).x[0], expected_corner_values[wrap_u][wrap_v],
                        0.02);
            free(texture);
        }
    }
}

// Returns white disks on transparent black.
static Image create_cutout_image(int side_length) {
    uint32_t *pixels = allocate_zeroed((size_t)side_length * (size_t)side_length, sizeof *pixels);
    for (int y = 0; y < side_length; y++)
        for (int x = 0; x < side_length; x++)
            pixels[y * side_length + x] = hypot(x % 37 - 10, y % 41 - 10) < 11 ? UINT32_MAX : 0;
    return (Image){side_length, side_length, .has_alpha = true, .pixels = pixels};
}

static void test_transparent_texels_cause_no_fringe(void **) {
    const Image image = create_cutout_image(75);
    for (unsigned srgb_flag = 0; srgb_flag <= TEXTURE_SRGB; srgb_flag++) {
        TinctTexture *texture =
            create_texture(image, (TinctSampler){0}, srgb_flag | TEXTURE_ALPHA_IS_COVERAGE, nullptr);
        uint64_t seed = 2;
        int edge_sample_count = 0;
        for (int i = 0; i < 5000; i++) {
            const double u = generate_unit_random(&seed);
            const vec4 texel = sample_level(texture, u, generate_unit_random(&seed), i % 7);
            edge_sample_count += texel.w[0] > 0 && texel.w[0] < 0.9;
            if (texel.w[0] > 0)
                assert_near(texel.x[0], 1, 1e-4);
        }
        assert_true(edge_sample_count > 1000);
        free(texture);
    }
    // Without TEXTURE_ALPHA_IS_COVERAGE, transparent texels retain their color.
    TinctTexture *texture = create_texture(image, CLAMP_SAMPLER, TEXTURE_SRGB, nullptr);
    assert_near(sample_level(texture, 21.5 / 75, 10.5 / 75, 0).x[0], 0, 1e-4);
    free(texture);
    free(image.pixels);
}

static void test_texture_is_independent_of_thread_count(void **) {
    const Image image = create_cutout_image(601);
    ThreadPool *pool = thread_pool_create(3, nullptr);
    TinctTexture *serial_texture =
        create_texture(image, CLAMP_SAMPLER, TEXTURE_SRGB | TEXTURE_ALPHA_IS_COVERAGE, nullptr);
    TinctTexture *parallel_texture =
        create_texture(image, CLAMP_SAMPLER, TEXTURE_SRGB | TEXTURE_ALPHA_IS_COVERAGE, pool);
    assert_memory_equal(serial_texture->texels, parallel_texture->texels,
                        8 * (size_t)(serial_texture->level_start[serial_texture->level_count - 1] + 9));
    free(serial_texture);
    free(parallel_texture);
    free(image.pixels);
    thread_pool_destroy(pool);
}

static void test_invalid_size_is_rejected(void **) {
    TinctError error;
    assert_null(texture_create_from_floats(nullptr, 0, 4, TINCT_TEXEL_U8, CLAMP_SAMPLER, &error));
    assert_contains(error.message, "no pixels");
    assert_null(texture_create_from_floats(nullptr, 20000, 4, TINCT_TEXEL_U8, CLAMP_SAMPLER, &error));
    assert_contains(error.message, "limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_srgb_values_round_trip),
        cmocka_unit_test(test_mipmaps_are_area_averages_at_any_size),
        cmocka_unit_test(test_srgb_mipmaps_average_in_linear_space),
        cmocka_unit_test(test_mipmaps_weight_color_by_coverage),
        cmocka_unit_test(test_reduced_texture_starts_at_mip_level),
        cmocka_unit_test(test_borders_follow_wrap_mode),
        cmocka_unit_test(test_transparent_texels_cause_no_fringe),
        cmocka_unit_test(test_texture_is_independent_of_thread_count),
        cmocka_unit_test(test_invalid_size_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
