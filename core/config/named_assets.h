// Meshes and textures that the caller supplies from memory, under names that keys accept.
#pragma once

#include "config/document.h"

// On success, config_add_mesh and config_update_mesh move the arrays out of `source_mesh`.
[[nodiscard]] bool config_add_mesh(Config *config, const char *name, Mesh *source_mesh, TinctError *error);
[[nodiscard]] bool config_update_mesh(Config *config, const char *name, Mesh *source_mesh, TinctError *error);

// config_add_texture and config_update_texture take ownership of `image`, also on failure.
[[nodiscard]] bool config_add_texture(Config *config, const char *name, Image *image, TinctError *error);
[[nodiscard]] bool config_update_texture(Config *config, const char *name, Image *image, TinctError *error);

[[nodiscard]] bool config_update_vertices(Config *config, const char *name, const float *positions,
                                          uint32_t vertex_count, ThreadPool *pool, TinctError *error);

// config_remove_mesh and config_remove_texture fail while a key references the asset.
[[nodiscard]] bool config_remove_mesh(Config *config, const char *name, TinctError *error);
[[nodiscard]] bool config_remove_texture(Config *config, const char *name, TinctError *error);
