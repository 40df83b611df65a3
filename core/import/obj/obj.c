// Applies the OBJ statements that affect subsequent faces.
#include "import/obj/obj.h"

#include "import/obj/mtl.h"

// Statements that do not affect a rasterized polygon mesh.
static const char *const NONVISUAL_KEYWORDS[] = {"mtllib", "vp",         "mg",       "maplib",
                                                 "lod",    "shadow_obj", "trace_obj"};
// Statements that are unsupported, but have no effect with the argument "off".
static const char *const MODE_KEYWORDS[] = {"usemap", "bevel", "c_interp", "d_interp"};
static const char *const FREE_FORM_KEYWORDS[] = {"cstype", "deg",  "bmat",  "step", "curv", "curv2",
                                                 "surf",   "parm", "trim",  "hole", "scrv", "sp",
                                                 "end",    "con",  "ctech", "stech"};

typedef struct ObjReader {
    Import *import;
    Polygons polygons;
    ObjChunk *chunks;
    size_t chunk_count;
    MaterialTable materials;
    ObjMaterial *current_material; // may be nullptr
    FaceStyle style;
    uint32_t styled_face_count;
    bool has_usemtl, has_zbrush_colors, has_free_form_geometry;
} ObjReader;

typedef bool (*StatementHandler)(ObjReader *reader, Tokenizer *line, uint32_t face_index);

static bool read_library_statement(ObjReader *reader, Tokenizer *line, uint32_t) {
    const Token keyword = read_token(line);
    reader->has_free_form_geometry |=
        is_any_keyword(keyword, FREE_FORM_KEYWORDS, COUNT_OF(FREE_FORM_KEYWORDS));
    reader->has_usemtl |= is_keyword(keyword, "usemtl");
    return !is_keyword(keyword, "mtllib") || mtl_read_libraries(reader->import, line, &reader->materials);
}

static bool warn_unsupported_statement(Import *import, Token keyword, Tokenizer *line) {
    const size_t mode_index = find_keyword(keyword, MODE_KEYWORDS, COUNT_OF(MODE_KEYWORDS));
    if (mode_index < COUNT_OF(MODE_KEYWORDS))
        return accept_keyword(line, "off") ||
               import_warn_once(import, MODE_KEYWORDS[mode_index], line->location, "'%s' is ignored",
                                MODE_KEYWORDS[mode_index]);
    if (is_any_keyword(keyword, FREE_FORM_KEYWORDS, COUNT_OF(FREE_FORM_KEYWORDS)))
        return import_warn_once(
            import, "free-form", line->location,
            "'%.*s' is ignored, as are all free-form curves and surfaces; export polygons",
            TOKEN_ARGUMENTS(keyword));
    return is_any_keyword(keyword, NONVISUAL_KEYWORDS, COUNT_OF(NONVISUAL_KEYWORDS)) ||
           import_warn_once(import, "unknown statement", line->location,
                            "'%.*s' is ignored, as is any later unknown statement", TOKEN_ARGUMENTS(keyword));
}

// Assigns the current style to the faces before `end_face_index` that have no style.
static bool flush_style(ObjReader *reader, uint32_t end_face_index) {
    ObjMaterial *material = reader->current_material;
    if (material && end_face_index > reader->styled_face_count &&
        !mtl_emit_warnings(reader->import, material))
        return false;
    reader->styled_face_count = end_face_index;
    reader->style.material = material ? material->material : nullptr;
    return polygons_assign_style(&reader->polygons, end_face_index, reader->style) ||
           set_memory_error(reader->import->error);
}

static uint32_t parse_smoothing_group(Token group) {
    return is_keyword(group, "on") || group.length == 0 ? group.length > 0
                                                        : (uint32_t)strtoul(group.text, nullptr, 10);
}

static bool read_style_statement(ObjReader *reader, Tokenizer *line, uint32_t face_index) {
    if (!flush_style(reader, face_index))
        return false;
    const Token keyword = read_token(line);
    if (is_keyword(keyword, "usemtl")) {
        const Token name = tokenizer_read_name(line);
        reader->current_material =
            mtl_find_or_add_material(reader->import, &reader->materials, name, line->location);
        return reader->current_material != nullptr;
    }
    if (keyword.length == 0)
        reader->has_zbrush_colors = true;
    else if (is_keyword(keyword, "s"))
        reader->style.smoothing_group = parse_smoothing_group(read_token(line));
    else if (is_keyword(keyword, "f") || is_keyword(keyword, "fo"))
        reader->style.primitive = PRIMITIVE_TRIANGLES;
    else if (is_keyword(keyword, "l") || is_keyword(keyword, "p"))
        reader->style.primitive = is_keyword(keyword, "l") ? PRIMITIVE_LINES : PRIMITIVE_POINTS;
    else
        return warn_unsupported_statement(reader->import, keyword, line);
    return true;
}

static bool visit_statements(ObjReader *reader, StatementHandler handle_statement) {
    const Import *import = reader->import;
    for (const ObjChunk *chunk = reader->chunks; chunk < reader->chunks + reader->chunk_count; chunk++) {
        for (size_t i = 0; i < chunk->statements.count; i++) {
            const ObjStatement *statement = &chunk->statements.items[i];
            Tokenizer line = {statement->text, chunk->end, {import->path, statement->line}, import->error};
            if (!import_check_not_cancelled(import) ||
                !handle_statement(reader, &line, statement->face_index))
                return false;
        }
    }
    return true;
}

// Libraries are read first, because mtllib may follow the usemtl that needs it.
static bool assign_styles(ObjReader *reader) {
    if (!visit_statements(reader, read_library_statement))
        return false;
    reader->current_material = reader->has_usemtl ? nullptr : reader->materials.first_material;
    return visit_statements(reader, read_style_statement) &&
           flush_style(reader, (uint32_t)reader->polygons.face_ends.count);
}

// The vertices of free-form geometry are control points, not a point cloud.
static bool add_point_cloud(ObjReader *reader) {
    Polygons *polygons = &reader->polygons;
    if (polygons->face_ends.count > 0 || polygons->positions.count == 0 || reader->has_free_form_geometry)
        return true;
    return (!reader->current_material || mtl_emit_warnings(reader->import, reader->current_material)) &&
           (polygons_add_point_cloud(polygons, reader->style.material) ||
            set_memory_error(reader->import->error));
}

// Some exporters write transparency as d, which is opacity.
static bool repair_zero_opacity(const ObjReader *reader) {
    const FaceRange *ranges = reader->polygons.ranges.items;
    const size_t range_count = reader->polygons.ranges.count;
    for (size_t i = 0; i < range_count; i++)
        if (!ranges[i].style.material || ranges[i].style.material->opacity > 0)
            return true;
    for (size_t i = 0; i < range_count; i++)
        ranges[i].style.material->opacity = 1;
    return range_count == 0 || emit_warning(&reader->import->options->reporter, reader->import->error,
                                            import_get_location(reader->import),
                                            "every material has 'd 0' (invisible); they are drawn opaque");
}

// ZBrush exports a texture that is baked from the vertex colors, which must not apply twice.
static bool read_vertex_colors(ObjReader *reader) {
    Polygons *polygons = &reader->polygons;
    bool uses_zbrush_colors =
        reader->has_zbrush_colors && polygons_get_value_count(polygons, ATTRIBUTE_COLOR) == 0;
    for (size_t i = 0; i < polygons->ranges.count; i++) {
        const Material *material = polygons->ranges.items[i].style.material;
        uses_zbrush_colors &= !material || !material->texture.image;
    }
    return (!uses_zbrush_colors ||
            obj_read_zbrush_colors(reader->import, polygons, reader->chunks, reader->chunk_count)) &&
           import_decode_colors(reader->import, polygons, nullptr);
}

bool read_obj(Import *import) {
    ObjReader reader = {.import = import};
    const bool is_parsed = obj_read_geometry(import, &reader.polygons, &reader.chunks, &reader.chunk_count) &&
                           obj_check_not_truncated(import, &reader.polygons) && assign_styles(&reader) &&
                           add_point_cloud(&reader) && repair_zero_opacity(&reader) &&
                           read_vertex_colors(&reader);
    for (size_t i = 0; i < reader.chunk_count; i++)
        free(reader.chunks[i].statements.items);
    free(reader.chunks);
    mtl_release_table(&reader.materials);
    return import_build_root_mesh(import, &reader.polygons, is_parsed);
}
