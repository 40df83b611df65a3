#include "output/output_file.h"

#include "base/memory.h"
#include "output/container.h"
#include "output/ffmpeg.h"
#include "output/lossy.h"
#include "output/mark.h"

#include <math.h>
#include <unistd.h>

struct OutputFile {
    const TinctWriterOptions *options;
    FormatId format;
    int frame_count, next_frame_index;
    TinctFingerprint fingerprint;
    Destination destination;
    FfmpegEncoder ffmpeg;
};

bool frame_encoder_initialize(FrameEncoder *encoder, const TinctWriterOptions *options, TinctError *error) {
    switch (format_get_id(options->format)) {
    case FORMAT_PNG:
        encoder->png = png_encoder_create(options, encoder->layout.kinds[0], error);
        return encoder->png != nullptr;
    case FORMAT_EXR:
        encoder->exr = exr_encoder_create(options, &encoder->layout, error);
        return encoder->exr != nullptr;
    case FORMAT_GIF:
        encoder->gif = gif_encoder_create(options, error);
        return encoder->gif != nullptr;
    default:
        return true;
    }
}

void frame_encoder_release(FrameEncoder *encoder) {
    png_encoder_destroy(encoder->png);
    exr_encoder_destroy(encoder->exr);
    gif_encoder_destroy(encoder->gif);
}

static bool is_encoded_by_ffmpeg(const OutputFile *file) {
    return file->format == FORMAT_MP4 || file->format == FORMAT_WEBM ||
           (file->format == FORMAT_WEBP && file->frame_count > 1);
}

// The frame rate of a single frame is unrestricted, since the rate has no effect.
static bool check_frame_rate(const OutputFile *file, double min_fps, double max_fps, TinctError *error) {
    const double fps = file->options->fps;
    return file->frame_count == 1 || (fps >= min_fps && fps <= max_fps) ||
           set_limit_error(
               error, (SourceLocation){.file = file->destination.name},
               "%s supports %g to %g frames per second (fps=%g); change the frame rate or the format",
               file->options->format->name, min_fps, max_fps, fps);
}

static bool start_encoding(OutputFile *file, TinctError *error) {
    if (file->format == FORMAT_GIF)
        return check_frame_rate(file, MIN_GIF_FPS, MAX_GIF_FPS, error);
    const double clamped_fps = fmin(fmax(file->options->fps, MIN_VIDEO_FPS), MAX_VIDEO_FPS);
    return !is_encoded_by_ffmpeg(file) ||
           (check_frame_rate(file, MIN_VIDEO_FPS, MAX_VIDEO_FPS, error) &&
            ffmpeg_start_encoder(&file->ffmpeg, file->options, clamped_fps, &file->destination, error));
}

// Marking needs a seekable file. A still image for a stream is buffered, so that its bytes equal those of a
// file; an animation is streamed without a mark.
static bool prepare_for_mark(OutputFile *file, TinctError *error) {
    Destination *destination = &file->destination;
    if (destination->is_stream && (file->frame_count > 1 || file->format == FORMAT_RGBA))
        return true;
    if (destination->is_stream && !destination_buffer_stream(destination, error))
        return false;
    return lseek(destination->descriptor, (off_t)container_get_reserved_size(file->format), SEEK_SET) >= 0 ||
           destination_set_io_error(destination, "seek", error);
}

OutputFile *output_file_open(const TinctWriterOptions *options, const char *path, int frame_count,
                             TinctFileOptions file_options, TinctError *error) {
    if (frame_count > 1 && !options->format->animates) {
        set_input_error(error, (SourceLocation){.file = path},
                        "one %s file cannot store %d frames; number the files with {frame}",
                        options->format->name, frame_count);
        return nullptr;
    }
    OutputFile *file = allocate_zeroed(1, sizeof *file);
    if (!file) {
        set_memory_error(error);
        return nullptr;
    }
    file->options = options;
    file->format = format_get_id(options->format);
    file->frame_count = frame_count;
    file->fingerprint = file_options.fingerprint;
    if (destination_open(&file->destination, path, file_options.can_overwrite, error) &&
        prepare_for_mark(file, error) && start_encoding(file, error))
        return file;
    output_file_close(file);
    return nullptr;
}

// Blends sRGB-encoded values, as a browser does for a transparent image on a white page.
static void composite_over_white(uint8_t *pixels, size_t byte_count) {
    for (uint8_t *pixel = pixels; pixel < pixels + byte_count; pixel += 4) {
        const unsigned alpha = pixel[3];
        if (alpha == 255)
            continue;
        for (int channel = 0; channel < 3; channel++)
            pixel[channel] = (uint8_t)(255 - ((255U - pixel[channel]) * alpha + 127) / 255);
        pixel[3] = 255;
    }
}

static void quantize_output(const FrameEncoder *encoder, uint8_t *pixels, size_t pixel_count) {
    const TinctOutputKind kind = encoder->layout.kinds[0];
    if (kind == TINCT_OUTPUT_DEPTH && encoder->png)
        png_encoder_set_depth_range(encoder->png, quantize_depth(pixels, pixel_count, true));
    else if (kind == TINCT_OUTPUT_DEPTH)
        quantize_depth(pixels, pixel_count, false);
    else if (kind == TINCT_OUTPUT_NORMAL)
        quantize_normals(pixels, pixel_count);
    else if (kind == TINCT_OUTPUT_ID)
        quantize_ids(pixels, pixel_count);
}

static bool encode_frame(OutputFile *file, uint8_t *pixels, const FrameEncoder *encoder, TinctError *error) {
    if (file->format == FORMAT_EXR)
        return exr_encode_image(encoder->exr, pixels, &file->destination, error);
    const TinctWriterOptions *options = file->options;
    const size_t byte_count = 4 * (size_t)options->width * (size_t)options->height;
    quantize_output(encoder, pixels, byte_count / 4);
    if (options->transparent && !options->format->has_alpha)
        composite_over_white(pixels, byte_count);
    if (is_encoded_by_ffmpeg(file))
        return ffmpeg_write_frame(&file->ffmpeg, pixels, byte_count, error);
    switch (file->format) {
    case FORMAT_PNG:
        return png_encode_frame(encoder->png, pixels, file->next_frame_index, file->frame_count,
                                &file->destination, error);
    case FORMAT_GIF:
        return gif_encode_frame(encoder->gif, pixels, file->next_frame_index, file->frame_count,
                                &file->destination, error);
    case FORMAT_JPEG:
        return jpeg_encode_image(options, pixels, &file->destination, error);
    case FORMAT_WEBP:
        return webp_encode_image(options, pixels, &file->destination, error);
    default:
        return destination_write(&file->destination, pixels, byte_count, error);
    }
}

static bool finish_file(OutputFile *file, TinctError *error) {
    Destination *destination = &file->destination;
    if (is_encoded_by_ffmpeg(file) && !ffmpeg_finish_encoding(&file->ffmpeg, error))
        return false;
    if (!destination->is_stream && !mark_write(destination->descriptor, file->options, file->fingerprint))
        return destination_set_io_error(destination, "write the output mark", error);
    return destination_commit(destination, error);
}

bool output_file_add_frame(OutputFile *file, uint8_t *pixels, const FrameEncoder *encoder,
                           TinctError *error) {
    return encode_frame(file, pixels, encoder, error) &&
           (++file->next_frame_index < file->frame_count || finish_file(file, error));
}

void output_file_close(OutputFile *file) {
    if (!file)
        return;
    ffmpeg_stop_encoder(&file->ffmpeg);
    destination_close(&file->destination);
    free(file);
}
