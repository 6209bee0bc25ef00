/* Ends the command at once, from any thread, when memory or disk space has run out. Nothing is
 * unwound, so what must happen even then, such as removing a half-written file, is an exit hook. */
#ifndef RACETAPE_BASE_TROUBLE_H
#define RACETAPE_BASE_TROUBLE_H

/* `run` may not allocate. */
struct last_wish {
    void (*run)(const char *path);
    const char *path;
    struct last_wish *earlier;
};

/* Hooks form a stack. No other thread may be running during these calls. */
void make_last_wish(struct last_wish *hook);
void revoke_last_wish(struct last_wish *hook);

/* The caller has said why. */
_Noreturn void end_in_trouble(void);

_Noreturn void end_without_memory(void);

#endif
