/* What a thread may run between one callback and its next.
 *
 * Fences, commits of bulk copies and bar.arrive have no callback, so the patches infer them from
 * the two sites between which they lie. A summary tells which of them lie on some and on all
 * paths from one site to the next; recorder/abi/site_annotations.h has its bits. */
#ifndef RACETAPE_CUBIN_SITE_PATHS_H
#define RACETAPE_CUBIN_SITE_PATHS_H

#include "recorder/code/cubin/disassembly.h"

/* Stands for the node before a kernel's first. */
#define FROM_THE_START UINT32_MAX

/* What may follow a node before the next callback. The low 16 bits are the barriers at which a
 * bar.arrive may arrive. */
enum lookahead {
    AHEAD_FENCE = 1 << 16, /* Or anything else that a summary has. */
    AHEAD_MERGED_ATOMIC = 1 << 17,
};

/* One for each node, for the caller to free. NULL if memory runs out. */
uint64_t *find_lookaheads(const struct kernel_graph *kernel);

/* The node `to` may call back, or is a bar.arrive. */
typedef void path_visitor(void *context, uint32_t from, uint32_t to, uint32_t summary);

/* Summarises the paths from the start, and from each callback that has a lookahead. False if memory
 * runs out, or there are too many paths. */
bool visit_site_paths(const struct kernel_graph *kernel, const uint64_t *lookaheads,
                      path_visitor *visit, void *context);

#endif
