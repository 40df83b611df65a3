// Implements tinct/output.h. A writer is double-buffered: the caller fills the current frame while the
// encoder thread encodes the previous frame.
#include "api/arguments.h"
#include "base/cpu.h"
#include "base/limits.h"
#include "base/memory.h"
#include "output/mark.h"
#include "output/output_file.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

constexpr int DEFAULT_QUALITY = 90;
constexpr double DEFAULT_FPS = 30;

typedef struct EncodeTask {
    OutputFile *file; // nullptr terminates the encoder thread
    uint8_t *pixels;
    bool is_last_frame; // the encoder thread then closes `file`
} EncodeTask;

struct TinctWriter {
    TinctWriterOptions options;
    FrameEncoder encoder;
    uint8_t *pixels;  // the caller's buffer
    OutputFile *file; // nullptr once the file's last frame is submitted
    int remaining_frame_count;

    pthread_t thread;
    bool has_thread, has_pending_task;
    sem_t task_submitted, task_completed;

    // Owned by the encoder thread while a task is pending.
    EncodeTask task;
    bool has_failed;
    TinctError encode_error;
    double encode_seconds;
};

const TinctFormat *tinct_format_at(size_t index) {
    return format_get(index);
}

const TinctFormat *tinct_format_find(const char *name, TinctError *error) {
    return check_argument(name, error) ? format_find(name, error) : nullptr;
}

bool tinct_inspect_output(const char *path, TinctOutputInfo *info, TinctError *error) {
    return check_argument(path, error) && check_argument(info, error) && mark_inspect_file(path, info, error);
}

static void wait_for_semaphore(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *run_encoder_thread(void *context) {
    TinctWriter *writer = context;
    const EncodeTask *task = &writer->task;
    for (;;) {
        wait_for_semaphore(&writer->task_submitted);
        if (!task->file)
            return nullptr;
        const double start_time = get_monotonic_seconds();
        writer->has_failed =
            !output_file_add_frame(task->file, task->pixels, &writer->encoder, &writer->encode_error);
        if (task->is_last_frame)
            output_file_close(task->file);
        writer->encode_seconds += get_monotonic_seconds() - start_time;
        sem_post(&writer->task_completed);
    }
}

// The thread blocks all signals, so SIGPIPE and SIGXFSZ become write errors and do not terminate the process.
static bool start_encoder_thread(TinctWriter *writer, TinctError *error) {
    sigset_t full_mask;
    sigset_t previous_mask;
    sigfillset(&full_mask);
    pthread_sigmask(SIG_SETMASK, &full_mask, &previous_mask);
    const int error_number = pthread_create(&writer->thread, nullptr, run_encoder_thread, writer);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    writer->has_thread = error_number == 0;
    return writer->has_thread ||
           set_error(error, TINCT_ERROR_IO, "cannot start the encoder thread: %s", strerror(error_number));
}

static bool check_writer_options(const TinctWriterOptions *options, const char *function_name,
                                 TinctError *error) {
    constexpr TinctErrorCode ERROR_CODE = TINCT_ERROR_INVALID_ARGUMENT;
    if (format_get_id(options->format) == FORMAT_COUNT)
        return set_error(error, ERROR_CODE,
                         "%s: format must be a result of tinct_format_at or tinct_format_find",
                         function_name);
    if (MIN(options->width, options->height) < 1 ||
        MAX(options->width, options->height) > MAX_FRAME_DIMENSION)
        return set_error(error, ERROR_CODE, "%s: width and height must be from 1 to %d (size=%dx%d)",
                         function_name, (int)MAX_FRAME_DIMENSION, options->width, options->height);
    if (options->quality < 0 || options->quality > 100)
        return set_error(error, ERROR_CODE,
                         "%s: quality must be from 1 to 100, or 0 for the default (quality=%d)",
                         function_name, options->quality);
    return (isfinite(options->fps) && options->fps >= 0) ||
           set_error(error, ERROR_CODE, "%s: fps must be finite and >= 0 (fps=%g)", function_name,
                     options->fps);
}

static bool initialize_writer(TinctWriter *writer, TinctWriterOptions options, FrameLayout layout,
                              TinctError *error) {
    sem_init(&writer->task_submitted, 0, 0);
    sem_init(&writer->task_completed, 0, 0);
    options.quality = options.quality > 0 ? options.quality : DEFAULT_QUALITY;
    options.fps = options.fps > 0 ? options.fps : DEFAULT_FPS;
    options.threads = options.threads > 0 ? MIN(options.threads, (int)MAX_THREADS) : cpu_get_core_count();
    options.transparent &= layout.kinds[0] == TINCT_OUTPUT_COLOR;
    writer->options = options;
    writer->encoder.layout = layout;
    // A still image never accesses the second buffer, so that buffer's pages are not committed.
    writer->pixels = allocate_aligned(layout.byte_count, 1);
    writer->task.pixels = allocate_aligned(layout.byte_count, 1);
    if (!writer->pixels || !writer->task.pixels)
        return set_memory_error(error);
    return frame_encoder_initialize(&writer->encoder, &options, error) && start_encoder_thread(writer, error);
}

static TinctWriter *create_writer(const TinctWriterOptions *options, const TinctOutputKind *kinds,
                                  size_t kind_count, const char *function_name, TinctError *error) {
    if (!check_writer_options(options, function_name, error) ||
        !check_format_supports_outputs(options->format, kinds, kind_count, error))
        return nullptr;
    const FrameLayout layout = make_frame_layout(kinds, kind_count, options->width, options->height);
    TinctWriter *writer = allocate_zeroed(1, sizeof *writer);
    if (writer ? initialize_writer(writer, *options, layout, error) : set_memory_error(error))
        return writer;
    tinct_writer_destroy(writer);
    return nullptr;
}

TinctWriter *tinct_writer_create(const TinctWriterOptions *options, TinctError *error) {
    return check_argument(options, error)
               ? create_writer(options, &(TinctOutputKind){TINCT_OUTPUT_COLOR}, 1, __func__, error)
               : nullptr;
}

TinctWriter *tinct_writer_create_for_outputs(const TinctWriterOptions *options, const TinctOutputKind *kinds,
                                             size_t kind_count, TinctError *error) {
    return check_argument(options, error) && check_argument(kinds, error)
               ? create_writer(options, kinds, kind_count, __func__, error)
               : nullptr;
}

void tinct_writer_destroy(TinctWriter *writer) {
    if (!writer)
        return;
    if (writer->has_thread) {
        tinct_writer_flush(writer, nullptr);
        writer->task.file = nullptr;
        sem_post(&writer->task_submitted);
        pthread_join(writer->thread, nullptr);
    }
    output_file_close(writer->file);
    frame_encoder_release(&writer->encoder);
    sem_destroy(&writer->task_submitted);
    sem_destroy(&writer->task_completed);
    free(writer->task.pixels);
    free(writer->pixels);
    free(writer);
}

bool tinct_writer_open_file(TinctWriter *writer, const char *path, int frame_count,
                            const TinctFileOptions *options, TinctError *error) {
    if (!check_argument(writer, error) || !check_argument(path, error) || !check_argument(options, error))
        return false;
    if (frame_count < 1)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "cannot open '%s': frame_count must be >= 1 (frame_count=%d)", path, frame_count);
    if (writer->file)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "cannot open '%s': the previous file is incomplete (%d frames not submitted)", path,
                         writer->remaining_frame_count);
    writer->file = output_file_open(&writer->options, path, frame_count, *options, error);
    writer->remaining_frame_count = frame_count;
    return writer->file;
}

bool tinct_writer_open(TinctWriter *writer, const char *path, int frame_count, TinctError *error) {
    return check_argument(writer, error) && check_argument(path, error) &&
           tinct_writer_open_file(writer, path, frame_count, &(TinctFileOptions){.can_overwrite = true},
                                  error);
}

uint8_t *tinct_writer_pixels(TinctWriter *writer) {
    return writer ? writer->pixels : nullptr;
}

TinctRenderOutput tinct_writer_get_output(TinctWriter *writer, size_t index) {
    if (!writer || index >= writer->encoder.layout.output_count)
        return (TinctRenderOutput){};
    const FrameLayout *layout = &writer->encoder.layout;
    return (TinctRenderOutput){layout->kinds[index], .data = writer->pixels + layout->offsets[index]};
}

bool tinct_writer_submit(TinctWriter *writer, TinctError *error) {
    if (!check_argument(writer, error))
        return false;
    if (!writer->file)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "tinct_writer_submit: no file is open; call tinct_writer_open");
    if (!tinct_writer_flush(writer, error))
        return false;
    uint8_t *idle_buffer = writer->task.pixels;
    writer->task = (EncodeTask){.file = writer->file,
                                .pixels = writer->pixels,
                                .is_last_frame = --writer->remaining_frame_count == 0};
    writer->pixels = idle_buffer;
    if (writer->task.is_last_frame)
        writer->file = nullptr;
    writer->has_pending_task = true;
    sem_post(&writer->task_submitted);
    return true;
}

bool tinct_writer_flush(TinctWriter *writer, TinctError *error) {
    if (!check_argument(writer, error))
        return false;
    if (writer->has_pending_task)
        wait_for_semaphore(&writer->task_completed);
    writer->has_pending_task = false;
    if (writer->has_failed && error)
        *error = writer->encode_error;
    return !writer->has_failed;
}

double tinct_writer_seconds(const TinctWriter *writer) {
    return writer ? writer->encode_seconds : 0;
}

static bool has_transparency(const uint8_t *pixels, size_t pixel_count) {
    for (size_t i = 0; i < pixel_count; i++)
        if (pixels[4 * i + 3] != 255)
            return true;
    return false;
}

bool tinct_write_picture(const char *path, const uint8_t *pixels, int width, int height, TinctError *error) {
    if (!check_argument(path, error) || !check_argument(pixels, error))
        return false;
    TinctWriterOptions options = {.format = format_find(path, error), .width = width, .height = height};
    if (!options.format || !check_writer_options(&options, __func__, error))
        return false;
    const size_t pixel_count = (size_t)width * (size_t)height;
    options.transparent = has_transparency(pixels, pixel_count);
    TinctWriter *writer = tinct_writer_create(&options, error);
    if (!writer)
        return false;
    memcpy(writer->pixels, pixels, 4 * pixel_count);
    const bool is_written = tinct_writer_open(writer, path, 1, error) && tinct_writer_submit(writer, error) &&
                            tinct_writer_flush(writer, error);
    tinct_writer_destroy(writer);
    return is_written;
}
