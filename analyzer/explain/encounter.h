/* A witness's two accesses, found again in the scripts of their blocks. */
#ifndef RACETAPE_EXPLAIN_ENCOUNTER_H
#define RACETAPE_EXPLAIN_ENCOUNTER_H

#include "analyzer/clocks/playback.h"

struct actor {
    const struct script *script; /* Of its scene, which may be the other's too. */
    struct party party;
    uint32_t block, thread;
    struct place place;
    unsigned lane;

    const struct move *move;
    struct access piece; /* The lane's one repetition that races. */
    /* The last meeting of the two threads before both accesses, and the first after. Or NULL. */
    const struct move *opener, *closer;
};

struct encounter {
    const struct launch_facts *facts;
    const struct locations *locations;
    struct clock_pool *pool;
    uint64_t address; /* As scripts have it, without a rank. */
    struct actor actors[2];
    unsigned leader; /* The actor that is played first. */
};

/* Sets the encounter's actors. False if the scripts do not show the race. */
bool find_encounter(struct encounter *encounter, const struct witness *witness,
                    const struct script *const scripts[2]);

static inline bool share_scene(const struct encounter *encounter) {
    return encounter->actors[0].script == encounter->actors[1].script;
}

static inline const struct site *site_of_move(const struct encounter *encounter,
                                              const struct script *script,
                                              const struct move *move) {
    return usage_site(encounter->facts->table, access_of_move(script, move)->usage);
}

static inline bool is_access_of(const struct encounter *encounter, const struct script *script,
                                const struct move *move, struct party party) {
    return move->kind == MOVE_ACCESS &&
           is_same_party(usage_party(encounter->facts->table, access_of_move(script, move)->usage),
                         party);
}

static inline bool is_cluster_wait(const struct move *move) {
    return move->kind == MOVE_TAKE && move->slot < FIRST_BARRIER_SLOT;
}

bool is_block_barrier(const struct launch *launch, const struct move *move);
bool takes_part_in(const struct actor *actor, const struct move *move);
bool touches_address(const struct encounter *encounter, const struct actor *actor,
                     const struct move *move);

/* Whether the actor meets the other one with this move. */
bool is_meeting(const struct encounter *encounter, const struct actor *actor,
                const struct move *move);

/* Calls the listener for each race in the script, until it returns false. */
void listen_to(const struct encounter *encounter, const struct launch_facts *facts,
               const struct script *script,
               bool (*listener)(void *context, const struct collision *collision), void *context);

#endif
