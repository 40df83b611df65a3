#include "scene/material.h"

#include <string.h>

static bool has_same_identity(const MaterialParameter *left, const MaterialParameter *right) {
    const bool is_same_plugin = left->plugin && right->plugin ? strcmp(left->plugin, right->plugin) == 0
                                                              : left->plugin == right->plugin;
    return is_same_plugin && left->is_imported == right->is_imported && strcmp(left->name, right->name) == 0;
}

bool material_set_parameter(Material *material, MaterialParameter parameter, TinctError *error) {
    material->revision++;
    for (size_t i = 0; i < material->parameters.count; i++) {
        if (has_same_identity(&material->parameters.items[i], &parameter)) {
            material->parameters.items[i] = parameter;
            return true;
        }
    }
    return array_push(&material->parameters, parameter) || set_memory_error(error);
}

void uv_transform_compute_matrix(const UvTransform *transform, float matrix[2][3]) {
    const double cosine = cos(transform->rotation);
    const double sine = sin(transform->rotation);
    const double rotation[2][2] = {{cosine, sine}, {-sine, cosine}};
    for (int row_index = 0; row_index < 2; row_index++) {
        matrix[row_index][0] = (float)(rotation[row_index][0] * transform->scale[0]);
        matrix[row_index][1] = (float)(rotation[row_index][1] * transform->scale[1]);
        matrix[row_index][2] = (float)transform->offset[row_index];
    }
}
