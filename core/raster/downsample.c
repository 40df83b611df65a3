#include "raster/downsample.h"

#include <string.h>

typedef struct PointSampleTask {
    const Attachment *source, *target;
    int supersample_factor;
} PointSampleTask;

static void point_sample_rows(void *context, size_t begin_row, size_t end_row, int) {
    const PointSampleTask *task = context;
    const int supersample_factor = task->supersample_factor;
    const size_t pixel_size = get_pixel_size(task->target->format);
    for (int y = (int)begin_row; y < (int)end_row; y++)
        for (int x = 0; x < task->target->width; x++)
            memcpy(attachment_get_pixel(task->target, x, y),
                   attachment_get_pixel(task->source, x * supersample_factor + supersample_factor / 2,
                                        y * supersample_factor + supersample_factor / 2),
                   pixel_size);
}

static void point_sample_attachment(const Attachment *source, const Attachment *target,
                                    int supersample_factor, ThreadPool *pool) {
    if (target->data)
        thread_pool_run(pool, (size_t)target->height, 8, point_sample_rows,
                        &(PointSampleTask){source, target, supersample_factor});
}

void downsample_framebuffer(const RasterPass *pass, const Framebuffer *source, ThreadPool *pool) {
    const Framebuffer *target = &pass->framebuffer;
    point_sample_attachment(&source->depth, &target->depth, pass->supersample, pool);
    point_sample_attachment(&source->node_id, &target->node_id, pass->supersample, pool);
    point_sample_attachment(&source->normal, &target->normal, pass->supersample, pool);
}
