#include "config/input_files.h"

#include "base/text.h"
#include "config/defaults.h"
#include "config/ini_scanner.h"
#include "config/paths.h"
#include "config/style.h"
#include "scene/property_tables.h"

#include <string.h>
#include <sys/stat.h>

typedef struct FileLister {
    const char *scene_path; // nullptr for a standalone model
    const ImportOptions *import_options;
    const TinctPluginFile *plugin_files;
    size_t plugin_count;
    StringMap listed_paths;
    TinctFileCallback callback;
    void *user;
    TinctError *error;
} FileLister;

static bool is_regular_file(const char *path) {
    struct stat file_status;
    return stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode);
}

static bool forward_model_reference(void *context, const ReferencedFile *file, TinctError *error) {
    const FileLister *lister = context;
    return lister->callback(lister->user, file->path, file->is_readable, error);
}

static bool list_file(FileLister *lister, const char *path) {
    if (string_map_find(&lister->listed_paths, path))
        return true;
    if (!string_map_insert(&lister->listed_paths, path, lister))
        return set_memory_error(lister->error);
    if (import_is_supported(path))
        return import_list_references(path, lister->import_options, forward_model_reference, lister,
                                      lister->error);
    return lister->callback(lister->user, path, is_regular_file(path), lister->error);
}

static bool list_plugin(FileLister *lister, const char *name) {
    for (size_t i = 0; i < lister->plugin_count; i++)
        if (is_equal_ignoring_case(name, lister->plugin_files[i].name))
            return list_file(lister, lister->plugin_files[i].path);
    return true;
}

static bool list_chain_plugins(FileLister *lister, char *chain) {
    char *tokenizer_state = nullptr;
    for (char *name = strtok_r(chain, ", \t", &tokenizer_state); name;
         name = strtok_r(nullptr, ", \t", &tokenizer_state))
        if (!list_plugin(lister, name))
            return false;
    return true;
}

// The name of an [effect] section is the name of its plugin.
static bool list_section_plugin(FileLister *lister, const PropertyTable *table, const char *name) {
    return table != &EFFECT_PROPERTIES || !name || list_plugin(lister, name);
}

static bool is_numeric_value(const char *text) {
    Value value;
    return parameter_parse(&(TinctParam){.name = "", .type = TINCT_PARAM_VECTOR}, text, (SourceLocation){},
                           &value, nullptr);
}

// Plugin parameters and misspelled keys have no known type here, so the value of any key outside `table` is
// treated as a reference if the value could be a path.
static bool list_key_references(FileLister *lister, const PropertyTable *table, IniLine *line,
                                bool is_override) {
    line->key[strcspn(line->key, "@ \t")] = '\0';
    if (is_equal_ignoring_case(line->key, "shader") || is_equal_ignoring_case(line->key, "effects"))
        return list_chain_plugins(lister, line->value);
    const Property *property = table ? property_find(table, line->key) : nullptr;
    const char *value = line->value;
    size_t primitive_index = 0;
    char path[PATH_MAX];
    if ((property && property->param.type < TINCT_PARAM_COLOR_MAP) || !*value ||
        is_equal_ignoring_case(value, "none") || find_primitive_index(value, &primitive_index) ||
        !resolve_scene_reference(lister->scene_path, value, is_override, path))
        return true;
    const bool is_reference =
        property || is_regular_file(path) || (strpbrk(value, "./\\") && !is_numeric_value(value));
    return !is_reference || list_file(lister, path);
}

static const PropertyTable *find_table(const char *kind_name) {
    ObjectKind kind = OBJECT_RENDER;
    return parse_object_kind(kind_name, (SourceLocation){}, &kind, nullptr) ? get_property_table(kind)
                                                                            : nullptr;
}

// Propagates only out-of-memory errors, which leave the list incomplete. An unloadable file has no
// references.
static bool ignore_input_error(FileLister *lister, const TinctError *cause) {
    return cause->code != TINCT_ERROR_OUT_OF_MEMORY || set_memory_error(lister->error);
}

static bool list_ini_references(FileLister *lister, Bytes bytes) {
    IniScanner scanner;
    TinctError cause;
    if (!ini_scanner_open(&scanner, bytes, nullptr, &cause))
        return ignore_input_error(lister, &cause);
    const PropertyTable *table = nullptr;
    bool has_succeeded = true;
    for (IniLine line = {.type = INI_KEY}; has_succeeded && line.type != INI_END;) {
        if (!ini_scan_line(&scanner, &line, nullptr))
            continue;
        if (line.type == INI_HEADER) {
            table = find_table(line.kind);
            has_succeeded = list_section_plugin(lister, table, line.name);
        } else if (line.type == INI_KEY) {
            has_succeeded = list_key_references(lister, table, &line, false);
        }
    }
    ini_scanner_close(&scanner);
    return has_succeeded;
}

static bool list_scene_file_references(FileLister *lister) {
    Bytes bytes;
    TinctError cause;
    if (!file_read(lister->scene_path, &bytes, &cause))
        return ignore_input_error(lister, &cause);
    const bool has_succeeded = list_ini_references(lister, bytes);
    file_release(&bytes);
    return has_succeeded;
}

static bool list_assignment_references(FileLister *lister, char *assignment) {
    IniLine line;
    return !ini_split_assignment(assignment, &line) ||
           (list_section_plugin(lister, find_table(line.kind), line.name) &&
            list_key_references(lister, find_table(line.kind), &line, true));
}

static bool list_references_in_copy(FileLister *lister, const char *text,
                                    bool (*list_references)(FileLister *lister, char *text)) {
    char *text_copy = strdup(text);
    const bool has_succeeded =
        text_copy ? list_references(lister, text_copy) : set_memory_error(lister->error);
    free(text_copy);
    return has_succeeded;
}

static bool list_style_references(FileLister *lister, const char *style) {
    const Bytes style_text = find_built_in_style(style);
    if (style_text.data)
        return list_ini_references(lister, style_text);
    const char *scene_path = lister->scene_path;
    lister->scene_path = style;
    const bool has_succeeded = list_file(lister, style) && list_scene_file_references(lister);
    lister->scene_path = scene_path;
    return has_succeeded;
}

static bool list_option_references(FileLister *lister, const TinctLoadOptions *options) {
    for (const char *const *assignment = options->overrides; assignment && *assignment; assignment++)
        if (!(get_override_style(*assignment)
                  ? list_style_references(lister, get_override_style(*assignment))
                  : list_references_in_copy(lister, *assignment, list_assignment_references)))
            return false;
    return options->shader ? list_references_in_copy(lister, options->shader, list_chain_plugins)
                           : list_ini_references(lister, SCENE_DEFAULTS_INI);
}

bool config_list_input_files(const char *path, const TinctLoadOptions *options, PluginRegistry *registry,
                             const ImportOptions *import_options, TinctFileCallback callback, void *user,
                             TinctError *error) {
    FileLister lister = {.scene_path = is_scene_file_path(path) ? path : nullptr,
                         .import_options = import_options,
                         .callback = callback,
                         .user = user,
                         .error = error};
    const bool has_succeeded =
        registry_list_plugins(registry, &lister.plugin_files, &lister.plugin_count, error) &&
        list_file(&lister, path) && (!lister.scene_path || list_scene_file_references(&lister)) &&
        list_option_references(&lister, options);
    string_map_release(&lister.listed_paths);
    return has_succeeded;
}
