// Selects the model to import among the files of an archive.
#include "import/archive/archive.h"
#include "import/format.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// The root part of a 3MF file, which browsers sometimes save with the extension .zip.
static constexpr char ROOT_PART_NAME[] = "3D/3dmodel.model";
static constexpr int MAX_LISTING_LENGTH = 600;

typedef ARRAY(const ArchiveFile *) FileList;

static const char *get_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : "";
}

bool import_is_archive(const char *path) {
    return is_equal_ignoring_case(get_extension(path), "zip");
}

static bool is_model_file(const ArchiveFile *file) {
    return import_is_supported(file->name) && !import_is_archive(file->name) && file->name[0] != '.' &&
           !strstr(file->name, "/.");
}

// Whether the stem of `file`, or one of its directories, marks it as a preview or a license.
static bool is_auxiliary_file(const ArchiveFile *file) {
    static const char *const auxiliary_names[] = {"license", "preview", "previews", "thumbnail",
                                                  "thumbnails"};
    for (const char *component = file->name; *component; component += *component == '/') {
        if (is_any_keyword((Token){component, strcspn(component, "./")}, auxiliary_names,
                           COUNT_OF(auxiliary_names)))
            return true;
        component += strcspn(component, "/");
    }
    return false;
}

static bool list_models(const Archive *archive, bool includes_auxiliary_files, FileList *models) {
    for (size_t i = 0; i < archive->files.count; i++) {
        const ArchiveFile *file = archive->files.items[i];
        if (is_model_file(file) && (includes_auxiliary_files || !is_auxiliary_file(file)) &&
            !array_push(models, file))
            return set_memory_error(archive->import->error);
    }
    return true;
}

// Sets `key` to the lowercase stem of `name`, without punctuation or a trailing format name:
// "Old_Crate (FBX).fbx" becomes "oldcrate".
static void format_model_key(const char *name, char key[PATH_MAX]) {
    const char *extension = get_extension(name);
    size_t length = 0;
    for (const char *character = basename(name); character < extension; character++)
        if (!strchr(" ()-._", *character))
            key[length++] = *character;
    key[length] = '\0';
    fold_ascii_case(key);
    if (length > strlen(extension) && is_equal_ignoring_case(key + length - strlen(extension), extension))
        key[length - strlen(extension)] = '\0';
}

static bool is_same_model(const ArchiveFile *left, const ArchiveFile *right) {
    char left_key[PATH_MAX];
    char right_key[PATH_MAX];
    format_model_key(left->name, left_key);
    format_model_key(right->name, right_key);
    return strcmp(left_key, right_key) == 0 &&
           import_find_format(left->name) != import_find_format(right->name);
}

// Returns a lower index for a format from which more of the appearance is imported.
static size_t get_format_preference_index(const ArchiveFile *file) {
    static const char *const extensions[] = {"glb", "gltf", "3mf", "obj", "fbx", "dae", "ply", "3ds", "stl"};
    const char *extension = get_extension(file->name);
    return find_keyword((Token){extension, strlen(extension)}, extensions, COUNT_OF(extensions));
}

// Returns nullptr unless `models` are one model, in different formats.
static const ArchiveFile *select_preferred_format_file(const FileList *models) {
    const ArchiveFile *best_file = nullptr;
    for (size_t i = 0; i < models->count; i++) {
        for (size_t k = 0; k < i; k++)
            if (!is_same_model(models->items[k], models->items[i]))
                return nullptr;
        if (!best_file ||
            get_format_preference_index(models->items[i]) < get_format_preference_index(best_file))
            best_file = models->items[i];
    }
    return best_file;
}

static void format_listing(const FileList *models, char *text, size_t capacity) {
    int length = 0;
    size_t listed_count = 0;
    for (; listed_count < models->count && length < MAX_LISTING_LENGTH - 200; listed_count++)
        length += snprintf(text + length, capacity - (size_t)length, "%s'%.190s'",
                           listed_count > 0 ? ", " : "", models->items[listed_count]->name);
    if (listed_count < models->count)
        snprintf(text + length, capacity - (size_t)length, " and %zu more", models->count - listed_count);
}

static void report_selection_error(const Archive *archive, const FileList *models) {
    const Import *import = archive->import;
    const SourceLocation location = {archive->path, 0};
    char listing[MAX_LISTING_LENGTH + 32] = "";
    format_listing(models, listing, sizeof listing);
    if (models->count == 0)
        set_error_at(import->error, TINCT_ERROR_NOT_FOUND, location,
                     "the archive has no model in a supported format");
    else if (import->options->archive_entry)
        set_error_at(import->error, TINCT_ERROR_NOT_FOUND, location,
                     "entry '%.200s' does not name exactly one model of the archive; choose from %s",
                     import->options->archive_entry, listing);
    else
        set_input_error(import->error, location,
                        "the archive has %zu models; choose one with the node key 'entry', as in --set "
                        "node.entry=NAME: %s",
                        models->count, listing);
}

// Retains the files of `models` whose name ends with the components of `suffix`. Returns false, with `models`
// unchanged, if no file matches.
static bool filter_by_suffix(FileList *models, const char *suffix) {
    size_t match_count = 0;
    for (size_t i = 0; i < models->count; i++) {
        const char *path = models->items[i]->path;
        const char *path_suffix = path + strlen(path) - MIN(strlen(suffix), strlen(models->items[i]->name));
        if (path_suffix[-1] == '/' && is_equal_ignoring_case(path_suffix, suffix))
            models->items[match_count++] = models->items[i];
    }
    models->count = match_count > 0 ? match_count : models->count;
    return match_count > 0;
}

// `entry_name` is a full name, or a suffix that matches exactly one model. If several models match, `models`
// is reduced to the matches.
static const ArchiveFile *select_entry(Archive *archive, const char *entry_name, FileList *models) {
    const ArchiveFile *file = archive_find_reference(archive, entry_name, archive->path, false);
    if (file && is_model_file(file))
        return file;
    return filter_by_suffix(models, entry_name) && models->count == 1 ? models->items[0] : nullptr;
}

static const ArchiveFile *select_model(Archive *archive) {
    const char *entry_name = archive->import->options->archive_entry;
    FileList models = {};
    const ArchiveFile *file = nullptr;
    if (archive_mount_nested_zips(archive) && list_models(archive, entry_name != nullptr, &models) &&
        (models.count > 0 || list_models(archive, true, &models))) {
        file =
            entry_name ? select_entry(archive, entry_name, &models) : select_preferred_format_file(&models);
        if (!file)
            report_selection_error(archive, &models);
    }
    free(models.items);
    return file;
}

static bool is_3mf_package(const Archive *archive) {
    return string_map_find(&archive->files_by_folded_name, ROOT_PART_NAME) != nullptr;
}

// The 3MF reader opens the archive's bytes itself.
static bool read_renamed_3mf(Import *import) {
    MountedZip *mount = import->archive->mounts.items[0];
    import->bytes = mount->bytes;
    mount->bytes = (Bytes){};
    import->archive_entry_count = 0;
    import->up = UP_Z;
    return read_3mf(import);
}

bool read_zip(Import *import) {
    if (!archive_open(import))
        return false;
    if (is_3mf_package(import->archive))
        return read_renamed_3mf(import);
    const ArchiveFile *file = select_model(import->archive);
    if (!file || !zip_reader_extract(file->reader, file->entry, &import->bytes))
        return false;
    const ModelFormat *format = import_find_format(file->name);
    import->path = file->path;
    import->up = format->up;
    return format->read(import);
}

static bool open_archive_file(Import *import) {
    struct stat file_status;
    if (stat(import->path, &file_status) != 0 || !S_ISREG(file_status.st_mode))
        return false;
    import->archive_size = (uint64_t)file_status.st_size;
    return archive_open(import);
}

bool import_is_archive_without_models(const char *path) {
    Import import = {.path = path, .options = &(ImportOptions){}};
    bool can_have_model = !open_archive_file(&import) || is_3mf_package(import.archive);
    for (size_t i = 0; !can_have_model && i < import.archive->files.count; i++)
        can_have_model = import_is_supported(import.archive->files.items[i]->name);
    import_release(&import);
    return !can_have_model;
}

bool import_is_archive_with_one_model(const char *path) {
    Import import = {.path = path, .options = &(ImportOptions){}};
    const bool has_one_model =
        open_archive_file(&import) && (is_3mf_package(import.archive) || select_model(import.archive));
    import_release(&import);
    return has_one_model;
}
