#include "support/paths.h"

#include "support/message.h"

#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Paths are those of the machine that compiled the program, so only their form can tell. */
static const char *const system_sources[] = {
    "/usr/include/*",
    "/usr/lib/*",
    "/usr/local/cuda*/include/*",
    "/opt/cuda*/include/*",
    "/opt/nvidia/*/include/*",
    "*/bin/../*include/*",
    "*/targets/*-linux/*include/*",
    "*/nvidia/cu*/include/*",
    "*/include/c++/*",
    "*/include/cccl/*",
    "*/libcudacxx/include/*",
    "*/tmpxft_*",
    "*.cudafe1.stub.c",
};

bool is_system_source(const char *path) {
    for (size_t i = 0; i < COUNT_OF(system_sources); i++)
        if (fnmatch(system_sources[i], path, 0) == 0)
            return true;
    return false;
}

char *path_beside(const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    char *path = NULL;
    int length = slash ? (int)(slash + 1 - file) : 0;
    return asprintf(&path, "%.*s%s", length, file, name) < 0 ? NULL : path;
}

char *path_beside_program(const char *name) {
    char *program = realpath("/proc/self/exe", NULL);
    char *path = program ? path_beside(program, name) : NULL;
    free(program);
    return path;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)type, (void)place;
    remove(path);
    return 0;
}

bool remove_tree(const char *path) {
    return nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0 && access(path, F_OK) != 0;
}
