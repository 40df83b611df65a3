#include "plugin/host_services.h"

#include "base/limits.h"
#include "image/texture.h"

#include <string.h>

typedef const void *(*SharedDataBuilder)(const TinctHost *host);

typedef struct SharedData {
    uintptr_t builder_key[2]; // the builder's address, and TinctHost.linear
    HostServices services;    // owns the builder's allocations
    const void *built_data;
    size_t reference_count;
} SharedData;

static_assert(offsetof(HostServices, host) == 0);

static HostServices *get_services(const TinctHost *host) {
    return (HostServices *)host;
}

// Retains an earlier, more specific error.
static void *report_allocation_failure(HostServices *services) {
    if (services->error && !services->error->message[0])
        set_memory_error(services->error);
    return nullptr;
}

void *host_services_track_allocation(HostServices *services, void *block) {
    if (block && array_push(&services->allocations, block))
        return block;
    free(block);
    return report_allocation_failure(services);
}

static void *allocate_for_plugin(const TinctHost *host, size_t byte_count) {
    void *block = host_services_track_allocation(get_services(host), allocate_aligned(byte_count, 1));
    return block ? memset(block, 0, byte_count + SIMD_PADDING) : nullptr;
}

static const TinctTexture *make_texture(const TinctHost *host, const float *rgba, int32_t width,
                                        int32_t height, TinctTexelFormat format, TinctSampler sampler) {
    HostServices *services = get_services(host);
    if (!rgba || width < 1 || height < 1 || MAX(width, height) > MAX_TEXTURE_DIMENSION ||
        width * height > MAX_TEXTURE_PIXELS || (unsigned)format > TINCT_TEXEL_F32) {
        set_error(services->error, TINCT_ERROR_PLUGIN,
                  "make_texture: invalid arguments (width=%d, height=%d, format=%d%s); rgba must not be "
                  "NULL, format must be a TinctTexelFormat, width and height must be from 1 to %d, and width "
                  "* height must be <= %d",
                  width, height, format, rgba ? "" : ", rgba=NULL", MAX_TEXTURE_DIMENSION,
                  MAX_TEXTURE_PIXELS);
        return nullptr;
    }
    return host_services_track_allocation(
        services, texture_create_from_floats(rgba, width, height, format, sampler, services->error));
}

PRINTF_LIKE(2) static bool record_plugin_error(const TinctHost *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_error_va(get_services(host)->error, TINCT_ERROR_PLUGIN, (SourceLocation){}, format, arguments);
    va_end(arguments);
    return false;
}

// ---- Shared data ----

// NOLINTNEXTLINE(misc-no-recursion): a builder may use shared data
static void destroy_shared_data(SharedData *shared_record) {
    host_services_release(&shared_record->services);
    free(shared_record);
}

static SharedData *create_shared_data(HostServices *requesting_services, SharedDataBuilder build,
                                      const uintptr_t builder_key[2]) {
    SharedData *shared_record = malloc(sizeof *shared_record);
    if (!shared_record)
        return report_allocation_failure(requesting_services);
    *shared_record = (SharedData){.builder_key = {builder_key[0], builder_key[1]},
                                  .services = host_services_make(requesting_services->host.linear,
                                                                 requesting_services->shared_data_cache,
                                                                 requesting_services->error)};
    shared_record->built_data = build(&shared_record->services.host);
    shared_record->services.error = nullptr;
    if (shared_record->built_data &&
        string_map_insert_bytes(requesting_services->shared_data_cache, shared_record->builder_key,
                                sizeof shared_record->builder_key, shared_record))
        return shared_record;
    if (shared_record->built_data)
        report_allocation_failure(requesting_services);
    destroy_shared_data(shared_record);
    return nullptr;
}

static const void *get_shared_data(const TinctHost *host, SharedDataBuilder build) {
    HostServices *services = get_services(host);
    if (!build) {
        set_error(services->error, TINCT_ERROR_PLUGIN, "get_shared_data: build must not be NULL");
        return nullptr;
    }
    if (!array_reserve(&services->shared_references, services->shared_references.count + 1))
        return report_allocation_failure(services);
    const uintptr_t builder_key[2] = {(uintptr_t)build, host->linear};
    SharedData *shared_record =
        string_map_find_bytes(services->shared_data_cache, builder_key, sizeof builder_key);
    if (!shared_record)
        shared_record = create_shared_data(services, build, builder_key);
    if (!shared_record)
        return nullptr;
    shared_record->reference_count++;
    services->shared_references.items[services->shared_references.count++] = shared_record;
    return shared_record->built_data;
}

// ---- Lifetime ----

HostServices host_services_make(bool is_linear, StringMap *shared_data_cache, TinctError *error) {
    return (HostServices){.host = {.linear = is_linear,
                                   .allocate = allocate_for_plugin,
                                   .make_texture = make_texture,
                                   .fail = record_plugin_error,
                                   .get_shared_data = get_shared_data},
                          .error = error,
                          .shared_data_cache = shared_data_cache};
}

// NOLINTNEXTLINE(misc-no-recursion): a builder may use shared data
void host_services_release(HostServices *services) {
    for (size_t i = 0; i < services->shared_references.count; i++) {
        SharedData *shared_record = services->shared_references.items[i];
        if (--shared_record->reference_count == 0)
            destroy_shared_data(string_map_remove_bytes(
                services->shared_data_cache, shared_record->builder_key, sizeof shared_record->builder_key));
    }
    for (size_t i = 0; i < services->allocations.count; i++)
        free(services->allocations.items[i]);
    free(services->shared_references.items);
    free(services->allocations.items);
}
