#include "sys/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Tests build this file with another.
#ifndef FILE_ROOT
#define FILE_ROOT ""
#endif

// Finds the first line that starts with `prefix`, and gives the rest of it.
static bool read_line(const char *folder, const char *name, const char *prefix, char *rest,
                      size_t size) {
    char line[PATH_MAX + 64];
    (void)snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    (void)fclose(file);
    if (found) {
        const char *start = line + strlen(prefix);
        (void)snprintf(rest, size, "%.*s", (int)strcspn(start, "\n"), start);
    }
    return found;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// 0 if the number is missing, or is "max" or -1.
static size_t read_number(const char *folder, const char *name, const char *prefix) {
    char text[64];
    long long number =
        read_line(folder, name, prefix, text, sizeof text) ? strtoll(text, NULL, 10) : 0;
    return number < 0 ? 0 : (size_t)number;
}

// Each line is "number:controllers:path". Version 2 has one line, with no controllers.
static void find_own_group(const char *controller, char *path, size_t size) {
    FILE *file = fopen(FILE_ROOT "/proc/self/cgroup", "re");
    char line[PATH_MAX];
    while (file && fgets(line, sizeof line, file)) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        while (rest && controllers)
            if (strcmp(strsep(&controllers, ","), controller) == 0)
                (void)snprintf(path, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        (void)fclose(file);
}

// The tightest limit among the process's control group and its ancestors. In a container the path
// may not exist, and the root is then its own group. Version 2's controller is "".
static size_t cgroup_limit(const char *controller, size_t (*limit_of)(const char *folder)) {
    char folder[PATH_MAX];
    size_t root =
        (size_t)snprintf(folder, sizeof folder, FILE_ROOT "/sys/fs/cgroup/%s", controller);
    find_own_group(controller, folder + root, sizeof folder - root);
    size_t tightest = SIZE_MAX;
    for (;;) {
        tightest = least(tightest, limit_of(folder));
        char *slash = strrchr(folder + root, '/');
        if (!slash)
            return tightest;
        *slash = '\0';
    }
}

static size_t whole_cpus(size_t quota, size_t period) {
    return quota && period ? (quota + period - 1) / period : SIZE_MAX;
}

static size_t cpu_quota(const char *folder) {
    char text[64], *rest = NULL;
    if (!read_line(folder, "cpu.max", "", text, sizeof text))
        return SIZE_MAX;
    size_t quota = strtoull(text, &rest, 10);
    return whole_cpus(quota, strtoull(rest, NULL, 10));
}

static size_t cpu_quota_v1(const char *folder) {
    return whole_cpus(read_number(folder, "cpu.cfs_quota_us", ""),
                      read_number(folder, "cpu.cfs_period_us", ""));
}

// The page cache counts as used, but gives way.
static size_t left_of(size_t limit, size_t used, size_t cached) {
    used -= least(used, cached);
    return limit ? limit - least(limit, used) : SIZE_MAX;
}

// Past memory.high the process is slowed to a crawl, so that is a limit too.
static size_t memory_left(const char *folder) {
    size_t used = read_number(folder, "memory.current", "");
    size_t cached = read_number(folder, "memory.stat", "inactive_file ");
    return least(left_of(read_number(folder, "memory.max", ""), used, cached),
                 left_of(read_number(folder, "memory.high", ""), used, cached));
}

static size_t memory_left_v1(const char *folder) {
    return left_of(read_number(folder, "memory.limit_in_bytes", ""),
                   read_number(folder, "memory.usage_in_bytes", ""),
                   read_number(folder, "memory.stat", "total_inactive_file "));
}

int cw_machine_cpus(void) {
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? (size_t)CPU_COUNT(&allowed)
                      : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)least(cpus, least(cgroup_limit("", cpu_quota), cgroup_limit("cpu", cpu_quota_v1)));
}

size_t cw_machine_available_memory(void) {
    size_t available = read_number(FILE_ROOT "/proc", "meminfo", "MemAvailable:") * 1024;
    return least(available,
                 least(cgroup_limit("", memory_left), cgroup_limit("memory", memory_left_v1)));
}
