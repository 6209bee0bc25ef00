/* Decides whether a launch is a repeat: whether it will have the events of a recorded launch, its
 * original, with each site's addresses moved as its pointer has. Then it need not be recorded.
 *
 * That holds if the two agree in all that the kernel's dependence names, and no memory has changed
 * that decides its events (changes.h). Buffers may have moved in any way, since the analyzer judges
 * their bounds and overlaps.
 *
 * One thing depends on data that the code does not show: whether lanes that store to one address
 * store one value. So a kernel whose lanes have done that gets no repeats, and a launch waits for
 * its original to end. Without that wait, a host that runs ahead would have all its launches
 * recorded. A dense routine is trusted to store one value there whatever its data.
 *
 * Any thread may call these. */
#ifndef RACETAPE_REPEATS_REPEATS_H
#define RACETAPE_REPEATS_REPEATS_H

#include "recorder/code/flow/variants.h"
#include "recorder/transport/in_flight.h"
#include "support/map.h"

struct repeatable_kernel {
    uint64_t id;
    struct dependence dependence;
    struct store_watch *stores; /* Unless it or a variant may be repeatable, NULL. */
    bool has_unseen_variables;  /* The host can write them. */
    /* launch_variants.c keeps the rest. */
    struct variant_source source;
    struct map variants_by_shape, variants_by_key;
    size_t analyzed_operations;
};

static inline bool may_repeat_with(const struct repeatable_kernel *kernel,
                                   const struct dependence *dependence) {
    return dependence->is_repeatable &&
           !(dependence->has_deciding_variables && kernel->has_unseen_variables);
}

struct launch_shape {
    uint64_t grid[3], block[3], cluster[3];
    uint64_t shared_bytes;
};

struct launch_inputs {
    const struct repeatable_kernel *kernel;
    const struct launch_shape *shape;
    const uint8_t *arguments;
    size_t argument_bytes;            /* 0 also if they are not known. */
    const struct dependence *variant; /* Replaces the kernel's, unless it is NULL. */
};

static inline struct launch_values values_of_launch(const struct launch_inputs *launch) {
    return (struct launch_values){launch->arguments, launch->argument_bytes, launch->shape->grid,
                                  launch->shape->block};
}

/* Equal for launches that agree in all but memory. The launch must have its arguments. */
uint64_t short_key_of(const struct launch_inputs *launch);

/* Where a launch's packets arrive. */
struct launch_source {
    struct in_flight *in_flight;
    const uint64_t *drained;
    uint64_t tag;
    uint32_t submission; /* The serial number of the API call that has launched it. */
};

struct repeat {
    uint32_t original;                /* Its id, or 0 if the launch is no repeat. */
    VECTOR(struct rt_move) moves;     /* Without their launch. */
    const struct dependence *variant; /* As in its inputs. */
};

/* Whether what it loads decides its events. */
bool depends_on_memory(const struct launch_inputs *launch);

/* For a launch that is recorded. An original costs the drain time, and its packets must stay. So
 * there is none while the deciding memory changes between any two launches. */
bool becomes_original(const struct launch_inputs *launch);

/* For such a launch, once it is in flight and before note_writes. */
void add_original(const struct launch_inputs *launch, uint32_t id, struct launch_source source);

/* `submission` is that of a graph, whose earlier nodes have not reached the GPU yet, or else 0. */
struct repeat find_repeat(const struct launch_inputs *launch, uint32_t submission);

/* For each launch, recorded or not. */
void note_writes(const struct launch_inputs *launch);

/* After a launch has failed. */
void forget_originals(void);

#endif
