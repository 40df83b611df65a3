#include "plugin/material_cache.h"
#include "probe.h"
#include "support/support.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

static PluginRegistry *registry;
static Scene *scene;
static MaterialCache *material_cache;
static TinctFrame frame;
static TinctError error;

static int create_fixture(void **) {
    registry = registry_create((const char *[]){PROBE_DIR, nullptr}, TINCT_ISA_BASELINE, &error);
    scene = scene_create(&error);
    material_cache = material_cache_create(registry, nullptr, &error);
    frame = (TinctFrame){.linear = true};
    return !(registry && scene && material_cache);
}

static int destroy_fixture(void **) {
    material_cache_destroy(material_cache);
    scene_destroy(scene);
    registry_destroy(registry);
    return 0;
}

static void set_chain(Material *material, const char *first_plugin_name, const char *second_plugin_name) {
    material->chain[0] = first_plugin_name;
    material->chain[1] = second_plugin_name;
    material->chain_length = (first_plugin_name != nullptr) + (second_plugin_name != nullptr);
    material->revision++;
}

static Material *add_material(void) {
    Material *material = scene_add_material(scene, "coat", &error);
    material->location = (SourceLocation){"a.ini", 4};
    set_chain(material, "probe", nullptr);
    return material;
}

static void set_parameter(Material *material, MaterialParameter parameter) {
    assert_ok(material_set_parameter(material, parameter, &error), error);
}

static void set_number_parameter(Material *material, const char *name, double number) {
    set_parameter(material, (MaterialParameter){.name = name, .value.numbers = {number}});
}

static ShaderChain *update_chain(const Material *material) {
    ShaderChain *chain = material_cache_update(material_cache, material, &frame, &error);
    assert_ok(chain, error);
    return chain;
}

static const Probe *get_probe(const Material *material) {
    return update_chain(material)->surface->state;
}

static void assert_update_fails(const Material *material, const char *expected_message) {
    assert_null(material_cache_update(material_cache, material, &frame, &error));
    assert_contains(error.message, expected_message);
}

static void test_defaults_use_frame_color_space(void **) {
    Material *material = add_material();
    material->color[1] = 0.5;
    const Probe *probe = get_probe(material);
    assert_true(probe->gain == 0.5F && probe->steps == 2 && probe->flag && probe->mode == 1);
    assert_true(probe->shift[2] == 3 && !probe->color_map.texture && !probe->mesh);
    assert_true(probe->color_map.transform[0][0] == 1 && probe->generated_texture->width == 1);
    assert_near(probe->tint[2], 0.21586, 1e-5);
    assert_near(update_chain(material)->color[1], 0.5, 0);
    frame.linear = false;
    assert_near(get_probe(material)->tint[2], 128 / 255.0, 1e-7);
    assert_near(update_chain(material)->color[1], 0.73536, 1e-5);
}

static void test_precedence_prefers_user_then_qualified_parameter(void **) {
    Material *material = add_material();
    set_chain(material, "deformer", "probe");
    set_parameter(material, (MaterialParameter){"gain", "deformer", false, {.numbers = {1.5}}});
    set_number_parameter(material, "gain", 1);
    set_parameter(material, (MaterialParameter){"gain", "probe", true, {.numbers = {0.25}}});
    const ShaderChain *chain = update_chain(material);
    assert_int_equal(chain->deformer_count, 1);
    assert_near(((const Probe *)chain->deformers[0].state)->gain, 1.5, 0);
    assert_near(get_probe(material)->gain, 1, 0);
}

static void test_imported_parameters_are_clamped_or_ignored(void **) {
    Material *material = add_material();
    set_parameter(material, (MaterialParameter){"gain", nullptr, true, {.numbers = {1e300}}});
    set_parameter(material, (MaterialParameter){"mode", nullptr, true, {.numbers = {7}}});
    set_parameter(material,
                  (MaterialParameter){"shift", nullptr, true, {VALUE_VECTOR, .numbers = {-9, NAN, 4}}});
    set_parameter(material, (MaterialParameter){"steps", nullptr, true, {VALUE_COLOR, .numbers = {9, 9, 9}}});
    set_parameter(material, (MaterialParameter){"unknown", nullptr, true, {.numbers = {1}}});
    const Probe *probe = get_probe(material);
    assert_true(probe->gain == 2 && probe->mode == 2 && probe->steps == 2);
    assert_true(probe->shift[0] == -5 && isfinite(probe->shift[1]) && probe->shift[2] == 4);
}

static void test_chain_requires_deformers_then_one_surface(void **) {
    Material *material = add_material();
    set_chain(material, "probe", "deformer");
    assert_update_fails(material, "a.ini:4: 'probe' is a surface, so it must come last");
    set_chain(material, "deformer", nullptr);
    assert_update_fails(material, "end the chain with a surface");
    set_chain(material, nullptr, nullptr);
    assert_update_fails(material, "has no shader");
    set_chain(material, "deformer", "prob");
    assert_update_fails(material, "did you mean 'probe'?");
    set_chain(material, "deformer", "probe");
    assert_string_equal(update_chain(material)->surface->plugin->name, "probe");
}

static void test_only_non_live_parameter_recreates_instance(void **) {
    Material *material = add_material();
    const ShaderChain *chain = update_chain(material);
    const unsigned generation = chain->generation;
    set_number_parameter(material, "gain", 2);
    set_number_parameter(material, "steps", 2);
    assert_near(get_probe(material)->gain, 2, 0);
    assert_int_equal(chain->generation, generation);
    set_number_parameter(material, "steps", 3);
    assert_ptr_equal(update_chain(material), chain);
    assert_true(chain->generation > generation && get_probe(material)->steps == 3 &&
                get_probe(material)->gain == 2);
}

static void test_equal_materials_share_instance_until_modified(void **) {
    Material *first_material = add_material();
    Material *second_material = add_material();
    assert_ptr_equal(get_probe(first_material), get_probe(second_material));
    set_number_parameter(second_material, "gain", 1);
    const Probe *unshared_probe = get_probe(second_material);
    assert_true(get_probe(first_material)->gain == 0.5F && unshared_probe->gain == 1);
    set_number_parameter(second_material, "gain", 2);
    assert_ptr_equal(get_probe(second_material), unshared_probe);
    // An instance that was updated in place must not be found under its original key.
    set_number_parameter(first_material, "gain", 0);
    assert_near(get_probe(first_material)->gain, 0, 0);
    assert_near(get_probe(add_material())->gain, 0.5, 0);
}

static void test_plan_runs_and_is_validated_each_frame(void **) {
    Material *material = add_material();
    material->cull = TINCT_CULL_BACK;
    const TinctPlan *plan = &update_chain(material)->surface->plan;
    assert_true(plan->layers[0].cull == TINCT_CULL_BACK && plan->layers[1].cull == TINCT_CULL_FRONT);
    frame.time = 2;
    assert_near(get_probe(material)->planned_time, 2, 0);
    set_number_parameter(material, "steps", 0);
    assert_update_fails(material, "a.ini:4: probe: invalid plan: layer_count must be from 1 to 257, not 0");
    assert_int_equal(error.code, TINCT_ERROR_PLUGIN);
}

static void test_create_failure_is_reported_on_every_update(void **) {
    Material *material = add_material();
    update_chain(material);
    set_number_parameter(material, "steps", 13);
    assert_update_fails(material, "a.ini:4: probe: steps=13 is rejected");
    assert_update_fails(material, "steps=13 is rejected");
    set_number_parameter(material, "steps", 12);
    assert_int_equal(get_probe(material)->steps, 12);
}

static void test_textures_are_shared_by_image_sampler_and_usage(void **) {
    const Image image = {.width = 1, .height = 1, .pixels = (uint8_t[64]){128, 128, 128, 255}};
    Value map_value = {VALUE_MAP, .map = IMAGE_MAP(&image)};
    Material *material = add_material();
    material->texture = map_value.map;
    set_parameter(material, (MaterialParameter){.name = "color_map", .value = map_value});
    set_parameter(material, (MaterialParameter){.name = "data_map", .value = map_value});
    const TinctTexture *decoded_texture = update_chain(material)->texture.texture;
    const TinctTexture *unconverted_texture = get_probe(material)->data_map.texture;
    assert_true(decoded_texture && unconverted_texture && decoded_texture != unconverted_texture &&
                get_probe(material)->color_map.texture == decoded_texture);
    frame.linear = false;
    assert_ptr_equal(update_chain(material)->texture.texture, unconverted_texture);
    map_value.map.sampler.wrap[1] = TINCT_WRAP_CLAMP;
    set_parameter(material, (MaterialParameter){.name = "data_map", .value = map_value});
    assert_int_equal(get_probe(material)->data_map.texture->sampler.wrap[1], TINCT_WRAP_CLAMP);
}

// The inline sampler of a plugin that does not declare supports_virtual_textures may predate virtual
// textures.
static void test_large_map_is_virtual_only_for_host_sampling(void **) {
    static uint8_t pixels[600 * 500 * 4];
    const Image image = {.width = 600, .height = 500, .pixels = pixels};
    Material *material = add_material();
    material->texture = IMAGE_MAP(&image);
    set_parameter(material,
                  (MaterialParameter){.name = "color_map", .value = {VALUE_MAP, .map = IMAGE_MAP(&image)}});
    assert_int_equal(update_chain(material)->texture.texture->format, TINCT_TEXEL_GAMMA8);
    const TinctTexture *plugin_texture = get_probe(material)->color_map.texture;
    assert_int_equal(plugin_texture->format, TINCT_TEXEL_U16);
    assert_true(plugin_texture->level_start[0] == 0 && plugin_texture->level_start[1] == 602 * 502);
    set_chain(material, "deformer", "probe");
    const ChainStage *deformer = update_chain(material)->deformers;
    assert_true(deformer->plugin->supports_virtual_textures);
    assert_int_equal(((const Probe *)deformer->state)->color_map.texture->format, TINCT_TEXEL_U16);
}

static void test_hdr_texture_is_encoded_for_srgb_frame(void **) {
    const Image image = {.width = 1, .height = 1, .is_hdr = true, .pixels = (float[32]){0.5F, 0.5F, 0.5F, 1}};
    Material *material = add_material();
    material->texture = IMAGE_MAP(&image);
    assert_near(*(const float *)update_chain(material)->texture.texture->texels, 0.5, 0);
    frame.linear = false;
    assert_near(*(const float *)update_chain(material)->texture.texture->texels, 0.73536, 1e-5);
}

static void test_each_submesh_is_prepared_once(void **) {
    float positions[] = {1, 0, 0, 2, 0, 0, 3, 0, 0};
    const Mesh mesh = {.vertex_count = 3, .positions = positions, .normals = positions};
    const Submesh submeshes[] = {{.primitive = PRIMITIVE_POINTS, .vertex_count = 1},
                                 {.primitive = PRIMITIVE_POINTS, .first_vertex = 1, .vertex_count = 2}};
    Material *material = add_material();
    set_parameter(material, (MaterialParameter){.name = "mesh", .value = {VALUE_MESH, .mesh = &mesh}});
    assert_int_equal(get_probe(material)->mesh->vertex_count, 3);
    const float *attributes = nullptr;
    for (int i = 0; i < 4; i++) {
        assert_ok(chain_stage_get_attributes(update_chain(material)->surface, &mesh, &submeshes[i % 2],
                                             &attributes, &error),
                  error);
        assert_near(attributes[0], i % 2 ? 4 : 2, 0);
    }
    assert_int_equal(*get_probe(material)->prepare_count, 2);
    set_number_parameter(material, "flag", 0);
    assert_false(
        chain_stage_get_attributes(update_chain(material)->surface, &mesh, submeshes, &attributes, &error));
    assert_contains(error.message, "a.ini:4: probe: flag is false");
}

// ---- Eviction ----

// `destroy_count` is static, because destroy_fixture destroys the remaining instances after a test returns.
static int destroy_count;

static void install_destroy_counter(const Material *material) {
    destroy_count = 0;
    ((Probe *)update_chain(material)->surface->state)->destroy_count = &destroy_count;
}

static float get_first_attribute(const Material *material, const Mesh *mesh) {
    const float *attributes = nullptr;
    assert_ok(chain_stage_get_attributes(update_chain(material)->surface, mesh, nullptr, &attributes, &error),
              error);
    return attributes[0];
}

static void test_mesh_eviction_destroys_shared_instance(void **) {
    float positions[] = {1, 0, 0};
    const Mesh mesh = {.vertex_count = 1, .positions = positions, .normals = positions};
    const Mesh unrelated_mesh = {};
    Material *first_material = add_material();
    const Material *second_material = add_material();
    assert_near(get_first_attribute(first_material, &mesh), 2, 0);
    const unsigned generation = update_chain(second_material)->generation;
    install_destroy_counter(second_material);
    // `second_material` is left as the only user of the instance that was prepared through `first_material`.
    set_number_parameter(first_material, "steps", 3);
    update_chain(first_material);
    material_cache_evict_mesh(material_cache, &unrelated_mesh);
    assert_int_equal(destroy_count, 0);
    material_cache_evict_mesh(material_cache, &mesh);
    assert_int_equal(destroy_count, 1);
    positions[0] = 5;
    assert_near(get_first_attribute(second_material, &mesh), 10, 0);
    assert_true(update_chain(second_material)->generation > generation);
}

static void test_mesh_eviction_covers_mesh_arguments(void **) {
    float positions[6] = {};
    Mesh mesh = {.vertex_count = 1, .positions = positions, .normals = positions};
    Material *material = add_material();
    set_parameter(material, (MaterialParameter){.name = "mesh", .value = {VALUE_MESH, .mesh = &mesh}});
    install_destroy_counter(material);
    material_cache_evict_mesh(material_cache, &mesh);
    assert_int_equal(destroy_count, 1);
    mesh.vertex_count = 2;
    assert_int_equal(get_probe(material)->mesh->vertex_count, 2);
}

static void test_material_eviction_destroys_instance_with_last_user(void **) {
    const Material *first_material = add_material();
    Material *second_material = add_material();
    install_destroy_counter(first_material);
    update_chain(second_material);
    material_cache_evict_material(material_cache, add_material());
    material_cache_evict_material(material_cache, first_material);
    assert_int_equal(destroy_count, 0);
    material_cache_evict_material(material_cache, second_material);
    assert_int_equal(destroy_count, 1);
    // A reused slot may have the same revision as the evicted material.
    second_material->color[0] = 0.25;
    assert_near(update_chain(second_material)->color[0], 0.25, 0);
}

static void test_image_eviction_rebuilds_texture(void **) {
    float pixels[32] = {0.5F, 0, 0, 1};
    const Image image = {.width = 1, .height = 1, .is_hdr = true, .pixels = pixels};
    Material *first_material = add_material();
    Material *second_material = add_material();
    first_material->texture = IMAGE_MAP(&image);
    set_parameter(second_material,
                  (MaterialParameter){.name = "data_map", .value = {VALUE_MAP, .map = IMAGE_MAP(&image)}});
    update_chain(first_material);
    update_chain(second_material);
    material_cache_evict_image(material_cache, &image);
    pixels[0] = 0.25F;
    assert_near(*(const float *)update_chain(first_material)->texture.texture->texels, 0.25, 0);
    assert_near(*(const float *)get_probe(second_material)->data_map.texture->texels, 0.25, 0);
}

static size_t get_heap_byte_count(void) {
    const struct mallinfo2 heap_usage = mallinfo2();
    return heap_usage.uordblks + heap_usage.hblkhd;
}

static void test_replaced_textures_are_freed(void **) {
    static uint8_t pixels[128 * 128 * 4 + SIMD_PADDING];
    Image images[20];
    Material *material = add_material();
    size_t initial_byte_count = 0;
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        images[i] = (Image){.width = 128, .height = 128, .pixels = pixels};
        material->texture = IMAGE_MAP(&images[i]);
        material->revision++;
        update_chain(material);
        initial_byte_count = i == 0 ? get_heap_byte_count() : initial_byte_count;
    }
    assert_true(get_heap_byte_count() < initial_byte_count + sizeof pixels);
}

static void test_shared_data_outlives_its_first_instance(void **) {
    const Material *first_material = add_material();
    Material *second_material = add_material();
    set_number_parameter(second_material, "steps", 3);
    assert_ptr_not_equal(get_probe(first_material)->generated_texture,
                         get_probe(second_material)->generated_texture);
    const TinctTexture *shared_texture = get_probe(first_material)->shared_texture;
    material_cache_evict_material(material_cache, first_material);
    assert_ptr_equal(get_probe(second_material)->shared_texture, shared_texture);
    assert_near(*(const float *)shared_texture->texels, 1, 0);
}

// ---- Warnings ----

static char warning_log[2048];

static void append_warning(void *, const char *message) {
    snprintf(warning_log + strlen(warning_log), sizeof warning_log - strlen(warning_log), "%s\n", message);
}

static void test_clamped_imported_parameter_warns_once(void **) {
    static Reporter reporter = {.on_warning = append_warning};
    warning_log[0] = '\0';
    material_cache_set_reporter(material_cache, &reporter);
    const double gains[] = {2, 2.0001, 7, 8};
    for (size_t i = 0; i < COUNT_OF(gains); i++) {
        Material *material = add_material();
        set_parameter(material,
                      (MaterialParameter){.name = "gain", .is_imported = true, .value.numbers = {gains[i]}});
        // An overridden value has no effect on the appearance.
        set_parameter(material,
                      (MaterialParameter){.name = "steps", .is_imported = true, .value.numbers = {99}});
        set_number_parameter(material, "steps", 2);
        update_chain(material);
    }
    assert_contains(
        warning_log,
        "a.ini:4: material 'coat': gain = 7 is outside the range of shader 'probe', and is clamped to 2\n");
    assert_ptr_equal(strchr(warning_log, '\n'), strrchr(warning_log, '\n'));
    reporter.is_strict = true;
    Material *material = add_material();
    set_parameter(material, (MaterialParameter){.name = "steps", .is_imported = true, .value.numbers = {99}});
    assert_update_fails(material, "steps = 99");
    assert_int_equal(error.code, TINCT_ERROR_STRICT_WARNING);
}

static void test_ignored_imported_map_warns_once(void **) {
    static const Reporter reporter = {.on_warning = append_warning};
    const Image image = {.width = 1, .height = 1, .pixels = (uint8_t[64]){}};
    const Value map_value = {VALUE_MAP, .map = IMAGE_MAP(&image)};
    warning_log[0] = '\0';
    material_cache_set_reporter(material_cache, &reporter);
    // flat declares no *_map parameter, so it causes no warning.
    const char *const shader_names[] = {"flat", "probe", "probe"};
    for (size_t i = 0; i < COUNT_OF(shader_names); i++) {
        Material *material = add_material();
        set_chain(material, shader_names[i], nullptr);
        set_parameter(material,
                      (MaterialParameter){.name = "data_map", .is_imported = true, .value = map_value});
        set_parameter(material,
                      (MaterialParameter){.name = "sheen_map", .is_imported = true, .value = map_value});
        update_chain(material);
    }
    assert_string_equal(
        warning_log,
        "a.ini:4: material 'coat': sheen_map is ignored, because shader 'probe' has no such parameter\n");
}

#define CACHE_TEST(test_function) \
    cmocka_unit_test_setup_teardown(test_function, create_fixture, destroy_fixture)

int main(void) {
    const struct CMUnitTest tests[] = {
        CACHE_TEST(test_defaults_use_frame_color_space),
        CACHE_TEST(test_precedence_prefers_user_then_qualified_parameter),
        CACHE_TEST(test_imported_parameters_are_clamped_or_ignored),
        CACHE_TEST(test_chain_requires_deformers_then_one_surface),
        CACHE_TEST(test_only_non_live_parameter_recreates_instance),
        CACHE_TEST(test_equal_materials_share_instance_until_modified),
        CACHE_TEST(test_plan_runs_and_is_validated_each_frame),
        CACHE_TEST(test_create_failure_is_reported_on_every_update),
        CACHE_TEST(test_textures_are_shared_by_image_sampler_and_usage),
        CACHE_TEST(test_large_map_is_virtual_only_for_host_sampling),
        CACHE_TEST(test_hdr_texture_is_encoded_for_srgb_frame),
        CACHE_TEST(test_each_submesh_is_prepared_once),
        CACHE_TEST(test_mesh_eviction_destroys_shared_instance),
        CACHE_TEST(test_mesh_eviction_covers_mesh_arguments),
        CACHE_TEST(test_material_eviction_destroys_instance_with_last_user),
        CACHE_TEST(test_image_eviction_rebuilds_texture),
        CACHE_TEST(test_replaced_textures_are_freed),
        CACHE_TEST(test_shared_data_outlives_its_first_instance),
        CACHE_TEST(test_clamped_imported_parameter_warns_once),
        CACHE_TEST(test_ignored_imported_map_warns_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
