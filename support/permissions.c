#include "support/permissions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 2, /* Of the segments in a trace. */
};

static mode_t denied_by_entry(const struct stat *info, gid_t group) {
    mode_t needed = S_ISDIR(info->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    bool admits_others = (info->st_mode & needed) == needed;
    bool admits_group =
        info->st_gid == group ? (info->st_mode >> 3 & needed) == needed : admits_others;
    return (admits_group ? 0 : S_IRWXG) | (admits_others ? 0 : S_IRWXO);
}

/* Not with fts_open, which in glibc crashes if memory runs out. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static mode_t denied_below(int parent, const char *name, gid_t group, unsigned depth) {
    struct stat info;
    if (fstatat(parent, name, &info, 0) != 0)
        return errno == ENOENT ? 0 : S_IRWXG | S_IRWXO;
    mode_t denied = denied_by_entry(&info, group);
    int file = depth < MAX_DEPTH ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (file < 0)
        return denied;
    DIR *directory = fdopendir(file);
    if (!directory) {
        close(file);
        return S_IRWXG | S_IRWXO;
    }
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            denied |= denied_below(file, entry->d_name, group, depth + 1);
    closedir(directory);
    return denied;
}

mode_t denied_by(const char *source, gid_t group) {
    return denied_below(AT_FDCWD, source, group, 0);
}

void restrict_like(const char *path, const char *source) {
    struct stat info;
    if (stat(path, &info) != 0)
        return;
    mode_t denied = denied_by(source, info.st_gid);
    if (info.st_mode & denied)
        chmod(path, info.st_mode & ALLPERMS & ~denied);
}
