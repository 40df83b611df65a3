// The [camera] section.
#include "config/node_lookup.h"
#include "config/sections/section_type.h"

#include <string.h>

// The mutually exclusive camera placement modes.
typedef enum PlacementMode {
    PLACEMENT_NONE,
    PLACEMENT_MODEL,
    PLACEMENT_POSITION,
    PLACEMENT_ORBIT
} PlacementMode;

static const struct {
    const char *key;
    PlacementMode placement_mode;
} PLACEMENT_KEYS[] = {{"name", PLACEMENT_MODEL},
                      {"position", PLACEMENT_POSITION},
                      {"parent", PLACEMENT_POSITION},
                      {"azimuth", PLACEMENT_ORBIT},
                      {"elevation", PLACEMENT_ORBIT}};

static PlacementMode get_key_placement_mode(const char *key) {
    for (size_t i = 0; i < COUNT_OF(PLACEMENT_KEYS); i++)
        if (strcmp(key, PLACEMENT_KEYS[i].key) == 0)
            return PLACEMENT_KEYS[i].placement_mode;
    return PLACEMENT_NONE;
}

static PlacementMode get_placement_mode(const Assignment *assignment) {
    if (!assignment || assignment_has_text(assignment, "fit") || assignment_has_text(assignment, "none"))
        return PLACEMENT_NONE;
    if (assignment->property->is_node_reference && !assignment->value.text &&
        assignment->value.numbers[0] == 0)
        return PLACEMENT_NONE;
    return get_key_placement_mode(assignment->name);
}

// Returns an assignment of `min_layer` or later that selects a mode other than `placement_mode`, or nullptr.
static const Assignment *find_conflicting_assignment(const Config *config, const Section *section,
                                                     PlacementMode placement_mode, int64_t min_layer) {
    for (size_t i = 0; i < COUNT_OF(PLACEMENT_KEYS) && placement_mode != PLACEMENT_NONE; i++) {
        const Assignment *other_assignment = find_assignment(config, section, PLACEMENT_KEYS[i].key);
        if (other_assignment && other_assignment->layer >= min_layer &&
            get_placement_mode(other_assignment) != PLACEMENT_NONE &&
            get_placement_mode(other_assignment) != placement_mode)
            return other_assignment;
    }
    return nullptr;
}

static bool is_placement_suppressed(const Config *config, const Section *section,
                                    const Assignment *assignment) {
    return find_conflicting_assignment(config, section, get_placement_mode(assignment),
                                       assignment->layer + 1) != nullptr;
}

// Returns the assignment of the `name` key if it selects a model's camera, and otherwise nullptr.
static const Assignment *find_model_camera_assignment(const Config *config, const Section *section) {
    const Assignment *name_assignment = find_assignment(config, section, "name");
    return get_placement_mode(name_assignment) == PLACEMENT_MODEL &&
                   !is_placement_suppressed(config, section, name_assignment)
               ? name_assignment
               : nullptr;
}

static bool validate_placement(Config *config, Section *section) {
    for (size_t i = 0; i < COUNT_OF(PLACEMENT_KEYS); i++) {
        const Assignment *assignment = find_assignment(config, section, PLACEMENT_KEYS[i].key);
        if (!assignment || is_placement_suppressed(config, section, assignment))
            continue;
        const Assignment *conflicting_assignment =
            find_conflicting_assignment(config, section, get_placement_mode(assignment), assignment->layer);
        if (conflicting_assignment)
            return set_input_error(
                config->error,
                get_conflict_location(config, section, assignment->name, conflicting_assignment->name),
                "%s and %s both determine the camera position; remove one of the keys", assignment->name,
                conflicting_assignment->name);
    }
    return true;
}

// `assignment` selects a camera by its name, the name of its node, or its index.
static bool copy_model_camera(Config *config, const Assignment *assignment, Camera *camera) {
    const Scene *scene = config->scene;
    char buffer[PROPERTY_TEXT_SIZE];
    Suggestion suggestion = {.misspelled_name =
                                 property_format(assignment->property, &assignment->value, buffer)};
    for (size_t i = 0; i < scene->model_cameras.count; i++) {
        const Camera *candidate_camera = scene->model_cameras.items[i];
        if (is_selected_by_value(&assignment->value, candidate_camera->name, i) ||
            (candidate_camera->node &&
             is_selected_by_value(&assignment->value, candidate_camera->node->name, i))) {
            *camera = *candidate_camera;
            camera->model_camera = candidate_camera;
            return true;
        }
        if (candidate_camera->name)
            suggestion_add_candidate(&suggestion, candidate_camera->name);
    }
    return set_error_at(config->error, TINCT_ERROR_NOT_FOUND, assignment->location,
                        "camera name '%s' is not among the models' %zu cameras%s", suggestion.misspelled_name,
                        scene->model_cameras.count,
                        suggestion.text[0] ? suggestion.text
                                           : "; specify a name, or an index from 1 to the camera count");
}

static bool reset_camera(Config *config, Section *section, const Binding *binding) {
    const Assignment *name_assignment = find_model_camera_assignment(config, section);
    *(Camera *)binding->object = DEFAULT_CAMERA;
    return !name_assignment || copy_model_camera(config, name_assignment, binding->object);
}

// `assignment` selects `*node` by name or by id. An edit that would remove the node fails.
static bool resolve_node(Config *config, const Section *section, const Assignment *assignment,
                         const Node **node) {
    const char *name = assignment->value.text;
    *node = name ? find_node_by_name(config, name)
                 : scene_get_node(config->scene, (uint32_t)assignment->value.numbers[0]);
    if (*node && scene_get_node(config->scene, (*node)->id))
        return true;
    char buffer[PROPERTY_TEXT_SIZE];
    const char *node_label = property_format(assignment->property, &assignment->value, buffer);
    if (!assignment_is_pending(config, section, assignment))
        return set_error(config->error, TINCT_ERROR_INVALID_ARGUMENT,
                         "the node '%s' is in use as camera.%s; change that key first", node_label,
                         assignment->name);
    Suggestion suggestion = suggest_section_name(config, OBJECT_NODE, node_label);
    if (assignment->property->keyword)
        suggestion_add_candidate(&suggestion, assignment->property->keyword);
    return set_error_at(config->error, TINCT_ERROR_NOT_FOUND, assignment->location,
                        "%s: there is no node '%s'%s", assignment->name, node_label, suggestion.text);
}

static bool resolve_camera_nodes(Config *config, Section *section, const Binding *binding) {
    Camera *camera = binding->object;
    const Assignment *parent_assignment = find_effective_assignment(config, section, "parent");
    if ((get_placement_mode(parent_assignment) != PLACEMENT_NONE &&
         !resolve_node(config, section, parent_assignment, &camera->parent)) ||
        (camera->target_name &&
         !resolve_node(config, section, find_assignment(config, section, "target"), &camera->target_node)))
        return false;
    camera->has_position |= camera->parent != nullptr;
    camera->has_target |= camera->target_node != nullptr;
    return true;
}

// A printed default must neither override a model's camera nor conflict with the placement in effect.
static bool is_camera_key_omitted(const Config *config, const Section *section, const Property *property,
                                  bool is_assigned) {
    return !is_assigned && (find_model_camera_assignment(config, section) ||
                            (config->scene->camera.has_position &&
                             get_key_placement_mode(property->param.name) == PLACEMENT_ORBIT));
}

const SectionType CAMERA_SECTION = {.validate_section = validate_placement,
                                    .reset_object = reset_camera,
                                    .is_assignment_suppressed = is_placement_suppressed,
                                    .finish_object = resolve_camera_nodes,
                                    .is_property_omitted = is_camera_key_omitted};
