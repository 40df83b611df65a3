// Generated textures, and models that use them. Each function returns a path in the temporary directory, and
// reuses an existing file. `side_length` is in texels, and `extension` is "png" or "jpg".
#pragma once

// A PNG image of bricks.
const char *generate_brick_texture(int side_length);

// A torus of 15,000 triangles. Every texture has different content, `side_length` pixels per side, and the
// format of `extension`.
const char *generate_textured_obj(int side_length, const char *extension);
const char *generate_textured_glb(int material_count, int textures_per_material, int side_length,
                                  const char *extension);
