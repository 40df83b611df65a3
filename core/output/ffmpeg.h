// MP4, WebM and animated WebP, encoded by an ffmpeg subprocess.
#pragma once

#include "base/subprocess.h"
#include "output/destination.h"
#include "output/format.h"

// WebM and WebP timestamps are in milliseconds.
constexpr double MIN_VIDEO_FPS = 0.001;
constexpr double MAX_VIDEO_FPS = 1000;

// The zero value is an encoder that is not running.
typedef struct FfmpegEncoder {
    Subprocess process;
    FormatId format;
    const Destination *destination;
    int input_pipe;        // receives raw frames
    int output_pipe;       // -1 at end of file, or if ffmpeg writes to the destination directly
    int log_descriptor;    // ffmpeg's standard error
    size_t forwarded_size; // bytes copied from `output_pipe` to the destination
} FfmpegEncoder;

// `fps` replaces `options->fps`, and is from MIN_VIDEO_FPS to MAX_VIDEO_FPS.
[[nodiscard]] bool ffmpeg_start_encoder(FfmpegEncoder *encoder, const TinctWriterOptions *options, double fps,
                                        const Destination *destination, TinctError *error);
// The calling thread must block SIGPIPE.
[[nodiscard]] bool ffmpeg_write_frame(FfmpegEncoder *encoder, const uint8_t *pixels, size_t byte_count,
                                      TinctError *error);
// Blocks until ffmpeg exits. Succeeds only if its exit status is 0 and its output is complete.
[[nodiscard]] bool ffmpeg_finish_encoding(FfmpegEncoder *encoder, TinctError *error);
// Kills ffmpeg if it is running, and releases the descriptors.
void ffmpeg_stop_encoder(FfmpegEncoder *encoder);
