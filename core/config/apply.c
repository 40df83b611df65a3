#include "config/apply.h"

#include "config/asset_loader.h"
#include "config/sections/section_type.h"
#include "config/tracks.h"

#include <string.h>

typedef bool (*SectionStep)(Config *config, Section *section);

// `step` may mark more sections dirty.
static bool run_step_on_dirty_sections(Config *config, ObjectKind kind, SectionStep step) {
    const SectionList *section_list = &config->sections[kind];
    for (size_t i = 0; step && i < section_list->dirty_sections.count; i++) {
        Section *section = section_list->dirty_sections.items[i];
        if (section->is_wildcard && get_property_table(kind)->has_named_instances)
            continue;
        if (!config_check_load_not_cancelled(config) || !step(config, section))
            return false;
    }
    return true;
}

static bool set_missing_object_error(Config *config, const Section *section) {
    return set_error_at(config->error, TINCT_ERROR_NOT_FOUND, section->location, "there is no %s '%s'%s",
                        get_property_table(section->kind)->name, section->name,
                        suggest_section_name(config, section->kind, section->name).text);
}

// ---- Objects ----

// If `kind` has no section, a wildcard override such as light.direction may create a section.
static bool expand_wildcard(Config *config, ObjectKind kind) {
    const SectionList *section_list = &config->sections[kind];
    const SectionType *section_type = get_section_type(kind);
    if (!section_list->wildcard.is_dirty || !get_property_table(kind)->has_named_instances)
        return true;
    for (Section *section = section_list->head; section; section = section->next)
        if (section->bindings.count > 0 && !section_mark_dirty(config, section))
            return false;
    if (section_list->head || !section_type->can_create_from_overrides ||
        !section_type->can_create_from_overrides(config, &section_list->wildcard) ||
        !section_list->wildcard.assignments->is_override)
        return true;
    Section *section = section_create(config, kind, nullptr, section_list->wildcard.location);
    if (section)
        section->is_declared = true;
    return section && section_mark_dirty(config, section);
}

static bool create_object(Config *config, Section *section) {
    const SectionType *section_type = get_section_type(section->kind);
    if (section->bindings.count > 0 || !section_type->create_object)
        return true;
    if (!section->is_declared && !section_type->can_create_from_overrides(config, section))
        return set_missing_object_error(config, section);
    section->is_declared = true;
    return section_type->create_object(config, section) || add_error_location(config, section->location);
}

// ---- Properties ----

static bool write_property(Config *config, const Section *section, void *object, Assignment *assignment) {
    const Property *property = assignment->property;
    const Image *image = nullptr;
    if (property->set_image) {
        if (!resolve_assigned_image(config, assignment, &image))
            return false;
        property->set_image(object, image);
    } else if (property_is_stored(property) && !property_has_text_value(property)) {
        const PropertyValue *value = assignment_has_keyframes(assignment)
                                         ? &keyframe_sequence_get(assignment->keyframes, 0)->value
                                         : &assignment->value;
        property_set(config->scene, get_property_table(section->kind), property, object, value);
    }
    return true;
}

static bool apply_property(Config *config, Section *section, void *object, const Property *property) {
    Assignment *assignment = find_effective_assignment(config, section, property->param.name);
    if (!assignment)
        return true;
    const bool needs_write = !get_section_type(section->kind)->is_incremental ||
                             assignment_is_pending(config, section, assignment);
    if (needs_write && !write_property(config, section, object, assignment))
        return false;
    const Track track = {.is_visibility = property->is_visibility,
                         .target = (double *)((char *)object + property->param.offset),
                         .material = section->kind == OBJECT_MATERIAL ? object : nullptr};
    return !assignment_has_keyframes(assignment) ||
           section_add_track(config, section, assignment, &property->param, track);
}

// A constraint on an animated key is not checked, since the key has no single value.
static bool check_constraints(Config *config, const Section *section, const void *object) {
    const PropertyTable *table = get_property_table(section->kind);
    for (const Constraint *constraint = table->constraints; constraint && constraint->message; constraint++) {
        if (constraint->is_satisfied(object) ||
            assignment_has_keyframes(find_assignment(config, section, constraint->first_key)) ||
            assignment_has_keyframes(find_assignment(config, section, constraint->second_key)))
            continue;
        return constraint_report_violation(
            table, constraint, object,
            get_conflict_location(config, section, constraint->first_key, constraint->second_key),
            config->error);
    }
    return true;
}

static bool reset_object(Config *config, Section *section, const Binding *binding) {
    const PropertyTable *table = get_property_table(section->kind);
    const SectionType *section_type = get_section_type(section->kind);
    if (table->increment_revision)
        table->increment_revision(config->scene, binding->object);
    if (section_type->reset_object)
        return section_type->reset_object(config, section, binding);
    memcpy(binding->object, table->default_object, table->object_size);
    return true;
}

static bool apply_section_to_object(Config *config, Section *section, const Binding *binding) {
    const PropertyTable *table = get_property_table(section->kind);
    const SectionType *section_type = get_section_type(section->kind);
    if (!transaction_save(&config->transaction, binding->object, table->object_size) ||
        (!section_type->is_incremental && !reset_object(config, section, binding)))
        return false;
    for (const Property *property = table->properties; property->param.name; property++)
        if (!apply_property(config, section, binding->object, property))
            return false;
    return (!section_type->finish_object || section_type->finish_object(config, section, binding)) &&
           check_constraints(config, section, binding->object);
}

static bool apply_section(Config *config, Section *section) {
    const SectionType *section_type = get_section_type(section->kind);
    if (section->bindings.count == 0)
        return set_missing_object_error(config, section);
    if (!section_clear_tracks(config, section) ||
        (section_type->validate_section && !section_type->validate_section(config, section)))
        return false;
    for (size_t i = 0; i < section->bindings.count; i++)
        if (!apply_section_to_object(config, section, &section->bindings.items[i]))
            return false;
    return !section_type->is_transient ||
           transaction_add_commit_action(&config->transaction, section_destroy, config, section);
}

bool apply_dirty_sections(Config *config) {
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (!expand_wildcard(config, kind) || !run_step_on_dirty_sections(config, kind, create_object))
            return false;
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (!run_step_on_dirty_sections(config, kind, get_section_type(kind)->load_assets))
            return false;
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        const SectionType *section_type = get_section_type(kind);
        if ((section_type->prepare_sections && !section_type->prepare_sections(config)) ||
            !run_step_on_dirty_sections(config, kind, apply_section))
            return false;
    }
    return true;
}
