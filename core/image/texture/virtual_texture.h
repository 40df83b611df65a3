// A virtual texture stores only the texels that have been sampled. A sample of any other texel returns a
// placeholder and records a request (sampler feedback); the caller then loads the texture, and renders again.
#pragma once

#include "image/texture/build.h"

typedef struct VirtualTexture VirtualTexture;

// A sampler sets `*has_any_requests` with each request. `flags` are TextureFlags. No texel is resident.
VirtualTexture *virtual_texture_create(const Image *image, TinctSampler sampler, unsigned flags,
                                       atomic_bool *has_any_requests, TinctError *error);
void virtual_texture_destroy(VirtualTexture *texture);

// The returned pointer is constant for `texture`, but each load changes the TinctTexture's fields.
const TinctTexture *virtual_texture_get_plugin_view(const VirtualTexture *texture);

bool virtual_texture_has_requests(const VirtualTexture *texture);

// No sampler may run during a load. Replaces the storage, and sets `*build` to the build that fills the
// storage. If `*build` fails, call virtual_texture_unload.
[[nodiscard]] bool virtual_texture_begin_load(VirtualTexture *texture, TextureBuild *build,
                                              TinctError *error);
// Frees the texels of `texture`. The next load restores the texels.
void virtual_texture_unload(VirtualTexture *texture);

// Makes all texels of `texture` resident.
[[nodiscard]] bool virtual_texture_load_all_levels(VirtualTexture *texture, ThreadPool *pool,
                                                   TinctError *error);
