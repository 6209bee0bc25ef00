#include "analyzer/database/output.h"

#include "analyzer/base/file_kinds.h"
#include "analyzer/base/memory.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/permissions.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

enum {
    DATABASE_MODE = 0644,
};

char *draft_path_of(const char *path) {
    return format_text("%s.%d.draft", path, (int)getpid());
}

char *stale_path_of(const char *path) {
    return format_text("%s.stale", path);
}

/* An empty file, as mktemp makes it, has nothing to lose. */
static bool is_replaceable(const char *path) {
    struct stat info;
    uint32_t application = application_id_of(path);
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
           (!info.st_size || application == APPLICATION_ID || application == CACHE_APPLICATION_ID);
}

bool claim_output(struct output *output, bool force) {
    const char *path = output->path;
    output->replaced = (struct stat){0};
    bool exists = lstat(path, &output->replaced) == 0;
    mode_t mode = output->replaced.st_mode;
    char *directory = not_null(path_beside(path, "."));
    bool may = false;
    if (exists && !S_ISREG(mode) && !S_ISLNK(mode))
        message("will not replace %s: it is no regular file", path);
    else if (exists && !force)
        message("%s exists; --force replaces it", path);
    else if (exists && !is_replaceable(path))
        message("will not replace %s: it is not a racetape database", path);
    else if (access(directory, W_OK) != 0)
        message("cannot create %s: %s", path, strerror(errno));
    else
        may = true;
    free(directory);
    return may;
}

static bool has_replaced_file(const struct output *output) {
    const struct stat *then = &output->replaced;
    struct stat now;
    return then->st_mode && lstat(output->path, &now) == 0 && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static bool refuse_newcomer(const char *path) {
    message("will not replace %s: it has appeared or changed since this command began", path);
    return false;
}

bool is_still_claimed(const struct output *output) {
    struct stat info;
    return lstat(output->path, &info) != 0 || has_replaced_file(output) ||
           refuse_newcomer(output->path);
}

/* NFS takes no flags, but has links. */
static bool rename_unless_taken(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && link(from, to) == 0 && unlink(from) == 0);
}

static mode_t mode_for(const struct output *output, const char *stale, gid_t group) {
    mode_t denied = umask(0);
    umask(denied);
    for (char *const *input = output->inputs; input && *input; input++)
        denied |= denied_by(*input, group);
    return DATABASE_MODE & ~(denied | denied_by(output->path, group) | denied_by(stale, group));
}

/* Their commands were killed, or will find the place taken. */
static void remove_other_drafts(const char *path) {
    char *name = not_null(path_beside(path, "."));
    DIR *directory = opendir(name);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (starts_with(entry->d_name, basename(path)) &&
            fnmatch(".+([0-9]).draft", entry->d_name + strlen(basename(path)), FNM_EXTMATCH) == 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    if (directory)
        closedir(directory);
    free(name);
}

bool place_output(struct output *output, const char *draft) {
    const char *path = output->path;
    char *stale = stale_path_of(path);
    struct stat info;
    int file = open(draft, O_RDONLY | O_CLOEXEC);
    bool is_placed =
        file >= 0 && (output->is_temporary || fsync(file) == 0) && fstat(file, &info) == 0;
    if (is_placed) {
        fchmod(file, mode_for(output, stale, info.st_gid));
        is_placed =
            has_replaced_file(output) ? rename(draft, path) == 0 : rename_unless_taken(draft, path);
    }
    int error = errno;
    if (is_placed) {
        lstat(path, &output->replaced);
        remove_other_drafts(path);
    } else if (is_still_claimed(output)) {
        message("cannot create %s: %s", path, strerror(error));
    }
    if (file >= 0)
        close(file);
    free(stale);
    return is_placed;
}

bool set_aside(struct output *output) {
    if (!has_replaced_file(output))
        return true;
    char *stale = stale_path_of(output->path);
    /* Another task of the same job may have been faster. */
    bool is_aside = claim_output(&(struct output){stale}, true);
    if (is_aside && rename(output->path, stale) != 0 && errno != ENOENT) {
        message("cannot rename %s: %s", output->path, strerror(errno));
        is_aside = false;
    }
    free(stale);
    return is_aside;
}

void remove_stale(const char *path) {
    char *stale = stale_path_of(path);
    if (is_replaceable(stale))
        unlink(stale);
    free(stale);
}
