#include "render/passes/render_pass.h"

#include <string.h>

// A pass reads only the resources of the passes before it.
static const RenderPass *const PASSES[RESOURCE_COUNT] = {
    &TEXTURES_PASS,       &CAMERA_FIT_PASS,   &ANIMATION_PASS,  &GEOMETRY_PASS,    &ENVIRONMENT_PASS,
    &OCCLUSION_PASS,      &VIEW_PASS,         &BACKGROUND_PASS, &SHADOW_MAPS_PASS, &OCCLUDER_HEIGHTS_PASS,
    &SHADOW_CATCHER_PASS, &EFFECT_PLANS_PASS, &DEPTH_PASS,      &SCENE_COLOR_PASS, &COLOR_PASS,
    &POST_PROCESS_PASS,   &COVERAGE_PASS,
};

const RenderPass *pass_list_get_pass(size_t index) {
    return index < COUNT_OF(PASSES) ? PASSES[index] : nullptr;
}

// The transitive closure of `outputs` under the passes' reads.
static ResourceSet find_required_resources(ResourceSet outputs) {
    ResourceSet required_resources = outputs;
    for (size_t i = COUNT_OF(PASSES); i-- > 0;)
        if (required_resources >> PASSES[i]->writes & 1)
            required_resources |= PASSES[i]->reads;
    return required_resources;
}

// The limits of evaluation and rasterization concern the whole scene, so their messages lack a location.
static bool add_scene_location(const Scene *scene, TinctError *error) {
    if (error && error->code == TINCT_ERROR_LIMIT_EXCEEDED && scene->path &&
        strncmp(error->message, scene->path, strlen(scene->path)) != 0)
        set_limit_error(error, (SourceLocation){.file = scene->path}, "%s", error->message);
    return false;
}

static bool update_resource(const RenderPass *pass, RenderContext *context, FrameRequest *request,
                            TinctPassStatus *status, TinctError *error) {
    PassCache *cache = &context->caches[pass->writes];
    const Hash key = pass->compute_cache_key ? pass->compute_cache_key(context, request) : (Hash){};
    const bool is_cached = pass->compute_cache_key && cache->is_valid && hash_is_equal(key, cache->key);
    if (!is_cached) {
        *cache = (PassCache){.key = key, .version = cache->version + 1};
        if (!pass->execute(context, request, error))
            return add_scene_location(context->scene, error);
        cache->is_valid = !has_texture_requests(context);
    }
    *status = is_cached ? TINCT_PASS_CACHED : TINCT_PASS_EXECUTED;
    request->available_resources |= 1U << pass->writes;
    return true;
}

bool pass_list_execute(RenderContext *context, FrameRequest *request, TinctError *error) {
    const ResourceSet required_resources = find_required_resources(request->outputs);
    double start_seconds = get_monotonic_seconds();
    for (size_t i = 0; i < COUNT_OF(PASSES); i++) {
        const RenderPass *pass = PASSES[i];
        if (request->excluded_resources >> pass->writes & 1)
            continue;
        TinctPassStats *stats = &request->stats[i];
        *stats = (TinctPassStats){pass->name, .status = TINCT_PASS_SKIPPED};
        if (!(required_resources >> pass->writes & 1) ||
            (pass->is_enabled && !pass->is_enabled(context, request)))
            continue;
        if (!update_resource(pass, context, request, &stats->status, error))
            return false;
        const double end_seconds = get_monotonic_seconds();
        stats->elapsed_seconds = end_seconds - start_seconds;
        start_seconds = end_seconds;
    }
    return true;
}
