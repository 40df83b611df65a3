// The state and services shared by the readers of all formats.
#pragma once

#include "base/file_reader.h"
#include "base/hash.h"
#include "base/string_map.h"
#include "base/text.h"
#include "import/import.h"

typedef struct Archive Archive;

typedef struct Import {
    Scene *scene;
    Node *root; // created for this file; the reader may attach a mesh or child nodes
    const char *path;
    Bytes bytes; // followed by SIMD_PADDING zero bytes; a reader may call file_release early
    // For a ModelFormat with `is_streamed`, the open file in place of `bytes`; otherwise nullptr.
    FileReader *file;
    const ImportOptions *options;
    TinctError *error;
    UpAxis up; // the format's default; a reader overrides the default if the file specifies an axis

    ModelMetadata metadata;

    bool is_converted; // `bytes` is GLB from the assimp helper: glTF's normal and winding rules do not apply

    Arena arena;                             // freed when the import ends
    StringMap images;                        // by path
    StringMap texture_names;                 // the names in `metadata.textures`
    StringMap counted_images;                // by address
    StringMap directory_entries;             // cached directory listings, for case-insensitive lookup
    ARRAY(const char *) allowed_directories; // canonical: the model's directory, then the asset directories
    StringMap warning_keys;                  // see import_warn_once
    Material *vertex_color_material;         // created on demand
    size_t reference_count, material_count, triangle_count, ear_test_count;
    size_t finalized_primitive_count, discarded_primitive_count; // see import_finalize_mesh
    uint64_t decoded_image_size;                                 // in bytes

    Archive *archive; // contains the model and its referenced files; nullptr for the file system
    uint64_t archive_size, extracted_size; // in bytes: of the outermost zip file, and of the entries opened
    uint64_t archive_entry_count;
} Import;

void import_release(Import *import);

static inline size_t import_get_file_size(const Import *import) {
    return import->file ? import->file->size : import->bytes.size;
}

// Returns `byte_count` bytes at `offset` in the model file, from `import->bytes` or read into `buffer`.
// Thread-safe; a failure is reported by import_check_reads.
const uint8_t *import_read_range(const Import *import, size_t offset, size_t byte_count, uint8_t *buffer);
// Fails after a read error or a cancellation.
[[nodiscard]] bool import_check_reads(const Import *import);
// Replaces `import->file`, unless it is nullptr, with `import->bytes`.
[[nodiscard]] bool import_load_bytes(Import *import);

bool read_gltf(Import *import);
bool read_obj(Import *import);
bool read_stl(Import *import);
bool read_ply(Import *import);
bool read_3mf(Import *import);
// Replaces `import->path` and `import->bytes` with those of the model in the archive, and reads that model.
bool read_zip(Import *import);
bool read_off(Import *import);
// Uses the optional helper program, which converts `import->bytes` to GLB.
bool read_with_assimp(Import *import);
// Like read_with_assimp, for AMF, which may be zipped.
bool read_amf(Import *import);

static inline SourceLocation import_get_location(const Import *import) {
    return (SourceLocation){import->path, 0};
}

[[nodiscard]] static inline bool import_check_not_cancelled(const Import *import) {
    return check_not_cancelled(import->options->cancellation_flag, import->error);
}

// For parallel tasks, which must not write to the shared error.
static inline bool import_is_cancelled(const Import *import) {
    return !check_not_cancelled(import->options->cancellation_flag, nullptr);
}

// Emits a warning unless this import has emitted a warning with the same `key`. Returns false in strict mode.
[[nodiscard]] bool import_warn_once(Import *import, const char *key, SourceLocation location,
                                    const char *format, ...) PRINTF_LIKE(4);

// The policy of all readers for invalid data in a model. Each function returns false in strict mode.

// Calls mesh_finalize, which removes each primitive with a non-finite or out-of-range vertex. A submesh may
// become empty.
[[nodiscard]] bool import_finalize_mesh(Import *import, Mesh *mesh, MeshOptions options);
// After the reader: warns about the removed primitives, or fails if they are the majority.
[[nodiscard]] bool import_report_discarded_primitives(Import *import);
// For a face with fewer than three corners or a line with fewer than two, which the reader skips.
[[nodiscard]] bool import_warn_incomplete_face(Import *import, SourceLocation location);
// For the `cause` of a failure to decode the image `name`: a warning if the image is corrupt or of an
// unsupported format, and otherwise the import's error.
[[nodiscard]] bool import_warn_undecodable_image(Import *import, const char *name, const TinctError *cause);
// Like import_warn_undecodable_image, for any other optional file. `ignored_data_name` names the ignored
// data, and `key` is passed to import_warn_once.
[[nodiscard]] bool import_warn_unusable_file(Import *import, const char *key, const TinctError *cause,
                                             const char *ignored_data_name);

// The limit on the decompressed contents of an archive of `file_size` bytes.
static inline uint64_t import_get_max_uncompressed_size(uint64_t file_size) {
    return MIN(COMPRESSION_RATIO_EXEMPT_BYTES + MAX_COMPRESSION_RATIO * file_size, MAX_UNCOMPRESSED_BYTES);
}

// Decodes %XX in `text` in place, and returns the decoded size. A percent sign without two hexadecimal digits
// is literal.
size_t decode_percent_bytes(char *text);
// Like decode_percent_bytes, for a null-terminated `text`. Returns false for %00.
bool decode_percent_escapes(char *text);

// A `reference` is a plain path, with the format's escapes decoded, relative to the directory of
// `location.file`.

// Reads the file `reference` from an allowed directory into `bytes`, and adds it to the scene's file list.
bool import_read_reference(Import *import, const char *reference, SourceLocation location, Bytes *bytes);
// Like import_read_reference, for an image file, with `should_search_suffixes` set in the search. If the file
// is missing, emits a warning and returns true with empty `bytes`.
bool import_read_image_file(Import *import, const char *reference, SourceLocation location, Bytes *bytes);
// Like import_read_image_file, but decodes the image. The scene owns `*image`, which is nullptr if the file
// is missing or undecodable.
bool import_load_texture(Import *import, const char *reference, SourceLocation location, const Image **image);
// Adds `name` to the metadata's textures, unless already present.
[[nodiscard]] bool import_record_texture(Import *import, const char *name);
// Decodes `bytes` into `*image`, or reuses an image with the same content. If `bytes` is undecodable, emits a
// warning that names `name` and sets `*image` to nullptr. May take ownership of `*bytes`, and then clears
// `*bytes`.
bool import_decode_image(Import *import, Bytes *bytes, const char *name, const Image **image);
// Counts `image` toward the model's limit on the decoded texture size, at most once per image.
bool import_count_image(Import *import, const Image *image);
