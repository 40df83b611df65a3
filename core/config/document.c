#include "config/document.h"

#include "config/linked_list.h"

#include <string.h>

Section *section_find(const Config *config, ObjectKind kind, const char *name) {
    return string_map_find(&config->sections[kind].by_name, name);
}

static Section *allocate_section(SectionList *section_list, const char *name) {
    const size_t name_size = name ? strlen(name) + 1 : 0;
    Section *section = calloc(1, sizeof *section + name_size);
    if (!section || !name)
        return section;
    section->name = memcpy(section + 1, name, name_size);
    if (string_map_insert(&section_list->by_name, name, section))
        return section;
    free(section);
    return nullptr;
}

Section *section_create(Config *config, ObjectKind kind, const char *name, SourceLocation location) {
    SectionList *section_list = &config->sections[kind];
    if (section_list->section_count >= MAX_NODES) {
        set_limit_error(config->error, location, "there are more than %d [%s] sections, which is the limit",
                        MAX_NODES, get_property_table(kind)->name);
        return nullptr;
    }
    Section *section = allocate_section(section_list, name);
    if (!section) {
        set_memory_error(config->error);
        return nullptr;
    }
    *section =
        (Section){.kind = kind, .name = section->name, .location = location, .layer = -1, .is_new = true};
    linked_list_append(section_list->head, section_list->tail, section);
    section_list->section_count++;
    return transaction_add_rollback_action(&config->transaction, section_destroy, config, section) ? section
                                                                                                   : nullptr;
}

void assignment_destroy(Config *config, Assignment **link) {
    Assignment *assignment = *link;
    *link = assignment->previous;
    if (assignment->details) {
        asset_release(&config->assets, assignment->details->image_asset);
        asset_release(&config->assets, assignment->details->mesh_asset);
        keyframe_array_release(&assignment->details->pending_keyframes);
        free(assignment->details);
    }
    keyframe_sequence_release(&assignment->keyframes);
    free((void *)assignment->value.text);
    free(assignment);
}

void section_release(Config *config, Section *section) {
    while (section->assignments)
        assignment_destroy(config, &section->assignments);
    asset_release(&config->assets, section->mesh_asset);
    asset_release(&config->assets, section->material_asset);
    if (section->keyframe_clip)
        scene_remove_clip(config->scene, section->keyframe_clip);
    free(section->bindings.items);
    free(section->owned_object);
}

void section_destroy(void *config_pointer, void *section_pointer) {
    Config *config = config_pointer;
    Section *section = section_pointer;
    SectionList *section_list = &config->sections[section->kind];
    if (section->name)
        string_map_remove(&section_list->by_name, section->name);
    linked_list_remove(section_list->head, section_list->tail, section);
    section_list->section_count--;
    section_release(config, section);
    free(section);
}

bool section_mark_dirty(Config *config, Section *section) {
    if (!section->is_dirty && !array_push(&config->sections[section->kind].dirty_sections, section))
        return set_memory_error(config->error);
    section->is_dirty = true;
    return true;
}

bool section_bind(Config *config, Section *section, Binding binding) {
    return transaction_save(&config->transaction, &section->bindings.count, sizeof section->bindings.count) &&
           (array_push(&section->bindings, binding) || set_memory_error(config->error)) &&
           section_mark_dirty(config, section);
}

static void release_asset(void *store, void *asset) {
    asset_release(store, asset);
}

bool section_replace_asset(Config *config, Asset **reference, Asset *asset) {
    Transaction *transaction = &config->transaction;
    Asset *previous_asset = *reference;
    if (previous_asset == asset)
        return true;
    asset_retain(asset);
    return transaction_add_rollback_action(transaction, release_asset, &config->assets, asset) &&
           transaction_assign(transaction, *reference, asset) &&
           (!previous_asset ||
            transaction_add_commit_action(transaction, release_asset, &config->assets, previous_asset));
}

Suggestion suggest_section_name(const Config *config, ObjectKind kind, const char *name) {
    Suggestion suggestion = {.misspelled_name = name};
    for (const Section *section = config->sections[kind].head; section; section = section->next)
        if (section->name && (section->is_declared || section->bindings.count > 0) &&
            !is_equal_ignoring_case(section->name, name))
            suggestion_add_candidate(&suggestion, section->name);
    return suggestion;
}
