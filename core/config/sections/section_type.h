// Per-kind section callbacks, which supplement the property table.
#pragma once

#include "config/precedence.h"

// Any function may be nullptr. An edit runs `create_object` for the dirty sections of all kinds, then
// `load_assets`, and then for each kind `prepare_sections` and the remaining steps, so a key may name an
// object that is declared later.
typedef struct SectionType {
    // If true, only new assignments are written, since the API may have changed the object directly. If
    // false, the object is reset, and all assignments are written.
    bool is_incremental;
    bool is_transient; // the section is destroyed at the end of the edit

    // Returns whether the overrides of `section` suffice to create its object. Otherwise, the section's name
    // is probably misspelled.
    bool (*can_create_from_overrides)(const Config *config, const Section *section);
    bool (*create_object)(Config *config, Section *section); // binds an object to a section that has none
    bool (*load_assets)(Config *config, Section *section);
    bool (*prepare_sections)(Config *config); // marks the sections that depend on another kind as dirty
    bool (*validate_section)(Config *config, Section *section);
    // If `reset_object` is nullptr, the property table's default object is copied.
    bool (*reset_object)(Config *config, Section *section, const Binding *binding);
    bool (*is_assignment_suppressed)(const Config *config, const Section *section,
                                     const Assignment *assignment);
    bool (*finish_object)(Config *config, Section *section, const Binding *binding);

    // Returns whether the printed scene omits `property`. `is_assigned` is true if an assignment determines
    // the value.
    bool (*is_property_omitted)(const Config *config, const Section *section, const Property *property,
                                bool is_assigned);
} SectionType;

extern const SectionType RENDER_SECTION, ENVIRONMENT_SECTION, NODE_SECTION, MODEL_NODE_SECTION,
    MATERIAL_SECTION, LIGHT_SECTION, CAMERA_SECTION, EFFECT_SECTION;

static inline const SectionType *get_section_type(ObjectKind kind) {
    static const SectionType *const SECTION_TYPES[OBJECT_KIND_COUNT] = {
        [OBJECT_RENDER] = &RENDER_SECTION,     [OBJECT_ENVIRONMENT] = &ENVIRONMENT_SECTION,
        [OBJECT_NODE] = &NODE_SECTION,         [OBJECT_MODEL_NODE] = &MODEL_NODE_SECTION,
        [OBJECT_MATERIAL] = &MATERIAL_SECTION, [OBJECT_LIGHT] = &LIGHT_SECTION,
        [OBJECT_CAMERA] = &CAMERA_SECTION,     [OBJECT_EFFECT] = &EFFECT_SECTION,
    };
    return SECTION_TYPES[kind];
}

// As find_assignment, but nullptr if another key suppresses the assignment of `key`.
static inline Assignment *find_effective_assignment(const Config *config, const Section *section,
                                                    const char *key) {
    const SectionType *section_type = get_section_type(section->kind);
    Assignment *assignment = find_assignment(config, section, key);
    return assignment && section_type->is_assignment_suppressed &&
                   section_type->is_assignment_suppressed(config, section, assignment)
               ? nullptr
               : assignment;
}
