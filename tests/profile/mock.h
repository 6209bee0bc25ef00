/* What a test's program tells the mock of CUPTI and the driver. */
#ifndef RACETAPE_TESTS_PROFILE_MOCK_H
#define RACETAPE_TESTS_PROFILE_MOCK_H

#include "recorder/profile/collector/cupti.h"

enum mock_stall {
    MOCK_ISSUED,
    MOCK_MEMORY,
    MOCK_BARRIER,
    MOCK_OTHER,
    MOCK_IDLE, /* Those of MOCK_OTHER in which the scheduler issued nothing. */
    MOCK_STALLS,
};

struct mock_samples {
    uint64_t cubin, offset;
    char *function;
    uint32_t counts[MOCK_STALLS];
};

/* Reaches the subscriber if it has asked for it. */
void mock_call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

/* As after a fatal error: no activity is recorded until it is enabled again. */
void mock_detach(void);
bool mock_is_tracing(void);

void mock_add_kernel(const CUpti_ActivityKernel9 *kernel);

/* Late ones appear only when sampling ends, as those do that are still in the hardware. */
void mock_add_samples(const struct mock_samples *samples, bool is_late);

uint64_t mock_checksum(const void *cubin, size_t size);

#endif
