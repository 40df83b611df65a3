// Render outputs and per-pass statistics. tinct.h includes this header.
#ifndef TINCT_FRAME_H
#define TINCT_FRAME_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TinctScene TinctScene;

// ---- Render outputs ----

// Depth, id and normal describe the surface at the pixel's center, whatever `samples` and `supersample` are.
// With translucency, they describe the surface at which the accumulated opacity reaches 0.5.
typedef enum TinctOutputKind {
    TINCT_OUTPUT_COLOR, // uint8_t[4] per pixel: sRGB-encoded R, G, B, and straight alpha
    TINCT_OUTPUT_DEPTH, // float per pixel: distance along the view axis; infinite on the background
    TINCT_OUTPUT_ID,    // uint32_t per pixel: the id of the visible node; 0 on the background
    // float[3] per pixel: the interpolated unit normal in world space, flipped toward the viewer, without
    // normal maps; zero on the background
    TINCT_OUTPUT_NORMAL,
    // float[4] per pixel: R, G, B in linear light and not tone mapped, premultiplied by alpha, including
    // the effects that run before tone mapping.
    TINCT_OUTPUT_LINEAR_COLOR,
} TinctOutputKind;

// A caller-owned buffer with the scene's width and height, top row first.
typedef struct TinctRenderOutput {
    TinctOutputKind kind;
    void *data;    // aligned for the kind's element type
    size_t stride; // bytes from one row to the next, a multiple of the element size; 0 for packed rows
} TinctRenderOutput;

// Renders `scene` at `time` seconds into each of `outputs`. Each kind may be listed once, in any order.
// Only the passes that the outputs depend on run: without color, no shadows are rendered and no opaque
// surface is shaded.
TINCT_EXPORT bool tinct_render_outputs(TinctScene *scene, double time, const TinctRenderOutput *outputs,
                                       size_t output_count, TinctError *error);

// ---- Per-pass statistics ----

typedef enum TinctPassStatus {
    TINCT_PASS_SKIPPED, // the pass is disabled, or no requested output depends on it
    TINCT_PASS_CACHED,  // the pass's inputs were unchanged, so its previous result was reused
    TINCT_PASS_EXECUTED,
} TinctPassStatus;

typedef struct TinctPassStats {
    const char *name; // a static string, such as "shadow_maps"
    TinctPassStatus status;
    double elapsed_seconds; // wall-clock time, including that of computing its cache key
} TinctPassStats;

// The number of render passes. Their count, names and order are the same for every scene and frame.
TINCT_EXPORT size_t tinct_get_pass_count(void);
// The statistics of pass `index`, in execution order, for the last frame that was rendered without error.
// The result's `name` is NULL if `scene` is NULL or `index` is out of range.
TINCT_EXPORT TinctPassStats tinct_scene_get_pass_stats(const TinctScene *scene, size_t index);

#ifdef __cplusplus
}
#endif

#endif
