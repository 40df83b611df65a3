// The embedding API: load or build a scene, edit it, and render it into memory.
//
// A function that can fail returns false, NULL or 0 and fills `error`, which may be NULL. A NULL argument
// that is not documented as optional causes TINCT_ERROR_INVALID_ARGUMENT, or a zero result if the function
// has no `error` parameter. Strings and arrays are copied.
//
// Thread safety: one thread at a time may use an engine and its scenes. Separate engines share no state.
#ifndef TINCT_H
#define TINCT_H

#include "common.h"
#include "frame.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TinctEngine TinctEngine; // worker threads and loaded plugins
typedef struct TinctScene TinctScene;

// ---- Engines ----

typedef void (*TinctMessageHandler)(void *user_data, const char *message);

typedef struct TinctEngineOptions {
    int threads; // thread count; 0 means the number of CPUs available to this process
    // NULL-terminated. Searched before TINCT_PLUGIN_PATH and the installed plugin directory.
    const char *const *plugin_dirs;
    TinctMessageHandler on_warning;
    void *user; // passed to `on_warning`
} TinctEngineOptions;

typedef struct TinctEngineInfo {
    int threads; // thread count
    TinctIsa isa;
    const char *isa_name; // a value of the environment variable TINCT_ISA
} TinctEngineInfo;

TINCT_EXPORT const char *tinct_version(void);

// `options` may be NULL, here and below.
TINCT_EXPORT TinctEngine *tinct_engine_create(const TinctEngineOptions *options, TinctError *error);
// The scenes of `engine` must be destroyed first. `engine` may be NULL.
TINCT_EXPORT void tinct_engine_destroy(TinctEngine *engine);
TINCT_EXPORT TinctEngineInfo tinct_engine_info(const TinctEngine *engine);

// Makes the current frame or load fail with TINCT_ERROR_CANCELLED, and all later ones until
// tinct_engine_resume. Both functions are thread-safe and async-signal-safe.
TINCT_EXPORT void tinct_engine_cancel(TinctEngine *engine);
TINCT_EXPORT void tinct_engine_resume(TinctEngine *engine);

// ---- Loading a scene ----

typedef struct TinctLoadOptions {
    const char *const *asset_dirs; // NULL-terminated; directories that a model may read besides its own
    const char *const *overrides;  // NULL-terminated; each as for --set: "render.samples=1"
    const char *shader;            // a chain for every material, as for --shader
    bool strict;                   // a warning is an error
    bool turntable;                // one orbit over the frames, which default to 60
} TinctLoadOptions;

typedef struct TinctSceneInfo {
    int width, height;
    int frames; // frame count
    double fps;
    bool transparent;    // whether the background is transparent
    bool animated;       // whether a clip, a keyframe, a spin or the turntable depends on time
    uint32_t node_count; // the highest node id; lower ids may be unused after a removal
} TinctSceneInfo;

// `path` is a scene file or a model file.
TINCT_EXPORT TinctScene *tinct_scene_load(TinctEngine *engine, const char *path,
                                          const TinctLoadOptions *options, TinctError *error);
// Loads `byte_count` bytes at `file_content`. The extension of `name` determines the format, and its
// directory is the base of references.
TINCT_EXPORT TinctScene *tinct_scene_load_memory(TinctEngine *engine, const void *file_content,
                                                 size_t byte_count, const char *name,
                                                 const TinctLoadOptions *options, TinctError *error);
// Creates an empty scene.
TINCT_EXPORT TinctScene *tinct_scene_create(TinctEngine *engine, const TinctLoadOptions *options,
                                            TinctError *error);
// `scene` may be NULL.
TINCT_EXPORT void tinct_scene_destroy(TinctScene *scene);

// `is_readable` is false for a path that the load would not read: a missing file, or a file outside the
// allowed directories. Returning false, with `error` filled, ends the listing.
typedef bool (*TinctFileCallback)(void *user_data, const char *path, bool is_readable, TinctError *error);

// Calls `callback` for the scene or model file at `path`, then for each model, texture, buffer and plugin
// that it or `options` reference, whether it exists or is used or not. The order is deterministic, and a path
// may repeat. No asset is loaded, and a missing or malformed file is not an error.
TINCT_EXPORT bool tinct_list_input_files(TinctEngine *engine, const char *path,
                                         const TinctLoadOptions *options, TinctFileCallback callback,
                                         void *user_data, TinctError *error);

// Whether the extension of `path` belongs to a model format.
TINCT_EXPORT bool tinct_is_model(const char *path);

// ---- Inspecting a scene ----

TINCT_EXPORT TinctSceneInfo tinct_scene_info(const TinctScene *scene);
// The path at `index` among the files that were read for `scene`, including models and textures; NULL if
// `index` is out of range.
TINCT_EXPORT const char *tinct_scene_file(const TinctScene *scene, size_t index);
// Serializes `scene` with all its edits as INI, for the caller to free. First validates all textures and
// evaluates a frame without rasterizing, so the call also fails where rendering would.
TINCT_EXPORT char *tinct_scene_to_ini(TinctScene *scene, TinctError *error);

typedef struct TinctCameraInfo {
    const char *name; // may be NULL
    uint32_t node_id; // the model's node that the camera is attached to
    bool is_orthographic;
} TinctCameraInfo;

typedef struct TinctClipInfo {
    const char *name;     // may be NULL
    uint32_t node_id;     // the node whose `clip` key plays the clip
    uint32_t clip_number; // the value for that key: the clip's one-based index in the model
    double duration;      // seconds
    bool is_playing;
} TinctClipInfo;

// Each function writes up to `capacity` elements to `names`, `cameras` or `clips`, which may be NULL, and
// returns the total element count. The strings are valid until the next edit of `scene`. The cameras are
// those of the models, in the index order of the key camera.name.
TINCT_EXPORT size_t tinct_scene_list_materials(const TinctScene *scene, const char **names, size_t capacity);
TINCT_EXPORT size_t tinct_scene_list_cameras(const TinctScene *scene, TinctCameraInfo *cameras,
                                             size_t capacity);
TINCT_EXPORT size_t tinct_scene_list_clips(const TinctScene *scene, TinctClipInfo *clips, size_t capacity);

// An axis-aligned box in world space. In an empty box, `min` is greater than `max`.
typedef struct TinctBounds {
    double min[3], max[3];
} TinctBounds;

// The exact bounds at `time` of node `node_id` and its descendants, or of the whole scene if `node_id` is 0.
// The bounds include skinning and morphing, but not displacement by plugins.
TINCT_EXPORT bool tinct_scene_get_bounds(TinctScene *scene, uint32_t node_id, double time,
                                         TinctBounds *bounds, TinctError *error);

// ---- Properties: every key of a scene file, typed ----

typedef enum TinctValueType {
    TINCT_VALUE_NUMBER,  // numbers[0]; for `parent`, a node id or 0
    TINCT_VALUE_BOOLEAN, // numbers[0] is 0 or 1
    TINCT_VALUE_VECTOR,  // numbers[0..2]
    TINCT_VALUE_COLOR,   // numbers[0..2], linear
    TINCT_VALUE_STRING,  // a choice, a keyword, a name or a path; when setting, also any value in INI syntax
} TinctValueType;

typedef struct TinctValue {
    TinctValueType type;
    double numbers[3];
    const char *string;
} TinctValue;

typedef struct TinctPropertyPath {
    const char *kind; // a section of a scene file: "render", "material", "node" and so on
    const char *name; // NULL: when setting, all objects of the kind; when getting, the first
    const char *key;  // also "plugin.parameter", and when setting "key@seconds"
    uint32_t node_id; // if not 0, selects a node, and `kind` and `name` are ignored
} TinctPropertyPath;

typedef struct TinctAssignment {
    TinctPropertyPath path;
    TinctValue value;
} TinctAssignment;

// Writes the effective value at `path` to `value`, whether assigned, imported or default. An animated
// property has its value of the last evaluated time. A texture that a model supplies reads as "imported".
// `value->string` is valid until the next call with `scene`.
TINCT_EXPORT bool tinct_scene_get_property(TinctScene *scene, const TinctPropertyPath *path,
                                           TinctValue *value, TinctError *error);

// ---- Editing a scene between frames. Every edit is atomic: a failed edit has no effect. ----

// Applies all `assignments` as one edit, in order.
TINCT_EXPORT bool tinct_scene_set_properties(TinctScene *scene, const TinctAssignment *assignments,
                                             size_t assignment_count, TinctError *error);
// Adds the sections in `ini`, in scene file syntax: "[material red]\ncolor = #c02020\n[light sun]\n". New
// keys are merged into an existing section.
TINCT_EXPORT bool tinct_scene_add(TinctScene *scene, const char *ini, TinctError *error);
// Applies `assignment`, as --set does: "material:coat:length=0.2".
TINCT_EXPORT bool tinct_scene_set(TinctScene *scene, const char *assignment, TinctError *error);
// Assigns `chain` to every material, as --shader does.
TINCT_EXPORT bool tinct_scene_set_shader(TinctScene *scene, const char *chain, TinctError *error);
TINCT_EXPORT bool tinct_scene_set_size(TinctScene *scene, int width, int height, TinctError *error);
// Sets `key`, which is "color", "opacity" or a plugin's numeric parameter, from `numbers`. `number_count` is
// 1 or 3, and colors are linear. A NULL `material` selects all materials that have `key`.
TINCT_EXPORT bool tinct_scene_set_parameter(TinctScene *scene, const char *material, const char *key,
                                            const double *numbers, int number_count, TinctError *error);

// ---- Meshes and textures from memory ----

typedef struct TinctMeshData {
    uint32_t vertex_count;
    const float *positions; // x y z
    const float *normals;   // x y z, or NULL to generate them
    const float *uvs;       // u v from the top left corner, or NULL
    const float *colors;    // r g b a, linear, or NULL
    uint32_t index_count;
    const uint32_t *indices; // NULL: the vertices in order
    int corners;             // vertices per primitive: 1 for points, 2 for lines, 0 or 3 for triangles
} TinctMeshData;

// Adds `mesh_data` as the mesh `name`, which any number of `mesh` keys may then reference.
TINCT_EXPORT bool tinct_scene_add_mesh(TinctScene *scene, const char *name, const TinctMeshData *mesh_data,
                                       TinctError *error);
// Replaces the geometry of the mesh `name` with `mesh_data`, for every node. The topology may change.
TINCT_EXPORT bool tinct_scene_update_mesh(TinctScene *scene, const char *name, const TinctMeshData *mesh_data,
                                          TinctError *error);
// Replaces the `positions` of the mesh `name` without rebuilding the topology. `vertex_count` is that of the
// mesh's TinctMeshData. The normals of triangles are regenerated, with the creases of that data. The camera
// is not refitted.
TINCT_EXPORT bool tinct_scene_update_vertices(TinctScene *scene, const char *name, const float *positions,
                                              uint32_t vertex_count, TinctError *error);
// Fails while a key references the mesh `name`.
TINCT_EXPORT bool tinct_scene_remove_mesh(TinctScene *scene, const char *name, TinctError *error);

typedef enum TinctTextureFormat {
    TINCT_TEXTURE_RGBA8,   // sRGB where it is used as a color; alpha is not premultiplied
    TINCT_TEXTURE_RGBA32F, // linear HDR, finite and not negative; alpha is ignored
    TINCT_TEXTURE_ENCODED, // an image file, such as a PNG
} TinctTextureFormat;

typedef struct TinctTextureData {
    TinctTextureFormat format;
    const void *data;  // pixels, top row first, or the encoded file
    size_t byte_count; // of `data`
    int width, height; // not used for an encoded file
    size_t stride;     // bytes from one row to the next; 0 for packed rows
} TinctTextureData;

// Adds `texture_data` as the texture `name`, which material.texture, environment.map and the map parameters
// of plugins may then reference.
TINCT_EXPORT bool tinct_scene_add_texture(TinctScene *scene, const char *name,
                                          const TinctTextureData *texture_data, TinctError *error);
// Replaces the pixels of the texture `name` with `texture_data`, for every key. The dimensions may change.
TINCT_EXPORT bool tinct_scene_update_texture(TinctScene *scene, const char *name,
                                             const TinctTextureData *texture_data, TinctError *error);
// Fails while a key references the texture `name`.
TINCT_EXPORT bool tinct_scene_remove_texture(TinctScene *scene, const char *name, TinctError *error);

// ---- Nodes ----

// Any member may be zero.
typedef struct TinctNodeOptions {
    const char *name;
    uint32_t parent;      // a node id
    const char *mesh;     // a name passed to tinct_scene_add_mesh, a primitive, or a model file
    int divisions;        // of a primitive
    const char *material; // a material name
} TinctNodeOptions;

// The local transform, as the keys of [node] define it.
typedef struct TinctTransform {
    double position[3];
    double rotation[3]; // Euler angles in degrees about x, then y, then z
    double scale[3];
} TinctTransform;

// Adds the node that `options` describes, and returns its id.
TINCT_EXPORT uint32_t tinct_scene_add_node(TinctScene *scene, const TinctNodeOptions *options,
                                           TinctError *error);
// Removes node `node_id`, its descendants and the lights attached to them. Later nodes may reuse their ids. A
// node inside a model can be removed only with the whole model.
TINCT_EXPORT bool tinct_scene_remove_node(TinctScene *scene, uint32_t node_id, TinctError *error);

// The id of the node called `name`, or 0. `name` may also be that of a node inside a model, or "OWNER/NAME".
// TinctTarget.node_ids uses the same ids.
TINCT_EXPORT uint32_t tinct_node_find(const TinctScene *scene, const char *name);
// The name of node `node_id`; NULL if the node is unnamed or does not exist.
TINCT_EXPORT const char *tinct_node_name(const TinctScene *scene, uint32_t node_id);
// The id of the parent of node `node_id`; 0 if the node has no parent.
TINCT_EXPORT uint32_t tinct_node_parent(const TinctScene *scene, uint32_t node_id);
// If `node_id` is inside a model, these functions get and replace the whole transform from the model file.
TINCT_EXPORT bool tinct_node_get_transform(const TinctScene *scene, uint32_t node_id,
                                           TinctTransform *transform, TinctError *error);
TINCT_EXPORT bool tinct_node_set_transform(TinctScene *scene, uint32_t node_id,
                                           const TinctTransform *transform, TinctError *error);
// The local transform as a row-major 4x4 `matrix`, with the translation in the last column. `matrix` must
// have no shear and no projection.
TINCT_EXPORT bool tinct_node_get_matrix(const TinctScene *scene, uint32_t node_id, double matrix[16],
                                        TinctError *error);
TINCT_EXPORT bool tinct_node_set_matrix(TinctScene *scene, uint32_t node_id, const double matrix[16],
                                        TinctError *error);

// ---- The camera ----

// In world space.
typedef struct TinctCamera {
    double position[3], target[3], up[3];
    bool orthographic;
    double fov;    // vertical, in degrees
    double height; // of the orthographic view volume
} TinctCamera;

// The camera at `time` seconds, with its fitted values filled in.
TINCT_EXPORT bool tinct_camera_get(TinctScene *scene, double time, TinctCamera *camera, TinctError *error);
// Sets a static `camera`, which replaces any fitting, intrinsics, turntable or keyframes.
TINCT_EXPORT bool tinct_camera_set(TinctScene *scene, const TinctCamera *camera, TinctError *error);
// A [camera] section that reproduces the view at `time`, for the caller to free.
TINCT_EXPORT char *tinct_camera_to_ini(TinctScene *scene, double time, TinctError *error);

// ---- Rendering ----

// Renders `scene` at `time` seconds into `target`.
TINCT_EXPORT bool tinct_render(TinctScene *scene, double time, const TinctTarget *target, TinctError *error);
// The statistics of the last frame of `scene`.
TINCT_EXPORT TinctStats tinct_scene_stats(const TinctScene *scene);

// The callbacks of tinct_render_frames, which run on the calling thread. Either may block, and stops the loop
// by failing. A sink that alternates between buffers can encode one on another thread while the next renders.
typedef struct TinctSink {
    // Fills `target` for frame `frame_index`. If `supply` is NULL, the loop uses an internal buffer.
    bool (*supply)(void *user_data, int frame_index, TinctTarget *target, TinctError *error);
    // Receives each finished frame in `target`. Not called for a frame that failed.
    bool (*receive)(void *user_data, int frame_index, const TinctTarget *target, TinctError *error);
    void *user; // passed to both callbacks
} TinctSink;

// Renders the frames `first`, `first + step` and so on, up to the last frame of `scene`; frame i shows time
// i / fps. A frame does not depend on which other frames are rendered.
TINCT_EXPORT bool tinct_render_frames(TinctScene *scene, int first, int step, const TinctSink *sink,
                                      TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
