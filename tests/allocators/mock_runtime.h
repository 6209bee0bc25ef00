/* The recorder and the mock of the driver as a library, with a few calls like those of CUDA's
 * runtime. The first call starts both. Device memory is only addresses. */
#ifndef RACETAPE_TESTS_MOCK_RUNTIME_H
#define RACETAPE_TESTS_MOCK_RUNTIME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void mock_start(void);
void *mock_malloc(size_t size);
void *mock_malloc_host(size_t size);
void mock_free(void *memory);

/* Streams count from 1. */
void mock_fill(void *memory, size_t size, size_t stream);

/* Ends the context within a call of that name. */
void mock_end_context(const char *call);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
