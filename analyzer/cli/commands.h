/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef RACETAPE_CLI_COMMANDS_H
#define RACETAPE_CLI_COMMANDS_H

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

#endif
