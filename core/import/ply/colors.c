// The color layouts of PLY records.
#include "import/ply/splats.h"

static ChannelEncoding get_channel_encoding(PlyType type) {
    if (type == PLY_NONE || type >= PLY_FLOAT32)
        return CHANNEL_UNTYPED;
    return PLY_TYPE_SIZES[type] == 1 ? CHANNEL_UINT8 : CHANNEL_INTEGER;
}

PlyColorLayout ply_get_color_layout(const PlyElement *element) {
    if (ply_has_roles(element, ROLE_RED, ROLE_BLUE))
        return COLORS_SEPARATE;
    if (element->types[ROLE_RGB] || element->types[ROLE_RGBA])
        return COLORS_PACKED;
    if (element->kind != KIND_VERTEX)
        return COLORS_NONE;
    if (ply_has_roles(element, ROLE_PACKED_POSITION, ROLE_PACKED_COLOR))
        return COLORS_COMPRESSED_SPLAT;
    return ply_has_roles(element, ROLE_DC_RED, ROLE_DC_BLUE) ? COLORS_SPLAT : COLORS_NONE;
}

void ply_get_channel_encodings(const PlyElement *element, ChannelEncoding encodings[4]) {
    for (int i = 0; i < 4; i++)
        encodings[i] = element->color_layout == COLORS_SEPARATE
                           ? get_channel_encoding(element->types[ROLE_RED + i])
                       : element->color_layout == COLORS_PACKED ? CHANNEL_UINT8
                                                                : CHANNEL_UNTYPED;
}

// Writers that declare a signed byte store values from 0 to 255.
static void decode_separate_color(const PlyElement *element, const double *values, float color[4]) {
    for (PlyRole role = ROLE_RED; role <= ROLE_ALPHA; role++) {
        const double bias = element->types[role] == PLY_INT8 && values[role] < 0 ? 256 : 0;
        color[role - ROLE_RED] = element->types[role] ? (float)(values[role] + bias) : NAN;
    }
}

// The Point Cloud Library stores 0xAARRGGBB in an integer, or in the bits of a float.
static void decode_packed_color(const PlyElement *element, const double *values, float color[4]) {
    const PlyRole role = element->types[ROLE_RGBA] ? ROLE_RGBA : ROLE_RGB;
    uint32_t bits = ply_convert_to_uint32(values[role]);
    if (element->types[role] == PLY_FLOAT32 && (double)bits != values[role])
        memcpy(&bits, &(float){(float)values[role]}, sizeof bits);
    for (int i = 0; i < 3; i++)
        color[i] = (float)(bits >> 8 * (2 - i) & UINT8_MAX);
    color[3] = role == ROLE_RGBA ? (float)(bits >> 24) : NAN;
}

void ply_decode_color(const PlyElement *element, const double *values, float color[4]) {
    if (element->color_layout == COLORS_SEPARATE)
        decode_separate_color(element, values, color);
    else if (element->color_layout == COLORS_PACKED)
        decode_packed_color(element, values, color);
    else if (element->color_layout == COLORS_SPLAT)
        ply_decode_splat_color(element, values, color);
}
