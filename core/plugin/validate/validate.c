#include "plugin/validate/validate.h"

#include "base/cpu.h"
#include "plugin/validate/effect_checks.h"
#include "scene/value.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct ValidationJob {
    const char *path; // contains a slash
    TinctIsa isa;
    TinctCheckReport report;
} ValidationJob;

// The validation of one variant of the plugin.
typedef struct ValidationContext {
    Watchdog *watchdog;
    ValidationFixture *fixture;
    const PluginModule *module;
    TinctCheckedLevel *variant_report;
    StringMap shared_data_cache; // see HostServices
    TinctError rejection_error;  // the most recent error of create or prepare
    TinctError *error;
} ValidationContext;

typedef struct ParameterSet {
    InstanceKey key;
    char description[200];
    bool uses_alternate_fixture; // sRGB colors, an orthographic view, no lights, time 0 and a preceding
                                 // pattern
    bool is_live_change;         // differs from the defaults in one live parameter
} ParameterSet;

// ---- Boundary values ----

// The boundary values of `param` are the bounds of a range, every value of a choice, or the absence and
// presence of a map or mesh.
static int count_boundary_values(const TinctParam *param) {
    return param->type == TINCT_PARAM_CHOICE ? (int)parameter_clamp(param, INFINITY) + 1 : 2;
}

static void set_boundary_value(const ValidationContext *context, ParameterSet *parameter_set, int param_index,
                               int boundary_index) {
    const TinctParam *param = &context->module->plugin.params[param_index];
    PluginArgument *argument = memset(&parameter_set->key.arguments[param_index], 0, sizeof(PluginArgument));
    Value value = {.kind = parameter_get_value_kind(param)};
    char value_text[80];
    if (value.kind == VALUE_MAP) {
        argument->map = context->fixture->map;
        argument->map.texture = boundary_index ? argument->map.texture : nullptr;
    } else if (value.kind == VALUE_MESH) {
        argument->mesh = boundary_index ? &context->fixture->mesh : nullptr;
    } else {
        const double upper_bound = param->type == TINCT_PARAM_COLOR && param->max == 0 ? 1 : INFINITY;
        const double boundary_value = param->type == TINCT_PARAM_CHOICE ? boundary_index
                                      : boundary_index                  ? upper_bound
                                                                        : -INFINITY;
        value.numbers[0] = value.numbers[1] = value.numbers[2] = parameter_clamp(param, boundary_value);
        instance_key_set_numbers(&parameter_set->key, param_index, value.numbers);
    }
    parameter_format(param, &value, value_text, sizeof value_text);
    snprintf(parameter_set->description, sizeof parameter_set->description, "%.80s = %s", param->name,
             *value_text      ? value_text
             : boundary_index ? "a file"
                              : "none");
}

static void set_defaults(const ValidationContext *context, ParameterSet *parameter_set) {
    *parameter_set = (ParameterSet){.description = "the defaults"};
    instance_key_initialize(&parameter_set->key, context->module, true);
    for (int i = 0; i < context->module->param_count; i++) {
        const Value *value = &context->module->defaults[i];
        if (value->kind == VALUE_MAP)
            memcpy(parameter_set->key.arguments[i].map.transform, value->map.transform,
                   sizeof value->map.transform);
        else if (value->kind != VALUE_MESH)
            instance_key_set_numbers(&parameter_set->key, i, value->numbers);
    }
}

static bool check_parameter_ranges(const PluginModule *module, TinctError *error) {
    for (int i = 0; i < module->param_count; i++) {
        const TinctParam *param = &module->plugin.params[i];
        const bool is_numeric = param->type == TINCT_PARAM_FLOAT || param->type == TINCT_PARAM_INT ||
                                param->type == TINCT_PARAM_VECTOR;
        if (is_numeric && (param->min == param->max || isinf(param->min) || isinf(param->max)))
            return set_error(
                error, TINCT_ERROR_PLUGIN,
                "parameter '%s' has no range; set a finite .min below a finite .max (min=%g, max=%g)",
                param->name, param->min, param->max);
    }
    return true;
}

// ---- One parameter set ----

static bool check_attributes(const ValidationRun *run, TinctError *error) {
    const int value_count = TINCT_BATCH * run->instance->plugin->attribute_count;
    for (int i = 0; run->attributes && i < value_count + SIMD_PADDING / (int)sizeof(float); i++) {
        if (i >= value_count && run->attributes[i] != 0)
            return set_error(error, TINCT_ERROR_PLUGIN, "prepare writes past the attributes %s",
                             run->description);
        if (!isfinite(run->attributes[i]))
            return set_error(error, TINCT_ERROR_PLUGIN,
                             "prepare leaves an attribute non-finite (attributes[%d]=%g) %s", i,
                             (double)run->attributes[i], run->description);
    }
    return true;
}

// Returns false if the plugin rejects the parameters in `key`, which is allowed.
static bool create_prepared_instance(ValidationContext *context, ValidationRun *run, const InstanceKey *key) {
    watchdog_begin_step(context->watchdog, "in create %s", run->description);
    run->instance = instance_create(key, &context->shared_data_cache, &context->rejection_error);
    if (!run->instance || !context->module->plugin.prepare)
        return run->instance != nullptr;
    watchdog_begin_step(context->watchdog, "in prepare %s", run->description);
    run->attributes =
        instance_get_attributes(run->instance, &context->fixture->mesh_view, &context->rejection_error);
    return run->attributes != nullptr;
}

// Creates an instance from `initial_key`, and runs it with the live parameters of `final_key`.
static bool run_instance(ValidationContext *context, ValidationRun *run, const InstanceKey *initial_key,
                         const InstanceKey *final_key) {
    bool has_passed = true;
    if (create_prepared_instance(context, run, initial_key)) {
        instance_set_live_parameters(run->instance, final_key);
        run->is_instance_prepared = true;
        has_passed = check_attributes(run, context->error) &&
                     (context->module->plugin.shade_pixels ? check_effect_stages
                                                           : check_all_stages)(run, context->error);
    }
    watchdog_begin_step(context->watchdog, "in destroy %s", run->description);
    instance_destroy(run->instance);
    return has_passed;
}

// Changing a live parameter after create must produce the same outputs as setting the parameter before
// create.
static bool check_live_parameter(ValidationContext *context, const ValidationRun *reference_run,
                                 const InstanceKey *key) {
    ParameterSet default_parameter_set;
    set_defaults(context, &default_parameter_set);
    ValidationRun updated_run = {.watchdog = context->watchdog,
                                 .fixture = context->fixture,
                                 .description = reference_run->description};
    if (!run_instance(context, &updated_run, &default_parameter_set.key, key))
        return false;
    return !updated_run.is_instance_prepared ||
           hash_is_equal(updated_run.output_hash, reference_run->output_hash) ||
           set_error(context->error, TINCT_ERROR_PLUGIN,
                     "a parameter is marked .live, but create or prepare reads it, %s",
                     reference_run->description);
}

static bool check_parameter_set(ValidationContext *context, ParameterSet *parameter_set) {
    char description[sizeof parameter_set->description + 32];
    snprintf(description, sizeof description, "with %s (%s)", parameter_set->description,
             context->variant_report->isa_name);
    context->fixture->frame = (TinctFrame){.time = parameter_set->uses_alternate_fixture ? 0 : 12.3,
                                           .linear = !parameter_set->uses_alternate_fixture};
    context->fixture->view.orthographic = context->fixture->has_preceding_pattern =
        parameter_set->uses_alternate_fixture;
    context->fixture->view.light_count =
        parameter_set->uses_alternate_fixture ? 0 : COUNT_OF(context->fixture->lights);
    parameter_set->key.is_linear = !parameter_set->uses_alternate_fixture;
    ValidationRun run = {.watchdog = context->watchdog,
                         .fixture = context->fixture,
                         .description = description,
                         .has_extended_checks = context->variant_report->settings == 0};
    if (!run_instance(context, &run, &parameter_set->key, &parameter_set->key))
        return false;
    if (!run.is_instance_prepared)
        return true;
    if (context->variant_report->settings++ == 0)
        context->variant_report->nanoseconds = run.nanoseconds_per_element;
    return !parameter_set->is_live_change || check_live_parameter(context, &run, &parameter_set->key);
}

// ---- All parameter sets ----

static bool check_each_boundary_value(ValidationContext *context) {
    for (int i = 0; i < context->module->param_count; i++) {
        const TinctParam *param = &context->module->plugin.params[i];
        for (int boundary_index = 0; boundary_index < count_boundary_values(param); boundary_index++) {
            ParameterSet parameter_set;
            set_defaults(context, &parameter_set);
            set_boundary_value(context, &parameter_set, i, boundary_index);
            parameter_set.is_live_change = is_live_parameter(param);
            if (!check_parameter_set(context, &parameter_set))
                return false;
        }
    }
    return true;
}

static bool check_combined_boundary_values(ValidationContext *context, bool should_use_maximum) {
    ParameterSet parameter_set;
    set_defaults(context, &parameter_set);
    for (int i = 0; i < context->module->param_count; i++)
        set_boundary_value(context, &parameter_set, i,
                           should_use_maximum ? count_boundary_values(&context->module->plugin.params[i]) - 1
                                              : 0);
    snprintf(parameter_set.description, sizeof parameter_set.description, "every parameter at its %s",
             should_use_maximum ? "maximum" : "minimum");
    return check_parameter_set(context, &parameter_set);
}

static bool check_variant(ValidationContext *context) {
    ParameterSet parameter_set;
    set_defaults(context, &parameter_set);
    if (!check_parameter_ranges(context->module, context->error) ||
        !check_parameter_set(context, &parameter_set))
        return false;
    parameter_set.uses_alternate_fixture = true;
    snprintf(parameter_set.description, sizeof parameter_set.description,
             "sRGB colors, an orthographic view, no lights, at time 0");
    if (!check_parameter_set(context, &parameter_set) || !check_each_boundary_value(context) ||
        !check_combined_boundary_values(context, false) || !check_combined_boundary_values(context, true))
        return false;
    return context->variant_report->settings > 0 ||
           set_error(context->error, TINCT_ERROR_PLUGIN, "rejects every parameter setting: %s",
                     context->rejection_error.message);
}

// Checks each variant that the CPU supports, from the highest instruction set to the lowest.
static bool check_variants(Watchdog *watchdog, ValidationJob *job, ValidationFixture *fixture,
                           TinctError *error) {
    for (int isa = (int)job->isa; isa >= 0;) {
        watchdog_begin_step(watchdog, "during loading");
        PluginModule *module = module_open(job->path, (TinctIsa)isa, error);
        if (!module)
            return false;
        TinctCheckedLevel *variant_report = &job->report.levels[job->report.level_count++];
        variant_report->isa_name = cpu_get_isa_name(module->plugin.isa);
        job->report.deformer = module->plugin.deform != nullptr;
        isa = module->plugin.isa > module->exported_descriptor->isa ? (int)module->plugin.isa - 1 : -1;
        const bool has_passed = check_variant(&(ValidationContext){.watchdog = watchdog,
                                                                   .fixture = fixture,
                                                                   .module = module,
                                                                   .variant_report = variant_report,
                                                                   .error = error});
        watchdog_begin_step(watchdog, "during unloading");
        module_close(module);
        if (!has_passed)
            return false;
    }
    return true;
}

static bool run_job(Watchdog *watchdog, void *job, TinctError *error) {
    ValidationFixture *fixture = fixture_create(error);
    const bool has_passed = fixture && check_variants(watchdog, job, fixture, error);
    fixture_destroy(fixture);
    return has_passed;
}

bool validate_plugin(const char *path, double timeout_seconds, TinctCheckReport *report, TinctError *error) {
    if (access(path, R_OK) != 0)
        return set_error_at(error, errno == ENOENT ? TINCT_ERROR_NOT_FOUND : TINCT_ERROR_IO,
                            ((SourceLocation){path, 0}), "cannot open the file: %s", strerror(errno));
    // Without a slash, dlopen would search the system library path.
    char path_with_slash[PATH_MAX + 2];
    snprintf(path_with_slash, sizeof path_with_slash, "%s%s", strchr(path, '/') ? "" : "./", path);
    ValidationJob job = {.path = path_with_slash};
    if (!cpu_select_isa(&job.isa, error))
        return false;
    TinctError cause;
    const bool has_passed = watchdog_run(run_job, &job, sizeof job, timeout_seconds, &cause);
    *report = job.report;
    // The loader's messages already begin with the path.
    const bool has_path_prefix =
        !has_passed && strncmp(cause.message, path_with_slash, strlen(path_with_slash)) == 0;
    return has_passed ||
           set_error_at(error, cause.code, ((SourceLocation){has_path_prefix ? nullptr : path, 0}), "%s",
                        cause.message);
}
