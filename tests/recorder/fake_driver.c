/* Stands in for libcuda.so.1, so that the launcher can be tested without a GPU. */
#include <stdlib.h>

int cuInit(unsigned flags);

int cuInit(unsigned flags) {
    const int no_device = 100;
    return flags == 0 && getenv("FAKE_GPU") ? 0 : no_device;
}
