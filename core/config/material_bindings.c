#include "config/material_bindings.h"

#include "config/instance_materials.h"
#include "config/precedence.h"
#include "config/tracks.h"

#include <stdio.h>
#include <string.h>

// Each check is linear in the material count, so at most this many unused sections are checked.
constexpr int MAX_SPELLING_CHECKS = 16;

bool is_valid_material_name(const char *name) {
    for (const char *cursor = name; cursor && *cursor; cursor++)
        if ((unsigned char)*cursor < ' ')
            return false;
    return name && *name && strcmp(name, "*") != 0;
}

static bool bind_model_material(Config *config, Asset *model_asset, ModelMaterial *model_material) {
    char generated_name[32];
    const char *name = model_material->imported_material->name;
    if (!is_valid_material_name(name)) {
        const int material_number = config->unnamed_material_count + 1;
        if (!transaction_assign(&config->transaction, config->unnamed_material_count, material_number))
            return false;
        snprintf(generated_name, sizeof generated_name, "unnamed-%d", material_number);
        name = generated_name;
    }
    Section *section = section_find(config, OBJECT_MATERIAL, name);
    return (section || (section = section_create(config, OBJECT_MATERIAL, name, (SourceLocation){}))) &&
           section_bind(
               config, section,
               (Binding){model_material->material, model_material->imported_material, model_asset}) &&
           transaction_assign(&config->transaction, model_material->section, section);
}

bool bind_model_materials(Config *config, Asset *model_asset) {
    Model *model = model_asset->model;
    for (size_t i = 0; i < model->materials.count && !model->materials.items[i].section; i++)
        if (!bind_model_material(config, model_asset, &model->materials.items[i]))
            return false;
    return true;
}

static void unbind_material(Config *config, Section *section, const Material *material) {
    size_t remaining_binding_count = 0;
    for (size_t i = 0; i < section->bindings.count; i++)
        if (section->bindings.items[i].object != material)
            section->bindings.items[remaining_binding_count++] = section->bindings.items[i];
    section->bindings.count = remaining_binding_count;
    section_remove_material_tracks(section, material);
    // A section with keys is retained, and applies to the next imported material with the section's name.
    if (remaining_binding_count == 0 && !section->assignments && !section->is_declared)
        section_destroy(config, section);
}

void unbind_model_materials(Config *config, const Model *model) {
    for (size_t i = 0; i < model->materials.count; i++)
        if (model->materials.items[i].section)
            unbind_material(config, model->materials.items[i].section, model->materials.items[i].material);
}

static void remove_material(void *scene, void *material) {
    scene_remove_material(scene, material);
}

bool add_section_material(Config *config, Section *section) {
    Material *material = scene_add_material(config->scene, nullptr, config->error);
    if (!material)
        return false;
    material->name = section->name;
    return transaction_add_rollback_action(&config->transaction, remove_material, config->scene, material) &&
           transaction_assign(&config->transaction, section->is_declared, true) &&
           section_bind(config, section, (Binding){.object = material});
}

bool ensure_section_material(Config *config, Section *section) {
    return section->bindings.count > 0 || add_section_material(config, section);
}

bool resolve_node_material(Config *config, const Assignment *assignment, Binding *binding) {
    const char *name = assignment->value.text;
    Section *section = section_find(config, OBJECT_MATERIAL, name);
    *binding = (Binding){};
    if (!section || (!section->assignments && !section->is_declared && section->bindings.count == 0))
        return assignment_has_text(assignment, "none") ||
               set_error_at(config->error, TINCT_ERROR_NOT_FOUND, assignment->location,
                            "there is no material '%s'%s", name,
                            suggest_section_name(config, OBJECT_MATERIAL, name).text);
    if (!ensure_section_material(config, section))
        return false;
    section->is_referenced = true;
    *binding = section->bindings.items[0];
    return true;
}

static bool check_material_spelling(Config *config, const Section *section) {
    const char *material_name = nullptr;
    const Section *owner_section = find_material_owner(config, section->name, &material_name);
    if (owner_section)
        return emit_warning(&config->scene->reporter, config->error, section->location,
                            "the model of the node '%s' has no material '%s'%s", owner_section->name,
                            material_name, suggest_section_name(config, OBJECT_MATERIAL, material_name).text);
    Suggestion suggestion = {.misspelled_name = section->name};
    for (const Section *candidate_section = config->sections[OBJECT_MATERIAL].head; candidate_section;
         candidate_section = candidate_section->next)
        if (!candidate_section->is_declared && section_has_imported_material(candidate_section))
            suggestion_add_candidate(&suggestion, candidate_section->name);
    return !suggestion.text[0] ||
           emit_warning(&config->scene->reporter, config->error, section->location,
                        "no node uses the material '%s'%s", section->name, suggestion.text);
}

bool warn_about_misspelled_materials(Config *config) {
    int check_count = 0;
    for (const Section *section = config->sections[OBJECT_MATERIAL].head;
         section && check_count < MAX_SPELLING_CHECKS; section = section->next) {
        if (section->is_referenced || section_has_imported_material(section) ||
            section_get_object(section) == config->scene->materials.items[0])
            continue;
        check_count++;
        if (!check_material_spelling(config, section))
            return false;
    }
    return true;
}
