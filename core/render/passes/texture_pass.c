// Loads the texels that the previous traversal of the pass list sampled but did not find resident.
#include "render/passes/render_pass.h"

static bool needs_texture_load(const RenderContext *context, const FrameRequest *) {
    return has_texture_requests(context);
}

// The materials of a corrupt image are rebound without that image.
static bool execute_textures_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    TextureCache *cache = material_cache_get_textures(scene_evaluator_get_material_cache(context->evaluator));
    const bool succeeded =
        texture_cache_load_requested_tiles(cache, context->device.cancellation_flag, error);
    for (const Image *image = nullptr; (image = texture_cache_find_corrupt_image(cache));) {
        context->asset_release_count++;
        scene_evaluator_release_image(context->evaluator, image);
    }
    return succeeded;
}

const RenderPass TEXTURES_PASS = {.name = "textures",
                                  .writes = RESOURCE_TEXTURES,
                                  .is_enabled = needs_texture_load,
                                  .execute = execute_textures_pass};
