// Parses the statements of an MTL file into definitions.
#include "import/color_range.h"
#include "import/obj/mtl.h"

static constexpr double MAX_EMISSION = 1e6;
static constexpr char BLENDER_SIGNATURE[] = "# Blender";
static constexpr size_t SIGNATURE_SEARCH_SIZE = 32;

static const char *const SCALAR_KEYWORDS[MTL_SCALAR_COUNT] = {"ns", "ni", "d", "tr", "illum", "pr", "pm"};
static const char *const COLOR_KEYWORDS[MTL_COLOR_COUNT] = {"kd", "ks", "ke", "tf"};
static const char *const MAP_KEYWORDS[MTL_MAP_COUNT] = {"map_kd", "map_ke", "map_d",    "map_pr",
                                                        "map_pm", "norm",   "map_bump", "bump"};
// Lobes that are unsupported, and disabled by a weight of 0.
static const char *const LOBE_KEYWORDS[] = {"ps", "pc", "aniso"};
static const char *const LOBE_NAMES[] = {"Ps (sheen)", "Pc (clearcoat)", "aniso (anisotropy)"};

typedef struct MtlParser {
    Import *import;
    MaterialTable *table;
    Tokenizer tokenizer;
    bool has_byte_colors; // at least one Kd of the library uses the range 0 to 255
    MtlDefinition definition;
} MtlParser;

#define defer_warning(parser, ...)                                                                 \
    mtl_defer_warning((parser)->import, (parser)->definition.target, (parser)->tokenizer.location, \
                      __VA_ARGS__)

static bool has_same_base_color(const Material *left, const Material *right) {
    return left->color[0] == right->color[0] && left->color[1] == right->color[1] &&
           left->color[2] == right->color[2] && left->opacity == right->opacity &&
           left->texture.image == right->texture.image;
}

static bool end_definition(const MtlParser *parser) {
    const MtlDefinition *definition = &parser->definition;
    if (!definition->target)
        return true;
    if (!mtl_convert_definition(parser->import, definition))
        return false;
    const Material *material = definition->target->material;
    ObjMaterial *first_material = string_map_find(&parser->table->materials_by_name, material->name);
    return !first_material || has_same_base_color(first_material->material, material) ||
           mtl_defer_warning(parser->import, first_material, definition->location,
                             "this second definition of the name is ignored");
}

static bool begin_definition(MtlParser *parser) {
    if (!end_definition(parser))
        return false;
    MtlDefinition *definition = &parser->definition;
    const Token name = tokenizer_read_name(&parser->tokenizer);
    *definition = (MtlDefinition){
        .target = mtl_add_material(parser->import, parser->table, name, parser->tokenizer.location),
        .location = parser->tokenizer.location,
        .is_from_blender = definition->is_from_blender,
        .bump_scale = 1};
    for (int i = 0; i < MTL_SCALAR_COUNT; i++)
        definition->scalars[i] = NAN;
    for (int i = 0; i < 3 * MTL_COLOR_COUNT; i++)
        definition->colors[i / 3][i % 3] = NAN;
    for (int i = 0; i < MTL_MAP_COUNT; i++)
        definition->maps[i] = IMAGE_MAP(nullptr);
    if (!parser->table->first_material)
        parser->table->first_material = definition->target;
    return definition->target != nullptr;
}

// `capacity` is 1 or 3. A single number is repeated.
static bool read_numbers(Tokenizer *tokenizer, double *numbers, size_t capacity) {
    size_t number_count = 0;
    if (!tokenizer_read_numbers(tokenizer, numbers, capacity, &number_count))
        return false;
    if (number_count == 0)
        return tokenizer_report_expected(tokenizer, "a number");
    if (number_count == 2)
        return set_parse_error(tokenizer, "expected %s but found two; write 0.5, not 0,5",
                               capacity == 1 ? "one number" : "one number or three");
    for (size_t i = number_count; i < capacity; i++)
        numbers[i] = numbers[0];
    return true;
}

// For the statements that only cause warnings, a syntax error is treated as an absent value.
static bool try_read_numbers(Tokenizer tokenizer, double *numbers, size_t capacity) {
    tokenizer.error = nullptr;
    return read_numbers(&tokenizer, numbers, capacity);
}

static bool read_options_and_numbers(MtlParser *parser, double *numbers, size_t capacity) {
    return (!accept_keyword(&parser->tokenizer, "-halo") ||
            defer_warning(parser, "the option -halo is ignored; the opacity is uniform")) &&
           (!accept_keyword(&parser->tokenizer, "xyz") ||
            defer_warning(parser, "a CIE XYZ color ('xyz') is read as RGB")) &&
           read_numbers(&parser->tokenizer, numbers, capacity);
}

static bool read_scalar(MtlParser *parser, MtlScalar scalar_index) {
    double *scalar = &parser->definition.scalars[scalar_index];
    if (scalar_index != MTL_NI)
        return read_options_and_numbers(parser, scalar, 1);
    if (!try_read_numbers(parser->tokenizer, scalar, 1))
        *scalar = NAN;
    return true;
}

static bool is_byte_color(const double color[3]) {
    ColorRangeHistogram histogram = {};
    for (int i = 0; i < 3; i++)
        count_color_component(&histogram, color[i]);
    return is_byte_range(histogram);
}

static bool has_byte_colors(Tokenizer tokenizer) {
    for (double color[3]; tokenizer_seek_token(&tokenizer); skip_line(&tokenizer))
        if (accept_keyword(&tokenizer, "kd") && try_read_numbers(tokenizer, color, 3) && is_byte_color(color))
            return true;
    return false;
}

static bool has_integer_components(const double color[3]) {
    return color[0] == floor(color[0]) && color[1] == floor(color[1]) && color[2] == floor(color[2]);
}

// Small integers above 1 are a dark 8-bit color only in a library that has other 8-bit colors.
static bool linearize_color(MtlParser *parser, MtlColor color_index) {
    double *color = parser->definition.colors[color_index];
    const double max_component = fmax(color[0], fmax(color[1], color[2]));
    const bool is_dark_byte_color =
        parser->has_byte_colors && max_component > 1 && has_integer_components(color);
    const double divisor =
        color_index != MTL_KE && (is_byte_color(color) || is_dark_byte_color) ? UINT8_MAX : 1;
    for (int i = 0; i < 3; i++) {
        const double component = fmin(fmax(color[i] / divisor, 0), color_index == MTL_KE ? MAX_EMISSION : 1);
        color[i] = parser->definition.is_from_blender || component > 1 ? component
                                                                       : convert_srgb_to_linear(component);
    }
    return color_index != MTL_KD || !(max_component > divisor) ||
           defer_warning(parser, "Kd components above %g are clamped", divisor);
}

static bool read_color(MtlParser *parser, MtlColor color_index) {
    double *color = parser->definition.colors[color_index];
    if (accept_keyword(&parser->tokenizer, "spectral"))
        return defer_warning(parser, "a spectral color is ignored");
    if (color_index == MTL_TF && !try_read_numbers(parser->tokenizer, color, 3)) {
        color[0] = color[1] = color[2] = NAN;
        return true;
    }
    return (color_index == MTL_TF || read_options_and_numbers(parser, color, 3)) &&
           linearize_color(parser, color_index);
}

static bool warn_about_texture_options(MtlParser *parser, MtlMap map_index, const TextureOptions *options) {
    const Image *image = parser->definition.maps[map_index].image;
    if (!image)
        return true;
    const bool is_range_supported = map_index < MTL_NORM && !image->is_hdr;
    return (is_range_supported || (options->value_range[0] == 0 && options->value_range[1] == 1) ||
            defer_warning(parser, "the texture option -mm is ignored for a normal map or an HDR image")) &&
           ((options->turbulence[0] == 0 && options->turbulence[1] == 0) ||
            defer_warning(parser, "the texture option -t (turbulence) is ignored")) &&
           (!is_keyword(options->channel, "z") ||
            defer_warning(parser, "the texture option -imfchan z is ignored"));
}

static void apply_texture_options(const TextureOptions *options, ImageMap *map) {
    // v increases upward in the file, and downward in a Mesh.
    const double *scale = options->scale;
    const float transform[2][3] = {{(float)scale[0], 0, (float)options->offset[0]},
                                   {0, (float)scale[1], (float)(1 - scale[1] - options->offset[1])}};
    memcpy(map->transform, transform, sizeof transform);
    if (options->is_clamped)
        map->sampler.wrap[0] = map->sampler.wrap[1] = TINCT_WRAP_CLAMP;
}

static bool read_map(MtlParser *parser, MtlMap map_index) {
    MtlDefinition *definition = &parser->definition;
    ImageMap *map = &definition->maps[map_index];
    const TextureOptions options = definition->map_options[map_index] =
        mtl_read_texture_options(&parser->tokenizer);
    apply_texture_options(&options, map);
    if (!isnan(options.bump_multiplier[0]))
        definition->bump_scale = options.bump_multiplier[0];
    const Token name = tokenizer_read_name(&parser->tokenizer);
    if (map_index == MTL_MAP_KD)
        definition->diffuse_map_name = name;
    const char *reference = token_copy_text(name, &parser->import->arena);
    if (!reference)
        return set_memory_error(parser->import->error);
    return !*reference ||
           (import_load_texture(parser->import, reference, parser->tokenizer.location, &map->image) &&
            warn_about_texture_options(parser, map_index, &options));
}

static bool read_unsupported_map(MtlParser *parser, Token keyword) {
    mtl_read_texture_options(&parser->tokenizer);
    const Token name = tokenizer_read_name(&parser->tokenizer);
    if (is_keyword(keyword, "map_ka")) {
        parser->definition.ambient_map_name = name;
        return true;
    }
    return name.length == 0 || defer_warning(parser, "the %.*s texture is ignored", TOKEN_ARGUMENTS(keyword));
}

// Other statements are exporter-specific or do not affect a rasterized image.
static bool read_statement(MtlParser *parser) {
    const Token keyword = read_token(&parser->tokenizer);
    if (is_keyword(keyword, "newmtl"))
        return begin_definition(parser);
    size_t keyword_index = find_keyword(keyword, SCALAR_KEYWORDS, MTL_SCALAR_COUNT);
    if (keyword_index < MTL_SCALAR_COUNT)
        return read_scalar(parser, (MtlScalar)keyword_index);
    keyword_index = find_keyword(keyword, COLOR_KEYWORDS, MTL_COLOR_COUNT);
    if (keyword_index < MTL_COLOR_COUNT)
        return read_color(parser, (MtlColor)keyword_index);
    keyword_index = find_keyword(keyword, MAP_KEYWORDS, MTL_MAP_COUNT);
    if (keyword_index < MTL_MAP_COUNT)
        return read_map(parser, (MtlMap)keyword_index);
    keyword_index = find_keyword(keyword, LOBE_KEYWORDS, COUNT_OF(LOBE_KEYWORDS));
    double weight = 0;
    if (keyword_index < COUNT_OF(LOBE_KEYWORDS) && try_read_numbers(parser->tokenizer, &weight, 1) &&
        weight != 0)
        return defer_warning(parser, "%s is ignored", LOBE_NAMES[keyword_index]);
    return !mtl_is_texture_keyword(keyword) || read_unsupported_map(parser, keyword);
}

bool mtl_parse_library(Import *import, MaterialTable *table, const char *path, Bytes bytes) {
    MtlParser parser = {.import = import, .table = table};
    if (!tokenizer_initialize_text(&parser.tokenizer, bytes, path, import->error))
        return false;
    parser.has_byte_colors = has_byte_colors(parser.tokenizer);
    parser.definition.is_from_blender = memmem(bytes.data, MIN(bytes.size, SIGNATURE_SEARCH_SIZE),
                                               BLENDER_SIGNATURE, strlen(BLENDER_SIGNATURE)) != nullptr;
    for (; tokenizer_seek_token(&parser.tokenizer); skip_line(&parser.tokenizer))
        if (!import_check_not_cancelled(import) || !read_statement(&parser))
            return false;
    return end_definition(&parser);
}
