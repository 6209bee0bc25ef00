#include "support/permissions.h"

#include <errno.h>
#include <fts.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

static mode_t denied_by_entry(const struct stat *info, gid_t group) {
    mode_t needed = S_ISDIR(info->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    bool admits_others = (info->st_mode & needed) == needed;
    bool admits_group =
        info->st_gid == group ? (info->st_mode >> 3 & needed) == needed : admits_others;
    return (admits_group ? 0 : S_IRWXG) | (admits_others ? 0 : S_IRWXO);
}

mode_t denied_by(const char *source, gid_t group) {
    FTS *walk = fts_open((char *[]){(char *)source, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return S_IRWXG | S_IRWXO;
    mode_t denied = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR)
            denied |= denied_by_entry(entry->fts_statp, group);
        else if (entry->fts_errno != ENOENT)
            denied = S_IRWXG | S_IRWXO;
    }
    fts_close(walk);
    return denied;
}

void restrict_like(const char *path, const char *source) {
    struct stat info;
    if (stat(path, &info) != 0)
        return;
    mode_t denied = denied_by(source, info.st_gid);
    if (info.st_mode & denied)
        chmod(path, info.st_mode & ALLPERMS & ~denied);
}
