#include "plugin/validate/rows.h"

#define ROW_COUNT_OF(member) ((int)sizeof((TinctBatch *)0)->member / (int)sizeof(TinctRow))
#define ROW_GROUP(member, input_flag) \
    {#member, #input_flag, input_flag, ROW_INDEX(member), ROW_COUNT_OF(member)}

const RowGroup ROW_GROUPS[] = {
    ROW_GROUP(position, TINCT_IN_POSITION),
    ROW_GROUP(normal, TINCT_IN_NORMAL),
    ROW_GROUP(tangent, TINCT_IN_TANGENT),
    ROW_GROUP(uv[0], TINCT_IN_UV0),
    ROW_GROUP(uv[1], TINCT_IN_UV1),
    ROW_GROUP(uv_gradient[0], TINCT_IN_UV0),
    ROW_GROUP(uv_gradient[1], TINCT_IN_UV1),
    ROW_GROUP(color, TINCT_IN_COLOR),
    ROW_GROUP(smooth_normal, TINCT_IN_SMOOTH_NORMAL),
    ROW_GROUP(rest_position, TINCT_IN_REST_POSITION),
    ROW_GROUP(facing, TINCT_IN_FACING),
    ROW_GROUP(layer, TINCT_IN_LAYER),
    ROW_GROUP(pixel, TINCT_IN_PIXEL),
    ROW_GROUP(barycentric, TINCT_IN_BARYCENTRIC),
    ROW_GROUP(edge_distance, TINCT_IN_EDGE_DISTANCE),
    ROW_GROUP(attribute, IN_ATTRIBUTES),
    ROW_GROUP(varying, IN_VARYINGS),
    ROW_GROUP(face_value, IN_FACE_VALUES),
    ROW_GROUP(result, IN_NONE),
    ROW_GROUP(model_position, TINCT_IN_MODEL_POSITION),
    ROW_GROUP(model_normal, TINCT_IN_MODEL_NORMAL),
    ROW_GROUP(model_position_gradient, TINCT_IN_MODEL_POSITION),
    ROW_GROUP(position_gradient, TINCT_IN_GRADIENTS),
    ROW_GROUP(varying_gradient, TINCT_IN_GRADIENTS),
    ROW_GROUP(metallic, TINCT_IN_MATERIAL),
    ROW_GROUP(roughness, TINCT_IN_MATERIAL),
    ROW_GROUP(emission, TINCT_IN_MATERIAL),
    ROW_GROUP(vertex_index, TINCT_IN_VERTEX_INDEX),
    ROW_GROUP(root_random, IN_ROOTS),
    ROW_GROUP(root_spacing, IN_ROOTS),
    ROW_GROUP(root_rotation, IN_ROOTS),
    ROW_GROUP(curve_point, IN_NONE),
    ROW_GROUP(normal_gradient, TINCT_IN_NORMAL_GRADIENT),
    ROW_GROUP(cull_distance, IN_CULL_DISTANCE),
    ROW_GROUP(vertex_value, IN_NONE),
    ROW_GROUP(corner_value, IN_CORNER_VALUES),
    {},
};

typedef struct OutputGroup {
    const char *name;
    uint32_t output_flag;
    int first_row, row_count;
} OutputGroup;

#define OUTPUT_GROUP(output_flag, member) {#output_flag, output_flag, ROW_INDEX(member), ROW_COUNT_OF(member)}

static const OutputGroup OUTPUT_GROUPS[] = {
    {"TINCT_OUT_COLOR", TINCT_OUT_COLOR, ROW_INDEX(color), 3},
    OUTPUT_GROUP(TINCT_OUT_ALPHA, color[3]),
    OUTPUT_GROUP(TINCT_OUT_NORMAL, normal),
    OUTPUT_GROUP(TINCT_OUT_METALLIC, metallic),
    OUTPUT_GROUP(TINCT_OUT_ROUGHNESS, roughness),
    OUTPUT_GROUP(TINCT_OUT_EMISSION, emission),
    {},
};

const char *get_row_name(int row_index) {
    const RowGroup *group = ROW_GROUPS;
    while (group[1].name && row_index >= group[1].first_row)
        group++;
    return group->name;
}

const char *get_input_flag_name(uint32_t inputs) {
    for (const RowGroup *group = ROW_GROUPS; group->name; group++)
        if (group->input_flag == (inputs & -inputs) && group->input_flag < IN_CULL_DISTANCE)
            return group->input_flag_name;
    return nullptr;
}

// Returns the sentinel entry if a pattern cannot write `row_index`.
static const OutputGroup *find_output_group(int row_index) {
    const OutputGroup *group = OUTPUT_GROUPS;
    while (group->name && (row_index < group->first_row || row_index >= group->first_row + group->row_count))
        group++;
    return group;
}

const char *get_output_flag_name(int row_index) {
    return find_output_group(row_index)->name;
}

bool is_output_row(const StageContract *contract, int row_index) {
    return (row_index >= contract->first_row && row_index < contract->first_row + contract->row_count) ||
           (row_index >= contract->first_extra_output_row &&
            row_index < contract->first_extra_output_row + contract->extra_output_row_count) ||
           (contract->pattern_outputs &&
            contract->pattern_outputs & find_output_group(row_index)->output_flag);
}

// A UV flag selects the gradients too, but only in fragments and roots.
static bool is_uv_gradient_of_vertices(const StageContract *contract, const RowGroup *group) {
    return !(contract->available_inputs & TINCT_IN_COLOR) && group->first_row >= ROW_INDEX(uv_gradient) &&
           group->first_row < ROW_INDEX(color);
}

bool is_group_available(const StageContract *contract, const RowGroup *group) {
    return contract->available_inputs & group->input_flag && !is_uv_gradient_of_vertices(contract, group);
}

bool is_input_group(const StageContract *contract, const RowGroup *group) {
    return contract->inputs & group->input_flag && !is_uv_gradient_of_vertices(contract, group);
}
