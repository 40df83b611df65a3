#include "batch/output_pattern.h"

#include "base/memory.h"
#include "batch/paths.h"

#include <stdio.h>
#include <string.h>

typedef enum TokenType {
    TOKEN_NAME,
    TOKEN_DIRECTORY,
    TOKEN_FRAME,
    TOKEN_VIEW,
    TOKEN_VARIANT,
    TOKEN_OUTPUT,
    TOKEN_CHARACTER,
    TOKEN_INVALID
} TokenType;

static const char *const PLACEHOLDER_TEXTS[] = {[TOKEN_NAME] = "{name}",       [TOKEN_DIRECTORY] = "{folder}",
                                                [TOKEN_FRAME] = "{frame}",     [TOKEN_VIEW] = "{view}",
                                                [TOKEN_VARIANT] = "{variant}", [TOKEN_OUTPUT] = "{output}"};

// Advances `cursor` past one token. The value of a TOKEN_CHARACTER is the last byte consumed.
static TokenType read_token(const char **cursor) {
    const char *text = *cursor;
    for (size_t type = 0; type < COUNT_OF(PLACEHOLDER_TEXTS); type++) {
        if (strncmp(text, PLACEHOLDER_TEXTS[type], strlen(PLACEHOLDER_TEXTS[type])) == 0) {
            *cursor += strlen(PLACEHOLDER_TEXTS[type]);
            return (TokenType)type;
        }
    }
    const bool is_escaped_brace = (text[0] == '{' || text[0] == '}') && text[1] == text[0];
    *cursor += is_escaped_brace ? 2 : 1;
    return text[0] == '{' && !is_escaped_brace ? TOKEN_INVALID : TOKEN_CHARACTER;
}

// Substituted values are not scanned again, so an input named "{frame}.stl" keeps its name.
void output_pattern_expand(const OutputPattern *pattern, PatternValues values, int frame,
                           char path[PATH_MAX]) {
    char frame_text[16] = "{frame}";
    if (frame != UNEXPANDED_FRAME || pattern->has_still_frame)
        snprintf(frame_text, sizeof frame_text, "%04d",
                 pattern->has_still_frame ? pattern->still_frame : frame);
    const char *const substitutions[] = {
        [TOKEN_NAME] = values.name, [TOKEN_DIRECTORY] = values.directory, [TOKEN_FRAME] = frame_text,
        [TOKEN_VIEW] = values.view, [TOKEN_VARIANT] = values.variant,     [TOKEN_OUTPUT] = values.output};
    size_t length = 0;
    for (const char *cursor = pattern->text; *cursor && length < PATH_MAX - 1;) {
        const TokenType type = read_token(&cursor);
        if (type >= TOKEN_CHARACTER)
            path[length++] = cursor[-1];
        else if (type == TOKEN_DIRECTORY && !*values.directory && *cursor == '/')
            cursor++;
        else
            length += (size_t)snprintf(path + length, PATH_MAX - length, "%s",
                                       substitutions[type] ? substitutions[type] : PLACEHOLDER_TEXTS[type]);
    }
    path[MIN(length, PATH_MAX - 1)] = '\0';
}

static bool scan_placeholders(OutputPattern *pattern, TinctError *error) {
    for (const char *cursor = pattern->text; *cursor;) {
        const char *token = cursor;
        const TokenType type = read_token(&cursor);
        if (type == TOKEN_INVALID)
            return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                             "-o has '%.*s'; the placeholders are {name}, {folder}, {frame}, {view}, "
                             "{variant} and {output}, and {{ is a literal brace",
                             (int)strcspn(token, "}") + 1, token);
        pattern->has_name |= type == TOKEN_NAME;
        pattern->has_directory |= type == TOKEN_DIRECTORY;
        pattern->has_frame |= type == TOKEN_FRAME;
        pattern->has_view |= type == TOKEN_VIEW;
        pattern->has_variant |= type == TOKEN_VARIANT;
        pattern->has_output |= type == TOKEN_OUTPUT;
    }
    return true;
}

static bool is_existing_directory(const OutputPattern *pattern) {
    if (!output_pattern_is_literal(pattern) || strcmp(pattern->text, "-") == 0)
        return false;
    char path[PATH_MAX];
    output_pattern_expand(pattern, (PatternValues){.name = "", .directory = ""}, UNEXPANDED_FRAME, path);
    return path_is_directory(path);
}

bool output_pattern_parse(OutputPattern *pattern, const char *output, const char *name_suffix,
                          const char *extension, TinctError *error) {
    constexpr size_t MAX_OUTPUT_LENGTH = PATH_MAX - 64; // leaves capacity for the default file name
    const size_t length = output ? strlen(output) : 0;
    if (length > MAX_OUTPUT_LENGTH)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "-o has %zu bytes; the limit is %zu", length,
                         MAX_OUTPUT_LENGTH);
    *pattern = (OutputPattern){};
    memcpy(pattern->text, output ? output : "", length);
    if (!scan_placeholders(pattern, error))
        return false;
    const bool needs_separator = length > 0 && pattern->text[length - 1] != '/';
    if (!needs_separator || is_existing_directory(pattern)) {
        snprintf(pattern->text + length, PATH_MAX - length, "%s{name}%s.%s", needs_separator ? "/" : "",
                 name_suffix, extension);
        return scan_placeholders(pattern, error);
    }
    return true;
}
