// A shared engine, scenes loaded from text, and sample models, for the tests of config and api.
#pragma once

#include "api/api.h"
#include "support/test_image.h"

extern TinctEngine *engine;
extern TinctError last_error;

// For cmocka_run_group_tests. Loaded scenes and printed text are valid until the group ends.
int set_up_engine(void **state);
int tear_down_engine(void **state);
void destroy_loaded_scenes(void);

#define OVERRIDES(...) (&(TinctLoadOptions){.overrides = (const char *[]){__VA_ARGS__, nullptr}})

// An unlit orthographic view of 48x32 pixels, at eight pixels per unit, and the material "red".
#define UNLIT_VIEW_INI                                                                        \
    "[render]\nwidth = 48\nheight = 32\n[environment]\nambient = 1\n[light]\nintensity = 0\n" \
    "[camera]\nposition = 0 0 10\ntarget = 0 0 0\nprojection = orthographic\nheight = 4\n"    \
    "[material *]\nshader = flat\n[material red]\ncolor = #ff0000\n"

// A square of side 2 that faces +z.
extern const TinctMeshData SQUARE_MESH;

// Returns nullptr and sets last_error on failure. The functions below fail the test instead.
TinctScene *try_load_path(const char *path, const TinctLoadOptions *options);
TinctScene *load_path(const char *path, const TinctLoadOptions *options);
// Writes `ini` to scene.ini in the temporary directory, and loads that file.
TinctScene *load_ini(const char *ini, const TinctLoadOptions *options);
// Returns the error message of loading `ini`, which must fail.
const char *get_load_error(const char *ini, const TinctLoadOptions *options);

void set_key(TinctScene *scene, const char *assignment);
void add_ini(TinctScene *scene, const char *ini);
uint32_t add_node(TinctScene *scene, TinctNodeOptions options);
const char *print_scene(TinctScene *scene);
Node *get_node(TinctScene *scene, const char *name);
Material *get_material(TinctScene *scene, const char *name);
// Returns nullptr unless `material` has a user-assigned parameter `name` of the plugin `plugin_name`.
const Value *find_user_parameter(const Material *material, const char *plugin_name, const char *name);

bool is_same_image(TestImage actual_image, TestImage expected_image);
// Returns the pixel of `image` at (`x`, `y`) as 0xrrggbb.
unsigned get_pixel_rgb(TestImage image, int x, int y);
// Checks that the printed `scene` loads, and renders the same image at `time`.
void assert_print_round_trips(TinctScene *scene, double time);

// Writes rig.gltf: the triangles "left" (material "Gold") and "right" (an unnamed material) below the node
// "hub", the camera "Front", and the clips "Rise" and "Slide", which move "left" by 2 along y and x in one
// second.
const char *write_animated_model(void);
// Writes quad.obj with its material "paint", and checker.tga.
const char *write_quad_model(void);
// Writes the TGA file `file_name` of one pixel, whose color `rgb` is 0xrrggbb.
const char *write_solid_texture(const char *file_name, unsigned rgb);
// Writes the glTF file `file_name` with the node array `nodes_json`, in which ' denotes ". Mesh 0 is a
// triangle, and node 0 the root.
const char *write_triangle_gltf(const char *file_name, const char *nodes_json);
