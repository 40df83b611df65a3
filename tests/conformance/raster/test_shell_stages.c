// The cull distances of a displaced layer and the corner values of a face, on a grid of separate triangles.
#include "fixture.h"

constexpr int CELL_SIZE = 10; // in pixels
constexpr int COLUMN_COUNT = WIDTH / CELL_SIZE;
constexpr int TRIANGLE_COUNT = COLUMN_COUNT * (HEIGHT / CELL_SIZE);
constexpr int CORNER_VALUE_COUNT = 6;

// The u of each vertex is its cull distance, and its v is a random value. All of the first 60 triangles have
// non-positive cull distances, so that whole meshlets are culled too.
static const Vertex *generate_grid(void) {
    static Vertex vertices[3 * TRIANGLE_COUNT];
    uint64_t random_state = 1;
    for (int i = 0; i < 3 * TRIANGLE_COUNT; i++) {
        const int column = i / 3 % COLUMN_COUNT + (i % 3 == 1);
        const int row = i / 3 / COLUMN_COUNT + (i % 3 == 2);
        vertices[i] = unproject_vertex(column * CELL_SIZE, row * CELL_SIZE, 2);
        vertices[i].uv[0] = (float)floor(generate_uniform(&random_state, -2, i < 3 * 60 ? 1 : 2));
        vertices[i].uv[1] = (float)generate_unit_random(&random_state);
    }
    return vertices;
}

static void displace_vertices(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        batch->position[2][i] += 0.001F;
        batch->cull_distance[i] = batch->uv[0][0][i];
    }
}

static void shade_vertices(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        batch->varying[0][i] = (float)batch->layer_index;
        for (int row = 0; row < CORNER_VALUE_COUNT; row++)
            batch->vertex_value[row][i] = batch->uv[0][1][i] / (float)(row + 1);
    }
}

// Both values are symmetric in the corners, whose order is not specified.
static void shade_faces(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        batch->face_value[0][i] = batch->face_value[1][i] = 0;
        for (int corner = 0; corner < 3; corner++) {
            batch->face_value[0][i] += batch->corner_value[corner][2][i];
            batch->face_value[1][i] = fmaxf(batch->face_value[1][i], batch->corner_value[corner][5][i] * 6);
        }
    }
}

static void shade_fragments(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        batch->result[0][i] = batch->face_value[0][i];
        batch->result[1][i] = batch->face_value[1][i];
        batch->result[2][i] = batch->varying[0][i];
        batch->result[3][i] = 1;
    }
}

static const RenderedFrame *render_grid(const DrawOptions *options) {
    TestDraw draw;
    test_draw_initialize(&draw, options);
    draw.plugin = (TinctPlugin){.displace = displace_vertices,
                                .shade_vertices = shade_vertices,
                                .shade_faces = shade_faces,
                                .shade_fragments = shade_fragments};
    draw.plan =
        (TinctPlan){.vertex_inputs = TINCT_IN_UV0,
                    .varying_count = 1,
                    .face_value_count = 2,
                    .layer_count = 2,
                    .layers = {{.cull = TINCT_CULL_NONE},
                               {.cull = TINCT_CULL_NONE, .blend = TINCT_BLEND_SOFT, .displaced = true}},
                    .has_cull_distances = true,
                    .corner_value_count = CORNER_VALUE_COUNT};
    const RenderedFrame *frame = render_draw_list(options, (DrawList){&draw.item, 1});
    test_draw_release(&draw);
    return frame;
}

static const uint8_t *get_triangle_pixel(const RenderedFrame *frame, int triangle_index) {
    return frame->pixels[triangle_index / COLUMN_COUNT * CELL_SIZE + 2]
                        [triangle_index % COLUMN_COUNT * CELL_SIZE + 2];
}

static void test_triangle_without_positive_cull_distance_is_discarded(void **) {
    for (DrawOptions options = {.vertices = generate_grid(), .vertex_count = 3 * TRIANGLE_COUNT};
         select_next_variant(&options);) {
        const RenderedFrame *frame = render_grid(&options);
        const Vertex *corners = options.vertices;
        int retained_triangle_count = 0;
        for (int triangle_index = 0; triangle_index < TRIANGLE_COUNT; triangle_index++, corners += 3) {
            const bool is_retained = corners[0].uv[0] > 0 || corners[1].uv[0] > 0 || corners[2].uv[0] > 0;
            assert_int_equal(get_triangle_pixel(frame, triangle_index)[2], is_retained ? 255 : 0);
            assert_int_equal(get_triangle_pixel(frame, triangle_index)[3], 255);
            retained_triangle_count += is_retained;
        }
        assert_in_range(retained_triangle_count, 30, 70);
    }
}

static void test_face_shader_receives_values_of_its_corners(void **) {
    for (DrawOptions options = {.vertices = generate_grid(), .vertex_count = 3 * TRIANGLE_COUNT};
         select_next_variant(&options);) {
        const RenderedFrame *frame = render_grid(&options);
        const Vertex *corners = options.vertices;
        for (int triangle_index = 0; triangle_index < TRIANGLE_COUNT; triangle_index++, corners += 3) {
            const uint8_t *pixel = get_triangle_pixel(frame, triangle_index);
            assert_near(pixel[0], 255 * (corners[0].uv[1] + corners[1].uv[1] + corners[2].uv[1]) / 3, 0.51);
            assert_near(pixel[1], 255 * fmaxf(fmaxf(corners[0].uv[1], corners[1].uv[1]), corners[2].uv[1]),
                        0.51);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_triangle_without_positive_cull_distance_is_discarded),
        cmocka_unit_test(test_face_shader_receives_values_of_its_corners),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
