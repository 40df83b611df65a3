// Reconciles the facet count in a binary STL header with the size of the file.
#include "import/stl/binary.h"

// The magnitudes of a plausible nonzero coordinate. Arbitrary bytes rarely decode to nine such coordinates.
static constexpr float MIN_PLAUSIBLE_COORDINATE = 1e-20F;
static constexpr float MAX_PLAUSIBLE_COORDINATE = 1e10F;

static bool is_text_byte(uint8_t byte) {
    return (byte >= ' ' && byte != 0x7f) || byte == '\t' || byte == '\n' || byte == '\r';
}

// Whether the bytes of `file` from `offset` to the end are text followed by one repeated byte. The text and
// the padding may each be empty.
static bool is_text_or_padding(Bytes file, size_t offset) {
    while (offset < file.size && is_text_byte(file.data[offset]))
        offset++;
    return offset == file.size ||
           memcmp(file.data + offset, file.data + offset + 1, file.size - offset - 1) == 0;
}

static bool is_plausible_facet(const uint8_t *file_bytes, size_t facet_index) {
    float positions[9];
    stl_read_corners(file_bytes + STL_FACETS_OFFSET + facet_index * STL_FACET_SIZE, positions);
    for (size_t i = 0; i < 9; i++)
        if (positions[i] != 0 && !(fabsf(positions[i]) >= MIN_PLAUSIBLE_COORDINATE &&
                                   fabsf(positions[i]) <= MAX_PLAUSIBLE_COORDINATE))
            return false;
    return true;
}

static bool report_count_mismatch(const Import *import, size_t declared_count, size_t stored_count) {
    return set_input_error(import->error, import_get_location(import),
                           "the file is %s: its header declares %zu triangles, but it contains %zu",
                           stored_count < declared_count ? "truncated, or is not STL" : "inconsistent",
                           declared_count, stored_count);
}

bool stl_get_facet_count(Import *import, size_t *facet_count) {
    const Bytes file = import->bytes;
    const SourceLocation location = import_get_location(import);
    if (file.size < STL_FACETS_OFFSET)
        return set_input_error(
            import->error, location,
            "the file is truncated within its header: it has %zu of the header's %zu bytes", file.size,
            (size_t)STL_FACETS_OFFSET);
    const size_t declared_count = *facet_count = stl_read_u32(file.data + STL_HEADER_SIZE);
    const size_t stored_count = (file.size - STL_FACETS_OFFSET) / STL_FACET_SIZE;
    const size_t declared_size = STL_FACETS_OFFSET + declared_count * STL_FACET_SIZE;
    if (stored_count == declared_count ||
        (stored_count > declared_count && is_text_or_padding(file, declared_size)))
        return true;
    const bool has_whole_facets = file.size == STL_FACETS_OFFSET + stored_count * STL_FACET_SIZE;
    // An exporter that writes to a stream cannot update its placeholder.
    if (declared_count == 0 && has_whole_facets) {
        *facet_count = stored_count;
        return emit_warning(&import->options->reporter, import->error, location,
                            "the header's triangle count (0) is ignored; the file contains %zu",
                            stored_count);
    }
    if (stored_count < declared_count || has_whole_facets || is_plausible_facet(file.data, declared_count))
        return report_count_mismatch(import, declared_count, stored_count);
    return emit_warning(&import->options->reporter, import->error, location,
                        "%zu bytes after the last triangle are ignored", file.size - declared_size);
}
