// The CPU quota of a container or a service.
#pragma once

// Returns the quota in cores, rounded up, or INT_MAX if there is none. `membership_path` has the format of
// /proc/self/cgroup, and `mount_directory` the layout of /sys/fs/cgroup, in cgroup version 1 or 2.
int cgroup_get_cpu_quota(const char *membership_path, const char *mount_directory);
