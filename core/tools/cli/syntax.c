#include "syntax.h"

#include "options.h"

#include <limits.h>
#include <stdio.h>

const CommandSyntax COMMAND_SYNTAX[COMMAND_COUNT] = {
    [COMMAND_RENDER] = {"render", "INPUT...", 1, INT_MAX,
                        "Render scenes (.ini), models, or directories of models"},
    [COMMAND_INFO] = {"info", "INPUT...", 1, INT_MAX, "Print the size, volume and contents of each model"},
    [COMMAND_VIEW] = {"view", "INPUT", 1, 1, "Show a scene or model in a window, with hot reload"},
    [COMMAND_CHECK] = {"check", "INPUT", 1, 1, "Validate an input and print the effective scene"},
    [COMMAND_PLUGIN_LIST] = {"plugin list", "[NAME]", 0, 1,
                             "List the available plugins and their parameters"},
    [COMMAND_PLUGIN_NEW] = {"plugin new", "NAME", 1, 1, "Create a plugin project in the directory NAME"},
    [COMMAND_PLUGIN_CHECK] = {"plugin check", "FILE.so", 1, 1, "Run the conformance checks on a plugin"},
};

constexpr unsigned RENDER_MASK = 1 << COMMAND_RENDER;
constexpr unsigned VIEW_MASK = 1 << COMMAND_VIEW;
constexpr unsigned INFO_MASK = 1 << COMMAND_INFO;
constexpr unsigned LOAD_MASK = RENDER_MASK | VIEW_MASK | 1 << COMMAND_CHECK;
constexpr unsigned ALL_COMMANDS_MASK = (1 << COMMAND_COUNT) - 1;

#define MEMBER_OFFSET(member) offsetof(Options, member)

// tests/cli/test_manual.c compares the man page, the completion and docs/command-line.md with this table.
const OptionSyntax OPTION_SYNTAX[] = {
    {"output", "OUT", VALUE_TEXT, MEMBER_OFFSET(output), RENDER_MASK,
     "path, with {name} {folder} {frame} {view} {variant} {output}; default {name}.png", 'o'},
    {"outputs", "A[,B]", VALUE_TEXT, MEMBER_OFFSET(output_names), RENDER_MASK,
     "any of color, depth, normal and id; default color", 0},
    {"format", "FORMAT", VALUE_FORMAT, MEMBER_OFFSET(format), RENDER_MASK,
     "png, apng, jpg, webp, gif, mp4, webm, exr or rgba", 0},
    {"quality", "N", VALUE_QUALITY, MEMBER_OFFSET(quality), RENDER_MASK,
     "for jpg, webp, mp4 and webm, 1 to 100; default 90", 0},
    {"json", nullptr, VALUE_NONE, MEMBER_OFFSET(prints_json), INFO_MASK,
     "print one line of JSON for each input", 0},
    {"from", "EXTENSION", VALUE_TEXT, MEMBER_OFFSET(input_extension), RENDER_MASK | INFO_MASK,
     "the format of the input -, which is standard input", 0},
    {"style", "STYLE", VALUE_STYLE, MEMBER_OFFSET(overrides), LOAD_MASK,
     "an .ini file, or product, clay, technical or blueprint", 0},
    {"views", "A[,B]", VALUE_TEXT, MEMBER_OFFSET(views), RENDER_MASK,
     "front, back, left, right, top, bottom, iso; one sheet, or {view}", 0},
    {"variant", "NAME", VALUE_TEXT, MEMBER_OFFSET(variant), RENDER_MASK, "a glTF material variant, or all",
     0},
    {"background", "COLOR", VALUE_BACKGROUND, MEMBER_OFFSET(overrides), LOAD_MASK,
     "a CSS name, #rrggbb, or transparent", 0},
    {"shader", "A[,B]", VALUE_TEXT, MEMBER_OFFSET(shader), LOAD_MASK,
     "use this plugin chain for every material", 0},
    {"effect", "A[,B]", VALUE_EFFECTS, MEMBER_OFFSET(overrides), LOAD_MASK,
     "post-process with these plugins, in order", 0},
    {"size", "WxH", VALUE_SIZE, MEMBER_OFFSET(overrides), LOAD_MASK, "image size in pixels; N is NxN", 0},
    {"frames", "N", VALUE_FRAME_COUNT, MEMBER_OFFSET(overrides), LOAD_MASK, "frame count", 0},
    {"frame", "N", VALUE_FRAME_INDEX, MEMBER_OFFSET(still_frame), RENDER_MASK,
     "a still of frame N, counted from 0", 0},
    {"time", "SECONDS", VALUE_TIME, MEMBER_OFFSET(still_time), RENDER_MASK, "a still at this time", 0},
    {"turntable", nullptr, VALUE_NONE, MEMBER_OFFSET(turntable), LOAD_MASK,
     "one camera orbit over all frames; default 60 frames", 0},
    {"set", "SECTION.KEY=VALUE", VALUE_ASSIGNMENT, MEMBER_OFFSET(overrides), LOAD_MASK | INFO_MASK,
     "override a key; SECTION:NAME:KEY selects one section", 0},
    {"strict", nullptr, VALUE_NONE, MEMBER_OFFSET(strict), LOAD_MASK | INFO_MASK, "treat warnings as errors",
     0},
    {"asset-dir", "DIR", VALUE_DIRECTORY, MEMBER_OFFSET(asset_dirs), LOAD_MASK | INFO_MASK,
     "allow a model to reference files in DIR", 0},
    {"plugin-dir", "DIR", VALUE_DIRECTORY, MEMBER_OFFSET(plugin_dirs),
     LOAD_MASK | INFO_MASK | 1 << COMMAND_PLUGIN_LIST, "search DIR for plugins first", 0},
    {"plugin-source", "FILE.c", VALUE_TEXT_LIST, MEMBER_OFFSET(plugin_sources), VIEW_MASK,
     "compile and reload this plugin on each save; repeatable", 0},
    {"kind", "KIND", VALUE_TEXT, MEMBER_OFFSET(plugin_kind), 1 << COMMAND_PLUGIN_NEW,
     "surface (the default), deformer, pattern or effect", 0},
    {"threads", "N", VALUE_THREAD_COUNT, MEMBER_OFFSET(thread_count), LOAD_MASK | INFO_MASK,
     "thread count; default one per available core", 0},
    {"shard", "K/N", VALUE_SHARD, MEMBER_OFFSET(shard), RENDER_MASK,
     "render every Nth frame or input, starting with the Kth", 0},
    {"overwrite", nullptr, VALUE_NONE, MEMBER_OFFSET(overwrite), RENDER_MASK,
     "replace files that Tinct did not write", 0},
    {"skip-existing", nullptr, VALUE_NONE, MEMBER_OFFSET(skip_existing), RENDER_MASK,
     "skip outputs that are up to date", 0},
    {"timeout", "SECONDS", VALUE_DURATION, MEMBER_OFFSET(timeout_seconds),
     RENDER_MASK | INFO_MASK | 1 << COMMAND_PLUGIN_CHECK, "time limit for each input", 0},
    {"max-memory", "SIZE", VALUE_MEMORY_SIZE, MEMBER_OFFSET(max_memory_bytes), RENDER_MASK | INFO_MASK,
     "memory limit for each input, such as 512M or 2G", 0},
    {"report", "FILE", VALUE_TEXT, MEMBER_OFFSET(report_path), RENDER_MASK,
     "write one line of JSON for each input", 0},
    {"preview", nullptr, VALUE_NONE, MEMBER_OFFSET(show_preview), RENDER_MASK,
     "show the image in the terminal; write a file only with -o", 0},
    {"stats", nullptr, VALUE_NONE, MEMBER_OFFSET(show_stats), RENDER_MASK,
     "print the time of each stage and render pass", 0},
    {"quiet", nullptr, VALUE_NONE, MEMBER_OFFSET(is_quiet), RENDER_MASK, "print only warnings and errors",
     'q'},
    {"help", nullptr, VALUE_HELP, 0, ALL_COMMANDS_MASK, "print this help", 'h'},
    {},
};

void print_overview(void) {
    printf("Tinct renders 3D scenes and models on the CPU.\n\nUsage:\n");
    for (const CommandSyntax *command = COMMAND_SYNTAX; command < COMMAND_SYNTAX + COMMAND_COUNT; command++) {
        const int column = printf("  tinct %s %s", command->name, command->operands);
        printf("%*s%s\n", 30 - column, "", command->help);
    }
    printf("  tinct --version\n\n"
           "Examples:\n"
           "  tinct render part.stl\n"
           "  tinct render bunny.obj --turntable -o bunny.mp4\n"
           "  tinct render models --size 256 -o 'thumbnails/{name}.png'\n"
           "  tinct render part.stl --style technical --views front,right,top,iso\n"
           "  tinct info models --json > index.jsonl\n\n"
           "'tinct COMMAND --help' lists a command's options.\n");
}

void print_command_help(Command command) {
    const CommandSyntax *syntax = &COMMAND_SYNTAX[command];
    printf("Usage: tinct %s %s [OPTION...]\n%s.\n\n", syntax->name, syntax->operands, syntax->help);
    for (const OptionSyntax *option = OPTION_SYNTAX; option->name; option++) {
        if (!is_option_of_command(option, command))
            continue;
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        column += printf("--%s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s\n", 31 - column, "", option->help);
    }
}
