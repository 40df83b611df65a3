// One output file of any format, written frame by frame.
#pragma once

#include "output/exr.h"
#include "output/gif/gif.h"
#include "output/png.h"

typedef struct OutputFile OutputFile;

// A writer's frame layout, and the format's encoder state that persists between files, if any.
typedef struct FrameEncoder {
    FrameLayout layout;
    PngEncoder *png;
    ExrEncoder *exr;
    GifEncoder *gif;
} FrameEncoder;

// `encoder` must be zero except for its layout, and requires frame_encoder_release even after a failure.
[[nodiscard]] bool frame_encoder_initialize(FrameEncoder *encoder, const TinctWriterOptions *options,
                                            TinctError *error);
void frame_encoder_release(FrameEncoder *encoder);

// `options` has its defaults resolved, and outlives the file.
OutputFile *output_file_open(const TinctWriterOptions *options, const char *path, int frame_count,
                             TinctFileOptions file_options, TinctError *error);
// The last frame marks and commits `file`. `pixels` has SIMD_PADDING, and may be modified.
// The calling thread must block SIGPIPE.
[[nodiscard]] bool output_file_add_frame(OutputFile *file, uint8_t *pixels, const FrameEncoder *encoder,
                                         TinctError *error);
// Discards `file` unless it was committed.
void output_file_close(OutputFile *file);
