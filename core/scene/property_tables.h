// The kinds of scene object, and their property tables.
#pragma once

#include "scene/property.h"

// An edit applies the kinds in the order of the enumerators.
typedef enum ObjectKind {
    OBJECT_RENDER,
    OBJECT_ENVIRONMENT,
    OBJECT_NODE,
    OBJECT_MODEL_NODE,
    OBJECT_MATERIAL,
    OBJECT_LIGHT,
    OBJECT_CAMERA,
    OBJECT_EFFECT,
    OBJECT_KIND_COUNT
} ObjectKind;

extern const PropertyTable RENDER_PROPERTIES, ENVIRONMENT_PROPERTIES, NODE_PROPERTIES, MODEL_NODE_PROPERTIES,
    MATERIAL_PROPERTIES, LIGHT_PROPERTIES, CAMERA_PROPERTIES, EFFECT_PROPERTIES;

const PropertyTable *get_property_table(ObjectKind kind);
[[nodiscard]] bool parse_object_kind(const char *name, SourceLocation location, ObjectKind *kind,
                                     TinctError *error);

// Reports that `kind` has no property `name`, with a suggestion. Returns false.
bool set_unknown_property_error(ObjectKind kind, const char *name, SourceLocation location,
                                TinctError *error);
