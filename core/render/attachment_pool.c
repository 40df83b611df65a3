#include "render/attachment_pool.h"

#include "base/memory.h"

bool attachment_pool_bind(AttachmentPool *pool, int slot, Attachment *attachment, TinctError *error) {
    const size_t byte_count = attachment->stride * (size_t)attachment->height;
    if (byte_count > pool->capacities[slot]) {
        free(pool->buffers[slot]);
        pool->buffers[slot] = allocate_aligned(byte_count, 1);
        pool->capacities[slot] = pool->buffers[slot] ? byte_count : 0;
    }
    attachment->data = pool->buffers[slot];
    return attachment->data || set_memory_error(error);
}

void attachment_pool_release(AttachmentPool *pool) {
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        free(pool->buffers[slot]);
    *pool = (AttachmentPool){};
}
