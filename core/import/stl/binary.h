// The layout of a binary STL file, and the interpretation of its facet count and colors.
#pragma once

#include "import/reader.h"

#include <endian.h>
#include <string.h>

static constexpr size_t STL_HEADER_SIZE = 80;
static constexpr size_t STL_FACETS_OFFSET = 84;
static constexpr size_t STL_FACET_SIZE = 50;
static constexpr size_t STL_CORNERS_OFFSET = 12;   // within a facet
static constexpr size_t STL_ATTRIBUTE_OFFSET = 48; // within a facet

// Each convention stores 5 bits per channel in a facet's attribute field.
typedef enum StlColorConvention {
    STL_NO_COLORS,
    STL_HEADER_COLOR, // "COLOR=" in the header applies to every facet
    STL_VISCAM,       // blue in the low bits; the top bit is set if the facet has a color
    STL_MATERIALISE, // "COLOR=" in the header; red in the low bits; the top bit is set for the header's color
    STL_MESHLAB,     // like STL_MATERIALISE, but every facet has a color and a set top bit
} StlColorConvention;

typedef struct StlColors {
    StlColorConvention convention;
    const uint8_t *header_color; // r g b; may be nullptr
} StlColors;

static inline uint32_t stl_read_u32(const uint8_t *bytes) {
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline void stl_read_corners(const uint8_t *facet, float positions[9]) {
    uint32_t words[9];
    memcpy(words, facet + STL_CORNERS_OFFSET, sizeof words);
    for (size_t i = 0; i < 9; i++)
        words[i] = le32toh(words[i]);
    memcpy(positions, words, sizeof words);
}

static inline unsigned stl_read_attribute(const uint8_t *facet) {
    return facet[STL_ATTRIBUTE_OFFSET] | (unsigned)facet[STL_ATTRIBUTE_OFFSET + 1] << 8;
}

// Sets `*facet_count` to the header's facet count, reconciled with the size of `import->bytes`.
[[nodiscard]] bool stl_get_facet_count(Import *import, size_t *facet_count);

// The union and the intersection of the attribute fields of all facets.
typedef struct StlAttributeBits {
    atomic_uint union_bits, intersection_bits;
} StlAttributeBits;

// `colors` refers to `header`, which has STL_HEADER_SIZE bytes.
[[nodiscard]] bool stl_detect_colors(Import *import, const uint8_t *header,
                                     const StlAttributeBits *attribute_bits, StlColors *colors);
// Builds the root mesh from the first `facet_count` facets of `import->bytes`, with a color per facet.
[[nodiscard]] bool stl_read_colored_facets(Import *import, const StlColors *colors, size_t facet_count);
