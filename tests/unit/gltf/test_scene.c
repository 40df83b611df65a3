#include "document.h"

#include "scene/pose.h"

#include <string.h>

static Node *find_node(const Scene *scene, const char *name) {
    for (size_t i = 0; i < scene->nodes.count; i++)
        if (scene->nodes.items[i]->name && strcmp(scene->nodes.items[i]->name, name) == 0)
            return scene->nodes.items[i];
    fail_msg("the scene has no node with name=%s", name);
    return nullptr;
}

static Vector transform_point_at_time(Scene *scene, const Node *node, Vector point, double time) {
    Hierarchy hierarchy = {0};
    assert_true(hierarchy_sort(&hierarchy, scene, nullptr));
    scene_animate(scene, time, nullptr);
    scene_update_world_transforms(&hierarchy, time, nullptr, nullptr, nullptr);
    hierarchy_release(&hierarchy);
    return affine_transform_point(&node->world_from_node, point);
}

static void test_only_default_scene_is_drawn(void **) {
    Scene *scene =
        load_document("'scene':1,'scenes':[{'nodes':[2]},{'nodes':[1]}],'nodes':["
                      "{'name':'leaf','mesh':0,'matrix':[2,0,0,0,0,2,0,0,0,0,2,0,1,0,0,1]},"
                      "{'children':[0],'translation':[0,0,9],'rotation':[0,0,5,5],'scale':[3,1,1]},"
                      "{'name':'other','mesh':0}]," TRIANGLE_MESH_JSON(""));
    assert_null(find_node(scene, "other")->mesh);
    assert_non_null(find_node(scene, "leaf")->mesh);
    assert_vector_components(transform_point_at_time(scene, find_node(scene, "leaf"), (Vector){1, 1, 0}, 0),
                             -2, 9, 9);
}

static void test_instances_replace_node_mesh(void **) {
    ADD_ACCESSOR(int8_t, "'componentType':5120,'normalized':true,'type':'VEC4','count':3", 0, 0, 0, 127, 0, 0,
                 90, 90, 0, 0, 0, 127);
    Scene *scene = load_document(
        "'nodes':[{'name':'wood','mesh':0,'scale':[2,2,2],'extensions':{"
        "'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':0,'ROTATION':2}}}}]," TRIANGLE_MESH_JSON(""));
    assert_null(find_node(scene, "wood")->mesh);
    assert_int_equal(scene->nodes.count, 5);
    assert_ptr_equal(scene->nodes.items[3]->mesh, scene->meshes.items[0]);
    assert_vector_components(transform_point_at_time(scene, scene->nodes.items[3], (Vector){1, 0, 0}, 0), 2,
                             2, 0);
}

static void test_materials_set_fields_and_parameters(void **) {
    const Scene *scene = load_document(
        TRIANGLE_WITH_MATERIAL_JSON
        ",'materials':[{'name':'leaf','alphaMode':'MASK','alphaCutoff':0.25,'doubleSided':true,"
        "'pbrMetallicRoughness':{'baseColorFactor':[0.1,0.2,0.3,0.4],'roughnessFactor':0.6},"
        "'emissiveFactor':[0,1,0],'extensions':{'KHR_materials_emissive_strength':{'emissiveStrength':8}}},"
        "{'name':'unused'}]");
    assert_int_equal(scene->materials.count, 2);
    const Material *masked_material = scene->meshes.items[0]->submeshes.items[0].material;
    assert_string_equal(masked_material->name, "leaf");
    assert_true(masked_material->alpha_mode == ALPHA_MASK && masked_material->cull == TINCT_CULL_NONE);
    assert_true(masked_material->color[2] == 0.3 && masked_material->opacity == 0.4 &&
                masked_material->alpha_cutoff == 0.25);
    assert_near(find_imported_parameter(masked_material, "metallic")->numbers[0], 1, 0);
    assert_near(find_imported_parameter(masked_material, "roughness")->numbers[0], 0.6, 0);
    assert_near(find_imported_parameter(masked_material, "emissive")->numbers[1] *
                    find_imported_parameter(masked_material, "emissive_strength")->numbers[0],
                8, 0);

    const Material *unlit_material =
        load_document(TRIANGLE_WITH_MATERIAL_JSON ",'materials':[{'extensions':{'KHR_materials_unlit':{}}}]")
            ->materials.items[1];
    assert_string_equal(unlit_material->name, "material0");
    assert_true(unlit_material->alpha_mode == ALPHA_OPAQUE && unlit_material->cull == TINCT_CULL_BACK &&
                find_imported_parameter(unlit_material, "unlit"));

    const Material *glass_material =
        load_document(TRIANGLE_WITH_MATERIAL_JSON
                      ",'materials':[{'pbrMetallicRoughness':{'metallicFactor':0},"
                      "'extensions':{'KHR_materials_transmission':{'transmissionFactor':1}}}]")
            ->materials.items[1];
    assert_true(glass_material->alpha_mode == ALPHA_OPAQUE && glass_material->opacity == 1);
    assert_near(find_imported_parameter(glass_material, "transmission")->numbers[0], 1, 0);
}

static const Material *load_specular_glossiness_material(const char *fields) {
    return load_document(
               format_string("%s,'extensionsRequired':['KHR_materials_pbrSpecularGlossiness'],"
                             "'images':[%s],'textures':[{'source':0}],"
                             "'materials':[{'extensions':{'KHR_materials_pbrSpecularGlossiness':{%s}}}]",
                             TRIANGLE_WITH_MATERIAL_JSON, PNG_IMAGE_JSON, fields))
        ->materials.items[1];
}

static void test_specular_glossiness_converts_to_metallic_roughness(void **) {
    const Material *gold_material = load_specular_glossiness_material(
        "'diffuseFactor':[0,0,0,1],'specularFactor':[1,0.75,0.25],'glossinessFactor':0.75");
    assert_near(gold_material->color[1], 0.75, 1e-9);
    assert_near(find_imported_parameter(gold_material, "metallic")->numbers[0], 1, 1e-9);
    assert_near(find_imported_parameter(gold_material, "roughness")->numbers[0], 0.25, 0);

    const Material *dielectric_material =
        load_specular_glossiness_material("'diffuseFactor':[0.5,0,0,1],'specularFactor':[0.04,0.04,0.04]");
    assert_near(dielectric_material->color[0], 0.5, 0);
    assert_near(find_imported_parameter(dielectric_material, "metallic")->numbers[0], 0, 0);

    const Material *textured_material = load_specular_glossiness_material("'diffuseTexture':{'index':0}");
    assert_int_equal(textured_material->texture.image->width, 2);
    assert_near(find_imported_parameter(textured_material, "metallic")->numbers[0], 0, 0);
}

static void test_textures_have_samplers_uv_sets_and_transforms(void **) {
    const Scene *scene = load_document(
        TRIANGLE_WITH_MATERIAL_JSON
        ",'images':[" PNG_IMAGE_JSON "," WEBP_IMAGE_JSON ",{'uri':'data:image/png;base64,AAAA'}],"
        "'samplers':[{'wrapS':33071,'wrapT':33648,'magFilter':9728,'minFilter':9729}],"
        "'textures':[{'source':0,'sampler':0},{'source':2,'extensions':{'EXT_texture_webp':{'source':1}}}],"
        "'materials':[{'occlusionTexture':{'index':0},'normalTexture':{'index':1,'scale':2,'texCoord':1},"
        "'pbrMetallicRoughness':{'baseColorTexture':{'index':0,'extensions':{'KHR_texture_transform':"
        "{'offset':[0,1],'rotation':1.5707963268,'scale':[0.5,0.25],'texCoord':1}}}}}]");
    assert_int_equal(scene->images.count, 2);
    const Material *material = scene->materials.items[1];
    const ImageMap *color_map = &material->texture;
    assert_true(color_map->image->width == 2 && color_map->uv_set == 1 && color_map->sampler.nearest &&
                color_map->sampler.no_mipmaps);
    assert_true(color_map->sampler.wrap[0] == TINCT_WRAP_CLAMP &&
                color_map->sampler.wrap[1] == TINCT_WRAP_MIRROR);
    assert_vector_components(vector_load_floats(color_map->transform[0]), 0, 0.25, 0);
    assert_vector_components(vector_load_floats(color_map->transform[1]), -0.5, 0, 1);
    const ImageMap *normal_map = &find_imported_parameter(material, "normal_map")->map;
    assert_true(normal_map->image->width == 3 && normal_map->uv_set == 1 &&
                normal_map->sampler.wrap[0] == TINCT_WRAP_REPEAT);
    assert_ptr_equal(find_imported_parameter(material, "occlusion_map")->map.image, color_map->image);
    assert_near(find_imported_parameter(material, "normal_scale")->numbers[0], 2, 0);
}

static void test_equal_images_are_shared_within_and_between_models(void **) {
    const Bytes glb_bytes = document_build_glb(
        TRIANGLE_WITH_MATERIAL_JSON
        ",'images':[" PNG_IMAGE_JSON "," PNG_IMAGE_JSON "],'textures':[{'source':0},{'source':1}],"
        "'materials':[{'emissiveTexture':{'index':1},'pbrMetallicRoughness':{'baseColorTexture'"
        ":{'index':0}}}]");
    TinctError error;
    Scene *scene = scene_create(&error);
    for (int i = 0; i < 2; i++)
        assert_ok(import_memory(scene, nullptr, glb_bytes, "model.glb", &(ImportOptions){}, &error), error);
    const Material *first_material = scene->meshes.items[0]->submeshes.items[0].material;
    const Material *second_material = scene->meshes.items[1]->submeshes.items[0].material;
    assert_non_null(first_material->texture.image);
    assert_ptr_equal(first_material->texture.image,
                     find_imported_parameter(first_material, "emissive_map")->map.image);
    assert_ptr_equal(first_material->texture.image, second_material->texture.image);
    scene_destroy(scene);
}

static void test_unavailable_texture_warns(void **) {
    const Scene *scene = load_document(
        TRIANGLE_WITH_MATERIAL_JSON ",'images':[{'uri':'missing.png'}],'textures':[{'source':0},{}],"
                                    "'materials':[{'normalTexture':{'index':0},'emissiveTexture':{'index':1},"
                                    "'occlusionTexture':{'index':0,'texCoord':2}}]");
    assert_null(find_imported_parameter(scene->materials.items[1], "normal_map"));
    assert_contains(document_get_warnings(), "missing.png");
    assert_contains(document_get_warnings(), "textures[1]: a texture without a source");
    assert_contains(document_get_warnings(), "materials[0]: occlusionTexture is ignored");
}

static void test_animations_are_imported_as_clips(void **) {
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'SCALAR','count':3", 0, 1, 4);
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'SCALAR','count':9", 0, 0, 2, 0, 1, 0, 0, 1, 0);
    Scene *scene = load_document(
        "'nodes':[{'name':'face','mesh':0}],'meshes':[{'weights':[0.25],'primitives':[{'attributes':{'"
        "POSITION':0},"
        "'targets':[{'POSITION':0}]}]}],'animations':[{'name':'Smile','samplers':[{'input':2,'output':0},"
        "{'input':2,'output':3,'interpolation':'CUBICSPLINE'}],'channels':[{'sampler':0,'target':{'node':0,'"
        "path':'translation'}},"
        "{'sampler':1,'target':{'node':0,'path':'weights'}},{'sampler':0,'target':{'path':'pointer'}}]},"
        "{'samplers':[{'input':2,'output':0,'interpolation':'STEP'}],'channels':[{'sampler':0,'target':{'"
        "node':0,'path':'translation'}}]}]");
    const Node *morphed_node = find_node(scene, "face");
    Clip **clips = scene->clips.items;
    assert_string_equal(clips[0]->name, "Smile");
    assert_string_equal(clips[1]->name, "animation1");
    assert_true(clips[0]->duration == 4 && !clips[0]->is_playing && morphed_node->morph_weights[0] == 0.25);
    clips[0]->is_playing = true;
    assert_vector_components(transform_point_at_time(scene, morphed_node, (Vector){0}, 0.5), 0.5, 0, 0);
    assert_near(morphed_node->morph_weights[0], 0.75, 1e-12);
    clips[1]->is_playing = true;
    assert_vector_components(transform_point_at_time(scene, morphed_node, (Vector){0}, 3.5), 1, 0, 0);
}

static void test_cameras_attach_to_nodes(void **) {
    const Scene *scene =
        load_document("'nodes':[{'mesh':0},{'name':'eye','camera':0},{'camera':1}],'cameras':["
                      "{'type':'perspective','perspective':{'yfov':0.7853981634,'znear':0.5}},"
                      "{'name':'plan','type':'orthographic','orthographic':{'xmag':9,'ymag':2,'znear':0,'"
                      "zfar':7}}]," TRIANGLE_MESH_JSON(""));
    Camera *const *cameras = scene->model_cameras.items;
    assert_string_equal(cameras[0]->name, "eye");
    assert_ptr_equal(cameras[0]->node, find_node(scene, "eye"));
    assert_near(cameras[0]->fov, 45, 1e-6);
    assert_true(cameras[0]->near == 0.5 && cameras[0]->far == 0 && !cameras[0]->is_orthographic);
    assert_true(cameras[1]->is_orthographic && cameras[1]->height == 4 && cameras[1]->far == 7);
}

static Light *const *load_lights(int directional_intensity, int spot_intensity) {
    return load_document(
               format_string(
                   "'nodes':[{'mesh':0},{'extensions':{'KHR_lights_punctual':{'light':0}}},"
                   "{'translation':[0.5,0.5,10],'extensions':{'KHR_lights_punctual':{'light':1}}}],"
                   "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'directional','intensity':%d},"
                   "{'type':'spot','intensity':%d,'range':20,'color':[1,0,0],'spot':{'outerConeAngle':0."
                   "5235987756}}]}}," TRIANGLE_MESH_JSON(""),
                   directional_intensity, spot_intensity))
        ->lights.items;
}

static void test_lights_are_scaled_only_if_overexposed(void **) {
    Light *const *lights = load_lights(1, 100);
    assert_near(lights[0]->intensity, 1 / M_PI, 1e-12);
    assert_true(lights[1]->kind == LIGHT_SPOT && lights[1]->falloff == 2 && lights[1]->range == 20);
    assert_near(lights[1]->outer_cone_degrees, 30, 1e-6);
    lights = load_lights(2000, 100000);
    assert_near(lights[0]->intensity, 1, 1e-9);
    assert_near(lights[1]->intensity, 50, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_default_scene_is_drawn),
        cmocka_unit_test(test_instances_replace_node_mesh),
        cmocka_unit_test(test_materials_set_fields_and_parameters),
        cmocka_unit_test(test_specular_glossiness_converts_to_metallic_roughness),
        cmocka_unit_test(test_textures_have_samplers_uv_sets_and_transforms),
        cmocka_unit_test(test_equal_images_are_shared_within_and_between_models),
        cmocka_unit_test(test_unavailable_texture_warns),
        cmocka_unit_test(test_animations_are_imported_as_clips),
        cmocka_unit_test(test_cameras_attach_to_nodes),
        cmocka_unit_test(test_lights_are_scaled_only_if_overexposed),
    };
    begin_document();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
