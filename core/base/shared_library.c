#include "base/shared_library.h"

#include <dlfcn.h>
#include <string.h>

static bool resolve_functions(void *handle, const char *const *function_names, char *function_table) {
    for (size_t i = 0; function_names[i]; i++) {
        void *address = dlsym(handle, function_names[i]);
        if (!address)
            return false;
        memcpy(function_table + i * sizeof address, &address, sizeof address);
    }
    return true;
}

bool shared_library_load(const SharedLibrary *library, void *function_table, SourceLocation location,
                         TinctError *error) {
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    const bool is_loaded = (handle && resolve_functions(handle, library->function_names, function_table)) ||
                           set_error_at(error, TINCT_ERROR_UNSUPPORTED, location,
                                        "%s require the library %s, which failed to load (%s); install it",
                                        library->purpose, library->soname, dlerror());
    if (handle)
        dlclose(handle);
    return is_loaded;
}
