// Generated frames for the output tests.
#pragma once

#include "support/support.h"

#include <tinct/output.h>

typedef void (*FrameGenerator)(uint8_t *pixels, const TinctWriterOptions *options, int frame_index);

// Horizontal bands of noise, constant color and gradient, which produce every DEFLATE block type.
void generate_bands(uint8_t *pixels, const TinctWriterOptions *options, int frame_index);

// `file_name` selects the format, and is relative to the temporary directory unless `file_name` is absolute.
bool write_frames_with_options(const char *file_name, TinctWriterOptions options,
                               TinctFileOptions file_options, int frame_count, FrameGenerator generate_frame,
                               TinctError *error);
// Like write_frames_with_options, with `can_overwrite` set.
bool write_frames(const char *file_name, TinctWriterOptions options, int frame_count,
                  FrameGenerator generate_frame, TinctError *error);

// Asserts that the image `file_name` equals frame 0 of generate_bands.
void assert_decoded_bands(const char *file_name, const TinctWriterOptions *options);

TinctOutputInfo inspect_temporary_file(const char *file_name);
