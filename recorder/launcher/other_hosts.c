#include "recorder/launcher/launcher.h"

#include "recorder/output/markers.h"
#include "recorder/output/ranks.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Open MPI refuses a list of variables together with -x, even if that is in a file. */
#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER
#define FILES_VARIABLE "OMPI_MCA_mca_base_envar_file_prefix"

struct host_count {
    uint64_t own_job;
    uint64_t job, missing;
    bool has_missed;
};

bool is_job_starter(const char *program) {
    return fnmatch("@(srun|mpirun|mpiexec|orterun|prterun)?(.*)", basename(program),
                   FNM_EXTMATCH) == 0;
}

static void print_variables(FILE *out, const char *before, const char *after) {
    const char *ours = "@(RACETAPE_*|CUDA_INJECTION64_PATH|LD_PRELOAD|" NVTX_VARIABLE ")=*";
    for (char **variable = environ; *variable; variable++)
        if (fnmatch(ours, *variable, FNM_EXTMATCH) == 0)
            fprintf(out, "%s%.*s%s", before, (int)strcspn(*variable, "="), *variable, after);
}

static bool extend_list(const char *earlier) {
    const char *delimiter = getenv(LIST_VARIABLE "_delimiter");
    char *list = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&list, &size);
    if (!out)
        return false;
    print_variables(out, "", delimiter ? delimiter : ";");
    fputs(earlier, out);
    bool is_set = fclose(out) == 0 && setenv(LIST_VARIABLE, list, 1) == 0;
    free(list);
    return is_set;
}

static bool add_file(const char *trace) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MARKERS_DIRECTORY "/mpirun", trace);
    FILE *out = fopen(path, "we");
    if (!out)
        return false;
    print_variables(out, "-x ", "\n");
    const char *earlier = getenv(FILES_VARIABLE);
    char *files = NULL;
    if (fclose(out) != 0 ||
        asprintf(&files, "%s%s%s", path, earlier ? "," : "", earlier ? earlier : "") < 0)
        return false;
    bool is_set = setenv(FILES_VARIABLE, files, 1) == 0;
    free(files);
    return is_set;
}

bool forward_variables(char *const command[]) {
    const char *trace = getenv(TRACE_VARIABLE);
    const char *list = getenv(LIST_VARIABLE);
    bool may_add_file = trace && !strpbrk(trace, ",:"); /* Open MPI would split its path there. */
    for (char *const *word = command; *word; word++)
        may_add_file &= !strstr(*word, LIST_PARAMETER);
    if (list ? extend_list(list) : !may_add_file || add_file(trace))
        return true;
    message("cannot write to %s: %s", trace, strerror(errno));
    return false;
}

/* The markers of one job come together. */
static void count_host(const char *numbers, void *context) {
    struct host_count *count = context;
    char *next = NULL;
    uint64_t job = strtoull(numbers, &next, 16);
    uint64_t total = strtoull(next + (*next != '\0'), &next, 16);
    uint64_t here = strtoull(next + (*next != '\0'), NULL, 16);
    if (job == count->own_job)
        return;
    if (job != count->job) {
        count->has_missed |= count->missing > 0;
        count->job = job;
        count->missing = total;
    }
    count->missing -= here < count->missing ? here : count->missing;
}

bool has_unrecorded_host(const struct rank_slot *slot) {
    struct spread own;
    struct host_count count = {find_spread(&own) ? own.job : 0};
    markers_visit(count_host, &count, SPREAD_PREFIX, slot->part);
    return count.has_missed || count.missing > 0;
}
