// Finds the "comment TextureFile" lines of a PLY header.
#include "import/references/lister.h"

static bool scan_header(ReferenceLister *lister, const char *path, Bytes content) {
    Tokenizer tokenizer = create_tokenizer(content, path, nullptr);
    for (; tokenizer_seek_token(&tokenizer) && !accept_keyword(&tokenizer, "end_header");
         skip_line(&tokenizer))
        if (accept_keyword(&tokenizer, "comment") && accept_keyword(&tokenizer, "texturefile") &&
            !lister_add_reference(
                lister, (Reference){.name = tokenizer_read_name(&tokenizer), .base_file = path}, nullptr))
            return false;
    return true;
}

static size_t get_required_prefix_size(Bytes prefix) {
    static constexpr char marker[] = "\nend_header";
    return memmem(prefix.data, prefix.size, marker, strlen(marker)) ? prefix.size : SIZE_MAX;
}

const ReferenceScanner PLY_SCANNER = {.scan = scan_header, .get_required_size = get_required_prefix_size};
