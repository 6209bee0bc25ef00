#include "recorder/code/images/forms.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_ARCHITECTURE = 9999,
};

const char *skip_ptx_space(const char *at) {
    for (;;) {
        at += strspn(at, " \t\n\r\f\v");
        const char *close = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (close)
            at = close + 2;
        else if (at[0] == '/' && at[1] == '/')
            at += strcspn(at, "\n");
        else
            return at;
    }
}

/* What follows `word`, or NULL if it does not come next. */
static const char *after_word(const char *at, const char *word) {
    at = at ? skip_ptx_space(at) : NULL;
    return at && starts_with(at, word) ? skip_ptx_space(at + strlen(word)) : NULL;
}

struct gpu_target ptx_target(const char *text) {
    const char *at = after_word(text, ".version");
    at = after_word(at ? at + strspn(at, "0123456789.") : NULL, ".target");
    const char *number = after_word(at, "sm_");
    number = number ? number : after_word(at, "compute_");
    if (!number || !isdigit((unsigned char)*number))
        return (struct gpu_target){0};
    char *suffix = NULL;
    unsigned long architecture = strtoul(number, &suffix, 10);
    return (struct gpu_target){architecture > LARGEST_ARCHITECTURE ? 0 : (unsigned)architecture,
                               *suffix == 'a'   ? REACH_ONE_GPU
                               : *suffix == 'f' ? REACH_FAMILY
                                                : REACH_LATER_GPUS};
}

bool machine_code_runs_on(struct gpu_target code, unsigned architecture) {
    if (code.reach == REACH_ONE_GPU)
        return code.architecture == architecture;
    return code.architecture / 10 == architecture / 10 && code.architecture <= architecture;
}

bool ptx_runs_on(struct gpu_target code, unsigned architecture) {
    if (code.reach != REACH_LATER_GPUS)
        return machine_code_runs_on(code, architecture);
    return code.architecture && code.architecture <= architecture;
}

bool is_closer_target(struct gpu_target one, struct gpu_target other) {
    if (one.architecture != other.architecture)
        return one.architecture > other.architecture;
    return one.reach > other.reach;
}

const char *target_suffix(enum target_reach reach) {
    return reach == REACH_ONE_GPU ? "a" : reach == REACH_FAMILY ? "f" : "";
}
