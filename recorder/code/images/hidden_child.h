/* Runs a tool from within the recorded program. The program gets no SIGCHLD for it and cannot wait
 * for it, and the tool has none of the program's files and ends with it. */
#ifndef RACETAPE_IMAGES_HIDDEN_CHILD_H
#define RACETAPE_IMAGES_HIDDEN_CHILD_H

enum {
    CHILD_FILES = 5,
};

struct hidden_child {
    const char *const *arguments;
    char *const *environment;
    int files[CHILD_FILES]; /* They become its descriptors from 0, and must lie above those. */
    int status;             /* From waitpid. */
};

/* Waits for its end. Returns 0, or an errno value. */
int run_hidden_child(struct hidden_child *child);

#endif
