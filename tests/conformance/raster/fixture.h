// Draws unindexed primitives directly through the rasterizer, shaded with their vertex colors.
#pragma once

#include "support/support.h"

#include "raster/raster.h"

// Neither dimension is a multiple of the tile size or the block size.
constexpr int WIDTH = 150;
constexpr int HEIGHT = 101;
// The eye is at the origin. One unit at distance 1 spans FOCAL_LENGTH pixels.
constexpr int FOCAL_LENGTH = 64;
constexpr double NEAR_DISTANCE = 0.125;

typedef struct Vertex {
    float position[3];
    float color[4]; // display values
    float uv[2];
} Vertex;

typedef struct DrawOptions {
    const Vertex *vertices;
    size_t vertex_count;
    uint8_t primitive; // a PrimitiveType; 0 selects triangles
    TinctBlend blend;  // 0 selects opaque
    TinctCull cull;    // 0 selects none
    const TinctTexture *texture;

    RasterPassKind pass_kind;
    TinctIsa isa;
    int sample_count;
    int thread_count;         // 0 selects the calling thread alone
    uint64_t overdraw_budget; // 0 selects the default
    bool is_linear;
    bool has_black_background; // otherwise the background is transparent
} DrawOptions;

// A draw item with node ID 1, and the objects that the item references.
typedef struct TestDraw {
    Mesh mesh;
    VertexStreams streams;
    TinctMesh plugin_mesh;
    TinctPlugin plugin;
    TinctPlan plan;
    ShaderProgram program;
    DrawItem item;
} TestDraw;

void test_draw_initialize(TestDraw *draw, const DrawOptions *options);
void test_draw_release(TestDraw *draw);

// The pass has the size of `framebuffer.depth`, and the vertical field of view of a HEIGHT-pixel frame.
[[nodiscard]] bool execute_test_pass(const DrawOptions *options, DrawList draw_list, Framebuffer framebuffer,
                                     RasterResult *raster_result, TinctError *error);

typedef struct RenderedFrame {
    uint8_t pixels[HEIGHT][WIDTH][4];
    float depth[HEIGHT][WIDTH];
    uint32_t node_ids[HEIGHT][WIDTH];
    bool has_visible_fragments;
} RenderedFrame;

// A failed pass fails the test. The result is valid until the next pass is executed.
const RenderedFrame *render_draw_list(const DrawOptions *options, DrawList draw_list);
const RenderedFrame *render_primitives(DrawOptions options);

// Advances `options->isa` and `options->sample_count`, both initially 0, over each supported instruction set
// with 1 and 4 samples. Returns false after the last variant.
bool select_next_variant(DrawOptions *options);

// Returns an opaque white vertex that projects to (`x`, `y`), in pixels, at `distance` along the view axis.
Vertex unproject_vertex(double x, double y, double distance);
Vertex set_vertex_color(Vertex vertex, double red, double green, double blue, double alpha);

// The position of sample `sample_index` within a pixel of `sample_count` samples.
double get_sample_x(int sample_count, int sample_index);
double get_sample_y(int sample_count, int sample_index);

// Intersects the ray through (`x`, `y`), in pixels, with the plane of `triangle`. Writes the barycentric
// coordinates to `weights`, and returns the distance along the view axis.
double cast_ray(const Vertex triangle[3], double x, double y, double weights[3]);

double generate_uniform(uint64_t *random_state, double min, double max);
