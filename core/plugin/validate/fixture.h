// A minimal scene for running a plugin without a renderer: a sphere of TINCT_BATCH vertices, three lights and
// a texture. The sphere's normals include the coordinate axes, and some normals face away from the camera.
#pragma once

#include "geometry/mesh.h"

#include <tinct/lanes/environment.h>

typedef struct ValidationFixture {
    float positions[TINCT_BATCH + SIMD_PADDING][3], normals[TINCT_BATCH + SIMD_PADDING][3];
    float uvs[TINCT_BATCH + SIMD_PADDING][2];
    float colors[TINCT_BATCH + SIMD_PADDING][4];
    uint32_t indices[6 * TINCT_BATCH];
    Mesh mesh;
    TinctMesh mesh_view;
    TinctMap map;

    TinctFrame frame;
    TinctLight lights[3];
    TinctEnvironment environment;
    TinctView view;
    TinctNodeInfo node;
    bool has_preceding_pattern; // a preceding pattern has written the material rows
} ValidationFixture;

ValidationFixture *fixture_create(TinctError *error);
void fixture_destroy(ValidationFixture *fixture);

// Fills every input row of `batch`, with positions in mesh space.
void fixture_fill_batch(const ValidationFixture *fixture, const float *attributes, int attribute_count,
                        TinctBatch *batch);
// The node has no rotation, so only the positions of `batch` change.
void fixture_transform_to_view(const ValidationFixture *fixture, TinctBatch *batch);
