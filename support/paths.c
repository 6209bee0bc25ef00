#include "support/paths.h"

#include "support/message.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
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
    "*-packages/nvidia/cu*/include/*",
    "*/nvidia/cu[0-9][0-9]/include/*",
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

const char *chosen_temporary_directory(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : NULL;
}

const char *temporary_directory(void) {
    const char *chosen = chosen_temporary_directory();
    return chosen ? chosen : P_tmpdir;
}

char *path_beside_program(const char *name) {
    char *program = realpath("/proc/self/exe", NULL);
    char *path = program ? path_beside(program, name) : NULL;
    free(program);
    return path;
}

/* The functions of the C library that list a directory allocate, which a handler must not. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree. */
static bool remove_at(int parent, const char *name) {
    int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return unlinkat(parent, name, 0) == 0 || errno == ENOENT;
    _Alignas(struct dirent64) char entries[4 * sizeof(struct dirent64)];
    for (long size; (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_at(directory, entry->d_name);
            offset += entry->d_reclen;
        }
    }
    close(directory);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

bool remove_tree(const char *path) {
    return remove_at(AT_FDCWD, path);
}
