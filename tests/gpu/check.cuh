#ifndef RACETAPE_TESTS_CHECK_CUH
#define RACETAPE_TESTS_CHECK_CUH

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (cudaError_t status = (call)) {                                                         \
            fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(status));                          \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#endif
