// Transactional changes to the scene's lists of lights, model cameras, clips and files.
#pragma once

#include "config/document.h"

// The caller owns `light` or `camera`.
[[nodiscard]] bool scene_lists_append_light(Config *config, Light *light);
[[nodiscard]] bool scene_lists_append_camera(Config *config, Camera *camera);
// Removes the elements of `lights` or `cameras` from the scene's list.
[[nodiscard]] bool scene_lists_remove_lights(Config *config, const Light *lights, size_t light_count);
[[nodiscard]] bool scene_lists_remove_cameras(Config *config, const Camera *cameras, size_t camera_count);

// Returns an empty, stopped clip, or nullptr.
Clip *scene_lists_add_clip(Config *config);
// The removal of `clip` takes effect at the commit.
[[nodiscard]] bool scene_lists_remove_clip(Config *config, Clip *clip);

// Adds `path` to the files that were read, unless `path` is already listed.
[[nodiscard]] bool scene_lists_add_file(Config *config, const char *path);
