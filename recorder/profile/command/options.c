#include "recorder/profile/command/options.h"

#include "recorder/launcher/options.h"
#include "support/message.h"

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

bool parse_profile_options(int argc, char **argv, struct options *options) {
    if (!is_parsed(parse_command_line(argc, argv, &syntax, options, NULL, NULL)))
        return false;
    const char *error = usage_error(options);
    if (error)
        message("profile %s; see 'racetape profile --help'", error);
    return !error;
}
