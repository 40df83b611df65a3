#include "plugin_sources.h"

#include "plugin_build.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Returns the file name of `source_path` without its extension. The caller frees the result.
static char *derive_plugin_name(const char *source_path) {
    const char *separator = strrchr(source_path, '/');
    const char *file_name = separator ? separator + 1 : source_path;
    return format_text("%.*s", (int)strcspn(file_name, "."), file_name);
}

bool plugin_sources_has_plugin(const StringList *source_paths, const char *plugin_name) {
    bool has_plugin = false;
    for (size_t i = 0; i < source_paths->count && !has_plugin; i++) {
        char *name = derive_plugin_name(source_paths->items[i]);
        has_plugin = strcasecmp(name, plugin_name) == 0;
        free(name);
    }
    return has_plugin;
}

bool plugin_sources_validate_names(const StringList *source_paths) {
    bool is_valid = true;
    for (size_t i = 0; i < source_paths->count && is_valid; i++) {
        char *name = derive_plugin_name(source_paths->items[i]);
        const bool is_duplicate = plugin_sources_has_plugin(&(StringList){source_paths->items, i}, name);
        is_valid = !is_duplicate && tinct_plugin_name_is_valid(name);
        if (is_duplicate)
            print_message("%s: an earlier --plugin-source has the plugin name '%s' too",
                          source_paths->items[i], name);
        else if (!is_valid)
            print_message("%s: '%s' is not a valid plugin name; use 1 to 48 letters, digits, _ and -",
                          source_paths->items[i], name);
        free(name);
    }
    return is_valid;
}

void plugin_sources_watch(const StringList *source_paths, Watcher *watcher) {
    for (size_t i = 0; i < source_paths->count; i++) {
        char *path_copy = format_text("%s", source_paths->items[i]);
        watcher_add_file(watcher, source_paths->items[i], CHANGE_SOURCE);
        watcher_add_suffix(watcher, dirname(path_copy), ".h", CHANGE_SOURCE);
        free(path_copy);
    }
}

bool plugin_sources_compile(const StringList *source_paths, const char *output_directory, TinctError *error) {
    bool is_compiled = true;
    for (size_t i = 0; i < source_paths->count && is_compiled; i++) {
        char *name = derive_plugin_name(source_paths->items[i]);
        char *output_path = format_text("%s/%s.so", output_directory, name);
        is_compiled = compile_plugin(source_paths->items[i], output_path, error);
        free(output_path);
        free(name);
    }
    return is_compiled;
}

static void append_to_chain(char **chain, const char *name) {
    char *extended_chain = format_text("%s%s%s", *chain ? *chain : "", *chain ? "," : "", name);
    free(*chain);
    *chain = extended_chain;
}

// Appends to `chain` each plugin of `source_paths` that is of `kind`. Returns whether any plugin was
// appended.
static bool append_plugins_of_kind(char **chain, const StringList *source_paths, TinctEngine *engine,
                                   TinctPluginKind kind) {
    bool has_kind = false;
    for (size_t i = 0; i < source_paths->count; i++) {
        char *name = derive_plugin_name(source_paths->items[i]);
        const TinctPlugin *plugin = tinct_plugin_find(engine, name, nullptr);
        if (plugin && tinct_plugin_get_kind(plugin) == kind) {
            append_to_chain(chain, name);
            has_kind = true;
        }
        free(name);
    }
    return has_kind;
}

// Appends to `chain` the shader of a material without a `shader` key. If the query fails, loading reports
// the incomplete chain.
static void append_default_surface(char **chain, TinctEngine *engine) {
    TinctScene *scene = tinct_scene_create(engine, &(TinctLoadOptions){}, nullptr);
    const TinctPropertyPath path = {.kind = "material", .name = "probe", .key = "shader"};
    TinctValue shader_value;
    if (scene && tinct_scene_add(scene, "[material probe]\n", nullptr) &&
        tinct_scene_get_property(scene, &path, &shader_value, nullptr))
        append_to_chain(chain, shader_value.string);
    tinct_scene_destroy(scene);
}

char *plugin_sources_format_chain(const StringList *source_paths, TinctEngine *engine) {
    char *chain = nullptr;
    append_plugins_of_kind(&chain, source_paths, engine, TINCT_KIND_DEFORMER);
    append_plugins_of_kind(&chain, source_paths, engine, TINCT_KIND_PATTERN);
    if (!append_plugins_of_kind(&chain, source_paths, engine, TINCT_KIND_SURFACE) && chain)
        append_default_surface(&chain, engine);
    return chain;
}

char *plugin_sources_format_effects(const StringList *source_paths, TinctEngine *engine) {
    char *effect_names = nullptr;
    append_plugins_of_kind(&effect_names, source_paths, engine, TINCT_KIND_EFFECT);
    char *effects_override = format_text("render.effects=%s", effect_names ? effect_names : "all");
    free(effect_names);
    return effects_override;
}
