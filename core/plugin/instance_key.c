#include "plugin/instance_key.h"

#include "scene/value.h"

#include <string.h>

void instance_key_initialize(InstanceKey *key, const PluginModule *module, bool is_linear) {
    key->module = module;
    memset(key, 0, instance_key_get_size(key));
    key->module = module;
    key->is_linear = is_linear;
}

void instance_key_set_numbers(InstanceKey *key, int param_index, const double *numbers) {
    const TinctParam *param = &key->module->plugin.params[param_index];
    PluginArgument *argument = memset(&key->arguments[param_index], 0, sizeof *argument);
    if (param->type == TINCT_PARAM_BOOL) {
        argument->boolean = numbers[0] >= 0.5;
    } else if (param->type == TINCT_PARAM_INT || param->type == TINCT_PARAM_CHOICE) {
        argument->integer = (int)lround(parameter_clamp(param, numbers[0]));
    } else {
        const bool needs_srgb = param->type == TINCT_PARAM_COLOR && !key->is_linear;
        for (size_t i = 0; i < parameter_get_size(param) / sizeof(float); i++) {
            const double clamped_number = parameter_clamp(param, numbers[i]);
            argument->numbers[i] =
                (float)(needs_srgb ? convert_linear_to_srgb(clamped_number) : clamped_number);
        }
    }
}

bool instance_key_is_equal(const InstanceKey *left_key, const InstanceKey *right_key) {
    return left_key->module == right_key->module &&
           memcmp(left_key, right_key, instance_key_get_size(left_key)) == 0;
}

bool instance_key_is_equal_except_live(const InstanceKey *left_key, const InstanceKey *right_key) {
    if (left_key->module != right_key->module || left_key->is_linear != right_key->is_linear)
        return false;
    for (int i = 0; i < left_key->module->param_count; i++) {
        const TinctParam *param = &left_key->module->plugin.params[i];
        if (!is_live_parameter(param) &&
            memcmp(&left_key->arguments[i], &right_key->arguments[i], parameter_get_size(param)) != 0)
            return false;
    }
    return true;
}
