/* An entry is a file, named by its key, with the bytes and then their checksum. It appears by
 * renaming, so there are no locks, and its modification time is that of its last use. */
#include "recorder/code/images/assembler.h"

#include "recorder/code/images/whole_files.h"
#include "support/text.h"
#include "support/vector.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHE_BYTES (UINT64_C(1) << 30)
#define ENTRY_SUFFIX ".cubin"

enum {
    KEY_DIGITS = 32,
};

/* A relative directory would move with the program's own. */
static const char *absolute_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

static bool entry_path(XXH128_hash_t key, const char *suffix, char path[PATH_MAX]) {
    const char *caches = absolute_variable("XDG_CACHE_HOME");
    const char *base = caches ? caches : absolute_variable("HOME");
    return base && snprintf(path, PATH_MAX, "%s%s/racetape/%016" PRIx64 "%016" PRIx64 "%s", base,
                            caches ? "" : "/.cache", key.high64, key.low64, suffix) < PATH_MAX;
}

/* With the key in it, a file under the wrong name counts as damaged. */
static uint64_t checksum(XXH128_hash_t key, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, key.low64);
}

static bool ends_with_checksum(XXH128_hash_t key, const char *bytes, size_t size) {
    uint64_t sum = 0;
    if (size < sizeof sum)
        return false;
    memcpy(&sum, bytes + size - sizeof sum, sizeof sum);
    return sum == checksum(key, bytes, size - sizeof sum);
}

/* Anyone can compute a checksum, so an entry that another user could have written is never run. */
static int open_own_entry(const char *path) {
    struct stat info;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0 || (fstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
                     !(info.st_mode & (S_IWGRP | S_IWOTH))))
        return file;
    close(file);
    return -1;
}

void *cache_load(XXH128_hash_t key, size_t *size) {
    char path[PATH_MAX];
    int file = entry_path(key, ENTRY_SUFFIX, path) ? open_own_entry(path) : -1;
    if (file < 0)
        return NULL;
    size_t file_size = 0;
    char *bytes = read_whole_file(file, &file_size);
    futimens(file, NULL);
    close(file);
    if (!bytes || !ends_with_checksum(key, bytes, file_size)) {
        free(bytes);
        return NULL;
    }
    *size = file_size - sizeof(uint64_t);
    return bytes;
}

/* Also the unfinished ones, which a killed process may have left. */
static bool is_entry(const FTSENT *file) {
    return file->fts_info == FTS_F && strspn(file->fts_name, "0123456789abcdef") == KEY_DIGITS &&
           starts_with(file->fts_name + KEY_DIGITS, ENTRY_SUFFIX);
}

static int compare_latest_first(const FTSENT **left, const FTSENT **right) {
    struct timespec a = is_entry(*left) ? (*left)->fts_statp->st_mtim : (struct timespec){0};
    struct timespec b = is_entry(*right) ? (*right)->fts_statp->st_mtim : (struct timespec){0};
    return a.tv_sec != b.tv_sec ? COMPARE(b.tv_sec, a.tv_sec) : COMPARE(b.tv_nsec, a.tv_nsec);
}

static void drop_oldest(char *directory) {
    FTS *walk = fts_open((char *[]){directory, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         compare_latest_first);
    if (!walk)
        return;
    uint64_t total = 0;
    for (const FTSENT *file; (file = fts_read(walk));)
        if (file->fts_level == 1 && is_entry(file) &&
            (total += (uint64_t)file->fts_statp->st_size) > CACHE_BYTES)
            unlink(file->fts_path);
    fts_close(walk);
}

/* They are private, since the entries hold the user's code and get run. */
static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

void cache_store(XXH128_hash_t key, const void *bytes, size_t size) {
    char path[PATH_MAX];
    char unfinished[PATH_MAX];
    if (!entry_path(key, ENTRY_SUFFIX, path) ||
        !entry_path(key, ENTRY_SUFFIX ".XXXXXX", unfinished))
        return;
    make_parents(path);
    int file = mkostemp(unfinished, O_CLOEXEC);
    if (file < 0)
        return;
    uint64_t sum = checksum(key, bytes, size);
    bool written = write_whole(file, bytes, size) && write_whole(file, &sum, sizeof sum);
    if (close(file) != 0 || !written || rename(unfinished, path) != 0)
        unlink(unfinished);
    drop_oldest(dirname(path));
}
