// Internal scene functions for core/batch.
#pragma once

#include "api/api.h"

#include <jansson.h>

typedef struct SceneSource {
    const char *path;
    Bytes bytes;           // the file's content, unless `data` is nullptr
    bool skips_images;     // as in ImportOptions
    bool has_no_directory; // as in ImportOptions; applies to `bytes`
} SceneSource;

TinctScene *scene_load_source(TinctEngine *engine, const SceneSource *source, const TinctLoadOptions *options,
                              TinctError *error);

// The metadata of `scene` if it is a standalone model; empty for a scene file.
const ModelMetadata *scene_get_model_metadata(const TinctScene *scene);

// Returns a new JSON object, or nullptr. scene_describe_geometry includes the counts and measurements only.
json_t *scene_describe_geometry(TinctScene *scene, TinctError *error);
json_t *scene_describe(TinctScene *scene, TinctError *error);
