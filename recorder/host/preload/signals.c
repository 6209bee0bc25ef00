/* Keeps the watcher's handler installed for SIGSEGV and SIGTRAP. The program sets and reads its own
 * actions as ever, and gets each signal that the watcher does not take. */
#include "recorder/host/preload/wrappers.h"

#include <errno.h>
#include <unistd.h>

_Atomic(const struct watcher *) active_watcher;

static const int taken[] = {SIGSEGV, SIGTRAP};
static _Atomic pid_t
    watched_process; /* A child of vfork shares this memory, but not the actions. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction programs_actions[2]; /* Guarded by the lock, taken with signals blocked. */

static bool is_taken(int number) {
    return (number == SIGSEGV || number == SIGTRAP) && watched_process &&
           watched_process == getpid();
}

/* Linux ends a process that faults while it blocks the fault's signal. */
static const sigset_t *without_taken(const sigset_t *mask, sigset_t *copy) {
    if (!mask)
        return NULL;
    *copy = *mask;
    sigdelset(copy, SIGSEGV);
    sigdelset(copy, SIGTRAP);
    return copy;
}

WRAPPER(int, pthread_sigmask, (int how, const sigset_t *mask, sigset_t *old)) {
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? mask : without_taken(mask, &copy), old);
}

WRAPPER(int, sigprocmask, (int how, const sigset_t *mask, sigset_t *old)) {
    sigset_t copy;
    return NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? mask : without_taken(mask, &copy), old);
}

WRAPPER(int, sigsuspend, (const sigset_t *mask)) {
    sigset_t copy;
    return NEXT(sigsuspend)(without_taken(mask, &copy));
}

WRAPPER(int, pthread_attr_setsigmask_np, (pthread_attr_t * attributes, const sigset_t *mask)) {
    sigset_t copy;
    if (!NEXT(pthread_attr_setsigmask_np)) /* Before glibc 2.32, a program may look for it. */
        return ENOSYS;
    return NEXT(pthread_attr_setsigmask_np)(attributes, without_taken(mask, &copy));
}

static void exchange_action(int number, const struct sigaction *action, struct sigaction *old);

WRAPPER(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old)) {
    struct sigaction copy = action ? *action : (struct sigaction){0};
    without_taken(&copy.sa_mask, &copy.sa_mask);
    if (!is_taken(number))
        return NEXT(sigaction)(number, action ? &copy : NULL, old);
    exchange_action(number, action ? &copy : NULL, old);
    return 0;
}

static sighandler_t exchange_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction old;
    exchange_action(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags},
                    &old);
    return old.sa_handler;
}

WRAPPER(sighandler_t, signal, (int number, sighandler_t handler)) {
    return is_taken(number) ? exchange_handler(number, handler, SA_RESTART)
                            : NEXT(signal)(number, handler);
}

/* What `signal` means in strict ISO C. */
WRAPPER(sighandler_t, __sysv_signal, (int number, sighandler_t handler)) {
    return is_taken(number) ? exchange_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                            : NEXT(__sysv_signal)(number, handler);
}

static void pass_to_program(int number, siginfo_t *info, ucontext_t *context) {
    struct sigaction action;
    exchange_action(number, NULL, &action);
    bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
        return;
    }
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        exchange_handler(number, SIG_DFL, 0);
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    wrap_pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    int programs_errno = errno;
    const struct watcher *watcher = active_watcher;
    bool is_watchers = watcher && watcher->take_signal(number, info, context);
    errno = programs_errno;
    if (!is_watchers)
        pass_to_program(number, info, context);
}

/* The program decides whether the handler runs on the alternate stack. */
static void install(int number, const struct sigaction *programs) {
    struct sigaction own = {.sa_sigaction = on_signal,
                            .sa_flags = SA_SIGINFO | SA_NODEFER |
                                        (programs->sa_flags & (SA_ONSTACK | SA_RESTART))};
    sigfillset(&own.sa_mask);
    without_taken(&own.sa_mask, &own.sa_mask);
    programs_actions[number == SIGTRAP] = *programs;
    NEXT(sigaction)(number, &own, NULL);
}

static void exchange_action(int number, const struct sigaction *action, struct sigaction *old) {
    sigset_t all;
    sigset_t mask;
    struct sigaction present;
    sigfillset(&all);
    NEXT(pthread_sigmask)(SIG_SETMASK, &all, &mask);
    pthread_mutex_lock(&lock);
    NEXT(sigaction)(number, NULL, &present);
    if (present.sa_sigaction != on_signal)
        install(number, &present);
    present = programs_actions[number == SIGTRAP];
    if (action)
        install(number, action);
    pthread_mutex_unlock(&lock);
    NEXT(pthread_sigmask)(SIG_SETMASK, &mask, NULL);
    if (old)
        *old = present;
}

static void leave_child_alone(void) {
    for (size_t i = 0; active_watcher && i < 2; i++)
        NEXT(sigaction)(taken[i], &programs_actions[i], NULL);
    active_watcher = NULL;
    watched_process = 0;
}

void racetape_set_watcher(const struct watcher *watcher) {
    if (!atomic_exchange(&active_watcher, watcher)) {
        watched_process = getpid();
        pthread_atfork(NULL, NULL, leave_child_alone);
    }
    for (size_t i = 0; i < 2; i++) {
        struct sigaction present;
        if (NEXT(sigaction)(taken[i], NULL, &present) == 0 && present.sa_sigaction != on_signal)
            exchange_action(taken[i], NULL, NULL);
    }
}

/* A mask is inherited through exec. */
__attribute__((constructor)) static void unblock_taken(void) {
    sigset_t mask;
    wrap_pthread_sigmask(SIG_BLOCK, NULL, &mask);
    wrap_pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* AddressSanitizer's library would otherwise refuse to come after this one. */
const char *asan_options(void) __asm__("__asan_default_options");
const char *asan_options(void) {
    return "verify_asan_link_order=0";
}
