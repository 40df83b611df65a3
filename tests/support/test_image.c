#include "support/test_image.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static Arena image_arena;

static size_t get_pixel_count(TestImage image) {
    return (size_t)image.width * (size_t)image.height;
}

TestImage create_test_image(int width, int height) {
    TestImage image = {.width = width, .height = height};
    const size_t padded_pixel_count = get_pixel_count(image) + SIMD_PADDING;
    image.pixels = arena_allocate(&image_arena, padded_pixel_count, sizeof *image.pixels);
    image.depth = arena_allocate(&image_arena, padded_pixel_count, sizeof *image.depth);
    image.node_ids = arena_allocate(&image_arena, padded_pixel_count, sizeof *image.node_ids);
    assert_true(image.pixels && image.depth && image.node_ids);
    return image;
}

TestImage copy_test_image(TestImage image) {
    const TestImage image_copy = create_test_image(image.width, image.height);
    memcpy(image_copy.pixels, image.pixels, get_pixel_count(image) * sizeof *image.pixels);
    memcpy(image_copy.depth, image.depth, get_pixel_count(image) * sizeof *image.depth);
    memcpy(image_copy.node_ids, image.node_ids, get_pixel_count(image) * sizeof *image.node_ids);
    return image_copy;
}

TinctTarget get_image_target(TestImage image) {
    return (TinctTarget){.pixels = (uint8_t *)image.pixels, .depth = image.depth, .node_ids = image.node_ids};
}

TestImage render_test_image(TinctScene *scene, double time) {
    const TinctSceneInfo scene_info = tinct_scene_info(scene);
    const TestImage image = create_test_image(scene_info.width, scene_info.height);
    const TinctTarget target = get_image_target(image);
    TinctError error;
    assert_ok(tinct_render(scene, time, &target, &error), error);
    return image;
}

uint8_t *get_pixel(TestImage image, int x, int y) {
    if (x < 0 || x >= image.width || y < 0 || y >= image.height)
        fail_msg("pixel (%d, %d) is outside the %dx%d image", x, y, image.width, image.height);
    return image.pixels[(size_t)y * (size_t)image.width + (size_t)x];
}

typedef struct ImageDifference {
    int max_difference;
    double mean_difference, mean_squared_error;
} ImageDifference;

static ImageDifference compare_images(TestImage actual_image, TestImage expected_image) {
    assert_int_equal(actual_image.width, expected_image.width);
    assert_int_equal(actual_image.height, expected_image.height);
    const size_t byte_count = 4 * get_pixel_count(actual_image);
    int max_difference = 0;
    double difference_sum = 0;
    double squared_difference_sum = 0;
    for (size_t i = 0; i < byte_count; i++) {
        const int difference = abs(actual_image.pixels[i / 4][i % 4] - expected_image.pixels[i / 4][i % 4]);
        max_difference = MAX(max_difference, difference);
        difference_sum += difference;
        squared_difference_sum += difference * difference;
    }
    return (ImageDifference){max_difference, difference_sum / (double)byte_count,
                             squared_difference_sum / (double)byte_count};
}

int compute_max_difference(TestImage actual_image, TestImage expected_image) {
    return compare_images(actual_image, expected_image).max_difference;
}

double compute_mean_difference(TestImage actual_image, TestImage expected_image) {
    return compare_images(actual_image, expected_image).mean_difference;
}

double compute_psnr(TestImage actual_image, TestImage expected_image) {
    return 10 * log10(255.0 * 255.0 / compare_images(actual_image, expected_image).mean_squared_error);
}

double compute_channel_mean(TestImage image, int channel) {
    double channel_sum = 0;
    for (size_t i = 0; i < get_pixel_count(image); i++)
        channel_sum += image.pixels[i][channel];
    return channel_sum / (double)get_pixel_count(image);
}
