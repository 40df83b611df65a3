// Schedules texture builds. A texture is split into bands if there are more threads than textures.
#include "image/texture/build.h"

#include "image/deferred_image.h"
#include "image/texture/mip_filter.h"
#include "image/texture/padding.h"

#include <math.h>

// The decoders that run concurrently allocate at most this many bytes, unless a single decoder needs more.
constexpr size_t MAX_DECODING_BYTE_COUNT = 256 << 20;
constexpr size_t MAX_BAND_COUNT = 16;
// Each band of a file parses all preceding rows again, so more bands add CPU time without reducing latency.
constexpr size_t MAX_FILE_BAND_COUNT = 4;
constexpr int MIN_BAND_PIXEL_COUNT = 1 << 17;
// Bands end at the first mip level whose height is at most this value. A single thread filters the remaining
// levels.
constexpr int MAX_SPLIT_LEVEL_HEIGHT = 64;

typedef struct BandTask {
    TextureBuild *build;
    MipBand band; // the first band of a build owns `last_level_texels`
    TinctError error;
} BandTask;

typedef struct BandSchedule {
    ARRAY(BandTask) tasks;
    atomic_size_t next_task_index;
    const atomic_bool *is_cancelled;
} BandSchedule;

// Each band first skips all preceding rows, so bands of equal duration have geometrically decreasing heights.
static int compute_band_start_row(int band_index, int band_count, float row_skip_cost, int row_count) {
    const float fraction = row_skip_cost == 0 ? (float)band_index / (float)band_count
                                              : (1 - powf(1 - row_skip_cost, (float)band_index)) /
                                                    (1 - powf(1 - row_skip_cost, (float)band_count));
    return (int)lroundf(fraction * (float)row_count);
}

static bool add_split_bands(BandSchedule *schedule, TextureBuild *build, int band_count) {
    const Image *image = build->image;
    int level_index = 1;
    while (level_index < get_last_level_index(build) && image->height >> level_index > MAX_SPLIT_LEVEL_HEIGHT)
        level_index++;
    level_index = MIN(level_index, get_last_level_index(build));
    const int row_count = get_mip_size(image->height, level_index);
    Texel *last_level_texels = nullptr;
    if (level_index < get_last_level_index(build) &&
        !(last_level_texels = allocate_aligned(
              (size_t)row_count * (size_t)get_mip_size(image->width, level_index), sizeof(Texel))))
        return false;
    const float row_skip_cost = image_get_row_skip_cost(image);
    for (int i = 0; i < band_count; i++) {
        const RowRange rows = {compute_band_start_row(i, band_count, row_skip_cost, row_count),
                               compute_band_start_row(i + 1, band_count, row_skip_cost, row_count)};
        if (rows.begin < rows.end)
            schedule->tasks.items[schedule->tasks.count++] =
                (BandTask){build, .band = {level_index, rows, last_level_texels}};
    }
    return true;
}

// `thread_count` is the number of threads that are assigned to `build`.
static bool add_bands(BandSchedule *schedule, TextureBuild *build, size_t thread_count) {
    const size_t max_band_count = build->image->pixels ? MAX_BAND_COUNT : MAX_FILE_BAND_COUNT;
    const int band_count = (int)MIN(
        MIN(thread_count, image_get_pixel_count(build->image) / MIN_BAND_PIXEL_COUNT), max_band_count);
    if (!array_reserve(&schedule->tasks, schedule->tasks.count + (size_t)MAX(band_count, 1)))
        return false;
    if (band_count > 1 && image_get_row_skip_cost(build->image) < 1)
        return add_split_bands(schedule, build, band_count);
    const int level_index = get_last_level_index(build);
    schedule->tasks.items[schedule->tasks.count++] = (BandTask){
        build, .band = {level_index, .rows = {0, get_mip_size(build->image->height, level_index)}}};
    return true;
}

// Threads dequeue the bands in order, so that the short bands are last.
static void run_bands(void *band_schedule, size_t, size_t, int) {
    BandSchedule *schedule = band_schedule;
    for (size_t i = schedule->next_task_index++; i < schedule->tasks.count; i = schedule->next_task_index++) {
        BandTask *task = &schedule->tasks.items[i];
        if (check_not_cancelled(schedule->is_cancelled, &task->error) &&
            mip_filter_run_band(task->build, task->band, schedule->is_cancelled, &task->error))
            task->error.code = TINCT_ERROR_NONE;
    }
}

// Visits the bands backward, so that a build's first band is last, and its first error is reported.
static void finish_builds(const BandSchedule *schedule, ThreadPool *pool) {
    for (size_t i = schedule->tasks.count; i-- > 0;) {
        const BandTask *task = &schedule->tasks.items[i];
        TextureBuild *build = task->build;
        if (task->error.code != TINCT_ERROR_NONE)
            build->error = task->error;
        if (task->band.rows.begin > 0)
            continue;
        if (build->error.code == TINCT_ERROR_NONE &&
            (!task->band.last_level_texels ||
             mip_filter_finish_levels(build, task->band.last_level_index, task->band.last_level_texels,
                                      &build->error)))
            texture_pad_texels(build, pool);
        free(task->band.last_level_texels);
    }
}

static size_t sum_pixel_counts(const TextureBuild *builds, size_t build_count) {
    size_t pixel_count = 0;
    for (size_t i = 0; i < build_count; i++)
        pixel_count += image_get_pixel_count(builds[i].image);
    return pixel_count;
}

// A build's thread count is proportional to its pixel count. The last `build_count` % `thread_count` builds
// share all threads, which would otherwise be idle.
static void run_concurrent_builds(TextureBuild *builds, size_t build_count, ThreadPool *pool,
                                  const atomic_bool *is_cancelled) {
    BandSchedule schedule = {.is_cancelled = is_cancelled};
    const size_t thread_count = (size_t)thread_pool_get_thread_count(pool);
    const size_t remainder_start_index = build_count - build_count % thread_count;
    size_t pixel_count = sum_pixel_counts(builds, build_count);
    for (size_t i = 0; i < build_count; i++) {
        if (i == remainder_start_index)
            pixel_count = sum_pixel_counts(builds + i, build_count - i);
        builds[i].error.code = TINCT_ERROR_NONE;
        if (!add_bands(&schedule, &builds[i],
                       (thread_count * image_get_pixel_count(builds[i].image) + pixel_count / 2) /
                           pixel_count))
            set_memory_error(&builds[i].error);
    }
    thread_pool_run(pool, MIN(schedule.tasks.count, thread_count), 1, run_bands, &schedule);
    finish_builds(&schedule, pool);
    free(schedule.tasks.items);
}

// Returns the length of the longest prefix of `builds` whose decoders fit MAX_DECODING_BYTE_COUNT, and at
// least 1.
static size_t count_concurrent_builds(const TextureBuild *builds, size_t build_count, size_t thread_count) {
    size_t byte_count_sum = 0;
    size_t max_byte_count = 0;
    for (size_t i = 0; i < build_count; i++) {
        const size_t byte_count = image_get_decoding_byte_count(builds[i].image);
        byte_count_sum += byte_count;
        max_byte_count = MAX(max_byte_count, byte_count);
        if (i > 0 && byte_count > 0 &&
            MIN(byte_count_sum, thread_count * max_byte_count) > MAX_DECODING_BYTE_COUNT)
            return i;
    }
    return build_count;
}

void texture_run_builds(TextureBuild *builds, size_t build_count, ThreadPool *pool,
                        const atomic_bool *is_cancelled) {
    const size_t thread_count = (size_t)thread_pool_get_thread_count(pool);
    for (size_t first_build_index = 0; first_build_index < build_count;) {
        const size_t concurrent_build_count = count_concurrent_builds(
            builds + first_build_index, build_count - first_build_index, thread_count);
        run_concurrent_builds(builds + first_build_index, concurrent_build_count, pool, is_cancelled);
        first_build_index += concurrent_build_count;
    }
}
