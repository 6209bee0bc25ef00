/* Only a child that has no exit signal is hidden from wait, and exec gives it SIGCHLD again. So the
 * tool is the child of such a process, which does nothing but wait. Both share the memory of the
 * calling thread, and must not use its state in the C library. */
#include "recorder/code/images/hidden_child.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 << 10,
};

struct processes {
    alignas(16) char waiter_stack[STACK_BYTES], tool_stack[STACK_BYTES];
    struct hidden_child *child;
    pid_t program, waiter;
    int error;
};

static bool ends_with(pid_t parent) {
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
}

static int start_tool(void *argument) {
    struct processes *processes = argument;
    const struct hidden_child *child = processes->child;
    bool is_ready = ends_with(processes->waiter);
    for (int number = 0; number < CHILD_FILES; number++)
        is_ready = is_ready && dup2(child->files[number], number) == number;
#ifdef SYS_close_range
    syscall(SYS_close_range, CHILD_FILES, ~0U, 0);
#endif
    if (is_ready)
        execve(child->arguments[0], (char *const *)child->arguments, child->environment);
    processes->error = errno;
    return EXIT_FAILURE;
}

static int await_tool(void *argument) {
    struct processes *processes = argument;
    processes->waiter = getpid();
    if (!ends_with(processes->program))
        return EXIT_FAILURE;
    signal(SIGCHLD, SIG_DFL); /* Inherited as ignored, it would discard the status. */
    pid_t tool = clone(start_tool, processes->tool_stack + STACK_BYTES,
                       CLONE_VM | CLONE_VFORK | SIGCHLD, processes);
    if (tool < 0 || syscall(SYS_wait4, tool, &processes->child->status, 0, NULL) < 0)
        processes->error = errno;
    return EXIT_SUCCESS;
}

/* With signals blocked, neither process runs a handler of the program's. */
int run_hidden_child(struct hidden_child *child) {
    struct processes *processes = calloc(1, sizeof *processes);
    if (!processes)
        return ENOMEM;
    processes->child = child;
    processes->program = getpid();
    child->status = SIGKILL; /* If the waiter is killed, so is the tool. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t waiter =
        clone(await_tool, processes->waiter_stack + STACK_BYTES, CLONE_VM | CLONE_FILES, processes);
    int error = waiter < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    while (!error && waitpid(waiter, NULL, __WALL) < 0 && errno == EINTR)
        continue;
    error = error ? error : processes->error;
    free(processes);
    return error;
}
