#include "import/3mf/package.h"

#include <stdio.h>
#include <string.h>

// `part_name` is a URI, whose leading slash and percent escapes are optional in the zip entry name.
const char *package_normalize_part_name(Package *package, const char *part_name) {
    char *key = arena_copy_string(&package->import->arena, part_name + strspn(part_name, "/\\"));
    if (!key)
        return nullptr;
    for (char *backslash = key; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    decode_percent_escapes(key);
    fold_ascii_case(key);
    return key;
}

bool package_open(Package *package, Import *import) {
    *package = (Package){.import = import};
    if (!zip_reader_open(&package->zip, import, import->bytes, import->path, "3MF"))
        return false;
    for (size_t i = 0; i < package->zip.entries.count; i++) {
        ZipEntry *entry = &package->zip.entries.items[i];
        const char *key = package_normalize_part_name(package, entry->name);
        if (!key || !string_map_insert(&package->parts, key, entry))
            return set_memory_error(import->error);
    }
    return true;
}

void package_close(Package *package) {
    zip_reader_close(&package->zip);
    string_map_release(&package->parts);
}

const char *package_format_part_label(const Package *package, const char *part_name) {
    const size_t label_size = strlen(package->import->path) + strlen(part_name) + 2;
    char *label = arena_allocate(&package->import->arena, label_size, 1);
    if (label)
        snprintf(label, label_size, "%s/%s", package->import->path, part_name + (*part_name == '/'));
    return label;
}

const ZipEntry *package_require_part(Package *package, const char *part_name, SourceLocation location) {
    const char *key = package_normalize_part_name(package, part_name);
    const ZipEntry *entry = key ? string_map_find(&package->parts, key) : nullptr;
    if (!key)
        set_memory_error(package->import->error);
    else if (!entry)
        set_input_error(package->import->error, location, "the archive has no part named '%.200s'",
                        part_name);
    return entry;
}

bool package_read_image(Package *package, const char *part_name, SourceLocation location,
                        const Image **image) {
    Import *import = package->import;
    const char *key = package_normalize_part_name(package, part_name);
    const char *label = key ? package_format_part_label(package, part_name) : nullptr;
    if (!label)
        return set_memory_error(import->error);
    *image = string_map_find(&import->images, label);
    const ZipEntry *entry = string_map_find(&package->parts, key);
    if (!entry)
        return import_warn_once(import, label, location,
                                "the texture '%.200s' is missing from the 3MF archive", part_name);
    if (!import_record_texture(import, part_name))
        return false;
    if (*image || import->options->skips_images)
        return true;
    Bytes bytes = {};
    const bool succeeded =
        zip_reader_extract(&package->zip, entry, &bytes) && import_decode_image(import, &bytes, label, image);
    file_release(&bytes);
    return succeeded &&
           (string_map_insert(&import->images, label, (void *)*image) || set_memory_error(import->error));
}
