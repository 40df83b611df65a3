// Memory for the attachments that passes create. The pool only grows, so a steady-state frame performs no
// allocation.
#pragma once

#include "base/error.h"
#include "base/limits.h"
#include "raster/attachment.h"

typedef enum AttachmentSlot {
    SLOT_OCCLUSION_GRID,
    SLOT_LIGHTING_SCRATCH, // temporary data of one lighting pass
    SLOT_OCCLUDER_HEIGHTS,
    SLOT_CATCHER_LAYERS,
    SLOT_SCENE_COLOR,
    SLOT_COVERAGE_COLOR,
    SLOT_FIRST_SHADOW_MAP, // followed by one slot for each further light, and the default key light
} AttachmentSlot;

constexpr int SLOT_COUNT = SLOT_FIRST_SHADOW_MAP + MAX_LIGHTS + 1;

// A zero-initialized AttachmentPool is empty.
typedef struct AttachmentPool {
    void *buffers[SLOT_COUNT];
    size_t capacities[SLOT_COUNT]; // in bytes
} AttachmentPool;

// Binds `attachment->data` to the memory of `slot`, an AttachmentSlot. The memory is aligned for any SIMD
// vector. The contents are preserved unless the slot has to grow.
[[nodiscard]] bool attachment_pool_bind(AttachmentPool *pool, int slot, Attachment *attachment,
                                        TinctError *error);
void attachment_pool_release(AttachmentPool *pool);

// Returns a tightly packed attachment without memory, for attachment_pool_bind.
static inline Attachment make_unbound_attachment(PixelFormat format, int width, int height) {
    return attachment_wrap_memory(nullptr, format, width, height, 0);
}
