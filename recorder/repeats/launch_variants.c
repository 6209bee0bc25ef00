#include "recorder/repeats/launch_variants.h"

#include <pthread.h>
#include <xxhash.h>

enum {
    MOST_VARIANTS = 64, /* Of one shape, since each launch tries them all. */
    /* That are analyzed for one kernel, which takes a few seconds. It bounds the memory too. */
    MOST_OPERATIONS = 1 << 24,
    LEAST_OPERATIONS = 1 << 10,
};

struct shape_variants {
    struct dependence *items[MOST_VARIANTS];
    size_t count;
    bool is_closed; /* A launch has not repeated in its variant, so the next would hardly. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the variants of all kernels. */

static struct shape_variants *variants_of_shape(struct repeatable_kernel *kernel,
                                                const struct launch_shape *shape, bool may_add) {
    uint64_t key = XXH3_64bits(shape, sizeof *shape);
    struct shape_variants *found = map_get_item(&kernel->variants_by_shape, key);
    if (found || !may_add || !(found = calloc(1, sizeof *found)))
        return found;
    if (map_try_put_item(&kernel->variants_by_shape, key, found))
        return found;
    free(found);
    return NULL;
}

/* Takes over the dependence. */
static const struct dependence *keep(struct shape_variants *variants, struct dependence found) {
    FOR_EACH (known, *variants) {
        if (dependences_equal(*known, &found)) {
            dependence_release(&found);
            return *known;
        }
    }
    struct dependence *kept = variants->count < MOST_VARIANTS ? malloc(sizeof *kept) : NULL;
    if (kept)
        *(variants->items[variants->count++] = kept) = found;
    else
        dependence_release(&found);
    return kept;
}

/* A variant's key is the same for all launches for which it holds. */
static const struct dependence *find_or_add(struct repeatable_kernel *kernel,
                                            struct launch_inputs launch) {
    bool may_add = kernel->analyzed_operations < MOST_OPERATIONS;
    struct shape_variants *variants = variants_of_shape(kernel, launch.shape, may_add);
    for (size_t i = variants ? variants->count : 0; i-- > 0;) {
        launch.variant = variants->items[i];
        if (map_get_item(&kernel->variants_by_key, short_key_of(&launch)) == launch.variant)
            return launch.variant;
    }
    if (!variants || variants->is_closed || !may_add)
        return NULL;
    kernel->analyzed_operations += kernel->source.program.operations.count + LEAST_OPERATIONS;
    struct launch_values values = values_of_launch(&launch);
    struct dependence found = find_variant(&kernel->source, &values);
    if (!may_repeat_with(kernel, &found)) {
        dependence_release(&found);
        launch.variant = NULL;
    } else {
        launch.variant = keep(variants, found);
    }
    variants->is_closed =
        !launch.variant ||
        !map_try_put_item(&kernel->variants_by_key, short_key_of(&launch), (void *)launch.variant);
    return variants->is_closed ? NULL : launch.variant;
}

const struct dependence *variant_for(struct repeatable_kernel *kernel,
                                     struct launch_inputs launch) {
    if (!kernel->source.sites || launch.argument_bytes < kernel->source.program.argument_bytes)
        return NULL;
    pthread_mutex_lock(&lock);
    const struct dependence *variant = find_or_add(kernel, launch);
    pthread_mutex_unlock(&lock);
    return variant;
}

void repeatable_kernel_release(struct repeatable_kernel *kernel) {
    size_t cursor = 0;
    for (struct shape_variants *variants;
         (variants = map_next_item(&kernel->variants_by_shape, &cursor));) {
        FOR_EACH (variant, *variants) {
            dependence_release(*variant);
            free(*variant);
        }
        free(variants);
    }
    map_release(&kernel->variants_by_shape);
    map_release(&kernel->variants_by_key);
    variant_source_release(&kernel->source);
    dependence_release(&kernel->dependence);
}
