#include "recorder/code/flow/variants.h"

#include <stdlib.h>
#include <string.h>

/* `pointer` is as in struct rt_site. False if memory runs out. */
static bool forbid_moving(struct dependence *dependence, uint32_t pointer) {
    while (pointer && dependence->deciding_bits.count < pointer - 1 + sizeof(uint64_t))
        if (!TRY_PUSH(dependence->deciding_bits, (uint8_t){0}))
            return false;
    if (pointer)
        memset(dependence->deciding_bits.items + pointer - 1, UINT8_MAX, sizeof(uint64_t));
    return true;
}

/* Where a site has another pointer than the trace says, neither may move. */
static void fit_to_trace(struct dependence *dependence, const struct site_dependence *found,
                         const struct variant_source *source) {
    for (uint32_t i = 0; dependence->is_repeatable && i < source->program.sites; i++) {
        const struct site_dependence *told = &source->sites[i];
        dependence->is_repeatable =
            !found[i].may_be_global ||
            (found[i].is_deciding == told->is_deciding &&
             (found[i].pointer == told->pointer || (forbid_moving(dependence, found[i].pointer) &&
                                                    forbid_moving(dependence, told->pointer))));
    }
}

bool dependences_equal(const struct dependence *a, const struct dependence *b) {
    bool are_equal =
        a->is_repeatable == b->is_repeatable && a->are_writes_known == b->are_writes_known &&
        a->has_deciding_variables == b->has_deciding_variables &&
        a->writes_variables == b->writes_variables &&
        a->deciding_bits.count == b->deciding_bits.count && a->pointers.count == b->pointers.count;
    for (size_t i = 0; are_equal && i < a->deciding_bits.count; i++)
        are_equal = a->deciding_bits.items[i] == b->deciding_bits.items[i];
    for (size_t i = 0; are_equal && i < a->pointers.count; i++) {
        const struct pointer_parameter *ours = &a->pointers.items[i];
        const struct pointer_parameter *theirs = &b->pointers.items[i];
        are_equal = ours->offset == theirs->offset && ours->is_written == theirs->is_written &&
                    ours->is_deciding == theirs->is_deciding &&
                    ours->is_in_map == theirs->is_in_map;
    }
    return are_equal;
}

static struct site_dependence *new_sites(const struct program *program) {
    return calloc((size_t)program->sites + 1, sizeof(struct site_dependence));
}

struct dependence prepare_variants(struct variant_source *source, struct program program,
                                   const struct launch_values *first) {
    *source = (struct variant_source){program, new_sites(&program)};
    struct site_dependence *found = new_sites(&program);
    if (!source->sites || !found || program.has_failed) {
        variant_source_release(source);
        free(found);
        return (struct dependence){0};
    }
    struct dependence general = find_dependence(&program, found);
    struct dependence special =
        first ? find_launch_dependence(&program, first, source->sites) : (struct dependence){0};
    for (uint32_t i = 0; i < program.sites; i++)
        if (!source->sites[i].may_be_global || (general.is_repeatable && !special.is_repeatable))
            source->sites[i] = found[i];
    fit_to_trace(&general, found, source);
    source->is_useful = first && !(general.is_repeatable && dependences_equal(&general, &special));
    dependence_release(&special);
    free(found);
    return general;
}

struct dependence find_variant(const struct variant_source *source,
                               const struct launch_values *launch) {
    struct site_dependence *found = source->sites ? new_sites(&source->program) : NULL;
    if (!found)
        return (struct dependence){0};
    struct dependence variant = find_launch_dependence(&source->program, launch, found);
    fit_to_trace(&variant, found, source);
    free(found);
    return variant;
}

void variant_source_release(struct variant_source *source) {
    RELEASE(source->program.operations);
    free(source->sites);
    *source = (struct variant_source){0};
}
