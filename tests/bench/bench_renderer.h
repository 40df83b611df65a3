// A timed renderer of one scene: this build, another build of libtinct, or llvmpipe in a subprocess.
#pragma once

#include "bench/workloads.h"

#include "base/subprocess.h"

typedef struct TinctFunctions {
    typeof(tinct_engine_create) *engine_create;
    typeof(tinct_engine_destroy) *engine_destroy;
    typeof(tinct_scene_load) *scene_load;
    typeof(tinct_scene_destroy) *scene_destroy;
    typeof(tinct_render) *render;
    typeof(tinct_scene_stats) *scene_stats;
} TinctFunctions;

typedef struct BenchRenderer {
    char name[64];
    uint8_t *pixels;               // RGBA, FRAME_WIDTH by FRAME_HEIGHT
    ARRAY(TinctStats) frame_stats; // of the timed frames; llvmpipe reports only the total

    TinctFunctions functions;
    TinctEngine *engine;
    TinctScene *scene;

    Subprocess process;
    int socket;
} BenchRenderer;

BenchRenderer create_tinct_renderer(const char *scene_path, int thread_count);
// Uses the shared library and the plugins of `build_directory`.
BenchRenderer create_library_renderer(const char *build_directory, const char *scene_path, int thread_count);
// `mesa_prefix` is an installation prefix, or nullptr for the system's Mesa. Returns false if that Mesa has
// no llvmpipe.
bool create_llvmpipe_renderer(BenchRenderer *renderer, const char *scene_path, bool covers_frame,
                              int thread_count, const char *mesa_prefix);
void release_renderer(BenchRenderer *renderer);

// Warms up each of `renderers`, then times them in `round_count` rounds of alternating time slices.
// Afterward, the `pixels` of all renderers contain the same frame.
void measure_renderers_interleaved(BenchRenderer *renderers, size_t renderer_count, int round_count);

// The median over the timed frames of `renderer` of the TinctStats member `field`, in milliseconds.
#define get_median_ms(renderer, field) get_median_ms_of_field(renderer, offsetof(TinctStats, field))
double get_median_ms_of_field(const BenchRenderer *renderer, size_t field_offset);

// Returns the PSNR between the `pixels` of `first_renderer` and `second_renderer` in decibels, over red,
// green and blue of the whole frame.
double compute_renderer_psnr(const BenchRenderer *first_renderer, const BenchRenderer *second_renderer);
