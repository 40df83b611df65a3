// Facet colors of binary STL.
#include "import/polygons.h"
#include "import/stl/binary.h"

static constexpr unsigned COLOR_FLAG_BIT = 0x8000;
static constexpr size_t FACETS_PER_TASK = 1 << 13;

typedef struct ColoredFacets {
    const uint8_t *facets;
    const StlColors *colors;
    Polygons *polygons;
} ColoredFacets;

// An attribute that is equal in every facet is padding, unless it encodes a color other than black or white.
// Exporters write a gray header color by default.
static StlColorConvention select_convention(unsigned union_bits, unsigned intersection_bits,
                                            const uint8_t *header_color) {
    const bool is_varying = union_bits != intersection_bits;
    const bool is_padding = !is_varying && (union_bits == 0 || union_bits == 0x2020 ||
                                            union_bits == COLOR_FLAG_BIT || union_bits == UINT16_MAX);
    if (!header_color)
        return (union_bits & COLOR_FLAG_BIT) && !is_padding ? STL_VISCAM : STL_NO_COLORS;
    const bool is_header_gray = header_color[0] == header_color[1] && header_color[1] == header_color[2];
    if (is_padding)
        return is_header_gray ? STL_NO_COLORS : STL_HEADER_COLOR;
    if (!(intersection_bits & COLOR_FLAG_BIT))
        return STL_MATERIALISE;
    return is_varying || is_header_gray ? STL_MESHLAB : STL_HEADER_COLOR;
}

bool stl_detect_colors(Import *import, const uint8_t *header, const StlAttributeBits *attribute_bits,
                       StlColors *colors) {
    static constexpr char marker[] = "COLOR=";
    const uint8_t *marker_position = memmem(header, STL_HEADER_SIZE - 4, marker, strlen(marker));
    const unsigned union_bits = attribute_bits->union_bits;
    const unsigned intersection_bits = attribute_bits->intersection_bits & union_bits; // 0 without facets
    colors->header_color = marker_position ? marker_position + strlen(marker) : nullptr;
    colors->convention = select_convention(union_bits, intersection_bits, colors->header_color);
    return colors->convention != STL_NO_COLORS || union_bits == intersection_bits ||
           emit_warning(
               &import->options->reporter, import->error, import_get_location(import),
               "the facet colors are ignored: they follow neither VisCAM's nor Materialise's convention");
}

// `color` is sRGB from 0 to 1, and opaque.
static void decode_color(const StlColors *colors, unsigned attribute_bits, float color[4]) {
    const bool is_viscam = colors->convention == STL_VISCAM;
    const bool has_facet_color =
        ((attribute_bits & COLOR_FLAG_BIT) != 0) == (colors->convention != STL_MATERIALISE);
    for (unsigned i = 0; i < 3; i++) {
        const unsigned channel_value = attribute_bits >> 5 * (is_viscam ? 2 - i : i) & 31;
        color[i] = has_facet_color ? (float)channel_value / 31
                   : is_viscam     ? 1
                                   : (float)colors->header_color[i] / 255;
    }
    color[3] = 1;
}

static void copy_colored_facets(void *context, size_t begin, size_t end, int) {
    const ColoredFacets *task = context;
    Polygons *polygons = task->polygons;
    AttributeList *colors = &polygons->attributes[ATTRIBUTE_COLOR];
    for (size_t i = begin; i < end; i++) {
        float positions[9];
        stl_read_corners(task->facets + i * STL_FACET_SIZE, positions);
        decode_color(task->colors, stl_read_attribute(task->facets + i * STL_FACET_SIZE),
                     colors->components.items + 4 * i);
        for (size_t corner_index = 0; corner_index < 3; corner_index++) {
            polygons->positions.items[3 * i + corner_index] =
                vector_load_floats(positions + 3 * corner_index);
            polygons->corners.items[3 * i + corner_index] = (uint32_t)(3 * i + corner_index);
            colors->corner_indices.items[3 * i + corner_index] = (uint32_t)i;
        }
        polygons->face_ends.items[i] = (uint32_t)(3 * i + 3);
    }
}

bool stl_read_colored_facets(Import *import, const StlColors *colors, size_t facet_count) {
    Polygons polygons = {};
    AttributeList *color_list = &polygons.attributes[ATTRIBUTE_COLOR];
    const bool is_allocated = (array_allocate(&polygons.positions, 3 * facet_count) &&
                               array_allocate(&polygons.corners, 3 * facet_count) &&
                               array_allocate(&polygons.face_ends, facet_count) &&
                               array_allocate(&color_list->components, 4 * facet_count) &&
                               array_allocate(&color_list->corner_indices, 3 * facet_count) &&
                               polygons_assign_style(&polygons, (uint32_t)facet_count,
                                                     (FaceStyle){.primitive = PRIMITIVE_TRIANGLES})) ||
                              set_memory_error(import->error);
    if (is_allocated)
        thread_pool_run(import->options->pool, facet_count, FACETS_PER_TASK, copy_colored_facets,
                        &(ColoredFacets){import->bytes.data + STL_FACETS_OFFSET, colors, &polygons});
    return import_build_root_mesh(import, &polygons,
                                  is_allocated && import_decode_colors(import, &polygons, nullptr));
}
