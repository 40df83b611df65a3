#include "plugin/registry.h"

#include "base/file.h"
#include "base/text.h"
#include "plugin/module.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct PluginRegistry {
    TinctIsa isa;
    ARRAY(const char *) directories; // absolute paths, so that chdir has no effect
    Arena directory_strings;
    ARRAY(PluginModule *) modules;
    ARRAY(TinctPluginFile) files; // from the last listing
    Arena file_strings;
};

// ---- The search path ----

// A missing directory is an error only if `is_required`.
static bool add_directory(PluginRegistry *registry, const char *path, bool is_required, TinctError *error) {
    char path_with_slash[PATH_MAX + 1];
    char absolute_path[PATH_MAX];
    snprintf(path_with_slash, sizeof path_with_slash, "%s/", path);
    if (!realpath(path_with_slash, absolute_path))
        return !is_required || set_error(error, errno == ENOENT ? TINCT_ERROR_NOT_FOUND : TINCT_ERROR_IO,
                                         "%s: cannot open the plugin directory: %s", path, strerror(errno));
    const char *path_copy = arena_copy_string(&registry->directory_strings, absolute_path);
    return (path_copy && array_push(&registry->directories, path_copy)) || set_memory_error(error);
}

// Skips empty entries and ".", which would execute code from the directory of an untrusted scene.
static bool add_environment_directories(PluginRegistry *registry, TinctError *error) {
    for (const char *path_entry = secure_getenv("TINCT_PLUGIN_PATH"); path_entry && *path_entry;
         path_entry += *path_entry == ':') {
        const size_t entry_length = strcspn(path_entry, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)MIN(entry_length, sizeof path), path_entry);
        const bool is_working_directory = !path[strspn(path, "./")] && !strstr(path, "..");
        if (!is_working_directory && !add_directory(registry, path, false, error))
            return false;
        path_entry += entry_length;
    }
    return true;
}

// Adds the subdirectory `tinct` of the shared library's directory, so that an installation is relocatable.
static bool add_installed_directory(PluginRegistry *registry, TinctError *error) {
    char directory[PATH_MAX];
    return !resolve_library_relative_path("tinct", directory, sizeof directory) ||
           add_directory(registry, directory, false, error);
}

static bool build_search_path(PluginRegistry *registry, const char *const *directories, TinctError *error) {
    for (; directories && *directories; directories++)
        if (**directories && !add_directory(registry, *directories, true, error))
            return false;
    return add_environment_directories(registry, error) && add_installed_directory(registry, error);
}

PluginRegistry *registry_create(const char *const *directories, TinctIsa isa, TinctError *error) {
    PluginRegistry *registry = allocate_zeroed(1, sizeof *registry);
    if (!registry) {
        set_memory_error(error);
        return nullptr;
    }
    registry->isa = isa;
    if (build_search_path(registry, directories, error))
        return registry;
    registry_destroy(registry);
    return nullptr;
}

void registry_destroy(PluginRegistry *registry) {
    if (!registry)
        return;
    for (size_t i = 0; i < registry->modules.count; i++)
        module_close(registry->modules.items[i]);
    free(registry->modules.items);
    free(registry->directories.items);
    free(registry->files.items);
    arena_free(&registry->directory_strings);
    arena_free(&registry->file_strings);
    free(registry);
}

// ---- Listing ----

static int compare_file_names(const void *left, const void *right) {
    return strcmp(((const TinctPluginFile *)left)->name, ((const TinctPluginFile *)right)->name);
}

// Locale-independent: in a Turkish locale, tolower('I') is not 'i'.
static void copy_lowercase_name(char lowercase_name[MAX_PLUGIN_NAME_LENGTH + 1], const char *name,
                                size_t length) {
    for (size_t i = 0; i < length; i++)
        lowercase_name[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    lowercase_name[length] = '\0';
}

// Searches the first `sorted_file_count` files.
static const TinctPluginFile *find_file(const PluginRegistry *registry, size_t sorted_file_count,
                                        const char *name) {
    const TinctPluginFile key = {.name = name};
    return sorted_file_count
               ? bsearch(&key, registry->files.items, sorted_file_count, sizeof key, compare_file_names)
               : nullptr;
}

// The first `sorted_file_count` files belong to earlier directories, and take precedence. Returns false if
// allocation fails.
static bool add_directory_entry(PluginRegistry *registry, size_t sorted_file_count, const char *directory,
                                const char *file_name) {
    const size_t stem_length = strcspn(file_name, ".");
    if (!plugin_name_is_valid(file_name, stem_length) || strcmp(file_name + stem_length, ".so") != 0)
        return true;
    char plugin_name[MAX_PLUGIN_NAME_LENGTH + 1];
    char path[PATH_MAX + NAME_MAX + 1];
    copy_lowercase_name(plugin_name, file_name, stem_length);
    snprintf(path, sizeof path, "%s/%s", directory, file_name);
    struct stat file_status;
    if (find_file(registry, sorted_file_count, plugin_name) || stat(path, &file_status) != 0 ||
        !S_ISREG(file_status.st_mode))
        return true;
    const TinctPluginFile file = {arena_copy_string(&registry->file_strings, plugin_name),
                                  arena_copy_string(&registry->file_strings, path)};
    return file.name && file.path && array_push(&registry->files, file);
}

static bool scan_directory(PluginRegistry *registry, const char *path) {
    DIR *directory = opendir(path);
    if (!directory)
        return errno != ENOMEM;
    const size_t sorted_file_count = registry->files.count;
    bool is_scanned = true;
    for (const struct dirent *directory_entry = readdir(directory); directory_entry && is_scanned;
         directory_entry = readdir(directory))
        is_scanned = add_directory_entry(registry, sorted_file_count, path, directory_entry->d_name);
    closedir(directory);
    if (registry->files.count > sorted_file_count)
        qsort(registry->files.items, registry->files.count, sizeof(TinctPluginFile), compare_file_names);
    return is_scanned;
}

static bool scan_search_path(PluginRegistry *registry, TinctError *error) {
    registry->files.count = 0;
    arena_free(&registry->file_strings);
    for (size_t i = 0; i < registry->directories.count; i++) {
        if (!scan_directory(registry, registry->directories.items[i])) {
            registry->files.count = 0;
            return set_memory_error(error);
        }
    }
    return true;
}

bool registry_list_plugins(PluginRegistry *registry, const TinctPluginFile **files, size_t *file_count,
                           TinctError *error) {
    if (!scan_search_path(registry, error))
        return false;
    *files = registry->files.items;
    *file_count = registry->files.count;
    return true;
}

// ---- Loading ----

const PluginModule *registry_get_module(const PluginRegistry *registry, size_t module_index) {
    return module_index < registry->modules.count ? registry->modules.items[module_index] : nullptr;
}

static bool set_unknown_shader_error(const PluginRegistry *registry, const char *name,
                                     SourceLocation location, TinctError *error) {
    Suggestion suggestion = {.misspelled_name = name};
    for (size_t i = 0; i < registry->files.count; i++)
        suggestion_add_candidate(&suggestion, registry->files.items[i].name);
    if (suggestion.text[0])
        return set_error_at(error, TINCT_ERROR_NOT_FOUND, location, "there is no shader '%s'%s", name,
                            suggestion.text);
    return set_error_at(
        error, TINCT_ERROR_NOT_FOUND, location,
        "there is no shader '%s'; see 'tinct plugin list', or specify its directory with --plugin-dir", name);
}

static bool load_module(PluginRegistry *registry, const char *name, SourceLocation location,
                        TinctError *error) {
    // Rescans if `name` is absent: its file may have been created since the last scan.
    if (!find_file(registry, registry->files.count, name) && !scan_search_path(registry, error))
        return false;
    const TinctPluginFile *file = find_file(registry, registry->files.count, name);
    if (!file)
        return set_unknown_shader_error(registry, name, location, error);
    if (!array_reserve(&registry->modules, registry->modules.count + 1))
        return set_memory_error(error);
    TinctError cause;
    PluginModule *module = module_open(file->path, registry->isa, &cause);
    if (!module)
        return set_error_at(error, cause.code, location, "%s", cause.message);
    registry->modules.items[registry->modules.count++] = module;
    return true;
}

const TinctPlugin *registry_find_plugin(PluginRegistry *registry, const char *name, SourceLocation location,
                                        TinctError *error) {
    for (size_t i = 0; i < registry->modules.count; i++)
        if (is_equal_ignoring_case(registry->modules.items[i]->plugin.name, name))
            return &registry->modules.items[i]->plugin;
    if (!plugin_name_is_valid(name, strlen(name))) {
        set_input_error(error, location,
                        "'%.80s' is not a shader's name, which is 1 to %d letters, digits, _ and -; specify "
                        "the name without a path, and its directory with --plugin-dir",
                        name, MAX_PLUGIN_NAME_LENGTH);
        return nullptr;
    }
    char lowercase_name[MAX_PLUGIN_NAME_LENGTH + 1];
    copy_lowercase_name(lowercase_name, name, strlen(name));
    if (!load_module(registry, lowercase_name, location, error))
        return nullptr;
    return &registry->modules.items[registry->modules.count - 1]->plugin;
}
