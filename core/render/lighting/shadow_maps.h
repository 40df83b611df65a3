// Renders the moment shadow maps of a view's lights.
#pragma once

#include "render/device.h"
#include "render/lighting/shadow_frustum.h"

// Self-referential: a ShadowMaps must not be copied.
typedef struct ShadowMaps {
    TinctView plugin_view; // a copy of ViewState.plugin_view that points to `lights`
    TinctLight lights[MAX_VIEW_LIGHTS];
    TinctShadow maps[MAX_LIGHTS + 1];
    Hash map_keys[MAX_LIGHTS + 1]; // the hash of the inputs from which each map was rendered
} ShadowMaps;

// A map is rendered again only if its light, its frustum or the casters have changed.
[[nodiscard]] bool shadow_maps_render(ShadowMaps *shadow_maps, RenderDevice *device, const ShadowScene *scene,
                                      TinctError *error);

// Fills `depth` with the distance to the shadow casters under `projection`.
[[nodiscard]] bool render_caster_depth(RenderDevice *device, const ShadowScene *scene,
                                       const Projection *projection, Attachment depth, TinctError *error);
