#include "support/support.h"

#include "base/cgroup.h"
#include "base/cpu.h"

#include <limits.h>
#include <sched.h>

static int read_cpu_quota(const char *mount_name, const char *membership_text) {
    return cgroup_get_cpu_quota(write_temporary_text("membership", membership_text),
                                get_temporary_path(mount_name));
}

static void test_quota_is_minimum_over_ancestor_groups(void **) {
    write_temporary_text("v2/jobs/cpu.max", "250000 100000\n");
    write_temporary_text("v2/jobs/wide/cpu.max", "max 100000\n");
    write_temporary_text("v2/jobs/narrow/cpu.max", "50000 100000\n");
    assert_int_equal(read_cpu_quota("v2", "0::/jobs/wide\n"), 3);
    assert_int_equal(read_cpu_quota("v2", "0::/jobs/narrow\n"), 1);
    assert_int_equal(read_cpu_quota("v2", "0::/\n"), INT_MAX);
}

static void test_version_1_container_quota_is_read_from_root_group(void **) {
    const char *membership_text = "5:cpuset:/\n4:cpuacct,cpu:/docker/3f2a\n0::/\n";
    write_temporary_text("v1/cpu/cpu.cfs_period_us", "100000\n");
    write_temporary_text("v1/cpu/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(read_cpu_quota("v1", membership_text), 2);
    assert_int_equal(read_cpu_quota("v1", "5:cpuset:/\n"), INT_MAX);
    write_temporary_text("v1/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(read_cpu_quota("v1", membership_text), INT_MAX);
    assert_int_equal(cgroup_get_cpu_quota(get_temporary_path("absent"), get_temporary_path("v1")), INT_MAX);
}

static void test_core_count_matches_affinity_mask(void **) {
    cpu_set_t affinity_mask;
    CPU_ZERO(&affinity_mask);
    CPU_SET(sched_getcpu(), &affinity_mask);
    assert_int_equal(sched_setaffinity(0, sizeof affinity_mask, &affinity_mask), 0);
    assert_int_equal(cpu_get_core_count(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_quota_is_minimum_over_ancestor_groups),
        cmocka_unit_test(test_version_1_container_quota_is_read_from_root_group),
        cmocka_unit_test(test_core_count_matches_affinity_mask),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
