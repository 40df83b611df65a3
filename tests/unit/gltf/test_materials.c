// Specular-glossiness textures, image sources, default and unlit materials, and generated tangents.
#include "document.h"

#include <string.h>

// Returns an image element: a TGA file of one row of `width` RGBA `texels`, as a percent-encoded data URI.
static const char *format_image_json(const uint8_t *texels, int width) {
    const char *uri =
        format_string("%%00%%00%%02%%00%%00%%00%%00%%00%%00%%00%%00%%00%%%02x%%00%%01%%00%%20(", width);
    for (const uint8_t *texel = texels; texel < texels + 4 * width; texel += 4)
        uri = format_string("%s%%%02x%%%02x%%%02x%%%02x", uri, texel[2], texel[1], texel[0], texel[3]);
    return format_string("{'uri':'data:image/x-tga,%s'}", uri);
}

static const Material *get_material(const Scene *scene, size_t submesh_index) {
    return scene->meshes.items[0]->submeshes.items[submesh_index].material;
}

static void assert_texel_near(const Image *image, int x, const uint8_t expected_texel[4]) {
    for (int i = 0; i < 4; i++)
        assert_near(((const uint8_t *)image->pixels)[4 * x + i], expected_texel[i], 1);
}

static uint8_t encode_srgb(double linear_value) {
    return (uint8_t)lrint(255 * convert_linear_to_srgb(linear_value));
}

static void test_specular_glossiness_textures_convert_per_texel(void **) {
    // The texels are a gold metal, a red dielectric, and the gray base color 0.5 with a metallic value of
    // 0.5.
    const uint8_t specular_level = encode_srgb(0.04 * 0.5 + 0.5 * 0.5);
    const uint8_t diffuse_level = encode_srgb(0.5 * 0.96 * 0.5 / (1 - 0.27));
    const uint8_t diffuse_texels[] = {
        0, 0, 0, 255, 200, 0, 0, 100, diffuse_level, diffuse_level, diffuse_level, 255};
    const uint8_t specular_texels[] = {
        255, 200, 80, 255, 56, 56, 56, 0, specular_level, specular_level, specular_level, 100};
    const Material *material = get_material(
        load_document(format_string(
            "%s,'images':[%s,%s],'textures':[{'source':0},{'source':1}],'materials':[{"
            "'pbrMetallicRoughness':{},'extensions':{'KHR_materials_pbrSpecularGlossiness':{"
            "'glossinessFactor':0.8,'diffuseTexture':{'index':0},'specularGlossinessTexture':{'index':1}}}}]",
            TRIANGLE_WITH_MATERIAL_JSON, format_image_json(diffuse_texels, 3),
            format_image_json(specular_texels, 3))),
        0);
    const Image *metallic_roughness_image =
        find_imported_parameter(material, "metallic_roughness_map")->map.image;
    assert_texel_near(material->texture.image, 0, (uint8_t[]){255, 200, 80, 255});
    assert_texel_near(metallic_roughness_image, 0, (uint8_t[]){255, 51, 255, 255});
    assert_texel_near(material->texture.image, 1, (uint8_t[]){200, 0, 0, 100});
    assert_texel_near(metallic_roughness_image, 1, (uint8_t[]){255, 255, 0, 255});
    assert_texel_near(material->texture.image, 2, (uint8_t[]){188, 188, 188, 255});
    assert_texel_near(metallic_roughness_image, 2, (uint8_t[]){255, 175, 128, 255});
    assert_near(find_imported_parameter(material, "metallic")->numbers[0], 1, 0);
    assert_string_equal(document_get_warnings(), "");
}

static const Image *load_base_color_image(const char *texture_members, const char *images_json) {
    return get_material(load_document(format_string(
                            "%s,'extensionsRequired':['KHR_texture_basisu'],'images':[%s],'textures':[{%s}],"
                            "'materials':[{'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}}]",
                            TRIANGLE_WITH_MATERIAL_JSON, images_json, texture_members)),
                        0)
        ->texture.image;
}

static void test_basisu_source_applies_without_core_source(void **) {
    static const char basisu_extension[] = "'extensions':{'KHR_texture_basisu':{'source':1}}";
    assert_int_equal(load_base_color_image(basisu_extension, PNG_IMAGE_JSON "," WEBP_IMAGE_JSON)->width, 3);
    assert_int_equal(load_base_color_image(format_string("'source':0,%s", basisu_extension),
                                           PNG_IMAGE_JSON "," WEBP_IMAGE_JSON)
                         ->width,
                     2);
}

static void test_base64_variants_are_decoded(void **) {
    static const char *const uris[] = {
        "DATA:image/webp;charset=binary;BASE64,UklGRhwAAABXRUJQVlA4TA8AAAAvAgAAAAcQ0f/+ByKi/wEA",
        "data:;base64,UklGRhwAAABXRUJQVlA4TA8AAAAvAgAAAAcQ0f%2F%2BByKi%2FwEAAA%3D%3D",
        "data:;base64,UklGRhwAAABXRUJQVlA4TA8AAAAvAgAAAAcQ0f_-ByKi_wEAAA",
    };
    for (size_t i = 0; i < COUNT_OF(uris); i++)
        assert_int_equal(load_base_color_image("'source':0", format_string("{'uri':'%s'}", uris[i]))->width,
                         3);
}

static void test_missing_emissive_texture_disables_emission(void **) {
    const Scene *scene = load_document(
        TRIANGLE_WITH_MATERIAL_JSON ",'images':[{'bufferView':0}],'textures':[{'source':0}],"
                                    "'materials':[{'emissiveFactor':[1,1,1],'emissiveTexture':{'index':0}}]");
    assert_near(find_imported_parameter(get_material(scene, 0), "emissive")->numbers[0], 0, 0);
    assert_contains(document_get_warnings(), "the texture is ignored");
}

static void test_default_material_ignores_vertex_alpha(void **) {
    document_add_accessor_json(FLOAT_COMPONENTS ",'type':'VEC4','count':3");
    const Scene *scene = load_document(
        SINGLE_NODE_JSON ",'meshes':[{'primitives':[{'attributes':{'POSITION':0,'COLOR_0':2}}]}]");
    assert_int_equal(get_material(scene, 0)->alpha_mode, ALPHA_OPAQUE);
}

static void test_lines_and_points_are_unlit_without_normals(void **) {
    const Scene *scene = load_document(
        SINGLE_NODE_JSON
        ",'materials':[{'emissiveFactor':[0.25,0,0],'pbrMetallicRoughness':{'baseColorFactor':[0.5,0,0,1]}}],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'material':0},"
        "{'attributes':{'POSITION':0,'NORMAL':0},'material':0,'mode':2},{'attributes':{'POSITION':0},'"
        "material':0,'mode':2},"
        "{'attributes':{'POSITION':0,'COLOR_0':0},'mode':0}]}]");
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(find_imported_parameter(get_material(scene, i), "unlit") != nullptr, i >= 2);
    assert_near(get_material(scene, 2)->color[0], 0.75, 0);
    assert_near(get_material(scene, 3)->color[0], 1, 0);
}

static void test_generated_tangents_use_normal_map_coordinates(void **) {
#define TEXTURE_TRANSFORM_JSON(members) "'extensions':{'KHR_texture_transform':{" members "}}"
    static const struct {
        const char *texture_info_members;
        float expected_x, expected_y, expected_handedness;
    } cases[] = {
        {"'texCoord':0", 1, 0, 1},
        {"'texCoord':1", 0, 1, 1},
        {TEXTURE_TRANSFORM_JSON("'texCoord':1"), 0, 1, 1},
        {TEXTURE_TRANSFORM_JSON("'scale':[-2,1]"), -1, 0, -1},
        {TEXTURE_TRANSFORM_JSON("'scale':[2,3]"), 1, 0, 1},
        {TEXTURE_TRANSFORM_JSON("'rotation':1.5707963268"), 0, -1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        // The first UV set is (x, -y) and the second UV set is (y, x).
        ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC2','count':3", 0, 0, 1, 0, 0, -1);
        ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC2','count':3", 0, 0, 0, 1, 1, 0);
        Mesh *mesh =
            load_document(
                format_string(
                    SINGLE_NODE_JSON
                    ",'images':[%s],'textures':[{'source':0}],'materials':[{'normalTexture':{'index':0,%s}}],"
                    "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'TEXCOORD_0':2}},"
                    "{'attributes':{'POSITION':0,'TEXCOORD_0':2,'TEXCOORD_1':3},'material':0}]}]",
                    PNG_IMAGE_JSON, cases[i].texture_info_members))
                ->meshes.items[0];
        assert_true(mesh_ensure_tangents(mesh, nullptr));
        const float *tangent = mesh->tangents + 4 * (size_t)mesh->submeshes.items[1].first_vertex;
        assert_vector_components(vector_load_floats(mesh->tangents), 1, 0, 0);
        assert_vector_components(vector_load_floats(tangent), cases[i].expected_x, cases[i].expected_y, 0);
        assert_near(tangent[3], cases[i].expected_handedness, 0);
        assert_string_equal(document_get_warnings(), "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_specular_glossiness_textures_convert_per_texel),
        cmocka_unit_test(test_basisu_source_applies_without_core_source),
        cmocka_unit_test(test_base64_variants_are_decoded),
        cmocka_unit_test(test_missing_emissive_texture_disables_emission),
        cmocka_unit_test(test_default_material_ignores_vertex_alpha),
        cmocka_unit_test(test_lines_and_points_are_unlit_without_normals),
        cmocka_unit_test(test_generated_tangents_use_normal_map_coordinates),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
