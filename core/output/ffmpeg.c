// Some ffmpeg versions exit with status 0 after a failed write, and others log errors for a valid file, so
// neither the status nor the log proves success. Output that needs no seeking is therefore read from a pipe
// and written by this process, and every file's structure is checked.
#include "output/ffmpeg.h"

#include "base/descriptor.h"
#include "output/container.h"
#include "output/ffmpeg_command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t MAX_ARGUMENT_COUNT = 96;
constexpr int PIPE_CAPACITY = 1 << 20;
constexpr size_t FORWARD_BLOCK_SIZE = 64 << 10;

static SourceLocation get_output_location(const FfmpegEncoder *encoder) {
    return (SourceLocation){.file = encoder->destination->name};
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

// ---- Starting ----

// `streams` receives the descriptors of the ffmpeg process.
static bool create_streams(FfmpegEncoder *encoder, bool is_seekable, StandardStreams *streams) {
    encoder->log_descriptor = descriptor_move_above_standard(memfd_create("ffmpeg log", MFD_CLOEXEC));
    streams->error = encoder->log_descriptor;
    int pipe_descriptors[2];
    if (encoder->log_descriptor < 0 || !descriptor_create_pipe(pipe_descriptors))
        return false;
    streams->input = pipe_descriptors[0];
    encoder->input_pipe = pipe_descriptors[1];
    fcntl(encoder->input_pipe, F_SETPIPE_SZ, PIPE_CAPACITY);
    fcntl(encoder->input_pipe, F_SETFL, O_NONBLOCK);
    if (is_seekable) {
        streams->output = fcntl(encoder->destination->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return streams->output >= 0;
    }
    if (!descriptor_create_pipe(pipe_descriptors))
        return false;
    encoder->output_pipe = pipe_descriptors[0];
    streams->output = pipe_descriptors[1];
    fcntl(encoder->output_pipe, F_SETPIPE_SZ, PIPE_CAPACITY);
    return true;
}

static bool start_process(FfmpegEncoder *encoder, FfmpegCommand command, StandardStreams streams,
                          TinctError *error) {
    const char *arguments[MAX_ARGUMENT_COUNT + 1] = {};
    char *cursor = command.text;
    for (size_t i = 0; cursor && i < MAX_ARGUMENT_COUNT; i++)
        arguments[i] = strsep(&cursor, " ");
    TinctError cause;
    if (subprocess_start_program(&encoder->process, arguments, streams, &cause))
        return true;
    return set_error_at(error, cause.code, get_output_location(encoder), "%s",
                        cause.code != TINCT_ERROR_NOT_FOUND
                            ? cause.message
                            : "this format needs the program ffmpeg, which is not on the PATH; "
                              "install it, or write an animated .png");
}

bool ffmpeg_start_encoder(FfmpegEncoder *encoder, const TinctWriterOptions *options, double fps,
                          const Destination *destination, TinctError *error) {
    const FormatId format = format_get_id(options->format);
    *encoder = (FfmpegEncoder){.format = format,
                               .destination = destination,
                               .input_pipe = -1,
                               .output_pipe = -1,
                               .log_descriptor = -1};
    const bool is_seekable = !destination->is_stream && (format == FORMAT_MP4 || format == FORMAT_WEBM);
    StandardStreams streams = {-1, -1, -1};
    const bool is_started =
        create_streams(encoder, is_seekable, &streams)
            ? start_process(encoder, ffmpeg_build_command(options, fps, is_seekable), streams, error)
            : destination_set_io_error(destination, "create the pipes for ffmpeg", error);
    close_descriptor(&streams.input);
    close_descriptor(&streams.output);
    return is_started;
}

// ---- Encoding ----

// Copies one block from `output_pipe` to the destination, or closes `output_pipe` at end of file.
static bool forward_output(FfmpegEncoder *encoder, TinctError *error) {
    uint8_t block[FORWARD_BLOCK_SIZE];
    const ssize_t byte_count = TEMP_FAILURE_RETRY(read(encoder->output_pipe, block, sizeof block));
    if (byte_count < 0)
        return destination_set_io_error(encoder->destination, "read the output of ffmpeg", error);
    if (byte_count == 0)
        close_descriptor(&encoder->output_pipe);
    encoder->forwarded_size += (size_t)byte_count;
    return destination_write(encoder->destination, block, (size_t)byte_count, error);
}

// Reports `wait_status` and the start of the log, on one line.
static bool set_ffmpeg_error(const FfmpegEncoder *encoder, int wait_status, TinctError *error) {
    char log_text[400] = "";
    ssize_t log_length = pread(encoder->log_descriptor, log_text, sizeof log_text - 1, 0);
    while (log_length > 0 && log_text[log_length - 1] == '\n')
        log_text[--log_length] = '\0';
    for (char *newline = strchr(log_text, '\n'); newline; newline = strchr(newline, '\n'))
        *newline = ' ';
    char cause[64] = "incomplete output";
    if (WIFSIGNALED(wait_status))
        snprintf(cause, sizeof cause, "%s", strsignal(WTERMSIG(wait_status)));
    else if (wait_status != 0)
        snprintf(cause, sizeof cause, "exit status %d", WEXITSTATUS(wait_status));
    return set_error_at(error, TINCT_ERROR_IO, get_output_location(encoder), "ffmpeg failed: %s%s%s", cause,
                        log_length > 0 ? "; " : "", log_text);
}

static bool wait_for_exit(FfmpegEncoder *encoder, int *wait_status, TinctError *error) {
    close_descriptor(&encoder->input_pipe);
    while (encoder->output_pipe >= 0)
        if (!forward_output(encoder, error))
            return false;
    *wait_status = subprocess_wait(&encoder->process);
    return true;
}

bool ffmpeg_write_frame(FfmpegEncoder *encoder, const uint8_t *pixels, size_t byte_count, TinctError *error) {
    for (size_t offset = 0; offset < byte_count;) {
        struct pollfd poll_descriptors[] = {{.fd = encoder->input_pipe, .events = POLLOUT},
                                            {.fd = encoder->output_pipe, .events = POLLIN}};
        poll(poll_descriptors, 2, -1);
        if (poll_descriptors[1].revents && !forward_output(encoder, error))
            return false;
        const ssize_t written_size = write(encoder->input_pipe, pixels + offset, byte_count - offset);
        int wait_status = 0;
        if (written_size < 0 && errno != EAGAIN && errno != EINTR)
            return wait_for_exit(encoder, &wait_status, error) &&
                   set_ffmpeg_error(encoder, wait_status, error);
        offset += written_size > 0 ? (size_t)written_size : 0;
    }
    return true;
}

static bool has_complete_output(const FfmpegEncoder *encoder) {
    return encoder->destination->is_stream
               ? encoder->forwarded_size > 0
               : container_is_complete(encoder->format, encoder->destination->descriptor);
}

bool ffmpeg_finish_encoding(FfmpegEncoder *encoder, TinctError *error) {
    int wait_status = 0;
    return wait_for_exit(encoder, &wait_status, error) &&
           ((wait_status == 0 && has_complete_output(encoder)) ||
            set_ffmpeg_error(encoder, wait_status, error));
}

void ffmpeg_stop_encoder(FfmpegEncoder *encoder) {
    if (!encoder->destination)
        return;
    subprocess_kill(&encoder->process);
    close_descriptor(&encoder->input_pipe);
    close_descriptor(&encoder->output_pipe);
    close_descriptor(&encoder->log_descriptor);
}
