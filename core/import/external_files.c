// Reads the buffers and images that a model references.
#include "import/path_resolver.h"

bool import_read_reference(Import *import, const char *reference, SourceLocation location, Bytes *bytes) {
    ResolvedPath resolved_path;
    if (!import_resolve_reference(import, reference, location, false, &resolved_path))
        return false;
    if (!resolved_path.path)
        return set_error_at(import->error, TINCT_ERROR_NOT_FOUND, location, "cannot find '%.200s': %s",
                            reference, resolved_path.hint);
    return import_read_resolved_file(import, resolved_path.path, bytes);
}

// Sets `*path` to nullptr, with one warning per reference, if the image cannot be used.
static bool resolve_image_path(Import *import, const char *reference, SourceLocation location,
                               const char **path) {
    ResolvedPath resolved_path;
    *path = nullptr;
    if (!import_resolve_reference(import, reference, location, true, &resolved_path))
        return false;
    if (!resolved_path.path)
        return import_warn_once(import, reference, location, "the texture '%.200s' is missing: %s", reference,
                                resolved_path.hint);
    *path = resolved_path.path;
    return true;
}

bool import_read_image_file(Import *import, const char *reference, SourceLocation location, Bytes *bytes) {
    const char *path = nullptr;
    *bytes = (Bytes){};
    return resolve_image_path(import, reference, location, &path) &&
           (!path || import_read_resolved_file(import, path, bytes));
}

bool import_count_image(Import *import, const Image *image) {
    const uintptr_t key = (uintptr_t)image;
    if (string_map_find_bytes(&import->counted_images, &key, sizeof key))
        return true;
    if (!string_map_insert_bytes(&import->counted_images, &key, sizeof key, import))
        return set_memory_error(import->error);
    import->decoded_image_size += image_get_byte_count(image);
    return import->decoded_image_size <= MAX_UNCOMPRESSED_BYTES ||
           set_limit_error(import->error, import_get_location(import),
                           "the decoded textures exceed the limit of %llu bytes (they have at least %llu); "
                           "reduce their resolution",
                           MAX_UNCOMPRESSED_BYTES, (unsigned long long)import->decoded_image_size);
}

bool import_record_texture(Import *import, const char *name) {
    if (string_map_find(&import->texture_names, name))
        return true;
    return (string_map_insert(&import->texture_names, name, import) || set_memory_error(import->error)) &&
           name_list_append(&import->metadata.textures, &import->scene->arena, name, import->error);
}

bool import_decode_image(Import *import, Bytes *bytes, const char *name, const Image **image) {
    if (!import_check_not_cancelled(import))
        return false;
    TinctError cause = {};
    *image = scene_decode_image(import->scene, *bytes, name, &cause);
    *bytes = (Bytes){};
    return *image ? import_count_image(import, *image) : import_warn_undecodable_image(import, name, &cause);
}

bool import_load_texture(Import *import, const char *reference, SourceLocation location,
                         const Image **image) {
    const char *path = nullptr;
    if (!import_record_texture(import, reference) || !resolve_image_path(import, reference, location, &path))
        return false;
    *image = path ? string_map_find(&import->images, path) : nullptr;
    if (!path || *image || import->options->skips_images || string_map_find(&import->warning_keys, path))
        return true;
    Bytes bytes = {};
    const bool succeeded =
        import_read_resolved_file(import, path, &bytes) && import_decode_image(import, &bytes, path, image);
    file_release(&bytes);
    return succeeded && (!*image || string_map_insert(&import->images, path, (void *)*image) ||
                         set_memory_error(import->error));
}
