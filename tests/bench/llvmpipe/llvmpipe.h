// Renders the benchmark's scenes with OpenGL, with shaders specialized for each scene. Supports only the
// default code path of the benchmark's plugins, a fixed camera and one directional light.
#pragma once

#include "bench/bench.h"
#include "raster/raster.h"
#include "render/scene_item.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

// ---- framebuffer.c ----

typedef struct RenderTarget {
    int width, height;
    GLuint resolved_framebuffer;    // one sample per pixel
    GLuint multisample_framebuffer; // equal to `resolved_framebuffer` without MSAA
    GLuint integer_framebuffer;     // an integer view of `resolved_framebuffer`; 0 without MSAA
    GLuint resolve_program;         // 0 without MSAA
} RenderTarget;

// Makes a context current, and returns the Mesa version, or nullptr if llvmpipe is unavailable.
const char *create_gl_context(void);
RenderTarget render_target_create(const RenderSettings *settings, bool has_depth);
// Leaves `resolved_framebuffer` bound.
void render_target_resolve(const RenderTarget *target, bool includes_depth);

// ---- batch.c ----

typedef struct InstanceData {
    float view_from_mesh[3][4];
    float distance;
} InstanceData;

// One instanced draw call: the nodes that share a submesh and a material, or the shells of one node.
typedef struct Batch {
    const DrawItem *item; // the first draw item of the batch
    bool is_shell_batch;
    bool is_blended;
    GLuint program, vertex_array;
    GLuint textures[2];
    GLuint instance_buffer, normal_buffer;
    ARRAY(uint32_t) vertex_indices; // mesh vertex indices, in vertex buffer order
    float *deformed_normals;        // in the same order; nullptr unless the mesh is deformed

    ARRAY(InstanceData) instances;
    float distance; // to the far side of the farthest node
} Batch;

typedef ARRAY(Batch) BatchList;

BatchList batch_list_create(const RasterPass *pass);
// Reads the frame's transforms from `pass`, and sorts batches and instances into draw order.
void batch_list_update(BatchList *batches, const RasterPass *pass);
void batch_draw(const Batch *batch, const RasterPass *pass);

// ---- program.c ----

const char *read_shader(const char *name);
// `source` contains both stages, selected by the VERTEX macro. `name` is for error messages.
GLuint program_link(const char *name, const char *source);
// Lights, colors and parameters of `batch` and `pass` are compiled in as constants.
GLuint program_create(const Batch *batch, const RasterPass *pass);
void program_set_uniforms(const Batch *batch, const RasterPass *pass);
const void *get_stage_parameter(const ChainStage *stage, const char *name);

// ---- textures.c ----

constexpr int ENVIRONMENT_MAP_SIZE = 64;

// Texture unit 0 has the material's texture; unit 1 has the plugin's generated texture or the environment
// map.
void textures_create(Batch *batch, const RasterPass *pass);
