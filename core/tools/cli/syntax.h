// The tables of commands and options, which drive both parsing and --help.
#pragma once

#include <stddef.h>

typedef enum Command {
    COMMAND_RENDER,
    COMMAND_INFO,
    COMMAND_VIEW,
    COMMAND_CHECK,
    COMMAND_PLUGIN_LIST,
    COMMAND_PLUGIN_NEW,
    COMMAND_PLUGIN_CHECK,
    COMMAND_COUNT
} Command;

typedef struct CommandSyntax {
    const char *name; // one or two words
    const char *operands;
    int min_operand_count, max_operand_count;
    const char *help;
} CommandSyntax;

// Selects the parser of an option's value, and the type of its member in Options.
typedef enum ValueKind {
    VALUE_NONE,         // bool
    VALUE_TEXT,         // const char *
    VALUE_TEXT_LIST,    // StringList
    VALUE_DIRECTORY,    // StringList
    VALUE_ASSIGNMENT,   // StringList
    VALUE_SIZE,         // StringList of overrides
    VALUE_FRAME_COUNT,  // StringList of overrides
    VALUE_EFFECTS,      // StringList of overrides
    VALUE_BACKGROUND,   // StringList of overrides
    VALUE_STYLE,        // StringList of overrides
    VALUE_FRAME_INDEX,  // OptionalIndex
    VALUE_TIME,         // OptionalSeconds
    VALUE_THREAD_COUNT, // int
    VALUE_QUALITY,      // int
    VALUE_DURATION,     // double
    VALUE_MEMORY_SIZE,  // uint64_t
    VALUE_SHARD,        // ShardOption
    VALUE_FORMAT,       // const TinctFormat *
    VALUE_HELP,         // no member
} ValueKind;

typedef struct OptionSyntax {
    const char *name;
    const char *value_name; // nullptr for a flag
    ValueKind kind;
    size_t member_offset;  // in Options
    unsigned command_mask; // a bit for each Command that accepts the option
    const char *help;
    char letter; // of the short option, or 0
} OptionSyntax;

extern const CommandSyntax COMMAND_SYNTAX[COMMAND_COUNT];
// Ends with an entry whose name is nullptr.
extern const OptionSyntax OPTION_SYNTAX[];

static inline bool is_option_of_command(const OptionSyntax *option, Command command) {
    return option->command_mask & 1U << command;
}

void print_overview(void);
void print_command_help(Command command);
