// The definitions of the opaque handles in tinct.h.
#pragma once

#include "api/arguments.h"
#include "config/config.h"
#include "render/renderer.h"

#include <tinct/tinct.h>

struct TinctEngine {
    ThreadPool *pool;
    PluginRegistry *registry;
    EnvironmentMap *studio_environment; // the built-in environment map, created on first use
    TinctIsa isa;
    Reporter reporter;
    atomic_bool cancellation_flag;
};

struct TinctScene {
    TinctEngine *engine;
    Scene *scene;
    Config *config; // loads and edits `scene`
    Renderer *renderer;
};

// Reports the corrupt images among those of `scene` whose decoding is deferred until they are sampled.
[[nodiscard]] bool scene_validate_images(const TinctScene *scene, TinctError *error);

bool check_time(double time, TinctError *error);
TinctCamera convert_to_public_camera(const Camera *camera, const RenderSettings *settings);

static inline Vector vector_load_doubles(const double values[3]) {
    return (Vector){values[0], values[1], values[2]};
}
