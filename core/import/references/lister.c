// Traverses the graph of references breadth first, reading no more of each file than its scanner requires.
#include "import/format.h"
#include "import/references/decode.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr size_t INITIAL_WINDOW_SIZE = 64 << 10;
// A scanner may try several interpretations of one reference.
static constexpr size_t MAX_SEARCH_COUNT = 10 * (size_t)MAX_REFERENCES;

typedef struct FileWindow {
    int descriptor;
    size_t file_size, offset;
    Bytes bytes;
    bool has_next_window;
} FileWindow;

static bool report_file(ReferenceLister *lister, ReferencedFile file) {
    if (string_map_find(&lister->reported_paths, file.path))
        return true;
    if (!string_map_insert(&lister->reported_paths, file.path, lister))
        return set_memory_error(lister->import.error);
    return lister->callback(lister->context, &file, lister->import.error);
}

static bool enqueue_file(ReferenceLister *lister, PendingFile file) {
    Hash key = hash_bytes(file.path, strlen(file.path));
    hash_append(&key, (const void *)&file.scanner, sizeof(void *));
    return string_map_find_bytes(&lister->queued_files, &key, sizeof key) ||
           (string_map_insert_bytes(&lister->queued_files, &key, sizeof key, lister) &&
            array_push(&lister->pending_files, file)) ||
           set_memory_error(lister->import.error);
}

static bool add_resolved_file(ReferenceLister *lister, const char *path, const ReferenceScanner *scanner) {
    struct stat file_status;
    const bool is_regular = stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode);
    return is_regular && scanner ? enqueue_file(lister, (PendingFile){path, scanner})
                                 : report_file(lister, (ReferencedFile){path, .is_readable = is_regular});
}

static bool search_reference(ReferenceLister *lister, Reference reference, const char **path) {
    Import *import = &lister->import;
    if (++import->reference_count > MAX_SEARCH_COUNT)
        return set_limit_error(import->error, import_get_location(import),
                               "the model exceeds the limit of %zu file names in a listing",
                               MAX_SEARCH_COUNT);
    const char *name = token_copy_text(reference.name, &import->arena);
    if (!name)
        return set_memory_error(import->error);
    lister->failed_paths.count = 0;
    if (!import_search_reference(import, name, reference.base_file, true,
                                 reference.is_speculative ? nullptr : &lister->failed_paths, path))
        return false;
    for (size_t i = 0; i < lister->failed_paths.count; i++)
        if (!report_file(lister, (ReferencedFile){.path = lister->failed_paths.items[i]}))
            return false;
    return !*path || add_resolved_file(lister, *path, reference.scanner);
}

static Hash hash_reference(Reference reference) {
    const uintptr_t fields[] = {(uintptr_t)reference.base_file, (uintptr_t)reference.scanner,
                                reference.is_speculative};
    Hash key = hash_bytes(reference.name.text, reference.name.length);
    hash_append(&key, fields, sizeof fields);
    return key;
}

bool lister_add_reference(ReferenceLister *lister, Reference reference, bool *is_found) {
    const Hash key = hash_reference(reference);
    const char *path = string_map_find_bytes(&lister->search_results, &key, sizeof key); // "" if not found
    if (!path) {
        if (!search_reference(lister, reference, &path))
            return false;
        path = path ? path : "";
        if (!string_map_insert_bytes(&lister->search_results, &key, sizeof key, (void *)path))
            return set_memory_error(lister->import.error);
    }
    if (is_found)
        *is_found = *path != '\0';
    return import_check_not_cancelled(&lister->import);
}

// Replaces `window->bytes` with `requested_size` bytes of the file from `window->offset`, or as many as can
// be read.
static bool read_window(FileWindow *window, size_t requested_size, TinctError *error) {
    requested_size = MIN(requested_size, window->file_size - window->offset);
    uint8_t *buffer = allocate_zeroed(requested_size, 1);
    if (!buffer)
        return set_memory_error(error);
    size_t read_size = 0;
    for (ssize_t byte_count = 0; read_size < requested_size; read_size += (size_t)byte_count)
        if ((byte_count = pread(window->descriptor, buffer + read_size, requested_size - read_size,
                                (off_t)(window->offset + read_size))) <= 0)
            break;
    file_release(&window->bytes);
    window->bytes = (Bytes){buffer, read_size};
    return true;
}

// The size of the complete lines in `text`, or SIZE_MAX if it has none. A backslash continues a line.
static size_t get_complete_lines_size(Bytes text) {
    for (size_t prefix_size = text.size; prefix_size > 2; prefix_size--) {
        if (text.data[prefix_size - 1] != '\n')
            continue;
        size_t last_index = prefix_size - 2;
        while (last_index > 0 && (text.data[last_index] == ' ' || text.data[last_index] == '\t' ||
                                  text.data[last_index] == '\r'))
            last_index--;
        if (text.data[last_index] != '\\')
            return prefix_size;
    }
    return SIZE_MAX;
}

static size_t get_required_size(const ReferenceScanner *scanner, Bytes bytes) {
    if (scanner->may_contain_keyword && !has_utf16_bom(bytes))
        return get_complete_lines_size(bytes);
    return scanner->get_required_size ? scanner->get_required_size(bytes) : SIZE_MAX;
}

// Reads the next range that `scanner` requires. Only the initial window is read from a file that is too large
// to import.
static bool read_required_window(FileWindow *window, const ReferenceScanner *scanner, TinctError *error) {
    for (size_t window_size = INITIAL_WINDOW_SIZE; read_window(window, window_size, error);) {
        if (window->file_size > MAX_UNCOMPRESSED_BYTES || window->bytes.size < window_size)
            return true;
        window_size = get_required_size(scanner, window->bytes);
        if (window_size > window->bytes.size)
            continue;
        window->has_next_window = scanner->may_contain_keyword != nullptr;
        if (window->has_next_window) {
            memset((uint8_t *)window->bytes.data + window_size, 0, window->bytes.size - window_size);
            window->bytes.size = window_size;
        }
        return true;
    }
    return false;
}

// UTF-16 text cannot be imported, but the files that it references must still be listed.
static bool scan_content(ReferenceLister *lister, PendingFile file, Bytes content) {
    if (!has_utf16_bom(content))
        return file.scanner->scan(lister, file.path, content);
    Bytes text = convert_utf16_to_utf8((Bytes){content.data + 2, content.size - 2}, content.data[0] == 0xfe);
    const bool succeeded =
        text.data ? file.scanner->scan(lister, file.path, text) : set_memory_error(lister->import.error);
    file_release(&text);
    return succeeded;
}

typedef struct KeywordSearch {
    const Import *import;
    const ReferenceScanner *scanner;
    int descriptor;
    atomic_size_t end_offset; // of the last block that may contain a keyword
} KeywordSearch;

static void search_block(void *context, size_t begin, size_t end, int) {
    KeywordSearch *search = context;
    if (import_is_cancelled(search->import))
        return;
    uint8_t block[INITIAL_WINDOW_SIZE + BLOCK_OVERLAP_SIZE + SIMD_PADDING];
    const ssize_t byte_count =
        pread(search->descriptor, block, end - begin + BLOCK_OVERLAP_SIZE, (off_t)begin);
    const size_t block_size = (size_t)MAX(byte_count, 0);
    memset(block + block_size, 0, SIMD_PADDING);
    if (block_size >= end - begin && !search->scanner->may_contain_keyword((Bytes){block, block_size}))
        return;
    size_t previous_offset = search->end_offset;
    while (previous_offset < end && !atomic_compare_exchange_weak(&search->end_offset, &previous_offset, end))
        continue;
}

// Returns an offset after which no line of the file starts a reference. References are nearly always at the
// start, so the search in parallel avoids the serial scan of a large file.
static size_t find_references_end(const ReferenceLister *lister, const ReferenceScanner *scanner,
                                  const FileWindow *window) {
    KeywordSearch search = {&lister->import, scanner, .descriptor = window->descriptor};
    thread_pool_run(lister->import.options->pool, window->file_size, INITIAL_WINDOW_SIZE, search_block,
                    &search);
    return search.end_offset;
}

// Streaming reuses a cache-sized window, and avoids the page faults of a buffer for the whole file.
static bool scan_open_file(ReferenceLister *lister, PendingFile file, FileWindow *window) {
    size_t end_offset = SIZE_MAX;
    do {
        window->offset += window->bytes.size;
        window->has_next_window = false;
        if (!import_check_not_cancelled(&lister->import) ||
            !read_required_window(window, file.scanner, lister->import.error) ||
            (window->bytes.size > 0 && !scan_content(lister, file, window->bytes)))
            return false;
        if (window->has_next_window && window->offset == 0)
            end_offset = find_references_end(lister, file.scanner, window);
    } while (window->has_next_window && window->offset + window->bytes.size <= end_offset);
    return import_check_not_cancelled(&lister->import);
}

// A file that cannot be opened, or is not a regular file, is reported but not scanned.
static bool process_pending_file(ReferenceLister *lister, PendingFile file) {
    if (!import_check_not_cancelled(&lister->import) ||
        !report_file(lister, (ReferencedFile){file.path, true}))
        return false;
    const int descriptor = file.scanner ? open(file.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY) : -1;
    if (descriptor < 0)
        return true;
    struct stat file_status;
    const bool is_regular = fstat(descriptor, &file_status) == 0 && S_ISREG(file_status.st_mode);
    FileWindow window = {.descriptor = descriptor, .file_size = is_regular ? (size_t)file_status.st_size : 0};
    const bool succeeded = scan_open_file(lister, file, &window);
    file_release(&window.bytes);
    close(descriptor);
    return succeeded;
}

bool import_list_references(const char *path, const ImportOptions *options, ReferenceCallback callback,
                            void *context, TinctError *error) {
    ReferenceLister lister = {.import = {.path = path, .options = options, .error = error},
                              .callback = callback,
                              .context = context};
    const ModelFormat *format = import_find_format(path);
    bool succeeded = enqueue_file(&lister, (PendingFile){path, format ? format->scanner : nullptr});
    for (size_t i = 0; succeeded && i < lister.pending_files.count; i++)
        succeeded = process_pending_file(&lister, lister.pending_files.items[i]);
    free(lister.pending_files.items);
    free(lister.failed_paths.items);
    string_map_release(&lister.queued_files);
    string_map_release(&lister.reported_paths);
    string_map_release(&lister.search_results);
    import_release(&lister.import);
    return succeeded;
}
