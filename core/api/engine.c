#include "api/api.h"
#include "base/cpu.h"

const char *tinct_version(void) {
    return TINCT_VERSION;
}

static bool initialize_engine(TinctEngine *engine, const TinctEngineOptions *options, TinctError *error) {
    if (options->threads < 0 || options->threads > MAX_THREADS)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "threads must be from 1 to %d, or 0 for one per core, not %d", MAX_THREADS,
                         options->threads);
    engine->reporter = (Reporter){.on_warning = options->on_warning, .user = options->user};
    if (!cpu_select_isa(&engine->isa, error))
        return false;
    engine->registry = registry_create(options->plugin_dirs, engine->isa, error);
    if (!engine->registry)
        return false;
    engine->pool = thread_pool_create(
        options->threads ? options->threads : MIN(cpu_get_core_count(), MAX_THREADS), error);
    return engine->pool != nullptr;
}

TinctEngine *tinct_engine_create(const TinctEngineOptions *options, TinctError *error) {
    TinctEngine *engine = allocate_zeroed(1, sizeof *engine);
    if (!engine) {
        set_memory_error(error);
        return nullptr;
    }
    if (initialize_engine(engine, options ? options : &(TinctEngineOptions){}, error))
        return engine;
    tinct_engine_destroy(engine);
    return nullptr;
}

void tinct_engine_destroy(TinctEngine *engine) {
    if (!engine)
        return;
    thread_pool_destroy(engine->pool);
    environment_destroy(engine->studio_environment);
    if (engine->registry)
        registry_destroy(engine->registry);
    free(engine);
}

TinctEngineInfo tinct_engine_info(const TinctEngine *engine) {
    if (!engine)
        return (TinctEngineInfo){};
    return (TinctEngineInfo){thread_pool_get_thread_count(engine->pool), engine->isa,
                             cpu_get_isa_name(engine->isa)};
}

void tinct_engine_cancel(TinctEngine *engine) {
    if (engine)
        atomic_store(&engine->cancellation_flag, true);
}

void tinct_engine_resume(TinctEngine *engine) {
    if (engine)
        atomic_store(&engine->cancellation_flag, false);
}
