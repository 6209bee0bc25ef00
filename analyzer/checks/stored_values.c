#include "analyzer/checks/stored_values.h"

/* Why the lack of a clash proves nothing. */
enum doubt {
    DOUBT_SHARED = 1,
    DOUBT_GLOBAL = 2,
    DOUBT_OTHER_LAUNCHES = 4,
    DOUBT_ALL = 7,
};

/* A store to a peer's shared memory is not compared with the peer's own. */
static unsigned doubts_of_launch(const struct launch *launch, const struct rt_compared *compared,
                                 uint32_t clashes) {
    if (!compared || compared->clashes != clashes)
        return DOUBT_ALL;
    return (launch->layout->cluster_blocks > 1 ? DOUBT_SHARED : 0U) |
           (compared->with_other_launches ? 0U : DOUBT_OTHER_LAUNCHES);
}

/* From the id of each kernel to its doubts. */
static struct map doubts_of_kernels(const struct process *process,
                                    const struct launch_result *launches) {
    const struct probes *probes = &process->probes;
    struct map compared = {0};
    struct map clashes = {0};
    struct map doubts = {0};
    for (size_t i = 0; i < probes->compared.count; i++)
        map_put(&compared, probes->compared.items[i].launch, (uint32_t)i + 1);
    FOR_EACH (clash, probes->clashes)
        if (clash->frames[0] && clash->frames[1])
            map_put(&clashes, clash->launch, map_get(&clashes, clash->launch) + 1);
    FOR_EACH (launch, process->launches) {
        uint32_t place = map_get(&compared, launch->id);
        unsigned found = doubts_of_launch(launch, place ? &probes->compared.items[place - 1] : NULL,
                                          map_get(&clashes, launch->id));
        if (found && !launches[launch->index].has_failed)
            map_put(&doubts, launch->kernel->id, map_get(&doubts, launch->kernel->id) | found);
    }
    map_release(&compared);
    map_release(&clashes);
    return doubts;
}

static bool may_write(const struct site *site) {
    return site->operation == RT_OP_STORE || is_atomic(site) || site->operation == RT_OP_ASYNC_COPY;
}

static void gather_sites(struct stored_values *values, const struct process *process,
                         const struct launch_result *launches) {
    struct map doubts = doubts_of_kernels(process, launches);
    FOR_EACH (kernel, process->kernels) {
        FOR_EACH (site, (*kernel)->sites) {
            if (!may_write(site))
                continue;
            values->doubts[site->location] |=
                (uint8_t)(site->flags & RT_SITE_COMPARED ? map_get(&doubts, (*kernel)->id)
                                                         : DOUBT_ALL);
            map_put(&values->site_locations, site->frame, site->location);
        }
    }
    map_release(&doubts);
}

static void gather_clashes(struct stored_values *values, const struct probes *probes) {
    for (size_t i = probes->clashes.count; i-- > 0;) {
        const struct rt_clash *clash = &probes->clashes.items[i];
        struct finding_key key = {CLASS_RACE, (uint8_t)(clash->space % 4)};
        for (size_t side = 0; side < 2; side++)
            key.parties[side] =
                (struct party){map_get(&values->site_locations, clash->frames[side]), true};
        map_put(&values->clashes[clash->spans_launches != 0], finding_number(&key),
                (uint32_t)i + 1);
    }
}

static void apply_to_witness(const struct stored_values *values, const struct finding_key *key,
                             struct witness *witness, bool spans_launches) {
    if (!witness->severity || (witness->cause && !has_cause(witness, CAUSE_VOLATILE)) ||
        !witness->sides[0].launch || !witness->sides[1].launch)
        return;
    const struct finding_key own = {
        key->class_id, key->space, {witness->sides[0].party, witness->sides[1].party}};
    if (finding_number(&own) != finding_number(key))
        return; /* It stands for all instructions that a line of Python launches. */
    uint32_t clash = map_get(&values->clashes[spans_launches], finding_number(key));
    unsigned doubts =
        values->doubts[key->parties[0].location] | values->doubts[key->parties[1].location];
    unsigned relevant = (key->space == RT_SPACE_SHARED ? DOUBT_SHARED : DOUBT_GLOBAL) |
                        (spans_launches ? DOUBT_OTHER_LAUNCHES : 0U);
    if (clash && witness->severity > SEVERITY_INFO) {
        witness->clash = &values->probes->clashes.items[clash - 1];
    } else if (!clash && !(doubts & relevant)) {
        witness->has_same_values = true;
        witness->severity = SEVERITY_INFO;
    }
}

static bool is_between_writes(const struct finding_key *key) {
    return key->class_id == CLASS_RACE && key->parties[0].writes && key->parties[1].writes;
}

struct stored_values gather_stored_values(const struct recording *recording,
                                          const struct process *process,
                                          const struct launch_result *launches) {
    struct stored_values values = {&process->probes};
    if (process->probes.compared.count) {
        values.doubts = zeroed(recording->locations.list.count, 1);
        gather_sites(&values, process, launches);
        gather_clashes(&values, &process->probes);
    }
    return values;
}

void apply_stored_values(const struct stored_values *values, struct findings *findings) {
    FOR_EACH (finding, findings->list)
        for (size_t reach = 0;
             values->doubts && is_between_writes(&finding->key) && reach < REACH_COUNT; reach++)
            apply_to_witness(values, &finding->key, &finding->witnesses[reach],
                             reach == REACH_PROCESS);
}

void stored_values_release(struct stored_values *values) {
    discard(values->doubts);
    map_release(&values->clashes[0]);
    map_release(&values->clashes[1]);
    map_release(&values->site_locations);
}
