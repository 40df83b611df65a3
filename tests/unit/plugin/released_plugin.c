// A plugin with the descriptor layout of release 0.1.0. The source includes no Tinct header, so the plugin
// remains equivalent to a binary built against that release.
#include <stddef.h>
#include <stdint.h>

typedef struct ReleasedDescriptor {
    uint32_t abi_version, size, isa;
    const struct ReleasedDescriptor *variants[3];
    const char *name, *help;
    const void *params;
    size_t state_size;
    int32_t attribute_count;
    void (*create)(void), (*destroy)(void), (*prepare)(void), (*plan)(void);
    void (*deform)(void), (*displace)(void), (*shade_vertices)(void), (*shade_faces)(void);
    void (*shade_fragments)(void), (*cover_fragments)(void);
} ReleasedDescriptor;

// Nonzero bytes follow the descriptor, so that a host that reads past `size` is detected.
typedef struct PoisonedDescriptor {
    ReleasedDescriptor descriptor;
    uint64_t poison[2];
} PoisonedDescriptor;

static void run_empty_stage(void) {
}

#define COMMON_MEMBERS                                                        \
    .abi_version = 1, .size = sizeof(ReleasedDescriptor), .name = "released", \
    .shade_fragments = run_empty_stage, .cover_fragments = run_empty_stage

static const PoisonedDescriptor avx2_variant = {{COMMON_MEMBERS, .isa = 1, .help = "avx2"},
                                                {UINT64_MAX, UINT64_MAX}};

[[gnu::visibility("default")]] const PoisonedDescriptor tinct_plugin = {
    {COMMON_MEMBERS, .variants = {nullptr, &avx2_variant.descriptor}, .help = "baseline"},
    {UINT64_MAX, UINT64_MAX}};
