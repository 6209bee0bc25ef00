#include "analyzer/base/memory_limit.h"

#include "analyzer/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uint64_t lower(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t read_limit(const char *root, const char *group, const char *name) {
    char *path = format_text("%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    free(path);
    char text[sizeof "18446744073709551615"] = "";
    uint64_t bytes = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return bytes ? bytes : UINT64_MAX;
}

/* A job's limit is often that of a group above its own. */
static uint64_t limit_of_group(const char *root, char *group, const char *name) {
    uint64_t limit = read_limit(root, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = lower(limit, read_limit(root, group, name));
    }
    return limit;
}

uint64_t cgroup_memory_limit(const char *memberships, const char *root) {
    uint64_t limit = UINT64_MAX;
    FILE *file = fopen(memberships, "re");
    char *first_version_root = format_text("%s/memory", root);
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", strlen("0::")) == 0)
            limit = lower(limit, limit_of_group(root, group, "memory.max"));
        else if (group && strstr(line, ":memory:"))
            limit =
                lower(limit, limit_of_group(first_version_root, group, "memory.limit_in_bytes"));
    }
    free(line);
    free(first_version_root);
    if (file)
        fclose(file);
    return limit;
}

uint64_t memory_limit(void) {
    return lower((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(),
                 cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}
