// Each ignored or approximated feature causes exactly one warning, and only if the feature affects the image.
#include "document.h"

#include <string.h>

#define PRIMITIVE_JSON(members) \
    SINGLE_NODE_JSON ",'meshes':[{'primitives':[{'attributes':{'POSITION':0}},{" members "}]}]"
#define TEXTURE_MEMBERS_JSON ",'textures':[{'source':0}],'images':[" PNG_IMAGE_JSON "]"

static size_t count_occurrences(const char *text, const char *substring) {
    size_t occurrence_count = 0;
    for (text = strstr(text, substring); text; text = strstr(text + 1, substring))
        occurrence_count++;
    return occurrence_count;
}

static void assert_single_warning(const char *expected_warning) {
    assert_contains(document_get_warnings(), expected_warning);
    assert_int_equal(count_occurrences(document_get_warnings(), "\n"), 1);
}

static void test_required_material_extensions_do_not_warn(void **) {
    static const char *const cases[][2] = {
        {"anisotropy", "'anisotropyStrength':0.5"},
        {"clearcoat", "'clearcoatFactor':1"},
        {"diffuse_transmission", "'diffuseTransmissionFactor':1"},
        {"dispersion", "'dispersion':1"},
        {"ior", "'ior':2"},
        {"iridescence", "'iridescenceFactor':1"},
        {"sheen", "'sheenColorFactor':[0,0,1]"},
        {"specular", "'specularFactor':0"},
        {"transmission", "'transmissionFactor':1"},
        {"volume", "'thicknessFactor':1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_document(format_string(
            SINGLE_NODE_JSON
            "," TRIANGLE_MESH_JSON(",'material':0") ",'extensionsRequired':['KHR_materials_%s'],"
                                                    "'materials':[{'extensions':{'KHR_materials_%s':{%s}}}]",
            cases[i][0], cases[i][0], cases[i][1]));
        assert_string_equal(document_get_warnings(), "");
    }
}

#define ANIMATION_JSON(target_members)                                                            \
    SINGLE_NODE_JSON                                                                              \
    "," TRIANGLE_MESH_JSON("") ",'animations':[{'samplers':[{'input':2,'output':0}],'channels':[" \
                               "{'sampler':0,'target':{" target_members                           \
                               "}},{'sampler':0,'target':{" target_members "}}]}]"

static void test_ignored_features_warn_once(void **) {
    static const char *const cases[][2] = {
        {ANIMATION_JSON(
             "'path':'pointer','extensions':{'KHR_animation_pointer':{'pointer':'/nodes/0/scale'}}"),
         "animations[0]: a duplicate channel for '/nodes/0/scale'"},
        {ANIMATION_JSON("'node':0,'path':'color'"), "unknown path 'color'"},
        {ANIMATION_JSON("'node':0,'path':'scale'"), "duplicate channel for nodes[0].scale"},
        {SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON("") ",'extensions':{'EXT_lights_image_based':{}}",
         "unknown extension EXT_lights_image_based"},
        {SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(",'extensions':{'KHR_gaussian_splatting':{}}"),
         "meshes[0]: the unknown extension KHR_gaussian_splatting"},
        {PRIMITIVE_JSON("'attributes':{}"), "without POSITION"},
        {PRIMITIVE_JSON("'attributes':{'POSITION':0,'JOINTS_8':0}"), "JOINTS_8"},
        {PRIMITIVE_JSON("'attributes':{'POSITION':0},'targets':[{'COLOR_0':0},{'COLOR_0':0,'TANGENT':0}]"),
         "morph target attribute COLOR_0"},
        {PRIMITIVE_JSON("'attributes':{'POSITION':0},'material':0") TEXTURE_MEMBERS_JSON
         ",'materials':[{'emissiveTexture':{'index':0,'texCoord':2},'occlusionTexture':{'index':0,'texCoord':"
         "3}}]",
         "only TEXCOORD_0 and TEXCOORD_1"},
        {PRIMITIVE_JSON("'attributes':{'POSITION':0},'material':0") TEXTURE_MEMBERS_JSON
         ",'materials':[{'extensions':{'KHR_materials_pbrSpecularGlossiness':{'diffuseTexture':{'index':0},"
         "'specularGlossinessTexture':{'index':0,'texCoord':1}}}}]",
         "materials[0]: specularGlossinessTexture is ignored"},
        {PRIMITIVE_JSON(
             "'attributes':{'POSITION':0},'material':0") ",'textures':[{'source':0}],'images':[{'"
                                                         "bufferView':0}],"
                                                         "'materials':[{'normalTexture':{'index':0},'"
                                                         "emissiveTexture':{'index':0}}]",
         "images[0]"},
        {PRIMITIVE_JSON("'attributes':{'POSITION':3}"), "1 of 2 triangles"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'SCALAR','count':3", 0, 1, 2);
        ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC3','count':3", 0, 0, 0, 1, NAN, 0, 0, 1, 0);
        load_document(cases[i][0]);
        assert_single_warning(cases[i][1]);
    }
}

static void test_metadata_and_unused_objects_do_not_warn(void **) {
    load_document(
        "'extensionsUsed':['VENDOR_unused'],'extensions':{'KHR_xmp_json_ld':{},'KHR_materials_variants':{}},"
        "'scenes':[{'nodes':[0]}],'nodes':[{'mesh':0,'extensions':{'KHR_node_visibility':{'visible':true}}},"
        "{'extensions':{'VENDOR_unused':{}}}],'materials':[{'extensions':{'VENDOR_unused':{}}}]"
        "," TRIANGLE_MESH_JSON(",'extensions':{'KHR_draco_mesh_compression':{}}"));
    assert_string_equal(document_get_warnings(), "");
}

static void cancel_import(void *is_cancelled, const char *) {
    *(atomic_bool *)is_cancelled = true;
}

// The warning for the root's extension sets `is_cancelled`, after parsing and before any mesh is loaded.
static void test_cancellation_interrupts_loading(void **) {
    const Bytes glb_bytes =
        document_build_glb(SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON("") ",'extensions':{'VENDOR_unknown':{}}");
    atomic_bool is_cancelled = false;
    const ImportOptions options = {.reporter = {cancel_import, &is_cancelled, false},
                                   .cancellation_flag = &is_cancelled};
    TinctError error;
    Scene *scene = scene_create(&error);
    assert_false(import_memory(scene, nullptr, glb_bytes, "model.glb", &options, &error));
    assert_int_equal(error.code, TINCT_ERROR_CANCELLED);
    assert_int_equal(scene->meshes.count, 0);
    scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_required_material_extensions_do_not_warn),
        cmocka_unit_test(test_ignored_features_warn_once),
        cmocka_unit_test(test_metadata_and_unused_objects_do_not_warn),
        cmocka_unit_test(test_cancellation_interrupts_loading),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
