#include "plugin/validate/fixture.h"

#include "image/texture.h"

#include <string.h>

constexpr int RING_COUNT = 16;
constexpr int SEGMENT_COUNT = TINCT_BATCH / RING_COUNT;
constexpr float SPHERE_RADIUS = 2;
constexpr float CAMERA_DISTANCE = 8;
constexpr int TEXTURE_SIZE = 8;

constexpr Vector SPHERE_CENTER = {0.5, 0.25, 0};

// Fills `indices` with two triangles for each vertex above the last ring.
static Submesh triangulate_sphere(uint32_t *indices) {
    Submesh submesh = {.primitive = PRIMITIVE_TRIANGLES, .vertex_count = TINCT_BATCH, .has_colors = true};
    for (uint32_t i = 0; i < TINCT_BATCH - SEGMENT_COUNT; i++) {
        const uint32_t next_vertex_index = i - i % SEGMENT_COUNT + (i + 1) % SEGMENT_COUNT;
        const uint32_t quad_indices[] = {i,
                                         i + SEGMENT_COUNT,
                                         next_vertex_index,
                                         next_vertex_index,
                                         i + SEGMENT_COUNT,
                                         next_vertex_index + SEGMENT_COUNT};
        memcpy(indices + submesh.index_count, quad_indices, sizeof quad_indices);
        submesh.index_count += COUNT_OF(quad_indices);
    }
    return submesh;
}

// The rings are ordered from pole to pole, and include the equator.
static void initialize_sphere(ValidationFixture *fixture) {
    Box bounds = BOX_EMPTY;
    for (int i = 0; i < TINCT_BATCH; i++) {
        const int ring_index = i / SEGMENT_COUNT;
        const double u = (double)(i % SEGMENT_COUNT) / SEGMENT_COUNT;
        const double v = (double)(ring_index == RING_COUNT - 1 ? RING_COUNT : ring_index) / RING_COUNT;
        Vector normal = {sin(M_PI * v) * sin(2 * M_PI * u), cos(M_PI * v), sin(M_PI * v) * cos(2 * M_PI * u)};
        // Rounding removes the error of sin(pi), so that axis-aligned normals are exact.
        normal =
            vector_normalize((Vector){round(normal.x * 1e6), round(normal.y * 1e6), round(normal.z * 1e6)});
        const Vector position = vector_add(SPHERE_CENTER, vector_scale(normal, SPHERE_RADIUS));
        vector_store_floats(normal, fixture->normals[i]);
        vector_store_floats(position, fixture->positions[i]);
        fixture->uvs[i][0] = (float)u;
        fixture->uvs[i][1] = (float)v;
        memcpy(fixture->colors[i], (float[]){(float)u, (float)v, 0.5F, 1}, sizeof fixture->colors[i]);
        box_add_point(&bounds, position);
    }
    fixture->mesh = (Mesh){.vertex_count = TINCT_BATCH,
                           .positions = fixture->positions[0],
                           .normals = fixture->normals[0],
                           .uvs = {fixture->uvs[0]},
                           .colors = fixture->colors[0],
                           .indices = fixture->indices,
                           .bounds = bounds,
                           .radius = SPHERE_RADIUS};
    const Submesh submesh = triangulate_sphere(fixture->indices);
    fixture->mesh_view = mesh_get_plugin_view(&fixture->mesh, &submesh);
    fixture->node =
        (TinctNodeInfo){.mesh = &fixture->mesh_view,
                        .view_from_mesh = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, -CAMERA_DISTANCE}},
                        .mesh_from_world = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

static void initialize_view(ValidationFixture *fixture) {
    // Levels of size 0 have one texel, so this environment is uniform.
    static const uint32_t white_texels[4] = {0x7ffffff, 0x7ffffff, 0x7ffffff, 0x7ffffff};
    fixture->environment = (TinctEnvironment){.texels = white_texels,
                                              .unit = 0x1p54F,
                                              .map_from_view = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                              .irradiance = {[3] = {1, 1, 1}, {1, 1, 1}, {1, 1, 1}},
                                              .share = {1, 1, 1}};
    const TinctLight lights[] = {
        {.direction = {0, 0, -1}, .color = {0.5F, 0.5F, 0.5F}},
        {.direction = {0.48F, -0.64F, 0.6F}, .color = {2, 1, 0}},
        {.positional = true,
         .position = {-3, 3, -4},
         .direction = {0, 0, -1},
         .color = {9, 9, 9},
         .falloff = 2,
         .cone_offset = 1},
    };
    memcpy(fixture->lights, lights, sizeof lights);
    fixture->view = (TinctView){.width = 512,
                                .height = 512,
                                .supersample = 1,
                                .pixel_size = 0.002F,
                                .pixel_width = 0.002F,
                                .nearest = CAMERA_DISTANCE - SPHERE_RADIUS,
                                .farthest = CAMERA_DISTANCE + SPHERE_RADIUS,
                                .world_from_view = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                .ambient = {0.1F, 0.1F, 0.1F},
                                .light_count = COUNT_OF(lights),
                                .lights = fixture->lights};
}

// The top half is a pattern, and the bottom half transparent black.
static const TinctTexture *create_texture(TinctError *error) {
    float rgba[TEXTURE_SIZE * TEXTURE_SIZE * 4] = {};
    for (size_t i = 0; i < COUNT_OF(rgba) / 2; i++)
        rgba[i] = (float)(i * 3 % 5) / 4;
    return texture_create_from_floats(rgba, TEXTURE_SIZE, TEXTURE_SIZE, TINCT_TEXEL_U8, (TinctSampler){},
                                      error);
}

ValidationFixture *fixture_create(TinctError *error) {
    ValidationFixture *fixture = allocate_zeroed(1, sizeof *fixture);
    if (!fixture) {
        set_memory_error(error);
        return nullptr;
    }
    initialize_sphere(fixture);
    initialize_view(fixture);
    fixture->map = (TinctMap){.texture = create_texture(error), .transform = {{1, 0, 0}, {0, 1, 0}}};
    if (fixture->map.texture)
        return fixture;
    free(fixture);
    return nullptr;
}

void fixture_destroy(ValidationFixture *fixture) {
    if (fixture)
        free((void *)fixture->map.texture);
    free(fixture);
}

// Cycles through 0..1 inclusive, in an order that depends on `seed`.
static float generate_fraction(int element_index, int seed) {
    return (float)((element_index * (2 * seed + 3) + seed) % 17) / 16;
}

static void fill_geometry_inputs(const ValidationFixture *fixture, TinctBatch *batch, int element_index) {
    const float *uv = fixture->uvs[element_index];
    const float angle = 2 * (float)M_PI * uv[0];
    const float tangent[3] = {cosf(angle), 0, -sinf(angle)};
    for (int axis = 0; axis < 3; axis++) {
        batch->position[axis][element_index] = batch->rest_position[axis][element_index] =
            fixture->positions[element_index][axis];
        batch->normal[axis][element_index] = batch->smooth_normal[axis][element_index] =
            fixture->normals[element_index][axis];
        batch->tangent[axis][element_index] = tangent[axis];
    }
    batch->tangent[3][element_index] = batch->facing[element_index] = element_index % 5 ? 1 : -1;
    for (int uv_set = 0; uv_set < 2; uv_set++) {
        batch->uv[uv_set][0][element_index] = uv[uv_set];
        batch->uv[uv_set][1][element_index] = uv[1 - uv_set];
        batch->uv_gradient[uv_set][0][element_index] = batch->uv_gradient[uv_set][3][element_index] =
            generate_fraction(element_index / RING_COUNT, uv_set) / 4;
        batch->uv_gradient[uv_set][1][element_index] = batch->uv_gradient[uv_set][2][element_index] = 0;
    }
}

static void fill_fragment_inputs(TinctBatch *batch, int element_index) {
    for (int channel = 0; channel < 4; channel++)
        batch->color[channel][element_index] =
            element_index % 7 ? generate_fraction(element_index, channel) : 0;
    for (int k = 0; k < 2; k++) {
        batch->pixel[k][element_index] = 496 * generate_fraction(element_index, 4 + k) + 0.5F;
        batch->edge_distance[k][element_index] = (float)(8 >> k) * generate_fraction(element_index, 6);
    }
    batch->barycentric[0][element_index] = generate_fraction(element_index, 1);
    batch->barycentric[1][element_index] =
        (1 - generate_fraction(element_index, 1)) * generate_fraction(element_index, 2);
    batch->barycentric[2][element_index] =
        1 - batch->barycentric[0][element_index] - batch->barycentric[1][element_index];
}

// The gradients range from 0, as on a degenerate triangle, to a large fraction of the model's size.
static void fill_pattern_inputs(const ValidationFixture *fixture, TinctBatch *batch, int element_index) {
    const float pixel_size = powf(generate_fraction(element_index, 3), 6) / 2;
    for (int axis = 0; axis < 3; axis++) {
        batch->model_position[axis][element_index] = batch->model_normal[axis][element_index] =
            fixture->normals[element_index][axis];
        for (int k = 0; k < 2; k++) {
            batch->model_position_gradient[k][axis][element_index] = axis == k ? pixel_size : 0;
            batch->position_gradient[k][axis][element_index] = axis == k ? SPHERE_RADIUS * pixel_size : 0;
        }
    }
    for (int row = 0; row < TINCT_MAX_VARYINGS; row++)
        batch->varying_gradient[0][row][element_index] = batch->varying_gradient[1][row][element_index] =
            pixel_size;
    batch->vertex_index[element_index] = element_index;
    if (!fixture->has_preceding_pattern)
        return;
    batch->metallic[element_index] = generate_fraction(element_index, 2);
    batch->roughness[element_index] = generate_fraction(element_index, 5);
    for (int channel = 0; channel < 3; channel++)
        batch->emission[channel][element_index] = 4 * generate_fraction(element_index, channel);
}

void fixture_fill_batch(const ValidationFixture *fixture, const float *attributes, int attribute_count,
                        TinctBatch *batch) {
    memset(batch, 0xff, sizeof *batch); // NaN in every row
    batch->count = TINCT_BATCH;
    batch->layer_index = 0;
    batch->pattern_outputs =
        fixture->has_preceding_pattern ? TINCT_OUT_METALLIC | TINCT_OUT_ROUGHNESS | TINCT_OUT_EMISSION : 0;
    batch->frame = &fixture->frame;
    batch->view = &fixture->view;
    batch->node = &fixture->node;
    for (int i = 0; i < TINCT_BATCH; i++) {
        fill_geometry_inputs(fixture, batch, i);
        fill_fragment_inputs(batch, i);
        fill_pattern_inputs(fixture, batch, i);
        for (int k = 0; k < attribute_count; k++)
            batch->attribute[k][i] = attributes[i * attribute_count + k];
    }
}

void fixture_transform_to_view(const ValidationFixture *fixture, TinctBatch *batch) {
    for (int i = 0; i < TINCT_BATCH; i++)
        batch->position[2][i] += fixture->node.view_from_mesh[2][3];
}
