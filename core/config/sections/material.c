// The [material] section.
#include "config/chain.h"
#include "config/instance_materials.h"
#include "config/material_bindings.h"
#include "config/parameters.h"
#include "config/sections/section_type.h"

#include <string.h>

// Runs after the models are loaded, because a section with the name of a model's material overrides that
// material.
static bool create_declared_material(Config *config, Section *section) {
    return link_instance_materials(config, section) &&
           (!section->is_declared || ensure_section_material(config, section));
}

static bool validate_wildcard(Config *config) {
    Section *wildcard_section = get_wildcard_section(config, OBJECT_MATERIAL);
    return !wildcard_section->is_dirty || parameters_validate(config, wildcard_section);
}

static bool has_model_colors(const Config *config, const Section *section) {
    return get_assigned_value(config, section, "model_colors").numbers[0] != 0;
}

// Sets `material->color` to the default of a standalone model without colors, or else to white.
static void clear_model_colors(const Config *config, Material *material) {
    const Assignment *color_assignment =
        find_assignment_in_layers(config, config->sections[OBJECT_MATERIAL].head, "color", LAYER_DEFAULTS);
    memcpy(material->color, color_assignment ? color_assignment->value.numbers : DEFAULT_MATERIAL.color,
           sizeof material->color);
    material->texture = DEFAULT_MATERIAL.texture;
}

static bool reset_material(Config *config, Section *section, const Binding *binding) {
    Material *material = binding->object;
    const Material *imported_material =
        binding->imported_material ? binding->imported_material : &DEFAULT_MATERIAL;
    const Assignment *shader_assignment = find_assignment(config, section, "shader");
    const ChainNames *chain = chain_parse(config, shader_assignment);
    if (!chain || !transaction_reset_array(&config->transaction, &material->parameters))
        return false;
    // A different chain may draw outside the fitted view.
    config->scene->view_revision += memcmp(material->chain, chain->names, sizeof material->chain) != 0;
    const Material previous_material = *material;
    *material = *imported_material;
    material->name = previous_material.name;
    material->index = previous_material.index;
    material->model_index = imported_material->index;
    material->revision = previous_material.revision;
    material->parameters = previous_material.parameters;
    material->location = shader_assignment->location;
    material->chain_length = chain->plugin_count;
    memcpy(material->chain, chain->names, sizeof material->chain);
    if (binding->imported_material && !has_model_colors(config, section))
        clear_model_colors(config, material);
    for (size_t i = 0; i < imported_material->parameters.count; i++)
        if (!array_push(&material->parameters, imported_material->parameters.items[i]))
            return set_memory_error(config->error);
    return true;
}

// The default color of a standalone model must not tint the model's own colors.
static bool is_default_color_suppressed(const Config *config, const Section *section,
                                        const Assignment *assignment) {
    if (assignment->layer != LAYER_DEFAULTS || assignment->is_wildcard)
        return false;
    const Section *node_section = config->sections[OBJECT_NODE].head;
    const Model *model = node_section && node_section->mesh_asset ? node_section->mesh_asset->model : nullptr;
    return find_assignment(config, section, "texture") ||
           (has_model_colors(config, section) &&
            (section_has_imported_material(section) || (model && model_has_vertex_colors(model))));
}

static bool finish_material(Config *config, Section *section, const Binding *binding) {
    Material *material = binding->object;
    // An assigned opacity must take effect even if the model declares its material opaque.
    const Assignment *opacity_assignment = find_assignment(config, section, "opacity");
    if (opacity_assignment && (material->opacity < 1 || assignment_has_keyframes(opacity_assignment)) &&
        material->alpha_mode != ALPHA_AUTO && !find_assignment(config, section, "alpha"))
        material->alpha_mode = ALPHA_BLEND;
    return parameters_apply(config, section, material);
}

// A printed default would replace the model's value.
static bool is_material_key_omitted(const Config *, const Section *section, const Property *,
                                    bool is_assigned) {
    return !is_assigned && section_has_imported_material(section);
}

const SectionType MATERIAL_SECTION = {.load_assets = create_declared_material,
                                      .prepare_sections = validate_wildcard,
                                      .validate_section = parameters_validate,
                                      .reset_object = reset_material,
                                      .is_assignment_suppressed = is_default_color_suppressed,
                                      .finish_object = finish_material,
                                      .is_property_omitted = is_material_key_omitted};
