#include "support/support.h"

#include "base/math.h"
#include "image/texture.h"
#include "image/texture/virtual_texture.h"

#include <tinct/lanes/texture.h>

static atomic_bool has_requests;

// Returns noise in which half of the pixels are transparent.
static Image create_noise_image(int width, int height, bool is_hdr) {
    const size_t component_count = 4 * (size_t)width * (size_t)height;
    void *pixels = allocate_aligned(component_count, is_hdr ? sizeof(float) : 1);
    uint64_t seed = 1;
    for (size_t i = 0; i < component_count; i++) {
        const double random_value = generate_unit_random(&seed);
        const double component = i % 4 == 3 ? fmax(2 * random_value - 1, 0) : random_value;
        if (is_hdr)
            ((float *)pixels)[i] = (float)(4 * component);
        else
            ((uint8_t *)pixels)[i] = (uint8_t)(256 * component);
    }
    return (Image){width, height, is_hdr, .has_alpha = true, .pixels = pixels};
}

static VirtualTexture *create_virtual_texture(const Image *image, TinctSampler sampler, unsigned flags) {
    VirtualTexture *texture = virtual_texture_create(image, sampler, flags, &has_requests, nullptr);
    assert_non_null(texture);
    has_requests = false;
    return texture;
}

static vec4 sample_texture(const VirtualTexture *texture, double u, double v, double lod) {
    return texture_lod(virtual_texture_get_plugin_view(texture), make2((float)u, (float)v),
                       splat((float)lod));
}

// Loads the requested tiles of `texture`. Returns false if no tile was requested.
static bool load_requested_tiles(VirtualTexture *texture, ThreadPool *pool) {
    assert_int_equal(virtual_texture_has_requests(texture), has_requests);
    if (!atomic_exchange(&has_requests, false))
        return false;
    TextureBuild build;
    assert_true(virtual_texture_begin_load(texture, &build, nullptr));
    texture_run_builds(&build, 1, pool, nullptr);
    assert_ok(build.error.code == TINCT_ERROR_NONE, build.error);
    return true;
}

static int find_first_untiled_level(const VirtualTexture *texture) {
    const TinctTexture *view = virtual_texture_get_plugin_view(texture);
    int level_index = 0;
    while (level_index < view->level_count && !is_untiled_level(view, level_index))
        level_index++;
    return level_index;
}

// Samples `texture` along short segments that cross tile boundaries, centered on two corners, on two edges
// at `offset`, and at (`offset`, `offset`).
// Compares the results with `expected_texture` unless `expected_texture` is nullptr.
static void sample_segments(const VirtualTexture *texture, const VirtualTexture *expected_texture,
                            double offset) {
    const double center_points[][2] = {{0, 0}, {1, 1}, {0, offset}, {offset, 1}, {offset, offset}};
    for (size_t i = 0; i < COUNT_OF(center_points); i++) {
        for (int step_index = -150; step_index <= 150; step_index++) {
            const double u = center_points[i][0] + step_index * 2.3e-4;
            const double v = center_points[i][1] + step_index * 1.9e-4;
            const double lod = step_index % 4 ? 0 : abs(step_index) / 40.0;
            const vec4 actual_sample = sample_texture(texture, u, v, lod);
            const vec4 expected_sample =
                expected_texture ? sample_texture(expected_texture, u, v, lod) : actual_sample;
            assert_memory_equal(&actual_sample, &expected_sample, sizeof actual_sample);
        }
    }
}

static void assert_tiles_match_untiled_levels(const Image *image, TinctSampler sampler, unsigned flags,
                                              ThreadPool *pool) {
    VirtualTexture *untiled_texture = create_virtual_texture(image, sampler, flags);
    VirtualTexture *tiled_texture = create_virtual_texture(image, sampler, flags);
    assert_true(virtual_texture_load_all_levels(untiled_texture, nullptr, nullptr));
    for (int iteration = 0; iteration < 2; iteration++) {
        sample_segments(tiled_texture, nullptr, 0.3 + 0.4 * iteration);
        assert_true(load_requested_tiles(tiled_texture, pool));
        assert_true(iteration > 0 || find_first_untiled_level(tiled_texture) > 0);
        sample_segments(tiled_texture, untiled_texture, 0.3 + 0.4 * iteration);
        assert_false(has_requests);
    }
    virtual_texture_destroy(untiled_texture);
    virtual_texture_destroy(tiled_texture);
}

static void test_samples_are_independent_of_residency_and_thread_count(void **) {
    ThreadPool *pool = thread_pool_create(3, nullptr);
    static constexpr int image_sizes[][2] = {{640, 608}, {671, 577}, {609, 639}};
    for (size_t i = 0; i < COUNT_OF(image_sizes); i++) {
        const Image image = create_noise_image(image_sizes[i][0], image_sizes[i][1], false);
        const TinctSampler sampler = {.wrap = {(TinctWrap)i, (TinctWrap)((i + 1) % 3)}, .nearest = i == 2};
        assert_tiles_match_untiled_levels(&image, sampler, TEXTURE_SRGB | TEXTURE_ALPHA_IS_COVERAGE, pool);
        assert_tiles_match_untiled_levels(&image, (TinctSampler){.no_mipmaps = i == 1}, 0, pool);
        free(image.pixels);
    }
    const Image hdr_image = create_noise_image(641, 600, true);
    assert_tiles_match_untiled_levels(&hdr_image, (TinctSampler){}, 0, pool);
    free(hdr_image.pixels);
    thread_pool_destroy(pool);
}

static void test_load_after_cancelled_load_restores_all_tiles(void **) {
    const Image image = create_noise_image(640, 608, false);
    VirtualTexture *untiled_texture = create_virtual_texture(&image, (TinctSampler){}, 0);
    VirtualTexture *tiled_texture = create_virtual_texture(&image, (TinctSampler){}, 0);
    assert_true(virtual_texture_load_all_levels(untiled_texture, nullptr, nullptr));
    sample_segments(tiled_texture, nullptr, 0.3);
    TextureBuild build;
    assert_true(virtual_texture_begin_load(tiled_texture, &build, nullptr));
    const atomic_bool is_cancelled = true;
    texture_run_builds(&build, 1, nullptr, &is_cancelled);
    assert_int_equal(build.error.code, TINCT_ERROR_CANCELLED);
    virtual_texture_unload(tiled_texture);
    sample_texture(tiled_texture, 0.9, 0.1, 0);
    assert_true(load_requested_tiles(tiled_texture, nullptr));
    sample_segments(tiled_texture, untiled_texture, 0.3);
    assert_false(has_requests);
    virtual_texture_destroy(untiled_texture);
    virtual_texture_destroy(tiled_texture);
    free(image.pixels);
}

static Image create_black_image(int side_length) {
    return (Image){side_length, side_length,
                   .pixels = allocate_zeroed((size_t)side_length * (size_t)side_length, 4)};
}

// Samples `texture` at `lod` on a grid over a centered square whose side is `uv_side_length`.
static void sample_square(const VirtualTexture *texture, double uv_side_length, double lod) {
    for (int y = -16; y <= 16; y++)
        for (int x = -16; x <= 16; x++)
            sample_texture(texture, 0.5 + uv_side_length * x / 32, 0.5 + uv_side_length * y / 32, lod);
}

static void test_magnified_points_do_not_load_entire_fine_levels(void **) {
    const Image image = create_black_image(2048);
    VirtualTexture *texture = create_virtual_texture(&image, (TinctSampler){}, TEXTURE_SRGB);
    sample_square(texture, 1, 2.5);
    for (int i = 0; i < 30; i++)
        sample_texture(texture, i / 30.0, 0.25, -5);
    assert_true(load_requested_tiles(texture, nullptr));
    assert_int_equal(find_first_untiled_level(texture), 2);
    assert_near(sample_texture(texture, 7 / 30.0, 0.25, -5).x[0], 0, 0);
    assert_false(has_requests);
    sample_texture(texture, 7 / 30.0, 0.75, -5);
    assert_true(has_requests);
    virtual_texture_destroy(texture);
    free(image.pixels);
}

static void test_zoom_and_pan_have_bounded_load_count(void **) {
    const Image image = create_black_image(2048);
    VirtualTexture *texture = create_virtual_texture(&image, (TinctSampler){}, 0);
    int load_count = 0;
    for (int frame_index = 0; frame_index < 200; frame_index++) {
        const double lod = 6 - frame_index * 0.04;
        sample_square(texture, exp2(lod - 6), lod);
        load_count += load_requested_tiles(texture, nullptr);
    }
    assert_in_range(load_count, 2, 4);
    for (int frame_index = 0; frame_index < 200; frame_index++) {
        sample_texture(texture, frame_index / 200.0, frame_index * frame_index / 4e4, 0);
        load_count += load_requested_tiles(texture, nullptr);
    }
    assert_in_range(load_count, 3, 7);
    virtual_texture_destroy(texture);
    free(image.pixels);
}

static void test_gamma8_texels_are_within_one_srgb_level(void **) {
    const Image image = create_noise_image(64, 64, false);
    VirtualTexture *texture = create_virtual_texture(&image, (TinctSampler){}, TEXTURE_SRGB);
    assert_true(virtual_texture_load_all_levels(texture, nullptr, nullptr));
    assert_int_equal(virtual_texture_get_plugin_view(texture)->format, TINCT_TEXEL_GAMMA8);
    TinctTexture *reference_texture =
        texture_create_from_image(&image, (TinctSampler){}, TEXTURE_SRGB, nullptr, nullptr);
    for (int i = 0; i < 2 * 64 * 64; i++) {
        const int row = i / 64;
        const double offset = i < 64 * 64 ? 0.5 : 0.2;
        const vec2 uv = make2((float)((i % 64 + offset) / 64), (float)((row + offset) / 64));
        const vfloat lod = splat(i < 64 * 64 ? 0.0F : (float)(i % 50) / 8);
        const vec4 actual_sample = texture_lod(virtual_texture_get_plugin_view(texture), uv, lod);
        const vec4 expected_sample = texture_lod(reference_texture, uv, lod);
        assert_near(255 * convert_linear_to_srgb(actual_sample.x[0]),
                    255 * convert_linear_to_srgb(expected_sample.x[0]), 0.75);
        assert_near(255 * convert_linear_to_srgb(actual_sample.y[0]),
                    255 * convert_linear_to_srgb(expected_sample.y[0]), 0.75);
        assert_near(255 * convert_linear_to_srgb(actual_sample.z[0]),
                    255 * convert_linear_to_srgb(expected_sample.z[0]), 0.75);
        assert_near(255 * actual_sample.w[0], 255 * expected_sample.w[0], 0.53);
    }
    free(reference_texture);
    virtual_texture_destroy(texture);
    free(image.pixels);
}

// `lod_range` selects the path for one pair of levels, or the general path.
static void assert_batch_matches_single_samples(const TinctTexture *texture, double min_lod,
                                                double lod_range) {
    static TinctBatch batch = {.count = TINCT_BATCH};
    TinctRow coordinates[3];
    uint64_t seed = 3;
    for (int i = 0; i < TINCT_BATCH; i++) {
        coordinates[0][i] = i == 0 ? NAN : (float)(3 * generate_unit_random(&seed) - 1);
        coordinates[1][i] = i == 1 ? 1 : (float)(3 * generate_unit_random(&seed) - 1);
        coordinates[2][i] = (float)(min_lod + lod_range * generate_unit_random(&seed));
    }
    memcpy(batch.result, coordinates, sizeof coordinates);
    texture_rows(texture, &batch, batch.result);
    TINCT_FOR_LANES(i, &batch) {
        const vec4 actual_sample = load4(batch.result, i);
        const vec4 expected_sample = texture_lod(texture, load2(coordinates, i), load(coordinates[2], i));
        assert_memory_equal(&actual_sample, &expected_sample, sizeof actual_sample);
    }
}

// Residency determines the path of a batch, so the paths must agree exactly.
static void test_batch_samples_equal_single_samples(void **) {
    const Image image = create_noise_image(333, 20, false);
    for (int i = 0; i < 6; i++) {
        const TinctSampler sampler = {
            {(TinctWrap)(i % 3), (TinctWrap)(i / 2)}, .nearest = i >= 4, .no_mipmaps = i % 3 == 2};
        VirtualTexture *gamma8_texture = create_virtual_texture(&image, sampler, TEXTURE_SRGB);
        assert_true(virtual_texture_load_all_levels(gamma8_texture, nullptr, nullptr));
        TinctTexture *texture =
            texture_create_from_image(&image, sampler, i % 2 ? TEXTURE_SRGB : 0, nullptr, nullptr);
        for (int lod = -1; lod < 10; lod++) {
            assert_batch_matches_single_samples(virtual_texture_get_plugin_view(gamma8_texture), lod, 0.99);
            assert_batch_matches_single_samples(texture, lod, 0.99);
            assert_batch_matches_single_samples(texture, lod - 0.5, lod % 2 ? 1.4 : 0);
        }
        free(texture);
        virtual_texture_destroy(gamma8_texture);
    }
    free(image.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_samples_are_independent_of_residency_and_thread_count),
        cmocka_unit_test(test_load_after_cancelled_load_restores_all_tiles),
        cmocka_unit_test(test_magnified_points_do_not_load_entire_fine_levels),
        cmocka_unit_test(test_zoom_and_pan_have_bounded_load_count),
        cmocka_unit_test(test_gamma8_texels_are_within_one_srgb_level),
        cmocka_unit_test(test_batch_samples_equal_single_samples),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
