// The effect of sections, overrides and keyframes on the scene.
#include "support/archive.h"
#include "unit/config/fixture.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#define SMALL_IMAGE_INI "[render]\nwidth = 48\nheight = 32\n"

static double get_parameter_number(TinctScene *scene, const char *material_name, const char *plugin_name,
                                   const char *parameter_name) {
    const Value *value = find_user_parameter(get_material(scene, material_name), plugin_name, parameter_name);
    return value ? value->numbers[0] : -99;
}

static Vector evaluate_world_position(TinctScene *scene, const Node *node, double time) {
    assert_ok(tinct_camera_get(scene, time, &(TinctCamera){.fov = 0}, &last_error), last_error);
    return affine_get_column(&node->world_from_node, 3);
}

// Compares `left_object` and `right_object` from `first_field` to `last_field`. There must be no padding
// between those fields.
#define assert_fields_equal(left_object, right_object, first_field, last_field)    \
    assert_memory_equal(&(left_object)->first_field, &(right_object)->first_field, \
                        (size_t)((const char *)(&(left_object)->last_field + 1) -  \
                                 (const char *)&(left_object)->first_field))

static void test_unassigned_keys_have_scene_defaults(void **) {
    const Scene *loaded_scene = load_ini("[light]\n[material a]\n", nullptr)->scene;
    Scene *default_scene = scene_create(&last_error);
    const Light *light = scene_add_light(default_scene, nullptr, &last_error);
    assert_fields_equal(&loaded_scene->settings, &default_scene->settings, width, is_transparent);
    assert_fields_equal(&loaded_scene->settings, &default_scene->settings, background, frame_count);
    assert_fields_equal(&loaded_scene->settings, &default_scene->settings, fps, has_shadows);
    assert_fields_equal(&loaded_scene->settings, &default_scene->settings, shadow_softness, has_ground);
    assert_fields_equal(&loaded_scene->camera, &default_scene->camera, name, has_target);
    assert_fields_equal(&loaded_scene->camera, &default_scene->camera, position, is_turntable);
    assert_memory_equal(&loaded_scene->environment, &default_scene->environment,
                        sizeof default_scene->environment);
    assert_fields_equal(loaded_scene->lights.items[0], light, name, kind);
    assert_fields_equal(loaded_scene->lights.items[0], light, node, follows_camera);
    assert_fields_equal(loaded_scene->lights.items[0], light, position, casts_shadow);
    const Material *material = default_scene->materials.items[0];
    assert_fields_equal(loaded_scene->materials.items[1], material, color, texture.sampler.no_mipmaps);
    assert_fields_equal(loaded_scene->materials.items[1], material, texture.uv_set, alpha_mode);
    assert_fields_equal(loaded_scene->materials.items[1], material, alpha_cutoff, cull);
    scene_destroy(default_scene);
}

static void test_lighting_matches_lambert_formula(void **) {
    const char *ini = SMALL_IMAGE_INI "[camera]\nposition = 0 0 4\n[environment]\nambient = 0.1\n"
                                      "[light]\ndirection = 0 -3 -4\nintensity = 0.5\ncolor = 1 0.5 0\n"
                                      "[material m]\ncolor = #cc9966\n[node]\nmesh = cube\nmaterial = m\n";
    const double irradiance[] = {0.1 + 0.5 * 0.8, 0.1 + 0.25 * 0.8, 0.1};
    const double base_color[] = {0.8, 0.6, 0.4};
    for (int i = 0; i < 4; i++) {
        const bool is_linear = i < 2;
        TinctScene *scene =
            load_ini(ini, OVERRIDES(i % 2 ? "material.shader=flat" : "material.shader=gouraud"));
        if (!is_linear) {
            set_key(scene, "render.colorspace=display");
            set_key(scene, format_string("light.color=1 %.15g 0", convert_srgb_to_linear(0.5)));
        }
        const unsigned pixel_rgb = get_pixel_rgb(render_test_image(scene, 0), 24, 16);
        for (int channel = 0; channel < 3; channel++)
            assert_near(pixel_rgb >> (16 - 8 * channel) & 255,
                        255 * (is_linear
                                   ? convert_linear_to_srgb(convert_srgb_to_linear(base_color[channel]) *
                                                            irradiance[channel])
                                   : base_color[channel] * irradiance[channel]),
                        0.6);
    }
}

static void test_keys_set_scene_fields(void **) {
    write_quad_model();
    TinctScene *scene =
        load_ini("[render]\nbackground = transparent\nshadows = on\n"
                 "[camera]\nprojection = orthographic\nheight = 3\ntarget = 1 2 3\n"
                 "[environment]\nambient = #808080\nmap = checker.tga\n"
                 "[light a]\nposition = 1 2 3\nparent = box\n[light b]\nposition = 1\ndirection = 0 -1 0\n"
                 "[light c]\nposition = 1\ntype = directional\n"
                 "[material m]\ntexture_wrap = mirror\ntexture = checker.tga\ntexture_filter = nearest\n"
                 "texture_repeat = 4\ncull = back\nalpha = mask\nshader = blend metallic\n"
                 "map = ./checker.tga\ntarget_mesh = quad.obj\n[node box]\n",
                 nullptr);
    const Scene *scene_graph = scene->scene;
    assert_true(scene_graph->settings.is_transparent && scene_graph->settings.has_shadows);
    assert_true(scene_graph->camera.is_orthographic && scene_graph->camera.has_target &&
                !scene_graph->camera.has_position);
    assert_near(scene_graph->environment.ambient[1], 0.2159, 1e-4);
    assert_int_equal(scene_graph->lights.items[0]->kind, LIGHT_POINT);
    assert_int_equal(scene_graph->lights.items[1]->kind, LIGHT_SPOT);
    assert_int_equal(scene_graph->lights.items[2]->kind, LIGHT_DIRECTIONAL);
    assert_ptr_equal(scene_graph->lights.items[0]->node, get_node(scene, "box"));
    const Material *material = get_material(scene, "m");
    assert_true(material->texture.sampler.wrap[1] == TINCT_WRAP_MIRROR && material->texture.sampler.nearest);
    assert_true(material->texture.transform[1][1] == 4);
    assert_true(material->cull == TINCT_CULL_BACK && material->alpha_mode == ALPHA_MASK);
    assert_int_equal(scene_graph->image_cache->image_count, 1);
    assert_ptr_equal(find_user_parameter(material, "metallic", "map")->map.image,
                     scene_graph->environment.image);
    assert_int_equal(find_user_parameter(material, "blend", "target_mesh")->mesh->vertex_count, 4);
    assert_int_equal(scene_graph->nodes.count, 1);
    set_key(scene, "render.colorspace=display");
    assert_near(scene_graph->environment.ambient[1], 128 / 255.0, 1e-9);
}

static const char MIXED_SHADERS_INI[] =
    SMALL_IMAGE_INI "[material coat]\nshader = blend, fur\namount = 0.2\nfur.length = 0.3\n"
                    "[material plain]\nshader = flat\noutline = 0.5\n"
                    "[node a]\nmesh = cube\nmaterial = coat\n"
                    "[node b]\nmesh = torus\nmaterial = plain\nposition = 3 0 0\n";

static void test_overrides_take_precedence_over_file(void **) {
    TinctScene *scene =
        load_ini(MIXED_SHADERS_INI,
                 OVERRIDES("material.length=0.1", "node.scale=2", "node:B:scale=3", "material:plain:bits=4",
                           "environment.ambient=0.5", "light.direction=0 -1 0"));
    assert_true(get_parameter_number(scene, "coat", "fur", "length") == 0.1);
    assert_true(get_parameter_number(scene, "plain", "flat", "bits") == 4);
    assert_true(get_node(scene, "a")->scale.x == 2 && get_node(scene, "b")->scale.x == 3);
    assert_true(scene->scene->environment.ambient[2] == 0.5);
    assert_int_equal(scene->scene->lights.count, 1);

    assert_contains(
        get_load_error(MIXED_SHADERS_INI, OVERRIDES("material.lenght=1")),
        "material.lenght=1: no material's shader has a parameter 'lenght'; did you mean 'length'?");
    assert_contains(get_load_error(MIXED_SHADERS_INI, OVERRIDES("material:caot:length=1")),
                    "did you mean 'coat'?");
    assert_contains(get_load_error(MIXED_SHADERS_INI, OVERRIDES("material:plain:length=1")),
                    "flat has no parameter");
    assert_contains(get_load_error(MIXED_SHADERS_INI, OVERRIDES("node:c:scale=1")), "there is no node 'c'");
    assert_contains(get_load_error("[light sun]\n", OVERRIDES("light:snu:intensity=1")),
                    "did you mean 'sun'?");
    assert_contains(get_load_error(MIXED_SHADERS_INI, OVERRIDES("width=1")), "SECTION.KEY=VALUE");
    assert_contains(get_load_error(MIXED_SHADERS_INI, OVERRIDES("render:width=1")), "SECTION.KEY=VALUE");
    assert_non_null(get_node(load_ini(MIXED_SHADERS_INI, OVERRIDES("node:c:mesh=knot")), "c")->mesh);
    load_ini("[node]\nmesh = missing.obj\n", OVERRIDES("node.mesh=cube"));
}

static void test_override_path_resolves_from_either_directory(void **) {
    write_quad_model();
    assert_int_equal(chdir(SOURCE_DIR), 0);
    load_ini(MIXED_SHADERS_INI, OVERRIDES("node.mesh=quad.obj"));
    assert_int_equal(chdir(get_temporary_path("")), 0);
    load_path(write_temporary_text("subdirectory/scene.ini", MIXED_SHADERS_INI),
              OVERRIDES("node.mesh=quad.obj"));
    assert_null(
        try_load_path(write_temporary_text("subdirectory/scene.ini", "[node]\nmesh = quad.obj\n"), nullptr));
}

static void test_shader_override_suspends_replaced_parameters(void **) {
    TinctScene *scene = load_ini(MIXED_SHADERS_INI, &(TinctLoadOptions){.shader = "blend,toon"});
    assert_true(get_parameter_number(scene, "coat", "blend", "amount") == 0.2);
    assert_null(find_user_parameter(get_material(scene, "plain"), "toon", "outline"));
    assert_string_equal(get_material(scene, "default")->chain[1], "toon");
    assert_ok(tinct_scene_set_shader(scene, "fur", &last_error), last_error);
    assert_true(get_parameter_number(scene, "coat", "fur", "length") == 0.3);

    scene = load_ini(MIXED_SHADERS_INI, OVERRIDES("material.outline=0.02", "material.shader=toon"));
    assert_true(get_parameter_number(scene, "plain", "toon", "outline") == 0.02);
    const TinctLoadOptions flat_options = {.shader = "flat"};
    load_ini("[material a]\nshader = absent\nunknown = 1\n", &flat_options);
    assert_true(
        get_parameter_number(load_ini("[material a]\nbits = 3\n", &flat_options), "a", "flat", "bits") == 3);
    assert_contains(get_load_error("[material a]\nshader = fur\nlenght = 1\n", &flat_options),
                    "did you mean 'length'?");
}

static void test_later_camera_placement_takes_precedence(void **) {
    write_animated_model();
    TinctScene *scene = load_ini("[camera]\nposition = 0 0 9\n[node]\nmesh = rig.gltf\nposition = 5 0 0\n",
                                 OVERRIDES("camera.azimuth=90"));
    const Camera *camera = &scene->scene->camera;
    assert_false(camera->has_position);
    set_key(scene, "camera.name=front");
    TinctCamera evaluated_camera;
    assert_ok(tinct_camera_get(scene, 0, &evaluated_camera, &last_error), last_error);
    assert_near(evaluated_camera.position[0], 5, 1e-9);
    assert_near(evaluated_camera.position[2], 7, 1e-9);
    assert_near(convert_degrees_to_radians(evaluated_camera.fov), 1, 1e-6);
    set_key(scene, "camera.position=1 2 3");
    assert_true(camera->has_position && !camera->node && camera->fov == 30);
}

static void test_turntable_defaults_to_sixty_frames(void **) {
    TinctLoadOptions options = {.turntable = true};
    assert_int_equal(tinct_scene_info(load_ini(SMALL_IMAGE_INI, &options)).frames, 60);
    assert_int_equal(tinct_scene_info(load_ini(SMALL_IMAGE_INI "frames = 1\n", &options)).frames, 60);
    assert_int_equal(tinct_scene_info(load_ini(SMALL_IMAGE_INI "frames = 12\n", &options)).frames, 12);
    assert_int_equal(tinct_scene_info(load_ini("[camera]\nturntable = yes\n", nullptr)).frames, 60);
    assert_int_equal(
        tinct_scene_info(load_ini(SMALL_IMAGE_INI, OVERRIDES("render.frames=1", "camera.turntable=1")))
            .frames,
        1);
}

// ---- Models ----

static void test_instances_share_meshes_but_not_poses(void **) {
    write_animated_model();
    TinctScene *scene =
        load_ini("[node a]\nmesh = rig.gltf\nclip = slide\n"
                 "[node b]\nmesh = ./rig.gltf\nclip = 1\nclip_loop = no\nposition = 0 0 9\nmaterial = gold\n"
                 "[node child]\nparent = left\n",
                 nullptr);
    assert_int_equal(scene->scene->meshes.count, 2);
    const Node *first_instance_node = get_node(scene, "left");
    const Node *second_instance_node =
        scene_get_node(scene->scene, first_instance_node->id + (tinct_scene_info(scene).node_count - 3) / 2);
    assert_ptr_equal(first_instance_node->mesh, second_instance_node->mesh);
    assert_true(!first_instance_node->material &&
                second_instance_node->material == get_material(scene, "Gold"));
    assert_near(evaluate_world_position(scene, get_node(scene, "child"), 1.25).x, -0.5, 1e-9);
    assert_near(evaluate_world_position(scene, second_instance_node, 1.25).y, 2, 1e-9);
    assert_near(evaluate_world_position(scene, second_instance_node, 1.25).z, 9, 1e-9);
    set_key(scene, "node.clip=none");
    assert_near(evaluate_world_position(scene, first_instance_node, 0.5).x, -1, 1e-9);
}

static void test_up_axis_or_crease_reimports_model(void **) {
    write_temporary_text("roof.obj", "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\nf 1 2 3\nf 2 1 4\n");
    TinctScene *scene = load_ini(
        "[node *]\nmesh = roof.obj\n[node]\ncrease = 10\n[node]\ncrease = 170\n[node]\nup = z\n", nullptr);
    assert_int_equal(scene->scene->meshes.items[0]->vertex_count, 6);
    assert_int_equal(scene->scene->meshes.items[1]->vertex_count, 4);
    const Node *rotated_node = scene_get_node(scene->scene, 6);
    evaluate_world_position(scene, rotated_node, 0);
    assert_near(affine_transform_direction(&rotated_node->world_from_node, (Vector){0, 0, 1}).y, 1, 1e-12);
}

static void test_entry_selects_model_of_archive(void **) {
    static constexpr char triangle_obj[] = "v 0 0 0\nv 1 0 0\nv 1 1 0\nf 1 2 3\n";
    static constexpr char square_obj[] = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";
    const ArchivePart parts[] = {{"a.obj", {(const uint8_t *)triangle_obj, strlen(triangle_obj)}},
                                 {"x/b c.obj", {(const uint8_t *)square_obj, strlen(square_obj)}}};
    Bytes archive = make_archive(parts, 2, true);
    write_temporary_file("parts.zip", archive.data, archive.size);
    file_release(&archive);
    TinctScene *scene = load_ini("[node *]\nmesh = parts.zip\n[node]\nentry = a.obj\n[node]\nentry = x/b "
                                 "c.obj\n[node]\nentry = a.obj\n",
                                 nullptr);
    assert_int_equal(scene->scene->meshes.count, 2);
    assert_int_equal(scene->scene->meshes.items[0]->index_count, 3);
    assert_int_equal(scene->scene->meshes.items[1]->index_count, 6);
}

static void test_skinned_instances_have_separate_joints(void **) {
    const char *model_path = require_shared_model("gltf/Fox/glTF-Binary/Fox.glb");
    const char *single_instance_ini = format_string(
        SMALL_IMAGE_INI "[camera]\nposition = 300 40 0\ntarget = 0 40 0\n[node a]\nmesh = %s\nclip = Run\n",
        model_path);
    const char *second_instance_ini =
        format_string("[node b]\nmesh = %s\nclip = Walk\nposition = 900 0 0\n", model_path);
    const TestImage expected_image = render_test_image(load_ini(single_instance_ini, nullptr), 0.3);
    assert_true(is_same_image(
        expected_image,
        render_test_image(load_ini(format_string("%s%s", second_instance_ini, single_instance_ini), nullptr),
                          0.3)));
    assert_false(is_same_image(
        expected_image, render_test_image(load_ini(single_instance_ini, OVERRIDES("node.clip=Walk")), 0.3)));
}

static void test_standalone_model_plays_first_clip_with_multiple_frames(void **) {
    TinctScene *scene = load_path(write_animated_model(), nullptr);
    assert_false(tinct_scene_info(scene).animated);
    set_key(scene, "render.frames=9");
    assert_near(evaluate_world_position(scene, get_node(scene, "left"), 0.5).y, 1, 1e-9);
    assert_false(
        tinct_scene_info(load_path(write_animated_model(), OVERRIDES("render.frames=9", "node.clip=none")))
            .animated);
    assert_null(try_load_path(write_quad_model(), OVERRIDES("node.clip=Rise")));
}

static void test_section_overrides_imported_material(void **) {
    write_animated_model();
    TinctScene *scene =
        load_ini("[material gold]\nshader = flat\nopacity = 0.5\n[node]\nmesh = rig.gltf\n", nullptr);
    const Material *gold_material = get_material(scene, "Gold");
    assert_true(gold_material->color[1] == 0.5 && gold_material->opacity == 0.5 &&
                gold_material->alpha_mode == ALPHA_BLEND);
    assert_int_equal(gold_material->cull, TINCT_CULL_BACK);
    assert_int_equal(scene->scene->materials.count, 3);

    scene = load_path(write_animated_model(), OVERRIDES("material.color=#00ff00", "material:Gold:color=1"));
    const Material *unnamed_material = get_node(scene, "right")->mesh->submeshes.items[0].material;
    assert_true(unnamed_material->color[1] == 1 && unnamed_material->color[2] == 0);
    assert_true(get_material(scene, "Gold")->color[2] == 1);

    assert_contains(
        get_load_error("[material godl]\n[node]\nmesh = rig.gltf\n", &(TinctLoadOptions){.strict = true}),
        "scene.ini:1: no node uses the material 'godl'; did you mean 'Gold'?");
}

static void test_default_color_does_not_tint_model_colors(void **) {
    const TinctLoadOptions *unlit_options =
        OVERRIDES("material.shader=flat", "environment.ambient=1", "light.intensity=0", "camera.azimuth=0",
                  "render.width=16", "render.height=16");
    const char *colored_model_path = write_temporary_text(
        "white.obj", "v -1 -1 0 1 1 1\nv 1 -1 0 1 1 1\nv 0 1 0 1 1 1\nv 9 9 9 1 0 0\nf 1 2 3\n");
    assert_int_equal(get_pixel_rgb(render_test_image(load_path(colored_model_path, unlit_options), 0), 8, 10),
                     0xffffff);
    write_temporary_text("named.mtl", "newmtl default\nKd 1 0 0\n");
    const char *default_material_model_path = write_temporary_text(
        "named.obj", "mtllib named.mtl\nusemtl default\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    assert_int_equal(
        get_pixel_rgb(render_test_image(load_path(default_material_model_path, unlit_options), 0), 8, 10),
        0xff0000);
}

static void test_default_shadows_require_default_shader(void **) {
    TinctScene *scene = load_path(write_quad_model(), nullptr);
    const RenderSettings *settings = &scene->scene->settings;
    assert_true(settings->has_shadows && settings->has_ground);
    set_key(scene, "render.background=transparent");
    assert_true(settings->has_shadows && !settings->has_ground);
    set_key(scene, "material.shader=flat");
    assert_false(settings->has_shadows);
    set_key(scene, "render.ground=true");
    assert_true(settings->has_ground);
}

// ---- Keyframes ----

static void test_node_keyframes_interpolate_and_merge(void **) {
    TinctScene *scene =
        load_ini("[node a]\nposition@3 = 6 0 0\nposition @ 1s = 2 0 0\nposition = 50\n", nullptr);
    const Node *node = get_node(scene, "a");
    const double expected_samples[][2] = {{0, 2}, {1.5, 3}, {3, 6}, {9, 6}};
    for (size_t i = 0; i < COUNT_OF(expected_samples); i++)
        assert_near(evaluate_world_position(scene, node, expected_samples[i][0]).x, expected_samples[i][1],
                    1e-12);
    set_key(scene, "node.easing=smooth");
    assert_near(evaluate_world_position(scene, node, 1.5).x, 2 + 4 * (3 * 0.0625 - 2 * 0.015625), 1e-12);
    set_key(scene, "node.easing=step");
    set_key(scene, "node.loop=true");
    assert_near(evaluate_world_position(scene, node, 5.9).x, 2, 1e-12);
    set_key(scene, "node:a:position@1=7");
    assert_near(evaluate_world_position(scene, node, 2).x, 7, 1e-12);
    set_key(scene, "node:a:position=8");
    assert_near(evaluate_world_position(scene, node, 2).x, 8, 1e-12);
    assert_false(tinct_scene_info(scene).animated);
}

static void test_keyframes_render_interpolated_values(void **) {
    const char *static_ini = SMALL_IMAGE_INI
        "[camera]\nposition = 1 2 6\ntarget = 0\nfov = 40\n[light]\nintensity = 0.5\n"
        "[material]\nshader = blend, flat\namount = 0.5\ncolor = 0.5 0.5 0\nbits = 4\ntarget = cone\n"
        "[node]\nmesh = cube\ndivisions = 4\nrotation = 0 45 0\n";
    const char *animated_ini = SMALL_IMAGE_INI
        "[camera]\nposition@0 = 0 2 6\nposition@2 = 2 2 6\ntarget = 0\nfov@0 = 30\nfov@2 = 50\n"
        "[light]\nintensity@0 = 0\nintensity@2 = 1\n"
        "[material]\nshader = blend, flat\ncolor@0 = #f00\ncolor@2 = #0f0\nbits@0 = 2\nbits@2 = 6\n"
        "target@0 = cone\ntarget@2 = sphere\n"
        "[node]\nmesh = cube\ndivisions = 4\nrotation@0 = 0\nrotation@2 = 0 90 0\n";
    TinctScene *scene = load_ini(animated_ini, OVERRIDES("material.amount@0=0", "material.amount@2=1"));
    const TestImage expected_image = render_test_image(load_ini(static_ini, nullptr), 0);
    assert_false(is_same_image(expected_image, render_test_image(scene, 0.5)));
    assert_true(is_same_image(expected_image, render_test_image(scene, 1)));
    assert_true(is_same_image(expected_image, render_test_image(load_ini(print_scene(scene), nullptr), 1)));
}

// ---- Printing ----

static void assert_small_image_round_trips(TinctScene *scene) {
    assert_ok(tinct_scene_set_size(scene, 48, 32, &last_error), last_error);
    assert_print_round_trips(scene, 0.4);
    destroy_loaded_scenes();
}

static void test_printed_scene_renders_same_image(void **) {
    glob_t example_scene_paths;
    assert_int_equal(glob(SOURCE_DIR "/configs/*.ini", 0, nullptr, &example_scene_paths), 0);
    for (size_t i = 0; i < example_scene_paths.gl_pathc; i++)
        assert_small_image_round_trips(
            load_path(example_scene_paths.gl_pathv[i], OVERRIDES("render.frames=1")));
    globfree(&example_scene_paths);
    write_quad_model();
    assert_int_equal(chdir(get_temporary_path("")), 0);
    assert_small_image_round_trips(
        load_path("quad.obj", OVERRIDES("material.texture=checker.tga", "node.up=z")));
    assert_small_image_round_trips(load_path(write_animated_model(), &(TinctLoadOptions){.turntable = true}));
    assert_small_image_round_trips(
        load_path(write_animated_model(), OVERRIDES("camera.name=1", "material.shader=flat",
                                                    "material.outline=2", "node.clip=Slide")));
    assert_small_image_round_trips(
        load_ini(MIXED_SHADERS_INI,
                 OVERRIDES("material.shader=blend,blend,toon", "light.position=3", "camera.position=0 3 9")));
    assert_small_image_round_trips(load_ini(
        MIXED_SHADERS_INI, OVERRIDES("node:a:mesh=rig.gltf", "node.clip=Slide", "material.fur.shells=3")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_unassigned_keys_have_scene_defaults),
        cmocka_unit_test(test_lighting_matches_lambert_formula),
        cmocka_unit_test(test_keys_set_scene_fields),
        cmocka_unit_test(test_overrides_take_precedence_over_file),
        cmocka_unit_test(test_override_path_resolves_from_either_directory),
        cmocka_unit_test(test_shader_override_suspends_replaced_parameters),
        cmocka_unit_test(test_later_camera_placement_takes_precedence),
        cmocka_unit_test(test_turntable_defaults_to_sixty_frames),
        cmocka_unit_test(test_instances_share_meshes_but_not_poses),
        cmocka_unit_test(test_up_axis_or_crease_reimports_model),
        cmocka_unit_test(test_entry_selects_model_of_archive),
        cmocka_unit_test(test_skinned_instances_have_separate_joints),
        cmocka_unit_test(test_standalone_model_plays_first_clip_with_multiple_frames),
        cmocka_unit_test(test_section_overrides_imported_material),
        cmocka_unit_test(test_default_color_does_not_tint_model_colors),
        cmocka_unit_test(test_default_shadows_require_default_shader),
        cmocka_unit_test(test_node_keyframes_interpolate_and_merge),
        cmocka_unit_test(test_keyframes_render_interpolated_values),
        cmocka_unit_test(test_printed_scene_renders_same_image),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
