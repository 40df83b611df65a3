// The state of import_list_references, and the per-format scanners that add references. A scanner accepts any
// bytes.
#pragma once

#include "import/path_resolver.h"
#include "import/tokenizer.h"

typedef struct ReferenceLister ReferenceLister;

static constexpr size_t BLOCK_OVERLAP_SIZE = 16;

typedef struct ReferenceScanner {
    // Adds each reference in `content`, which is followed by SIMD_PADDING zero bytes.
    bool (*scan)(ReferenceLister *lister, const char *path, Bytes content);
    // Given a prefix of the file, returns the size of a prefix that contains every reference, or SIZE_MAX.
    // nullptr if the whole file is always required.
    size_t (*get_required_size)(Bytes prefix);
    // If not nullptr, `scan` also accepts any sequence of complete lines, so a large file is streamed.
    // Returns false if `block`, which is any part of the file and is followed by zero bytes, contains no
    // keyword of interest. Blocks overlap by BLOCK_OVERLAP_SIZE bytes. The function is called concurrently.
    bool (*may_contain_keyword)(Bytes block);
} ReferenceScanner;

extern const ReferenceScanner OBJ_SCANNER, PLY_SCANNER, GLTF_SCANNER, FILE_NAME_SCANNER;

typedef struct PendingFile {
    const char *path;
    const ReferenceScanner *scanner;
} PendingFile;

struct ReferenceLister {
    Import import; // has no scene
    ReferenceCallback callback;
    void *context;
    ARRAY(PendingFile) pending_files; // in order of discovery
    StringMap queued_files, reported_paths;
    StringMap search_results; // by Reference, so that each is resolved once
    PathList failed_paths;    // of the current search
};

typedef struct Reference {
    Token name; // a plain path, with the format's escapes decoded
    const char *base_file;
    const ReferenceScanner *scanner; // for the referenced file; nullptr if that file cannot have references
    bool is_speculative;             // listed only if the file exists
} Reference;

// Sets `*is_found` if `reference` resolves to an existing file. `is_found` may be nullptr.
[[nodiscard]] bool lister_add_reference(ReferenceLister *lister, Reference reference, bool *is_found);
