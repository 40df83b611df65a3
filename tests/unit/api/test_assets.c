// The lifetime and sharing of meshes, textures and models, and the listing of an input's files.
#include "unit/config/fixture.h"

#include <string.h>

static size_t count_images(const TinctScene *scene) {
    return scene->scene->image_cache->image_count;
}

static unsigned render_center_pixel(TinctScene *scene) {
    return get_pixel_rgb(render_test_image(scene, 0), 24, 16);
}

static const char *write_textured_quad(int model_index, const char *texture_name) {
    write_temporary_text(format_string("m%d.mtl", model_index),
                         format_string("newmtl m%d\nKd 1 1 1\nmap_Kd %s\n", model_index, texture_name));
    return write_temporary_text(
        format_string("m%d.obj", model_index),
        format_string("mtllib m%d.mtl\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\n"
                      "usemtl m%d\nf 1/1 2/1 3/1 4/1\n",
                      model_index, model_index));
}

static void test_replaced_texture_is_freed(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node]\nmesh = cube\n", nullptr);
    for (unsigned i = 1; i <= 20; i++) {
        const unsigned rgb = i % 2 ? 0xff0000 : 0x0000ff;
        set_key(scene,
                format_string("material.texture=%s", write_solid_texture(format_string("t%u.tga", i), rgb)));
        set_key(scene, "material:red:texture=none");
        assert_int_equal(render_center_pixel(scene), rgb);
        assert_int_equal(count_images(scene), 1);
    }
    set_key(scene, "material.texture=none");
    assert_int_equal(count_images(scene), 0);
}

static void test_replaced_model_is_freed(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node a]\n", nullptr);
    for (int i = 0; i < 10; i++) {
        const unsigned rgb = i % 2 ? 0x00ff00 : 0xffff00;
        write_solid_texture(format_string("t%d.tga", i), rgb);
        set_key(scene, format_string("node.mesh=%s", write_textured_quad(i, format_string("t%d.tga", i))));
        assert_int_equal(render_center_pixel(scene), rgb);
        assert_int_equal(count_images(scene), 1);
        assert_in_range(scene->scene->meshes.count, 1, 2);
        assert_int_equal(tinct_scene_list_materials(scene, nullptr, 0), 3);
    }
}

static void test_shared_texture_is_freed_with_last_reference(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI, nullptr);
    write_solid_texture("shared.tga", 0x00ffff);
    uint32_t node_ids[30];
    for (int i = 0; i < 30; i++)
        node_ids[i] = add_node(scene, (TinctNodeOptions){.mesh = write_textured_quad(i, "shared.tga")});
    set_key(scene, format_string("material:red:texture=%s", write_solid_texture("copy.tga", 0x00ffff)));
    assert_int_equal(count_images(scene), 1);
    set_key(scene, "material:red:texture=none");
    for (int i = 0; i < 30; i++) {
        assert_int_equal(render_center_pixel(scene), 0x00ffff);
        assert_ok(tinct_scene_remove_node(scene, node_ids[i], &last_error), last_error);
    }
    assert_int_equal(count_images(scene), 0);
    assert_int_equal(scene->scene->meshes.count, 0);
}

static void test_node_retains_material_of_removed_model(void **) {
    write_quad_model();
    TinctScene *scene = load_ini(
        UNLIT_VIEW_INI "[node a]\nmesh = quad.obj\n[node b]\nmesh = cube\nmaterial = paint\n", nullptr);
    assert_ok(tinct_scene_remove_node(scene, 1, &last_error), last_error);
    assert_int_equal(render_center_pixel(scene), 0xff0000);
    set_key(scene, "node:b:material=none");
    assert_int_equal(tinct_scene_list_materials(scene, nullptr, 0), 2);
}

static void test_mesh_can_be_updated_and_removed(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI, nullptr);
    assert_ok(tinct_scene_add_mesh(scene, "shape", &SQUARE_MESH, &last_error), last_error);
    const uint32_t node_id = add_node(scene, (TinctNodeOptions){.mesh = "shape", .material = "red"});
    assert_int_equal(render_center_pixel(scene), 0xff0000);
    const float triangle_positions[] = {1, -1, 0, 3, -1, 0, 2, 1, 0};
    assert_false(tinct_scene_update_mesh(
        scene, "shape", &(TinctMeshData){.vertex_count = 2, .positions = triangle_positions}, &last_error));
    assert_int_equal(render_center_pixel(scene), 0xff0000);
    assert_ok(tinct_scene_update_mesh(scene, "shape",
                                      &(TinctMeshData){.vertex_count = 3, .positions = triangle_positions},
                                      &last_error),
              last_error);
    const TestImage updated_image = render_test_image(scene, 0);
    assert_true(get_pixel_rgb(updated_image, 24, 16) == 0 &&
                get_pixel_rgb(updated_image, 40, 16) == 0xff0000);

    assert_false(tinct_scene_remove_mesh(scene, "shape", &last_error));
    assert_contains(last_error.message, "in use");
    assert_ok(tinct_scene_remove_node(scene, node_id, &last_error) &&
                  tinct_scene_remove_mesh(scene, "shape", &last_error),
              last_error);
    assert_int_equal(scene->scene->meshes.count, 0);
    assert_false(tinct_scene_update_mesh(scene, "shape", &SQUARE_MESH, &last_error));
    assert_int_equal(last_error.code, TINCT_ERROR_NOT_FOUND);
}

static void test_memory_texture_can_be_added_updated_and_removed(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI, nullptr);
    const uint8_t padded_rows[] = {0, 255, 0, 255, 9, 0, 0, 255, 255};
    TinctTextureData texture_data = {TINCT_TEXTURE_RGBA8, padded_rows, sizeof padded_rows,
                                     .width = 1,          .height = 2, .stride = 5};
    assert_ok(tinct_scene_add_texture(scene, "skin", &texture_data, &last_error) &&
                  tinct_scene_add_mesh(scene, "square", &SQUARE_MESH, &last_error),
              last_error);
    add_ini(scene, "[material]\ntexture = skin\ntexture_filter = nearest\n[node]\nmesh = square\n");
    const TestImage image = render_test_image(scene, 0);
    assert_true(get_pixel_rgb(image, 24, 12) == 0x00ff00 && get_pixel_rgb(image, 24, 20) == 0x0000ff);

    texture_data =
        (TinctTextureData){TINCT_TEXTURE_RGBA32F, (const float[]){1, 0, 1, 0}, 16, .width = 1, .height = 1};
    assert_ok(tinct_scene_update_texture(scene, "skin", &texture_data, &last_error), last_error);
    assert_int_equal(render_center_pixel(scene), 0xff00ff);
    const uint8_t yellow_tga[] = {[2] = 2, [12] = 1, [14] = 1, [16] = 24, [18] = 0, 255, 255};
    texture_data = (TinctTextureData){TINCT_TEXTURE_ENCODED, yellow_tga, .byte_count = sizeof yellow_tga};
    assert_ok(tinct_scene_update_texture(scene, "skin", &texture_data, &last_error), last_error);
    assert_int_equal(render_center_pixel(scene), 0xffff00);

    assert_false(tinct_scene_remove_texture(scene, "skin", &last_error));
    set_key(scene, "material:default:texture=none");
    assert_ok(tinct_scene_remove_texture(scene, "skin", &last_error), last_error);
    assert_int_equal(count_images(scene), 0);
}

static void test_invalid_memory_texture_is_rejected(void **) {
    TinctScene *scene = load_ini("[node]\n", nullptr);
    const float pixel_data[] = {1, NAN, 1, 1};
    const TinctTextureData invalid_textures[] = {
        {TINCT_TEXTURE_RGBA8, pixel_data, 16, .width = 0, .height = 1},
        {TINCT_TEXTURE_RGBA8, pixel_data, 15, .width = 2, .height = 2},
        {TINCT_TEXTURE_RGBA8, pixel_data, 16, .width = 2, .height = 2, .stride = 7},
        {TINCT_TEXTURE_RGBA8, pixel_data, 16, .width = 1, .height = 3, .stride = SIZE_MAX / 2 + 1},
        {TINCT_TEXTURE_RGBA32F, pixel_data, 16, .width = 1, .height = 1},
        {TINCT_TEXTURE_ENCODED, pixel_data, .byte_count = 16}};
    for (size_t i = 0; i < COUNT_OF(invalid_textures); i++)
        assert_false(tinct_scene_add_texture(scene, "t", &invalid_textures[i], &last_error));
    assert_int_equal(count_images(scene), 0);
}

// ---- Listing input files ----

static bool append_path(void *user, const char *path, bool is_readable, TinctError *) {
    const char **listing = user;
    *listing = format_string("%s%s %s\n", *listing, path, is_readable ? "readable" : "missing");
    return true;
}

static const char *list_input_files(const char *path, const TinctLoadOptions *options) {
    const char *listing = "";
    assert_ok(tinct_list_input_files(engine, path, options, append_path, &listing, &last_error), last_error);
    return listing;
}

static void test_listing_covers_references_of_invalid_scene(void **) {
    write_quad_model();
    const char *path = write_temporary_text(
        "invalid.ini", "[render]\nfps = 1.5\nnot a key\n[environment]\nmap = sky.hdr\n"
                       "[material unused]\nshader = blend, toon\ntextrue = checker.tga\namount = 0.5\n"
                       "[node]\nmesh = quad.obj\n[node]\nmesh = cube\n");
    const char *listing = list_input_files(path, OVERRIDES("material.normal_map=bumps.png", "malformed"));
    assert_int_equal(strncmp(listing, path, strlen(path)), 0);
    const char *expected_entries[] = {"/sky.hdr missing",   "/checker.tga readable", "/quad.obj readable",
                                      "/quad.mtl readable", "/bumps.png missing",    "/toon.so readable",
                                      "/blend.so readable"};
    for (size_t i = 0; i < COUNT_OF(expected_entries); i++)
        assert_contains(listing, expected_entries[i]);
    assert_true(!strstr(listing, "/1.5") && !strstr(listing, "/0.5") && !strstr(listing, "/cube"));
}

static void test_listing_covers_standalone_model_and_its_shader(void **) {
    const char *listing = list_input_files(write_quad_model(), nullptr);
    assert_contains(listing, "/quad.mtl readable");
    assert_contains(listing, "/pbr.so readable");
    assert_contains(list_input_files(write_quad_model(), &(TinctLoadOptions){.shader = "flat"}),
                    "/flat.so readable");
    assert_contains(list_input_files(get_temporary_path("absent.ini"), nullptr), "/absent.ini missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_replaced_texture_is_freed),
        cmocka_unit_test(test_replaced_model_is_freed),
        cmocka_unit_test(test_shared_texture_is_freed_with_last_reference),
        cmocka_unit_test(test_node_retains_material_of_removed_model),
        cmocka_unit_test(test_mesh_can_be_updated_and_removed),
        cmocka_unit_test(test_memory_texture_can_be_added_updated_and_removed),
        cmocka_unit_test(test_invalid_memory_texture_is_rejected),
        cmocka_unit_test(test_listing_covers_references_of_invalid_scene),
        cmocka_unit_test(test_listing_covers_standalone_model_and_its_shader),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
