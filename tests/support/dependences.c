#include "tests/support/dependences.h"

void print_dependence(FILE *file, const struct dependence *dependence) {
    fputs(dependence->is_repeatable ? "repeats" : "varies", file);
    FOR_EACH (pointer, dependence->pointers)
        fprintf(file, " %u%s%s%s", pointer->offset, pointer->is_written ? "w" : "",
                pointer->is_deciding ? "d" : "", pointer->is_in_map ? "m" : "");
    if (dependence->writes_variables || dependence->has_deciding_variables)
        fprintf(file, " v%s%s", dependence->writes_variables ? "w" : "",
                dependence->has_deciding_variables ? "d" : "");
    fputs(dependence->are_writes_known ? "" : " *w", file);
    const uint8_t *bits = dependence->deciding_bits.items;
    for (size_t i = 0; i < dependence->deciding_bits.count; i++) {
        if (bits[i] && (!i || !bits[i - 1]))
            fprintf(file, " %zu=", i);
        if (bits[i])
            fprintf(file, "%02x", bits[i]);
    }
    fputc('\n', file);
}
