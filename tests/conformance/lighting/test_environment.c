// Compares the prefiltered levels and the spherical harmonics with sums over every pixel of the source image.
#include "support/support.h"

#include "base/cpu.h"
#include "render/lighting/environment.h"

#include <string.h>
#include <tinct/lanes/environment.h>

constexpr int IMAGE_WIDTH = 256;
constexpr int IMAGE_HEIGHT = 128;

static float environment_pixels[IMAGE_HEIGHT][IMAGE_WIDTH][4];
static const Image ENVIRONMENT_IMAGE = {IMAGE_WIDTH, IMAGE_HEIGHT, .is_hdr = true,
                                        .pixels = environment_pixels};

static Vector get_pixel_direction(int x, int y) {
    const double longitude = 2 * M_PI * ((x + 0.5) / IMAGE_WIDTH - 0.5);
    const double polar_angle = M_PI * (y + 0.5) / IMAGE_HEIGHT;
    return (Vector){sin(polar_angle) * sin(longitude), cos(polar_angle), -sin(polar_angle) * cos(longitude)};
}

// Red increases with x, and green with y. Blue is uniform except for a one-pixel sun.
static int generate_environment_image(void **) {
    for (int y = 0; y < IMAGE_HEIGHT; y++) {
        for (int x = 0; x < IMAGE_WIDTH; x++) {
            const Vector direction = get_pixel_direction(x, y);
            vector_store_floats((Vector){1.5 + direction.x, 0.02 + 0.01 * direction.y, 0.5},
                                environment_pixels[y][x]);
        }
    }
    environment_pixels[40][70][2] = 5000;
    return 0;
}

static Vector generate_random_direction(uint64_t *random_state) {
    const double z = 2 * generate_unit_random(random_state) - 1;
    const double angle = 2 * M_PI * generate_unit_random(random_state);
    return (Vector){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

static vec3 broadcast_vector(Vector vector) {
    return make3((float)vector.x, (float)vector.y, (float)vector.z);
}

static EnvironmentMap *create_environment_map(const Image *image, ThreadPool *pool, TinctIsa isa) {
    TinctError error;
    EnvironmentMap *map = environment_create(image, pool, isa, &error);
    assert_ok(map, error);
    return map;
}

static void test_mirror_level_matches_image_for_each_isa(void **) {
    TinctIsa max_isa = TINCT_ISA_BASELINE;
    assert_true(cpu_select_isa(&max_isa, nullptr));
    for (TinctIsa isa = TINCT_ISA_BASELINE; isa <= max_isa; isa++) {
        EnvironmentMap *map = create_environment_map(&ENVIRONMENT_IMAGE, nullptr, isa);
        // The view's z is the map's x.
        const TinctEnvironment environment =
            environment_orient(map, &(Affine){{{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}}}, 2, nullptr);
        uint64_t random_state = 1;
        for (int i = 0; i < 2000; i++) {
            const Vector direction = generate_random_direction(&random_state);
            const vec3 radiance =
                environment_reflection(&environment, broadcast_vector(vector_scale(direction, 7)), vzero());
            const vec3 irradiance = environment_irradiance(&environment, broadcast_vector(direction));
            if (radiance.z[0] < 1.1)
                assert_near(radiance.x[0], 2 * (1.5 + direction.z), 0.03);
            // Convolution with a cosine lobe scales a linear gradient by 2/3.
            assert_near(irradiance.x[0], 2 * (1.5 + direction.z * 2 / 3), 0.03);
            assert_near(irradiance.y[0], 2 * (0.02 + 0.01 * direction.y * 2 / 3), 5e-4);
        }
        environment_destroy(map);
    }
}

static double convolve_blue_channel(Vector direction, double roughness) {
    const double alpha_squared = pow(roughness, 4);
    double radiance_sum = 0;
    double weight_sum = 0;
    for (int y = 0; y < IMAGE_HEIGHT; y++) {
        for (int x = 0; x < IMAGE_WIDTH; x++) {
            const Vector to_light = get_pixel_direction(x, y);
            const double half_vector_cosine =
                vector_dot(direction, vector_normalize(vector_add(direction, to_light)));
            const double denominator = half_vector_cosine * half_vector_cosine * (alpha_squared - 1) + 1;
            const double weight = fmax(vector_dot(direction, to_light), 0) / (denominator * denominator) *
                                  hypot(to_light.x, to_light.z);
            radiance_sum += weight * environment_pixels[y][x][2];
            weight_sum += weight;
        }
    }
    return radiance_sum / weight_sum;
}

static void test_rough_levels_match_ggx_convolution(void **) {
    EnvironmentMap *map = create_environment_map(&ENVIRONMENT_IMAGE, nullptr, TINCT_ISA_BASELINE);
    const TinctEnvironment environment = environment_orient(map, &AFFINE_IDENTITY, 1, nullptr);
    const Vector sun_direction = get_pixel_direction(70, 40);
    assert_near(vector_dot(environment_get_lights(map)->to_light[0], sun_direction), 1, 1e-3);
    assert_near(environment.key_light[2] / 0.75,
                5000 * 2 * M_PI / IMAGE_WIDTH / IMAGE_HEIGHT * hypot(sun_direction.x, sun_direction.z) + 0.25,
                0.1);
    uint64_t random_state = 3;
    for (int i = 0; i < 60; i++) {
        const double roughness = (2 + i % 6) / 7.0;
        const Vector direction = vector_normalize(
            vector_add(sun_direction, vector_scale(generate_random_direction(&random_state),
                                                   0.9 * generate_unit_random(&random_state))));
        const double expected_radiance = convolve_blue_channel(direction, roughness);
        assert_near(
            environment_reflection(&environment, broadcast_vector(direction), splat((float)roughness)).z[0],
            expected_radiance, 0.12 * expected_radiance);
    }
    environment_destroy(map);
}

// The image has alternating black and white rows above the horizon, and is black below.
static void test_downsampled_image_preserves_radiance(void **) {
    static uint8_t striped_pixels[4100][7][4];
    for (int y = 0; y < 2050; y += 2)
        memset(striped_pixels[y], 255, sizeof striped_pixels[y]);
    EnvironmentMap *map =
        create_environment_map(&(Image){7, 4100, .pixels = striped_pixels}, nullptr, TINCT_ISA_BASELINE);
    const TinctEnvironment environment = environment_orient(map, &AFFINE_IDENTITY, 1, nullptr);
    assert_near(environment_reflection(&environment, make3(1.0F, 0.05F, 0.3F), vzero()).y[0], 0.5, 0.01);
    assert_near(environment_reflection(&environment, make3(1.0F, -0.05F, 0.3F), vzero()).y[0], 0, 1e-6);
    assert_near(environment_irradiance(&environment, make3(0.0F, 1.0F, 0.0F)).y[0], 0.5, 0.01);
    environment_destroy(map);
}

static void test_prefilter_is_independent_of_thread_count(void **) {
    ThreadPool *pool = thread_pool_create(3, nullptr);
    EnvironmentMap *maps[2] = {create_environment_map(&ENVIRONMENT_IMAGE, nullptr, TINCT_ISA_BASELINE),
                               create_environment_map(&ENVIRONMENT_IMAGE, pool, TINCT_ISA_BASELINE)};
    const TinctEnvironment serial_environment = environment_orient(maps[0], &AFFINE_IDENTITY, 1, nullptr);
    const TinctEnvironment parallel_environment = environment_orient(maps[1], &AFFINE_IDENTITY, 1, nullptr);
    const float last_level_size = serial_environment.level_size[TINCT_ENVIRONMENT_LEVELS - 1] + 1;
    const float texel_pair_count =
        serial_environment.level_start[TINCT_ENVIRONMENT_LEVELS - 1] + last_level_size * last_level_size;
    assert_memory_equal(serial_environment.texels, parallel_environment.texels,
                        (size_t)texel_pair_count * 2 * sizeof(uint32_t));
    environment_destroy(maps[0]);
    environment_destroy(maps[1]);
    thread_pool_destroy(pool);
}

static void test_studio_is_seamless_and_equal_in_both_texel_formats(void **) {
    EnvironmentMap *map = create_environment_map(nullptr, nullptr, TINCT_ISA_BASELINE);
    const TinctEnvironment gray_environment = environment_orient(map, &AFFINE_IDENTITY, 1, nullptr);
    TinctEnvironment color_environment = gray_environment;
    color_environment.gray_texels = nullptr;
    uint64_t random_state = 4;
    for (int i = 0; i < 2000; i++) {
        const vfloat roughness = splat((float)generate_unit_random(&random_state));
        // The seams of the octahedral map are at x = 0 and y = 0.
        Vector left_direction = generate_random_direction(&random_state);
        Vector right_direction = left_direction;
        *(i % 2 ? &left_direction.x : &left_direction.y) = -1e-6;
        *(i % 2 ? &right_direction.x : &right_direction.y) = 1e-6;
        const float radiance =
            environment_reflection(&gray_environment, broadcast_vector(left_direction), roughness).x[0];
        assert_in_range(100 * radiance, 2, 300);
        assert_near(
            environment_reflection(&gray_environment, broadcast_vector(right_direction), roughness).x[0],
            radiance, 0.03 * radiance);
        assert_near(
            environment_reflection(&color_environment, broadcast_vector(left_direction), roughness).z[0],
            radiance, 1e-5);
    }
    assert_true(
        isfinite(environment_reflection(&gray_environment, make3(NAN, 0.0F, INFINITY), splat(NAN)).x[0]));
    environment_destroy(map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mirror_level_matches_image_for_each_isa),
        cmocka_unit_test(test_rough_levels_match_ggx_convolution),
        cmocka_unit_test(test_downsampled_image_preserves_radiance),
        cmocka_unit_test(test_prefilter_is_independent_of_thread_count),
        cmocka_unit_test(test_studio_is_seamless_and_equal_in_both_texel_formats),
    };
    return cmocka_run_group_tests(tests, generate_environment_image, nullptr);
}
