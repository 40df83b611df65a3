// Verifies the struct layouts and constants of release 0.1.0 on LP64 targets, which plugin binaries depend
// on.
#include "base/memory.h"
#include "support/support.h"

#include <tinct/catalog.h>
#include <tinct/lanes.h>

typedef struct LayoutExpectation {
    const char *expression;
    size_t actual_value, released_value;
    bool is_lower_bound;
} LayoutExpectation;

// Members can be appended to a struct only if the struct is never an array element, a member or allocated by
// the caller.
#define MIN_SIZE(Type, size) {"sizeof(" #Type ")", sizeof(Type), size, true}
#define EXACT_SIZE(Type, size) {"sizeof(" #Type ")", sizeof(Type), size, false}
#define EXPECTED_OFFSET(Type, member, offset) {#Type "." #member, offsetof(Type, member), offset, false}
#define EXPECTED_VALUE(constant, value) {#constant, constant, value, false}

// clang-format off
static const LayoutExpectation LAYOUT_EXPECTATIONS[] = {
    EXACT_SIZE(TinctSampler, 12), EXPECTED_OFFSET(TinctSampler, nearest, 8), EXPECTED_OFFSET(TinctSampler, no_mipmaps, 9),
    EXACT_SIZE(TinctTexture, 104), EXPECTED_OFFSET(TinctTexture, format, 8), EXPECTED_OFFSET(TinctTexture, sampler, 12),
    EXPECTED_OFFSET(TinctTexture, width, 24), EXPECTED_OFFSET(TinctTexture, height, 28), EXPECTED_OFFSET(TinctTexture, level_count, 32),
    EXPECTED_OFFSET(TinctTexture, level_start, 36),
    EXACT_SIZE(TinctMap, 40), EXPECTED_OFFSET(TinctMap, uv_set, 8), EXPECTED_OFFSET(TinctMap, transform, 12),
    MIN_SIZE(TinctMesh, 104), EXPECTED_OFFSET(TinctMesh, positions, 8), EXPECTED_OFFSET(TinctMesh, normals, 16),
    EXPECTED_OFFSET(TinctMesh, uvs, 24), EXPECTED_OFFSET(TinctMesh, file_indices, 32), EXPECTED_OFFSET(TinctMesh, center, 40),
    EXPECTED_OFFSET(TinctMesh, half_size, 52), EXPECTED_OFFSET(TinctMesh, radius, 64), EXPECTED_OFFSET(TinctMesh, first_vertex, 68),
    EXPECTED_OFFSET(TinctMesh, whole_vertex_count, 72), EXPECTED_OFFSET(TinctMesh, origin, 80),
    EXACT_SIZE(TinctParam, 64), EXPECTED_OFFSET(TinctParam, type, 8), EXPECTED_OFFSET(TinctParam, offset, 16),
    EXPECTED_OFFSET(TinctParam, initial, 24), EXPECTED_OFFSET(TinctParam, help, 32), EXPECTED_OFFSET(TinctParam, min, 40),
    EXPECTED_OFFSET(TinctParam, max, 44), EXPECTED_OFFSET(TinctParam, choices, 48), EXPECTED_OFFSET(TinctParam, live, 56),
    MIN_SIZE(TinctFrame, 16), EXPECTED_OFFSET(TinctFrame, linear, 8), EXPECTED_OFFSET(TinctFrame, shadows, 9),
    EXACT_SIZE(TinctLight, 72), EXPECTED_OFFSET(TinctLight, position, 4), EXPECTED_OFFSET(TinctLight, direction, 16),
    EXPECTED_OFFSET(TinctLight, color, 28), EXPECTED_OFFSET(TinctLight, falloff, 40), EXPECTED_OFFSET(TinctLight, range, 44),
    EXPECTED_OFFSET(TinctLight, cone_scale, 48), EXPECTED_OFFSET(TinctLight, cone_offset, 52), EXPECTED_OFFSET(TinctLight, shadow, 56),
    EXPECTED_OFFSET(TinctLight, in_environment, 64),
    MIN_SIZE(TinctView, 96), EXPECTED_OFFSET(TinctView, height, 4), EXPECTED_OFFSET(TinctView, supersample, 8),
    EXPECTED_OFFSET(TinctView, orthographic, 12), EXPECTED_OFFSET(TinctView, pixel_size, 16), EXPECTED_OFFSET(TinctView, nearest, 20),
    EXPECTED_OFFSET(TinctView, farthest, 24), EXPECTED_OFFSET(TinctView, world_from_view, 28), EXPECTED_OFFSET(TinctView, ambient, 64),
    EXPECTED_OFFSET(TinctView, light_count, 76), EXPECTED_OFFSET(TinctView, lights, 80), EXPECTED_OFFSET(TinctView, environment, 88),
    MIN_SIZE(TinctNodeInfo, 96), EXPECTED_OFFSET(TinctNodeInfo, view_from_mesh, 8),
    EXPECTED_OFFSET(TinctNodeInfo, mesh_from_world, 56),
    EXACT_SIZE(TinctLayer, 12), EXPECTED_OFFSET(TinctLayer, blend, 4), EXPECTED_OFFSET(TinctLayer, displaced, 8),
    EXPECTED_OFFSET(TinctLayer, no_shadow, 9),
    MIN_SIZE(TinctPlan, 3112), EXPECTED_OFFSET(TinctPlan, fragment_inputs, 4), EXPECTED_OFFSET(TinctPlan, varying_count, 8),
    EXPECTED_OFFSET(TinctPlan, face_value_count, 12), EXPECTED_OFFSET(TinctPlan, needs_environment, 16),
    EXPECTED_OFFSET(TinctPlan, needs_placement, 17), EXPECTED_OFFSET(TinctPlan, reach, 20), EXPECTED_OFFSET(TinctPlan, layer_count, 24),
    EXPECTED_OFFSET(TinctPlan, layers, 28),
    MIN_SIZE(TinctBatch, 83008), EXPECTED_OFFSET(TinctBatch, layer_index, 4), EXPECTED_OFFSET(TinctBatch, frame, 8),
    EXPECTED_OFFSET(TinctBatch, view, 16), EXPECTED_OFFSET(TinctBatch, node, 24), EXPECTED_OFFSET(TinctBatch, position, 64),
    EXPECTED_OFFSET(TinctBatch, normal, 3136), EXPECTED_OFFSET(TinctBatch, tangent, 6208), EXPECTED_OFFSET(TinctBatch, uv, 10304),
    EXPECTED_OFFSET(TinctBatch, uv_gradient, 14400), EXPECTED_OFFSET(TinctBatch, color, 22592),
    EXPECTED_OFFSET(TinctBatch, smooth_normal, 26688), EXPECTED_OFFSET(TinctBatch, rest_position, 29760),
    EXPECTED_OFFSET(TinctBatch, facing, 32832), EXPECTED_OFFSET(TinctBatch, layer, 33856), EXPECTED_OFFSET(TinctBatch, pixel, 34880),
    EXPECTED_OFFSET(TinctBatch, barycentric, 36928), EXPECTED_OFFSET(TinctBatch, edge_distance, 40000),
    EXPECTED_OFFSET(TinctBatch, attribute, 42048), EXPECTED_OFFSET(TinctBatch, varying, 54336),
    EXPECTED_OFFSET(TinctBatch, face_value, 70720), EXPECTED_OFFSET(TinctBatch, result, 78912),
    MIN_SIZE(TinctHost, 32), EXPECTED_OFFSET(TinctHost, allocate, 8), EXPECTED_OFFSET(TinctHost, make_texture, 16),
    EXPECTED_OFFSET(TinctHost, fail, 24),
    MIN_SIZE(TinctPlugin, 160), EXPECTED_OFFSET(TinctPlugin, size, 4), EXPECTED_OFFSET(TinctPlugin, isa, 8),
    EXPECTED_OFFSET(TinctPlugin, variants, 16), EXPECTED_OFFSET(TinctPlugin, name, 40), EXPECTED_OFFSET(TinctPlugin, help, 48),
    EXPECTED_OFFSET(TinctPlugin, params, 56), EXPECTED_OFFSET(TinctPlugin, state_size, 64),
    EXPECTED_OFFSET(TinctPlugin, attribute_count, 72), EXPECTED_OFFSET(TinctPlugin, create, 80),
    EXPECTED_OFFSET(TinctPlugin, destroy, 88), EXPECTED_OFFSET(TinctPlugin, prepare, 96), EXPECTED_OFFSET(TinctPlugin, plan, 104),
    EXPECTED_OFFSET(TinctPlugin, deform, 112), EXPECTED_OFFSET(TinctPlugin, displace, 120),
    EXPECTED_OFFSET(TinctPlugin, shade_vertices, 128), EXPECTED_OFFSET(TinctPlugin, shade_faces, 136),
    EXPECTED_OFFSET(TinctPlugin, shade_fragments, 144), EXPECTED_OFFSET(TinctPlugin, cover_fragments, 152),
    MIN_SIZE(TinctEnvironment, 248), EXPECTED_OFFSET(TinctEnvironment, level_size, 8),
    EXPECTED_OFFSET(TinctEnvironment, level_start, 40), EXPECTED_OFFSET(TinctEnvironment, unit, 72),
    EXPECTED_OFFSET(TinctEnvironment, map_from_view, 76), EXPECTED_OFFSET(TinctEnvironment, irradiance, 112),
    EXPECTED_OFFSET(TinctEnvironment, share, 220), EXPECTED_OFFSET(TinctEnvironment, key_light, 232),
    EXACT_SIZE(TinctShadow, 184), EXPECTED_OFFSET(TinctShadow, light_from_view, 4), EXPECTED_OFFSET(TinctShadow, uv_scale, 52),
    EXPECTED_OFFSET(TinctShadow, face_step, 60), EXPECTED_OFFSET(TinctShadow, depth_scale, 64),
    EXPECTED_OFFSET(TinctShadow, depth_offset, 68), EXPECTED_OFFSET(TinctShadow, blur, 72), EXPECTED_OFFSET(TinctShadow, map, 80),
    EXACT_SIZE(TinctPluginFile, 16), EXPECTED_OFFSET(TinctPluginFile, path, 8),
    EXACT_SIZE(TinctCheckedLevel, 24), EXPECTED_OFFSET(TinctCheckedLevel, settings, 8),
    EXPECTED_OFFSET(TinctCheckedLevel, nanoseconds, 16),
    EXACT_SIZE(TinctCheckReport, 80), EXPECTED_OFFSET(TinctCheckReport, level_count, 4),
    EXPECTED_OFFSET(TinctCheckReport, levels, 8),
    EXPECTED_VALUE(TINCT_TEXEL_U8, 0), EXPECTED_VALUE(TINCT_TEXEL_U16, 1), EXPECTED_VALUE(TINCT_TEXEL_F32, 2),
    EXPECTED_VALUE(TINCT_WRAP_REPEAT, 0), EXPECTED_VALUE(TINCT_WRAP_CLAMP, 1), EXPECTED_VALUE(TINCT_WRAP_MIRROR, 2),
    EXPECTED_VALUE(TINCT_PARAM_FLOAT, 0), EXPECTED_VALUE(TINCT_PARAM_INT, 1), EXPECTED_VALUE(TINCT_PARAM_BOOL, 2),
    EXPECTED_VALUE(TINCT_PARAM_CHOICE, 3), EXPECTED_VALUE(TINCT_PARAM_VECTOR, 4), EXPECTED_VALUE(TINCT_PARAM_COLOR, 5),
    EXPECTED_VALUE(TINCT_PARAM_COLOR_MAP, 6), EXPECTED_VALUE(TINCT_PARAM_DATA_MAP, 7), EXPECTED_VALUE(TINCT_PARAM_MESH, 8),
    EXPECTED_VALUE(TINCT_IN_POSITION, 1), EXPECTED_VALUE(TINCT_IN_NORMAL, 2), EXPECTED_VALUE(TINCT_IN_TANGENT, 4),
    EXPECTED_VALUE(TINCT_IN_UV0, 8), EXPECTED_VALUE(TINCT_IN_UV1, 16), EXPECTED_VALUE(TINCT_IN_COLOR, 32),
    EXPECTED_VALUE(TINCT_IN_SMOOTH_NORMAL, 64), EXPECTED_VALUE(TINCT_IN_REST_POSITION, 128), EXPECTED_VALUE(TINCT_IN_FACING, 256),
    EXPECTED_VALUE(TINCT_IN_LAYER, 512), EXPECTED_VALUE(TINCT_IN_PIXEL, 1024), EXPECTED_VALUE(TINCT_IN_BARYCENTRIC, 2048),
    EXPECTED_VALUE(TINCT_IN_EDGE_DISTANCE, 4096), EXPECTED_VALUE(TINCT_CULL_AS_MATERIAL, 0), EXPECTED_VALUE(TINCT_CULL_NONE, 1),
    EXPECTED_VALUE(TINCT_CULL_BACK, 2), EXPECTED_VALUE(TINCT_CULL_FRONT, 3), EXPECTED_VALUE(TINCT_BLEND_AS_MATERIAL, 0),
    EXPECTED_VALUE(TINCT_BLEND_OPAQUE, 1), EXPECTED_VALUE(TINCT_BLEND_ALPHA, 2), EXPECTED_VALUE(TINCT_BLEND_SOFT, 3),
    EXPECTED_VALUE(TINCT_SHADOW_PARALLEL, 0), EXPECTED_VALUE(TINCT_SHADOW_CONE, 1), EXPECTED_VALUE(TINCT_SHADOW_CUBE, 2),
    EXPECTED_VALUE(TINCT_ABI_VERSION, 1), EXPECTED_VALUE(TINCT_ISA_AVX2, 1), EXPECTED_VALUE(TINCT_ISA_AVX512, 2),
};
// clang-format on

static void test_layout_matches_release(void **) {
    for (const LayoutExpectation *expectation = LAYOUT_EXPECTATIONS;
         expectation < LAYOUT_EXPECTATIONS + COUNT_OF(LAYOUT_EXPECTATIONS); expectation++)
        if (expectation->is_lower_bound ? expectation->actual_value < expectation->released_value
                                        : expectation->actual_value != expectation->released_value)
            fail_msg("%s is %zu, but was released as %zu", expectation->expression, expectation->actual_value,
                     expectation->released_value);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_layout_matches_release)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
