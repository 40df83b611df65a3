// The image type of all tests, with rendering and comparison. Images are valid until the program exits.
#pragma once

#include "support/support.h"

#include <tinct/tinct.h>

// Each buffer has width * height elements, top row first.
typedef struct TestImage {
    int width, height;
    uint8_t (*pixels)[4];
    float *depth;
    uint32_t *node_ids;
} TestImage;

// All buffers are zeroed.
TestImage create_test_image(int width, int height);
TestImage copy_test_image(TestImage image);
TinctTarget get_image_target(TestImage image);

// Fails the test if rendering `scene` at `time` fails.
TestImage render_test_image(TinctScene *scene, double time);

// Fails the test if (`x`, `y`) is outside `image`.
uint8_t *get_pixel(TestImage image, int x, int y);

// Absolute differences over all channels of all pixels, in 8-bit levels. `actual_image` and `expected_image`
// must have the same size.
int compute_max_difference(TestImage actual_image, TestImage expected_image);
double compute_mean_difference(TestImage actual_image, TestImage expected_image);
// In decibels; infinite if `actual_image` equals `expected_image`.
double compute_psnr(TestImage actual_image, TestImage expected_image);
double compute_channel_mean(TestImage image, int channel);
