// The description of one rasterizer pass.
#pragma once

#include "raster/attachment.h"
#include "raster/draw_item.h"
#include "raster/hdr_frame.h"
#include "raster/projection.h"

typedef enum RasterPassKind {
    RASTER_PASS_COLOR,
    // Writes the same depths and node IDs as a color pass. Only translucent fragments are shaded, for
    // their alpha. Without node IDs, it does not resolve depth ties (depth_ties.h).
    RASTER_PASS_DEPTH,
    // A depth pass from a light: no face culling by default, no layers with `no_shadow`, and no lights in the
    // view.
    RASTER_PASS_SHADOW,
} RasterPassKind;

// What a color pass removes at each sample that has a refractive surface, which is a surface whose plan
// needs the scene color.
typedef enum PeelMode {
    PEEL_NONE,
    PEEL_FRONT,  // the nearest refractive surface, and the translucent surfaces in front of it
    PEEL_BEHIND, // all but the background behind the nearest refractive surface, whose alpha then applies
} PeelMode;

// Each bound attachment has the size of the pass. Depth and node ID are those of the nearest surface at
// which the transmittance falls to one half.
typedef struct Framebuffer {
    Attachment color;   // PIXEL_FORMAT_RGBA8; bound only in a color pass without HDR color
    Attachment depth;   // PIXEL_FORMAT_R32F: distance along the view axis, infinite on the background
    Attachment node_id; // PIXEL_FORMAT_R32UI: 0 on the background
    Attachment normal;  // PIXEL_FORMAT_RGB32F: in world space, facing the camera; zero on the background
} Framebuffer;

// Sizes in pixels, before supersampling. The size of a point is the projected point spacing of its submesh,
// clamped to [`min_point_size`, `max_point_size`].
typedef struct PrimitiveSizes {
    double min_point_size, max_point_size, line_width;
} PrimitiveSizes;

// Restricts the casters of a shadow pass.
constexpr int MAX_EXCLUDED_CASTERS = 6;
typedef struct CasterFilter {
    const DrawItem *excluded_items[MAX_EXCLUDED_CASTERS];
    int excluded_item_count;
    bool culls_faces; // as in a color pass
} CasterFilter;

// A black layer directly in front of the background, which the resolve composites at a fraction of the cost
// of a backdrop item. The layer requires a color pass without supersampling.
typedef struct BackgroundShadow {
    // Writes to `alphas` the layer's alpha at `pixel_count` pixels, whose x and y are the two rows of
    // `pixel_centers`. nullptr if there is no layer.
    void (*sample_alphas)(const void *state, const TinctView *view, TinctRow *pixel_centers, int pixel_count,
                          float *alphas);
    const void *state;
    PixelRectangle bounds; // the alpha is negligible outside `bounds`
} BackgroundShadow;

typedef struct RasterPass {
    RasterPassKind kind;
    PeelMode peel_mode;
    DrawList draw_list;
    const TinctFrame *frame;
    const TinctView *view; // passed to the plugins, with the size and projection of this pass
    Projection projection;
    CasterFilter caster_filter;

    int width, height; // before supersampling
    int samples;       // MSAA samples per pixel: 1 or 4
    int supersample;   // supersampling factor along each axis
    PrimitiveSizes primitive_sizes;
    float background[4]; // premultiplied, in the frame's color space
    BackgroundShadow background_shadow;
    Framebuffer framebuffer;
    uint64_t overdraw_budget; // see overdraw.h; 0 selects overdraw_compute_budget
    HdrFrame *hdr_frame; // of a color pass, or nullptr; the pass sizes and writes the images that it selects
} RasterPass;

static inline bool needs_normals(const RasterPass *pass) {
    return pass->framebuffer.normal.data || hdr_frame_has_image(pass->hdr_frame, FRAME_IMAGE_NORMAL);
}
