#include "recorder/profile/command/parts.h"

#include "format/files.h"
#include "recorder/code/images/whole_files.h"
#include "recorder/config/budget/profile_file.h"
#include "recorder/config/settings.h"
#include "recorder/launcher/machine.h"
#include "recorder/profile/command/attribution.h"
#include "support/message.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *create_parts(const char *output) {
    char *name = NULL;
    if (asprintf(&name, "%s.XXXXXX", output) < 0)
        name = NULL;
    char *directory = name && mkdtemp(name) ? realpath(name, NULL) : NULL;
    if (!directory)
        message("cannot create a directory beside %s: %s", output, strerror(errno));
    free(name);
    return directory;
}

static bool gather_cubin(struct profile *profile, const char *path) {
    size_t size = 0;
    char *image = read_file_at(path, &size);
    bool is_gathered =
        image && attribute_to_cubin(profile, strtoull(basename(path), NULL, 16), image, size);
    if (!is_gathered)
        message("cannot read %s: %s", path, strerror(errno));
    free(image);
    return is_gathered;
}

static bool gather_files(const char *directory, const char *suffix, struct profile *profile,
                         bool (*gather)(struct profile *, const char *)) {
    struct dirent **entries = NULL;
    int count = rt_list_directory(directory, &entries);
    bool is_whole = count >= 0;
    if (!is_whole)
        message("cannot read %s: %s", directory, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *dot = strrchr(entries[i]->d_name, '.');
        if (!dot || strcmp(dot, suffix) != 0)
            continue;
        char *path = rt_join_path(directory, entries[i]->d_name);
        is_whole &= path && gather(profile, path);
        free(path);
    }
    rt_free_listing(entries, count);
    return is_whole;
}

bool gather_parts(const char *directory, struct profile *profile) {
    char *marker = rt_join_path(directory, FAILURE_MARKER);
    bool is_whole = marker && access(marker, F_OK) != 0;
    free(marker);
    is_whole &= gather_files(directory, PART_SUFFIX, profile, profile_load);
    is_whole &= gather_files(directory, CUBIN_SUFFIX, profile, gather_cubin);
    if (attribute_the_rest(profile))
        return is_whole;
    message("cannot place the samples: %s", strerror(errno));
    return false;
}

static bool export_all(const char *collector, const char *cupti, const char *parts,
                       uint64_t interval_cycles) {
    char interval[32];
    snprintf(interval, sizeof interval, "%" PRIu64, interval_cycles);
    if (!collector || setenv(INJECTION_VARIABLE, collector, 1) != 0 ||
        setenv(CUPTI_VARIABLE, cupti, 1) != 0 || setenv(PARTS_VARIABLE, parts, 1) != 0 ||
        setenv(INTERVAL_VARIABLE, interval, 1) != 0) {
        message("cannot set up the program's environment: %s", strerror(errno));
        return false;
    }
    if (dlopen(collector, RTLD_NOW | RTLD_LOCAL)) /* The driver would fail in silence. */
        return true;
    message("cannot load the profiler: %s. Install what is missing, or reinstall racetape",
            dlerror());
    return false;
}

bool inject_collector(const char *parts, uint64_t interval_cycles) {
    char *cupti = find_cupti_library();
    char *collector = path_beside_program(COLLECTOR_LIBRARY);
    bool is_injected = cupti && export_all(collector, cupti, parts, interval_cycles);
    free(collector);
    free(cupti);
    return is_injected;
}
