/* sweep TRIALS COMMAND [ARGS...]: runs a command of racetape in the current directory, with each
 * allocation and each write failing in turn. If there are more of a kind than TRIALS, which may be
 * "all", it takes so many at even distances. The linker puts this main in front of racetape's. */
#include "analyzer/base/exit_status.h"
#include "analyzer/base/memory.h"
#include "support/child.h"
#include "tests/faults/trial.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum {
    MAX_FLAWS_SHOWN = 5,
};

struct sweep {
    char **argv;
    uint64_t most_trials;
    char *verifier; /* A program that checks a resumed run whose bytes may differ. */
    struct folder before;
    struct trial right;
    struct map resumed; /* The hashes of the .resume files that were tried. */
};

int sweep_main(int argc, char **argv) __asm__("__wrap_main");

static bool starts_with(struct content whole, struct content start) {
    return start.size <= whole.size && memcmp(whole.bytes, start.bytes, start.size) == 0;
}

static bool are_equal(struct content left, struct content right) {
    return left.size == right.size && starts_with(left, right);
}

/* Of the .resume file and its journal, or of all other files. 0 if there are none. */
static uint64_t hash_of(const struct folder *folder, bool of_resume) {
    uint64_t hash = 0;
    FOR_EACH (file, folder->files) {
        if ((strstr(file->name, ".resume") != NULL) != of_resume)
            continue;
        hash = XXH3_64bits_withSeed(file->name, strlen(file->name), hash + file->content.size);
        if (!strstr(file->name, "-journal")) /* It has random bytes. */
            hash = XXH3_64bits_withSeed(file->content.bytes, file->content.size, hash);
    }
    return hash;
}

static bool have_same_files(const struct folder *left, const struct folder *right) {
    return hash_of(left, false) == hash_of(right, false);
}

static bool is_right(const struct sweep *sweep, const struct trial *trial) {
    return trial->status == sweep->right.status && are_equal(trial->out, sweep->right.out) &&
           have_same_files(&trial->folder, &sweep->right.folder);
}

static bool names_cause(const char *messages, enum fault_kind kind) {
    return strstr(messages, strerror(error_of(kind))) ||
           (kind == FAULT_ALLOCATION
                ? strstr(messages, "out of memory") || strstr(messages, strerror(EAGAIN))
                : strstr(messages, "standard output: a part of it was lost") != NULL);
}

static bool blames_input(const char *messages) {
    return strstr(messages, "damaged") || strstr(messages, "not whole") ||
           strstr(messages, "malformed") || strstr(messages, "no hazard");
}

static bool is_verified(char *verifier) {
    int status = 0;
    return run_child((char *[]){verifier, NULL}, &status) == 0 && status == 0;
}

static bool resumes_rightly(struct sweep *sweep, const struct trial *trial) {
    uint64_t hash = hash_of(&trial->folder, true);
    if (!hash || map_get(&sweep->resumed, hash))
        return true;
    map_put(&sweep->resumed, hash, 1);
    struct trial again = run_trial(&trial->folder, sweep->argv, (struct fault){0});
    bool holds = !hash_of(&again.folder, true) &&
                 (sweep->verifier ? is_verified(sweep->verifier) : is_right(sweep, &again));
    trial_release(&again);
    return holds;
}

static const char *flaw_of(struct sweep *sweep, const struct trial *trial, enum fault_kind kind) {
    bool is_trouble = trial->status == EXIT_TROUBLE;
    if (!is_trouble && !is_right(sweep, trial))
        return "a wrong result";
    if ((is_trouble || !are_equal(trial->err, sweep->right.err)) &&
        !names_cause(trial->err.bytes, kind))
        return "no word of the cause";
    if (blames_input(trial->err.bytes) && !blames_input(sweep->right.err.bytes))
        return "the input is blamed";
    if (kind == FAULT_ALLOCATION && !starts_with(sweep->right.out, trial->out))
        return "wrong output before the error";
    if (!have_same_files(&trial->folder, &sweep->before) &&
        !have_same_files(&trial->folder, &sweep->right.folder))
        return "files that are neither the old nor the new";
    return resumes_rightly(sweep, trial) ? NULL : "a .resume file that misleads the next run";
}

/* Returns the number of flaws. */
static uint64_t sweep_kind(struct sweep *sweep, const char *name, struct fault fault) {
    struct trial counting = run_trial(&sweep->before, sweep->argv, fault);
    uint64_t stride = counting.calls / sweep->most_trials + 1;
    uint64_t trials = 0;
    uint64_t errors = 0;
    uint64_t flaws = 0;
    for (bool has_fired = true; has_fired;) {
        fault.nth = 1 + trials * stride;
        struct trial trial = run_trial(&sweep->before, sweep->argv, fault);
        const char *flaw = flaw_of(sweep, &trial, fault.kind);
        if (flaw && flaws++ < MAX_FLAWS_SHOWN)
            printf("%s %" PRIu64 ": %s, status %d\n%s", name, fault.nth, flaw, trial.status,
                   trial.err.bytes);
        has_fired = trial.calls >= fault.nth;
        trials += has_fired;
        errors += trial.status == EXIT_TROUBLE;
        trial_release(&trial);
    }
    printf("%s: %" PRIu64 " calls, %" PRIu64 " trials, %" PRIu64 " errors, %" PRIu64 " flaws\n",
           name, counting.calls, trials, errors, flaws);
    trial_release(&counting);
    return flaws + !errors; /* If no fault caused an error, the sweep has shown nothing. */
}

int sweep_main(int argc, char **argv) {
    if (argc < 3)
        return EXIT_TROUBLE;
    uint64_t most_trials = strtoull(argv[1], NULL, 10);
    struct sweep sweep = {argv + 1, most_trials ? most_trials : UINT64_MAX, getenv("VERIFIER"),
                          read_folder()};
    sweep.right = run_trial(&sweep.before, sweep.argv, (struct fault){0});
    uint64_t flaws = sweep.right.status == EXIT_TROUBLE || sweep.right.status > EXIT_INCOMPLETE;
    if (flaws) {
        printf("it fails without a fault:\n%s", sweep.right.err.bytes);
    } else {
        flaws += sweep_kind(&sweep, "allocation", (struct fault){FAULT_ALLOCATION});
        flaws += sweep_kind(&sweep, "write", (struct fault){FAULT_WRITE});
        flaws += sweep_kind(&sweep, "write and all later", (struct fault){FAULT_WRITE, true});
    }
    map_release(&sweep.resumed);
    trial_release(&sweep.right);
    folder_release(&sweep.before);
    return flaws != 0;
}
