/* The exit statuses of all commands but `record` and `profile`; racetape(1) explains them. */
#ifndef RACETAPE_BASE_EXIT_STATUS_H
#define RACETAPE_BASE_EXIT_STATUS_H

enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_HAZARDS = 1,
    EXIT_TROUBLE = 2,
    EXIT_INCOMPLETE = 3,
    EXIT_PROGRAM_FAILED = 4,
};

#endif
