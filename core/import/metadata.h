// The metadata of a model file that the scene graph does not store.
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef ARRAY(const char *) NameList;

// The zero value is empty. The names are in the arena of the imported scene.
typedef struct ModelMetadata {
    const char *units; // the symbol of the length unit, or nullptr if the format has none
    NameList textures; // of the materials in use
    NameList variants, scenes;
    NameList used_extensions, ignored_extensions;
} ModelMetadata;

void model_metadata_release(ModelMetadata *metadata);

// Appends a copy of `name`, which `arena` owns.
[[nodiscard]] bool name_list_append(NameList *names, Arena *arena, const char *name, TinctError *error);

// `selector` is a name in any letter case, or else a 1-based index; "#N" is always an index. `name_kind`
// describes the names in the message.
[[nodiscard]] bool name_list_select(const NameList *names, const char *selector, const char *name_kind,
                                    SourceLocation location, size_t *index, TinctError *error);
