// The client of the assimp helper process: sends the helper the files that the model references, and receives
// the GLB.
#include "import/helper/client.h"
#include "import/path_resolver.h"
#include "import/references/decode.h"
#include "import/tokenizer.h"

#include <limits.h>
#include <stdio.h>

typedef struct Conversion {
    Import *import;
    HelperClient helper;
    char model_name[NAME_MAX +
                    3]; // "./" and the base name, from which some importers derive other files' names
    TinctError missing_file_suffix; // the first file that was not found, as a message suffix
} Conversion;

static bool has_extension(const char *path, const char *extension) {
    return is_equal_ignoring_case(strrchr(path, '.'), extension);
}

static void replace_input_bytes(Import *import, Bytes bytes) {
    file_release(&import->bytes);
    import->bytes = bytes;
}

// assimp does not read UTF-16.
static bool transcode_input(Import *import) {
    const Bytes input = import->bytes;
    if (!has_utf16_bom(input))
        return true;
    replace_input_bytes(
        import, convert_utf16_to_utf8((Bytes){input.data + 2, input.size - 2}, input.data[0] == 0xfe));
    return import->bytes.data || set_memory_error(import->error);
}

// assimp ignores the statement `Metric (key = "up") {string {"y"}}`, without which OpenGEX is z-up.
static bool is_y_up_opengex(Bytes text) {
    static const char key[] = "\"up\"";
    const char *match = memmem(text.data, text.size, key, strlen(key));
    const char *quoted_axis = match ? strchr(match + strlen(key), '"') : nullptr;
    return quoted_axis && quoted_axis[1] == 'y';
}

static bool send_requested_file(Conversion *conversion, const char *name) {
    Import *import = conversion->import;
    if (strcmp(name, conversion->model_name) == 0)
        return helper_send_file(&conversion->helper, import->bytes);
    ResolvedPath resolved_path;
    Bytes bytes = {};
    if (!import_resolve_reference(import, name, import_get_location(import), false, &resolved_path))
        return false;
    if (!resolved_path.path && !conversion->missing_file_suffix.message[0])
        set_error(&conversion->missing_file_suffix, TINCT_ERROR_NOT_FOUND, "; '%.200s' was not found: %s",
                  name, resolved_path.hint);
    const bool succeeded =
        (!resolved_path.path || import_read_resolved_file(import, resolved_path.path, &bytes)) &&
        helper_send_file(&conversion->helper, bytes);
    file_release(&bytes);
    return succeeded;
}

// Handles any message but MESSAGE_RESULT.
static bool handle_message(Conversion *conversion, MessageKind kind, const char *text) {
    Import *import = conversion->import;
    const SourceLocation location = import_get_location(import);
    if (kind == MESSAGE_OPEN)
        return send_requested_file(conversion, text);
    if (kind == MESSAGE_WARNING)
        return import_warn_once(import, text, location, "%.200s", text);
    return set_input_error(import->error, location, "assimp cannot read the file: %.300s%s", text,
                           conversion->missing_file_suffix.message);
}

static bool receive_model(Conversion *conversion, Bytes *payload) {
    for (MessageKind kind = MESSAGE_FAILURE; helper_receive_message(&conversion->helper, &kind, payload);) {
        if (kind == MESSAGE_RESULT)
            return true;
        if (!handle_message(conversion, kind, (const char *)payload->data))
            break;
    }
    return false;
}

// Replaces `import->bytes` by GLB.
static bool convert_to_glb(Import *import) {
    Conversion conversion = {.import = import};
    const char *separator = strrchr(import->path, '/');
    const char *base_name = separator ? separator + 1 : import->path;
    const size_t name_length = strlen(base_name);
    snprintf(conversion.model_name, sizeof conversion.model_name, "./%s",
             base_name + name_length - MIN(name_length, NAME_MAX));
    Bytes glb_bytes = {};
    const bool succeeded =
        helper_start(&conversion.helper, import, "assimp", import->bytes.size, conversion.model_name) &&
        receive_model(&conversion, &glb_bytes);
    helper_stop(&conversion.helper);
    replace_input_bytes(import, glb_bytes);
    return succeeded;
}

// In the formats of modeling programs a diffuse map replaces the diffuse color, which glTF would multiply it
// by. The color of a material whose map is missing is unchanged.
static void reset_textured_material_colors(const Import *import, size_t first_material_index) {
    static const char *const modulating_formats[] = {".ac", ".b3d", ".ms3d", ".ogex", ".pmx", ".x"};
    for (size_t i = 0; i < COUNT_OF(modulating_formats); i++)
        if (has_extension(import->path, modulating_formats[i]))
            return;
    for (size_t i = first_material_index; i < import->scene->materials.count; i++) {
        Material *material = import->scene->materials.items[i];
        if (material->texture.image)
            material->color[0] = material->color[1] = material->color[2] = 1;
    }
}

bool read_with_assimp(Import *import) {
    const size_t first_material_index = import->scene->materials.count;
    if (!transcode_input(import))
        return false;
    if (has_extension(import->path, ".ogex") && is_y_up_opengex(import->bytes))
        import->up = UP_Y;
    // assimp converts every .mdl format to y-up, except that of Half-Life.
    if (has_extension(import->path, ".mdl") && memcmp(import->bytes.data, "IDST", 4) == 0)
        import->up = UP_Z;
    import->is_converted = true;
    if (!convert_to_glb(import) || !read_gltf(import))
        return false;
    reset_textured_material_colors(import, first_material_index);
    return true;
}
