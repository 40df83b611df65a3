// Writes zip archives and 3MF packages, and evaluates the colors of the imported meshes.
#pragma once

#include "support/archive.h"
#include "unit/import/fixture.h"

// The unit square in the plane z = 0, split along x = y. The first triangle has the corner (1, 0).
#define SQUARE_VERTICES                                                                           \
    "<vertices><vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/><vertex x='1' y='1' z='0'/>" \
    "<vertex x='0' y='1' z='0'/></vertices>"
#define SQUARE_MESH_XML(first_triangle_attributes, second_triangle_attributes)                           \
    "<mesh>" SQUARE_VERTICES "<triangles><triangle v1='0' v2='1' v3='2' " first_triangle_attributes "/>" \
    "<triangle v1='0' v2='2' v3='3' " second_triangle_attributes "/></triangles></mesh>"

#define ARCHIVE_PARTS(...)  \
    (const ArchivePart[]) { \
        __VA_ARGS__, {      \
        }                   \
    }

ArchivePart make_text_part(const char *name, const char *text);
// Returns the TGA image `name`, with `width` RGBA `pixels` in one row.
ArchivePart make_image_part(const char *name, const uint8_t (*pixels)[4], uint8_t width);
// `parts` ends with an element whose name is nullptr.
ArchivePart make_zip_part(const char *name, const ArchivePart *parts);
const char *write_zip(const char *name, const ArchivePart *parts);

// Imports a 3MF package whose root part is `model_xml`, and requires the import to succeed.
// `additional_parts` may be nullptr.
const Mesh *load_model_part(const char *model_xml, const ArchivePart *additional_parts);

// Returns the sRGB color, from 0 to 255, at the point (`x`, `y`) of `mesh`, which is in the plane z = 0: the
// product of the material's color, the linearly interpolated vertex colors and the nearest texel. All
// components are -1 if the submesh has no material.
Vector evaluate_color(const Mesh *mesh, double x, double y);
#define assert_color(mesh, x, y, tolerance, ...) \
    check_color(evaluate_color(mesh, x, y), (Vector){__VA_ARGS__}, tolerance, __FILE__, __LINE__)
void check_color(Vector actual_color, Vector expected_color, double tolerance, const char *file, int line);
