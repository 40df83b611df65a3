// Imports model files into the scene graph, and lists the files that a model references.
#pragma once

#include "import/metadata.h"
#include "scene/scene.h"

typedef enum UpAxis { UP_AS_FORMAT, UP_X, UP_Y, UP_Z } UpAxis;

typedef struct ImportOptions {
    const char *const *asset_dirs; // nullptr-terminated; may be nullptr
    UpAxis up_axis;
    bool has_crease; // if false, the crease angle is chosen per mesh
    double crease_degrees;
    const char *archive_entry;   // selects one of the models in a zip archive; may be nullptr
    const char *scene, *variant; // of a glTF file, as for name_list_select; nullptr for the default
    bool skips_images;           // textures are listed in `metadata`, but not decoded
    bool has_no_directory;       // the model may read only inside `asset_dirs`
    ModelMetadata *metadata;     // receives the metadata, also after a failure; may be nullptr
    Reporter reporter;
    const atomic_bool *cancellation_flag; // may be nullptr
    ThreadPool *pool;
} ImportOptions;

// Adds the meshes, materials, images, cameras, lights and clips of the model at `path` to `scene`, and its
// nodes below `parent`, rotated so that y is up. Materials have an empty plugin chain, and clips are stopped.
// A failure may leave part of the model in `scene`.
bool import_file(Scene *scene, Node *parent, const char *path, const ImportOptions *options,
                 TinctError *error);
// `path` determines the format and the base directory of references. `bytes` requires no padding.
bool import_memory(Scene *scene, Node *parent, Bytes bytes, const char *path, const ImportOptions *options,
                   TinctError *error);

// Whether the extension of `path` belongs to a model format or a zip archive.
bool import_is_supported(const char *path);
bool import_is_archive(const char *path);

// Whether `path` is a readable zip archive that lists neither a model nor another archive. Reads only the
// central directory.
bool import_is_archive_without_models(const char *path);
// Whether the zip archive at `path` requires no `archive_entry`. Extracts only the nested archives.
bool import_is_archive_with_one_model(const char *path);

// The pointers are valid during the callback only.
typedef struct ReferencedFile {
    const char *path; // as given for the model; absolute for every other file
    // True for the model, and for a regular file that an import may read. False for any other path that a
    // reference designates: a path that was searched without success, where a new file (in any letter case)
    // would change the model, or a path outside the allowed directories. Such a file may exist, but must not
    // be read.
    bool is_readable;
} ReferencedFile;

// Returning false, with `error` set, ends the listing.
typedef bool (*ReferenceCallback)(void *context, const ReferencedFile *file, TinctError *error);

// Calls `callback` for the model at `path`, and then once for each file that it references directly or
// indirectly, whether used or not, in a deterministic order. The result may be a superset. Uses only
// `asset_dirs`, `cancellation_flag` and `pool` of `options`. A missing, malformed or truncated file is not an
// error. The listing fails, and is incomplete, only through the callback, cancellation, an allocation failure
// or a limit.
[[nodiscard]] bool import_list_references(const char *path, const ImportOptions *options,
                                          ReferenceCallback callback, void *context, TinctError *error);
