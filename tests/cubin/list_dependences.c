/* list_dependences CUBIN [own]: prints the dependence of each kernel, as a library's or a user's.
 * list_dependences CUBIN KERNEL BLOCKS ARGUMENTS...: prints its variant for each launch in turn.
 * ARGUMENTS are words of 64 bits, such as 0x1000,2; the rest are zeros. */
#include "tests/cubin/described_kernel.h"
#include "tests/support/dependences.h"

#include <stdlib.h>

static void list_variants(struct cubin *cubin, const char *kernel, uint64_t blocks, char **lists) {
    struct variant_source variants = {0};
    struct dependence general = {0};
    for (char **list = lists; *list; list++) {
        uint64_t words[64] = {0};
        char *at = *list;
        for (size_t i = 0; *at && i < sizeof words / sizeof *words; i++, at += *at == ',')
            words[i] = strtoull(at, &at, 0);
        struct launch_values launch = {(const uint8_t *)words, sizeof words,
                                       (const uint64_t[]){blocks, 1, 1},
                                       (const uint64_t[]){32, 1, 1}};
        if (list == lists)
            general = describe(cubin, NULL, kernel, &launch, &variants, true);
        struct dependence variant = find_variant(&variants, &launch);
        print_dependence(stdout, variants.sites ? &variant : &general);
        dependence_release(&variant);
    }
    dependence_release(&general);
    variant_source_release(&variants);
}

int main(int argc, char **argv) {
    struct cubin *cubin = argc > 1 && argc != 4 ? map_cubin(argv[1]) : NULL;
    if (!cubin)
        return 1;
    if (argc > 4)
        list_variants(cubin, argv[2], strtoull(argv[3], NULL, 0), argv + 4);
    for (size_t i = 1; argc < 4 && i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (!has_own_section(&symbol) || !symbol.is_kernel)
            continue;
        struct dependence dependence =
            describe(cubin, NULL, symbol.name, NULL, &(struct variant_source){0}, argc == 2);
        printf("%s: ", symbol.name);
        print_dependence(stdout, &dependence);
        dependence_release(&dependence);
    }
    cubin_close(cubin);
    return 0;
}
