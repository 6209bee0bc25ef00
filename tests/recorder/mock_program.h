/* The calls of a simulated program, with the callbacks that they cause and the packets that their
 * kernels send. A launch prints how its kernel runs. */
#ifndef RACETAPE_TESTS_MOCK_PROGRAM_H
#define RACETAPE_TESTS_MOCK_PROGRAM_H

#include "tests/recorder/mock_cuda.h"

enum {
    SHARED_BYTES = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
};

/* The paths of the module's image, and of the cubin that it compiles to. */
struct module_files {
    const char *image, *cubin;
    const char *units[4]; /* Of the fatbins that the image was linked from, up to a NULL. */
};

extern struct module_files module_files;

void create_context(CUcontext handle);
void destroy_context(void);
void load_module(void);
void unload_module(void);
void report_call(const char *name, void *parameters, Sanitizer_ApiCallbackSite site);
void call(const char *name, void *parameters);

/* With & before the name, it is cooperative. */
void launch(const char *name);

void instantiate_graph(void);
void update_graph(void);
void destroy_graph(void);

/* Its kernels have one-letter names. */
void launch_graph(const char *names);

/* Puts whole lines into the pool. */
void publish(const uint64_t *words, size_t count);

#endif
