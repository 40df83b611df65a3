// The scenes of the benchmark, as scene files in the temporary directory.
#pragma once

#include "bench/bench.h"

constexpr int FRAME_WIDTH = 1920;
constexpr int FRAME_HEIGHT = 1080;

typedef struct Workload Workload;
struct Workload {
    const char *name;
    void (*write_sections)(FILE *ini, const Workload *workload);
    const char *shader;
    const char *model_path; // for the scenes that load a model file
    int element_count;      // of triangles or nodes, for the scenes that generate them
    bool covers_frame;      // opaque surfaces cover every pixel
};

// The workloads that `options` selects, terminated by one whose `name` is nullptr. Reports each workload
// whose model is missing.
const Workload *select_workloads(const BenchOptions *options);

// Returns nullptr, with a message, if the model of the workload `name` is missing.
const Workload *find_workload(const char *name);

// Writes the scene of `workload` with `sample_count` samples per pixel, and returns its path.
const char *write_workload_scene(const Workload *workload, int sample_count);

// Writes the scene of moving nodes with `node_count` nodes.
const char *write_node_scene(int node_count, int sample_count);

// The path of `name` below ../shared/models. Returns nullptr, with a message, if the file is missing.
const char *find_shared_model(const char *name);

#define BUNNY_MODEL "meshes/stanford-bunny.obj"
