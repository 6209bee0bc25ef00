#include "tests/support/unit.h"

#include "support/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint64_t counter;

void seed_random(uint64_t seed) {
    counter = seed << 32;
}

uint32_t random_below(uint32_t limit) {
    counter++;
    return (uint32_t)(XXH3_64bits(&counter, sizeof counter) % limit);
}

uint64_t seeds_or(uint64_t usual) {
    const char *wanted = getenv("RACETAPE_TEST_SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

bool one_in(uint32_t odds) {
    return random_below(odds) == 0;
}

uint32_t random_subset(uint32_t lanes) {
    const uint32_t choices[] = {
        UINT32_MAX,
        UINT32_MAX,
        UINT32_MAX >> random_below(32),
        0xffU << 8 * random_below(4),
        0x55555555U << random_below(2),
        1U << random_below(32),
        random_below(UINT32_MAX),
    };
    uint32_t subset = lanes & choices[random_below(sizeof choices / sizeof *choices)];
    return subset ? subset : lanes;
}

int make_directory(void **state) {
    char *path = strdup("/tmp/racetape-test-XXXXXX");
    *state = path;
    return path && mkdtemp(path) ? 0 : -1;
}

int remove_directory(void **state) {
    int result = remove_tree(*state) ? 0 : -1;
    free(*state);
    return result;
}
