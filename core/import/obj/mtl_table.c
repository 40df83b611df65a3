// Loads the libraries of an OBJ file, and finds its materials by name.
#include "import/materials.h"
#include "import/obj/mtl.h"
#include "import/path_resolver.h"

#include <stdio.h>

bool mtl_defer_warning(Import *import, ObjMaterial *material, SourceLocation location, const char *format,
                       ...) {
    if (!material)
        return true;
    char message[256];
    va_list arguments;
    va_start(arguments);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    MaterialWarning *warning = arena_allocate(&import->arena, 1, sizeof *warning);
    if (!warning || !(warning->message = arena_copy_string(&import->arena, message)))
        return set_memory_error(import->error);
    warning->location = location;
    *(material->last_warning ? &material->last_warning->next_warning : &material->warnings) = warning;
    material->last_warning = warning;
    return true;
}

bool mtl_emit_warnings(Import *import, ObjMaterial *material) {
    for (; material->warnings; material->warnings = material->warnings->next_warning) {
        const MaterialWarning *warning = material->warnings;
        if (!import_warn_once(import, warning->message, warning->location, "material '%.60s': %s",
                              material->material->name, warning->message))
            return false;
    }
    return true;
}

ObjMaterial *mtl_add_material(Import *import, MaterialTable *table, Token name, SourceLocation location) {
    char *key = token_copy_text(name, &import->arena);
    ObjMaterial *material = key ? arena_allocate(&import->arena, 1, sizeof *material) : nullptr;
    if (!material) {
        set_memory_error(import->error);
        return nullptr;
    }
    material->material = import_add_material(import, key, location);
    if (!material->material)
        return nullptr;
    bool is_inserted = string_map_insert(&table->materials_by_name, key, material);
    fold_ascii_case(key);
    is_inserted = is_inserted && string_map_insert(&table->materials_by_folded_name, key, material);
    return is_inserted || set_memory_error(import->error) ? material : nullptr;
}

static bool load_library(Import *import, MaterialTable *table, const char *path) {
    if (string_map_find(&table->loaded_libraries, path))
        return true;
    if (!string_map_insert(&table->loaded_libraries, path, table))
        return set_memory_error(import->error);
    Bytes bytes = {};
    const bool succeeded =
        import_read_resolved_file(import, path, &bytes) && mtl_parse_library(import, table, path, bytes);
    file_release(&bytes);
    return succeeded;
}

static bool load_library_if_found(Import *import, MaterialTable *table, Token name, SourceLocation location,
                                  ResolvedPath *resolved_path) {
    const char *reference = token_copy_text(name, &import->arena);
    if (!reference)
        return set_memory_error(import->error);
    return import_resolve_reference(import, reference, location, true, resolved_path) &&
           (!resolved_path->path || load_library(import, table, resolved_path->path));
}

// The line contains either one name with spaces or several names.
bool mtl_read_libraries(Import *import, Tokenizer *line, MaterialTable *table) {
    Tokenizer name_tokenizer = *line;
    const Token full_name = tokenizer_read_name(line);
    ResolvedPath resolved_path;
    if (!load_library_if_found(import, table, full_name, line->location, &resolved_path))
        return false;
    if (resolved_path.path)
        return true;
    for (Token name = read_token(&name_tokenizer); name.length > 0 && name.text < line->cursor;
         name = read_token(&name_tokenizer)) {
        const bool has_extension =
            name.length > 4 && is_keyword((Token){name.text + name.length - 4, 4}, ".mtl");
        if (has_extension && !load_library_if_found(import, table, name, line->location, &resolved_path))
            return false;
        if (has_extension && resolved_path.path)
            continue;
        const Token missing_name = has_extension ? name : full_name;
        table->has_missing_library = true;
        if (!emit_warning(&import->options->reporter, import->error, line->location,
                          "the material library '%.*s' is missing: %s", TOKEN_ARGUMENTS(missing_name),
                          resolved_path.hint))
            return false;
        if (!has_extension)
            break;
    }
    return true;
}

ObjMaterial *mtl_find_or_add_material(Import *import, MaterialTable *table, Token name,
                                      SourceLocation location) {
    char *key = token_copy_text(name, &import->arena);
    if (!key) {
        set_memory_error(import->error);
        return nullptr;
    }
    ObjMaterial *material = string_map_find(&table->materials_by_name, key);
    fold_ascii_case(key);
    if (material || (material = string_map_find(&table->materials_by_folded_name, key)))
        return material;
    // Blender writes these names for faces without a material.
    const bool is_placeholder = is_keyword(name, "(null)") || is_keyword(name, "none");
    if (!table->has_missing_library && !is_placeholder &&
        !emit_warning(&import->options->reporter, import->error, location,
                      "no material library defines '%.*s'; check the mtllib line", TOKEN_ARGUMENTS(name)))
        return nullptr;
    material = mtl_add_material(import, table, name, location);
    for (int i = 0; material && i < 3; i++)
        material->material->color[i] = MTL_DEFAULT_GRAY;
    return material;
}

void mtl_release_table(MaterialTable *table) {
    string_map_release(&table->materials_by_name);
    string_map_release(&table->materials_by_folded_name);
    string_map_release(&table->loaded_libraries);
}
