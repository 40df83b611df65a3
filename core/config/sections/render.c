// The [render] and [environment] sections.
#include "config/sections/section_type.h"

#include <string.h>

constexpr int DEFAULT_TURNTABLE_FRAME_COUNT = 60;

static const Assignment *find_wildcard_shader(const Config *config) {
    return find_assignment(config, &config->sections[OBJECT_MATERIAL].wildcard, "shader");
}

// The frame count depends on the turntable, and a standalone model's shadows on the shader.
static bool invalidate_render_section(Config *config) {
    const bool has_changed_dependency = get_wildcard_section(config, OBJECT_CAMERA)->is_dirty ||
                                        find_wildcard_shader(config)->layer >= config->first_new_layer;
    return !has_changed_dependency || section_mark_dirty(config, get_wildcard_section(config, OBJECT_RENDER));
}

// The default shadows, occlusion and ground of a standalone model are disabled with a non-default shader,
// whose output must match its formula exactly. The ground is also disabled on a transparent background.
static bool is_default_suppressed(const Config *config, const Section *, const Assignment *assignment) {
    const bool is_ground_key = strcmp(assignment->name, "ground") == 0;
    const bool is_lighting_key =
        strcmp(assignment->name, "shadows") == 0 || strcmp(assignment->name, "occlusion") == 0;
    if (assignment->layer != LAYER_DEFAULTS || (!is_ground_key && !is_lighting_key))
        return false;
    return find_wildcard_shader(config)->layer != LAYER_DEFAULTS ||
           (is_ground_key && config->scene->settings.is_transparent);
}

// A turntable that is added to a single-frame scene file also replaces its frame count.
static bool derive_turntable_frame_count(Config *config, Section *section, const Binding *binding) {
    RenderSettings *settings = binding->object;
    const Assignment *turntable_assignment =
        find_assignment(config, get_wildcard_section(config, OBJECT_CAMERA), "turntable");
    const Assignment *frames_assignment = find_assignment(config, section, "frames");
    if (turntable_assignment && turntable_assignment->value.numbers[0] != 0 && settings->frame_count == 1 &&
        (!frames_assignment ||
         (!frames_assignment->is_override && frames_assignment->layer < turntable_assignment->layer)))
        settings->frame_count = DEFAULT_TURNTABLE_FRAME_COUNT;
    return true;
}

const SectionType RENDER_SECTION = {.prepare_sections = invalidate_render_section,
                                    .is_assignment_suppressed = is_default_suppressed,
                                    .finish_object = derive_turntable_frame_count};

// The ambient color depends on the color space.
static bool invalidate_environment_section(Config *config) {
    return !get_wildcard_section(config, OBJECT_RENDER)->is_dirty ||
           section_mark_dirty(config, get_wildcard_section(config, OBJECT_ENVIRONMENT));
}

// Numbers are factors in any color space, but #rrggbb is a color.
static bool convert_ambient_color(Config *config, Section *section, const Binding *binding) {
    Environment *environment = binding->object;
    const Assignment *ambient_assignment = find_assignment(config, section, "ambient");
    if (ambient_assignment && ambient_assignment->value.is_hex_color && !config->scene->settings.is_linear)
        for (int i = 0; i < 3; i++)
            environment->ambient[i] = convert_linear_to_srgb(ambient_assignment->value.numbers[i]);
    return true;
}

const SectionType ENVIRONMENT_SECTION = {.prepare_sections = invalidate_environment_section,
                                         .finish_object = convert_ambient_color};
