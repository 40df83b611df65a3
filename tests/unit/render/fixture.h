// A scene with its evaluator and camera fit, which uses the plugins of this directory.
#pragma once

#include "support/support.h"

#include "geometry/topology.h"
#include "render/camera_fit/camera_fit.h"

enum { CUBE, SPHERE, PLANE, TORUS, KNOT };

typedef struct Fixture {
    Scene *scene;
    Material *material; // the default material
    ThreadPool *pool;
    PluginRegistry *registry;
    SceneEvaluator *evaluator;
    BoundsSampler *sampler;
    CameraFit fit;
} Fixture;

// Uses the widest instruction set that the processor supports, up to `max_isa`.
Fixture create_custom_fixture(int thread_count, TinctIsa max_isa);
Fixture create_fixture(void);
void destroy_fixture(Fixture *fixture);

Node *add_primitive(Fixture *fixture, size_t primitive_index, int division_count);
// Inserts `bend` before `shell` in the shader chain of `material`.
void add_deformer(Material *material);
void set_number(Material *material, const char *name, double number);
// Adds a playing clip with one scalar track that animates `target`. `times` and `values` must outlive the
// scene.
void add_track(Fixture *fixture, double *target, Interpolation interpolation, size_t key_count,
               const double *times, const double *values);
// Interpolates `target` from `values[0]` at time 0 to `values[1]` at time 1.
void add_linear_track(Fixture *fixture, double *target, const double values[2]);
const FrameState *evaluate_frame(Fixture *fixture, double time);

Vector get_world_position(const DrawItem *item, size_t vertex_index);
#define assert_vector_near(actual, expected, tolerance) \
    assert_near(vector_compute_length(vector_subtract(actual, expected)), 0, tolerance)
