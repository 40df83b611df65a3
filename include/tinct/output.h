// Encoding frames to image, animation and video files.
//
// A file appears under its name only when it is complete, and is flushed to disk before it replaces another.
// Missing directories are created. The path "-" is standard output.
//
// Each file carries an output mark in its metadata: a record that identifies Tinct, with the caller's
// fingerprint and a hash of the file's content, and without any path, user name or timestamp. An animation
// that is written to a stream has no mark. An rgba file stores the mark in an extended attribute, if the file
// system supports extended attributes.
#ifndef TINCT_OUTPUT_H
#define TINCT_OUTPUT_H

#include "tinct.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TinctFormat {
    const char *name;  // also the usual file extension
    const char *alias; // an alternative extension, or NULL
    bool animates;     // a file can contain several frames
    bool has_alpha;    // if false, transparent frames are composited over white
} TinctFormat;

// The format at `index` in the list png, rgba, jpg, webp, gif, mp4, webm, exr; NULL if `index` is out of
// range. mp4, webm and animated webp require the ffmpeg program.
TINCT_EXPORT const TinctFormat *tinct_format_at(size_t index);
// `name` is a format name, or a path whose extension is a format name.
TINCT_EXPORT const TinctFormat *tinct_format_find(const char *name, TinctError *error);

// Writes one image in the format of the extension of `path`, replacing any existing file. `pixels` has the
// layout of TinctTarget, with a stride of 4 * width.
TINCT_EXPORT bool tinct_write_picture(const char *path, const uint8_t *pixels, int width, int height,
                                      TinctError *error);

// A writer encodes one frame on background threads while the caller renders the next. Only one thread at a
// time may use it.
//
//     tinct_writer_open(writer, "turn.gif", info.frames, &error);
//     for (int i = 0; i < info.frames; i++) {
//         tinct_render(scene, i / info.fps, &(TinctTarget){.pixels = tinct_writer_pixels(writer)}, &error);
//         tinct_writer_submit(writer, &error);
//     }
//     tinct_writer_flush(writer, &error);
typedef struct TinctWriter TinctWriter;

typedef struct TinctWriterOptions {
    const TinctFormat *format; // from tinct_format_at or tinct_format_find
    int width, height;
    double fps;       // 0 means 30; at most 50 for an animated gif
    bool transparent; // encode the alpha channel
    int quality;      // for lossy formats, from 1 to 100; 0 means 90
    int threads;      // thread count; 0 means the number of cores available to the process
} TinctWriterOptions;

// A caller-defined value that is stored in the output mark, such as a hash of the inputs and settings. All
// zeros means none.
typedef struct TinctFingerprint {
    uint8_t bytes[16];
} TinctFingerprint;

typedef struct TinctFileOptions {
    TinctFingerprint fingerprint;
    // If false, an existing file in the state TINCT_OUTPUT_UNMARKED is an error. The state is checked on
    // opening, and again on commit in case another process has created the file.
    bool can_overwrite;
} TinctFileOptions;

TINCT_EXPORT TinctWriter *tinct_writer_create(const TinctWriterOptions *options, TinctError *error);
// Creates a writer for the render outputs in `kinds`. An exr file stores them as layers, with at most one
// kind of color. Every other format requires a `kind_count` of 1 and rejects linear color, and ids require
// png or rgba. docs/command-line.md specifies the encodings.
TINCT_EXPORT TinctWriter *tinct_writer_create_for_outputs(const TinctWriterOptions *options,
                                                          const TinctOutputKind *kinds, size_t kind_count,
                                                          TinctError *error);
// Discards the open file of `writer` if that file has not received all its frames.
TINCT_EXPORT void tinct_writer_destroy(TinctWriter *writer);

// Opens `path` for the next `frame_count` frames. The previous file must have received all its frames.
TINCT_EXPORT bool tinct_writer_open_file(TinctWriter *writer, const char *path, int frame_count,
                                         const TinctFileOptions *options, TinctError *error);
// tinct_writer_open_file with `can_overwrite` set and no fingerprint.
TINCT_EXPORT bool tinct_writer_open(TinctWriter *writer, const char *path, int frame_count,
                                    TinctError *error);
// The buffer for the next frame, with a stride of 4 * width. Each submit changes the pointer.
TINCT_EXPORT uint8_t *tinct_writer_pixels(TinctWriter *writer);
// The part of the next frame's buffer for `kinds[index]`, to pass to tinct_render_outputs. The result's
// `data` is NULL if `index` is out of range.
TINCT_EXPORT TinctRenderOutput tinct_writer_get_output(TinctWriter *writer, size_t index);
// Queues the buffer for encoding. `error` may refer to the previous frame; after an encoding error,
// every submit and flush fails.
TINCT_EXPORT bool tinct_writer_submit(TinctWriter *writer, TinctError *error);
// Blocks until all submitted frames are written.
TINCT_EXPORT bool tinct_writer_flush(TinctWriter *writer, TinctError *error);
// The total encoding and writing time, as of the last flush.
TINCT_EXPORT double tinct_writer_seconds(const TinctWriter *writer);

typedef enum TinctOutputState {
    TINCT_OUTPUT_MISSING,
    TINCT_OUTPUT_SPECIAL,   // a directory, pipe, device or dangling symbolic link
    TINCT_OUTPUT_EMPTY,     // a regular file of 0 bytes
    TINCT_OUTPUT_UNMARKED,  // written by another program, or modified since Tinct wrote it
    TINCT_OUTPUT_TRUNCATED, // the beginning of a file that Tinct wrote
    TINCT_OUTPUT_COMPLETE,  // exactly the bytes that Tinct wrote
} TinctOutputState;

typedef struct TinctOutputInfo {
    TinctOutputState state;
    TinctFingerprint fingerprint; // zero unless the state is TINCT_OUTPUT_COMPLETE
} TinctOutputInfo;

// Classifies the file at `path` by its output mark, without decoding it: reads 4 KiB of a file that has no
// mark, and hashes a marked file. Fails only if an existing file cannot be read.
TINCT_EXPORT bool tinct_inspect_output(const char *path, TinctOutputInfo *info, TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
