/* What the fuzzers share. Each links with libFuzzer, or with a main that runs it on files. */
#ifndef RACETAPE_TESTS_FUZZER_H
#define RACETAPE_TESTS_FUZZER_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* With a NUL after it, for the caller to free. */
char *copy_of(const void *data, size_t size);

/* An empty directory, which becomes the current one at the first call and goes at exit. */
void enter_scratch_directory(void);

size_t random_below(unsigned *seed, size_t end);

#endif
