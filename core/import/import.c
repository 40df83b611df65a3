// Runs the reader of a file's format, and the steps common to all formats.
#include "import/format.h"
#include "scene/model_space.h"

#include <string.h>

static bool check_format(const char *path, TinctError *error) {
    return import_is_supported(path) ||
           set_error_at(
               error, TINCT_ERROR_UNSUPPORTED, ((SourceLocation){path, 0}),
               "the extension is not that of a model format; use .obj, .stl, .ply, .off, .3mf, .gltf, .glb, "
               ".zip, or a format that assimp reads, such as .fbx, .dae, .3ds or .blend");
}

// A matrix is exact, whereas a quaternion would add rounding error to every position.
static const Affine *get_y_up_rotation(UpAxis up_axis) {
    static constexpr Affine y_up_from_x_up = {{{0, -1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}}};
    static constexpr Affine y_up_from_z_up = {{{1, 0, 0, 0}, {0, 0, 1, 0}, {0, -1, 0, 0}}};
    return up_axis == UP_X ? &y_up_from_x_up : up_axis == UP_Z ? &y_up_from_z_up : nullptr;
}

static bool has_geometry(const Import *import) {
    for (size_t i = import->root->id - 1; i < import->scene->nodes.count; i++) {
        const Mesh *mesh = import->scene->nodes.items[i]->mesh;
        if (mesh && mesh->index_count > 0)
            return true;
    }
    return false;
}

// Rejects `selector` for a format that has neither scenes nor variants.
static bool check_selector(const Import *import, const NameList *names, const char *selector,
                           const char *name_kind) {
    return !selector || name_list_select(names, selector, name_kind, import_get_location(import), &(size_t){},
                                         import->error);
}

static bool read_model(Import *import, Node *parent) {
    if (import_get_file_size(import) == 0)
        return set_input_error(import->error, import_get_location(import), "the file is empty");
    const ModelFormat *format = import_find_format(import->path);
    import->up = format->up;
    import->root = scene_add_node(import->scene, nullptr, parent, import->error);
    if (!import->root || !import_check_not_cancelled(import) || !format->read(import) ||
        !import_check_not_cancelled(import) || !import_report_discarded_primitives(import))
        return false;
    if (!check_selector(import, &import->metadata.scenes, import->options->scene, "scene") ||
        !check_selector(import, &import->metadata.variants, import->options->variant, "variant"))
        return false;
    import->root->matrix =
        get_y_up_rotation(import->options->up_axis == UP_AS_FORMAT ? import->up : import->options->up_axis);
    return has_geometry(import) || set_input_error(import->error, import_get_location(import),
                                                   "the model is empty: it has no faces, lines or points");
}

// Takes ownership of `import.bytes`.
static bool run_import(Import import, Node *parent) {
    const bool succeeded =
        read_model(&import, parent) && model_space_assign(import.scene, import.root, import.error);
    if (import.options->metadata) {
        *import.options->metadata = import.metadata;
        import.metadata = (ModelMetadata){};
    }
    import_release(&import);
    return succeeded;
}

bool import_file(Scene *scene, Node *parent, const char *path, const ImportOptions *options,
                 TinctError *error) {
    FileReader file;
    Import import = {.scene = scene, .path = path, .file = &file, .options = options, .error = error};
    if (!check_format(path, error) || !import_check_not_cancelled(&import) ||
        !scene_add_file(scene, path, error) || !file_reader_open(&file, path, error))
        return false;
    const bool succeeded =
        (import_find_format(path)->is_streamed || import_load_bytes(&import)) && run_import(import, parent);
    file_reader_close(&file);
    return succeeded;
}

bool import_memory(Scene *scene, Node *parent, Bytes bytes, const char *path, const ImportOptions *options,
                   TinctError *error) {
    if (!check_format(path, error))
        return false;
    if (bytes.size > MAX_UNCOMPRESSED_BYTES)
        return set_limit_error(error, ((SourceLocation){path, 0}),
                               "the model has %zu bytes; the limit is %llu", bytes.size,
                               MAX_UNCOMPRESSED_BYTES);
    uint8_t *padded_copy = allocate_zeroed(bytes.size, 1);
    if (!padded_copy)
        return set_memory_error(error);
    if (bytes.size > 0)
        memcpy(padded_copy, bytes.data, bytes.size);
    return run_import((Import){.scene = scene,
                               .path = path,
                               .bytes = {padded_copy, bytes.size},
                               .options = options,
                               .error = error},
                      parent);
}
