#include "loader.h"

#include "plugin_build.h"
#include "plugin_sources.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct Loader {
    const Options *options;
    Watcher *watcher;
    char *temporary_directory; // contains the compiled --plugin-source, and a subdirectory per session
    bool needs_compilation;
    unsigned load_count;
    char *validated_versions; // name, inode and ctime of each plugin of the last successful load, or nullptr
};

static void append_line(char **text, const char *line) {
    char *extended_text = format_text("%s%s\n", *text ? *text : "", line);
    free(*text);
    *text = extended_text;
}

// Returns `first_string` and the items of `string_list` in a nullptr-terminated array, for the caller to
// free. The strings are not copied.
static const char **prepend_string(const char *first_string, const StringList *string_list) {
    const char **strings = require_allocation(calloc(string_list->count + 2, sizeof *strings));
    strings[0] = first_string;
    for (size_t i = 0; i < string_list->count; i++)
        strings[i + 1] = string_list->items[i];
    return strings;
}

static int remove_directory_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void remove_directory_tree(const char *path) {
    nftw(path, remove_directory_entry, 4, FTW_DEPTH | FTW_PHYS);
}

// Stores "`path`: cannot `action`: strerror(errno)" in `error`, and prints the message. Returns false.
static bool report_io_error(const char *path, const char *action, TinctError *error) {
    error->code = TINCT_ERROR_IO;
    snprintf(error->message, sizeof error->message, "%s: cannot %s: %s", path, action, strerror(errno));
    print_message("%s", error->message);
    return false;
}

// ---- Plugins ----

static bool copy_file(const char *source_path, const char *target_path, struct stat *source_status,
                      TinctError *error) {
    const int source_descriptor = open(source_path, O_RDONLY | O_CLOEXEC);
    const int target_descriptor =
        source_descriptor < 0 ? -1 : open(target_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
    const bool is_copied = (target_descriptor >= 0 && fstat(source_descriptor, source_status) == 0 &&
                            sendfile(target_descriptor, source_descriptor, nullptr,
                                     (size_t)source_status->st_size) == source_status->st_size) ||
                           report_io_error(source_path, "copy the plugin to the temporary directory", error);
    if (source_descriptor >= 0)
        close(source_descriptor);
    if (target_descriptor >= 0)
        close(target_descriptor);
    return is_copied;
}

// Copies `file` to `directory` and appends its version to `versions`. Validates the copy if `file` has
// changed since the last successful load. The first load validates only the plugins built from source, and
// trusts other plugins as `tinct render` does.
static bool copy_plugin(Loader *loader, const TinctPluginFile *file, const char *directory, char **versions,
                        TinctError *error) {
    const bool is_built_from_source = plugin_sources_has_plugin(&loader->options->plugin_sources, file->name);
    if (!is_built_from_source)
        watcher_add_file(loader->watcher, file->path, CHANGE_DATA);
    char *copy_path = format_text("%s/%s.so", directory, file->name);
    struct stat file_status = {};
    bool is_usable = copy_file(file->path, copy_path, &file_status, error);
    char *version = format_text("[%s %ju %jd.%ld]", file->name, (uintmax_t)file_status.st_ino,
                                (intmax_t)file_status.st_ctim.tv_sec, file_status.st_ctim.tv_nsec);
    const bool needs_validation =
        loader->validated_versions ? !strstr(loader->validated_versions, version) : is_built_from_source;
    if (is_usable && needs_validation)
        is_usable = check_plugin(directory, strrchr(copy_path, '/') + 1, error);
    append_line(versions, version);
    free(version);
    free(copy_path);
    return is_usable;
}

// Creates an engine that only resolves plugin names to files. The compiled source has the highest precedence.
static TinctEngine *create_lookup_engine(const Loader *loader, TinctError *error) {
    const StringList *user_directories = &loader->options->plugin_dirs;
    const char **directories = prepend_string(loader->temporary_directory, user_directories);
    for (size_t i = 0; i < user_directories->count; i++)
        watcher_add_suffix(loader->watcher, user_directories->items[i], ".so", CHANGE_DATA);
    TinctEngine *engine =
        tinct_engine_create(&(TinctEngineOptions){.threads = 1, .plugin_dirs = directories}, error);
    free((void *)directories);
    return engine;
}

static bool copy_plugins(Loader *loader, const char *directory, char **versions, TinctError *error) {
    if (mkdir(directory, 0700) != 0)
        return report_io_error(directory, "create the directory", error);
    TinctEngine *lookup_engine = create_lookup_engine(loader, error);
    const TinctPluginFile *files = nullptr;
    size_t file_count = 0;
    bool has_succeeded = lookup_engine && tinct_plugin_list(lookup_engine, &files, &file_count, error);
    if (!has_succeeded)
        print_message("%s", error->message);
    for (size_t i = 0; has_succeeded && i < file_count; i++)
        has_succeeded = copy_plugin(loader, &files[i], directory, versions, error);
    tinct_engine_destroy(lookup_engine);
    return has_succeeded;
}

// ---- Scene ----

// Returns the text of the [camera] section of the file at `path`. A difference between two loads indicates
// that the user edited the camera.
static char *read_camera_section(const char *path) {
    char *text = format_text("%s", "");
    FILE *file = tinct_is_model(path) ? nullptr : fopen(path, "re");
    bool is_in_camera_section = false;
    for (char line[1024]; file && fgets(line, sizeof line, file);) {
        const char *trimmed_line = line;
        while (*trimmed_line == ' ' || *trimmed_line == '\t')
            trimmed_line++;
        if (*trimmed_line == '[')
            is_in_camera_section = strcasestr(trimmed_line, "camera");
        if (is_in_camera_section)
            append_line(&text, trimmed_line);
    }
    if (file)
        fclose(file);
    return text;
}

// By default a standalone model plays its first clip, and uses the plugins built from source.
static TinctScene *load_standalone_model(const Loader *loader, TinctEngine *engine, TinctError *error) {
    const StringList *user_overrides = &loader->options->overrides;
    char *effects_override = plugin_sources_format_effects(&loader->options->plugin_sources, engine);
    const char **trailing_overrides = prepend_string(effects_override, user_overrides);
    const char **overrides = prepend_string(
        "node.clip=first", &(StringList){(char **)trailing_overrides, user_overrides->count + 1});
    TinctLoadOptions options = options_get_load_options(loader->options);
    options.overrides = overrides;
    char *source_chain = plugin_sources_format_chain(&loader->options->plugin_sources, engine);
    options.shader = options.shader ? options.shader : source_chain;
    TinctScene *scene = tinct_scene_load(engine, loader->options->operands[0], &options, error);
    free(source_chain);
    free(effects_override);
    free((void *)trailing_overrides);
    free((void *)overrides);
    return scene;
}

static bool load_scene(Loader *loader, Session *session, TinctError *error) {
    const char *path = loader->options->operands[0];
    TinctEngineOptions engine_options = options_get_engine_options(loader->options);
    engine_options.plugin_dirs = (const char *[]){session->plugin_directory, nullptr};
    const TinctLoadOptions load_options = options_get_load_options(loader->options);
    session->camera_section = read_camera_section(path);
    session->engine = tinct_engine_create(&engine_options, error);
    if (session->engine)
        session->scene = tinct_is_model(path) ? load_standalone_model(loader, session->engine, error)
                                              : tinct_scene_load(session->engine, path, &load_options, error);
    // Querying the camera evaluates the scene, which reports its errors on this thread.
    TinctCamera camera;
    if (session->scene && tinct_camera_get(session->scene, 0, &camera, error))
        return true;
    print_message("%s", error->message);
    return false;
}

static void watch_inputs(const Loader *loader, const TinctScene *scene) {
    watcher_add_file(loader->watcher, loader->options->operands[0], CHANGE_DATA);
    for (size_t i = 0; scene && tinct_scene_file(scene, i); i++)
        watcher_add_file(loader->watcher, tinct_scene_file(scene, i), CHANGE_DATA);
    plugin_sources_watch(&loader->options->plugin_sources, loader->watcher);
}

Session *loader_load_session(Loader *loader, unsigned change_flags, TinctError *error) {
    Session *session = require_allocation(calloc(1, sizeof *session));
    session->plugin_directory = format_text("%s/%u", loader->temporary_directory, loader->load_count++);
    watch_inputs(loader, nullptr);
    if (loader->needs_compilation || change_flags & CHANGE_SOURCE)
        loader->needs_compilation =
            !plugin_sources_compile(&loader->options->plugin_sources, loader->temporary_directory, error);
    char *versions = format_text("%s", "");
    if (loader->needs_compilation || !copy_plugins(loader, session->plugin_directory, &versions, error) ||
        !load_scene(loader, session, error)) {
        free(versions);
        session_destroy(session);
        return nullptr;
    }
    free(loader->validated_versions);
    loader->validated_versions = versions;
    watch_inputs(loader, session->scene);
    return session;
}

void session_destroy(Session *session) {
    if (!session)
        return;
    tinct_scene_destroy(session->scene);
    tinct_engine_destroy(session->engine);
    remove_directory_tree(session->plugin_directory);
    free(session->plugin_directory);
    free(session->camera_section);
    free(session);
}

static char *create_temporary_directory(void) {
    const char *parent_directory = getenv("TMPDIR");
    char *path = format_text("%s/tinct-view-XXXXXX",
                             parent_directory && *parent_directory ? parent_directory : P_tmpdir);
    if (mkdtemp(path))
        return path;
    print_message("%s: cannot create the directory: %s", path, strerror(errno));
    free(path);
    return nullptr;
}

Loader *loader_create(const Options *options, Watcher *watcher) {
    char *directory =
        plugin_sources_validate_names(&options->plugin_sources) ? create_temporary_directory() : nullptr;
    if (!directory)
        return nullptr;
    Loader *loader = require_allocation(calloc(1, sizeof *loader));
    *loader = (Loader){
        .options = options, .watcher = watcher, .temporary_directory = directory, .needs_compilation = true};
    return loader;
}

void loader_destroy(Loader *loader) {
    if (!loader)
        return;
    remove_directory_tree(loader->temporary_directory);
    free(loader->temporary_directory);
    free(loader->validated_versions);
    free(loader);
}
