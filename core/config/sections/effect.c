// The [effect] section, and the list of effects that render.effects selects.
#include "config/chain.h"
#include "config/material_bindings.h"
#include "config/parameters.h"
#include "config/sections/section_type.h"

#include <string.h>

// ---- The effect list ----

static bool append_effect(Config *config, EffectList *effect_list, Section *section,
                          SourceLocation location) {
    if (effect_list->effect_count == MAX_EFFECTS)
        return set_limit_error(config->error, location, "there are more than %d effects, which is the limit",
                               MAX_EFFECTS);
    if (!ensure_section_material(config, section))
        return false;
    effect_list->items[effect_list->effect_count++] = section_get_object(section);
    return true;
}

// Plugin names ignore letter case.
static Section *find_effect_section(const Config *config, const char *name) {
    Section *section = config->sections[OBJECT_EFFECT].head;
    while (section && !is_equal_ignoring_case(section->name, name))
        section = section->next;
    return section;
}

static bool append_named_effects(Config *config, char *names, SourceLocation location,
                                 EffectList *effect_list) {
    char *tokenizer_state = nullptr;
    for (char *name = strtok_r(names, ", \t", &tokenizer_state); name;
         name = strtok_r(nullptr, ", \t", &tokenizer_state)) {
        Section *section = find_effect_section(config, name);
        if ((!section && !(section = section_create(config, OBJECT_EFFECT, name, location))) ||
            !append_effect(config, effect_list, section, location))
            return false;
    }
    return effect_list->effect_count > 0 ||
           set_input_error(config->error, location,
                           "effects names no plugin; write none to disable all effects");
}

static bool collect_effects(Config *config, EffectList *effect_list) {
    const Assignment *effects_assignment =
        find_assignment(config, get_wildcard_section(config, OBJECT_RENDER), "effects");
    if (!effects_assignment || assignment_has_text(effects_assignment, "all")) {
        for (Section *section = config->sections[OBJECT_EFFECT].head; section; section = section->next)
            if (!append_effect(config, effect_list, section, section->location))
                return false;
        return true;
    }
    if (assignment_has_text(effects_assignment, "none"))
        return true;
    char *names_copy = strdup(effects_assignment->value.text);
    const bool has_succeeded =
        names_copy ? append_named_effects(config, names_copy, effects_assignment->location, effect_list)
                   : set_memory_error(config->error);
    free(names_copy);
    return has_succeeded;
}

static bool update_effect_list(Config *config) {
    Section *wildcard_section = get_wildcard_section(config, OBJECT_EFFECT);
    if (!get_wildcard_section(config, OBJECT_RENDER)->is_dirty &&
        config->sections[OBJECT_EFFECT].dirty_sections.count == 0)
        return true;
    EffectList effect_list = {};
    return collect_effects(config, &effect_list) &&
           transaction_assign(&config->transaction, config->scene->effects, effect_list) &&
           (!wildcard_section->is_dirty || parameters_validate_effect(config, wildcard_section));
}

// ---- One effect ----

static bool validate_effect(Config *config, Section *section) {
    const Section *first_section = find_effect_section(config, section->name);
    if (first_section != section)
        return set_input_error(
            config->error, section->location,
            "[effect %s] and [effect %s] name the same plugin; use the same spelling for both",
            first_section->name, section->name);
    return parameters_validate_effect(config, section);
}

static bool reset_effect(Config *config, Section *section, const Binding *binding) {
    Material *effect = binding->object;
    effect->is_effect = true;
    effect->location = section->location;
    effect->chain[0] = section->name;
    effect->chain_length = 1;
    return transaction_reset_array(&config->transaction, &effect->parameters);
}

static bool finish_effect(Config *config, Section *section, const Binding *binding) {
    return parameters_apply(config, section, binding->object);
}

const SectionType EFFECT_SECTION = {.load_assets = ensure_section_material,
                                    .prepare_sections = update_effect_list,
                                    .validate_section = validate_effect,
                                    .reset_object = reset_effect,
                                    .finish_object = finish_effect};
