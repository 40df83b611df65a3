// Compares the binomial blur with a direct two-dimensional convolution.
#include "support/support.h"

#include "image/blur.h"

#include <math.h>

constexpr int WIDTH = 16;
constexpr int HEIGHT = 9;
constexpr int MAX_CHANNEL_COUNT = 4;
constexpr int MAX_ROW_LENGTH = WIDTH * MAX_CHANNEL_COUNT;

static double compute_binomial_weight(int radius, int offset) {
    return tgamma(2 * radius + 1) / (tgamma(radius + offset + 1) * tgamma(radius - offset + 1)) /
           pow(4, radius);
}

static double convolve_pixel(const BinomialBlur *blur, const float *image, int x, int y, int channel) {
    double weighted_sum = 0;
    for (int dy = -blur->radius; dy <= blur->radius; dy++) {
        for (int dx = -blur->radius; dx <= blur->radius; dx++) {
            const int column = MIN(MAX(x + dx * blur->dilation, 0), WIDTH - 1);
            const int row = MIN(MAX(y + dy * blur->dilation, 0), HEIGHT - 1);
            if (!blur->zero_row || (column == x + dx * blur->dilation && row == y + dy * blur->dilation))
                weighted_sum += compute_binomial_weight(blur->radius, dx) *
                                compute_binomial_weight(blur->radius, dy) *
                                image[(row * WIDTH + column) * blur->channel_count + channel];
        }
    }
    return weighted_sum;
}

static void check_blur(const BinomialBlur *blur, const float *image) {

    const int row_length = WIDTH * blur->channel_count;
    alignas(64) float filtered_rows[HEIGHT * MAX_ROW_LENGTH];
    alignas(64) float row[3 * MAX_ROW_LENGTH];
    for (int y = 0; y < HEIGHT; y++) {
        memcpy(row + MAX_ROW_LENGTH, image + y * row_length, (size_t)row_length * sizeof(float));
        blur_filter_row(blur, row + MAX_ROW_LENGTH, filtered_rows + y * row_length);
    }
    for (int y = 0; y < HEIGHT; y++) {
        const BlurTaps taps = blur_get_column_taps(blur, filtered_rows, y);
        blur_write_row(blur, &taps, row);
        for (int i = 0; i < row_length; i++)
            assert_near(row[i],
                        convolve_pixel(blur, image, i / blur->channel_count, y, i % blur->channel_count),
                        1e-6);
    }
}

static void test_blur_matches_direct_convolution(void **) {
    static const float zero_row[MAX_ROW_LENGTH];
    float image[HEIGHT * MAX_ROW_LENGTH];
    uint64_t random_state = 1;
    for (size_t i = 0; i < COUNT_OF(image); i++)
        image[i] = (float)generate_unit_random(&random_state);
    for (int radius = 1; radius <= MAX_BLUR_RADIUS; radius++)
        for (int variant_bits = 0; variant_bits < 8; variant_bits++)
            check_blur(&(BinomialBlur){radius, variant_bits & 1 ? 4 : 1,
                                       variant_bits & 2 ? MAX_CHANNEL_COUNT : 1, WIDTH, HEIGHT,
                                       variant_bits & 4 ? zero_row : nullptr},
                       image);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_blur_matches_direct_convolution)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
