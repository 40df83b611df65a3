#include "import/metadata.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

void model_metadata_release(ModelMetadata *metadata) {
    free(metadata->textures.items);
    free(metadata->variants.items);
    free(metadata->scenes.items);
    free(metadata->used_extensions.items);
    free(metadata->ignored_extensions.items);
}

bool name_list_append(NameList *names, Arena *arena, const char *name, TinctError *error) {
    const char *name_copy = arena_copy_string(arena, name);
    return (name_copy && array_push(names, name_copy)) || set_memory_error(error);
}

// Returns `names->count` if `text` is not an index of `names`.
static size_t parse_one_based_index(const NameList *names, const char *text) {
    const size_t number = text[strspn(text, "0123456789")] ? 0 : strtoull(text, nullptr, 10);
    return number >= 1 && number <= names->count ? number - 1 : names->count;
}

static size_t find_name_index(const NameList *names, const char *name,
                              int (*compare_names)(const char *, const char *)) {
    size_t index = 0;
    while (index < names->count && compare_names(names->items[index], name) != 0)
        index++;
    return index;
}

bool name_list_select(const NameList *names, const char *selector, const char *name_kind,
                      SourceLocation location, size_t *index, TinctError *error) {
    const size_t candidate_indices[] = {
        selector[0] == '#' ? parse_one_based_index(names, selector + 1) : names->count,
        find_name_index(names, selector, strcmp), find_name_index(names, selector, compare_ignoring_case),
        parse_one_based_index(names, selector)};
    for (size_t i = 0; i < COUNT_OF(candidate_indices); i++) {
        *index = candidate_indices[i];
        if (*index < names->count)
            return true;
    }
    char joined_names[400] = "none";
    for (size_t i = 0, length = 0; i < names->count && length < sizeof joined_names; i++)
        length += (size_t)snprintf(joined_names + length, sizeof joined_names - length, "%s'%s'",
                                   i > 0 ? ", " : "", names->items[i]);
    return set_error_at(error, TINCT_ERROR_NOT_FOUND, location, "the model has no %s '%.100s' (it has %s)",
                        name_kind, selector, joined_names);
}
