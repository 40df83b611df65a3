// A conservative scanner for the formats that assimp reads: any text that ends in a known extension is
// treated as a reference. Where the start of the name is ambiguous, each plausible start is tried.
#include "import/format.h"
#include "import/references/decode.h"

// Images, videos, and the files that one model loads from another.
static const char *const REFERENCED_FILE_EXTENSIONS[] = {
    "apng", "avi", "bmp", "dds",  "exr",  "gif",  "hdr", "iff", "jpeg", "jpg", "ktx",
    "ktx2", "mkv", "mov", "mp4",  "pam",  "pcx",  "png", "ppm", "psd",  "rgb", "spa",
    "sph",  "tga", "tif", "tiff", "webm", "webp", "lwo", "lws", "lxo",  "obj", "x3d",
};
static constexpr char WORD_SEPARATORS[] = " '=;,(|";
static constexpr int MAX_WORD_COUNT = 8;
// In a binary file, a length or another field before the name may consist of printable bytes.
static constexpr size_t MAX_PREFIX_FIELD_SIZE = 4;

typedef struct NameScanContext {
    ReferenceLister *lister;
    const char *start;
    bool is_binary;
} NameScanContext;

static bool is_letter(char character) {
    return (unsigned)((character | 0x20) - 'a') < 26;
}

static bool is_name_character(char character) {
    return (unsigned char)character >= ' ' && character != '"' && character != '<' && character != '>';
}

static bool add_name(ReferenceLister *lister, const char *name, bool is_speculative, bool *is_found) {
    const ModelFormat *format = import_find_format(name);
    bool is_existing_file = false;
    const Reference reference = {
        {name, strlen(name)}, lister->import.path, format ? format->scanner : nullptr, is_speculative};
    const bool succeeded = lister_add_reference(lister, reference, &is_existing_file);
    *is_found |= is_existing_file;
    return succeeded;
}

// Adds `token` verbatim, with XML entities decoded, and with percent escapes decoded too.
static bool add_name_variants(ReferenceLister *lister, Token token, bool is_speculative, bool *is_found) {
    char name[MAX_REFERENCE_LENGTH + 1];
    memcpy(name, token.text, token.length);
    name[token.length] = '\0';
    if (!add_name(lister, name, is_speculative, is_found))
        return false;
    decode_xml_entities(name);
    return add_name(lister, name, is_speculative, is_found) &&
           (!decode_percent_escapes(name) || add_name(lister, name, is_speculative, is_found));
}

// Returns the start of the last MAX_WORD_COUNT words before `dot`.
static const char *find_last_words(const char *start, const char *dot) {
    int word_count = 0;
    while (dot > start && (!strchr(WORD_SEPARATORS, dot[-1]) || ++word_count < MAX_WORD_COUNT))
        dot--;
    return dot;
}

// Adds the names that begin between `start` and `dot` and end at `end`, from left to right. Once a file is
// found, its base name is not shortened.
static bool add_candidate_names(const NameScanContext *scan, const char *start, const char *dot,
                                const char *end) {
    const char *last_words_start = find_last_words(start, dot);
    const char *base_name = dot;
    while (base_name > start && !strchr("/\\:", base_name[-1]))
        base_name--;
    bool is_found = false;
    for (const char *name = start; name < dot && !(is_found && name > base_name); name++) {
        const bool is_word_start =
            name == start || (name >= last_words_start && strchr(WORD_SEPARATORS, name[-1]));
        const bool can_follow_field = scan->is_binary && (size_t)(name - start) <= MAX_PREFIX_FIELD_SIZE;
        if ((is_word_start || can_follow_field) &&
            !add_name_variants(scan->lister, (Token){name, (size_t)(end - name)}, !is_word_start, &is_found))
            return false;
    }
    return true;
}

static bool add_matched_name(const NameScanContext *scan, const char *dot, const char *end) {
    const char *start = dot;
    while (start > scan->start && end - start < MAX_REFERENCE_LENGTH && is_name_character(start[-1]))
        start--;
    const bool is_enclosed = !scan->is_binary && start > scan->start && *start != ' ' &&
                             ((start[-1] == '"' && *end == '"') || (start[-1] == '>' && *end == '<'));
    return is_enclosed
               ? add_name_variants(scan->lister, (Token){start, (size_t)(end - start)}, false, &(bool){})
               : add_candidate_names(scan, start, dot, end);
}

// A string in a binary file has no terminator, so a letter may follow its extension.
static bool match_extensions(const NameScanContext *scan, const char *dot) {
    for (size_t i = 0; i < COUNT_OF(REFERENCED_FILE_EXTENSIONS); i++) {
        if ((dot[1] | 0x20) != REFERENCED_FILE_EXTENSIONS[i][0])
            continue;
        const Token extension = {dot + 1, strlen(REFERENCED_FILE_EXTENSIONS[i])};
        const char *end = extension.text + extension.length;
        if (is_keyword(extension, REFERENCED_FILE_EXTENSIONS[i]) && (scan->is_binary || !is_letter(*end)) &&
            !add_matched_name(scan, dot, end))
            return false;
    }
    return true;
}

static bool scan_bytes(ReferenceLister *lister, Bytes content) {
    if (content.size == 0)
        return true;
    const NameScanContext scan = {lister, (const char *)content.data,
                                  memchr(content.data, 0, content.size) != nullptr};
    const char *const end = scan.start + content.size;
    for (const char *dot = scan.start; (dot = memchr(dot, '.', (size_t)(end - dot))); dot++)
        if (is_letter(dot[1]) && !match_extensions(&scan, dot))
            return false;
    return true;
}

// PMX stores UTF-16LE strings, at even and odd offsets.
static bool scan_utf16_strings(ReferenceLister *lister, Bytes content) {
    bool succeeded = true;
    for (size_t offset = 0; succeeded && offset < 2; offset++) {
        Bytes text = convert_utf16_to_utf8((Bytes){content.data + offset, content.size - offset}, false);
        succeeded = text.data ? scan_bytes(lister, text) : set_memory_error(lister->import.error);
        file_release(&text);
    }
    return succeeded;
}

static bool scan_file_names(ReferenceLister *lister, const char *, Bytes content) {
    Bytes decompressed_bytes = {};
    const bool succeeded = scan_bytes(lister, content) &&
                           decompress_container(&lister->import, content, &decompressed_bytes) &&
                           scan_bytes(lister, decompressed_bytes) &&
                           (memcmp(content.data, "PMX ", 4) != 0 || scan_utf16_strings(lister, content));
    file_release(&decompressed_bytes);
    return succeeded;
}

const ReferenceScanner FILE_NAME_SCANNER = {.scan = scan_file_names};
