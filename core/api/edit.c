// Setting properties.
#include "config/edit.h"
#include "api/api.h"
#include "config/node_lookup.h"

bool tinct_scene_add(TinctScene *scene, const char *ini, TinctError *error) {
    return check_argument(scene, error) && check_argument(ini, error) &&
           config_add_ini(scene->config, ini, error);
}

bool tinct_scene_set(TinctScene *scene, const char *assignment, TinctError *error) {
    return check_argument(scene, error) && check_argument(assignment, error) &&
           config_set_from_text(scene->config, assignment, error);
}

bool tinct_scene_set_shader(TinctScene *scene, const char *chain, TinctError *error) {
    const Override override = {.kind = "material", .key = "shader", .value = TEXT_VALUE(chain)};
    return check_argument(scene, error) && check_argument(chain, error) &&
           config_set(scene->config, &override, 1, error);
}

bool tinct_scene_set_size(TinctScene *scene, int width, int height, TinctError *error) {
    const Override overrides[] = {{.kind = "render", .key = "width", .value = NUMBER_VALUE(width)},
                                  {.kind = "render", .key = "height", .value = NUMBER_VALUE(height)}};
    return check_argument(scene, error) && config_set(scene->config, overrides, COUNT_OF(overrides), error);
}

bool tinct_scene_set_parameter(TinctScene *scene, const char *material, const char *key,
                               const double *numbers, int number_count, TinctError *error) {
    if (!check_argument(scene, error) || !check_argument(key, error) || !check_argument(numbers, error))
        return false;
    if (number_count != 1 && number_count != 3)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "%s: number_count must be 1 or 3 (key=%s, number_count=%d)", __func__, key,
                         number_count);
    const PropertyValue value =
        number_count == 1 ? NUMBER_VALUE(numbers[0]) : TRIPLE_VALUE(numbers[0], numbers[1], numbers[2]);
    return config_set(scene->config,
                      &(Override){.kind = "material", .name = material, .key = key, .value = value}, 1,
                      error);
}

static bool convert_value(const TinctValue *public_value, PropertyValue *value) {
    switch (public_value->type) {
    case TINCT_VALUE_NUMBER:
    case TINCT_VALUE_BOOLEAN:
        *value = NUMBER_VALUE(public_value->numbers[0]);
        return true;
    case TINCT_VALUE_VECTOR:
    case TINCT_VALUE_COLOR:
        *value = TRIPLE_VALUE(public_value->numbers[0], public_value->numbers[1], public_value->numbers[2]);
        return true;
    case TINCT_VALUE_STRING:
        *value = TEXT_VALUE(public_value->string);
        return public_value->string != nullptr;
    default:
        return false;
    }
}

// As in tinct_scene_get_property, the kind "node" also selects the nodes inside models.
static bool convert_assignment(const TinctScene *scene, const TinctAssignment *assignment,
                               Override *override) {
    const TinctPropertyPath *path = &assignment->path;
    const bool has_node_name = !path->node_id && path->name && is_equal_ignoring_case(path->kind, "node");
    const Node *node = has_node_name ? find_node_by_name(scene->config, path->name) : nullptr;
    *override = (Override){
        .kind = path->kind, .name = path->name, .node_id = node ? node->id : path->node_id, .key = path->key};
    return path->key && (path->kind || path->node_id) && convert_value(&assignment->value, &override->value);
}

bool tinct_scene_set_properties(TinctScene *scene, const TinctAssignment *assignments,
                                size_t assignment_count, TinctError *error) {
    if (!check_argument(scene, error) || (assignment_count > 0 && !check_argument(assignments, error)))
        return false;
    Override *overrides = allocate_zeroed(assignment_count, sizeof *overrides);
    bool has_succeeded = overrides || set_memory_error(error);
    for (size_t i = 0; has_succeeded && i < assignment_count; i++)
        has_succeeded =
            convert_assignment(scene, &assignments[i], &overrides[i]) ||
            set_error(
                error, TINCT_ERROR_INVALID_ARGUMENT,
                "%s: assignments[%zu] needs a path.key, a path.kind or path.node_id, and a TinctValueType as "
                "value.type, with a value.string if it is TINCT_VALUE_STRING (value.type=%d)",
                __func__, i, (int)assignments[i].value.type);
    has_succeeded = has_succeeded && config_set(scene->config, overrides, assignment_count, error);
    free(overrides);
    return has_succeeded;
}
