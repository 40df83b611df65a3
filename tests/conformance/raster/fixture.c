#include "fixture.h"

#include "base/cpu.h"
#include "geometry/meshlets.h"

#include <string.h>

static void shade_with_base_color(const void *, TinctBatch *batch) {
    for (int channel = 0; channel < 4; channel++)
        memcpy(batch->result[channel], batch->color[channel], (size_t)batch->count * sizeof(float));
}

static void copy_vertex(Mesh *mesh, size_t vertex_index, const Vertex *vertex) {
    memcpy(mesh->positions + 3 * vertex_index, vertex->position, sizeof vertex->position);
    memcpy(mesh->colors + 4 * vertex_index, vertex->color, sizeof vertex->color);
    for (size_t channel = 0; channel < 3; channel++)
        mesh->colors[4 * vertex_index + channel] = (float)convert_srgb_to_linear(vertex->color[channel]);
    memcpy(mesh->uvs[0] + 2 * vertex_index, vertex->uv, sizeof vertex->uv);
    mesh->indices[vertex_index] = (uint32_t)vertex_index;
    box_add_point(&mesh->bounds, vector_load_floats(vertex->position));
}

static Mesh create_mesh(const DrawOptions *options) {
    const uint32_t vertex_count = (uint32_t)options->vertex_count;
    Mesh mesh = {.vertex_count = vertex_count, .index_count = vertex_count, .bounds = BOX_EMPTY};
    mesh.positions = allocate_zeroed(vertex_count, 3 * sizeof(float));
    mesh.normals = allocate_zeroed(vertex_count, 3 * sizeof(float));
    mesh.colors = allocate_zeroed(vertex_count, 4 * sizeof(float));
    mesh.uvs[0] = allocate_zeroed(vertex_count, 2 * sizeof(float));
    mesh.indices = allocate_zeroed(vertex_count, sizeof(uint32_t));
    for (size_t i = 0; i < vertex_count; i++)
        copy_vertex(&mesh, i, &options->vertices[i]);
    mesh.radius = vector_compute_length(vector_subtract(mesh.bounds.max, mesh.bounds.min)) / 2;
    const Submesh submesh = {.primitive = options->primitive ? options->primitive : PRIMITIVE_TRIANGLES,
                             .vertex_count = vertex_count,
                             .index_count = vertex_count,
                             .has_colors = true};
    assert_true(array_push(&mesh.submeshes, submesh));
    assert_true(mesh_ensure_meshlets(&mesh, nullptr, nullptr));
    return mesh;
}

void test_draw_initialize(TestDraw *draw, const DrawOptions *options) {
    draw->mesh = create_mesh(options);
    draw->streams = (VertexStreams){.positions = draw->mesh.positions, .normals = draw->mesh.normals};
    draw->plugin_mesh = mesh_get_plugin_view(&draw->mesh, nullptr);
    draw->plugin = (TinctPlugin){.shade_fragments = shade_with_base_color};
    draw->plan = (TinctPlan){.fragment_inputs = TINCT_IN_COLOR,
                             .layer_count = 1,
                             .layers = {{.cull = options->cull ? options->cull : TINCT_CULL_NONE}}};
    draw->program = (ShaderProgram){.plugin = &draw->plugin,
                                    .plan = &draw->plan,
                                    .default_blend = options->blend ? options->blend : TINCT_BLEND_OPAQUE,
                                    .color = {1, 1, 1, 1},
                                    .texture = {options->texture, .transform = {{1, 0, 0}, {0, 1, 0}}}};
    draw->item = (DrawItem){.mesh = &draw->mesh,
                            .submesh = draw->mesh.submeshes.items,
                            .program = &draw->program,
                            .streams = &draw->streams,
                            .plugin_mesh = &draw->plugin_mesh,
                            .node_id = 1,
                            .world_from_mesh = AFFINE_IDENTITY};
}

void test_draw_release(TestDraw *draw) {
    mesh_release(&draw->mesh);
}

bool execute_test_pass(const DrawOptions *options, DrawList draw_list, Framebuffer framebuffer,
                       RasterResult *raster_result, TinctError *error) {
    const RasterPass pass = {
        .kind = options->pass_kind,
        .draw_list = draw_list,
        .frame = &(TinctFrame){.linear = options->is_linear},
        .view = &(TinctView){},
        .projection = {AFFINE_IDENTITY, .half_height = HEIGHT * 0.5 / FOCAL_LENGTH, .near = NEAR_DISTANCE,
                       .far = INFINITY},
        .width = framebuffer.depth.width,
        .height = framebuffer.depth.height,
        .samples = options->sample_count,
        .supersample = 1,
        .primitive_sizes = {.min_point_size = 3, .max_point_size = 3, .line_width = 2},
        .background = {[3] = options->has_black_background ? 1 : 0},
        .framebuffer = framebuffer,
        .overdraw_budget = options->overdraw_budget,
    };
    const atomic_bool is_cancelled = false;
    ThreadPool *pool = options->thread_count ? thread_pool_create(options->thread_count, error) : nullptr;
    Rasterizer *rasterizer = raster_create(pool, options->isa, &is_cancelled, error);
    assert_non_null(rasterizer);
    const bool succeeded = raster_execute_pass(rasterizer, &pass, raster_result, error);
    raster_destroy(rasterizer);
    thread_pool_destroy(pool);
    return succeeded;
}

const RenderedFrame *render_draw_list(const DrawOptions *options, DrawList draw_list) {
    static RenderedFrame frame;
    memset(&frame, 0x55, sizeof frame);
    void *pixels = options->pass_kind == RASTER_PASS_COLOR ? frame.pixels : nullptr;
    const Framebuffer framebuffer = {
        .color = attachment_wrap_memory(pixels, PIXEL_FORMAT_RGBA8, WIDTH, HEIGHT, 0),
        .depth = attachment_wrap_memory(frame.depth, PIXEL_FORMAT_R32F, WIDTH, HEIGHT, 0),
        .node_id = attachment_wrap_memory(frame.node_ids, PIXEL_FORMAT_R32UI, WIDTH, HEIGHT, 0),
    };
    RasterResult raster_result = {};
    TinctError error;
    assert_ok(execute_test_pass(options, draw_list, framebuffer, &raster_result, &error), error);
    frame.has_visible_fragments = raster_result.has_visible_fragments;
    return &frame;
}

const RenderedFrame *render_primitives(DrawOptions options) {
    TestDraw draw;
    test_draw_initialize(&draw, &options);
    const RenderedFrame *frame = render_draw_list(&options, (DrawList){&draw.item, 1});
    test_draw_release(&draw);
    return frame;
}

bool select_next_variant(DrawOptions *options) {
    TinctIsa max_isa = TINCT_ISA_BASELINE;
    assert_true(cpu_select_isa(&max_isa, nullptr));
    options->isa += options->sample_count == 4;
    options->sample_count = options->sample_count == 1 ? 4 : 1;
    return options->isa <= max_isa;
}

Vertex unproject_vertex(double x, double y, double distance) {
    return (Vertex){{(float)((x - WIDTH * 0.5) / FOCAL_LENGTH * distance),
                     (float)((HEIGHT * 0.5 - y) / FOCAL_LENGTH * distance), (float)-distance},
                    .color = {1, 1, 1, 1}};
}

Vertex set_vertex_color(Vertex vertex, double red, double green, double blue, double alpha) {
    const float color[4] = {(float)red, (float)green, (float)blue, (float)alpha};
    memcpy(vertex.color, color, sizeof color);
    return vertex;
}

double get_sample_x(int sample_count, int sample_index) {
    return sample_count == 1 ? 0.5 : (const double[]){3, 7, 1, 5}[sample_index] / 8;
}

double get_sample_y(int sample_count, int sample_index) {
    return sample_count == 1 ? 0.5 : (2.0 * sample_index + 1) / 8;
}

double cast_ray(const Vertex triangle[3], double x, double y, double weights[3]) {
    const Vector direction = {(x - WIDTH * 0.5) / FOCAL_LENGTH, (HEIGHT * 0.5 - y) / FOCAL_LENGTH, -1};
    double weight_sum = 0;
    for (int k = 0; k < 3; k++) {
        weights[k] = vector_dot(direction, vector_cross(vector_load_floats(triangle[(k + 1) % 3].position),
                                                        vector_load_floats(triangle[(k + 2) % 3].position)));
        weight_sum += weights[k];
    }
    double distance = 0;
    for (int k = 0; k < 3; k++) {
        weights[k] /= weight_sum;
        distance -= weights[k] * triangle[k].position[2];
    }
    return distance;
}

double generate_uniform(uint64_t *random_state, double min, double max) {
    return min + (max - min) * generate_unit_random(random_state);
}
