// Parses the header of a PLY file.
#include "import/materials.h"
#include "import/ply/named_attributes.h"

// Each row lists the synonyms of one enumerator.
static const char *const TYPE_NAMES[][4] = {
    {nullptr},
    {"char", "int8"},
    {"uchar", "uint8"},
    {"short", "int16"},
    {"ushort", "uint16"},
    {"int", "int32"},
    {"uint", "uint32"},
    {"int64"},
    {"uint64"},
    {"float", "float32"},
    {"double", "float64"},
};
static const char *const KIND_NAMES[KIND_OTHER][4] = {
    {"vertex"}, {"face"}, {"tristrips"}, {"edge"}, {"chunk"}};
static const char *const ROLE_NAMES[ROLE_OTHER][4] = {
    {"x"},
    {"y"},
    {"z"},
    {"nx", "normal_x"},
    {"ny", "normal_y"},
    {"nz", "normal_z"},
    {"s", "u", "texture_u", "texture_s"},
    {"t", "v", "texture_v", "texture_t"},
    {"red", "r", "diffuse_red"},
    {"green", "g", "diffuse_green"},
    {"blue", "b", "diffuse_blue"},
    {"alpha", "a", "diffuse_alpha"},
    {"texnumber"},
    {"vertex1"},
    {"vertex2"},
    {"rgb"},
    {"rgba"},
    {"f_dc_0"},
    {"f_dc_1"},
    {"f_dc_2"},
    {"opacity"},
    {"packed_position"},
    {"packed_color"},
    {"min_x"},
    {"min_y"},
    {"min_z"},
    {"min_r"},
    {"min_g"},
    {"min_b"},
    {"max_x"},
    {"max_y"},
    {"max_z"},
    {"max_r"},
    {"max_g"},
    {"max_b"},
    [ROLE_INDICES] = {"vertex_indices", "vertex_index"},
    {"texcoord"},
};

// Elements and properties that affect the appearance but are unsupported. Other properties, such as
// "confidence", are measurements.
static const char *const IGNORED_ELEMENTS[] = {"material", "multi_texture_face", "range_grid"};
static const char *const IGNORED_PROPERTIES[] = {"color", "ambient_red", "specular_red", "radius"};

// Returns the index of the row of `names` that contains `token`, or `row_count`.
static unsigned find_synonym_row(Token token, const char *const names[][4], unsigned row_count) {
    for (unsigned i = 0; i < row_count; i++)
        for (int k = 0; k < 4 && names[i][k]; k++)
            if (is_keyword(token, names[i][k]))
                return i;
    return row_count;
}

static bool read_type(Tokenizer *tokenizer, PlyType *type) {
    Tokenizer initial_tokenizer = *tokenizer;
    *type = find_synonym_row(read_token(tokenizer), TYPE_NAMES, COUNT_OF(TYPE_NAMES));
    return *type <= PLY_FLOAT64 ||
           tokenizer_report_expected(&initial_tokenizer, "a type such as uchar, int or float");
}

static bool read_format(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    reader->is_big_endian = accept_keyword(tokenizer, "binary_big_endian");
    reader->is_binary = reader->is_big_endian || accept_keyword(tokenizer, "binary_little_endian");
    return reader->is_binary || accept_keyword(tokenizer, "ascii") ||
           tokenizer_report_expected(tokenizer, "ascii, binary_little_endian or binary_big_endian");
}

static bool read_element_declaration(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    PlyElement element = {.name = read_token(tokenizer), .first_property = reader->properties.count};
    element.kind = find_synonym_row(element.name, KIND_NAMES, KIND_OTHER);
    double record_count = 0;
    if (!seek_token_on_line(tokenizer) || !parse_number(tokenizer->cursor, &record_count) ||
        record_count < 0 || record_count != floor(record_count))
        return tokenizer_report_expected(tokenizer, "the element's count, an integer from 0");
    if (record_count > MAX_VERTICES)
        return set_limit_error(tokenizer->error, tokenizer->location,
                               "the header declares %.0f of '%.*s'; the limit is %d", record_count,
                               TOKEN_ARGUMENTS(element.name), MAX_VERTICES);
    element.record_count = (size_t)record_count;
    if (!array_push(&reader->elements, element))
        return set_memory_error(tokenizer->error);
    const size_t keyword_index = find_keyword(element.name, IGNORED_ELEMENTS, COUNT_OF(IGNORED_ELEMENTS));
    return element.record_count == 0 || keyword_index == COUNT_OF(IGNORED_ELEMENTS) ||
           import_warn_once(reader->import, IGNORED_ELEMENTS[keyword_index], tokenizer->location,
                            "the element '%s' is ignored", IGNORED_ELEMENTS[keyword_index]);
}

static bool warn_ignored_property(const PlyReader *reader, const PlyElement *element, Token name) {
    const SourceLocation location = reader->tokenizer.location;
    if (element->record_count == 0 || element->kind == KIND_OTHER)
        return true;
    if (is_keyword(name, "f_dc_0") || is_keyword(name, "packed_position"))
        return import_warn_once(reader->import, "splats", location,
                                "Gaussian splats are drawn as opaque points of their base color");
    const size_t keyword_index = find_keyword(name, IGNORED_PROPERTIES, COUNT_OF(IGNORED_PROPERTIES));
    return keyword_index == COUNT_OF(IGNORED_PROPERTIES) ||
           import_warn_once(reader->import, IGNORED_PROPERTIES[keyword_index], location,
                            "the property '%s' is ignored", IGNORED_PROPERTIES[keyword_index]);
}

static bool read_property_declaration(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (reader->elements.count == 0)
        return set_parse_error(tokenizer, "a property declaration precedes the first element declaration");
    PlyProperty property = {};
    const bool is_list = accept_keyword(tokenizer, "list");
    if ((is_list && !read_type(tokenizer, &property.length_type)) || !read_type(tokenizer, &property.type))
        return false;
    const Token name = read_token(tokenizer);
    property.role = find_synonym_row(name, ROLE_NAMES, ROLE_OTHER);
    PlyElement *element = &reader->elements.items[reader->elements.count - 1];
    if (is_list != (property.role >= ROLE_INDICES) || element->types[property.role] != PLY_NONE)
        property.role = ROLE_OTHER;
    if (property.role == ROLE_OTHER && !is_list && element->kind == KIND_VERTEX &&
        !ply_declare_named_attribute(reader, name, &property.role))
        return false;
    // A packed color may be a signaling NaN, whose bits a conversion to double would change.
    if (reader->is_binary && property.type == PLY_FLOAT32 &&
        (property.role == ROLE_RGB || property.role == ROLE_RGBA))
        property.type = PLY_UINT32;
    element->types[property.role] = property.type;
    element->color_layout = ply_get_color_layout(element);
    element->property_count++;
    return (array_push(&reader->properties, property) || set_memory_error(tokenizer->error)) &&
           warn_ignored_property(reader, element, name);
}

// MeshLab names textures in comments.
static bool read_texture_comment(PlyReader *reader) {
    Import *import = reader->import;
    const char *name = token_copy_text(tokenizer_read_name(&reader->tokenizer), &import->arena);
    if (!name)
        return set_memory_error(import->error);
    const Image *image = nullptr;
    if (!import_load_texture(import, name, reader->tokenizer.location, &image))
        return false;
    Material *material = image ? import_add_material(import, "texture", reader->tokenizer.location) : nullptr;
    if (material)
        material->texture = IMAGE_MAP(image);
    return (material || !image) &&
           (array_push(&reader->textures, material) || set_memory_error(import->error));
}

// The exporter is named as in "Created by Blender 2.79" or "Created in Blender version 4.3.2".
static bool read_comment(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (accept_keyword(tokenizer, "texturefile"))
        return read_texture_comment(reader);
    if (accept_keyword(tokenizer, "created") &&
        (accept_keyword(tokenizer, "by") || accept_keyword(tokenizer, "in"))) {
        const Token exporter = read_token(tokenizer);
        reader->is_from_blender |= is_keyword(exporter, "blender") || is_keyword(exporter, "blender3d");
    }
    return true;
}

static bool read_header_line(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (accept_keyword(tokenizer, "format"))
        return read_format(reader);
    if (accept_keyword(tokenizer, "element"))
        return read_element_declaration(reader);
    if (accept_keyword(tokenizer, "property"))
        return read_property_declaration(reader);
    if (accept_keyword(tokenizer, "comment"))
        return read_comment(reader);
    // Some exporters omit the keyword from leading comments.
    return reader->elements.count == 0 || accept_keyword(tokenizer, "obj_info") ||
           tokenizer_report_expected(tokenizer, "element, property, comment or end_header");
}

static bool check_data_size(const PlyReader *reader) {
    double min_size = 0;
    for (size_t element_index = 0; element_index < reader->elements.count; element_index++) {
        const PlyElement *element = &reader->elements.items[element_index];
        for (size_t i = 0; i < element->property_count; i++) {
            const PlyProperty *property = &reader->properties.items[element->first_property + i];
            const size_t type_size =
                PLY_TYPE_SIZES[property->length_type ? property->length_type : property->type];
            min_size += (double)element->record_count * (double)(reader->is_binary ? type_size : 2);
        }
    }
    const double remaining_size = (double)(reader->tokenizer.end - reader->tokenizer.cursor);
    return min_size <= remaining_size + !reader->is_binary ||
           set_input_error(
               reader->import->error, import_get_location(reader->import),
               "the file is truncated: its header declares at least %.0f bytes of data, and %.0f follow",
               min_size, remaining_size);
}

bool ply_read_header(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    if (!tokenizer_initialize(tokenizer, reader->import->bytes, reader->import->path, reader->import->error))
        return false;
    tokenizer_seek_token(tokenizer);
    if (!accept_keyword(tokenizer, "ply"))
        return tokenizer_report_expected(tokenizer, "'ply', with which a PLY file begins");
    const bool has_cr_line_endings = tokenizer->cursor[0] == '\r' && tokenizer->cursor[1] != '\n';
    for (;;) {
        skip_line(tokenizer);
        if (!tokenizer_seek_token(tokenizer))
            return tokenizer_report_expected(tokenizer, "end_header");
        if (accept_keyword(tokenizer, "end_header"))
            break;
        if (!read_header_line(reader))
            return false;
    }
    // After a carriage return that is the whole line ending, a line feed is the first byte of the data.
    if (has_cr_line_endings && *tokenizer->cursor == '\r')
        tokenizer->cursor++;
    else
        skip_line(tokenizer);
    if (reader->is_binary)
        tokenizer->location.line = 0;
    return reader->elements.count == 0 || check_data_size(reader);
}
