// Interpolation and mip level selection, each compared with a ray cast.
#include "fixture.h"

#include "image/texture.h"

static Vertex randomize_vertex_color(uint64_t *random_state, Vertex vertex, double alpha) {
    for (int channel = 0; channel < 3; channel++)
        vertex.color[channel] = (float)generate_unit_random(random_state);
    vertex.color[3] = (float)alpha;
    return vertex;
}

// Compares the colors of `frame` with a ray cast at `triangle`. Returns the number of pixels checked.
static int check_interpolation(const Vertex triangle[3], const RenderedFrame *frame) {
    int checked_pixel_count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int y = i / WIDTH;
        const uint8_t *pixel = frame->pixels[y][i % WIDTH];
        double weights[3];
        const double distance = cast_ray(triangle, i % WIDTH + 0.5, y + 0.5, weights);
        if (pixel[3] < 255)
            continue;
        for (int channel = 0; channel < 3; channel++) {
            double expected_value = 0;
            for (int k = 0; k < 3; k++)
                expected_value += weights[k] * triangle[k].color[channel];
            assert_near(pixel[channel], 255 * expected_value, 1);
        }
        assert_true(frame->depth[y][i % WIDTH] < distance * 1.004);
        checked_pixel_count++;
    }
    return checked_pixel_count;
}

static void test_interpolation_is_perspective_correct(void **) {
    uint64_t random_state = 3;
    for (int i = 0; i < 20; i++) {
        Vertex triangle[3];
        const double corners[3][2] = {{-20, 0}, {170, 20}, {60, 120}};
        for (int k = 0; k < 3; k++)
            triangle[k] = randomize_vertex_color(
                &random_state,
                unproject_vertex(corners[k][0], corners[k][1], exp2(generate_uniform(&random_state, -2, 3))),
                1);
        if (i % 2)
            triangle[2].position[2] *= -1;
        for (DrawOptions options = {.vertices = triangle, .vertex_count = 3}; select_next_variant(&options);)
            assert_true(check_interpolation(triangle, render_primitives(options)) > 1000);
    }
}

static void test_8_bit_values_round_trip_through_linear_light(void **) {
    Vertex vertices[256];
    for (int i = 0; i < 256; i++) {
        const int row = i / 16;
        vertices[i] =
            set_vertex_color(unproject_vertex(i % 16 * 5 + 2.5, row * 5 + 2.5, 1), i / 255.0, 0, 0, 1);
    }
    for (DrawOptions options = {.vertices = vertices,
                                .vertex_count = 256,
                                .primitive = PRIMITIVE_POINTS,
                                .is_linear = true};
         select_next_variant(&options);) {
        const RenderedFrame *frame = render_primitives(options);
        for (int i = 0; i < 256; i++)
            assert_int_equal(frame->pixels[i / 16 * 5 + 2][i % 16 * 5 + 2][0], i);
    }
}

// The red channel of each mip level is its index divided by 8.
static TinctTexture *create_level_index_texture(void) {
    constexpr int TEXTURE_SIZE = 128;
    static const float black_texels[TEXTURE_SIZE * TEXTURE_SIZE * 4];
    TinctTexture *texture = texture_create_from_floats(black_texels, TEXTURE_SIZE, TEXTURE_SIZE,
                                                       TINCT_TEXEL_F32, (TinctSampler){}, nullptr);
    assert_int_equal(texture->level_count, 8);
    for (int mip_level = 0; mip_level < texture->level_count; mip_level++) {
        float *texels = (float *)texture->texels + 4 * (size_t)texture->level_start[mip_level];
        const size_t bordered_size = (size_t)(TEXTURE_SIZE >> mip_level) + 2;
        for (size_t i = 0; i < bordered_size * bordered_size; i++)
            texels[4 * i] = (float)mip_level / 8;
    }
    return texture;
}

static double compute_texel_gradient(const Vertex triangle[3], double x, double y, double dx, double dy) {
    double start_weights[3];
    double end_weights[3];
    cast_ray(triangle, x - dx * 0.01, y - dy * 0.01, start_weights);
    cast_ray(triangle, x + dx * 0.01, y + dy * 0.01, end_weights);
    double uv_delta[2] = {};
    for (int k = 0; k < 6; k++)
        uv_delta[k % 2] += (end_weights[k / 2] - start_weights[k / 2]) * triangle[k / 2].uv[k % 2];
    return 128 * hypot(uv_delta[0], uv_delta[1]) / 0.02;
}

static void test_longer_gradient_selects_mip_level(void **) {
    TinctTexture *texture = create_level_index_texture();
    Vertex triangle[] = {unproject_vertex(-40, 110, 0.5), unproject_vertex(200, 95, 1),
                         unproject_vertex(70, -10, 12)};
    triangle[1].uv[0] = 1.5F;
    triangle[2].uv[1] = 20;
    for (DrawOptions options = {.vertices = triangle, .vertex_count = 3, .texture = texture};
         select_next_variant(&options);) {
        const RenderedFrame *frame = render_primitives(options);
        double max_mip_level = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            const int y = i / WIDTH;
            if (frame->pixels[y][i % WIDTH][3] < 255)
                continue;
            const double max_gradient =
                fmax(compute_texel_gradient(triangle, i % WIDTH + 0.5, y + 0.5, 1, 0),
                     compute_texel_gradient(triangle, i % WIDTH + 0.5, y + 0.5, 0, 1));
            const double mip_level = fmin(fmax(log2(max_gradient), 0), 7);
            assert_near(frame->pixels[y][i % WIDTH][0], 255 * mip_level / 8, 0.7);
            max_mip_level = fmax(max_mip_level, mip_level);
        }
        assert_true(max_mip_level > 6);
    }
    free(texture);
}

constexpr int SOUP_VERTEX_COUNT = 9000;

static DrawOptions generate_triangle_soup(TinctBlend blend) {
    static Vertex vertices[SOUP_VERTEX_COUNT];
    uint64_t random_state = 9;
    for (int first_vertex_index = 0; first_vertex_index < SOUP_VERTEX_COUNT; first_vertex_index += 3) {
        const double x = generate_uniform(&random_state, 0, WIDTH);
        const double y = generate_uniform(&random_state, 0, HEIGHT);
        for (int k = 0; k < 3; k++) {
            const double offset_x = generate_uniform(&random_state, -12, 12);
            const double offset_y = generate_uniform(&random_state, -12, 12);
            // Integer distances make some triangles coplanar, which produces depth ties.
            vertices[first_vertex_index + k] = randomize_vertex_color(
                &random_state,
                unproject_vertex(x + offset_x, y + offset_y, floor(generate_uniform(&random_state, 2, 8))),
                0.6);
        }
    }
    return (DrawOptions){
        .vertices = vertices, .vertex_count = SOUP_VERTEX_COUNT, .blend = blend, .is_linear = true};
}

static void test_output_is_independent_of_thread_count(void **) {
    static RenderedFrame single_threaded_frame;
    for (TinctBlend blend = TINCT_BLEND_OPAQUE; blend <= TINCT_BLEND_SOFT; blend++) {
        for (DrawOptions options = generate_triangle_soup(blend); select_next_variant(&options);) {
            options.thread_count = 1;
            single_threaded_frame = *render_primitives(options);
            for (options.thread_count = 2; options.thread_count <= 7; options.thread_count += 5)
                assert_memory_equal(render_primitives(options), &single_threaded_frame,
                                    sizeof single_threaded_frame);
        }
    }
}

static void test_instruction_sets_agree_to_50_db_psnr(void **) {
    static RenderedFrame baseline_frames[2];
    for (TinctBlend blend = TINCT_BLEND_OPAQUE; blend <= TINCT_BLEND_SOFT; blend++) {
        for (DrawOptions options = generate_triangle_soup(blend); select_next_variant(&options);) {
            const RenderedFrame *frame = render_primitives(options);
            if (options.isa == TINCT_ISA_BASELINE)
                baseline_frames[options.sample_count > 1] = *frame;
            const uint8_t *expected_channels =
                (const uint8_t *)baseline_frames[options.sample_count > 1].pixels;
            constexpr size_t CHANNEL_VALUE_COUNT = 4 * WIDTH * HEIGHT;
            double squared_error_sum = 0;
            for (size_t i = 0; i < CHANNEL_VALUE_COUNT; i++)
                squared_error_sum += pow(((const uint8_t *)frame->pixels)[i] - expected_channels[i], 2);
            assert_true(squared_error_sum / CHANNEL_VALUE_COUNT < 255.0 * 255 / 1e5);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_interpolation_is_perspective_correct),
        cmocka_unit_test(test_8_bit_values_round_trip_through_linear_light),
        cmocka_unit_test(test_longer_gradient_selects_mip_level),
        cmocka_unit_test(test_output_is_independent_of_thread_count),
        cmocka_unit_test(test_instruction_sets_agree_to_50_db_psnr),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
