/* A draft is a file or directory that is of no use once its command has ended. */
#ifndef RACETAPE_SUPPORT_DRAFTS_H
#define RACETAPE_SUPPORT_DRAFTS_H

struct draft {
    const char *path;
    struct draft *earlier;
};

/* Until pop_draft, a signal that ends the command removes the draft first. Drafts form a stack. */
void push_draft(struct draft *draft, const char *path);
void pop_draft(struct draft *draft);

#endif
