// Decodes the multi-material paint of PrusaSlicer, Bambu Studio and OrcaSlicer.
//
// The hexadecimal digits, read from right to left, are a tree in preorder with the last child first. A
// digit's low two bits are the number of split edges. The digit's high two bits are the filament of a leaf,
// where 3 means that more digits follow, or else the corner at which the children's layout starts.
#include "import/3mf/subdivision.h"

static constexpr int MAX_PAINT_DEPTH = 64;

// The children for 1, 2 and 3 split edges. Points 0 to 2 are the corners, and point 3 + i is the midpoint of
// the edge from corner i to corner i + 1.
static constexpr uint8_t CHILD_POINTS[3][4][3] = {
    {{0, 1, 4}, {4, 2, 0}},
    {{0, 3, 5}, {3, 1, 5}, {1, 2, 5}},
    {{0, 3, 5}, {3, 1, 4}, {4, 2, 5}, {3, 4, 5}},
};

typedef struct PaintDecoder {
    Subdivision *subdivision;
    const TriangleAppearance *appearance;
    size_t unread_digit_count;
    bool is_malformed;
} PaintDecoder;

// Returns 0, a leaf, once the paint is malformed.
static uint32_t read_digit(PaintDecoder *decoder) {
    static constexpr char digits[] = "0123456789ABCDEF0123456789abcdef";
    const char *digit = decoder->unread_digit_count > 0 && !decoder->is_malformed
                            ? strchr(digits, decoder->appearance->paint[--decoder->unread_digit_count])
                            : nullptr;
    decoder->is_malformed = !digit;
    return digit ? (uint32_t)(digit - digits) % 16 : 0;
}

// The encodings are equal up to filament 16. For higher numbers, PrusaSlicer escapes to a byte, and the other
// slicers add digits of 15.
static uint32_t read_extended_filament(PaintDecoder *decoder) {
    uint32_t digit = read_digit(decoder);
    if (decoder->appearance->is_prusa_paint && digit == 14) {
        const uint32_t low_digit = read_digit(decoder);
        return 17 + low_digit + 16 * read_digit(decoder);
    }
    uint32_t filament = 3;
    for (; digit == 15 && !decoder->appearance->is_prusa_paint; digit = read_digit(decoder))
        filament = MIN(filament + digit, MAX_FILAMENTS + 1);
    return filament + digit;
}

static bool create_child(Subdivision *subdivision, const Subtriangle *parent, size_t first_corner,
                         const uint8_t point_indices[3], Subtriangle *child) {
    *child = *parent;
    for (size_t i = 0; i < 3; i++) {
        const size_t corner = first_corner + point_indices[i];
        child->corners[i] = parent->corners[corner % 3];
        if (point_indices[i] >= 3 &&
            !subdivision_split_edge(subdivision, parent->corners[corner % 3],
                                    parent->corners[(corner + 1) % 3], &child->corners[i]))
            return false;
    }
    return true;
}

static bool decode_node(PaintDecoder *decoder, Subtriangle subtriangle, int depth) {
    decoder->is_malformed |= depth > MAX_PAINT_DEPTH;
    const uint32_t digit = read_digit(decoder);
    const uint32_t split_edge_count = digit % 4;
    if (split_edge_count == 0) {
        subtriangle.filament = digit / 4 == 3 ? read_extended_filament(decoder) : digit / 4;
        return subdivision_add_subtriangle(decoder->subdivision, &subtriangle);
    }
    for (size_t i = split_edge_count + 1; i-- > 0;) {
        Subtriangle child;
        if (!create_child(decoder->subdivision, &subtriangle, digit / 4,
                          CHILD_POINTS[split_edge_count - 1][i], &child) ||
            !decode_node(decoder, child, depth + 1))
            return false;
    }
    return true;
}

bool subdivision_add_paint(Subdivision *subdivision, const Subtriangle *triangle,
                           const TriangleAppearance *appearance) {
    Import *import = subdivision->model->import;
    PaintDecoder decoder = {subdivision, appearance, .unread_digit_count = strlen(appearance->paint)};
    const size_t initial_subtriangle_count = subdivision->subtriangles.count;
    if (!decode_node(&decoder, *triangle, 0))
        return false;
    if (!decoder.is_malformed)
        return true;
    subdivision->subtriangles.count = initial_subtriangle_count;
    return import_warn_once(import, "malformed paint", import_get_location(import),
                            "the paint '%.60s' of triangle %u is malformed, and is ignored",
                            appearance->paint, triangle->triangle_index);
}
