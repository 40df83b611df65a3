// The rows of a TinctBatch, and the flags that select them.
#pragma once

#include "plugin/validate/stages.h"

constexpr int BATCH_ROW_COUNT = (sizeof(TinctBatch) - offsetof(TinctBatch, position)) / sizeof(TinctRow);
static_assert((offsetof(TinctBatch, is_radiance) - offsetof(TinctBatch, position)) / sizeof(TinctRow) ==
                  BATCH_ROW_COUNT,
              "the rows of TinctBatch must be contiguous, and precede is_radiance");

#define VERTEX_COLOR_HINT " (load_vertex_color in <tinct/lanes/mesh.h> reads vertex colors)"

typedef struct RowGroup {
    const char *name, *input_flag_name;
    uint32_t input_flag;
    int first_row, row_count;
} RowGroup;

// Sorted by first_row, and terminated by an entry whose name is nullptr.
extern const RowGroup ROW_GROUPS[];

const char *get_row_name(int row_index);
// Returns the name of the lowest flag in `inputs`, or nullptr if that flag is not a TINCT_IN_* flag.
const char *get_input_flag_name(uint32_t inputs);
// Returns the name of the TINCT_OUT_* flag of `row_index`, or nullptr if a pattern cannot write that row.
const char *get_output_flag_name(int row_index);

bool is_output_row(const StageContract *contract, int row_index);
// Returns whether a plan could request `group` for the stage of `contract`.
bool is_group_available(const StageContract *contract, const RowGroup *group);
bool is_input_group(const StageContract *contract, const RowGroup *group);
