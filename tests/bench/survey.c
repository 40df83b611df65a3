// Every loader, encoder, plugin and command, as a whole process on a small and a large input. The rows of a
// group do the same work, so an outlier among them indicates a slow path.
#include "bench/command.h"
#include "bench/generated_inputs.h"
#include "bench/textured_inputs.h"
#include "bench/workloads.h"

#include "api/api.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

typedef struct SurveyGroup {
    const char *name;
    const char *size_description;
    // The variant at `index`, or nullptr past the last variant.
    const char *(*get_variant)(size_t index);
    // The arguments for `tinct`. The function also generates the input files.
    const char *(*build_arguments)(const char *variant, bool is_large);
} SurveyGroup;

#define DEFINE_VARIANTS(function_name, ...)                           \
    static const char *function_name(size_t index) {                  \
        static const char *const variants[] = {__VA_ARGS__, nullptr}; \
        return variants[index];                                       \
    }

DEFINE_VARIANTS(get_model_format, "obj", "stl", "ascii.stl", "ply", "ascii.ply", "glb", "3mf", "off")
DEFINE_VARIANTS(get_image_format, "tga", "png", "jpg", "webp", "bmp", "hdr")
DEFINE_VARIANTS(get_environment_format, "jpg", "hdr")
DEFINE_VARIANTS(get_still_format, "rgba", "png", "jpg", "webp")
DEFINE_VARIANTS(get_video_format, "rgba", "apng", "gif", "mp4", "webm", "webp")
DEFINE_VARIANTS(get_setting, "render.samples=1", "render.samples=4", "render.supersample=2",
                "render.shadows=true", "render.ground=true", "render.background=transparent",
                "material.opacity=0.5")
DEFINE_VARIANTS(get_command_name, "check", "render", "render a directory", "plugin list", "plugin new",
                "plugin check")

static const char *build_model_arguments(const char *format, bool is_large) {
    return format_string("check '%s'",
                         generate_torus_file(is_large ? 1000000 : 1000, format_string(".%s", format)));
}

static const char *generate_image_file(const char *format, bool is_large) {
    const int image_size = is_large ? 4096 : 64;
    const char *path = get_temporary_path(format_string("image-%d.%s", image_size, format));
    if (access(path, R_OK) != 0)
        measure_command(1, "convert '%s' '%s'", generate_brick_texture(image_size), path);
    return path;
}

static const char *build_texture_arguments(const char *format, bool is_large) {
    return format_string("check '%s' --shader flat --set 'material.texture=%s'",
                         generate_torus_file(1000, ".obj"), generate_image_file(format, is_large));
}

static const char *build_environment_arguments(const char *format, bool is_large) {
    return format_string("render '%s' --size 256x256 --set 'environment.map=%s' -o out.rgba",
                         generate_torus_file(1000, ".obj"), generate_image_file(format, is_large));
}

static const char *build_still_arguments(const char *format, bool is_large) {
    return format_string("render '%s' --shader metallic --size %s -o out.%s",
                         generate_torus_file(20000, ".ply"), is_large ? "3840x2160" : "256x256", format);
}

static const char *build_video_arguments(const char *format, bool is_large) {
    return format_string("render '%s' --shader metallic --turntable %s -o out.%s",
                         generate_torus_file(20000, ".ply"),
                         is_large ? "--size 1280x720 --frames 60" : "--size 256x256 --frames 4", format);
}

static const char *build_render_arguments(const char *arguments, bool is_large) {
    return format_string("render '%s' --size %s %s -o out.rgba",
                         generate_torus_file(is_large ? 1000000 : 1000, ".ply"),
                         is_large ? "1920x1080" : "256x256", arguments);
}

// The plugins of this build. A deformer is chained with a surface, and an effect follows the default surface.
static const char *get_plugin_chain(size_t index) {
    glob_t matches = {0};
    glob(BUILD_DIR "/plugins/*.so", 0, nullptr, &matches);
    const char *file_name = index < matches.gl_pathc ? basename(matches.gl_pathv[index]) : nullptr;
    const char *name = file_name ? format_string("%.*s", (int)strcspn(file_name, "."), file_name) : nullptr;
    globfree(&matches);
    if (!name)
        return nullptr;
    TinctError error;
    TinctEngine *engine = create_bench_engine(1);
    const TinctPlugin *plugin = registry_find_plugin(engine->registry, name, (SourceLocation){0}, &error);
    require_success(plugin, error);
    const char *chain = plugin->shade_fragments
                            ? name
                            : format_string(plugin->shade_pixels ? "pbr --effect %s" : "%s,gouraud", name);
    tinct_engine_destroy(engine);
    return chain;
}

static const char *build_plugin_arguments(const char *chain, bool is_large) {
    return build_render_arguments(format_string("--shader %s", chain), is_large);
}

static const char *build_setting_arguments(const char *setting, bool is_large) {
    return build_render_arguments(format_string("--set %s", setting), is_large);
}

static const char *build_command_arguments(const char *command, bool is_large) {
    if (strcmp(command, "check") == 0)
        return format_string("check '%s'", write_node_scene(is_large ? 100000 : 100, 4));
    if (strcmp(command, "render") == 0)
        return format_string("render '%s' -o out.rgba", write_node_scene(is_large ? 100000 : 100, 4));
    if (strcmp(command, "render a directory") == 0)
        return format_string("render '%s' --size 128x128 -o 'thumbnails/{name}.png'",
                             generate_model_directory(is_large ? 100 : 2));
    if (strcmp(command, "plugin list") == 0)
        return is_large ? "plugin list" : "plugin list flat";
    if (strcmp(command, "plugin new") == 0)
        return "plugin new $(mktemp -u newXXXXXXXX | tr A-Z a-z)";
    return format_string("plugin check '" BUILD_DIR "/plugins/%s.so'", is_large ? "fur" : "flat");
}

static const SurveyGroup SURVEY_GROUPS[] = {
    {"model", "1,000 and 1M triangles", get_model_format, build_model_arguments},
    {"texture", "64 and 4096 pixels per side", get_image_format, build_texture_arguments},
    {"environment", "as for textures", get_environment_format, build_environment_arguments},
    {"still", "256×256 and 3840×2160", get_still_format, build_still_arguments},
    {"video", "4 frames of 256×256, and 60 of 1280×720", get_video_format, build_video_arguments},
    {"plugin", "1,000 triangles at 256×256, and 1M at 1920×1080", get_plugin_chain, build_plugin_arguments},
    {"setting", "as for the plugins, with the default plugin", get_setting, build_setting_arguments},
    {"command", "100 and 100,000 nodes; 2 and 100 files; flat, and fur or all plugins", get_command_name,
     build_command_arguments},
};

static ResourceUsage measure_arguments(const BenchOptions *options, const char *arguments) {
    const bool is_render = strncmp(arguments, "render", 6) == 0;
    return measure_command(options->round_count, "tinct %s %s", arguments,
                           is_render ? format_string("--threads %d", options->thread_count) : "");
}

static void measure_group(const BenchOptions *options, const SurveyGroup *group, FILE *output) {
    bool has_heading = false;
    const char *variant = nullptr;
    for (size_t i = 0; (variant = group->get_variant(i)); i++) {
        if (!is_selected(options, format_string("%s %s", group->name, variant)))
            continue;
        if (!has_heading)
            fprintf(output, "| **%s**: %s | | | | |\n", group->name, group->size_description);
        has_heading = true;
        const ResourceUsage small_usage = measure_arguments(options, group->build_arguments(variant, false));
        const ResourceUsage large_usage = measure_arguments(options, group->build_arguments(variant, true));
        fprintf(output, "| %s | %.1f | %.0f | %.0f | %.0f |\n", variant, small_usage.cpu_ms,
                large_usage.cpu_ms, large_usage.wall_ms, large_usage.peak_mb);
    }
}

void run_survey_suite(const BenchOptions *options, FILE *output) {
    fputs("| | Small: CPU ms | Large: CPU ms | Large: wall ms | Large: MB |\n|---|--:|--:|--:|--:|\n",
          output);
    for (size_t i = 0; i < COUNT_OF(SURVEY_GROUPS); i++)
        measure_group(options, &SURVEY_GROUPS[i], output);
}
