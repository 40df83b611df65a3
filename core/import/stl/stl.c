// Binary and ASCII STL. Facet normals are not read, because they are often zero or incorrect.
#include "geometry/triangle_soup.h"
#include "import/materials.h"
#include "import/polygons.h"
#include "import/stl/ascii.h"
#include "import/stl/binary.h"

// The first facet of an ASCII file starts within ASCII_DETECTION_SIZE bytes.
static constexpr size_t ASCII_DETECTION_SIZE = 512;
static constexpr size_t FACETS_PER_READ = 1 << 10;

typedef struct BinaryFacets {
    const Import *import;
    StlAttributeBits attribute_bits;
} BinaryFacets;

// Moves the indexed `mesh` into the scene, as the root mesh.
static bool add_root_mesh(Import *import, Mesh *mesh) {
    file_release(&import->bytes);
    Mesh *root_mesh = scene_add_mesh(import->scene, import->error);
    if (!root_mesh)
        return false;
    mesh->index = root_mesh->index;
    *root_mesh = *mesh;
    *mesh = (Mesh){};
    import->root->mesh = root_mesh;
    import_recenter_mesh(import, root_mesh);
    MeshOptions options = import_get_mesh_options(import);
    options.has_distinct_positions = true;
    return import_finalize_mesh(import, root_mesh, options);
}

static bool assign_color(Import *import, Mesh *mesh, const uint8_t color[3]) {
    Material *material = import_add_material(import, "color", import_get_location(import));
    for (size_t i = 0; material && i < 3; i++)
        material->color[i] = convert_srgb_to_linear(color[i] / 255.0);
    mesh->submeshes.items[0].material = material;
    return material != nullptr;
}

static void read_binary_facets(void *context, size_t first_facet, size_t facet_count, float *positions) {
    BinaryFacets *facets = context;
    if (import_is_cancelled(facets->import)) {
        memset(positions, 0, facet_count * sizeof(float[9]));
        return;
    }
    unsigned union_bits = 0;
    unsigned intersection_bits = UINT16_MAX;
    for (size_t begin = 0; begin < facet_count; begin += FACETS_PER_READ) {
        uint8_t buffer[FACETS_PER_READ * STL_FACET_SIZE];
        const size_t end = MIN(begin + FACETS_PER_READ, facet_count);
        const uint8_t *facet =
            import_read_range(facets->import, STL_FACETS_OFFSET + (first_facet + begin) * STL_FACET_SIZE,
                              (end - begin) * STL_FACET_SIZE, buffer);
        for (size_t i = begin; i < end; i++, facet += STL_FACET_SIZE) {
            stl_read_corners(facet, positions + 9 * i);
            union_bits |= stl_read_attribute(facet);
            intersection_bits &= stl_read_attribute(facet);
        }
    }
    facets->attribute_bits.union_bits |= union_bits;
    facets->attribute_bits.intersection_bits &= intersection_bits;
}

// The attribute fields are inspected while the facets are indexed. Facet colors are rare, and require another
// pass.
static bool read_binary_stl(Import *import, const uint8_t *header, size_t facet_count) {
    BinaryFacets facets = {import, {0, UINT16_MAX}};
    Mesh mesh = {};
    StlColors colors = {};
    bool succeeded = mesh_index_triangle_soup(&mesh, facet_count, read_binary_facets, &facets,
                                              import->options->pool, import->error) &&
                     import_check_reads(import) &&
                     stl_detect_colors(import, header, &facets.attribute_bits, &colors);
    const bool has_facet_colors = colors.convention != STL_NO_COLORS && colors.convention != STL_HEADER_COLOR;
    if (succeeded && !has_facet_colors)
        succeeded =
            import_count_triangles(import, facet_count) &&
            (colors.convention == STL_NO_COLORS || assign_color(import, &mesh, colors.header_color)) &&
            add_root_mesh(import, &mesh);
    mesh_release(&mesh);
    return succeeded && (!has_facet_colors || (import_load_bytes(import) &&
                                               stl_read_colored_facets(import, &colors, facet_count)));
}

static bool read_ascii_stl(Import *import) {
    Mesh mesh = {};
    const bool succeeded = stl_read_ascii(import, &mesh) && add_root_mesh(import, &mesh);
    mesh_release(&mesh);
    return succeeded;
}

// Binary files often begin with "solid" too, but their facet count or first facet almost always contains a
// zero byte.
static bool is_ascii_stl(Bytes bytes) {
    return !memchr(bytes.data, 0, MIN(bytes.size, STL_FACETS_OFFSET + STL_FACET_SIZE)) ||
           has_utf16_bom(bytes) ||
           memmem(bytes.data, MIN(bytes.size, ASCII_DETECTION_SIZE), "outer loop", strlen("outer loop"));
}

// A binary file whose size matches its header is streamed.
bool read_stl(Import *import) {
    static_assert(MAX_UNCOMPRESSED_BYTES / STL_FACET_SIZE <= MAX_TRIANGLES);
    uint8_t buffer[STL_FACETS_OFFSET];
    const size_t file_size = import_get_file_size(import);
    if (file_size >= STL_FACETS_OFFSET) {
        const uint8_t *header = import_read_range(import, 0, STL_FACETS_OFFSET, buffer);
        const size_t declared_count = stl_read_u32(header + STL_HEADER_SIZE);
        if (file_size == STL_FACETS_OFFSET + declared_count * STL_FACET_SIZE)
            return read_binary_stl(import, header, declared_count);
    }
    if (!import_load_bytes(import))
        return false;
    if (is_ascii_stl(import->bytes))
        return read_ascii_stl(import);
    size_t facet_count = 0;
    return stl_get_facet_count(import, &facet_count) &&
           read_binary_stl(import, import->bytes.data, facet_count);
}
