// Type-checked JSON access, error reporting and the memory budget.
#include "import/gltf/gltf.h"

#include <stdio.h>
#include <string.h>

static const char *const LIST_NAMES[GLTF_LIST_COUNT] = {
    "accessors", "animations", "buffers",  "bufferViews", "cameras", "images",   "materials",
    "meshes",    "nodes",      "samplers", "scenes",      "skins",   "textures", "lights"};

__attribute__((format(printf, 3, 0))) static void
format_element_diagnostic(TinctError *diagnostic, GltfValue object, const char *format, va_list arguments) {
    format_error_va(diagnostic, TINCT_ERROR_INVALID_INPUT, (SourceLocation){}, format, arguments);
    if (object.list_name)
        set_input_error(diagnostic, (SourceLocation){}, "%s[%zu]: %s", object.list_name, object.index,
                        diagnostic->message);
}

void gltf_report_error(GltfValue object, TinctErrorCode code, const char *format, ...) {
    if (object.gltf->has_failed)
        return;
    TinctError diagnostic;
    va_list arguments;
    va_start(arguments);
    format_element_diagnostic(&diagnostic, object, format, arguments);
    va_end(arguments);
    set_error_at(object.gltf->import->error, code, import_get_location(object.gltf->import), "%s",
                 diagnostic.message);
    object.gltf->has_failed = true;
}

void gltf_warn_once(GltfValue object, const char *feature, const char *format, ...) {
    if (object.gltf->has_failed)
        return;
    Import *import = object.gltf->import;
    TinctError diagnostic;
    va_list arguments;
    va_start(arguments);
    format_element_diagnostic(&diagnostic, object, format, arguments);
    va_end(arguments);
    gltf_check_result(object.gltf, import_warn_once(import, feature, import_get_location(import), "%s",
                                                    diagnostic.message));
}

bool gltf_check_memory(GltfReader *gltf, bool succeeded) {
    if (!succeeded)
        gltf_report_error((GltfValue){.gltf = gltf}, TINCT_ERROR_OUT_OF_MEMORY, "out of memory");
    return succeeded && !gltf->has_failed;
}

bool gltf_charge_memory(GltfValue object, uint64_t element_count, uint64_t element_size) {
    GltfReader *gltf = object.gltf;
    const uint64_t byte_limit =
        MIN(MAX_UNCOMPRESSED_BYTES, GLTF_EXPANSION_EXEMPT_BYTES + MAX_GLTF_EXPANSION * gltf->input_bytes);
    if (element_size > 0 && element_count > (byte_limit - gltf->charged_bytes) / element_size)
        return gltf_set_limit_error(
            object, "the model expands to more than %llu bytes, which is the limit for its size",
            (unsigned long long)byte_limit);
    gltf->charged_bytes += element_count * element_size;
    return gltf_check_not_cancelled(gltf);
}

static void *check_allocation(GltfReader *gltf, void *allocation) {
    gltf_check_memory(gltf, allocation != nullptr);
    return allocation;
}

void *gltf_allocate_on_heap(GltfValue object, size_t element_count, size_t element_size) {
    return gltf_charge_memory(object, element_count, element_size)
               ? check_allocation(object.gltf, allocate_zeroed(element_count, element_size))
               : nullptr;
}

void *gltf_allocate_scratch(GltfValue object, size_t element_count, size_t element_size) {
    GltfReader *gltf = object.gltf;
    return gltf_charge_memory(object, element_count, element_size)
               ? check_allocation(gltf, arena_allocate(&gltf->arena, element_count, element_size))
               : nullptr;
}

void *gltf_allocate_in_scene(GltfValue object, size_t element_count, size_t element_size) {
    GltfReader *gltf = object.gltf;
    return gltf_charge_memory(object, element_count, element_size)
               ? check_allocation(gltf, arena_allocate(&gltf->scene->arena, element_count, element_size))
               : nullptr;
}

bool gltf_initialize_lists(GltfValue root) {
    GltfReader *gltf = root.gltf;
    for (int list = 0; list < GLTF_LIST_COUNT; list++) {
        const GltfValue owner = list == GLTF_LIGHTS ? gltf_get_extension(root, "KHR_lights_punctual") : root;
        gltf->lists[list] = gltf_get_array(owner, LIST_NAMES[list]).json;
        gltf->object_cache[list] =
            gltf_allocate_scratch(root, json_array_size(gltf->lists[list]), sizeof(void *));
    }
    return !gltf->has_failed;
}

GltfValue gltf_get_list_element(GltfReader *gltf, GltfList list, size_t index) {
    return gltf_get_object(
        (GltfValue){gltf, json_array_get(gltf->lists[list], index), LIST_NAMES[list], index}, nullptr);
}

size_t gltf_get_list_length(const GltfReader *gltf, GltfList list) {
    return json_array_size(gltf->lists[list]);
}

void *gltf_load_cached(GltfReader *gltf, GltfList list, size_t index,
                       void *(*load_object)(GltfValue object)) {
    if (index == GLTF_NONE || !gltf_check_not_cancelled(gltf))
        return nullptr;
    if (!gltf->object_cache[list][index]) {
        const GltfValue object = gltf_get_list_element(gltf, list, index);
        gltf->object_cache[list][index] = load_object(object);
        gltf_warn_about_extensions(object);
    }
    return gltf->has_failed ? nullptr : gltf->object_cache[list][index];
}

static const char *get_key_label(const char *key) {
    return key ? key : "an element";
}

// A null member counts as missing: some exporters write null for unset values.
static GltfValue get_member(GltfValue object, const char *key, json_type type, const char *type_name) {
    json_t *json = key ? json_object_get(object.json, key) : object.json;
    object.json = json && (json_is_false(json) ? JSON_TRUE : json_typeof(json)) == type ? json : nullptr;
    if (json && !object.json && !(key && json_is_null(json)))
        gltf_report_invalid_input(object, "%s must be %s", get_key_label(key), type_name);
    return object;
}

GltfValue gltf_get_object(GltfValue object, const char *key) {
    return get_member(object, key, JSON_OBJECT, "an object");
}

GltfValue gltf_get_array(GltfValue object, const char *key) {
    return get_member(object, key, JSON_ARRAY, "an array");
}

GltfValue gltf_get_extension(GltfValue object, const char *name) {
    return gltf_get_object(gltf_get_object(object, "extensions"), name);
}

const char *gltf_get_string(GltfValue object, const char *key, const char *fallback) {
    const json_t *json = get_member(object, key, JSON_STRING, "a string").json;
    return json ? json_string_value(json) : fallback;
}

bool gltf_get_boolean(GltfValue object, const char *key) {
    const json_t *json = get_member(object, key, JSON_TRUE, "true or false").json;
    return json_is_true(json);
}

double gltf_get_number(GltfValue object, const char *key, double fallback) {
    const json_t *json = get_member(object, key, JSON_REAL, "a number").json;
    const double number = json ? json_real_value(json) : fallback;
    if (json && fabs(number) > MAX_COORDINATE)
        gltf_report_invalid_input(object, "%s is %g, but must be from %g to %g", get_key_label(key), number,
                                  -MAX_COORDINATE, MAX_COORDINATE);
    return object.gltf->has_failed ? fallback : number;
}

size_t gltf_get_size(GltfValue object, const char *key, size_t fallback) {
    const double number = gltf_get_number(object, key, NAN);
    if (isnan(number))
        return fallback;
    if (number >= 0 && number <= UINT32_MAX && number == floor(number))
        return (size_t)number;
    gltf_report_invalid_input(object, "%s is %.15g, but must be an integer from 0 to %u", get_key_label(key),
                              number, UINT32_MAX);
    return fallback;
}

size_t gltf_get_index(GltfValue object, const char *key, GltfList list) {
    const size_t index = gltf_get_size(object, key, GLTF_NONE);
    if (index == GLTF_NONE || index < gltf_get_list_length(object.gltf, list))
        return index;
    gltf_report_invalid_input(object, "%s refers to %s[%zu], but the file has only %zu", get_key_label(key),
                              LIST_NAMES[list], index, gltf_get_list_length(object.gltf, list));
    return GLTF_NONE;
}

size_t gltf_require_size(GltfValue object, const char *key) {
    const size_t size = gltf_get_size(object, key, GLTF_NONE);
    if (size == GLTF_NONE)
        gltf_report_invalid_input(object, "%s is missing", get_key_label(key));
    return size == GLTF_NONE ? 0 : size;
}

size_t gltf_require_index(GltfValue object, const char *key, GltfList list) {
    gltf_require_size(object, key);
    return gltf_get_index(object, key, list);
}

bool gltf_read_numbers(GltfValue object, const char *key, double *numbers, size_t number_count) {
    const GltfValue array = gltf_get_array(object, key);
    if (!array.json)
        return false;
    if (gltf_get_array_length(array) != number_count)
        return gltf_set_input_error(object, "%s has %zu numbers, but needs %zu", key,
                                    gltf_get_array_length(array), number_count);
    for (size_t i = 0; i < number_count; i++)
        numbers[i] = gltf_get_number(gltf_get_array_element(array, i), nullptr, 0);
    return true;
}

static void report_invalid_enum(GltfValue object, const char *key, const char *text,
                                const char *const *names) {
    char joined_names[128] = "";
    for (size_t i = 0, length = 0; names[i] && length < sizeof joined_names; i++)
        length += (size_t)snprintf(joined_names + length, sizeof joined_names - length, "%s%s",
                                   i > 0 ? ", " : "", names[i]);
    gltf_report_invalid_input(object, "%s is '%.100s', which glTF does not define; use one of: %s", key, text,
                              joined_names);
}

int gltf_get_enum(GltfValue object, const char *key, const char *const *names, int fallback) {
    const char *text = gltf_get_string(object, key, nullptr);
    for (int i = 0; text && names[i]; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    if (text)
        report_invalid_enum(object, key, text, names);
    else if (fallback < 0)
        gltf_report_invalid_input(object, "%s is missing", key);
    return MAX(fallback, 0);
}

GltfValue gltf_get_array_element(GltfValue array, size_t index) {
    array.json = json_array_get(array.json, index);
    return array;
}

size_t gltf_get_array_length(GltfValue array) {
    return json_array_size(array.json);
}

const char *gltf_get_name(GltfValue object, const char *prefix, char name_buffer[GLTF_NAME_SIZE]) {
    const char *name = gltf_get_string(object, "name", "");
    snprintf(name_buffer, GLTF_NAME_SIZE, "%s%zu", prefix, object.index);
    return *name ? name : name_buffer;
}
