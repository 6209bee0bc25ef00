#include "analyzer/cli/commands.h"
#include "analyzer/database/store.h"
#include "analyzer/report/confirm/verdict.h"
#include "analyzer/report/printing.h"
#include "analyzer/sql/files.h"
#include "racetape/writer.h"
#include "support/drafts.h"
#include "support/message.h"
#include "support/paths.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

static const struct syntax syntax = {
    "confirm",
    COMMAND_CONFIRM,
    .usage = "[OPTIONS] DATABASE ID -- PROGRAM [ARGS...]",
    .purpose = "Run a program with each side of a race delayed, and tell whether that flips their\n"
               "order and changes the results. ID is its number in the report, or its fingerprint.",
    .operands = 3,
    .more = ANY_MORE_OPERANDS,
};

/* The state of the command. */
struct confirmation {
    struct options options;
    struct launcher_options launcher;
    struct target_race race;
    char *work;
    struct delayed_run runs[ALL_RUNS];
};

static bool is_usable(const struct recording *recording, int launcher_status) {
    if (recording->exit.signal == SIGINT || recording->exit.signal == SIGTERM)
        message("the program was ended, so nothing is confirmed");
    else if (recording->has_failure || has_recording_failed(recording, launcher_status))
        message("the recording failed, so nothing is confirmed");
    else
        return true;
    return false;
}

static bool read_run(struct delayed_run *run, const struct target_race *race, const char *trace,
                     int launcher_status) {
    struct recording *recording = recording_open(trace);
    struct results *results = recording ? results_create(recording) : NULL;
    bool is_read = recording && is_usable(recording, launcher_status) &&
                   store_results(results, &(struct output){run->database});
    if (is_read) {
        run->order = order_in(recording, race->fields[DELAY_ADDRESS]);
        run->exit_status = recording->exit.status;
    }
    results_free(results);
    recording_close(recording);
    return is_read;
}

static bool make_run(struct confirmation *state, unsigned index) {
    const struct options *options = &state->options;
    /* A name of its own, since an earlier trace may not have been removed. */
    char *trace = format_text("%s/%u.tape", state->work, index);
    char *delay = option_to_delay(state->race, index % FIRST_RUNS, options->delay_seconds);
    int status = 0;
    state->runs[index].database = format_text("%s/%u.db", state->work, index);
    PUSH(state->launcher.words) = delay;
    bool is_made = run_launcher(&state->launcher, options->operands + 2, trace, &status) &&
                   read_run(&state->runs[index], &state->race, trace, status);
    state->launcher.words.count--;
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

static enum exit_status run_and_judge(struct confirmation *state, struct database *database,
                                      int64_t id) {
    struct change change = {0};
    struct change noises[FIRST_RUNS] = {{0}};
    const struct delayed_run *runs = state->runs;
    bool is_done =
        make_run(state, 0) && make_run(state, 1) && find_change(&runs[0], &runs[1], &change);
    bool repeats = is_done && needs_repetitions(&state->race, runs, &change);
    for (unsigned i = 0; is_done && repeats && i < FIRST_RUNS; i++)
        is_done = make_run(state, FIRST_RUNS + i) &&
                  find_change(&runs[i], &runs[FIRST_RUNS + i], &noises[i]);
    signal(SIGPIPE, SIG_IGN); /* A pager that quits must not stop the clean-up. */
    if (is_done)
        print_heading(database, id);
    enum exit_status status =
        is_done ? print_verdict(&state->race, runs, &change, noises) : EXIT_TROUBLE;
    free(change.text);
    free(noises[0].text);
    free(noises[1].text);
    return status;
}

static enum exit_status confirm(struct confirmation *state, struct database *database) {
    int64_t id = find_hazard(database, state->options.operands[1]);
    if (!id || !load_target_race(database, id, &state->race) ||
        !resolve_values_at(&state->launcher, state->options.values_at) ||
        !(state->work = make_work_directory(NULL)))
        return EXIT_TROUBLE;
    PUSH(state->launcher.words) = format_text("--digests");
    PUSH(state->launcher.words) = format_text("--space=all"); /* Results are in global memory. */
    if (state->race.needs_binary_engine)
        PUSH(state->launcher.words) = format_text("--engine=binary");
    struct draft draft;
    push_draft(&draft, state->work);
    enum exit_status status = run_and_judge(state, database, id);
    remove_tree(state->work);
    pop_draft(&draft);
    return status;
}

int command_confirm(int argc, char **argv) {
    struct confirmation state = {0};
    state.options = parse_and_forward(argc, argv, &syntax, &state.launcher);
    struct database database;
    enum exit_status status = database_open(&database, state.options.operands[0])
                                  ? confirm(&state, &database)
                                  : EXIT_TROUBLE;
    for (struct delayed_run *run = state.runs; run < state.runs + ALL_RUNS; run++) {
        order_release(&run->order);
        free(run->database);
    }
    target_race_release(&state.race);
    free(state.work);
    launcher_options_release(&state.launcher);
    return database_close(&database) ? (int)status : EXIT_TROUBLE;
}
