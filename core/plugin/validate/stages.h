// Runs a plugin instance through its stages, and checks each stage against the ABI.
#pragma once

#include "base/hash.h"
#include "plugin/instance.h"
#include "plugin/validate/fixture.h"
#include "plugin/validate/watchdog.h"

// A single pass of an instance through all of its stages.
typedef struct ValidationRun {
    Watchdog *watchdog;
    ValidationFixture *fixture;
    PluginInstance *instance;
    const float *attributes;
    const char *description;  // the suffix of error messages: "with length = 2 (avx2)"
    bool has_extended_checks; // also test thread safety, and measure the cost

    bool is_instance_prepared;      // create and prepare succeeded
    Hash output_hash;               // of the outputs of all stages
    double nanoseconds_per_element; // per batch element, in the last stage
} ValidationRun;

// The rows of a TinctBatch, indexed from `position`.
#define ROW_INDEX(member) \
    ((int)((offsetof(TinctBatch, member) - offsetof(TinctBatch, position)) / sizeof(TinctRow)))

// Input flags, in addition to TINCT_IN_*, for rows that a stage receives implicitly.
enum {
    IN_CULL_DISTANCE = 1 << 25,
    IN_CORNER_VALUES = 1 << 26,
    IN_ATTRIBUTES = 1 << 27,
    IN_ROOTS = 1 << 28,
    IN_VARYINGS = 1 << 29,
    IN_FACE_VALUES = 1 << 30,
    IN_NONE = 0
};

// The flags that a plan may request for each stage.
constexpr uint32_t COMMON_INPUTS =
    TINCT_IN_POSITION | TINCT_IN_NORMAL | TINCT_IN_TANGENT | TINCT_IN_UV0 | TINCT_IN_UV1;
constexpr uint32_t MESH_SPACE_INPUTS =
    COMMON_INPUTS | TINCT_IN_SMOOTH_NORMAL | TINCT_IN_REST_POSITION | TINCT_IN_VERTEX_INDEX;
constexpr uint32_t VERTEX_INPUTS = MESH_SPACE_INPUTS | TINCT_IN_FACING;
constexpr uint32_t ROOT_INPUTS = MESH_SPACE_INPUTS | TINCT_IN_COLOR;
constexpr uint32_t FRAGMENT_INPUTS = COMMON_INPUTS | TINCT_IN_COLOR | TINCT_IN_FACING | TINCT_IN_LAYER |
                                     TINCT_IN_PIXEL | TINCT_IN_BARYCENTRIC | TINCT_IN_EDGE_DISTANCE |
                                     TINCT_IN_MODEL_POSITION | TINCT_IN_MODEL_NORMAL | TINCT_IN_GRADIENTS |
                                     TINCT_IN_NORMAL_GRADIENT | TINCT_IN_MATERIAL;

// The rows that a stage may read, and the rows that the stage must write.
typedef struct StageContract {
    const char *name;
    TinctStage function;
    uint32_t inputs;
    int first_row, row_count;
    bool is_last_row_optional;
    uint32_t available_inputs;                          // the inputs that a plan could request for this stage
    int first_extra_output_row, extra_output_row_count; // a second range of output rows
    uint32_t pattern_outputs;                           // TINCT_OUT_* flags of additional output rows
} StageContract;

// Stores the stage's outputs in `batch`, as the input of the next stage.
bool check_stage(ValidationRun *run, StageContract contract, TinctBatch *batch, TinctError *error);

// Checks shade_roots, and emit_curves at the first point, the midpoint and the last point.
bool check_curve_stages(ValidationRun *run, const TinctPlan *plan, TinctError *error);

bool check_all_stages(ValidationRun *run, TinctError *error);
