/* Ending the command at once, from any thread, when it has run out of room. */
#ifndef RACETAPE_BASE_TROUBLE_H
#define RACETAPE_BASE_TROUBLE_H

/* What must be done even then. It may not allocate. */
struct last_wish {
    void (*fulfil)(const char *path);
    const char *path;
    struct last_wish *earlier;
};

/* Wishes nest. No other thread may be at work during these calls. */
void make_last_wish(struct last_wish *wish);
void revoke_last_wish(struct last_wish *wish);

/* The caller has said why. */
_Noreturn void end_in_trouble(void);

_Noreturn void end_without_memory(void);

#endif
