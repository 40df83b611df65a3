// ZBrush's vertex colors: a block of comment lines after the vertices that it colors, with eight hexadecimal
// digits per vertex for mask, red, green and blue.
#include "import/obj/obj.h"

static constexpr size_t DIGITS_PER_COLOR = 8;
static constexpr uint32_t WHITE_RGB = 0xffffff;

typedef struct ZbrushReader {
    Import *import;
    Polygons *polygons;
    Indices block_colors;          // 0xRRGGBB per vertex
    size_t preceding_vertex_count; // the number of vertices that precede the block
    size_t next_vertex_index;      // after the vertices of the previous block
    bool has_non_white_color;      // a model without vertex colors has only white vertices
    bool is_inconsistent;
} ZbrushReader;

static void apply_block_colors(ZbrushReader *reader) {
    const size_t color_count = reader->block_colors.count;
    const size_t first_vertex =
        MAX(reader->next_vertex_index + color_count, reader->preceding_vertex_count) - color_count;
    reader->is_inconsistent |= first_vertex + color_count > reader->polygons->positions.count;
    float *colors = reader->polygons->attributes[ATTRIBUTE_COLOR].components.items;
    for (size_t i = 0; !reader->is_inconsistent && i < color_count; i++)
        for (size_t channel = 0; channel < 3; channel++)
            colors[4 * (first_vertex + i) + channel] =
                (float)(reader->block_colors.items[i] >> 8 * (2 - channel) & 0xff) / 255;
    reader->next_vertex_index = color_count > 0 ? first_vertex + color_count : reader->next_vertex_index;
    reader->block_colors.count = 0;
}

static bool read_statement(ZbrushReader *reader, const ObjStatement *statement) {
    Tokenizer line = {.cursor = statement->text};
    if (seek_token_on_line(&line))
        return true;
    if (statement->position_index != reader->preceding_vertex_count)
        apply_block_colors(reader);
    reader->preceding_vertex_count = statement->position_index;
    line.cursor += strlen(ZBRUSH_COLOR_MARKER);
    for (Token digits = read_token(&line); digits.length > 0; digits = read_token(&line)) {
        reader->is_inconsistent |= digits.length % DIGITS_PER_COLOR != 0 ||
                                   strspn(digits.text, "0123456789abcdefABCDEF") != digits.length;
        for (size_t offset = 0; !reader->is_inconsistent && offset < digits.length;
             offset += DIGITS_PER_COLOR) {
            char color_text[DIGITS_PER_COLOR + 1] = {};
            memcpy(color_text, digits.text + offset, DIGITS_PER_COLOR);
            const uint32_t color = (uint32_t)strtoul(color_text, nullptr, 16) & WHITE_RGB;
            reader->has_non_white_color |= color != WHITE_RGB;
            if (!array_push(&reader->block_colors, color))
                return set_memory_error(reader->import->error);
        }
    }
    return import_check_not_cancelled(reader->import);
}

bool obj_read_zbrush_colors(Import *import, Polygons *polygons, const ObjChunk *chunks, size_t chunk_count) {
    auto components = &polygons->attributes[ATTRIBUTE_COLOR].components;
    const size_t component_count = 4 * polygons->positions.count;
    if (!array_reserve(components, component_count))
        return set_memory_error(import->error);
    for (size_t i = 0; i < component_count; i++)
        components->items[i] = NAN;
    ZbrushReader reader = {.import = import, .polygons = polygons};
    bool succeeded = true;
    for (const ObjChunk *chunk = chunks; chunk < chunks + chunk_count; chunk++)
        for (size_t i = 0; succeeded && i < chunk->statements.count; i++)
            succeeded = read_statement(&reader, &chunk->statements.items[i]);
    apply_block_colors(&reader);
    free(reader.block_colors.items);
    components->count = reader.has_non_white_color && !reader.is_inconsistent ? component_count : 0;
    return succeeded && (!reader.is_inconsistent ||
                         emit_warning(&import->options->reporter, import->error, import_get_location(import),
                                      "the ZBrush vertex colors (%s) are ignored, because they are not eight "
                                      "hexadecimal digits for each vertex",
                                      ZBRUSH_COLOR_MARKER));
}
