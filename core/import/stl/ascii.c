#include "import/stl/ascii.h"

#include "geometry/parallel.h"
#include "geometry/triangle_soup.h"
#include "geometry/triangulate.h"
#include "import/polygons.h"

static constexpr size_t CHUNK_SIZE = 1 << 18;
static constexpr size_t TYPICAL_CHUNK_CORNER_COUNT = CHUNK_SIZE / 80;
static constexpr uint32_t MAX_FACET_VERTEX_COUNT = 64;

// Facets parsed speculatively in parallel. A chunk is used only if the serial reader ends a facet exactly at
// `start`, so an incorrect split or a syntax error in the chunk cannot change the result.
typedef struct FacetChunk {
    const char *start, *end;
    int line_count;
    CornerPositions corners;
    Box bounds;
} FacetChunk;

// The positions of consecutive corners of the model.
typedef struct CornerSegment {
    Vector *positions;
    size_t first_corner, end_corner;
} CornerSegment;

typedef struct AsciiReader {
    Import *import;
    Tokenizer tokenizer;
    FacetChunk *chunks;
    size_t chunk_count, next_chunk_index;
    Triangulator triangulator;
    ARRAY(CornerSegment) segments;
    size_t corner_count;
    Box bounds;
    Vector origin;
} AsciiReader;

static Box compute_corner_bounds(const CornerPositions *corners) {
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < corners->count; i++)
        box_add_point(&bounds, corners->items[i]);
    return bounds;
}

// Returns the position after the first "endfacet" in chunk `chunk_index`, or nullptr.
static const char *find_chunk_start(const Tokenizer *file_tokenizer, size_t chunk_index) {
    const size_t offset = chunk_index * CHUNK_SIZE;
    const size_t file_size = (size_t)(file_tokenizer->end - file_tokenizer->cursor);
    const size_t search_size = offset < file_size ? MIN(file_size - offset, CHUNK_SIZE) : 0;
    const char *token =
        search_size ? memmem(file_tokenizer->cursor + offset, search_size, "endfacet", 8) : nullptr;
    return token ? token + 8 : nullptr;
}

// Returns false unless the next facet is a valid triangle.
static bool read_triangle(Tokenizer *tokenizer, CornerPositions *corners) {
    const size_t first_corner = corners->count;
    if (!array_reserve(corners, MAX(first_corner + 3, TYPICAL_CHUNK_CORNER_COUNT)))
        return false;
    if (stl_read_canonical_facet(tokenizer, corners->items + first_corner))
        corners->count += 3;
    else if (!accept_next_keyword(tokenizer, "facet") || !stl_read_ascii_facet(tokenizer, corners))
        return false;
    return corners->count == first_corner + 3;
}

static void parse_chunk(const Tokenizer *file_tokenizer, size_t chunk_index, FacetChunk *chunk) {
    const char *start = find_chunk_start(file_tokenizer, chunk_index);
    if (!start)
        return;
    const char *next_start = find_chunk_start(file_tokenizer, chunk_index + 1);
    // Without this limit, each chunk could parse to the end of a file that has no further "endfacet".
    const char *parse_limit =
        next_start ? next_start : start + MIN((size_t)(file_tokenizer->end - start), CHUNK_SIZE);
    Tokenizer tokenizer = {start, file_tokenizer->end, {file_tokenizer->location.file, 0}, nullptr};
    FacetChunk parsed_chunk = {.start = start, .end = start};
    size_t complete_corner_count = 0; // excludes a facet that the serial reader must parse
    while (tokenizer.cursor < parse_limit && read_triangle(&tokenizer, &parsed_chunk.corners)) {
        parsed_chunk.end = tokenizer.cursor;
        parsed_chunk.line_count = tokenizer.location.line;
        complete_corner_count = parsed_chunk.corners.count;
    }
    parsed_chunk.corners.count = complete_corner_count;
    parsed_chunk.bounds = compute_corner_bounds(&parsed_chunk.corners);
    *chunk = parsed_chunk;
}

static void parse_chunks(void *context, size_t begin, size_t end, int) {
    const AsciiReader *reader = context;
    for (size_t i = begin; i < end && !import_is_cancelled(reader->import); i++)
        parse_chunk(&reader->tokenizer, i, &reader->chunks[i]);
}

// Takes ownership of `*corners`. Returns false if allocation fails.
static bool append_segment(AsciiReader *reader, CornerPositions *corners, Box bounds) {
    if (corners->count == 0)
        return true;
    if (!array_push(&reader->segments, (CornerSegment){corners->items, reader->corner_count,
                                                       reader->corner_count + corners->count}))
        return false;
    reader->corner_count += corners->count;
    reader->bounds = merge_boxes((Box[]){reader->bounds, bounds}, 2);
    *corners = (CornerPositions){};
    return true;
}

// `corners` has the facets that the serial reader has parsed since the previous chunk.
static bool append_parsed_chunks(AsciiReader *reader, CornerPositions *corners) {
    Tokenizer *tokenizer = &reader->tokenizer;
    for (; reader->next_chunk_index < reader->chunk_count; reader->next_chunk_index++) {
        FacetChunk *chunk = &reader->chunks[reader->next_chunk_index];
        if (chunk->start && chunk->start > tokenizer->cursor)
            break;
        if (chunk->start == tokenizer->cursor && chunk->corners.count > 0) {
            if (!append_segment(reader, corners, compute_corner_bounds(corners)) ||
                !append_segment(reader, &chunk->corners, chunk->bounds))
                return set_memory_error(tokenizer->error);
            tokenizer->cursor = chunk->end;
            tokenizer->location.line = MIN(tokenizer->location.line + chunk->line_count, MAX_LINE_NUMBER);
        }
    }
    return true;
}

// Replaces the polygon at the end of `corners` with its triangles.
static bool triangulate_facet(Triangulator *triangulator, CornerPositions *corners, uint32_t vertex_count) {
    Vector positions[MAX_FACET_VERTEX_COUNT];
    uint32_t indices[MAX_FACET_VERTEX_COUNT];
    corners->count -= vertex_count;
    for (uint32_t i = 0; i < vertex_count; i++) {
        positions[i] = corners->items[corners->count + i];
        indices[i] = i;
    }
    bool succeeded = triangulate_polygon(triangulator, positions, indices, vertex_count);
    for (size_t i = 0; succeeded && i < triangulator->triangles.count; i++)
        succeeded = array_push(corners, positions[triangulator->triangles.items[i]]);
    return succeeded;
}

static bool read_facet(AsciiReader *reader, CornerPositions *corners) {
    Tokenizer *tokenizer = &reader->tokenizer;
    const SourceLocation location = tokenizer->location;
    const size_t first_corner = corners->count;
    if (!import_check_not_cancelled(reader->import) || !stl_read_ascii_facet(tokenizer, corners))
        return false;
    const size_t vertex_count = corners->count - first_corner;
    if (vertex_count < 3) {
        corners->count = first_corner;
        return import_warn_incomplete_face(reader->import, location);
    }
    if (vertex_count > MAX_FACET_VERTEX_COUNT)
        return set_limit_error(tokenizer->error, location, "a facet has %zu vertices; the limit is %u",
                               vertex_count, MAX_FACET_VERTEX_COUNT);
    return vertex_count == 3 || triangulate_facet(&reader->triangulator, corners, (uint32_t)vertex_count) ||
           set_memory_error(tokenizer->error);
}

// The solid's name may follow `keyword` without a space.
static bool accept_keyword_prefix(Tokenizer *tokenizer, const char *keyword) {
    tokenizer_seek_token(tokenizer);
    const bool is_match = is_keyword((Token){tokenizer->cursor, strlen(keyword)}, keyword);
    tokenizer->cursor += is_match ? strlen(keyword) : 0;
    return is_match;
}

static bool read_solid(AsciiReader *reader, CornerPositions *corners) {
    Tokenizer *tokenizer = &reader->tokenizer;
    stl_skip_tokens_until(tokenizer, "facet", "normal");
    if (accept_next_keyword(tokenizer, "color")) {
        if (!import_warn_once(reader->import, "color", tokenizer->location,
                              "the color of a solid is ignored"))
            return false;
        skip_line(tokenizer);
    }
    while (accept_next_keyword(tokenizer, "facet"))
        if (!read_facet(reader, corners) || !append_parsed_chunks(reader, corners))
            return false;
    if (!accept_keyword_prefix(tokenizer, "endsolid") &&
        !accept_compound_keyword(tokenizer, "endsolid", "end", "solid"))
        return tokenizer_report_expected(tokenizer, "'facet' or 'endsolid'");
    skip_line(tokenizer);
    return true;
}

// Text without geometry may follow the last solid.
static bool read_solids(AsciiReader *reader, CornerPositions *corners) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (!accept_keyword_prefix(tokenizer, "solid"))
        return tokenizer_report_expected(tokenizer, "'solid'");
    do {
        if (!read_solid(reader, corners))
            return false;
    } while (accept_keyword_prefix(tokenizer, "solid"));
    for (Tokenizer lookahead = *tokenizer; tokenizer_seek_token(&lookahead);)
        if (is_keyword(read_token(&lookahead), "vertex"))
            return tokenizer_report_expected(tokenizer, "'solid'");
    return true;
}

// Exporters pad the name of the solid, and the end of the file, with zero bytes.
static Bytes remove_zero_padding(Bytes text) {
    while (text.size > 0 && text.data[text.size - 1] == 0)
        text.size--;
    uint8_t *first_line = (uint8_t *)text.data;
    for (size_t i = 0; i < text.size && !is_line_break((char)first_line[i]); i++)
        first_line[i] = first_line[i] == 0 ? ' ' : first_line[i];
    return text;
}

static bool parse_text(AsciiReader *reader) {
    Import *import = reader->import;
    if (!tokenizer_initialize_text(&reader->tokenizer, remove_zero_padding(import->bytes), import->path,
                                   import->error))
        return false;
    const size_t chunk_count = count_ranges(import->bytes.size, CHUNK_SIZE);
    if (!(reader->chunks = allocate_zeroed(chunk_count, sizeof(FacetChunk))))
        return set_memory_error(import->error);
    reader->chunk_count = chunk_count;
    thread_pool_run(import->options->pool, chunk_count, 1, parse_chunks, reader);
    CornerPositions corners = {};
    const bool succeeded =
        read_solids(reader, &corners) && (append_segment(reader, &corners, compute_corner_bounds(&corners)) ||
                                          set_memory_error(import->error));
    free(corners.items);
    return succeeded;
}

static int compare_corner_with_segment(const void *corner_pointer, const void *segment_pointer) {
    const size_t corner_index = *(const size_t *)corner_pointer;
    const CornerSegment *segment = segment_pointer;
    return corner_index < segment->first_corner ? -1 : corner_index >= segment->end_corner;
}

static void read_segment_positions(void *context, size_t first_triangle, size_t triangle_count,
                                   float *positions) {
    const AsciiReader *reader = context;
    const size_t first_corner = 3 * first_triangle;
    const CornerSegment *segment = bsearch(&first_corner, reader->segments.items, reader->segments.count,
                                           sizeof *segment, compare_corner_with_segment);
    for (size_t i = 0; i < 3 * triangle_count; i++) {
        segment += first_corner + i == segment->end_corner;
        vector_store_floats(
            vector_subtract(segment->positions[first_corner + i - segment->first_corner], reader->origin),
            positions + 3 * i);
    }
}

bool stl_read_ascii(Import *import, Mesh *mesh) {
    AsciiReader reader = {
        .import = import, .triangulator = {.max_ear_test_count = SIZE_MAX}, .bounds = BOX_EMPTY};
    bool succeeded = parse_text(&reader) && import_count_triangles(import, reader.corner_count / 3);
    file_release(&import->bytes);
    mesh->origin = reader.origin = compute_mesh_origin(&reader.bounds);
    succeeded = succeeded && mesh_index_triangle_soup(mesh, reader.corner_count / 3, read_segment_positions,
                                                      &reader, import->options->pool, import->error);
    for (size_t i = 0; i < reader.chunk_count; i++)
        free(reader.chunks[i].corners.items);
    for (size_t i = 0; i < reader.segments.count; i++)
        free(reader.segments.items[i].positions);
    free(reader.chunks);
    free(reader.segments.items);
    triangulator_release(&reader.triangulator);
    return succeeded;
}
