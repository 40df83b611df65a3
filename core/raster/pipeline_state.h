// The shader stages and inputs of a draw, and the layout of the triangle records that supply those inputs.
//
// A triangle record is an array of TinctQuad (four floats):
// - One quad with three flat (per-face) values and the record ID of the DrawConstants. In an opaque
//   record, the three values may instead be a shaded color (face_colors.h) or links to other records
//   (adjacency.h).
// - The attribute plane equations, four planes per PLANE_QUAD_COUNT quads: x gradients, y gradients, and
//   values at the tile's origin. Plane 0 is 1 / w; the other planes are attributes divided by w.
// - If requested, one quad per barycentric plane. The quad's fourth float is added to the distance from the
//   opposite edge, and is MAX_EDGE_DISTANCE if that edge is the diagonal of a polygon. One more quad has
//   the plane of the planar depth (polygon_edges.h).
// - The remaining flat values.
#pragma once

#include "raster/pass.h"

constexpr int MAX_PLANES = 24 + TINCT_MAX_VARYINGS;
constexpr int MAX_FLAT_VALUES = 8 + TINCT_MAX_FACE_VALUES;
constexpr int PLANE_QUAD_COUNT = 3;
constexpr int BARYCENTRIC_QUAD_COUNT = 4;
constexpr uint32_t INPUTS_WITH_GRADIENT_PASS =
    TINCT_IN_MODEL_POSITION | TINCT_IN_GRADIENTS | TINCT_IN_NORMAL_GRADIENT;
// The index, among the flat values, of the record ID of the DrawConstants.
constexpr int DRAW_CONSTANTS_SLOT = 3;
constexpr float MAX_EDGE_DISTANCE = 1e9F; // in pixels

// The values that all triangles of a bin entry share, stored among the triangle records.
typedef struct DrawConstants {
    float color[4];
    uint32_t pipeline_index; // in TileState.pipelines
    uint32_t node_id;
    uint32_t is_backdrop;
    uint32_t padding;
} __attribute__((may_alias)) DrawConstants;

// The byte offset of a row in a TinctBatch.
typedef uint32_t RowOffset;

// SCRATCH_ROW is a shader output, so the host may overwrite it before the fragment shader runs.
constexpr RowOffset SCRATCH_ROW = offsetof(TinctBatch, result[3]);
// After shading per face, the face values are unused, and this row has the colors as RGBA8.
constexpr RowOffset ENCODED_COLOR_ROW = offsetof(TinctBatch, face_value);

typedef struct PipelineState {
    const ShaderProgram *program; // the first of the programs that share this state
    TinctBlend blend;
    bool submesh_has_colors;
    bool is_backdrop;
    bool has_multiple_colors; // the programs that share this state may differ in base color

    TinctStage fragment_shader; // nullptr for opaque geometry in a depth or shadow pass
    bool has_vertex_shader, has_face_shader;
    bool has_patterns, has_pattern_varyings;
    bool has_vertex_colors, has_texture;
    bool is_shaded_per_face; // see face_colors.h
    bool has_link_slots;     // the first three flat values are reserved for adjacency.h
    bool can_merge_samples;  // every fragment input is continuous across an edge; see sample_merging.h
    uint32_t vertex_inputs, fragment_inputs;

    // Each value is read from a row of the vertex batch and written to the same row of the fragment batch.
    // SCRATCH_ROW carries 1 / w and the DrawConstants ID, and pads both row lists to a multiple of four.
    int plane_count;    // 0 if no input depends on w
    int uv_plane_count; // the UV planes follow plane 0 and have gradients; the model position is next
    int first_normal_plane;
    int first_color_plane;   // the planes from this index on may be colors or varyings
    int first_varying_plane; // the varyings are last, and follow z in an orthographic view
    int flat_value_count;
    RowOffset plane_rows[MAX_PLANES];
    RowOffset flat_rows[MAX_FLAT_VALUES];
    int first_barycentric_quad, first_flat_quad,
        record_size; // in quads; no records are written if `record_size` is 0
} PipelineState;

void pipeline_state_initialize(PipelineState *pipeline, const RasterPass *pass, const DrawItem *item,
                               TinctBlend blend);

// Programs that differ only in base color share a pipeline state, so that their fragments share batches.
bool pipeline_state_is_compatible(const PipelineState *pipeline, const DrawItem *item, TinctBlend blend);

static inline bool has_barycentric_planes(const PipelineState *pipeline) {
    return pipeline->first_flat_quad > pipeline->first_barycentric_quad;
}

// Returns the index of the first flat value to load: 4 if the first quad has only the ID of the DrawConstants
// and links, or else 0.
static inline int get_first_flat_input(const PipelineState *pipeline) {
    return pipeline->has_link_slots || pipeline->flat_value_count == 1 ? 4 : 0;
}

// Returns the index of the record's quad that contains flat value `value_index`.
static inline int get_flat_value_quad(const PipelineState *pipeline, int value_index) {
    return value_index < 4 ? 0 : pipeline->first_flat_quad + value_index / 4 - 1;
}

static inline float *get_batch_row(TinctBatch *batch, RowOffset offset) {
    return (float *)((char *)batch + offset);
}
