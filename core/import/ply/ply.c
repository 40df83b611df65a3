// Converts the records of a PLY file to polygons.
#include "import/ply/blocks.h"
#include "import/ply/named_attributes.h"
#include "import/ply/vertices.h"

typedef struct PlyModel {
    PlyReader reader;
    Polygons polygons;
    size_t vertex_count;
    bool has_faces;
    bool is_textured;
    bool has_varying_vertex_colors; // such colors take precedence over face colors
    bool has_first_face_color;
    float first_face_color[3];
    const PlyElement *color_element; // the source of the colors; may be nullptr
    SplatChunks splat_chunks;
} PlyModel;

static bool emit_warning_once(const PlyModel *model, const char *message) {
    return import_warn_once(model->reader.import, message, model->reader.tokenizer.location, "%s", message);
}

// Returns nullptr if the record has no color. In a textured file the colors are gray or a low-resolution copy
// of the texture, and are not used.
static const float *get_record_color(PlyModel *model, const PlyElement *element, float color[4]) {
    if (model->is_textured || element->color_layout == COLORS_NONE)
        return nullptr;
    // Face or edge colors replace uniform vertex colors, whose type may differ.
    AttributeList *colors = &model->polygons.attributes[ATTRIBUTE_COLOR];
    if (colors->corner_indices.count == 0)
        colors->components.count = 0;
    model->color_element = element;
    ply_decode_color(element, model->reader.record.values, color);
    return color;
}

static Material *get_record_material(const PlyModel *model, const PlyElement *element) {
    const double texture_index =
        element && element->types[ROLE_TEXTURE_INDEX] ? model->reader.record.values[ROLE_TEXTURE_INDEX] : 0;
    const bool is_valid =
        model->is_textured && texture_index >= 0 && texture_index < (double)model->reader.textures.count;
    return is_valid ? model->reader.textures.items[(size_t)texture_index] : nullptr;
}

// Uniform face colors are an exporter's default, and cause no warning.
static bool warn_overridden_face_color(PlyModel *model, const PlyElement *element) {
    bool is_different = false;
    for (int i = 0; i < 3; i++) {
        const float component = (float)model->reader.record.values[ROLE_RED + i];
        if (!model->has_first_face_color)
            model->first_face_color[i] = component;
        is_different |= component != model->first_face_color[i];
    }
    model->has_first_face_color = true;
    return !is_different || element->kind == KIND_EDGE ||
           emit_warning_once(model, "the face colors are ignored, because the vertices have colors too");
}

static bool warn_ignored_face_data(PlyModel *model, const PlyElement *element, size_t corner_count) {
    const PlyRecord *record = &model->reader.record;
    if (model->has_varying_vertex_colors)
        return !ply_has_roles(element, ROLE_RED, ROLE_BLUE) || warn_overridden_face_color(model, element);
    return !model->is_textured ||
           ((record->corner_uvs.count == 0 || record->corner_uvs.count == 2 * corner_count ||
             emit_warning_once(model, "a texcoord list is ignored unless it has two values per corner")) &&
            (record->values[ROLE_TEXTURE_INDEX] < (double)model->reader.textures.count ||
             emit_warning_once(model,
                               "a face whose texnumber has no TextureFile is drawn without a texture")));
}

static bool is_vertex_index(double number, size_t vertex_count) {
    return number >= 0 && number < (double)vertex_count && number == (uint32_t)number;
}

static bool add_face(PlyModel *model, const PlyElement *element, const double *indices, size_t corner_count,
                     PrimitiveType primitive) {
    const Tokenizer *tokenizer = &model->reader.tokenizer;
    const NumberList *uvs = &model->reader.record.corner_uvs;
    float color_buffer[4];
    const float *color =
        model->has_varying_vertex_colors ? nullptr : get_record_color(model, element, color_buffer);
    for (size_t i = 0; i < corner_count; i++) {
        if (!is_vertex_index(indices[i], model->vertex_count))
            return set_parse_error(tokenizer,
                                   "a face refers to vertex %.15g, but there are %zu, counted from 0",
                                   indices[i], model->vertex_count);
        const bool has_uv = uvs->count == 2 * corner_count;
        const float uv[2] = {has_uv ? (float)uvs->items[2 * i] : 0,
                             has_uv ? (float)(1 - uvs->items[2 * i + 1]) : 0};
        if (!polygons_add_corner(&model->polygons, (uint32_t)indices[i], has_uv ? uv : nullptr, color))
            return set_memory_error(tokenizer->error);
    }
    if (model->polygons.corners.count > 3ULL * MAX_TRIANGLES)
        return import_count_triangles(model->reader.import, model->polygons.corners.count);
    return (polygons_end_face(&model->polygons,
                              (FaceStyle){primitive, get_record_material(model, element), 0}) ||
            set_memory_error(tokenizer->error)) &&
           warn_ignored_face_data(model, element, corner_count);
}

// An index of -1 starts a new strip.
static bool add_strips(PlyModel *model, const PlyElement *element) {
    const NumberList *indices = &model->reader.record.indices;
    for (size_t i = 0, strip_length = 0; i < indices->count; i++) {
        strip_length = indices->items[i] == -1 ? 0 : strip_length + 1;
        if (strip_length < 3)
            continue;
        const size_t parity = strip_length % 2;
        const double corners[3] = {indices->items[i - 1 - parity], indices->items[i - 2 + parity],
                                   indices->items[i]};
        if (!add_face(model, element, corners, 3, PRIMITIVE_TRIANGLES))
            return false;
    }
    return true;
}

// Blender exports only the edges that belong to no face; in other files they repeat the faces' edges.
static bool add_edge(PlyModel *model, const PlyElement *element, size_t record_index) {
    const PlyRecord *record = &model->reader.record;
    if (model->has_faces && !model->reader.is_from_blender)
        return record_index > 0 ||
               emit_warning_once(model, "the edges are ignored, because the file has faces");
    if (ply_has_roles(element, ROLE_EDGE_START, ROLE_EDGE_END))
        return add_face(model, element, &record->values[ROLE_EDGE_START], 2, PRIMITIVE_LINES);
    if (element->types[ROLE_INDICES] == PLY_NONE)
        return record_index > 0 || emit_warning_once(model, "edges without vertex1 and vertex2 are ignored");
    return record->indices.count < 2
               ? import_warn_incomplete_face(model->reader.import, model->reader.tokenizer.location)
               : add_face(model, element, record->indices.items, record->indices.count, PRIMITIVE_LINES);
}

static bool add_record(PlyModel *model, const PlyElement *element, size_t record_index) {
    const PlyRecord *record = &model->reader.record;
    switch (element->kind) {
    case KIND_FACE:
        if (record->indices.count < 3)
            return record->indices.count == 0 ||
                   import_warn_incomplete_face(model->reader.import, model->reader.tokenizer.location);
        return add_face(model, element, record->indices.items, record->indices.count, PRIMITIVE_TRIANGLES);
    case KIND_STRIPS:
        return add_strips(model, element);
    case KIND_EDGE:
        return add_edge(model, element, record_index);
    case KIND_SPLAT_CHUNK:
        return !ply_has_roles(element, ROLE_MIN_X, ROLE_MIN_Z) ||
               ply_add_splat_chunk(&model->splat_chunks, element, record->values) ||
               set_memory_error(model->reader.tokenizer.error);
    default:
        return true;
    }
}

static bool analyze_element(PlyModel *model, const PlyElement *element, bool *has_uvs) {
    const Import *import = model->reader.import;
    const bool is_face = element->kind == KIND_FACE || element->kind == KIND_STRIPS;
    const bool has_position =
        ply_has_roles(element, ROLE_X, ROLE_Y) || element->color_layout == COLORS_COMPRESSED_SPLAT;
    if (element->kind == KIND_VERTEX && (model->vertex_count > 0 || !has_position))
        return set_input_error(import->error, import_get_location(import),
                               "the header must declare one vertex element, with x and y");
    if (is_face && element->types[ROLE_INDICES] == PLY_NONE)
        return set_input_error(import->error, import_get_location(import),
                               "the faces have no list named vertex_indices");
    model->vertex_count += element->kind == KIND_VERTEX ? element->record_count : 0;
    model->has_faces |= is_face;
    // The remaining properties of a splat are its covariance and its spherical harmonics.
    if (element->kind == KIND_VERTEX && element->color_layout >= COLORS_SPLAT)
        model->reader.named_attribute_count = 0;
    *has_uvs |= ply_has_roles(element, ROLE_U, ROLE_V) || element->types[ROLE_CORNER_UVS] != PLY_NONE;
    const bool has_color_channel =
        element->types[ROLE_RED] || element->types[ROLE_GREEN] || element->types[ROLE_BLUE];
    return element->kind == KIND_OTHER || !has_color_channel || ply_has_roles(element, ROLE_RED, ROLE_BLUE) ||
           emit_warning_once(model, "colors are ignored unless they have red, green and blue");
}

static bool analyze_header(PlyModel *model) {
    PlyReader *reader = &model->reader;
    bool has_uvs = false;
    for (size_t i = 0; i < reader->elements.count; i++)
        if (reader->elements.items[i].record_count > 0 &&
            !analyze_element(model, &reader->elements.items[i], &has_uvs))
            return false;
    bool has_texture = false;
    for (size_t i = 0; i < reader->textures.count; i++)
        has_texture |= reader->textures.items[i] != nullptr;
    model->is_textured = has_texture && has_uvs;
    return !has_texture || has_uvs ||
           emit_warning_once(model, "TextureFile is ignored, because the file has no texture coordinates");
}

typedef struct UniformFaces {
    Polygons *polygons;
    size_t corners_per_face, vertex_count;
} UniformFaces;

static bool store_uniform_face(void *context, PlyRecord *record, size_t face_index) {
    const UniformFaces *faces = context;
    if (record->indices.count != faces->corners_per_face)
        return false;
    for (size_t i = 0; i < faces->corners_per_face; i++) {
        if (!is_vertex_index(record->indices.items[i], faces->vertex_count))
            return false;
        faces->polygons->corners.items[face_index * faces->corners_per_face + i] =
            (uint32_t)record->indices.items[i];
    }
    faces->polygons->face_ends.items[face_index] = (uint32_t)((face_index + 1) * faces->corners_per_face);
    return true;
}

// Reads the first faces of a file in parallel, if they are all triangles or all quads, and have only indices.
static bool try_read_uniform_faces(PlyModel *model, const PlyElement *element) {
    Polygons *polygons = &model->polygons;
    if (element->kind != KIND_FACE || element->color_layout != COLORS_NONE ||
        element->types[ROLE_CORNER_UVS] || element->types[ROLE_TEXTURE_INDEX] || polygons->corners.items)
        return false;
    UniformFaces faces = {polygons, ply_peek_index_count(&model->reader, element), model->vertex_count};
    const size_t total_corner_count = faces.corners_per_face * element->record_count;
    if (faces.corners_per_face < 3 || faces.corners_per_face > 4 || total_corner_count > 3ULL * MAX_TRIANGLES)
        return false;
    const Tokenizer initial_tokenizer = model->reader.tokenizer;
    if (array_allocate(&polygons->corners, total_corner_count) &&
        array_allocate(&polygons->face_ends, element->record_count) &&
        ply_read_blocks(&model->reader, element, faces.corners_per_face, store_uniform_face, &faces) &&
        polygons_assign_style(
            polygons, (uint32_t)element->record_count,
            (FaceStyle){PRIMITIVE_TRIANGLES, .material = get_record_material(model, element)}))
        return true;
    model->reader.tokenizer = initial_tokenizer;
    free(polygons->corners.items);
    free(polygons->face_ends.items);
    polygons->corners = polygons->face_ends = (Indices){};
    return false;
}

static bool has_varying_colors(const Polygons *polygons) {
    auto colors = &polygons->attributes[ATTRIBUTE_COLOR].components;
    for (size_t i = 4; i < colors->count; i++)
        if (i % 4 < 3 && colors->items[i] != colors->items[i % 4])
            return true;
    return false;
}

// Colors of faces that precede the vertices take precedence.
static bool read_vertices(PlyModel *model, const PlyElement *element) {
    const bool has_colors =
        !model->is_textured && element->color_layout != COLORS_NONE && !model->color_element;
    if (!ply_read_vertices(&model->reader, element, &model->splat_chunks, has_colors, &model->polygons))
        return false;
    model->color_element = has_colors ? element : model->color_element;
    model->has_varying_vertex_colors = has_colors && has_varying_colors(&model->polygons);
    return true;
}

static bool read_element_records(PlyModel *model, const PlyElement *element) {
    PlyReader *reader = &model->reader;
    memset(reader->record.values, 0, sizeof reader->record.values);
    if (element->kind == KIND_VERTEX)
        return read_vertices(model, element);
    if (try_read_uniform_faces(model, element))
        return true;
    for (size_t i = 0; i < element->record_count; i++)
        if (!import_poll_cancellation(reader->import, i) || !ply_read_record(reader, element, i) ||
            !add_record(model, element, i))
            return false;
    return true;
}

static bool read_elements(PlyModel *model) {
    PlyReader *reader = &model->reader;
    for (const PlyElement *element = reader->elements.items;
         element < reader->elements.items + reader->elements.count; element++)
        if (element->property_count > 0 && element->record_count > 0 && !read_element_records(model, element))
            return false;
    Tokenizer lookahead = reader->tokenizer;
    return !tokenizer_seek_token(&lookahead) ||
           set_input_error(lookahead.error,
                           reader->is_binary ? import_get_location(reader->import) : lookahead.location,
                           "the file is inconsistent: it contains more data than its header declares");
}

static bool add_point_cloud(PlyModel *model) {
    if (model->color_element && model->color_element->color_layout >= COLORS_SPLAT)
        ply_discard_transparent_splats(&model->polygons);
    return polygons_add_point_cloud(&model->polygons, get_record_material(model, nullptr)) ||
           set_memory_error(model->reader.tokenizer.error);
}

static bool decode_colors(PlyModel *model) {
    ChannelEncoding encodings[4] = {};
    if (model->color_element)
        ply_get_channel_encodings(model->color_element, encodings);
    return import_decode_colors(model->reader.import, &model->polygons, encodings);
}

bool read_ply(Import *import) {
    PlyModel model = {.reader = {.import = import}};
    PlyReader *reader = &model.reader;
    const bool is_parsed = ply_read_header(reader) && analyze_header(&model) && read_elements(&model) &&
                           (model.polygons.face_ends.count > 0 || add_point_cloud(&model)) &&
                           decode_colors(&model);
    if (reader->is_from_blender)
        import->up = UP_Z;
    void *arrays[] = {reader->elements.items,       reader->properties.items,
                      reader->textures.items,       reader->line_values.items,
                      reader->record.indices.items, reader->record.corner_uvs.items,
                      model.splat_chunks.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    const bool succeeded = import_build_root_mesh(import, &model.polygons, is_parsed) &&
                           ply_copy_named_attributes(reader, import->root->mesh);
    free(reader->named_values.items);
    return succeeded;
}
