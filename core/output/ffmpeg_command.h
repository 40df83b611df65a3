// The ffmpeg command line for each format.
#pragma once

#include <tinct/output.h>

// Space-separated arguments. No argument contains user text: ffmpeg reads descriptor 0 and writes
// descriptor 1.
typedef struct FfmpegCommand {
    char text[1024];
} FfmpegCommand;

// If `is_seekable`, descriptor 1 is a regular file, and the output has the placeholder of the output mark.
FfmpegCommand ffmpeg_build_command(const TinctWriterOptions *options, double fps, bool is_seekable);
