// The policy shared by all readers: invalid primitives, if at most half of the total, are omitted with one
// warning.
#include "import/reader.h"

bool import_finalize_mesh(Import *import, Mesh *mesh, MeshOptions options) {
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        import->finalized_primitive_count +=
            mesh->submeshes.items[i].index_count / mesh->submeshes.items[i].primitive;
    options.discarded_count = &import->discarded_primitive_count;
    return mesh_finalize(mesh, options, import_get_location(import), import->options->pool, import->error);
}

bool import_report_discarded_primitives(Import *import) {
    static constexpr char cause[] = "a coordinate that is not a finite number from -1e18 to 1e18";
    const size_t discarded_count = import->discarded_primitive_count;
    const size_t total_count = import->finalized_primitive_count;
    if (2 * discarded_count > total_count)
        return set_input_error(import->error, import_get_location(import),
                               "%zu of %zu triangles, lines and points have %s", discarded_count, total_count,
                               cause);
    return discarded_count == 0 ||
           emit_warning(&import->options->reporter, import->error, import_get_location(import),
                        "%zu of %zu triangles, lines and points are ignored, because they have %s",
                        discarded_count, total_count, cause);
}

bool import_warn_incomplete_face(Import *import, SourceLocation location) {
    return import_warn_once(
        import, "incomplete face", location,
        "faces with fewer than three vertices, and lines with fewer than two, are ignored");
}

bool import_warn_unusable_file(Import *import, const char *key, const TinctError *cause,
                               const char *ignored_data_name) {
    if (cause->code != TINCT_ERROR_INVALID_INPUT && cause->code != TINCT_ERROR_UNSUPPORTED)
        return set_error(import->error, cause->code, "%s", cause->message);
    return import_warn_once(import, key, (SourceLocation){}, "%s; %s is ignored", cause->message,
                            ignored_data_name);
}

bool import_warn_undecodable_image(Import *import, const char *name, const TinctError *cause) {
    return import_warn_unusable_file(import, name, cause, "the texture");
}
