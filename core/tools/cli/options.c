#include "options.h"

#include "option_values.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

constexpr size_t MAX_OPTION_COUNT = 64;

// Results of getopt_long.
constexpr int OPERAND_CODE = 1;
constexpr int FIRST_LONG_CODE = 256;

typedef struct GetoptTables {
    struct option long_options[MAX_OPTION_COUNT];
    char short_options[2 * MAX_OPTION_COUNT + sizeof "-:"];
} GetoptTables;

int print_usage_error(Command command, const char *format, ...) {
    char cause[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    print_message("tinct %s: %s", COMMAND_SYNTAX[command].name, cause);
    print_message("See 'tinct %s --help'.", COMMAND_SYNTAX[command].name);
    return EXIT_USAGE;
}

static void apply_option(const OptionSyntax *option, const char *value, Options *options) {
    if (!is_option_of_command(option, options->command))
        exit(print_usage_error(options->command, "--%s is an option of another command", option->name));
    if (option->kind == VALUE_HELP) {
        print_command_help(options->command);
        exit(flush_output(EXIT_SUCCESS));
    }
    if (!parse_option_value(option->kind, value, (char *)options + option->member_offset))
        exit(print_usage_error(options->command, "--%s takes %s, not '%s'", option->name,
                               describe_value_kind(option->kind), value));
}

static int get_option_code(const OptionSyntax *option) {
    return option->letter ? option->letter : FIRST_LONG_CODE + (int)(option - OPTION_SYNTAX);
}

static const OptionSyntax *find_option_by_code(int code) {
    for (const OptionSyntax *option = OPTION_SYNTAX; option->name; option++)
        if (get_option_code(option) == code)
            return option;
    return nullptr;
}

// The leading '-' makes getopt_long return operands in order, so that argv[optind] is the next argument.
static void build_getopt_tables(GetoptTables *tables) {
    char *short_options_end = stpcpy(tables->short_options, "-:");
    for (const OptionSyntax *option = OPTION_SYNTAX; option->name; option++) {
        tables->long_options[option - OPTION_SYNTAX] =
            (struct option){option->name, option->value_name != nullptr, nullptr, get_option_code(option)};
        if (option->letter)
            short_options_end +=
                sprintf(short_options_end, "%c%s", option->letter, option->value_name ? ":" : "");
    }
}

// getopt_long accepts any unique prefix, so that a mistyped or future option would mean a different option.
static void require_exact_name(Command command, const char *argument) {
    if (strncmp(argument, "--", 2) != 0 || !argument[2])
        return;
    const size_t name_length = strcspn(argument + 2, "=");
    for (const OptionSyntax *option = OPTION_SYNTAX; option->name; option++)
        if (strlen(option->name) == name_length && strncmp(option->name, argument + 2, name_length) == 0)
            return;
    exit(print_usage_error(command, "there is no option '%.*s'", (int)name_length + 2, argument));
}

[[noreturn]] static void exit_with_getopt_error(Command command) {
    const OptionSyntax *option = find_option_by_code(optopt);
    exit(option ? print_usage_error(command, "--%s takes %s", option->name, describe_value_kind(option->kind))
                : print_usage_error(command, "there is no option '-%c'", optopt));
}

// Moves the operands to the start of `argv`, over the arguments that have been parsed.
static void parse_arguments(int argc, char **argv, Options *options) {
    GetoptTables tables = {};
    build_getopt_tables(&tables);
    options->operands = argv + 1;
    while (optind < argc) {
        require_exact_name(options->command, argv[optind]);
        const int code = getopt_long(argc, argv, tables.short_options, tables.long_options, nullptr);
        if (code == -1)
            break;
        const OptionSyntax *option = find_option_by_code(code);
        if (option)
            apply_option(option, optarg, options);
        else if (code == OPERAND_CODE)
            options->operands[options->operand_count++] = optarg;
        else
            exit_with_getopt_error(options->command);
    }
    while (optind < argc) // after "--"
        options->operands[options->operand_count++] = argv[optind++];
    options->operands[options->operand_count] = nullptr;
}

void options_parse(Command command, int argc, char **argv, Options *options) {
    *options = (Options){.command = command};
    parse_arguments(argc, argv, options);
    const CommandSyntax *syntax = &COMMAND_SYNTAX[command];
    if (options->operand_count < syntax->min_operand_count)
        exit(print_usage_error(command, "%s is missing", syntax->operands));
    if (options->operand_count > syntax->max_operand_count)
        exit(print_usage_error(command, "unexpected operand '%s'; the command takes %s",
                               options->operands[syntax->max_operand_count], syntax->operands));
}

static void free_string_list(StringList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void options_free(Options *options) {
    free_string_list(&options->overrides);
    free_string_list(&options->plugin_dirs);
    free_string_list(&options->asset_dirs);
    free_string_list(&options->plugin_sources);
}

static void print_warning(void *, const char *message) {
    print_message("warning: %s", message);
}

TinctEngineOptions options_get_engine_options(const Options *options) {
    return (TinctEngineOptions){.threads = options->thread_count,
                                .plugin_dirs = (const char *const *)options->plugin_dirs.items,
                                .on_warning = print_warning};
}

TinctLoadOptions options_get_load_options(const Options *options) {
    return (TinctLoadOptions){.asset_dirs = (const char *const *)options->asset_dirs.items,
                              .overrides = (const char *const *)options->overrides.items,
                              .shader = options->shader,
                              .strict = options->strict,
                              .turntable = options->turntable};
}

TinctBatchOptions options_get_batch_options(const Options *options) {
    return (TinctBatchOptions){
        .struct_size = sizeof(TinctBatchOptions),
        .inputs = (const char *const *)options->operands,
        .load_options = options_get_load_options(options),
        .plugin_dirs = (const char *const *)options->plugin_dirs.items,
        .thread_count = options->thread_count,
        .output = options->output,
        .format = options->format,
        .quality = options->quality,
        .overwrite = options->overwrite,
        .skip_existing = options->skip_existing,
        .shard_index = options->shard.index,
        .shard_count = options->shard.count,
        .timeout_seconds = options->timeout_seconds,
        .max_memory_bytes = options->max_memory_bytes,
        .report_path = options->report_path,
        .views = options->views,
        .variant = options->variant,
        .input_extension = options->input_extension,
        .still_frame = options->still_frame.is_set ? &options->still_frame.index : nullptr,
        .still_seconds = options->still_time.is_set ? &options->still_time.time_seconds : nullptr,
        .outputs = options->output_names};
}
