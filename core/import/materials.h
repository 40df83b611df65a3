// Converts the material terms of OBJ, PLY and 3MF to Material fields and to named shader parameters.
#pragma once

#include "import/reader.h"
#include "import/shininess.h"

// Adds a white, non-metallic material of medium roughness. Returns nullptr on failure.
Material *import_add_material(Import *import, const char *name, SourceLocation location);

// The white material shared by submeshes that have only vertex colors. Returns nullptr on failure.
Material *import_get_vertex_color_material(Import *import);

bool import_set_number(Import *import, Material *material, const char *name, double number);
bool import_set_color(Import *import, Material *material, const char *name, const double color[3]);
// Has no effect if `map` has no image.
bool import_set_map(Import *import, Material *material, const char *name, ImageMap map);

// Whether `image` is a tangent-space normal map rather than a height map; files declare both as a bump map.
bool is_normal_map(const Image *image);
// Estimated from the pixels on the diagonal of `image`. False if `image` is HDR.
bool is_grayscale_image(const Image *image);

// Calls image_load_pixels, for a conversion that reads the pixels of `image`.
[[nodiscard]] bool import_load_pixels(Import *import, const Image *image);
