/* racetape profile: runs the program with the collector, and joins what its processes leave. */
#include "format/files.h"
#include "recorder/config/budget/profile.h"
#include "recorder/launcher/machine.h"
#include "recorder/profile/command/command.h"
#include "support/child.h"
#include "support/drafts.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/permissions.h"
#include "support/secrets.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_UNREADABLE = 2,
};

static const struct syntax syntax = {
    "profile",
    COMMAND_PROFILE,
    .usage = "-o PROFILE [OPTIONS] -- PROGRAM [ARGS...]\n       racetape profile --show PROFILE",
    .purpose =
        "Time and sample a CUDA program's kernels, and estimate what recording them would cost.",
    .more = PROGRAM_ARGUMENTS,
};

static const char *usage_error(const struct options *options) {
    if (options->shown)
        return options->output || *options->operands ? "--show takes no -o and no program" : NULL;
    if (!options->output)
        return "needs -o PROFILE, or --show PROFILE";
    return *options->operands ? NULL : "needs a program to run";
}

/* False after a message. With `shown` there is no output and no program. */
static bool parse_profile_options(int argc, char **argv, struct options *options) {
    if (!is_parsed(parse_command_line(argc, argv, &syntax, options, NULL, NULL)))
        return false;
    const char *error = usage_error(options);
    if (error)
        message("profile %s; see 'racetape profile --help'", error);
    return !error;
}

static int show(const char *path) {
    struct profile profile = {0};
    bool is_loaded = profile_load(&profile, path);
    if (profile.command)
        hide_secrets(profile.command); /* An older racetape has left them in. */
    bool is_shown = is_loaded && print_profile(stdout, &profile, false) && fflush(stdout) == 0 &&
                    !ferror(stdout);
    if (is_loaded && !is_shown)
        message("cannot print %s: %s", path, strerror(errno));
    profile_release(&profile);
    return is_shown ? 0 : EXIT_UNREADABLE;
}

/* The empty file keeps a second launcher from choosing the name. An old profile stays as it is
 * until the new one is whole. */
static bool claim_output(const struct options *options, bool *is_new) {
    struct stat info;
    int file = open(options->output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    *is_new = file >= 0;
    if (*is_new)
        close(file);
    else if (errno != EEXIST)
        message("cannot create %s: %s", options->output, strerror(errno));
    else if (!options->force)
        message("%s exists; --force replaces it", options->output);
    else if (lstat(options->output, &info) == 0 && S_ISREG(info.st_mode) &&
             is_profile_file(options->output))
        return true;
    else
        message("will not replace %s: it is not a profile", options->output);
    return *is_new;
}

static bool save(const struct profile *profile, const char *parts, const char *output) {
    char *draft = rt_join_path(parts, "whole");
    int file = draft ? open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file >= 0) {
        close(file);
        restrict_like(draft, output);
    }
    bool is_saved = file >= 0 && profile_save(profile, draft, output);
    if (!is_saved)
        message("cannot write %s: %s", output, strerror(errno));
    free(draft);
    return is_saved;
}

/* The tables go to standard error, since standard output is the program's. */
static bool conclude(struct profile *profile, const char *parts, const char *output) {
    bool is_whole = gather_parts(parts, profile);
    if (!profile->kernels.count && (!is_whole || !gpu_is_usable()))
        return false;
    is_whole &= save(profile, parts, output);
    if (profile->kernels.count)
        print_profile(stderr, profile, true);
    else
        message("no CUDA kernel ran to its end");
    return is_whole;
}

static int run_profiled(const struct options *options, const char *parts) {
    int status = 0;
    double start = seconds_now();
    int error = run_child(options->operands, &status);
    if (error)
        return program_failed_to_start(options->operands[0], error);
    struct profile profile = {.run_ns = (uint64_t)(1e9 * (seconds_now() - start)),
                              .command = command_line_of(options->operands)};
    bool is_concluded = conclude(&profile, parts, options->output);
    profile_release(&profile);
    if (!is_concluded)
        return EXIT_RECORDING_FAILED;
    return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_with_parts(const struct options *options) {
    char *parts = create_parts(options->output);
    if (!parts)
        return EXIT_RECORDING_FAILED;
    struct draft draft;
    push_draft(&draft, parts);
    int status = inject_collector(parts, options->interval_cycles) ? run_profiled(options, parts)
                                                                   : EXIT_RECORDING_FAILED;
    remove_tree(parts);
    pop_draft(&draft);
    free(parts);
    return status;
}

int main(int argc, char **argv) {
    struct options options;
    struct stat info;
    bool is_new = false;
    if (!parse_profile_options(argc, argv, &options))
        return EXIT_RECORDING_FAILED;
    if (options.shown)
        return show(options.shown);
    int status = check_program(options.operands[0]);
    if (status)
        return status;
    if (!no_other_tool_attached() || !driver_is_installed() || !claim_output(&options, &is_new))
        return EXIT_RECORDING_FAILED;
    status = run_with_parts(&options);
    if (is_new && stat(options.output, &info) == 0 && info.st_size == 0)
        unlink(options.output);
    return status;
}
