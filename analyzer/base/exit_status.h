/* How a command ends. racetape(1) explains the statuses of all but `record` and `profile`. */
#ifndef RACETAPE_BASE_EXIT_STATUS_H
#define RACETAPE_BASE_EXIT_STATUS_H

enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_HAZARDS = 1,
    EXIT_TROUBLE = 2,
    EXIT_INCOMPLETE = 3,
    EXIT_PROGRAM_FAILED = 4,
};

/* Ends the command at once, from any thread, when memory or disk space has run out. Nothing is
 * unwound, so what must happen even then, such as removing a half-written file, is an exit hook. */

/* `run` may not allocate. */
struct exit_hook {
    void (*run)(const char *path);
    const char *path;
    struct exit_hook *earlier;
};

/* Hooks form a stack. No other thread may be running during these calls. */
void push_exit_hook(struct exit_hook *hook);
void pop_exit_hook(struct exit_hook *hook);

/* The caller has said why. */
_Noreturn void end_with_error(void);

_Noreturn void end_without_memory(void);

#endif
