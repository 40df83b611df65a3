// Reduces the supersampled depth, node ID and normal attachments to the size of their pass.
#pragma once

#include "base/thread_pool.h"
#include "raster/pass.h"

// Point samples `source`, which binds the same attachments as `pass->framebuffer` at `pass->supersample`
// times the size.
void downsample_framebuffer(const RasterPass *pass, const Framebuffer *source, ThreadPool *pool);
