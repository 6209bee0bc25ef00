/* The programs of the recorder, which this one only starts. */
#ifndef RACETAPE_CLI_LAUNCHER_H
#define RACETAPE_CLI_LAUNCHER_H

#define RECORD_LAUNCHER "racetape-record"
#define PROFILE_LAUNCHER "racetape-profile"

enum {
    EXIT_RECORDING_FAILED = 125,
};

/* The caller frees its path. NULL after a message. */
char *find_launcher(const char *name);

#endif
