/* Why a launch was not checked, or not in full. The low bits are enum rt_unrecorded. */
#ifndef RACETAPE_MODEL_GAPS_H
#define RACETAPE_MODEL_GAPS_H

#include "racetape/records.h"

enum gap {
    GAP_STALE_REPEAT = 1 << 12,
    GAP_ALLOCATOR = 1 << 13,
    GAP_ALIASED_MEMORY = 1 << 14,
    GAP_UNSURE_EXTENT = 1 << 15,
    GAP_CONDITIONAL_GRAPH = 1 << 16,
    GAP_SAMPLED_FLAGS = 1 << 17,
    GAP_TENSOR_MAP = 1 << 18,
    GAP_UNCERTAIN_FENCE = 1 << 19,
    GAP_FOREIGN_FLAG = 1 << 20,
    GAP_ORDERED_HEAP = 1 << 21,
    GAP_BROKEN_ORDER = 1 << 22,
    GAP_UNSEEN_COPY_ORDER = 1 << 23,
    GAP_NEWER_FEATURE = 1 << 24,
    GAP_UNKNOWN_SITE = 1 << 25,
    GAP_BARRIERS = 1 << 26,
    GAP_UNSEEN_ORDER = 1 << 27,
    GAP_EARLY_LAUNCH = 1 << 28,
    GAP_INCOMPLETE = 1 << 29,
    GAP_TOO_LARGE = 1 << 30,
};

uint32_t gaps_of_kernel(uint64_t unrecorded);

/* Whether the launch may order accesses in a way that the trace does not show. Looking for races
 * in it would raise false alarms. The other gaps only hide accesses. */
bool gaps_hide_order(uint32_t gaps);

/* Whether it may write memory that seems unwritten. */
bool gaps_hide_writes(uint32_t gaps);

/* Of the one gap with this bit number. */
const char *gap_reason(unsigned bit);

#endif
