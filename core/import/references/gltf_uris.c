// Finds the value of every "uri" member of a glTF file, without requiring valid JSON around it.
#include "import/references/lister.h"

#include <endian.h>
#include <jansson.h>

static constexpr size_t GLB_JSON_OFFSET = 20;
// Each byte may be percent-encoded, and each character of that written as \uXXXX.
static constexpr size_t MAX_URI_LENGTH = 18 * (size_t)MAX_REFERENCE_LENGTH;

// `text` follows an opening quote. An unterminated string ends with its line.
static Token read_string(const char *text, size_t max_length) {
    size_t length = 0;
    while (length <= max_length && text[length] != '"' && text[length] && !is_line_break(text[length]))
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return (Token){text, length};
}

// Returns a copy of `string_token` with the JSON escapes decoded, or verbatim if they are invalid; nullptr
// if allocation fails.
static char *decode_string(Token string_token, Arena *arena) {
    json_error_t parse_error;
    json_t *json_string =
        json_loadb(string_token.text - 1, string_token.length + 2, JSON_DECODE_ANY, &parse_error);
    if (!json_string && (json_error_code(&parse_error) == json_error_out_of_memory || !parse_error.text[0]))
        return nullptr;
    char *decoded_text = json_string ? arena_copy_string(arena, json_string_value(json_string))
                                     : token_copy_text(string_token, arena);
    json_decref(json_string);
    return decoded_text;
}

static bool add_path(ReferenceLister *lister, const char *base_file, Token name) {
    return lister_add_reference(lister, (Reference){.name = name, .base_file = base_file}, nullptr);
}

// The undecoded forms are added too, for writers that do not escape backslashes or percent signs.
static bool add_uri(ReferenceLister *lister, const char *base_file, const char *text) {
    if (is_keyword((Token){text, strlen("data:")}, "data:"))
        return true;
    const Token string_token = read_string(text, MAX_URI_LENGTH);
    char *uri = decode_string(string_token, &lister->import.arena);
    if (!uri)
        return set_memory_error(lister->import.error);
    return add_path(lister, base_file, string_token) &&
           add_path(lister, base_file, (Token){uri, strlen(uri)}) &&
           (!decode_percent_escapes(uri) || add_path(lister, base_file, (Token){uri, strlen(uri)}));
}

// Returns the end of the key "uri" at `text`, in which any letter may be escaped, or nullptr.
static const char *match_uri_key(const char *text) {
    static const char *const escapes[] = {"\\u0075", "\\u0072", "\\u0069"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        if (*text == "uri"[i])
            text++;
        else if (*text == '\\' && strncmp(text, escapes[i], strlen(escapes[i])) == 0)
            text += strlen(escapes[i]);
        else
            return nullptr;
    }
    return *text == '"' ? text + 1 : nullptr;
}

// Every quote is tried as an opening quote, so that an unbalanced quote does not affect later matches.
static bool scan_uris(ReferenceLister *lister, const char *path, Bytes content) {
    const char *const end = (const char *)content.data + content.size;
    for (const char *quote = (const char *)content.data; (quote = memchr(quote, '"', (size_t)(end - quote)));
         quote++) {
        const char *key_end = match_uri_key(quote + 1);
        const char *value_text = key_end ? key_end + strspn(key_end, ": \t\r\n") : nullptr;
        if (value_text && *value_text == '"' && !add_uri(lister, path, value_text + 1))
            return false;
    }
    return true;
}

// The binary chunk of a GLB file is skipped, unless the declared length of the JSON chunk is implausible.
static size_t get_json_end(Bytes prefix) {
    if (memcmp(prefix.data, "glTF", 4) != 0 || memcmp(prefix.data + GLB_JSON_OFFSET - 4, "JSON", 4) != 0)
        return SIZE_MAX;
    uint32_t chunk_length = 0;
    memcpy(&chunk_length, prefix.data + GLB_JSON_OFFSET - 8, sizeof chunk_length);
    const size_t next_chunk_offset = GLB_JSON_OFFSET + le32toh(chunk_length);
    if (next_chunk_offset + 8 > prefix.size)
        return next_chunk_offset + 8;
    return memcmp(prefix.data + next_chunk_offset + 4, "BIN", 4) == 0 ? next_chunk_offset : SIZE_MAX;
}

const ReferenceScanner GLTF_SCANNER = {.scan = scan_uris, .get_required_size = get_json_end};
