#include "tests/faults/injector.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A sanitizer calls these before it has initialised itself. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

/* Defines `name` for the whole program. Its body finds the true one in `next`. */
#define STAND_IN(type, name, parameters, ...)                                                      \
    type failing_##name parameters __asm__(#name);                                                 \
    UNSANITIZED type failing_##name parameters {                                                   \
        static __typeof__(failing_##name) *next;                                                   \
        static _Thread_local bool has_asked;                                                       \
        if (!next && !has_asked) {                                                                 \
            has_asked = true;                                                                      \
            next = __extension__(__typeof__(next)) dlsym(RTLD_NEXT, #name);                        \
        }                                                                                          \
        __VA_ARGS__;                                                                               \
    }

#define FALLIBLE(kind, name, parameters, arguments)                                                \
    STAND_IN(int, name, parameters, return fails(kind) ? -1 : next arguments)

enum {
    MAX_DESCRIPTORS = 256,
};

static struct fault armed;
static _Atomic uint64_t *calls; /* Shared with children. */
static _Atomic int64_t blocks, threads;
static _Thread_local bool was_cut_short, is_spared;

UNSANITIZED int error_of(enum fault_kind kind) {
    return kind == FAULT_ALLOCATION ? ENOMEM : kind == FAULT_WRITE ? EDQUOT : EROFS;
}

UNSANITIZED static bool fails(enum fault_kind kind) {
    if (armed.kind != kind || is_spared)
        return false;
    uint64_t call = ++*calls;
    if (!armed.nth || call < armed.nth || (call > armed.nth && !armed.lasts))
        return false;
    errno = error_of(kind);
    return true;
}

UNSANITIZED static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

/* As on a full disk, one write takes half of its bytes, and only the next fails. */
UNSANITIZED static bool fails_to_write(size_t *size) {
    if (was_cut_short) {
        was_cut_short = false;
        errno = error_of(FAULT_WRITE);
        return true;
    }
    if (!fails(FAULT_WRITE))
        return false;
    *size /= 2;
    was_cut_short = *size > 0;
    return !was_cut_short;
}

#define ALLOCATED(call) (fails(FAULT_ALLOCATION) ? NULL : (call))
STAND_IN(void *, malloc, (size_t size), return counted(ALLOCATED(next(size))))
STAND_IN(void *, calloc, (size_t count, size_t size), return counted(ALLOCATED(next(count, size))))
STAND_IN(void *, realloc, (void *old, size_t size),
         return old ? ALLOCATED(next(old, size)) : failing_malloc(size))
/* dlsym frees the text of its last error, even while it looks for free. */
STAND_IN(void, free, (void *block), blocks -= block != NULL; if (next) next(block))

/* A sanitizer's own versions of these two would not pass through the above. */
STAND_IN(void *, reallocarray, (void *old, size_t count, size_t size),
         return failing_realloc(old, count *size))
STAND_IN(char *, strdup, (const char *text), char *copy = failing_malloc(strlen(text) + 1);
         return copy ? memcpy(copy, text, strlen(text) + 1) : NULL)

STAND_IN(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
         return fails(FAULT_ALLOCATION) ? MAP_FAILED : next(at, size, access, flags, file, offset))
STAND_IN(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data),
         int error = fails(FAULT_ALLOCATION) ? EAGAIN : next(thread, attributes, run, data);
         threads += !error; return error)
STAND_IN(int, pthread_join, (pthread_t thread, void **result), threads--;
         return next(thread, result))

/* A sanitizer calls it in each new thread, and dies if it lacks memory. */
STAND_IN(int, pthread_getattr_np, (pthread_t thread, pthread_attr_t *attributes), is_spared = true;
         int error = next(thread, attributes); is_spared = false; return error)

STAND_IN(ssize_t, write, (int file, const void *data, size_t size),
         return fails_to_write(&size) ? -1 : next(file, data, size))
STAND_IN(ssize_t, pwrite64, (int file, const void *data, size_t size, off64_t offset),
         return fails_to_write(&size) ? -1 : next(file, data, size, offset))
STAND_IN(int, close, (int file), bool was_written = fcntl(file, F_GETFL) & O_ACCMODE;
         int result = next(file); return was_written && fails(FAULT_WRITE) ? -1 : result)

#define OPENING(name)                                                                              \
    STAND_IN(int, name, (const char *path, int flags, ...), va_list rest; va_start(rest, flags);   \
             mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0; va_end(rest);               \
             bool creates = (flags & O_CREAT) && access(path, F_OK) != 0;                          \
             return creates && fails(FAULT_WRITE) ? -1 : next(path, flags, mode))
OPENING(open)
OPENING(open64)

FALLIBLE(FAULT_WRITE, mkostemp, (char *pattern, int flags), (pattern, flags))
FALLIBLE(FAULT_WRITE, mkdir, (const char *path, mode_t mode), (path, mode))
FALLIBLE(FAULT_WRITE, rename, (const char *from, const char *to), (from, to))
FALLIBLE(FAULT_WRITE, renameat2, (int old, const char *from, int new, const char *to, unsigned how),
         (old, from, new, to, how))
FALLIBLE(FAULT_WRITE, fsync, (int file), (file))
FALLIBLE(FAULT_WRITE, fdatasync, (int file), (file))
FALLIBLE(FAULT_WRITE, ftruncate, (int file, off_t size), (file, size))
FALLIBLE(FAULT_WRITE, ftruncate64, (int file, off64_t size), (file, size))
FALLIBLE(FAULT_REMOVAL, unlink, (const char *path), (path))
FALLIBLE(FAULT_REMOVAL, remove, (const char *path), (path))

__attribute__((constructor)) static void share_calls(void) {
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

void arm_fault(struct fault fault) {
    *calls = 0;
    was_cut_short = false;
    armed = fault;
}

uint64_t disarm_fault(void) {
    armed.kind = FAULT_NONE;
    return *calls;
}

static ssize_t write_output(void *unused, const char *data, size_t size) {
    (void)unused;
    size_t done = 0;
    for (ssize_t step; done < size && (step = write(STDOUT_FILENO, data + done, size - done)) > 0;)
        done += (size_t)step;
    return (ssize_t)done;
}

static int close_output(void *unused) {
    (void)unused;
    return close(STDOUT_FILENO);
}

void expose_standard_output(void) {
    stdout = fopencookie(NULL, "w",
                         (cookie_io_functions_t){.write = write_output, .close = close_output});
}

struct holdings current_holdings(void) {
    struct holdings holdings = {blocks, 0, threads};
    for (int file = 0; file < MAX_DESCRIPTORS; file++)
        holdings.descriptors += fcntl(file, F_GETFD) >= 0;
    return holdings;
}
