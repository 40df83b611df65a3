// Stanford PLY: a text header that declares elements and their properties, then the records.
#pragma once

#include "import/polygons.h"
#include "import/tokenizer.h"

typedef enum PlyType {
    PLY_NONE,
    PLY_INT8,
    PLY_UINT8,
    PLY_INT16,
    PLY_UINT16,
    PLY_INT32,
    PLY_UINT32,
    PLY_INT64,
    PLY_UINT64,
    PLY_FLOAT32,
    PLY_FLOAT64,
} PlyType;

// The meaning of a property. The list roles follow the scalar roles.
typedef enum PlyRole { // NOLINT(cert-int09-c,readability-enum-initial-value): the named roles are a range
    ROLE_X,
    ROLE_Y,
    ROLE_Z,
    ROLE_NX,
    ROLE_NY,
    ROLE_NZ,
    ROLE_U,
    ROLE_V,
    ROLE_RED,
    ROLE_GREEN,
    ROLE_BLUE,
    ROLE_ALPHA,
    ROLE_TEXTURE_INDEX,
    ROLE_EDGE_START,
    ROLE_EDGE_END,
    ROLE_RGB,
    ROLE_RGBA,
    ROLE_DC_RED, // a splat's spherical harmonic coefficients of degree 0
    ROLE_DC_GREEN,
    ROLE_DC_BLUE,
    ROLE_OPACITY,
    ROLE_PACKED_POSITION,
    ROLE_PACKED_COLOR,
    ROLE_MIN_X,
    ROLE_MIN_Y,
    ROLE_MIN_Z,
    ROLE_MIN_RED,
    ROLE_MIN_GREEN,
    ROLE_MIN_BLUE,
    ROLE_MAX_X,
    ROLE_MAX_Y,
    ROLE_MAX_Z,
    ROLE_MAX_RED,
    ROLE_MAX_GREEN,
    ROLE_MAX_BLUE,
    ROLE_FIRST_NAMED, // see named_attributes.h
    ROLE_INDICES = ROLE_FIRST_NAMED + MAX_NAMED_ATTRIBUTES,
    ROLE_CORNER_UVS,
    ROLE_OTHER,
} PlyRole;

typedef enum PlyElementKind {
    KIND_VERTEX,
    KIND_FACE,
    KIND_STRIPS,
    KIND_EDGE,
    KIND_SPLAT_CHUNK,
    KIND_OTHER
} PlyElementKind;

typedef enum PlyColorLayout {
    COLORS_NONE,
    COLORS_SEPARATE, // a property per channel
    COLORS_PACKED,
    COLORS_SPLAT,
    COLORS_COMPRESSED_SPLAT,
} PlyColorLayout;

typedef struct PlyProperty {
    PlyType type;
    PlyType length_type; // PLY_NONE unless the property is a list
    PlyRole role;
} PlyProperty;

typedef struct PlyElement {
    Token name;
    PlyElementKind kind;
    size_t record_count;
    size_t first_property, property_count;
    PlyType types[ROLE_OTHER + 1]; // PLY_NONE for an absent role
    PlyColorLayout color_layout;
} PlyElement;

typedef ARRAY(double) NumberList;

typedef struct PlyRecord {
    double values[ROLE_OTHER + 1];
    NumberList indices, corner_uvs;
} PlyRecord;

typedef struct PlyReader {
    Import *import;
    Tokenizer tokenizer; // a byte cursor in the data of a binary file
    bool is_binary, is_big_endian;
    bool is_from_blender;
    ARRAY(PlyElement) elements;
    ARRAY(PlyProperty) properties;
    ARRAY(Material *) textures; // nullptr for a missing texture
    NumberList line_values;     // of the current line of an ASCII file
    size_t next_value_index;    // the index of the next unread value
    PlyRecord record;
    const char *attribute_names[MAX_NAMED_ATTRIBUTES];
    size_t named_attribute_count;
    ARRAY(float) named_values; // `named_attribute_count` for each vertex
} PlyReader;

static constexpr size_t PLY_TYPE_SIZES[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};

static inline bool ply_has_roles(const PlyElement *element, PlyRole first_role, PlyRole last_role) {
    for (PlyRole role = first_role; role <= last_role; role++)
        if (element->types[role] == PLY_NONE)
            return false;
    return true;
}

// The bits of a signed or unsigned 32-bit value; 0 if `value` is out of range.
static inline uint32_t ply_convert_to_uint32(double value) {
    return value >= INT32_MIN && value <= UINT32_MAX ? (uint32_t)(int64_t)value : 0;
}

PlyColorLayout ply_get_color_layout(const PlyElement *element);
void ply_get_channel_encodings(const PlyElement *element, ChannelEncoding encodings[4]);
// `values` is a record of `element`, by role. A compressed splat requires ply_decompress_splat instead.
void ply_decode_color(const PlyElement *element, const double *values, float color[4]);

// Also checks that the file is large enough for the records that the header declares.
bool ply_read_header(PlyReader *reader);
// Fills `reader->record`. `record_index` is for messages.
bool ply_read_record(PlyReader *reader, const PlyElement *element, size_t record_index);
