#ifndef RACETAPE_COMMANDS_LAUNCHER_H
#define RACETAPE_COMMANDS_LAUNCHER_H

enum {
    EXIT_RECORDING_FAILED = 125,
};

/* The path of the recorder's launcher, which the caller frees. NULL after a message. */
char *find_launcher(void);

#endif
