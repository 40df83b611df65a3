#include "import/obj/texture_options.h"

static constexpr double MAX_OPTION_VALUE = 1e9;

bool mtl_is_texture_keyword(Token keyword) {
    static const char *const unprefixed_keywords[] = {"bump", "norm", "disp", "decal", "refl"};
    const Token prefix = {keyword.text, MIN(keyword.length, strlen("map_"))};
    // map_aat only toggles antialiasing.
    return (is_keyword(prefix, "map_") && !is_keyword(keyword, "map_aat")) ||
           is_any_keyword(keyword, unprefixed_keywords, COUNT_OF(unprefixed_keywords));
}

// Reads up to three `numbers` from `line`, but not a file name such as "1.png" or "1".
static void read_option_numbers(Tokenizer *line, double numbers[3]) {
    for (int i = 0; i < 3; i++) {
        Tokenizer lookahead = *line;
        const Token token = read_token(&lookahead);
        double number = 0;
        if (token.length == 0 || parse_number(token.text, &number) != lookahead.cursor ||
            !seek_token_on_line(&lookahead))
            return;
        numbers[i] = fmin(fmax(number, -MAX_OPTION_VALUE), MAX_OPTION_VALUE);
        *line = lookahead;
    }
}

static bool read_numeric_option(Tokenizer *line, TextureOptions *options) {
    static const char *const option_names[] = {"-o", "-s", "-t", "-mm", "-bm", "-boost", "-texres"};
    double *const option_values[] = {options->offset, options->scale, options->turbulence,
                                     options->value_range, options->bump_multiplier};
    double ignored_values[3];
    for (size_t i = 0; i < COUNT_OF(option_names); i++) {
        if (accept_keyword(line, option_names[i])) {
            read_option_numbers(line, i < COUNT_OF(option_values) ? option_values[i] : ignored_values);
            return true;
        }
    }
    return false;
}

static bool read_option(Tokenizer *line, TextureOptions *options) {
    static const char *const ignored_option_names[] = {"-blendu", "-blendv", "-cc", "-type", "-colorspace"};
    if (accept_keyword(line, "-clamp")) {
        options->is_clamped |= is_keyword(read_token(line), "on");
        return true;
    }
    if (accept_keyword(line, "-imfchan"))
        return (options->channel = read_token(line)).length > 0;
    for (size_t i = 0; i < COUNT_OF(ignored_option_names); i++)
        if (accept_keyword(line, ignored_option_names[i]))
            return read_token(line).length > 0;
    return read_numeric_option(line, options);
}

TextureOptions mtl_read_texture_options(Tokenizer *line) {
    TextureOptions options = {.scale = {1, 1, 1}, .value_range = {0, 1}, .bump_multiplier = {NAN}};
    while (read_option(line, &options))
        continue;
    return options;
}
