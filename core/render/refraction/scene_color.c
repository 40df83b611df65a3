#include "render/refraction/scene_color.h"

#include "render/refraction/scene_color_kernels.h"

#include <string.h>

// The minimum size of a mip level in texels, along the smaller dimension of the frame.
constexpr int MIN_LEVEL_SIZE = 5;
constexpr size_t ROWS_PER_TASK = 32;

static SceneColorLevel get_level(const TinctTexture *texture, int level_index) {
    return (SceneColorLevel){(uint32_t *)texture->texels + texture->level_start[level_index],
                             texture->width >> level_index, texture->height >> level_index};
}

// `width` and `height` are padded, so that each level is exactly half the preceding level. Returns the texel
// count.
static int compute_texture_layout(TinctTexture *texture, int width, int height, bool has_mipmaps) {
    int last_level = 0;
    while (has_mipmaps && MIN(width, height) >> (last_level + 1) >= MIN_LEVEL_SIZE)
        last_level++;
    const int alignment = 1 << last_level;
    *texture = (TinctTexture){.format = TINCT_TEXEL_U8,
                              .sampler.wrap = {TINCT_WRAP_CLAMP, TINCT_WRAP_CLAMP},
                              .width = (width + alignment - 1) & -alignment,
                              .height = (height + alignment - 1) & -alignment,
                              .level_count = last_level + 1};
    int texel_count = 0;
    for (int i = 0; i <= last_level; i++) {
        texture->level_start[i] = texel_count;
        texel_count += ((texture->width >> i) + 2) * ((texture->height >> i) + 2);
    }
    return texel_count;
}

// Repeats the first and the last of `valid_row_count` rows up to and including the borders.
static void extend_columns(const SceneColorLevel *level, int valid_row_count) {
    const size_t row_size = (size_t)(level->width + 2) * sizeof(uint32_t);
    memcpy(get_level_row(level, -1) - 1, get_level_row(level, 0) - 1, row_size);
    for (int y = valid_row_count; y <= level->height; y++)
        memcpy(get_level_row(level, y) - 1, get_level_row(level, valid_row_count - 1) - 1, row_size);
}

static void build_levels(const TinctTexture *texture, const RenderDevice *device, int width, int height) {
    const SceneColorKernels *kernels = ISA_SELECT(scene_color_kernels, device->isa);
    SceneColorJob job = {.destination = get_level(texture, 0), .frame_width = width};
    thread_pool_run(device->pool, (size_t)height, ROWS_PER_TASK, kernels->premultiply_rows, &job);
    extend_columns(&job.destination, height);
    for (int i = 1; i < texture->level_count; i++) {
        job = (SceneColorJob){.source = job.destination, .destination = get_level(texture, i)};
        thread_pool_run(
            device->pool, (size_t)job.destination.height, ROWS_PER_TASK,
            i == 1 ? kernels->downsample_with_box_filter : kernels->downsample_with_binomial_filter, &job);
        extend_columns(&job.destination, job.destination.height);
    }
}

// The caller sets the `texture` field of the result.
static TinctSceneColor make_plugin_scene_color(const RasterPass *pass, const TinctTexture *texture,
                                               const RenderSettings *settings) {
    const TinctView view = raster_make_plugin_view(pass);
    const float width = (float)(texture->width * view.supersample);
    const float height = (float)(texture->height * view.supersample);
    TinctSceneColor image = {.uv_scale = {1 / (view.pixel_width * width), -1 / (view.pixel_size * height)},
                             .uv_center = {view.principal_point[0] / width, view.principal_point[1] / height},
                             .min_dimension = (float)MIN(pass->width, pass->height),
                             .is_background_transparent = settings->is_transparent};
    for (int k = 0; k < 3; k++)
        image.background[k] = settings->is_transparent ? 1 : (float)MIN(settings->background[k], 1);
    return image;
}

// MSAA replaces supersampling.
static RasterPass make_peeled_pass(const RasterPass *color_pass, const TinctView *view,
                                   const SceneColorLevel *level) {
    RasterPass pass = *color_pass;
    pass.view = view;
    pass.peel_mode = PEEL_FRONT;
    pass.samples = pass.supersample > 1 ? 4 : pass.samples;
    pass.supersample = 1;
    memset(pass.background, 0, sizeof pass.background);
    pass.framebuffer = (Framebuffer){
        .color = attachment_wrap_memory(get_level_row(level, 0), PIXEL_FORMAT_RGBA8, pass.width, pass.height,
                                        (size_t)(level->width + 2) * sizeof(uint32_t))};
    return pass;
}

bool scene_color_render(SceneColor *scene_color, RenderDevice *device, const FrameState *state,
                        const RasterPass *color_pass, TinctError *error) {
    constexpr int PADDING_TEXEL_COUNT = 4; // TinctTexture guarantees 16 readable bytes after the last level
    TinctTexture texture;
    const int texel_count =
        compute_texture_layout(&texture, color_pass->width, color_pass->height, state->needs_scene_blur);
    Attachment storage = make_unbound_attachment(PIXEL_FORMAT_RGBA8, texel_count + PADDING_TEXEL_COUNT, 1);
    if (!attachment_pool_bind(&device->attachments, SLOT_SCENE_COLOR, &storage, error))
        return false;
    texture.texels = storage.data;
    scene_color->image = make_plugin_scene_color(color_pass, &texture, &state->settings);
    scene_color->plugin_view = *color_pass->view;
    scene_color->plugin_view.scene_color = &scene_color->image;
    const SceneColorLevel base_level = get_level(&texture, 0);
    const RasterPass pass = make_peeled_pass(color_pass, &scene_color->plugin_view, &base_level);
    RasterResult raster_result;
    if (!raster_execute_pass(device->raster, &pass, &raster_result, error))
        return false;
    build_levels(&texture, device, pass.width, pass.height);
    scene_color->image.texture = texture;
    return true;
}
