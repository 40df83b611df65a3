#include "option_values.h"

#include "options.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

const char *describe_value_kind(ValueKind kind) {
    static const char *const VALUE_DESCRIPTIONS[] = {
        [VALUE_NONE] = "no value",
        [VALUE_TEXT] = "a value",
        [VALUE_TEXT_LIST] = "a value",
        [VALUE_DIRECTORY] = "an existing directory",
        [VALUE_ASSIGNMENT] = "SECTION.KEY=VALUE, such as render.samples=1",
        [VALUE_SIZE] = "a width and a height from 1 to 16384, such as 1920x1080, or one number for both",
        [VALUE_BACKGROUND] = "a color, such as white or '#202428'",
        [VALUE_STYLE] = "an .ini file, or the name of a built-in style",
        [VALUE_FRAME_INDEX] = "an integer from 0 to 999999",
        [VALUE_TIME] = "a number of seconds from 0, such as 1.5",
        [VALUE_FRAME_COUNT] = "an integer from 1 to 1000000",
        [VALUE_EFFECTS] = "plugin names separated by commas, or none",
        [VALUE_THREAD_COUNT] = "an integer from 1 to 256",
        [VALUE_QUALITY] = "an integer from 1 to 100",
        [VALUE_DURATION] = "a positive number of seconds, such as 30 or 0.5",
        [VALUE_MEMORY_SIZE] = "a positive memory size in K, M, G or T, such as 512M or 2G",
        [VALUE_SHARD] = "K/N with K from 1 to N, such as 3/8",
        [VALUE_FORMAT] = "png, apng, jpg, webp, gif, mp4, webm, exr or rgba",
        [VALUE_HELP] = "no value",
    };
    return VALUE_DESCRIPTIONS[kind];
}

// Takes ownership of `string`. Always returns true, for use in a chain of conditions.
static bool append_string(StringList *list, char *string) {
    list->items = require_allocation(reallocarray(list->items, list->count + 2, sizeof(char *)));
    list->items[list->count++] = string;
    list->items[list->count] = nullptr;
    return true;
}

// A repeated option extends the previous occurrence's list.
static bool append_effects(StringList *overrides, const char *effect_names) {
    static const char EFFECTS_PREFIX[] = "render.effects=";
    const char *previous_assignment = nullptr;
    for (size_t i = 0; i < overrides->count; i++)
        if (strncmp(overrides->items[i], EFFECTS_PREFIX, strlen(EFFECTS_PREFIX)) == 0)
            previous_assignment = overrides->items[i];
    return append_string(overrides, previous_assignment
                                        ? format_text("%s,%s", previous_assignment, effect_names)
                                        : format_text("%s%s", EFFECTS_PREFIX, effect_names));
}

// Parses from `text` a positive integer that is followed by `terminator`.
static bool parse_positive_integer(const char *text, char terminator, int *parsed_integer) {
    char *number_end = nullptr;
    const long number = strtol(text, &number_end, 10);
    if (number < 1 || number > INT_MAX || tolower((unsigned char)*number_end) != terminator)
        return false;
    *parsed_integer = (int)number;
    return true;
}

static bool parse_integer_pair(const char *text, char separator, int pair[2]) {
    return parse_positive_integer(text, separator, &pair[0]) &&
           parse_positive_integer(strpbrk(text, "xX/") + 1, '\0', &pair[1]);
}

static bool parse_shard(const char *text, ShardOption *shard) {
    int pair[2] = {};
    const bool is_valid = parse_integer_pair(text, '/', pair) && pair[0] <= pair[1];
    *shard = (ShardOption){.index = pair[0] - 1, .count = pair[1]};
    return is_valid;
}

static bool parse_size(const char *text, int size[2]) {
    return parse_integer_pair(text, 'x', size) ||
           (parse_positive_integer(text, '\0', &size[0]) && parse_positive_integer(text, '\0', &size[1]));
}

static bool parse_frame_index(const char *text, OptionalIndex *frame) {
    *frame = (OptionalIndex){.is_set = true};
    return (*text && !text[strspn(text, "0")]) || parse_positive_integer(text, '\0', &frame->index);
}

static bool parse_seconds(const char *text, double *duration_seconds) {
    char *unit = nullptr;
    *duration_seconds = strtod(text, &unit);
    return unit > text && isfinite(*duration_seconds) && *duration_seconds >= 0 &&
           (!*unit || strcmp(unit, "s") == 0);
}

// The default unit is megabytes, as for Slurm's --mem.
static bool parse_byte_count(const char *text, uint64_t *byte_count) {
    static const char UNIT_PREFIXES[] = "KMGT";
    char *unit = nullptr;
    const double number = strtod(text, &unit);
    const char *prefix = strchr(UNIT_PREFIXES, *unit ? toupper((unsigned char)*unit++) : 'M');
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return false;
    if (!isfinite(number) || number <= 0)
        return false;
    *byte_count = (uint64_t)fmin(ceil(ldexp(number, 10 * (int)(prefix - UNIT_PREFIXES + 1))), 0x1p63);
    return true;
}

bool parse_option_value(ValueKind kind, const char *text, void *member) {
    int numbers[2] = {};
    switch (kind) {
    case VALUE_TEXT:
        *(const char **)member = text;
        return *text;
    case VALUE_TEXT_LIST:
        return *text && append_string(member, format_text("%s", text));
    case VALUE_DIRECTORY:
        return is_directory(text) && append_string(member, format_text("%s", text));
    case VALUE_ASSIGNMENT:
        return strchr(text, '=') && append_string(member, format_text("%s", text));
    case VALUE_SIZE:
        return parse_size(text, numbers) &&
               append_string(member, format_text("render.width=%d", numbers[0])) &&
               append_string(member, format_text("render.height=%d", numbers[1]));
    case VALUE_FRAME_COUNT:
        return parse_positive_integer(text, '\0', numbers) &&
               append_string(member, format_text("render.frames=%d", numbers[0]));
    case VALUE_EFFECTS:
        return *text && append_effects(member, text);
    case VALUE_THREAD_COUNT:
        return parse_positive_integer(text, '\0', member);
    case VALUE_QUALITY:
        return parse_positive_integer(text, '\0', member) && *(int *)member <= 100;
    case VALUE_DURATION:
        return parse_seconds(text, member) && *(double *)member > 0;
    case VALUE_TIME:
        ((OptionalSeconds *)member)->is_set = true;
        return parse_seconds(text, &((OptionalSeconds *)member)->time_seconds);
    case VALUE_FRAME_INDEX:
        return parse_frame_index(text, member);
    case VALUE_BACKGROUND:
        return *text && append_string(member, format_text("render.background=%s", text));
    case VALUE_STYLE:
        return *text && append_string(member, format_text("@%s", text));
    case VALUE_MEMORY_SIZE:
        return parse_byte_count(text, member);
    case VALUE_SHARD:
        return parse_shard(text, member);
    case VALUE_FORMAT:
        *(const TinctFormat **)member = tinct_format_find(text, nullptr);
        return *(const TinctFormat **)member;
    default:
        *(bool *)member = true;
        return true;
    }
}
