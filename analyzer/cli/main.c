#include "analyzer/cli/commands.h"
#include "analyzer/sql/files.h"
#include "support/message.h"
#include "support/system.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"check", command_check, "record a program, analyze the trace and report"},
    {"record", command_record, "record a program into a trace (needs a GPU)"},
    {"profile", command_profile, "find where a program's time on the GPU lies"},
    {"analyze", command_analyze, "find the hazards in a trace and write a database"},
    {"merge", command_merge, "join the shards of an analysis into one database"},
    {"report", command_report, "show the hazards in a database"},
    {"explain", command_explain, "show why a hazard is one, and what fixes it"},
    {"confirm", command_confirm, "flip the order of a race, and see whether the results change"},
    {"suppress", command_suppress, "write suppressions for hazards that need no fix"},
    {"query", command_query, "run SQL on a database"},
    {"diff", command_diff, "show new, fixed and unchanged hazards"},
    {"info", command_info, "summarize a trace"},
    {"verify", command_verify, "tell whether a trace is whole"},
    {"dump", command_dump, "print every record and event of a trace"},
};

static void print_usage(FILE *out) {
    fputs("Usage: racetape COMMAND [OPTIONS] ...\nFind data races in CUDA programs.\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].purpose);
    fputs("\nStart with 'racetape check -- ./program'. Each command has --help.\n", out);
}

int main(int argc, char **argv) {
    survive_file_size_limit();
    guard_sqlite();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return close_output(commands[i].run(argc - 1, argv + 1));
    if (strcmp(argv[1], "--version") == 0) {
        puts("racetape " PACKAGE_VERSION);
    } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
    } else {
        message("there is no command '%s'; see 'racetape --help'", argv[1]);
        return EXIT_TROUBLE;
    }
    return close_output(EXIT_CLEAN);
}
