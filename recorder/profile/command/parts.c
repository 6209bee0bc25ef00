#include "recorder/profile/command/command.h"

#include "format/files.h"
#include "recorder/code/images/whole_files.h"
#include "recorder/config/budget/profile.h"
#include "recorder/config/settings.h"
#include "recorder/launcher/machine.h"
#include "support/message.h"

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

bool inject_collector(const char *parts, uint64_t interval_cycles) {
    char *cupti = find_cupti_library();
    bool is_injected = cupti && set_variable(CUPTI_VARIABLE, cupti) &&
                       set_variable(PARTS_VARIABLE, parts) &&
                       set_number(INTERVAL_VARIABLE, interval_cycles) &&
                       set_library(INJECTION_VARIABLE, COLLECTOR_LIBRARY, "the profiler");
    free(cupti);
    return is_injected;
}
