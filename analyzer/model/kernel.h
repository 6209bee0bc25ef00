/* A kernel as its records describe it. A site is one of its instructions that accesses memory or
 * synchronises; events name their site. */
#ifndef RACETAPE_MODEL_KERNEL_H
#define RACETAPE_MODEL_KERNEL_H

#include "analyzer/base/memory.h"
#include "analyzer/model/gaps.h"
#include "format/decode/steps.h"
#include "racetape/records.h"

struct site {
    uint32_t frame, location;
    uint8_t operation, space, scope;
    uint32_t flags;   /* enum rt_site_flag */
    uint32_t pointer; /* These two are as struct rt_site has them. */
    uint64_t value;
    bool is_foreign; /* Set in a site table: it has no line of the user's, and a library runs it. */
};

static inline bool is_atomic(const struct site *site) {
    return site->operation == RT_OP_ATOMIC || site->operation == RT_OP_COMPARE_AND_SWAP;
}

/* The size of the elements of a strong access, as a number that is 0 if that is not known. */
static inline unsigned scalar_of(const struct site *site) {
    return (unsigned)rt_unpack(site->flags, RT_SITE_SCALAR);
}

/* Of a strong access of `width` bytes. A vector is one access for each element. */
static inline uint32_t element_bytes(const struct site *site, uint32_t width) {
    uint32_t bytes = 1U << scalar_of(site) >> 1;
    return bytes && bytes < width ? bytes : width;
}

static inline bool is_volatile_data_load(const struct site *site) {
    return site->operation == RT_OP_LOAD && (site->flags & RT_SITE_VOLATILE) &&
           (site->flags & RT_SITE_DATA);
}

static inline bool may_poll(const struct site *site) {
    return site->scope >= RT_SCOPE_DEVICE && site->operation != RT_OP_STORE &&
           !is_volatile_data_load(site) &&
           !(site->flags & (RT_SITE_NO_RESULT | RT_SITE_ASYNC_PROXY));
}

/* What all accesses of a step have in common, so that a pass may have the decoder skip it. A series
 * of STEP_ONLY_SHARED steps is a shared-only segment. */
enum step_trait {
    STEP_ONLY_SHARED = 1, /* And its site touches no other memory. */
    STEP_READS_GLOBAL = 2,
};

enum {
    OMISSION_COUNT = RT_OMITTED_BY_SIZE + 2, /* The last stands for all newer reasons. */
};

struct kernel {
    uint64_t id;
    size_t index;              /* In its process. */
    const char *name;          /* NULL if its record is lost. */
    uint64_t engine;           /* enum rt_engine, or 0 if its record is lost. */
    const char *engine_reason; /* Why it is not the inline engine. NULL or empty if unknown. */
    uint32_t gaps;
    uint64_t flags; /* enum rt_kernel_flag */
    uint64_t shared_start, shared_end, shared_slack;
    VECTOR(struct site) sites;
    VECTOR(struct rt_variable) shared_variables;
    VECTOR(struct static_access) static_accesses; /* As static_accesses.h describes them. */
    struct code_table code;
    bool has_compare_and_swap;
    bool has_only_graph_launches; /* These two are set by find_late_owners. */
    bool has_late_owner;
    bool has_pointers;                /* Or a deciding site. */
    uint64_t omitted[OMISSION_COUNT]; /* Launches that were left out, by their reason. */
};

/* Sets the traits and segments of its steps, once all steps and sites are loaded. */
void find_step_traits(struct kernel *kernel);

#endif
