// Infers whether an OBJ file is truncated.
#include "import/obj/obj.h"

// A file without a final line break is treated as truncated if it has at least MIN_TRUNCATION_VERTEX_COUNT
// vertices, and more than MAX_UNUSED_FRACTION of the vertices are unreferenced.
static constexpr size_t MIN_TRUNCATION_VERTEX_COUNT = 100;
static constexpr double MAX_UNUSED_FRACTION = 0.05;

typedef struct LineFormat {
    size_t token_count;
    size_t fractional_part_length; // of the last number
} LineFormat;

static bool has_final_line_break(Bytes text) {
    return is_line_break((char)text.data[text.size - 1]);
}

static bool check_vertices_used(const Import *import, const Polygons *polygons) {
    const size_t vertex_count = polygons->positions.count;
    if (vertex_count < MIN_TRUNCATION_VERTEX_COUNT || has_final_line_break(import->bytes))
        return true;
    bool *is_used = allocate_zeroed(vertex_count, sizeof *is_used);
    if (!is_used)
        return set_memory_error(import->error);
    size_t unused_count = vertex_count;
    for (size_t i = 0; i < polygons->corners.count; i++) {
        unused_count -= !is_used[polygons->corners.items[i]];
        is_used[polygons->corners.items[i]] = true;
    }
    free(is_used);
    return (double)unused_count <= MAX_UNUSED_FRACTION * (double)vertex_count ||
           set_input_error(import->error, import_get_location(import),
                           "the file seems truncated: it ends within a line, and %zu of its %zu vertices are "
                           "unused; if it is complete, end it with a line break",
                           unused_count, vertex_count);
}

// Whether a leading comment states a nonzero number of faces, as "# Faces: 12" or "# face count = 12".
static bool has_declared_faces(Tokenizer line) {
    for (; line.cursor < line.end && !seek_token_on_line(&line); skip_line(&line)) {
        line.cursor += *line.cursor == '#';
        double face_count = 0;
        if ((accept_keyword(&line, "faces:") ||
             (accept_keyword(&line, "face") && accept_keyword(&line, "count") &&
              accept_keyword(&line, "="))) &&
            parse_number(read_token(&line).text, &face_count) && face_count > 0)
            return true;
    }
    return false;
}

static LineFormat read_line_format(Tokenizer *line) {
    LineFormat format = {};
    for (Token token = read_token(line); token.length > 0; token = read_token(line)) {
        const char *decimal_point = memchr(token.text, '.', token.length);
        format =
            (LineFormat){format.token_count + 1, decimal_point ? (size_t)(line->cursor - decimal_point) : 0};
    }
    return format;
}

// Whether the last line is a vertex with fewer numbers or digits than every earlier vertex.
static bool has_partial_last_vertex(Tokenizer line) {
    LineFormat min_format = {SIZE_MAX, SIZE_MAX};
    for (; tokenizer_seek_token(&line); skip_line(&line)) {
        if (!accept_keyword(&line, "v"))
            continue;
        const LineFormat format = read_line_format(&line);
        if (line.cursor == line.end)
            return format.token_count < min_format.token_count ||
                   format.fractional_part_length < min_format.fractional_part_length;
        min_format = (LineFormat){MIN(min_format.token_count, format.token_count),
                                  MIN(min_format.fractional_part_length, format.fractional_part_length)};
    }
    return false;
}

// Returns nullptr if a file without faces may be a complete point cloud.
static const char *find_truncation_reason(const Import *import, const Polygons *polygons) {
    const Tokenizer tokenizer = create_tokenizer(import->bytes, import->path, nullptr);
    const size_t normal_count = polygons_get_value_count(polygons, ATTRIBUTE_NORMAL);
    const size_t uv_count = polygons_get_value_count(polygons, ATTRIBUTE_UV);
    if (has_declared_faces(tokenizer))
        return "its header comment declares faces";
    if ((normal_count > 0 && normal_count != polygons->positions.count) ||
        (uv_count > 0 && uv_count != polygons->positions.count))
        return "the number of normals or texture coordinates differs from that of vertices";
    return !has_final_line_break(import->bytes) && has_partial_last_vertex(tokenizer)
               ? "it ends within a line"
               : nullptr;
}

bool obj_check_not_truncated(Import *import, const Polygons *polygons) {
    if (polygons->face_ends.count > 0 || polygons->positions.count == 0)
        return check_vertices_used(import, polygons);
    const char *truncation_reason = find_truncation_reason(import, polygons);
    return !truncation_reason ||
           set_input_error(import->error, import_get_location(import),
                           "the file seems truncated: it has vertices but no faces, and %s",
                           truncation_reason);
}
