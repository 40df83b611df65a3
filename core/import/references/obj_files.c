// Finds the files that OBJ and MTL statements name, including the statements that the reader ignores.
#include "import/obj/texture_options.h"
#include "import/references/lister.h"

static const char *const MODEL_KEYWORDS[] = {"call", "shadow_obj", "trace_obj"};

// The rest of `line` is one name with spaces or, if no such file exists and `can_be_list`, several names.
static bool add_names(ReferenceLister *lister, Tokenizer *line, const ReferenceScanner *scanner,
                      bool can_be_list) {
    Tokenizer name_tokenizer = *line;
    Reference reference = {tokenizer_read_name(line), line->location.file, scanner, false};
    bool is_found = false;
    if (!lister_add_reference(lister, reference, &is_found))
        return false;
    while (can_be_list && !is_found && (reference.name = read_token(&name_tokenizer)).length > 0 &&
           reference.name.text < line->cursor)
        if (!lister_add_reference(lister, reference, nullptr))
            return false;
    return true;
}

static bool scan_mtl(ReferenceLister *lister, const char *path, Bytes content) {
    Tokenizer line = create_tokenizer(content, path, nullptr);
    for (; tokenizer_seek_token(&line); skip_line(&line)) {
        if (!mtl_is_texture_keyword(read_token(&line)) && !accept_keyword(&line, "spectral"))
            continue;
        mtl_read_texture_options(&line);
        const bool has_unknown_option = seek_token_on_line(&line) && *line.cursor == '-';
        if (!add_names(lister, &line, nullptr, has_unknown_option))
            return false;
    }
    return true;
}

static const ReferenceScanner MTL_SCANNER = {.scan = scan_mtl};

static bool scan_obj_statement(ReferenceLister *lister, Tokenizer *line) {
    const Token keyword = read_token(line);
    if (is_keyword(keyword, "mtllib") || is_keyword(keyword, "maplib"))
        return add_names(lister, line, &MTL_SCANNER, true);
    return !is_any_keyword(keyword, MODEL_KEYWORDS, COUNT_OF(MODEL_KEYWORDS)) ||
           add_names(lister, line, &OBJ_SCANNER, true);
}

// Each keyword of interest contains an 'l' or a 'j', which vertex and face statements lack.
static bool scan_obj(ReferenceLister *lister, const char *path, Bytes content) {
    Tokenizer line = create_tokenizer(content, path, nullptr);
    while (line.cursor < line.end) {
        const char *const search_start = line.cursor;
        line.cursor += strcspn(line.cursor, "lLjJ");
        while (line.cursor > search_start && !is_line_break(line.cursor[-1]))
            line.cursor--;
        if (!scan_obj_statement(lister, &line))
            return false;
        skip_line(&line);
    }
    return true;
}

static bool may_contain_obj_keyword(Bytes block) {
    const char *const start = (const char *)block.data;
    for (const char *cursor = start; (cursor += strcspn(cursor, "lL_")) < start + block.size; cursor++)
        if (strncasecmp(cursor, "lib", 3) == 0 || strncasecmp(cursor, "ll", 2) == 0 ||
            strncasecmp(cursor, "_obj", 4) == 0)
            return true;
    return false;
}

const ReferenceScanner OBJ_SCANNER = {.scan = scan_obj, .may_contain_keyword = may_contain_obj_keyword};
