#include "base/memory.h"
#include "crashing_plugin.h"
#include "plugin/crash_location.h"
#include "probe.h"
#include "support/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static PluginRegistry *registry;
static char *crash_report; // shared with the child process

static void handle_crash(int, siginfo_t *, void *signal_context) {
    PluginCrashLocation crash_location;
    if (find_plugin_crash_location(registry, signal_context, &crash_location))
        stpcpy(stpcpy(stpcpy(crash_report, crash_location.plugin_name), ": "), crash_location.stage_name);
    else
        stpcpy(crash_report, "no plugin");
    _exit(0);
}

static void call_entry_point(const TinctPlugin *plugin, const char *entry_point_name, CrashKind crash_kind) {
    if (strcmp(entry_point_name, "create") == 0)
        plugin->create(&crash_kind, nullptr);
    else if (strcmp(entry_point_name, "prepare") == 0)
        plugin->prepare(&crash_kind, nullptr, &(float){}, nullptr);
    else if (strcmp(entry_point_name, "plan") == 0)
        plugin->plan(&crash_kind, nullptr, nullptr);
    else if (strcmp(entry_point_name, "shade_vertices") == 0)
        plugin->shade_vertices(&crash_kind, nullptr);
    else if (strcmp(entry_point_name, "shade_fragments") == 0)
        plugin->shade_fragments(&crash_kind, nullptr);
    else
        abort();
}

static const char *capture_crash_report(const char *entry_point_name, CrashKind crash_kind) {
    static char signal_stack[1 << 16];
    const TinctPlugin *plugin = registry_find_plugin(registry, "crashing", (SourceLocation){}, nullptr);
    assert_non_null(plugin);
    *crash_report = '\0';
    const pid_t child_pid = fork();
    if (child_pid == 0) {
        const struct sigaction action = {.sa_sigaction = handle_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, nullptr);
        sigaction(SIGSEGV, &action, nullptr);
        sigaction(SIGABRT, &action, nullptr);
        call_entry_point(plugin, entry_point_name, crash_kind);
        _exit(1);
    }
    int wait_status = -1;
    assert_int_equal(waitpid(child_pid, &wait_status, 0), child_pid);
    assert_int_equal(wait_status, 0);
    return crash_report;
}

static void test_crash_location_names_plugin_and_stage(void **) {
    const char *const entry_point_names[] = {"create", "prepare", "plan", "shade_vertices",
                                             "shade_fragments"};
    for (size_t i = 0; i < COUNT_OF(entry_point_names); i++)
        for (CrashKind crash_kind = 0; crash_kind < CRASH_KIND_COUNT; crash_kind++)
            assert_string_equal(capture_crash_report(entry_point_names[i], crash_kind),
                                format_string("crashing: %s", entry_point_names[i]));
}

static void test_crash_location_ignores_crash_outside_plugins(void **) {
    assert_string_equal(capture_crash_report("host", CRASH_ABORT), "no plugin");
}

static int set_up_registry(void **) {
    registry = registry_create((const char *[]){PROBE_DIR, nullptr}, TINCT_ISA_BASELINE, nullptr);
    crash_report = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    // A second module checks that stack frames are attributed to the correct module.
    return crash_report == MAP_FAILED || !registry ||
           !registry_find_plugin(registry, "probe", (SourceLocation){}, nullptr);
}

static int tear_down_registry(void **) {
    registry_destroy(registry);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_crash_location_names_plugin_and_stage),
        cmocka_unit_test(test_crash_location_ignores_crash_outside_plugins),
    };
    return cmocka_run_group_tests(tests, set_up_registry, tear_down_registry);
}
