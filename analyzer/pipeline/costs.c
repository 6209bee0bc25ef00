#include "analyzer/pipeline/costs.h"

#include "analyzer/base/names.h"
#include "analyzer/model/public_names.h"
#include "support/text.h"

#include <assert.h>
#include <inttypes.h>

#define MEBIBYTE 0x1p20
#define SLOW_SECONDS 10.0

/* A run that sends less is slow for reasons of its own. */
#define BUSY_BYTES_PER_SECOND (20 * MEBIBYTE)

enum {
    MANY_LAUNCHES = 8,
    MANY_BLOCKS = 64,
    MAX_NAME_CHARACTERS = 100,
};

/* Of the recorded launches of all kernels with one name. */
struct kernel_cost {
    const struct kernel *kernel;
    double amount;
    uint64_t launches, blocks;
};

struct costs {
    VECTOR(struct kernel_cost) list;
    struct map index; /* By the name. */
    double total;
};

static bool sends_packets(const struct launch *launch) {
    return !launch->config->original;
}

static struct kernel_cost *cost_of(struct costs *costs, const struct kernel *kernel) {
    uint64_t key = kernel->name ? digest_of(kernel->name, strlen(kernel->name)).low : 0;
    struct kernel_cost *cost = ITEM_OF(costs->list, costs->index, key);
    cost->kernel = kernel;
    return cost;
}

static void add_cost(struct costs *costs, const struct launch *launch, double amount) {
    struct kernel_cost *cost = cost_of(costs, launch->kernel);
    cost->amount += amount;
    cost->launches++;
    cost->blocks += launch->layout->recorded_blocks;
    costs->total += amount;
}

/* A chunk's bytes go to the launches at its two ends, so that no packet need be read. Launches
 * that send much are the likeliest to be there. */
static struct costs costs_in_bytes(const struct recording *recording) {
    struct costs costs = {0};
    FOR_EACH (each, recording->processes) {
        const struct process *process = *each;
        double *bytes = zeroed(process->launches.count, sizeof *bytes);
        for (size_t i = 0; i < process->part->chunk_count; i++) {
            const struct rt_chunk *chunk = &process->part->chunks[i];
            const struct launch *ends[] = {find_launch(process, chunk->first_launch),
                                           find_launch(process, chunk->last_launch)};
            for (size_t end = 0; chunk->kind == RT_CHUNK_PACKETS && end < 2; end++)
                if (ends[end])
                    bytes[ends[end]->index] += chunk->size / 2.0;
        }
        FOR_EACH (launch, process->launches)
            if (sends_packets(launch))
                add_cost(&costs, launch, bytes[launch->index]);
        discard(bytes);
    }
    return costs;
}

/* A warp whose log is predicted sends nothing, but is decoded like any other. */
static struct costs costs_in_events(const struct results *results) {
    struct costs costs = {0};
    FOR_EACH (process, results->recording->processes)
        FOR_EACH (launch, (*process)->launches)
            if (sends_packets(launch))
                add_cost(&costs, launch,
                         result_of(results, launch)->reuses_summary
                             ? 0
                             : (double)result_of(results, launch)->warp_events);
    return costs;
}

static void costs_release(struct costs *costs) {
    RELEASE(costs->list);
    map_release(&costs->index);
}

static void print_remedy(FILE *out, const struct kernel_cost *cost) {
    if (cost->launches >= MANY_LAUNCHES)
        fprintf(out, ", and --launches-per-kernel 2 would record 2 of its %" PRIu64 " launches",
                cost->launches);
    else if (cost->blocks >= MANY_BLOCKS * cost->launches)
        fprintf(out, ", and --sample-blocks 8 would record an eighth of its %" PRIu64 " blocks",
                cost->blocks);
    else
        fputs(", and --kernel-name-exclude can leave it out", out);
}

static void print_costliest(FILE *out, const struct costs *costs, bool with_remedy) {
    assert(costs->list.items && costs->total > 0);
    const struct kernel_cost *most = costs->list.items;
    FOR_EACH (cost, costs->list)
        most = cost->amount > most->amount ? cost : most;
    char *name = kernel_name(most->kernel);
    char *shortened = short_name(name);
    fprintf(out, "%.0f%% of the events are from ", 100 * most->amount / costs->total);
    print_text_start(out, shortened, MAX_NAME_CHARACTERS);
    free(shortened);
    free(name);
    if (with_remedy)
        print_remedy(out, most);
}

void print_recorded(FILE *out, const struct recording *recording) {
    struct costs costs = costs_in_bytes(recording);
    fprintf(out, "%" PRIu32 " %s and %.1f MiB of events", recording->launch_count,
            recording->launch_count == 1 ? "launch" : "launches", costs.total / MEBIBYTE);
    if (costs.total > 0) {
        fputs("; ", out);
        print_costliest(out, &costs, costs.total >= SLOW_SECONDS * BUSY_BYTES_PER_SECOND);
    }
    fputc('\n', out);
    costs_release(&costs);
}

void explain_slow_run(FILE *out, const struct results *results, double run_seconds,
                      double analysis_seconds) {
    if (run_seconds + analysis_seconds < SLOW_SECONDS)
        return;
    bool is_analysis = results->packet_seconds > run_seconds;
    struct costs costs =
        is_analysis ? costs_in_events(results) : costs_in_bytes(results->recording);
    if (costs.total > (is_analysis ? 0 : run_seconds * BUSY_BYTES_PER_SECOND)) {
        fprintf(out, "racetape: the run took %.0f s and the analysis %.0f s more; ", run_seconds,
                analysis_seconds);
        print_costliest(out, &costs, true);
        fputc('\n', out);
    }
    costs_release(&costs);
}
