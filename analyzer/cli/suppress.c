#include "analyzer/base/source_paths.h"
#include "analyzer/base/text.h"
#include "analyzer/base/text_stream.h"
#include "analyzer/cli/commands.h"
#include "analyzer/report/triage/triage.h"
#include "format/files.h"
#include "support/message.h"
#include "support/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct syntax syntax = {
    "suppress",
    COMMAND_SUPPRESS,
    .usage = "DATABASE ID... --reason TEXT [OPTIONS]",
    .purpose = "Write suppressions for hazards.\n"
               "ID is a number in the report, a fingerprint, or 'all'; cause=ID for\n"
               "a hazard with all of the same cause; or unchecked[=KERNEL].",
    .operands = 2,
    .more = ANY_MORE_OPERANDS,
};

static const unsigned char suppress[] = {
#include "analyzer/cli/suppress.sql.inc"
};

static bool choose_gaps(struct database *database, const char *kernel) {
    bool is_any =
        execute(database,
                "INSERT INTO chosen_gaps SELECT id FROM gap_statuses"
                " WHERE iif(?1 IS NULL, NOT is_internal, ?1 IN (kernel, short_name(kernel),"
                " instance_name(kernel), scoped_name(kernel))) RETURNING 1",
                VALUES(text(kernel)));
    if (!is_any && kernel)
        message("%s has no unchecked kernel '%s'; 'racetape report' lists them", database->path,
                kernel);
    return is_any || !kernel;
}

static bool choose_one(struct database *database, const char *name) {
    if (strcasecmp(name, "all") == 0) {
        execute(database, "INSERT INTO chosen SELECT id FROM findings", NO_VALUES);
        return true;
    }
    if (strcasecmp(name, "unchecked") == 0)
        return choose_gaps(database, NULL);
    if (starts_with(name, "unchecked="))
        return choose_gaps(database, strchr(name, '=') + 1);
    bool is_cause = starts_with(name, "cause=");
    int64_t id = find_hazard(database, is_cause ? strchr(name, '=') + 1 : name);
    execute(database,
            is_cause ? "INSERT INTO chosen SELECT b.hazard FROM statuses a JOIN statuses b"
                       " USING (cause) WHERE a.hazard = ?"
                     : "INSERT INTO chosen VALUES (?)",
            VALUES(number((uint64_t)id)));
    return id;
}

static bool choose(struct database *database, char **names) {
    execute_script(database, "CREATE TEMP TABLE chosen (id); CREATE TEMP TABLE chosen_gaps (id);"
                             "CREATE INDEX temp.statuses_by_cause ON statuses (cause)");
    while (*names && choose_one(database, *names))
        names++;
    return !*names;
}

static bool compose(struct database *database, const struct options *options, FILE *out) {
    char *root = absolute_path(options->source_root);
    sqlite3_stmt *row = query(database, (const char *)suppress,
                              VALUES(text(options->by), text(root), text(options->reason)));
    free(root);
    while (next_row(database, row)) {
        if (!*column_text(row, "suppression")) {
            message("hazard #%" PRId64 " has no %s; suppress it by fingerprint",
                    column_number(row, "id"), options->by);
            return false;
        }
        fputs("# ", out);
        print_text(out, column_text(row, "description"));
        fputc('\n', out);
        print_text(out, column_text(row, "suppression"));
        fputc('\n', out);
    }
    return !database->failed;
}

/* Reads the lines back, and tells if they match fewer hazards than were chosen, or more. */
static bool verify_matches(struct database *database, const char *lines) {
    struct suppressions suppressions = {0};
    execute(database,
            "CREATE TEMP TABLE open AS SELECT hazard FROM statuses WHERE suppressed ISNULL",
            NO_VALUES);
    reset_statements(database);
    parse_suppressions(&suppressions, lines, strlen(lines));
    apply_suppressions(database, &suppressions);
    suppressions_release(&suppressions);
    int64_t missed = execute(database,
                             "SELECT min(hazard) FROM statuses"
                             " WHERE hazard IN open AND hazard IN chosen AND suppressed IS NULL",
                             NO_VALUES);
    int64_t others = execute(database,
                             "SELECT count(suppressed) FROM statuses"
                             " WHERE hazard IN open AND hazard NOT IN chosen",
                             NO_VALUES);
    int64_t cause =
        execute(database,
                "SELECT min(hazard) FROM statuses WHERE hazard IN chosen AND cause IN"
                " (SELECT cause FROM statuses WHERE hazard IN open AND suppressed ISNULL)",
                NO_VALUES);
    if (missed)
        message("hazard #%" PRId64 " would not match, as when it is in more than one kernel; "
                "suppress it by fingerprint",
                missed);
    else if (others)
        message("note: this suppresses %" PRId64 " more than the hazards that were named", others);
    else if (cause)
        message("note: hazards of the same cause remain; cause=%" PRId64 " names them all", cause);
    else if (!*lines)
        message("note: there is no hazard left to suppress");
    return !missed && !database->failed;
}

/* Half a line could suppress more than the whole, so a failure leaves the file as it was. */
static bool append(const char *path, const char *lines, const char *source) {
    struct stat before = {0};
    bool is_new = stat(path, &before) != 0;
    /* The file may lack its last newline. */
    char *text = format_text("%s%s", before.st_size && *lines ? "\n" : "", lines);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file >= 0 && is_new)
        restrict_like(path, source);
    int error = file < 0 ? errno : rt_write_all(file, text, strlen(text));
    if (file >= 0 && close(file) != 0 && !error)
        error = errno;
    free(text);
    if (error)
        message("cannot write %s: %s", path, strerror(error));
    if (error && file >= 0 && (is_new ? unlink(path) : truncate(path, before.st_size)) != 0)
        message("%s may end in part of a line", path);
    return !error;
}

static bool write_suppressions(struct database *database, const struct options *options) {
    char *lines = NULL;
    FILE *draft = open_text(&lines);
    bool is_composed = choose(database, options->operands + 1) && compose(database, options, draft);
    fclose(draft);
    bool is_written = is_composed && verify_matches(database, lines) &&
                      (options->output ? append(options->output, lines, database->path)
                                       : fputs(lines, stdout) >= 0);
    free(lines);
    return is_written;
}

int command_suppress(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    if (!options.reason || !options.reason[strspn(options.reason, " \t")]) {
        message("suppress needs --reason TEXT; see 'racetape suppress --help'");
        return EXIT_TROUBLE;
    }
    if (options.output && access(options.output, F_OK) == 0)
        options.suppressions = options.output;
    struct triage triage;
    struct database database = {0};
    bool is_written = triage_load(&triage, &options) &&
                      open_with_triage(&database, options.operands[0], &triage) &&
                      write_suppressions(&database, &options);
    triage_release(&triage);
    return database_close(&database) && is_written ? EXIT_CLEAN : EXIT_TROUBLE;
}
