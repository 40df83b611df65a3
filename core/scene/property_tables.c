#include "scene/property_tables.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

constexpr size_t NAME_LIST_SIZE = 500;

static const PropertyTable *const PROPERTY_TABLES[OBJECT_KIND_COUNT] = {
    [OBJECT_RENDER] = &RENDER_PROPERTIES,     [OBJECT_ENVIRONMENT] = &ENVIRONMENT_PROPERTIES,
    [OBJECT_NODE] = &NODE_PROPERTIES,         [OBJECT_MODEL_NODE] = &MODEL_NODE_PROPERTIES,
    [OBJECT_MATERIAL] = &MATERIAL_PROPERTIES, [OBJECT_LIGHT] = &LIGHT_PROPERTIES,
    [OBJECT_CAMERA] = &CAMERA_PROPERTIES,     [OBJECT_EFFECT] = &EFFECT_PROPERTIES,
};

const PropertyTable *get_property_table(ObjectKind kind) {
    return PROPERTY_TABLES[kind];
}

static void append_name(char name_list[static NAME_LIST_SIZE], const char *name) {
    const size_t length = strlen(name_list);
    snprintf(name_list + length, NAME_LIST_SIZE - length, "%s%s", length > 0 ? ", " : "", name);
}

bool parse_object_kind(const char *name, SourceLocation location, ObjectKind *kind, TinctError *error) {
    for (*kind = 0; *kind < OBJECT_KIND_COUNT; ++*kind)
        if (is_equal_ignoring_case(name, PROPERTY_TABLES[*kind]->name))
            return true;
    Suggestion suggestion = {.misspelled_name = name};
    char kind_names[NAME_LIST_SIZE] = "";
    for (size_t i = 0; i < COUNT_OF(PROPERTY_TABLES); i++) {
        suggestion_add_candidate(&suggestion, PROPERTY_TABLES[i]->name);
        append_name(kind_names, PROPERTY_TABLES[i]->name);
    }
    if (suggestion.text[0])
        return set_input_error(error, location, "there is no section '%s'%s", name, suggestion.text);
    return set_input_error(error, location, "there is no section '%s'; use one of: %s", name, kind_names);
}

bool set_unknown_property_error(ObjectKind kind, const char *name, SourceLocation location,
                                TinctError *error) {
    const PropertyTable *table = PROPERTY_TABLES[kind];
    Suggestion suggestion = {.misspelled_name = name};
    char key_names[NAME_LIST_SIZE] = "";
    for (const Property *property = table->properties; property->param.name; property++) {
        suggestion_add_candidate(&suggestion, property->param.name);
        append_name(key_names, property->param.name);
    }
    if (suggestion.text[0])
        return set_input_error(error, location, "[%s] has no key '%s'%s", table->name, name, suggestion.text);
    for (size_t i = 0; i < COUNT_OF(PROPERTY_TABLES); i++)
        if (property_find(PROPERTY_TABLES[i], name))
            return set_input_error(error, location, "[%s] has no key '%s'; it belongs in [%s]", table->name,
                                   name, PROPERTY_TABLES[i]->name);
    return set_input_error(error, location, "[%s] has no key '%s'; its keys are: %s", table->name, name,
                           key_names);
}
