#include "analyzer/cli/commands.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/parallel.h"
#include "support/message.h"
#include "support/paths.h"

#include <errno.h>
#include <stdio.h>

enum {
    THREAD_BYTES = 32 << 20, /* Of the bound on memory, each thread needs about so much. */
};

static bool keep_forwarded(void *context, const struct given_option *option) {
    struct launcher_options *forwarded = context;
    if (option->is_forwarded)
        PUSH(forwarded->words) = option->value ? format_text("--%s=%s", option->name, option->value)
                                               : format_text("--%s", option->name);
    return true;
}

struct options parse_and_forward(int argc, char **argv, const struct syntax *syntax,
                                 struct launcher_options *forwarded) {
    struct options options;
    enum parse_result result = parse_command_line(argc, argv, syntax, &options,
                                                  forwarded ? keep_forwarded : NULL, forwarded);
    if (result == PARSE_HELP)
        exit(close_output(EXIT_CLEAN));
    if (result == PARSE_ERROR) {
        fprintf(stderr, "Usage: racetape %s %s\nSee 'racetape %s --help'.\n", syntax->name,
                syntax->usage, syntax->name);
        exit(EXIT_TROUBLE);
    }
    return options;
}

struct options parse_options(int argc, char **argv, const struct syntax *syntax) {
    return parse_and_forward(argc, argv, syntax, NULL);
}

unsigned threads_for(const struct options *options) {
    if (options->jobs)
        return options->jobs < MAX_THREADS ? (unsigned)options->jobs : MAX_THREADS;
    uint64_t most = options->memory_bytes ? options->memory_bytes / THREAD_BYTES : MAX_THREADS;
    return most >= default_threads() ? default_threads() : most ? (unsigned)most : 1;
}

int64_t find_hazard(struct database *database, const char *name) {
    int64_t id = execute(database,
                         "SELECT id FROM findings"
                         " WHERE fingerprint = lower(?1) OR (id = CAST(ltrim(?1, '#0') AS INTEGER)"
                         " AND CAST(id AS TEXT) = ltrim(?1, '#0'))",
                         VALUES(text(name)));
    if (!id && !database->failed)
        message("%s has no hazard '%s'; 'racetape report' lists them", database->path, name);
    return id;
}

int close_output(int status) {
    bool has_lost_some = ferror(stdout);
    /* Some file systems report a failed write only at the close. */
    bool has_failed = fflush(stdout) != 0 || (fclose(stdout) != 0 && errno != EBADF);
    if (!has_failed && !has_lost_some)
        return status;
    message("cannot write to standard output: %s",
            has_failed ? strerror(errno) : "a part of it was lost");
    return EXIT_TROUBLE;
}

int status_for_user(const struct options *options, enum exit_status status) {
    return status == EXIT_HAZARDS ? (int)options->hazard_status : (int)status;
}

void bound_memory_for(const struct options *options, const char *database) {
    const char *temporary = chosen_temporary_directory();
    char *beside = not_null(path_beside(database, "."));
    bound_memory(options->memory_bytes ? options->memory_bytes : memory_limit(),
                 temporary ? temporary : beside);
    free(beside);
}
