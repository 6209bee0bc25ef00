/* The launcher preloads this library, so that a program never notices the protection of its memory.
 * It wraps the functions of the C library for which protection would matter:
 * - those that hand a buffer to a system call, which would fail with EFAULT;
 * - those that set a handler for SIGSEGV or SIGTRAP, or block these signals.
 * Until a watcher is set, all that they change is that the two signals are never blocked. */
#ifndef RACETAPE_HOST_PRELOAD_H
#define RACETAPE_HOST_PRELOAD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct watcher {
    /* For SIGSEGV and SIGTRAP, with all other signals blocked. False if it is the program's. */
    bool (*take_signal)(int number, const siginfo_t *info, ucontext_t *context);

    /* Before a system call on a buffer. After true, `end_call` follows with the bytes it used. */
    bool (*begin_call)(uintptr_t start, size_t size);
    void (*end_call)(uintptr_t start, size_t size, size_t used, bool writes);
};

/* Puts the watcher before the program's handlers. Repeat it to undo a change of handler that has
 * bypassed the wrappers. It does not pass to a child process. */
void racetape_set_watcher(const struct watcher *watcher);

/* For the program: the work of all its threads now belongs to this test, or to none for NULL. */
void racetape_set_test(const char *name);

/* NULL outside a test. The text lasts, and its address changes with each call of the above. */
const char *racetape_current_test(void);

#endif
