/* The subcommands, one in each file, and what they share. A new one needs its file with a `struct
 * syntax`, a row in main.c, and a member of `enum command` if it takes options. */
#ifndef RACETAPE_CLI_COMMANDS_H
#define RACETAPE_CLI_COMMANDS_H

#include "analyzer/base/exit_status.h"
#include "analyzer/cli/launcher.h"
#include "analyzer/sql/statements.h"
#include "support/options.h"

/* Each gets its own name as argv[0], and returns the exit status. */
int command_analyze(int argc, char **argv);
int command_check(int argc, char **argv);
int command_confirm(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_explain(int argc, char **argv);
int command_info(int argc, char **argv);
int command_merge(int argc, char **argv);
int command_profile(int argc, char **argv);
int command_query(int argc, char **argv);
int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_suppress(int argc, char **argv);
int command_verify(int argc, char **argv);

/* These end the program after --help, and after wrong usage. The second is for the commands that
 * record, and adds the options that are meant for the launcher to `forwarded`. */
struct options parse_options(int argc, char **argv, const struct syntax *syntax);
struct options parse_and_forward(int argc, char **argv, const struct syntax *syntax,
                                 struct launcher_options *forwarded);

/* Applies --jobs. */
unsigned threads_for(const struct options *options);

/* Applies --error-exitcode. */
int status_for_user(const struct options *options, enum exit_status status);

/* Applies --memory. The excess goes to TMPDIR, or else beside the database. */
void bound_memory_for(const struct options *options, const char *database);

/* The id of a hazard, by its number or fingerprint, as a user types it. 0 after a message. */
int64_t find_hazard(struct database *database, const char *name);

/* Closes standard output and returns `status`, unless some output was lost. */
int close_output(int status);

#endif
