// tinct plugin new: creates a plugin project from the files in template/.
#include "commands.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tinct/catalog.h>
#include <unistd.h>

static const char NAME_PLACEHOLDER[] = "PLUGIN_NAME";

static const char SURFACE_SOURCE[] = {
#embed "template/surface.c"
    , 0};
static const char SURFACE_SCENE[] = {
#embed "template/surface.ini"
    , 0};
static const char DEFORMER_SOURCE[] = {
#embed "template/deformer.c"
    , 0};
static const char DEFORMER_SCENE[] = {
#embed "template/deformer.ini"
    , 0};
static const char PATTERN_SOURCE[] = {
#embed "template/pattern.c"
    , 0};
static const char PATTERN_SCENE[] = {
#embed "template/pattern.ini"
    , 0};
static const char EFFECT_SOURCE[] = {
#embed "template/effect.c"
    , 0};
static const char EFFECT_SCENE[] = {
#embed "template/effect.ini"
    , 0};
static const char BUILD_TEMPLATE[] = {
#embed "template/meson.build.in"
    , 0};

typedef struct ProjectTemplate {
    const char *kind, *source, *scene;
} ProjectTemplate;

// The first template is the default.
static const ProjectTemplate PROJECT_TEMPLATES[] = {
    {"surface", SURFACE_SOURCE, SURFACE_SCENE},
    {"deformer", DEFORMER_SOURCE, DEFORMER_SCENE},
    {"pattern", PATTERN_SOURCE, PATTERN_SCENE},
    {"effect", EFFECT_SOURCE, EFFECT_SCENE},
    {},
};

// A `kind` of nullptr selects the default. Returns nullptr for an unknown kind.
static const ProjectTemplate *find_template(const char *kind) {
    for (const ProjectTemplate *template = PROJECT_TEMPLATES; template->kind; template++)
        if (!kind || strcmp(kind, template->kind) == 0)
            return template;
    return nullptr;
}

static bool write_template(const char *path, const char *text, const char *name) {
    FILE *file = fopen(path, "wx");
    if (!file)
        return false;
    for (const char *match = nullptr; (match = strstr(text, NAME_PLACEHOLDER));
         text = match + strlen(NAME_PLACEHOLDER))
        fprintf(file, "%.*s%s", (int)(match - text), text, name);
    const bool succeeded = fputs(text, file) >= 0;
    return fclose(file) == 0 && succeeded;
}

// Writes the files of `template` into the new directory `name`, and removes the directory if a write fails.
static bool write_project_files(const char *name, const ProjectTemplate *template) {
    constexpr int FILE_COUNT = 3;
    const char *const file_templates[FILE_COUNT] = {template->source, template->scene, BUILD_TEMPLATE};
    char *const paths[FILE_COUNT] = {format_text("%s/%s.c", name, name), format_text("%s/%s.ini", name, name),
                                     format_text("%s/meson.build", name)};
    bool succeeded = true;
    for (int i = 0; i < FILE_COUNT && succeeded; i++) {
        succeeded = write_template(paths[i], file_templates[i], name);
        if (!succeeded)
            print_message("%s: cannot write the file: %s", paths[i], strerror(errno));
    }
    for (int i = 0; i < FILE_COUNT; i++) {
        if (!succeeded)
            unlink(paths[i]);
        free(paths[i]);
    }
    if (!succeeded)
        rmdir(name);
    return succeeded;
}

int run_plugin_new_command(const Options *options) {
    const char *name = options->operands[0];
    if (!tinct_plugin_name_is_valid(name) || !isalpha((unsigned char)name[0]))
        return print_usage_error(
            options->command,
            "'%s' is not a valid plugin name; use a letter, then up to 47 letters, digits, _ and -", name);
    const ProjectTemplate *template = find_template(options->plugin_kind);
    if (!template)
        return print_usage_error(options->command,
                                 "--kind takes surface, deformer, pattern or effect, not '%s'",
                                 options->plugin_kind);
    if (mkdir(name, 0777) != 0) {
        print_message("%s: cannot create the directory: %s%s", name, strerror(errno),
                      errno == EEXIST ? "; choose another name" : "");
        return EXIT_FAILURE;
    }
    if (!write_project_files(name, template))
        return EXIT_FAILURE;
    printf("Wrote %s.c, %s.ini and meson.build in %s/. To view it with hot reload:\n\n"
           "    cd %s && tinct view %s.ini --plugin-source %s.c\n",
           name, name, name, name, name, name);
    return EXIT_SUCCESS;
}
