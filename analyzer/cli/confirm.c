#include "analyzer/cli/commands.h"
#include "analyzer/cli/recording_runs.h"
#include "analyzer/database/lookup.h"
#include "analyzer/database/store.h"
#include "analyzer/report/confirm/verdict.h"
#include "analyzer/report/printing.h"
#include "analyzer/sql/files.h"
#include "racetape/writer.h"
#include "support/message.h"
#include "support/paths.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

static const struct syntax syntax = {
    .usage = "[OPTIONS] DATABASE ID -- PROGRAM [ARGS...]",
    .purpose = "Run a program with each side of a race delayed, and tell whether that flips their\n"
               "order and changes the results. ID is its number in the report, or its fingerprint.",
    .operands = HAZARD_AND_PROGRAM,
    .options = OPTION_DELAY | OPTION_RECORDING,
};

struct lab {
    struct arguments arguments;
    struct suspect suspect;
    char *work;
    struct experiment runs[ALL_RUNS];
};

static bool is_usable(const struct recording *recording, int launcher_status) {
    if (recording->exit.signal == SIGINT || recording->exit.signal == SIGTERM)
        message("the program was ended, so nothing is confirmed");
    else if (has_recording_failed(recording, launcher_status))
        message("the recording failed, so nothing is confirmed");
    else
        return true;
    return false;
}

static bool read_run(struct experiment *run, const char *trace, int launcher_status) {
    struct recording *recording = recording_open(trace);
    struct results *results = recording ? results_create(recording) : NULL;
    bool is_read =
        recording && is_usable(recording, launcher_status) && store_results(results, run->database);
    if (is_read) {
        run->order = order_in(recording);
        run->exit_status = recording->exit.status;
    }
    results_free(results);
    recording_close(recording);
    return is_read;
}

static bool make_run(struct lab *lab, unsigned index) {
    struct arguments *arguments = &lab->arguments;
    /* A name of its own, since an earlier trace may have resisted its removal. */
    char *trace = format_text("%s/%u.tape", lab->work, index);
    char *delay = option_to_delay(lab->suspect, index % FIRST_RUNS, arguments->delay_seconds);
    int status = 0;
    lab->runs[index].database = format_text("%s/%u.db", lab->work, index);
    PUSH(arguments->recording) = delay;
    bool is_made = run_launcher(arguments, arguments->operands + 2, trace, &status) &&
                   read_run(&lab->runs[index], trace, status);
    arguments->recording.count--;
    rt_trace_remove(trace);
    free(delay);
    free(trace);
    return is_made;
}

static void print_heading(struct database *database, int64_t id) {
    sqlite3_stmt *hazard =
        query(database, "SELECT * FROM hazards WHERE id = ?", VALUES(number((uint64_t)id)));
    if (!next_row(database, hazard))
        return;
    printf("#%" PRId64 " ", id);
    print_in_brief(hazard);
    putchar('\n');
}

static enum exit_status experiment(struct lab *lab, struct database *database, int64_t id) {
    struct change change = {0};
    struct change noises[FIRST_RUNS] = {{0}};
    const struct experiment *runs = lab->runs;
    bool is_done = make_run(lab, 0) && make_run(lab, 1) && find_change(&runs[0], &runs[1], &change);
    bool repeats = is_done && needs_repetitions(&lab->suspect, runs, &change);
    for (unsigned i = 0; is_done && repeats && i < FIRST_RUNS; i++)
        is_done = make_run(lab, FIRST_RUNS + i) &&
                  find_change(&runs[i], &runs[FIRST_RUNS + i], &noises[i]);
    signal(SIGPIPE, SIG_IGN); /* A pager that quits must not stop the clean-up. */
    if (is_done)
        print_heading(database, id);
    enum exit_status status =
        is_done ? print_verdict(&lab->suspect, runs, &change, noises) : EXIT_TROUBLE;
    free(change.text);
    free(noises[0].text);
    free(noises[1].text);
    return status;
}

static enum exit_status confirm(struct lab *lab, struct database *database) {
    int64_t id = find_hazard(database, lab->arguments.operands[1]);
    if (!id || !load_suspect(database, id, &lab->suspect) || !resolve_values_at(&lab->arguments) ||
        !(lab->work = make_work_directory(NULL)))
        return EXIT_TROUBLE;
    PUSH(lab->arguments.recording) = format_text("--digests");
    PUSH(lab->arguments.recording) = format_text("--space=all"); /* Results are in global memory. */
    if (lab->suspect.needs_binary_engine)
        PUSH(lab->arguments.recording) = format_text("--engine=binary");
    enum exit_status status = experiment(lab, database, id);
    remove_tree(lab->work);
    return status;
}

int command_confirm(int argc, char **argv) {
    struct lab lab = {parse_arguments(argc, argv, &syntax)};
    struct database database;
    enum exit_status status = database_open(&database, lab.arguments.operands[0])
                                  ? confirm(&lab, &database)
                                  : EXIT_TROUBLE;
    for (struct experiment *run = lab.runs; run < lab.runs + ALL_RUNS; run++) {
        order_release(&run->order);
        free(run->database);
    }
    suspect_release(&lab.suspect);
    free(lab.work);
    arguments_release(&lab.arguments);
    return database_close(&database) ? (int)status : EXIT_TROUBLE;
}
