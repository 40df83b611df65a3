// The implementation of TinctHost, and the owner of all memory that the services allocate for a plugin.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/string_map.h"

#include <tinct/plugin.h>

typedef struct HostServices {
    TinctHost host;
    TinctError *error;            // receives the errors of the services; nullptr outside create and prepare
    StringMap *shared_data_cache; // for get_shared_data; the map is empty once all users are released
    ARRAY(void *) allocations;
    ARRAY(struct SharedData *) shared_references;
} HostServices;

HostServices host_services_make(bool is_linear, StringMap *shared_data_cache, TinctError *error);
void host_services_release(HostServices *services);

// Transfers ownership of `block`, which may be nullptr, to `services`. On failure, frees `block` and
// returns nullptr.
void *host_services_track_allocation(HostServices *services, void *block);
