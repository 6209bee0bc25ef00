#include "recorder/storage/ranks.h"

#include "support/message.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each may run under those that follow it, and inherits their variables. */
static const char *const rank_variables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                             "PMI_RANK", "SLURM_PROCID"};

static char host[HOST_NAME_MAX + 1];

uint64_t rank_in_job(void) {
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
        const char *text = getenv(rank_variables[i]);
        if (text && *text && !text[strspn(text, "0123456789")])
            return 1 + strtoull(text, NULL, 10);
    }
    return 0;
}

static void read_host_name(void) {
    gethostname(host, sizeof host - 1);
}

const char *host_name(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_host_name);
    return host;
}
