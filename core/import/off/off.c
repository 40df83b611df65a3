// The reader of Geomview's Object File Format (OFF), in its text encoding.
#include "import/polygons.h"
#include "import/tokenizer.h"

// A position with a homogeneous coordinate, a normal, a color and texture coordinates.
constexpr size_t MAX_VERTEX_COMPONENT_COUNT = 4 + 3 + 4 + 2;

typedef struct OffReader {
    Import *import;
    Tokenizer tokenizer;
    Polygons polygons;
    bool has_uvs, has_vertex_colors, has_normals, is_homogeneous;
    uint32_t vertex_count, face_count;
} OffReader;

static bool accept_prefix(Tokenizer *tokenizer, const char *prefix) {
    const bool has_prefix = is_keyword((Token){tokenizer->cursor, strlen(prefix)}, prefix);
    tokenizer->cursor += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

// Reads `*integer`, from 0 to `exclusive_limit` - 1. `description` names the value in error messages.
static bool read_integer(Tokenizer *tokenizer, const char *description, double exclusive_limit,
                         uint32_t *integer) {
    double number = 0;
    const char *end = tokenizer_seek_token(tokenizer) ? parse_number(tokenizer->cursor, &number) : nullptr;
    if (!end || !(is_token_delimiter(*end) || *end == '#'))
        return tokenizer_report_expected(tokenizer, description);
    if (number < 0 || number != floor(number))
        return set_parse_error(tokenizer, "%s is %.15g, but must be an integer from 0 to %.15g", description,
                               number, exclusive_limit - 1);
    if (number >= exclusive_limit)
        return set_parse_error(tokenizer, "%s is %.15g, but must be less than %.15g", description, number,
                               exclusive_limit);
    tokenizer->cursor = end;
    *integer = (uint32_t)number;
    return true;
}

// The keyword is [ST][C][N][4][n]OFF and optional. ModelNet omits the line break after it.
static bool read_header_keyword(OffReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (tokenizer_seek_token(tokenizer) && parse_number(tokenizer->cursor, &(double){}) &&
        (unsigned char)tokenizer->cursor[1] < 'A')
        return true;
    const Tokenizer initial_tokenizer = *tokenizer;
    reader->has_uvs = accept_prefix(tokenizer, "st");
    reader->has_vertex_colors = accept_prefix(tokenizer, "c");
    reader->has_normals = *tokenizer->cursor == 'N' && accept_prefix(tokenizer, "n");
    reader->has_vertex_colors |= accept_prefix(tokenizer, "c");
    reader->is_homogeneous = accept_prefix(tokenizer, "4");
    const bool has_dimension = accept_prefix(tokenizer, "n");
    if (!accept_prefix(tokenizer, "off")) {
        *tokenizer = initial_tokenizer;
        return tokenizer_report_expected(tokenizer, "the keyword OFF");
    }
    uint32_t dimension = 3;
    if (has_dimension && !read_integer(tokenizer, "the dimension", UINT32_MAX, &dimension))
        return false;
    return (dimension == 3 && !accept_keyword(tokenizer, "binary")) ||
           set_error_at(
               tokenizer->error, TINCT_ERROR_UNSUPPORTED, tokenizer->location,
               "only three-dimensional OFF in the text encoding is supported, but the file has %s %u",
               dimension == 3 ? "the BINARY encoding, with dimension" : "dimension", dimension);
}

static bool read_header(OffReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (!read_header_keyword(reader) ||
        !read_integer(tokenizer, "the vertex count", UINT32_MAX, &reader->vertex_count) ||
        !read_integer(tokenizer, "the face count", UINT32_MAX, &reader->face_count))
        return false;
    if (reader->vertex_count > MAX_VERTICES || reader->face_count > MAX_TRIANGLES)
        return set_limit_error(tokenizer->error, tokenizer->location,
                               "the file declares %u vertices and %u faces; the limits are %d and %d",
                               reader->vertex_count, reader->face_count, MAX_VERTICES, MAX_TRIANGLES);
    uint32_t edge_count = 0;
    return !seek_token_on_line(tokenizer) ||
           read_integer(tokenizer, "the edge count", UINT32_MAX, &edge_count);
}

// Stores `number_count` numbers, and NaN for the remaining components, which import_decode_colors makes
// opaque white.
static bool add_attribute(Polygons *polygons, Attribute attribute, const double *numbers,
                          size_t number_count) {
    float components[4];
    for (size_t i = 0; i < COUNT_OF(components); i++)
        components[i] = i < number_count ? (float)numbers[i] : NAN;
    if (attribute == ATTRIBUTE_UV)
        components[1] = 1 - components[1];
    return polygons_add_value(polygons, attribute, components);
}

static bool read_vertex(OffReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    Polygons *polygons = &reader->polygons;
    const size_t normal_offset = reader->is_homogeneous ? 4 : 3;
    const size_t color_offset = normal_offset + (reader->has_normals ? 3 : 0);
    const size_t required_count = color_offset + (reader->has_uvs ? 2 : 0);
    double numbers[MAX_VERTEX_COMPONENT_COUNT] = {};
    size_t number_count = 0;
    tokenizer_seek_token(tokenizer);
    if (!tokenizer_read_numbers(tokenizer, numbers, MAX_VERTEX_COMPONENT_COUNT, &number_count))
        return false;
    if (number_count < required_count)
        return tokenizer_report_expected(tokenizer, "a vertex component");
    const size_t color_component_count = number_count - required_count;
    if (color_component_count > 4)
        return set_parse_error(tokenizer,
                               "a vertex has %zu numbers; expected %zu and an optional color of up to 4",
                               number_count, required_count);
    // Some exporters write colors without the prefix C. A single number is an index into a color map.
    reader->has_vertex_colors |= polygons->positions.count == 0 && color_component_count >= 3;
    const double scale = reader->is_homogeneous ? 1 / numbers[3] : 1;
    const Vector position = vector_scale((Vector){numbers[0], numbers[1], numbers[2]}, scale);
    return (array_push(&polygons->positions, position) &&
            (!reader->has_normals || add_attribute(polygons, ATTRIBUTE_NORMAL, numbers + normal_offset, 3)) &&
            (!reader->has_vertex_colors ||
             add_attribute(polygons, ATTRIBUTE_COLOR, numbers + color_offset,
                           color_component_count < 3 ? 0 : color_component_count)) &&
            (!reader->has_uvs ||
             add_attribute(polygons, ATTRIBUTE_UV, numbers + color_offset + color_component_count, 2))) ||
           set_memory_error(tokenizer->error);
}

// Assigns the color in `numbers` to the corners added since the last call, or no color if `number_count` is
// 0.
static bool assign_face_color(Polygons *polygons, const double *numbers, size_t number_count) {
    Indices *color_indices = &polygons->attributes[ATTRIBUTE_COLOR].corner_indices;
    const uint32_t color_index =
        number_count > 0 ? polygons_get_value_count(polygons, ATTRIBUTE_COLOR) : NO_ATTRIBUTE_INDEX;
    if (!array_reserve(color_indices, polygons->corners.count))
        return false;
    while (color_indices->count < polygons->corners.count)
        color_indices->items[color_indices->count++] = color_index;
    return number_count == 0 || add_attribute(polygons, ATTRIBUTE_COLOR, numbers, number_count);
}

static bool read_face_color(OffReader *reader) {
    double numbers[4];
    size_t number_count = 0;
    if (!tokenizer_read_numbers(&reader->tokenizer, numbers, COUNT_OF(numbers), &number_count))
        return false;
    if (number_count == 2 || number_count > 4)
        return set_parse_error(&reader->tokenizer, "a face color has %zu numbers; expected 1, 3 or 4",
                               number_count);
    if (number_count == 1 || (number_count > 0 && reader->has_vertex_colors))
        if (!import_warn_once(reader->import, "face colors", reader->tokenizer.location,
                              number_count == 1
                                  ? "color map indices are ignored"
                                  : "face colors are ignored, because the vertices have colors"))
            return false;
    return reader->has_vertex_colors ||
           assign_face_color(&reader->polygons, numbers, number_count == 1 ? 0 : number_count) ||
           set_memory_error(reader->import->error);
}

static bool read_face(OffReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    uint32_t corner_count = 0;
    if (!read_integer(tokenizer, "the corner count of a face", MAX_VERTICES, &corner_count))
        return false;
    for (uint32_t i = 0; i < corner_count; i++) {
        uint32_t vertex_index = 0;
        if (!read_integer(tokenizer, "a vertex index", reader->vertex_count, &vertex_index))
            return false;
        if (!array_push(&reader->polygons.corners, vertex_index))
            return set_memory_error(tokenizer->error);
    }
    const FaceStyle style = {.primitive = corner_count == 1   ? PRIMITIVE_POINTS
                                          : corner_count == 2 ? PRIMITIVE_LINES
                                                              : PRIMITIVE_TRIANGLES};
    return read_face_color(reader) && (corner_count == 0 || polygons_end_face(&reader->polygons, style) ||
                                       set_memory_error(tokenizer->error));
}

static bool add_point_cloud(OffReader *reader) {
    for (uint32_t i = 0; i < reader->vertex_count; i++)
        if (!array_push(&reader->polygons.corners, i))
            return false;
    return polygons_end_face(&reader->polygons, (FaceStyle){.primitive = PRIMITIVE_POINTS});
}

static bool read_elements(OffReader *reader) {
    Import *import = reader->import;
    for (uint32_t i = 0; i < reader->vertex_count; i++)
        if (!import_poll_cancellation(import, i) || !read_vertex(reader))
            return false;
    for (uint32_t i = 0; i < reader->face_count; i++)
        if (!import_poll_cancellation(import, i) || !read_face(reader))
            return false;
    if (tokenizer_seek_token(&reader->tokenizer) &&
        !emit_warning(&import->options->reporter, import->error, reader->tokenizer.location,
                      "the text after the %u declared faces is ignored", reader->face_count))
        return false;
    return reader->face_count > 0 || reader->vertex_count == 0 || add_point_cloud(reader) ||
           set_memory_error(import->error);
}

bool read_off(Import *import) {
    OffReader reader = {.import = import};
    const bool is_parsed =
        tokenizer_initialize_text(&reader.tokenizer, import->bytes, import->path, import->error) &&
        read_header(&reader) && read_elements(&reader) &&
        import_decode_colors(import, &reader.polygons, nullptr);
    return import_build_root_mesh(import, &reader.polygons, is_parsed);
}
