// Meshes and textures from the caller's memory.
#include "api/api.h"
#include "config/named_assets.h"

#include <stdckdint.h>
#include <string.h>

constexpr double GENERATED_NORMALS_CREASE_DEGREES = 38;

#define set_argument_error(error, location, ...) \
    set_error_at(error, TINCT_ERROR_INVALID_ARGUMENT, location, __VA_ARGS__)

// ---- Meshes ----

// Leaves `*attribute_copy` unchanged if `attribute_values` is nullptr.
static bool copy_attribute(float **attribute_copy, const float *attribute_values, size_t vertex_count,
                           size_t component_count) {
    if (attribute_values &&
        (*attribute_copy = allocate_zeroed(vertex_count, component_count * sizeof *attribute_values)))
        memcpy(*attribute_copy, attribute_values, vertex_count * component_count * sizeof *attribute_values);
    return !attribute_values || *attribute_copy;
}

static bool copy_mesh_data(Mesh *mesh, const TinctMeshData *mesh_data, Submesh submesh) {
    mesh->vertex_count = submesh.vertex_count;
    mesh->index_count = submesh.index_count;
    mesh->indices = allocate_zeroed(submesh.index_count, sizeof *mesh->indices);
    for (uint32_t i = 0; mesh->indices && i < submesh.index_count; i++)
        mesh->indices[i] = mesh_data->indices ? mesh_data->indices[i] : i;
    return mesh->indices && array_push(&mesh->submeshes, submesh) &&
           copy_attribute(&mesh->positions, mesh_data->positions, submesh.vertex_count, 3) &&
           copy_attribute(&mesh->normals, mesh_data->normals, submesh.vertex_count, 3) &&
           copy_attribute(&mesh->uvs[0], mesh_data->uvs, submesh.vertex_count, 2) &&
           copy_attribute(&mesh->colors, mesh_data->colors, submesh.vertex_count, 4);
}

static bool validate_mesh_data(const TinctMeshData *mesh_data, const Submesh *submesh,
                               SourceLocation location, TinctError *error) {
    if (mesh_data->corners < 0 || mesh_data->corners > PRIMITIVE_TRIANGLES)
        return set_argument_error(error, location,
                                  "corners is %d; use 1 for points, 2 for lines or 3 for triangles",
                                  mesh_data->corners);
    if (!mesh_data->positions || submesh->vertex_count == 0 || submesh->index_count == 0)
        return set_argument_error(error, location,
                                  "the mesh has no positions or no indices (vertex_count=%u, index_count=%u)",
                                  submesh->vertex_count, submesh->index_count);
    if (submesh->index_count % submesh->primitive != 0)
        return set_argument_error(error, location,
                                  "index_count %u is not a multiple of %d, the corner count of a primitive",
                                  submesh->index_count, (int)submesh->primitive);
    return (submesh->vertex_count <= MAX_VERTICES &&
            submesh->index_count / submesh->primitive <= MAX_TRIANGLES) ||
           set_limit_error(
               error, location,
               "the mesh exceeds the limit of %d vertices or %d primitives (vertex_count=%u, index_count=%u)",
               MAX_VERTICES, MAX_TRIANGLES, submesh->vertex_count, submesh->index_count);
}

typedef bool (*MeshSubmitFunction)(Config *config, const char *name, Mesh *mesh, TinctError *error);

static bool submit_mesh(TinctScene *scene, const char *name, const TinctMeshData *mesh_data,
                        MeshSubmitFunction submit_function, TinctError *error) {
    const SourceLocation location = {name, 0};
    const Submesh submesh = {
        .primitive = mesh_data->corners ? (PrimitiveType)mesh_data->corners : PRIMITIVE_TRIANGLES,
        .vertex_count = mesh_data->vertex_count,
        .index_count = mesh_data->indices ? mesh_data->index_count : mesh_data->vertex_count,
        .has_normals = mesh_data->normals != nullptr,
        .has_colors = mesh_data->colors != nullptr};
    const MeshOptions options = {.crease_degrees = GENERATED_NORMALS_CREASE_DEGREES, .is_updatable = true};
    Mesh mesh = {};
    const bool succeeded = validate_mesh_data(mesh_data, &submesh, location, error) &&
                           (copy_mesh_data(&mesh, mesh_data, submesh) || set_memory_error(error)) &&
                           mesh_finalize(&mesh, options, location, scene->engine->pool, error) &&
                           submit_function(scene->config, name, &mesh, error);
    mesh_release(&mesh);
    return succeeded;
}

bool tinct_scene_add_mesh(TinctScene *scene, const char *name, const TinctMeshData *mesh_data,
                          TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) && check_argument(mesh_data, error) &&
           submit_mesh(scene, name, mesh_data, config_add_mesh, error);
}

bool tinct_scene_update_mesh(TinctScene *scene, const char *name, const TinctMeshData *mesh_data,
                             TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) && check_argument(mesh_data, error) &&
           submit_mesh(scene, name, mesh_data, config_update_mesh, error);
}

bool tinct_scene_update_vertices(TinctScene *scene, const char *name, const float *positions,
                                 uint32_t vertex_count, TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) && check_argument(positions, error) &&
           config_update_vertices(scene->config, name, positions, vertex_count, scene->engine->pool, error);
}

bool tinct_scene_remove_mesh(TinctScene *scene, const char *name, TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) &&
           config_remove_mesh(scene->config, name, error);
}

// ---- Textures ----

static size_t get_row_size(const TinctTextureData *texture_data) {
    return (size_t)texture_data->width *
           (texture_data->format == TINCT_TEXTURE_RGBA32F ? 4 * sizeof(float) : 4);
}

static size_t get_stride(const TinctTextureData *texture_data) {
    return texture_data->stride ? texture_data->stride : get_row_size(texture_data);
}

static bool validate_pixel_layout(const TinctTextureData *texture_data, SourceLocation location,
                                  TinctError *error) {
    if (texture_data->format != TINCT_TEXTURE_RGBA8 && texture_data->format != TINCT_TEXTURE_RGBA32F)
        return set_argument_error(error, location,
                                  "format is %d; use TINCT_TEXTURE_RGBA8 or TINCT_TEXTURE_RGBA32F",
                                  (int)texture_data->format);
    if (!image_check_size(texture_data->width, texture_data->height, location, error))
        return false;
    size_t required_size = 0;
    const bool has_overflow =
        ckd_mul(&required_size, get_stride(texture_data), (size_t)texture_data->height - 1) ||
        ckd_add(&required_size, required_size, get_row_size(texture_data));
    return (get_stride(texture_data) >= get_row_size(texture_data) && !has_overflow &&
            texture_data->byte_count >= required_size) ||
           set_argument_error(error, location,
                              "stride or byte_count is too small for %dx%d pixels (stride=%zu, "
                              "byte_count=%zu); stride must be 0 or at least the row size of %zu bytes, and "
                              "byte_count must include the last row",
                              texture_data->width, texture_data->height, texture_data->stride,
                              texture_data->byte_count, get_row_size(texture_data));
}

// Also sets the alpha of `image` to 1, as in a decoded Radiance image.
static bool validate_hdr_pixels(Image *image, SourceLocation location, TinctError *error) {
    float *components = image->pixels;
    for (size_t i = 0; i < 4 * (size_t)image->width * (size_t)image->height; i++) {
        components[i] = i % 4 == 3 ? 1 : components[i];
        if (!isfinite(components[i]) || components[i] < 0)
            return set_input_error(error, location, "pixel %zu has a negative or non-finite component (%g)",
                                   i / 4, (double)components[i]);
    }
    return true;
}

static Image *copy_pixels(const TinctTextureData *texture_data, SourceLocation location, TinctError *error) {
    const size_t row_size = get_row_size(texture_data);
    Image *image = allocate_zeroed(1, sizeof *image);
    uint8_t *pixels = image ? allocate_aligned((size_t)texture_data->height, row_size) : nullptr;
    if (!pixels) {
        free(image);
        set_memory_error(error);
        return nullptr;
    }
    for (size_t y = 0; y < (size_t)texture_data->height; y++)
        memcpy(pixels + y * row_size, (const uint8_t *)texture_data->data + y * get_stride(texture_data),
               row_size);
    *image = (Image){.width = texture_data->width,
                     .height = texture_data->height,
                     .is_hdr = texture_data->format == TINCT_TEXTURE_RGBA32F,
                     .pixels = pixels};
    for (size_t i = 3; !image->is_hdr && i < (size_t)texture_data->height * row_size; i += 4)
        image->has_alpha |= pixels[i] != UINT8_MAX;
    if (!image->is_hdr || validate_hdr_pixels(image, location, error))
        return image;
    image_destroy(image);
    return nullptr;
}

typedef bool (*TextureSubmitFunction)(Config *config, const char *name, Image *image, TinctError *error);

static bool submit_texture(TinctScene *scene, const char *name, const TinctTextureData *texture_data,
                           TextureSubmitFunction submit_function, TinctError *error) {
    const SourceLocation location = {name, 0};
    Image *image = nullptr;
    if (texture_data->format == TINCT_TEXTURE_ENCODED)
        image = image_decode((Bytes){texture_data->data, texture_data->byte_count}, name, error);
    else if (validate_pixel_layout(texture_data, location, error))
        image = copy_pixels(texture_data, location, error);
    return image && submit_function(scene->config, name, image, error);
}

bool tinct_scene_add_texture(TinctScene *scene, const char *name, const TinctTextureData *texture_data,
                             TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) &&
           check_argument(texture_data, error) && check_argument(texture_data->data, error) &&
           submit_texture(scene, name, texture_data, config_add_texture, error);
}

bool tinct_scene_update_texture(TinctScene *scene, const char *name, const TinctTextureData *texture_data,
                                TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) &&
           check_argument(texture_data, error) && check_argument(texture_data->data, error) &&
           submit_texture(scene, name, texture_data, config_update_texture, error);
}

bool tinct_scene_remove_texture(TinctScene *scene, const char *name, TinctError *error) {
    return check_argument(scene, error) && check_argument(name, error) &&
           config_remove_texture(scene->config, name, error);
}
