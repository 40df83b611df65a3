// Parses the vertex and face lines of an OBJ file.
#include "import/digits.h"
#include "import/obj/line_scanner.h"
#include "import/obj/obj.h"

static constexpr size_t CHUNK_SIZE = 1 << 17;
static constexpr size_t MAX_VERTEX_COMPONENTS = 7; // x y z r g b a

typedef struct GeometryParser {
    const Import *import;
    Polygons *polygons;
    ObjChunk *chunks;
    ObjCounts total_counts;
} GeometryParser;

// Returns 0 for a line that is not a face, polyline or point set.
static size_t get_min_corner_count(LineKind kind) {
    return kind == LINE_FACE ? 3 : kind == LINE_POLYLINE ? 2 : kind == LINE_POINTS;
}

static void count_chunk_elements(void *context, size_t chunk_index, size_t, int) {
    const GeometryParser *parser = context;
    if (import_is_cancelled(parser->import))
        return;
    ObjChunk *chunk = &parser->chunks[chunk_index];
    Tokenizer tokenizer = {.cursor = chunk->start, .end = chunk->end};
    ObjCounts counts = {};
    while (tokenizer.cursor < tokenizer.end) {
        const LineKind kind = read_line_kind(&tokenizer);
        const size_t item_count = kind == LINE_OTHER ? 0 : count_line_items(&tokenizer);
        const bool is_incomplete = item_count < get_min_corner_count(kind);
        const bool is_face = kind >= LINE_FACE && kind <= LINE_POINTS && !is_incomplete;
        chunk->has_incomplete_faces |= is_incomplete;
        counts.position_count += kind == LINE_POSITION;
        counts.uv_count += kind == LINE_UV;
        counts.normal_count += kind == LINE_NORMAL;
        counts.face_count += is_face;
        counts.corner_count += is_face ? item_count : 0;
        chunk->has_colors |= kind == LINE_POSITION && item_count >= 6;
        advance_to_next_line(&tokenizer, kind);
    }
    counts.line_count = (size_t)tokenizer.location.line;
    chunk->counts = counts;
}

static bool read_numbers(Tokenizer *tokenizer, double numbers[MAX_VERTEX_COMPONENTS], size_t min_number_count,
                         size_t *number_count) {
    return tokenizer_read_numbers(tokenizer, numbers, MAX_VERTEX_COMPONENTS, number_count) &&
           (*number_count >= min_number_count ||
            tokenizer_report_expected(tokenizer, min_number_count == 3 ? "three numbers" : "a number"));
}

// Colors are stored unconverted, because their range is detected from all vertices. NaN means no color.
static bool read_position(Tokenizer *tokenizer, Polygons *polygons, size_t index) {
    double numbers[MAX_VERTEX_COMPONENTS] = {0, 0, 0, NAN, NAN, NAN, NAN};
    size_t number_count = 0;
    if (!read_numbers(tokenizer, numbers, 3, &number_count))
        return false;
    polygons->positions.items[index] = (Vector){numbers[0], numbers[1], numbers[2]};
    float *colors = polygons->attributes[ATTRIBUTE_COLOR].components.items;
    for (size_t i = 0; colors && i < 4; i++)
        colors[4 * index + i] = number_count >= 6 ? (float)numbers[3 + i] : NAN;
    return true;
}

static bool read_attribute(Tokenizer *tokenizer, Polygons *polygons, Attribute attribute, size_t index) {
    double numbers[MAX_VERTEX_COMPONENTS] = {};
    size_t number_count = 0;
    if (!read_numbers(tokenizer, numbers, attribute == ATTRIBUTE_UV ? 1 : 3, &number_count))
        return false;
    if (attribute == ATTRIBUTE_UV)
        numbers[1] = 1 - numbers[1];
    const size_t width = ATTRIBUTE_WIDTHS[attribute];
    for (size_t i = 0; i < width; i++)
        polygons->attributes[attribute].components.items[width * index + i] = (float)numbers[i];
    return true;
}

// Returns 0 if there are no digits.
static int64_t read_index(Tokenizer *tokenizer) {
    const bool is_negative = *tokenizer->cursor == '-';
    const char *digit = tokenizer->cursor + (is_negative || *tokenizer->cursor == '+');
    int64_t magnitude = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++) {
        magnitude = MIN(magnitude * 10 + (*digit - '0'), (int64_t)UINT32_MAX);
        tokenizer->cursor = digit + 1;
    }
    return is_negative ? -magnitude : magnitude;
}

// A positive `file_index` may refer to a later line; a negative one is relative to the current line.
static bool resolve_index(const Tokenizer *tokenizer, int64_t file_index, size_t preceding_count,
                          size_t total_count, const char *element_name, uint32_t *index) {
    const int64_t resolved_index = file_index < 0 ? (int64_t)preceding_count + file_index : file_index - 1;
    *index = (uint32_t)resolved_index;
    return (resolved_index >= 0 && resolved_index < (int64_t)total_count) ||
           set_parse_error(tokenizer, "there is no %s %lld: the file has %zu%s, counted from 1", element_name,
                           (long long)file_index, file_index < 0 ? preceding_count : total_count,
                           file_index < 0 ? " so far" : "");
}

// Exporters that omit all texture coordinates or all normals often still write their indices.
static bool read_attribute_index(Tokenizer *tokenizer, const GeometryParser *parser, Attribute attribute,
                                 const ObjCounts *counts) {
    const bool is_uv = attribute == ATTRIBUTE_UV;
    int64_t file_index = 0;
    if (*tokenizer->cursor == '/') {
        tokenizer->cursor++;
        file_index = read_index(tokenizer);
    }
    uint32_t *indices = parser->polygons->attributes[attribute].corner_indices.items;
    if (!indices)
        return true;
    indices[counts->corner_count] = NO_ATTRIBUTE_INDEX;
    return file_index == 0 ||
           resolve_index(tokenizer, file_index, is_uv ? counts->uv_count : counts->normal_count,
                         is_uv ? parser->total_counts.uv_count : parser->total_counts.normal_count,
                         is_uv ? "texture coordinate" : "normal", &indices[counts->corner_count]);
}

static bool read_corner(Tokenizer *tokenizer, const GeometryParser *parser, ObjCounts *counts) {
    const char *start = tokenizer->cursor;
    const int64_t file_index = read_index(tokenizer);
    const bool has_digits = tokenizer->cursor > start;
    if (has_digits &&
        !(resolve_index(tokenizer, file_index, counts->position_count, parser->total_counts.position_count,
                        "vertex", &parser->polygons->corners.items[counts->corner_count]) &&
          read_attribute_index(tokenizer, parser, ATTRIBUTE_UV, counts) &&
          read_attribute_index(tokenizer, parser, ATTRIBUTE_NORMAL, counts)))
        return false;
    counts->corner_count++;
    if (has_digits && is_item_delimiter(*tokenizer->cursor))
        return true;
    tokenizer->cursor = start;
    return tokenizer_report_expected(tokenizer, "a corner such as 3, 3/7 or 3/7/2");
}

// Parses "/INDEX", "/" or nothing at `cursor`, into `*index`. Returns nullptr for an index out of range.
static inline const char *parse_positive_attribute_index(const char *cursor, size_t value_count,
                                                         uint32_t *index) {
    *index = NO_ATTRIBUTE_INDEX;
    if (*cursor != '/')
        return cursor;
    const DigitRun digits = parse_digit_run(cursor + 1);
    *index = digits.number - 1; // an absent index and 0 become NO_ATTRIBUTE_INDEX
    return digits.number <= value_count ? cursor + 1 + digits.digit_count : nullptr;
}

// Reads the corners that have valid positive indices and are followed by a space or a line break, which is
// the common case, and stops before any other text.
static void read_corners_fast_path(Tokenizer *tokenizer, const GeometryParser *parser, ObjCounts *counts) {
    uint32_t *position_indices = parser->polygons->corners.items;
    uint32_t *uv_indices = parser->polygons->attributes[ATTRIBUTE_UV].corner_indices.items;
    uint32_t *normal_indices = parser->polygons->attributes[ATTRIBUTE_NORMAL].corner_indices.items;
    const char *start = tokenizer->cursor;
    size_t corner_index = counts->corner_count;
    for (; *start == ' '; corner_index++) {
        const DigitRun digits = parse_digit_run(start + 1);
        uint32_t uv_index = 0, normal_index = 0;
        const char *end = digits.number - 1 < parser->total_counts.position_count
                              ? start + 1 + digits.digit_count
                              : nullptr;
        if (!end || !(end = parse_positive_attribute_index(end, parser->total_counts.uv_count, &uv_index)) ||
            !(end = parse_positive_attribute_index(end, parser->total_counts.normal_count, &normal_index)) ||
            !is_token_delimiter(*end))
            break;
        position_indices[corner_index] = digits.number - 1;
        if (uv_indices)
            uv_indices[corner_index] = uv_index;
        if (normal_indices)
            normal_indices[corner_index] = normal_index;
        start = end;
    }
    tokenizer->cursor = start;
    counts->corner_count = corner_index;
}

static bool read_face(Tokenizer *tokenizer, const GeometryParser *parser, ObjCounts *counts) {
    read_corners_fast_path(tokenizer, parser, counts);
    while (seek_line_item(tokenizer))
        if (!read_corner(tokenizer, parser, counts))
            return false;
    parser->polygons->face_ends.items[counts->face_count++] = (uint32_t)counts->corner_count;
    return true;
}

static bool read_line(Tokenizer *tokenizer, const GeometryParser *parser, ObjCounts *counts, LineKind kind) {
    switch (kind) {
    case LINE_POSITION:
        return read_position(tokenizer, parser->polygons, counts->position_count++);
    case LINE_UV:
        return read_attribute(tokenizer, parser->polygons, ATTRIBUTE_UV, counts->uv_count++);
    case LINE_NORMAL:
        return read_attribute(tokenizer, parser->polygons, ATTRIBUTE_NORMAL, counts->normal_count++);
    case LINE_FACE:
    case LINE_POLYLINE:
    case LINE_POINTS:
        return read_face(tokenizer, parser, counts);
    default:
        return true;
    }
}

// Changes `*kind` to LINE_EMPTY for a face with too few corners, unless the file ends within it.
static bool skip_incomplete_face(Tokenizer *tokenizer, ObjChunk *chunk, LineKind *kind) {
    Tokenizer lookahead = *tokenizer;
    if (count_line_items(&lookahead) >= get_min_corner_count(*kind))
        return true;
    if (lookahead.cursor == lookahead.end)
        return tokenizer_report_expected(&lookahead, "another corner");
    if (chunk->incomplete_face_line == 0)
        chunk->incomplete_face_line = tokenizer->location.line;
    *kind = LINE_EMPTY;
    return true;
}

// A face line whose kind differs from the previous face line is also recorded as a statement.
static bool parse_lines(const GeometryParser *parser, ObjChunk *chunk) {
    ObjCounts counts = chunk->counts;
    Tokenizer tokenizer = {chunk->start,
                           chunk->end,
                           {parser->import->path, (int)MIN(counts.line_count + 1, (size_t)MAX_LINE_NUMBER)},
                           &chunk->error};
    LineKind previous_face_kind = LINE_EMPTY;
    while (tokenizer.cursor < tokenizer.end) {
        const ObjStatement statement = {tokenizer.cursor, tokenizer.location.line,
                                        (uint32_t)counts.face_count, (uint32_t)counts.position_count};
        LineKind kind = read_line_kind(&tokenizer);
        if (chunk->has_incomplete_faces && !skip_incomplete_face(&tokenizer, chunk, &kind))
            return false;
        const bool is_new_face_kind = kind >= LINE_FACE && kind <= LINE_POINTS && kind != previous_face_kind;
        previous_face_kind = is_new_face_kind ? kind : previous_face_kind;
        if ((kind == LINE_OTHER || is_new_face_kind) && !array_push(&chunk->statements, statement))
            return set_memory_error(&chunk->error);
        if (!read_line(&tokenizer, parser, &counts, kind))
            return false;
        advance_to_next_line(&tokenizer, kind);
    }
    return true;
}

static void parse_chunk(void *context, size_t chunk_index, size_t, int) {
    const GeometryParser *parser = context;
    ObjChunk *chunk = &parser->chunks[chunk_index];
    chunk->has_failed = !check_not_cancelled(parser->import->options->cancellation_flag, &chunk->error) ||
                        !parse_lines(parser, chunk);
}

// A chunk ends after a line feed that is not a line continuation.
static const char *find_chunk_end(const char *start, const char *end) {
    for (const char *cursor = start + MIN((size_t)(end - start), (size_t)CHUNK_SIZE); cursor < end;
         cursor++) {
        const char *last_character = cursor - 1;
        while (*cursor == '\n' && last_character > start && is_token_delimiter(*last_character) &&
               *last_character != '\n')
            last_character--;
        if (*cursor == '\n' && *last_character != '\\')
            return cursor + 1;
    }
    return end;
}

// Replaces each chunk's counts with the sums over all earlier chunks. Returns whether any vertex has a color.
static bool compute_prefix_sums(GeometryParser *parser, size_t chunk_count) {
    ObjCounts *total_counts = &parser->total_counts;
    bool has_colors = false;
    for (size_t i = 0; i < chunk_count; i++) {
        const ObjCounts chunk_counts = parser->chunks[i].counts;
        parser->chunks[i].counts = *total_counts;
        *total_counts = (ObjCounts){total_counts->line_count + chunk_counts.line_count,
                                    total_counts->position_count + chunk_counts.position_count,
                                    total_counts->uv_count + chunk_counts.uv_count,
                                    total_counts->normal_count + chunk_counts.normal_count,
                                    total_counts->face_count + chunk_counts.face_count,
                                    total_counts->corner_count + chunk_counts.corner_count};
        has_colors |= parser->chunks[i].has_colors;
    }
    return has_colors;
}

static bool allocate_polygons(Polygons *polygons, const ObjCounts *total_counts, bool has_colors) {
    const size_t value_counts[ATTRIBUTE_COUNT] = {total_counts->uv_count, total_counts->normal_count,
                                                  has_colors ? total_counts->position_count : 0};
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        const size_t corner_count =
            value_counts[i] > 0 && i != ATTRIBUTE_COLOR ? total_counts->corner_count : 0;
        if (!array_allocate(&polygons->attributes[i].components, value_counts[i] * ATTRIBUTE_WIDTHS[i]) ||
            !array_allocate(&polygons->attributes[i].corner_indices, corner_count))
            return false;
    }
    return array_allocate(&polygons->positions, total_counts->position_count) &&
           array_allocate(&polygons->corners, total_counts->corner_count) &&
           array_allocate(&polygons->face_ends, total_counts->face_count);
}

static bool report_chunk_diagnostics(Import *import, const ObjChunk *chunks, size_t chunk_count) {
    for (const ObjChunk *chunk = chunks; chunk < chunks + chunk_count; chunk++) {
        if (chunk->has_failed)
            return set_error(import->error, chunk->error.code, "%s", chunk->error.message);
        if (chunk->incomplete_face_line > 0 &&
            !import_warn_incomplete_face(import, (SourceLocation){import->path, chunk->incomplete_face_line}))
            return false;
    }
    return true;
}

bool obj_read_geometry(Import *import, Polygons *polygons, ObjChunk **chunks, size_t *chunk_count) {
    Tokenizer text;
    if (!tokenizer_initialize_text(&text, import->bytes, import->path, import->error))
        return false;
    GeometryParser parser = {
        import, polygons, allocate_zeroed(import->bytes.size / CHUNK_SIZE + 1, sizeof(ObjChunk)), {}};
    *chunks = parser.chunks;
    if (!parser.chunks)
        return set_memory_error(import->error);
    for (const char *cursor = text.cursor; cursor < text.end; cursor = parser.chunks[(*chunk_count)++].end)
        parser.chunks[*chunk_count] = (ObjChunk){.start = cursor, .end = find_chunk_end(cursor, text.end)};
    thread_pool_run(import->options->pool, *chunk_count, 1, count_chunk_elements, &parser);
    if (!import_check_not_cancelled(import))
        return false;
    const bool has_colors = compute_prefix_sums(&parser, *chunk_count);
    const ObjCounts *total_counts = &parser.total_counts;
    if (MAX(total_counts->position_count, total_counts->face_count) > MAX_VERTICES ||
        total_counts->corner_count > 3ULL * MAX_TRIANGLES)
        return set_limit_error(import->error, import_get_location(import),
                               "the model exceeds the limit of %d vertices or faces, or of %llu corners "
                               "(vertices=%zu, faces=%zu, corners=%zu)",
                               MAX_VERTICES, 3ULL * MAX_TRIANGLES, total_counts->position_count,
                               total_counts->face_count, total_counts->corner_count);
    if (!allocate_polygons(polygons, total_counts, has_colors))
        return set_memory_error(import->error);
    thread_pool_run(import->options->pool, *chunk_count, 1, parse_chunk, &parser);
    return report_chunk_diagnostics(import, parser.chunks, *chunk_count);
}
