#include "analyzer/checks/stored_values.h"

/* Why the lack of a clash proves nothing. */
enum doubt {
    DOUBT_SHARED = 1,
    DOUBT_GLOBAL = 2,
    DOUBT_OTHER_LAUNCHES = 4,
    DOUBT_ALL = 7,
};

struct evidence {
    uint8_t *doubts;        /* For each location. */
    struct map clashes[2];  /* Within and between launches: from a finding to 1 + an index. */
    struct map site_places; /* From a site's frame to its location. */
};

/* A store to a peer's shared memory is not compared with the peer's own. */
static unsigned doubts_of_launch(const struct launch *launch, const struct rt_compared *compared,
                                 uint32_t clashes) {
    if (!compared || compared->clashes != clashes)
        return DOUBT_ALL;
    return (launch->cluster_blocks > 1 ? DOUBT_SHARED : 0U) |
           (compared->with_other_launches ? 0U : DOUBT_OTHER_LAUNCHES);
}

/* From the id of each kernel to its doubts. */
static struct map doubts_of_kernels(const struct process *process) {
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
        uint32_t place = map_get(&compared, launch->record.id);
        unsigned found = doubts_of_launch(launch, place ? &probes->compared.items[place - 1] : NULL,
                                          map_get(&clashes, launch->record.id));
        if (found && !launch->failed)
            map_put(&doubts, launch->kernel->id, map_get(&doubts, launch->kernel->id) | found);
    }
    map_release(&compared);
    map_release(&clashes);
    return doubts;
}

static bool may_write(const struct site *site) {
    return site->operation == RT_OP_STORE || is_atomic(site) || site->operation == RT_OP_ASYNC_COPY;
}

static void gather_sites(struct evidence *evidence, const struct process *process) {
    struct map doubts = doubts_of_kernels(process);
    FOR_EACH (kernel, process->kernels) {
        FOR_EACH (site, (*kernel)->sites) {
            if (!may_write(site))
                continue;
            evidence->doubts[site->location] |=
                (uint8_t)(site->flags & RT_SITE_COMPARED ? map_get(&doubts, (*kernel)->id)
                                                         : DOUBT_ALL);
            map_put(&evidence->site_places, site->frame, site->location);
        }
    }
    map_release(&doubts);
}

static void gather_clashes(struct evidence *evidence, const struct probes *probes) {
    for (size_t i = probes->clashes.count; i-- > 0;) {
        const struct rt_clash *clash = &probes->clashes.items[i];
        struct finding_key key = {CLASS_RACE, (uint8_t)(clash->space % 4)};
        for (size_t side = 0; side < 2; side++)
            key.parties[side] =
                (struct party){map_get(&evidence->site_places, clash->frames[side]), true};
        map_put(&evidence->clashes[clash->spans_launches != 0], finding_number(&key),
                (uint32_t)i + 1);
    }
}

static void judge_witness(const struct evidence *evidence, const struct probes *probes,
                          const struct finding_key *key, struct witness *witness,
                          bool spans_launches) {
    uint32_t clash = map_get(&evidence->clashes[spans_launches], finding_number(key));
    unsigned doubts =
        evidence->doubts[key->parties[0].location] | evidence->doubts[key->parties[1].location];
    unsigned weighty = (key->space == RT_SPACE_SHARED ? DOUBT_SHARED : DOUBT_GLOBAL) |
                       (spans_launches ? DOUBT_OTHER_LAUNCHES : 0U);
    if (!witness->severity || witness->cause || !witness->sides[0].launch ||
        !witness->sides[1].launch)
        return;
    if (clash && witness->severity > SEVERITY_INFO) {
        witness->clash = &probes->clashes.items[clash - 1];
    } else if (!clash && !(doubts & weighty)) {
        witness->has_same_values = true;
        witness->severity = SEVERITY_INFO;
    }
}

static bool is_between_writes(const struct finding_key *key) {
    return key->class_id == CLASS_RACE && key->parties[0].writes && key->parties[1].writes;
}

void judge_stored_values(struct process *process) {
    const struct probes *probes = &process->probes;
    if (!probes->compared.count)
        return;
    struct evidence evidence = {zeroed(process->recording->locations.list.count, 1)};
    gather_sites(&evidence, process);
    gather_clashes(&evidence, probes);
    FOR_EACH (kernel, process->kernels)
        FOR_EACH (finding, (*kernel)->findings.list)
            for (size_t reach = 0; is_between_writes(&finding->key) && reach < REACH_COUNT; reach++)
                judge_witness(&evidence, probes, &finding->key, &finding->witnesses[reach],
                              reach == REACH_PROCESS);
    discard(evidence.doubts);
    map_release(&evidence.clashes[0]);
    map_release(&evidence.clashes[1]);
    map_release(&evidence.site_places);
}
