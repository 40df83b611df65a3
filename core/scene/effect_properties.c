// The property table of effects. An effect is stored as a Material, for its plugin's name and parameters.
#include "scene/property_tables.h"

static void increment_effect_revision(Scene *, void *object) {
    ((Material *)object)->revision++;
}

static const Property EFFECT_KEYS[] = {KEYFRAME_PROPERTIES, {}};

const PropertyTable EFFECT_PROPERTIES = {.name = "effect",
                                         .has_named_instances = true,
                                         .has_parameters = true,
                                         .object_size = sizeof(Material),
                                         .default_object = &DEFAULT_MATERIAL,
                                         .properties = EFFECT_KEYS,
                                         .increment_revision = increment_effect_revision};
