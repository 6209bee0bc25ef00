#include "support/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_for(pid_t child, const sigset_t *watched, void (*tick)(void *), void *context,
                    int *status) {
    for (;;) {
        pid_t ended = waitpid(child, status, WNOHANG);
        if (ended != 0)
            return ended < 0 ? errno : 0;
        siginfo_t info;
        int signal = sigtimedwait(watched, &info, &(struct timespec){.tv_sec = 1});
        if (signal < 0 && tick)
            tick(context);
        /* What the terminal sent has reached the child already. */
        if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, signal);
    }
}

int run_child(char *const argv[], void (*tick)(void *), void *context, int *status) {
    static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t watched;
    sigset_t before;
    sigemptyset(&watched);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&watched, signals[i]);
    signal(SIGCHLD, SIG_DFL); /* Inherited as ignored, it would discard the child's status. */
    pthread_sigmask(SIG_BLOCK, &watched, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int error = posix_spawnp(&child, argv[0], NULL, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    if (!error)
        error = wait_for(child, &watched, tick, context, status);

    while (sigtimedwait(&watched, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
