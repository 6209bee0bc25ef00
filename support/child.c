#include "support/child.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int child_start(struct child *child, char *const argv[]) {
    static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    *child = (struct child){0};
    sigemptyset(&child->watched);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&child->watched, signals[i]);
    signal(SIGCHLD, SIG_DFL); /* Inherited as ignored, it would discard the child's status. */
    pthread_sigmask(SIG_BLOCK, &child->watched, &child->mask_before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &child->mask_before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(&child->pid, argv[0], NULL, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    if (error)
        child_release(child);
    return error;
}

int child_await(struct child *child, double seconds) {
    struct timespec timeout = {(time_t)seconds};
    timeout.tv_nsec = (long)((seconds - (double)timeout.tv_sec) * 1e9);
    siginfo_t info;
    int signal = sigtimedwait(&child->watched, &info, &timeout);
    if (!child->has_ended)
        child->has_ended = waitpid(child->pid, &child->status, WNOHANG) != 0;
    /* What the terminal sent has reached the child already. */
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL && !child->has_ended)
        kill(child->pid, signal);
    return signal > 0 ? signal : 0;
}

void child_release(struct child *child) {
    while (sigtimedwait(&child->watched, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &child->mask_before, NULL);
}

int run_child(char *const argv[], int *status) {
    struct child child;
    int error = child_start(&child, argv);
    if (error)
        return error;
    while (!child.has_ended)
        child_await(&child, 1);
    child_release(&child);
    *status = child.status;
    return 0;
}
