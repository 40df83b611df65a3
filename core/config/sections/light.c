// The [light] section.
#include "config/node_lookup.h"
#include "config/scene_lists.h"
#include "config/sections/section_type.h"

static bool can_create_light(const Config *config, const Section *section) {
    return section->assignments &&
           (config->sections[OBJECT_LIGHT].section_count <= 1 || has_own_assignment(section, "type") ||
            has_own_assignment(section, "direction") || has_own_assignment(section, "position"));
}

static bool create_light(Config *config, Section *section) {
    Light *light = section->owned_object = malloc(sizeof *light);
    if (!light)
        return set_memory_error(config->error);
    *light = DEFAULT_LIGHT;
    light->name = section->name;
    return scene_lists_append_light(config, light) &&
           section_bind(config, section, (Binding){.object = light});
}

static LightKind derive_light_kind(const Config *config, const Section *section) {
    if (!find_assignment(config, section, "position"))
        return LIGHT_DIRECTIONAL;
    return find_assignment(config, section, "direction") ? LIGHT_SPOT : LIGHT_POINT;
}

static bool finish_light(Config *config, Section *section, const Binding *binding) {
    Light *light = binding->object;
    if (!find_assignment(config, section, "type"))
        light->kind = derive_light_kind(config, section);
    Node *parent = nullptr;
    bool has_changed = false;
    if (!resolve_changed_parent(config, section, &parent, &has_changed))
        return false;
    light->node = has_changed ? parent : light->node;
    return true;
}

const SectionType LIGHT_SECTION = {.is_incremental = true,
                                   .can_create_from_overrides = can_create_light,
                                   .create_object = create_light,
                                   .finish_object = finish_light};
