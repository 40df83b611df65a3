#include "unit/config/fixture.h"

#include <string.h>

TinctEngine *engine;
TinctError last_error;

const TinctMeshData SQUARE_MESH = {.vertex_count = 4,
                                   .positions = (const float[]){-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0},
                                   .uvs = (const float[]){0, 1, 1, 1, 1, 0, 0, 0},
                                   .index_count = 6,
                                   .indices = (const uint32_t[]){0, 1, 2, 0, 2, 3}};

static ARRAY(TinctScene *) loaded_scenes;
static ARRAY(void *) printed_texts;

int set_up_engine(void **) {
    const char *plugin_directories[] = {BUILD_DIR "/plugins", nullptr};
    engine = tinct_engine_create(&(TinctEngineOptions){.threads = 2, .plugin_dirs = plugin_directories},
                                 &last_error);
    return engine ? 0 : -1;
}

void destroy_loaded_scenes(void) {
    while (loaded_scenes.count > 0)
        tinct_scene_destroy(loaded_scenes.items[--loaded_scenes.count]);
    while (printed_texts.count > 0)
        free(printed_texts.items[--printed_texts.count]);
}

int tear_down_engine(void **) {
    destroy_loaded_scenes();
    free(loaded_scenes.items);
    free(printed_texts.items);
    tinct_engine_destroy(engine);
    return 0;
}

TinctScene *try_load_path(const char *path, const TinctLoadOptions *options) {
    TinctScene *scene = tinct_scene_load(engine, path, options, &last_error);
    assert_true(array_push(&loaded_scenes, scene));
    return scene;
}

TinctScene *load_path(const char *path, const TinctLoadOptions *options) {
    TinctScene *scene = try_load_path(path, options);
    assert_ok(scene, last_error);
    return scene;
}

TinctScene *load_ini(const char *ini, const TinctLoadOptions *options) {
    return load_path(write_temporary_text("scene.ini", ini), options);
}

const char *get_load_error(const char *ini, const TinctLoadOptions *options) {
    if (try_load_path(write_temporary_text("scene.ini", ini), options))
        fail_msg("the load did not fail: %s", ini);
    return last_error.message;
}

void set_key(TinctScene *scene, const char *assignment) {
    assert_ok(tinct_scene_set(scene, assignment, &last_error), last_error);
}

void add_ini(TinctScene *scene, const char *ini) {
    assert_ok(tinct_scene_add(scene, ini, &last_error), last_error);
}

uint32_t add_node(TinctScene *scene, TinctNodeOptions options) {
    const uint32_t node_id = tinct_scene_add_node(scene, &options, &last_error);
    assert_ok(node_id, last_error);
    return node_id;
}

const char *print_scene(TinctScene *scene) {
    char *text = tinct_scene_to_ini(scene, &last_error);
    assert_ok(text, last_error);
    assert_true(array_push(&printed_texts, text));
    return text;
}

Node *get_node(TinctScene *scene, const char *name) {
    Node *node = scene_get_node(scene->scene, tinct_node_find(scene, name));
    assert_non_null(node);
    return node;
}

Material *get_material(TinctScene *scene, const char *name) {
    for (size_t i = 0; i < scene->scene->materials.count; i++) {
        Material *material = scene->scene->materials.items[i];
        if (material->name && strcmp(material->name, name) == 0)
            return material;
    }
    fail_msg("the scene has no material '%s'", name);
    abort();
}

const Value *find_user_parameter(const Material *material, const char *plugin_name, const char *name) {
    for (size_t i = 0; i < material->parameters.count; i++) {
        const MaterialParameter *parameter = &material->parameters.items[i];
        if (!parameter->is_imported && strcmp(parameter->plugin, plugin_name) == 0 &&
            strcmp(parameter->name, name) == 0)
            return &parameter->value;
    }
    return nullptr;
}

bool is_same_image(TestImage actual_image, TestImage expected_image) {
    return actual_image.width == expected_image.width && actual_image.height == expected_image.height &&
           compute_max_difference(actual_image, expected_image) == 0;
}

unsigned get_pixel_rgb(TestImage image, int x, int y) {
    const uint8_t *pixel = get_pixel(image, x, y);
    return (unsigned)pixel[0] << 16 | (unsigned)pixel[1] << 8 | pixel[2];
}

void assert_print_round_trips(TinctScene *scene, double time) {
    const char *text = print_scene(scene);
    TinctScene *reloaded_scene =
        load_path(write_temporary_text("other/printed.ini", text), &(TinctLoadOptions){.strict = true});
    assert_int_equal(tinct_scene_info(reloaded_scene).frames, tinct_scene_info(scene).frames);
    if (!is_same_image(render_test_image(reloaded_scene, time), render_test_image(scene, time)))
        fail_msg("the printed scene renders a different image at time=%g:\n%s", time, text);
}

static const char *write_json(const char *file_name, const char *single_quoted_text) {
    char *text = strdup(single_quoted_text);
    assert_non_null(text);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    const char *path = write_temporary_text(file_name, text);
    free(text);
    return path;
}

const char *write_triangle_gltf(const char *file_name, const char *nodes_json) {
    const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    write_temporary_file("triangle.bin", positions, sizeof positions);
    return write_json(
        file_name,
        format_string(
            "{'asset':{'version':'2.0'},'scenes':[{'nodes':[0]}],'nodes':%s,"
            "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'material':0}]}],'materials':[{'"
            "doubleSided':true}],"
            "'buffers':[{'uri':'triangle.bin','byteLength':36}],'bufferViews':[{'buffer':0,'byteLength':36}],"
            "'accessors':[{'bufferView':0,'componentType':5126,'count':3,'type':'VEC3','min':[0,0,0],'max':["
            "1,1,0]}]}",
            nodes_json));
}

const char *write_solid_texture(const char *file_name, unsigned rgb) {
    const uint8_t tga_bytes[18 + 3] = {[2] = 2,
                                       [12] = 1,
                                       [14] = 1,
                                       [16] = 24,
                                       [18] = (uint8_t)rgb,
                                       (uint8_t)(rgb >> 8),
                                       (uint8_t)(rgb >> 16)};
    return write_temporary_file(file_name, tga_bytes, sizeof tga_bytes);
}

const char *write_animated_model(void) {
    const float buffer_values[] = {
        0, 0, 0, 1, 0, 0, 0, 1, 0, /* times */ 0, 1, /* rise */ -1, 0, 0, -1, 2, 0, /* slide */ -1,
        0, 0, 1, 0, 0};
    write_temporary_file("rig.bin", buffer_values, sizeof buffer_values);
    const char *text =
        "{'asset':{'version':'2.0'},'scene':0,'scenes':[{'nodes':[0,3]}],"
        "'nodes':[{'name':'hub','children':[1,2]},{'name':'left','mesh':0,'translation':[-1,0,0]},"
        "{'name':'right','mesh':1},{'camera':0,'translation':[0,0,7]}],"
        "'cameras':[{'name':'Front','type':'perspective','perspective':{'yfov':1,'znear':0.1}}],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'material':0}]},"
        "{'primitives':[{'attributes':{'POSITION':0},'material':1}]}],"
        "'materials':[{'name':'Gold','pbrMetallicRoughness':{'baseColorFactor':[1,0.5,0,1]}},"
        "{'pbrMetallicRoughness':{'baseColorFactor':[0,0,1,1]}}],"
        "'animations':["
        "{'name':'Rise','samplers':[{'input':1,'output':2}],"
        "'channels':[{'sampler':0,'target':{'node':1,'path':'translation'}}]},"
        "{'name':'Slide','samplers':[{'input':1,'output':3}],"
        "'channels':[{'sampler':0,'target':{'node':1,'path':'translation'}}]}],"
        "'buffers':[{'uri':'rig.bin','byteLength':92}],'bufferViews':[{'buffer':0,'byteLength':92}],"
        "'accessors':["
        "{'bufferView':0,'componentType':5126,'count':3,'type':'VEC3','min':[0,0,0],'max':[1,1,0]},"
        "{'bufferView':0,'byteOffset':36,'componentType':5126,'count':2,'type':'SCALAR','min':[0],'max':[1]},"
        "{'bufferView':0,'byteOffset':44,'componentType':5126,'count':2,'type':'VEC3'},"
        "{'bufferView':0,'byteOffset':68,'componentType':5126,'count':2,'type':'VEC3'}]}";
    return write_json("rig.gltf", text);
}

const char *write_quad_model(void) {
    const uint8_t tga_bytes[18 + 12] = {[2] = 2, [12] = 2, [14] = 2,   [16] = 24, [18] = 255,
                                        255,     255,      [27] = 255, 255,       255};
    write_temporary_file("checker.tga", tga_bytes, sizeof tga_bytes);
    write_temporary_text("quad.mtl", "newmtl paint\nKd 1 0 0\n");
    return write_temporary_text("quad.obj",
                                "mtllib quad.mtl\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
                                "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3 4/4\n");
}
