/* check_conditions CUBIN: holds the variants of the kernels of conditions.cu against the values
 * that their conditions have on the host, and prints where the two disagree. */
#include "support/message.h"
#include "tests/cubin/conditions.h"
#include "tests/cubin/described_kernel.h"

#include <stdio.h>
#include <string.h>

enum {
    ROUNDS = 300,
};

#define FUNCTION(name, condition)                                                                  \
    static bool name(struct operands x) {                                                          \
        return condition;                                                                          \
    }
CONDITIONS(FUNCTION, FUNCTION)

struct condition {
    const char *name;
    bool (*holds)(struct operands x);
    bool must_be_known;
};

#define KNOWN(name, condition) {#name, name, true},
#define OTHER(name, condition) {#name, name, false},
static const struct condition conditions[] = {CONDITIONS(KNOWN, OTHER)};

union arguments {
    struct operands x;
    uint32_t words[sizeof(struct operands) / sizeof(uint32_t) + 2];
    uint8_t bytes[sizeof(struct operands) + sizeof(uint64_t)];
};

static union arguments random_arguments(void) {
    static const uint32_t edges[] = {0,          0,          0,          1,      2,         0x0200,
                                     0x7fffffff, 0x80000000, 0xffffffff, 0xff80, 0xfffffffe};
    static uint64_t state = 1;
    union arguments arguments;
    for (size_t i = 0; i < COUNT_OF(arguments.words); i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        size_t choice = (state >> 24) % (COUNT_OF(edges) + 1);
        arguments.words[i] = choice < COUNT_OF(edges) ? edges[choice] : (uint32_t)(state >> 32);
    }
    return arguments;
}

/* Returns what is wrong, or NULL. */
static const char *check_launch(const struct condition *condition, union arguments arguments,
                                const struct dependence *variant) {
    bool holds = condition->holds(arguments.x);
    if (!variant->is_repeatable)
        return !holds && condition->must_be_known ? "is not found to be false" : NULL;
    union arguments other = random_arguments();
    for (size_t i = 0; i < variant->deciding_bits.count; i++)
        other.bytes[i] ^= (other.bytes[i] ^ arguments.bytes[i]) & variant->deciding_bits.items[i];
    return holds                       ? "is taken to be false"
           : condition->holds(other.x) ? "has too few deciding bits"
                                       : NULL;
}

static void check(struct cubin *cubin, const struct condition *condition) {
    static const uint64_t extents[] = {1, 1, 1};
    struct variant_source variants = {0};
    const char *fault = NULL;
    unsigned truths = 0;
    for (unsigned round = 0; !fault && round < ROUNDS; round++) {
        union arguments arguments = random_arguments();
        struct launch_values launch = {arguments.bytes, sizeof arguments, extents, extents};
        struct dependence general =
            round ? (struct dependence){0}
                  : describe(cubin, NULL, condition->name, &launch, &variants, false);
        struct dependence variant = find_variant(&variants, &launch);
        fault = check_launch(condition, arguments, &variant);
        truths += condition->holds(arguments.x);
        dependence_release(&variant);
        dependence_release(&general);
    }
    if (fault || truths % ROUNDS == 0)
        printf("%s %s\n", condition->name, fault ? fault : "has had only one value");
    variant_source_release(&variants);
}

int main(int argc, char **argv) {
    struct cubin *cubin = argc == 2 ? map_cubin(argv[1]) : NULL;
    if (!cubin)
        return 1;
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        check(cubin, &conditions[i]);
    cubin_close(cubin);
    return 0;
}
