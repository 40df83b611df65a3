#include "api/api.h"
#include "api/arguments.h"
#include "plugin/module.h"
#include "plugin/validate/validate.h"

#include <string.h>

constexpr double DEFAULT_CHECK_TIMEOUT_SECONDS = 5;

bool tinct_plugin_list(TinctEngine *engine, const TinctPluginFile **files, size_t *file_count,
                       TinctError *error) {
    return check_argument(engine, error) && check_argument(files, error) &&
           check_argument(file_count, error) &&
           registry_list_plugins(engine->registry, files, file_count, error);
}

const TinctPlugin *tinct_plugin_find(TinctEngine *engine, const char *name, TinctError *error) {
    if (!check_argument(engine, error) || !check_argument(name, error))
        return nullptr;
    return registry_find_plugin(engine->registry, name, (SourceLocation){}, error);
}

bool tinct_plugin_name_is_valid(const char *name) {
    return name && plugin_name_is_valid(name, strlen(name));
}

bool tinct_plugin_check(const char *path, double timeout_seconds, TinctCheckReport *report,
                        TinctError *error) {
    if (!check_argument(path, error) || !check_argument(report, error))
        return false;
    *report = (TinctCheckReport){};
    if (!(timeout_seconds >= 0))
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "%s: timeout_seconds must be >= 0, not %g",
                         __func__, timeout_seconds);
    return validate_plugin(path, timeout_seconds > 0 ? timeout_seconds : DEFAULT_CHECK_TIMEOUT_SECONDS,
                           report, error);
}
