// The outermost stack frame inside a plugin belongs to the entry point that the host called, or to a jump
// target of that entry point: a tail call, or a cold section split off by the compiler.
#include "plugin/crash_location.h"

#include "plugin/module.h"

#include <dlfcn.h>
#include <string.h>
#include <ucontext.h>
#include <unwind.h>

constexpr int MAX_JUMP_DEPTH = 3;
constexpr int MAX_STACK_FRAMES = 1 << 22; // bounds the walk of a corrupted stack

typedef struct StackWalk {
    const PluginRegistry *registry;
    int frame_count;
    const PluginModule *module;    // of the outermost plugin frame visited
    const uint8_t *function_start; // the start address of that frame's function
} StackWalk;

static const void *find_shared_object(const void *address) {
    struct dl_find_object object_info;
    return _dl_find_object((void *)address, &object_info) == 0 ? object_info.dlfo_map_start : nullptr;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *stack_walk) {
    StackWalk *walk = stack_walk;
    const uint8_t *address = (const uint8_t *)_Unwind_GetIP(context); // NOLINT(performance-no-int-to-ptr)
    const void *shared_object = find_shared_object(address);
    const PluginModule *module;
    for (size_t i = 0; shared_object && (module = registry_get_module(walk->registry, i)); i++) {
        if (find_shared_object(module->exported_descriptor) == shared_object) {
            walk->module = module;
            walk->function_start =
                (const uint8_t *)_Unwind_GetRegionStart(context); // NOLINT(performance-no-int-to-ptr)
        }
    }
    return ++walk->frame_count < MAX_STACK_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// _Unwind_FindEnclosingFunction takes a return address, and looks up the preceding byte.
static const uint8_t *find_function(const uint8_t *address) {
    return _Unwind_FindEnclosingFunction((void *)(address + 1));
}

// Returns the target of the direct jump that ends at `instruction_end`, or nullptr. `function_start` is the
// function's address. Instruction boundaries are unknown on x86-64, so a short jump is accepted only if its
// target is the start of a function.
static const uint8_t *decode_jump(const uint8_t *function_start, const uint8_t *instruction_end) {
    int32_t last_word = 0;
    if (instruction_end - function_start >= 4)
        memcpy(&last_word, instruction_end - 4, sizeof last_word);
#ifdef __x86_64__
    if ((instruction_end - function_start >= 5 && instruction_end[-5] == 0xe9) ||
        (instruction_end - function_start >= 6 && instruction_end[-6] == 0x0f &&
         instruction_end[-5] >> 4 == 8))
        return instruction_end + last_word;
    if (instruction_end - function_start >= 2 && instruction_end[-2] == 0xeb &&
        find_function(instruction_end + (int8_t)instruction_end[-1]) ==
            instruction_end + (int8_t)instruction_end[-1])
        return instruction_end + (int8_t)instruction_end[-1];
#elifdef __aarch64__
    if ((instruction_end - function_start) % 4 == 0 && last_word >> 26 == 5)
        return instruction_end - 4 + ((int32_t)((uint32_t)last_word << 6) >> 4);
#endif
    return nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion): `jump_count` bounds the depth
static bool is_reachable(const uint8_t *function_start, const uint8_t *target_function, int jump_count) {
    if (jump_count == 0)
        return function_start == target_function;
    for (const uint8_t *code_address = function_start; find_function(code_address) == function_start;
         code_address++) {
        const uint8_t *jump_target = decode_jump(function_start, code_address + 1);
        const uint8_t *successor = jump_target ? find_function(jump_target) : nullptr;
        if (successor && successor != function_start &&
            is_reachable(successor, target_function, jump_count - 1))
            return true;
    }
    return false;
}

// Entry points that share their code cannot be distinguished, and are joined with "or".
static void write_stage_name(const TinctPlugin *plugin, const uint8_t *function_start, char *stage_name) {
#define ENTRY_POINT(member)                      \
    {                                            \
        #member, (const uint8_t *)plugin->member \
    }
    const struct {
        const char *name;
        const uint8_t *function_start;
    } entry_points[] = {ENTRY_POINT(create),          ENTRY_POINT(destroy),
                        ENTRY_POINT(prepare),         ENTRY_POINT(plan),
                        ENTRY_POINT(deform),          ENTRY_POINT(displace),
                        ENTRY_POINT(shade_vertices),  ENTRY_POINT(shade_faces),
                        ENTRY_POINT(shade_fragments), ENTRY_POINT(cover_fragments),
                        ENTRY_POINT(plan_effect),     ENTRY_POINT(prefilter_pixels),
                        ENTRY_POINT(shade_pixels),    ENTRY_POINT(shade_material),
                        ENTRY_POINT(shade_roots),     ENTRY_POINT(emit_curves)};
#undef ENTRY_POINT
    char *name_end = stage_name;
    for (int jump_count = 0; jump_count <= MAX_JUMP_DEPTH && name_end == stage_name; jump_count++)
        for (size_t i = 0; i < COUNT_OF(entry_points); i++)
            if (entry_points[i].function_start &&
                is_reachable(entry_points[i].function_start, function_start, jump_count))
                name_end =
                    stpcpy(stpcpy(name_end, name_end == stage_name ? "" : " or "), entry_points[i].name);
    if (name_end == stage_name)
        stpcpy(stage_name, "an unknown stage");
}

// After a call through an invalid function pointer, the program counter has no unwind information. Restores
// the caller's registers, with the program counter inside the call instruction.
static void unwind_invalid_call(mcontext_t *registers) {
    // NOLINTBEGIN(performance-no-int-to-ptr)
#ifdef __x86_64__
    if (!find_shared_object((const void *)registers->gregs[REG_RIP])) {
        registers->gregs[REG_RIP] = *(const greg_t *)registers->gregs[REG_RSP] - 1;
        registers->gregs[REG_RSP] += (greg_t)sizeof(greg_t);
    }
#elifdef __aarch64__
    if (!find_shared_object((const void *)registers->pc))
        registers->pc = registers->regs[30] - 4;
#endif
    // NOLINTEND(performance-no-int-to-ptr)
}

bool find_plugin_crash_location(const PluginRegistry *registry, void *signal_context,
                                PluginCrashLocation *crash_location) {
    unwind_invalid_call(&((ucontext_t *)signal_context)->uc_mcontext);
    StackWalk walk = {.registry = registry};
    _Unwind_Backtrace(visit_frame, &walk);
    if (!walk.module)
        return false;
    crash_location->plugin_name = walk.module->plugin.name;
    write_stage_name(&walk.module->plugin, walk.function_start, crash_location->stage_name);
    return true;
}
