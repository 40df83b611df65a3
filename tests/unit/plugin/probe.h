// The state of the test plugins `probe` and `deformer`.
#pragma once

#include <tinct/plugin.h>

#define PROBE_DIR BUILD_DIR "/tests/unit/plugin"

typedef struct Probe {
    float gain; // live
    int steps;  // 13 makes create fail, and 0 produces a plan with no layer
    bool flag;
    int mode;
    float shift[3], tint[3];
    TinctMap color_map, data_map;
    const TinctMesh *mesh;

    const TinctTexture *generated_texture;
    const TinctTexture *shared_texture;
    int *prepare_count;
    int *destroy_count; // set by a test
    double planned_time;
} Probe;
