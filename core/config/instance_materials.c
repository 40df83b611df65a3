// The section owns its materials, so the materials outlive the instance. Only Binding.imported_material
// refers to the model.
#include "config/instance_materials.h"

#include "config/material_bindings.h"
#include "config/model_instance.h"

#include <stdio.h>
#include <string.h>

// A section name of this size or longer selects no instance.
constexpr size_t MATERIAL_PATH_SIZE = 4096;

const Section *find_material_owner(const Config *config, const char *name, const char **material_name) {
    if (!strchr(name, '/') || strlen(name) >= MATERIAL_PATH_SIZE)
        return nullptr;
    char owner_name[MATERIAL_PATH_SIZE];
    for (const char *separator = name; (separator = strchr(separator, '/')); separator++) {
        snprintf(owner_name, sizeof owner_name, "%.*s", (int)(separator - name), name);
        const Section *owner_section = section_find(config, OBJECT_NODE, owner_name);
        *material_name = separator + 1;
        if (owner_section && owner_section->instance)
            return owner_section;
    }
    return nullptr;
}

bool mark_instance_materials_dirty(Config *config, const Section *owner_section) {
    const Model *model = owner_section->instance->model;
    for (size_t i = 0; config->has_material_paths && owner_section->name && i < model->materials.count; i++) {
        char path[MATERIAL_PATH_SIZE];
        snprintf(path, sizeof path, "%s/%s", owner_section->name, model->materials.items[i].section->name);
        Section *section = section_find(config, OBJECT_MATERIAL, path);
        if (section && !section_mark_dirty(config, section))
            return false;
    }
    return true;
}

// Iterates over the materials of a model that share a name.
typedef struct ImportedMaterialIterator {
    const Section *shared_section; // may be nullptr
    const Asset *model_asset;
    size_t binding_index;
} ImportedMaterialIterator;

// Returns nullptr when `iterator` is exhausted.
static const Material *get_next_imported_material(ImportedMaterialIterator *iterator) {
    const Section *section = iterator->shared_section;
    while (section && iterator->binding_index < section->bindings.count) {
        const Binding *binding = &section->bindings.items[iterator->binding_index++];
        if (binding->owner == iterator->model_asset)
            return binding->imported_material;
    }
    return nullptr;
}

// Adds materials until `section` owns one material for each imported material.
static bool add_missing_materials(Config *config, Section *section,
                                  ImportedMaterialIterator imported_materials) {
    ptrdiff_t missing_material_count = 0;
    while (get_next_imported_material(&imported_materials))
        missing_material_count++;
    for (size_t i = 0; i < section->bindings.count; i++)
        missing_material_count -= !section->bindings.items[i].owner;
    for (; missing_material_count > 0; missing_material_count--)
        if (!add_section_material(config, section))
            return false;
    return true;
}

bool link_instance_materials(Config *config, Section *section) {
    if (!strchr(section->name, '/'))
        return true;
    config->has_material_paths = true;
    const char *material_name = nullptr;
    const Section *owner_section = find_material_owner(config, section->name, &material_name);
    ImportedMaterialIterator imported_materials = {};
    if (owner_section)
        imported_materials = (ImportedMaterialIterator){section_find(config, OBJECT_MATERIAL, material_name),
                                                        owner_section->mesh_asset, 0};
    if (!add_missing_materials(config, section, imported_materials))
        return false;
    for (size_t i = 0; i < section->bindings.count; i++) {
        Binding *binding = &section->bindings.items[i];
        if (binding->owner)
            continue;
        const Material *imported_material = get_next_imported_material(&imported_materials);
        if (!transaction_assign(&config->transaction, binding->imported_material, imported_material) ||
            (owner_section && imported_material &&
             !model_instance_override_material(config, owner_section->instance, imported_material,
                                               binding->object)))
            return false;
    }
    return true;
}
