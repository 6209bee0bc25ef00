/* An image is what a program hands the driver to load a module: a fatbin, a cubin or PTX. This
 * finds the PTX behind the code that the driver would run for an image, and the kernels that it
 * defines. */
#ifndef RACETAPE_IMAGES_PTX_SOURCE_H
#define RACETAPE_IMAGES_PTX_SOURCE_H

#include "recorder/code/images/ptxas_options.h"
#include "support/vector.h"

#include <stdbool.h>
#include <stddef.h>

struct ptx_source {
    char *text;
    char target[16]; /* For ptxas -arch, to run on this GPU: "sm_90", "sm_90a", "sm_100f". */
    void *cubin;     /* What the driver would run, or NULL if it would compile the PTX. */
    size_t cubin_size;
    struct ptxas_options options;
    bool is_unit; /* One of several that were compiled separately. */
};

/* The machine code of a module, and the PTX that it was made from: one unit, unless it is linked.
 */
struct module_source {
    void *cubin;
    size_t cubin_size;
    VECTOR(struct ptx_source) units; /* Without their cubins. */
};

/* `image` is a fatbin, its wrapper, a cubin or PTX, and must be as large as its headers say.
 * `architecture` is the GPU's compute capability times ten. Returns NULL, or else a constant
 * sentence for users, and then `source` is empty. */
const char *ptx_source_find(const void *image, unsigned architecture, struct ptx_source *source);

void ptx_source_release(struct ptx_source *source);

/* Takes over a source that has a cubin. False if memory runs out, which leaves it as it was. */
bool module_source_take(struct module_source *module, struct ptx_source *source);

/* For an image that was linked from units. False unless one of them has PTX; `module` is then
 * empty. */
bool module_source_find_linked(const void *image, unsigned architecture,
                               struct module_source *module);

void module_source_release(struct module_source *module);

/* The image in a file, for the caller to free. NULL unless it is a whole cubin or PTX. */
char *read_image(const char *path);

/* These three only search the text, so they serve PTX that the parser would refuse too. This one
 * returns the name of the first kernel, or NULL. */
const char *next_kernel(const char *source, size_t *length);

bool defines_kernel(const char *source, const char *kernel);
bool defines_wanted_kernel(const char *source, bool (*is_wanted)(const char *kernel));

#endif
