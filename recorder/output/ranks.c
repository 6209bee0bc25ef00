#include "recorder/output/ranks.h"

#include "support/message.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* A program that starts the ranks of a job, by the names of the variables that it sets. */
struct starter {
    const char *rank, *size;
    const char *proof; /* A batch script has a rank too, and so may anything by chance. */
    const char *names[4];
    bool are_names_unique;
    const char *here, *total, *host;
};

/* Each may run under those that follow it, and inherits their variables. */
static const struct starter starters[] = {
    {"RANK",
     "WORLD_SIZE",
     "WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"}},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
      "OMPI_MCA_opal_precondition_transports"},
     true,
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_MCA_orte_local_daemon_uri"},
    {"PMIX_RANK", NULL, "PMIX_NAMESPACE", {"PMIX_NAMESPACE", "SLURM_RESTART_COUNT"}, true},
    {"PMI_RANK",
     "PMI_SIZE",
     "PMI_SIZE",
     {"I_MPI_HYDRA_UUID", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     false,
     "MPI_LOCALNRANKS",
     "PMI_SIZE"},
    {"SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_STEP_ID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     true,
     NULL,
     "SLURM_STEP_NUM_NODES",
     "SLURMD_NODENAME"},
};

static char host[HOST_NAME_MAX + 1];

static const char *text_of(const char *variable) {
    const char *text = variable ? getenv(variable) : NULL;
    return text ? text : "";
}

static bool is_number(const char *variable) {
    const char *text = text_of(variable);
    return *text && !text[strspn(text, "0123456789")];
}

static uint64_t number_of(const char *variable) {
    return strtoull(text_of(variable), NULL, 10);
}

static uint64_t mix(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

static bool has_started_us(const struct starter *starter) {
    return is_number(starter->rank) && *text_of(starter->proof);
}

static uint64_t job_of(const struct starter *starter) {
    uint64_t hash = mix(mix(0, starter->rank), text_of(starter->size));
    for (size_t i = 0; i < COUNT_OF(starter->names); i++)
        hash = mix(hash, text_of(starter->names[i]));
    return hash;
}

uint64_t rank_in_job(void) {
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        if (is_number(starters[i].rank))
            return 1 + number_of(starters[i].rank);
    return 0;
}

/* A restart belongs to the same job. It may move the master, but only of a job with an id. */
static void add_torchrun(struct membership *membership) {
    const char *id = text_of("TORCHELASTIC_RUN_ID");
    if (!*id || strcmp(id, "none") == 0)
        membership->job = mix(mix(membership->job, text_of("MASTER_ADDR")), text_of("MASTER_PORT"));
    const char *file = text_of("TORCHELASTIC_ERROR_FILE");
    const char *attempt = strstr(file, "/attempt_");
    membership->agent = attempt ? XXH3_64bits(file, (size_t)(attempt - file)) : 0;
    membership->attempt = number_of("TORCHELASTIC_RESTART_COUNT");
}

bool find_membership(struct membership *membership) {
    for (const struct starter *starter = starters; starter < starters + COUNT_OF(starters);
         starter++) {
        if (!has_started_us(starter) || number_of(starter->size) == 1)
            continue;
        *membership = (struct membership){job_of(starter), starter->are_names_unique,
                                          .rank = number_of(starter->rank)};
        if (starter == starters)
            add_torchrun(membership);
        return true;
    }
    return false;
}

bool find_spread(struct spread *spread) {
    for (const struct starter *starter = starters; starter < starters + COUNT_OF(starters);
         starter++) {
        uint64_t here = starter->here ? number_of(starter->here) : 1;
        if (!has_started_us(starter) || !here || !is_number(starter->total))
            continue;
        const char *name = *text_of(starter->host) ? text_of(starter->host) : host_name();
        *spread = (struct spread){job_of(starter), mix(0, name), here, number_of(starter->total)};
        return spread->here < spread->total;
    }
    return false;
}

static void read_host_name(void) {
    gethostname(host, sizeof host - 1);
}

const char *host_name(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_host_name);
    return host;
}
