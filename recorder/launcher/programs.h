/* Finds programs as the shell would, and fails with its exit statuses. */
#ifndef RACETAPE_LAUNCHER_PROGRAMS_H
#define RACETAPE_LAUNCHER_PROGRAMS_H

/* The real path, for the caller to free, or NULL. */
char *find_program(const char *name);

/* 0, or after a message the exit status for a program that cannot be started. */
int check_program(const char *name);
int program_failed_to_start(const char *name, int error);

#endif
