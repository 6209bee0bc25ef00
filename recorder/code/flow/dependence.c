#include "recorder/code/flow/program.h"

/* So far it proves nothing, which is sound. */
struct dependence find_dependence(const struct program *program, struct site_dependence *sites) {
    for (uint32_t i = 0; i < program->sites; i++)
        sites[i] = (struct site_dependence){0};
    return (struct dependence){0};
}
