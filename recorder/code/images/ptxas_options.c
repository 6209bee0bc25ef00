#include "recorder/code/images/ptxas_options.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *short_name;
    bool has_value;
} known[PTXAS_OPTIONS] = {
    [PTXAS_MOST_REGISTERS] = {"maxrregcount", "maxrregcount", true},
    [PTXAS_LEVEL] = {"opt-level", "O", true},
    [PTXAS_FAST_COMPILE] = {"Ofast-compile", "Ofc", true},
    [PTXAS_FMAD] = {"fmad", "fmad", true},
    [PTXAS_LOAD_CACHE] = {"def-load-cache", "dlcm", true},
    [PTXAS_STORE_CACHE] = {"def-store-cache", "dscm", true},
    [PTXAS_FORCED_LOAD_CACHE] = {"force-load-cache", "flcm", true},
    [PTXAS_FORCED_STORE_CACHE] = {"force-store-cache", "fscm", true},
    [PTXAS_FLOAT_ATOMICS] = {"optimize-float-atomics", "opt-fp-atomics"},
    [PTXAS_WARP_WIDE_BARRIERS] = {"legacy-bar-warp-wide-behavior", "legacy-bar-warp-wide-behavior"},
};

static void set_option(struct ptxas_options *options, size_t option, const char *value) {
    char *argument = options->arguments[option];
    memset(argument, 0, sizeof options->arguments[option]);
    snprintf(argument, sizeof options->arguments[option], "--%s%s%s", known[option].name,
             value ? "=" : "", value ? value : "");
}

void read_ptxas_options(struct ptxas_options *options, const char *line, size_t size) {
    static const char separators[] = " \t=";
    char *words = strndup(line, size);
    char *rest = NULL;
    for (char *word = words ? strtok_r(words, separators, &rest) : NULL; word;
         word = strtok_r(NULL, separators, &rest)) {
        const char *name = word + strspn(word, "-");
        if (name > word && name[0] == 'O' && name[1] >= '0' && name[1] <= '9')
            set_option(options, PTXAS_LEVEL, name + 1);
        for (size_t i = 0; name > word && i < PTXAS_OPTIONS; i++)
            if (strcmp(name, known[i].name) == 0 || strcmp(name, known[i].short_name) == 0)
                set_option(options, i,
                           known[i].has_value ? strtok_r(NULL, separators, &rest) : NULL);
    }
    free(words);
}
