// Images that retain their file's bytes instead of pixels, and are decoded on demand. Each function also
// accepts an image that is not deferred.
#pragma once

#include "image/image.h"
#include "image/row_sink.h"

// A reference-counted file in memory, which may contain several images.
typedef struct SharedFile SharedFile;

// Takes ownership of `heap_block` on success, and returns the first reference. Returns nullptr if allocation
// fails.
SharedFile *shared_file_create(const void *heap_block);
// `file` may be nullptr.
void shared_file_release(SharedFile *file);

// Decodes a small image, or an image whose format is not compressed. Otherwise reads only the header, and
// verifies the file's checksums and length; the image then has no `pixels`. Takes ownership of `bytes`, a
// heap block, also on failure. Thread-safe.
Image *image_open(Bytes bytes, const char *name, TinctError *error);
// Like image_open, for `bytes` inside `file`, which the image retains. If `file` is nullptr, `bytes` is
// copied.
Image *image_open_in_file(Bytes bytes, SharedFile *file, const char *name, TinctError *error);
// Called by image_destroy. `encoded_image` may be nullptr.
void encoded_image_destroy(EncodedImage *encoded_image);

// Passes the rows of `image` to `sink`. Thread-safe.
[[nodiscard]] bool image_read_rows(const Image *image, const RowSink *sink, TinctError *error);
// The bytes that one call of image_read_rows allocates for `image`, excluding row buffers.
size_t image_get_decoding_byte_count(const Image *image);
// The time that image_read_rows needs to skip a row, relative to the time to decode and filter a row. The
// cost is 1 if concurrent calls for separate row ranges would not save time.
float image_get_row_skip_cost(const Image *image);

// The functions below cache their result in the image, and are therefore not thread-safe for one image.

// Sets `image->pixels` until image_unload_pixels. A corrupt `image` is reported to `reporter`, and its pixels
// are white. In both functions, `image` may be nullptr.
[[nodiscard]] bool image_load_pixels(const Image *image, const Reporter *reporter, TinctError *error);
void image_unload_pixels(const Image *image);

// Whether at least one pixel of `image` is not opaque. Decodes up to the first such pixel. False if decoding
// fails.
bool image_is_translucent(const Image *image);

// Decodes all rows of `image`. Fails only if memory is exhausted: see image_is_corrupt.
[[nodiscard]] bool image_validate(const Image *image, TinctError *error);

// Marks `image` as corrupt, and returns true, if `cause` is an error of its file's content. Otherwise copies
// `cause` to `error`.
[[nodiscard]] bool image_record_decode_error(const Image *image, const TinctError *cause, TinctError *error);
bool image_is_corrupt(const Image *image);

// Makes image_report_corruption fail for `image`, which the user named directly.
void image_set_required(const Image *image);
// If `image` is corrupt, warns once that the texture is ignored. `reporter` may be nullptr.
[[nodiscard]] bool image_report_corruption(const Image *image, const Reporter *reporter, TinctError *error);
