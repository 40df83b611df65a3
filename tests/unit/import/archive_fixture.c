#include "unit/import/archive_fixture.h"

#include "geometry/topology.h"

#include <string.h>

static constexpr size_t MAX_PART_COUNT = 16;
static constexpr size_t TGA_HEADER_SIZE = 18;

// The returned copy is valid until the process exits.
static Bytes copy_bytes(const void *source_bytes, size_t byte_count) {
    char *copied_bytes = (char *)format_string("%*s", (int)byte_count, "");
    return (Bytes){memcpy(copied_bytes, source_bytes, byte_count), byte_count};
}

ArchivePart make_text_part(const char *name, const char *text) {
    return (ArchivePart){name, {(const uint8_t *)text, strlen(text)}};
}

ArchivePart make_image_part(const char *name, const uint8_t (*pixels)[4], uint8_t width) {
    uint8_t tga_bytes[TGA_HEADER_SIZE + 4 * UINT8_MAX] = {
        [2] = 2, [12] = width, [14] = 1, [16] = 32, [17] = 8};
    for (size_t i = 0; i < width; i++)
        memcpy(tga_bytes + TGA_HEADER_SIZE + 4 * i,
               (uint8_t[]){pixels[i][2], pixels[i][1], pixels[i][0], pixels[i][3]}, 4);
    return (ArchivePart){name, copy_bytes(tga_bytes, TGA_HEADER_SIZE + 4 * (size_t)width)};
}

ArchivePart make_zip_part(const char *name, const ArchivePart *parts) {
    size_t part_count = 0;
    while (parts[part_count].name)
        part_count++;
    Bytes archive = make_archive(parts, part_count, true);
    const ArchivePart part = {name, copy_bytes(archive.data, archive.size)};
    file_release(&archive);
    return part;
}

const char *write_zip(const char *name, const ArchivePart *parts) {
    const Bytes bytes = make_zip_part(name, parts).bytes;
    return write_temporary_file(name, bytes.data, bytes.size);
}

const Mesh *load_model_part(const char *model_xml, const ArchivePart *additional_parts) {
    ArchivePart parts[MAX_PART_COUNT] = {make_text_part("3D/3dmodel.model", model_xml)};
    for (size_t i = 0; additional_parts && additional_parts[i].name; i++)
        parts[i + 1] = additional_parts[i];
    return load_file(write_zip("a.3mf", parts));
}

static bool compute_barycentric_weights(const Mesh *mesh, uint32_t first_corner, Vector point,
                                        double weights[3]) {
    for (uint32_t i = 0; i < 3; i++)
        weights[i] =
            vector_cross(vector_subtract(get_corner_position(mesh, first_corner + (i + 1) % 3), point),
                         vector_subtract(get_corner_position(mesh, first_corner + (i + 2) % 3), point))
                .z /
            compute_triangle_area_vector(mesh, first_corner / 3).z;
    return weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0;
}

static double interpolate_attribute(const float *values, size_t stride, const uint32_t *vertex_indices,
                                    const double weights[3]) {
    return weights[0] * values[stride * vertex_indices[0]] + weights[1] * values[stride * vertex_indices[1]] +
           weights[2] * values[stride * vertex_indices[2]];
}

static const uint8_t *find_texel(const ImageMap *map, double u, double v) {
    const int dimensions[2] = {map->image->width, map->image->height};
    size_t texel_coordinates[2];
    for (size_t axis = 0; axis < 2; axis++) {
        double coordinate =
            map->transform[axis][0] * u + map->transform[axis][1] * v + map->transform[axis][2];
        coordinate -= map->sampler.wrap[axis] == TINCT_WRAP_REPEAT ? floor(coordinate) : 0;
        texel_coordinates[axis] = (size_t)fmin(fmax(coordinate * dimensions[axis], 0), dimensions[axis] - 1);
    }
    return (const uint8_t *)map->image->pixels +
           4 * (texel_coordinates[1] * (size_t)dimensions[0] + texel_coordinates[0]);
}

static Vector shade_point(const Mesh *mesh, const Submesh *submesh, const uint32_t *vertex_indices,
                          const double weights[3]) {
    const ImageMap *map = &submesh->material->texture;
    const uint8_t *texel =
        map->image ? find_texel(map, interpolate_attribute(mesh->uvs[0], 2, vertex_indices, weights),
                                interpolate_attribute(mesh->uvs[0] + 1, 2, vertex_indices, weights))
                   : (uint8_t[]){255, 255, 255};
    double color[3];
    for (size_t i = 0; i < 3; i++)
        color[i] = 255 * convert_linear_to_srgb(
                             submesh->material->color[i] * convert_srgb_to_linear(texel[i] / 255.0) *
                             (submesh->has_colors
                                  ? interpolate_attribute(mesh->colors + i, 4, vertex_indices, weights)
                                  : 1));
    return (Vector){color[0], color[1], color[2]};
}

Vector evaluate_color(const Mesh *mesh, double x, double y) {
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        const Submesh *submesh = &mesh->submeshes.items[i];
        double weights[3];
        for (uint32_t corner = submesh->first_index; corner < submesh->first_index + submesh->index_count;
             corner += 3)
            if (compute_barycentric_weights(mesh, corner, (Vector){x, y, 0}, weights))
                return submesh->material ? shade_point(mesh, submesh, mesh->indices + corner, weights)
                                         : (Vector){-1, -1, -1};
    }
    fail_msg("no triangle contains the point x=%g, y=%g", x, y);
    return (Vector){};
}

void check_color(Vector actual_color, Vector expected_color, double tolerance, const char *file, int line) {
    check_near(actual_color.x, expected_color.x, tolerance, file, line);
    check_near(actual_color.y, expected_color.y, tolerance, file, line);
    check_near(actual_color.z, expected_color.z, tolerance, file, line);
}
