#include "output/ffmpeg_command.h"

#include "output/container.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(2) static void append_text(FfmpegCommand *command, const char *format, ...) {
    const size_t text_length = strlen(command->text);
    va_list arguments;
    va_start(arguments);
    vsnprintf(command->text + text_length, sizeof command->text - text_length, format, arguments);
    va_end(arguments);
}

// Converts to BT.709 and tags the video, since players otherwise infer the color space from the size. The
// transfer function remains sRGB. ffmpeg 5 reads the tags from the output options, and ffmpeg 9 from the
// frames, which setparams sets.
static void append_color_conversion(FfmpegCommand *command, const char *pixel_format) {
    append_text(command,
                "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=%s,"
                "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
                " -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv",
                pixel_format);
}

// Widely supported H.264 has 4:2:0 chroma, which requires even dimensions; padding repeats the edge pixels.
static void append_mp4_options(FfmpegCommand *command, const TinctWriterOptions *options, bool is_seekable) {
    const int right_padding = options->width % 2;
    const int bottom_padding = options->height % 2;
    append_text(command, " -vf ");
    if (right_padding || bottom_padding)
        append_text(command, "pad=iw+%d:ih+%d,fillborders=right=%d:bottom=%d,", right_padding, bottom_padding,
                    right_padding, bottom_padding);
    append_color_conversion(command, "yuv420p");
    append_text(command, " -c:v libx264 -preset veryfast -crf %d -movflags %s -f mp4",
                45 - options->quality * 3 / 10, is_seekable ? "+faststart" : "frag_keyframe+empty_moov");
}

// A CRC-32 element would not match once the output mark has replaced its placeholder.
static void append_webm_options(FfmpegCommand *command, const TinctWriterOptions *options) {
    append_text(command, " -vf ");
    append_color_conversion(command, options->transparent ? "yuva420p" : "yuv420p");
    append_text(
        command,
        " -c:v libvpx-vp9 -deadline realtime -cpu-used 6 -row-mt 1 -b:v 0 -crf %d -write_crc32 0 -f webm",
        60 - options->quality * 4 / 10);
}

static void append_format_options(FfmpegCommand *command, const TinctWriterOptions *options,
                                  bool is_seekable) {
    switch (format_get_id(options->format)) {
    case FORMAT_MP4:
        append_mp4_options(command, options, is_seekable);
        break;
    case FORMAT_WEBM:
        append_webm_options(command, options);
        break;
    default:
        append_text(command,
                    " -pix_fmt bgra -c:v libwebp_anim -quality %d -compression_level 2 -loop 0 -f webp",
                    options->quality);
    }
}

FfmpegCommand ffmpeg_build_command(const TinctWriterOptions *options, double fps, bool is_seekable) {
    FfmpegCommand command = {"ffmpeg -nostdin -loglevel error -xerror -y -f rawvideo -pix_fmt rgba"};
    // The frame rate is a fraction, because the locale's decimal separator may be a comma.
    append_text(&command,
                " -video_size %dx%d -framerate %lld/1000000 -i pipe:0 -threads %d -fflags +bitexact",
                options->width, options->height, llround(fps * 1e6), options->threads);
    append_format_options(&command, options, is_seekable);
    // The file protocol lets the muxer seek back to write sizes and indexes.
    const MarkPlaceholder placeholder = container_get_placeholder();
    if (is_seekable)
        append_text(&command, " -metadata comment=%s file:/proc/self/fd/1", placeholder.text);
    else
        append_text(&command, " pipe:1");
    return command;
}
