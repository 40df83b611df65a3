// KHR_animation_pointer, KHR_node_visibility and step keys: an animated model renders the same image as its
// static equivalent.
#include "document.h"
#include "unit/config/fixture.h"

#include <string.h>

// A TGA file of one red and one green texel.
#define TWO_COLOR_IMAGE_JSON "{'uri':'data:;base64,AAACAAAAAAAAAAAAAgABABggAAD/AP8A'}"

// The character $ is a placeholder for the value under test in the model's JSON.
#define TEXTURED_MODEL(members)                                                                  \
    "'images':[" TWO_COLOR_IMAGE_JSON "],'textures':[{'source':0}],'materials':[{" members "}]," \
    "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'TEXCOORD_0':2},'material':0}]}]"      \
    "," SINGLE_NODE_JSON
#define PBR_JSON(members) "'pbrMetallicRoughness':{" members "}"
#define TRANSFORMED_TEXTURE(members) "{'index':0,'extensions':{'KHR_texture_transform':{" members "}}}"
#define MODEL_WITH_LIGHT(light_members, node_extensions)                                            \
    TRIANGLE_MESH_JSON("")                                                                          \
    ",'nodes':[{'mesh':0},{'translation':[0.3,0.3,1],'extensions':{'KHR_lights_punctual':{'light':" \
    "0}" node_extensions "}}],"                                                                     \
    "'extensions':{'KHR_lights_punctual':{'lights':[{" light_members "}]}}"
#define MODEL_WITH_CAMERA(camera_members) \
    TRIANGLE_MESH_JSON("")                \
    ",'nodes':[{'mesh':0},{'camera':0,'translation':[0,0,3]}],'cameras':[{" camera_members "}]"
#define NODE_VISIBILITY_JSON(value) "'KHR_node_visibility':{'visible':" value "}"
#define LIGHT_POINTER_PREFIX "/extensions/KHR_lights_punctual/lights/0/"
#define VISIBILITY_POINTER "/nodes/1/extensions/KHR_node_visibility/visible"

typedef struct PointerCase {
    const char *members, *pointer;
    size_t component_count; // 0 for a boolean
    float values[2][4];     // at 0 and 1 seconds
} PointerCase;

static const char *format_keyframe_value(const PointerCase *test_case, size_t key_index) {
    const float *components = test_case->values[key_index];
    if (test_case->component_count == 0)
        return components[0] != 0 ? "true" : "false";
    const char *text = format_string("%.9g", components[0]);
    for (size_t i = 1; i < test_case->component_count; i++)
        text = format_string("%s,%.9g", text, components[i]);
    return test_case->component_count > 1 ? format_string("[%s]", text) : text;
}

// Adds a clip of two seconds whose value is `test_case->values[1]` for time >= 1 s.
static const char *add_animation(const PointerCase *test_case) {
    static const char *const type_names[] = {"SCALAR", "SCALAR", "VEC2", "VEC3", "VEC4"};
    const size_t component_count = MAX(test_case->component_count, 1);
    float values[3 * 4];
    for (size_t i = 0; i < 3 * component_count; i++)
        values[i] = test_case->values[i >= component_count][i % component_count];
    const int input_accessor = ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'SCALAR','count':3", 0, 1, 2);
    const int output_accessor = document_add_accessor(
        values, 3 * component_count * sizeof(float),
        format_string(FLOAT_COMPONENTS ",'type':'%s','count':3", type_names[test_case->component_count]));
    return format_string(
        ",'animations':[{'samplers':[{'input':%d,'output':%d,'interpolation':'%s'}],'channels':[{'sampler':0,"
        "'target':{'path':'pointer','extensions':{'KHR_animation_pointer':{'pointer':'%s'}}}}]}]",
        input_accessor, output_accessor, test_case->component_count == 0 ? "STEP" : "LINEAR",
        test_case->pointer);
}

// Substitutes `test_case->values[key_index]` for the placeholder in `test_case->members`.
static TinctScene *load_pointer_case(const PointerCase *test_case, size_t key_index, bool is_animated,
                                     const char *camera_ini) {
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC2','count':3", 0, 0, 1, 0, 0, 1);
    const char *placeholder = strchr(test_case->members, '$');
    const Bytes glb_bytes =
        document_build_glb(format_string("%.*s%s%s%s", (int)(placeholder - test_case->members),
                                         test_case->members, format_keyframe_value(test_case, key_index),
                                         placeholder + 1, is_animated ? add_animation(test_case) : ""));
    begin_document();
    write_temporary_file("model.glb", glb_bytes.data, glb_bytes.size);
    return load_ini(
        format_string("[render]\nwidth = 32\nheight = 32\nframes = 60\n[material *]\nshader = pbr\n"
                      "[node model]\nmesh = model.glb\n[camera]\n%s\n",
                      camera_ini),
        &(TinctLoadOptions){.strict = true});
}

static void assert_animation_matches_static_models(const PointerCase *test_case, const char *camera_ini) {
    const TestImage first_key_image =
        render_test_image(load_pointer_case(test_case, 0, false, camera_ini), 0);
    const TestImage second_key_image =
        render_test_image(load_pointer_case(test_case, 1, false, camera_ini), 0);
    TinctScene *scene = load_pointer_case(test_case, 0, true, camera_ini);
    if (is_same_image(first_key_image, second_key_image) ||
        !is_same_image(render_test_image(scene, 1.5), second_key_image) ||
        !is_same_image(render_test_image(scene, 0), first_key_image) ||
        !is_same_image(render_test_image(scene, 1), second_key_image))
        fail_msg("the animation of %s differs from its static values", test_case->pointer);
    set_key(scene, "node:model:clip=none");
    assert_true(is_same_image(render_test_image(scene, 1), first_key_image));
    destroy_loaded_scenes();
}

#define FIXED_CAMERA_INI "position = 0.5 0.5 3\ntarget = 0.5 0.5 0"

static void test_node_and_material_pointers_match_static_values(void **) {
    static const PointerCase cases[] = {
        {TRIANGLE_MESH_JSON("") ",'nodes':[{'mesh':0,'scale':$}]",
         "/nodes/0/scale",
         3,
         {{1, 1, 1}, {0.5F, 1, 1}}},
        {TRIANGLE_MESH_JSON(
             ",'targets':[{'POSITION':0},{'POSITION':0}]") ",'nodes':[{'mesh':0,'weights':[0,$]}]",
         "/nodes/0/weights/1",
         1,
         {{0}, {-0.5F}}},
        {TRIANGLE_MESH_JSON("") ",'nodes':[{'mesh':0},{'children':[2],'extensions':{" NODE_VISIBILITY_JSON(
             "$") "}},{'mesh':0,'translation':[0.5,0,0.1]}]",
         VISIBILITY_POINTER,
         0,
         {{0}, {1}}},
        {TEXTURED_MODEL("'alphaMode':'BLEND'," PBR_JSON("'baseColorFactor':$")),
         "/materials/0/pbrMetallicRoughness/baseColorFactor",
         4,
         {{1, 0, 0, 1}, {0, 1, 0, 0.5F}}},
        {TEXTURED_MODEL(PBR_JSON("'metallicFactor':$")),
         "/materials/0/pbrMetallicRoughness/metallicFactor",
         1,
         {{0}, {1}}},
        {TEXTURED_MODEL("'emissiveFactor':$"), "/materials/0/emissiveFactor", 3, {{0, 0, 0}, {0, 0.5F, 0}}},
        {TEXTURED_MODEL("'normalTexture':{'index':0,'scale':$}"),
         "/materials/0/normalTexture/scale",
         1,
         {{0}, {1}}},
        {TEXTURED_MODEL(PBR_JSON("'baseColorTexture':" TRANSFORMED_TEXTURE("'offset':$"))),
         "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset",
         2,
         {{0, 0}, {0.5F, 0}}},
        {TEXTURED_MODEL(
             "'emissiveFactor':[1,1,1],'emissiveTexture':" TRANSFORMED_TEXTURE("'scale':[2,1],'rotation':$")),
         "/materials/0/emissiveTexture/extensions/KHR_texture_transform/rotation",
         1,
         {{0}, {1}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_animation_matches_static_models(&cases[i], FIXED_CAMERA_INI);
}

#define MODEL_WITH_EXTENSION(extension, members)                                                             \
    TEXTURED_MODEL(PBR_JSON(                                                                                 \
        "'metallicFactor':0,'roughnessFactor':0.3,'baseColorFactor':[0.1,0.1,0.1,1]") ",'extensions':{'KHR_" \
                                                                                      "materials_" extension \
                                                                                      "':{" members "}}")
#define EXTENSION_POINTER_PREFIX "/materials/0/extensions/KHR_materials_"

static void test_material_extension_pointers_match_static_values(void **) {
    static const PointerCase cases[] = {
        {MODEL_WITH_EXTENSION("transmission", "'transmissionFactor':$"),
         EXTENSION_POINTER_PREFIX "transmission/transmissionFactor",
         1,
         {{0}, {1}}},
        {MODEL_WITH_EXTENSION("ior", "'ior':$"), EXTENSION_POINTER_PREFIX "ior/ior", 1, {{1.5F}, {3}}},
        {MODEL_WITH_EXTENSION("sheen", "'sheenRoughnessFactor':1,'sheenColorFactor':$"),
         EXTENSION_POINTER_PREFIX "sheen/sheenColorFactor",
         3,
         {{0, 0, 0}, {0, 1, 0.5F}}},
        {MODEL_WITH_EXTENSION("anisotropy", "'anisotropyStrength':1,'anisotropyRotation':$"),
         EXTENSION_POINTER_PREFIX "anisotropy/anisotropyRotation",
         1,
         {{0}, {1}}},
        {MODEL_WITH_EXTENSION("clearcoat",
                              "'clearcoatFactor':1,'clearcoatNormalTexture':{'index':0,'scale':$}"),
         EXTENSION_POINTER_PREFIX "clearcoat/clearcoatNormalTexture/scale",
         1,
         {{0}, {1}}},
        {MODEL_WITH_EXTENSION("specular", "'specularColorTexture':" TRANSFORMED_TEXTURE("'offset':$")),
         EXTENSION_POINTER_PREFIX "specular/specularColorTexture/extensions/KHR_texture_transform/offset",
         2,
         {{0, 0}, {0.5F, 0}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_animation_matches_static_models(&cases[i], FIXED_CAMERA_INI);
}

static void test_alpha_cutoff_above_one_hides_opaque_material(void **) {
    static const PointerCase test_case = {"'materials':[{'alphaMode':'MASK','alphaCutoff':$}],'nodes':[{'"
                                          "mesh':0},{'mesh':1,'translation':[0.5,0,0.1]}],"
                                          "'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]},{'"
                                          "primitives':[{'attributes':{'POSITION':0},'material':0}]}]",
                                          "/materials/0/alphaCutoff",
                                          1,
                                          {{1}, {1.1F}}};
    assert_animation_matches_static_models(&test_case, FIXED_CAMERA_INI);
}

static void test_light_pointers_match_static_values(void **) {
    static const PointerCase cases[] = {
        {MODEL_WITH_LIGHT("'type':'point','color':$", ""),
         LIGHT_POINTER_PREFIX "color",
         3,
         {{1, 1, 1}, {1, 0, 0}}},
        {MODEL_WITH_LIGHT("'type':'point','intensity':$", ""),
         LIGHT_POINTER_PREFIX "intensity",
         1,
         {{1}, {2}}},
        {MODEL_WITH_LIGHT("'type':'spot','spot':{'outerConeAngle':$}", ""),
         LIGHT_POINTER_PREFIX "spot/outerConeAngle",
         1,
         {{0.75F}, {0.25F}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_animation_matches_static_models(&cases[i], FIXED_CAMERA_INI);
}

static void test_camera_pointers_match_static_values(void **) {
    static const PointerCase cases[] = {
        {MODEL_WITH_CAMERA("'type':'perspective','perspective':{'znear':0.1,'yfov':$}"),
         "/cameras/0/perspective/yfov",
         1,
         {{1}, {0.5F}}},
        {MODEL_WITH_CAMERA("'type':'orthographic','orthographic':{'znear':0,'zfar':9,'ymag':$}"),
         "/cameras/0/orthographic/ymag",
         1,
         {{1}, {2}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_animation_matches_static_models(&cases[i], "name = 1");
}

static void test_exposure_limit_applies_to_peak_intensity(void **) {
    static const PointerCase test_case = {MODEL_WITH_LIGHT("'type':'directional','intensity':$", ""),
                                          LIGHT_POINTER_PREFIX "intensity",
                                          1,
                                          {{0}, {5000}}};
    const TestImage expected_image =
        render_test_image(load_pointer_case(&test_case, 1, false, FIXED_CAMERA_INI), 0);
    assert_true(is_same_image(render_test_image(load_pointer_case(&test_case, 0, true, FIXED_CAMERA_INI), 1),
                              expected_image));
}

static void test_hidden_light_has_zero_intensity(void **) {
    static const PointerCase visibility_case = {
        MODEL_WITH_LIGHT("'type':'point'", "," NODE_VISIBILITY_JSON("$")), VISIBILITY_POINTER, 0, {{1}, {0}}};
    static const PointerCase zero_intensity_case = {
        MODEL_WITH_LIGHT("'type':'point','intensity':$", ""), "", 1, {{1}, {0}}};
    static const PointerCase no_light_case = {TRIANGLE_MESH_JSON("") "," SINGLE_NODE_JSON ",'extras':$", "",
                                              .component_count = 0};
    TinctScene *scene = load_pointer_case(&visibility_case, 0, true, FIXED_CAMERA_INI);
    for (size_t key_index = 0; key_index < 2; key_index++)
        assert_true(is_same_image(
            render_test_image(scene, (double)key_index),
            render_test_image(load_pointer_case(&zero_intensity_case, key_index, false, FIXED_CAMERA_INI),
                              0)));
    // A light that is never visible does not disable the default lights.
    assert_true(
        is_same_image(render_test_image(load_pointer_case(&visibility_case, 1, false, FIXED_CAMERA_INI), 0),
                      render_test_image(load_pointer_case(&no_light_case, 0, false, FIXED_CAMERA_INI), 0)));
}

#define TWO_CUBES_INI                                                                                  \
    "[render]\nwidth = 32\nheight = 32\nframes = 60\n[node first]\nmesh = cube\n[node child]\nmesh = " \
    "cube\nparent = group\n[node group]\nposition = 5 0 0\n"

static void test_visible_key_is_inherited_and_fitted(void **) {
    const TestImage two_cube_image = render_test_image(load_ini(TWO_CUBES_INI, nullptr), 0);
    const TestImage one_cube_image =
        render_test_image(load_ini("[render]\nwidth = 32\nheight = 32\n[node]\nmesh = cube\n", nullptr), 0);
    TinctScene *scene = load_ini(TWO_CUBES_INI "visible = false\n", nullptr);
    assert_true(is_same_image(render_test_image(scene, 0), one_cube_image));
    assert_print_round_trips(scene, 0);
    set_key(scene, "node:group:visible=true");
    assert_true(is_same_image(render_test_image(scene, 0), two_cube_image));
    // The camera is fitted to all frames, including the frames in which the node is visible.
    scene = load_ini(TWO_CUBES_INI "visible@0 = false\nvisible@1 = true\n", nullptr);
    assert_false(is_same_image(render_test_image(scene, 0), two_cube_image));
    assert_true(is_same_image(render_test_image(scene, 1), two_cube_image));
}

static void test_unsupported_pointer_warns_and_invalid_index_fails(void **) {
    PointerCase test_case = {.pointer = "/materials/0/extensions/KHR_materials_unknown/factor",
                             .component_count = 1};
    load_document(
        format_string(TRIANGLE_WITH_MATERIAL_JSON ",'materials':[{}]%s", add_animation(&test_case)));
    assert_contains(document_get_warnings(), "KHR_materials_unknown/factor' is ignored");
    test_case.pointer = "/materials/1/alphaCutoff";
    assert_contains(document_get_error(format_string(TRIANGLE_WITH_MATERIAL_JSON ",'materials':[{}]%s",
                                                     add_animation(&test_case))),
                    "refers to element 1, but the file has only 1");
}

static void test_step_keys_rounded_to_float_apply_at_their_frame(void **) {
    constexpr int KEY_COUNT = 32;
    float times[KEY_COUNT];
    float positions[KEY_COUNT][3] = {};
    for (int i = 0; i < KEY_COUNT; i++) {
        times[i] = (float)(i / 30.0);
        positions[i][0] = (float)i;
    }
    document_add_accessor(times, sizeof times, FLOAT_COMPONENTS ",'type':'SCALAR','count':32");
    document_add_accessor(positions, sizeof positions, FLOAT_COMPONENTS ",'type':'VEC3','count':32");
    const Scene *scene = load_document(SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(
        "") ",'animations':[{'samplers':[{'input':2,'output':3,"
            "'interpolation':'STEP'}],'channels':[{'sampler':0,'target':{'node':0,'path':'translation'}}]}]");
    for (int frame_index = 0; frame_index < 10000; frame_index++) {
        clip_apply(scene->clips.items[0], frame_index / 30.0, nullptr);
        assert_near(scene->nodes.items[1]->position.x, frame_index % (KEY_COUNT - 1), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_node_and_material_pointers_match_static_values),
        cmocka_unit_test(test_material_extension_pointers_match_static_values),
        cmocka_unit_test(test_alpha_cutoff_above_one_hides_opaque_material),
        cmocka_unit_test(test_light_pointers_match_static_values),
        cmocka_unit_test(test_camera_pointers_match_static_values),
        cmocka_unit_test(test_exposure_limit_applies_to_peak_intensity),
        cmocka_unit_test(test_hidden_light_has_zero_intensity),
        cmocka_unit_test(test_visible_key_is_inherited_and_fitted),
        cmocka_unit_test(test_unsupported_pointer_warns_and_invalid_index_fails),
        cmocka_unit_test(test_step_keys_rounded_to_float_apply_at_their_frame),
    };
    begin_document();
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
