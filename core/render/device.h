// The execution resources that all passes of a renderer share.
#pragma once

#include "raster/raster.h"
#include "render/attachment_pool.h"

typedef struct RenderDevice {
    ThreadPool *pool;
    TinctIsa isa;
    const atomic_bool *cancellation_flag;
    Rasterizer *raster;
    AttachmentPool attachments;
} RenderDevice;
