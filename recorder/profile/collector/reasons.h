/* CUPTI counts an instruction's samples by the reason for which its warp stalled. */
#ifndef RACETAPE_COLLECTOR_REASONS_H
#define RACETAPE_COLLECTOR_REASONS_H

#include "recorder/config/budget/profile.h"
#include "recorder/profile/collector/cupti.h"

enum {
    MOST_REASONS = 128,
};

/* Each sample has one of those from REASON_ISSUED on. */
enum reason_kind {
    REASON_NONE, /* A sum of others, or a count of lost samples. */
    REASON_IDLE, /* Those of a stall's samples in which no other warp issued either. */
    REASON_ISSUED,
    REASON_MEMORY,
    REASON_BARRIER,
    REASON_OTHER,
};

struct reasons {
    size_t count;
    uint32_t indices[MOST_REASONS];
    enum reason_kind kinds[MOST_REASONS];
};

CUptiResult find_reasons(CUcontext context, struct reasons *reasons);

struct spot count_samples(const struct reasons *reasons, const CUpti_PCSamplingPCData *data);

#endif
