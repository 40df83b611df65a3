// The scene graph. A scene owns the objects added to it, and their addresses are stable.
#pragma once

#include "geometry/mesh.h"
#include "geometry/primitives.h"
#include "scene/animation.h"
#include "scene/image_cache.h"
#include "scene/slot_pool.h"

typedef struct Node Node;
typedef struct ModelTransform ModelTransform; // see model_space.h

typedef struct Skin {
    size_t joint_count;
    Node **joints;
    Affine *joint_from_model; // the inverse bind matrices, for positions with the mesh's origin added
} Skin;

// parent_from_node = translate(position) * rotate(rotation + spin * time) * orientation * scale * matrix
struct Node {
    const char *name;   // may be nullptr
    uint32_t id;        // the node's index in the scene, plus one
    uint32_t output_id; // written to the id attachment; a single-node model uses the id of its owner
    Node *parent;
    Vector position;
    Vector rotation; // Euler angles in degrees about x, then y, then z
    Vector spin;     // degrees per second
    Quaternion orientation;
    Vector scale;
    const Affine *matrix; // may be nullptr

    Mesh *mesh;
    Material *material;                  // overrides the material of every submesh; may be nullptr
    Material *const *material_overrides; // of a model instance, by Material.model_index; may be nullptr
    const Skin *skin;
    double *morph_weights; // one per morph target of the mesh, or nullptr
    double visibility;     // 0 hides the meshes and lights of the node and its descendants

    const ModelTransform *model_transform; // nullptr unless the node was imported

    bool is_unframed;           // excludes the node and its descendants from the camera fit
    bool has_unframed_ancestry; // the node or an ancestor is unframed; written by hierarchy_update_visibility
    bool is_shadowless;         // the node and its descendants cast no shadow and no ambient occlusion
    bool has_shadowless_ancestry; // written by hierarchy_update_visibility
    bool is_hidden;         // by its own or an ancestor's visibility; written by hierarchy_update_visibility
    Affine world_from_node; // written by scene_update_world_transforms
};

typedef enum LightKind { LIGHT_DIRECTIONAL, LIGHT_POINT, LIGHT_SPOT } LightKind;

typedef struct Light {
    const char *name;
    LightKind kind;
    const Node *node;    // the space of position and direction; nullptr for world space
    bool follows_camera; // position and direction are in view space
    Vector position;
    Vector direction; // of propagation
    double color[3];  // linear
    double intensity;
    double falloff; // see TinctLight
    double range;
    double inner_cone_degrees, outer_cone_degrees; // half-angles
    bool casts_shadow;                             // if RenderSettings.has_shadows is set
    bool is_imported;                              // belongs to a model, and adds to the default lighting
} Light;

constexpr double MAX_FOV_DEGREES = 179;

// The values that a model's clip assigns to the fields of its camera. A field that is not animated is 0.
typedef struct AnimatedProjection {
    double fov, height, near, far;
} AnimatedProjection;

// The intrinsics of a perspective camera, in pixels of the output image, whose top left pixel has its center
// at (0, 0).
typedef struct Intrinsics {
    double fx, fy; // 0 selects square pixels; if both are 0, `fov` applies
    double cx, cy;
    bool has_cx, has_cy; // if false, the image's center
} Intrinsics;

typedef struct Camera {
    const char *name;
    const Node *node;        // a model's camera looks along this node's -z
    const Node *parent;      // the space of `position`, `target` and `up`; nullptr for world space
    const Node *target_node; // the node's origin replaces `target`; may be nullptr
    const char *target_name; // the name that selects `target_node`
    bool is_orthographic;
    bool has_position; // if false, the position is fitted along the direction of azimuth and elevation
    bool has_target;   // if false, the target is the center of the drawn geometry
    Vector position, target, up;
    double azimuth, elevation; // degrees; azimuth 0 looks from +z, 90 from +x
    double fov;                // vertical, in degrees
    double height;             // of the orthographic view volume; 0 to fit
    double near, far;          // 0 to fit
    double margin;             // fraction of the image that a fitted camera leaves empty on each side
    bool is_turntable;         // one orbit over the scene's frames
    Intrinsics intrinsics;
    AnimatedProjection animated_projection;
    const struct Camera *model_camera; // the source of a copied camera and of its animation, or nullptr
} Camera;

static inline bool has_intrinsics(const Camera *camera) {
    const Intrinsics *intrinsics = &camera->intrinsics;
    return intrinsics->fx > 0 || intrinsics->fy > 0 || intrinsics->has_cx || intrinsics->has_cy;
}

typedef struct RenderSettings {
    int width, height;
    int sample_count, supersample_factor;
    bool is_linear;
    bool is_transparent;
    double background[3];   // linear
    bool shows_environment; // draws the environment map as the background
    double background_blur; // the prefilter roughness of the environment background
    int frame_count;
    double fps;
    double point_size, line_width; // in pixels; 0 scales with the image size and the point density
    bool has_shadows;
    double shadow_softness;
    bool has_occlusion; // ambient occlusion
    bool uses_anisotropic_filtering, uses_specular_antialiasing;
    bool has_ground; // a shadow catcher below the scene
} RenderSettings;

typedef struct Environment {
    double ambient[3];  // in the frame's color space
    const Image *image; // equirectangular; nullptr for the built-in studio
    double intensity;
    double rotation; // degrees about y
} Environment;

// The effects in execution order. Each effect is stored as a material of the scene.
typedef struct EffectList {
    const Material *items[MAX_EFFECTS];
    int effect_count;
} EffectList;

// Callbacks with which a cache evicts the data derived from an asset. Each callback runs before the asset is
// freed, and on_release_mesh also before a mesh's arrays are replaced. Each callback may be nullptr.
typedef struct SceneObserver {
    void (*on_release_image)(void *context, const Image *image);
    void (*on_release_mesh)(void *context, const Mesh *mesh);
    void (*on_release_material)(void *context, const Material *material);
    void *context;
} SceneObserver;

typedef struct Scene {
    const char *path;         // of the scene file or model file; may be nullptr
    bool is_standalone_model; // loaded from a model file, not from a scene file
    Reporter reporter;
    SceneObserver observer;
    RenderSettings settings;
    Environment environment;
    Camera camera;
    EffectList effects;
    ARRAY(Light *) lights; // if empty, the default studio lights are used
    ARRAY(Camera *) model_cameras;
    ARRAY(const char *) files; // every file read for this scene

    // The four arrays below never contain nullptr: a removed object remains as an empty slot until the slot
    // is reused.
    ARRAY(Node *) nodes;
    ARRAY(Mesh *) meshes;
    ARRAY(Material *) materials; // element 0 is the default, for submeshes without a material
    ARRAY(Clip *) clips;
    SlotPool node_slots, mesh_slots, material_slots, clip_slots;

    ARRAY(Image *) images;   // the scene owns one reference in `image_cache` to each image
    StringMap image_set;     // the addresses in `images`
    ImageCache *image_cache; // `own_image_cache`, or the cache of the scene that imports this model
    ImageCache own_image_cache;
    Arena arena;

    // Incremented when nodes are added or removed, or a node's parent, mesh, material or skin changes.
    unsigned structure_revision;
    // Incremented when scene_animate changes the visibility of a node.
    unsigned visibility_revision;
    // Incremented when the camera, the settings, a shader chain or clip playback changes.
    unsigned view_revision;
    // Incremented by every edit, but not by scene_animate.
    unsigned revision;
} Scene;

extern const RenderSettings DEFAULT_RENDER_SETTINGS;
extern const Environment DEFAULT_ENVIRONMENT;
extern const Camera DEFAULT_CAMERA;
extern const Node DEFAULT_NODE;
extern const Material DEFAULT_MATERIAL;
extern const Light DEFAULT_LIGHT;

// Creates a scene with the default settings, camera and material.
Scene *scene_create(TinctError *error);
void scene_destroy(Scene *scene);

// Each scene_add function returns an object with default values, or nullptr. `name` is copied, and may be
// nullptr.
Node *scene_add_node(Scene *scene, const char *name, Node *parent, TinctError *error);
Mesh *scene_add_mesh(Scene *scene, TinctError *error);
Mesh *scene_add_primitive(Scene *scene, size_t primitive_index, int divisions, TinctError *error);
Material *scene_add_material(Scene *scene, const char *name, TinctError *error);
Light *scene_add_light(Scene *scene, const char *name, TinctError *error);
Camera *scene_add_model_camera(Scene *scene, const char *name, TinctError *error);
Clip *scene_add_clip(Scene *scene, const char *name, TinctError *error);
// Appends `light`, which the caller owns.
[[nodiscard]] bool scene_append_light(Scene *scene, Light *light, TinctError *error);
bool scene_add_file(Scene *scene, const char *path, TinctError *error);

// Each scene_remove function resets its second argument, which must be unreferenced, and frees its slot.
void scene_remove_node(Scene *scene, Node *node);
void scene_remove_mesh(Scene *scene, Mesh *mesh);
void scene_remove_material(Scene *scene, Material *material);
void scene_remove_clip(Scene *scene, Clip *clip);
// Marks the slot of the removed `node` as in use. The caller restores the node's content.
void scene_restore_node(Scene *scene, const Node *node);

// Returns nullptr if no node has `node_id`.
Node *scene_get_node(const Scene *scene, uint32_t node_id);

// Notifies the observer. Must be called before the arrays of `mesh` change.
void scene_invalidate_mesh(const Scene *scene, const Mesh *mesh);
// Moves the arrays of `source_mesh` into `mesh`, frees the previous arrays of `mesh`, and leaves
// `source_mesh` empty.
void scene_move_mesh(Scene *scene, Mesh *mesh, Mesh *source_mesh);

// Images are shared by content among all models and keys of a scene. The four functions below retain the
// image for the lifetime of `scene`, and are not thread-safe.

// Returns the image that `bytes` encode, or nullptr. Decodes only if no image has the key hash_bytes(bytes).
// Takes ownership of `bytes`.
const Image *scene_decode_image(Scene *scene, Bytes bytes, const char *name, TinctError *error);
// Sets `*image` to the image with `key`, or to nullptr if there is none. Fails only if allocation fails.
[[nodiscard]] bool scene_find_image(Scene *scene, Hash key, const Image **image, TinctError *error);
// Adds `image` under a `key` for which scene_find_image found none. Takes ownership of `image`, also on
// failure.
[[nodiscard]] bool scene_add_shared_image(Scene *scene, Image *image, Hash key, TinctError *error);
// Adds `image` without sharing it. Takes ownership of `image`, also on failure.
bool scene_add_image(Scene *scene, Image *image, TinctError *error);

// Returns the content key of `image`, from which to compute the key of a derived image, or zero if `image` is
// not shared.
Hash scene_get_image_key(const Scene *scene, const Image *image);
// Releases one reference to `image` in `image_cache`. When the reference count reaches 0, notifies the
// observer and frees the image.
void scene_release_image(Scene *scene, const Image *image);

static inline Material *scene_get_submesh_material(const Scene *scene, const Node *node,
                                                   const Submesh *submesh) {
    Material *material = node->material      ? node->material
                         : submesh->material ? submesh->material
                                             : scene->materials.items[0];
    Material *override_material =
        node->material_overrides ? node->material_overrides[material->model_index] : nullptr;
    return override_material ? override_material : material;
}
