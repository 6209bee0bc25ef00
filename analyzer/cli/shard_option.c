#include "analyzer/cli/shard_option.h"

#include "support/message.h"
#include "support/sizes.h"

#include <inttypes.h>
#include <string.h>

/* Shards may count from 0 or from 1, so shard N is shard 0. */
static bool make_shard(uint64_t index, uint64_t count, struct shard *shard) {
    if (!count || count > MAX_SHARDS || index > count)
        return false;
    *shard = (struct shard){(uint32_t)(index % count), (uint32_t)count};
    return true;
}

static bool parse_shard(const char *text, struct shard *shard) {
    char *first = format_text("%s", text);
    char *slash = strchr(first, '/');
    uint64_t index = 0;
    uint64_t count = 0;
    if (slash)
        *slash = '\0';
    bool is_valid = slash && parse_count(first, &index) && parse_count(slash + 1, &count) &&
                    make_shard(index, count, shard);
    if (!is_valid)
        message("--shard takes I/N, with I from 0 to N and N up to %d, or auto or none; not '%s'",
                MAX_SHARDS, text);
    free(first);
    return is_valid;
}

static uint64_t number_in(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    uint64_t number = 0;
    return text && parse_count(text, &number) ? number : otherwise;
}

/* The ranks of one launcher. SLURM_NTASKS is also set where a batch script runs alone. */
static struct shard rank_in_step(void) {
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    struct shard shard = {0};
    for (size_t i = 0; i < COUNT_OF(variables) && !shard.count; i++)
        make_shard(number_in(variables[i][0], UINT64_MAX), number_in(variables[i][1], 0), &shard);
    return shard;
}

static struct shard task_in_array(void) {
    uint64_t step = number_in("SLURM_ARRAY_TASK_STEP", 1);
    uint64_t task = number_in("SLURM_ARRAY_TASK_ID", UINT64_MAX);
    struct shard shard = {0};
    make_shard((task - number_in("SLURM_ARRAY_TASK_MIN", 0)) / (step ? step : 1),
               number_in("SLURM_ARRAY_TASK_COUNT", 0), &shard);
    return shard;
}

/* Each task of an array may have several ranks. */
static struct shard shard_of_job(void) {
    struct shard rank = rank_in_step();
    struct shard task = task_in_array();
    struct shard both = rank.count ? rank : task;
    if (rank.count && task.count)
        make_shard((uint64_t)task.index * rank.count + rank.index,
                   (uint64_t)task.count * rank.count, &both);
    return both;
}

static char *numbered(const char *path, uint32_t number) {
    const char *dot = strrchr(basename(path), '.');
    size_t stem = dot && dot != basename(path) ? (size_t)(dot - path) : strlen(path);
    return format_text("%.*s.%" PRIu32 "%s", (int)stem, path, number, path + stem);
}

static char *join_job(struct shard found, const char *output, struct shard *shard) {
    *shard = found;
    char *path = numbered(output, found.index);
    message("writing shard %" PRIu32 "/%" PRIu32 " of this job to %s", found.index, found.count,
            path);
    return path;
}

char *choose_shard(const char *option, const char *output, struct shard *shard) {
    *shard = (struct shard){0};
    struct shard found = shard_of_job();
    if (!option)
        return found.count < 2 ? format_text("%s", output) : join_job(found, output, shard);
    if (strcasecmp(option, "auto") != 0) {
        bool is_valid = strcasecmp(option, "none") == 0 || parse_shard(option, shard);
        return is_valid ? format_text("%s", output) : NULL;
    }
    if (found.count)
        return join_job(found, output, shard);
    message("--shard auto needs mpirun, srun or a Slurm job array; elsewhere, give --shard I/N");
    return NULL;
}
