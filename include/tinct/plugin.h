// The plugin ABI. A plugin is a shared object that exports one constant descriptor, through TINCT_PLUGIN.
// This header is valid C11 and C++17.
//
// Each plugin of a material's chain receives a zeroed state, into which the host writes the parameters;
// materials with equal parameters may share a state. The stages run in the order of their entries in
// TinctPlugin. Every stage is optional, but a plugin has exactly one of the entries that determine its
// TinctPluginKind.
#ifndef TINCT_PLUGIN_H
#define TINCT_PLUGIN_H

#include "common.h"

#define TINCT_ABI_VERSION 1

enum {
    TINCT_BATCH = 256,         // maximum number of vertices, faces or fragments in one call
    TINCT_MAX_VARYINGS = 16,   // outputs of shade_vertices, interpolated for each fragment
    TINCT_MAX_FACE_VALUES = 8, // outputs of shade_faces, constant across a face
    TINCT_MAX_ATTRIBUTES = 12, // outputs of prepare, per vertex
    TINCT_MAX_LAYERS = 257,
    TINCT_MAX_LEVELS = 16, // mip levels
    TINCT_MAX_CURVE_POINTS = 65,
    TINCT_MAX_CORNER_VALUES = 8, // outputs of shade_vertices, read by shade_faces
};

// ---- Textures, sampled with the functions of lanes.h ----

typedef enum TinctTexelFormat {
    TINCT_TEXEL_U8,
    TINCT_TEXEL_U16,
    TINCT_TEXEL_F32,
    TINCT_TEXEL_GAMMA8, // only for virtual textures: as U8, but with the square roots of the color channels
} TinctTexelFormat;

typedef enum TinctWrap { TINCT_WRAP_REPEAT, TINCT_WRAP_CLAMP, TINCT_WRAP_MIRROR } TinctWrap;

typedef struct TinctSampler {
    TinctWrap wrap[2]; // along u and v
    bool nearest;      // nearest-neighbor magnification
    bool no_mipmaps;
} TinctSampler;

// RGBA texels, with colors in the frame's color space. (0, 0) is the top left corner. Mip level k measures
// max(1, width >> k) by max(1, height >> k), plus a one-texel border that follows the wrap mode, so the four
// texels of a bilinear sample are always adjacent. 16 readable bytes follow the last level.
typedef struct TinctTexture {
    const void *texels;
    TinctTexelFormat format;
    TinctSampler sampler;
    int32_t width, height, level_count;
    int32_t level_start[TINCT_MAX_LEVELS]; // texel index of the top left corner of each level's border
} TinctTexture;

// In a virtual texture, a level whose level_start is negative is stored in tiles, and this struct immediately
// precedes `texels`. The functions of lanes.h call `locate_texels`.
typedef struct TinctTexelLocator {
    // `coordinates` has `lane_count` columns, rows and levels, in this order; the border is column and row 0.
    // For each lane in a tiled level, writes the texel's index to `upper_indices`, and that of the texel
    // below it to `lower_indices`. Thread-safe.
    void (*locate_texels)(const void *texels, int32_t lane_count, const int32_t *coordinates,
                          uint32_t *upper_indices, uint32_t *lower_indices);
} TinctTexelLocator;

// A texture with its UV set and UV transform.
typedef struct TinctMap {
    const TinctTexture *texture; // NULL if the material has none
    int32_t uv_set;              // 0 or 1
    float transform[2][3];       // rows of the matrix applied to (u, v, 1)
} TinctMap;

// ---- Meshes ----

// Application-specific values for each vertex: a glTF attribute such as _TEMPERATURE, or a PLY property.
typedef struct TinctAttribute {
    const char *name;
    int32_t component_count; // 1 to 4
    const float *values;     // for the whole mesh: vertex v begins at (first_vertex + v) * component_count
} TinctAttribute;

// A vertex of a tessellated mesh, as a weighted sum of up to three positions of its file.
typedef struct TinctVertexSource {
    uint32_t file_indices[3];
    float weights[3];
} TinctVertexSource;

// The rest-pose vertices of a submesh, in mesh space, as interleaved floats.
typedef struct TinctMesh {
    uint32_t vertex_count;
    const float *positions;       // x y z
    const float *normals;         // x y z
    const float *uvs;             // u v, or NULL
    const uint32_t *file_indices; // each vertex's position index in its file; NULL for the identity mapping
    float center[3];              // of the whole mesh's bounding box
    float half_size[3];
    float radius; // distance from `center` to the farthest vertex
    // The arrays above are slices of the whole mesh's arrays, beginning at `first_vertex`.
    uint32_t first_vertex, whole_vertex_count;
    double origin[3]; // a position plus `origin` is in the file's coordinates

    const float *colors; // r g b a in linear light, from `first_vertex`; or NULL
    // The primitives. Subtract `first_vertex` from an index to address the arrays above.
    const uint32_t *indices;
    uint32_t index_count;
    int32_t indices_per_primitive; // 1 for points, 2 for lines, 3 for triangles
    const TinctAttribute *named_attributes;
    int32_t named_attribute_count;
    // From `first_vertex`; NULL unless tessellation added vertices. The `file_indices` entry of an added
    // vertex is that of its greatest weight.
    const TinctVertexSource *vertex_sources;
} TinctMesh;

// ---- Parameters ----

typedef enum TinctParamType {
    TINCT_PARAM_FLOAT,     // float
    TINCT_PARAM_INT,       // int
    TINCT_PARAM_BOOL,      // bool
    TINCT_PARAM_CHOICE,    // int: an index into `choices`
    TINCT_PARAM_VECTOR,    // float[3]
    TINCT_PARAM_COLOR,     // float[3], in the frame's color space
    TINCT_PARAM_COLOR_MAP, // TinctMap, converted to the frame's color space
    TINCT_PARAM_DATA_MAP,  // TinctMap, without color space conversion
    TINCT_PARAM_MESH,      // const TinctMesh *, NULL if not set
} TinctParamType;

typedef struct TinctParam {
    const char *name; // lowercase; NULL ends the table
    TinctParamType type;
    size_t offset;       // byte offset of the value in the plugin's state
    const char *initial; // the default value in scene file syntax; NULL for maps and meshes
    const char *help;
    float min, max;      // the range of a number, or of each component of a vector
    const char *choices; // space-separated names
    bool live;           // create and prepare do not read the value, so a change does not rerun them
} TinctParam;

// Initializes the first members of a TinctParam, for the member `field` of the state type `State`.
#define TINCT_PARAM(State, field, kind) \
    .name = #field, .type = TINCT_PARAM_##kind, .offset = offsetof(State, field)

// ---- Per-frame uniforms ----

typedef struct TinctFrame {
    double time;                     // seconds
    bool linear;                     // colors are in linear light; otherwise they are sRGB-encoded
    bool shadows;                    // at least one light casts shadows
    bool has_occlusion;              // ambient occlusion is enabled
    bool uses_anisotropic_filtering; // sample_map_rows takes several samples at oblique viewing angles
    bool uses_specular_antialiasing; // a surface should widen highlights that are smaller than a pixel
} TinctFrame;

typedef struct TinctShadow TinctShadow;           // see lanes/shadow.h
typedef struct TinctEnvironment TinctEnvironment; // see lanes/environment.h
typedef struct TinctSceneColor TinctSceneColor;   // see lanes/scene_color.h
typedef struct TinctOcclusion TinctOcclusion;     // see lanes/occlusion.h

// In view space: the camera is at the origin and looks along -z, with y up.
typedef struct TinctLight {
    bool positional;    // a point light or a spot light
    float position[3];  // if positional
    float direction[3]; // unit direction of propagation
    float color[3];     // multiplied by the intensity
    float falloff;      // a positional light is attenuated by pow(distance, falloff): 0, 1 or 2
    float range;        // the distance at which attenuation reaches zero; 0 for unlimited
    float cone_scale;   // spot attenuation is clamp(cos(angle) * cone_scale + cone_offset, 0, 1) squared
    float cone_offset;
    const TinctShadow *shadow; // NULL if the light casts no shadow
    bool in_environment; // the environment map contains this light, so image-based lighting must skip it
} TinctLight;

typedef struct TinctView {
    int32_t width, height; // of the render target, including supersampling
    int32_t supersample;   // render target pixels per output pixel, along each axis
    bool orthographic;
    float pixel_size;            // pixel height in view space: at distance 1, or constant if orthographic
    float nearest, farthest;     // the scene's depth range along the view axis
    float world_from_view[3][3]; // rows of the rotation
    float ambient[3];
    int32_t light_count;
    const TinctLight *lights;
    const TinctEnvironment *environment; // NULL unless a plan sets needs_environment
    float camera_position[3];            // the origin of view space, in world space
    // Whether the host can tone map after blending and effects; see tone_map_result in lanes/tone_mapping.h.
    bool is_hdr;
    // The view-space ray through (x, y), in pixels from the render target's top left corner, is
    // ((x - principal_point[0]) * pixel_width, (principal_point[1] - y) * pixel_size, -1).
    float pixel_width;
    float principal_point[2];
    const TinctSceneColor *scene_color; // NULL unless a plan sets needs_scene_color and color is rendered
    const TinctOcclusion *occlusion;    // NULL without ambient occlusion
} TinctView;

// The node of a vertex or face batch. Matrices are row-major, with the translation in the last column.
typedef struct TinctNodeInfo {
    const TinctMesh *mesh;
    float view_from_mesh[3][4];
    float mesh_from_world[3][3]; // for directions, such as gravity; does not preserve length
} TinctNodeInfo;

// ---- Plans: a plugin's inputs and layers for one frame ----

// Each flag requests rows of TinctBatch. The content of a row that is not requested is unspecified.
enum {
    TINCT_IN_POSITION = 1 << 0,
    TINCT_IN_NORMAL = 1 << 1,
    TINCT_IN_TANGENT = 1 << 2,
    TINCT_IN_UV0 = 1 << 3, // in fragments, includes uv_gradient
    TINCT_IN_UV1 = 1 << 4,
    TINCT_IN_COLOR = 1 << 5,            // fragments only
    TINCT_IN_SMOOTH_NORMAL = 1 << 6,    // vertices only
    TINCT_IN_REST_POSITION = 1 << 7,    // vertices only
    TINCT_IN_FACING = 1 << 8,           // implicit for shade_vertices and shade_faces
    TINCT_IN_LAYER = 1 << 9,            // fragments only; other stages have layer_index
    TINCT_IN_PIXEL = 1 << 10,           // fragments only
    TINCT_IN_BARYCENTRIC = 1 << 11,     // fragments only
    TINCT_IN_EDGE_DISTANCE = 1 << 12,   // fragments only
    TINCT_IN_MODEL_POSITION = 1 << 13,  // fragments only; includes model_position_gradient
    TINCT_IN_MODEL_NORMAL = 1 << 14,    // fragments only
    TINCT_IN_GRADIENTS = 1 << 15,       // fragments only: position, position_gradient and varying_gradient
    TINCT_IN_MATERIAL = 1 << 16,        // fragments only: metallic, roughness and emission from patterns
    TINCT_IN_VERTEX_INDEX = 1 << 17,    // vertices only
    TINCT_IN_NORMAL_GRADIENT = 1 << 18, // fragments only: normal and normal_gradient
};

// The material inputs that a pattern writes.
enum {
    TINCT_OUT_COLOR = 1 << 0, // color[0] to color[2]
    TINCT_OUT_ALPHA = 1 << 1, // color[3]
    TINCT_OUT_NORMAL = 1 << 2,
    TINCT_OUT_METALLIC = 1 << 3,
    TINCT_OUT_ROUGHNESS = 1 << 4,
    TINCT_OUT_EMISSION =
        1 << 5, // the host adds emission to the result of a surface without TINCT_IN_MATERIAL
};

typedef enum TinctCull {
    TINCT_CULL_AS_MATERIAL,
    TINCT_CULL_NONE,
    TINCT_CULL_BACK,
    TINCT_CULL_FRONT,
} TinctCull;

typedef enum TinctBlend {
    TINCT_BLEND_AS_MATERIAL,
    TINCT_BLEND_OPAQUE, // alpha is ignored
    TINCT_BLEND_ALPHA,  // order-independent transparency, sorted by depth per sample
    TINCT_BLEND_SOFT,   // sorted per pixel, for surfaces whose alpha antialiases their edges
    TINCT_BLEND_MASK,   // opaque where alpha >= the material's alpha cutoff, and discarded elsewhere
    TINCT_BLEND_ADD,    // adds color * alpha to the destination; writes no depth and casts no shadow
} TinctBlend;

// One draw of the mesh: the base surface, a shell or an outline. Layers are ordered from the inside out.
typedef struct TinctLayer {
    TinctCull cull;
    TinctBlend blend;
    bool displaced; // `displace` runs on its vertices
    bool no_shadow;
} TinctLayer;

// Before calling `plan`, the host zeroes the struct and sets layer_count to 1. For a pattern it also sets
// fragment_inputs to TINCT_IN_MODEL_POSITION, and pattern_outputs to TINCT_OUT_COLOR.
typedef struct TinctPlan {
    uint32_t vertex_inputs;   // for deform, displace and shade_vertices; position is implicit
    uint32_t fragment_inputs; // for shade_material, shade_fragments and cover_fragments
    int32_t varying_count;    // rows that shade_vertices writes; if 0, the stage is not called
    int32_t face_value_count; // rows that shade_faces writes; if 0, the stage is not called
    bool needs_environment;
    // deform reads the node's matrices, with world space as the view space. If false, the matrices are the
    // identity, and nodes with the same mesh and material share one deformed result.
    bool needs_placement;
    float reach; // maximum displacement by `displace`, in bounding radii of the mesh
    int32_t layer_count;
    TinctLayer layers[TINCT_MAX_LAYERS];
    uint32_t pattern_outputs; // TINCT_OUT_* flags: the rows that shade_material writes
    // All meshes of a model use one mesh space for the whole chain: the coordinates of the model's file. The
    // center, half_size and radius of TinctMesh are then the whole model's. A model of one mesh is unchanged.
    bool needs_whole_model;
    // If positive, the host tessellates a model that has an edge longer than `max_edge_length` bounding
    // radii, to a vertex spacing of a third of that length. Implies needs_whole_model.
    float max_edge_length;
    // Curves, such as hairs, rooted on the triangles of a surface. No point may be farther than `reach`
    // from its root.
    float curve_density;         // roots per bounding radius; if 0, there are no curves
    float curve_min_spacing;     // in pixels: where roots are closer, the host draws a subset
    int32_t curve_point_count;   // from 2 to TINCT_MAX_CURVE_POINTS
    int32_t curve_varying_count; // rows that shade_roots writes; if 0, the stage is not called
    // A refractive surface, which requests view->scene_color. Its cover_fragments runs even if it is opaque,
    // and must then depend on neither the time nor the camera.
    bool needs_scene_color;
    bool needs_scene_blur; // the host builds mipmaps of the scene color
    // With MSAA, the host shades a pixel once across a smooth interior edge, unless the fragments have UV
    // inputs. This flag removes that exception: textures are then not supersampled along such edges.
    bool merges_textured_samples;
    // displace also writes cull_distance, which shade_vertices may read. Except in layer 0 and in shadow
    // passes, the host discards a triangle if none of its vertices has a positive cull distance.
    bool has_cull_distances;
    int32_t corner_value_count; // vertex_value rows that shade_vertices writes; requires varying_count > 0
} TinctPlan;

// ---- Batches ----

// One component of every element of a batch (structure of arrays).
typedef float TinctRow[TINCT_BATCH] __attribute__((aligned(64)));

// Vertices, faces or fragments, in unspecified order. A stage processes `count` elements, a multiple of its
// SIMD width. Padding elements may have any value, including NaN, and the host discards their results.
//
// deform and displace work in mesh space, and the shade stages in view space. In view space, normals are
// flipped toward the visible side, and have unit length except in fragments.
typedef struct TinctBatch {
    int32_t count;
    int32_t layer_index; // not for fragments, whose batches mix layers
    const TinctFrame *frame;
    const TinctView *view;     // NULL in deform; in a shadow pass, the light's view, with no lights
    const TinctNodeInfo *node; // NULL for fragments, whose batches mix nodes
    uint32_t pattern_outputs;  // for fragments: the TINCT_OUT_* rows that preceding patterns have written

    TinctRow position[3];       // for a face, its centroid
    TinctRow normal[3];         // for a face, its geometric normal
    TinctRow tangent[4];        // the bitangent is cross(normal, tangent.xyz) * tangent.w
    TinctRow uv[2][2];          // [set][u, v]
    TinctRow uv_gradient[2][4]; // [set][du/dx, dv/dx, du/dy, dv/dy], per pixel
    TinctRow color[4];          // material color and opacity, times the texture and the vertex colors
    TinctRow smooth_normal[3];  // equal for all vertices at one position, and never flipped
    TinctRow rest_position[3];  // in mesh space, before any deformation
    TinctRow facing;            // 1 for a front face, -1 for a back face
    TinctRow layer;
    TinctRow pixel[2];         // from the top left corner; pixel centers are at half-integers
    TinctRow barycentric[3];   // perspective-correct
    TinctRow edge_distance[2]; // in pixels to the nearest edge: [0] of the polygon, [1] of the triangle

    TinctRow attribute[TINCT_MAX_ATTRIBUTES];   // from prepare, for vertices
    TinctRow varying[TINCT_MAX_VARYINGS];       // written by shade_vertices
    TinctRow face_value[TINCT_MAX_FACE_VALUES]; // written by shade_faces
    TinctRow result[4];                         // fragment output: color and straight alpha

    // Model space is the rest pose of the whole model, centered and scaled to fit the unit sphere.
    TinctRow model_position[3];
    TinctRow model_normal[3]; // not of unit length, and never flipped
    // Screen-space gradients, per pixel: [0] toward the right, [1] downward.
    TinctRow model_position_gradient[2][3];
    TinctRow position_gradient[2][3];
    TinctRow varying_gradient[2][TINCT_MAX_VARYINGS];
    TinctRow metallic, roughness; // each row is valid only if its flag is in pattern_outputs
    TinctRow emission[3];         // valid only with TINCT_OUT_EMISSION; in the frame's color space
    int32_t vertex_index[TINCT_BATCH] __attribute__((aligned(64))); // into node->mesh; valid in padding too

    // For the curve stages, whose elements are roots.
    TinctRow root_random;         // uniform in 0..1, and constant for each root
    TinctRow root_spacing;        // the mean distance between the roots that are drawn, in mesh space
    TinctRow root_rotation[3][3]; // rows of the surface's rotation from the rest pose to the current pose
    TinctRow curve_point[4];      // written by emit_curves: position and radius, in mesh space

    TinctRow normal_gradient[2][3]; // of the interpolated normal, before any pattern

    TinctRow cull_distance;                            // written by displace, if the plan has_cull_distances
    TinctRow vertex_value[TINCT_MAX_CORNER_VALUES];    // written by shade_vertices, for shade_faces
    TinctRow corner_value[3][TINCT_MAX_CORNER_VALUES]; // for a face: vertex_value at each of its corners

    bool is_radiance; // fragment output, if view->is_hdr: the host tone maps `result`; initially false
} TinctBatch;

// ---- Host services, for create and prepare ----

typedef struct TinctHost TinctHost;
struct TinctHost {
    bool linear; // as in TinctFrame; a change recreates the state

    // Returns `byte_count` zeroed bytes, aligned for any SIMD vector, or NULL. The host frees them after
    // destroy.
    void *(*allocate)(const TinctHost *host, size_t byte_count);
    // Copies `width` * `height` texels from `rgba`, top row first, and builds mipmaps. Returns NULL on
    // failure. The host frees the texture after destroy.
    const TinctTexture *(*make_texture)(const TinctHost *host, const float *rgba, int32_t width,
                                        int32_t height, TinctTexelFormat format, TinctSampler sampler);
    // Records the error message of a failing create or prepare, from the printf-style `format`. Returns
    // false.
    bool (*fail)(const TinctHost *host, const char *format, ...) __attribute__((format(printf, 2, 3)));
    // Returns the result of `build`, for read-only data that depends on no parameter. States that pass the
    // same function share one result, and allocations from the `host` argument of `build` are freed after
    // the last such state. `build` returns NULL on failure.
    const void *(*get_shared_data)(const TinctHost *host, const void *(*build)(const TinctHost *host));
};

// ---- The descriptor ----

// Thread safety: a stage runs on any thread, concurrently with other calls on the same state, and may run
// repeatedly for one vertex. A stage must be deterministic, and write only its output rows of `batch`.
typedef void (*TinctStage)(const void *state, TinctBatch *batch);

typedef struct TinctEffectPlan TinctEffectPlan;   // see effect.h
typedef struct TinctEffectBatch TinctEffectBatch; // see effect.h
typedef void (*TinctEffectStage)(const void *state, TinctEffectBatch *batch);

typedef struct TinctPlugin TinctPlugin;
struct TinctPlugin {
    // TINCT_PLUGIN fills abi_version, size, isa and variants.
    uint32_t abi_version;
    uint32_t size;                                // of this struct; the host reads members beyond it as zero
    TinctIsa isa;                                 // the instruction set that this variant requires
    const TinctPlugin *variants[TINCT_ISA_COUNT]; // the same source, compiled for other instruction sets

    const char *name; // the file name without .so
    const char *help; // a one-line description
    const TinctParam *params;
    size_t state_size;
    int32_t attribute_count; // floats that prepare writes for each vertex

    // create, destroy, prepare and plan run on the thread that requested the frame, never concurrently for
    // one state.

    // Builds tables from the parameters in `state`. If create fails, destroy is not called.
    bool (*create)(void *state, const TinctHost *host);
    void (*destroy)(void *state);
    // Runs once for each submesh, and fills attributes[vertex * attribute_count + k]. `mesh` outlives the
    // state.
    bool (*prepare)(const void *state, const TinctMesh *mesh, float *attributes, const TinctHost *host);
    // Fills `plan` before each frame. May also store values derived from the parameters and the time in
    // `state`.
    void (*plan)(void *state, const TinctFrame *frame, TinctPlan *plan);

    TinctStage deform;          // writes position; the host then recomputes the normals
    TinctStage displace;        // writes position for one layer, within the plan's reach
    TinctStage shade_vertices;  // the vertex shader: writes varying
    TinctStage shade_faces;     // writes face_value, from position, normal, facing and corner_value
    TinctStage shade_fragments; // the fragment shader: writes result
    TinctStage cover_fragments; // writes only result[3]: a cheaper shade_fragments for shadow maps

    // A pattern's fragment stage, which runs before the surface's: writes the plan's pattern_outputs. The
    // stage may always read color, and also normal if pattern_outputs has TINCT_OUT_NORMAL.
    TinctStage shade_material;

    // An effect's entries; see effect.h. plan_effect replaces `plan`.
    void (*plan_effect)(void *state, const TinctFrame *frame, const TinctView *view, TinctEffectPlan *plan);
    TinctEffectStage prefilter_pixels; // rewrites color for the filtered image only
    TinctEffectStage shade_pixels;     // rewrites color

    // A surface's curve stages, which work in mesh space, and read the plan's vertex_inputs interpolated at
    // each root, and always position, normal, color and the root_ rows.
    TinctStage shade_roots; // runs once for each curve: writes varying, for emit_curves
    TinctStage emit_curves; // writes curve_point and result for point layer_index of each curve

    // The host may pass virtual textures for the map parameters, which need memory only for the texels that
    // are sampled. The plugin must then sample them only with the functions of lanes.h, only in the stages
    // from shade_vertices to shade_material, and retain no copy of a TinctTexture between calls.
    bool supports_virtual_textures;
};

// In the order of a material's chain: any deformers, then any patterns, then one surface.
typedef enum TinctPluginKind {
    TINCT_KIND_DEFORMER, // has `deform`
    TINCT_KIND_PATTERN,  // has `shade_material`
    TINCT_KIND_SURFACE,  // has `shade_fragments`
    TINCT_KIND_EFFECT,   // has `shade_pixels`; post-processes the frame, and is in no chain
} TinctPluginKind;

static inline TinctPluginKind tinct_plugin_get_kind(const TinctPlugin *plugin) {
    if (plugin->deform)
        return TINCT_KIND_DEFORMER;
    if (plugin->shade_pixels)
        return TINCT_KIND_EFFECT;
    return plugin->shade_material ? TINCT_KIND_PATTERN : TINCT_KIND_SURFACE;
}

static inline const char *tinct_plugin_get_kind_name(const TinctPlugin *plugin) {
    static const char *const kind_names[] = {"deformer", "pattern", "surface", "effect"};
    return kind_names[tinct_plugin_get_kind(plugin)];
}

#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define TINCT_LANES 16
#define TINCT_THIS_ISA TINCT_ISA_AVX512
#define TINCT_ISA_NAME(name) name##_avx512
#elif defined(__AVX2__) && defined(__FMA__)
#define TINCT_LANES 8
#define TINCT_THIS_ISA TINCT_ISA_AVX2
#define TINCT_ISA_NAME(name) name##_avx2
#else
#define TINCT_LANES 4
#define TINCT_THIS_ISA TINCT_ISA_BASELINE
#define TINCT_ISA_NAME(name) name##_baseline
#endif

// In C++, a constant has internal linkage unless it is declared extern.
#ifdef __cplusplus
#define TINCT_DECLARE_C_SYMBOL extern "C"
#define TINCT_DEFINE_C_SYMBOL extern "C"
#else
#define TINCT_DECLARE_C_SYMBOL extern
#define TINCT_DEFINE_C_SYMBOL
#endif

// Defines the descriptor from designated initializers: TINCT_PLUGIN(.name = "flat", ...); C++ requires them
// in declaration order. To support more instruction sets, compile the source again with the flags of each and
// -DTINCT_VARIANT, and link the objects together. The weak references resolve to the variants that exist.
#define TINCT_PLUGIN_HEAD .abi_version = TINCT_ABI_VERSION, .size = sizeof(TinctPlugin), .isa = TINCT_THIS_ISA
#ifdef TINCT_VARIANT
#define TINCT_PLUGIN(...)                                                                         \
    TINCT_DEFINE_C_SYMBOL __attribute__((visibility("hidden"))) const TinctPlugin TINCT_ISA_NAME( \
        tinct_plugin) = {TINCT_PLUGIN_HEAD, __VA_ARGS__}
#else
#define TINCT_PLUGIN(...)                                                                                   \
    TINCT_DECLARE_C_SYMBOL __attribute__((weak, visibility("hidden"))) const TinctPlugin tinct_plugin_avx2; \
    TINCT_DECLARE_C_SYMBOL __attribute__((weak, visibility("hidden")))                                      \
    const TinctPlugin tinct_plugin_avx512;                                                                  \
    TINCT_DEFINE_C_SYMBOL TINCT_EXPORT const TinctPlugin tinct_plugin = {                                   \
        TINCT_PLUGIN_HEAD, .variants = {NULL, &tinct_plugin_avx2, &tinct_plugin_avx512}, __VA_ARGS__}
#endif

#endif
